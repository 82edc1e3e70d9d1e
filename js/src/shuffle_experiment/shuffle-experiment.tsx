// The view of splitlight_widgets/widgets/shuffle_experiment.py.

import { Figure } from "../shared/charts/figure";
import { Buttons, Choice, named, Tabs } from "../shared/controls";
import { useActions, useNewest, usePanel, useTrait } from "../shared/kernel/model";
import type { Figures, TextTable } from "../shared/kernel/payloads";
import { usePolling, useRequest } from "../shared/kernel/requests";
import { Header } from "../shared/shell";
import { Sign } from "../shared/status";
import { Table } from "../shared/table";
import { Design, type Setup } from "./setup";

const ACTIONS = {
  ready: "Start",
  running: "Stop",
  stopped: "Resume",
  failed: "Retry failed",
  done: "Start",
};

type Status = { state: keyof typeof ACTIONS; text: string; share: number; training: string[] };
type Conclusion = { metric: string; text: string; notes: string[]; troubles: string[] };

const MOST_OPEN_NOTES = 2;

export function ShuffleExperiment() {
  const { splits } = usePanel<Setup>("setup");
  const status = usePanel<Status>("status");
  const { text, notes, troubles } = usePanel<Conclusion>("conclusion");
  const remarks = (
    <div class="sl-muted" role="note">
      {notes.join(" ")}
    </div>
  );
  return (
    <>
      <Header
        title="Shuffle experiment"
        subject={splits.length > 4 ? `${splits.length} protocols` : splits.join(" · ")}
      />
      <Design locked={status.state === "running"} />
      <Progress {...status} />
      {troubles.map((trouble) => (
        <p key={trouble} class="sl-error">
          <Sign status="warning" /> {trouble}
        </p>
      ))}
      {text && <p class="sl-conclusion">{text}</p>}
      {splits.length > MOST_OPEN_NOTES ? (
        <details>
          <summary>How each split is scored</summary>
          {remarks}
        </details>
      ) : (
        remarks
      )}
      <Tabs
        tabs={[
          ["results", "Results", Results],
          ["curves", "Learning curves", Curves],
          ["ranking", "Model ranking", Ranking],
          ["protocols", "Protocols", Protocols],
          ["rules", "Rules", Rules],
          ["runs", "Runs", Runs],
        ]}
      />
    </>
  );
}

function Progress({ state, text, share, training }: Status) {
  usePolling(state === "running");
  const request = useRequest();
  return (
    <div class="sl-run" data-state={state}>
      <button
        type="button"
        class="sl-button sl-primary"
        disabled={state === "done"}
        onClick={() => request({ action: state === "running" ? "stop" : "start" })}
      >
        {ACTIONS[state]}
      </button>
      <div>
        <div class="sl-run-words">
          <span>{text}</span>
          <span class="sl-subject" title={training.join("\n")}>
            {training.join(" · ")}
          </span>
        </div>
        <progress value={share} aria-label="Share of the work that is done" />
      </div>
    </div>
  );
}

function Metrics() {
  const { metrics } = usePanel<Setup>("setup");
  const chosen = useNewest("metric", usePanel<Conclusion>("conclusion").metric);
  const { ask } = useActions();
  return (
    <div class="sl-toolbar">
      <Buttons
        label="Metric"
        options={named(metrics)}
        value={metrics.find((metric) => metric.startsWith(chosen)) ?? metrics[0]}
        onChange={(metric) => ask({ metric: metric.split("@")[0] })}
      />
    </div>
  );
}

function Results() {
  const panel = usePanel<Figures & { summary: TextTable }>("results");
  const { training, meanings } = usePanel<Setup>("setup");
  const { rows, labels } = panel.summary;
  const conditions = [...new Set(rows.map((row) => row[labels - 1]))];
  return (
    <>
      <Metrics />
      {rows.length ? (
        <>
          <Figure of={panel} name="scores" />
          <Table table={panel.summary} label="Results" bySplit />
        </>
      ) : (
        <p class="sl-empty">Results appear here as runs finish. The Rules tab needs no training.</p>
      )}
      <div class="sl-muted">
        {training.map((line) => (
          <div key={line}>{line}</div>
        ))}
        {rows.length > 0 && (
          <details>
            <summary>How to read this</summary>
            <ul class="sl-evidence">
              {conditions.map((name) => (
                <li key={name}>
                  <b>{name}</b>: {meanings[name]}
                </li>
              ))}
              <li>
                Change is relative to the original, paired by seed. Its interval and p allow for
                both the seeds and the sample of test users.
              </li>
              <li>
                Only history and ties are tests of order. The other shuffles can move a score on
                data without any.
              </li>
              <li>
                * marks 3 or more seeds and a p under 0.05, adjusted for all the comparisons by
                Holm's method.
              </li>
            </ul>
          </details>
        )}
      </div>
    </>
  );
}

function Curves() {
  const panel = usePanel<(Figures & { split: string; model: string; models: string[] }) | null>(
    "curves",
  );
  const { splits } = usePanel<Setup>("setup");
  const { ask } = useActions();
  const model = useNewest("selected_model", panel?.model ?? "");
  const split = useNewest("selected_split", panel?.split ?? "");
  if (!panel) return <p class="sl-empty">Only models that train in epochs have curves.</p>;
  return (
    <>
      {panel.models.length * splits.length > 1 && (
        <div class="sl-toolbar">
          <Choice
            label="Model"
            options={named(panel.models)}
            value={model}
            onChange={(selected_model) => ask({ selected_model })}
          />
          <Choice
            label="Split"
            options={named(splits)}
            value={split}
            onChange={(selected_split) => ask({ selected_split })}
          />
        </div>
      )}
      <div class="sl-row">
        <Figure of={panel} name="validation" />
        <Figure of={panel} name="loss" />
      </div>
    </>
  );
}

function Ranking() {
  const panel = usePanel<(Figures & { flips: TextTable; pairs: TextTable }) | null>("ranking");
  if (!panel) return <p class="sl-empty">Choose two or more models to see their ranking.</p>;
  return (
    <>
      <Metrics />
      <Figure of={panel} name="ranking" />
      {panel.flips.rows.length > 0 && <Table table={panel.flips} label="Flips" />}
      <details>
        <summary>Every two models, tested</summary>
        <div class="sl-long">
          <Table table={panel.pairs} label="Pairs" bySplit />
        </div>
        <div class="sl-muted">
          * marks a significant difference. A flip is a significant one that reverses.
        </div>
      </details>
    </>
  );
}

function Protocols() {
  const panel = usePanel<(Figures & { text: string; compared: string[] }) | null>("protocols");
  const conclusion = usePanel<Conclusion>("conclusion").text;
  const models = named(useTrait<string[]>("models"));
  const { ask } = useActions();
  if (!panel?.text) {
    return (
      <p class="sl-empty">
        Run two or more models on several splits, such as those of <code>sl.protocols</code>.
      </p>
    );
  }
  const [model, other] = panel.compared;
  const compare = (a: string, b: string) => ask({ compared: a === b ? [other, model] : [a, b] });
  return (
    <>
      <div class="sl-toolbar">
        <Choice
          label="Compare"
          options={models}
          value={model}
          onChange={(a) => compare(a, other)}
        />
        <Choice label="with" options={models} value={other} onChange={(b) => compare(model, b)} />
      </div>
      <Metrics />
      {panel.text !== conclusion && <div>{panel.text}</div>}
      <Figure of={panel} name="protocols" />
    </>
  );
}

function Rules() {
  const panel = usePanel<Figures | null>("rules");
  if (!panel) return <p class="sl-empty">Counting rules…</p>;
  return (
    <>
      <div class="sl-muted">
        A rule is a run of items seen over 5 times, and in over 10% of the occurrences of its
        beginning. Rules that survive a shuffle owe nothing to the order it removed.
      </div>
      <Figure of={panel} name="rules_2" />
      <Figure of={panel} name="rules_3" />
    </>
  );
}

function Runs() {
  const { table, more, devices, folder } = usePanel<{
    table: TextTable;
    more: number;
    devices: string[];
    folder: string;
  }>("runs");
  return (
    <>
      <div class="sl-long">
        <Table table={table} label="Runs" bySplit />
      </div>
      <div class="sl-muted">
        {more > 0 && `${more} more are in the widget's .runs. `}
        {devices.length > 0 && `Trained with ${devices.join("; ")}. `}
        {folder ? `Runs are kept in ${folder}.` : "Pass folder= to keep runs beyond this kernel."}
      </div>
    </>
  );
}
