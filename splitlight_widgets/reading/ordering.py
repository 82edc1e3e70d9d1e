"""From the rows of a source to histories. This is the only time that a log is sorted."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..arrays import RADIX_BITS, Ints, changes, narrowest, order_by, pack, radix_order
from ..log import events as sharding
from ..log.events import Events
from ..shards.threads import chunks, in_threads


def into_histories(empty: Events, user: Ints, item: Ints, time: Ints, ties: Ints | None) -> Events:
    """The rows whose user is not -1: by user, time, their rank in ``ties``, and place.

    ``empty`` has all else that the events need. The rows are first dealt into buckets of
    neighbouring users, each small enough to be sorted inside the processor's cache.
    """
    users_per_bucket = sharding.SHARD_ROWS // 2 * len(empty.user_ids) // max(len(user), 1)
    shift = min(RADIX_BITS, max(users_per_bucket.bit_length() - 1, 0))
    columns, ends = _dealt(user, item, time, shift, buckets=(len(empty.user_ids) >> shift) + 2)

    def settle(part: slice) -> None:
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
    """The columns and the rows' numbers by bucket, and where each ends. The first is for -1.

    ``user`` and ``item`` are overwritten once they have been moved, which saves eight bytes a row.
    """

    def bucket(rows: slice) -> Ints:
        numbers: Ints = ((user[rows] >> shift) + 1).astype(np.min_scalar_type(buckets))
        return numbers

    parts = chunks(len(user))
    counts = np.array(in_threads(lambda rows: np.bincount(bucket(rows), minlength=buckets), parts))
    ends = np.cumsum(counts.sum(axis=0))
    starts = ends - np.cumsum(counts[::-1], axis=0)[::-1]  # of each chunk's rows in each bucket
    moved = [np.empty_like(column) for column in (user, item, time)]
    origins = user.astype(narrowest(len(user)), copy=False)

    def destinations(number: int) -> Ints:
        """Of a chunk's rows, once they are in the order of their buckets."""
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
    """Ties that ``ties`` leaves open, in an order that no partitioning and no item id decides.

    Also counts the events that could as well stand before another item.
    """
    tied = events.tied if ties is None else events.tied & ~changes(ties.take(events.row))
    mixed = (events.item + events.periods(1) * 0x2545F491) * 0x5851F42D4C957F2D >> 40
    events = events[order_by(np.cumsum(~tied), pack(mixed, events.item))]
    return events, int(np.count_nonzero(tied & ~events.consecutive_repeat))
