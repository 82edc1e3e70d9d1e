// How a log differs from the earlier one: on its timeline, in findings and in numbers.
import { useContext } from "preact/hooks";
import { Figure } from "../shared/charts/figure";
import { horizontal, type Plot } from "../shared/charts/plot";
import { Readout } from "../shared/charts/readout";
import { Findings, RowViews } from "../shared/findings";
import type { Figures, Finding, TextTable } from "../shared/kernel/payloads";
import { Table } from "../shared/table";

/** A run of days, in milliseconds, and the name of the rows that lie in it if there are any. */
type Stretch = { start: number; end: number; label: string; rows: string | null };

export type ChangePanel = Figures & {
  log: string;
  summary: string;
  stretches: Stretch[];
  findings: Finding[];
  table: TextTable;
};

function Stretches({ plot, of }: { plot: Plot; of: ChangePanel }) {
  const axis = horizontal(plot);
  const open = useContext(RowViews);
  const pixel = (time: number) => axis.pixel(Math.min(Math.max(time, axis.low), axis.high));
  return (
    <>
      <Readout plot={plot} />
      {of.stretches.map(({ start, end, label, rows }, line) => (
        <div
          key={label}
          class="sl-stretch"
          style={{
            left: `${pixel(start)}px`,
            width: `${pixel(end) - pixel(start)}px`,
            top: `${axis.top}px`,
            height: `${axis.height}px`,
          }}
        >
          {/* Each label has a line of its own, since a stretch can be narrower than its label. */}
          <span style={{ top: `${2 + 24 * line}px` }} data-early={2 * end < axis.low + axis.high}>
            {rows && open ? (
              <button type="button" class="sl-link" onClick={() => open(of.log, rows)}>
                {label} rows →
              </button>
            ) : (
              label
            )}
          </span>
        </div>
      ))}
    </>
  );
}

export function Change({ of }: { of: ChangePanel }) {
  // The link to the change would lead to where the reader already is.
  const findings = of.findings.map((each) => ({ ...each, detail: undefined }));
  return (
    <>
      <Figure of={of} name="change" overlay={(plot) => <Stretches plot={plot} of={of} />} />
      <div class="sl-muted">{of.summary}</div>
      {findings.length > 0 && <Findings findings={findings} result={of.log} />}
      {of.table.rows.length > 0 && (
        <details>
          <summary>All that was compared</summary>
          <Table table={of.table} label="The change" />
        </details>
      )}
    </>
  );
}
