"""ShuffleExperiment in real JupyterLab."""

import pytest
from lab import PANEL, button, chart, tab, type_into
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

SLOW = """
import threading, numpy as np
go = threading.Event()
class Slow:
    def fit(self, train, seed, validate):
        if seed == 2:
            raise RuntimeError("<b>no luck</b>")
        for epoch in range(1, 4):
            validate(1 / epoch)
        while seed == 1 and not go.wait(0.3):
            validate(0.3)
    def score(self, histories):
        return np.tile(np.arange(len(histories.item_ids)), (len(histories), 1))
"""


def test_from_the_controls_to_a_conclusion(notebook):
    book = notebook("e = sl.ShuffleExperiment(log); e")
    view = book.widget()
    expect(view).to_contain_text("15 runs, timed once started")
    view.get_by_label("popularity", exact=True).check()
    book.settle()
    view.get_by_label("ties").uncheck()
    type_into(view, "Seeds", "3")
    expect(view).to_contain_text("12 runs, timed once started")
    type_into(view, "Seeds", "0")
    expect(view.get_by_role("alert")).to_contain_text("at least 1")
    expect(view.get_by_label("Seeds")).to_have_value("3")
    before = book.page.locator("img[width='681']").get_attribute("src")

    button(view, "Start").click()
    expect(button(view, "Start")).to_be_disabled()
    expect(view.locator(".sl-conclusion")).to_have_text(book.value("e.conclusion"))
    expect(view.locator(".sl-conclusion")).to_contain_text("order matters")
    expect(chart(view, "scores").locator(".mark-symbol path")).to_have_count(12)
    expect(book.page.locator("img[width='681']")).not_to_have_attribute("src", before)
    button(view, "HR@10").click()
    mean = book.value("e.summary.query('metric == \"HR@10\"')['mean'].iloc[-1].round(4)")
    expect(view.get_by_role("table", name="Results")).to_contain_text(mean)
    tab(view, "Model ranking")
    expect(chart(view, "ranking")).to_contain_text("τ = 1.00")
    tab(view, "Rules")
    expect(chart(view, "rules_2")).to_contain_text("history")


def test_live_curves_stop_resume_and_failure(notebook):
    book = notebook(
        SLOW, "e = sl.ShuffleExperiment(log, Slow, [], 3, still=False, tab='curves'); e"
    )
    view = book.widget()
    button(view, "Start").click()
    expect(view).to_contain_text("Slow original, seed 1: epoch")
    expect(chart(view, "loss").locator(".mark-line path")).to_have_count(2)
    expect(view.get_by_label("Seeds")).to_be_disabled()
    assert book.value("e.running") == "True"
    button(view, "Stop").click()
    expect(view).to_contain_text("1 of 3 runs done; the rest take")
    book.python("go.set()")
    button(view, "Resume").click()
    expect(view).to_contain_text("Slow: 1 run failed. RuntimeError: <b>no luck</b>")
    expect(button(view, "Retry failed")).to_be_enabled()


def test_run_updates_the_view_and_ends_on_an_interrupt(notebook):
    book = notebook(SLOW, "e = sl.ShuffleExperiment(log, Slow, [], 2, still=False); e")
    view, kernel = book.widget(), f"{PANEL}.sessionContext.session.kernel"
    book.page.evaluate(f"void {kernel}.requestExecute({{ code: 'e.run()' }})")
    expect(view).to_contain_text("seed 1: epoch")
    book.page.evaluate(f"{kernel}.interrupt()")
    expect(button(view, "Resume")).to_be_enabled()
    assert book.value("e.runs['status'].tolist()") == "['done', 'waiting']"
