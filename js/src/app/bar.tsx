// The view of the bar in splitlight_widgets/widgets/app.py.

import { Download } from "../shared/charts/download";
import { type Options, Segments } from "../shared/controls";
import { usePanel, useTrait } from "../shared/kernel/model";
import { useRequest } from "../shared/kernel/requests";
import { Sign } from "../shared/status";

const PAGES: Options = [
  ["profile", "Profile"],
  ["collisions", "Collisions"],
  ["splits", "Splits"],
  ["scores", "Scores"],
  ["experiment", "Experiment"],
];
const REPORTS: Options = [
  ["html", "HTML"],
  ["tex.zip", "LaTeX"],
  ["md.zip", "Markdown"],
  ["json", "JSON"],
];

type Page = { name: string; notices: [text: string, action: string, label: string][] };

export function AppBar() {
  const request = useRequest();
  const atStake = useTrait<string>("_at_stake");
  const { name, notices } = usePanel<Page>("page");
  const act = (action: string, label: string) => (
    <button type="button" class="sl-button" onClick={() => request({ action })}>
      {label}
    </button>
  );
  return (
    <>
      <div class="sl-toolbar sl-bar">
        <Segments trait="tab" label="Page" options={PAGES} />
        <span class="sl-subject">{name}</span>
        <Download chart="audit" title="the report" text="Report" formats={REPORTS} />
        {act("choose", "Other data")}
      </div>
      {notices.map(([text, action, label]) => (
        <div key={action} class="sl-error sl-toolbar" data-status="attention" role="status">
          <Sign status="attention" />
          <span class="sl-question">{text}</span>
          {act(action, label)}
        </div>
      ))}
      {atStake && (
        <div class="sl-error sl-toolbar" data-status="attention" role="alert">
          <Sign status="attention" />
          <span class="sl-question">
            Other data discards the experiment's {atStake}. The report can keep their results.
          </span>
          {act("keep", "Keep working")}
          {act("discard", "Discard them")}
        </div>
      )}
    </>
  );
}
