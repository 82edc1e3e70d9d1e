"""A chart as Vega-Lite: one drawing for the live view and for files."""

from collections.abc import Callable
from dataclasses import replace

from ..figure import Figure, Kind
from . import bars, boxes, error_bars, lanes, matrix, plots, seeds, specifications
from .lettering import wrapped
from .marks import DEFAULT_WIDTH, Drawing, Spec, nothing
from .shading import headroom, shading
from .theme import CONFIG

_PADDING = {"left": 4, "top": 4, "right": 8, "bottom": 4}  # the last label may overhang
_PAINTERS: dict[Kind, Callable[[Figure], Drawing]] = {
    "histogram": plots.histogram,
    "steps": plots.steps,
    "ridges": plots.ridges,
    "bars": bars.grouped,
    "funnel": bars.funnel,
    "blocks": boxes.blocks,
    "lanes": lanes.lanes,
    "matrix": matrix.matrix,
    "dots": seeds.dots,
    "curves": seeds.curves,
    "ranks": seeds.ranks,
    "intervals": error_bars.intervals,
    "specifications": specifications.specifications,
}


def draw(chart: Figure) -> Drawing:
    """A spec that reads the dataset ``table``, and that dataset. Titles and theme are not in it."""
    spec, table = nothing() if chart.data.empty else _PAINTERS[chart.kind](chart)
    frame = {
        "description": chart.title,
        "data": {"name": "table"},
        "width": DEFAULT_WIDTH,
        "height": chart.height,
        "autosize": {"type": "fit-x", "contains": "padding"},
    }
    return frame | spec, table


def standalone(chart: Figure, width: int | None = None, title: bool = True) -> Spec:
    spec, table = draw(replace(chart, width=width and width - _PADDING["left"] - _PADDING["right"]))
    rows = [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]
    width = max(int(width or spec["width"]), spec.get("usermeta", {}).get("narrowest", 0))
    spec |= {"datasets": {"table": rows}, "config": CONFIG, "width": width, "padding": _PADDING}
    if table and chart.shaded:
        spec["layer"] += shading(chart.shaded, (min(table["x"]), max(table["x"])))
        legend = CONFIG["legend"] | {"offset": CONFIG["legend"]["offset"] + headroom(chart.shaded)}
        spec["config"] = CONFIG | {"legend": legend}
    spec["params"] = [{"name": "outerWidth", "value": spec["width"]}]
    if chart.kind in ("histogram", "steps", "curves"):
        spec["height"] = min(spec["height"], spec["width"] // 2)
    if title:
        spec["title"] = heading(chart.title, chart.subtitle, spec["width"])
    return spec


def heading(title: str, subtitle: str, width: int) -> Spec:
    """Make the title of a chart that is ``width`` wide. Vega would cut a long line, not wrap it."""
    room, style = width - _PADDING["left"] - _PADDING["right"], CONFIG["title"]
    text = wrapped(title, room, style["fontSize"], bold=True)
    lines = []
    for part in subtitle.splitlines():
        lines += wrapped(part, room, style["subtitleFontSize"])
    return {"text": text, "frame": "bounds"} | ({"subtitle": lines} if lines else {})
