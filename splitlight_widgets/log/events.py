"""A shard of a log, and the per-history arithmetic that all steps share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..arrays import (
    Floats,
    Ints,
    Mask,
    changes,
    narrowest,
    order_by,
    pack,
    run_lengths,
    runs,
    whole_groups,
)
from .ticks import to_datetimes

Rows = Ints | Mask | slice

SHARD_ROWS = 1 << 19  # in smaller ones, threads spend their time handing the GIL to each other
_SHORT_HISTORY = 10


@dataclass(frozen=True, eq=False)
class Events:
    """Whole histories, grouped by user, each in its fixed order.

    ``user`` is a position in ``user_ids`` and ``row`` one in ``extras``; the shards of a log may
    share those or not. ``item`` is a code that holds for the whole log, and ``time`` is in ticks
    since 1970; if they are not ``timed``, it only rises along each history. Selecting rows keeps
    their order, so nothing after reading has to sort.
    """

    user: Ints
    item: Ints
    time: Ints
    row: Ints
    item_codes: int
    ticks_per_second: int
    user_ids: pd.Index
    extras: pd.DataFrame
    number: int = 0  # among the log's shards, which are in the order of their user ids
    timed: bool = True

    def __post_init__(self) -> None:
        for column in (self.user, self.item, self.time, self.row):
            column.flags.writeable = False

    def __len__(self) -> int:
        return len(self.user)

    def __getitem__(self, rows: Rows) -> "Events":
        if not isinstance(rows, slice) and rows.dtype == bool:
            if rows.all():
                return self
            rows = np.flatnonzero(rows)
        return replace(
            self,
            user=self.user[rows],
            item=self.item[rows],
            time=self.time[rows],
            row=self.row[rows],
        )

    def history_order(self) -> Ints:
        """The rows that group these events by user and time; ties keep their present order."""
        return order_by(self.user, self.time)

    def column(self, name: str) -> "pd.Series[Any]":
        return self.extras[name].iloc[self.row]

    def to_pandas(self, **columns: ArrayLike) -> pd.DataFrame:
        """The rows, with item codes. One of their columns in the way of a new one is renamed."""
        core = {
            "user_id": self.user_ids[self.user],
            "item_id": self.item,
            "timestamp": self.datetimes(self.time),
        }
        tables = [pd.DataFrame(core)]
        if len(self.extras.columns):
            extras = self.extras.iloc[self.row].reset_index(drop=True)
            tables.append(extras.rename(columns={name: f"source_{name}" for name in columns}))
        if columns:
            tables.append(pd.DataFrame({name: np.asarray(c) for name, c in columns.items()}))
        return pd.concat(tables, axis=1)

    @property
    def owner_ids(self) -> pd.Index:
        """The user id of each history."""
        return self.user_ids[self.user[self.starts]]

    @cached_property
    def first(self) -> Mask:
        """True for the first event of each history."""
        return changes(self.user)

    @cached_property
    def starts(self) -> Ints:
        return np.flatnonzero(self.first)

    @property
    def lengths(self) -> Ints:
        return run_lengths(self.starts, len(self))

    @property
    def lasts(self) -> Ints:
        return self.starts + self.lengths - 1

    @cached_property
    def tied(self) -> Mask:
        """True for an event at the same time as the one before it in its history."""
        return ~(self.first | changes(self.time))

    @property
    def consecutive_repeat(self) -> Mask:
        return ~(self.first | changes(self.item))

    @property
    def position(self) -> Ints:
        """Each event's place in its history, from 0."""
        return np.arange(len(self)) - self.spread(self.starts)

    @property
    def gaps(self) -> Ints:
        """Ticks since the event before, for every event that is not first."""
        return np.diff(self.time)[~self.first[1:]]

    @property
    def blocks(self) -> Ints:
        """For each event, a number that it shares with its user's events of the same time."""
        return np.cumsum(~self.tied, dtype=np.int32)

    @property
    def block_sizes(self) -> Ints:
        """For each event, how many of its user's events have its timestamp."""
        sizes = runs(~self.tied)[1]
        return np.repeat(sizes, sizes)

    @property
    def identities(self) -> Ints:
        """Keys that are equal for rows with the same user, item and time."""
        return pack(self.blocks, self.item)

    def count(self, rows: Mask) -> Ints:
        """How many of the marked rows each history has."""
        if self._has_short_histories:
            upto = np.cumsum(rows, dtype=narrowest(len(rows))).take(self.lasts)
            return np.diff(upto, prepend=0).astype(np.int64, copy=False)
        return np.add.reduceat(rows, self.starts, dtype=np.int64)

    def has(self, rows: Mask) -> Mask:
        """Which histories have one of the marked rows."""
        if self._has_short_histories:
            return self.count(rows) > 0
        return np.logical_or.reduceat(rows, self.starts)

    @property
    def _has_short_histories(self) -> bool:
        """Then a running sum is faster than ``reduceat``, which pays for each history."""
        return len(self) < _SHORT_HISTORY * len(self.starts)

    def running_count(self, rows: Mask) -> Ints:
        """For each event, how many marked rows its history has up to and including it."""
        total = np.cumsum(rows)
        return total - self.spread(total[self.starts] - rows[self.starts])

    def last_of(self, rows: Mask) -> Mask:
        """True for the last marked row of each history."""
        marked, counts = np.flatnonzero(rows), self.count(rows)
        last = np.zeros(len(self), dtype=bool)
        last[marked[np.cumsum(counts[counts > 0]) - 1]] = True
        return last

    def firsts(self, counts: Ints) -> Mask:
        """True for the first so many events of each history."""
        sizes = np.column_stack([counts, self.lengths - counts]).ravel()
        return np.repeat(np.tile([True, False], len(counts)), sizes)

    def spread(self, per_history: Ints) -> Ints:
        """Repeat one value per history over that history's rows."""
        return np.repeat(per_history, self.lengths)

    def of_users_with(self, rows: Mask) -> Mask:
        """True for every event of the users who have one of the marked rows."""
        return np.repeat(self.has(rows), self.lengths)

    def seconds(self, ticks: Ints) -> Floats:
        return ticks / (self.ticks_per_second if self.timed else np.nan)

    def datetimes(self, ticks: Ints) -> pd.DatetimeIndex:
        return to_datetimes(ticks, self.ticks_per_second, self.timed)

    def groups(self, column: str | None) -> Ints:
        """Keys that a user's events share if they have one value there, as those of a basket do.

        An event without a value, or without a column, stands alone.
        """
        alone = -1 - np.arange(len(self))
        if column is None:
            return pack(self.user, alone)
        codes = pd.factorize(self.column(column))[0]
        return pack(self.user, np.where(codes < 0, alone, codes))

    def periods(self, seconds: int) -> Ints:
        """The number of the period, counted from 1970 in UTC, that each event falls in."""
        ticks = seconds * self.ticks_per_second
        return self.time if ticks == 1 else self.time // ticks

    def shards(self) -> list["Events"]:
        parts = whole_groups(self.user, SHARD_ROWS)
        return [replace(self[rows], number=number) for number, rows in enumerate(parts)]


def joined(shards: Sequence[Events]) -> Events:
    """Shards that share their user ids, as one."""
    first, rows = shards[0], [shard.row for shard in shards]
    if len(shards) == 1:
        return first
    if any(shard.extras is not first.extras for shard in shards):
        offsets = accumulate((len(shard.extras) for shard in shards), initial=0)
        rows = [row + offset for row, offset in zip(rows, offsets, strict=False)]
        first = replace(first, extras=stacked([shard.extras for shard in shards]))
    return replace(
        first,
        user=np.concatenate([shard.user for shard in shards]),
        item=np.concatenate([shard.item for shard in shards]),
        time=np.concatenate([shard.time for shard in shards]),
        row=np.concatenate(rows),
    )


def stacked(tables: Sequence[pd.DataFrame], renumber: bool = True) -> pd.DataFrame:
    """Empty tables are passed over, since they cannot know the types of their columns."""
    return pd.concat([table for table in tables if len(table)] or tables[:1], ignore_index=renumber)
