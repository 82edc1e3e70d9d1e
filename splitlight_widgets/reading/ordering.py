"""From the rows of a source to histories. This is the only time that a log is sorted."""

from dataclasses import replace
from itertools import chain

import numpy as np

from ..arrays import Ints, changes, narrowest, order_by, pack
from ..log.events import Events, shard_rows
from ..shards.threads import CHUNK_ROWS, chunks, cores, in_threads


def into_histories(empty: Events, user: Ints, item: Ints, time: Ints, ties: Ints | None) -> Events:
    """The rows whose user is not -1: by user, time, their rank in ``ties``, and place.

    ``empty`` has all else that the events need. ``user`` is overwritten, as is each sort key by
    its row's time, which saves twelve bytes a row.
    """
    size, shift = len(user), len(user).bit_length()
    keys = np.empty(size, dtype=np.int64)

    def fill(rows: slice) -> None:
        np.left_shift(user[rows], shift, out=keys[rows], dtype=np.int64)
        keys[rows] |= np.arange(rows.start, rows.stop)

    in_threads(fill, chunks(size))
    _sort(keys)
    keys = keys[np.searchsorted(keys, 0) :]
    size = len(keys)
    columns = user[:size], np.empty(size, item.dtype), keys, np.empty(size, narrowest(len(user)))

    def settle(part: slice) -> None:
        row = keys[part] & ((1 << shift) - 1)
        shard = replace(
            empty, user=keys[part] >> shift, item=item.take(row), time=time.take(row), row=row
        )
        if ((shard.time[1:] < shard.time[:-1]) & ~shard.first[1:]).any():
            shard = shard[shard.history_order()]
        if ties is not None and shard.tied.any():
            shard = shard[order_by(shard.blocks, ties.take(shard.row))]
        settled = shard.user, shard.item, shard.time, shard.row
        for whole, values in zip(columns, settled, strict=True):
            whole[part] = values

    in_threads(settle, shard_rows(keys, shift))
    return replace(empty, user=columns[0], item=columns[1], time=columns[2], row=columns[3])


def without_row_order(events: Events, ties: Ints | None) -> tuple[Events, int]:
    """Ties that ``ties`` leaves open, in an order that no partitioning and no item id decides.

    Also counts the events that could as well stand before another item.
    """
    tied = events.tied if ties is None else events.tied & ~changes(ties.take(events.row))
    mixed = (events.item + events.periods(1) * 0x2545F491) * 0x5851F42D4C957F2D >> 40
    events = events[order_by(np.cumsum(~tied), pack(mixed, events.item))]
    return events, int(np.count_nonzero(tied & ~events.consecutive_repeat))


def _sort(keys: Ints) -> None:
    """In place: halved until each core has a part. Many sources come grouped by user already."""
    some = keys[:: 1 + len(keys) // 1000]
    if (some[1:] > some[:-1]).all() and (keys[1:] > keys[:-1]).all():
        return
    parts = [keys]
    while len(parts) < cores() and len(parts[0]) > CHUNK_ROWS:
        parts = list(chain.from_iterable(in_threads(_halves, parts)))
    in_threads(np.ndarray.sort, parts)


def _halves(keys: Ints) -> list[Ints]:
    keys.partition(len(keys) // 2)
    return [keys[: len(keys) // 2], keys[len(keys) // 2 :]]
