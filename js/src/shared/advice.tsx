// Impacts and remedies. splitlight_widgets/widgets/shared/advising.py works them out.
import { useEffect, useRef } from "preact/hooks";
import { Figure } from "./charts/figure";
import { Entry, once } from "./controls";
import { usePanel, useTrait } from "./kernel/model";
import type { Figures, TextTable } from "./kernel/payloads";
import { usePolling, useRequest } from "./kernel/requests";
import { Table } from "./table";

type Cause = {
  impact?: string;
  size?: number;
  outcome?: string;
  trained?: string;
  training?: boolean;
  code?: string;
  fixed?: boolean;
};
type Advice = Figures & {
  state: "asleep" | "working" | "done";
  causes: Record<string, Record<string, Cause>>;
  ladders: Record<string, Figures & { sentence: string; tuned: boolean }>;
  added: string[];
  trains: boolean;
  notes: string[];
  table: TextTable | null;
};
type Of = { result: string; cause: string };

export function useAdvice() {
  return usePanel<Advice | null>("advice");
}

/** Asks for them once the view is on the screen, so that unseen views cost nothing. */
export function AskForAdvice() {
  const request = useRequest();
  const advice = useAdvice();
  const causes = Object.values(advice?.causes ?? {}).flatMap((each) => Object.values(each));
  const tuning = Object.values(advice?.ladders ?? {}).some(({ tuned }) => !tuned);
  usePolling(advice?.state === "working" || tuning || causes.some(({ training }) => training));
  const marker = useRef<HTMLSpanElement>(null);
  useEffect(() => {
    const observer = new IntersectionObserver((seen) => {
      if (!seen.some(({ isIntersecting }) => isIntersecting)) return;
      observer.disconnect();
      request({ action: "advise" });
    });
    observer.observe(marker.current?.closest(".sl-root") as HTMLElement);
    return () => observer.disconnect();
  }, []);
  return <span ref={marker} hidden />;
}

export function CauseImpact({ result, cause }: Of) {
  const advice = useAdvice();
  const request = useRequest();
  const { impact, trained, training } = advice?.causes[result]?.[cause] ?? {};
  if (!impact) return null;
  const act = (action: string, label: string) => (
    <button type="button" class="sl-link" onClick={() => request({ action, result, cause })}>
      {label}
    </button>
  );
  return (
    <div class="sl-impact">
      <b>{impact}</b> <span role="status">{trained}</span>{" "}
      {training
        ? act("stop", "Stop")
        : advice?.trains && !trained && act("train", "Check with SASRec")}
    </div>
  );
}

/** A fix that makes a split cannot be added beside a log, so it has code but no button. */
export function Remedy({ result, cause }: Of) {
  const request = useRequest();
  const inApp = useTrait<boolean>("_in_app");
  const { code, fixed, outcome } = useAdvice()?.causes[result]?.[cause] ?? {};
  if (!code || (inApp && fixed === undefined)) return null;
  return (
    <div class="sl-remedy">
      {fixed !== undefined && (
        <button
          type="button"
          class="sl-button"
          disabled={fixed}
          title="Adds the fixed data beside the original"
          onClick={() => request({ action: "fix", result, cause })}
        >
          {fixed ? "Added" : "Fix"}
        </button>
      )}
      {!inApp && <code>{code}</code>}
      {outcome && <span class="sl-muted">{outcome}</span>}
    </div>
  );
}

/** The logs or splits that fixes have added, each of which can be renamed or removed. */
export function Added() {
  const request = useRequest();
  const added = useAdvice()?.added ?? [];
  return added.length === 0 ? null : (
    <div class="sl-toolbar sl-added">
      {added.map((result) => (
        <span key={result} class="sl-field">
          <Entry
            label="Added"
            size={Math.min(result.length, 32)}
            value={result}
            onCommit={(name) => request({ action: "rename", result, name })}
          />
          <button
            type="button"
            class="sl-link"
            aria-label={`Remove ${result}`}
            onClick={once(() => request({ action: "remove", result }))}
          >
            Remove
          </button>
        </span>
      ))}
    </div>
  );
}

/** What it takes to score on a log. It comes with fixed settings first, and then tuned. */
export function Ladder({ log, named }: { log: string; named: boolean }) {
  const advice = useAdvice();
  const ladder = advice?.ladders[log];
  if (!ladder) {
    return advice?.state === "working" ? (
      <div class="sl-muted" role="status">
        Fitting baselines, to see whether order matters…
      </div>
    ) : null;
  }
  return (
    <div class="sl-stack">
      <p class="sl-conclusion">
        {named && `${log}: `}
        {ladder.sentence} {!ladder.tuned && <span class="sl-muted">Tuning the baselines…</span>}
      </p>
      <Figure of={ladder} name="ladder" />
    </div>
  );
}

export function Impact() {
  const advice = useAdvice();
  const request = useRequest();
  if (advice?.state === "asleep") {
    return (
      <p class="sl-empty">
        On a log this large, impacts and remedies take a while.{" "}
        <button
          type="button"
          class="sl-button"
          onClick={() => request({ action: "advise", insist: true })}
        >
          Work them out
        </button>
      </p>
    );
  }
  const named = Object.entries(advice?.causes ?? {});
  return (
    <>
      {advice?.table && <Figure of={advice} name="impact" />}
      {advice?.table && <Table table={advice.table} label="Impacts" />}
      {advice?.state !== "done" && (
        <p class="sl-empty" role="status">
          Fitting a baseline with and without each cause…
        </p>
      )}
      {advice?.table && !advice.trains && (
        <p class="sl-muted">
          To check these with SASRec, install the extra with{" "}
          <code>pip install "splitlight_widgets[experiment]"</code> and start again.
        </p>
      )}
      {advice?.trains &&
        named.some(([, causes]) => Object.values(causes).some((c) => c.impact)) && (
          <details>
            <summary>Check one with SASRec, which takes minutes</summary>
            {named.map(([result, causes]) => (
              <div key={result}>
                {named.length > 1 && <div class="sl-figure-title">{result}</div>}
                {Object.keys(causes).map((cause) => (
                  <CauseImpact key={cause} result={result} cause={cause} />
                ))}
              </div>
            ))}
          </details>
        )}
      <div class="sl-muted">{advice?.notes.join(" ")}</div>
    </>
  );
}
