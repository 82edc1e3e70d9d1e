"""The picture that stands in for a view once its kernel is gone."""

import contextvars
import json
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.display import DisplayHandle

from ...render.drawing.export import png
from ...render.drawing.vegalite import heading, standalone
from ...render.figure import Figure

Picture = Callable[[], tuple[Figure, list[str]]]

_WIDTH = 681  # the stylesheet hides the picture of this width that follows a live view
_DPI = 108
_SECONDS_TO_SETTLE = 1.0
_ONE_AT_A_TIME = threading.Lock()


class Still:
    """An output of its own. ``picture`` gives the chart and the lines above it, as they are now.

    A reloaded page has forgotten which output an update is for. So the output's metadata names
    the widget and the display, and ``js/src/follow-picture.ts`` finds it by those.
    """

    def __init__(self, picture: Picture, widget_id: str) -> None:
        self._picture, self._handle, self._drawn = picture, DisplayHandle(), ""
        self._metadata = {
            "image/png": {"width": _WIDTH},
            "splitlight_widgets": {"widget": widget_id, "display": self._handle.display_id},
        }
        self._context = contextvars.copy_context()  # It says which cell the output belongs to.
        self._timer: threading.Timer | None = None
        self._handle.display({"text/plain": ""}, metadata=self._metadata, raw=True)
        self.redraw()

    def redraw(self) -> None:
        """Draw it again once the view is at rest. A notebook that a program runs waits for it."""
        self.cancel()
        if not _is_interactive():
            self._draw(apart=False)
            return
        self._timer = threading.Timer(
            _SECONDS_TO_SETTLE, self._context.copy().run, [self._draw], {"apart": True}
        )
        self._timer.daemon = True
        self._timer.start()

    def cancel(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _draw(self, apart: bool) -> None:
        # The view has already said what is wrong with a chart that cannot be made.
        with _ONE_AT_A_TIME, suppress(Exception):
            chart, lines = self._picture()
            words = "\n".join([*lines, chart.subtitle])
            spec = standalone(chart, _WIDTH)
            spec["title"] = heading(chart.title, words, spec["width"])
            if (written := json.dumps(spec)) != self._drawn:
                image = png(spec, _DPI, apart=apart)
                picture = {"image/png": image, "text/plain": f"{chart.title}\n{words}"}
                self._handle.update(picture, metadata=self._metadata, raw=True)
                self._drawn = written


def _is_interactive() -> bool:
    """nbconvert and its like take no input, and end the kernel with the last cell."""
    shell: Any = get_ipython()
    return bool(shell.kernel.get_parent("shell").get("content", {}).get("allow_stdin", True))
