"""This module defines a shard of a log, and the per-history arithmetic that all steps share."""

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

# With smaller shards, threads would spend their time handing the GIL to each other.
SHARD_ROWS = 1 << 19
_SHORT_HISTORY = 10


@dataclass(frozen=True, eq=False)
class Events:
    """A shard of events holds whole histories, grouped by user, each in its fixed order.

    ``user`` is a position in ``user_ids``, and ``row`` is a position in ``extras``, the frame of
    other columns. The shards of a log may or may not share those two. ``item`` is a code below
    ``item_codes`` that holds for the whole log. ``time`` is in ticks since 1970; if the events are
    not ``timed``, it is only a number that rises along each history. Selecting rows keeps their
    order, so nothing after reading has to sort.
    """

    user: Ints
    item: Ints
    time: Ints
    row: Ints
    item_codes: int
    ticks_per_second: int
    user_ids: pd.Index
    extras: pd.DataFrame
    # This is the shard's position among the log's shards, which are ordered by user id.
    number: int = 0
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
        """Return the positions that sort the events by user and time. Ties keep their order."""
        return order_by(self.user, self.time)

    def column(self, name: str) -> "pd.Series[Any]":
        """Return each event's value in one of the extra columns."""
        return self.extras[name].iloc[self.row]

    def to_pandas(self, **columns: ArrayLike) -> pd.DataFrame:
        """Return the rows as a frame, with items as codes and with the given columns added.

        An extra column that has the name of a given one gets the prefix ``source_``.
        """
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
        """Return the user id of each history."""
        return self.user_ids[self.user[self.starts]]

    @cached_property
    def first(self) -> Mask:
        """Mark the first event of each history."""
        return changes(self.user)

    @cached_property
    def starts(self) -> Ints:
        """Return the row of each history's first event."""
        return np.flatnonzero(self.first)

    @property
    def lengths(self) -> Ints:
        """Return the number of events in each history."""
        return run_lengths(self.starts, len(self))

    @property
    def lasts(self) -> Ints:
        """Return the row of each history's last event."""
        return self.starts + self.lengths - 1

    @cached_property
    def tied(self) -> Mask:
        """Mark each event that has the same time as the one before it in its history."""
        return ~(self.first | changes(self.time))

    @property
    def consecutive_repeat(self) -> Mask:
        """Mark each event that has the same item as the one before it in its history."""
        return ~(self.first | changes(self.item))

    @property
    def position(self) -> Ints:
        """Return each event's position in its history, counted from 0."""
        return np.arange(len(self)) - self.spread(self.starts)

    @property
    def gaps(self) -> Ints:
        """Return the gap in ticks before each event, except for the first of each history."""
        return np.diff(self.time)[~self.first[1:]]

    @property
    def blocks(self) -> Ints:
        """Return a number for each event, which it shares with its user's events at that time."""
        return np.cumsum(~self.tied, dtype=np.int32)

    @property
    def block_sizes(self) -> Ints:
        """Return, for each event, how many of its user's events have its timestamp."""
        sizes = runs(~self.tied)[1]
        return np.repeat(sizes, sizes)

    @property
    def identities(self) -> Ints:
        """Return keys that are equal for rows with the same user, item and time."""
        return pack(self.blocks, self.item)

    def count(self, rows: Mask) -> Ints:
        """Count the marked rows in each history."""
        if self._has_short_histories:
            upto = np.cumsum(rows, dtype=narrowest(len(rows))).take(self.lasts)
            return np.diff(upto, prepend=0).astype(np.int64, copy=False)
        return np.add.reduceat(rows, self.starts, dtype=np.int64)

    def has(self, rows: Mask) -> Mask:
        """Tell, for each history, whether it has one of the marked rows."""
        if self._has_short_histories:
            return self.count(rows) > 0
        return np.logical_or.reduceat(rows, self.starts)

    @property
    def _has_short_histories(self) -> bool:
        """Tell whether histories are so short that a running sum is faster than ``reduceat``.

        The latter has an overhead for each history.
        """
        return len(self) < _SHORT_HISTORY * len(self.starts)

    def running_count(self, rows: Mask) -> Ints:
        """Count, for each event, the marked rows of its history up to and including it."""
        total = np.cumsum(rows)
        return total - self.spread(total[self.starts] - rows[self.starts])

    def last_of(self, rows: Mask) -> Mask:
        """Mark the last of the marked rows in each history."""
        marked, counts = np.flatnonzero(rows), self.count(rows)
        last = np.zeros(len(self), dtype=bool)
        last[marked[np.cumsum(counts[counts > 0]) - 1]] = True
        return last

    def firsts(self, counts: Ints) -> Mask:
        """Mark the first events of each history, as many as its entry in ``counts``."""
        sizes = np.column_stack([counts, self.lengths - counts]).ravel()
        return np.repeat(np.tile([True, False], len(counts)), sizes)

    def spread(self, per_history: Ints) -> Ints:
        """Repeat one value per history over that history's rows."""
        return np.repeat(per_history, self.lengths)

    def of_users_with(self, rows: Mask) -> Mask:
        """Mark every event of the users who have one of the marked rows."""
        return np.repeat(self.has(rows), self.lengths)

    def seconds(self, ticks: Ints) -> Floats:
        """Convert ticks to seconds, or to NaN if the events are not timed."""
        return ticks / (self.ticks_per_second if self.timed else np.nan)

    def datetimes(self, ticks: Ints) -> pd.DatetimeIndex:
        return to_datetimes(ticks, self.ticks_per_second, self.timed)

    def groups(self, column: str | None) -> Ints:
        """Return keys that a user's events share if they have the same value in the column.

        The events of one basket are such a group. An event without a value gets a key of its own,
        and so does every event if ``column`` is None.
        """
        alone = -1 - np.arange(len(self))
        if column is None:
            return pack(self.user, alone)
        codes = pd.factorize(self.column(column))[0]
        return pack(self.user, np.where(codes < 0, alone, codes))

    def periods(self, seconds: int) -> Ints:
        """Return the number of the period that each event falls in, counted from 1970 in UTC."""
        ticks = seconds * self.ticks_per_second
        return self.time if ticks == 1 else self.time // ticks

    def shards(self) -> list["Events"]:
        """Cut the events into numbered shards of about ``SHARD_ROWS`` rows, between histories."""
        parts = whole_groups(self.user, SHARD_ROWS)
        return [replace(self[rows], number=number) for number, rows in enumerate(parts)]


def joined(shards: Sequence[Events]) -> Events:
    """Concatenate shards that share their ``user_ids`` into one."""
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
    """Concatenate tables, skipping empty ones since they cannot know the types of their columns."""
    return pd.concat([table for table in tables if len(table)] or tables[:1], ignore_index=renumber)
