"""This module cuts single histories into blocks of equal timestamps, for the collision figure.

The histories of an untimed log are cut into runs of item ids instead.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...arrays import Ints, Mask, changes, runs
from ...log.clocks import Clock, floored
from ...log.events import Events, stacked
from ...log.ids import find_id
from ...log.listing import with_item_ids
from ...log.random_keys import Hashes, id_hashes, user_keys
from ...render.legends import BASKET_SHADES, RUN_SHADES, TIE_SHADES
from ...shards.base import Shards
from ..survey import LogSurvey
from .questions.id_order import id_places

LEAST_ASCENDING = 4  # Shorter ascending runs come up by chance all the time.


class HistorySlice(NamedTuple):
    """A slice locates a history by its shard's number and its rows in that shard."""

    shard: int
    start: int
    length: int


@dataclass(frozen=True)
class _Leaders:
    """This summary keeps the ``count`` histories that sort first by ``keys``.

    As in ``np.lexsort``, the last key is the primary one. Each row of ``places`` holds the fields
    of a :class:`HistorySlice`.
    """

    keys: tuple[NDArray[Any], ...]
    places: Ints
    count: int

    def first(self) -> "_Leaders":
        """Sort the histories and return only the first ``count`` of them."""
        main = self.keys[-1]
        rows = np.arange(len(main))
        if len(main) > self.count:
            rows = rows[main <= np.partition(main, self.count)[self.count]]
        rows = rows[np.lexsort([key[rows] for key in self.keys])[: self.count]]
        return _Leaders(tuple(key[rows] for key in self.keys), self.places[rows], self.count)

    @staticmethod
    def merge(parts: Sequence["_Leaders"]) -> "_Leaders":
        keys = tuple(map(np.concatenate, zip(*(part.keys for part in parts), strict=True)))
        return _Leaders(keys, np.concatenate([p.places for p in parts]), parts[0].count).first()


def _hashed(log: LogSurvey) -> Shards[tuple[Events, Hashes]]:
    """Pair each shard with the hashes of its user ids."""
    return log.shards.view(lambda shard: (shard, id_hashes(shard.owner_ids)))


def choose_users(
    log: LogSurvey, count: int, seed: int, worst_on: Clock | None
) -> list[HistorySlice]:
    """Choose users at random, or those with the highest collision rate on the clock ``worst_on``.

    In an untimed log, the worst users are those with the largest share of events that continue a
    run of ids.
    """
    ids = log.fact(id_places)
    # The raw log's size salts the draw, so that versions of one log show the same users and other
    # logs show others.
    purpose = f"collision figure of {len(log.log._raw)}"

    def leaders(hashed: tuple[Events, Hashes]) -> _Leaders:
        shard, hashes = hashed
        keys: list[NDArray[Any]] = [user_keys(hashes, seed, purpose)]
        if worst_on:
            links = floored(shard, worst_on).tied if shard.timed else _runs(shard, ids)[0]
            ties = shard.count(links)
            keys += [-ties, -ties / shard.lengths]
        places = np.column_stack([np.full(len(hashes), shard.number), shard.starts, shard.lengths])
        return _Leaders(tuple(keys), places, count).first()

    return [HistorySlice(*place) for place in log.fact(_hashed).reduce(leaders).places.tolist()]


def find_user(log: LogSurvey, wanted: str) -> tuple[HistorySlice, object] | None:
    """Find a user by an id given as text, and return the history's slice and the actual id."""

    def found(shard: Events) -> tuple[HistorySlice, object] | None:
        ids = shard.owner_ids
        if (at := find_id(ids, wanted)) is None:
            return None
        place = HistorySlice(shard.number, int(shard.starts[at]), int(shard.lengths[at]))
        return place, ids[[at]].tolist()[0]

    return next(filter(None, log.shards.map(found).gather()), None)


def histories(
    log: LogSurvey, places: Sequence[HistorySlice], clock: Clock, rows: slice
) -> pd.DataFrame:
    """Return a table of the given ``rows`` of each history, with their blocks and shades.

    Blocks are judged on the whole history, so one that ``rows`` cuts keeps its size and shade.
    """
    ids, baskets = log.fact(id_places), log.log._roles.get("basket")

    def tables(shard: Events) -> dict[HistorySlice, pd.DataFrame]:
        own = (place for place in places if place.shard == shard.number)
        return {place: _blocks(_history(shard, place), clock, rows, baskets, ids) for place in own}

    places = places or [HistorySlice(0, 0, 0)]
    shards = log.shards.map(tables).gather(sorted({place.shard for place in places}))
    found = {place: table for shard in shards for place, table in shard.items()}
    return with_item_ids(stacked([found[place] for place in places]), log.log._item_ids)


def block_counts(log: LogSurvey, place: HistorySlice, clock: Clock) -> tuple[int, int]:
    """Return a history's number of blocks, and the size of the largest."""

    def counts(shard: Events) -> tuple[int, int]:
        events = floored(_history(shard, place), clock)
        return int(np.count_nonzero(~events.tied)), int(events.block_sizes.max())

    return log.shards.map(counts).gather([place.shard])[0]


def _history(shard: Events, place: HistorySlice) -> Events:
    return shard[place.start : place.start + place.length]


def _run_sizes(links: Mask) -> Ints:
    """Return the size of each event's run, where ``links`` marks the events that continue one."""
    sizes = runs(~links)[1]
    return np.repeat(sizes, sizes)


def _runs(events: Events, places: Ints) -> tuple[Mask, NDArray[np.str_]]:
    """Return which events continue a run of ids, and each event's shade."""
    steps = np.diff(places[events.item], prepend=0) * ~events.first
    rises, counts_on = steps > 0, steps == 1
    ascending = _run_sizes(rises) >= LEAST_ASCENDING
    shades = np.where(_run_sizes(counts_on) > 1, 2, ascending)
    return counts_on | (rises & ascending), np.array(RUN_SHADES)[shades]


def _baskets(events: Events, column: str) -> tuple[Mask, NDArray[np.str_]]:
    """Return which events of an untimed log continue a basket, and shades that alternate."""
    begins = changes(events.groups(column))
    return ~begins, np.array(BASKET_SHADES)[1 - np.cumsum(begins) % 2]


def _tied_blocks(events: Events, baskets: str | None) -> tuple[Mask, NDArray[np.str_]]:
    """Return which events continue a block of equal timestamps, and each event's shade.

    Neighbouring blocks alternate between two shades. Tied events of one basket alternate between
    two shades of their own.
    """
    in_block = events.block_sizes > 1
    turn = np.cumsum(in_block & ~events.tied) % 2
    shades = np.array(TIE_SHADES)[np.where(in_block, 2 - turn, 0)]
    if baskets is not None:
        together = events.tied & ~changes(events.groups(baskets))
        in_basket = _run_sizes(together) > 1
        turn = np.cumsum(in_basket & ~together) % 2
        shades = np.where(in_basket, np.array(BASKET_SHADES)[1 - turn], shades)
    return events.tied, shades


def _blocks(
    history: Events, clock: Clock, rows: slice, baskets: str | None, ids: Ints
) -> pd.DataFrame:
    """Return the table that :func:`histories` gives for one history."""
    shown = history[rows]
    if history.timed:
        links, shades = _tied_blocks(floored(history, clock), baskets)
    else:
        links, shades = _runs(history, ids) if baskets is None else _baskets(history, baskets)
    return pd.DataFrame(
        {
            "user_id": shown.user_ids[shown.user],
            "position": np.arange(*rows.indices(len(history))) + 1,
            "events": len(history),
            "item_id": shown.item,
            "timestamp": shown.datetimes(shown.time),
            "block_size": _run_sizes(links)[rows],
            "tied": links[rows],
            "shade": shades[rows],
        }
    )
