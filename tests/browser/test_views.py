"""Each widget's own view, in real JupyterLab."""

import re

import pytest
from lab import button, chart, point, tab, type_into
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_profiler_cards_charts_and_python_drive_each_other(notebook):
    book = notebook("w = sl.DatasetProfiler(log, still=False); w")
    view = book.widget()
    expect(view).to_contain_text("sorted by item id")
    view.get_by_role("button", name="Item Gini").click()
    expect(view.locator(".sl-explanation")).to_contain_text("Inequality of events per item")
    button(view, "See item popularity →").click()
    expect(chart(view, "item_popularity").locator("svg.marks")).to_contain_text("Item popularity")
    view.get_by_label("Percent").check()
    expect(chart(view, "item_popularity")).to_contain_text("Share of items")
    assert book.value("w.tab, w.distribution, w.percent") == "distributions item_popularity True"

    book.python("w.distribution = 'gaps'; w.log_y = True")
    expect(chart(view, "gaps")).to_contain_text("1 min")
    expect(view.get_by_label("Log y")).to_be_checked()
    book.python("w.tab = 'repeats'")
    expect(view).to_contain_text(book.value("f\"{sl.profile(log).per_row['repeat'].sum():,}\""))


def test_brushing_profiles_a_range(notebook):
    book = notebook("w = sl.DatasetProfiler(log, tab='timeline', still=False); w")
    view, mouse = book.widget(), book.page.mouse
    strip = view.locator(".sl-brush")
    mouse.move(*point(strip, 0.6))
    mouse.down()
    mouse.move(*point(strip, 0.7), steps=4)
    mouse.up()
    book.settle()
    start, end = book.value("*(moment.date() for moment in w.selection)").split()
    assert "2023-02" < start < "2023-04" < end < "2023-07"
    expect(view.get_by_label("From", exact=True)).to_have_value(start)
    expect(chart(view, "timeline")).to_contain_text("Events per day")
    mouse.move(*point(chart(view, "timeline").locator(".sl-plot")))
    expect(view.locator(".sl-readout")).to_contain_text("2023-04")
    tab(view, "Summary")
    expect(view.locator(".sl-card").first).to_contain_text(book.value("f'{len(w.selected):,}'"))

    tab(view, "Timeline")
    type_into(view, "From", "soon")
    expect(view.get_by_role("alert")).to_contain_text("'soon' is not a date")
    expect(view.get_by_label("From", exact=True)).to_have_value(start)
    view.get_by_title("Clear the selection").click()
    expect(view.get_by_role("alert")).to_have_count(0)
    assert book.value("w.selection") == "None"
    book.python("w.selection = ('2022-06-01', '2022-07-01'); w.granularity = 'hour'")
    expect(view.locator(".sl-range")).to_be_visible()
    expect(chart(view, "timeline")).to_contain_text("Events per hour")


def test_collision_viewer(notebook):
    book = notebook("w = sl.CollisionViewer(log, still=False); w")
    view = book.widget()
    boxes = chart(view, "collisions").locator(".cells_marks path")
    rows = view.get_by_role("button", name=re.compile("History of user"))
    book.python("shown = w.charts['collisions'].data; box = shown.iloc[-1]")
    expect(rows).to_have_count(10)
    expect(boxes).to_have_count(int(book.value("len(shown)")))
    boxes.last.hover()
    tip = book.value("f'Item{box.item_id}Time{box.timestamp:%F %T} UTCBlock size{box.block_size}'")
    expect(book.page.locator("#sl-tooltip")).to_have_text(tip)
    boxes.last.click()
    whole = chart(view, "history").locator(".cells_marks path")
    expect(whole).to_have_count(int(book.value("box.events")))
    assert book.value("w.selected_user == box.user_id") == "True"

    type_into(view, "Find user", "nobody")
    expect(view.get_by_role("alert")).to_contain_text("There is no user 'nobody'")
    type_into(view, "Find user", "42")
    expect(chart(view, "history")).to_contain_text("History of user 42")
    button(view, "Resample").click()
    expect(chart(view, "collisions")).to_contain_text("seed 1")
    type_into(view, "Users", "4")
    view.get_by_label("Worst first").check()
    expect(chart(view, "collisions")).to_contain_text("4 users with the highest")
    expect(rows).to_have_count(4)
    button(view, "day").click()
    tab(view, "Interval table")
    rate = book.value("format(w.profiles[log.name].metrics['collision_rate'], '.2%')")
    assert book.value("w.clock") == "day"
    expect(view.get_by_role("row", name="Collision rate")).to_contain_text(rate)


def test_split_comparer(notebook):
    book = notebook(
        "w = sl.SplitComparer({'LOO': sl.leave_one_out(log), 'GTS': sl.global_time_split(log)}); w"
    )
    view = book.widget()
    expect(view.locator(".sl-banner")).to_contain_text(["LOOWarning", "GTSAttention"])
    leaked = view.get_by_role("row", name="Leaked targets")
    expect(leaked.get_by_role("img")).to_have_text(["warning", "ok"])
    button(view, "validation").click()
    book.settle()
    wanted = book.value("format(w.audits['LOO'].metrics['leaked_target_share'], '.2%')")
    assert book.value("w.audits['LOO'].stage") == "validation"
    expect(leaked).to_contain_text(wanted)
    tab(view, "Subsets")
    expect(chart(view, "timeline").locator("svg.marks")).to_contain_text("validation target")


def drag(book, handle, pixels):
    x, y = point(handle)
    book.page.mouse.move(x, y)
    book.page.mouse.down()
    book.page.mouse.move(x + pixels, y, steps=5)
    book.page.mouse.up()
    book.settle()


def test_building_a_split_by_dragging(notebook):
    book = notebook("w = sl.SplitComparer(log, still=False); w")
    view = book.widget()
    view.get_by_label("Add a split").select_option("global_time_split")
    book.settle()
    type_into(view, "Name", "mine")
    expect(view.get_by_role("columnheader", name="mine")).to_be_visible()
    test, validation = (
        view.get_by_role("slider", name=f"{s} after") for s in ("Test", "Validation")
    )
    drag(book, test, -150)
    drag(book, validation, -100)
    view.get_by_label("Target", exact=True).select_option("all")
    view.get_by_label("items", exact=True).check()
    book.settle()

    cutoff, earlier = (handle.get_attribute("aria-valuetext") for handle in (test, validation))
    assert "2022-06" < earlier < cutoff < "2023-09"
    options = (
        f"cutoff={cutoff!r}, validation_cutoff={earlier!r}, target='all', drop_cold_items=True"
    )
    book.python(f"wanted = sl.global_time_split(log, {options}); exec(w.code)")
    assert (
        book.value("len({s.fingerprint for s in (wanted, w.splits['mine'], splits['mine'])})")
        == "1"
    )
    targets = view.get_by_role("row").filter(has=button(book.page, "Targets"))
    expect(targets.get_by_role("cell").nth(2)).to_have_text(
        book.value("f'{len(wanted.test_target):,}'")
    )

    drag(book, view.get_by_role("slider", name="Cutoff quantile").first, 30)
    quantile = float(book.value("w.designs[-1]['quantile']"))
    view.get_by_role("slider", name="Cutoff quantile").first.press("ArrowLeft")
    expect(view.get_by_label("Quantile", exact=True)).to_have_value(f"{quantile - 0.005:g}")
    type_into(view, "Quantile", "7")
    expect(view.get_by_role("alert")).to_contain_text("between 0 and 1")
    button(view, "Remove").click()
    expect(view.get_by_role("columnheader", name="mine")).to_have_count(0)
    tab(view, "Ledger")
    book.settle()
    expect(chart(view, "ledger")).not_to_contain_text("mine")


def test_tabs_are_grouped_and_a_whole_row_can_be_pressed(notebook):
    book = notebook("w = sl.SplitComparer(sl.leave_one_out(log), tab='cold', still=False); w")
    view, keyboard = book.widget(), book.page.keyboard
    tabs, selected = view.get_by_role("tab"), view.get_by_role("tab", selected=True)
    expect(selected).to_have_text(["Checks", "Cold start"])
    tab(view, "Summary")
    expect(tabs).to_have_text(["Summary", "Impact", "Checks", "Data"])
    for key in ("End", "ArrowLeft"):
        keyboard.press(key)
    expect(selected).to_have_text(["Checks", "Cold start"])
    for key in ("Tab", "ArrowLeft"):
        keyboard.press(key)
    expect(view.get_by_role("tab", name="Leakage")).to_be_focused()
    assert book.value("w.tab") == "leakage"
    assert book.violations(view) == []

    term = button(view, "Leaked targets")
    row = view.get_by_role("row").filter(has=button(book.page, "Leaked targets"))
    book.page.mouse.click(*point(row, 0.99))
    expect(term).to_have_attribute("aria-expanded", "true")
    keyboard.press("Enter")
    expect(term).to_have_attribute("aria-expanded", "false")
    book.page.mouse.move(*point(row, 0.99))
    book.page.mouse.down()
    book.page.mouse.move(*point(row, 0.3))
    book.page.mouse.up()
    assert book.page.evaluate("getSelection().toString()")
    expect(term).to_have_attribute("aria-expanded", "false")

    book.python("w.tab = 'ledger'")
    expect(selected).to_have_text(["Data", "Ledger"])


def test_a_finding_leads_to_its_rows(notebook):
    broken = """
import pandas as pd
loo = sl.leave_one_out(sl.preprocess(log, drop_consecutive=True))
planted = pd.concat([loo.test_input.to_pandas(), loo.test_target.to_pandas()[:25]])
theirs = sl.Split(train=loo.train, test_input=planted, test_target=loo.test_target)
w = sl.SplitComparer({"theirs": theirs, "ours": loo}); w
"""
    book = notebook(broken)
    view = book.widget()
    view.locator("summary.sl-banner").first.click()
    button(view, "See the rows →").first.click()
    expect(view).to_contain_text("very event to predict for 25 of")
    rows = view.get_by_role("table", name="Rows").locator("tbody tr")
    expect(rows.filter(has_text="target in input")).to_have_count(10)
    for count in (10, 5):
        button(view, "Next").click()
        book.settle()
        expect(rows).to_have_count(count)
    assert book.value("w.finding, len(w.rows)") == "target_in_input 25"
    view.get_by_label("Split", exact=True).select_option("ours")
    view.get_by_label("Finding").select_option("consecutive repeat")
    expect(rows.filter(has_text="preprocess")).to_have_count(10)
    tab(view, "Integrity")
    expect(view).to_contain_text("The rows of theirs look like leave-one-out")
