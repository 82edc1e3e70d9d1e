"""ScoreViewer, impacts, remedies and protocols, in real JupyterLab."""

import pytest
from lab import button, chart, tab, type_into
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

SMALL = "small = sl.preprocess(log, sample_users=500); split = sl.leave_one_out(small)"


def test_from_a_file_of_lists_to_a_slice_its_rows_and_one_query(notebook):
    lists = "sl.evaluate(split, 'markov', baselines=[]).lists('markov')[30:].to_csv('mine.csv')"
    book = notebook(f"{SMALL}; {lists}", "w = sl.ScoreViewer(split, still=False); w", width=880)
    view = book.widget()
    view.get_by_label("Add lists").select_option("mine.csv")
    expect(view.locator(".sl-conclusion")).to_contain_text("mine scores NDCG@10")
    expect(view).to_contain_text("mine has no list for 3 of the queries")
    view.get_by_label("Copy Results").click()
    button(view, "LaTeX").click()
    expect(view.get_by_text("Copied")).to_be_visible()
    assert "\\textbf{0." in book.page.evaluate("navigator.clipboard.readText()")
    view.locator(".sl-finding", has_text="no list").get_by_role("button").click()
    expect(view.get_by_role("table", name="Rows").locator("tbody tr")).to_have_count(3)
    tab(view, "Slices")
    chart(view, "sources").get_by_text("tied", exact=True).click()
    expect(view.get_by_label("Slice", exact=True)).to_have_value("tied")
    book.settle()
    assert (
        book.value("w.rows['tied'].all(), len(w.rows) == w.scores.per_target['tied'].sum()")
        == "True True"
    )
    view.get_by_role("table", name="Rows").get_by_role("button").first.click()
    expect(view).to_contain_text("same time as the target")
    assert book.value("w.query == str(w.rows['query_id'].iloc[0])") == "True"
    type_into(view, "Query", "nobody")
    expect(view.get_by_role("alert")).to_contain_text("There is no query 'nobody'")
    for each in view.get_by_role("tab").all():
        each.click()
        book.settle()
        assert book.violations(view) == []


def test_a_finding_gets_its_impact_and_one_click_fixes_it(notebook):
    cells = (
        "p = sl.DatasetProfiler(small, still=False); p",
        "c = sl.SplitComparer(small, still=False); c",
    )
    book = notebook(SMALL, *cells, height=2600)
    profiler, comparer = book.widget(0), book.widget(1)
    ties = profiler.locator(".sl-finding", has_text="share their timestamp")
    expect(ties).to_contain_text("Shuffling ties")
    ties.get_by_role("button", name="See the rows").first.click()
    expect(profiler.get_by_role("table", name="Rows")).to_contain_text("tied")
    tab(profiler, "Impact")
    expect(chart(profiler, "impact")).to_contain_text("leakage")
    assert book.violations(profiler) == []
    tab(profiler, "Summary")
    button(ties, "Fix").click()
    expect(profiler.locator(".sl-header")).to_contain_text("ties shuffled")
    code = ties.first.locator("code").text_content()
    assert code == "sl.preprocess(small, ties='shuffle')"
    assert book.value(f"[*p.profiles.values()][1].log.recipe == {code}.recipe") == "True"
    type_into(profiler, "Added", "mine")
    expect(profiler.locator(".sl-card").first).to_contain_text("mine")
    assert book.violations(profiler) == []
    profiler.get_by_label("Remove mine").dblclick()
    expect(button(ties, "Fix")).to_be_enabled()
    assert book.value("len(p.profiles)") == "1"

    comparer.locator("summary.sl-banner", has_text="leave-one-out").click()
    button(comparer.locator(".sl-finding", has_text="share a timestamp").first, "Fix").click()
    expect(button(comparer, "ties shuffled, leave-one-out")).to_be_visible()
    assert book.value("c.designs[-1]['preprocess']") == "[{'ties': 'shuffle'}]"
    button(comparer, "Remove").dblclick(delay=300)
    book.settle()
    assert book.value("len(c.designs)") == "2"
    button(comparer, "validation").click()
    expect(comparer.locator(".sl-impact")).to_have_count(0)
    tab(comparer, "Impact")
    expect(comparer).to_contain_text("on the test stage")


def test_the_code_of_a_fix_keeps_to_the_selected_range(notebook):
    ends = "small.to_pandas()['timestamp'].quantile([0.3, 0.9]).dt.floor('D')"
    book = notebook(
        SMALL, f"p = sl.DatasetProfiler(small, selection=tuple({ends}), still=False); p"
    )
    ties = book.widget().locator(".sl-finding", has_text="share their timestamp").first
    code = ties.locator("code").text_content()
    button(ties, "Fix").click()
    expect(book.widget().get_by_label("Added")).to_be_visible()
    added = "[*p._subjects.values()][1].to_pandas()"
    assert (
        book.value(f"{added}.equals({code}.to_pandas()), len({added}) < len(small)") == "True True"
    )


def test_without_the_extra_the_view_says_how_to_get_sasrec(notebook):
    module = "from splitlight_widgets.widgets.shared import advising as a"
    hide = f"{module}; real, a.installed_backend = a.installed_backend, lambda: None"
    book = notebook(f"{SMALL}; {hide}", "sl.DatasetProfiler(small, tab='impact', still=False)")
    expect(book.widget()).to_contain_text('pip install "splitlight_widgets[experiment]"')
    expect(button(book.widget(), "Check with SASRec")).to_have_count(0)
    book.python("a.installed_backend = real")


@pytest.mark.training
def test_a_check_with_sasrec_can_be_stopped_and_can_finish(notebook):
    book = notebook(SMALL, "sl.DatasetProfiler(small, still=False)")
    view = book.widget()
    ties = view.locator(".sl-finding", has_text="share their timestamp")
    button(ties, "Check with SASRec").click()
    expect(ties).to_contain_text("SASRec: ")
    button(ties, "Stop").click()
    expect(button(ties, "Check with SASRec")).to_be_visible()
    expect(ties).not_to_contain_text("SASRec: ")
    briefly = "seeds=1, preset='small', settings={'epochs': 2, 'units': 8}, workers=1"
    book.python(
        "import functools; from splitlight_widgets.widgets.shared import advisor as a; "
        f"a.measure = functools.partial(a.measure, {briefly})"
    )
    button(ties, "Check with SASRec").click()
    expect(ties).to_contain_text("shuffling ties does to SASRec's NDCG@10", timeout=180_000)
    expect(button(ties, "Stop")).to_have_count(0)
    book.python("a.measure = a.measure.func")


def test_the_protocols_of_an_experiment(notebook):
    grid = "sl.protocols(small, quantile=[0.7, 0.8], drop_cold_items=[False, True])"
    models = ["popularity", "markov", "itemknn"]
    run = f"w = sl.ShuffleExperiment({grid}, {models}, [], 1, still=False); w.run()"
    view = notebook(SMALL, run).widget()
    expect(chart(view, "protocols")).to_contain_text("drop_cold_items")
    view.get_by_label("with", exact=True).select_option("popularity")
    expect(view).to_contain_text("markov wins under 4 of 4 protocols, popularity under none")


def test_the_small_things(notebook):
    logs = "{'a': small, 'b': sl.preprocess(log, sample_users=20, seed=5)}"
    cells = (
        f"v = sl.CollisionViewer({logs}, selected_log='b', still=False); v",
        "p = sl.DatasetProfiler(small, tab='timeline', still=False); p",
        "c = sl.SplitComparer(small, still=False); c",
    )
    book = notebook(SMALL, *cells, height=3600)
    viewer, profiler, comparer = map(book.widget, range(3))
    only_in_a = "min(set(small.to_pandas().user_id) - set(v.profiles['b'].per_user.index))"
    type_into(viewer, "Find user", book.value(only_in_a))
    expect(viewer.get_by_role("alert")).to_contain_text("in b, but there is one in a")
    chart(viewer, "collisions").get_by_title("Download").click()
    chart(viewer, "collisions").get_by_label("Width").select_option("240")
    chart(viewer, "collisions").get_by_label("With title").uncheck()
    with book.page.expect_download() as download:
        button(viewer, "SVG").click()
    book.python("v.charts['collisions'].save('narrow.svg', width=240, title=False)")
    assert download.value.path().read_bytes() == book.path.with_name("narrow.svg").read_bytes()

    type_into(profiler, "Until", "soon")
    expect(profiler.get_by_role("alert")).to_have_text(
        "Error 'soon' is not a date. Write it like '2014-05-31 18:00'."
    )
    type_into(profiler, "Until", "2030-01-01")
    book.settle()
    expect(profiler.get_by_label("From", exact=True)).to_have_value("")
    assert book.value("len(p.selected) == len(small)") == "True"

    comparer.get_by_label("Name", exact=True).fill("a much longer name than it had before")
    button(comparer, "leave-one-out").click()
    book.settle()
    assert book.value("c.selected_split, len(c.designs[1]['name'])") == "leave-one-out 37"
    comparer.get_by_role("button", name="a much longer").click()
    book.settle()
    for edge in (0, 2000):
        box = comparer.get_by_role("slider", name="Test after").bounding_box()
        book.page.mouse.move(box["x"] + 8, box["y"] + box["height"] - 5)
        book.page.mouse.down()
        book.page.mouse.move(edge, box["y"])
        book.page.mouse.up()
        book.settle()
        expect(comparer.get_by_role("alert")).to_have_count(0)
    assert book.value("c.designs[1]['cutoff'][:7]") == "2023-12"
    comparer.get_by_role("slider", name="Cutoff quantile").first.hover()
    expect(comparer.locator(".sl-readout")).to_be_visible()


def test_a_file_asks_its_question_and_follows_the_folder(notebook):
    rows = "rows = sl.evaluate(split, 'markov', baselines=[]).lists('markov')"
    unclear = "rows.assign(rank=1, logit=-rows['rank'], rating=rows['rank']).to_csv('l0.5.csv')"
    book = notebook(f"{SMALL}; {rows}; {unclear}", "w = sl.ScoreViewer(split, still=False); w")
    view = book.widget()
    conclusion, file = view.locator(".sl-conclusion"), view.get_by_role("region", name="l0.5.csv")
    view.get_by_label("Add lists").select_option("l0.5.csv")
    expect(file).to_contain_text("Each of 'logit', 'rating' might order the lists")
    assert book.violations(view) == []
    button(file, "the highest logit is the best").click()
    expect(file).to_contain_text("ordered by logit (highest first)")
    expect(conclusion).to_contain_text("l0.5 scores")
    file.get_by_text("Read as").click()
    file.get_by_label("Order").select_option(label="rating, highest first")
    expect(conclusion).to_contain_text("the lists seem misread")
    assert book.value("w.readings") == "{'l0.5.csv': {'score': 'rating'}}"

    book.python("import os; os.remove('l0.5.csv'); rows[:500].to_csv('some.csv')")
    view.get_by_label("Add lists").focus()
    expect(file).to_contain_text("is not in")
    file.get_by_text("Remove").click()
    view.get_by_label("Add lists").select_option("some.csv")
    expect(conclusion).to_contain_text("queries that some answers")
    view.get_by_label("Score on").select_option("answered")
    expect(view.get_by_role("note")).to_contain_text("50 test targets")
    assert book.value("w.files, w.readings") == "['some.csv'] {}"


def test_tuning_and_a_pasted_table(notebook):
    view = notebook(SMALL, "sl.ScoreViewer(split, still=False)").widget()
    expect(view).to_contain_text("The baselines are tuned on", timeout=90_000)
    view.get_by_text("Check a paper's table").click()
    box = view.get_by_label("Claimed scores")
    box.fill("Model HR@10\nTheirs 12.5")
    button(view, "Check").click()
    expect(view).to_contain_text("If the table is in percent")
    box.fill(f"{box.input_value()}%")
    button(view, "Check").click()
    expect(view.locator("[data-chart=ladder]")).to_be_visible()
    expect(view.get_by_role("table", name="Claims")).to_contain_text("Theirs (claimed)")
    view.get_by_label("Tune baselines").uncheck()
    expect(view).to_contain_text("and are untuned")
