"""What a fix adds is what its code rebuilds, and no result is shown under another's label."""

import json
import re
from types import SimpleNamespace

import pytest

import splitlight_widgets as sl
from splitlight_widgets.audit.all_questions import LOG_QUESTIONS, SPLIT_QUESTIONS
from splitlight_widgets.widgets import app
from splitlight_widgets.widgets.shared import notebook_code
from splitlight_widgets.widgets.shared.plain_words import without_python

PYTHON = r"[a-z_]{2}=|sl\.|\w\("


@pytest.fixture
def notebook(monkeypatch):
    """The variables of a notebook, in which the widgets look for what they were given."""
    variables = {"sl": sl}
    monkeypatch.setattr(notebook_code, "get_ipython", lambda: SimpleNamespace(user_ns=variables))
    return variables


@pytest.fixture(scope="module")
def tiny(sample):
    return sl.preprocess(sample, sample_users=250)


def offers(widget, name):
    result = widget._results[name]
    widget._advisor._find_remedies(result)
    return widget._causes(result)


def fix(widget, name, cause):
    before = set(widget._subjects)
    widget._act("fix", {"result": name, "cause": cause})
    (added,) = set(widget._subjects) - before
    return added


def content(made):
    return made.fingerprint if isinstance(made, sl.Split) else made.to_pandas().to_csv()


def try_every_pair(widget, name, variables, depth=2):
    """Return how many fixes were tried."""
    tried = 0
    for cause, offer in offers(widget, name).items():
        if offer["fixed"]:
            continue
        added = fix(widget, name, cause)
        assert content(eval(offer["code"], dict(variables))) == content(widget._subjects[added])
        assert offers(widget, name)[cause]["fixed"]
        tried += 1 + (try_every_pair(widget, added, variables, 1) if depth > 1 else 0)
    return tried


@pytest.mark.parametrize("given", ["log", "frame", "file", "mapping", "range"])
def test_the_profilers_code_rebuilds_every_pair_of_fixes(given, tiny, notebook, tmp_path):
    rows = tiny.to_pandas()
    rows.to_csv(tmp_path / "a.csv", index=False)
    data = {"frame": rows, "file": str(tmp_path / "a.csv"), "mapping": {"a": sl.read(rows)}}
    notebook["mine"] = data.get(given, sl.read(rows))
    widget = sl.DatasetProfiler(notebook["mine"])
    if given == "range":
        widget.selection = tuple(rows["timestamp"].quantile([0.2, 0.8]).dt.floor("D"))
    assert try_every_pair(widget, next(iter(widget.profiles)), notebook) >= 3


@pytest.mark.parametrize("given", ["log", "split", "folder", "frames", "unnamed folder"])
def test_the_comparers_code_rebuilds_every_pair_of_fixes(given, tiny, notebook, tmp_path):
    log = sl.read(tiny.to_pandas())
    data = log if given == "log" else sl.leave_one_out(log)
    if "folder" in given:
        data.save(tmp_path / "s", layout="splitlight")
        (tmp_path / "s/manifest.json").unlink()
        data = sl.read_split(tmp_path / "s")
    if given == "frames":
        data = sl.Split(train=data.train.to_pandas(), test_target=data.test_target.to_pandas())
    notebook |= {} if given == "unnamed folder" else {"mine": data}
    widget = sl.SplitComparer(data)
    assert try_every_pair(widget, next(iter(widget.splits)), notebook) >= 2
    exec(widget.code, notebook)
    assert {name: each.fingerprint for name, each in notebook["splits"].items()} == {
        name: each.fingerprint for name, each in widget.splits.items()
    }


def test_a_fix_is_offered_again_once_its_design_is_edited(tiny):
    widget = sl.SplitComparer(tiny)
    added = fix(widget, "leave-one-out", "ties")
    widget.designs = [*widget.designs[:-1], widget.designs[-1] | {"name": "mine"}]
    assert offers(widget, "leave-one-out")["ties"]["fixed"]
    widget.designs = [*widget.designs[:-1], {"name": added, "splitter": "random_split"}]
    assert not offers(widget, "leave-one-out")["ties"]["fixed"]
    assert fix(widget, "leave-one-out", "ties") == f"{added} (2)"


@pytest.mark.parametrize("kind", ["log", "split"])
def test_what_was_added_can_be_renamed_and_removed(kind, tiny):
    widget = sl.DatasetProfiler(tiny) if kind == "log" else sl.SplitComparer(sl.leave_one_out(tiny))
    (first,), control = widget._subjects, f"selected_{kind}"
    added = fix(widget, first, "ties")
    setattr(widget, control, added)
    with pytest.raises(sl.DataError, match="a name of its own"):
        widget._act("rename", {"result": added, "name": first})
    widget._act("rename", {"result": added, "name": "mine"})
    assert (list(widget.to_pandas()), getattr(widget, control)) == ([first, "mine"], "mine")
    for name in ("mine", "mine", first):
        widget._act("remove", {"result": name})
    assert list(widget.to_pandas()) == [first]
    assert len(widget.rows)
    assert not offers(widget, first)["ties"]["fixed"]


def test_impacts_keep_their_stage_and_their_splits_names(tiny, tmp_path):
    widget = sl.SplitComparer(tiny, stage="validation")
    table, chart = widget.tables["impact"], widget.charts["impact"]
    for label in (table.caption, chart.subtitle):
        assert "test stage" in label
        assert "alidation" not in label
    assert not any("impact" in each for each in offers(widget, "leave-one-out").values())
    assert table.to_pandas()["Data"].unique().tolist() == list(widget.splits)
    saved = table.save(tmp_path / "a.csv", metrics=["order"]).read_text("utf-8-sig").splitlines()
    assert [line.split(",")[0] for line in saved] == ["Data", *widget.splits]
    assert widget.tables["metrics"].caption.startswith("Validation stage")


def test_the_differences_on_a_slice_name_it(tiny):
    viewer = sl.ScoreViewer(sl.evaluate(sl.leave_one_out(tiny), "markov", baselines=["popularity"]))
    assert "slice" not in viewer.tables["differences"].caption
    viewer.slice = "tied"
    assert "On the slice “tied”" in viewer.tables["differences"].caption
    assert "On the slice “tied”" in viewer.charts["differences"].subtitle


def test_a_range_or_a_clock_labels_only_the_logs_that_it_applies_to(tiny):
    rows = tiny.to_pandas()
    untimed = sl.read(rows[["user_id", "item_id"]])
    selection = tuple(rows["timestamp"].quantile([0.2, 0.8]))
    both = sl.DatasetProfiler({"timed": tiny, "bare": untimed}, selection=selection)
    for label in (both.tables["metrics"].caption, both.charts["cards"].subtitle):
        assert re.search("Only events from .* does not apply to bare", label)
    assert "floored" not in sl.CollisionViewer(untimed, clock="day").charts["collisions"].subtitle


def test_the_ties_tab_is_not_green_under_a_warning_on_ties(data):
    log = sl.read(data / "online-retail/transactions.csv.gz", invalid="drop")
    (verdict,) = sl.DatasetProfiler(log, tab="ties")._build_ties()["order"]
    assert (verdict["status"], verdict["cause"]) == ("warning", "ties")


def test_the_collision_figure_shows_the_baskets_of_an_untimed_log(real):
    chart = sl.CollisionViewer(real("untimed/tafeng-baskets.json.gz")).charts["collisions"]
    assert chart.title == "Baskets"
    assert set(chart.data["shade"]) == {"one basket", "next basket"}
    turns = chart.data["shade"] != chart.data["shade"].shift()
    same_user = chart.data["user_id"] == chart.data["user_id"].shift()
    assert (turns == ~chart.data["tied"])[same_user].all()


def test_all_advice_still_says_something_without_its_python():
    for question in (*LOG_QUESTIONS, *SPLIT_QUESTIONS):
        for entry in (each for each in question.entries if each.advice):
            plain = without_python(entry.advice)
            assert not re.search(PYTHON, plain)
            lost = entry.advice.count(". ") - plain.count(". ")
            assert lost == 0, entry.name


@pytest.fixture
def bar(tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tiny.to_pandas().to_parquet("log.parquet")
    made = app.Bar(lambda _: None)
    made._choose_again({"source": "log.parquet", "open": True})
    return made


def edit_a_split(bar):
    bar.tab = "splits"
    comparer = bar._widgets["splits"]
    comparer.designs = [comparer.designs[0] | {"drop_cold_items": True}, comparer.designs[1]]
    return comparer.splits


def notices(bar):
    return [action for _, action, _ in json.loads(bar._page_panel)["notices"]]


def test_the_app_keeps_the_lists_and_the_design_when_a_split_is_edited(bar):
    for bar.tab in ("splits", "scores", "experiment"):
        assert notices(bar) == []
    bar._widgets["scores"].scores.lists("markov").to_csv("mine.csv", index=False)
    bar._widgets["scores"].files = ["mine.csv"]
    bar._widgets["experiment"].models, bar._widgets["experiment"].seeds = ["itemknn"], 3
    splits = edit_a_split(bar)
    bar.tab = "experiment"
    assert (bar._widgets["experiment"].models, notices(bar)) == (["itemknn"], [])
    assert bar._widgets["experiment"].seeds == 3
    bar.tab = "scores"
    assert (bar._widgets["scores"].files, notices(bar)) == (["mine.csv"], ["current"])
    assert bar._widgets["scores"].scores.split is splits["leave-one-out"]
    bar._act("current", {})
    assert notices(bar) == []


def test_the_apps_report_names_its_splits_and_has_the_fixed_log(bar):
    added = fix(bar._widgets["profile"], "log.parquet", "ties")
    for bar.tab in ("splits", "scores", "experiment"):
        pass
    bar._widgets["scores"].scores.lists("markov").to_csv("mine.csv", index=False)
    bar._widgets["scores"].files = ["mine.csv"]
    bar._widgets["experiment"].seeds = 1
    bar._widgets["experiment"].run()
    edit_a_split(bar)
    report = json.loads(bar._file({"format": "json"}))
    assert [log["name"] for log in report["logs"]] == ["log.parquet", added]
    assert report["scores"]["split_name"] == report["splits"][0]["name"]
    assert report["scores"]["split"] == report["splits"][0]["fingerprint"]
    (note,) = (each for each in report["experiment"]["notes"] if "not the audited split" in each)
    assert "leave-one-out" in note


def test_no_page_of_the_app_has_python_in_its_advice(bar):
    for bar.tab in ("profile", "splits", "scores"):
        widget = bar._widgets[bar.tab]
        panels = "".join(getattr(widget, name) for name in widget.keys if name.endswith("_panel"))
        advice = re.findall(r'"(?:advice|notes|accepted)":(".*?"|\[.*?\])', panels)
        assert advice
        assert [each for each in advice if re.search(PYTHON, each)] == []
