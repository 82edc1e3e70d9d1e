"""This module makes Vega-Lite that shows the subsets of splits as lanes along a time axis."""

import numpy as np

from ..figure import Figure
from .marks import (
    Columns,
    Drawing,
    Spec,
    at_least,
    expr,
    floats,
    milliseconds,
    nothing,
    numbers,
    shortened_apart,
    text_layer,
    time_x,
    tooltip,
)

_HEADING, _LANE = 24, 26


def lanes(chart: Figure) -> Drawing:
    """Draw a lane for each subset, with its events per period scaled to the lane's own peak."""
    data = chart.data
    lane = data.groupby([chart.series, chart.y.field], sort=False)["events"]
    headings: list[Spec] = []
    labels: list[Spec] = []
    foot, titles = 0, dict(zip(chart.names, shortened_apart(chart.names, 60), strict=True))
    for name, subset, total in lane.sum().reset_index().itertuples(index=False):
        if not headings or headings[-1]["name"] != name:
            headings.append({"name": name, "text": titles[name], "top": foot})
            foot += _HEADING
        foot += _LANE
        labels.append({"text": subset, "total": f"{total:,}", "foot": foot, "name": name})
    events = floats(data["events"])
    filled = events > 0
    if not filled.any():
        return nothing()
    peaks = floats(lane.transform("max"))[filled]
    shown = data[filled]
    table: Columns = {
        "series": shown[chart.series].tolist(),
        "subset": shown[chart.y.field].tolist(),
        "x": milliseconds(shown[chart.x.field]),
        "x2": milliseconds(shown["until"]),
        "events": shown["events"].tolist(),
        "foot": np.array([label["foot"] for label in labels])[lane.ngroup()][filled].tolist(),
        "rise": numbers(np.maximum(1.5, (_LANE - 6) * events[filled] / peaks).round(1)),
    }
    x = time_x(chart.x)
    x["axis"]["grid"] = True
    stage = (
        "indexof(datum.subset, 'validation') == 0 ? 1 : indexof(datum.subset, 'test') == 0 ? 2 : 0"
    )
    bars = {
        "transform": [
            {"calculate": "utcFormat(datum.x, '%Y-%m-%d %H:%M')", "as": "from"},
            {"calculate": stage, "as": "stage"},
        ],
        "mark": {
            "type": "rect",
            "aria": False,
            "y": expr("datum.foot - datum.rise"),
            "y2": expr("datum.foot"),
            "x2Offset": 0.5,
            "opacity": expr("indexof(datum.subset, 'input') < 0 ? 1 : 0.55"),
        },
        "encoding": {
            "x": x,
            "x2": {"field": "x2"},
            "color": {"field": "stage", "scale": {"domain": [0, 1, 2]}, "legend": None},
            "tooltip": tooltip(
                chart,
                ("subset", "Subset", "text"),
                ("from", "From", "text"),
                ("events", "Events", "count"),
            ),
        },
    }
    baseline = expr("datum.foot - 7")
    totals = [{**label, "text": label["total"]} for label in labels]
    layers = [
        bars,
        text_layer(labels, style="muted", align="left", x=-100, y=baseline),
        text_layer(totals, style="muted", align="left", x=expr("width + 8"), y=baseline),
        text_layer(
            headings,
            fontWeight="bold",
            align="left",
            x=-100,
            y=expr("datum.top + 16"),
            limit=expr("width + 100"),
        ),
    ]
    return {"layer": layers, "height": foot + 6, "width": 560, **at_least(320)}, table
