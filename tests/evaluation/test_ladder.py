"""Tuning, the ladder and the slice by transition."""

import os
import subprocess
import sys
import threading
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from orders import log_with_order

import splitlight_widgets as sl
from splitlight_widgets.models import linear
from splitlight_widgets.shards import progress

pytestmark = pytest.mark.usefixtures("full_search")
RULES = ["sequential_rules"]


@pytest.fixture(scope="module")
def log():
    return log_with_order("longer", users=500)


def chosen(scores, model="sequential_rules"):
    return scores.settings.query("model == @model").set_index("setting")["value"].to_dict()


def value(scores, model="sequential_rules"):
    return scores.summary.set_index(["model", "metric"])["value"][model, "NDCG@10"]


@pytest.mark.parametrize(
    ("kind", "opening"),
    [
        ("random", "No baseline scores significantly above popularity"),
        ("none", "Order adds nothing significant"),
        ("first", "Order matters, but earlier items add nothing significant"),
        ("longer", "Order matters, also before the last item"),
    ],
)
def test_the_ladder_tells_kinds_of_order_apart(kind, opening):
    scores = sl.evaluate(sl.leave_one_out(log_with_order(kind, users=800)))
    assert scores.conclusion.startswith(opening)
    steps = scores.ladder.set_index("step")
    assert steps.index.tolist() == ["popularity", "set of items", "last item", "recent items"]
    assert steps["value"].tolist() == pytest.approx([value(scores, m) for m in steps["model"]])
    assert steps["ties_shuffled"].isna().all()


def test_order_that_lies_only_in_ties_is_lost_when_they_are_shuffled():
    rows = log_with_order("first", users=500).to_pandas()
    rows["timestamp"] = rows.groupby("user_id")["timestamp"].transform("min")
    rows.loc[0, "timestamp"] -= pd.Timedelta("1D")
    scores = sl.evaluate(sl.leave_one_out(sl.read(rows)), {"mine": "markov"}, tune=False)
    last = scores.ladder.set_index("step").loc["last item"]
    assert last["ties_shuffled"] < 0.5 * last["value"]
    chart = scores.charts["ladder"]
    assert "pale end" in chart.subtitle
    assert chart.data.set_index("label")["value"]["mine"] == pytest.approx(value(scores, "mine"))


def parts_of(split, **replaced):
    names = ["train", "validation_input", "validation_target", "test_input", "test_target"]
    parts = {name: getattr(split, name).to_pandas() for name in names} | replaced
    return {name: part for name, part in parts.items() if part is not None}


@pytest.mark.parametrize("validation", ["given", "none", "the test targets"])
def test_tuning_never_sees_the_test_targets(log, validation):
    split, found = sl.leave_one_out(log), []
    for shift in (0, 1):
        targets = split.test_target.to_pandas()
        targets["item_id"] = np.roll(targets["item_id"], shift)
        other = {
            "given": {},
            "none": {"validation_input": None, "validation_target": None},
            "the test targets": {
                "validation_input": split.test_input,
                "validation_target": targets,
            },
        }[validation]
        made = sl.Split(**parts_of(split, test_target=targets, **other))
        found.append(sl.evaluate(made, baselines=RULES, settings={"mask_seen": True}))
    assert chosen(found[0]) == chosen(found[1])
    assert value(found[0]) > 3 * value(found[1])
    assert ("held out of train" in " ".join(found[0].notes)) == (validation != "given")


@pytest.mark.parametrize(
    "options", [{}, {"target": "successive"}, {"cutoff": "2020-09-27", "test_period": "1D"}]
)
def test_a_global_split_without_validation_is_tuned_on_the_end_of_train(log, options):
    split = sl.global_time_split(log, validation=None, **options)
    assert "held out of train" in " ".join(sl.evaluate(split, baselines=["ease"]).notes)


def test_the_validation_stage_is_not_tuned_on_when_it_is_scored(log):
    scores = sl.evaluate(sl.leave_one_out(log), baselines=["ease"], stage="validation")
    assert "held out of train" in " ".join(scores.notes)


def test_the_chosen_settings_give_the_same_score_everywhere():
    log = log_with_order("first", users=500)
    split = sl.leave_one_out(log)
    tuned, fixed = (sl.evaluate(split, baselines=RULES, tune=each) for each in (True, False))
    assert value(tuned) > value(fixed)
    assert not fixed.settings["searched"].any()
    settings = {"sequential_rules": chosen(tuned)}
    again = sl.evaluate(split, baselines=RULES, tune=False, settings=settings)
    assert value(again) == value(tuned)
    for how, expected in (({}, fixed), ({"tune": True}, tuned), ({"settings": settings}, tuned)):
        runs = sl.run_experiment(split, "sequential_rules", [], 1, **how).summary
        assert runs["mean"][0] == pytest.approx(value(expected))
        before = sl.impact(split, causes=["order"], seeds=1, **how).to_pandas()["before"]
        assert before.item() == pytest.approx(value(expected))
    methods = sl.report(log, scores=tuned, impact=False).methods
    assert "tuned by NDCG@10 on 500 validation queries" in methods
    assert f"input decay {chosen(tuned)['input_decay']:g} (0.06 to 1)" in methods


def test_stored_runs_are_told_apart_by_their_settings(log, tmp_path):
    designs = [{}, {"tune": True}, {"settings": {"itemknn": {"neighbours": 2}}}]
    runs = [sl.run_experiment(log, "itemknn", [], 1, folder=tmp_path, **each) for each in designs]
    assert len({each.summary["mean"][0] for each in runs}) == 3


def test_a_given_setting_stays_while_the_others_are_tuned(log):
    settings = {"itemknn": {"neighbours": 7}}
    found = sl.evaluate(sl.leave_one_out(log), baselines=["itemknn"], settings=settings).settings
    found = found.set_index("setting")
    assert found.loc["neighbours", ["value", "searched"]].tolist() == [7, ()]
    assert found.loc["shrinkage", "value"] in found.loc["shrinkage", "searched"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"ease": {"regularisation": 1}}, "Did you mean 'regularization'"),
        ({"ease": 500}, "a mapping"),
        ({"markov": {"order": 2}}, "It has none"),
        ({"itemknn": {"neighbours": 0}}, "at least 1"),
        ({"ease": {"regularization": -1}}, "at least 0"),
    ],
)
def test_bad_settings(log, settings, words):
    with pytest.raises(sl.DataError, match=words):
        sl.evaluate(sl.leave_one_out(log), settings=settings)


def test_a_baseline_that_does_not_fit_is_left_out_with_a_note(log, monkeypatch):
    split = sl.leave_one_out(log)
    monkeypatch.setattr(linear, "_MOST_QUICK_ITEMS", 10)
    scores = sl.evaluate(split, tune=False)
    assert "ease" not in set(scores.summary["model"])
    assert "Name it in baselines=" in " ".join(scores.notes)
    assert value(sl.evaluate(split, baselines=["ease"], tune=False), "ease") > 0
    monkeypatch.setattr(linear, "_EASE_BYTES_A_PAIR", 10**12)
    assert "more than is free" in " ".join(sl.evaluate(split, baselines=["ease", "markov"]).notes)
    with pytest.raises(sl.DataError, match="ease cannot be fitted"):
        sl.run_experiment(split, "ease")


def test_too_little_data_keeps_the_fixed_settings():
    scores = sl.evaluate(sl.leave_one_out(log_with_order("first", users=15)), baselines=RULES)
    assert "too little data to validate on" in " ".join(scores.notes)
    assert chosen(scores)["window"] == 10


def test_tuning_reports_its_progress_and_can_be_stopped(sample, monkeypatch):
    monkeypatch.setattr(progress, "PATIENCE_SECONDS", 0)
    unwanted, threads = threading.Event(), set(threading.enumerate())

    def listener(text, share):
        if text.startswith("Tuning the baselines") and 0 < share < 1:
            unwanted.set()

    with progress.listening(listener), progress.until(unwanted), pytest.raises(progress.Stopped):
        sl.evaluate(sl.leave_one_out(sample))
    # The progress bar's library keeps a thread once it has drawn its first bar.
    assert {each.name for each in set(threading.enumerate()) - threads} <= {"tqdm_monitor"}


def test_the_number_of_threads_changes_no_rank():
    code = """import splitlight_widgets as sl
scores = sl.evaluate(sl.leave_one_out(sl.sample()), tune=False)
print(scores.per_target.filter(like="rank_").to_csv())"""
    settings = [dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), n) for n in "13"]
    one, three = (
        subprocess.check_output([sys.executable, "-c", code], env=os.environ | each)
        for each in settings
    )
    assert one == three


@pytest.mark.parametrize("target", ["last", "all", "successive"])
def test_transitions_follow_their_definition(target):
    log = log_with_order("first", users=60)
    split = sl.global_time_split(log, quantile=0.6, target=target)
    scores = sl.evaluate(split, baselines=["markov"])
    histories = split.train.to_pandas().groupby("user_id")["item_id"].agg(list)
    pairs = {pair for history in histories for pair in pairwise(history)}
    inputs = split.queries().set_index("query_id")["history"]

    def label(query, v):
        u = inputs[query][-1] if inputs[query] else None
        if (u, v) in pairs or (v, u) in pairs:
            return "seen" if (u, v) in pairs else "reversed"
        return "two steps" if any((x, v) in pairs for w, x in pairs if w == u) else "new"

    rows = scores.per_target
    labels = np.array(list(map(label, rows["query_id"], rows["item_id"])))
    found, expected = (
        scores.by(each).set_index(["metric", "slice"]) for each in ("transition", labels)
    )
    assert len(set(labels)) >= 3
    pd.testing.assert_frame_equal(found.sort_index(), expected.sort_index())


def test_a_conclusion_says_where_the_gain_comes_from():
    split = sl.leave_one_out(log_with_order("first", users=500))
    ahead = sl.evaluate(split, {"mine": "markov"}, baselines=["popularity"])
    assert "of its gain over that baseline is on transitions that train holds" in ahead.conclusion
    behind = sl.evaluate(split, {"mine": "popularity"}, baselines=["markov"])
    assert "of its loss to that baseline is on transitions that train holds" in behind.conclusion


def test_the_viewer_shows_fixed_settings_first_and_hands_out_tuned_ones(log):
    split = sl.leave_one_out(log)
    viewer = sl.ScoreViewer(split)
    assert "not tuned" in viewer._conclusion_panel
    assert value(viewer.scores) == value(sl.evaluate(split, baselines=RULES))
    assert "are tuned on 500" in viewer._conclusion_panel
    viewer.tune = False
    assert "untuned" in viewer.charts["ladder"].subtitle
    profiled = sl.DatasetProfiler(log).charts["ladder"].data.set_index("label")["value"]
    viewer.tune = True
    assert profiled["recent items"] == pytest.approx(value(viewer.scores))


def test_beauty_reaches_the_probe_and_has_its_transitions(data):
    log = sl.read(data / "beauty/interactions.csv.gz")
    split = sl.leave_one_out(sl.preprocess(log, min_user=5, min_item=5, drop_consecutive=True))
    scores = sl.evaluate(split, baselines=RULES)
    assert value(scores) >= 0.0542
    sizes = scores.by("transition").drop_duplicates("slice").set_index("slice")["targets"]
    assert sizes.to_dict() == {"seen": 1925, "reversed": 459, "two steps": 3323, "new": 16656}
