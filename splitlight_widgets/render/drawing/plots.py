"""This module makes Vega-Lite for the kinds of chart that have two axes of values."""

import numpy as np

from ..figure import Figure
from ..scales import histogram_layout
from .lettering import text_width
from .marks import (
    Columns,
    Drawing,
    Spec,
    expr,
    floats,
    milliseconds,
    nothing,
    numbers,
    series_lines,
    text_layer,
    time_x,
    tooltip,
    value_x,
    value_y,
)

_LEAST_RIDGE = 36
_BESIDE_THE_PLOT = 66  # The y axis and the padding take about so many pixels.
_LABEL_SIZE, _LEAST_LABEL_SIZE = 11, 9


def histogram(chart: Figure) -> Drawing:
    """Draw one series as bars, or several as outlines over pale bars."""
    data = chart.data
    starts, ends, labels = histogram_layout(chart)
    table: Columns = {
        "series": data[chart.series].tolist(),
        "x": numbers(starts),
        "x2": numbers(ends),
        "bin": data["bin"].tolist(),
        "count": numbers(data["count"]),
        "share": numbers(data["share"]),
    }
    x = value_x(chart.x, starts.min(), max(ends.max(), *labels), labels)
    bins = sorted(set(zip(starts, ends, strict=True)))
    if len(labels) == len(bins) and all(
        start < at < end for (start, end), at in zip(bins, sorted(labels), strict=True)
    ):
        x["axis"] |= _every_label(list(labels.values()))
    y, foot = value_y(chart.y, floats(data[chart.y.field]), chart.height)
    tips = tooltip(
        chart,
        ("bin", chart.x.title, "text"),
        ("count", "Count", "count"),
        ("share", "Share", "share"),
    )
    bars = {"x": x, "x2": {"field": "x2"}, "y": y, "y2": {"datum": foot}, "tooltip": tips}
    if len(chart.palette) == 1:
        return {"layer": [{"mark": {"type": "rect", "x2Offset": -1}, "encoding": bars}]}, table
    lines = series_lines(chart)
    shaded = {**bars, "fill": {**lines["color"], "legend": None}}
    outline = {
        "transform": [
            {"fold": ["x", "x2"], "as": ["end", "at"]},
            {"calculate": "datum.bin === '0' || datum.bin === '≤ 0'", "as": "apart"},
        ],
        "mark": {"type": "line", "strokeWidth": 2, "order": None},
        "encoding": {"x": {**x, "field": "at"}, "y": y, "detail": {"field": "apart"}, **lines},
    }
    layers = [{"mark": {"type": "rect", "opacity": 0.12}, "encoding": shaded}, outline]
    apart = dict.fromkeys(("fill", "color", "strokeDash"), "independent")
    return {"layer": layers, "resolve": {"legend": apart}}, table


def _every_label(labels: list[str]) -> Spec:
    """Return axis options that keep the label of every bar, in smaller type or else upright."""
    widest = max(text_width(label, 1) for label in labels)
    fitting = f"((outerWidth - {_BESIDE_THE_PLOT}) / {len(labels)} - 3) / {widest:.2f}"
    is_upright = f"{fitting} < {_LEAST_LABEL_SIZE}"
    return {
        "labelOverlap": False,
        "labelBound": False,
        "labelFontSize": expr(f"clamp({fitting}, {_LEAST_LABEL_SIZE}, {_LABEL_SIZE})"),
        "labelAngle": expr(f"{is_upright} ? 270 : 0"),
        "labelAlign": expr(f"{is_upright} ? 'right' : 'center'"),
        "labelBaseline": expr(f"{is_upright} ? 'middle' : 'top'"),
    }


def steps(chart: Figure) -> Drawing:
    """Draw each series as a line of steps that breaks at missing values."""
    data = chart.data
    series = data[chart.series].to_numpy()
    blank = np.isnan(floats(data[chart.y.field]))
    lasts = np.flatnonzero(np.append((series[1:] != series[:-1]) | blank[1:], True) & ~blank)
    # A copy of the last row before a blank, or of a series, closes its step.
    rows = np.sort(np.concatenate([np.arange(len(data)), lasts]))
    closing = np.append(False, rows[1:] == rows[:-1])
    encode = milliseconds if chart.x.unit == "time" else numbers
    at = np.where(
        closing, np.array(encode(data["until"]))[rows], np.array(encode(data[chart.x.field]))[rows]
    )
    table: Columns = {"series": series[rows].tolist(), "x": at.tolist()}
    for name in data.columns.difference([chart.series, chart.x.field, "until", "period"]):
        table[name] = numbers(data[name].to_numpy()[rows])
    if blank.all():
        return nothing()
    x = time_x(chart.x) if chart.x.unit == "time" else value_x(chart.x, at.min(), at.max())
    y, foot = value_y(chart.y, floats(data[chart.y.field]), chart.height)
    line = {"type": "line", "interpolate": "step-after", "strokeWidth": 1.5, "aria": False}
    if len(chart.palette) > 1:
        layers = [{"mark": line, "encoding": {"x": x, "y": y, **series_lines(chart)}}]
    else:
        area = {"type": "area", "interpolate": "step-after", "opacity": 0.18, "aria": False}
        layers = [
            {"mark": area, "encoding": {"x": x, "y": y, "y2": {"datum": foot}}},
            {"mark": line, "encoding": {"x": x, "y": y}},
        ]
    hover = {"field": chart.y.field, "x": chart.x.unit, "y": chart.y.unit, "title": chart.x.title}
    return {
        "layer": layers,
        "usermeta": {"hover": hover | {"named": len(chart.palette) > 1}},
    }, table


def ridges(chart: Figure) -> Drawing:
    """Draw each series as an area of steps in a band of its own, scaled to its own peak."""
    spec, table = steps(chart)
    names, field = chart.names, chart.y.field
    pitch = max(_LEAST_RIDGE, chart.height // len(names))
    peaks = chart.data.groupby(chart.series)[field].max().clip(lower=1)
    lines = [
        {"series": name, "foot": (n + 1) * pitch, "scale": (pitch - 19) / float(peaks[name])}
        for n, name in enumerate(names)
    ]
    # The heights are left to Vega, so that the charts of all measures share one table.
    source = {"data": {"values": lines}, "key": "series", "fields": ["foot", "scale"]}
    heights = [
        {"lookup": "series", "from": source},
        {"calculate": f"datum.foot - datum.scale * datum.{field}", "as": "top"},
    ]
    height = pitch * len(names)
    y = {"field": "top", "type": "quantitative", "scale": {"domain": [height, 0], "nice": False}}
    colour = {"field": "series", "scale": {"domain": chart.palette}, "legend": None}
    areas = {
        "transform": heights,
        "mark": {"type": "area", "interpolate": "step-after", "opacity": 0.75, "aria": False},
        "encoding": {
            "x": time_x(chart.x),
            "y": y | {"axis": None, "stack": None},
            "y2": {"field": "foot"},
            "color": colour,
        },
    }
    labels = [{"text": name, "middle": n * pitch + 10} for n, name in enumerate(names)]
    tops = [
        each | {"text": f"peak {peaks[name]:,}"} for each, name in zip(labels, names, strict=True)
    ]
    middle = expr("datum.middle")
    layers = [
        areas,
        text_layer(labels, align="left", x=0, y=middle, fontSize=11, limit=expr("width - 80")),
        text_layer(tops, style="muted", align="right", x=expr("width"), y=middle),
    ]
    return spec | {"layer": layers, "height": height}, table
