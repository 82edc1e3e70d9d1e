"""This module makes Vega-Lite for the kinds of chart that show an experiment's runs."""

import textwrap

import numpy as np

from ...units import Unit
from ..figure import Figure
from .marks import (
    Columns,
    Drawing,
    Spec,
    at_least,
    expr,
    floats,
    gutter,
    label_letters,
    numbers,
    series_lines,
    shortened_apart,
    stack_rows,
    text_layer,
    tooltip,
)

_DOT_PITCH = 21
_RANK_PITCH, _TAG_WIDTH = 44, 42
_LABEL_LINE, _LONGEST_LABEL = 12, 160


def dots(chart: Figure) -> Drawing:
    """Draw a row for each condition, with a dot per seed, their range, and a rule at their mean."""
    data = chart.data
    rows = data.groupby([chart.series, chart.y.field], sort=False)
    firsts, row = rows.head(1), rows.ngroup().to_numpy()
    headings = firsts[chart.series].tolist()
    middles, titles, foot = stack_rows(len(firsts), headings, _DOT_PITCH, chart.width)
    values = floats(data[chart.x.field])
    # The dots of a row are spread vertically, or equal values would hide one another.
    turn = rows.cumcount().to_numpy() / np.maximum(rows["seed"].transform("size").to_numpy() - 1, 1)
    spread = np.where(rows["seed"].transform("size") > 1, 9 * (turn - 0.5), 0)
    table: Columns = {
        "series": data[chart.series].tolist(),
        "label": data[chart.y.field].tolist(),
        "seed": data["seed"].tolist(),
        "x": numbers(values),
        "middle": numbers(np.array(middles)[row] + spread),
    }
    ends = zip(rows[chart.x.field].min(), rows[chart.x.field].max(), strict=True)
    lines = [
        {"label": label, "text": note, "x": float(mean), "middle": middle}
        | {"low": float(low), "high": float(high)}
        for label, note, mean, middle, (low, high) in zip(
            firsts[chart.y.field], firsts["note"], firsts["mean"], middles, ends, strict=True
        )
    ]
    left, right = round(0.9 * gutter(table["label"])), round(0.9 * gutter(firsts["note"].tolist()))
    margin = 0.04 * (values.max() - values.min()) or 0.05 * values.max() or 1
    domain = [max(0.0, values.min() - margin), values.max() + margin]
    x = {
        "field": "x",
        "type": "quantitative",
        "title": chart.x.title,
        "scale": {
            "domain": [float(end) for end in domain],
            "range": [left + 6, expr(f"max({left + 40}, width - {right + 6})")],
        },
        "axis": {
            "format": ",~f",
            "tickCount": expr(f"floor((width - {left + right}) / 100) + 2"),
            "grid": True,
        }
        | {"labelOverlap": "greedy", "labelFlush": False},
    }
    # The original stands out from its shuffles, whose rows also name them.
    colour = {"field": "changed", "scale": {"domain": [False, True]}, "legend": None}
    changed = [{"calculate": "datum.label != 'original'", "as": "changed"}]
    middle, per_row = expr("datum.middle"), {"data": {"values": lines}, "transform": changed}
    band = {"y": expr("datum.middle - 8"), "y2": expr("datum.middle + 8"), "aria": False}
    tips = tooltip(chart, ("label", "Condition", "text"), ("seed", "Seed", "text"))
    text = {"type": "text", "baseline": "middle", "y": middle, "align": "right"}
    layers: list[Spec] = [
        per_row
        | {
            "mark": {"type": "rect", "opacity": 0.2, **band},
            "encoding": {"x": x | {"field": "low"}, "x2": {"field": "high"}, "color": colour},
        },
        per_row | {"mark": {"type": "rule", "strokeWidth": 1.5, **band}, "encoding": {"x": x}},
        {
            "transform": changed,
            "mark": {"type": "circle", "size": 42, "opacity": 0.8, "y": middle},
            "encoding": {
                "x": x,
                "color": colour,
                "tooltip": [*tips, {"field": "x", "title": chart.x.title}],
            },
        },
        per_row
        | {
            "mark": {**text, "style": "muted", "x": left - 6},
            "encoding": {"text": {"field": "label"}},
        },
        text_layer(lines, align="right", x=expr("width"), y=middle, fontSize=11),
        text_layer(titles, align="left", x=0, y=middle, limit=expr("width"), fontWeight="bold"),
    ]
    return {"layer": layers, "height": foot + 4, **at_least(left + right + 130)}, table


def curves(chart: Figure) -> Drawing:
    """Draw a line for each seed, in the colour and dash of its series."""
    data = chart.data
    table: Columns = {
        "series": data[chart.series].tolist(),
        "seed": data["seed"].tolist(),
        "x": data[chart.x.field].tolist(),
        "y": numbers(data[chart.y.field]),
    }
    along = {"tickMinStep": 1, "format": ",d", "tickCount": expr("ceil(width / 70)")}
    place: Spec = {
        "x": {"field": "x", "type": "quantitative", "title": chart.x.title, "axis": along},
        "y": {"field": "y", "type": "quantitative", "title": chart.y.title}
        | {"scale": {"zero": False}, "axis": {"tickCount": 5, "format": ",~f"}},
    }
    lines = series_lines(chart)
    seed: list[tuple[str, str, Unit]] = [] if "ci_low" in data else [("seed", "Seed", "text")]
    tips = tooltip(chart, *seed, ("x", chart.x.title, "count"))
    layers = [
        {
            "mark": {"type": "line", "strokeWidth": 1.5, "aria": False},
            "encoding": {**place, **lines, "detail": {"field": "seed"}},
        },
        {
            # The dots are visible only while the lines are too short to see, but they always carry
            # the tooltips.
            "mark": {"type": "circle", "size": 24, "opacity": float(len(set(table["x"])) < 3)},
            "encoding": {
                **place,
                "fill": {**lines["color"], "legend": None},
                "tooltip": [*tips, {"field": "y", "title": chart.y.title}],
            },
        },
    ]
    if "ci_low" in data:
        table |= {"low": numbers(data["ci_low"]), "high": numbers(data["ci_high"])}
        ends = {"x": place["x"], "y": place["y"] | {"field": "low"}, "y2": {"field": "high"}}
        band = {"type": "area", "opacity": 0.15, "aria": False}
        fill = lines["color"] | {"legend": None}
        layers.insert(0, {"mark": band, "encoding": ends | {"fill": fill}})
    apart = dict.fromkeys(("fill", "color", "strokeDash"), "independent")
    return {"layer": layers, "resolve": {"legend": apart}}, table


def ranks(chart: Figure) -> Drawing:
    """Draw each model as a line through its rank in every row, with its score at each point."""
    data, names = chart.data, chart.names
    firsts = data.drop_duplicates(chart.y.field)
    # Names of protocols differ only in a word or two, so they wrap and are not cut.
    letters = max(24, label_letters(chart, 40))
    rows = shortened_apart(firsts[chart.y.field].tolist(), _LONGEST_LABEL)
    labels = [textwrap.wrap(row, letters) or [""] for row in rows]
    pitch = max(_RANK_PITCH, _LABEL_LINE * (max(map(len, labels)) + 1))
    middles, _, foot = stack_rows(len(firsts), None, pitch)
    table: Columns = {
        "series": data[chart.series].tolist(),
        # Models of equal rank stand side by side, or one would hide the other.
        "x": numbers(data.groupby(chart.y.field)[chart.x.field].rank(method="first")),
        "y": np.array(middles)[data[chart.y.field].factorize()[0]].tolist(),
        "text": data["text"].tolist(),
    }
    left = round(0.9 * max(map(gutter, labels)))
    right = gutter(firsts["note"].tolist())
    x = {
        "field": "x",
        "type": "quantitative",
        "title": chart.x.title,
        "scale": {
            "domain": [0.5, len(names) + 0.5],
            "nice": False,
            "range": [left, expr(f"max({left + 40}, width - {right})")],
        },
        "axis": {"values": list(range(1, len(names) + 1)), "format": "d"},
    }
    y = {"field": "y", "type": "quantitative", "scale": {"domain": [foot, 0]}, "axis": None}
    lines = series_lines(chart)
    # The lines pass behind each score.
    tag = {"type": "rect", "width": _TAG_WIDTH, "height": 16, "cornerRadius": 8}
    inside = {
        "type": "text",
        "baseline": "middle",
        "fontSize": 10,
        "style": "inverse",
        "aria": False,
    }

    def margin(texts: list[list[str]], **mark: object) -> Spec:
        """Write the lines of each row's text around the middle of that row."""
        rows = [
            {"text": line, "middle": middle + _LABEL_LINE * (number - (len(text) - 1) / 2)}
            for text, middle in zip(texts, middles, strict=True)
            for number, line in enumerate(text)
        ]
        return text_layer(rows, y=expr("datum.middle"), align="right", **mark)

    layers = [
        {
            "mark": {"type": "line", "strokeWidth": 2, "opacity": 0.7},
            "encoding": {"x": x, "y": y, "order": {"field": "y"}, **lines},
        },
        {
            "mark": tag,
            "encoding": {"x": x, "y": y, "fill": {**lines["color"], "legend": None}}
            | {"tooltip": tooltip(chart, ("text", "Mean", "text"))},
        },
        {"mark": inside, "encoding": {"x": x, "y": y, "text": {"field": "text"}}},
        margin(labels, style="muted", x=left - 6),
        margin([[note] for note in firsts["note"]], x=expr("width")),
    ]
    apart = dict.fromkeys(("fill", "color", "strokeDash"), "independent")
    room = at_least(left + right + (_TAG_WIDTH + 4) * len(names))
    return {"layer": layers, "height": foot, "resolve": {"legend": apart}, **room}, table
