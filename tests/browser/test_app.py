"""The file chooser and the app, in a browser."""

import json
import subprocess
import sys
import time
import urllib.error
import urllib.request
import zipfile
from pathlib import Path

import pytest
from lab import LATE_START, button, chart, tab, type_into
from playwright.sync_api import expect
from servers import printed_url, wait_until_serving

import splitlight_widgets as sl

pytestmark = pytest.mark.browser


def test_choosing_and_copying_a_table_in_a_notebook(notebook, sample):
    book = notebook("w = sl.DatasetProfiler(); w")
    view = book.widget()
    view.get_by_role("button", name="sample.parquet").click()
    expect(view.get_by_role("table", name="Preview")).to_contain_text("item_id")
    button(view, "Open").click()
    expect(view).to_contain_text("Dataset profile")
    assert book.value("len(w.selected)") == str(len(sample))
    view.get_by_text("All metrics").click()
    for form, line in [
        ("LaTeX", "Users & 3,500 \\\\"),
        ("Markdown", "| Users | 3,500 |"),
        ("CSV", 'Users,"3,500"'),
    ]:
        view.get_by_label("Copy the metrics").click()
        button(view, form).click()
        expect(view.get_by_text(f"Copied as {form}")).to_be_visible()
        assert line in book.page.evaluate("navigator.clipboard.readText()").splitlines()
    expect(view.get_by_text("Copied")).to_have_css("opacity", "0")
    view.get_by_text("All metrics").click()
    expect(view.get_by_text("Copied")).to_have_count(0)


@pytest.fixture(scope="module")
def address(root):
    printed = root.parent / "app.log"
    command = [Path(sys.executable).with_name("splitlight"), "app", root, "--no-browser"]
    with printed.open("w") as log, subprocess.Popen(command, stdout=log, stderr=log) as server:
        try:
            pattern = r"http://\S+token=\w+"
            yield wait_until_serving(server, printed, lambda: printed_url(printed, pattern))
        finally:
            server.terminate()


def test_the_app_is_on_loopback_and_needs_its_token(address):
    assert address.startswith("http://127.0.0.1:")
    home, token = address.split("?")
    assert "/login?" in urllib.request.urlopen(home).url
    for url in (f"{home}api/kernels/a-b-c-d-e", f"{home}voila/files/events.csv?{token}"):
        with pytest.raises(urllib.error.HTTPError, match="403"):
            urllib.request.urlopen(url)


def test_a_reload_or_leaving_the_page_ends_its_kernel(address, browser):
    home, token = address.split("?")

    def kernel_of_the_page():
        expect(page.get_by_text("Choose data")).to_be_visible()
        return json.loads(page.locator("#jupyter-config-data").text_content())["kernelId"]

    def is_running(kernel):
        return page.request.get(f"{home}api/kernels/{kernel}?{token}").status != 404

    def wait_until_ended(kernel):
        deadline = time.monotonic() + 20
        while is_running(kernel):
            assert time.monotonic() < deadline, "The kernel is still running."
            time.sleep(0.1)

    with browser.new_context() as context:
        page = context.new_page()
        page.goto(address)
        first = kernel_of_the_page()
        page.reload()
        second = kernel_of_the_page()
        wait_until_ended(first)
        assert is_running(second)
        page.goto("about:blank")
        wait_until_ended(second)


def test_from_choosing_a_file_to_the_report_in_two_tabs(address, browser, sample):
    context, problems = browser.new_context(), []
    first, second = context.new_page(), context.new_page()
    for page in (first, second):
        page.on("pageerror", lambda e: str(e) == LATE_START or problems.append(str(e)))
        page.on("requestfailed", lambda r: r.failure == "csp" or problems.append(r.url))
        page.on("response", lambda r: "//127.0.0.1:" in r.url or problems.append(r.url))
        page.goto(address)
    first.get_by_role("button", name="events.csv").click()
    expect(button(first, "Open")).to_be_disabled()
    first.get_by_label("user", exact=True).select_option(label="who")
    expect(button(first, "Open")).to_be_enabled()
    type_into(first, "Least events per user and item", "5")
    button(first, "Open").click()
    expect(first.get_by_text("raw · preprocessed")).to_be_visible()

    expect(second.get_by_text("Choose data")).to_be_visible()
    expect(second.get_by_role("table")).to_have_count(0)
    second.get_by_role("button", name="Shop/").click()
    button(second, "Open all its splits").click()
    expect(second.get_by_text("gts · loo")).to_be_visible()
    expect(first.get_by_text("gts")).to_have_count(0)

    button(first, "Collisions").click()
    expect(chart(first, "collisions").locator("svg.marks")).to_be_visible()
    button(first, "Splits").click()
    tab(first, "Leakage")
    expect(chart(first, "future_events").locator("svg.marks")).to_be_visible()
    button(first, "Scores").click()
    expect(first.locator(".sl-conclusion")).to_contain_text("scores NDCG@10")
    expect(first.get_by_label("Add lists")).to_be_visible()
    button(first, "Experiment").click()
    button(first, "Start").click()
    expect(button(first, "Start")).to_be_disabled()

    def report(page, form):
        page.get_by_label("Download the report").click()
        with page.expect_download(timeout=90_000) as download:
            button(page, form).first.click()
        return download.value.path()

    ours = sl.read_report(report(first, "JSON"))._facts
    assert ours["log"]["recipe"].startswith("log = sl.read('events.csv', user=0)")
    events = ours["log"]["metrics"]["interactions"]["value"]
    assert events == len(sl.preprocess(sample, min_user=5, min_item=5))
    assert [split["name"] for split in ours["splits"]] == ["leave-one-out", "global time"]
    assert "order matters" in ours["experiment"]["conclusion"]
    theirs = zipfile.ZipFile(report(second, "Markdown")).read("audit.md").decode()
    assert "Split gts" in theirs
    assert "events.csv" not in theirs

    button(first, "Other data").click()
    expect(first.get_by_role("alert")).to_contain_text("discards the experiment's 30 finished runs")
    button(first, "Keep working").click()
    expect(first.get_by_role("alert")).to_have_count(0)
    expect(first.locator(".sl-conclusion")).to_contain_text("order matters")
    button(first, "Other data").click()
    button(first, "Discard them").click()
    expect(first.get_by_text("Choose data")).to_be_visible()

    button(second, "Other data").click()
    button(second, "data").click()
    second.get_by_role("button", name="small.parquet").click()
    button(second, "Open").click()
    expect(second.locator(".sl-card").first).to_contain_text("1,234")
    assert problems == []
    context.close()


@pytest.fixture
def play_counts(root, sample):
    """Put a log whose times are counts into the shared folder, for one test only."""
    rows = sl.preprocess(sample, sample_users=300).to_pandas()[["user_id", "item_id"]]
    path = root / "plays.csv"
    rows.assign(timestamp=rows.index % 97).to_csv(path, index=False)
    yield path
    path.unlink()


def test_the_app_offers_to_read_counts_untimed_and_marks_outdated_runs(
    address, browser, play_counts
):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(address)
        page.get_by_role("button", name=play_counts.name).click()
        button(page, "Open").click()
        expect(page.get_by_text("depend on the clock are withheld")).to_be_visible()
        expect(page.locator(".sl-verdicts")).not_to_contain_text("time=False")
        button(page, "Read without times").click()
        expect(page.get_by_text("that need a clock are left out")).to_be_visible()
        expect(button(page, "Fix").first).to_be_visible()
        expect(page.locator(".sl-remedy code")).to_have_count(0)

        button(page, "Splits").click()
        expect(button(page, "Remove")).to_be_visible()
        button(page, "Experiment").click()
        button(page, "Start").click()
        expect(page.locator(".sl-conclusion")).to_contain_text("Shuffling")
        button(page, "Splits").click()
        button(page, "Remove").click()
        expect(button(page, "Remove")).to_be_disabled()
        button(page, "Experiment").click()
        expect(page.get_by_text("These results are outdated")).to_be_visible()
        button(page, "Run again").click()
        expect(page.get_by_text("These results are outdated")).to_have_count(0)
        expect(page.locator(".sl-conclusion")).to_contain_text("of markov by")
