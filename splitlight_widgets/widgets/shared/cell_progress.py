"""This module shows progress in a cell's output, for work that no widget is there to show."""

import contextvars
import threading
from html import escape
from typing import Any, Self

from IPython.core.getipython import get_ipython
from IPython.display import DisplayHandle

_PATIENCE_SECONDS = 1.5


def in_notebook() -> bool:
    """Return whether the code runs in an IPython kernel."""
    return hasattr(get_ipython(), "kernel")


class CellProgress:
    """This context manager shows a progress bar if its block takes long, and removes it after."""

    def __init__(self) -> None:
        self._text = "Working"
        self._share: float | None = None
        self._handle: Any = None
        self._lock = threading.Lock()
        # The context tells the kernel which cell the timer's output belongs to.
        self._timer = threading.Timer(
            _PATIENCE_SECONDS, contextvars.copy_context().run, [self._appear]
        )

    def __enter__(self) -> Self:
        if in_notebook():
            self._timer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()
        if self._timer.is_alive():
            self._timer.join()
        if self._handle:
            self._handle.update({}, raw=True)

    def say(self, text: str, share: float | None = None) -> None:
        """Set the bar's text, and the share of the work that is done if that is known."""
        with self._lock:
            self._text, self._share = text, share
            if self._handle:
                self._handle.update(self._bundle(), raw=True)

    def advance(self, detail: str, share: float | None) -> None:
        """Replace the detail after the current step's name, and set the share that is done."""
        self.say(f"{self._text.partition(' · ')[0]} · {detail}", share)

    def _appear(self) -> None:
        with self._lock:
            self._handle = DisplayHandle()
            self._handle.display(self._bundle(), raw=True)

    def _bundle(self) -> dict[str, str]:
        value = "" if self._share is None else f' value="{self._share:.3f}"'
        html = f'<label role="status"><progress{value}></progress> {escape(self._text)}…</label>'
        return {"text/html": html, "text/plain": f"{self._text}…"}
