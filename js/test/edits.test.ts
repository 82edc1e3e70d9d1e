import assert from "node:assert/strict";
import { test } from "node:test";
import type { AnyModel } from "@anywidget/types";
import { Edits, editsOf } from "../src/shared/kernel/edits";

/** A model whose kernel answers only when the test says so. */
function connected(state: Record<string, unknown> = {}) {
  const traits: Record<string, unknown> = { _id: "a", _asked: 0, _answered: 0, ...state };
  const sent: unknown[] = [];
  const model = {
    get: (name: string) => traits[name],
    set: (name: string, value: unknown) => Object.assign(traits, { [name]: value }),
    save_changes: () => sent.push("saved"),
    send: (message: unknown) => sent.push(message),
  };
  return { model: model as unknown as AnyModel, traits, sent };
}

test("the answer to an older edit does not undo a newer one", () => {
  const [{ model, traits }, edits] = [connected(), new Edits()];
  edits.make(model, { day: 1, cold: true }, true);
  edits.make(model, { day: 2 }, true);
  traits._answered = 1;
  assert.equal(edits.unanswered(model, "day")?.value, 2);
  assert.equal(edits.unanswered(model, "cold"), undefined);
  assert.equal(edits.isWaiting(model), true);
  traits._answered = 2;
  assert.equal(edits.unanswered(model, "day"), undefined);
  assert.equal(edits.isWaiting(model), false);
});

test("an edit is sent before the request to redraw, and never as the trait itself", () => {
  const { model, traits, sent } = connected();
  new Edits().make(model, { day: 1 }, false);
  assert.deepEqual(sent, [{ edit: { day: 1 } }, "saved"]);
  assert.deepEqual(traits, { _id: "a", _asked: 1, _answered: 0 });
});

test("an edit that needs no answer does not make the view busy", () => {
  const [{ model }, edits] = [connected(), new Edits()];
  edits.make(model, { axis: "log" }, false);
  assert.equal(edits.isWaiting(model), false);
});

test("after a reload, numbering goes on from the kernel's", () => {
  const [{ model }, edits] = [connected({ _asked: 3, _answered: 7 }), new Edits()];
  edits.make(model, { day: 1 }, true);
  assert.equal(edits.unanswered(model, "day")?.number, 8);
});

test("views of one widget share their edits, and other widgets do not", () => {
  assert.equal(editsOf(connected().model), editsOf(connected().model));
  assert.notEqual(editsOf(connected().model), editsOf(connected({ _id: "b" }).model));
});
