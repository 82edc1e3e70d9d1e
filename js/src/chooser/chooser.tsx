// The view of splitlight_widgets/widgets/chooser.py.

import { Choice, Entry, named, Tick } from "../shared/controls";
import { useActions, usePanel, useTrait } from "../shared/kernel/model";
import type { TextTable } from "../shared/kernel/payloads";
import { Line } from "../shared/line";
import { Table } from "../shared/metrics";
import { Header } from "../shared/shell";

type Kind = "file" | "folder" | "split" | "dataset" | "empty";
type Preview = {
  name: string;
  columns: string[];
  roles: Record<string, number>;
  table: TextTable | null;
  problem: string;
};
type Listing = {
  root: string;
  kind: Kind;
  entries: { name: string; kind: Kind; about: string }[];
  more: number;
  layouts: string[];
  preview: Preview | null;
};
type Picked = {
  folder?: string;
  source?: string;
  options?: Record<string, string | number | null>;
  core?: number;
  drop_consecutive?: boolean;
  open?: boolean;
};

const ROLES = ["user", "item", "time", "rating"];
const TEXTS = [
  ["time_format", "%d/%m/%Y"],
  ["timezone", "UTC"],
  ["encoding", "utf-8"],
  ["member", "sheet or file"],
];
const AUTO = ["", "auto"] as const;
const OPEN = { split: "Open this split", dataset: "Open all its splits" } as Record<Kind, string>;

function usePicked() {
  const picked = useTrait<Picked>("_choice");
  const { ask } = useActions();
  const replace = (_choice: Picked) => ask({ _choice });
  const change = (changes: Picked) => replace({ ...picked, open: false, ...changes });
  return { picked, replace, change };
}

export function Chooser() {
  const { root, kind, entries, more, preview } = usePanel<Listing>("chooser");
  const { picked, replace } = usePicked();
  const folder = picked.folder ?? "";
  const steps = folder.split("/").filter(Boolean);
  const inside = (name: string) => [...steps, name].join("/");
  const files = entries.filter((entry) => entry.kind === "file").length;
  return (
    <>
      <Header title="Choose data" subject="a log, a split's folder, or a folder of splits" />
      <div class="sl-toolbar">
        <nav class="sl-crumbs" aria-label="Folders">
          {[root, ...steps].map((name, depth) => (
            <button
              key={depth}
              type="button"
              class="sl-link"
              onClick={() => replace({ folder: steps.slice(0, depth).join("/") })}
            >
              {name}
            </button>
          ))}
        </nav>
        {OPEN[kind] && (
          <button
            type="button"
            class="sl-button sl-primary"
            onClick={() => replace({ folder, source: folder, open: true })}
          >
            {OPEN[kind]}
          </button>
        )}
        {kind === "folder" && files > 1 && (
          <button
            type="button"
            class="sl-button"
            onClick={() => replace({ folder, source: folder })}
          >
            Read these files as one log
          </button>
        )}
      </div>
      <div class="sl-files">
        {entries.map(({ name, kind, about }) => (
          <button
            key={name}
            type="button"
            aria-pressed={kind === "file" ? picked.source === inside(name) : undefined}
            onClick={() =>
              replace(kind === "file" ? { folder, source: inside(name) } : { folder: inside(name) })
            }
          >
            <span>{kind === "file" ? name : `${name}/`}</span>
            <span class="sl-muted">{about}</span>
          </button>
        ))}
        {more > 0 && <p class="sl-empty">{more} more are not listed.</p>}
        {!entries.length && (
          <p class="sl-empty">No CSV, JSON, Parquet, xlsx or zip file is here.</p>
        )}
      </div>
      {preview && <Mapping preview={preview} />}
    </>
  );
}

function Mapping({ preview }: { preview: Preview }) {
  const { layouts } = usePanel<Listing>("chooser");
  const { picked, change } = usePicked();
  const options = picked.options ?? {};
  const set = (name: string, value: string | number | null) =>
    change({ options: { ...options, [name]: value } });
  const columns = preview.columns.map((name, position) => [`${position}`, name] as const);
  // A column has one role, so giving it another frees it of the first.
  const assign = (role: string, text: string) => {
    const position = text === "" ? null : Number(text);
    const kept = Object.entries(options).filter(([, value]) => value !== position);
    change({ options: { ...Object.fromEntries(kept), [role]: position } });
  };
  return (
    <>
      <div class="sl-figure-title">{preview.name}</div>
      {preview.table && <Table table={preview.table} label="Preview" />}
      <div class="sl-design">
        <Line label="Columns">
          {ROLES.map((role) => (
            <Choice
              key={role}
              label={role}
              options={[["", "–"], ...columns]}
              value={`${options[role] ?? preview.roles[role] ?? ""}`}
              onChange={(text) => assign(role, text)}
            />
          ))}
        </Line>
        <Line label="Reading">
          {Object.entries({ layout: layouts, unit: ["s", "ms", "us", "ns", "excel"] }).map(
            ([name, all]) => (
              <Choice
                key={name}
                label={name}
                options={[AUTO, ...named(all)]}
                value={`${options[name] ?? ""}`}
                onChange={(value) => set(name, value)}
              />
            ),
          )}
          {TEXTS.map(([name, placeholder]) => (
            <Entry
              key={name}
              label={name}
              size={11}
              placeholder={placeholder}
              value={`${options[name] ?? ""}`}
              onCommit={(text) => set(name, text)}
            />
          ))}
          <Tick
            label="Drop invalid rows"
            on={options.invalid === "drop"}
            onChange={(on) => set("invalid", on ? "drop" : null)}
          />
        </Line>
        <Line label="Filters">
          <Entry
            label="Least events per user and item"
            size={2}
            range={[1, 1000]}
            value={`${picked.core ?? 1}`}
            onCommit={(text) => change({ core: Number(text || 1) })}
          />
          <Tick
            label="Drop consecutive repeats"
            on={!!picked.drop_consecutive}
            onChange={(drop_consecutive) => change({ drop_consecutive })}
          />
        </Line>
      </div>
      <div class="sl-run">
        <button
          type="button"
          class="sl-button sl-primary"
          disabled={!!preview.problem}
          onClick={() => change({ open: true })}
        >
          Open
        </button>
        <span role="status">{preview.problem || "The columns are set."}</span>
      </div>
    </>
  );
}
