"""Metrics, instant models and statistics, against plain versions and outside ones."""

import math
import tracemalloc
from collections import Counter, defaultdict
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from logs import START, frame, parts, to_log
from scipy import stats
from sklearn import metrics as sklearn
from toy_models import Arbitrary, arbitrary_score, values, walks

import splitlight_widgets as sl
from splitlight_widgets.evaluation.scoring import ranking
from splitlight_widgets.evaluation.scoring.settings import Scoring
from splitlight_widgets.evaluation.scoring.tasks import make_task
from splitlight_widgets.models.histories import Histories

SPLITTERS = {
    "loo": sl.leave_one_out,
    "random": lambda log: sl.random_split(log, test_share=0.3),
    **{
        target: lambda log, target=target: sl.global_time_split(log, quantile=0.6, target=target)
        for target in ("last", "all", "successive")
    },
}


def messy(seed):
    """Repeats, ties, cold items and users who begin late."""
    rng = np.random.default_rng(seed)
    items = rng.zipf(1.3, 300) % 40
    users = rng.integers(30, size=300)
    times = rng.integers(np.where(users < 3, 45, 0), 50)
    return to_log(list(zip(users.tolist(), items.tolist(), (START + times).tolist(), strict=True)))


def questions(split, successive):
    rows = parts(split)
    known = sorted({item for _, item, _ in rows["train"]})
    inputs, targets = defaultdict(list), defaultdict(list)
    for subset, into in (("test_input", inputs), ("test_target", targets)):
        for user, item, _ in rows[subset]:
            into[user].append(item)
    asked = []
    for user, wanted in targets.items():
        if successive:
            asked += [(inputs[user] + wanted[:n], {item}) for n, item in enumerate(wanted)]
        else:
            asked.append((inputs[user], set(wanted)))
    return known, [([i for i in history if i in known], wanted) for history, wanted in asked]


def naive_metrics(known, asked, levels, k, mask):
    found, shown = defaultdict(list), set()
    for history, wanted in asked:
        allowed = [item for item in known if not (mask and item in history)]
        order = sorted(allowed, key=lambda i: (-arbitrary_score(history, i, levels), i in wanted))
        shown |= set(order[:k])
        places = [place for place, item in enumerate(order[:k], 1) if item in wanted]
        ideal = sum(1 / math.log2(place + 2) for place in range(min(k, len(wanted))))
        found["NDCG"].append(sum(1 / math.log2(place + 1) for place in places) / ideal)
        found["HR"].append(bool(places))
        found["MRR"].append(1 / places[0] if places else 0)
        found["Recall"].append(len(places) / len(wanted))
        found["Precision"].append(len(places) / k)
        found["MAP"].append(sum(n / place for n, place in enumerate(places, 1)) / len(wanted))
    found["Coverage"] = [len(shown) / len(known)]
    return {f"{name}@{k}": np.mean(each) for name, each in found.items()}


@given(
    seed=st.integers(0, 1000),
    splitter=st.sampled_from(list(SPLITTERS)),
    levels=st.sampled_from([1, 3, 10**6]),
    k=st.sampled_from([1, 2, 10, 100]),
    mask=st.booleans(),
)
def test_metrics_equal_the_plain_ones(seed, splitter, levels, k, mask):
    split = SPLITTERS[splitter](messy(seed))
    options = {"k": k, "mask_seen": mask}
    with patch.object(ranking, "BLOCK_CELLS", 1):
        found = values(
            sl.ShuffleExperiment(split, Arbitrary(levels), [], 1, settings=options).run()
        )
    known, asked = questions(split, splitter == "successive")
    assert found == pytest.approx(naive_metrics(known, asked, levels, k, mask))


@pytest.mark.parametrize("target", ["last", "all"])
def test_metrics_equal_scikit_learns(target):
    split = sl.global_time_split(walks(False), quantile=0.7, target=target, drop_cold_items=True)
    known, asked = questions(split, successive=False)
    scores = np.array([[arbitrary_score(h, item, 2**24) for item in known] for h, _ in asked])
    truth = np.array([[item in wanted for item in known] for _, wanted in asked])

    def ours(k):
        options = {"k": k, "mask_seen": False}
        return values(sl.ShuffleExperiment(split, Arbitrary(2**24), [], 1, settings=options).run())

    assert ours(10)["NDCG@10"] == pytest.approx(sklearn.ndcg_score(truth, scores, k=10))
    if target == "last":
        labels = range(len(known))
        hits = sklearn.top_k_accuracy_score(truth.argmax(axis=1), scores, k=10, labels=labels)
        assert ours(10)["HR@10"] == pytest.approx(hits)
        reciprocal = sklearn.label_ranking_average_precision_score(truth, scores)
        assert ours(60)["MRR@60"] == pytest.approx(reciprocal)


@pytest.mark.parametrize("negatives", [None, 20])
def test_equal_scores_earn_nothing(negatives):
    options = {"negatives": negatives}
    found = values(sl.ShuffleExperiment(walks(True), Arbitrary(1), [], 1, settings=options).run())
    assert found["HR@10"] == found["NDCG@10"] == 0


@pytest.mark.parametrize("negatives", [None, 10])
def test_a_cold_target_is_a_miss(negatives):
    train = [(user, item, START + item) for user in range(20) for item in (user % 4, 4)]
    test = [(user, 99 if user < 5 else (user + 1) % 4, START + 9) for user in range(20)]
    split = sl.Split(train=frame(train), test_target=frame(test))
    experiment = sl.ShuffleExperiment(split, "popularity", [], 1, settings={"negatives": negatives})
    assert values(experiment.run())["HR@10"] == 0.75
    assert "Cold targets count as misses: 5" in experiment._conclusion_panel


def test_negatives_are_distinct_unseen_and_uniform():
    items = np.array([0, 3, 3, 7, 9, *range(8)])
    starts, lengths = np.array([0] * 4000 + [5]), np.array([5] * 4000 + [8])
    had = Histories(items, starts, lengths, pd.RangeIndex(10))
    rows, drawn = ranking._negatives(had, 4, np.random.default_rng(0))
    assert len(set(10 * rows + drawn)) == len(rows) == 4 * 4000 + 2
    assert sorted(drawn[rows == 4000]) == [8, 9]
    counts = Counter(drawn[rows < 4000].tolist())
    assert sorted(counts) == [1, 2, 4, 5, 6, 8]
    assert stats.chisquare(list(counts.values())).pvalue > 0.01


def test_sampled_ranking_gives_chance_to_arbitrary_scores():
    log, options = walks(False, users=2000, items=200), {"negatives": 100}
    found = values(sl.ShuffleExperiment(log, Arbitrary(2**24), [], 1, settings=options).run())
    assert found["HR@10"] == pytest.approx(10 / 101, abs=0.02)


def test_ranking_a_million_items_takes_bounded_memory():
    items = np.arange(10**6)
    rows = pd.DataFrame({"user_id": items // 50, "item_id": items, "timestamp": START + items})
    test = frame([(user, 10**6 - 1, 2 * START) for user in range(200)])
    task = make_task(sl.Split(train=rows, test_target=test)._assignment, "item")
    by_id_descending = np.arange(10**6, dtype=np.float32)
    scoring = ranking.Scoring(mask_seen=True)
    tracemalloc.start()
    found = ranking.rank(lambda h: np.tile(by_id_descending, (len(h), 1)), task.test, scoring, 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.scores["NDCG@10"].value == 1
    assert peak < 0.2 * (200 * 10**6 * 4)


@pytest.mark.parametrize("splitter", SPLITTERS)
def test_ranks_have_a_row_per_distinct_target_in_the_order_of_the_split(splitter):
    split = SPLITTERS[splitter](messy(0))
    queries = make_task(split._assignment, "item").test
    items = queries.inputs.item_ids

    def by_id_alone(histories):
        return np.tile(-items.to_numpy(float), (len(histories), 1))

    backwards = queries.take(np.arange(len(queries))[::-1])
    ranks = ranking.rank(by_id_alone, backwards, Scoring(len(items), None, False), 0).ranks
    rows = sl.evaluate(split, "popularity", baselines=[]).per_target
    rows = rows.drop_duplicates(["query_id", "item_id"]).assign(rank=ranks.columns["rank"])
    assert rows["rank"].eq(np.inf).tolist() == rows["cold_item"].tolist()
    warm = rows[~rows["cold_item"]]
    assert (warm["rank"] == items.get_indexer(warm["item_id"]) + 1).all()
    assert ranks.targets.query.tolist() == rows["query_id"].factorize()[0].tolist()
    assert ranks.targets.user_number.tolist() == rows["user_id"].factorize()[0].tolist()
