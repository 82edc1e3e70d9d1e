"""The newest edit wins, however slow or busy the kernel is."""

import re
from contextlib import contextmanager
from datetime import date

import pytest
from lab import PANEL, button, point, tab, type_into
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

KERNEL = f"{PANEL}.sessionContext.session.kernel"
SLOWLY = """
import time
def slowly(widget):
    refresh = widget._refresh
    widget._refresh = lambda *given, **more: (time.sleep(0.35), refresh(*given, **more))
    return widget
"""


def drag(mouse, start, end):
    mouse.move(*start)
    mouse.down()
    mouse.move(*end, steps=4)
    mouse.up()


@contextmanager
def running_cell(book, then="pass"):
    """Keeps the kernel busy during the block. ``then`` is run as the next cell."""
    flag = book.path.with_suffix(".go")
    wait = f"import os, time\nwhile not os.path.exists('{flag.name}'): time.sleep(0.05)"
    run = f"code => {{ {KERNEL}.requestExecute({{ code }}) }}"
    book.page.evaluate(run, wait)
    yield
    book.page.evaluate(run, then)
    flag.touch()
    book.settle()
    flag.unlink()


def test_a_slow_answer_undoes_no_later_edit(notebook):
    book = notebook(SLOWLY, "w = slowly(sl.SplitComparer(log, still=False)); w")
    view, page = book.widget(), book.page
    handle = view.get_by_role("slider", name="Test after")
    x, y = point(handle)
    drag(page.mouse, (x, y), (x - 150, y))
    for box in ("items", "users"):
        view.get_by_label(box, exact=True).check()
        page.wait_for_timeout(300)
    dragged = date.fromisoformat(handle.get_attribute("aria-valuetext"))
    for _ in range(10):
        handle.press("ArrowLeft")
        page.wait_for_timeout(100)
    book.settle()
    assert (dragged - date.fromisoformat(handle.get_attribute("aria-valuetext"))).days == 10
    assert book.value("w.splits['global time'].cutoffs['test'].date()") == handle.get_attribute(
        "aria-valuetext"
    )
    for box in ("items", "users"):
        expect(view.get_by_label(box, exact=True)).to_be_checked()
        assert book.value(f"w.designs[1]['drop_cold_{box}']") == "True"

    tab(view, "Rows")
    book.python("w.selected_split = 'leave-one-out'")
    book.settle()
    with running_cell(book):
        for _ in range(3):
            button(view, "Next").click()
    assert book.value("w.page") == "4"


def test_the_next_cell_reads_the_last_of_the_edits_made_during_a_running_one(notebook):
    book = notebook(
        "w = sl.DatasetProfiler(log, tab='timeline', still=False); w",
        "e = sl.ShuffleExperiment(log, seeds=1, still=False); e",
        height=2400,
    )
    view, experiment = book.widget(), book.widget(1)
    strip = view.locator(".sl-brush")
    with running_cell(book, "read = w.selection[0].date(); runs = e.runs['model'].nunique()"):
        drag(book.page.mouse, point(strip, 0.2), point(strip, 0.3))
        drag(book.page.mouse, point(strip, 0.7), point(strip, 0.8))
        shown = view.get_by_label("From", exact=True).input_value()
        for box in ("popularity", "itemknn", "Mask seen items"):
            experiment.get_by_label(box, exact=True).check()
    assert re.match("2023-0[456]", shown)
    assert book.value("read, w.selection[0].date(), runs") == f"{shown} {shown} 3"
    expect(experiment.get_by_label("Mask seen items")).to_be_checked()


AS_IF_LARGE = """
from unittest.mock import patch
with patch("splitlight_widgets.widgets.shared.audit_widget._LARGE_ROWS", 10):
    p = sl.DatasetProfiler(log, tab="timeline", still=False)
    c = sl.SplitComparer(log, tab="subsets", still=False)
build = p._build_timeline
def endless():
    is_endless = p.selection[1].month == 2
    while is_endless:
        log._shards.reduce(len)
    return build()
p._build_timeline = endless
"""


def test_on_a_large_log_an_edit_ends_older_work_and_costly_tables_wait(notebook):
    book = notebook(AS_IF_LARGE, "p", "c", height=2400)
    profiler, comparer = book.widget(0), book.widget(1)
    type_into(profiler, "Until", "2023-02-01")
    expect(profiler.get_by_role("status")).to_have_text("Computing the timeline…")
    type_into(profiler, "Until", "2023-03-01")
    events = book.value("f'{len(sl.preprocess(log, end=\"2023-03-01\")):,}'")
    expect(profiler.get_by_role("table", name="The selected range")).to_contain_text(events)

    assert book.value("'Median gap' in c._subsets_panel") == "False"
    for statistics, column in (("Temporal", "Median gap"), ("Core", "Density")):
        button(comparer, statistics).click()
        expect(comparer.get_by_role("table", name="Subsets")).to_contain_text(column)
