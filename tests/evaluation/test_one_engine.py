"""evaluate, impact and run_experiment agree, and compare fairly."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from logs import START, raised
from paths import CASES
from scipy.stats import ttest_rel
from toy_models import Arbitrary, walks

import splitlight_widgets as sl
from splitlight_widgets.models.baselines import BASELINES
from splitlight_widgets.models.counting import Popularity
from splitlight_widgets.models.model import BUILT_IN, Model
from splitlight_widgets.models.top_items import Fallback

NUMBERS = ["difference", "ci_low", "ci_high", "p", "p_adjusted", "clear"]


def of(table, metric="NDCG@10"):
    return table[table["metric"] == metric]


def value(scores, model, metric="NDCG@10"):
    return scores.summary.set_index(["model", "metric"])["value"][model, metric]


@pytest.mark.parametrize("target", ["last", "all", "successive"])
def test_two_models_compare_alike_in_evaluate_and_in_an_experiment(small, target):
    split = sl.global_time_split(small, quantile=0.8, target=target)
    models = ["own_history", "recent_popularity", "itemknn"]
    ours = sl.evaluate(split, models, baselines=[], tune=False).pairs
    theirs = sl.run_experiment(split, models, [], 2).pairs
    both = ours.merge(theirs, on=["model", "other", "metric"], validate="1:1")
    assert len(both) == len(ours) == 18
    for name in NUMBERS:
        assert both[f"{name}_x"].tolist() == pytest.approx(both[f"{name}_y"].tolist())


@pytest.mark.parametrize("metric", ["NDCG@10", "Recall@10"])
def test_one_change_is_the_same_comparison_in_all_three(small, metric):
    rows = small.to_pandas().assign(timestamp=lambda rows: rows["timestamp"].dt.floor("D"))
    split = sl.global_time_split(rows, quantile=0.8)
    experiment = sl.run_experiment(split, "markov", seeds=3, curation=["cold"])
    impact = sl.impact(split, model="markov", metric=metric, seeds=3).to_pandas().set_index("cause")
    summary = of(experiment.summary, metric).set_index("condition")
    numbers = ["change", "ci_low", "ci_high", "p"]
    for cause, condition in {
        "ties": "ties",
        "order": "history",
        "cold_items": "cold_dropped",
    }.items():
        assert impact.loc[cause, numbers].tolist() == pytest.approx(
            summary.loc[condition, numbers].tolist()
        )

    runs = {
        n: sl.evaluate(split, "markov", baselines=[], refit=n == "after")
        for n in ("after", "before")
    }
    lists = {name: each.lists("markov") for name, each in runs.items()}
    (pair,) = of(sl.evaluate(split, lists, baselines=[]).pairs, metric).itertuples()
    stale = impact.loc["stale_train"]
    assert [*(stale[numbers[:3]] * stale["before"]), stale["p"]] == pytest.approx(
        [pair.difference, pair.ci_low, pair.ci_high, pair.p]
    )


def test_itemknn_against_popularity_on_movielens_is_scipys_test(real):
    split, models = (
        sl.leave_one_out(real("ml-latest-small/ratings.csv", "clean")),
        ["itemknn", "popularity"],
    )
    scores = sl.evaluate(split, models, baselines=[])
    gains = [(1 / np.log2(scores.per_target[f"rank_{m}"] + 1)).fillna(0) for m in models]
    for pairs in (scores.pairs, sl.run_experiment(split, models, [], 5).pairs):
        assert of(pairs)["p"].item() == pytest.approx(ttest_rel(*gains).pvalue)
        assert round(of(pairs)["p"].item(), 3) == 0.054


@pytest.mark.parametrize("options", [{}, {"candidates": False}, {"settings": {"negatives": 30}}])
def test_all_three_rank_among_the_same_negatives(options):
    train, test = (pd.read_csv(CASES / "results" / f"{name}.csv") for name in ("train", "test"))
    rng = np.random.default_rng(0)
    negatives = [rng.permutation(600)[: 40 * bool(row % 9)] + 1 for row in test.index]
    split = sl.Split(train=train, test_target=test.assign(negatives=negatives))
    scored = value(sl.evaluate(split, "markov", baselines=[], **options), "markov")
    experiment = sl.run_experiment(split, "markov", [], 1, **options)
    impact = sl.impact(split, model="markov", causes="order", seeds=1, **options)
    assert of(experiment.results)["value"].item() == pytest.approx(scored)
    assert impact.to_pandas()["before"].item() == pytest.approx(scored)


def test_a_new_baseline_is_one_class_and_one_line(monkeypatch, small):
    class Rarest(Popularity):
        description = "the rarest items"

        def fit(self, train, seed, validate):
            self._counts = Fallback(-train.item_counts)

    monkeypatch.setitem(BASELINES, "rarest", Rarest)
    monkeypatch.setitem(BUILT_IN, "rarest", Model("rarest", "rarest"))  # An import makes this.
    split = sl.leave_one_out(small)
    scores = sl.evaluate(split, k=50)
    assert value(scores, "rarest", "HR@50") < value(scores, "popularity", "HR@50")
    assert "ranks by the rarest items" in sl.report(small, scores=scores, impact=False).methods
    assert len(sl.run_experiment(split, "rarest", ["ties"], 1).summary)


class Walker:
    def fit(self, train, seed, validate):
        self.model = BASELINES["markov"]({})
        self.model.fit(train, seed, validate)

    def score(self, histories):
        return self.model.score(histories)


def test_one_seed_is_tested_over_users_and_says_so():
    log, models = walks(True), {"mine": Walker(), "popularity": "popularity"}
    grid = sl.protocols(log, quantile=[0.7, 0.8])
    for data, words in ((log, "significantly ahead of popularity"), (grid, "mine wins under")):
        experiment = sl.run_experiment(data, models, [], 1)
        assert (of(experiment.pairs)["p"] < 0.001).all()
        assert of(experiment.pairs)["clear"].all()
        assert words in experiment.conclusion
        assert "Seeds were not varied" in experiment.conclusion
    assert "seeds not varied" in sl.evaluate(sl.leave_one_out(log), Walker()).conclusion


def test_an_impact_that_measured_nothing_says_so():
    for found in (
        sl.impact(walks(True), causes="id_order"),
        sl.impact(walks(True), model=Arbitrary(1)),
    ):
        assert found.conclusion.startswith("No impact was measured. ")
    assert "No fault" not in sl.impact(walks(True), causes="order").conclusion


def test_the_sentence_shows_the_p_that_decides(small):
    split = sl.leave_one_out(small)
    scores = sl.evaluate(
        split, {"mine": "recent_popularity"}, baselines=["popularity", "own_history"]
    )
    pairs = of(scores.pairs).set_index(["model", "other"])
    own = pairs.loc["mine"].sort_values("p")
    assert own["p_adjusted"].iloc[0] == pytest.approx(min(1, 2 * own["p"].iloc[0]))
    assert pairs.loc["popularity", "own_history"]["p_adjusted"] == pairs["p"]["popularity"].item()
    best = max(own.index, key=lambda name: value(scores, name))
    p = own["p_adjusted"][best]
    assert ("p < 0.001" if p < 0.001 else f"p = {p:.3f}") in scores.conclusion


def test_random_models_seldom_differ_on_a_slice_by_country():
    split = sl.leave_one_out(walks(False, users=400))
    targets, found = split.test_target.to_pandas(), []
    for rng in map(np.random.default_rng, range(60)):
        country = pd.Series(rng.zipf(1.4, 400) % 45, pd.Index(targets["user_id"])).astype(str)
        lists = {
            name: targets[["user_id", "item_id"]].assign(rank=rng.choice([1, 11], 400))
            for name in "ab"
        }
        pairs = of(sl.evaluate(split, lists, baselines=[]).pairs_by(country))
        assert pairs["p"].min() > 0
        found.append(pairs["clear"].any())
    assert np.mean(found) <= 0.1


def own_history(split):
    def ranked(history):
        return sorted(set(history), key=lambda i: (-history.count(i), history[::-1].index(i)))

    return {row.query_id: ranked(row.history)[:10] for row in split.queries().itertuples()}


def test_own_history_lists_input_items_that_train_lacks():
    train = pd.DataFrame({"user": np.arange(40) % 20, "item": np.arange(40) % 3, "time": START})
    new = pd.DataFrame({"user": range(20), "item": np.arange(20) + 100, "time": START + 5})
    split = sl.Split(train=train, test_input=new, test_target=new.assign(time=START + 9))
    assert value(sl.evaluate(split), "own_history", "HR@10") == 1
    results = sl.run_experiment(split, "own_history", [], 1).results.set_index("metric")["value"]
    assert (results["HR@10"], results["Coverage@10"]) == (1, 1)


def test_own_history_equals_its_rule_on_deskdrop(real):
    split = sl.global_time_split(real("deskdrop/events.csv.gz"))
    scores = sl.evaluate(split, {"rule": own_history(split)}, baselines=["own_history"])
    assert value(scores, "rule") > 0.1
    assert value(scores, "own_history") == pytest.approx(value(scores, "rule"), abs=0.002)


def test_baselines_are_refitted_where_the_lists_knew_the_validation_period(sample):
    split = sl.global_time_split(sample)
    markov = {
        each: sl.evaluate(split, "markov", baselines=[], refit=each) for each in (False, True)
    }
    rng, items = np.random.default_rng(0), sample.to_pandas()["item_id"].unique()
    drawn = {query: rng.permutation(items)[:10] for query in split.queries()["query_id"]}
    for lists, options, refit in (
        (markov[True].lists("markov"), {}, True),
        (markov[True].lists("markov"), {"refit": False}, False),
        (markov[False].lists("markov"), {}, False),
        (own_history(split), {}, False),
        (drawn, {}, False),
    ):
        scores = sl.evaluate(split, {"mine": lists}, baselines=["markov"], **options)
        assert value(scores, "markov") == value(markov[refit], "markov")
        assert ("refit=False keeps to train" in " ".join(scores.notes)) == refit


def test_future_items_that_train_holds_are_not_the_models_fault(small):
    split = sl.leave_one_out(small)
    scores = sl.evaluate(split, "itemknn", baselines=["popularity"])
    assert "future_items" not in raised(scores)
    assert "so every model can list them" in " ".join(scores.notes)
    split = sl.global_time_split(small, quantile=0.5, target="first")
    newest = small.to_pandas().groupby("item_id")["timestamp"].min().nlargest(10).index
    scores = sl.evaluate(split, {"m": dict.fromkeys(split.queries()["query_id"], newest)})
    assert "are not in train, and had no event yet" in raised(scores)["future_items"].message


def test_the_methods_state_how_each_dataset_is_scored(small):
    split = sl.global_time_split(small)
    scores = sl.evaluate(split, "markov", refit=True)
    grid = sl.protocols(small, quantile=[0.7, 0.8], drop_cold_items=[False, True])
    experiment = sl.run_experiment(grid, "sequential_rules", [], 1)
    for about, refit in (
        ({"scores": scores}, "again with"),
        ({"experiment": experiment}, "not trained"),
    ):
        methods = sl.report(small, impact=False, **about).methods.lower()
        for words in (
            r"all ([\d,]+ )?items",
            "masked",
            "cold targets",
            refit,
            "only the last item",
        ):
            assert re.search(words, methods)


def test_stored_runs_keep_their_ranks(small, tmp_path):
    design = small, ["markov", "popularity"], ["ties"], 3
    first = sl.run_experiment(*design, folder=tmp_path)
    again = sl.ShuffleExperiment(*design, folder=tmp_path)
    pd.testing.assert_frame_equal(again.summary, first.summary)
    pd.testing.assert_frame_equal(again.pairs, first.pairs)
    path = next(Path(tmp_path).glob("run-*.json"))
    record = json.loads(path.read_text())
    path.write_text(json.dumps(record | {"ranks": record["ranks"] | {"rank": "eJwDAAAAAAE="}}))
    with pytest.raises(sl.DataError, match="not a readable run"):
        sl.ShuffleExperiment(*design, folder=tmp_path)
