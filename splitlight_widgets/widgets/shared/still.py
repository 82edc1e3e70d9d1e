"""A still is the picture that takes the place of a view once its kernel is gone."""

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

_WIDTH = 681  # The stylesheet hides a picture of this width when it follows a live view.
_DPI = 108
_SECONDS_TO_SETTLE = 1.0
_ONE_AT_A_TIME = threading.Lock()


class Still:
    """A still keeps a picture of a view up to date, in a notebook output of its own.

    ``picture`` returns the current chart and the lines of text above it.

    A reloaded page has forgotten which output an update is for. So the output's metadata names the
    widget and the display, and ``js/src/follow-picture.ts`` finds the output by those.
    """

    def __init__(self, picture: Picture, widget_id: str) -> None:
        self._picture, self._handle, self._drawn = picture, DisplayHandle(), ""
        self._metadata = {
            "image/png": {"width": _WIDTH},
            "splitlight_widgets": {"widget": widget_id, "display": self._handle.display_id},
        }
        # The context tells the kernel which cell the output belongs to.
        self._context = contextvars.copy_context()
        self._timer: threading.Timer | None = None
        self._handle.display({"text/plain": ""}, metadata=self._metadata, raw=True)
        self.redraw()

    def redraw(self) -> None:
        """Draw the picture again once the view has been at rest for a moment.

        When a program runs the notebook, the picture is drawn at once and the cell waits for it.
        """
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
        """Cancel a redrawing that has not started yet."""
        if self._timer:
            self._timer.cancel()

    def _draw(self, apart: bool) -> None:
        """Update the output if the picture has changed, drawing in a subprocess if ``apart``."""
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
    """Return whether a person runs the notebook, which shows in whether it accepts input.

    nbconvert and similar programs accept no input, and they end the kernel after the last cell.
    """
    shell: Any = get_ipython()
    return bool(shell.kernel.get_parent("shell").get("content", {}).get("allow_stdin", True))
