const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

/** A UTC time, without the parts that are zero at its end. */
export function writeTime(milliseconds: number) {
  return new Date(milliseconds)
    .toISOString()
    .replace("T", " ")
    .replace(/( 00:00:00|:00)?\.000Z$|Z$/, "");
}

/** The coarsest round step that still cuts a span into many. */
export function snapStep(span: number) {
  return [DAY, HOUR, MINUTE].find((step) => span > 60 * step) ?? 1000;
}

type Span = [number, number];

/** A range after a move that stops at the bounds. */
export function moved([start, end]: Span, by: number, [low, high]: Span): Span {
  const shift = Math.min(Math.max(by, Math.min(0, low - start)), Math.max(0, high - end));
  return [start + shift, end + shift];
}

/** The nearest multiple of the step that lies strictly between the bounds. */
export function snapInside(wanted: number, step: number, [low, high]: Span) {
  const [first, last] = [Math.floor(low / step + 1e-9) + 1, Math.ceil(high / step - 1e-9) - 1];
  return Math.min(last, Math.max(first, Math.round(wanted / step))) * step;
}
