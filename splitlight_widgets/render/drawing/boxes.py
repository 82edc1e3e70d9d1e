"""This module makes Vega-Lite for histories as rows of boxes, which it lays out in pixels."""

import textwrap
from typing import NamedTuple

from ..figure import Figure
from .marks import Columns, Drawing, Spec, expr, gutter, milliseconds, shortened, text_layer
from .theme import shade_colours

LONGEST_ITEM = 60

_ROOMY_CELL, _LEAST_CELL, _ID_LETTER = 8, 5, 6.3


class _Panels(NamedTuple):
    """This describes the layout of the panels, of which each series has one.

    ``across`` panels stand side by side, ``gap`` pixels apart, with rows that are ``pitch`` pixels
    high. Each has a ``margin`` for ids of up to ``letters`` letters, which is 0 if ids are left
    out.
    """

    across: int
    gap: int
    margin: int
    letters: int
    pitch: int
    type_size: int
    heading_letters: int


def _layout(names: list[str], ids: list[str], columns: int, width: int | None) -> _Panels:
    """Choose the layout of the panels for a file of this ``width``, or for a view without one.

    A file has little room. The boxes come first, so ids are shortened or left out.
    """
    if width is None:
        across, margin = 2 if len(names) > 1 and columns <= 40 else 1, gutter([i[:15] for i in ids])
        return _Panels(across, 20, margin, 15, 24 if columns <= 40 else 16, 11, 80)
    wanted = (
        1
        if len(names) == 1 or (len(names) == 2 and width < 400)
        else 2
        if len(names) in (2, 4)
        else 3
    )
    fitting = (
        n for n in range(wanted, 1, -1) if (width - 10 * (n - 1)) / n >= _LEAST_CELL * columns
    )
    across = next(fitting, 1)
    panel = (width - 10 * (across - 1)) / across
    room = int((panel - _ROOMY_CELL * columns - 5) / _ID_LETTER)
    longest = max(map(len, ids))
    letters = min(longest, room, 15) if room >= min(longest, 7) else 0
    margin = round(_ID_LETTER * letters) + 6 if letters else 0
    pitch = min(20, max(11 if letters else 7, round((panel - margin) / columns)))
    return _Panels(across, 10, margin, letters, pitch, 9, int(panel / 5.9))


def blocks(chart: Figure) -> Drawing:
    """Draw each history as a row of boxes, with a box per event and a panel per series."""
    data, names = chart.data, chart.names
    columns = int(data[chart.x.field].max())
    keys = list(zip(data[chart.series].tolist(), data[chart.y.field].tolist(), strict=True))
    members = {name: [key for key in dict.fromkeys(keys) if key[0] == name] for name in names}
    ids = [str(row) for _, row in dict.fromkeys(keys)]
    across, gap, margin, letters, pitch, size, most = _layout(names, ids, columns, chart.width)

    headings = [textwrap.wrap(shortened(name, 2 * most - 6), most)[:3] or [""] for name in names]
    heading = (size + 3) * max(map(len, headings)) + 5 if len(names) > 1 else 0
    panel_height = heading + pitch * max(map(len, members.values())) + gap // 2 + 2
    places = [(n % across, n // across * panel_height) for n in range(len(names))]
    panels = [
        {
            "text": text,
            "side": side,
            "top": top + heading - 3 - (size + 3) * (len(lines) - line - 0.5),
        }
        for (side, top), lines in zip(places, headings, strict=True)
        for line, text in enumerate(lines)
    ]
    rows: dict[object, Spec] = {
        key: {
            "series": name,
            "row": str(key[1]),
            "text": shortened(key[1], letters) if letters else "",
            "side": side,
            "top": top + heading + line * pitch,
        }
        for name, (side, top) in zip(names, places, strict=True)
        for line, key in enumerate(members[name])
    }
    times = zip(milliseconds(data["timestamp"]), data["timestamp"].isna(), strict=True)
    table: Columns = {
        "side": [rows[key]["side"] for key in keys],
        "top": [rows[key]["top"] for key in keys],
        "column": data[chart.x.field].tolist(),
        "shade": data["shade"].tolist(),
        "tied": data["tied"].astype(int).tolist(),
        "item": [shortened(item, LONGEST_ITEM) for item in data["item_id"].tolist()],
        "time": [None if absent else time for time, absent in times],
        "size": data["block_size"].tolist(),
    }

    panel = f"(width + {gap}) / {across}"
    left = f"datum.side * {panel}"
    cell = f"min(44, ({panel} - {margin + gap}) / {columns})"
    edge = f"{left} + {margin} + {cell} * "
    middle, inset, air = expr(f"datum.top + {pitch / 2}"), pitch / 12, f"min(0.75, {cell} / 14)"
    clock = "'%Y-%m-%d %H:%M:%S' + (datum.time % 1000 ? '.%L' : '') + ' UTC'"
    when = f"datum.time === null ? 'none' : utcFormat(datum.time, {clock})"
    colours = shade_colours(table["shade"])
    legend = {"orient": "bottom", "symbolType": "square", "offset": 4, "labelFontSize": size + 1}
    legend["columns"] = expr(
        f"clamp(floor(outerWidth / {gutter(list(colours)) * size // 12 + 25}), 1, 3)"
    )
    boxes = {
        "transform": [{"calculate": when, "as": "when"}],
        "name": "cells",
        "mark": {
            "type": "rect",
            "aria": False,
            "x": expr(f"{edge}(datum.column - 1) + {air}"),
            "x2": expr(f"{edge}datum.column - {air}"),
            "y": expr(f"datum.top + {inset:.2f}"),
            "y2": expr(f"datum.top + {pitch - inset:.2f}"),
        },
        "encoding": {
            "color": {
                "field": "shade",
                "title": None,
                "scale": {"domain": list(colours), "range": list(colours.values())},
                "legend": legend,
            },
            "tooltip": [
                {"field": "item", "title": "Item"},
                {"field": "when", "title": "Time"},
                {"field": "size", "title": "Block size"},
            ],
        },
    }
    # A link between tied neighbours says in shape what the greys say in colour.
    half = 0.5 if pitch > 10 else 0.3
    links = {
        "transform": [{"filter": "datum.tied"}],
        "name": "links",
        "mark": {
            "type": "rect",
            "aria": False,
            "color": "#1f2328",
            "opacity": 0.75,
            "x": expr(f"{edge}max(0, datum.column - 1.5)"),
            "x2": expr(f"{edge}(datum.column - 0.5)"),
            "y": expr(f"datum.top + {pitch / 2 - half}"),
            "y2": expr(f"datum.top + {pitch / 2 + half}"),
        },
    }
    bands = {
        "data": {"values": list(rows.values())},
        "name": "rows",
        "mark": {
            "type": "rect",
            "aria": False,
            "fill": "#8c959f",
            "fillOpacity": 0.08,
            "x": expr(left),
            "x2": expr(f"{edge}{columns}"),
            "y": expr(f"datum.top + {inset / 2:.2f}"),
            "y2": expr(f"datum.top + {pitch - inset / 2:.2f}"),
        },
    }
    label_at = {
        "align": "right",
        "x": expr(f"{left} + {margin - 4}"),
        "y": middle,
        "fontSize": size,
    }
    layers = [bands, boxes, links, text_layer(list(rows.values()), style="muted", **label_at)]
    if heading:
        at = {"x": expr(left), "y": expr("datum.top"), "limit": expr(f"{panel} - {gap}")}
        layers.append(text_layer(panels, align="left", fontWeight="bold", fontSize=size + 1, **at))
    spec = {
        "layer": layers,
        "width": across * min(720, margin + 18 * max(columns, 20)),
        "height": -(-len(names) // across) * panel_height,
        "usermeta": {"rows": list(rows.values())},
    }
    return spec, table
