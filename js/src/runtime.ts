// The hidden widget's module. It stays small, and imports the views only when one is drawn.
import type { InitializeProps } from "@anywidget/types";

type Views = typeof import("./views");
export type Runtime = { load(): Promise<Views>; css: string };

async function importSource(source: string): Promise<Views> {
  const url = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  try {
    return await import(url);
  } finally {
    URL.revokeObjectURL(url);
  }
}

export default {
  initialize({ model }: InitializeProps<{ source: string; _css: string }>): Runtime {
    let views: Promise<Views> | undefined;
    return { load: () => (views ??= importSource(model.get("source"))), css: model.get("_css") };
  },
};
