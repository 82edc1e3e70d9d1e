"""Work in the background makes way while a new widget builds its first view.

The work is stopped and begun again, and not paused, since it may hold locks that the view needs.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from ...shards.progress import Stopped, until

_SECONDS_TO_DRAW = 1.0  # The browser needs the cores for this long after the kernel is done.
_SECONDS_BETWEEN_LOOKS = 0.05
_first_views: list[object] = []  # This has an entry for each view that is being built.
_drawn_at = 0.0


@contextmanager
def first_view() -> Iterator[None]:
    """Keep all background work stopped within the block, and until its view has been drawn."""
    global _drawn_at
    _first_views.append(entry := object())
    try:
        yield
    finally:
        _drawn_at = time.monotonic() + _SECONDS_TO_DRAW
        _first_views.remove(entry)


def when_free(work: Callable[[], None], unwanted: threading.Event) -> None:
    """Do the work while no first view is built. Raise ``Stopped`` once it is ``unwanted``."""
    while not unwanted.is_set():
        if _first_views or time.monotonic() < _drawn_at:
            unwanted.wait(_SECONDS_BETWEEN_LOOKS)
            continue
        with until(_InTheWay(unwanted, _drawn_at)), suppress(Stopped):
            return work()
    raise Stopped


@dataclass(frozen=True)
class _InTheWay:
    """This is set if work is unwanted, or if a first view has begun since ``drawn_at``."""

    unwanted: threading.Event
    drawn_at: float

    def is_set(self) -> bool:
        return self.unwanted.is_set() or bool(_first_views) or _drawn_at != self.drawn_at
