"""This module makes Vega-Lite for a table of graded cells, which it lays out in pixels."""

import textwrap

from ..figure import Figure
from ..legends import STATUS_SIGNS
from .marks import Columns, Drawing, Spec, gutter, shortened_apart, text_layer
from .theme import STATUS_FILLS

_TYPE_SIZES = (12, 10, 8)
_MOST_HEADER_LINES = 3


def matrix(chart: Figure) -> Drawing:
    """Draw a table with a column per series, whose cells are coloured by their status.

    In a narrow file the type gets smaller first, and then the columns continue below.
    """
    data, names = chart.data, chart.names
    rows = list(dict.fromkeys(zip(data["group"], data[chart.y.field], strict=True)))
    full_margin = 0.85 * gutter([label for _, label in rows])
    least_column = 0.9 * gutter(data["text"].tolist()) + 18
    natural = round(full_margin + max(least_column, min(220, gutter(names)), 110) * len(names))
    width = chart.width or natural
    fits = (s for s in _TYPE_SIZES if (full_margin + least_column * len(names)) * s / 12 <= width)
    size = next(fits, _TYPE_SIZES[-1])
    margin, pitch = round(full_margin * size / 12), round(1.8 * size)
    across = max(1, min(len(names), int((width - margin) / (least_column * size / 12))))
    # This spreads the columns evenly over the blocks.
    across = -(-len(names) // -(-len(names) // across))
    cell = min(260, (width - margin) / across)
    letters = max(4, int((cell - 6) / (0.56 * size)))

    texts: dict[str, list[Spec]] = {"heads": [], "headings": [], "labels": []}
    tops: dict[tuple[str, str], int] = {}
    foot, shown = 0, dict(zip(names, shortened_apart(names, 60), strict=True))
    for first in range(0, len(names), across):
        block = names[first : first + across]
        heads = [
            textwrap.wrap(
                shown[name],
                letters,
                max_lines=_MOST_HEADER_LINES,
                placeholder="…",
                break_long_words=False,
            )
            for name in block
        ]
        foot += (size + 2) * max(1, *map(len, heads)) + (pitch if first else 0)
        for column, lines in enumerate(heads):
            for above, line in enumerate(reversed(lines)):
                place = {
                    "x": margin + cell * (column + 1) - 4,
                    "y": foot - (size + 2) * (above + 0.5),
                }
                texts["heads"].append({"text": line, **place})
        foot += 2
        for number, (group, label) in enumerate(rows):
            if group and (not number or rows[number - 1][0] != group):
                texts["headings"].append({"text": group, "x": 0, "y": foot + pitch / 2 + 2})
                foot += pitch + 2
            texts["labels"].append({"text": label, "x": 0, "y": foot + pitch / 2})
            tops |= {(name, label): foot for name in block}
            foot += pitch
    table: Columns = {
        "left": [round(margin + cell * (names.index(n) % across), 1) for n in data[chart.series]],
        "top": [tops[key] for key in zip(data[chart.series], data[chart.y.field], strict=True)],
        "status": data["status"].tolist(),
        "text": data["text"].tolist(),
        "sign": [STATUS_SIGNS.get(status, "") for status in data["status"]],
    }

    def at(field: str, offset: float) -> Spec:
        return {"expr": f"datum.{field} + {offset:.1f}"}

    fills = {"domain": list(STATUS_FILLS), "range": list(STATUS_FILLS.values())}
    corners = {
        "x": at("left", 2),
        "x2": at("left", cell),
        "y": at("top", 1),
        "y2": at("top", pitch - 1),
    }
    text = {"type": "text", "baseline": "middle", "y": at("top", pitch / 2), "fontSize": size}
    placed = {"x": at("x", 0), "y": at("y", 0), "fontSize": size}
    layers = [
        {
            "mark": {"type": "rect", **corners},
            "encoding": {"color": {"field": "status", "scale": fills, "legend": None}},
        },
        {
            "mark": {**text, "align": "right", "x": at("left", cell - 4)},
            "encoding": {"text": {"field": "text"}},
        },
        {"mark": {**text, "x": at("left", size)}, "encoding": {"text": {"field": "sign"}}},
        text_layer(texts["heads"], fontWeight="bold", align="right", limit=cell - 2, **placed),
        text_layer(texts["labels"], align="left", **placed),
        text_layer(texts["headings"], fontWeight="bold", align="left", **placed),
    ]
    return {"layer": layers, "height": foot, "width": natural + 12}, table
