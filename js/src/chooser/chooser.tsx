// The view of splitlight_widgets/widgets/chooser.py.

import { Choice, Entry, named, Tick } from "../shared/controls";
import { useActions, usePanel, useTrait } from "../shared/kernel/model";
import type { TextTable } from "../shared/kernel/payloads";
import { Line } from "../shared/line";
import { Failure, Header } from "../shared/shell";
import { Table } from "../shared/table";

type Kind = "file" | "folder" | "split" | "dataset" | "empty";
type Value = string | number | boolean | null;
type Preview = {
  name: string;
  columns: string[];
  roles: Record<string, number>;
  table: TextTable | null;
  problem: string;
  is_split: boolean;
  takes_times_file: boolean;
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
  options?: Record<string, Value>;
  core?: number;
  drop_consecutive?: boolean;
  open?: boolean;
  /** Whether it was the button under the columns that opened it. */
  mapped?: boolean;
};

const ROLES = {
  Columns: ["user", "item", "time", "rating"],
  Others: ["event", "session", "basket", "order"],
};
const OPTIONAL = ["user", "time", "event", "session", "basket"];
const TEXTS = [
  ["time_format", "%d/%m/%Y"],
  ["timezone", "UTC"],
  ["encoding", "utf-8"],
  ["member", "sheet or file"],
];
// Few files need these, so they show only once a message has named one, or one is set.
const ABOUT_LISTS = [
  ["history", "a column, none"],
  ["lists", "items, baskets"],
  ["padding", "an id, none"],
  ["label", "a column, none"],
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
  const error = useTrait<string>("_error");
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
        {OPEN[kind] && (
          <button
            type="button"
            class="sl-button"
            onClick={() => replace({ folder, source: folder })}
          >
            Set columns…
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
      {error && picked.open && !picked.mapped && <Failure>{error}</Failure>}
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
  const { layouts, entries } = usePanel<Listing>("chooser");
  const error = useTrait<string>("_error");
  const { picked, change } = usePicked();
  const options = picked.options ?? {};
  const set = (name: string, value: Value) => change({ options: { ...options, [name]: value } });
  const columns = preview.columns.map((name, position) => [`${position}`, name] as const);
  // A column has one role, so giving it another frees it of the first.
  const assign = (role: string, text: string) => {
    const position =
      text === "" ? null : text === "false" ? false : text.startsWith("./") ? text : Number(text);
    const kept = Object.entries(options).filter(
      ([, value]) => value !== position || value === false,
    );
    change({ options: { ...Object.fromEntries(kept), [role]: position } });
  };
  const asked = ABOUT_LISTS.filter(
    ([name]) => name in options || `${preview.problem} ${error}`.includes(`“${name}”`),
  );
  const siblings = entries
    .filter(({ name, kind }) => kind === "file" && name !== preview.name)
    .map(({ name }) => [[".", picked.folder, name].filter(Boolean).join("/"), name] as const);
  const choices = (role: string) => [
    ["", "–"] as const,
    ...(OPTIONAL.includes(role) ? [["false", "none"] as const] : []),
    ...(role === "time" && preview.takes_times_file ? siblings : columns),
  ];
  return (
    <>
      <div class="sl-figure-title">{preview.name}</div>
      {preview.table && <Table table={preview.table} label="Preview" />}
      <div class="sl-design">
        {Object.entries(ROLES).map(([label, roles]) => (
          <Line key={label} label={label}>
            {roles.map((role) => (
              <Choice
                key={role}
                label={role}
                options={choices(role)}
                value={`${options[role] ?? preview.roles[role] ?? ""}`}
                onChange={(text) => assign(role, text)}
              />
            ))}
          </Line>
        ))}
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
          {[...TEXTS, ...asked].map(([name, placeholder]) => (
            <Entry
              key={name}
              label={name.replace("_", " ")}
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
          <Tick
            label="Quotes are text"
            on={options.quoted === false}
            onChange={(on) => set("quoted", on ? false : null)}
          />
        </Line>
        {!preview.is_split && (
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
        )}
      </div>
      <div class="sl-run">
        <button
          type="button"
          class="sl-button sl-primary"
          disabled={!!preview.problem}
          onClick={() => change({ open: true, mapped: true })}
        >
          Open
        </button>
        {error && picked.open && picked.mapped ? (
          <Failure>{error}</Failure>
        ) : (
          <span role="status">{preview.problem || "The columns are set."}</span>
        )}
      </div>
    </>
  );
}
