"""This module draws one estimate under many protocols in Vega-Lite, as a specification curve."""

import numpy as np

from ..figure import Figure
from .marks import (
    Columns,
    Drawing,
    Spec,
    at_least,
    expr,
    gutter,
    numbers,
    shortened,
    stack_rows,
    text_layer,
)

_PITCH, _GAP = 14, 8
_UNDECIDED = "#8c959f"


def specifications(chart: Figure) -> Drawing:
    """Draw each protocol's estimate and interval, and mark its choices in a grid beneath."""
    data, top = chart.data, chart.height
    choices = data["choice"].unique()
    lines = [
        (c, v)
        for c in choices
        for v in sorted(set(data.loc[data["choice"] == c, "value"]), key=_natural)
    ]
    middles, titles, foot = stack_rows(len(lines), [choice for choice, _ in lines], _PITCH)
    middle_of = {line: top + _GAP + middle for line, middle in zip(lines, middles, strict=True)}
    lead = data[chart.y.field]
    low, high = (data[end].fillna(lead).clip(-1, 1) for end in ("ci_low", "ci_high"))
    table: Columns = {
        "series": data[chart.series].tolist(),
        "split": data["split"].tolist(),
        "x": data[chart.x.field].tolist(),
        "y": numbers(lead),
        "low": numbers(low),
        "high": numbers(high),
        "first": (~data["split"].duplicated()).astype(int).tolist(),
        "middle": [middle_of[line] for line in zip(data["choice"], data["value"], strict=True)],
    }
    labels = [{"text": shortened(line[1], 22), "middle": at} for line, at in middle_of.items()]
    left, count = (
        max(50, round(0.9 * gutter([str(each["text"]) for each in labels]))),
        max(table["x"]),
    )
    x = {
        "field": "x",
        "type": "quantitative",
        "scale": {"domain": [0.4, count + 0.6], "nice": False, "range": [left, expr("width")]},
        "axis": None,
    }
    ends = [float(min(0, low.min())), float(max(0, high.max()))]
    y = {
        "field": "y",
        "type": "quantitative",
        "title": None,
        "scale": {"domain": ends if np.ptp(ends) else [-1, 1], "range": [top, 0], "nice": 4},
        "axis": {"format": "+.0%", "tickCount": 4, "grid": False, "offset": -left}
        | {"labelExpr": "datum.value == 0 ? '0' : datum.label"},
    }
    legend = {"labelLimit": 170, "columns": expr("outerWidth < 460 ? 1 : 3")}
    by_winner = {"field": "series", "title": None, "legend": legend}
    colours = ["#2f7fd6", "#d9730d", _UNDECIDED]
    shapes = ["triangle-up", "triangle-down", "circle"]
    look = {
        "color": by_winner | {"scale": {"domain": list(chart.compared), "range": colours}},
        "shape": by_winner | {"scale": {"domain": list(chart.compared), "range": shapes}},
    }
    size = expr(f"clamp(pow((width - {left}) / {count}, 2) * 0.7, 9, 50)")
    point = {"type": "point", "filled": True, "opacity": 1, "size": size}
    tips = [
        {"field": "split", "title": "Protocol"},
        {"field": "y", "title": "Difference", "format": "+.1%"},
    ]
    once, middle = {"transform": [{"filter": "datum.first"}]}, expr("datum.middle")
    across = {"type": "rule", "x": left, "x2": expr("width"), "aria": False}
    layers: list[Spec] = [
        {
            "data": {"values": labels},
            "mark": across
            | {"type": "rect", "y": middle, "height": 1, "fill": _UNDECIDED, "opacity": 0.3},
            "encoding": {},
        },
        {
            "data": {"values": [{"y": 0}]},
            "mark": {**across, "strokeDash": [4, 3]},
            "encoding": {"y": y},
        },
        once
        | {
            "mark": {"type": "rule", "strokeWidth": 1.5, "aria": False},
            "encoding": {
                "x": x,
                "y": y | {"field": "low"},
                "y2": {"field": "high"},
                "color": look["color"],
            },
        },
        once | {"mark": point, "encoding": {"x": x, "y": y, **look, "tooltip": tips}},
        {
            "mark": point | {"y": middle, "aria": False},
            "encoding": {"x": x, **look, "tooltip": tips},
        },
        text_layer(labels, style="muted", align="right", x=left - 6, y=middle),
        text_layer(titles, align="left", x=0, y=expr(f"datum.middle + {top + _GAP}")),
    ]
    return {"layer": layers, "height": top + _GAP + foot, **at_least(left + 4 * count)}, table


def _natural(value: str) -> tuple[float, str]:
    """Return a sort key that orders numbers and amounts by value, and other text by letter."""
    number = value.partition(" ")[0]
    return float(number) if number.replace(".", "", 1).isdigit() else 0, value
