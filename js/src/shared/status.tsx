import type { Status } from "./kernel/payloads";

// Each status has its own outline and glyph, so colour is never the only sign.
const SHAPES = {
  ok: ["M8 1a7 7 0 100 14A7 7 0 008 1z", "M4.8 8.2l2.2 2.2 4.2-4.6"],
  attention: ["M8 .8L15.7 14.6H.3z", "M8 5.8v4M8 12.2v.2"],
  warning: [
    "M3 1.5h10A1.5 1.5 0 0114.5 3v10a1.5 1.5 0 01-1.5 1.5H3A1.5 1.5 0 011.5 13V3A1.5 1.5 0 013 1.5z",
    "M5.4 5.4l5.2 5.2M10.6 5.4l-5.2 5.2",
  ],
};

export function Sign({ status, label = status }: { status: Status; label?: string }) {
  const [outline, glyph] = SHAPES[status];
  return (
    <svg class="sl-sign" data-status={status} viewBox="0 0 16 16" role="img">
      <title>{label}</title>
      <path d={outline} />
      <path d={glyph} class="sl-glyph" />
    </svg>
  );
}
