"""The file chooser, as its kernel side answers."""

import json
import re
from pathlib import Path

import pytest

import splitlight_widgets as sl
from splitlight_widgets.widgets import app

WIDGETS = ["DatasetProfiler", "CollisionViewer", "SplitComparer", "ShuffleExperiment"]


def choose(widget, **choice):
    widget.set_state({"_choice": choice, "_asked": widget._answered + 1})
    return widget


@pytest.mark.parametrize("name", WIDGETS)
@pytest.mark.parametrize("source", ["small.parquet", "Shop", "Shop/loo"])
def test_a_widget_without_data_becomes_one_with(name, source, root, monkeypatch):
    monkeypatch.chdir(root)
    tab = [tab for tab in getattr(sl, name).tab.values if tab != "kinds"][-1]
    widget = getattr(sl, name)(tab=tab)
    with pytest.raises(sl.DataError, match="no data yet"):
        widget.charts  # noqa: B018
    choose(widget, source=source, open=True)
    assert (widget._error, widget._view, widget.tab) == (
        "",
        widget._kind,
        tab,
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
        {"source": "events.csv", "options": {"time": "../secret.csv"}, "open": True},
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


def test_a_page_that_fails_says_why_and_the_others_come_back(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tiny.csv").write_text("1,2,1600000000\n")
    bar, below = app.page(str(tmp_path)).children
    choose(bar, source="tiny.csv", open=True)
    bar.set_state({"tab": "experiment", "_asked": 9})
    assert ("nothing to learn" in bar._error, below.children) == (True, ())
    bar.set_state({"tab": "profile", "_asked": 10})
    assert (bar._error, below.children[0]._view) == ("", "profiler")
