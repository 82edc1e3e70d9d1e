// A design's controls, as its splitter declares them.
import { Choice, Entry, named, Tick } from "../shared/controls";
import type { Changes } from "../shared/kernel/edits";
import {
  type Design,
  isTicked,
  type Option,
  type Splitter,
  setting,
  shownOptions,
  ticked,
} from "./designs";

type Props = {
  design: Design;
  splitter: Splitter;
  /** What stands in an entry that the design leaves empty. */
  hints: Record<string, string | undefined>;
  edit(changes: Changes): void;
};

export function Settings({ design, splitter, hints, edit }: Props) {
  const control = ([name, option]: [string, Option]) => {
    const { kind, label, choices } = option;
    const set = (value: unknown) => edit(setting(name, option, value));
    const value = name in design ? design[name] : splitter.defaults[name];
    if (kind === "tick") return <Tick label={label} on={!!value} onChange={set} />;
    if (kind === "texts") {
      return (
        <>
          {label}{" "}
          {(choices as string[]).map((choice) => (
            <Tick
              key={choice}
              label={choice}
              on={isTicked(value, choice)}
              onChange={(on) => set(ticked(value, choices as string[], choice, on))}
            />
          ))}
        </>
      );
    }
    if (kind === "choice") {
      const options = named(choices.map((choice) => choice ?? "none"));
      const choose = (to: string) => set(to === "none" ? null : to);
      return (
        <Choice label={label} options={options} value={`${value ?? "none"}`} onChange={choose} />
      );
    }
    const commit = (text: string) => set(Number.isNaN(+text) ? text : +text);
    const text = `${design[name] ?? ""}`;
    return (
      <Entry label={label} size={5} placeholder={hints[name]} value={text} onCommit={commit} />
    );
  };
  return (
    <div class="sl-toolbar">
      {shownOptions(design, splitter).map((group) => (
        <span key={group[0][0]} class="sl-field">
          {group[0][1].group} {group.map(control)}
        </span>
      ))}
    </div>
  );
}
