"""The picture that stands in for a view once its kernel is gone."""

import sys
from collections.abc import Callable

from IPython.display import DisplayHandle

from ...charts.chart import Chart
from ...charts.drawing.export import png
from ...charts.drawing.vegalite import heading, standalone

_WIDTH = 681  # the stylesheet hides the picture of this width that follows a live view


class Still:
    """An output of its own, which a second ``show`` replaces."""

    def __init__(self) -> None:
        self._handle = DisplayHandle()
        self._send: Callable[..., object] = self._handle.display

    def show(self, chart: Chart, lines: list[str]) -> None:
        sys.stdout.flush()  # sends the widget off before drawing takes the GIL
        words = "\n".join([*lines, chart.subtitle])
        spec = standalone(chart, _WIDTH)
        spec["title"] = heading(chart.title, words, spec["width"])
        picture = {"image/png": png(spec, dpi=108), "text/plain": f"{chart.title}\n{words}"}
        self._send(picture, metadata={"image/png": {"width": _WIDTH}}, raw=True)
        self._send = self._handle.update
