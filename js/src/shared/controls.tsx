// Controls bound to a trait. With `local`, the view applies the change without the kernel.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useActions, useTrait } from "./kernel/model";

type Bound = { trait: string; label: string; local?: boolean };
export type Options = readonly (readonly [value: string, label: string])[];

export function named(values: readonly string[]): Options {
  return values.map((value) => [value, value]);
}

function useControl<T>({ trait, local }: Omit<Bound, "label">): [T, (value: T) => void] {
  const { set, ask } = useActions();
  return [useTrait<T>(trait), (value) => (local ? set : ask)({ [trait]: value })];
}

/** Arrow keys, Home and End move along a row of buttons and press them. */
function roam(event: KeyboardEvent) {
  const buttons = [...(event.currentTarget as HTMLElement).querySelectorAll("button")];
  const at = buttons.indexOf(event.target as HTMLButtonElement);
  const to = { ArrowRight: at + 1, ArrowLeft: at - 1, Home: 0, End: -1 }[event.key];
  if (to === undefined) return;
  event.preventDefault();
  const next = buttons.at(to % buttons.length);
  next?.focus();
  next?.click();
}

export type Tab = [name: string, label: string, content: () => ComponentChildren];
export type TabGroup = { label: string; tabs: Tab[] };

/** Return a group for each entry that has an available tab. A tab that is alone names its group. */
function availableGroups(entries: (Tab | TabGroup)[], available: string[]): TabGroup[] {
  return entries.flatMap((entry) => {
    const group = "tabs" in entry ? entry : { label: entry[1], tabs: [entry] };
    const tabs = group.tabs.filter(([name]) => available.includes(name));
    if (tabs.length === 0) return [];
    return { label: tabs.length > 1 ? group.label : tabs[0][1], tabs };
  });
}

function TabButton(props: { label: string; hint?: string; selected: boolean; open(): void }) {
  return (
    <button
      type="button"
      role="tab"
      title={props.hint}
      aria-selected={props.selected}
      tabIndex={props.selected ? 0 : -1}
      onClick={props.open}
    >
      {props.label}
    </button>
  );
}

/** The open group shows its tabs in a second row, and a group reopens at the tab it was left on. */
export function Tabs(props: { tabs: (Tab | TabGroup)[] }) {
  const groups = availableGroups(props.tabs, useTrait<string[]>("_tabs"));
  const [tab, setTab] = useControl<string>({ trait: "tab", local: true });
  const outdated = useTrait<string[]>("_outdated").includes(tab);
  const unbuilt = useTrait<string>(`_${tab}_panel`) === "null";
  const isOpen = ([name]: Tab) => name === tab;
  const group = groups.find(({ tabs }) => tabs.some(isOpen)) ?? groups[0];
  const [shown, title, Content] = group.tabs.find(isOpen) ?? group.tabs[0];
  const leftOn = useRef<Record<string, string>>({}).current;
  leftOn[group.label] = shown;
  return (
    <>
      <div class="sl-tabs" role="tablist" onKeyDown={roam}>
        {groups.map(({ label, tabs }) => (
          <TabButton
            key={label}
            label={label}
            hint={tabs.length > 1 ? tabs.map((each) => each[1]).join(", ") : undefined}
            selected={label === group.label}
            open={() => setTab(leftOn[label] ?? tabs[0][0])}
          />
        ))}
      </div>
      {group.tabs.length > 1 && (
        <div class="sl-subtabs" role="tablist" aria-label={group.label} onKeyDown={roam}>
          {group.tabs.map(([name, label]) => (
            <TabButton
              key={name}
              label={label}
              selected={name === shown}
              open={() => setTab(name)}
            />
          ))}
        </div>
      )}
      <div class="sl-stack" role="tabpanel" aria-label={title} data-outdated={outdated}>
        {outdated && unbuilt ? <div class="sl-unbuilt" /> : <Content />}
      </div>
    </>
  );
}

type ChoiceProps = {
  label: string;
  bare?: boolean;
  options: Options;
  value: string;
  onChange(to: string): void;
};

export function Buttons({ label, options, value, onChange }: ChoiceProps) {
  return (
    <div class="sl-segments" role="toolbar" aria-label={label} onKeyDown={roam}>
      {options.map(([option, text]) => (
        <button
          key={option}
          type="button"
          aria-pressed={option === value}
          tabIndex={option === value ? 0 : -1}
          onClick={() => onChange(option)}
        >
          {text}
        </button>
      ))}
    </div>
  );
}

export function Segments({ options, ...bound }: Bound & { options: Options }) {
  const [value, setValue] = useControl<string>(bound);
  return <Buttons label={bound.label} options={options} value={value} onChange={setValue} />;
}

type TickProps = {
  label: string;
  on: boolean;
  onChange(on: boolean): void;
  hint?: string;
  disabled?: boolean;
};

export function Tick({ label, on, onChange, hint, disabled }: TickProps) {
  return (
    <label class="sl-field" title={hint}>
      <input type="checkbox" checked={on} disabled={disabled} onChange={() => onChange(!on)} />
      {label}
    </label>
  );
}

export function Toggle(bound: Bound) {
  const [on, setOn] = useControl<boolean>(bound);
  return <Tick label={bound.label} on={on} onChange={setOn} />;
}

export function Choice({ label, bare, options, value, onChange }: ChoiceProps) {
  return (
    <label class="sl-field">
      {!bare && label}
      <select aria-label={label} value={value} onChange={(e) => onChange(e.currentTarget.value)}>
        {options.map(([option, text]) => (
          <option key={option} value={option}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}

export function Select({ options, bare, ...bound }: Bound & { options: Options; bare?: boolean }) {
  const [value, setValue] = useControl<string>(bound);
  return (
    <Choice label={bound.label} bare={bare} options={options} value={value} onChange={setValue} />
  );
}

type EntryProps = {
  label: string;
  value: string;
  onCommit(text: string): void;
  size: number;
  placeholder?: string;
  range?: [number, number];
};

/** Takes effect on Enter or on leaving. What is being typed survives updates from the kernel. */
export function Entry({ label, value, onCommit, size, placeholder, range }: EntryProps) {
  const [draft, setDraft] = useState(value);
  useLayoutEffect(() => setDraft(value), [value]);
  const commit = (event: Event) => {
    const text = (event.currentTarget as HTMLInputElement).value.trim();
    if (text !== value) onCommit(text);
    setDraft(value);
  };
  return (
    <label class="sl-field">
      {label}
      <input
        type={(range ? "number" : "text") as "text"}
        min={range?.[0]}
        max={range?.[1]}
        style={{ width: `calc(${size}ch + ${range ? 30 : 16}px)` }}
        placeholder={placeholder}
        value={draft}
        onInput={(event) => setDraft(event.currentTarget.value)}
        onChange={commit}
        // JupyterLab cancels the input event that would turn Enter into a change.
        onKeyDown={(event) => event.key === "Enter" && commit(event)}
      />
    </label>
  );
}

export function Whole({
  range,
  size = 3,
  ...bound
}: Bound & { range: [number, number]; size?: number }) {
  const [value, setValue] = useControl<number>(bound);
  const commit = (text: string) =>
    text && setValue(Math.min(range[1], Math.max(range[0], Math.round(Number(text)))));
  return (
    <Entry label={bound.label} value={`${value}`} onCommit={commit} size={size} range={range} />
  );
}

/** Ignores the second click of a double click, which would hit whatever has taken the place. */
export function once(act: () => void) {
  return (event: MouseEvent) => event.detail < 2 && act();
}
