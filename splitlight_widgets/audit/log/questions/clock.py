"""Can the timestamps themselves be believed?"""

import math
import time

import numpy as np

from ....arrays import Ints, Mask
from ....log.events import Events
from ....log.ticks import FIRST_BELIEVABLE_SECOND
from ....shards.summaries import Span
from ....shards.tally import Tally
from ....units import DAY, MINUTE, YEAR, counted, instant, show
from ...metric import Check, Metric, Question, Status
from ...survey import LogSurvey
from .kinds import basket_ties
from .size import event_count
from .ties import ties
from .time import timeframe

_SILENCE_DAYS = 2 * YEAR / DAY
_STRAY_SHARE = 0.01
_LEAST_FLOAT_GRID = 16
ODD_TIMES_ADVICE = (
    "Cutoffs, gaps and the order of events are then wrong. Read counts or positions as untimed "
    "(time=False), say how dates are written (time_format= or unit=), or remove placeholder dates "
    "(profile(log).per_row marks them)."
)


def day_tally(shard: Events) -> Tally:
    """Count the events of each UTC day."""
    return Tally.of(shard.periods(DAY))


def _stray_days(log: LogSurvey) -> Ints:
    """Return the days that lie in small groups, over two years away from the bulk of the log.

    A group is small if it has one event, or at most 1% of them. No day is stray unless one group
    holds over half of the events.
    """
    if not log.log.timed or not timeframe(log) > _SILENCE_DAYS * DAY:
        return np.empty(0, dtype=np.int64)
    days = log.summary(day_tally)
    group = np.cumsum(np.diff(days.values, prepend=days.values[:1]) > _SILENCE_DAYS)
    sizes = np.bincount(group, days.counts)
    bulk = sizes.max(initial=0)
    stray = (sizes <= max(1, _STRAY_SHARE * days.total)) & (sizes < bulk) & (2 * bulk > days.total)
    found: Ints = days.values[stray[group]]
    return found


def main_period(log: LogSurvey) -> tuple[int, int] | None:
    """Return the first and last tick, leaving out stray dates that would flatten a timeline."""
    ends = log.log._ends
    if ends is None or not len(stray := log.fact(_stray_days)):
        return ends
    days = np.setdiff1d(log.summary(day_tally).values, stray)
    day = DAY * log.ticks_per_second
    return max(ends[0], int(days[0]) * day), min(ends[1], (int(days[-1]) + 1) * day - 1)


def implausible(shard: Events, stray_days: Ints, today: int) -> Mask:
    """Mark the events that lie before March 1973, after tomorrow or on a stray day."""
    days = shard.periods(DAY)
    too_early = shard.time < FIRST_BELIEVABLE_SECOND * shard.ticks_per_second
    return (too_early | (days > today + 1) | np.isin(days, stray_days)) & shard.timed


def plausibility(log: LogSurvey) -> tuple[Ints, int]:
    """Return the stray days and today's day number, which :func:`implausible` needs."""
    return log.fact(_stray_days), int(time.time() // DAY)


def _implausible_seconds(shard: Events, stray_days: Ints, today: int) -> tuple[int, Span]:
    """Return the number of implausible times in the shard, and their span in seconds."""
    seconds = shard.periods(1)[implausible(shard, stray_days, today)]
    return len(seconds), Span.of(seconds)


def _implausible_times(log: LogSurvey) -> tuple[int, Span]:
    return log.run(_implausible_seconds, *plausibility(log))


def is_no_clock(log: LogSurvey) -> bool:
    """Tell whether over half of the times are implausible, as counts or positions would be."""
    return log.log.timed and 2 * log.fact(_implausible_times)[0] > len(log.log)


def check_plausibility(log: LogSurvey) -> tuple[Status, str] | None:
    """Report implausible times, as a warning if over 1% of the events have one."""
    count, odd = log.fact(_implausible_times)
    if not count:
        return None
    return (
        "warning" if count > _STRAY_SHARE * event_count(log) else "attention",
        f"The time is before 1973, in the future or years from all others in "
        f"{counted(count, 'event')}, such as {instant(odd.least)}.",
    )


def _grid(shard: Events, origin: int) -> Tally:
    """Tally the greatest common divisor of the shard's times, measured from ``origin``.

    The first thousand times nearly always show that it is 1, which spares reading the others.
    """
    head = np.gcd.reduce(shard.time[:1000] - origin)
    return Tally.of(np.array([head if head == 1 else np.gcd.reduce(shard.time - origin)]))


def _finer_than_float32(shard: Events) -> int:
    """Count the times that a float32 cannot hold exactly."""
    return int(np.count_nonzero(shard.time.astype(np.float32).astype(np.int64) != shard.time))


def time_resolution(log: LogSurvey) -> float:
    """Return the clock's step in seconds: the greatest common divisor of the time differences.

    Differences are used instead of the times, so that local midnights count as whole days too.
    """
    ends = log.log._ends
    if ends is None or ends[0] == ends[1]:
        return math.nan
    return int(np.gcd.reduce(log.run(_grid, ends[0]).values)) / log.ticks_per_second


def _check_resolution(log: LogSurvey) -> tuple[Status, str] | None:
    """Report a clock that moves in whole minutes or more, if events tie outside a basket."""
    step = log.fact(time_resolution)
    if not step >= MINUTE or step % MINUTE:
        return None
    # A finer clock would not part the items of a basket.
    if not (tied := log.summary(ties).count - log.fact(basket_ties)):
        return None
    other = " from another basket" if "basket" in log.log._roles else ""
    return "attention", (
        f"The clock moves in steps of {show(step, 'duration')}, and "
        f"{show(tied / event_count(log), 'share')} of events share a step with the one "
        f"before{other}."
    )


def _check_precision(log: LogSurvey) -> tuple[Status, str] | None:
    """Warn if all times lie on a grid that a cast to float32 would leave."""
    grid = int(np.gcd.reduce(log.run(_grid, 0).values))
    # A day is a multiple of 128 s too, but only a cast leaves a grid that is a power of two.
    suspect = grid >= _LEAST_FLOAT_GRID and grid.bit_count() == 1
    ends = log.log._ends
    if not (suspect and ends and ends[0] < ends[1]) or log.summary(_finer_than_float32):
        return None
    step = f"{show(grid / log.ticks_per_second, 'number')} s"
    return "warning", f"All times lie on a grid of {step}, as after a cast to float32."


CLOCK = Question[LogSurvey](
    "Clock",
    (
        Metric(
            "time_resolution",
            "Time resolution",
            "duration",
            "The largest step that all times are a whole number of apart.",
            lambda log: log.fact(time_resolution),
            detail="gaps",
        ),
    ),
    (
        Check(
            "time_precision",
            "Time precision",
            "Times lie on a grid that suggests a cast to float32, such as 64 or 128 s.",
            _check_precision,
            "The cast made ties that were not there. Export the times again as integers.",
            detail="gaps",
            rows="in_tie",
        ),
        Check(
            "implausible_time",
            "Implausible times",
            "Some times are before March 1973, as zeros and counts are, in the future, or "
            "over two years from all others.",
            check_plausibility,
            ODD_TIMES_ADVICE,
            detail="timeline",
            rows="implausible_time",
        ),
        Check(
            "coarse_clock",
            "Coarse clock",
            "The resolution is whole minutes or coarser, and some events tie outside a basket.",
            _check_resolution,
            "The order inside a step was not recorded. Use finer times, or a column that gives "
            "the order (order=), if you can.",
            detail="gaps",
            rows="in_tie",
            cause="ties",
        ),
    ),
).needing("clock")
