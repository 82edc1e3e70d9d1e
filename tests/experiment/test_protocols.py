"""Grids of protocols, and whether a win holds under them."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from logs import histories
from toy_models import Arbitrary, spy, walks

import splitlight_widgets as sl
from splitlight_widgets.evaluation.scoring import ranking
from splitlight_widgets.evaluation.scoring.tasks import make_task


@pytest.fixture(scope="module")
def log(sample):
    return sl.preprocess(sample, sample_users=600)


def test_choices_are_crossed_and_splits_made_when_needed(log):
    both = ["leave_one_out", "global_time_split"]
    grid = sl.protocols(
        log, splitter=both, quantile=[0.8, 0.9], min_user=[1, 5, 10**6], target="first"
    )
    assert len(grid) == 9
    expected = sl.global_time_split(sl.preprocess(log, min_user=5), quantile=0.8, target="first")
    made = grid["global time, quantile=0.8, min_user=5"]
    assert (made.fingerprint, made.recipe) == (expected.fingerprint, expected.recipe)
    with pytest.raises(sl.DataError, match="leave-one-out, min_user=1000000: No event is left"):
        dict(grid)
    with pytest.raises(sl.DataError, match="Did you mean 'quantile'"):
        sl.protocols(log, quantiles=[0.9])


def test_rolling_cutoffs_have_bounded_periods_that_follow_one_another(log, tmp_path):
    splits = list(sl.protocols(log, rolling=3, test_period="30D", target="all").values())
    rows, period = log.to_pandas(), pd.Timedelta("30D")
    assert [s.cutoffs["test"] for s in splits] == [
        rows["timestamp"].max() - n * period for n in (3, 2, 1)
    ]
    for split in splits:
        start = split.cutoffs["test"]
        inside = rows["timestamp"].between(start, start + period, inclusive="right")
        assert split.test_target.to_pandas().equals(rows[inside].reset_index(drop=True))
        assert split.ledger["rows"].sum() == len(log._raw)
    assert "after the test period" in set(splits[0].ledger["outcome"])
    assert sl.read_split(splits[0].save(tmp_path / "a")).recipe == splits[0].recipe
    assert "a test period of 30 d" in sl.report(log, splits[0]).methods


def test_lists_of_scorings_take_one_fit_and_give_the_single_results(log):
    model, fitted = spy()
    lists = {"k": [5, 10], "negatives": [None, 20], "sampling": ["uniform", "popularity"]}
    models = {"spy": model, "markov": "markov", "popularity": "popularity"}
    found = sl.run_experiment(sl.protocols(log, **lists), models, ["history"], 1).results
    assert len(fitted) == 2
    assert found["split"].nunique() == 6
    one = {"k": 5, "negatives": 20, "sampling": "popularity"}
    alone = sl.run_experiment(
        sl.global_time_split(log), models, ["history"], 1, settings=one
    ).results
    rows = found[found["split"] == "global time, k=5, 20 negatives, popularity sampling"]
    pd.testing.assert_frame_equal(rows.drop(columns="split").reset_index(drop=True), alone)


def test_negatives_by_popularity_are_popular_and_unseen(log):
    queries = make_task(sl.leave_one_out(log)._assignment, "item").test
    query, item = ranking._popular_negatives(queries, 5, np.random.default_rng(0))
    assert set(Counter(query).values()) == {5}
    assert not queries.had.matrix()[query, item].any()
    assert queries.popularity[item].mean() > 1.5 * queries.popularity.mean()


def test_only_a_clear_reversal_is_a_flip():
    data = {
        "ordered": walks(True),
        "other": walks(False, items=300, seed=1),
        "third": walks(False, seed=2),
    }
    models = {"markov": "markov", "itemknn": "itemknn", "a": Arbitrary(997), "b": Arbitrary(991)}
    experiment = sl.run_experiment(data, models, [], 3)
    agreement = experiment.rank_agreement
    assert "itemknn passes markov" in agreement["flips"][0]
    means = experiment.summary.query("metric == 'NDCG@10'").pivot(
        index="split", columns="model", values="mean"
    )
    assert (means["a"] > means["b"]).nunique() == 2
    assert not agreement["flips"].str.contains("a passes b|b passes a").any()
    pairs = experiment.pairs.query("metric == 'NDCG@10' and model == 'a'").set_index("split")
    assert pairs["difference"].to_dict() == pytest.approx((means["a"] - means["b"]).to_dict())


def test_the_conclusion_counts_wins_and_says_what_the_undecided_share(log):
    grid = sl.protocols(
        log, quantile=[0.8, 0.85], sample_users=[40, 600], drop_cold_items=[False, True]
    )
    experiment = sl.run_experiment(grid, ["popularity", "markov"], [], 1)
    clear = experiment.pairs.query("metric == 'NDCG@10'")["clear"].sum()
    assert experiment.conclusion.startswith(
        f"On NDCG@10, markov wins under {clear} of 8 protocols (all of which have "
        f"sample_users=600), popularity under none; the {8 - clear} undecided all have "
        "sample_users=40. The lead of markov is "
    )
    assert "the choice of sample_users moves that most" in experiment.conclusion


def test_refit_trains_up_to_the_test_period_and_is_stored_apart(log, tmp_path):
    split, (model, fitted) = sl.global_time_split(log), spy()
    sl.run_experiment(split, model, [], 1, refit=True)
    past = sl.preprocess(log, end=split.cutoffs["test"] + pd.Timedelta("1ms"))
    assert fitted[0].train == list(histories(past).values())
    stale, fresh = (
        sl.run_experiment(split, "markov", [], 1, refit=r, folder=tmp_path) for r in (False, True)
    )
    assert stale.summary["mean"][0] < fresh.summary["mean"][0]
