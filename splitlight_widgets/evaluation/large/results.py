"""This module ranks the targets of each group of users, and merges the groups' scores.

Every interval and test depends on the users only through the sums of products of their totals and
their numbers of queries. A QR decomposition keeps these in a few rows for each group.
"""

import math
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...arrays import Floats, Ints, Mask, changes, pack, seen_before
from ...audit.split_audit import SplitAudit
from ...errors import DataError
from ...models.top_items import NO_ITEM
from ...reading.table import SourceTable
from ...units import ratio
from ..lists.answers import answers_of
from ..lists.pieces import ListsInPieces
from ..lists.read_lists import lists_of_table
from ..scores.given_models import about
from ..scores.results import ESTIMATE, looked_up, mean_popularity, tested_pairs
from ..scoring import metrics
from ..scoring.metrics import ACCURACY
from ..scoring.ranking import places
from ..scoring.ranks import Ranks, Targets
from ..scoring.settings import USER_GROUPS
from ..scoring.top_lists import TopLists
from ..statistics import LEAST_USERS_FOR_T, UserScores, compare, estimate, estimate_share
from .grouping import Group, Run, grouped

_Sums = tuple[int, Floats, Floats]  # These are the users, the sum of each column, and a few rows.


@dataclass(frozen=True, eq=False)
class Ranked:
    """This holds each target of a group: its user, query, item, flags and ranks."""

    user: Ints
    query: Ints
    item: Ints
    flags: dict[str, Mask]
    ranks: dict[Run, Floats]
    answered: dict[str, Mask]  # By model, this marks the targets that it has a list for.

    def of(self, chosen: Mask) -> tuple[Ints, dict[Run, Ranks]]:
        """Give the rows that count among the chosen targets, and their ranks in each run."""
        rows = np.flatnonzero(chosen)
        rows = rows[~seen_before(pack(self.query[rows], self.item[rows]))]
        targets = Targets(self.user[rows], self.query[rows])
        return rows, {run: Ranks(targets, {"rank": each[rows]}) for run, each in self.ranks.items()}


Chooser = Callable[[Ranked], Mask]


class Merged(NamedTuple):
    """This is a slice of all groups: its ``targets``, and by model and metric its scores.

    ``gains`` is what the slice's hits add to the whole score, summed over queries and runs.
    """

    targets: int
    scores: dict[tuple[str, str], list[UserScores]]
    gains: dict[tuple[str, str], float]

    def by_user(self, model: str, metric: str) -> list[UserScores]:
        return self.scores[model, metric]


class ShardedResults:
    """This holds the ranks of all targets in temporary files, and gives their scores."""

    def __init__(
        self,
        audit: SplitAudit,
        runs: Mapping[Run, ListsInPieces],
        cutoffs: Sequence[int],
        answered_only: bool,
    ) -> None:
        self._runs, self._cutoffs, self._answered_only = runs, cutoffs, answered_only
        self.models = list(dict.fromkeys(model for model, _ in runs))
        self.accuracy = [f"{name}@{k}" for k in cutoffs for name in ACCURACY]
        self._counts = audit.split._assignment.subset("train")._item_counts
        self._lock, self.readings = threading.Lock(), dict[Run, set[str]]()
        self._shown = {
            (r, k): np.zeros((USER_GROUPS, len(self._counts)), bool) for r in runs for k in cutoffs
        }
        self._popularity: dict[tuple[str, int], list[tuple[bytes, _Sums]]] = {}
        self._groups = grouped(audit, runs).map(self._ranked).keep()
        for (model, _), found in self.readings.items():
            if len(found) > 1:
                raise DataError(
                    f"{model}: Parts of the lists can be read in different ways. "
                    f"{' '.join(sorted(found))} Name the columns in sl.read_lists(in_pieces=True)."
                )

    @cached_property
    def whole(self) -> Merged:
        return self.slices({"": lambda group: np.ones(len(group.query), bool)}, self.accuracy)[""]

    @cached_property
    def sizes(self) -> dict[str | tuple[str], int]:
        """These count the ``queries``, each flag's targets, and under ``(model,)`` its lists."""

        def counted(group: Ranked | None) -> dict[str | tuple[str], int]:
            if group is None:
                return {}
            firsts = changes(group.query)
            found: dict[str | tuple[str], int] = {n: int(m.sum()) for n, m in group.flags.items()}
            found |= {(name,): int(each[firsts].sum()) for name, each in group.answered.items()}
            return found | {"queries": int(firsts.sum())}

        parts = self._groups.map(counted).gather()
        return {key: sum(part.get(key, 0) for part in parts) for each in parts for key in each}

    @cached_property
    def summary(self) -> pd.DataFrame:
        rows, is_warm = [], self._counts > 0
        for model in self.models:
            runs = [run for run in self._runs if run[0] == model]
            for k in self._cutoffs:
                found = {
                    name: estimate_share(self.whole.by_user(model, f"{name}@{k}"))
                    for name in ACCURACY
                }
                covered = (metrics.coverage_of(self._shown[run, k][:, is_warm]) for run in runs)
                found["Coverage"] = estimate([UserScores.of_groups(*c) for c in covered], most=1)
                # The groups end in any order, so they are sorted to give the same sums each time.
                parts = sorted(self._popularity[model, k], key=lambda each: each[0])
                found["Popularity"] = estimate(_merged([sums for _, sums in parts]))
                rows += [(model, f"{name}@{k}", *each) for name, each in found.items()]
        return pd.DataFrame(rows, columns=["model", "metric", *ESTIMATE])

    def slices(
        self, choosers: Mapping[object, Chooser], wanted: Sequence[str]
    ) -> dict[object, Merged]:
        """Score the slices that have any target, in one pass over the groups."""

        def of_group(
            group: Ranked | None,
        ) -> dict[object, tuple[int, dict[str, tuple[_Sums, Floats]]]]:
            if group is None:
                return {}
            chosen = {label: choose(group) for label, choose in choosers.items()}
            rows, whole = group.of(np.ones(len(group.query), dtype=bool))
            found = {}
            for label, marks in ((label, marks) for label, marks in chosen.items() if marks.any()):
                ranks, by_metric = whole if marks.all() else group.of(marks)[1], {}
                queries = next(iter(ranks.values())).targets.queries_by_user
                for metric in wanted:
                    sums = _sums([queries, *(each.totals(metric) for each in ranks.values())])
                    hits = (each.gains(metric) for each in whole.values())
                    by_metric[metric] = sums, np.array([g[marks[rows[at]]].sum() for at, g in hits])
                found[label] = int(marks.sum()), by_metric
            return found

        parts, merged = self._groups.map(of_group).gather(), {}
        for label in (label for label in choosers if any(label in part for part in parts)):
            own = [part[label] for part in parts if label in part]
            merged[label] = one = Merged(sum(count for count, _ in own), {}, {})
            for metric in wanted:
                scores = _merged([by_metric[metric][0] for _, by_metric in own])
                gains = np.sum([by_metric[metric][1] for _, by_metric in own], axis=0)
                for (model, _), score, gain in zip(self._runs, scores, gains, strict=True):
                    one.scores.setdefault((model, metric), []).append(score)
                    one.gains[model, metric] = one.gains.get((model, metric), 0.0) + float(gain)
        return merged

    def by(self, slices: Mapping[object, Merged], wanted: Sequence[str]) -> pd.DataFrame:
        rows = [
            (
                *(model, metric, label, each.targets, *estimate_share(each.by_user(model, metric))),
                ratio(each.gains[model, metric], self.whole.gains[model, metric]),
            )
            for model in self.models
            for metric in wanted
            for label, each in slices.items()
        ]
        columns = ["model", "metric", "slice", "targets", *ESTIMATE, "share"]
        return pd.DataFrame(rows, columns=columns)

    def pairs(
        self, slices: Mapping[object, Merged], are_comparable: Callable[[str, str], bool]
    ) -> pd.DataFrame:
        """Test every two models. A win has to hold on the queries that the loser answers too."""

        def is_fair(model: str, other: str, metric: str, difference: float) -> bool:
            winner, loser = (model, other) if difference > 0 else (other, model)
            if not are_comparable(model, other) or loser not in self._where_answered:
                return are_comparable(model, other)
            answered = self._where_answered[loser]
            return (
                compare(answered.by_user(winner, metric), answered.by_user(loser, metric)).low > 0
            )

        scores = {label: each.by_user for label, each in slices.items()}
        return tested_pairs(scores, self.models, self.models, self.accuracy, is_fair)

    @cached_property
    def _where_answered(self) -> dict[object, Merged]:
        """These slices have the queries of each model that lacks some lists."""
        partial = [name for name in self.models if self.sizes[name,] < self.sizes["queries"]]
        choosers: dict[object, Chooser] = {name: _answered_by(name) for name in partial}
        return self.slices(choosers, self.accuracy) if partial else {}

    def _ranked(self, group: Group | None) -> Ranked | None:
        """Rank a group's targets, and add its lists to the coverage and the popularity."""
        if group is None:
            return None
        asked, kept = group.asked, np.ones(len(group.asked), dtype=bool)
        tops = {run: self._top(run, group.tables.get(run), group) for run in self._runs}
        if self._answered_only:
            kept = np.logical_and.reduce([each.answered for each in tops.values()])
            if not kept.any():
                return None
            asked, tops = asked.only(kept), {run: each.only(kept) for run, each in tops.items()}
        codes, answered = np.arange(len(self._counts), dtype=np.int32), {}
        for model in self.models:
            own = {run: each for run, each in tops.items() if run[0] == model}
            answered[model] = np.logical_and.reduce([e.answered for e in own.values()])[asked.query]
            for k in self._cutoffs:
                for run, each in own.items():
                    items = looked_up(codes, each, k, NO_ITEM)
                    query, place = np.nonzero(items != NO_ITEM)
                    self._shown[run, k][group.user_group[kept][query], items[query, place]] = True
                sums = _sums(mean_popularity(list(own.values()), self._counts, asked.users, k))
                with self._lock:
                    self._popularity.setdefault((model, k), []).append((sums[2].tobytes(), sums))
        return Ranked(
            asked.users[asked.query],
            asked.query,
            asked.target_items,
            {name: marks[asked.target_numbers] for name, marks in group.flags.items()},
            {
                run: places(each.items, asked.query, asked.target_items)
                for run, each in tops.items()
            },
            answered,
        )

    def _top(self, run: Run, table: SourceTable | None, group: Group) -> TopLists:
        asked = group.asked
        if table is None:
            nothing = np.full((len(asked), 1), NO_ITEM, dtype=np.int32)
            return TopLists(nothing, asked.assignment.log._item_ids, np.zeros(len(asked), bool))
        with about(run[0]):
            lists = lists_of_table(table, self._runs[run]._choices)
            answers, _ = answers_of(lists, asked)
        with self._lock:
            self.readings.setdefault(run, set()).add(lists.reading)
        return answers.top(self._cutoffs[-1])


def _answered_by(model: str) -> Chooser:
    return lambda group: group.answered[model]


def _sums(columns: Sequence[Floats | Ints]) -> _Sums:
    """Sum up users' rows, whose first column counts their queries. A few users keep their rows."""
    rows = np.column_stack(columns).astype(np.float64)
    few = rows if len(rows) < LEAST_USERS_FOR_T else np.asarray(np.linalg.qr(rows, mode="r"))
    return len(rows), rows.sum(axis=0), few


def _merged(parts: Sequence[_Sums]) -> list[UserScores]:
    """Give the score of each column but the first, with rows that stand for all the users."""
    users, sums = sum(part[0] for part in parts), np.sum([part[1] for part in parts], axis=0)
    rows, queries = np.concatenate([part[2] for part in parts]), max(sums[0], 1)
    names, weights = np.arange(len(rows)), rows[:, 0] / queries
    values = sums[1:] / sums[0] if sums[0] else np.full(len(sums) - 1, math.nan)
    return [
        UserScores(float(value), names, weights, totals / queries - value * weights, users)
        for value, totals in zip(values, rows[:, 1:].T, strict=True)
    ]
