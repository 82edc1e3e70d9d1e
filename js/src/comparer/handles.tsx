// Cutoffs on a chart that can be dragged, or moved with the arrow keys.
import { useEffect, useState } from "preact/hooks";
import { snapInside } from "../shared/charts/dates";
import { horizontal, type Plot } from "../shared/charts/plot";
import { useWaiting } from "../shared/kernel/model";

export interface Handle {
  label: string;
  value: number;
  step: number;
  /** How far it may go, beyond staying on the chart. */
  low?: number;
  high?: number;
  write(value: number): string;
  /** The flag's words at a value, if it has a flag. */
  flag?(value: number): string;
  onMove(value: number): void;
}

const GRIP = 8; // pixels on each side, as in figure.css

type Props = { plot: Plot; handles: Handle[] };

export function Handles({ plot, handles }: Props) {
  return (
    <div class="sl-overlay sl-handles">
      {handles.map((handle, line) => (
        <Slider key={handle.label} plot={plot} handle={handle} line={line} all={handles} />
      ))}
    </div>
  );
}

function Slider(props: { plot: Plot; handle: Handle; line: number; all: Handle[] }) {
  const { label, step, write, flag, onMove } = props.handle;
  const axis = horizontal(props.plot);
  const [drag, setDrag] = useState<{ grip: number; value: number; sent: number }>();
  const waiting = useWaiting();
  const value = drag?.value ?? props.handle.value;
  const bounds: [number, number] = [
    Math.max(axis.low, props.handle.low ?? -Infinity),
    Math.min(axis.high, props.handle.high ?? Infinity),
  ];
  const allowed = (wanted: number) => snapInside(wanted, step, bounds);
  const [low, high] = bounds.map(allowed);

  const follow = (event: PointerEvent) => {
    if (!drag) return;
    const to = allowed(axis.value(event.clientX - drag.grip));
    if (to !== drag.value) setDrag({ ...drag, value: to });
  };
  // On its way the handle reports only while the kernel keeps up. Where it is let go, it always does.
  useEffect(() => {
    if (!drag || waiting || drag.value === drag.sent) return;
    setDrag((now) => now && { ...now, sent: drag.value });
    onMove(drag.value);
  }, [drag, waiting]);
  const release = () => {
    if (drag && drag.value !== drag.sent) onMove(drag.value);
    setDrag(undefined);
  };
  const nudge = (event: KeyboardEvent) => {
    const steps = { ArrowLeft: -1, ArrowRight: 1, PageDown: -10, PageUp: 10 }[event.key];
    if (!steps) return;
    event.preventDefault();
    event.stopPropagation();
    onMove(allowed(value + steps * step));
  };
  const [left, right] = [axis.pixel(value), axis.pixel(axis.high)];
  // Two close handles part the space between them, so that the nearer one is grabbed.
  const others = props.all.filter((each) => each !== props.handle);
  const reach = (side: number) =>
    Math.min(
      GRIP,
      ...others
        .map((each) => (side * (axis.pixel(each.value) - left)) / 2)
        .filter((half) => half > 0),
    );
  const grip = { left: `${GRIP - reach(-1)}px`, right: `${GRIP - reach(1)}px` };
  const tall = { top: `${axis.top}px`, height: `${axis.height}px`, left: `${left}px` };
  return (
    <>
      <div class="sl-held-out" style={{ ...tall, width: `${right - left}px` }} />
      <div
        class="sl-handle"
        role="slider"
        tabIndex={0}
        aria-label={label}
        aria-valuenow={value}
        aria-valuemin={low}
        aria-valuemax={high}
        aria-valuetext={write(value)}
        data-line={props.line}
        data-flip={flag && (props.line ? left < 200 : right - left > 160)}
        style={tall}
        onKeyDown={nudge}
        onPointerDown={(event) => {
          event.currentTarget.setPointerCapture(event.pointerId);
          setDrag({ grip: event.clientX - left, value, sent: value });
        }}
        onPointerMove={follow}
        onLostPointerCapture={release}
      >
        <i style={grip} />
        <span>{flag?.(value)}</span>
      </div>
    </>
  );
}
