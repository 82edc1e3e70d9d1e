"""A split as training histories and the questions that a model is asked."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ...arrays import Floats, Ints, Mask, pack, seen_before
from ...log.random_keys import id_hashes, uniform, user_keys
from ...splits.assignment import Assignment, Stage
from ...splits.stage_queries import StageQueries
from ...models.histories import Histories
from .settings import USER_GROUPS, Target

_VALIDATION_QUERIES = 5_000


@dataclass(frozen=True, eq=False)
class Queries:
    """Per query: the input, the targets, every item its user had, and the user's group.

    Items that train lacks are left out of inputs, and have numbers past ``item_ids`` as targets.
    A rating query's input ends with the item to rate. ``numbers`` goes with ``targets.items``, and
    holds each one's number among all targets of the stage. With ``negatives``, a query's targets
    are ranked among those alone.
    """

    inputs: Histories
    targets: Histories
    had: Histories
    group: Ints
    numbers: Ints
    popularity: Ints  # by item number, its train events
    negatives: Histories | None = None

    def __len__(self) -> int:
        return len(self.group)

    def take(self, which: slice | Ints) -> "Queries":
        inputs, targets, had = (each.take(which) for each in (self.inputs, self.targets, self.had))
        negatives = None if self.negatives is None else self.negatives.take(which)
        group = self.group[which]
        return Queries(inputs, targets, had, group, self.numbers, self.popularity, negatives)

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row per target. An item that a query wants twice is ``distinct`` only once."""
        query = self.targets.owners
        distinct = ~seen_before(pack(query, self.targets.flat))
        columns = {"query": query, "group": self.group[query], "distinct": distinct}
        return pd.DataFrame(columns, index=self.numbers[self.targets.places])


@dataclass(frozen=True, eq=False)
class Task:
    """``nonrepeats`` are the test queries whose target differs from the event before it."""

    train: Histories
    validation: Queries
    test: Queries
    nonrepeats: Queries | None


def make_task(
    assignment: Assignment, target: Target, with_nonrepeats: bool = False, stage: Stage = "test"
) -> Task:
    maker = _Maker(assignment, target)
    validation = maker.queries("validation")
    if len(validation) > _VALIDATION_QUERIES:
        chosen = np.random.default_rng(0).permutation(len(validation))[:_VALIDATION_QUERIES]
        validation = validation.take(np.sort(chosen))
    events, train = assignment.log.events, assignment.rows("train")
    users = events.user[events.starts][events.count(train) > 0]
    nonrepeats = maker.queries("test", skip_repeats=True) if with_nonrepeats else None
    return Task(maker.histories(train, users), validation, maker.queries(stage), nonrepeats)


def with_times(task: Task, assignment: Assignment, stage: Stage = "test") -> Task:
    """For the models that read the clock."""
    times = assignment.log.events.time
    train = replace(task.train, times=times[assignment.rows("train")])
    asked_at = times[StageQueries(assignment, stage).first_targets]
    test = replace(task.test, inputs=replace(task.test.inputs, asked_at=asked_at))
    return replace(task, train=train, test=test)


def among_negatives(task: Task, negatives: tuple[Ints, Ints], is_warm: Mask) -> Task:
    """``is_warm`` says by item code whether train has the item."""
    query, item = (each[is_warm[negatives[1]]] for each in negatives)
    lengths, numbers = np.bincount(query, minlength=len(task.test)), np.cumsum(is_warm) - 1
    listed = Histories(numbers[item], lengths.cumsum() - lengths, lengths, task.train.item_ids)
    return replace(task, test=replace(task.test, negatives=listed))


def ratings_of(assignment: Assignment) -> Floats:
    ratings: Floats = assignment.log.events.column("rating").to_numpy(np.float64, na_value=np.nan)
    return ratings


class _Maker:
    def __init__(self, assignment: Assignment, target: Target) -> None:
        self._assignment, self._events = assignment, assignment.log.events
        events = self._events
        counts = np.bincount(events.item[assignment.rows("train")], minlength=events.item_codes)
        known, self._popularity = counts > 0, counts[counts > 0]
        self._item_ids: pd.Index = assignment.log.item_ids[known]
        self._warm: Mask = known[events.item]
        self._items = np.argsort(np.argsort(~known, kind="stable")).astype(np.int32)[events.item]
        self._ratings = ratings_of(assignment) if target == "rating" else None

    def histories(self, rows: Mask, users: Ints) -> Histories:
        owners = self._events.user[rows]
        starts = np.searchsorted(owners, users)
        lengths = np.searchsorted(owners, users, side="right") - starts
        ratings = None if self._ratings is None else self._ratings[rows]
        return Histories(self._items[rows], starts, lengths, self._item_ids, ratings)

    def queries(self, stage: Stage, skip_repeats: bool = False) -> Queries:
        assignment, events = self._assignment, self._events
        given, held = assignment.rows(f"{stage}_input"), assignment.rows(f"{stage}_target")
        asked, both = held.copy(), given | held
        if skip_repeats:
            asked[both] &= ~events[both].consecutive_repeat
        rows = np.flatnonzero(asked)
        if assignment.lists_histories(stage) and self._ratings is None:
            users, targets, inputs = self._listed(StageQueries(assignment, stage), asked)
        elif assignment.successive or self._ratings is not None:
            users = events.user[rows]
            targets = replace(
                self.histories(asked, users),
                starts=np.arange(len(rows)),
                lengths=np.ones_like(rows),
            )
            inputs = self._prefixes(given, held, rows)
        else:
            users = np.unique(events.user[rows])
            targets, inputs = (
                self.histories(asked, users),
                self.histories(given & self._warm, users),
            )
        # Validation must know nothing of the test targets, not even to avoid them as negatives.
        had = self._warm & (True if stage == "test" else both | assignment.rows("train"))
        keys = user_keys(id_hashes(self._events.user_ids[users]), 0, "group")
        group = (uniform(keys) * USER_GROUPS).astype(np.int64)
        numbers = np.flatnonzero(asked[held])
        return Queries(
            inputs, targets, self.histories(had, users), group, numbers, self._popularity
        )

    def _listed(self, listed: StageQueries, asked: Mask) -> tuple[Ints, Histories, Histories]:
        """Give the users, targets and inputs of queries that each came with their history."""
        counts = np.bincount(listed.query[asked[listed.target_rows]], minlength=len(listed))
        kept = counts > 0
        users, counts = listed.users[kept], counts[kept]
        targets = Histories(self._items[asked], counts.cumsum() - counts, counts, self._item_ids)
        rows, starts, ends = listed.inputs
        warm_before = np.append(0, np.cumsum(self._warm[rows]))
        starts, ends = warm_before[starts[kept]], warm_before[ends[kept]]
        items = self._items[rows[self._warm[rows]]]
        return users, targets, Histories(items, starts, ends - starts, self._item_ids)

    def _prefixes(self, given: Mask, held: Mask, rows: Ints) -> Histories:
        """For each of the rows, what came before it; to rate it, the row itself too."""
        rating = self._ratings is not None
        shown = ((given | held) & self._warm) | (held & rating)
        whole = self.histories(shown, self._events.user[rows])
        ends: Ints = np.cumsum(shown)[rows] - (shown[rows] & (not rating))
        items = np.minimum(whole.items, len(self._item_ids))
        return replace(whole, items=items, lengths=ends - whole.starts, ratings=None)
