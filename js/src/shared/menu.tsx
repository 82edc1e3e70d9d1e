// An icon that opens a short row of choices.
import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Options } from "./controls";

type Props = {
  label: string;
  title: string;
  icon: string;
  options: Options;
  onPick(option: string): void;
  /** The pointer was pressed, or the focus moved, outside the menu. */
  onLeave?(): void;
  settings?: ComponentChildren;
  children?: ComponentChildren;
};

export function Menu(props: Props) {
  const { label, title, icon, options, onPick, onLeave, settings, children } = props;
  const menu = useRef<HTMLDetailsElement>(null);
  useEffect(() => {
    const dismiss = (event: Event) => {
      // In a shadow root, the event's target is that root's host.
      if (!menu.current || event.composedPath().includes(menu.current)) return;
      menu.current.open = false;
      onLeave?.();
    };
    document.addEventListener("pointerdown", dismiss);
    document.addEventListener("focusin", dismiss);
    return () => {
      document.removeEventListener("pointerdown", dismiss);
      document.removeEventListener("focusin", dismiss);
    };
  }, []);

  const close = () => {
    menu.current?.removeAttribute("open");
    menu.current?.querySelector("summary")?.focus();
  };
  const pick = (option: string) => {
    onPick(option);
    close();
  };
  return (
    <details class="sl-download" ref={menu} onKeyDown={(e) => e.key === "Escape" && close()}>
      <summary aria-label={label} title={title}>
        {children}
        <svg viewBox="0 0 16 16" aria-hidden="true">
          <path d={icon} />
        </svg>
      </summary>
      <div>
        {options.map(([option, text]) => (
          <button key={option} type="button" onClick={() => pick(option)}>
            {text}
          </button>
        ))}
        {settings}
      </div>
    </details>
  );
}
