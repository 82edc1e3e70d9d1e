"""What a stage of a split asks a model: one query per user, or per successive target."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..arrays import Ints, Mask, changes, distinct, stable_order
from ..log.events import Events
from .assignment import Assignment, Stage


@dataclass(frozen=True, eq=False)
class StageQueries:
    """Queries are numbered in the order of the targets. All rows are those of ``events``."""

    assignment: Assignment
    stage: Stage

    def __len__(self) -> int:
        return len(self.first_targets)

    @property
    def events(self) -> Events:
        return self.assignment.log.events

    @cached_property
    def target_rows(self) -> Ints:
        return np.flatnonzero(self.assignment.rows(f"{self.stage}_target"))

    @cached_property
    def target_items(self) -> Ints:
        return self.events.item[self.target_rows]

    @cached_property
    def _begins(self) -> Mask:
        return changes(self.events.user[self.target_rows]) | self.assignment.successive

    @cached_property
    def query(self) -> Ints:
        """Of each target."""
        return np.cumsum(self._begins, dtype=np.int32) - 1

    @cached_property
    def first_targets(self) -> Ints:
        return self.target_rows[self._begins]

    @cached_property
    def users(self) -> Ints:
        """Each query's user code."""
        return self.events.user[self.first_targets]

    @cached_property
    def user_ids(self) -> pd.Index:
        return self.events.user_ids[self.users]

    @cached_property
    def ids(self) -> pd.Index:
        """Successive queries get names that no user id can be mistaken for."""
        if not self.assignment.successive:
            return self.user_ids
        nth = np.arange(len(self)) - np.searchsorted(self.users, self.users) + 1
        return self.user_ids.astype(str) + ":" + pd.Index(nth).astype(str)

    @cached_property
    def inputs(self) -> tuple[Ints, Ints, Ints]:
        """Some rows, and where among them each query's input starts and ends."""
        shown = self.assignment.rows(f"{self.stage}_input")
        if self.assignment.successive:
            shown = shown | self.assignment.rows(f"{self.stage}_target")
        rows = np.flatnonzero(shown)
        owners = self.events.user[rows]
        starts = np.searchsorted(owners, self.users)
        if self.assignment.successive:
            return rows, starts, np.searchsorted(rows, self.first_targets)
        return rows, starts, np.searchsorted(owners, self.users, side="right")

    @cached_property
    def negatives(self) -> tuple[Ints, pd.Index] | None:
        """The user code and the item id of each negative that the stage came with, by user."""
        given = self.assignment.candidates
        if given is None or not len(given := given[given["stage"] == self.stage]):
            return None
        users = self.events.user_ids.astype(str).get_indexer(pd.Index(given["user_id"].astype(str)))
        order = stable_order(users + 1)
        return users[order], pd.Index(given["item_id"])[order]

    def to_pandas(self) -> pd.DataFrame:
        item_ids, (rows, starts, ends) = self.assignment.log.item_ids, self.inputs
        items = item_ids[self.events.item[rows]].tolist()
        table = pd.DataFrame(
            {
                "query_id": self.ids,
                "user_id": self.user_ids,
                "timestamp": self.events.datetimes(self.events.time[self.first_targets]),
                "history": [items[a:b] for a, b in zip(starts, ends, strict=True)],
            }
        )
        return (
            table
            if self.negatives is None
            else table.assign(candidates=pd.Series(self._candidates()))
        )

    def _candidates(self) -> list[list[object]]:
        """In the order of their ids, so that no place gives a target away."""
        assert self.negatives is not None
        users, negatives = self.negatives
        targets = self.assignment.log.item_ids[self.target_items].astype(negatives.dtype)
        codes, ids = pd.factorize(negatives.append(targets), sort=True)
        starts, ends = (np.searchsorted(users, self.users, side) for side in ("left", "right"))
        wanted = np.split(codes[len(users) :], np.flatnonzero(self._begins)[1:])
        return [
            ids[distinct(np.append(codes[start:end], own))].tolist()
            for start, end, own in zip(starts, ends, wanted, strict=True)
        ]
