"""How far a long pass over the shards has come, and whether it is still wanted."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

Listener = Callable[[str, float | None], None]

PATIENCE_SECONDS, SECONDS_BETWEEN = 1.0, 0.2
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
_unwanted: ContextVar[threading.Event | None] = ContextVar("unwanted", default=None)


class Stopped(BaseException):
    """Nobody waits for this work any more. It is no Exception, so that no model swallows it."""


@contextmanager
def until(unwanted: threading.Event) -> Iterator[None]:
    """Within the block, no pass begins once the event is set."""
    token = _unwanted.set(unwanted)
    try:
        yield
    finally:
        _unwanted.reset(token)


def stop_if_unwanted() -> None:
    if (unwanted := _unwanted.get()) and unwanted.is_set():
        raise Stopped


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Within the block, progress goes to the listener instead of a bar of its own."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def progress() -> Iterator[Listener]:
    """Yields a function that takes words and the share done. Quick work shows nothing."""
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
    """Show a bar of text. A notebook would go on asking for a widget's bar after it has closed."""
    from tqdm import tqdm

    stream = sys.stdout if "ipykernel" in sys.modules else sys.stderr  # Notebooks tint stderr red.
    with tqdm(total=1, bar_format="{desc} {bar:24} {elapsed}", leave=False, file=stream) as bar:

        def show(text: str, share: float | None) -> None:
            bar.n = share or 0
            bar.set_description_str(text)

        yield show
