"""When did events happen?"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...arrays import Ints, changes, runs
from ...log.events import Events
from ...units import DAY, HOUR, MINUTE, YEAR
from ..survey import LogSurvey
from .questions.clock import main_period

Granularity = Literal["minute", "hour", "day", "week", "month", "year"]

PERIOD_SECONDS: dict[Granularity, float] = {
    "minute": MINUTE,
    "hour": HOUR,
    "day": DAY,
    "week": 7 * DAY,
    "month": YEAR / 12,
    "year": YEAR,
}
_FIRST_MONDAY = 4 * DAY  # The year 1970 began on a Thursday.


@dataclass(frozen=True)
class Activity:
    """This summary counts the events and the active users of each period."""

    events: Ints
    active_users: Ints


def span_seconds(log: LogSurvey) -> tuple[int, int] | None:
    """Return the whole seconds in which the log's main period begins and ends."""
    ends = main_period(log)
    return (ends[0] // log.ticks_per_second, ends[1] // log.ticks_per_second) if ends else None


def finest_granularity(logs: Sequence[LogSurvey], most_periods: int) -> Granularity:
    """Return the finest granularity at which all logs together fit into ``most_periods``."""
    total = sum(span[1] - span[0] for span in map(span_seconds, logs) if span)
    fitting = (name for name, size in PERIOD_SECONDS.items() if total <= most_periods * size)
    return next(fitting, "year")


def period_edges(span: tuple[int, int], granularity: Granularity) -> Ints:
    """Return the edges, in seconds, of the UTC periods that cover the span, with both ends."""
    if granularity in ("month", "year"):
        unit = f"datetime64[{granularity[0].upper()}]"
        first, last = np.array(span, dtype="datetime64[s]").astype(unit).astype(np.int64)
        return np.arange(first, last + 2).astype(unit).astype("datetime64[s]").astype(np.int64)
    size = int(PERIOD_SECONDS[granularity])
    start = span[0] - (span[0] - _FIRST_MONDAY) % size
    return np.arange(start, span[1] + size + 1, size)


def bin_counts(seconds: Ints, edges: Ints) -> Ints:
    """Count the times between each two neighbouring edges. Times outside are not counted."""
    return np.diff(np.searchsorted(np.sort(seconds), edges))


def activity(shard: Events, edges: Ints) -> Activity:
    """Count the events and the distinct users between each two neighbouring edges."""
    # Periods are made of whole steps, so only the first event of each run in a step is looked up.
    step = math.gcd(DAY, int(edges[0]), int(edges[1] - edges[0]))
    steps = shard.periods(step)
    starts, sizes = runs(shard.first | changes(steps))
    period = np.searchsorted(edges, steps[starts] * step, "right")
    size = len(edges) + 1
    events = np.bincount(period, sizes, size).astype(np.int64)
    users = np.bincount(period[shard.first[starts] | changes(period)], minlength=size)
    return Activity(events[1:-1], users[1:-1])


def hours_of_week(shard: Events) -> Ints:
    """Count the events in UTC, with a row per weekday from Monday and a column per hour."""
    hour = (shard.periods(HOUR) - _FIRST_MONDAY // HOUR) % (7 * 24)
    return np.bincount(hour, minlength=7 * 24).reshape(7, 24)
