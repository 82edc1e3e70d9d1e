"""This module lists the queries that a stage of a split asks a model to answer.

There is one query per user, per successive target or per listed row.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ..arrays import Ints, Mask, among, changes, distinct, pack, spans, stable_order
from ..log.events import Events
from ..log.ids import codes_in
from ..reading.lists.histories import LISTED_QUERY, LISTED_ROW
from .assignment import Assignment, Stage
from .listed_histories import history_spans, whole_numbers

_TOO_FEW_NEGATIVES = 0.5  # This is a share of the usual number.


@dataclass(frozen=True)
class Negatives:
    """These are the negatives that came with a stage, as pairs of a query and an item.

    ``item`` is a position in ``item_ids``.
    """

    query: Ints
    item: Ints
    item_ids: pd.Index


@dataclass(frozen=True, eq=False)
class StageQueries:
    """These are the queries of one stage, numbered in the order of their targets.

    All row numbers refer to ``events``. If ``whole`` is given, these are only those of its queries
    that ``kept`` marks.
    """

    assignment: Assignment
    stage: Stage
    whole: "StageQueries | None" = None
    kept: Mask | None = None

    def __len__(self) -> int:
        return len(self.first_targets)

    def only(self, kept: Mask) -> "StageQueries":
        """Return only the marked queries, which keep their ids."""
        return self if kept.all() else replace(self, whole=self, kept=kept)

    @property
    def events(self) -> Events:
        return self.assignment.log._events

    @cached_property
    def target_numbers(self) -> Ints:
        """Return each target's number among all the targets of the stage."""
        if self.whole is None or self.kept is None:
            return np.arange(len(self.target_rows))
        return self.whole.target_numbers[self.kept[self.whole.query]]

    @cached_property
    def target_rows(self) -> Ints:
        if self.whole is None or self.kept is None:
            return np.flatnonzero(self.assignment.rows(f"{self.stage}_target"))
        return self.whole.target_rows[self.kept[self.whole.query]]

    @cached_property
    def target_items(self) -> Ints:
        return self.events.item[self.target_rows]

    @cached_property
    def has_own_histories(self) -> bool:
        return self.assignment.lists_histories(self.stage)

    @property
    def has_several_per_user(self) -> bool:
        """Tell whether a user can have several queries."""
        return self.assignment.successive or self.has_own_histories

    @cached_property
    def _source_rows(self) -> Ints | None:
        """Return each target's row in its file, or ``None`` unless that has a query per row."""
        if not self.assignment.from_parts or LISTED_ROW not in self.events.extras:
            return None
        targets = self.events[self.target_rows]
        is_listed = targets.column(LISTED_ROW).notna().all()
        return whole_numbers(targets, LISTED_ROW) if is_listed else None

    @cached_property
    def _begins(self) -> Mask:
        """Mark the targets that are the first of their query."""
        begins = changes(self.events.user[self.target_rows]) | self.assignment.successive
        if self.has_own_histories and self._source_rows is not None:
            begins |= changes(self._source_rows)
        return begins

    @cached_property
    def query(self) -> Ints:
        """Return the number of each target's query."""
        return np.cumsum(self._begins, dtype=np.int32) - 1

    @cached_property
    def first_targets(self) -> Ints:
        """Return the row of each query's first target."""
        return self.target_rows[self._begins]

    @cached_property
    def order(self) -> Ints:
        """Return the queries in the order of ``split.queries()``, which follows any listed rows."""
        if self._source_rows is None:
            return np.arange(len(self))
        return stable_order(self._source_rows[self._begins])

    @cached_property
    def users(self) -> Ints:
        """Return each query's user code."""
        return self.events.user[self.first_targets]

    @cached_property
    def user_ids(self) -> pd.Index:
        return self.events.user_ids[self.users]

    @cached_property
    def ids(self) -> pd.Index:
        """Return each query's id, which is the file's own query id if those are unique.

        Otherwise it is the user's id. Where a user can have several queries, it is ``"user:n"``, so
        that it is not mistaken for a user id.
        """
        if self.whole is not None and self.kept is not None:
            return self.whole.ids[self.kept]
        if self._source_rows is not None and LISTED_QUERY in self.events.extras:
            given: pd.Index = pd.Index(
                self.events[self.first_targets].column(LISTED_QUERY).tolist()
            )
            if given.is_unique and not given.hasnans:
                return given
        if not self.has_several_per_user:
            return self.user_ids
        nth = np.arange(len(self)) - np.searchsorted(self.users, self.users) + 1
        return self.user_ids.astype(str) + ":" + pd.Index(nth).astype(str)

    @cached_property
    def inputs(self) -> tuple[Ints, Ints, Ints]:
        """Return the rows that can be input, and each query's start and end among those rows."""
        if self.whole is not None and self.kept is not None:
            rows, starts, ends = self.whole.inputs
            return rows, starts[self.kept], ends[self.kept]
        shown = self.assignment.rows(f"{self.stage}_input")
        if self.has_several_per_user:
            shown = shown | self.assignment.rows(f"{self.stage}_target")
        rows = np.flatnonzero(shown)
        if self.has_own_histories:
            return rows, *history_spans(self.events[rows], self.events[self.first_targets])
        owners = self.events.user[rows]
        starts = np.searchsorted(owners, self.users)
        if self.assignment.successive:
            return rows, starts, np.searchsorted(rows, self.first_targets)
        return rows, starts, np.searchsorted(owners, self.users, side="right")

    @cached_property
    def _input_keys(self) -> tuple[Ints, Ints, Ints]:
        """Return sorted keys of the input events, and each query's user's first place and count.

        The keys go by user, item and place, so that the searches for one query stay close together.
        A sentinel at the end keeps every search inside the array.
        """
        if self.whole is not None and self.kept is not None:
            keys, firsts, counts = self.whole._input_keys
            return keys, firsts[self.kept], counts[self.kept]
        rows = self.inputs[0]
        owners = self.events.user[rows]
        counts = np.bincount(owners, minlength=len(self.events.user_ids))
        firsts = counts.cumsum() - counts
        keys = self._key(
            firsts[owners], counts[owners], self.events.item[rows], np.arange(len(rows))
        )
        keys = np.append(np.sort(keys), np.iinfo(np.int64).max)
        return keys, firsts[self.users], counts[self.users]

    def _key(self, first: Ints, count: Ints, item: Ints, place: Ints) -> Ints:
        keys: Ints = first * self.events.item_codes + item * count + (place - first)
        return keys

    def in_input(self, query: Ints, item: Ints) -> Mask:
        """Tell for each pair of a query and an item code whether its input holds that item."""
        (_, starts, ends), (keys, firsts, counts) = self.inputs, self._input_keys
        least = self._key(firsts[query], counts[query], item, starts[query])
        is_known = (item >= 0) & (item < self.events.item_codes)
        beyond = least + ends[query] - starts[query]
        found: Mask = is_known & (keys[np.searchsorted(keys, least)] < beyond)
        return found

    @cached_property
    def negatives(self) -> Negatives | None:
        """Return the negatives of each query, or ``None`` if the stage came with none.

        A user's negatives hold for all that user's queries, unless they name a listed row.
        """
        given = self.assignment.candidates
        if given is None or not len(given := given[given["stage"] == self.stage]):
            return None
        if LISTED_ROW in given and self.has_own_histories and self._source_rows is not None:
            owner, owners = given[LISTED_ROW].to_numpy(np.int64), self._source_rows[self._begins]
        else:
            users, user_ids = pd.factorize(given["user_id"])
            owner, owners = codes_in(self.events.user_ids, pd.Index(user_ids))[users], self.users
        order = stable_order(owner + 1)
        starts, ends = (np.searchsorted(owner[order], owners, side) for side in ("left", "right"))
        items, item_ids = pd.factorize(given["item_id"])
        query = np.repeat(np.arange(len(self)), ends - starts)
        return Negatives(query, items[order][spans(starts, ends - starts)], pd.Index(item_ids))

    @cached_property
    def negative_codes(self) -> tuple[Ints, Ints] | None:
        """Return the query and the item code of each negative whose item is in the log."""
        if self.negatives is None:
            return None
        codes = codes_in(self.assignment.log._item_ids, self.negatives.item_ids)[
            self.negatives.item
        ]
        return self.negatives.query[codes >= 0], codes[codes >= 0]

    @cached_property
    def lack_negatives(self) -> Mask:
        """Mark the queries that have under half of the median number of negatives.

        Such queries would be nearly free hits.
        """
        if self.negatives is None or not len(self.negatives.query):
            return np.zeros(len(self), dtype=bool)
        counts = np.bincount(self.negatives.query, minlength=len(self))
        # Some files give each target of a query its own number of negatives.
        per_target = counts / np.bincount(self.query)
        usual, usual_per_target = (np.median(each[counts > 0]) for each in (counts, per_target))
        lacking: Mask = (counts < _TOO_FEW_NEGATIVES * usual) & (
            per_target < _TOO_FEW_NEGATIVES * usual_per_target
        )
        return lacking

    @cached_property
    def repeated_negatives(self) -> Ints:
        """Count, for each query, the negatives that repeat another of its negatives."""
        if self.negatives is None:
            return np.zeros(len(self), dtype=np.int64)
        width = len(self.negatives.item_ids)
        keys = np.sort(self.negatives.query * width + self.negatives.item)
        return np.bincount(keys[~changes(keys)] // width, minlength=len(self))

    @cached_property
    def among_own_negatives(self) -> Mask:
        """Mark the targets that are also a negative of their own query."""
        query, items = self.negative_codes or (self.query[:0], self.target_items[:0])
        keys = pack(np.append(self.query, query), np.append(self.target_items, items))
        return among(keys[: len(self.query)], keys[len(self.query) :])

    def to_pandas(self) -> pd.DataFrame:
        """Return the table that ``Split.queries`` describes."""
        item_ids, (rows, starts, ends) = self.assignment.log._item_ids, self.inputs
        items = item_ids[self.events.item[rows]].tolist()
        table = pd.DataFrame(
            {
                "query_id": self.ids,
                "user_id": self.user_ids,
                "timestamp": self.events.datetimes(self.events.time[self.first_targets]),
                "history": [items[a:b] for a, b in zip(starts, ends, strict=True)],
            }
        )
        if self.negatives is not None:
            table["candidates"] = pd.Series(self._candidates(self.negatives))
        return table.iloc[self.order].reset_index(drop=True)

    def _candidates(self, negatives: Negatives) -> list[list[object]]:
        """List each query's negatives and targets by id, so that no position gives a target away.

        A query without negatives gets no candidates, since those would be its answer.
        """
        listed = negatives.item_ids
        targets = self.assignment.log._item_ids[self.target_items].astype(listed.dtype)
        codes, ids = pd.factorize(listed.append(targets), sort=True)
        starts = np.searchsorted(negatives.query, np.arange(1, len(self)))
        others = np.split(codes[negatives.item], starts)
        wanted = np.split(codes[len(listed) :], np.flatnonzero(self._begins)[1:])
        return [
            ids[distinct(np.append(theirs, own))].tolist() if len(theirs) else []
            for theirs, own in zip(others, wanted, strict=True)
        ]
