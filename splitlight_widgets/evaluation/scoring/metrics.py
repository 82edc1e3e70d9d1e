"""Metrics, from the table that scoring ends in.

That table has a row per target, under the index of ``SplitAudit.per_row``: its ``query``, its
user's ``group``, and then either ``rank`` and ``distinct`` or ``rating``, ``expected`` and
``likeliest``. A target that the top k leave out has an infinite rank.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...arrays import Floats, Ints, occurrences, order_by
from .settings import NO_ITEM, USER_GROUPS, Score


class Hits(NamedTuple):
    """The distinct targets that are in the top k: each one's number among those given, its rank,
    which of its query's hits it is, from 1, and how many items that query wants.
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


def _ndcg(hits: Hits) -> Floats:
    at_best = np.minimum(hits.wanted, hits.k)
    ideal = np.cumsum(1 / np.log2(np.arange(at_best.max(initial=1)) + 2))
    parts: Floats = 1 / np.log2(hits.rank + 1) / ideal[at_best - 1]
    return parts


# What each hit adds to the value of its query.
OF_HITS: dict[str, Callable[[Hits], Any]] = {
    "NDCG": _ndcg,
    "HR": lambda hits: (hits.nth == 1).astype(np.float64),
    "MRR": lambda hits: (hits.nth == 1) / hits.rank,
    "Recall": lambda hits: 1 / hits.wanted,
    "Precision": lambda hits: np.full(len(hits.rank), 1 / hits.k),
    "MAP": lambda hits: hits.nth / hits.rank / hits.wanted,
}
OF_RANKS = ("NDCG", "HR", "MRR")  # those of an experiment
OF_RATINGS = ("RMSE", "Accuracy")
NAMES = (*OF_RANKS, "Coverage", "Jaccard", *OF_RATINGS)


def of_ranks(targets: pd.DataFrame, k: int) -> dict[str, Score]:
    kept = targets["distinct"].to_numpy()
    asked, rank, group = (targets[name].to_numpy()[kept] for name in ("query", "rank", "group"))
    _, first, query = np.unique(asked, return_index=True, return_inverse=True)
    hits, group = Hits.of(query, rank, k), group[first]
    values = (np.bincount(query[hits.target], OF_HITS[n](hits), len(first)) for n in OF_RANKS)
    return {f"{name}@{k}": mean(each, group) for name, each in zip(OF_RANKS, values, strict=True)}


def of_ratings(targets: pd.DataFrame) -> dict[str, Score]:
    group, rating = targets["group"].to_numpy(), targets["rating"].to_numpy()
    squared = mean((targets["expected"].to_numpy() - rating) ** 2, group)
    return {
        "RMSE": Score(squared.value**0.5, np.sqrt(squared.without_group).tolist()),
        "Accuracy": mean(targets["likeliest"].to_numpy() == rating, group),
    }


def coverage(lists: Ints, group: Ints, item_count: int) -> Score:
    shown = np.zeros((USER_GROUPS, item_count + 1), dtype=bool)
    shown[group[:, None], lists] = True
    shown = shown[:, :item_count]  # the spare column took the empty places
    groups = shown.sum(axis=0)
    covered = int(np.count_nonzero(groups))
    without = covered - shown[:, groups == 1].sum(axis=1)
    return Score(covered / item_count, (without / item_count).tolist())


def jaccard(ours: Ints, theirs: Ints, group: Ints) -> Score:
    both = np.sort(np.concatenate([ours, theirs], axis=1), axis=1)
    listed = both != NO_ITEM
    shared = ((both[:, 1:] == both[:, :-1]) & listed[:, 1:]).sum(axis=1)
    union = listed.sum(axis=1) - shared
    return mean(np.where(union, shared / np.maximum(union, 1), 1.0), group)


def mean(values: NDArray[Any], group: Ints) -> Score:
    sums = np.bincount(group, values, minlength=USER_GROUPS)
    others = len(group) - np.bincount(group, minlength=USER_GROUPS)
    without = (sums.sum() - sums) / np.where(others, others, np.nan)
    return Score(float(sums.sum() / len(group)), without.tolist())
