"""This module sorts the rows of a source into histories. It is the only time a log is sorted."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..arrays import RADIX_BITS, Ints, changes, narrowest, order_by, pack, radix_order
from ..log import events as sharding
from ..log.events import Events
from ..shards.threads import chunks, in_threads


def into_histories(empty: Events, user: Ints, item: Ints, time: Ints, ties: Ints | None) -> Events:
    """Return the events sorted by user, then time, then rank in ``ties``, then source row.

    Rows whose user is -1 are left out. ``empty`` has no rows, and supplies the other fields of the
    result. The rows are first dealt into buckets of neighbouring users, each small enough to be
    sorted inside the processor's cache.
    """
    users_per_bucket = sharding.SHARD_ROWS // 2 * len(empty.user_ids) // max(len(user), 1)
    shift = min(RADIX_BITS, max(users_per_bucket.bit_length() - 1, 0))
    columns, ends = _dealt(user, item, time, shift, buckets=(len(empty.user_ids) >> shift) + 2)

    def settle(part: slice) -> None:
        """Sort the rows of one bucket in place."""
        order = radix_order(columns[0][part])
        shard = _with_columns(empty, [column[part].take(order) for column in columns])
        if ((shard.time[1:] < shard.time[:-1]) & ~shard.first[1:]).any():
            shard = shard[shard.history_order()]
        if ties is not None and shard.tied.any():
            shard = shard[order_by(shard.blocks, ties.take(shard.row))]
        settled = shard.user, shard.item, shard.time, shard.row
        for whole, values in zip(columns, settled, strict=True):
            whole[part] = values

    in_threads(settle, [slice(start, end) for start, end in pairwise(ends) if start < end])
    return _with_columns(empty, [column[ends[0] :] for column in columns])


def _with_columns(empty: Events, columns: list[Ints]) -> Events:
    return replace(empty, user=columns[0], item=columns[1], time=columns[2], row=columns[3])


def _dealt(user: Ints, item: Ints, time: Ints, shift: int, buckets: int) -> tuple[list[Ints], Ints]:
    """Return the three columns and the row numbers grouped by bucket, and where each bucket ends.

    The first bucket holds the rows whose user is -1. ``user`` and ``item`` are overwritten once
    they have been moved, which saves eight bytes a row.
    """

    def bucket(rows: slice) -> Ints:
        numbers: Ints = ((user[rows] >> shift) + 1).astype(np.min_scalar_type(buckets))
        return numbers

    parts = chunks(len(user))
    counts = np.array(in_threads(lambda rows: np.bincount(bucket(rows), minlength=buckets), parts))
    ends = np.cumsum(counts.sum(axis=0))
    # Each chunk's rows start at these positions in each bucket.
    starts = ends - np.cumsum(counts[::-1], axis=0)[::-1]
    moved = [np.empty_like(column) for column in (user, item, time)]
    origins = user.astype(narrowest(len(user)), copy=False)

    def destinations(number: int) -> Ints:
        """Return where a chunk's rows go, once they are in the order of their buckets."""
        sizes = counts[number]
        found = np.repeat(starts[number] - (np.cumsum(sizes) - sizes), sizes)
        found += np.arange(len(found))
        return found

    def deal(number: int) -> None:
        rows, to = parts[number], destinations(number)
        order = np.argsort(bucket(rows), kind="stable")
        for target, column in zip(moved, (user, item, time), strict=True):
            target[to] = column[rows].take(order)
        np.add(order, rows.start, out=origins[rows], casting="unsafe")

    def deal_row_numbers(number: int) -> None:
        row[destinations(number)] = origins[parts[number]]

    in_threads(deal, range(len(parts)))
    row = item.astype(origins.dtype, copy=False)
    in_threads(deal_row_numbers, range(len(parts)))
    return [*moved, row], ends


def without_row_order(events: Events, ties: Ints | None) -> tuple[Events, int]:
    """Order the ties that ``ties`` leaves open, for a source that has no row order.

    They are ordered by a hash of item and time, so that the order depends on no partitioning and
    does not follow the item ids. Also return the number of events that are still tied with a
    different item before them, and so could as well have come first.
    """
    tied = events.tied if ties is None else events.tied & ~changes(ties.take(events.row))
    mixed = (events.item + events.periods(1) * 0x2545F491) * 0x5851F42D4C957F2D >> 40
    events = events[order_by(np.cumsum(~tied), pack(mixed, events.item))]
    return events, int(np.count_nonzero(tied & ~events.consecutive_repeat))
