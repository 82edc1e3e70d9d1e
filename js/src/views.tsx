import type { RenderProps } from "@anywidget/types";
import { render } from "preact";
import { AppBar } from "./app/bar";
import { Chooser } from "./chooser/chooser";
import { CollisionViewer } from "./collision_viewer/collision-viewer";
import { SplitComparer } from "./comparer/comparer";
import { DatasetProfiler } from "./profiler/profiler";
import { ScoreViewer } from "./score_viewer/score-viewer";
import { Model, useTrait } from "./shared/kernel/model";
import { Shell } from "./shared/shell";
import { ShuffleExperiment } from "./shuffle_experiment/shuffle-experiment";
import "./styles/base.css";
import "./styles/controls.css";
import "./styles/results.css";
import "./styles/figure.css";
import "./styles/experiment.css";
import "./styles/chooser.css";
import "./styles/scores.css";

const VIEWS = {
  profiler: DatasetProfiler,
  collisions: CollisionViewer,
  comparer: SplitComparer,
  experiment: ShuffleExperiment,
  scores: ScoreViewer,
  chooser: Chooser,
  app: AppBar,
};

function View() {
  const Current = VIEWS[useTrait<keyof typeof VIEWS>("_view")];
  return <Current />;
}

let sheet: CSSStyleSheet | undefined;

/** marimo puts each view into a shadow root, which the page's styles do not reach. */
function style(el: HTMLElement, css: string) {
  const root = el.getRootNode();
  if (!(root instanceof ShadowRoot)) return;
  if (!sheet) {
    sheet = new CSSStyleSheet();
    sheet.replaceSync(css);
  }
  for (const each of [root, document].filter(
    (each) => !each.adoptedStyleSheets.includes(sheet as CSSStyleSheet),
  )) {
    each.adoptedStyleSheets = [...each.adoptedStyleSheets, sheet];
  }
}

export function mount({ model, el, signal }: RenderProps, css: string) {
  if (signal.aborted) return;
  style(el, css);
  render(
    <Model.Provider value={model}>
      <Shell>
        <View />
      </Shell>
    </Model.Provider>,
    el,
  );
  signal.addEventListener("abort", () => render(null, el));
}
