import assert from "node:assert/strict";
import { test } from "node:test";
import { moved, snapInside, snapStep, writeTime } from "../src/shared/charts/dates";

const DAY = 86_400_000;

test("a time is written in UTC, to its last part that is not zero", () => {
  process.env.TZ = "Asia/Tokyo";
  for (const text of ["2020-10-10 10:00", "2020-10-10 00:00:10", "1969-12-31 23:59:59.500"]) {
    assert.equal(writeTime(Date.parse(`${text.replace(" ", "T")}Z`)), text);
  }
  assert.equal(writeTime(DAY), "1970-01-02");
});

test("a drag snaps to days on years, and to seconds on minutes", () => {
  const spans = [400 * DAY, 30 * DAY, DAY, 600_000];
  assert.deepEqual(spans.map(snapStep), [DAY, 3_600_000, 60_000, 1000]);
});

test("a moved range stays on the log, and a handle inside its bounds", () => {
  assert.deepEqual(moved([2, 5], 9, [0, 10]), [7, 10]);
  assert.deepEqual(moved([2, 5], -9, [0, 10]), [0, 3]);
  assert.deepEqual(
    [-50, 44, 500].map((to) => snapInside(to, 10, [13, 90])),
    [20, 40, 80],
  );
});
