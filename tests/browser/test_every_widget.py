"""What every widget does, in real JupyterLab."""

import re
import subprocess

import pytest
from lab import PANEL, button, chart, tab, tab_labels
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

INKS = {"light": "#1f2328", "dark": "#e8ebef"}
FILLS = "texts => texts.map((text) => text.getAttribute('fill'))"


def content(path, ending):
    """A PDF lists its fonts in no fixed order, so its pixels and its text stand for it."""
    if ending != "pdf":
        return path.read_bytes()
    commands = ["pdftoppm", "-r", "150", path], ["pdftotext", path, "-"]
    return [subprocess.check_output(command) for command in commands]


def test_downloads_are_the_files_that_save_writes(notebook):
    book = notebook("w = sl.CollisionViewer(log, still=False); w")
    figure = chart(book.widget(), "collisions")
    for ending in ("pdf", "svg", "png", "csv", "html"):
        figure.get_by_title("Download").click()
        with book.page.expect_download() as download:
            button(figure, ending.upper()).click()
        assert download.value.suggested_filename == f"collisions.{ending}"
        book.python(f"w.charts['collisions'].save('saved.{ending}')")
        saved = book.path.with_name(f"saved.{ending}")
        assert content(download.value.path(), ending) == content(saved, ending)
    offline = book.page.context.browser.new_page(offline=True)
    offline.goto(saved.as_uri())
    expect(offline.locator("svg.marks")).to_contain_text("Timestamp collisions")
    offline.close()


def test_every_tab_fits_700_pixels_and_passes_axe_in_both_themes(notebook):
    few = "log = sl.read(log.to_pandas().query('user_id < 600'))"  # whose impacts come quickly
    two = "logs = {'raw': log, 'preprocessed': sl.preprocess(log, min_user=5)}"
    book = notebook(
        f"{few}; {two}",
        "sl.DatasetProfiler(logs, still=False)",
        "sl.CollisionViewer(logs, selected_user=1, still=False)",
        "sl.SplitComparer(log, still=False)",
        "sl.ShuffleExperiment(log, ['popularity', 'markov'], seeds=2, still=False).run()",
        "sl.DatasetProfiler()",
        width=880,
        height=5500,
    )
    spilling = """root => [...root.querySelectorAll('button, input, td, figure, svg.marks text')]
        .filter((part) => part.checkVisibility({ opacityProperty: true }))
        .filter((part) => {
            const frame = (part.ownerSVGElement ?? root).getBoundingClientRect();
            const { left, right, width } = part.getBoundingClientRect();
            return width && (left < frame.left - 1 || right > frame.right + 1);
        }).map((part) => part.textContent)"""
    chooser = book.widget(4)
    chooser.get_by_role("button", name="sample.parquet").click()
    expect(chooser).to_contain_text("The columns are set.")
    for theme, rule in (("dark", "color-contrast"), ("light", None)):  # only colours differ
        book.set_theme(theme)
        assert book.violations(chooser, rule) == []
        for number in (3, 0, 1, 2):
            view, inks = book.widget(number), set()
            assert view.bounding_box()["width"] <= 700
            for label in tab_labels(view):
                tab(view, label)
                book.settle()
                assert view.evaluate(spilling) == []
                assert book.violations(view, rule) == []
                inks |= set(view.locator("svg.marks text").evaluate_all(FILLS))
            assert inks & {*INKS.values()} == {INKS[theme]}
    tab(view, "Subsets")
    for statistics in ("Temporal", "Ranges and overlap"):
        button(view, statistics).click()
        book.settle()
        assert view.evaluate(spilling) == []


def test_the_keyboard_reaches_tabs_rows_and_downloads(notebook):
    book = notebook("w = sl.CollisionViewer(log, still=False); w")
    view, keyboard = book.widget(), book.page.keyboard
    view.get_by_label("Find user").focus()
    for key in ("Tab", "Enter", "Tab"):
        keyboard.press(key)
    with book.page.expect_download():
        keyboard.press("Enter")
    for key in ("Tab", "Enter"):
        keyboard.press(key)
    expect(chart(view, "history")).to_be_visible()
    view.get_by_role("tab", selected=True).focus()
    keyboard.press("ArrowRight")
    expect(view.get_by_role("tab", name="Interval table")).to_be_focused()
    assert book.value("w.tab") == "intervals"
    expect(book.page.locator(".jp-Cell")).to_have_count(2)


def test_a_busy_kernel_is_said_and_does_not_block_local_controls(notebook):
    book = notebook("w = sl.DatasetProfiler(log, still=False); w")
    view = book.widget()
    flag = book.path.with_suffix(".go")
    wait = f"import os, time\nwhile not os.path.exists('{flag.name}'): time.sleep(0.05)"
    book.page.evaluate(
        f"code => {{ {PANEL}.sessionContext.session.kernel.requestExecute({{ code }}) }}", wait
    )
    tab(view, "Distributions")
    view.get_by_label("Percent").check()
    expect(view).to_contain_text("Share of users")
    tab(view, "Timeline")
    view.get_by_label("Granularity").select_option("year")
    expect(view.get_by_role("status")).to_have_text("Waiting for the kernel…")
    flag.touch()
    expect(view).to_contain_text("Events per year")


def test_slow_reading_shows_progress_and_a_failure_shows_in_words(notebook):
    slow = """
import os, time, pyarrow as pa
class Slow:
    def __arrow_c_stream__(self, requested_schema=None):
        while not os.path.exists("read.go"):
            time.sleep(0.05)
        return pa.table(log.to_pandas()).__arrow_c_stream__()
"""
    book = notebook(slow, "w = sl.CollisionViewer(Slow()) if 'again' in dir() else None; w")
    book.python("again = True")
    book.page.evaluate(
        f"{PANEL}.content.activeCellIndex = 2; "
        "void jupyterapp.commands.execute('notebook:run-cell')"
    )
    progress = book.page.get_by_text("Reading the log…")
    expect(progress).to_be_visible()
    book.path.with_name("read.go").touch()
    view = book.widget()
    expect(progress).to_have_count(0)
    book.python("def fail(): raise MemoryError('too big')\nw._build_figure = fail")
    button(view, "Resample").click()
    expect(view.get_by_role("alert")).to_contain_text("MemoryError: too big")


def test_odd_logs_and_markup_in_ids_show_as_text(notebook):
    one = "import pandas as pd; x = '<img src=x>'; "
    one += "one = pd.DataFrame({'user': [x], 'item': [x], 'time': [5]})"
    cells = [
        "sl.DatasetProfiler({x: one})",
        "sl.CollisionViewer({x: one}, selected_user=x)",
        "sl.SplitComparer(one)",
    ]
    book = notebook(one, *cells, height=4000)
    for number in range(3):
        view = book.widget(number)
        for label in tab_labels(view):
            tab(view, label)
            book.settle()
            expect(view).not_to_contain_text(re.compile("NaN|undefined|could not"))
    chart(book.widget(1), "history").locator(".cells_marks path").hover()
    expect(book.page.locator("#sl-tooltip")).to_contain_text("<img src=x>")
    expect(book.page.locator("img[src=x]")).to_have_count(0)


def test_bqplot_figures_and_widgets_compose_in_a_box(notebook):
    box = "import ipywidgets; w = sl.CollisionViewer(log); "
    box += "ipywidgets.VBox([w, *(w.charts[n].to_bqplot() for n in ('collisions', 'zero_gaps'))])"
    book = notebook(box, height=2000)
    expect(chart(book.widget(), "collisions")).to_be_visible()
    dots = book.page.locator(".bqplot .dot")
    expect(dots).to_have_count(int(book.value("len(w.charts['collisions'].data)")))
    bars = book.page.locator(".bqplot rect.bar")
    expect(bars).to_have_count(4)
    widest = "bars => Math.max(...bars.map((bar) => bar.getBoundingClientRect().width))"
    book.page.wait_for_function(f"({widest})([...document.querySelectorAll('rect.bar')]) > 200")
