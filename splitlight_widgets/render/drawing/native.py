"""This module turns a figure into a native bqplot figure.

Every number is passed as float64, because large int64 values wrap around in bqplot.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import bqplot as bq
import numpy as np
import pandas as pd

from ..figure import Axis, Figure, Kind, Shaded
from ..legends import RUN_SHADES, STATUS_SIGNS, TIE_SHADES
from ..scales import histogram_layout, ticks
from .marks import floats, number_format
from .theme import SERIES_COLOURS, shade_colours

_LINE_STYLES = ("solid", "dashed", "dotted", "dash_dotted")
_INK = "var(--jp-ui-font-color1, #1f2328)"
_AXIS_LETTERS = 60  # This many letters fit under a figure of half a notebook's width.

Parts = tuple[list[Any], list[Any]]  # A builder returns the marks and the axes of a figure.


def to_bqplot(chart: Figure) -> Any:
    marks, axes = ([], []) if chart.data.empty else _BUILDERS[chart.kind](chart)
    labelled_rows = chart.y.unit == "text" or chart.kind == "specifications"
    margin = {"top": 50, "bottom": 55, "left": 240 if labelled_rows else 90, "right": 40}
    figure = bq.Figure(marks=marks, axes=axes, title=chart.title, fig_margin=margin)
    rows = len(axes[1].scale.domain) if axes and labelled_rows else 0
    figure.layout.height = f"{max(360, 110 + 24 * rows)}px"
    figure.layout.flex = "1 1 auto"  # Otherwise an HBox would squeeze it to 300 pixels.
    return figure


def _scale(axis: Axis) -> Any:
    return (
        bq.DateScale() if axis.unit == "time" else bq.LogScale() if axis.log else bq.LinearScale()
    )


def _values(column: "pd.Series[Any]") -> Any:
    return column.to_numpy("datetime64[ms]") if column.dtype.kind == "M" else floats(column)


def _axes(chart: Figure, x: Any, y: Any) -> list[Any]:
    def guide(axis: Axis, scale: Any, **options: Any) -> Any:
        numeric = axis.unit not in ("time", "text")
        formats = {"tick_format": number_format(axis.unit)} if numeric else {}
        return bq.Axis(scale=scale, label=axis.title, grid_lines="none", **formats, **options)

    return [
        guide(chart.x, x, side="bottom", label_offset="40px"),
        guide(chart.y, y, side="left", label_offset="70px"),
    ]


def _series(chart: Figure) -> Iterator[tuple[Any, dict[str, Any]]]:
    """Yield a mask of each series' rows, and the style of its line."""
    for name in chart.names:
        n = chart.palette.index(name)
        yield (
            (chart.data[chart.series] == name).to_numpy(),
            {
                "labels": [name],
                "display_legend": len(chart.palette) > 1,
                "colors": [SERIES_COLOURS[n % len(SERIES_COLOURS)]],
                "line_style": _LINE_STYLES[n % len(_LINE_STYLES)],
            },
        )


def _outlines(chart: Figure, starts: Any, ends: Any, *, closed: bool) -> Parts:
    """Draw each series as a line of steps from ``starts`` to ``ends``, or as bars if ``closed``."""
    scales = {"x": _scale(chart.x), "y": _scale(chart.y)}
    heights = floats(chart.data[chart.y.field])
    foot = heights[heights > 0].min(initial=1) / 2 if chart.y.log else 0.0
    heights = np.maximum(heights, foot)
    scales["y"].min = foot
    marks = []
    for rows, style in _series(chart):
        x, y = np.column_stack([starts[rows], ends[rows]]).ravel(), heights[rows].repeat(2)
        if closed:
            x, y = x.repeat(2), np.outer(heights[rows], [0, 1, 1, 0]).ravel().clip(min=foot)
            style |= {"fill": "inside", "fill_opacities": [0.3], "stroke_width": 1}
        marks.append(bq.Lines(x=x, y=y, scales=scales, **style))
    axes = _axes(chart, scales["x"], scales["y"])
    if (top := np.nan_to_num(heights).max()) > foot and (chart.y.log or chart.y.unit == "duration"):
        _label(axes[1], ticks(chart.y, foot, top))
    return marks, axes


def _label(axis: Any, labels: Mapping[float, str]) -> None:
    """Give a bqplot axis ticks at these values, with these labels."""
    axis.tick_values = np.array(list(labels), dtype=np.float64)
    # The browser looks a label up by its number as JavaScript writes it: "60", not "60.0".
    written = (np.format_float_positional(float(value), trim="-") for value in labels)
    axis.tick_labels = dict(zip(written, labels.values(), strict=True))


def _histogram(chart: Figure) -> Parts:
    starts, ends, labels = histogram_layout(chart)
    marks, axes = _outlines(chart, starts, ends, closed=True)
    longest = max(map(len, labels.values()), default=0)
    # Some labels are skipped, because bqplot would let them overlap.
    step = max(1, math.ceil(len(labels) * longest / _AXIS_LETTERS))
    _label(axes[0], dict(list(labels.items())[::step]))
    return marks, axes


def _steps(chart: Figure) -> Parts:
    starts, ends = (_values(chart.data[field]) for field in (chart.x.field, "until"))
    marks, axes = _outlines(chart, starts, ends, closed=False)
    for line, stretch in enumerate(chart.shaded):
        marks += _shading(stretch, line, axes[0].scale, ends.max())
    return marks, axes


def _shading(stretch: Shaded, line: int, x: Any, last: Any) -> list[Any]:
    """Return the marks that shade a stretch, with its label on line number ``line`` from the top.

    A stretch without an end runs to ``last``.
    """
    start, end = np.array([stretch.start, stretch.end or 0]).astype(last.dtype)
    edges = np.array([start, last if stretch.end is None else end])
    placed = {"scales": {"x": x, "y": bq.LinearScale(min=0, max=1)}, "colors": [_INK]}
    placed |= {"preserve_domain": {"x": True}}
    fill = {"fill": "inside", "fill_opacities": [0.1], "stroke_width": 0}
    marks = [bq.Lines(x=edges.repeat(2), y=[0.0, 1.0, 1.0, 0.0], **fill, **placed)]
    if stretch.label:
        words = {"text": [stretch.label], "align": "end", "default_size": 12, "x_offset": -4}
        marks.append(bq.Label(x=edges[:1], y=[0.96 - 0.08 * line], **words, **placed))
    return marks


def _row_labels(chart: Figure) -> tuple[list[str], Any]:
    """Return the label of each row of the data, and an ordinal scale over those labels."""
    rows = zip(chart.data[chart.series], chart.data[chart.y.field], strict=True)
    several = len(chart.names) > 1 and chart.kind != "matrix"
    labels = [f"{name}: {row}" if several else str(row) for name, row in rows]
    return labels, bq.OrdinalScale(domain=list(dict.fromkeys(labels)), reverse=True)


def _bars(chart: Figure) -> Parts:
    labels, row = _row_labels(chart)
    lengths = np.nan_to_num(floats(chart.data[chart.x.field]))
    starts = floats(chart.data["from"]) if "from" in chart.data else np.zeros(len(lengths))
    value = bq.LinearScale(min=0, max=float((starts + lengths).max()) or 1)
    mark = bq.Bars(
        x=labels,
        y=np.array([starts, lengths]),
        scales={"x": row, "y": value},
        orientation="horizontal",
        colors=["transparent", SERIES_COLOURS[0]],
        color_mode="element",
    )
    axes = _axes(chart, value, row)
    marks = [mark]
    if chart.rule:
        at, label = chart.rule
        value.max = max(value.max, at)
        placed = {"scales": {"x": value, "y": bq.LinearScale(min=0, max=1)}, "colors": [_INK]}
        marks.append(bq.Lines(x=[at, at], y=[0.0, 1.0], line_style="dashed", **placed))
        marks.append(bq.Label(x=[at], y=[1.0], text=[label], default_size=12, x_offset=4, **placed))
    _label(axes[0], ticks(chart.x, 0, value.max, parts=4))
    return marks, axes


def _blocks(chart: Figure) -> Parts:
    labels, y = _row_labels(chart)
    x = bq.LinearScale(min=0.5, max=chart.data[chart.x.field].max() + 0.5)
    marks = []
    for shade, colour in shade_colours(chart.data["shade"]).items():
        marker = "circle" if shade in (TIE_SHADES[0], RUN_SHADES[0]) else "square"
        rows = (chart.data["shade"] == shade).to_numpy()
        at = {"x": floats(chart.data[chart.x.field])[rows], "y": np.array(labels)[rows]}
        style = {"colors": [colour], "marker": marker, "default_size": 200, "labels": [shade]}
        marks.append(bq.Scatter(**at, scales={"x": x, "y": y}, **style))
    return marks, _axes(chart, x, y)


def _lanes(chart: Figure) -> Parts:
    labels, y = _row_labels(chart)
    x, events = bq.DateScale(), floats(chart.data["events"])
    peaks = floats(pd.Series(events).groupby(np.array(labels)).transform("max"))
    rows = events > 0
    mark = bq.Scatter(
        x=_values(chart.data[chart.x.field])[rows],
        y=np.array(labels)[rows],
        size=events[rows] / peaks[rows],
        scales={"x": x, "y": y, "size": bq.LinearScale(min=0, max=1)},
        colors=SERIES_COLOURS[:1],
        default_size=150,
    )
    return [mark], _axes(chart, x, y)


def _matrix(chart: Figure) -> Parts:
    labels, y = _row_labels(chart)
    data, x = chart.data, bq.OrdinalScale(domain=chart.names)
    at = {"x": data[chart.series].tolist(), "y": labels, "scales": {"x": x, "y": y}}
    signs = (STATUS_SIGNS.get(status, "") for status in data["status"])
    text = [f"{sign} {shown}".strip() for sign, shown in zip(signs, data["text"], strict=True)]
    mark = bq.Label(**at, text=text, colors=[_INK], align="middle", default_size=12)
    return [mark], _axes(chart, x, y)


def _dots(chart: Figure) -> Parts:
    labels, y = _row_labels(chart)
    x, values = bq.LinearScale(), floats(chart.data[chart.x.field])
    style = {"colors": SERIES_COLOURS[:1], "opacities": [0.6]}
    return [bq.Scatter(x=values, y=labels, scales={"x": x, "y": y}, **style)], _axes(chart, x, y)


def _intervals(chart: Figure) -> Parts:
    (dots,), axes = _dots(chart)
    ends = chart.data[["ci_low", "ci_high"]].to_numpy(np.float64)
    rows = np.array([dots.y, dots.y]).T
    return [bq.Lines(x=ends, y=rows, scales=dots.scales, colors=SERIES_COLOURS[:1]), dots], axes


def _specifications(chart: Figure) -> Parts:
    """Draw an interval for each protocol, in a row whose name spells out its choices."""
    rows = chart.data.drop_duplicates("split").sort_values(chart.x.field).assign(group="")
    return _intervals(replace(chart, data=rows, x=chart.y, y=Axis("split"), series="group"))


def _curves(chart: Figure) -> Parts:
    scales, marks = {"x": bq.LinearScale(), "y": bq.LinearScale()}, []
    for rows, style in _series(chart):
        for _, line in chart.data[rows].groupby("seed"):
            at = {"x": floats(line[chart.x.field]), "y": floats(line[chart.y.field])}
            marks.append(bq.Lines(**at, scales=scales, **style))
            style["display_legend"] = False
    return marks, _axes(chart, scales["x"], scales["y"])


def _ranks(chart: Figure) -> Parts:
    settings, places = chart.data[chart.y.field].to_numpy(str), floats(chart.data[chart.x.field])
    x = bq.LinearScale(min=0.5, max=len(chart.names) + 1)
    y = bq.OrdinalScale(domain=list(dict.fromkeys(settings.tolist())), reverse=True)
    marks = [
        bq.Lines(
            x=places[rows], y=settings[rows], scales={"x": x, "y": y}, marker="circle", **style
        )
        for rows, style in _series(chart)
    ]
    axes = _axes(chart, x, y)
    _label(axes[0], {place: str(place) for place in range(1, len(chart.names) + 1)})
    return marks, axes


_BUILDERS: dict[Kind, Callable[[Figure], Parts]] = {
    "histogram": _histogram,
    "steps": _steps,
    "ridges": _steps,
    "bars": _bars,
    "funnel": _bars,
    "blocks": _blocks,
    "lanes": _lanes,
    "matrix": _matrix,
    "dots": _dots,
    "curves": _curves,
    "ranks": _ranks,
    "intervals": _intervals,
    "ladder": _intervals,
    "specifications": _specifications,
}
