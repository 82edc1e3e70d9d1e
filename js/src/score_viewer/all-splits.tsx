// The main table of several splits, and where a model's win holds.

import { Figure } from "../shared/charts/figure";
import { Tick } from "../shared/controls";
import { RowViews, Verdicts } from "../shared/findings";
import { useActions, usePanel, useTrait } from "../shared/kernel/model";
import type { Figures, TextTable, Verdict } from "../shared/kernel/payloads";
import { Table } from "../shared/table";

export type AllSplitsPanel = Figures & {
  text: string;
  notes: string[];
  verdict: Verdict;
  offered: string[];
  shown: Record<string, TextTable>;
};

export const MEANINGS = {
  ok: "no problem found.",
  attention: "usable, with caveats.",
  warning: "these scores can mislead.",
};

export function AllSplits() {
  const panel = usePanel<AllSplitsPanel>("splits");
  const chosen = useTrait<string[]>("metrics");
  const { ask } = useActions();
  const tick = (metric: string, on: boolean) =>
    ask({
      metrics: panel.offered.filter((each) => (each === metric ? on : chosen.includes(each))),
    });
  const { results, folds, protocols, model_age } = panel.shown;
  return (
    <RowViews.Provider value={null}>
      <Table table={results} label="Main table" />
      <details>
        <summary>Choose the table's metrics</summary>
        <div class="sl-toolbar">
          {panel.offered.map((metric) => (
            <Tick
              key={metric}
              label={metric}
              on={chosen.includes(metric)}
              onChange={(on) => tick(metric, on)}
            />
          ))}
        </div>
      </details>
      {panel.verdict.findings.length > 0 && (
        <Verdicts verdicts={[panel.verdict]} meanings={MEANINGS} />
      )}
      <Figure of={panel} name="model_age" />
      <Figure of={panel} name="protocols" />
      {folds && <Table table={folds} label="Folds" />}
      {protocols && (
        <details>
          <summary>The paired differences</summary>
          <Table table={protocols} label="Differences by split" />
          {model_age && <Table table={model_age} label="Model age" />}
        </details>
      )}
    </RowViews.Provider>
  );
}
