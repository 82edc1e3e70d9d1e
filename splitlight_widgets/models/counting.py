"""These baselines only count, and have no settings."""

from typing import Any

import numpy as np

from ..arrays import Ints, pack, ranks
from .baseline import Baseline, Validate
from .histories import Histories, Train
from .top_items import Fallback, Product

_PERIODS, _RECENT_PERIODS = 50, 5


class Popularity(Baseline):
    """Score an item by its number of train events."""

    step, order_free = "popularity", True
    description = "the most frequent items in train"

    def fit(self, train: Train, seed: int, validate: Validate) -> None:
        self._counts = Fallback(train.item_counts)

    def product(self, histories: Histories) -> Product:
        return _without_scores(histories, self._counts)


class RecentPopularity(Baseline):
    """Score an item by its events in the tenth of train that precedes the query.

    Train is cut into 50 periods with equal numbers of events, and the last five that have ended
    are counted. Overall popularity breaks ties. It is not free of order, since a shuffle moves
    items to other times.
    """

    step, needs_clock = "popularity", True
    description = "the most frequent items in the tenth of train before the query"

    def fit(self, train: Train, seed: int, validate: Validate) -> None:
        histories = train.histories
        assert histories.times is not None
        times, width = histories.times[histories.places], len(histories.item_ids)
        self._ends = np.sort(times)[(np.arange(1, _PERIODS + 1) * len(times) - 1) // _PERIODS]
        cells = np.searchsorted(self._ends, times) * width + histories.flat
        counts = np.bincount(cells, minlength=_PERIODS * width).reshape(-1, width)
        recent = [counts[max(0, n - _RECENT_PERIODS) : n].sum(axis=0) for n in range(_PERIODS + 1)]
        self._by_periods_past = Fallback(np.array(recent) * width + ranks(train.item_counts))

    def product(self, histories: Histories) -> Product:
        assert histories.asked_at is not None
        past = np.searchsorted(self._ends, histories.asked_at)
        return _without_scores(histories, self._by_periods_past, past)


class OwnHistory(Baseline):
    """Rank the input's own items by frequency and then recency, and the rest by popularity."""

    step, repeats_input = "own items", True
    description = "the input's own items, by frequency and then by recency"

    def fit(self, train: Train, seed: int, validate: Validate) -> None:
        self._popularity = Fallback(train.item_counts)

    def product(self, histories: Histories) -> Product:
        def standing(times: Ints, latest: Ints) -> Ints:
            return ranks(pack(times, latest)) + 1

        own = histories.distinct_items(standing)
        return Product(own, identity(own.shape[1]), self._popularity)


class Markov(Baseline):
    """Score an item by how often it directly followed the last one. Popularity breaks ties."""

    step = "last item"
    description = "the items that most often directly followed the last one"

    def fit(self, train: Train, seed: int, validate: Validate) -> None:
        from scipy.sparse import csr_array

        width = len(train.histories.item_ids)
        inputs, following = train.examples()
        pairs = (inputs.flat, following.flat)
        steps = csr_array((np.ones(len(pairs[0]), np.int64), pairs), shape=(width, width))
        steps.sum_duplicates()  # SciPy 1.13.0 does not sum them by itself.
        # As ranks, the scores are small whole numbers, which float32 holds exactly.
        places = 1 + ranks(pack(steps.data, train.item_counts[steps.indices]))
        steps.data = places.astype(np.float32)
        self._steps, self._popularity = steps, Fallback(train.item_counts)

    def product(self, histories: Histories) -> Product:
        return Product(histories.last(1).matrix(), self._steps, self._popularity)


def identity(size: int) -> Any:
    from scipy.sparse import eye_array

    return eye_array(size, format="csr", dtype=np.float32)


def _without_scores(histories: Histories, order: Fallback, rows: Ints | None = None) -> Product:
    """Return an empty product, in which the fallback ranks all items."""
    from scipy.sparse import csr_array

    inputs = csr_array((len(histories), 1), dtype=np.float32)
    return Product(inputs, csr_array((1, len(histories.item_ids)), dtype=np.float32), order, rows)
