"""These preprocessing steps keep every row: they order ties, cut sessions and renumber items."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from ..arrays import Ints, Mask, changes, narrowest, order_by
from ..errors import DataError
from ..log.events import Events
from ..log.ids import IdKind, encode_ids
from ..log.interactions import Interactions
from ..log.random_keys import event_keys
from .draft import Draft, DraftShard
from .filters import extra_column


def shuffled_tie_order(events: Events, seed: int) -> Ints:
    """Return the positions that shuffle each user's tied events and leave the rest in place."""
    return order_by(events.blocks, event_keys(events, seed, "ties") >> 22)


def shuffle_ties(draft: Draft, seed: int) -> None:
    if not draft.log.timed and not draft.shards.reduce(lambda shard: int(shard.events.tied.sum())):
        warnings.warn(
            f"{draft.log.name} is untimed and has no ties, so ties='shuffle' changes nothing. To "
            "treat times that are all equal as ties, read it with unit='s'.",
            stacklevel=4,
        )
    draft.reorder(lambda shard: shuffled_tie_order(shard, seed))
    draft.log = replace(draft.log, _ordered=True)


def order_ties(draft: Draft, column: str) -> None:
    """Order tied events by a column. If that settles every tie, the log's order becomes defined."""
    draft.log._require_clock("order=", "Give it to sl.read() instead.")
    kind = None
    if column != "item_id":
        extra_column(draft, "order", column)
        kind = draft.shards.reduce(lambda shard: IdKind.of_column(_values(shard.events, column)))

    def keys(shard: Events) -> Ints:
        return shard.item if kind is None else encode_ids(_values(shard, column), kind=kind)[0]

    def undecided(shard: Events) -> int:
        """Count the events that tie with the one before on time and key, but differ in item."""
        return int(np.count_nonzero(shard.tied & ~changes(keys(shard)) & changes(shard.item)))

    if missing := draft.shards.reduce(lambda shard: int((keys(shard.events) < 0).sum())):
        raise DataError(f"order={column!r} is missing in {missing:,} rows. Choose a full column.")
    draft.reorder(lambda shard: order_by(shard.blocks, keys(shard)))
    if not draft.log._ordered and not draft.shards.reduce(lambda shard: undecided(shard.events)):
        draft.log = replace(draft.log, _ordered=True)


def sessionise(draft: Draft, longest_gap_ticks: int) -> None:
    """Cut histories into sessions wherever a gap is longer than ``longest_gap_ticks``.

    The sessions become the users, numbered from 1. The old user ids move to an extra column.
    """
    name = _free_name("source_user_id", draft.log)

    def begins(shard: Events) -> Mask:
        return shard.first | (np.diff(shard.time, prepend=shard.time[:1]) > longest_gap_ticks)

    counts = draft.shards.map(lambda shard: int(begins(shard.events).sum())).gather()
    earlier = np.cumsum([0, *counts]).tolist()

    def cut(shard: DraftShard) -> DraftShard:
        events = shard.events
        extras = events.extras.iloc[events.row].reset_index(drop=True)
        sessions = replace(
            events,
            user=np.cumsum(begins(events), dtype=narrowest(earlier[-1]))
            + (earlier[events.number] - 1),
            row=np.arange(len(events), dtype=np.int32),
            user_ids=pd.RangeIndex(1, earlier[-1] + 1),
            extras=extras.assign(**{name: events.user_ids[events.user]}),
        )
        return shard.rebased(sessions)

    draft.apply(cut)
    draft.log = replace(draft.log, _extras=(*draft.log._extras, name))


def renumbered(log: Interactions, seed: int) -> Interactions:
    """Return the log with its items numbered from 1 in a random order.

    The old ids move to an extra column. Earlier steps in the ledger still know the items by those.
    """
    name, ids = _free_name("source_item_id", log), log._item_ids
    codes = np.random.default_rng([seed, 0, 6]).permutation(len(ids)).astype(np.int32)

    def renumber(shard: Events) -> Events:
        extras = (
            shard.extras.iloc[shard.row].reset_index(drop=True).assign(**{name: ids[shard.item]})
        )
        row = np.arange(len(shard), dtype=np.int32)
        return replace(shard, item=codes[shard.item], row=row, extras=extras)

    shards, numbers = log._shards.map(renumber).keep(), pd.Index(np.arange(1, len(ids) + 1))
    return replace(log, _shards=shards, _item_ids=numbers, _extras=(*log._extras, name))


def _free_name(name: str, log: Interactions) -> str:
    """Prefix the name with ``source_`` until no extra column of the log has it."""
    return _free_name(f"source_{name}", log) if name in log._extras else name


def _values(shard: Events, column: str) -> pa.ChunkedArray:
    return pa.chunked_array([pa.array(shard.column(column).to_numpy(), from_pandas=True)])
