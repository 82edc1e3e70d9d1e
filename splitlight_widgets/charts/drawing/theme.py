"""Colours and type. The views read the same ``theme.json``; files are always light."""

import json
from importlib.resources import files
from typing import Any

from ...audit.log.tied_blocks import SHADES

CONFIG: dict[str, Any] = json.loads((files(__package__) / "theme.json").read_bytes())["light"]
SERIES_COLOURS: list[str] = CONFIG["range"]["category"]
SERIES_DASHES = [[1, 0], [6, 3], [2, 2], [8, 3, 2, 3], [12, 4]]
SHADE_COLOURS = dict(zip(SHADES, ("#2f7fd6", "#7d848d", "#bfc4cb"), strict=True))
STATUS_FILLS = {"ok": "#e3f4e8", "attention": "#fdf0cd", "warning": "#fbdedb", "": "#f6f8fa"}
