"""Background work makes way for a new widget's first view, and is then done all the same."""

import threading

import pytest

import splitlight_widgets as sl
from splitlight_widgets.shards.progress import Stopped, stop_if_unwanted
from splitlight_widgets.widgets.shared.background import when_free


def test_work_stops_while_a_widget_is_built_and_begins_again(small, monkeypatch):
    happened, began, stopped = [], threading.Event(), threading.Event()

    def work():
        happened.append("began")
        began.set()
        try:
            while not stopped.wait(0.01):
                stop_if_unwanted()
        finally:
            stopped.set()

    def take(*arguments, original=sl.CollisionViewer._take):
        assert stopped.wait(30)
        happened.append("built")
        return original(*arguments)

    thread = threading.Thread(target=when_free, args=(work, threading.Event()), daemon=True)
    thread.start()
    assert began.wait(30)
    monkeypatch.setattr(sl.CollisionViewer, "_take", take)
    sl.CollisionViewer(small).close()
    thread.join(30)
    assert happened == ["began", "built", "began"]


def test_unwanted_work_is_not_begun_again():
    unwanted, tries = threading.Event(), []

    def work():
        tries.append(1)
        unwanted.set()
        stop_if_unwanted()

    with pytest.raises(Stopped):
        when_free(work, unwanted)
    assert tries == [1]
