"""This module reports the progress of long passes over shards, and stops unwanted work."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Protocol

Listener = Callable[[str, float | None], None]


class Signal(Protocol):
    """A signal is anything that is set like a ``threading.Event``."""

    def is_set(self) -> bool: ...


PATIENCE_SECONDS, SECONDS_BETWEEN = 1.0, 0.2
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
_unwanted: ContextVar[Signal | None] = ContextVar("unwanted", default=None)


class Stopped(BaseException):
    """The work was stopped because nobody is waiting for it.

    This does not derive from ``Exception``, so that no model's error handling swallows it.
    """


@contextmanager
def until(unwanted: Signal) -> Iterator[None]:
    """Within the block, raise ``Stopped`` at the next pass or report once the event is set."""
    token = _unwanted.set(unwanted)
    try:
        yield
    finally:
        _unwanted.reset(token)


def stop_if_unwanted() -> None:
    """Raise ``Stopped`` if the event of the enclosing ``until`` block is set."""
    if (unwanted := _unwanted.get()) and unwanted.is_set():
        raise Stopped


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Within the block, send progress to the listener instead of drawing a bar."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def progress() -> Iterator[Listener]:
    """Yield a function that reports a description and the share of the work that is done.

    Nothing is shown for the first ``PATIENCE_SECONDS``, so quick work stays silent.
    """
    due, listener = time.monotonic() + PATIENCE_SECONDS, _listener.get()
    with ExitStack() as stack:

        def report(text: str, share: float | None) -> None:
            nonlocal due, listener
            stop_if_unwanted()
            if (now := time.monotonic()) >= due:
                due = now + SECONDS_BETWEEN
                listener = listener or stack.enter_context(_bar())
                listener(text, share)

        yield report


@contextmanager
def _bar() -> Iterator[Listener]:
    """Yield a listener that draws a progress bar as text.

    The bar is not a widget, because a notebook would go on asking for one after it has closed.
    """
    from tqdm import tqdm

    stream = sys.stdout if "ipykernel" in sys.modules else sys.stderr  # Notebooks tint stderr red.
    with tqdm(total=1, bar_format="{desc} {bar:24} {elapsed}", leave=False, file=stream) as bar:

        def show(text: str, share: float | None) -> None:
            bar.n = share or 0
            bar.set_description_str(text)

        yield show
