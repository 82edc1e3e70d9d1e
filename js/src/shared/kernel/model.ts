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
  return edit ? (edit.value as T) : settled;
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

/** anywidget hides whether its own connection lives, but the layout's ends along with it. */
export function useLiveKernel() {
  const layout = useContext(Model).get("layout");
  const [live, setLive] = useState(true);
  useLayoutEffect(() => {
    const update = () => setLive(layout.comm_live);
    layout?.on?.("comm_live_update", update);
    return () => layout?.off?.("comm_live_update", update);
  }, [layout]);
  return live;
}

/** `set` is for controls that the view applies itself; `ask` waits for the kernel's answer. */
export function useActions() {
  const model = useContext(Model);
  return useMemo(() => {
    const set = (changes: Changes) => editsOf(model).make(model, changes, false);
    const ask = (changes: Changes) => editsOf(model).make(model, changes, true);
    return { set, ask };
  }, [model]);
}
