// The view of splitlight_widgets/widgets/score_viewer.py.

import { useEffect } from "preact/hooks";
import { Figure } from "../shared/charts/figure";
import type { Plot } from "../shared/charts/plot";
import { Choice, named, type Options, Select, Tabs, Toggle } from "../shared/controls";
import { RowViews, Verdicts } from "../shared/findings";
import { useActions, usePanel, useTrait } from "../shared/kernel/model";
import type { Figures, TextTable, Verdict } from "../shared/kernel/payloads";
import { usePolling, useRequest } from "../shared/kernel/requests";
import { type Page, RowCount } from "../shared/pager";
import { Header } from "../shared/shell";
import { Table } from "../shared/table";
import { AllSplits, type AllSplitsPanel, MEANINGS } from "./all-splits";
import { Claims } from "./claims";
import { Files } from "./files";
import { Query } from "./query";

type Setup = { metrics: string[]; ways: Options; has_files: boolean; splits: string[] };
type Conclusion = { text: string; notes: string[]; readings: string[] };
type Shown = Figures & { table: TextTable };

export function ScoreViewer() {
  const { metrics, has_files, splits } = usePanel<Setup>("setup");
  const selected = useTrait<string>("selected_split");
  const isOfAll = useTrait<string>("tab") === "splits";
  const ofAll = usePanel<AllSplitsPanel | null>("splits");
  const { text, notes, readings } = usePanel<Conclusion>("conclusion");
  const { ask } = useActions();
  const openRows = (_: string, finding: string) => ask({ tab: "rows", finding, page: 1 });
  return (
    <RowViews.Provider value={openRows}>
      <Header title="Scores" subject={splits.length ? "" : selected}>
        {splits.length > 0 && !isOfAll && (
          <Select trait="selected_split" label="Split" options={named(splits)} />
        )}
        <Select trait="metric" label="Metric" options={named(metrics)} />
        {has_files && <Toggle trait="tune" label="Tune baselines" />}
      </Header>
      {has_files && <Files />}
      {has_files && <Claims />}
      {has_files && <Tuning />}
      <p class="sl-conclusion">{isOfAll ? ofAll?.text : text}</p>
      <Tabs
        tabs={[
          ["splits", "All splits", AllSplits],
          ["results", "Results", Results],
          ["slices", "Slices", Slices],
          ["differences", "Differences", Differences],
          ["rows", "Rows", Rows],
          ["query", "Query", Query],
        ]}
      />
      <div class="sl-muted" role="note">
        {(isOfAll ? (ofAll?.notes ?? []) : notes).join(" ")}
        {(isOfAll ? [] : readings).map((line) => (
          <div key={line}>{line}</div>
        ))}
      </div>
    </RowViews.Provider>
  );
}

/** Asks for tuning once the view is drawn, and says how far it has come. */
function Tuning() {
  const request = useRequest();
  const { ask } = useActions();
  const tuning = usePanel<{ text: string; running: boolean } | null>("tuning");
  useEffect(() => void request({ action: "tune" }), []);
  usePolling(tuning?.running ?? true);
  return tuning?.text ? (
    <div class="sl-muted" role="status">
      {tuning.text}
      {tuning.running && "… The scores below are for fixed settings. "}
      {tuning.running && (
        <button type="button" class="sl-link" onClick={() => ask({ tune: false })}>
          Stop
        </button>
      )}
    </div>
  ) : null;
}

function Results() {
  const panel = usePanel<
    Shown & { verdict: Verdict | null; ladder: string; more: Record<string, TextTable> }
  >("results");
  const lead = "ladder" in panel.figures ? "ladder" : "results";
  return (
    <>
      <Figure of={panel} name={lead} />
      {panel.ladder && <div class="sl-muted">{panel.ladder}</div>}
      {panel.verdict && <Verdicts verdicts={[panel.verdict]} meanings={MEANINGS} />}
      {panel.more.claims && <Table table={panel.more.claims} label="Claims" />}
      <Table table={panel.table} label="Results" />
      {panel.more.settings && (
        <details>
          <summary>The baselines' settings</summary>
          <Table table={panel.more.settings} label="Settings" />
        </details>
      )}
      {lead === "ladder" && (
        <details>
          <summary>All models, with their intervals</summary>
          <Figure of={panel} name="results" />
        </details>
      )}
    </>
  );
}

function SliceBy() {
  const { ways } = usePanel<Setup>("setup");
  const { ask } = useActions();
  return (
    <Choice
      label="Divide by"
      options={ways}
      value={useTrait<string>("by")}
      onChange={(by) => ask({ by, slice: "", page: 1 })}
    />
  );
}

function Clicks({ plot, onPick }: { plot: Plot; onPick(slice: string): void }) {
  useEffect(() => {
    const pick = (_: unknown, item?: { datum?: { heading?: string } } | null) =>
      item?.datum?.heading && onPick(item.datum.heading);
    plot.view.addEventListener("click", pick);
    return () => void plot.view.removeEventListener("click", pick);
  });
  return null;
}

function Slices() {
  const panel = usePanel<Shown>("slices");
  const { ask } = useActions();
  const open = (slice: string) => ask({ tab: "rows", slice, finding: "", page: 1 });
  const clicks = (plot: Plot) => <Clicks plot={plot} onPick={open} />;
  return (
    <>
      <div class="sl-toolbar">
        <SliceBy />
        <span class="sl-muted">Click a slice for its rows.</span>
      </div>
      <div class="sl-row sl-wide-row">
        <Figure of={panel} name="sources" overlay={clicks} />
        <Figure of={panel} name="slices" overlay={clicks} />
      </div>
      <Table table={panel.table} label="Slices" onPick={(row) => open(panel.table.rows[row][0])} />
    </>
  );
}

function SliceChoice({ slices }: { slices: string[] }) {
  const slice = useTrait<string>("slice");
  const { ask } = useActions();
  return (
    <>
      <SliceBy />
      <Choice
        label="Slice"
        options={[["", "all targets"], ...named(slices)]}
        value={slices.includes(slice) ? slice : ""}
        onChange={(to) => ask({ slice: to, page: 1 })}
      />
    </>
  );
}

function Differences() {
  const panel = usePanel<Shown & { slices: string[] }>("differences");
  if (!panel.table.rows.length)
    return <p class="sl-empty">One model has nothing to differ from.</p>;
  return (
    <>
      <div class="sl-toolbar">
        <SliceChoice slices={panel.slices} />
      </div>
      <Figure of={panel} name="differences" />
      <Table table={panel.table} label="Differences" />
    </>
  );
}

function Rows() {
  type Listed = Page & { slices: string[]; findings: Options; queries: string[] };
  const panel = usePanel<Listed>("rows");
  const finding = useTrait<string>("finding");
  const { ask } = useActions();
  const open = (row: number) => ask({ tab: "query", query: panel.queries[row] });
  return (
    <>
      <div class="sl-toolbar">
        {panel.findings.length > 0 && (
          <Choice
            label="Show"
            options={[["", "Targets"], ...panel.findings]}
            value={finding}
            onChange={(to) => ask({ finding: to, page: 1 })}
          />
        )}
        {!finding && <SliceChoice slices={panel.slices} />}
      </div>
      {panel.message && <div>{panel.message}</div>}
      {panel.count > 0 && (
        <Table table={panel.table} label="Rows" onPick={panel.queries.length ? open : undefined} />
      )}
      <RowCount {...panel} />
    </>
  );
}
