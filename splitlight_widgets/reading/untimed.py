"""An untimed log has an order but no clock, even if a time column seems to give it one."""

import warnings
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import changes
from ..errors import DataError
from ..log.events import Events
from ..log.interactions import Interactions
from ..log.ticks import FIRST_BELIEVABLE_SECOND
from ..shards.summaries import Span
from .columns import ENOUGH_ROWS

NO_REAL_CLOCK = (
    "If that column holds counts or positions, read the data without times (time=False). If it "
    "holds dates, say how they are written (time_format= or unit=)."
)


def without_clock(log: Interactions, *notes: str) -> Interactions:
    """Return an untimed log whose ticks number each user's events.

    The times of the given log must all be equal, so that each history is in the order of its rows.
    """
    if not log._ordered:
        raise DataError(
            f"{log.name} has no times, and the rows of a Spark table have no order. Name a column "
            "that orders each history with order=."
        )
    shards = log._shards.map(_numbered, log._roles.get("basket")).keep()
    return replace(
        log, _shards=shards, _ticks_per_second=1, timed=False, notes=(*log.notes, *notes)
    )


def as_positions(log: Interactions) -> Interactions:
    """Mark a log as untimed and keep its ticks, which are known to be positions."""
    shards = log._shards.map(lambda shard: replace(shard, timed=False))
    return replace(log, _shards=shards.keep() if shards.in_memory else shards, timed=False)


def _numbered(shard: Events, baskets: str | None) -> Events:
    """Replace the times with positions in each history, counted from 1.

    Neighbouring events of one basket share their position, as they would share a time.
    """
    steps = np.ones(len(shard), dtype=bool) if baskets is None else changes(shard.groups(baskets))
    return replace(shard, time=shard.running_count(steps), ticks_per_second=1, timed=False)


@dataclass(frozen=True)
class _Neighbours:
    """This summary holds the number of events, and the spans of histories' first ticks and gaps."""

    events: int
    firsts: Span
    gaps: Span


def _steps(shard: Events) -> _Neighbours:
    return _Neighbours(len(shard), Span.of(shard.time[shard.starts]), Span.of(shard.gaps))


def with_clock_judged(log: Interactions, seconds: Span) -> Interactions:
    """Return the log as untimed if its times are all equal or only count each user's events.

    Otherwise return it as it is, with a warning if its times are too small to be real dates. A log
    of only a few rows gives no evidence, and is left alone.
    """
    if seconds.least < seconds.greatest >= FIRST_BELIEVABLE_SECOND:
        return log
    steps = log._shards.reduce(_steps)
    if steps.events < ENOUGH_ROWS:
        return log
    gaps, same_start = steps.gaps.ends or (0, 0), steps.firsts.least == steps.firsts.greatest
    if same_start and gaps == (0, 0):
        return without_clock(log, "All times are equal, so the log is untimed, in row order.")
    if log._ticks_per_second == 1 and gaps[1] == 1 and (gaps[0] == 1 or same_start):
        note = "The times only count each user's events, so the log is untimed, in that order."
        return replace(as_positions(log), notes=(*log.notes, note))
    if seconds.greatest >= FIRST_BELIEVABLE_SECOND:
        return log
    doubt = f"All times of {log.name} lie before March 1973, so they may be none. {NO_REAL_CLOCK}"
    warnings.warn(doubt, stacklevel=4)
    return log
