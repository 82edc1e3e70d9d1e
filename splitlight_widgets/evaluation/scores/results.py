"""This module ranks every target under every model, and derives the scores and tests."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Floats, Ints, Mask, changes, pack, seen_before
from ...models.top_items import NO_ITEM
from ...shards.threads import in_threads
from ...splits.stage_queries import StageQueries
from ...units import ratio
from ..scoring import metrics
from ..scoring.metrics import ACCURACY
from ..scoring.ranking import places
from ..scoring.ranks import Ranks, Targets
from ..scoring.settings import USER_GROUPS
from ..scoring.top_lists import TopLists
from ..statistics import (
    LEVEL,
    Estimate,
    UserScores,
    compare,
    estimate,
    estimate_share,
    holm,
    oriented,
)
from .gathering import Lineup

ESTIMATE = ["value", "ci_low", "ci_high"]
DIFFERENCE = ["difference", "ci_low", "ci_high", "p"]


class Slice:
    """A slice scores some targets as if they were the only ones. ``rows`` are their numbers."""

    def __init__(self, asked: StageQueries, ranks: dict[str, Floats], rows: Ints) -> None:
        query = asked.query[rows]
        targets = Targets(asked.users[query], query)
        self.rows, self.targets = rows, targets
        self.runs = {
            model: [Ranks(targets, {"rank": run[rows]}) for run in runs]
            for model, runs in ranks.items()
        }

    def by_user(self, model: str, metric: str) -> list[UserScores]:
        return [run.by_user(metric) for run in self.runs[model]]

    def gains(self, model: str, metric: str) -> list[tuple[Ints, Floats]]:
        """Give for each run the places of its hits among ``rows``, and what each adds."""
        return [run.gains(metric) for run in self.runs[model]]

    def estimate(self, model: str, metric: str) -> Estimate:
        return estimate_share(self.by_user(model, metric))


class RankedModels:
    """This holds the rank of every target under each model of a lineup.

    ``metric`` is what findings and the conclusion are about. ``where`` ends a sentence about these
    results, if they are of only some of the queries.
    """

    def __init__(
        self, lineup: Lineup, cutoffs: Sequence[int], metric: str, where: str = ""
    ) -> None:
        self.setup, self.asked, self.lineup, self.where = lineup.setup, lineup.asked, lineup, where
        self._narrowed: dict[tuple[str, ...], RankedModels] = {}
        self.cutoffs, self.metric = cutoffs, metric
        self.models = lineup.models
        self.accuracy = [f"{name}@{k}" for k in cutoffs for name in ACCURACY]
        query, items = self.asked.query, self.asked.target_items
        self.ranks: dict[str, Floats] = {
            name: np.array([places(run.items, query, items) for run in each.runs])
            for name, each in self.models.items()
        }
        self.whole = self.slice(np.ones(len(query), dtype=bool))

    @property
    def own(self) -> list[str]:
        return [name for name, each in self.models.items() if not each.baseline]

    @property
    def baselines(self) -> list[str]:
        return [name for name, each in self.models.items() if each.baseline]

    @property
    def built_in_baselines(self) -> dict[str, str]:
        """This gives the kind of each model that is a built-in baseline, under whatever name."""
        models = {name: each.model for name, each in self.models.items()}
        return {name: model.name for name, model in models.items() if model and model.is_baseline}

    @property
    def k(self) -> int:
        return int(self.metric.partition("@")[2])

    def are_comparable(self, one: str, other: str) -> bool:
        """Tell whether two models were ranked among the same items."""
        scope = self.models[one].scope
        return one == other or (scope == self.models[other].scope and scope != "own")

    def answered_targets(self, model: str) -> Mask:
        """Mark the targets of the queries that the model has a list for."""
        answered: Mask = self.models[model].answered[self.asked.query]
        return answered

    def is_partial(self, model: str) -> bool:
        """Tell whether the model lacks a list for some query."""
        return not self.models[model].answered.all()

    @property
    def has_a_best(self) -> bool:
        """This is true unless the top score may be due to other candidates or missing lists."""
        names = list(self.models)
        if not all(self.are_comparable(names[0], name) for name in names):
            return False
        best = self.best(names, self.metric)
        assert best is not None
        return all(
            self.answered_by(name).value(name, self.metric)
            <= self.answered_by(name).value(best, self.metric)
            for name in names
        )

    def answered_by(self, *models: str) -> "RankedModels":
        """Score all models on the queries that these have lists for, if there are any."""
        answered = np.logical_and.reduce([self.models[name].answered for name in models])
        if answered.all() or not answered.any():
            return self
        if models not in self._narrowed:
            who = f"{models[0]} answers" if len(models) == 1 else "all models answer"
            where = f" on the {answered.sum():,} of {len(answered):,} queries that {who}"
            lineup = self.lineup.only(answered)
            self._narrowed[models] = RankedModels(lineup, self.cutoffs, self.metric, where)
        return self._narrowed[models]

    @cached_property
    def lenient(self) -> "RankedModels":
        """These are the results if a name that several items share hit for any of them."""
        models = {
            n: replace(each, runs=each.lenient) for n, each in self.models.items() if each.lenient
        }
        return RankedModels(replace(self.lineup, models=models), self.cutoffs, self.metric)

    def best(self, models: Sequence[str], metric: str) -> str | None:
        return max(models, key=lambda name: self.value(name, metric), default=None)

    def value(self, model: str, metric: str) -> float:
        """Return the model's score, which is the mean over all queries and runs."""
        total = sum(float(adds.sum()) for _, adds in self.whole.gains(model, metric))
        return total / len(self.ranks[model]) / len(self.asked)

    def slice(self, chosen: Mask) -> Slice:
        """Make a slice of the chosen targets. An item that a query wants twice counts once."""
        rows = np.flatnonzero(chosen)
        if len(self.asked) < len(chosen):
            rows = rows[~seen_before(pack(self.asked.query[rows], self.asked.target_items[rows]))]
        return Slice(self.asked, self.ranks, rows)

    def share(self, chosen: Mask, model: str, metric: str) -> float:
        """Return the share of the model's whole score that the hits on these targets add."""
        parts = self.whole.gains(model, metric)
        ours = sum(float(adds[chosen[self.whole.rows[at]]].sum()) for at, adds in parts)
        return ratio(ours, sum(float(adds.sum()) for _, adds in parts))

    @cached_property
    def summary(self) -> pd.DataFrame:
        def of_cell(cell: tuple[str, str, int]) -> Estimate:
            model, name, k = cell
            if name in ACCURACY:
                return self.whole.estimate(model, f"{name}@{k}")
            of_lists = self._coverage if name == "Coverage" else self._popularity
            return of_lists(self.models[model].runs, k)

        names = (*ACCURACY, "Coverage", "Popularity")
        cells = [(model, name, k) for model in self.models for k in self.cutoffs for name in names]
        found = zip(cells, in_threads(of_cell, cells), strict=True)
        rows = [(model, f"{name}@{k}", *each) for (model, name, k), each in found]
        return pd.DataFrame(rows, columns=["model", "metric", *ESTIMATE])

    @cached_property
    def pairs(self) -> pd.DataFrame:
        return self.pairs_in({"": self.whole}, self.accuracy).drop(columns="slice")

    def pairs_on(self, metric: str) -> pd.DataFrame:
        return self.pairs_in({"": self.whole}, [metric]).drop(columns="slice")

    def pairs_in(self, slices: dict[Any, Slice], wanted: Sequence[str]) -> pd.DataFrame:
        """Test every two models on each slice."""
        scores = {label: each.by_user for label, each in slices.items()}
        return tested_pairs(scores, list(self.models), self.own, wanted, self.is_fair)

    def is_fair(self, model: str, other: str, metric: str, difference: float) -> bool:
        """Tell whether a difference between two models can count as a win.

        It counts only among the same candidates, between soundly trained models, and if it does not
        come from the loser's missing lists.
        """
        is_undertrained = self.models[model].caveat or self.models[other].caveat
        if is_undertrained or not self.are_comparable(model, other):
            return False
        winner, loser = (model, other) if difference > 0 else (other, model)
        if not self.is_partial(loser):
            return True
        answered = self.answered_by(loser)
        return compare(*(answered.whole.by_user(name, metric) for name in (winner, loser))).low > 0

    def _coverage(self, runs: Sequence[TopLists], k: int) -> Estimate:
        """Estimate the coverage: (train items in any top ``k``) / (all train items)."""
        is_warm = self.setup.item_counts > 0
        if not is_warm.any():
            return Estimate(math.nan, math.nan, math.nan)
        numbers = np.where(is_warm, np.cumsum(is_warm) - 1, NO_ITEM).astype(np.int32)
        group = np.cumsum(changes(self.asked.users)) % USER_GROUPS
        lists = (looked_up(numbers, run, k, NO_ITEM) for run in runs)
        scores = [metrics.coverage(each, group, int(is_warm.sum())) for each in lists]
        return estimate([UserScores.of_groups(*each) for each in scores], most=1)

    def _popularity(self, runs: Sequence[TopLists], k: int) -> Estimate:
        queries, *totals = mean_popularity(runs, self.setup.item_counts, self.asked.users, k)
        return estimate([UserScores.of_totals(np.arange(len(queries)), t, queries) for t in totals])


def mean_popularity(runs: Sequence[TopLists], counts: Ints, users: Ints, k: int) -> list[Any]:
    """Give each user's number of queries, and then for each run their sum of the popularity.

    That is the mean train count of a query's top ``k`` items. Only the queries that every run has a
    list for are counted.
    """
    listed = np.array([np.count_nonzero(run.items[:, :k] != NO_ITEM, axis=1) for run in runs])
    sums = np.array([looked_up(counts.astype(np.int32), run, k, 0).sum(axis=1) for run in runs])
    answered = listed.all(axis=0)
    user = np.cumsum(changes(users[answered])) - 1
    means = sums[:, answered] / listed[:, answered]
    return [np.bincount(user), *(np.bincount(user, row).astype("f8") for row in means)]


def tested_pairs(
    slices: Mapping[Any, Callable[[str, str], Sequence[UserScores]]],
    models: Sequence[str],
    own: Sequence[str],
    wanted: Sequence[str],
    is_fair: Callable[[str, str, str, float], bool],
) -> pd.DataFrame:
    """Test every two models on each slice, which gives a model's runs on a metric.

    The comparisons of the user's ``own`` models on one metric share the level. Those among
    baselines were not asked about, and share a level of their own.
    """
    rows = []
    for label, by_user in slices.items():
        for metric in wanted if len(models) > 1 else ():
            runs = {model: by_user(model, metric) for model in models}
            pairs = combinations(runs, 2)
            rows += [(a, b, metric, label, *compare(runs[a], runs[b])) for a, b in pairs]
    table = pd.DataFrame(rows, columns=["model", "other", "metric", "slice", *DIFFERENCE])
    adjusted, p = np.empty(len(table)), table["p"].to_numpy(np.float64)
    for family in table.groupby([table["metric"], table["model"].isin(own)]).indices.values():
        adjusted[family] = holm(p[family])
    counts = np.array([is_fair(*row[:3], row[4]) for row in rows], dtype=bool)
    return table.assign(p_adjusted=adjusted, clear=(adjusted < LEVEL) & counts)


def looked_up(by_code: Ints, run: TopLists, k: int, otherwise: int) -> Ints:
    """Look up a value for each top item. Unknown items and empty places get ``otherwise``."""
    padded = np.pad(by_code, (0, len(run.item_ids) - len(by_code) + 1), constant_values=otherwise)
    return padded[run.items[:, :k]]


def pair(pairs: pd.DataFrame, model: str, other: str, metric: str) -> Any:
    """Return the row of ``pairs`` that gives ``model`` minus ``other`` on a metric."""
    both = oriented(pairs[pairs["metric"] == metric])
    return both[(both["model"] == model) & (both["other"] == other)].iloc[0]
