"""Each baseline against a plain formula or a peer, and the fused top-K against dense scores."""

import math
import random
import tracemalloc
from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from toy_models import by_id

import splitlight_widgets as sl
from splitlight_widgets.evaluation.scoring.tasks import make_task
from splitlight_widgets.models import item_knn, sequential_rules, top_items
from splitlight_widgets.models.baselines import BASELINES
from splitlight_widgets.models.histories import Histories, Train

AVAILABLE = [name for name, kind in BASELINES.items() if not kind.why_impossible(1)]


def log_of(seed, size=400, items=40):
    """Repeats, ties and cold items."""
    rng = np.random.default_rng(seed)
    columns = {"user_id": rng.integers(25, size=size), "item_id": rng.zipf(1.3, size) % items}
    return sl.read(
        pd.DataFrame({**columns, "timestamp": 1_600_000_000 + rng.integers(30, size=size)})
    )


def task_of(seed, **split):
    made = sl.global_time_split(log_of(seed), quantile=0.7, **split) if split else None
    return make_task((made or sl.leave_one_out(log_of(seed)))._assignment)


def fitted(name, histories, **settings):
    model = BASELINES[name](settings)
    model.fit(Train(histories, None), 0, None)
    return model


@pytest.mark.parametrize("seed", range(3))
def test_markov_counts_successors(seed):
    train = task_of(seed).train
    histories, items = by_id(train), train.item_ids.tolist()
    steps = Counter(pair for h in histories for pair in pairwise(h))
    events = Counter(item for h in histories for item in h)
    for history, scores in zip(histories, fitted("markov", train).score(train), strict=True):
        expected = [1000 * steps[history[-1], item] + events[item] for item in items]
        assert stats.rankdata(scores).tolist() == stats.rankdata(expected).tolist()


@pytest.mark.parametrize("seed", range(12))
def test_sequential_rules_follow_their_formula(seed, monkeypatch):
    pick = random.Random(seed)
    monkeypatch.setattr(sequential_rules, "_MOST_DENSE_CELLS", pick.choice([0, 2**25]))
    monkeypatch.setattr(sequential_rules, "_PAIRS_AT_ONCE", pick.choice([50, 2**21]))
    declared = BASELINES["sequential_rules"].declared
    s = {
        name: pick.choice(each.grid or [each.fixed, each.start]) for name, each in declared.items()
    }
    task = task_of(seed)
    train, width = task.train, len(task.train.item_ids)

    def weight(n, decay):
        return decay ** (n - 1) if s["tail"] == "geometric" else n ** math.log2(decay)

    counts = np.zeros((width, width))
    for start, end in zip(train.starts, train.ends, strict=True):
        for b in range(start, end):
            for a in range(max(start, b - s["window"]), b):
                tie = s["tie_weight"] if train.times[a] == train.times[b] else 1
                counts[train.items[a], train.items[b]] += tie * weight(b - a, s["pair_decay"])
    counts += s["backward"] * counts.T
    counts = np.log1p(s["saturation"] * counts) if s["saturation"] else counts
    events = np.bincount(train.items) + 5.0
    rules = counts * np.outer(events ** -s["source_damping"], events ** -s["target_damping"])
    rules += np.diag(s["repeat_weight"] * rules.max(axis=1))
    found = fitted("sequential_rules", train, **s).score(task.test.inputs)
    for history, scores in zip(task.test.inputs, found, strict=True):
        latest = enumerate(history[::-1][: s["length"]], start=1)
        expected = sum((weight(n, s["input_decay"]) * rules[i] for n, i in latest), np.zeros(width))
        assert scores == pytest.approx(expected, rel=1e-4, abs=1e-20)


def test_the_last_item_rules_know_only_the_last_item():
    task = task_of(0)
    model, inputs = fitted("last_item_rules", task.train), task.test.inputs
    assert (model.score(inputs) == model.score(inputs.last(1))).all()
    assert (model.score(inputs) != model.score(inputs.without_last())).any()


@pytest.mark.parametrize("seed", range(6))
def test_itemknn_follows_its_formula(seed, monkeypatch):
    pick = random.Random(seed)
    monkeypatch.setattr(item_knn, "_is_dense", lambda _: seed % 2)
    monkeypatch.setattr(item_knn, "_BLOCK_PAIRS", 50)
    monkeypatch.setattr(item_knn, "_MOST_KEPT_PAIRS", pick.choice([0, 2**25]))
    s = {name: pick.choice(each.grid) for name, each in BASELINES["itemknn"].declared.items()}
    train = task_of(seed).train
    had = train.matrix().toarray().astype(float)
    users = had.sum(axis=0)
    scale = np.outer(users ** s["source_damping"], users ** s["target_damping"])
    similar = (had.T @ had - np.diag(users)) / (scale + s["shrinkage"])
    nearest = np.sort(
        fitted("itemknn", train, **s | {"neighbours": 3, "repeat_weight": 0})._similar.toarray()
    )
    assert nearest[:, -3:] == pytest.approx(np.sort(similar)[:, -3:], rel=1e-5)
    assert not nearest[:, :-3].any()
    similar += np.diag(s["repeat_weight"] * similar.max(axis=1))
    times = np.array([np.bincount(each, minlength=len(users)) for each in train])
    expected = (times if s["repeat_weight"] else had) @ similar
    found = fitted("itemknn", train, **s | {"neighbours": 500}).score(train)
    assert found == pytest.approx(expected, rel=1e-4, abs=1e-20)


@pytest.mark.filterwarnings("ignore:Method expects CSR")
def test_itemknn_equals_that_of_implicit():
    peers = pytest.importorskip("implicit.nearest_neighbours")
    train = task_of(1).train
    peer = peers.CosineRecommender(K=1000)
    peer.fit(sparse.csr_matrix(train.matrix(), dtype=float), show_progress=False)
    theirs = peer.similarity.toarray()
    np.fill_diagonal(theirs, 0)
    assert fitted("itemknn", train)._similar.toarray() == pytest.approx(theirs, abs=1e-6)


def test_ease_is_a_ridge_regression_of_each_item_on_the_others():
    from sklearn.linear_model import Ridge

    train = task_of(2).train
    had, found = train.matrix().toarray(), fitted("ease", train, regularization=5).score(train)
    for item in range(0, had.shape[1], 5):
        others = np.delete(had, item, axis=1)
        peer = Ridge(5, fit_intercept=False).fit(others, had[:, item])
        assert found[:, item] == pytest.approx(peer.predict(others), abs=1e-4)


def test_ials_solves_each_query_by_weighted_least_squares():
    pytest.importorskip("implicit")
    task = task_of(3)
    model = fitted("ials", task.train, factors=4, alpha=7.0, regularization=2.0)
    items, inputs = model._model.item_factors.astype(float), task.test.inputs
    for had, scores in zip(inputs.matrix().toarray(), model.score(inputs), strict=True):
        weighted = items.T * np.where(had, 7, 1)
        vector = np.linalg.solve(weighted @ items + 2 * np.eye(4), weighted @ had)
        assert scores == pytest.approx(items @ vector, abs=1e-4)


@pytest.mark.parametrize("name", [name for name in AVAILABLE if BASELINES[name].order_free])
def test_order_free_models_are_so(name):
    """The runner reuses their original fit for shuffles of train."""
    train = task_of(2).train
    shuffled = train.permuted(np.random.default_rng(0))
    assert by_id(shuffled) != by_id(train)
    assert (fitted(name, train).score(train) == fitted(name, shuffled).score(shuffled)).all()


@pytest.mark.parametrize("target", ["last", "all", "successive"])
@pytest.mark.parametrize("name", [name for name in BASELINES if name not in ("ease", "ials")])
def test_the_compiled_kernel_gives_the_lists_of_dense_scores(name, target, monkeypatch):
    pytest.importorskip("numba")
    monkeypatch.setattr(sequential_rules, "_MOST_DENSE_CELLS", 0)
    for seed, k in enumerate([1, 5, 100]):
        task = task_of(seed, target=target)
        model, queries = fitted(name, task.train), task.test
        inputs = queries.whole_inputs if model.repeats_input else queries.inputs
        for masked in (None, inputs):
            found = []
            for least in (0, math.inf):
                monkeypatch.setattr(top_items, "_LEAST_COMPILED_CELLS", least)
                found.append(model.product(inputs).top(k, masked, queries.targets))
            assert found[0][0].tolist() == found[1][0].tolist()
            assert found[0][1].tolist() == found[1][1].tolist()


@pytest.mark.parametrize("seed", range(5))
def test_distinct_items_of_overlapping_histories(seed):
    rng = np.random.default_rng(seed)
    items, starts = rng.integers(6, size=60), np.sort(rng.choice([0, 20, 25], 30))
    histories = Histories(items, starts, rng.integers(30, size=30), pd.RangeIndex(6))
    if seed % 2:
        histories = histories.take(np.lexsort((histories.lengths, starts)))
    counts = np.array([np.bincount(each, minlength=6) for each in histories])
    assert histories.distinct_items().toarray().tolist() == counts.tolist()
    assert histories.matrix().toarray().tolist() == (counts > 0).tolist()


def test_own_history_ranks_by_frequency_then_recency_under_successive_targets():
    split = sl.global_time_split(log_of(0), quantile=0.5, target="successive")
    lists = sl.evaluate(split, baselines=["own_history"], k=40).lists("own_history")
    listed = lists.groupby("query_id")["item_id"].agg(list)
    for row in split.queries().itertuples():
        standing = defaultdict(lambda: (0, 0))
        for place, item in enumerate(row.history):
            standing[item] = standing[item][0] + 1, place
        assert listed[row.query_id][: len(standing)] == sorted(standing, key=standing.get)[::-1]


def peak_bytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def test_one_long_history_takes_itemknn_little_memory():
    items = np.append(np.arange(8_000), np.arange(20_000) % 8_000)
    lengths = np.array([8_000, *[4] * 5_000])
    train = Histories(items, lengths.cumsum() - lengths, lengths, pd.RangeIndex(8_000))
    assert peak_bytes(lambda: fitted("itemknn", train)) < 4 * 8_000**2


def test_own_history_goes_through_a_successive_history_once():
    count = 20_000
    items, starts = np.arange(count) % 7, np.zeros(count, dtype=int)
    prefixes = Histories(items, starts, np.arange(count), pd.RangeIndex(7))
    model = fitted("own_history", prefixes.take([-1]))
    assert peak_bytes(lambda: model.product(prefixes)) < 1_000 * count
