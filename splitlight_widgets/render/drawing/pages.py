"""This module divides a chart that is taller than a page into several that each fit on one."""

from dataclasses import replace

import numpy as np

from ..figure import Figure
from .vegalite import draw

# The first kinds stack a group of rows for each series, and the second for each value of y.
_STACKED_BY_SERIES = ("dots", "intervals", "funnel", "lanes", "ridges", "blocks")
_STACKED_BY_Y = ("bars", "ranks")


def in_pages(chart: Figure, width: int, height: int) -> list[Figure]:
    """Cut a chart between its groups of rows, into the fewest even parts of at most ``height``.

    Each part has axes and a legend of its own. A single group is never cut, however tall it is.
    """
    if chart.kind not in (*_STACKED_BY_SERIES, *_STACKED_BY_Y):
        return [chart]
    column = chart.series if chart.kind in _STACKED_BY_SERIES else chart.y.field
    group, names = chart.data[column].factorize()
    parts = [chart]
    while len(parts) < len(names) and max(_height(part, width) for part in parts) > height:
        count = len(parts) + 1
        parts = [
            replace(
                chart,
                data=chart.data[np.isin(group, own)].reset_index(drop=True),
                title=f"{chart.title} ({number} of {count})",
            )
            for number, own in enumerate(np.array_split(np.arange(len(names)), count), start=1)
        ]
    return parts


def _height(chart: Figure, width: int) -> int:
    spec, _ = draw(replace(chart, width=width))
    return int(spec["height"])
