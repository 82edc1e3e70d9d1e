"""ItemKNN recommends the items that share most users with those of the input."""

from itertools import pairwise
from types import MappingProxyType
from typing import Any

import numpy as np

from ..shards.threads import in_threads
from .baseline import REPEAT_WEIGHT, Baseline, Setting, Validate
from .counting import identity
from .histories import Histories, Train
from .top_items import NO_ITEM, Fallback, Product

_BLOCK_PAIRS = 2**21  # So many pairs of items are counted at once, which bounds the memory.
_MOST_KEPT_PAIRS = 2**25
_MOST_DENSE_CELLS = 2**26
_DENSE_ADVANTAGE = 500  # A dense product does about so many steps in the time of one sparse step.


class ItemKNN(Baseline):
    """Score an item by the sum of its similarities to the items of the input.

    With U(i) the users of item i, the similarity from the input's item i to j is
    ``|U(i) & U(j)| / (|U(i)|^source_damping * |U(j)|^target_damping + shrinkage)``, which by
    default is the cosine. It counts only where j is among the nearest ``neighbours`` of i. With a
    ``repeat_weight``, an item is also its own neighbour, at so many times the similarity of its
    nearest one, and it counts as often as the input holds it.
    """

    step, order_free, trials = "set of items", True, 16
    description = "the sum of the similarities to the input's items, by their shared users"
    declared = MappingProxyType(
        {
            "repeat_weight": REPEAT_WEIGHT,
            "target_damping": Setting(0.5, (0.0, 0.1, 0.25, 0.5, 0.7, 0.9), start=0.25),
            "source_damping": Setting(0.5, (0.0, 0.25, 0.5, 0.75, 1.0)),
            "neighbours": Setting(50, (5, 15, 50, 150, 500), start=500),
            "shrinkage": Setting(0.0, (0.0, 3.0, 10.0, 50.0, 250.0), start=3.0),
        }
    )

    def fit(self, train: Train, seed: int, validate: Validate) -> None:
        from scipy.sparse import diags_array, vstack

        had = train.kept("matrix", train.histories.matrix)
        users = np.maximum(np.bincount(had.indices, minlength=had.shape[1]), 1).astype(np.float32)
        self._source_scale = 1 / users ** np.float32(self.settings["source_damping"])
        self._target_scale = 1 / users ** np.float32(self.settings["target_damping"])
        self._no_order = Fallback(np.zeros(len(users), dtype=np.int64))
        if _is_dense(had) or _pairs(had).sum() <= _MOST_KEPT_PAIRS:
            kept = train.kept("shared users", lambda: in_threads(_SharedUsers(had), _blocks(had)))
            nearest = in_threads(self._nearest, kept)
        else:
            shared_users = _SharedUsers(had)
            nearest = in_threads(lambda items: self._nearest(shared_users(items)), _blocks(had))
        self._similar = vstack(nearest, format="csr")
        if weight := self.settings["repeat_weight"]:
            own = weight * self._similar.max(axis=1).toarray().ravel()
            self._similar = (self._similar + diags_array(own)).astype(np.float32).tocsr()

    def product(self, histories: Histories) -> Product:
        if self.settings["repeat_weight"]:
            return Product(histories.distinct_items(), self._similar, self._no_order)
        return Product(histories.matrix(), self._similar, self._no_order)

    def _nearest(self, block: tuple[slice, Any]) -> Any:
        """Turn some items' counts of shared users into their nearest neighbours' similarities."""
        from scipy.sparse import csr_array

        items, shared = block
        source, target = self._source_scale[items], self._target_scale[shared.indices]
        closeness = shared.data * target
        if shrinkage := self.settings["shrinkage"]:
            closeness /= 1 + shrinkage * np.repeat(source, np.diff(shared.indptr)) * target
        weights = csr_array((closeness, shared.indices, shared.indptr), shape=shared.shape)
        product = Product(identity(len(source)), weights, Fallback(np.zeros(0, dtype=np.int64)))
        nearest, best = product.top(self.settings["neighbours"])
        is_found = nearest != NO_ITEM
        offsets = np.append(0, is_found.sum(axis=1).cumsum()).astype(np.int32)
        similarities = (best * source[:, None])[is_found]
        return csr_array((similarities, nearest[is_found], offsets), shape=shared.shape)


def _pairs(had: Any) -> Any:
    """Count for each item the items of all its users, which is the work of finding its pairs."""
    return had.T @ np.diff(had.indptr).astype(np.float64)


def _is_dense(had: Any) -> bool:
    """Tell whether a dense product is the quicker way to count shared users, and is small."""
    users, width = had.shape
    is_small = max(users, width) * width <= _MOST_DENSE_CELLS
    fills_it = had.nnz > 2 * width and _pairs(had).sum() > 4 * width**2
    return bool(is_small and fills_it and users * width**2 < _DENSE_ADVANTAGE * _pairs(had).sum())


def gram(had: Any) -> Any:
    """Count the users that every two items share, as a dense array. The sums are exact."""
    if not _is_dense(had):
        return (had.T @ had).toarray()
    table = had.toarray()
    return table.T @ table


def _blocks(had: Any) -> list[slice]:
    """Divide the items into blocks that each have a bounded number of pairs."""
    width = had.shape[1]
    work = np.cumsum(np.minimum(_pairs(had), width)) // _BLOCK_PAIRS
    cuts = [0, *(np.flatnonzero(np.diff(work)) + 1).tolist(), width]
    return [slice(start, stop) for start, stop in pairwise(cuts)]


class _SharedUsers:
    """Given a block of items, this counts the users that each shares with every other item."""

    def __init__(self, had: Any) -> None:
        self._had, self._by_item = had, had.T.tocsr()
        self._whole = gram(had) if _is_dense(had) else None

    def __call__(self, items: slice) -> tuple[slice, Any]:
        from scipy.sparse import csr_array

        if self._whole is None:
            shared = self._by_item[items] @ self._had
        else:  # Few of these counts are zero, so all are kept.
            counts = self._whole[items]
            rows, width = counts.shape
            columns = np.tile(np.arange(width, dtype=np.int32), rows)
            offsets = np.arange(rows + 1, dtype=np.int32) * width
            shared = csr_array((counts.ravel(), columns, offsets), shape=counts.shape)
        own = np.repeat(np.arange(items.start, items.stop, dtype=np.int32), np.diff(shared.indptr))
        shared.data[shared.indices == own] = 0
        return items, shared
