// The view of splitlight_widgets/widgets/profiler.py.

import { Added, AskForAdvice, Impact, Ladder } from "../shared/advice";
import { writeTime } from "../shared/charts/dates";
import { Download } from "../shared/charts/download";
import { Figure, Row } from "../shared/charts/figure";
import { Entry, named, type Options, Segments, Select, Tabs, Toggle } from "../shared/controls";
import {
  type Details,
  DetailViews,
  LOG_MEANINGS,
  OrderVerdicts,
  RowViews,
  Verdicts,
} from "../shared/findings";
import { useActions, usePanel, useTrait } from "../shared/kernel/model";
import type { Figures, Finding, Matrix, TextTable, Verdict } from "../shared/kernel/payloads";
import { Cards, MatrixTable } from "../shared/metrics";
import { Offenders } from "../shared/offenders";
import { Header } from "../shared/shell";
import { Table } from "../shared/table";
import { Brush, type Range } from "./brush";
import { Change, type ChangePanel } from "./change";

type Overview = Figures & {
  logs: { name: string; notes: string[]; published: string | null }[];
  ends: Range;
};

const DISTRIBUTIONS: Options = [
  ["sequence_length", "Sequence length"],
  ["item_popularity", "Item popularity"],
  ["gaps", "Gaps"],
  ["user_lifetime", "User lifetime"],
  ["item_lifetime", "Item lifetime"],
];
const MEASURES: Options = [
  ["events", "Events"],
  ["active_users", "Active users"],
  ["new_items", "New items"],
];
const GRANULARITIES = named(["auto", "minute", "hour", "day", "week", "month", "year"]);

function useSelection() {
  const ends = useTrait<[string, string] | null>("selection");
  const { ask } = useActions();
  // Until the kernel has answered, an end may be any text that was typed.
  const times = ends?.map((end) => Date.parse(/Z|\+/.test(end) ? end : `${end}Z`));
  const range = times?.every(Number.isFinite) ? (times as Range) : undefined;
  const select = (to?: Range) =>
    ask({ selection: to?.map((end) => new Date(end).toISOString()) ?? null });
  return { range, select };
}

export function DatasetProfiler() {
  const { logs } = usePanel<Overview>("overview");
  const { range, select } = useSelection();
  const { set, ask } = useActions();
  const details: Details = {
    timeline: ["the timeline", () => set({ tab: "timeline" })],
    change: ["the change", () => set({ tab: "timeline" })],
    repeats: ["repeats", () => set({ tab: "repeats" })],
    block_sizes: ["ties", () => set({ tab: "ties" })],
    tie_order: ["ties", () => set({ tab: "ties" })],
  };
  const tabs = useTrait<string[]>("_tabs");
  const timed = tabs.includes("timeline");
  if (!timed)
    for (const name of ["timeline", "change", "block_sizes", "tie_order"]) delete details[name];
  if (tabs.includes("kinds")) details.kinds = ["types and groups", () => set({ tab: "kinds" })];
  for (const [distribution, label] of DISTRIBUTIONS.slice(0, timed ? undefined : 2)) {
    details[distribution] = [
      label.toLowerCase(),
      () => set({ tab: "distributions", distribution }),
    ];
  }
  const names = logs.map((log) => log.name);
  const openRows = (selected_log: string, finding: string) =>
    ask({ tab: "rows", selected_log, finding, page: 1 });
  return (
    <DetailViews.Provider value={details}>
      <Header title="Dataset profile" subject={names.join(" · ")}>
        {range && (
          <button
            type="button"
            class="sl-chip"
            title="Clear the selection"
            onClick={() => select()}
          >
            Only {writeTime(range[0])} to {writeTime(range[1])} <span aria-hidden="true">✕</span>
          </button>
        )}
      </Header>
      <AskForAdvice />
      <Added />
      <RowViews.Provider value={openRows}>
        <Tabs
          tabs={[
            ["summary", "Summary", Summary],
            ["impact", "Impact", Impact],
            {
              label: "Checks",
              tabs: [
                ["repeats", "Repeats", Repeats],
                ["ties", "Ties", Ties],
                ["kinds", "Types and groups", Kinds],
              ],
            },
            {
              label: "Data",
              tabs: [
                ["distributions", "Distributions", Distributions],
                ["timeline", "Timeline", Timeline],
                ["rows", "Rows", Rows],
              ],
            },
          ]}
        />
      </RowViews.Provider>
    </DetailViews.Provider>
  );
}

function Summary() {
  const { verdicts, matrix, cards } = usePanel<{
    verdicts: Verdict[];
    matrix: Matrix;
    cards: string[];
  }>("summary");
  const { logs } = usePanel<Overview>("overview");
  const relative = useTrait<boolean>("relative");
  const { range } = useSelection();
  return (
    <>
      <Verdicts verdicts={verdicts} meanings={LOG_MEANINGS} />
      {logs.length > 1 && (
        <div class="sl-toolbar">
          <span class="sl-field">
            <Toggle trait="relative" label="As a share of" local />
            <Select trait="reference" label="Reference" bare options={named(matrix.columns)} />
          </span>
        </div>
      )}
      <div class="sl-with-action">
        <Cards matrix={matrix} names={cards} relative={relative} />
        <Download chart="cards" title="the cards" />
      </div>
      <Ladder log={useTrait<string>("reference")} named={logs.length > 1} />
      {logs.map(
        ({ name, published }) =>
          published &&
          !range && (
            <div key={name} class="sl-explanation">
              <div>
                {logs.length > 1 && <b>{name}: </b>}
                {published}
              </div>
            </div>
          ),
      )}
      <div class="sl-with-action">
        <details>
          <summary>All metrics</summary>
          <MatrixTable matrix={matrix} relative={relative} />
        </details>
        <Download chart="summary" title="all metrics" />
      </div>
      <div class="sl-notes sl-muted">
        {logs.map(({ name, notes }) => (
          <div key={name}>
            {logs.length > 1 && <b>{name}: </b>}
            {notes.join(" ")}
          </div>
        ))}
      </div>
    </>
  );
}

function useYVariant() {
  return `${+useTrait<boolean>("percent")} ${+useTrait<boolean>("log_y")}`;
}

function YToggles() {
  return (
    <>
      <Toggle trait="log_y" label="Log y" local />
      <Toggle trait="percent" label="Percent" local />
    </>
  );
}

function Distributions() {
  const panel = usePanel<Figures & { quantiles: Record<string, TextTable> }>("distributions");
  const name = useTrait<string>("distribution");
  const variant = `${name} ${+useTrait<boolean>("log_x")} ${useYVariant()}`;
  return (
    <>
      <div class="sl-toolbar">
        <Segments
          trait="distribution"
          label="Distribution"
          options={DISTRIBUTIONS.filter(([each]) => each in panel.quantiles)}
          local
        />
        <div class="sl-toolbar">
          <Toggle trait="log_x" label="Log x" local />
          <YToggles />
        </div>
      </div>
      <Figure of={panel} name={name} variant={variant} />
      <Table table={panel.quantiles[name]} label="Quantiles" />
    </>
  );
}

function Timeline() {
  const panel = usePanel<Figures & { range: TextTable; change: ChangePanel | null }>("timeline");
  const overview = usePanel<Overview>("overview");
  const logY = useTrait<boolean>("log_y");
  const measure = useTrait<string>("measure");
  const { range, select } = useSelection();
  const { ask } = useActions();
  const whole = overview.ends.map(writeTime);
  const ends = range?.map(writeTime) ?? whole;
  const type = (typed: string[]) => ask({ selection: `${typed}` === `${whole}` ? null : typed });
  const entry = (label: string, end: number) => (
    <Entry
      label={label}
      size={19}
      value={ends[end] === whole[end] ? "" : ends[end]}
      placeholder={whole[end]}
      onCommit={(text) => type(ends.with(end, text || whole[end]))}
    />
  );
  return (
    <>
      {panel.change && <Change of={panel.change} />}
      <Figure
        of={overview}
        name="overview"
        overlay={(plot) => <Brush plot={plot} range={range} onSelect={select} />}
      />
      <div class="sl-toolbar">
        <span class="sl-muted">Drag above to profile a range, or type it:</span>
        {entry("From", 0)}
        {entry("Until", 1)}
      </div>
      <Table table={panel.range} label="The selected range" />
      <div class="sl-toolbar">
        <Segments trait="measure" label="Measure" options={MEASURES} local />
        <Select trait="granularity" label="Granularity" options={GRANULARITIES} />
        <Toggle trait="log_y" label="Log y" local />
      </div>
      <Figure
        of={panel}
        name={measure === "events" ? "timeline" : measure}
        variant={`${measure} ${+logY}`}
      />
      <div class="sl-row">
        <Figure of={panel} name="by_hour" />
        <Figure of={panel} name="by_weekday" />
      </div>
    </>
  );
}

function Repeats() {
  const panel = usePanel<Figures & { counts: TextTable }>("repeats");
  const axis = useYVariant();
  return (
    <>
      <Table table={panel.counts} label="Repeats" />
      <div class="sl-toolbar">
        <span class="sl-muted">
          A repeat is an item the user had before; a consecutive one, just before.
        </span>
        <YToggles />
      </div>
      <div class="sl-row">
        {["repeats", "consecutive_repeats"].map((name) => (
          <Figure key={name} of={panel} name={name} variant={`${name} ${axis}`} />
        ))}
      </div>
    </>
  );
}

function Ties() {
  const panel = usePanel<Figures & { order: Finding[] }>("ties");
  const inApp = useTrait<boolean>("_in_app");
  return (
    <>
      <OrderVerdicts order={panel.order} />
      <Row of={panel} />
      <div class="sl-muted">
        {inApp ? "The page Collisions" : <code>sl.CollisionViewer(log)</code>} shows the ties of
        single users.
      </div>
    </>
  );
}

function Kinds() {
  const panel = usePanel<Figures & { matrix: Matrix }>("kinds");
  return (
    <>
      <MatrixTable matrix={panel.matrix} />
      <Row of={panel} />
    </>
  );
}

function Rows() {
  const names = usePanel<Overview>("overview").logs.map(({ name }) => name);
  const selected = useTrait<string>("selected_log");
  return <Offenders label="Log" trait="selected_log" names={names} selected={selected} />;
}
