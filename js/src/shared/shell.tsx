// The frame around every view: theme, progress and errors.
import { type ComponentChildren, createContext } from "preact";
import { useEffect, useErrorBoundary, useState } from "preact/hooks";
import { useLiveKernel, useTrait, useWaiting } from "./kernel/model";
import { Sign } from "./status";

export const Dark = createContext(false);

function pageIsDark() {
  const { jpThemeLight, vscodeThemeKind, theme } = document.body.dataset;
  const named = theme ?? document.documentElement.getAttribute("theme"); // marimo, Colab
  return jpThemeLight === "false" || vscodeThemeKind === "vscode-dark" || named === "dark";
}

function useDarkTheme() {
  const [dark, setDark] = useState(pageIsDark);
  useEffect(() => {
    const observer = new MutationObserver(() => setDark(pageIsDark()));
    observer.observe(document.body, { attributes: true });
    setDark(pageIsDark());
    return () => observer.disconnect();
  }, []);
  return dark;
}

export function Shell({ children }: { children: ComponentChildren }) {
  const dark = useDarkTheme();
  const progress = useTrait<string>("_progress");
  const unanswered = useWaiting();
  const [crash] = useErrorBoundary();
  const error = useTrait<string>("_error") || (crash && `The view could not be drawn. ${crash}`);
  // The chooser shows an error beside the button that led to it.
  const [view, choice] = [useTrait<string>("_view"), useTrait<{ open?: boolean }>("_choice")];
  const shownBelow = view === "chooser" && choice.open;
  const outdated = useTrait<string[]>("_outdated");
  const waiting = outdated.includes(useTrait<string>("tab")) || unanswered || progress !== "";
  const live = useLiveKernel();
  const busy = live && waiting;
  return (
    <div
      class="sl-root mathjax_ignore"
      data-theme={dark ? "dark" : "light"}
      data-still={useTrait<boolean>("_has_still")}
      aria-busy={busy}
      data-lm-suppress-shortcuts="true"
    >
      <div class="sl-progress" role="status" hidden={!busy}>
        {busy && `${progress || "Waiting for the kernel"}…`}
      </div>
      {!live && (
        <p class="sl-error" role="alert" data-status="attention">
          <Sign status="attention" /> This view has no kernel, so it stays as it was left. Run the
          cell again to use it.
        </p>
      )}
      {error && !(shownBelow && !crash) && <Failure>{error}</Failure>}
      <fieldset class="sl-content" disabled={!live} role="presentation">
        <Dark.Provider value={dark}>{!crash && children}</Dark.Provider>
      </fieldset>
    </div>
  );
}

export function Failure({ children }: { children: ComponentChildren }) {
  return (
    <p class="sl-error" role="alert">
      <Sign status="warning" label="Error" /> {children}
    </p>
  );
}

export function Header(props: { title: string; subject: string; children?: ComponentChildren }) {
  return (
    <div class="sl-header">
      <span class="sl-title">{props.title}</span>
      <span class="sl-subject" title={props.subject}>
        {props.subject}
      </span>
      {props.children}
    </div>
  );
}
