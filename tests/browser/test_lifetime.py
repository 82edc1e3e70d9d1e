"""Views through reloads, restarts and closing, and in each front end."""

import subprocess
import sys

import nbformat
import pytest
from lab import PANEL, button, chart, tab
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

ALL_THREE = ["sl.DatasetProfiler(log)", "sl.CollisionViewer(log)", "sl.SplitComparer(log)"]
STALL_RESTORING = """
WebSocket = class extends WebSocket {
    constructor(...given) {
        super(...given);
        this.addEventListener("message", ({ data }) => {
            const end = Date.now() + 2100 * (data.byteLength > 1e6);
            while (Date.now() < end);
        });
    }
};
"""
LATE = """
class Late(sl.CollisionViewer):
    _esm = "await new Promise(go => setTimeout(go, 2500));" + sl.CollisionViewer._esm
"""
LONG_PASS = """
from unittest.mock import patch
from splitlight_widgets.shards import progress
with patch.object(progress, "PATIENCE_SECONDS", 0), progress.progress() as report:
    report("Halfway", 0.5)
"""


def test_a_widget_that_starts_late_catches_up_and_goes_on_working(notebook):
    book = notebook(LATE, "w = Late(log, still=False); w.seed = 7; w")
    view = book.widget()
    expect(chart(view, "collisions")).to_contain_text("seed 7")
    button(view, "Resample").click()
    expect(chart(view, "collisions")).to_contain_text("seed 8")


@pytest.mark.release
def test_fifty_widgets_survive_a_slow_reload_and_close_without_a_trace(notebook):
    small = "log = sl.preprocess(log, sample_users=200)"
    cells = [f"w{n} = {ALL_THREE[n % 3][:-1]}, still=False); w{n}" for n in range(50)]
    book = notebook(small, *cells, own_page=True)
    changes = [
        ("selection = ('2023-01-01', '2023-02-01')", "Only 2023-01-01"),
        ("seed = 7", "seed 7"),
        ("tab = 'subsets'", "Subsets over time"),
    ]

    def updated(n):
        book.page.evaluate(f"{PANEL}.content.scrollToItem({n + 2}, 'start')")
        view = book.page.locator(".jp-Cell", has_text=f"w{n} = ").locator(".sl-root")
        expect(view).to_be_visible(timeout=90_000)
        change, words = changes[n % 3]
        book.python(f"w{n}.{change}")
        expect(view).to_contain_text(words)
        return view

    updated(49)
    book.page.add_init_script(STALL_RESTORING)
    book.reload()
    for n in range(0, 50, 7):
        updated(n)
    assert not book.page.evaluate(f"{PANEL}.model.dirty")
    button(updated(47), "validation").click()
    book.settle()
    assert book.value("w47.stage") == "validation"

    book.python("for n in range(50): globals()[f'w{n}'].close()")
    expect(book.page.locator(".sl-root")).to_have_count(0)
    book.python("from ipywidgets.widgets.widget import _instances")
    assert book.value("*sorted(type(w).__name__ for w in _instances.values())") == "Layout Runtime"


@pytest.mark.parametrize(
    "options", [{}, {"lab": False, "own_page": True}], ids=["Lab", "Notebook 7"]
)
def test_a_view_says_when_its_kernel_has_restarted(notebook, options):
    book = notebook("w = sl.CollisionViewer(log); w", **options)
    view = book.widget()
    book.page.evaluate(f"{PANEL}.sessionContext.restartKernel()")
    expect(view.get_by_role("alert")).to_contain_text("This view has no kernel")
    book.run_all()
    expect(view.get_by_role("alert")).to_have_count(0)
    button(view, "Resample").click()
    expect(chart(view, "collisions")).to_contain_text("seed 1")
    expect(book.page.locator(".jp-OutputArea img").filter(visible=True)).to_have_count(0)
    tab(view, "Interval table")
    assert book.value("w.tab") == "intervals"


def test_a_picture_stands_in_once_the_view_is_gone(notebook):
    cells = "log = sl.preprocess(log, sample_users=200)", *ALL_THREE
    book = notebook(*cells, "sl.SplitComparer(log, still=False)", height=5000, own_page=True)
    book.widget(3)
    pictures = book.page.locator(".jp-OutputArea img")
    expect(pictures).to_have_count(3)
    expect(pictures.filter(visible=True)).to_have_count(0)
    book.command("docmanager:save")
    book.page.evaluate(f"{PANEL}.sessionContext.restartKernel()")
    book.reload()
    expect(pictures.filter(visible=True)).to_have_count(3)

    command = [sys.executable, "-m", "nbconvert", "--to=html", "--stdout", str(book.path)]
    assert subprocess.check_output(command, text=True).count('src="data:image/png') == 3


def test_after_a_reload_the_picture_follows_and_a_finished_bar_stays_gone(notebook):
    cells = "w = sl.CollisionViewer(log); w", "sl.CollisionViewer(log, seed=7)", LONG_PASS
    book = notebook(*cells, height=3000, own_page=True)
    pictures = book.page.locator(".jp-OutputArea img")
    expect(pictures).to_have_count(2)
    before = [picture.get_attribute("src") for picture in pictures.all()]
    book.reload()
    button(book.widget(), "day").click()
    expect(pictures.first).not_to_have_attribute("src", before[0])
    expect(pictures.last).to_have_attribute("src", before[1])
    expect(pictures.filter(visible=True)).to_have_count(0)
    assert book.page.locator(".jp-Cell").last.locator(".jp-OutputArea").inner_text().strip() == ""

    book.command("docmanager:save")
    _, view, _, bar = nbformat.read(book.path, 4).cells
    assert "floored to the day" in view.outputs[-1].data["text/plain"]
    assert "widget-view" not in str(bar.outputs)
