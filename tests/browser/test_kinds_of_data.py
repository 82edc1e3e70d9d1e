"""Untimed logs, shops and odd split folders, in real JupyterLab."""

import shutil
from pathlib import Path

import pytest
from lab import button, chart, tab, tab_labels
from paths import CASES
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_an_untimed_log_has_only_the_tabs_that_it_can_fill(notebook):
    widgets = ("DatasetProfiler", "CollisionViewer", "SplitComparer")
    path = str(CASES / "sorted_by_item_id.csv")
    book = notebook(*(f"sl.{name}({path!r}, still=False)" for name in widgets), height=3200)
    profiler, viewer, comparer = map(book.widget, range(3))
    assert set(tab_labels(profiler)) == {"Summary", "Distributions", "Repeats", "Impact", "Rows"}
    expect(viewer).to_contain_text("Histories are sorted by item id")
    expect(chart(viewer, "collisions")).to_contain_text("ascending ids")
    assert book.violations(viewer) == []
    expect(comparer.get_by_label("Add a split")).not_to_contain_text("global time")
    for view in (profiler, comparer):
        expect(view).to_contain_text("that need a clock are left out")
        for label in tab_labels(view):
            tab(view, label)
            book.settle()
            expect(view.get_by_role("alert")).to_have_count(0)


def test_designing_a_split_of_baskets_and_purchases(notebook):
    shop = (
        "rows = log.to_pandas()[:9000]; rows['basket'] = rows.index // 3\n"
        "rows['event'] = rows['rating'].gt(3).map({True: 'buy', False: 'view'})"
    )
    cells = "sl.DatasetProfiler(rows, still=False)", "w = sl.SplitComparer(rows, still=False); w"
    book = notebook(shop, *cells, height=2600)
    profiler, comparer = book.widget(0), book.widget(1)
    tab(profiler, "Types and groups")
    expect(chart(profiler, "event_types")).to_contain_text("buy")
    assert book.violations(profiler) == []
    comparer.get_by_label("Hold out").select_option("basket")
    comparer.get_by_label("view", exact=True).uncheck()
    expect(comparer).to_contain_text("Not this design")
    book.settle()
    assert "hold_out='basket', target_events=['buy'])" in book.value("w.code")


def test_mapping_the_columns_of_a_split_folder(notebook, server):
    (folder := Path(server["root_dir"], "odd")).mkdir()
    for name, text in (("train", "1,1,7\n1,2,9\n,3,9"), ("test", "1,3,8")):
        (folder / f"{name}.csv").write_text(f"who,what,plays\n{text}")
    view = notebook("sl.SplitComparer(still=False)").widget()
    view.get_by_role("button", name="odd/").click()
    button(view, "Open this split").click()
    expect(view.locator(".sl-toolbar + [role=alert]")).to_contain_text("Name it with “user”.")
    button(view, "Set columns…").click()
    view.get_by_label("user", exact=True).select_option(label="who")
    view.get_by_label("item", exact=True).select_option(label="what")
    button(view, "Open").click()
    expect(view.locator(".sl-run [role=alert]")).to_contain_text("ticking “Drop invalid rows”")
    view.get_by_label("Drop invalid rows").check()
    button(view, "Open").click()
    expect(view).to_contain_text("Split audit")
    shutil.rmtree(folder)
