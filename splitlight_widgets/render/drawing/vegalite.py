"""This module turns a figure into Vega-Lite, so that one drawing serves the view and files."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from ..figure import Figure, Kind, Shaded
from . import bars, boxes, error_bars, lanes, matrix, plots, seeds, specifications
from .lettering import text_width, wrapped
from .marks import DEFAULT_WIDTH, Drawing, Spec, expr, nothing, text_layer
from .theme import CONFIG

# The right side has more padding, because the last label may overhang.
_PADDING = {"left": 4, "top": 4, "right": 8, "bottom": 4}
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
    "ladder": error_bars.ladder,
    "specifications": specifications.specifications,
}


def draw(chart: Figure) -> Drawing:
    """Return a spec that reads the dataset ``table``, and the columns of that dataset.

    The spec has neither titles nor a theme.
    """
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
    """Return a complete spec for a file, with its data, theme, shading and optional title.

    The spec is wider than ``width`` if the chart's labels need more room.
    """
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


_INK = "#1f2328"
_TYPE_SIZE, _LINE, _AXIS_WIDTH = 11, 14, 40


def headroom(stretches: Sequence[Shaded]) -> int:
    """Return how many pixels the labels of shaded stretches take above the plot."""
    return _LINE * sum(bool(stretch.label) for stretch in stretches)


def shading(stretches: Sequence[Shaded], ends: tuple[float, float]) -> list[Spec]:
    """Return the layers that shade and label stretches of an x axis with these ``ends``.

    Each label has a line of its own above the plot. Labels run towards the larger part of the
    axis, with the farthest one highest, so that none crosses another's rule.
    """
    leftwards = max(stretch.start for stretch in stretches) > sum(ends) / 2
    ordered = sorted(stretches, key=lambda stretch: stretch.start, reverse=not leftwards)
    layers, labels = [], []
    for line, (start, end, label) in enumerate(ordered, start=1):
        left, top = _pixel(start), -_LINE * line if label else 0
        right = "width" if end is None else _pixel(end)
        layers.append(_box(left, right, y=0, color="#57606a", opacity=0.13))
        for edge in (left,) if end is None else (left, right):
            layers.append(_box(f"{edge} - 0.5", f"{edge} + 0.5", y=top, color=_INK))
        if label:
            labels += _label(label, left, top, leftwards)
    return layers + labels


def _pixel(value: float) -> str:
    """Return the Vega expression for the pixel of an x value, clamped to the plot."""
    return f"clamp(scale('x', {value!r}), 0, width)"


def _box(left: str, right: str, **mark: Any) -> Spec:
    """Return a rectangle between two pixel expressions, which by default reaches the x axis."""
    edges = {"x": expr(left), "x2": expr(right), "y2": expr("height")}
    return {"data": {"values": [{}]}, "mark": {"type": "rect", "aria": False, **edges, **mark}}


def _label(text: str, rule: str, top: int, leftwards: bool) -> list[Spec]:
    """Return the layers of a label beside the vertical rule at the pixel expression ``rule``.

    A narrow chart pushes a label across its rule, so each label has a white box behind it.
    """
    size = round(text_width(text, _TYPE_SIZE))
    if leftwards:
        left = f"max({rule} - {size + 4}, {-_AXIS_WIDTH})"
    else:
        left = f"min({rule} + 4, width - {size})"
    backing = _box(left, f"{left} + {size}", y=top, y2=top + _LINE, color="#fff")
    place = {"x": expr(left), "y": top + _LINE / 2, "align": "left"}
    return [backing, text_layer([{"text": text}], fontSize=_TYPE_SIZE, **place)]
