"""Logs and models for the experiment's tests."""

import time
import zlib

import numpy as np
from logs import START, to_log


def walks(planted, users=300, items=60, length=10, block=1, seed=0):
    """Users step along a hidden cycle of items, or pick the same items in a random order."""
    rng = np.random.default_rng(seed)
    cycle, rows = rng.permutation(items), []
    for user in range(users):
        steps = np.arange(length - user % 3)
        path = cycle[(rng.integers(items) + steps) % items]
        path = path if planted else rng.permutation(path)
        rows += [(user, item, START + 60 * (n // block) + user) for n, item in enumerate(path)]
    return to_log(rows)


def by_id(histories):
    return [histories.item_ids[history].tolist() for history in histories]


def spy():
    """A model class, and the list to which each fitted one adds all that it was shown."""
    fitted = []

    class Spy:
        def fit(self, train, seed, validate):
            self.seed, self.train, self.asked = seed, by_id(train.histories), []
            self.examples = [[by_id(side) for side in train.examples()] for _ in range(2)]
            fitted.append(self)

        def score(self, histories):
            self.asked += by_id(histories)
            return np.zeros((len(histories), len(histories.item_ids)))

    return Spy, fitted


def arbitrary_score(history, item, levels):
    return zlib.crc32(repr((history, item)).encode()) % levels


class Arbitrary:
    """Scores that follow from the history and the item alone. Few levels make many ties."""

    version = 1

    def __init__(self, levels):
        self.levels = levels

    def fit(self, train, seed, validate):
        pass

    def score(self, histories):
        items = histories.item_ids.tolist()
        return [[arbitrary_score(h, item, self.levels) for item in items] for h in by_id(histories)]


def values(experiment, condition="original", seed=0):
    rows = experiment.results.query("condition == @condition and seed == @seed")
    return dict(zip(rows["metric"], rows["value"], strict=True))


def effect(experiment, condition, model=None, metric="NDCG@10"):
    rows = experiment.summary.query("condition == @condition and metric == @metric")
    (row,) = (rows if model is None else rows.query("model == @model")).itertuples()
    return row


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
