// A Vega view that follows a spec, its table, the theme and the width of its box.
import type { RefObject } from "preact";
import { useContext, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { mergeConfig, parse, View } from "vega";
import { type Config, compile } from "vega-lite";
import { Handler } from "vega-tooltip";
import theme from "../../../../splitlight_widgets/render/drawing/theme.json";
import { type Columns, type Row, type Spec, unpack } from "../kernel/payloads";
import { Dark } from "../shell";

export type Plot = { view: View; rows: Row[]; spec: Spec };

// The figure names itself, so labels on every mark would only cost time.
const LIGHT = { ...theme.light, aria: false } as object;
const DARK = mergeConfig(LIGHT, theme.dark as object);
const tooltips = new Handler({ id: "sl-tooltip", disableDefaultStyle: true });

// Charts are drawn one by one, with pauses in which widgets that are still loading get their turn.
const BURST_MILLISECONDS = 100;
let queue: Promise<unknown> = Promise.resolve();
let worked = 0;

function inTurn(draw: () => Promise<void>) {
  const drawn = queue.then(async () => {
    if (worked > BURST_MILLISECONDS) {
      worked = 0;
      await new Promise((resume) => setTimeout(resume));
    }
    const start = performance.now();
    await draw();
    worked += performance.now() - start;
  });
  queue = drawn.catch(() => {});
  return drawn;
}

function useWidth(box: RefObject<HTMLElement | null>) {
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const element = box.current as HTMLElement;
    // A hidden box has no width; it keeps its drawing.
    const measure = () => element.clientWidth && setWidth(element.clientWidth);
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    measure();
    return () => observer.disconnect();
  }, [box]);
  return width;
}

function makeView(spec: Spec, width: number, dark: boolean, box: HTMLElement) {
  const params = [{ name: "outerWidth", value: width }];
  const sized = { ...spec, width, params, background: "transparent" } as Spec;
  const compiled = compile(sized, { config: (dark ? DARK : LIGHT) as Config }).spec;
  return new View(parse(compiled), { renderer: "svg" }).initialize(box).tooltip(tooltips.call);
}

export function usePlot(box: RefObject<HTMLElement | null>, spec: Spec, table: Columns) {
  const dark = useContext(Dark);
  const width = useWidth(box);
  const layout = `${dark} ${width} ${useMemo(() => JSON.stringify(spec), [spec])}`;
  const wanted = layout + useMemo(() => JSON.stringify(table), [table]);
  const [drawn, setDrawn] = useState<{ key: string; plot?: Plot; error?: string }>();
  const current = useRef<{ view: View; layout: string } | undefined>(undefined);

  useLayoutEffect(() => {
    let outdated = !width;
    inTurn(async () => {
      if (outdated) return;
      // New numbers go into the view that is there, which is several times faster.
      if (current.current?.layout !== layout) {
        current.current?.view.finalize();
        current.current = { view: makeView(spec, width, dark, box.current as HTMLElement), layout };
      }
      const { view } = current.current;
      const rows = unpack(table);
      if (rows.length) view.data("table", rows);
      await view.resize().runAsync();
      setDrawn({ key: wanted, plot: { view, rows, spec } });
    }).catch((error) => setDrawn({ key: wanted, error: `The chart could not be drawn. ${error}` }));
    return () => {
      outdated = true;
    };
  }, [wanted]);

  useLayoutEffect(
    () => () => {
      current.current?.view.finalize();
      document.getElementById("sl-tooltip")?.classList.remove("visible");
    },
    [],
  );
  return { plot: drawn?.plot, error: drawn?.error, drawing: drawn?.key !== wanted };
}

/** Converts between x values and pixels from the left edge of the chart's box. */
export function horizontal({ view }: Plot) {
  const padding = theme.light.padding;
  const [left, top] = view.origin().map((offset) => offset + padding);
  const scale = view.scale("x");
  const [low, high] = scale.domain().map(Number);
  return {
    low,
    high,
    top,
    height: view.height(),
    pixel: (value: number) => left + scale(Math.min(high, Math.max(low, value))),
    value: (pixel: number) => Math.min(high, Math.max(low, Number(scale.invert(pixel - left)))),
  };
}

export function pointerX(event: PointerEvent) {
  return event.clientX - (event.currentTarget as HTMLElement).getBoundingClientRect().left;
}

// Vega's first drawing is several times slower than the rest, so it happens while nobody waits.
setTimeout(() => {
  const encoding = { x: { field: "x", type: "temporal" }, y: { field: "y", type: "quantitative" } };
  const spec = { data: { values: [{ x: 0, y: 1 }] }, mark: "area", encoding } as Spec;
  inTurn(async () => void (await new View(parse(compile(spec).spec)).toSVG()));
}, 300);
