// SplitComparer's tab for building splits by hand. splits/designs.py builds what it describes.

import { snapStep, writeTime } from "../shared/charts/dates";
import { Figure } from "../shared/charts/figure";
import { horizontal, type Plot } from "../shared/charts/plot";
import { Readout } from "../shared/charts/readout";
import { Buttons, Choice, Entry, once } from "../shared/controls";
import { SPLIT_MEANINGS, Verdicts } from "../shared/findings";
import type { Changes } from "../shared/kernel/edits";
import { useActions, usePanel, useTrait } from "../shared/kernel/model";
import type { Figures, Matrix, Verdict } from "../shared/kernel/payloads";
import { MatrixTable } from "../shared/metrics";
import { useHeldWhilePressed } from "../shared/pressing";
import { Sign } from "../shared/status";
import { Code } from "./code";
import { type Design, edited, freeName, type Splitter } from "./designs";
import { type Handle, Handles } from "./handles";
import { Settings } from "./settings";

type Cutoff = { start: number; label: string; quantile: number };
type Cutoffs = { test?: Cutoff; validation?: Cutoff };
type Panel = {
  code: string;
  verdicts: Verdict[];
  matrix: Matrix;
};
type Editor = { design: Design; cutoffs: Cutoffs; edit(changes: Changes): void };

export function Designer() {
  const designs = useTrait<Design[]>("designs");
  const selected = useTrait<string>("selected_split");
  const panel = usePanel<Panel>("design");
  const { splitters } = usePanel<{ splitters: Record<string, Splitter> }>("overview");
  const { ask } = useActions();
  const design = designs.find((each) => each.name === selected) ?? (designs.at(-1) as Design);
  const labels = useHeldWhilePressed(designs.map((each) => each.name));
  const cutoffs = usePanel<Record<string, Cutoffs>>("cutoffs")[design.name] ?? {};
  const change = (to: Design[], name: string) => ask({ designs: to, selected_split: name });

  const edit = (changes: Changes) => {
    const changed = edited(design, changes);
    change(designs.with(designs.indexOf(design), changed), changed.name);
  };
  const add = (splitter: string) => {
    const name = freeName(splitters[splitter].label, designs);
    change([...designs, { name, splitter }], name);
  };
  // A lone verdict lists its findings, so above the controls it would move them at every edit.
  const several = panel.verdicts.length > 1;
  const verdicts = <Verdicts verdicts={panel.verdicts} meanings={SPLIT_MEANINGS} />;
  return (
    <>
      {several && <div class="sl-steady">{verdicts}</div>}
      <div class="sl-toolbar">
        <Buttons
          label="Split to edit"
          options={labels.map((name, at) => [`${at}`, name])}
          value={`${designs.indexOf(design)}`}
          onChange={(at) => ask({ selected_split: designs[Number(at)].name })}
        />
        <Choice
          label="Add a split"
          bare
          options={[
            ["", "Add…"],
            ...Object.entries(splitters).map(([name, { label }]) => [name, label] as const),
          ]}
          value=""
          onChange={add}
        />
        <Entry label="Name" size={11} value={design.name} onCommit={(name) => edit({ name })} />
        <button
          type="button"
          class="sl-button"
          disabled={designs.length < 2}
          onClick={once(() =>
            change(
              designs.filter((each) => each !== design),
              "",
            ),
          )}
        >
          Remove
        </button>
      </div>
      <Settings
        design={design}
        edit={edit}
        splitter={splitters[design.splitter]}
        hints={{ quantile: cutoffs.test?.quantile.toFixed(3) }}
      />
      {Array.isArray(design.preprocess) && (
        <div class="sl-muted">This design preprocesses the log first; its lines are below.</div>
      )}
      <Cutting design={design} edit={edit} cutoffs={cutoffs} />
      <MatrixTable matrix={panel.matrix} flat />
      {!several && verdicts}
      <Code code={panel.code} />
    </>
  );
}

function Cutting({ design, edit, cutoffs }: Editor) {
  const overview = usePanel<Figures & { ends: [number, number] }>("overview");
  const sweep = usePanel<(Figures & { note: string; differs: boolean }) | null>("sweep");

  const dates = (plot: Plot): Handle[] => {
    const { low, high } = horizontal(plot);
    // The design is ahead of the kernel's answer, so a handle does not jump back meanwhile.
    const at = (option: string, known?: Cutoff) =>
      design[option] ? Date.parse(`${design[option]}`) : known?.start;
    const [test, validation] = [
      at("cutoff", cutoffs.test),
      at("validation_cutoff", cutoffs.validation),
    ];
    const step = snapStep(high - low);
    const write = (time: number) => writeTime(time - (time % step));
    const named = (label: string, known?: Cutoff) => {
      const flag = (at: number) => (at === known?.start ? known.label : `${label} ${write(at)}`);
      return { label, step, write, flag, low: overview.ends[0], high: overview.ends[1] - 1000 };
    };
    const handles: Handle[] = [];
    if (test !== undefined) {
      const onMove = (to: number) => {
        const passed = validation !== undefined && to <= validation;
        const cutoff = new Date(to).toISOString();
        edit({ cutoff, quantile: undefined, ...(passed && { validation_cutoff: undefined }) });
      };
      handles.push({ ...named("Test after", cutoffs.test), value: test, onMove });
    }
    if (validation !== undefined) {
      const onMove = (to: number) => edit({ validation_cutoff: new Date(to).toISOString() });
      const common = named("Validation after", cutoffs.validation);
      handles.push({ ...common, value: validation, high: test ?? common.high, onMove });
    }
    return handles;
  };
  const quantile: Handle = {
    label: "Cutoff quantile",
    value: Number(design.quantile ?? cutoffs.test?.quantile ?? 0.9),
    low: design.validation_cutoff ? cutoffs.validation?.quantile : undefined,
    step: 0.005,
    write: (value) => value.toFixed(3),
    onMove: (to) => edit({ quantile: +to.toFixed(3), cutoff: undefined }),
  };
  return (
    <>
      <Figure
        of={overview}
        name="overview"
        overlay={(plot) => <Handles plot={plot} handles={dates(plot)} />}
      />
      {sweep && (
        <div class="sl-stack">
          <div class="sl-row sl-level">
            {Object.keys(sweep.figures).map((name) => (
              <Figure
                key={name}
                of={sweep}
                name={name}
                overlay={(plot) => (
                  <>
                    <Readout plot={plot} />
                    <Handles plot={plot} handles={[quantile]} />
                  </>
                )}
              />
            ))}
          </div>
          {sweep.differs ? (
            <p class="sl-error" data-status="attention" role="note">
              <Sign status="attention" /> {sweep.note} The table below has its own values.
            </p>
          ) : (
            <div class="sl-muted">Drag a cutoff on any chart. {sweep.note}</div>
          )}
        </div>
      )}
    </>
  );
}
