// The files of lists, each with how it was read or with its question. See widgets/list_files.py.

import { useState } from "preact/hooks";
import { Choice, Entry, named, type Options, once, Select } from "../shared/controls";
import { useActions, usePanel, useTrait } from "../shared/kernel/model";
import { useRequest } from "../shared/kernel/requests";

type Column = string | number;
type Keywords = Record<string, Column | Column[] | boolean | undefined>;
type ListFile = {
  file: string;
  columns: Column[];
  reading: string;
  problem: string;
  answers: [meaning: string, keywords: Keywords][];
};
export type FilesPanel = { splits: string[]; offered: string[]; files: ListFile[]; some: boolean };

const QUERIES: Options = [
  ["all", "all queries"],
  ["answered", "answered queries"],
];

export function Files() {
  const { splits, offered, files, some } = usePanel<FilesPanel>("files");
  const chosen = useTrait<string[]>("files");
  const { ask } = useActions();
  const request = useRequest();
  const others = offered.filter((file) => !chosen.includes(file));
  const nothing = offered.length ? "no other file is here" : "no file is here";
  const lookAgain = () => request({ action: "look" });
  return (
    <div class="sl-list-files" onPointerEnter={lookAgain} onFocusIn={lookAgain}>
      <div class="sl-toolbar">
        {splits.length > 1 && (
          <Select trait="selected_split" label="Split" options={named(splits)} />
        )}
        <Choice
          label="Add lists"
          options={[["", others.length ? "choose a file" : nothing], ...named(others)]}
          value=""
          onChange={(file) => ask({ files: [...chosen, file] })}
        />
        {some && <Select trait="queries" label="Score on" options={QUERIES} />}
      </div>
      {files.map((each) => (
        <File key={each.file} {...each} offered={offered} />
      ))}
    </div>
  );
}

function File({ offered, ...shown }: ListFile & { offered: string[] }) {
  const { file, reading, problem, answers } = shown;
  const files = useTrait<string[]>("files");
  const readings = useTrait<Record<string, Keywords>>("readings");
  const { ask } = useActions();
  const [isOpen, setOpen] = useState(false);
  const keywords = readings[file] ?? {};
  const change = (to: Keywords) =>
    ask({ readings: { ...readings, [file]: { ...keywords, ...to } } });
  const { [file]: _, ...otherReadings } = readings;
  const remove = () =>
    ask({ files: files.filter((each) => each !== file), readings: otherReadings });
  const hasControls = isOpen || (problem && !answers.length);
  return (
    <section class="sl-list-file" data-status={problem ? "attention" : undefined} aria-label={file}>
      <div class="sl-list-file-line">
        <strong>{file}</strong>
        <span class={problem ? "" : "sl-muted"}>{problem || reading}</span>
        <span class="sl-toolbar">
          <button
            type="button"
            class="sl-link"
            aria-expanded={!!hasControls}
            aria-label={`Change how ${file} is read`}
            onClick={() => setOpen(!isOpen)}
          >
            Read as…
          </button>
          <button
            type="button"
            class="sl-link"
            aria-label={`Remove ${file}`}
            onClick={once(remove)}
          >
            Remove
          </button>
        </span>
      </div>
      {answers.length > 0 && (
        <div class="sl-toolbar sl-answers">
          {answers.map(([meaning, answer]) => (
            <button key={meaning} type="button" class="sl-button" onClick={() => change(answer)}>
              {meaning}
            </button>
          ))}
        </div>
      )}
      {hasControls && (
        <ReadAs
          columns={shown.columns}
          keywords={keywords}
          others={offered.filter((each) => each !== file)}
          onChange={change}
        />
      )}
    </section>
  );
}

type ReadAsProps = {
  columns: Column[];
  keywords: Keywords;
  others: string[];
  onChange(to: Keywords): void;
};

/** A control for each keyword of read_lists. An option's value is its keywords as JSON. */
function ReadAs({ columns, keywords, others, onChange }: ReadAsProps) {
  const label = (column: Column) => (typeof column === "number" ? `field ${column}` : column);
  const each = (keyword: string, suffix = "") =>
    columns.map((column): Pick => [{ [keyword]: column }, `${label(column)}${suffix}`]);
  type Pick = [Keywords, string];
  const control = (title: string, names: string[], picks: Pick[]) => {
    const written = (to: Keywords) => JSON.stringify(names.map((name) => to[name] ?? null));
    const options = [[{}, "as found"] as Pick, ...picks];
    if (!options.some(([to]) => written(to) === written(keywords)))
      options.push([keywords, "as answered"]);
    const choose = (value: string) => {
      const to = options.find(([option]) => written(option) === value)?.[0] ?? {};
      onChange(Object.fromEntries(names.map((name) => [name, to[name]])));
    };
    return (
      <Choice
        label={title}
        options={options.map(([to, text]) => [written(to), text])}
        value={written(keywords)}
        onChange={choose}
      />
    );
  };
  const several = ["first", "last", "merge", "in_order", "all"];
  return (
    <div class="sl-toolbar">
      {control(
        "Query",
        ["query", "by_row"],
        [
          ...each("query"),
          [{ query: false }, "order of the rows"],
          [{ by_row: true }, "row numbers"],
        ],
      )}
      {columns.length > 0 && control("Items", ["item"], each("item"))}
      {control(
        "Order",
        ["rank", "score"],
        [
          ...each("score", ", highest first"),
          ...each("rank", ", lowest first"),
          [{ rank: false, score: false }, "as listed"],
        ],
      )}
      {control(
        "Several lists",
        ["several"],
        several.map((way) => [{ several: way }, way.replace("_", " ")]),
      )}
      {control(
        "Item names",
        ["item_names"],
        others.map((file) => [{ item_names: file }, file]),
      )}
      {["separator", "encoding"].map((name) => (
        <Entry
          key={name}
          label={name[0].toUpperCase() + name.slice(1)}
          size={name === "encoding" ? 8 : 3}
          value={`${keywords[name] || ""}`}
          onCommit={(text) => onChange({ [name]: text || undefined })}
        />
      ))}
    </div>
  );
}
