// The hidden widget's module. It stays small, and imports the views once it has started.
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
    const load = () => (views ??= importSource(model.get("source")));
    setTimeout(() => load().catch(() => {})); // a view that needs them reports the failure
    return { load, css: model.get("_css") };
  },
};
