"""Each accuracy metric is defined here once, by what a hit adds to the value of its query.

In the formulas, T is the query's distinct target items, and a hit is one of them in the top K.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...arrays import Floats, Ints, Mask, occurrences, order_by
from ...errors import require_choice
from ...models.top_items import NO_ITEM
from .settings import USER_GROUPS


class Score(NamedTuple):
    """A score is one run's value of a metric.

    If the run's ranks do not give the metric, ``without_group`` has its value with each of the
    ``USER_GROUPS`` left out in turn.
    """

    value: float
    without_group: Sequence[float] = ()


class Hits(NamedTuple):
    """This holds the hits of some queries at the cutoff ``k``.

    Each has its number among the given targets, its rank, which of its query's hits it is, counted
    from 1, and the size of that query's T.
    """

    target: Ints
    rank: Ints
    nth: Ints
    wanted: Ints
    k: int

    @classmethod
    def of(cls, query: Ints, rank: NDArray[Any], k: int) -> "Hits":
        found = np.flatnonzero(rank <= k)
        found = found[order_by(query[found], rank[found].astype(np.int64))]
        wanted = np.bincount(query)[query[found]]
        return cls(found, rank[found].astype(np.int64), occurrences(query[found]) + 1, wanted, k)


def _hit_rate(hits: Hits) -> Floats:
    """Compute the hit rate, which is 1 if the query has a hit."""
    return np.where(hits.nth == 1, 1.0, 0.0)


def _ndcg(hits: Hits) -> Floats:
    """Compute the normalised discounted cumulative gain.

    NDCG = (sum over hits of 1 / log2(rank + 1)) / (that sum for min(K, |T|) hits at the top)
    """
    at_best = np.minimum(hits.wanted, hits.k)
    ideal = np.cumsum(1 / np.log2(np.arange(at_best.max(initial=1)) + 2))
    parts: Floats = 1 / np.log2(hits.rank + 1) / ideal[at_best - 1]
    return parts


def _reciprocal_rank(hits: Hits) -> Floats:
    """Compute the reciprocal rank, which is 1 / (the rank of the first hit)."""
    parts: Floats = (hits.nth == 1) / hits.rank
    return parts


def _recall(hits: Hits) -> Floats:
    """Compute the recall, which is hits / |T|."""
    return 1 / hits.wanted


def _precision(hits: Hits) -> Floats:
    """Compute the precision, which is hits / K."""
    return np.full(len(hits.rank), 1 / hits.k)


def _average_precision(hits: Hits) -> Floats:
    """Compute the average precision, which is (sum over hits of the precision there) / |T|."""
    return hits.nth / hits.rank / hits.wanted


ACCURACY: dict[str, Callable[[Hits], Floats]] = {
    "HR": _hit_rate,
    "NDCG": _ndcg,
    "MRR": _reciprocal_rank,
    "Recall": _recall,
    "Precision": _precision,
    "MAP": _average_precision,
}
OF_RANKS = ("NDCG", *(name for name in ACCURACY if name != "NDCG"))  # Validation uses the first.
OF_LISTS = ("Coverage", "Jaccard")
OF_RATINGS = ("RMSE", "Accuracy")
NAMES = (*OF_RANKS, *OF_LISTS, *OF_RATINGS)


def accuracy_metric(metric: str, cutoffs: Sequence[int]) -> str:
    """Check a caller's metric, and give it with its cutoff: 10, or else the smallest."""
    usual = 10 if 10 in cutoffs else cutoffs[0]
    full = metric if "@" in str(metric) else f"{metric}@{usual}"
    require_choice("metric", full, [f"{name}@{k}" for k in cutoffs for name in ACCURACY])
    return full


def coverage(lists: Ints, group: Ints, item_count: int) -> Score:
    """Compute the share of train's items that any list holds. Those are numbered first."""
    shown = np.zeros((USER_GROUPS, item_count + 1), dtype=bool)
    shown[group[:, None], np.minimum(lists, item_count)] = True
    return coverage_of(shown[:, :item_count])  # The spare column took all else.


def coverage_of(shown: Mask) -> Score:
    """Compute the coverage from a table of which groups of users were shown which items."""
    groups, item_count = shown.sum(axis=0), shown.shape[1]
    covered = int(np.count_nonzero(groups))
    without = covered - shown[:, groups == 1].sum(axis=1)
    return Score(covered / item_count, (without / item_count).tolist())


def jaccard(ours: Ints, theirs: Ints, group: Ints) -> Score:
    """Compute the mean over queries of |A & B| / |A | B|, for each query's two lists A and B."""
    both = np.sort(np.concatenate([ours, theirs], axis=1), axis=1)
    listed: Mask = both != NO_ITEM
    shared = ((both[:, 1:] == both[:, :-1]) & listed[:, 1:]).sum(axis=1)
    union = listed.sum(axis=1) - shared
    values = np.where(union, shared / np.maximum(union, 1), 1.0)
    sums = np.bincount(group, values, minlength=USER_GROUPS)
    others = len(group) - np.bincount(group, minlength=USER_GROUPS)
    without = (sums.sum() - sums) / np.where(others, others, np.nan)
    return Score(float(sums.sum() / len(group)), without.tolist())
