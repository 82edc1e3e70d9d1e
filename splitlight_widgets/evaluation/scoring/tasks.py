"""This module turns a split into training histories and the queries that a model is asked."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ...arrays import Floats, Ints, Mask, changes, pack, seen_before, stable_order
from ...errors import DataError
from ...log.random_keys import Hashes, id_hashes, uniform, user_keys
from ...models.histories import Histories
from ...splits.assignment import Assignment, Stage
from ...splits.stage_queries import StageQueries
from .ranks import Targets
from .settings import USER_GROUPS, Target

LEAST_QUERIES = 10

_VALIDATION_QUERIES = 5_000


class TooFewTargetsError(DataError):
    """A split, or a change to it, has left too little to score."""


@dataclass(frozen=True, eq=False)
class Queries:
    """This holds each query's input, targets and user, and every item that the user had.

    Train's items are numbered first. The others are left out of ``inputs`` and ``had``, but not out
    of ``whole_inputs``. A rating query's input ends with the item to rate. With ``negatives``, a
    query's targets are ranked among those alone.
    """

    inputs: Histories
    whole_inputs: Histories
    targets: Histories
    had: Histories
    user: Hashes  # This is a hash of the id, so that runs on different versions of a log pair up.
    group: Ints
    popularity: Ints  # By item number, this counts the train events.
    negatives: Histories | None = None

    def __len__(self) -> int:
        return len(self.group)

    def take(self, which: slice | Ints) -> "Queries":
        parts = (self.inputs, self.whole_inputs, self.targets, self.had)
        inputs, whole, targets, had = (each.take(which) for each in parts)
        negatives = None if self.negatives is None else self.negatives.take(which)
        user, group = self.user[which], self.group[which]
        return Queries(inputs, whole, targets, had, user, group, self.popularity, negatives)

    @cached_property
    def rows(self) -> tuple[Ints, Targets]:
        """This gives each target's place in ``targets.flat``, and its user and query.

        They are in the order of the split, however the queries were taken. An item that a query
        wants twice has one row.
        """
        owners = self.targets.owners
        rows = np.flatnonzero(~seen_before(pack(owners, self.targets.flat)))
        rows = rows[stable_order(self.targets.places[rows])]
        query = np.cumsum(changes(owners[rows]), dtype=np.int32) - 1
        return rows, Targets(self.user[owners[rows]], query)


@dataclass(frozen=True, eq=False)
class Task:
    """A task holds what a model is trained, validated and tested on.

    ``nonrepeats`` are the test queries whose target differs from the event before it.
    """

    train: Histories
    validation: Queries
    test: Queries
    nonrepeats: Queries | None
    item_codes: Ints  # By item number, this is the log's code.


def make_task(
    assignment: Assignment,
    target: Target = "item",
    *,
    stage: Stage = "test",
    candidates: bool | tuple[Ints, Ints] = False,
    with_nonrepeats: bool = False,
) -> Task:
    """Build the training histories and the queries of a split.

    ``candidates`` gives negatives as queries and item codes, or is ``True`` to use any that came
    with the split. In that case a query that lacks them would be a free hit, and is left out.
    """
    maker = _Maker(assignment, target)
    validation, test = maker.queries("validation"), maker.queries(stage)
    if len(validation) > _VALIDATION_QUERIES:
        chosen = np.random.default_rng(0).permutation(len(validation))[:_VALIDATION_QUERIES]
        validation = validation.take(np.sort(chosen))
    if isinstance(candidates, tuple):
        test = maker.among(test, candidates)
    elif candidates and (asked := StageQueries(assignment, stage)).negative_codes is not None:
        test = maker.among(test, asked.negative_codes).take(np.flatnonzero(~asked.lack_negatives))
    events, rows = assignment.log._events, assignment.rows("train")
    train = maker.histories(rows, events.user[events.starts][events.count(rows) > 0])
    nonrepeats = maker.queries("test", skip_repeats=True) if with_nonrepeats else None
    train = replace(train, times=events.time[rows])
    return Task(train, validation, test, nonrepeats, maker.item_codes)


def ratings_of(assignment: Assignment) -> Floats:
    ratings: Floats = assignment.log._events.column("rating").to_numpy(np.float64, na_value=np.nan)
    return ratings


class _Maker:
    """This numbers a split's items, with those of train first, and makes histories of them."""

    def __init__(self, assignment: Assignment, target: Target) -> None:
        self._assignment, self._events = assignment, assignment.log._events
        events = self._events
        counts = np.bincount(events.item[assignment.rows("train")], minlength=events.item_codes)
        known, self._popularity = counts > 0, counts[counts > 0]
        self.item_codes = np.argsort(~known, kind="stable")
        self._numbers = np.argsort(self.item_codes).astype(np.int32)
        self._all_item_ids: pd.Index = assignment.log._item_ids[self.item_codes]
        self._item_ids = self._all_item_ids[: len(self._popularity)]
        self._warm: Mask = known[events.item]
        self._items = self._numbers[events.item]
        self._ratings = ratings_of(assignment) if target == "rating" else None

    def histories(self, rows: Mask, users: Ints) -> Histories:
        owners = self._events.user[rows]
        starts = np.searchsorted(owners, users)
        lengths = np.searchsorted(owners, users, side="right") - starts
        ratings = None if self._ratings is None else self._ratings[rows]
        return Histories(self._items[rows], starts, lengths, self._item_ids, ratings)

    def among(self, queries: Queries, negatives: tuple[Ints, Ints]) -> Queries:
        """Attach the negatives, given as queries and item codes, that targets are ranked among."""
        lengths = np.bincount(negatives[0], minlength=len(queries))
        items, starts = self._numbers[negatives[1]], lengths.cumsum() - lengths
        return replace(queries, negatives=Histories(items, starts, lengths, self._all_item_ids))

    def queries(self, stage: Stage, skip_repeats: bool = False) -> Queries:
        assignment, events = self._assignment, self._events
        given, held = assignment.rows(f"{stage}_input"), assignment.rows(f"{stage}_target")
        asked, both = held.copy(), given | held
        if skip_repeats:
            asked[both] &= ~events[both].consecutive_repeat
        if self._ratings is None:
            firsts, targets, inputs, whole = self._to_rank(StageQueries(assignment, stage), asked)
        else:
            firsts, targets, inputs, whole = self._to_rate(given, held)
        users, asked_at = events.user[firsts], events.time[firsts]
        # Validation must know nothing of the test targets, not even to avoid them as negatives.
        had = self._warm & (True if stage == "test" else both | assignment.rows("train"))
        ids = events.user_ids[users]
        group = (uniform(user_keys(id_hashes(ids), 0, "group")) * USER_GROUPS).astype(np.int64)
        return Queries(
            replace(inputs, asked_at=asked_at),
            replace(whole, asked_at=asked_at),
            targets,
            self.histories(had, users),
            id_hashes(ids.astype(str)),
            group,
            self._popularity,
        )

    def _to_rank(
        self, queries: StageQueries, asked: Mask
    ) -> tuple[Ints, Histories, Histories, Histories]:
        """Give each query's first row, its targets, and its input without and with cold items."""
        counts = np.bincount(queries.query[asked[queries.target_rows]], minlength=len(queries))
        kept, counts = counts > 0, counts[counts > 0]
        targets = Histories(self._items[asked], counts.cumsum() - counts, counts, self._item_ids)
        rows, starts, ends = queries.inputs
        starts, ends = starts[kept], ends[kept]
        whole = Histories(self._items[rows], starts, ends - starts, self._all_item_ids)
        is_warm = self._warm[rows]
        warm_before = np.append(0, np.cumsum(is_warm))
        starts, ends = warm_before[starts], warm_before[ends]
        inputs = Histories(whole.items[is_warm], starts, ends - starts, self._item_ids)
        return queries.first_targets[kept], targets, inputs, whole

    def _to_rate(self, given: Mask, held: Mask) -> tuple[Ints, Histories, Histories, Histories]:
        """Make each target a query, whose input is what came before it and then the item itself."""
        rows = np.flatnonzero(held)
        users, shown = self._events.user[rows], (given & self._warm) | held
        targets = self.histories(held, users)
        targets = replace(targets, starts=np.arange(len(rows)), lengths=np.ones_like(rows))
        whole = self.histories(shown, users)
        items, ends = np.minimum(whole.items, len(self._item_ids)), np.cumsum(shown)[rows]
        inputs = replace(whole, items=items, lengths=ends - whole.starts, ratings=None)
        return rows, targets, inputs, inputs
