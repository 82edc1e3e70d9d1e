// The script of a chart that is saved as HTML. It draws the Vega-Lite spec that the page holds.
import { parse, View } from "vega";
import { compile } from "vega-lite";
import { Handler } from "vega-tooltip";

const spec = JSON.parse(document.getElementById("spec")?.textContent ?? "");
const view = new View(parse(compile(spec).spec), { renderer: "svg" });
view.initialize("#chart").tooltip(new Handler().call).runAsync();
