"""Vega-Lite for histories as rows of boxes, laid out in pixels."""

from ..figure import Figure
from .marks import Columns, Drawing, expr, gutter, milliseconds, shortened, text_layer
from .theme import shade_colours

_HEADING = 24
LONGEST_ITEM = 60


def blocks(chart: Figure) -> Drawing:
    data, names = chart.data, chart.names
    columns = int(data[chart.x.field].max())
    across = 2 if len(names) > 1 and columns <= 40 else 1
    pitch = 24 if columns <= 40 else 16
    heading = _HEADING if len(names) > 1 else 0

    keys = list(zip(data[chart.series].tolist(), data[chart.y.field].tolist(), strict=True))
    members = {name: [key for key in dict.fromkeys(keys) if key[0] == name] for name in names}
    panel_height = heading + pitch * max(map(len, members.values())) + 10
    panels = [
        {"text": shortened(name, 40), "side": n % across, "top": n // across * panel_height}
        for n, name in enumerate(names)
    ]
    rows = {
        key: {
            "series": name,
            "row": str(key[1]),
            "text": shortened(key[1], 15),
            "side": panel["side"],
            "top": n // across * panel_height + heading + line * pitch,
        }
        for n, (name, panel) in enumerate(zip(names, panels, strict=True))
        for line, key in enumerate(members[name])
    }
    margin = gutter([str(row["text"]) for row in rows.values()])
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

    panel = f"(width + 20) / {across}"
    left = f"datum.side * {panel}"
    cell = f"min(44, ({panel} - {margin + 20}) / {columns})"
    edge = f"{left} + {margin} + {cell} * "
    middle = expr(f"datum.top + {pitch / 2}")
    clock = "'%Y-%m-%d %H:%M:%S' + (datum.time % 1000 ? '.%L' : '') + ' UTC'"
    when = f"datum.time === null ? 'none' : utcFormat(datum.time, {clock})"
    colours = shade_colours(table["shade"])
    boxes = {
        "transform": [{"calculate": when, "as": "when"}],
        "name": "cells",
        "mark": {
            "type": "rect",
            "aria": False,
            "x": expr(f"{edge}(datum.column - 1) + 0.75"),
            "x2": expr(f"{edge}datum.column - 0.75"),
            "y": expr("datum.top + 2"),
            "y2": expr(f"datum.top + {pitch - 2}"),
        },
        "encoding": {
            "color": {
                "field": "shade",
                "title": None,
                "scale": {"domain": list(colours), "range": list(colours.values())},
                "legend": {"orient": "bottom", "symbolType": "square", "offset": 4}
                | {"columns": expr("outerWidth < 320 ? 2 : 3")},
            },
            "tooltip": [
                {"field": "item", "title": "Item"},
                {"field": "when", "title": "Time"},
                {"field": "size", "title": "Block size"},
            ],
        },
    }
    # A link between tied neighbours says in shape what the greys say in colour.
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
            "y": expr(f"datum.top + {pitch / 2 - 0.5}"),
            "y2": expr(f"datum.top + {pitch / 2 + 0.5}"),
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
            "x2": expr(f"{edge}{columns} + 2"),
            "y": expr("datum.top + 1"),
            "y2": expr(f"datum.top + {pitch - 1}"),
        },
    }
    label_at = {"align": "right", "x": expr(f"{left} + {margin - 8}"), "y": middle}
    layers = [bands, boxes, links, text_layer(list(rows.values()), style="muted", **label_at)]
    if heading:
        at = {"x": expr(f"{left} + {margin}"), "y": expr("datum.top + 12")}
        layers.append(text_layer(panels, align="left", fontWeight="bold", **at))
    spec = {
        "layer": layers,
        "width": across * min(720, margin + 18 * max(columns, 20)),
        "height": -(-len(names) // across) * panel_height,
        "usermeta": {"rows": list(rows.values()), "narrowest": across * (margin + 3 * columns)},
    }
    return spec, table
