"""A record sums up a log day by day, in bounded size, for a later log to be compared with."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...arrays import Ints, changes, occurrences, seen_before
from ...log.event_types import has_type
from ...log.events import Events
from ...log.interactions import Interactions
from ...log.ticks import NANOS
from ...shards.tally import Tally
from ...units import DAY, HOUR, MINUTE
from ..log.questions.clock import day_tally, is_no_clock, main_period, plausibility
from ..log.questions.kinds import type_counts
from ..survey import LogSurvey
from .visits import Visits, hashed

RECENT_DAYS = 400  # Ids and popular items are recorded for this many of the latest days.
SAMPLED_USERS, SAMPLED_ITEMS = 4_096, 1_024
DIGESTS = 1 << 24
CLOCK_STEPS = {"second": 1, "minute": MINUTE, "hour": HOUR, "day": DAY}
# ``events`` leaves out the ``duplicates``, and ``digest`` is a sum of those events' hashes. A visit
# is a user's day, and a moment is a user's timestamp. Each clock step counts the moments on it.
COUNTS = ("events", "duplicates", "digest", "visits", "moments", *CLOCK_STEPS)
_MOST_DAYS, _MOST_TYPES, _POPULAR_A_DAY = 15_000, 20, 30


def day_of(nanoseconds: int) -> int:
    """Return the number of the UTC day that a time falls on, counted from 1970."""
    return nanoseconds // (DAY * NANOS)


def last_tick(nanoseconds: int, log: Interactions) -> int:
    """Return the log's latest tick that is not after this time."""
    return nanoseconds * log._ticks_per_second // NANOS


@dataclass(frozen=True, eq=False)
class Record:
    """A record describes the events from ``first`` to ``last``, in nanoseconds since 1970.

    ``days`` has a row for each UTC day, with the ``COUNTS``, the rows that were ``read`` before
    any filter, and those that reading ``dropped``.
    ``undated`` counts the dropped rows that belong to none of those days. ``types`` has the same
    days, and a column for each event type. ``popular`` lists each recent day's leading items by
    ``day``, ``item`` (a hash) and ``events``. ``added_days`` is the number of days by which the log
    had grown when it was recorded, if that is known.
    """

    first: int
    last: int
    days: pd.DataFrame
    types: pd.DataFrame
    popular: pd.DataFrame
    users: Visits
    items: Visits
    undated: int = 0
    added_days: int | None = None

    @property
    def rows(self) -> int:
        """Return the number of events, with their duplicates."""
        return int(self.days["events"].sum() + self.days["duplicates"].sum())

    def followed_by(self, later: "Record") -> "Record":
        """Return the record of this period and a later one together.

        Where the two overlap, the later one counts, except on its first day, which it may have cut.
        """
        if later.first <= self.first:
            return later
        last_day, seam = day_of(later.last), day_of(later.first)
        days = pd.RangeIndex(max(day_of(self.first), last_day + 1 - _MOST_DAYS), last_day + 1)

        def stacked(ours: pd.DataFrame, theirs: pd.DataFrame) -> pd.DataFrame:
            if later.first <= self.last:
                ours, theirs = ours[ours.index <= seam], theirs[theirs.index > seam]
            return pd.concat([ours, theirs]).fillna(0).astype(np.int64)

        def summed(ours: pd.DataFrame, theirs: pd.DataFrame) -> pd.DataFrame:
            return stacked(ours, theirs).groupby(level=0).sum().reindex(days, fill_value=0)

        recent = last_day + 1 - RECENT_DAYS
        popular = stacked(self.popular.set_index("day"), later.popular.set_index("day"))
        types = summed(self.types, later.types)
        return replace(
            later,
            first=max(self.first, days[0] * DAY * NANOS),
            days=summed(self.days, later.days),
            types=types[types.sum().nlargest(_MOST_TYPES).index],
            popular=popular[popular.index >= recent].reset_index(),
            users=Visits.merge([self.users, later.users]).since(recent),
            items=Visits.merge([self.items, later.items]).since(recent),
        )


@dataclass(frozen=True)
class _Scope:
    """This tells a kernel which ticks and days to record, and how to name items and types."""

    first: int
    last: int
    days: range
    item_hashes: Ints
    type_column: str
    types: tuple[str, ...]

    @property
    def recent(self) -> int:
        return self.days.stop - RECENT_DAYS

    def of(self, shard: Events) -> Events:
        return shard[(self.first <= shard.time) & (shard.time <= self.last)]


@dataclass(frozen=True, eq=False)
class _Popular:
    """This summary holds each day's leading items. It merges only if no item spans two parts."""

    day: Ints
    item: Ints
    events: Ints

    @staticmethod
    def merge(parts: Sequence["_Popular"]) -> "_Popular":
        columns = zip(*((part.day, part.item, part.events) for part in parts), strict=True)
        day, item, events = map(np.concatenate, columns)
        order = np.lexsort((item, -events, day))
        kept = order[occurrences(day[order] - day.min(initial=0)) < _POPULAR_A_DAY]
        return _Popular(day[kept], item[kept], events[kept])


def span_of(log: LogSurvey) -> tuple[int, int] | None:
    """Return the first and last time in nanoseconds, if there is a clock.

    Stray and future dates are left out, since they would make all real events of a later log old.
    """
    ends = main_period(log) if log.log.timed and not is_no_clock(log) else None
    if ends is None:
        return None
    first, last = (int(end) * (NANOS // log.ticks_per_second) for end in ends)
    tomorrow = plausibility(log)[1] + 1
    if day_of(last) > tomorrow:
        days = log.summary(day_tally).values
        last = (int(days[days <= tomorrow][-1]) + 1) * DAY * NANOS - 1
    return first, last


def record_of(log: LogSurvey, first: int, last: int) -> Record:
    """Record the log's events from ``first`` to ``last``, which are in nanoseconds."""
    first = max(first, (day_of(last) + 1 - _MOST_DAYS) * DAY * NANOS)
    column = log.log._roles.get("event", "")
    scope = _Scope(
        last_tick(first - 1, log.log) + 1,
        last_tick(last, log.log),
        range(day_of(first), day_of(last) + 1),
        log.fact(item_hashes),
        column,
        tuple(log.fact(type_counts))[:_MOST_TYPES] if column else (),
    )
    counts, types, users, items = log.run(_daily, scope)
    popular = log.shards.map(_item_days, scope).regroup().reduce(_leading_items, scope)
    index = pd.RangeIndex.from_range(scope.days)
    days = pd.DataFrame(counts.T, index, COUNTS)
    days["digest"] %= DIGESTS
    days["read"] = days["events"] + days["duplicates"]
    if log.log._raw is not log.log:
        read = log.log._raw._shards.reduce(day_tally)
        days["read"] = pd.Series(read.counts, read.values).reindex(index, fill_value=0)
    days["dropped"], undated = _dropped(log.log, index)
    by_type = pd.DataFrame(types.T, index, list(scope.types))
    return Record(first, last, days, by_type, pd.DataFrame(vars(popular)), users, items, undated)


def whole_record(log: LogSurvey) -> Record | None:
    """Record the whole log, unless it has no events or no clock that can be believed."""
    span = span_of(log)
    return record_of(log, *span) if span else None


def item_hashes(log: LogSurvey) -> Ints:
    """Return the hash of each item's id, by item code."""
    return hashed(log.log._item_ids)


def _dropped(log: Interactions, days: pd.Index) -> tuple[Ints, int]:
    """Count the rows that reading dropped on each of the days, and those that have no day.

    Rows after the last day count as undated, since a feed whose every new row is faulty has no
    later day. That does not hold if the log was cut at an ``end`` on purpose.
    """
    read = log._steps[0]
    dated = read.days or Tally.of(np.zeros(0, dtype=np.int64))
    by_day = pd.Series(dated.counts, dated.values).reindex(days, fill_value=0)
    is_cut = any(applied.step.arguments.get("end") for applied in log._steps)
    later = 0 if is_cut else int(dated.counts[dated.values > days[-1]].sum())
    return by_day.to_numpy(np.int64), sum(read.dropped.values()) - dated.total + later


def _daily(whole: Events, scope: _Scope) -> tuple[Ints, Ints, Visits, Visits]:
    """Return a shard's ``COUNTS`` and event types by day, and its samples of users and items."""
    shard = scope.of(whole)
    day = shard.periods(DAY)
    place = day - scope.days.start

    def by_day(rows: np.ndarray, weights: Ints | None = None) -> Ints:
        return np.bincount(place[rows], weights, len(scope.days)).astype(np.int64)

    user_hashes, history = hashed(shard.owner_ids), np.cumsum(shard.first) - 1
    is_copy, is_moment = seen_before(shard.identities), ~shard.tied
    digests = _event_hashes(shard, user_hashes[history], scope.item_hashes[shard.item])
    counts = [
        by_day(~is_copy),
        by_day(is_copy),
        by_day(~is_copy, digests[~is_copy]),
        by_day(shard.first | changes(day)),
        by_day(is_moment),
    ]
    for seconds in CLOCK_STEPS.values():
        counts.append(by_day(is_moment & (shard.time % (seconds * shard.ticks_per_second) == 0)))
    types = np.zeros((len(scope.types), len(scope.days)), dtype=np.int64)
    for row, name in enumerate(scope.types):
        types[row] = by_day(has_type(shard, scope.type_column, [name]))
    visited = np.maximum(day, scope.recent - 1)
    users = Visits.of(user_hashes, history, visited, SAMPLED_USERS)
    items = Visits.of(scope.item_hashes, shard.item, visited, SAMPLED_ITEMS)
    return np.array(counts), types, users, items


def _event_hashes(shard: Events, users: Ints, items: Ints) -> Ints:
    """Hash each event's user, item and time, in a way that does not depend on the clock's unit."""
    fraction = shard.time % shard.ticks_per_second * (NANOS // shard.ticks_per_second)
    mixed = users
    for part in (items, shard.periods(1), fraction):
        mixed = pd.util.hash_array(mixed).view(np.int64) + part
    return pd.util.hash_array(mixed).view(np.int64) % DIGESTS


def _item_days(whole: Events, scope: _Scope) -> tuple[Ints, Ints, Ints]:
    """Return three columns: an item's code, a recent day counted from the first, and its events."""
    shard = scope.of(whole)
    day = shard.periods(DAY) - scope.recent
    pairs = Tally.of((shard.item.astype(np.int64) * RECENT_DAYS + day)[day >= 0])
    return pairs.values // RECENT_DAYS, pairs.values % RECENT_DAYS, pairs.counts


def _leading_items(columns: tuple[Ints, ...], scope: _Scope) -> _Popular:
    """Find each day's leading items among rows that hold all the counts of their items."""
    item, day, events = columns
    if not len(item):
        return _Popular(day, item, events)
    pairs = Tally.weighted(item * RECENT_DAYS + day, events)
    item, day = np.divmod(pairs.values, RECENT_DAYS)
    return _Popular.merge([_Popular(day + scope.recent, scope.item_hashes[item], pairs.counts)])
