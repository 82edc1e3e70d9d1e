"""The file chooser, and the app that is built on it."""

import json
import re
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

import splitlight_widgets as sl
from splitlight_widgets.widgets import app

WIDGETS = ["DatasetProfiler", "CollisionViewer", "SplitComparer", "ShuffleExperiment"]


@pytest.fixture(scope="module")
def root(tmp_path_factory, sample):
    """A folder with two logs, a dataset as SplitLight keeps one, and links that lead out."""
    base = tmp_path_factory.mktemp("app")
    folder, rows = base / "data", sample.to_pandas()
    (folder / "Shop").mkdir(parents=True)
    rows.rename(columns={"user_id": "who"}).to_csv(folder / "events.csv", index=False)
    rows[:1234].to_parquet(folder / "small.parquet")
    rows.to_parquet(folder / "Shop" / "raw.parquet")
    for name, split in (("loo", sl.leave_one_out(sample)), ("gts", sl.global_time_split(sample))):
        split.save(folder / "Shop" / name, layout="splitlight")
        (folder / "Shop" / name / "manifest.json").unlink()
    rows.to_csv(base / "secret.csv", index=False)
    (folder / "link.csv").symlink_to(base / "secret.csv")
    (folder / "parts").mkdir()
    (folder / "parts" / "a.csv").symlink_to(base / "secret.csv")
    return folder


def choose(widget, **choice):
    widget.set_state({"_choice": choice, "_asked": widget._answered + 1})
    return widget


@pytest.mark.parametrize("name", WIDGETS)
@pytest.mark.parametrize("source", ["small.parquet", "Shop", "Shop/loo"])
def test_a_widget_without_data_becomes_one_with(name, source, root, monkeypatch):
    monkeypatch.chdir(root)
    widget = getattr(sl, name)(tab=getattr(sl, name).tab.values[-1])
    with pytest.raises(sl.DataError, match="no data yet"):
        widget.charts  # noqa: B018
    choose(widget, source=source, open=True)
    assert (widget._error, widget._view, widget.tab) == (
        "",
        widget._kind,
        widget.traits()["tab"].values[-1],
    )
    assert widget._chart_makers()


@pytest.mark.parametrize(
    "choice",
    [
        {"folder": ".."},
        {"source": "../secret.csv"},
        {"source": "link.csv"},
        {"source": "parts"},
        {"source": "../*.csv", "open": True},
        {"source": "parts", "open": True},
        {"source": "Shop/../../secret.csv", "open": True},
        {"source": "ABSOLUTE", "open": True},
        {"source": ".", "options": {"member": "../secret.csv"}, "open": True},
    ],
)
def test_nothing_outside_the_folder_is_read(choice, root, monkeypatch):
    monkeypatch.chdir(root)
    if choice.get("source") == "ABSOLUTE":
        choice = choice | {"source": str(root.parent / "secret.csv")}
    widget = choose(sl.DatasetProfiler(), **choice)
    assert re.search("is not in data|leads out of data", widget._error)
    listing = json.loads(widget._chooser_panel)
    assert (widget._view, listing["preview"]) == ("chooser", None)
    assert [entry["name"] for entry in listing["entries"]] == [
        "Shop",
        "parts",
        "events.csv",
        "small.parquet",
    ]


@pytest.mark.browser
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
        expect(view.get_by_text("Copied")).to_be_visible()
        assert line in book.page.evaluate("navigator.clipboard.readText()").splitlines()


@pytest.fixture(scope="module")
def address(root):
    printed = root.parent / "app.log"
    command = [Path(sys.executable).with_name("splitlight"), "app", root, "--no-browser"]
    with printed.open("w") as log, subprocess.Popen(command, stdout=log, stderr=log) as server:
        try:
            deadline = time.monotonic() + 60
            while not (found := re.search(r"http://\S+token=\w+", printed.read_text())):
                assert server.poll() is None, printed.read_text()
                assert time.monotonic() < deadline, printed.read_text()
                time.sleep(0.1)
            yield found[0]
        finally:
            server.terminate()


@pytest.mark.browser
def test_the_app_is_on_loopback_and_needs_its_token(address):
    assert address.startswith("http://127.0.0.1:")
    home, token = address.split("?")
    assert "/login?" in urllib.request.urlopen(home).url
    for url in (f"{home}api/kernels/a-b-c-d-e", f"{home}voila/files/events.csv?{token}"):
        with pytest.raises(urllib.error.HTTPError, match="403"):
            urllib.request.urlopen(url)


@pytest.mark.browser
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
    button(first, "Experiment").click()
    button(first, "Start").click()
    expect(button(first, "Start")).to_be_disabled()

    def report(page, form):
        page.get_by_label("Download the report").click()
        with page.expect_download(timeout=90_000) as download:
            button(page, form).first.click()
        return download.value.path()

    ours = sl.read_report(report(first, "JSON")).facts
    assert ours["log"]["recipe"].startswith("log = sl.read('events.csv', user=0)")
    events = ours["log"]["metrics"]["interactions"]["value"]
    assert events == len(sl.preprocess(sample, min_user=5, min_item=5))
    assert [split["name"] for split in ours["splits"]] == ["leave-one-out", "global time"]
    assert "order matters" in ours["experiment"]["conclusion"]
    theirs = zipfile.ZipFile(report(second, "Markdown")).read("audit.md").decode()
    assert "Split gts" in theirs
    assert "events.csv" not in theirs

    button(first, "Other data").click()
    expect(first.get_by_role("alert")).to_contain_text("discards the experiment's 15 finished runs")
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


def test_a_page_that_fails_says_why_and_the_others_come_back(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tiny.csv").write_text("1,2,1600000000\n")
    bar, below = app.page(str(tmp_path)).children
    choose(bar, source="tiny.csv", open=True)
    bar.set_state({"tab": "experiment", "_asked": 9})
    assert ("nothing to learn" in bar._error, below.children) == (True, ())
    bar.set_state({"tab": "profile", "_asked": 10})
    assert (bar._error, below.children[0]._view) == ("", "profiler")
