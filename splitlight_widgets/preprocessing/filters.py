"""These are the preprocessing steps that drop rows."""

import math
from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral, Real

import numpy as np
import pandas as pd

from ..arrays import Ints, Mask, changes, pack, seen_before
from ..errors import DataError, quoted, require_share, require_whole
from ..log.event_types import TypeCounts, has_type
from ..log.events import Events
from ..log.interactions import UNDEFINED_ORDER
from ..log.random_keys import history_keys, limits_for, ranked_keys
from ..log.ticks import in_ticks
from ..reading.times.date_arguments import to_timestamp
from ..shards.summaries import PerCode
from .draft import Draft, DraftShard


def keep_dates(draft: Draft, start: str | None, end: str | None) -> None:
    """Keep the events from ``start`` up to, but not at, ``end``."""
    per_second = draft.log._ticks_per_second
    if start or end:
        draft.log._require_clock("start=" if start else "end=", "Leave it out.")
    if start is not None:
        first = math.ceil(in_ticks(to_timestamp(start, "start"), per_second))
        draft.drop(lambda shard: shard.time < first, "before the start date", "start")
    if end is not None:
        after = math.ceil(in_ticks(to_timestamp(end, "end"), per_second))
        draft.drop(lambda shard: shard.time >= after, "at or after the end date", "end")


def keep_event_types(draft: Draft, types: Sequence[object], column: str | None) -> None:
    name = extra_column(draft, "event_column", column)
    present = draft.shards.reduce(lambda shard: TypeCounts.of(shard.events, name))
    present.require("event_types", types, name)
    draft.drop(lambda shard: ~has_type(shard, name, types), "other event type", "event_types")


def _with_types(keys: Ints, events: Events, column: str | None) -> Ints:
    """Extend keys to tell event types apart, since a purchase is no copy of the view before it."""
    if column is None:
        return keys
    return pack(keys, pd.factorize(events.column(column))[0])


def keep_ratings(draft: Draft, least: float) -> None:
    """Keep the events rated at least ``least``. Events without a rating are dropped too."""
    if "rating" not in draft.log._extras:
        raise DataError("min_rating= needs ratings. Name their column with sl.read(rating=).")
    if not isinstance(least, Real) or math.isnan(least):
        raise DataError(f"min_rating= must be a number, not {least!r}.")
    draft.drop(lambda shard: shard.column("rating").isna().to_numpy(), "no rating", "min_rating")
    reason = f"rating under {least}"
    draft.drop(lambda shard: shard.column("rating").to_numpy() < least, reason, "min_rating")


def is_negative(events: Events, column: str) -> Mask:
    """Mark the events whose value in the column is a number below zero, also if it is text."""
    values = events.column(column)
    if not pd.api.types.is_numeric_dtype(values):
        values = pd.to_numeric(values.astype("string").str.replace(",", "."), errors="coerce")
    return (values < 0).to_numpy(dtype=bool, na_value=False)


def drop_negatives(draft: Draft, column: str) -> None:
    """Drop the rows that undo a purchase, which have a negative quantity in the column."""
    name = extra_column(draft, "drop_negative", column)
    draft.drop(lambda shard: is_negative(shard, name), f"negative {name}", "drop_negative")


def drop_copies(draft: Draft, types: str | None) -> None:
    """Keep the first of the rows with the same user, item, time and value in column ``types``."""

    def is_copy(shard: Events) -> Mask:
        return seen_before(_with_types(shard.identities, shard, types))

    draft.drop(is_copy, "duplicate row", "drop_duplicates")


def drop_returns(draft: Draft) -> None:
    """Keep only a user's first event on each item."""
    draft.drop(lambda shard: seen_before(pack(shard.user, shard.item)), "repeat", "drop_repeats")


def drop_long_histories(draft: Draft, most: int) -> None:
    def is_long(shard: Events) -> Mask:
        return np.repeat(shard.lengths > most, shard.lengths)

    draft.drop(is_long, f"user over {most} events", "max_user")


def keep_some_users(draft: Draft, amount: float, seed: int) -> None:
    """Keep a random sample of users. An integer ``amount`` is a number, and a float a share."""
    keys = ranked_keys(draft.shards.map(lambda s: history_keys(s.events, seed, "sample")))
    if isinstance(amount, Integral):
        require_whole("sample_users", amount, least=1)
        count = int(amount)
    else:
        count = math.ceil(require_share("sample_users", amount) * len(keys))
    (limit,) = limits_for(keys, count)

    def is_passed_over(shard: Events) -> Mask:
        return np.repeat(history_keys(shard, seed, "sample") >= limit, shard.lengths)

    draft.drop(is_passed_over, "user not sampled", "sample_users")


def drop_rare(
    draft: Draft, min_user: int, min_item: int, consecutive: bool, types: str | None, iterate: bool
) -> None:
    """Apply the k-core filter, which drops users and items that have too few events.

    A round drops consecutive repeats if asked to, then users under ``min_user``, then items under
    ``min_item``. With ``iterate``, rounds are repeated until nothing changes. A shard holds whole
    histories, so only the item counts need a look at all shards.
    """
    if consecutive and not draft.log._ordered:
        raise DataError(f"drop_consecutive= depends on the order of tied events. {UNDEFINED_ORDER}")
    repeat = "consecutive repeat"
    short_history, rare_item = f"user under {min_user} events", f"item under {min_item} events"

    def thinned(shard: DraftShard) -> DraftShard:
        """Drop consecutive repeats if asked to, and then the histories that are too short."""
        if consecutive:
            shard = shard.drop_at(_consecutive_repeats(shard, types), repeat)
        base, alive = shard.base, shard.alive
        short = np.repeat(base.count(alive) < min_user, base.lengths)
        return shard.drop_at(np.flatnonzero(short & alive), short_history)

    def without(shard: DraftShard, rare: Mask) -> DraftShard:
        """Drop the rare items, thin the shard again if iterating, and record the items lost."""
        alive = shard.alive
        rows = np.flatnonzero(rare.take(shard.base.item) & alive)
        shard = shard.drop_at(rows, rare_item)
        shard = thinned(shard) if iterate else shard
        return replace(shard, just_lost=shard.base.item.compress(alive & ~shard.alive))

    if consecutive or min_user > 1:
        draft.apply(thinned)
    counts = draft.shards.reduce(_item_counts).values if min_item > 1 else np.zeros(0, np.int64)
    while (rare := (counts > 0) & (counts < min_item)).any():
        draft.apply(without, rare)
        if not iterate:
            break
        counts = counts - draft.shards.reduce(_lost_counts).values
    draft.require_rows(
        {repeat: "drop_consecutive", short_history: "min_user", rare_item: "min_item"}
    )


def extra_column(draft: Draft, keyword: str, column: str | None) -> str:
    """Return the name passed as ``keyword``, or raise if the log has no such extra column."""
    if column is None or column not in draft.log._extras:
        others = quoted(draft.log._extras) or "none"
        raise DataError(f"Name a column with {keyword}=. The log's other columns are: {others}.")
    return column


def _consecutive_repeats(shard: DraftShard, types: str | None) -> Ints:
    """Return the rows of ``base`` that repeat the item and type of the remaining event before."""
    base, rows = shard.base, np.flatnonzero(shard.alive)
    items = _with_types(base.item, base, types)
    return rows[~(changes(base.user.take(rows)) | changes(items.take(rows)))]


def _item_counts(shard: DraftShard) -> PerCode:
    return PerCode.counts(shard.base.item_codes, shard.base.item.compress(shard.alive))


def _lost_counts(shard: DraftShard) -> PerCode:
    assert shard.just_lost is not None
    return PerCode.counts(shard.base.item_codes, shard.just_lost)
