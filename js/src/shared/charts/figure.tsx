import type { ComponentChildren } from "preact";
import { useMemo, useRef } from "preact/hooks";
import { type Figures, unpackSpec } from "../kernel/payloads";
import { Download } from "./download";
import { type Plot, usePlot } from "./plot";
import { Readout } from "./readout";

type Props = {
  of: Figures;
  /** The chart's name in Python, and its key in `of` if that differs. */
  name: string;
  variant?: string;
  overlay?: (plot: Plot) => ComponentChildren;
  actions?: ComponentChildren;
};

/** Nothing, if the data has nothing for it, as an untimed log for a timeline. */
export function Figure(props: Props) {
  return (props.variant ?? props.name) in props.of.figures ? <Drawn {...props} /> : null;
}

/** All figures of a panel, side by side. */
export function Row({ of }: { of: Figures }) {
  return (
    <div class="sl-row">
      {Object.keys(of.figures).map((name) => (
        <Figure key={name} of={of} name={name} />
      ))}
    </div>
  );
}

function Drawn({ of, name, variant = name, overlay, actions }: Props) {
  const { title, subtitle, spec: packed, table } = of.figures[variant];
  const spec = useMemo(() => unpackSpec(packed, of.encodings), [packed, of]);
  const box = useRef<HTMLDivElement>(null);
  const { plot, error, drawing } = usePlot(box, spec, of.tables[table]);
  return (
    <figure class="sl-figure" data-chart={name} aria-busy={drawing}>
      <figcaption>
        <div>
          <div class="sl-figure-title">{title}</div>
          {subtitle && <div class="sl-muted">{subtitle}</div>}
        </div>
        {actions}
        <Download chart={name} title={title} />
      </figcaption>
      {error && <p role="alert">{error}</p>}
      <div class="sl-plot">
        <div role="img" aria-label={title}>
          <div ref={box} aria-hidden="true" style={{ minHeight: `${spec.height}px` }} />
        </div>
        {plot && plot.rows.length > 0 && (overlay?.(plot) ?? <Readout plot={plot} />)}
      </div>
    </figure>
  );
}
