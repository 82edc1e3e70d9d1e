// Dragging across a time chart selects a range; dragging inside the range moves it.
import { useState } from "preact/hooks";
import { moved, snapStep } from "../shared/charts/dates";
import { horizontal, type Plot, pointerX } from "../shared/charts/plot";

export type Range = [number, number];
type Props = { plot: Plot; range?: Range; onSelect(range?: Range): void };
type Drag = { from: number; to: number; moving: boolean };

const CLICK_PIXELS = 3;

export function Brush({ plot, range, onSelect }: Props) {
  const [drag, setDrag] = useState<Drag>();
  const axis = horizontal(plot);
  const step = snapStep(axis.high - axis.low);
  const snap = (time: number) => Math.round(time / step) * step;

  const dragged = ({ from, to, moving }: Drag): Range => {
    const [a, b] = [snap(axis.value(from)), snap(axis.value(to))];
    if (moving && range) return moved(range, b - a, [axis.low, axis.high]);
    return [Math.min(a, b), Math.max(a, b, Math.min(a, b) + step)];
  };
  const start = (event: PointerEvent) => {
    const from = pointerX(event);
    const moving = !!range && axis.pixel(range[0]) < from && from < axis.pixel(range[1]);
    (event.currentTarget as HTMLElement).setPointerCapture(event.pointerId);
    setDrag({ from, to: from, moving });
  };
  const finish = (event: PointerEvent) => {
    if (!drag) return;
    const to = pointerX(event);
    if (Math.abs(to - drag.from) > CLICK_PIXELS) onSelect(dragged({ ...drag, to }));
    else if (range && !drag.moving) onSelect();
    setDrag(undefined);
  };

  const shown = drag && Math.abs(drag.to - drag.from) > CLICK_PIXELS ? dragged(drag) : range;
  const [left, right] = shown?.map(axis.pixel) ?? [];
  return (
    <div
      class="sl-overlay sl-brush"
      onPointerDown={start}
      onPointerMove={(event) => drag && setDrag({ ...drag, to: pointerX(event) })}
      onPointerUp={finish}
      onPointerCancel={() => setDrag(undefined)}
    >
      {shown && (
        <div
          class="sl-range"
          style={{
            left: `${left}px`,
            width: `${right - left}px`,
            top: `${axis.top}px`,
            height: `${axis.height}px`,
          }}
        />
      )}
    </div>
  );
}
