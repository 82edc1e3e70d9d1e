"""This module holds the colours and fonts of charts.

The views read the same ``theme.json``. Files always use its light theme.
"""

import json
from collections.abc import Iterable
from importlib.resources import files
from typing import Any

from ..legends import BASKET_SHADES, RUN_SHADES, TIE_SHADES

CONFIG: dict[str, Any] = json.loads((files(__package__) / "theme.json").read_bytes())["light"]
SERIES_COLOURS: list[str] = CONFIG["range"]["category"]
SERIES_DASHES = [[1, 0], [6, 3], [2, 2], [8, 3, 2, 3], [12, 4]]
_SHADE_FAMILIES = (
    dict(zip(TIE_SHADES, ("#2f7fd6", "#7d848d", "#bfc4cb"), strict=True)),
    dict(zip(BASKET_SHADES, ("#d98a1f", "#f3cf8f"), strict=True)),
    dict(zip(RUN_SHADES, ("#4fa69a", "#cdb9ea", "#8d62cc"), strict=True)),
)
STATUS_FILLS = {"ok": "#e3f4e8", "attention": "#fdf0cd", "warning": "#fbdedb", "": "#f6f8fa"}


def shade_colours(shades: Iterable[str]) -> dict[str, str]:
    """Return the colours in the legend of a chart of boxes, by shade.

    The legend has the whole family of each shade that is used, and baskets bring in that of ties.
    """
    used = set(shades)
    return {s: colour for each in _SHADE_FAMILIES if used & set(each) for s, colour in each.items()}
