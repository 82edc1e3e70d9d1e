"""Vega-Lite for a table of graded cells, laid out in pixels."""

from ...audit.metric import STATUS_SIGNS
from ..figure import Figure
from .marks import Columns, Drawing, Spec, at_least, expr, gutter, text_layer
from .theme import STATUS_FILLS

_ROW = 22


def matrix(chart: Figure) -> Drawing:
    data, names = chart.data, chart.names
    headings: list[Spec] = []
    labels: dict[str, Spec] = {}
    top = _ROW
    for group, label in dict.fromkeys(zip(data["group"], data[chart.y.field], strict=True)):
        if group and (not headings or headings[-1]["text"] != group):
            headings.append({"text": group, "top": top + 3})
            top += _ROW + 2
        labels[label] = {"text": label, "top": top}
        top += _ROW
    table: Columns = {
        "column": [names.index(name) for name in data[chart.series]],
        "top": [labels[label]["top"] for label in data[chart.y.field]],
        "status": data["status"].tolist(),
        "text": data["text"].tolist(),
        "sign": [STATUS_SIGNS.get(status, "") for status in data["status"]],
    }
    margin = round(0.9 * gutter(list(labels)))
    column = min(220, max(110, gutter(names)))
    cell = f"min({column + 40}, (width - {margin}) / {len(names)})"
    start, end = f"{margin} + {cell} * datum.column", f"{margin} + {cell} * (datum.column + 1)"
    middle = expr(f"datum.top + {_ROW / 2}")
    fills = {"domain": list(STATUS_FILLS), "range": list(STATUS_FILLS.values())}
    boxes = {
        "mark": {
            "type": "rect",
            "x": expr(f"{start} + 2"),
            "x2": expr(end),
            "y": expr("datum.top + 1"),
            "y2": expr(f"datum.top + {_ROW - 1}"),
        },
        "encoding": {"color": {"field": "status", "scale": fills, "legend": None}},
    }
    text = {"type": "text", "baseline": "middle", "y": middle}
    right = {"align": "right", "x": expr(f"{end} - 8")}
    heads = [{"text": name, "column": n, "top": 0} for n, name in enumerate(names)]
    layers = [
        boxes,
        {"mark": {**text, **right}, "encoding": {"text": {"field": "text"}}},
        {"mark": {**text, "x": expr(f"{start} + 14")}, "encoding": {"text": {"field": "sign"}}},
        text_layer(heads, fontWeight="bold", y=middle, limit=expr(f"{cell} - 12"), **right),
        text_layer(list(labels.values()), align="left", x=0, y=middle),
        text_layer(headings, fontWeight="bold", align="left", x=0, y=middle),
    ]
    width = margin + column * len(names) + 12
    return {"layer": layers, "height": top, "width": width, **at_least(width)}, table
