// Designs as values. splitlight_widgets/splits/designs.py declares the splitters and builds them.
import type { Changes } from "../shared/kernel/edits";

export type Design = { name: string; splitter: string } & Record<string, unknown>;
export type Option = {
  kind: string;
  label: string;
  group: string;
  choices: (string | null)[];
  clears: string[];
};
export type Splitter = { label: string; defaults: Changes; options: Record<string, Option> };

/** An option that is set to undefined is left out. */
export function edited(design: Design, changes: Changes): Design {
  return JSON.parse(JSON.stringify({ ...design, ...changes }));
}

export function freeName(label: string, designs: Design[]) {
  let name = label;
  for (let n = 2; designs.some((each) => each.name === name); n++) name = `${label} ${n}`;
  return name;
}

/** The changes that setting an option makes. */
export function setting(name: string, { clears }: Option, value: unknown): Changes {
  return { ...Object.fromEntries(clears.map((other) => [other, undefined])), [name]: value };
}

/** The options that matter to a design, under their groups. */
export function shownOptions(design: Design, { defaults, options }: Splitter) {
  const groups = new Map<string, [string, Option][]>();
  for (const [name, option] of Object.entries(options)) {
    const key = option.group || name;
    if (name in design || name in defaults)
      groups.set(key, [...(groups.get(key) ?? []), [name, option]]);
  }
  return [...groups.values()];
}

/** No list stands for all choices. */
export function isTicked(list: unknown, choice: string) {
  return !Array.isArray(list) || list.map(String).includes(choice);
}

/** The list after one tick has changed; none, if all or none are ticked. */
export function ticked(list: unknown, choices: string[], choice: string, on: boolean) {
  const chosen = choices.filter((each) => (each === choice ? on : isTicked(list, each)));
  return chosen.length % choices.length ? chosen : undefined;
}
