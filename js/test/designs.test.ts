import assert from "node:assert/strict";
import { test } from "node:test";
import {
  edited,
  freeName,
  type Option,
  setting,
  shownOptions,
  ticked,
} from "../src/comparer/designs";

const design = { name: "Global", splitter: "global_time", quantile: 0.9 };

function option(group = "", clears: string[] = []): Option {
  return { kind: "number", label: "", group, choices: [], clears };
}

test("setting a date unsets the quantile, and leaves the old design alone", () => {
  const changed = edited(design, setting("cutoff", option("", ["quantile"]), "2020-01-01"));
  assert.deepEqual(changed, { name: "Global", splitter: "global_time", cutoff: "2020-01-01" });
  assert.equal(design.quantile, 0.9);
});

test("null is a value: it means no validation", () => {
  assert.equal(edited(design, { validation: null }).validation, null);
});

test("a new design gets the first free name", () => {
  const designs = [design, { ...design, name: "Global 2" }];
  assert.equal(freeName("Global", designs), "Global 3");
  assert.equal(freeName("Random", designs), "Random");
});

test("options show if they are set or have a default, together with their group", () => {
  const options = {
    users: option("Drop"),
    quantile: option(),
    seed: option(),
    items: option("Drop"),
  };
  const groups = shownOptions(design, { label: "", defaults: { users: 0, items: 0 }, options });
  const names = groups.map((group) => group.map(([name]) => name));
  assert.deepEqual(names, [["users", "items"], ["quantile"]]);
});

test("unticking a type lists the others, and ticking all again lists none", () => {
  assert.deepEqual(ticked(null, ["1", "2", "3"], "2", false), ["1", "3"]);
  assert.equal(ticked([1, 3], ["1", "2", "3"], "2", true), undefined);
});
