"""These functions find each query's best items, in dense scores or in a sparse product."""

from dataclasses import dataclass, replace
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Ints, among, occurrences, order_by, ranks, top_floor
from ..shards.threads import chunks
from .histories import Histories

Scores = NDArray[np.floating[Any]]

NO_ITEM = -1  # This marks an empty place in a list.
BLOCK_CELLS = 2**21  # So many dense scores are worked on at once.

_LEAST_COMPILED_CELLS = 200_000  # Fewer dense scores are not worth loading Numba for.
_BELOW_ANY_SCORE = np.float32(2.0**-110)


class Fallback:
    """This ranks the items that a product gives no score, by one or several rows of counts."""

    def __init__(self, counts: Ints) -> None:
        places = np.array([ranks(row) for row in np.atleast_2d(counts)])
        self.scores = (places + 1).astype(np.float32) * _BELOW_ANY_SCORE
        self.order = np.argsort(-places, axis=1, kind="stable")


@dataclass(frozen=True, eq=False)
class Product:
    """These scores are ``inputs @ weights``, in float32 and with no negative entry.

    The inputs are a CSR array with a row per query, and the weights a CSR or a dense array. Items
    without a score follow in the order of the ``fallback``, whose row for each query is in
    ``fallback_rows``. Those beyond its width are never listed.
    """

    inputs: Any
    weights: Any
    fallback: Fallback
    fallback_rows: Ints | None = None

    def dense(self) -> Scores:
        if isinstance(self.weights, np.ndarray):
            scores: Scores = self.inputs @ self.weights
        else:
            scores = _dense_product(self.inputs, self.weights)
        fallback = self.fallback.scores[0 if self.fallback_rows is None else self.fallback_rows]
        known, beyond = np.split(scores, [fallback.shape[-1]], axis=1)
        np.maximum(known, fallback, out=known)
        beyond[beyond == 0] = -np.inf
        return scores

    def top(
        self, k: int, masked: Histories | None = None, targets: Histories | None = None
    ) -> tuple[Ints, Scores]:
        """Return what ``best_items`` gives for the dense scores without the ``masked`` items."""
        count, width = self.inputs.shape[0], self.weights.shape[1]
        if not isinstance(self.weights, np.ndarray) and can_compile() and self._is_worth_it:
            return self._fused(min(k, width), masked, targets)
        parts = []
        for rows in chunks(count, max(1, BLOCK_CELLS // width)):
            which = None if self.fallback_rows is None else self.fallback_rows[rows]
            scores = replace(self, inputs=self.inputs[rows], fallback_rows=which).dense()
            if masked is not None:
                hidden = masked.take(rows)
                scores[hidden.owners, hidden.flat] = -np.inf
            parts.append(best_items(scores, k, None if targets is None else targets.take(rows)))
        items, best = (np.concatenate(each) for each in zip(*parts, strict=True))
        return items, best

    @property
    def _is_worth_it(self) -> bool:
        return bool(self.inputs.shape[0] * self.weights.shape[1] >= _LEAST_COMPILED_CELLS)

    def _fused(
        self, k: int, masked: Histories | None, targets: Histories | None
    ) -> tuple[Ints, Scores]:
        from .compiled import LAST_ITEM, fill_heaps

        count = self.inputs.shape[0]
        zeros = np.zeros(count, dtype=np.int64)

        # The kernel is compiled anew for each combination of types, so it always gets the same.
        def as_rows(array: Any) -> tuple[Ints, Ints, Scores]:
            columns = array.indices.astype(np.int32, copy=False)
            return array.indptr.astype(np.int64), columns, array.data.astype("f4", copy=False)

        def as_spans(histories: Histories | None) -> tuple[Ints, Ints, Ints]:
            if histories is None:
                items, starts, ends = zeros[:0], zeros, zeros
            else:
                items, starts, ends = histories.items, histories.starts, histories.ends
            items = items.astype(np.int32, copy=False).view()
            items.flags.writeable = False
            return items, starts.astype(np.int64), ends.astype(np.int64)

        which = zeros if self.fallback_rows is None else self.fallback_rows.astype(np.int64)
        fallback = self.fallback.order, self.fallback.scores.view(np.int32), which
        keys = np.full((count, k), -1, dtype=np.int64)
        sides = as_rows(self.inputs), as_rows(self.weights)
        spans = as_spans(masked), as_spans(targets)
        fill_heaps(keys, self.weights.shape[1], *sides, fallback, *spans)
        keys = np.sort(keys, axis=1)[:, ::-1]
        items = np.where(keys < 0, NO_ITEM, LAST_ITEM - (keys & LAST_ITEM)).astype(np.int32)
        return items, (np.maximum(keys, 0) >> 32).astype(np.int32).view(np.float32)


def best_items(
    scores: Scores, k: int, targets: Histories | None, cells: Ints | None = None
) -> tuple[Ints, Scores]:
    """Return the ``k`` best items of each row, and their scores.

    Among equal scores a target comes last, and the others go by their numbers. With ``cells``,
    which are ascending places in the flattened scores, no other item is listed.
    """
    count, width = scores.shape
    k = min(k, width)
    if cells is None:
        floor = np.maximum(top_floor(scores, k), np.finfo(scores.dtype).min)
        cells = np.flatnonzero(scores >= floor)
    cells = cells[scores.take(cells) > -np.inf]
    rank = 2 * ranks(-scores.take(cells))
    if targets is not None:
        rank += among(cells, (targets.owners * width + targets.flat)[targets.flat < width])
    cells = cells[order_by(cells // width, rank)]
    rows, items = np.divmod(cells, width)
    place = occurrences(rows)
    top = place < k
    lists, best = np.full((count, k), NO_ITEM, dtype=np.int32), np.zeros((count, k), scores.dtype)
    lists[rows[top], place[top]], best[rows[top], place[top]] = items[top], scores.take(cells[top])
    return lists, best


@cache
def can_compile() -> bool:
    """Tell whether Numba is installed. It has no wheels for the newest Pythons on Intel Macs."""
    return find_spec("numba") is not None


def _dense_product(left: Any, right: Any) -> Any:
    """Multiply two sparse arrays by summing rows in the dense result, which is quicker."""
    from scipy.sparse import csr_array

    rows = right[left.indices]
    rows.data *= np.repeat(left.data, np.diff(rows.indptr))
    shape = left.shape[0], right.shape[1]
    return csr_array((rows.data, rows.indices, rows.indptr[left.indptr]), shape=shape).toarray()
