import assert from "node:assert/strict";
import { test } from "node:test";
import { costliestFirst } from "../src/shared/costs";
import type { Finding } from "../src/shared/kernel/payloads";

test("an impact orders findings of one status, and never lifts one over a warning", () => {
  const findings = [
    { cause: "ties", status: "warning" },
    { cause: "size", status: "attention" },
    { cause: "cold", status: "attention" },
  ] as Finding[];
  const order = (causes?: Record<string, { cost: number }>) =>
    costliestFirst(findings, causes).map(({ cause }) => cause);
  assert.deepEqual(order(), ["ties", "size", "cold"]);
  assert.deepEqual(order({ cold: { cost: 5 }, ties: { cost: 0.1 } }), ["ties", "cold", "size"]);
});
