"""Models that are fitted by counting."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np

from ..arrays import Ints, Mask, changes, narrowest, occurrences, pack, ranks, runs
from ..scoring.histories import Histories, Train

Validate = Callable[[float], float]

_NEIGHBOURS = 50
_DENSE_CELLS = 2**26
_BLOCK_PRODUCTS = 2**24
_FEW_CHANGES = 0.05
_DENSE_SHARE = 0.1

# The untuned settings of sequential rules, the same for all data.
_REACH, _PAIR_DECAY, _INPUT_DECAY, _BACKWARD, _PRIOR_EVENTS = 10, 0.8, 0.6, 0.3, 5.0


class Counting:
    """``memory`` is shared by the fits of one pass. It saves time, and changes no result."""

    order_free: ClassVar[bool]

    def __init__(self, memory: dict[str, Any]) -> None:
        self.memory = memory


class Popularity(Counting):
    """The items with the most training events."""

    order_free = True

    def fit(self, train: Train, seed: int, validate: Validate) -> None:
        histories = train.histories
        self._counts = np.bincount(histories.flat, minlength=len(histories.item_ids)).astype("f4")

    def score(self, histories: Histories) -> Any:
        return np.broadcast_to(self._counts, (len(histories), len(self._counts)))


class Markov(Counting):
    """The items that most often followed the last one; popularity orders equal counts."""

    order_free = False

    def fit(self, train: Train, seed: int, validate: Validate) -> None:
        from scipy.sparse import csr_array

        width = len(train.histories.item_ids)
        inputs, following = train.examples()
        pairs = (inputs.flat, following.flat)
        # The spare last row serves the histories that are empty.
        steps = csr_array((np.ones(len(pairs[0]), np.int64), pairs), shape=(width + 1, width))
        steps.sum_duplicates()  # SciPy 1.13.0 does not by itself
        popularity = ranks(np.bincount(train.histories.flat, minlength=width))
        # As ranks, the scores are whole numbers that float32 mostly holds exactly.
        places = width + ranks(pack(steps.data, popularity[steps.indices]))
        kind = np.float32 if places.max() < 2**24 else np.float64
        steps.data = places.astype(kind)
        self._steps, self._popularity = steps, popularity.astype(kind)

    def score(self, histories: Histories) -> Any:
        last = np.full(len(histories), len(histories.item_ids))
        last[histories.lengths > 0] = histories.last(1).flat
        scores, steps = np.tile(self._popularity, (len(last), 1)), self._steps[last].tocoo()
        scores[steps.row, steps.col] = steps.data
        return scores


class SequentialRules(Counting):
    """Items that stood close to the input's last ones, mostly after them. Popularity fills up."""

    order_free = False

    def fit(self, train: Train, seed: int, validate: Validate) -> None:
        width = len(train.histories.item_ids)
        counts = np.bincount(train.histories.flat, minlength=width)
        self.learn(pair_weights(*train.examples()), counts)

    def learn(self, forward: Any, counts: Ints) -> None:
        """From ``pair_weights`` and each item's train events."""
        weights = (forward + _BACKWARD * forward.T).tocsr()
        damped = counts + _PRIOR_EVENTS
        weights.data *= np.repeat(damped**-0.5, np.diff(weights.indptr))
        weights.data *= (damped**-0.3)[weights.indices]
        weights = weights.astype(np.float32)
        cells = len(counts) ** 2
        is_dense = cells <= _DENSE_CELLS and weights.nnz > _DENSE_SHARE * cells
        self._weights = weights.toarray() if is_dense else weights
        self._fallback = below_zero(counts)

    def score(self, histories: Histories) -> Any:
        from scipy.sparse import csr_array

        last = histories.last(_REACH)
        from_end = np.repeat(last.ends, last.lengths) - last.places - 1
        offsets = np.append(0, last.lengths.cumsum())
        decayed = (_INPUT_DECAY**from_end).astype(np.float32)
        inputs = csr_array((decayed, last.flat, offsets), (len(last), len(self._fallback)))
        found = inputs @ self._weights
        if isinstance(found, np.ndarray):
            return np.where(found > 0, found, self._fallback)
        scores, found = np.tile(self._fallback, (len(last), 1)), found.tocoo()
        scores[found.row, found.col] = found.data
        return scores


def pair_weights(inputs: Histories, following: Histories, counted: Mask | None = None) -> Any:
    """From each item to those up to ten places later; only to the ``counted`` of ``following``."""
    from scipy.sparse import csr_array

    width, earlier, later = len(inputs.item_ids), inputs.flat, following.flat
    depth = inputs.places - np.repeat(inputs.starts, inputs.lengths)
    ends = np.arange(len(later)) if counted is None else np.flatnonzero(counted)
    total = csr_array((width, width))
    for between in range(_REACH):
        ends = ends[depth[ends] >= between]
        keys = np.sort(earlier[ends - between].astype(narrowest(width**2)) * width + later[ends])
        starts, times = runs(changes(keys))
        rows, columns = np.divmod(keys[starts], width)
        offsets = np.searchsorted(rows, np.arange(width + 1))
        total += csr_array((times * _PAIR_DECAY**between, columns, offsets), (width, width))
    return total


def below_zero(counts: Ints) -> Any:
    """Scores in the order of popularity, under those of any item with better evidence."""
    order = ranks(counts)
    return (order - order.max() - 1).astype(np.float32)


class ItemKNN(Counting):
    """The summed cosine similarity to a history's items, each with its nearest neighbours."""

    order_free = True

    def fit(self, train: Train, seed: int, validate: Validate) -> None:
        from scipy.sparse import vstack

        had = train.histories.matrix()
        users, width = had.shape
        scale = (1 / np.sqrt(had.sum(axis=0))).astype(np.float32)
        if max(users, width) * width <= _DENSE_CELLS:
            self._similar = _nearest(_strongest(self._shared_users(had), scale), 0, scale)
            return
        by_item = had.T.tocsr()
        work = np.cumsum(by_item @ np.diff(had.indptr).astype(np.float64)) // _BLOCK_PRODUCTS
        cuts = [0, *(np.flatnonzero(np.diff(work)) + 1).tolist(), width]
        blocks = pairwise(cuts)
        self._similar = vstack([_nearest(by_item[a:b] @ had, a, scale) for a, b in blocks]).tocsr()

    def score(self, histories: Histories) -> Any:
        return (histories.matrix() @ self._similar).toarray()

    def _shared_users(self, had: Any) -> Any:
        """Shuffling ties changes few cells, so an earlier fit's counts need only correcting."""
        before, shared = self.memory.get("itemknn", (None, None))
        if before is not None and before.shape == had.shape:
            change = had - before
            if change.nnz < _FEW_CHANGES * had.nnz:
                return shared + (change.T @ had + before.T @ change)
        table = had.toarray()
        shared = table.T @ table
        self.memory["itemknn"] = had, shared
        return shared


def _strongest(shared: Any, scale: Any) -> Any:
    """Dense counts without those that cannot be among the nearest, which spares a large sort."""
    from scipy.sparse import coo_array

    closeness = shared * scale
    rank = min(_NEIGHBOURS + 1, len(scale))  # one more, for the item itself
    floor = np.partition(closeness, -rank, axis=1)[:, [-rank]]
    cells = np.nonzero((closeness >= floor) & (shared > 0))
    return coo_array((shared[cells], cells), shape=shared.shape)


def _nearest(shared: Any, first_item: int, scale: Any) -> Any:
    """From the users that some items share with all others, to their nearest neighbours."""
    from scipy.sparse import csr_array

    pairs = shared.tocoo()
    other = pairs.row + first_item != pairs.col
    rows, columns = pairs.row[other], pairs.col[other]
    closeness = pairs.data[other] * scale[columns]
    order = np.lexsort((columns, -closeness, rows))
    near = order[occurrences(rows[order]) < _NEIGHBOURS]
    cosine = closeness[near] * scale[rows[near] + first_item]
    return csr_array((cosine, (rows[near], columns[near])), shape=shared.shape)


COUNTING: dict[str, Any] = {
    "popularity": Popularity,
    "markov": Markov,
    "itemknn": ItemKNN,
    "sequential_rules": SequentialRules,
}
