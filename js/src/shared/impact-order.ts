import type { Finding } from "./kernel/payloads";

/** Warnings first, and among equals the cause that moves a score most. */
export function largestFirst(findings: Finding[], causes: Record<string, { size?: number }> = {}) {
  const weight = ({ status, cause = "" }: Finding) =>
    (status === "warning" ? 1e6 : 0) + (causes[cause]?.size ?? 0);
  return findings.toSorted((a, b) => weight(b) - weight(a));
}
