"""An experiment finds order only where there is some, and treats all that it compares alike."""

import json
import re

import calibration
import numpy as np
import pandas as pd
import pytest
from logs import SUBSETS
from scipy import stats
from toy_models import effect, values, walks

import splitlight_widgets as sl


def assert_calibrated(tries):
    """A rate of 5% passes in all but one of a thousand draws."""
    for _, rows in tries.groupby(["model", "condition", "metric"]):
        most = stats.binom.ppf(0.999, len(rows), 0.05)
        assert rows["clear"].sum() <= most, rows
        assert (~rows["covers"]).sum() <= most, rows


@pytest.mark.parametrize("kind", calibration.SYNTHETIC)
def test_logs_without_order_are_seldom_said_to_have_one(kind):
    tries = calibration.tries(lambda seed: calibration.SYNTHETIC[kind](seed, users=400), range(12))
    assert ("markov", "history") in zip(tries["model"], tries["condition"], strict=True)
    assert_calibrated(tries)


def test_diginetica_permuted_has_no_order_though_train_only_moves_it(data):
    log = sl.read(data / "formats/diginetica.csv", layout="diginetica")
    shuffles = ["history", "train_only"]
    runs = [
        sl.ShuffleExperiment(calibration.permuted(log, seed), "markov", shuffles, 5).run()
        for seed in range(10)
    ]
    fair, unfair = ([effect(each, shuffle) for each in runs] for shuffle in shuffles)
    assert sum(each.clear for each in fair) <= 2
    assert abs(np.mean([each.change for each in fair])) < 0.05
    assert np.mean([each.change for each in unfair]) > 0.1
    assert not any("order matters" in each.conclusion for each in runs)


@pytest.mark.parametrize("shuffles", [["inputs"], ["inputs", "history"]])
def test_only_a_test_of_order_concludes_on_order(shuffles):
    rng = np.random.default_rng(0)
    chances = 1 / np.arange(1, 101)
    items = rng.choice(100, 24_000, p=chances / chances.sum())
    rows = {"user": np.arange(24_000) // 8, "item": items, "time": 10**9 + np.arange(24_000)}
    experiment = sl.ShuffleExperiment(pd.DataFrame(rows), "markov", shuffles, 5).run()
    assert effect(experiment, "inputs").clear
    for metric in ("NDCG", "HR", "MRR", "Coverage"):
        experiment.metric = metric
        assert not re.search("order (matters|changes|does not help)", experiment.conclusion)
    experiment.metric = "NDCG"
    assert "can also happen in data without order" in experiment.conclusion


def test_a_clear_test_of_order_leads_a_larger_change_of_another_kind():
    log = walks(True, length=30, block=2)
    experiment = sl.ShuffleExperiment(log, "markov", ["ties", "inference"], 5).run()
    assert effect(experiment, "inference").change < effect(experiment, "ties").change < 0
    assert experiment.conclusion.startswith("Shuffling tied events")


def test_no_clear_change_says_that_comparisons_share_the_level():
    def conclusion(shuffles):
        return sl.ShuffleExperiment(walks(False), "markov", shuffles, 5).run().conclusion

    several = conclusion(["history", "ties"])
    assert several.startswith("No change stands out from chance once the 2 comparisons are allowed")
    assert "taken alone" in several
    assert "comparisons" not in conclusion(["history"])


def with_repeats(log, count):
    rows = log.to_pandas()
    return sl.read(pd.concat([rows, rows.groupby("user_id").head(1)[:count]]))


def masks(data, **options):
    experiment = sl.ShuffleExperiment(data, "popularity", [], 1, **options)
    return [arm.scoring.mask_seen for arm in experiment.experiment._study.arms.values()]


def test_one_duplicate_row_changes_neither_the_masking_nor_the_score(real):
    log = real("ml-latest-small/ratings.csv")
    clean, doubled = (
        sl.ShuffleExperiment(each, "popularity", [], 1).run()
        for each in (log, with_repeats(log, 1))
    )
    assert values(doubled) == pytest.approx(values(clean), rel=0.02)


def test_masking_ends_above_one_repeat_in_a_hundred_events():
    log = walks(True)  # 2,700 events
    assert masks(with_repeats(log, 27)) == [True]
    assert masks(with_repeats(log, 28)) == [False]


def test_all_splits_of_a_log_are_masked_alike_and_another_log_on_its_own():
    log = with_repeats(walks(True), 100)
    clean = sl.preprocess(log, drop_repeats=True)
    given = sl.Split(**{n: getattr(sl.leave_one_out(clean), n).to_pandas() for n in SUBSETS})
    assert masks(clean) == masks(given) == [True]
    data = {"clean": clean, "given": given, "other": walks(False, seed=1), "raw": log}
    assert masks(data) == [False, False, True, False]


def test_the_masking_and_its_reason_stand_beside_the_conclusion():
    experiment = sl.ShuffleExperiment(with_repeats(walks(True), 100), seeds=3).run()
    reason = "Seen items are not masked, since over 1% of the events are repeats (3.57%)"
    assert "seen items not masked" in experiment.conclusion
    report = sl.report(walks(True), experiment=experiment)._facts["experiment"]
    for shown in (json.loads(experiment._conclusion_panel), report):
        assert sum(reason in note for note in shown["notes"]) == 1
    experiment.settings = {"mask_seen": True}
    assert "masked, as the settings ask" in experiment._conclusion_panel


def test_a_top_list_as_long_as_the_catalogue_is_said_to_be():
    experiment = sl.ShuffleExperiment(walks(True), settings={"k": 60})
    assert "The top 60 hold every item" in experiment._conclusion_panel
