// The view of splitlight_widgets/widgets/collision_viewer.py.

import { Figure } from "../shared/charts/figure";
import { Entry, named, Segments, Select, Tabs, Toggle, Whole } from "../shared/controls";
import { TieVerdicts } from "../shared/findings";
import { useActions, usePanel, useTrait } from "../shared/kernel/model";
import type { Figures, Finding, Matrix } from "../shared/kernel/payloads";
import { MatrixTable } from "../shared/metrics";
import { Pager } from "../shared/pager";
import { Header } from "../shared/shell";
import { UserRows } from "./user-rows";

type History = (Figures & { log: string; page: number; pages: number }) | null;

const CLOCKS = named(["recorded", "second", "minute", "hour", "day"]);
const LARGEST_SEED = 2 ** 32;

export function CollisionViewer() {
  const figure = usePanel<Figures & { rates: string[] }>("figure");
  const { order } = usePanel<{ order: Finding[] }>("order");
  const history = usePanel<History>("history");
  const user = useTrait<string | null>("selected_user");
  const seed = useTrait<number>("seed");
  const { ask } = useActions();
  const names = order.map((log) => log.name);
  const open = (id: string | null, changes = {}) =>
    ask({ selected_user: id, history_page: 1, ...changes });
  return (
    <>
      <Header
        title="Collisions"
        subject={names
          .map((name, index) => `${name}: ${figure.rates[index]} of events`)
          .join(" · ")}
      />
      <div class="sl-toolbar">
        <Whole trait="n_users" label="Users" range={[1, 50]} size={2} />
        <Whole trait="n_events" label="Events" range={[2, 100]} />
        <Whole trait="seed" label="Seed" range={[0, LARGEST_SEED]} size={4} />
        <button
          type="button"
          class="sl-button"
          onClick={() => ask({ seed: (seed + 1) % LARGEST_SEED, worst_first: false })}
        >
          Resample
        </button>
        <Toggle trait="worst_first" label="Worst first" />
      </div>
      <div class="sl-toolbar">
        <span class="sl-field">
          Clock <Segments trait="clock" label="Clock" options={CLOCKS} />
        </span>
        <span class="sl-field">
          <Entry
            label="Find user"
            size={10}
            placeholder="id"
            value={user ?? ""}
            onCommit={(id) => open(id || null)}
          />
          {names.length > 1 && <Select trait="selected_log" label="in" options={named(names)} />}
        </span>
      </div>
      <Figure
        of={figure}
        name="collisions"
        overlay={(plot) => (
          <UserRows
            plot={plot}
            isOpen={(row) => row.row === user && row.series === history?.log}
            onOpen={(row) => open(row.row, { selected_log: row.series })}
          />
        )}
      />
      {history ? (
        <div class="sl-history">
          <Figure
            of={history}
            name="history"
            actions={
              <button type="button" class="sl-button" onClick={() => open(null)}>
                Close
              </button>
            }
          />
          <Pager trait="history_page" page={history.page} pages={history.pages} />
        </div>
      ) : (
        <div class="sl-muted">
          Point at a box for its item and time. Click a row for the user's whole history.
        </div>
      )}
      <TieVerdicts order={order} />
      <Tabs
        tabs={[
          ["gaps", "Gaps and days", Gaps],
          ["intervals", "Interval table", Intervals],
          ["blocks", "Blocks and order", Blocks],
        ]}
      />
    </>
  );
}

function Gaps() {
  const panel = usePanel<Figures>("gaps");
  return (
    <div class="sl-row">
      {Object.keys(panel.figures).map((name) => (
        <Figure key={name} of={panel} name={name} />
      ))}
    </div>
  );
}

function Intervals() {
  return <MatrixTable matrix={usePanel<Matrix>("intervals")} />;
}

function Blocks() {
  const order = usePanel<Figures>("order");
  return (
    <div class="sl-row">
      <Figure of={usePanel<Figures>("blocks")} name="block_sizes" />
      <Figure of={order} name="ties_by_clock" />
      <Figure of={order} name="tie_order" />
    </div>
  );
}
