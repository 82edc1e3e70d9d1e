import assert from "node:assert/strict";
import { test } from "node:test";
import { largestFirst } from "../src/shared/impact-order";
import type { Finding } from "../src/shared/kernel/payloads";

test("an impact orders findings of one status, and never lifts one over a warning", () => {
  const findings = [
    { cause: "ties", status: "warning" },
    { cause: "size", status: "attention" },
    { cause: "cold", status: "attention" },
  ] as Finding[];
  const order = (causes?: Record<string, { size: number }>) =>
    largestFirst(findings, causes).map(({ cause }) => cause);
  assert.deepEqual(order(), ["ties", "size", "cold"]);
  assert.deepEqual(order({ cold: { size: 5 }, ties: { size: 0.1 } }), ["ties", "cold", "size"]);
});
