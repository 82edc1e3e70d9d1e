"""This module draws the figures of a report's document, each small enough for a page."""

import warnings
from collections.abc import Iterable
from typing import Any

from ..render.drawing.export import CannotDrawError, svg
from ..render.drawing.pages import in_pages
from ..render.drawing.vegalite import standalone
from ..render.figure import Figure

_WIDTH = 560
_MOST_HEIGHT = 800  # With its axis, legend and caption, a plot of this height fits on A4 or Letter.
_LEFT_OUT = (
    "This report has no figures, since they cannot be drawn under the limit on address space "
    "(ulimit -v) that it was made with. Lift that limit to get them."
)


def figures(charts: Iterable[tuple[str, str, Figure]]) -> dict[str, Any]:
    """Draw each chart, given with its section and name, and give the document's keys for them.

    Where nothing can be drawn, as on some clusters, the rest of the report is still worth having.
    """
    drawn = []
    try:
        for section, name, chart in charts:
            if not chart.data.empty:
                drawn += _pages(section, name, chart)
    except CannotDrawError:
        warnings.warn(_LEFT_OUT, stacklevel=2)
        return {"figures": [], "no_figures": _LEFT_OUT}
    return {"figures": drawn}


def _pages(section: str, name: str, chart: Figure) -> list[dict[str, str]]:
    """Draw a chart as SVG, and return a record for each page that it takes."""
    return [
        {
            "section": section,
            "name": name if number == 1 else f"{name}_part_{number}",
            "title": part.title,
            "subtitle": part.subtitle,
            "svg": svg(standalone(part, _WIDTH, title=False), _WIDTH),
        }
        for number, part in enumerate(in_pages(chart, _WIDTH, _MOST_HEIGHT), start=1)
    ]
