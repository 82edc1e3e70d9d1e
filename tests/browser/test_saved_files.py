"""Saved figures and reports, as a browser shows them."""

import subprocess
from base64 import b64decode
from contextlib import closing

import pandas as pd
import pytest
from figures import all_charts, words
from lab import PANEL, button, tab, tab_labels
from logs import ODD
from playwright.sync_api import expect

import splitlight_widgets as sl
from splitlight_widgets.render.drawing.theme import SERIES_COLOURS

pytestmark = pytest.mark.browser

VIEWS_WORDS = """figure => [...figure.querySelectorAll(
    '.sl-figure-title, figcaption .sl-muted, .sl-handle span, svg.marks .role-axis-title text,'
    + '.role-legend-label text, .role-mark text')].map((part) => part.textContent)"""


VIEWS_COLOURS = """figure => [...figure.querySelectorAll('.role-mark path')]
    .flatMap((mark) => [mark.getAttribute('fill'), mark.getAttribute('stroke')])"""


def test_every_figure_is_saved_with_the_words_colours_and_shading_of_its_view(notebook):
    book = notebook(
        "log = sl.preprocess(log, sample_users=400); "
        "early = sl.preprocess(log, end='2023-01-01'); logs = {'early': early, 'all': log}",
        "w0 = sl.DatasetProfiler(logs, selection=('2023-03-01', '2023-09-01'), still=False); w0",
        "w1 = sl.CollisionViewer(logs, selected_user=log.to_pandas().user_id[0], still=False); w1",
        "w2 = sl.SplitComparer(log, still=False); w2",
        "w3 = sl.ShuffleExperiment(log, ['popularity', 'markov'], seeds=2, still=False).run(); w3",
        height=5000,
    )
    seen, file = set(), book.path.with_suffix(".svg")
    for number in range(4):
        view = book.widget(number)
        for label in tab_labels(view):
            tab(view, label)
            book.settle()
            for figure in view.locator(".sl-figure").all():
                if (name := (number, figure.get_attribute("data-chart"))) in seen:
                    continue
                seen.add(name)
                asked = {"chart": name[1], "format": "svg"}
                book.python(f"_ = open({file.name!r}, 'wb').write(w{number}._file({asked}))")
                svg, text = file.read_text(), words(file)
                assert [
                    w for w in figure.evaluate(VIEWS_WORDS) if w.strip("…") not in text
                ] == [], name
                colours = set(figure.evaluate(VIEWS_COLOURS)) & set(SERIES_COLOURS[:5])
                assert colours == {colour for colour in SERIES_COLOURS[:5] if colour in svg}, name
                shades = figure.locator(".sl-held-out, .sl-range").count()
                assert svg.count('opacity="0.13"') == shades, name
    assert len(seen) > 30

    view = book.widget(0)
    tab(view, "Summary")
    view.get_by_label("Download all metrics").click()
    with book.page.expect_download() as download:
        button(view, "CSV").filter(visible=True).click()
    labels = view.locator(".sl-matrix .sl-term").all_text_contents()
    assert pd.read_csv(download.value.path())["label"].unique().tolist() == ["Verdict", *labels]


def test_no_label_is_cut_or_covered_in_one_column_of_a_paper(browser, sample, small, tmp_path):
    """A browser has 4 pixels to 3 points. Labels may meet by 1 pt across and 3 pt down."""
    faults = """() => {
        const frame = document.querySelector("svg").getBoundingClientRect();
        const texts = [...document.querySelectorAll("text")]
            .filter((text) => text.textContent && text.checkVisibility({ opacityProperty: true }))
            .map((text) => [text.textContent, text.getBoundingClientRect()]);
        const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 4 / 3
            && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 4;
        const bad = texts.filter(([, box]) => box.left < frame.left - 1
            || box.right > frame.right + 1 || texts.some(([, b]) => b !== box && meet(box, b)));
        return [Math.round((frame.width * 72) / 96), ...bad.map(([words]) => words)];
    }"""
    experiment = sl.ShuffleExperiment(sample, ["popularity", "markov"], seeds=2).run()
    page, found = browser.new_page(), {}
    for chart in (*all_charts(sample, measured=small), *experiment.charts.values()):
        page.goto(chart.save(tmp_path / "chart.svg", width=240).as_uri())
        if (seen := page.evaluate(faults)) != [240]:
            found[chart.title] = seen
    page.close()
    assert found == {}


def test_html_reads_offline_and_without_scripts(audit, browser, tmp_path):
    path = audit[0].save(tmp_path / "a.html")
    page, asked = browser.new_page(java_script_enabled=False, offline=True), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(path.as_uri())
    assert page.locator("h1").inner_text() == f"Audit of {ODD}"
    assert page.locator("script, a, img:not([src^='data:'])").count() == 0
    heights = [image.bounding_box()["height"] for image in page.locator("img").all()]
    assert len(heights) == 14
    assert min(heights) > 80
    assert [url for url in asked if not url.startswith("data:")] == [path.as_uri()]
    page.close()


def test_the_html_report_prints_whole_on_a4(audit, browser, tmp_path):
    report, *_, experiment = audit
    with closing(browser.new_page()) as page:
        page.goto(report.save(tmp_path / "a.html").as_uri())
        page.pdf(path=tmp_path / "a.pdf", format="A4")
        last_cells = page.locator("tr > :last-child:not(:first-child)").all_inner_texts()
    printed = subprocess.check_output(["pdftotext", "-raw", tmp_path / "a.pdf", "-"], text=True)
    intervals = experiment.tables["summary"].to_pandas()["95% CI"]
    wanted = [word for cell in (*last_cells, *intervals) for word in cell.split()]
    wanted = [word for word in wanted if word != "坂"]  # the machine may have no font for it
    assert len(wanted) > 100
    assert [word for word in wanted if word not in "".join(printed.split())] == []


@pytest.fixture(scope="module")
def report_of_protocols(small, tmp_path_factory):
    """Its charts of protocols are taller than a page, and its names are longer than a phone."""
    grid = sl.protocols(small, quantile=[0.8, 0.9], k=[1, 5, 10, 20], negatives=[None, 20])
    experiment = sl.run_experiment(grid, ["popularity", "markov"], [], 1)
    splits = {"leave_one_out_with_a_name_that_has_no_place_to_break_at": sl.leave_one_out(small)}
    report = sl.report(small, splits, experiment, impact=False)
    return report.save(tmp_path_factory.mktemp("protocols") / "a.html")


def test_the_html_report_is_no_wider_than_a_phone(report_of_protocols, browser):
    with closing(browser.new_page()) as page:
        page.goto(report_of_protocols.as_uri())
        for width in (320, 390):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") == width


def test_no_figure_is_taller_than_a_printed_page(report_of_protocols, browser):
    """A4 with margins of an inch leaves 602 by 930 pixels."""
    with closing(browser.new_page(viewport={"width": 602, "height": 930})) as page:
        page.emulate_media(media="print")
        page.goto(report_of_protocols.as_uri())
        heights = [figure.bounding_box()["height"] for figure in page.locator("figure").all()]
        shrunk = "images => images.filter((image) => image.height < image.naturalHeight).length"
        assert max(heights) <= 930
        assert page.locator("img").evaluate_all(shrunk) == 0
        parts = page.locator("img[alt*='by condition']").all()
        svgs = [b64decode(part.get_attribute("src").partition(",")[2]).decode() for part in parts]
    assert len(svgs) > 1
    assert sum(svg.count(">original<") for svg in svgs) == 16 * 2  # Each protocol has two models.


def test_a_saved_table_has_the_columns_and_the_latex_of_its_view(notebook):
    book = notebook(
        "split = sl.leave_one_out(sl.preprocess(log, sample_users=300))",
        "w = sl.ScoreViewer(sl.evaluate(split, 'markov', k=[5, 10]), still=False); w",
    )
    view, file = book.widget(), book.path.with_suffix(".tex")
    for name in ("Results", "Slices", "Differences"):
        tab(view, name)
        header = view.get_by_role("table", name=name).locator("thead th")
        expect(header.first).to_be_visible()
        table = f"w.tables[{name.lower()!r}]"
        assert book.value(f"list({table}.to_pandas())") == str(header.all_text_contents())
    view.get_by_label("Copy Differences").click()
    button(view, "Wide LaTeX").filter(visible=True).click()
    expect(view.get_by_text("Copied as Wide LaTeX")).to_be_visible()
    book.python(f"{table}.save({file.name!r}, width=500)")
    assert book.page.evaluate("navigator.clipboard.readText()") + "\n" == file.read_text()


def test_the_picture_follows_the_view(notebook):
    book = notebook("w = sl.CollisionViewer(log); w")
    button(book.widget(), "day").click()
    outputs = f"JSON.stringify({PANEL}.model.cells.get(1).toJSON().outputs)"
    book.page.wait_for_function(f"{outputs}.includes('floored to the day')")
