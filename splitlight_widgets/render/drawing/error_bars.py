"""This module makes Vega-Lite for estimates with their confidence intervals."""

from dataclasses import replace

import numpy as np

from ..figure import Figure
from .marks import (
    Columns,
    Drawing,
    Spec,
    at_least,
    dashed_rules,
    expr,
    floats,
    gutter,
    label_letters,
    number_format,
    numbers,
    shortened_apart,
    stack_rows,
    text_layer,
)

_PITCH = 17


def intervals(chart: Figure) -> Drawing:
    """Draw a row for each estimate, with a dot on its interval and a note at the right."""
    data = chart.data
    headings = data[chart.series].tolist()
    has_headings = any(headings)
    pitch = _PITCH if has_headings else _PITCH + 4
    middles, titles, foot = stack_rows(
        len(data), headings if has_headings else None, pitch, chart.width
    )
    values = np.nan_to_num(floats(data[chart.x.field]))
    low, high = (np.where(data[end].isna(), values, data[end]) for end in ("ci_low", "ci_high"))
    rows = data[chart.y.field].tolist()
    table: Columns = {
        "colour": rows if chart.compared else [""] * len(rows),
        "heading": headings,
        "label": shortened_apart(rows, label_letters(chart, 34)),
        "x": numbers(values),
        "low": numbers(low),
        "high": numbers(high),
        "text": data["note"].tolist(),
        "strong": data["strong"].astype(int).tolist(),
        "middle": middles,
    }
    left, right = round(0.9 * gutter(table["label"])), round(0.9 * gutter(table["text"]))
    # One slice of a few targets must not squeeze all the others with its interval.
    widest = 1.5 * np.abs(values).max() + np.median(high - low)
    ends = [max(-widest, min(0, low.min())), min(widest, max(0, high.max()))]
    x = {
        "field": "x",
        "type": "quantitative",
        "title": chart.x.title,
        "scale": {
            "domain": [float(ends[0]), float(ends[1] if ends[1] > ends[0] else 1)],
            "range": [left + 6, expr(f"max({left + 40}, width - {right + 6})")],
            "nice": False,
            "clamp": True,
        },
        "axis": {
            "format": ("+" if chart.rule else "") + number_format(chart.x.unit),
            "labelExpr": "datum.value == 0 ? '0' : datum.label",
            "tickCount": expr(f"max(2, floor((width - {left + right}) / 70))"),
            "labelFlush": False,
            "labelOverlap": "greedy",
            "grid": True,
        },
    }
    middle = expr("datum.middle")
    colour = {"field": "colour", "scale": {"domain": list(chart.compared) or [""]}, "legend": None}
    text = {"type": "text", "baseline": "middle", "y": middle, "align": "right", "aria": False}
    dot = {"type": "point", "size": 42, "strokeWidth": 1.5, "opacity": 1, "y": middle}
    tips = [{"field": "label", "title": " "}, {"field": "text", "title": chart.x.title}]
    tips.append({"field": "range", "title": "95% CI"})
    written = "format(datum.{}, '+.1%')" if chart.x.unit == "share" else "format(datum.{}, '.4f')"
    layers: list[Spec] = [
        {
            "mark": {"type": "rule", "strokeWidth": 1.5, "y": middle, "y2": middle, "aria": False},
            "encoding": {"x": x | {"field": "low"}, "x2": {"field": "high"}, "color": colour},
        },
        {
            "transform": [
                {
                    "calculate": " + ' to ' + ".join(map(written.format, ("low", "high"))),
                    "as": "range",
                }
            ],
            "mark": {**dot, "fillOpacity": expr("datum.strong")},
            "encoding": {"x": x, "stroke": colour, "fill": colour, "tooltip": tips},
        },
        {
            "mark": {**text, "style": "muted", "x": left - 6},
            "encoding": {"text": {"field": "label"}},
        },
        {
            "mark": {**text, "fontSize": 11, "x": expr("width")},
            "encoding": {"text": {"field": "text"}},
        },
        text_layer(titles, align="left", x=0, y=middle, limit=expr("width")),
    ]
    if chart.rule:
        pixel = expr(f"scale('x', {chart.rule[0]})")
        layers.insert(0, dashed_rules([{}], pixel, 0, expr("height")))
    return {"layer": layers, "height": foot + 4, **at_least(left + right + 100)}, table


def ladder(chart: Figure) -> Drawing:
    """Draw the rows of ``intervals`` as bars, each with its interval as a line over its end."""
    data = chart.data
    plain = replace(chart, data=data.assign(heading="", strong=True), series="heading")
    spec, table = intervals(plain)
    line, dot, *texts = spec["layer"]
    table["colour"] = data[chart.series].tolist()
    table["part"] = numbers(
        data["part"].fillna(data[chart.x.field]).clip(upper=data[chart.x.field])
    )
    x, colour = dot["encoding"]["x"], line["encoding"].pop("color")
    bar = {"type": "rect", "y": expr("datum.middle - 7"), "y2": expr("datum.middle + 7")}
    from_zero = {"x2": {"datum": 0}, "fill": colour}
    whole = {"x": x, "tooltip": dot["encoding"]["tooltip"], **from_zero}
    bars = [
        {"transform": dot["transform"], "mark": {**bar, "opacity": 0.3}, "encoding": whole},
        {"mark": {**bar, "opacity": 0.7}, "encoding": whole | {"x": x | {"field": "part"}}},
    ]
    bars[1]["transform"] = dot["transform"]
    return spec | {"layer": [*bars, line, *texts]}, table
