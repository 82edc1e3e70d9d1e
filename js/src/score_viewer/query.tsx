// One query, as splitlight_widgets/widgets/query_view.py describes it.

import { Entry } from "../shared/controls";
import { useActions, usePanel } from "../shared/kernel/model";
import { Line } from "../shared/line";

const KINDS = {
  target: "target",
  seen: "in the input",
  tied: "same time as the target",
  unknown: "not in the log",
};

type Item = { text: string; kind: keyof typeof KINDS | "" };
type Shown = {
  id: string;
  around: [string, string];
  input: Item[];
  earlier: number;
  targets: Item[];
  more: number;
  flags: string[];
  lists: { name: string; items: Item[] }[];
};

function Chip({ text, kind }: Item) {
  return text ? (
    <span class="sl-item" data-kind={kind} title={kind ? KINDS[kind] : undefined}>
      {text}
    </span>
  ) : null;
}

function Chips({ items }: { items: Item[] }) {
  return (
    <span class="sl-items">
      {items.map((item, at) => (
        <Chip key={at} {...item} />
      ))}
    </span>
  );
}

export function Query() {
  const { id, around, input, earlier, targets, more, flags, lists } = usePanel<Shown>("query");
  const { ask } = useActions();
  const places = Array.from({ length: Math.max(...lists.map(({ items }) => items.length)) });
  const used = new Set([...input, ...lists.flatMap(({ items }) => items)].map(({ kind }) => kind));
  const key = Object.entries(KINDS).filter(([kind]) => used.has(kind as Item["kind"]));
  return (
    <>
      <div class="sl-toolbar">
        <Entry label="Query" size={16} value={id} onCommit={(query) => ask({ query })} />
        {["Previous", "Next"].map((label, at) => (
          <button
            key={label}
            type="button"
            class="sl-button"
            onClick={() => ask({ query: around[at] })}
          >
            {label}
          </button>
        ))}
      </div>
      <div class="sl-design">
        <Line label="Input">
          {earlier > 0 && (
            <span class="sl-muted">{earlier.toLocaleString("en-US")} earlier, then</span>
          )}
          {input.length ? <Chips items={input} /> : <span class="sl-muted">none</span>}
        </Line>
        <Line label={targets.length > 1 ? "Targets" : "Target"}>
          <Chips items={targets} />
          <span class="sl-muted">
            {[more ? `${more} more` : "", ...flags].filter(Boolean).join(" · ")}
          </span>
        </Line>
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard has to scroll it too */}
      <div class="sl-scroll" tabIndex={0}>
        <table class="sl-table sl-lists" aria-label="Lists">
          <thead>
            <tr>
              <th scope="col">Rank</th>
              {lists.map(({ name }) => (
                <th key={name} scope="col">
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {places.map((_, place) => (
              <tr key={place}>
                <th scope="row">{place + 1}</th>
                {lists.map(({ name, items }) => (
                  <td key={name}>{items[place] && <Chip {...items[place]} />}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <Chips items={key.map(([kind, text]) => ({ text, kind }) as Item)} />
    </>
  );
}
