// The view of splitlight_widgets/widgets/comparer.py.

import { Added, AskForAdvice, Impact } from "../shared/advice";
import { Download } from "../shared/charts/download";
import { Figure } from "../shared/charts/figure";
import { named, type Options, Segments, Select, type Tab, Tabs, Toggle } from "../shared/controls";
import { type Details, DetailViews, RowViews, SPLIT_MEANINGS, Verdicts } from "../shared/findings";
import { useActions, usePanel, useTrait } from "../shared/kernel/model";
import type { Figures, Matrix, MetricRow, TextTable, Verdict } from "../shared/kernel/payloads";
import { MatrixTable } from "../shared/metrics";
import { Offenders } from "../shared/offenders";
import { Header } from "../shared/shell";
import { Table } from "../shared/table";
import { Code } from "./code";
import { Designer } from "./designer";

type Names = { names: string[]; selected: string };
type Topic = Figures & { matrix: Matrix; note: string };

const ALWAYS_SHOWN = ["leaked_target_share", "cold_item_target_share", "target_users", "targets"];
const SHIFTS: Options = [
  ["successive_gap", "Target gap"],
  ["gap", "First target gap"],
  ["position", "Position"],
  ["popularity", "Popularity"],
];
const STATISTICS: Options = [
  ["core", "Core"],
  ["temporal", "Temporal"],
  ["ranges", "Ranges and overlap"],
];
const CHECKS: Tab[] = [
  ["leakage", "Leakage", Leakage],
  ["cold", "Cold start", Cold],
  ["shift", "Shift", Shift],
  ["ties", "Ties", Ties],
  ["integrity", "Integrity", Integrity],
];
const DATA: Tab[] = [
  ["subsets", "Subsets", Subsets],
  ["ledger", "Ledger", Ledger],
  ["rows", "Rows", Rows],
];

export function SplitComparer() {
  const { names } = usePanel<Names>("names");
  const current = useTrait<string>("tab");
  const { set, ask } = useActions();
  const details: Details = {};
  for (const [tab, label] of [...CHECKS, ...DATA].filter(([name]) => name !== current)) {
    details[tab === "subsets" ? "timeline" : tab] = [label.toLowerCase(), () => set({ tab })];
  }
  for (const [shift] of current === "shift" ? [] : SHIFTS) {
    details[`${shift}_shift`] = ["shift", () => set({ tab: "shift", shift })];
  }
  const openRows = (selected_split: string, finding: string) =>
    ask({ tab: "rows", selected_split, finding, page: 1 });
  return (
    <DetailViews.Provider value={details}>
      <RowViews.Provider value={openRows}>
        <Header title="Split audit" subject={names.join(" · ")}>
          <span class="sl-field">
            Stage <Segments trait="stage" label="Stage" options={named(["test", "validation"])} />
          </span>
          <Select
            trait="reference"
            label="Reference"
            options={named(["preprocessed", "raw", "train"])}
          />
        </Header>
        <AskForAdvice />
        <Added />
        <Tabs
          tabs={[
            ["design", "Design", Designer],
            ["summary", "Summary", Summary],
            ["impact", "Impact", Impact],
            { label: "Checks", tabs: CHECKS },
            { label: "Data", tabs: DATA },
          ]}
        />
      </RowViews.Provider>
    </DetailViews.Provider>
  );
}

function Metrics({ of }: { of: Topic }) {
  return (
    <>
      <MatrixTable matrix={of.matrix} />
      {of.note && (
        <div class="sl-muted" role="note">
          {of.note}
        </div>
      )}
    </>
  );
}

function Summary() {
  const { verdicts, matrix } = usePanel<{ verdicts: Verdict[]; matrix: Matrix }>("summary");
  const matters = ({ name, cells }: MetricRow) =>
    ALWAYS_SHOWN.includes(name) || cells.some(({ status }) => status && status !== "ok");
  const groups = matrix.groups.map((group) => ({ ...group, rows: group.rows.filter(matters) }));
  const raised = { ...matrix, groups: groups.filter(({ rows }) => rows.length) };
  return (
    <>
      <Verdicts verdicts={verdicts} meanings={SPLIT_MEANINGS} />
      <MatrixTable matrix={raised} flat label="the main metrics" />
      <div class="sl-with-action">
        <details>
          <summary>All metrics</summary>
          <MatrixTable matrix={matrix} />
        </details>
        <Download chart="summary" title="the metrics" />
      </div>
    </>
  );
}

function Subsets() {
  const panel = usePanel<Figures & { statistics: Record<string, TextTable> }>("subsets");
  const kind = useTrait<string>("statistics");
  const relative = useTrait<boolean>("relative") && kind !== "ranges";
  const table = panel.statistics[`${kind} ${+relative}`]; // a large log's may be on its way
  return (
    <>
      <Figure of={panel} name="timeline" />
      {"timeline" in panel.figures ? (
        <div class="sl-toolbar">
          <Segments
            trait="statistics"
            label="Statistics"
            options={STATISTICS}
            local={"temporal 0" in panel.statistics}
          />
          {kind === "ranges" ? (
            <span class="sl-muted">UTC. Shares are of the subset's own time range.</span>
          ) : (
            <Toggle trait="relative" label="As a share of the reference" local />
          )}
        </div>
      ) : (
        <Toggle trait="relative" label="As a share of the reference" local />
      )}
      {table && <Table table={table} label="Subsets" />}
    </>
  );
}

function Leakage() {
  const panel = usePanel<Topic>("leakage");
  return (
    <>
      <Metrics of={panel} />
      <Figure of={panel} name="leaked_over_time" />
      <div class="sl-row">
        <Figure of={panel} name="future_events" />
        <Figure of={panel} name="future_time" />
      </div>
    </>
  );
}

function Cold() {
  const panel = usePanel<Topic>("cold");
  const by = useTrait<string>("cold_by");
  const options: Options = [
    ["target", "By target"],
    ["entity", "By item or user"],
  ];
  return (
    <>
      <Metrics of={panel} />
      {panel.tables.length > 0 && (
        <div class="sl-toolbar">
          <Segments trait="cold_by" label="Count" options={options} local />
        </div>
      )}
      {["cold_items", "cold_users"].map((name) => (
        <Figure key={name} of={panel} name={name} variant={`${name} ${by}`} />
      ))}
    </>
  );
}

function Shift() {
  const panel = usePanel<Topic & { quantiles: Record<string, TextTable> }>("shift");
  const shift = useTrait<string>("shift");
  return (
    <>
      <div class="sl-toolbar">
        <Segments
          trait="shift"
          label="Quantity"
          options={SHIFTS.filter(([each]) => each in panel.quantiles)}
          local
        />
      </div>
      <Figure of={panel} name={`${shift}_shift`} />
      <Table table={panel.quantiles[shift]} label="Quantiles" />
      <Metrics of={panel} />
    </>
  );
}

function Ties() {
  const panel = usePanel<Topic>("ties");
  return (
    <>
      <Metrics of={panel} />
      <div class="sl-row">
        <Figure of={panel} name="ties" />
        <Figure of={panel} name="repeats" />
      </div>
    </>
  );
}

function Integrity() {
  type Protocol = { name: string; label: string; evidence: string[] };
  const { matrix, protocols } = usePanel<Topic & { protocols: Protocol[] }>("integrity");
  return (
    <>
      <MatrixTable matrix={matrix} />
      {protocols.map(({ name, label, evidence }) => (
        <div key={name}>
          The rows of <b>{name}</b> look like <b>{label}</b>.
          <ul class="sl-evidence sl-muted">
            {evidence.map((line) => (
              <li key={line}>{line}</li>
            ))}
          </ul>
        </div>
      ))}
    </>
  );
}

function Ledger() {
  const panel = usePanel<Figures & { code: string }>("ledger");
  return (
    <>
      <Figure of={panel} name="ledger" />
      <div class="sl-muted">The Rows tab lists the dropped rows.</div>
      <Code code={panel.code} open />
    </>
  );
}

function Rows() {
  const { names, selected } = usePanel<Names>("names");
  return <Offenders label="Split" trait="selected_split" names={names} selected={selected} />;
}
