"""The picture that stands in for a view once its kernel is gone."""

import contextvars
import json
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.display import DisplayHandle

from ...charts.chart import Chart
from ...charts.drawing.export import drawable, png
from ...charts.drawing.marks import Spec
from ...charts.drawing.vegalite import heading, standalone

Picture = Callable[[], tuple[Chart, list[str]]]

_WIDTH = 681  # the stylesheet hides the picture of this width that follows a live view
_DPI = 108
_SECONDS_TO_SETTLE = 1.0
_DRAW = (
    "import sys, vl_convert; "
    f"sys.stdout.buffer.write(vl_convert.vegalite_to_png(sys.stdin.read(), ppi={_DPI}))"
)
_ONE_AT_A_TIME = threading.Lock()


class Still:
    """An output of its own. ``picture`` gives the chart and the lines above it, as they are now."""

    def __init__(self, picture: Picture) -> None:
        self._picture, self._handle, self._drawn = picture, DisplayHandle(), ""
        self._context = contextvars.copy_context()  # says which cell the output belongs to
        self._timer: threading.Timer | None = None
        self._handle.display({"text/plain": ""}, raw=True)
        self.redraw()

    def redraw(self) -> None:
        """Once the view has come to rest. A notebook that is run by a program waits for it."""
        self.cancel()
        if not _is_interactive():
            self._draw(partial(png, dpi=_DPI))
            return
        work = [self._draw, _png_in_a_process]
        self._timer = threading.Timer(_SECONDS_TO_SETTLE, self._context.copy().run, work)
        self._timer.daemon = True
        self._timer.start()

    def cancel(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _draw(self, to_png: Callable[[Spec], bytes]) -> None:
        # The view has already said what is wrong with a chart that cannot be made.
        with _ONE_AT_A_TIME, suppress(Exception):
            chart, lines = self._picture()
            words = "\n".join([*lines, chart.subtitle])
            spec = standalone(chart, _WIDTH)
            spec["title"] = heading(chart.title, words, spec["width"])
            if (written := json.dumps(spec)) != self._drawn:
                picture = {"image/png": to_png(spec), "text/plain": f"{chart.title}\n{words}"}
                self._handle.update(picture, metadata={"image/png": {"width": _WIDTH}}, raw=True)
                self._drawn = written


def _png_in_a_process(spec: Spec) -> bytes:
    """vl-convert holds the GIL while it draws, and a live view must not wait for it."""
    command = [sys.executable, "-P", "-c", _DRAW]
    return subprocess.check_output(command, input=json.dumps(drawable(spec)).encode())


def _is_interactive() -> bool:
    """nbconvert and its like take no input, and end the kernel with the last cell."""
    shell: Any = get_ipython()
    return bool(shell.kernel.get_parent("shell").get("content", {}).get("allow_stdin", True))
