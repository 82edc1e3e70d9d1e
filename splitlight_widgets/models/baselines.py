"""A model has to beat these baselines. A new one takes a class and a line in ``BASELINES``."""

from typing import Any

import numpy as np

from ..arrays import ranks
from .counting import Baseline, ItemKNN, Markov, Popularity, Validate
from .histories import Histories, Train
from .sequential_rules import SequentialRules

_PERIODS, _RECENT_PERIODS = 50, 5


class RecentPopularity(Baseline):
    """Score an item by its events in the tenth of train that precedes the query.

    Train is cut into 50 periods with equal numbers of events, and the last five that have ended
    are counted. Overall popularity breaks ties.
    """

    order_free = False  # A shuffle moves items to other times.
    needs_clock = True
    description = "the most frequent items in the tenth of train before the query"

    def fit(self, train: Train, seed: int, validate: Validate) -> None:
        histories = train.histories
        assert histories.times is not None
        times, items, width = histories.times, histories.items, len(histories.item_ids)
        self._ends = np.sort(times)[(np.arange(1, _PERIODS + 1) * len(times) - 1) // _PERIODS]
        period = np.searchsorted(self._ends, times)
        counts = np.bincount(period * width + items, minlength=_PERIODS * width).reshape(-1, width)
        overall = ranks(counts.sum(axis=0))
        self._by_periods_past = np.empty((_PERIODS + 1, width), dtype=np.float32)
        for past in range(_PERIODS + 1):
            recent = counts[max(0, past - _RECENT_PERIODS) : past].sum(axis=0)
            self._by_periods_past[past] = ranks(recent * width + overall)

    def score(self, histories: Histories) -> Any:
        assert histories.asked_at is not None
        return self._by_periods_past[np.searchsorted(self._ends, histories.asked_at)]


class OwnHistory(Baseline):
    """Rank the input's own items by frequency and then recency, and the rest by popularity."""

    order_free = False
    repeats_input = True
    description = "the input's own items, by frequency and then by recency"

    def fit(self, train: Train, seed: int, validate: Validate) -> None:
        histories = train.histories
        popularity = ranks(np.bincount(histories.flat, minlength=len(histories.item_ids)))
        # These scores are negative, so they rank below any item of the input.
        self._fallback = (popularity - len(popularity)).astype(np.float32)

    def score(self, histories: Histories) -> Any:
        width = len(histories.item_ids)
        cells = (histories.owners * width + histories.flat)[::-1]
        had, latest, times = np.unique(cells, return_index=True, return_counts=True)
        fallback = np.pad(self._fallback, (0, width - len(self._fallback)), constant_values=-np.inf)
        scores = np.tile(fallback, (len(histories), 1))
        scores.ravel()[had] = ranks(times * len(cells) - latest)
        return scores


BASELINES: dict[str, type[Baseline]] = {
    "popularity": Popularity,
    "recent_popularity": RecentPopularity,
    "own_history": OwnHistory,
    "markov": Markov,
    "itemknn": ItemKNN,
    "sequential_rules": SequentialRules,
}
