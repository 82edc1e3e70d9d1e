"""The widgets from Python; test_views.py drives their views."""

import gc
import json
import queue
import subprocess
import sys
import threading
import uuid
import weakref
from datetime import date

import ipywidgets
import numpy as np
import pandas as pd
import pytest
from comparing import assert_same, graded, messy_frame
from ipywidgets.widgets.widget import _instances
from logs import START, frame
from traitlets import TraitError

import splitlight_widgets as sl
from splitlight_widgets.shards.memory import InMemory
from splitlight_widgets.widgets.shared import audit_widget

WIDGETS = [sl.DatasetProfiler, sl.CollisionViewer, sl.SplitComparer]


def state_size(widget):
    return len(json.dumps(widget.get_state()))


def test_importing_loads_nothing_heavy():
    heavy = "{'anywidget', 'bqplot', 'ipywidgets', 'keras', 'pyspark', 'vl_convert'}"
    script = f"import sys, splitlight_widgets; print({heavy} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


@pytest.mark.parametrize("widget", WIDGETS)
def test_bad_arguments(widget, sample):
    with pytest.raises(sl.DataError, match=r"time=.*sl\.read"):
        widget(pd.DataFrame({"user": [1], "item": [1], "day": [1]}))
    with pytest.raises(sl.DataError, match="There is no"):
        widget({})
    with pytest.raises(TypeError, match="Did you mean 'tab'"):
        widget(sample, tabs="summary")
    with pytest.raises(TraitError):
        widget(sample, tab="nowhere")


@pytest.mark.parametrize("widget", WIDGETS)
def test_widgets_share_one_runtime_that_survives_close_all(widget):
    log = frame([(1, 1, START)])
    first = widget(log).get_state()["_runtime"]
    assert widget(log).get_state()["_runtime"] == first
    ipywidgets.Widget.close_all()
    assert widget(log).get_state()["_runtime"] != first


def test_state_stays_small_at_the_largest_settings():
    draw = np.random.default_rng(0).integers
    ids = np.array([str(uuid.UUID(int=int(n) ** 2)) for n in draw(0, 2**62, 20_000)])
    users = np.append(draw(0, 200, 50_000), np.zeros(20_000, dtype=int))
    times = 1000 * START - draw(0, 4_400 * 86_400_000, len(users))
    log = sl.read(
        pd.DataFrame({"user": ids[users], "item": ids[draw(0, 20_000, len(users))], "time": times})
    )
    several = {f"dataset {n}": log for n in range(4)}
    split = sl.leave_one_out(log)
    widgets = [
        sl.DatasetProfiler(log, granularity="day"),
        sl.DatasetProfiler(several, granularity="week"),
        sl.CollisionViewer(log, n_users=50, n_events=100, selected_user=ids[0]),
        sl.CollisionViewer(several, n_users=50, n_events=5, selected_user=ids[0]),
        sl.SplitComparer({f"split {n}": split for n in range(8)}),
    ]
    sizes = list(map(state_size, widgets))
    assert max(sizes) < 300_000, sizes


def test_a_selection_profiles_its_range(sample):
    widget = sl.DatasetProfiler({"all": sample}, selection=("2023-01-01", "2023-02-01"))
    rows = sample.to_pandas()
    january = rows[rows["timestamp"].dt.strftime("%Y-%m") == "2023-01"].reset_index(drop=True)
    assert widget.selected.to_pandas().equals(january)
    assert widget.profiles["all"].metrics == sl.profile(january).metrics
    debuts = rows.groupby("item_id")["timestamp"].min().dt.strftime("%Y-%m")
    assert widget.charts["new_items"].data["new_items"].sum() == (debuts == "2023-01").sum()
    assert "2023-01-01 until 2023-02-01" in widget.charts["gaps"].subtitle
    widget.selection = ("1990-01-01", "1991-01-01")
    assert len(widget.selected) == 0
    assert widget.charts["timeline"].data.empty
    with pytest.raises(TraitError, match="end after"):
        widget.selection = ("2023-02-01", "2023-01-01")


def test_shares_of_a_reference(sample):
    clean = sl.preprocess(sample, min_user=5)
    widget = sl.DatasetProfiler({"raw": sample, "clean": clean}, reference="clean", relative=True)
    assert widget.to_pandas(relative=True).loc["interactions"].tolist() == [
        len(sample) / len(clean),
        1,
    ]
    assert widget.charts["summary"].data.query("metric == 'users'")["text"].tolist()[1] == "100%"
    with pytest.raises(TraitError, match="'raw', 'clean'"):
        widget.reference = "other"


def test_thresholds_reach_the_widget(sample):
    widget = sl.SplitComparer(sample, thresholds={"target_users": (None, 10**6)})
    assert {audit.verdict for audit in widget.audits.values()} == {"warning"}
    assert sl.SplitComparer(sample).audits["global time"].verdict == "attention"


def test_users_are_seeded_or_worst_first(sample):
    def users(**controls):
        return (
            sl.CollisionViewer(sample, **controls)
            .charts["collisions"]
            .data["user_id"]
            .unique()
            .tolist()
        )

    assert users(seed=3) == users(seed=3) != users(seed=4)
    assert len(users()) == 10
    per_user = sl.profile(sample).per_user
    rates = per_user["ties"] / per_user["events"]
    assert rates[users(worst_first=True)].tolist() == rates.nlargest(10).tolist()


def test_a_coarser_clock_grows_ties_but_not_the_verdict_on_their_order(sample):
    widget = sl.CollisionViewer({"log": sample})
    order = widget.charts["tie_order"].data
    widget.clock = "hour"
    rows = sample.to_pandas()
    rate = (
        rows.assign(timestamp=rows["timestamp"].dt.floor("h"))
        .duplicated(["user_id", "timestamp"])
        .mean()
    )
    assert widget.profiles["log"].metrics["collision_rate"] == rate
    assert widget.charts["ties_by_clock"].data.set_index("category")["share"]["hour"] == rate
    assert widget.charts["tie_order"].data.equals(order)


def test_pages_hold_a_whole_history():
    widget = sl.CollisionViewer(frame([(2**60 + 1, n, START + n // 2) for n in range(4_000)]))
    widget.selected_user = str(2**60 + 1)
    assert widget.selected_user == 2**60 + 1
    items = widget.charts["history"].data["item_id"].tolist()
    widget.history_page = 2
    assert items + widget.charts["history"].data["item_id"].tolist() == list(range(4_000))
    with pytest.raises(TraitError, match="no user"):
        widget.selected_user = 2**60


def test_designs_from_python(sample):
    widget = sl.SplitComparer(sample)
    untouched = widget.splits["leave-one-out"]
    mine = {"name": "mine", "splitter": "global_time_split", "cutoff": date(2023, 6, 1)}
    widget.designs = [widget.designs[0], mine]
    assert widget.splits["leave-one-out"] is untouched
    assert widget.splits["mine"].diff(sl.global_time_split(sample, cutoff="2023-06-01")).empty
    assert list(widget.to_pandas()) == ["leave-one-out", "mine"]
    for designs, words in [
        ([mine, mine], "name of its own"),
        ([mine | {"cutof": 1}], "not 'cutof'"),
        ([mine | {"splitter": "other"}], "leave_one_out"),
        ([], "at least one"),
    ]:
        with pytest.raises(TraitError, match=words):
            widget.designs = designs
    assert list(widget.splits) == ["leave-one-out", "mine"]
    with pytest.raises(TraitError, match="made from a log"):
        sl.SplitComparer(untouched, designs=[mine])


def test_the_comparer_follows_stage_and_reference_and_opens_saved_splits(sample, tmp_path):
    split = sl.global_time_split(sl.preprocess(sample, min_user=5), drop_cold_items=True)
    splits = {"made": split, "saved": sl.read_split(split.save(tmp_path))}
    widget = sl.SplitComparer(splits, stage="validation", reference="raw", selected_split="made")
    assert (
        widget.audits["made"].metrics
        == sl.audit_split(split, "validation", reference=sample).metrics
    )
    widget.finding = "cold item"
    assert len(widget.rows) == split.ledger.set_index("outcome")["rows"]["cold item"]
    with pytest.raises(TraitError, match="not known"):
        widget.finding = "cold itme"


def splits_of_every_origin(sample):
    clean = sl.preprocess(sample, min_user=5, min_item=5)
    made = sl.leave_one_out(clean)
    given = sl.Split(train=made.train, test_input=made.test_input, test_target=made.test_target)
    return {"made": made, "given": given, "random": sl.random_split(sl.read(messy_frame(0)))}


def test_after_a_change_of_reference_the_audits_equal_new_ones(sample):
    splits = splits_of_every_origin(sample)
    widget = sl.SplitComparer(splits)
    for reference in ("train", "raw", "preprocessed"):
        widget.reference = reference
        for name, split in splits.items():
            ours, new = widget.audits[name], sl.audit_split(split, reference=reference)
            assert_same(*(graded(a) | {"shares": a.subset_shares} for a in (ours, new)))


@pytest.mark.parametrize("tab", ["design", "summary", "subsets", "shift", "rows"])
def test_a_change_of_reference_passes_only_over_the_reference(sample, tab, monkeypatch):
    if tab == "design":
        widget = sl.SplitComparer(sl.preprocess(sample, min_user=5, min_item=5))
    else:
        widget = sl.SplitComparer(splits_of_every_origin(sample), tab=tab)
    raw, others = sample._shards, []

    def noting(method):
        def noted(shards, work, *shared):
            if shards is not raw:
                others.append(work)
            return method(shards, work, *shared)

        return noted

    for name in ("reduce", "view"):
        monkeypatch.setattr(InMemory, name, noting(getattr(InMemory, name)))
    before = widget.to_pandas()
    widget.reference = "raw"
    assert not widget.to_pandas().equals(before)
    assert others == []


@pytest.mark.parametrize("widget", [*WIDGETS, sl.ShuffleExperiment])
def test_a_closed_widget_leaves_nothing_behind(widget):
    rows = messy_frame(0)
    widget(rows).close()  # opens the runtime
    before, log = set(_instances), sl.read(rows)
    made, held = widget(log), weakref.ref(log)
    made.close()
    del made, log
    gc.collect()
    assert held() is None
    assert set(_instances) == before


def test_every_widget_hands_over_its_table(sample):
    viewer = sl.CollisionViewer({"log": sample}, clock="day")
    days = sample.to_pandas().assign(timestamp=lambda rows: rows["timestamp"].dt.floor("D"))
    on_days = sl.profile(days).metrics["collision_rate"]
    assert viewer.to_pandas().loc["collision_rate", "log"] == on_days
    experiment = sl.ShuffleExperiment(sample, "popularity", seeds=1).run()
    assert len(experiment.to_pandas())
    assert experiment.to_pandas().equals(experiment.summary)


def test_a_splits_cutoffs_make_it_again(sample):
    split = sl.suggest_split(sample, min_test_users=500)
    test, validation = split.cutoffs["test"], split.cutoffs["validation"]
    again = sl.global_time_split(sample, cutoff=test, validation_cutoff=validation)
    assert again.fingerprint == split.fingerprint
    assert sl.leave_one_out(sample).cutoffs == {}


def test_a_newer_edit_ends_the_work_on_an_older_one(sample, monkeypatch):
    monkeypatch.setattr(audit_widget, "_LARGE_ROWS", 10)
    monkeypatch.setattr(audit_widget, "in_notebook", lambda: True)
    widget, answers, passes = sl.DatasetProfiler(sample), queue.Queue(), []
    widget.observe(lambda change: answers.put(change.new), "_answered")
    began, merged = threading.Event(), InMemory._merged

    def slow(shards):
        passes.append(threading.current_thread())
        if len(passes) == 1:
            began.set()
            assert widget._newer_edit.wait(30)
        return merged(shards)

    monkeypatch.setattr(InMemory, "_merged", slow)
    for number, end in enumerate(("2023-02-01", "2023-03-01"), 1):
        widget._heard({"edit": {"selection": ["2023-01-01", end]}})
        widget.set_state({"_asked": number})
        assert began.wait(30)
    assert answers.get(timeout=30) == 2
    assert passes.count(passes[0]) == 1 < len(passes)
    monkeypatch.undo()
    fresh = sl.DatasetProfiler(sample, selection=("2023-01-01", "2023-03-01"))
    assert (widget._summary_panel, widget._error) == (fresh._summary_panel, "")


def test_every_table_saves_in_every_form(sample, tmp_path):
    log = sl.preprocess(sample, sample_users=300)
    scores = sl.evaluate(sl.leave_one_out(log), "markov", baselines=["popularity"])
    experiment = sl.ShuffleExperiment(log, ["markov", "popularity"], ["history"], 3).run()
    for widget in (*(each(log) for each in WIDGETS), sl.ScoreViewer(scores), experiment):
        for name, table in widget.tables.items():
            saved = pd.read_csv(table.save(tmp_path / "a.csv"), dtype=str)
            assert saved.shape == table.to_pandas().shape, name
            assert "\\bottomrule" in table.save(tmp_path / "a.tex").read_text(), name
    path = sl.DatasetProfiler(log).tables["metrics"].save(tmp_path / "a.csv", metrics=["users"])
    assert path.read_text(encoding="utf-8-sig").splitlines()[1:] == ["Users,300"]
