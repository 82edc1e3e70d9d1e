"""The numbers of evaluate, against plain Python, SciPy and real data."""

import random
import tracemalloc
from collections import Counter
from statistics import fmean

import calibration
import naive
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from logs import START, events, histories, to_log
from paths import CASES
from scipy.stats import ttest_rel
from toy_models import Arbitrary, spy, walks

import splitlight_widgets as sl


def values(table, model=None):
    rows = table if model is None else table[table["model"] == model]
    return dict(zip(rows["metric"], rows["value"], strict=True))


def drawn_lists(split, seed, length=6):
    pick, items = random.Random(seed), split._assignment.log._item_ids.tolist()
    return {query: pick.choices(items, k=length) for query in split.queries()["query_id"]}


@given(events(), st.sampled_from(["last", "all", "successive"]), st.sampled_from([1, 3, 10]))
def test_metrics_and_slices_equal_plain_python(rows, target, k):
    split = sl.global_time_split(to_log(rows), quantile=0.5, validation=None, target=target)
    assume(len(split.test_target))
    lists = dict(list(drawn_lists(split, len(rows)).items())[:-1] or drawn_lists(split, 0).items())
    scores = sl.evaluate(split, {"m": lists}, baselines=[], k=k)

    def means(targets):
        wanted = targets.groupby("query_id")["item_id"].agg(list)
        each = [
            naive.list_metrics(lists.get(query, []), items, k) for query, items in wanted.items()
        ]
        return {name: fmean(one[name] for one in each) for name in each[0]}

    targets, found = scores.per_target, values(scores.summary)
    assert {name: found[name] for name in means(targets)} == pytest.approx(means(targets))
    by_tie = scores.by("tied")
    for tied, part in targets.groupby("tied"):
        assert values(by_tie[by_tie["slice"] == tied]) == pytest.approx(means(part))
    if found[f"HR@{k}"]:
        assert by_tie.groupby("metric")["share"].sum().tolist() == pytest.approx([1] * 6)
    counts = Counter(split.train.to_pandas()["item_id"])
    if counts:
        shown = {item for each in lists.values() for item in each[:k]} & set(counts)
        assert found[f"Coverage@{k}"] == len(shown) / len(counts)
    popularity = fmean(fmean(counts[item] for item in each[:k]) for each in lists.values())
    assert found[f"Popularity@{k}"] == pytest.approx(popularity)


@pytest.mark.parametrize("target", ["last", "all", "successive"])
def test_queries_are_what_a_model_is_asked(target):
    split = sl.global_time_split(walks(True), quantile=0.7, target=target)
    model, fitted = spy()
    sl.evaluate(split, model, baselines=[])
    queries, known = split.queries(), set(split.train.to_pandas()["item_id"])
    assert [[i for i in each if i in known] for each in queries["history"]] == fitted[0].asked
    assert queries["query_id"].is_unique
    assert split.queries("validation")["timestamp"].max() < queries["timestamp"].min()


@pytest.mark.parametrize("items", [12, 400])  # dense and sparse weights
def test_sequential_rules_follow_their_definition(items):
    log = calibration.drawn(1, repeats=True, items=items, users=40)
    split = sl.leave_one_out(log)
    train = list(histories(split.train).values())
    lists = sl.evaluate(split, "sequential_rules", baselines=[], tune=False, k=3).lists(
        "sequential_rules"
    )
    for query in split.queries().itertuples():
        known = [item for item in query.history if any(item in each for each in train)]
        plain = naive.sequential_rules(train, known)
        listed = lists.loc[lists["query_id"] == query.query_id, "item_id"]
        assert [plain[item] for item in listed] == pytest.approx(sorted(plain.values())[::-1][:3])


def test_own_history_and_recent_popularity():
    rows = [(100 + n // 4, 1 if n < 300 else 2, START + 10 * n) for n in range(400)]
    rows += [(0, item, START + 5_000 + n) for n, item in enumerate([7, 8, 7, 9, 3])]
    rows += [(1, item, START + 1_000 + n) for n, item in enumerate([4, 5])]
    table = pd.DataFrame(rows, columns=["user_id", "item_id", "timestamp"])
    is_target = table["item_id"].isin([3, 5])
    split = sl.Split(train=table[~is_target], test_target=table[is_target])
    scores = sl.evaluate(split, k=4, settings={"mask_seen": True})
    lists = {
        n: scores.lists(n).groupby("user_id")["item_id"].agg(list) for n in scores._results.models
    }
    assert lists["own_history"][0] == [7, 9, 8, 1]
    assert lists["popularity"][0][0] == lists["recent_popularity"][1][0] == 1
    assert lists["recent_popularity"][0][0] == 2


def test_fitted_models_score_as_in_an_experiment_and_their_lists_come_out(sample):
    models = {"markov": "markov", "own": Arbitrary(1000)}
    split = sl.leave_one_out(sl.preprocess(sample, sample_users=150))
    scores = sl.evaluate(split, models, baselines=["markov", "popularity"])
    assert list(scores._results.models) == ["markov", "own", "popularity"]
    experiment = sl.run_experiment(split, models, [], 1).results
    for name in models:
        ours = values(scores.summary, name)
        theirs = values(experiment, name)
        assert {metric: ours[metric] for metric in theirs} == pytest.approx(theirs)
        again = sl.evaluate(split, {name: scores.lists(name)}, baselines=[])
        assert values(again.summary) == ours


def test_pairs_are_paired_t_tests_and_holm_decides():
    split = sl.leave_one_out(walks(True))
    scores = sl.evaluate(split, {"a": drawn_lists(split, 1), "b": drawn_lists(split, 2)})
    ranks, pairs = scores.per_target, scores.pairs.query("metric == 'MRR@10'")
    for row in pairs.itertuples():
        ours, theirs = ((1 / ranks[f"rank_{name}"]).fillna(0) for name in (row.model, row.other))
        if (ours - theirs).std():
            test = ttest_rel(ours, theirs)
            assert (row.p, row.ci_low, row.ci_high) == pytest.approx(
                (test.pvalue, *test.confidence_interval())
            )
    for _, family in pairs.sort_values("p").groupby(pairs["model"].isin(["a", "b"])):
        adjusted = (family["p"] * np.arange(len(family), 0, -1)).cummax().clip(upper=1)
        assert family["p_adjusted"].tolist() == pytest.approx(adjusted.tolist())
        assert family["clear"].tolist() == (adjusted < 0.05).tolist()
        assert 0 < family["clear"].sum() < len(family)


@pytest.mark.parametrize("kind", calibration.RIVALS)
def test_equally_good_models_seldom_differ_clearly(kind):
    found = calibration.rivals(kind, range(60))
    assert found["clear"].mean() <= 0.1
    assert found["covers"].mean() >= 0.9


def test_seeds_that_disagree_widen_the_interval():
    split = sl.leave_one_out(walks(True))
    good = sl.evaluate(split, "markov", baselines=[]).lists("markov")
    bad, half = good.assign(rank=11 - good["rank"]), good.assign(rank=(good["rank"] + 1) % 10 + 1)
    scores = sl.evaluate(split, {"steady": [half, half], "lucky": [good, bad]}, baselines=[])
    steady, lucky = scores.summary.query("metric == 'MRR@10'").itertuples()
    assert lucky.ci_high - lucky.ci_low > 5 * (steady.ci_high - steady.ci_low)
    assert (scores.pairs["p_adjusted"] > 0.05).all()
    assert {"rank_lucky_0", "rank_lucky_1"} <= set(scores.per_target)


def test_every_way_to_slice(sample):
    rows = sl.preprocess(sample, sample_users=400).to_pandas()
    rows = rows.assign(event=rows["rating"].gt(3).map({True: "buy", False: "view"}))
    scores = sl.evaluate(
        sl.leave_one_out(rows.assign(basket=rows.index // 3)), "markov", baselines=[]
    )
    targets = scores.per_target
    by_user = pd.Series(targets["user_id"].to_numpy() % 2, pd.Index(targets["user_id"]))
    ways = ["event", "popularity", "history_length", "gap", "time", "rating", "split_basket"]
    for way in (
        *ways,
        by_user,
        targets["item_id"].astype(str),
        targets["gap"].where(targets["tied"]),
    ):
        found = scores.by(way).query("metric == 'NDCG@10'")
        assert len(found) > 1
        assert (found["targets"].sum(), found["share"].sum()) == (len(targets), pytest.approx(1))
    flags = [
        "tied",
        "leaked",
        "seen",
        "cold_item",
        "cold_user",
        "next_id",
        "split_basket",
        "shared",
    ]
    sizes = scores.by().drop_duplicates("slice").set_index("slice")["targets"]
    assert sizes["no flag"] == (~targets[flags].any(axis=1)).sum()
    with pytest.raises(sl.DataError, match="Did you mean 'leaked'"):
        scores.by("leaks")


def test_given_candidates_are_what_everything_is_ranked_among():
    split = sl.read_split(CASES / "ncf")
    queries = split.queries().set_index("query_id")
    wanted = split.test_target.to_pandas().set_index("user_id")["item_id"]
    assert all(item in queries.loc[user, "candidates"] for user, item in wanted.items())
    scores = sl.evaluate(split, {"ids": queries["candidates"]}, k=3)
    assert "among their given candidates" in scores.notes[0]
    for row in scores.lists("popularity").itertuples():
        assert row.item_id in queries.loc[row.user_id, "candidates"]
    everything = dict.fromkeys(queries.index, split._assignment.log._item_ids.tolist())
    assert "among all items" in sl.evaluate(split, {"all": everything}, k=3).notes[0]
    kept = sl.evaluate(split, {"all": everything}, k=3, candidates=True).lists("all")
    assert all(row.item_id in queries.loc[row.user_id, "candidates"] for row in kept.itertuples())


@pytest.mark.parametrize("as_parts", [False, True])
def test_refit_learns_from_all_before_the_test_period(sample, as_parts):
    split = sl.global_time_split(sample, target="all")
    past = histories(sl.preprocess(sample, end=split.cutoffs["test"] + pd.Timedelta("1ms")))
    if as_parts:
        names = ("train", "validation_input", "validation_target", "test_input", "test_target")
        split = sl.Split(**{name: getattr(split, name).to_pandas() for name in names})
    model, fitted = spy()
    sl.evaluate(split, model, baselines=[], refit=True)
    long = [each for each in fitted[0].train if len(each) > 1]
    assert long == [each for each in past.values() if len(each) > 1]


def test_scoring_never_holds_all_queries_by_all_items():
    rng = np.random.default_rng(0)
    rows = {"user": np.arange(6_000).repeat(5), "item": rng.integers(20_000, size=30_000)}
    split = sl.leave_one_out(pd.DataFrame(rows))
    tracemalloc.start()
    sl.evaluate(split, "sequential_rules", baselines=["own_history"])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6_000 * 10_000 * 4 / 2


def test_seventy_percent_of_the_score_on_beauty_comes_from_ties(real):
    log = real("beauty/interactions.csv.gz", "clean")
    scores = sl.evaluate(
        sl.leave_one_out(log), "sequential_rules", baselines=["popularity"], tune=False
    )
    assert "NDCG@10 0.0548" in scores.conclusion
    assert (
        "70% of its score comes from targets tied with their input, which are 43%"
        in scores.conclusion
    )
    for target, expected in (("last", 0.0230), ("first", 0.0139)):
        split = sl.global_time_split(log, target=target)
        found = sl.evaluate(split, "sequential_rules", baselines=[], tune=False).summary
        assert round(values(found)["NDCG@10"], 4) == expected
