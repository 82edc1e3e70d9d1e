"""These models score as the fixed ``sequential_rules`` would if it were fitted for each query."""

from typing import Any

import numpy as np

from ..arrays import Ints, ranks, stable_order
from .baseline import Validate
from .histories import Histories, Train
from .sequential_rules import PRIOR_EVENTS, SequentialRules, decaying, from_the_end, last_items

_FIXED = SequentialRules({}).settings
_BACKWARD = _FIXED["backward"]
_BY_DISTANCE = decaying(_FIXED["window"], _FIXED["pair_decay"], _FIXED["tail"])
_OF_THE_INPUT = decaying(_FIXED["length"], _FIXED["input_decay"], _FIXED["tail"])


class RulesKnownThen:
    """Score as ``SequentialRules`` would if it were fitted for each query on the events before it.

    Train needs its times, and the queries must come in the order of theirs.
    """

    def fit(self, train: Train, seed: int, validate: Validate) -> None:
        histories = train.histories
        assert histories.times is not None
        self._pairs, self._width = _Pairs(*train.examples()), len(histories.item_ids)
        pair_times = histories.times[train.examples()[1].places]
        self._pair_order = stable_order(ranks(pair_times))
        self._pair_times = pair_times[self._pair_order]
        order = np.argsort(histories.times)
        self._times, self._items = histories.times[order], histories.items[order]
        # The weights and counts hold what is known at the time of the latest query so far.
        self._weights, self._counts = self._pairs.weights(np.arange(0)), np.zeros(self._width, "i4")
        # Recent weights are kept apart, since adding to all the weights copies them.
        self._recent = self._weights
        self._pairs_known = self._events_known = 0
        damped = np.arange(np.bincount(self._items).max() + 1) + PRIOR_EVENTS
        self._as_source = damped ** -_FIXED["source_damping"]
        self._as_target = damped ** -_FIXED["target_damping"]

    def score(self, histories: Histories) -> Any:
        assert histories.asked_at is not None
        counts, inputs = (
            self._counts_at(histories.asked_at),
            last_items(histories, _OF_THE_INPUT).tocoo(),
        )
        inputs.data *= self._as_source[counts[inputs.row, inputs.col]]
        found = self._rules_at(inputs.tocsr(), histories.asked_at).tocoo()
        scores = np.where(counts > 0, (counts - len(self._as_target)).astype(np.float32), -np.inf)
        scores[found.row, found.col] = found.data * self._as_target[counts[found.row, found.col]]
        return scores

    def _counts_at(self, times: Ints) -> Ints:
        """Count each item's events before each of these times, with a row per time."""
        new = slice(self._events_known, int(np.searchsorted(self._times, times[-1])))
        counts = np.zeros((len(times), self._width), dtype=np.int32)
        first_to_know = np.searchsorted(times, self._times[new], side="right")
        np.add.at(counts, (first_to_know, self._items[new]), 1)
        counts[0] += self._counts
        for row in range(1, len(times)):  # This is several times as fast as cumsum down the rows.
            counts[row] += counts[row - 1]
        self._counts, self._events_known = counts[-1].copy(), new.stop
        return counts

    def _rules_at(self, inputs: Any, times: Ints) -> Any:
        """Sum the weights of each input's rules, from the pairs that precede its time."""
        new = slice(self._pairs_known, int(np.searchsorted(self._pair_times, times[-1])))
        earlier, later = self._pairs.sides(self._pair_order[new])

        def known(by_pair: Any) -> Any:
            asked_at = np.repeat(times, np.diff(by_pair.indptr))
            by_pair.data *= self._pair_times[new].take(by_pair.indices) < asked_at
            by_pair.eliminate_zeros()
            return by_pair

        found = inputs @ self._recent + known(inputs @ earlier.T) @ later
        found += _BACKWARD * known(inputs @ later.T) @ earlier
        found += inputs @ self._weights
        added = _both_ways(earlier, later)
        self._recent, self._pairs_known = self._recent + added, new.stop
        if self._recent.nnz**2 > self._weights.nnz * added.nnz:
            self._weights, self._recent = (
                self._weights + self._recent,
                self._pairs.weights(times[:0]),
            )
        return found


class RulesKnownThenWithOwn(RulesKnownThen):
    """Score as ``RulesKnownThen`` does, but add a history of its own to what each query knows.

    ``own`` has one for each query, in their order. ``known`` counts its first events, which are
    known by then anyway.
    """

    def __init__(self, own: Histories, known: Ints) -> None:
        self._all_own, self._all_known, self._scored = own, known, 0

    def score(self, histories: Histories) -> Any:
        block = slice(self._scored, self._scored + len(histories))
        self._own, self._scored = self._all_own.take(block), block.stop
        self._first_new = self._own.starts + self._all_known[block]
        return super().score(histories)

    def _counts_at(self, times: Ints) -> Ints:
        counts, own = super()._counts_at(times), self._own
        is_new = own.places >= self._first_new[own.owners]
        np.add.at(counts, (own.owners[is_new], own.flat[is_new]), 1)
        return counts

    def _rules_at(self, inputs: Any, times: Ints) -> Any:
        from scipy.sparse import csr_array

        before, following = Train(self._own, None).examples()
        new = np.flatnonzero(following.places >= self._first_new[following.owners])
        earlier, later = _Pairs(before, following).sides(new)
        pairs, query = np.arange(len(new)), following.owners[new]

        def by_pair(side: Any) -> Any:
            """Weigh each pair by how much of this side of it is in its own query's input."""
            weights = inputs[query].multiply(side).sum(axis=1)
            return csr_array((weights, (query, pairs)), shape=(len(times), len(pairs)))

        own = by_pair(earlier) @ later + _BACKWARD * by_pair(later) @ earlier
        own.eliminate_zeros()
        return super()._rules_at(inputs, times) + own


class _Pairs:
    """This pairs each train event that follows another with the up to ten events before it."""

    def __init__(self, inputs: Histories, following: Histories) -> None:
        self._earlier, self._later, self._width = inputs.flat, following.flat, len(inputs.item_ids)
        self._depth = inputs.places - np.repeat(inputs.starts, inputs.lengths) + 1

    def __len__(self) -> int:
        return len(self._later)

    def sides(self, events: Ints) -> tuple[Any, Any]:
        """Return two sparse rows for each event: the weighted items before it, and its own."""
        depth = np.minimum(self._depth[events], len(_BY_DISTANCE))
        earlier = from_the_end(self._earlier, events + 1, depth, _BY_DISTANCE, self._width)
        return earlier, from_the_end(
            self._later, events + 1, np.ones_like(events), np.ones(1), self._width
        )

    def weights(self, events: Ints) -> Any:
        return _both_ways(*self.sides(events))


def _both_ways(earlier: Any, later: Any) -> Any:
    """Return the weights w(i, j) of these pairs, with the smaller backward weights added."""
    backward = later.T.tocsr() @ earlier
    return backward.T.tocsr() + _BACKWARD * backward
