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
