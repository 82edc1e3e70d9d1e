import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { CauseImpact, Remedy, useAdvice } from "./advice";
import { largestFirst } from "./impact-order";
import type { Finding, Status, Verdict } from "./kernel/payloads";
import { Sign } from "./status";

/** For each detail that a view can show: its name, and how to go there. */
export type Details = Record<string, [label: string, open: () => void]>;
export const DetailViews = createContext<Details>({});

/** In a view that has them: how to go to the rows behind a finding of a named result. */
export const RowViews = createContext<((result: string, finding: string) => void) | null>(null);

export function TabLink({ label, open }: { label: string; open(): void }) {
  const follow = (event: MouseEvent) => {
    const root = (event.currentTarget as HTMLElement).closest(".sl-root");
    open();
    // The link is about to vanish, so the focus moves to where it led.
    setTimeout(() => root?.querySelector<HTMLElement>("[role=tab][aria-selected=true]")?.focus());
  };
  return (
    <button type="button" class="sl-link" onClick={follow}>
      {label} →
    </button>
  );
}

export function DetailLink({ detail }: { detail?: string }) {
  const target = useContext(DetailViews)[detail ?? ""];
  return target ? <TabLink label={`See ${target[0]}`} open={target[1]} /> : null;
}

export function RowsLink(props: { result: string; finding: string; label?: string }) {
  const open = useContext(RowViews);
  const { result, finding, label = "See the rows" } = props;
  return open && <TabLink label={label} open={() => open(result, finding)} />;
}

function FindingItem(props: { finding: Finding; result: string; prefix?: string }) {
  const { finding, result, prefix } = props;
  const { also = [], cause = finding.name } = finding;
  return (
    <li class="sl-finding">
      <Sign status={finding.status} />
      <div>
        <div>
          {prefix && <b>{prefix} </b>}
          {finding.new && <b>New: </b>}
          {finding.message}
        </div>
        <CauseImpact result={result} cause={cause} />
        <div class="sl-muted">
          {finding.advice} <DetailLink detail={finding.detail} />{" "}
          {!prefix && <RowsLink result={result} finding={finding.name} />}
        </div>
        {!prefix && <Remedy result={result} cause={cause} />}
        {also.length > 0 && (
          <details class="sl-also">
            <summary>{also.length} more with this cause</summary>
            {also.map((each) => (
              <div key={each.name} class="sl-muted">
                {each.message} {each.advice !== finding.advice && each.advice}{" "}
                <RowsLink result={result} finding={each.name} />
              </div>
            ))}
          </details>
        )}
      </div>
    </li>
  );
}

export const LOG_MEANINGS = {
  ok: "no problem found.",
  attention: "usable, with caveats.",
  warning: "results on this log can mislead.",
};
export const SPLIT_MEANINGS = { ...LOG_MEANINGS, warning: "scores on this split can mislead." };
const LEADING = 3;
const WORDS = { ok: "OK", attention: "Attention", warning: "Warning" };

export function Findings({ findings, result }: { findings: Finding[]; result: string }) {
  return (
    <ul class="sl-findings">
      {findings.map((finding) => (
        <FindingItem key={finding.name} finding={finding} result={result} />
      ))}
    </ul>
  );
}

/** What does not count for the verdict, folded away. */
function Excused({ sentences, why }: { sentences: string[]; why: string }) {
  return sentences.length === 0 ? null : (
    <details>
      <summary>
        {sentences.length} {why}
      </summary>
      <ul class="sl-findings sl-muted">
        {sentences.map((sentence) => (
          <li key={sentence} class="sl-finding">
            <Sign status="ok" /> {sentence}
          </li>
        ))}
      </ul>
    </details>
  );
}

/**
 * One verdict shows what is new, and then the causes with the largest impact, three in all.
 * Several show one each, and open to show all.
 */
export function Verdicts({
  verdicts,
  meanings,
}: {
  verdicts: Verdict[];
  meanings: Record<Status, string>;
}) {
  const several = verdicts.length > 1;
  const advice = useAdvice();
  return (
    <div class="sl-verdicts">
      {verdicts.map(({ name, status, counts, accepted, waived = [], findings: all }) => {
        const news = all.filter((each) => each.new);
        const standing = all.filter((each) => !each.new);
        const findings = [...news, ...largestFirst(standing, advice?.causes[name])];
        const shown = Math.max(LEADING, news.length);
        const [leading, others] = [findings.slice(0, shown), findings.slice(shown)];
        const expected = accepted.length + waived.length > 0 && (
          <>
            <Excused sentences={accepted} why="expected from how the data was made" />
            <Excused sentences={waived} why="waived" />
          </>
        );
        const words = (
          <div>
            {several && <b class="sl-name">{name}</b>}
            <b>
              {WORDS[status]}: {meanings[status]}
            </b>{" "}
            <span class="sl-muted">{counts}</span>
            {several && (
              <div class="sl-gist">
                {findings[0]?.message}{" "}
                <i>{advice?.causes[name]?.[findings[0]?.cause ?? ""]?.impact}</i>
              </div>
            )}
          </div>
        );
        return several && (findings.length > 0 || expected) ? (
          <details key={name} class="sl-verdict" data-status={status}>
            <summary class="sl-banner">
              <Sign status={status} />
              {words}
            </summary>
            {findings.length > 0 && <Findings result={name} findings={findings} />}
            {expected}
          </details>
        ) : (
          <div key={name} class="sl-verdict" data-status={status}>
            <div class="sl-banner">
              <Sign status={status} />
              {words}
            </div>
            {leading.length > 0 && <Findings result={name} findings={leading} />}
            {others.length > 0 && (
              <details>
                <summary>
                  {others.length} more {others.length > 1 ? "findings" : "finding"}
                </summary>
                <Findings result={name} findings={others} />
              </details>
            )}
            {expected}
          </div>
        );
      })}
      {[...new Set(verdicts.flatMap(({ caveats }) => caveats))].map((caveat) => {
        const whose = verdicts.filter(({ caveats }) => caveats.includes(caveat));
        return (
          <div key={caveat} class="sl-muted" role="note">
            {several && <b>{whose.map(({ name }) => name).join(", ")}: </b>}
            {caveat}
          </div>
        );
      })}
    </div>
  );
}

const ARTEFACT = {
  ok: "no artefact found.",
  attention: "likely an artefact.",
  warning: "likely an artefact.",
};

export type OrderVerdict = Finding & { label?: string };

export function OrderVerdicts(props: {
  order: OrderVerdict[];
  of?: "Tie" | "Id";
  named?: boolean;
}) {
  const { order, of = "Tie", named = order.length > 1 } = props;
  const lastRaised = order.findLast((finding) => finding.advice);
  const label = of === "Tie" ? "Order inside ties" : "Order from ids";
  return order.length === 0 ? null : (
    <ul class="sl-findings sl-tie-order" aria-label={label}>
      {order.map((finding) => (
        <FindingItem
          key={finding.name}
          result={finding.name}
          finding={finding === lastRaised ? finding : { ...finding, advice: "" }}
          prefix={`${of} order${named ? ` in ${finding.name}` : ""}: ${finding.label ?? ARTEFACT[finding.status]}`}
        />
      ))}
    </ul>
  );
}
