import assert from "node:assert/strict";
import { test } from "node:test";
import { unpack, unpackSpec } from "../src/shared/kernel/payloads";

test("columns become rows, and codes their labels", () => {
  const rows = unpack({ x: [1, 2, 3], series: { levels: ["a", "b"], codes: [1, 0, 1] } });
  assert.deepEqual(rows, [
    { x: 1, series: "b" },
    { x: 2, series: "a" },
    { x: 3, series: "b" },
  ]);
  assert.deepEqual(unpack({ x: [] }), []);
});

test("layers get back the encodings that were sent once", () => {
  const [x, y] = [{ field: "x" }, { field: "y" }];
  const packed = { layer: [{ encoding: { x: 0, y: 1 } }, { encoding: { x: 1, y: 1 } }] };
  assert.deepEqual(unpackSpec(packed, [x, y]), {
    layer: [{ encoding: { x, y } }, { encoding: { x: y, y } }],
  });
});
