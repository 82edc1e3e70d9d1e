"""ScoreViewer shows fixed settings at once, while this tunes the baselines in the background."""

import threading
from collections.abc import Callable
from contextlib import suppress

from ..shards.progress import Stopped, listening
from .shared.background import when_free
from .shared.plain_words import in_words


class BackgroundTuning:
    """This does one piece of work at a time in a thread. ``changed`` is called from there.

    ``text`` says how far the work has come, or why it failed.
    """

    def __init__(self, changed: Callable[[], None]) -> None:
        self._changed, self._stopped = changed, threading.Event()
        self._thread: threading.Thread | None = None
        self.subject: object = None
        self.text = ""

    @property
    def running(self) -> bool:
        return bool(self._thread and self._thread.is_alive() and not self._stopped.is_set())

    def start(self, subject: object, work: Callable[[], None]) -> None:
        """Begin the work on a subject, unless it has begun already. Any other work ends."""
        if subject == self.subject:
            return
        self.stop()
        self.subject, self._stopped, self.text = subject, threading.Event(), "Tuning the baselines"
        self._thread = threading.Thread(target=self._work, args=(work, self._stopped), daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self.subject, self.text = None, ""

    def _work(self, work: Callable[[], None], stopped: threading.Event) -> None:
        def advance(text: str, _: float | None) -> None:
            if text != self.text and not stopped.is_set():
                self.text = text
                self._changed()

        with listening(advance), suppress(Stopped):
            try:
                when_free(work, stopped)
                text = ""
            except Exception as error:  # Nobody would see it in this thread.
                text = in_words(error)
            if not stopped.is_set():
                stopped.set()
                self.text = text
                self._changed()
