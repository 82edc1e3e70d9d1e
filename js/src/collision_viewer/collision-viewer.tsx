// The view of splitlight_widgets/widgets/collision_viewer.py.

import { Figure, Row } from "../shared/charts/figure";
import { Entry, named, Segments, Select, Tabs, Toggle, Whole } from "../shared/controls";
import { OrderVerdicts } from "../shared/findings";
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
  const figure = usePanel<Figures & { rates: [string, string][]; timed: boolean }>("figure");
  const { order, ids } = usePanel<{ order: Finding[]; ids: Finding[] }>("order");
  const history = usePanel<History>("history");
  const user = useTrait<string | null>("selected_user");
  const seed = useTrait<number>("seed");
  const { ask } = useActions();
  const names = figure.rates.map(([name]) => name);
  const open = (id: string | null, changes = {}) =>
    ask({ selected_user: id, history_page: 1, ...changes });
  return (
    <>
      <Header
        title="Collisions"
        subject={figure.rates.map((rate) => rate.join(": ")).join(" · ")}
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
        {figure.timed && (
          <span class="sl-field">
            Clock <Segments trait="clock" label="Clock" options={CLOCKS} />
          </span>
        )}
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
          Point at a box for its item{figure.timed && " and time"}. Click a row for the user's whole
          history.
        </div>
      )}
      <OrderVerdicts order={order} named={names.length > 1} />
      <OrderVerdicts order={ids} of="Id" named={names.length > 1} />
      <Tabs
        tabs={[
          ["gaps", "Gaps and days", Gaps],
          ["intervals", "Interval table", Intervals],
          ["blocks", "Blocks and order", Blocks],
          ["ids", "Order from ids", Ids],
        ]}
      />
    </>
  );
}

function Gaps() {
  return <Row of={usePanel<Figures>("gaps")} />;
}

function Ids() {
  const panel = usePanel<Figures & { matrix: Matrix }>("ids");
  return (
    <>
      <Row of={panel} />
      <MatrixTable matrix={panel.matrix} />
    </>
  );
}

function Intervals() {
  return <MatrixTable matrix={usePanel<Matrix>("intervals")} />;
}

function Blocks() {
  const order = usePanel<Figures>("order");
  const blocks = usePanel<Figures>("blocks");
  return (
    <div class="sl-row">
      <Figure of={blocks} name="block_sizes" />
      <Figure of={order} name="ties_by_clock" />
      <Figure of={order} name="tie_order" />
      <Figure of={blocks} name="basket_ties" />
    </div>
  );
}
