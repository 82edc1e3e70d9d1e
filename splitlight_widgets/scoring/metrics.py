"""Metrics, from the table that scoring ends in.

That table has a row per target, under the index of ``SplitAudit.per_row``: its ``query``, its
user's ``group``, and then either ``rank`` and ``distinct`` or ``rating``, ``expected`` and
``likeliest``. A target that the top k leave out has an infinite rank.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..arrays import Floats, Ints, Mask
from .scores import NO_ITEM, USER_GROUPS, Score


def _ndcg(hits: Mask, wanted: Ints) -> Floats:
    discounts = np.log2(np.arange(hits.shape[1]) + 2)
    ideal = np.cumsum(1 / discounts)[np.minimum(wanted, hits.shape[1]) - 1]
    values: Floats = (hits / discounts).sum(axis=1) / ideal
    return values


# Each gives a value per query, from where its list has hits and how many items it wants.
OF_RANKS: dict[str, Callable[[Mask, Ints], Any]] = {
    "NDCG": _ndcg,
    "HR": lambda hits, _: hits.any(axis=1),
    "MRR": lambda hits, _: (hits / np.arange(1, hits.shape[1] + 1)).max(axis=1),
}
OF_RATINGS = ("RMSE", "Accuracy")
NAMES = (*OF_RANKS, "Coverage", "Jaccard", *OF_RATINGS)


def of_ranks(targets: pd.DataFrame, k: int) -> dict[str, Score]:
    targets = targets[targets["distinct"]]
    _, first, query, wanted = np.unique(
        targets["query"].to_numpy(), return_index=True, return_inverse=True, return_counts=True
    )
    rank, group = targets["rank"].to_numpy(), targets["group"].to_numpy()[first]
    hit = rank <= k
    deepest = int(max(rank[hit].max(initial=1), wanted.max()))  # k may be far beyond any list
    hits = np.zeros((len(first), min(k, deepest)), dtype=bool)
    hits[query[hit], rank[hit].astype(np.int64) - 1] = True
    return {f"{name}@{k}": mean(of(hits, wanted), group) for name, of in OF_RANKS.items()}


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
