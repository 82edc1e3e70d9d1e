// Traits as hooks.
import type { AnyModel } from "@anywidget/types";
import { createContext } from "preact";
import { useContext, useLayoutEffect, useMemo, useState } from "preact/hooks";
import { type Changes, editsOf } from "./edits";

export const Model = createContext<AnyModel>(null as never);

function useChangesOf(name: string) {
  const model = useContext(Model);
  const [, changed] = useState({});
  useLayoutEffect(() => {
    const update = () => changed({});
    model.on(`change:${name}`, update);
    return () => model.off(`change:${name}`, update);
  }, [model, name]);
}

function useEdits() {
  const edits = editsOf(useContext(Model));
  const [, changed] = useState({});
  useLayoutEffect(() => {
    const update = () => changed({});
    edits.listeners.add(update);
    return () => void edits.listeners.delete(update);
  }, [edits]);
  useChangesOf("_answered");
  return edits;
}

/** A control's newest edit, until the kernel has answered it; then `settled`. */
export function useNewest<T>(name: string, settled: T): T {
  const edit = useEdits().unanswered(useContext(Model), name);
  return useLiveKernel() && edit ? (edit.value as T) : settled;
}

export function useTrait<T>(name: string): T {
  useChangesOf(name);
  return useNewest(name, useContext(Model).get(name));
}

export function useWaiting() {
  return useEdits().isWaiting(useContext(Model));
}

export function usePanel<T>(name: string): T {
  const json = useTrait<string>(`_${name}_panel`);
  return useMemo(() => JSON.parse(json ?? "null"), [json]);
}

type Layout = {
  comm_live?: boolean;
  on?(event: string, listener: () => void): void;
  off?(event: string, listener: () => void): void;
};

/** anywidget hides whether its own connection lives, but the layout's ends along with it. */
export function isLive(model: AnyModel) {
  return (model.get("layout") as Layout | undefined)?.comm_live !== false;
}

/** Returns what stops listening. */
export function onKernelChange(model: AnyModel, listener: () => void) {
  const layout: Layout | undefined = model.get("layout");
  layout?.on?.("comm_live_update", listener);
  return () => layout?.off?.("comm_live_update", listener);
}

export function useLiveKernel() {
  const model = useContext(Model);
  const [, changed] = useState({});
  useLayoutEffect(() => onKernelChange(model, () => changed({})), [model]);
  return isLive(model);
}

/** `set` is for controls that the view applies itself; `ask` waits for the kernel's answer. */
export function useActions() {
  const model = useContext(Model);
  return useMemo(() => {
    const edit = (wait: boolean) => (changes: Changes) => {
      if (isLive(model)) editsOf(model).make(model, changes, wait);
    };
    return { set: edit(false), ask: edit(true) };
  }, [model]);
}
