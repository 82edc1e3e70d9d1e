import assert from "node:assert/strict";
import { test } from "node:test";
import { snapStep, writeTime } from "../src/shared/charts/dates";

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
