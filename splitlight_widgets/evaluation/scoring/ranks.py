"""Scores are computed from a table that has each target's user, query and rank."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...arrays import Floats, Ints, changes
from ..statistics import UserScores
from .metrics import ACCURACY, OF_RANKS, OF_RATINGS, Hits, Score


@dataclass(frozen=True, eq=False)
class Targets:
    """This holds each distinct target's user and query, grouped by user and then by query."""

    user: NDArray[Any]
    query: Ints

    @cached_property
    def user_number(self) -> Ints:
        return np.cumsum(changes(self.user), dtype=np.int32) - 1

    @cached_property
    def users(self) -> NDArray[Any]:
        return self.user[changes(self.user)]

    @cached_property
    def queries_by_user(self) -> Ints:
        return np.bincount(self.user_number[changes(self.query)])


@dataclass(frozen=True, eq=False)
class Ranks:
    """This holds one run's result for each target.

    ``columns`` has its ``rank``, which is infinite beyond the top K. If ratings were predicted, it
    has instead the ``error`` of the expected rating, and whether the likeliest one was ``right``.
    """

    targets: Targets
    columns: Mapping[str, Floats]
    _hits: dict[int, Hits] = field(default_factory=dict, repr=False)

    def gains(self, metric: str) -> tuple[Ints, Floats]:
        """Give the rows that are hits, and what each adds to its query's value of the metric."""
        name, _, cutoff = metric.partition("@")
        if (k := int(cutoff)) not in self._hits:
            self._hits[k] = Hits.of(self.targets.query, self.columns["rank"], k)
        return self._hits[k].target, ACCURACY[name](self._hits[k])

    def by_user(self, metric: str) -> UserScores:
        """Give a metric such as ``"NDCG@10"`` or ``"RMSE"`` in the form that tests take."""
        if metric == "Accuracy":
            return self._mean(slice(None), self.columns["right"])
        if metric != "RMSE":
            return self._mean(*self.gains(metric))
        # The influence on a square root is that on its argument, divided by twice the root.
        squared = self._mean(slice(None), self.columns["error"] ** 2)
        root = math.sqrt(squared.value)
        return UserScores(root, squared.users, squared.weights, squared.influence / (2 * root or 1))

    def totals(self, metric: str) -> Floats:
        """Sum a metric over each user's queries."""
        return self._summed(*self.gains(metric))

    def scores(self, k: int) -> dict[str, Score]:
        names = [f"{name}@{k}" for name in OF_RANKS] if "rank" in self.columns else OF_RATINGS
        return {name: Score(self.by_user(name).value) for name in names}

    def _mean(self, rows: Ints | slice, values: Floats) -> UserScores:
        targets = self.targets
        return UserScores.of_totals(
            targets.users, self._summed(rows, values), targets.queries_by_user
        )

    def _summed(self, rows: Ints | slice, values: Floats) -> Floats:
        targets = self.targets
        return np.bincount(targets.user_number[rows], values, len(targets.users)).astype(
            "f8", copy=False
        )
