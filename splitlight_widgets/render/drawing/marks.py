"""Several kinds of chart share these pieces of Vega-Lite."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Floats
from ...units import Unit, printable, telling_apart
from ..figure import Axis, Figure
from ..scales import ticks
from .lettering import wrapped
from .theme import SERIES_DASHES

Spec = dict[str, Any]
Columns = dict[str, list[Any]]
Drawing = tuple[Spec, Columns]

DEFAULT_WIDTH = 440

_CHARACTER_WIDTH = 6.8
_HEADING, _HEADING_LINE, _LONGEST_HEADING = 22, 14, 160
_DATE_FORMATS = {
    "year": "%Y",
    "quarter": "%b %Y",
    "month": "%b %Y",
    "week": "%d %b",
    "date": "%d %b",
    "hours": "%H:%M",
    "minutes": "%H:%M",
}


def expr(code: str) -> Spec:
    return {"expr": code}


def floats(column: "pd.Series[Any]") -> Floats:
    return column.to_numpy(dtype=np.float64)


def numbers(values: "pd.Series[Any] | Floats") -> list[Any]:
    """Return values as short JSON numbers, with ``None`` in place of NaN.

    Floats keep six significant digits, which is more than a screen shows.
    """
    if values.dtype.kind in "iu":
        return list(values.tolist())
    return [float(f"{value:.6g}") if value == value else None for value in values.tolist()]


def milliseconds(column: "pd.Series[Any]") -> list[int]:
    return list(column.to_numpy("datetime64[ms]").astype(np.int64).tolist())


def shortened(value: object, most: int) -> str:
    """Return a value as printable text of at most ``most`` letters, cutting out its middle."""
    text = printable(str(value))
    return text if len(text) <= most else f"{text[: most - most // 3 - 1]}…{text[-(most // 3) :]}"


def shortened_apart(values: Sequence[object], most: int) -> list[str]:
    """Shorten labels so that none becomes another's twin, as long names of protocols would."""
    labels = list(map(str, values))
    if max(map(len, labels), default=0) > most:
        labels = telling_apart(labels)
    while len({shortened(each, most) for each in labels}) < len({*map(printable, labels)}):
        most += 2
    return [shortened(each, most) for each in labels]


def gutter(labels: Sequence[str]) -> int:
    """Return how many pixels the longest label needs, including some space around it."""
    return round(_CHARACTER_WIDTH * max(map(len, labels))) + 12


def label_letters(chart: Figure, live: int = 18) -> int:
    """Return how many letters the name of a row may have.

    That is ``live`` in a view. In a file, the name may take about two fifths of the width.
    """
    return live if chart.width is None else min(40, max(18, chart.width // 14))


def number_format(unit: Unit) -> str:
    """Return the d3 format for numbers in this unit."""
    return ".2~%" if unit == "share" else ",~f"


def labelled_ticks(labels: Mapping[float, str]) -> Spec:
    """Return axis options that put ticks at exactly these values, with these labels."""
    values = [float(value) for value in labels]
    lookup = f"{json.dumps(list(labels.values()))}[indexof({json.dumps(values)}, datum.value)]"
    crowding = {"labelOverlap": "greedy", "labelSeparation": 5, "labelFlush": False}
    return {"values": values, "labelExpr": lookup, **crowding}


def value_x(axis: Axis, low: float, high: float, labels: Mapping[float, str] | None = None) -> Spec:
    """Return the encoding of a numeric x axis from ``low`` to ``high``."""
    scale = {"type": "log"} if axis.log else {"zero": False}
    labels = ticks(axis, low, high) if labels is None else labels
    # The label of a range is wider than its bin.
    overhangs = any("–" in label for label in labels.values())
    return {
        "field": "x",
        "type": "quantitative",
        "title": axis.title or None,
        "scale": {**scale, "domain": [float(low), float(high)], "nice": False},
        "axis": labelled_ticks(labels) | ({"labelBound": 3} if overhangs else {}),
    }


def time_x(axis: Axis) -> Spec:
    """Return the encoding of an x axis of times in UTC."""
    return {
        "field": "x",
        "type": "temporal",
        "title": axis.title or None,
        "scale": {"type": "utc"},
        "axis": {"format": _DATE_FORMATS, "tickCount": expr("max(3, ceil(width / 110))")},
    }


def value_y(axis: Axis, values: Floats, height: int) -> tuple[Spec, float]:
    """Return the encoding of a numeric y axis, and the value at its foot."""
    guide: Spec = {"format": number_format(axis.unit), "tickCount": max(2, height // 34)}
    positive = values[values > 0]
    foot = 0.0
    if axis.log and len(positive):
        foot, top = float(positive.min()) / 2, float(positive.max()) * 1.2
        scale: Spec = {"type": "log", "domain": [foot, top], "nice": False, "clamp": True}
        guide = labelled_ticks(ticks(axis, foot, top))
    else:
        scale = {"zero": True} if len(positive) else {"domain": [0, 1]}
        guide |= {"tickMinStep": 1} if axis.unit == "count" else {}
        if axis.unit == "duration":
            guide = labelled_ticks(ticks(axis, 0, positive.max(initial=1), parts=4))
    encoding = {"field": axis.field, "type": "quantitative", "title": axis.title or None}
    return {**encoding, "scale": scale, "axis": guide, "stack": None}, foot


def series_lines(chart: Figure) -> Spec:
    """Return encodings that tell series apart by both colour and dash.

    With both, nothing is lost in print or to colour-blind readers.
    """
    names, palette = chart.names, chart.palette
    by_name = {"field": "series", "type": "nominal", "title": None}
    # `width` shrinks while the chart is fitted, and a legend that then wrapped would be cut off.
    across = expr(f"max(1, floor((outerWidth - 45) / {round(0.9 * min(gutter(names), 210)) + 30}))")
    legend = {"symbolType": "stroke", "symbolSize": 420, "columns": across, "values": names}
    legend["labelLimit"] = expr("min(200, outerWidth - 90)")
    return {
        "color": {**by_name, "scale": {"domain": palette}, "legend": legend},
        "strokeDash": {**by_name, "scale": {"domain": palette, "range": SERIES_DASHES}},
    }


def tooltip(chart: Figure, *fields: tuple[str, str, Unit]) -> list[Spec]:
    """Return a tooltip of (field, title, unit) triples, led by the series if there are several."""
    if len(chart.palette) > 1:
        fields = (("series", chart.series.capitalize(), "text"), *fields)
    return [
        {"field": field, "title": title}
        | ({} if unit == "text" else {"type": "quantitative", "format": number_format(unit)})
        for field, title, unit in fields
    ]


def text_layer(rows: list[Spec], **mark: Any) -> Spec:
    """Return a layer of labels that are placed in pixels.

    Each row has a ``text``, and any fields that the expressions in ``mark`` read.
    """
    return {
        "data": {"values": rows},
        "mark": {"type": "text", "baseline": "middle", **mark},
        "encoding": {"text": {"field": "text"}},
    }


def stack_rows(
    count: int, headings: Sequence[str] | None, pitch: int, width: int | None = None
) -> tuple[list[float], list[Spec], int]:
    """Return the middle pixel of each row, the lines of each new heading, and the total height.

    Headings wrap to the chart's ``width``, since names of protocols differ only in their ends.
    """
    middles, titles, foot = [], [], 0
    shown = shortened_apart(headings or (), _LONGEST_HEADING)
    for row in range(count):
        if headings and (not row or headings[row] != headings[row - 1]):
            lines = wrapped(shown[row], width or DEFAULT_WIDTH, 12, bold=True) or [""]
            for line in lines:
                titles.append({"text": line, "heading": headings[row], "middle": foot + 13})
                foot += _HEADING_LINE
            foot += _HEADING - _HEADING_LINE
        middles.append(foot + pitch / 2)
        foot += pitch
    return middles, titles, foot


def dashed_rules(rows: list[Spec], x: Spec, top: Spec | int, foot: Spec) -> Spec:
    """Return a layer with a dashed vertical rule for each row, placed in pixels."""
    ends = {"x": x, "y": top, "y2": foot}
    return {
        "data": {"values": rows},
        "mark": {"type": "rule", "strokeDash": [4, 3], "aria": False},
        "encoding": {channel: {"value": value} for channel, value in ends.items()},
    }


def at_least(width: int) -> Spec:
    """Return the part of a spec that sets the narrowest width at which a chart is laid out.

    A narrower file is drawn at this width and scaled down, or its labels would collide.
    """
    return {"usermeta": {"narrowest": width}}


def nothing() -> Drawing:
    """Return the drawing of a chart that has no data."""
    middle = {"x": expr("width / 2"), "y": expr("height / 2")}
    return {"layer": [text_layer([{"text": "Nothing to show"}], style="muted", **middle)]}, {}
