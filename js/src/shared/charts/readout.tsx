// The values under the pointer on a step chart, which has too many points for a tooltip each.
import { useEffect, useState } from "preact/hooks";
import type { Row } from "../kernel/payloads";
import { writeTime } from "./dates";
import { horizontal, type Plot, pointerX } from "./plot";

function write(value: number, unit: string) {
  if (unit === "duration")
    return `${(value / 86_400).toLocaleString("en-US", { maximumSignificantDigits: 4 })} d`;
  if (unit === "time") return writeTime(value);
  return unit === "share" ? `${(100 * value).toFixed(2)}%` : value.toLocaleString("en-US");
}

export function Readout({ plot }: { plot: Plot }) {
  const [pixel, setPixel] = useState<number>();
  const hover = plot.spec.usermeta?.hover;
  // On the whole plot, so that a handle above it does not take the pointer away.
  const box = plot.view.container()?.closest<HTMLElement>(".sl-plot");
  useEffect(() => {
    const ending = new AbortController();
    const { signal } = ending;
    box?.addEventListener("pointermove", (event) => setPixel(pointerX(event)), { signal });
    box?.addEventListener("pointerleave", () => setPixel(undefined), { signal });
    return () => ending.abort();
  }, [box]);
  if (!hover) return null;
  const axis = horizontal(plot);
  const at = axis.value(pixel ?? 0);
  const steps = plot.rows.filter((row: Row, index) => {
    const next = plot.rows[index + 1];
    const filled = pixel !== undefined && row[hover.field] !== null;
    return filled && next?.series === row.series && +row.x <= at && at < +next.x;
  });
  return (
    <div class="sl-overlay">
      {steps.length > 0 && (
        <div
          class="sl-crosshair"
          style={{ left: `${axis.pixel(at)}px`, top: `${axis.top}px`, height: `${axis.height}px` }}
        >
          <div
            class="sl-readout"
            data-flip={2 * axis.pixel(at) > axis.pixel(axis.low) + axis.pixel(axis.high)}
          >
            <div class="sl-muted">
              {hover.title} {write(+steps[0].x, hover.x)}
            </div>
            {steps.map((row) => (
              <div key={row.series}>
                {hover.named && `${row.series}: `}
                <b>{write(+row[hover.field], hover.y)}</b>
              </div>
            ))}
          </div>
        </div>
      )}
    </div>
  );
}
