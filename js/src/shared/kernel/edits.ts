// The edits that the kernel has yet to answer. Until it has, they are what the view shows.
import type { AnyModel } from "@anywidget/types";

export type Changes = Record<string, unknown>;
type Channel = Pick<AnyModel, "get" | "set" | "save_changes" | "send">;

/**
 * Only the kernel writes a control's trait, so its answer to an older edit can undo no newer one.
 *
 * An edit goes as a message, which is sent at once and so precedes any cell that is run later.
 * The request to redraw goes as the trait `_asked`: ipywidgets holds that back while the kernel
 * is busy, so many edits cost one redrawing.
 */
export class Edits {
  readonly listeners = new Set<() => void>();
  private readonly newest = new Map<string, { value: unknown; number: number }>();
  private count = 0;
  private awaited = 0;

  /** With `wait`, the view is busy until the answer comes. */
  make(model: Channel, changes: Changes, wait: boolean) {
    this.count = 1 + Math.max(this.count, model.get("_asked"), model.get("_answered"));
    for (const [name, value] of Object.entries(changes)) {
      this.newest.set(name, { value, number: this.count });
    }
    if (wait) this.awaited = this.count;
    model.send({ edit: changes });
    model.set("_asked", this.count);
    model.save_changes();
    for (const listener of this.listeners) listener();
  }

  unanswered(model: Channel, name: string) {
    const edit = this.newest.get(name);
    return edit && edit.number > model.get("_answered") ? edit : undefined;
  }

  isWaiting(model: Channel) {
    return this.awaited > model.get("_answered");
  }
}

const byWidget = new Map<string, Edits>();

/** Several views of one widget share them. */
export function editsOf(model: Channel) {
  const edits = byWidget.get(model.get("_id")) ?? new Edits();
  byWidget.set(model.get("_id"), edits);
  return edits;
}
