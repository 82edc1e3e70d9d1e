import { useEffect, useRef, useState } from "preact/hooks";

/** A press ends a rename, and a label that then grew would move the button from under the click. */
export function useHeldWhilePressed<T>(value: T): T {
  const [pressed, setPressed] = useState(false);
  const held = useRef(value);
  if (!pressed) held.current = value;
  useEffect(() => {
    const ending = new AbortController();
    const { signal } = ending;
    document.addEventListener("pointerdown", () => setPressed(true), { signal, capture: true });
    for (const end of ["pointerup", "pointercancel"]) {
      const release = () => setTimeout(() => setPressed(false));
      document.addEventListener(end, release, { signal, capture: true });
    }
    return () => ending.abort();
  }, []);
  return held.current;
}
