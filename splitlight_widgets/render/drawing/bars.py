"""This module makes Vega-Lite for horizontal bars.

Every bar has its name beside it, so a reader never needs the colours.
"""

import numpy as np

from ...units import show
from ..figure import Figure
from .marks import (
    Columns,
    Drawing,
    at_least,
    dashed_rules,
    expr,
    floats,
    gutter,
    label_letters,
    number_format,
    numbers,
    shortened,
    shortened_apart,
    stack_rows,
    text_layer,
)

_PITCH = 17


def grouped(chart: Figure) -> Drawing:
    """Draw a bar for each category. With several series, the categories become headings."""
    names, several = chart.palette, len(chart.palette) > 1
    data = chart.data.sort_values(chart.y.field, key=lambda c: c.factorize()[0], kind="stable")
    series, categories = data[chart.series].tolist(), data[chart.y.field].tolist()
    values = floats(data[chart.x.field])
    table: Columns = {
        "colour": series,
        "heading": categories,
        "label": shortened_apart(series, label_letters(chart)) if several else categories,
        "x": numbers(np.nan_to_num(values)),
        "x2": [0] * len(data),
        "text": [show(value, chart.x.unit) for value in values],
    }
    largest = max(table["x"]) or 1
    top = 1 if chart.x.unit == "share" and (chart.rule or largest > 0.5) else largest
    pitch = _PITCH if several else min(40, max(24, chart.height // len(data)))
    return _rows(chart, table, categories if several else None, names, top, pitch)


def funnel(chart: Figure) -> Drawing:
    """Draw how many rows each series starts with, drops and keeps, as bars that are offset."""
    data = chart.data
    counts = zip(data["fate"], data[chart.x.field], strict=True)
    table: Columns = {
        "colour": data["fate"].tolist(),
        "label": [shortened(outcome, 40) for outcome in data[chart.y.field]],
        "x": (data["from"] + data[chart.x.field]).tolist(),
        "x2": data["from"].tolist(),
        "text": [f"−{n:,}" if fate == "dropped" else f"{n:,}" for fate, n in counts],
    }
    headings = data[chart.series].tolist()
    spec, table = _rows(
        chart, table, headings, ["source", "dropped", "kept"], max(table["x"]), _PITCH
    )
    return spec | {"width": 560}, table


def _rows(
    chart: Figure,
    table: Columns,
    headings: list[str] | None,
    colours: list[str],
    top: float,
    pitch: int,
) -> Drawing:
    """Draw each row as a labelled bar, ``pitch`` pixels apart, on an axis from 0 to ``top``."""
    table["middle"], titles, foot = stack_rows(len(table["x"]), headings, pitch, chart.width)
    left, right = round(0.9 * gutter(table["label"])), gutter(table["text"]) - 8
    x = {
        "field": "x",
        "type": "quantitative",
        "title": chart.x.title or None,
        "scale": {"domain": [0, top], "range": [left, expr(f"max({left + 20}, width - {right})")]},
        "axis": {
            "format": number_format(chart.x.unit),
            "tickCount": expr(f"floor((width - {left + right}) / 110) + 2"),
            "labelOverlap": "greedy",
            "labelFlush": False,
        },
    }
    half = min(0.4 * pitch, 11)
    bar = {
        "type": "rect",
        "y": expr(f"datum.middle - {half}"),
        "y2": expr(f"datum.middle + {half}"),
    }
    colour = {"field": "colour", "scale": {"domain": colours}, "legend": None}
    text = {"type": "text", "baseline": "middle", "y": expr("datum.middle"), "aria": False}
    # A value that the rule would strike through goes behind the rule.
    to_rule = f"scale('x', {chart.rule[0]}) - scale('x', datum.x)" if chart.rule else "0"
    indent = expr(f"4 + (inrange({to_rule}, [0, {right}]) ? {to_rule} : 0)")
    layers = [
        {
            # The offset keeps a few rows among millions in sight.
            "mark": {**bar, "xOffset": expr("datum.x > datum.x2 ? 1 : 0")},
            "encoding": {"x": x, "x2": {"field": "x2"}, "color": colour},
        },
        {
            "mark": {**text, "align": "left", "dx": indent, "fontSize": 11},
            "encoding": {"x": x, "text": {"field": "text"}},
        },
        {
            "mark": {**text, "style": "muted", "align": "right", "x": left - 6},
            "encoding": {"text": {"field": "label"}},
        },
        text_layer(titles, align="left", x=0, y=expr("datum.middle"), limit=expr("width")),
    ]
    if chart.rule:
        pixel = expr(f"scale('x', {chart.rule[0]})")
        layers.insert(0, dashed_rules([{}], pixel, 0, expr("height")))
        layers.append(text_layer([{"text": chart.rule[1]}], style="muted", x=pixel, y=-7))
    return {"layer": layers, "height": foot + 4, **at_least(left + right + 90)}, table
