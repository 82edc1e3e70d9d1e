// A table with a menu that copies it.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Options } from "./controls";
import type { TextTable } from "./kernel/payloads";
import { useRequest } from "./kernel/requests";
import { Menu } from "./menu";

const FORMATS: Options = [
  ["latex", "LaTeX"],
  ["wide_latex", "Wide LaTeX"],
  ["markdown", "Markdown"],
  ["csv", "CSV"],
];

const SHEETS = "M5.5 5.5h8v8h-8zM3 10.5h-.5v-8h8V3";
const TICK = "M3 8.5l3.5 3.5L13 4.5";

type Props = { table(): TextTable; label: string; caption?: string; children: ComponentChildren };

export function Copyable({ table, label, caption, children }: Props) {
  const request = useRequest();
  const [status, setStatus] = useState("");
  const [refused, setRefused] = useState("");
  const copy = async (format: string) => {
    setStatus("Preparing…");
    const text = request({ table: table(), format }).then((bytes) =>
      new TextDecoder().decode(bytes),
    );
    try {
      // Browsers allow this only while the click lasts, so they are handed a promise.
      const blob = text.then((words) => new Blob([words], { type: "text/plain" }));
      await navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })]);
      setRefused("");
      setStatus(`Copied as ${FORMATS.find(([each]) => each === format)?.[1]}`);
    } catch {
      setRefused(await text);
      setStatus("");
    }
  };
  const copied = status.startsWith("Copied");
  return (
    <div class="sl-copyable" data-copied={copied}>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard has to scroll it too */}
      <div class="sl-scroll" tabIndex={0}>
        {children}
      </div>
      <Menu
        label={`Copy ${label}`}
        title="Copy the table"
        icon={copied ? TICK : SHEETS}
        options={FORMATS}
        onPick={copy}
        onLeave={() => setStatus("")}
      >
        {status && <span role="status">{status}</span>}
      </Menu>
      {caption && <div class="sl-muted">{caption}</div>}
      {refused && (
        <div class="sl-muted">
          This browser keeps its clipboard closed. Copy the table from here:
          <pre class="sl-code">{refused}</pre>
        </div>
      )}
    </div>
  );
}
