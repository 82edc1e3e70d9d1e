import type { ComponentChildren } from "preact";

/** A labelled row of controls, inside a `.sl-design` grid. */
export function Line({ label, children }: { label: string; children: ComponentChildren }) {
  return (
    <>
      <span class="sl-line-label">{label}</span>
      <div class="sl-toolbar">{children}</div>
    </>
  );
}
