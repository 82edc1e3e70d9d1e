import { useState } from "preact/hooks";
import { Choice, type Options, Tick } from "../controls";
import { useRequest } from "../kernel/requests";
import { Menu } from "../menu";

const FORMATS: Options = ["pdf", "svg", "png", "html", "csv"].map((f) => [f, f.toUpperCase()]);

function save(name: string, content: DataView<ArrayBuffer>) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([content]));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 10_000);
}

type Props = { chart: string; title: string; formats?: Options; text?: string };

const WIDTHS: Options = [
  ["", "own width"],
  ["240", "column, 240 pt"],
  ["500", "page, 500 pt"],
];

/** A chart, unless it has `formats` of its own. */
export function Download({ chart, title, formats, text }: Props) {
  const request = useRequest();
  const [waiting, setWaiting] = useState(0);
  const [width, setWidth] = useState("");
  const [titled, setTitled] = useState(true);
  const download = async (format: string) => {
    setWaiting((count) => count + 1);
    const content = await request({ chart, format, width: Number(width) || null, title: titled });
    setWaiting((count) => count - 1);
    if (content) save(`${chart}.${format}`, content);
  };
  const settings = (
    <div class="sl-options">
      <Choice label="Width" bare options={WIDTHS} value={width} onChange={setWidth} />
      <Tick label="With title" on={titled} onChange={setTitled} />
    </div>
  );
  return (
    <Menu
      label={`Download ${title}`}
      title="Download"
      icon="M8 2v8M4.5 7L8 10.5 11.5 7M2.5 13.5h11"
      options={formats ?? FORMATS}
      onPick={download}
      settings={!formats && settings}
    >
      {waiting > 0 ? <span role="status">Preparing…</span> : text}
    </Menu>
  );
}
