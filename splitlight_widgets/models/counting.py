"""These baselines are fitted by counting, and draw no random numbers."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np

from ..arrays import occurrences, pack, ranks, top_floor
from .histories import Histories, Train

Validate = Callable[[float], float]

_NEIGHBOURS = 50
_DENSE_CELLS = 2**26
_BLOCK_PRODUCTS = 2**24
_FEW_CHANGES = 0.05


class Baseline:
    """All baselines derive from this class. An ``order_free`` one ignores the order of events.

    ``memory`` is shared by the fits of one pass. It saves time, and changes no result. A baseline
    that ``repeats_input`` gets the input's items that train lacks too, and none are masked for it.
    """

    order_free: ClassVar[bool]
    needs_clock: ClassVar[bool] = False
    repeats_input: ClassVar[bool] = False
    description: ClassVar[str]  # This says in a methods paragraph what it does.

    def __init__(self, memory: dict[str, Any]) -> None:
        self.memory = memory


class Popularity(Baseline):
    """Score an item by its number of train events."""

    order_free = True
    description = "the most frequent items in train"

    def fit(self, train: Train, seed: int, validate: Validate) -> None:
        histories = train.histories
        self._counts = np.bincount(histories.flat, minlength=len(histories.item_ids)).astype("f4")

    def score(self, histories: Histories) -> Any:
        return np.broadcast_to(self._counts, (len(histories), len(self._counts)))


class Markov(Baseline):
    """Score an item by how often it directly followed the last one. Popularity breaks ties."""

    order_free = False
    description = "the items that most often directly followed the last one"

    def fit(self, train: Train, seed: int, validate: Validate) -> None:
        from scipy.sparse import csr_array

        width = len(train.histories.item_ids)
        inputs, following = train.examples()
        pairs = (inputs.flat, following.flat)
        # The spare last row serves the histories that are empty.
        steps = csr_array((np.ones(len(pairs[0]), np.int64), pairs), shape=(width + 1, width))
        steps.sum_duplicates()  # SciPy 1.13.0 does not sum them by itself.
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


class ItemKNN(Baseline):
    """Score an item by the sum of its cosine similarities to the items of the history.

    With U(i) the users of item i, the similarity is ``|U(i) & U(j)| / sqrt(|U(i)| |U(j)|)``. It
    counts only where j is among the 50 nearest neighbours of the history's item i.
    """

    order_free = True
    description = "cosine similarity to the input's items, with 50 neighbours"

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
        """Count the users that every two items share.

        Shuffling ties changes few cells, so the counts of an earlier fit need only correcting.
        """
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
    """Drop the counts that cannot be among an item's nearest, which spares a large sort."""
    from scipy.sparse import coo_array

    closeness = shared * scale
    rank = min(_NEIGHBOURS + 1, len(scale))  # The item itself takes one place.
    cells = np.nonzero((closeness >= top_floor(closeness, rank)) & (shared > 0))
    return coo_array((shared[cells], cells), shape=shared.shape)


def _nearest(shared: Any, first_item: int, scale: Any) -> Any:
    """Turn counts of shared users into the similarities of each item's nearest neighbours.

    The rows of ``shared`` are the items from ``first_item`` on, and ``scale`` is ``|U(i)|^-0.5``.
    """
    from scipy.sparse import csr_array

    pairs = shared.tocoo()
    other = pairs.row + first_item != pairs.col
    rows, columns = pairs.row[other], pairs.col[other]
    closeness = pairs.data[other] * scale[columns]
    order = np.lexsort((columns, -closeness, rows))
    near = order[occurrences(rows[order]) < _NEIGHBOURS]
    cosine = closeness[near] * scale[rows[near] + first_item]
    return csr_array((cosine, (rows[near], columns[near])), shape=shared.shape)
