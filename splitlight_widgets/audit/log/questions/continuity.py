"""Was the log recorded evenly, or does its timeline have holes and bursts?"""

import numpy as np
import pandas as pd

from ....arrays import Ints, changes, runs
from ....units import DAY, counted, instant, show
from ...metric import Check, Question, Status
from ...survey import LogSurvey
from .clock import day_tally, main_period

_HOLE_DAYS = 3
_WEEK = 7
_BUSY_DAY = 10
_BURST_WINDOW = 29
_BURST_FACTOR = 10
_BURST_SHARE = 0.01
_MOST_DAYS = 200 * 366


def _daily(log: LogSurvey) -> tuple[int, Ints]:
    """Return the first day of the main period, and the number of events on each of its days.

    A period of over 200 years is treated as empty.
    """
    ends = main_period(log)
    first, last = (end // (DAY * log.ticks_per_second) for end in ends or (0, 0))
    if ends is None or last - first > _MOST_DAYS:
        return 0, np.zeros(1, dtype=np.int64)
    days = log.summary(day_tally)
    days = days.where((days.values >= first) & (days.values <= last))
    return first, np.bincount(days.values - first, days.counts).astype(np.int64)


def _check_holes(log: LogSurvey) -> tuple[Status, str] | None:
    """Report the longest stretch of three or more days without events between two busy weeks."""
    first, events = log.fact(_daily)
    starts, lengths = runs(changes(events == 0))
    silent = (events[starts] == 0) & (lengths >= _HOLE_DAYS)
    holes = [
        (length, start)
        for start, length in zip(starts[silent].tolist(), lengths[silent].tolist(), strict=True)
        if _is_busy(events[max(0, start - _WEEK) : start])
        and _is_busy(events[start + length : start + length + _WEEK])
    ]
    if not holes:
        return None
    length, start = max(holes)
    others = f", in the longest of {len(holes):,} such holes" if len(holes) > 1 else ""
    return "attention", (
        f"Nothing was recorded for {length:,} days from {instant((first + start) * DAY)}, between "
        f"busy days{others}."
    )


def _is_busy(days: Ints) -> bool:
    """Tell whether there are several days, and most of them have at least ten events."""
    return len(days) > 1 and bool(np.sort(days)[(len(days) - 1) // 2] >= _BUSY_DAY)


def _check_bursts(log: LogSurvey) -> tuple[Status, str] | None:
    """Report the largest of the days with ten times the events of a usual day around them.

    A usual day is the median of the active days in a window of 29. A burst must also hold at least
    100 events and 1% of the log.
    """
    first, events = log.fact(_daily)
    active = pd.Series(events).where(events > 0)
    usual = active.rolling(_BURST_WINDOW, min_periods=_WEEK, center=True).median().to_numpy()
    bursts = np.flatnonzero(
        (events >= _BURST_FACTOR * np.maximum(usual, _BUSY_DAY))
        & (events >= _BURST_SHARE * events.sum())
    )
    if not len(bursts):
        return None
    day = int(bursts[events[bursts].argmax()])
    others = f", the largest of {counted(len(bursts), 'such burst')}" if len(bursts) > 1 else ""
    return "attention", (
        f"{instant((first + day) * DAY)} holds {show(events[day] / events.sum(), 'share')} of the "
        f"events, {events[day] / usual[day]:,.0f} times a usual day of that month{others}."
    )


CONTINUITY = Question[LogSurvey](
    "Timeline",
    checks=(
        Check(
            "timeline_hole",
            "Holes",
            f"{_HOLE_DAYS} or more days without an event, between weeks with {_BUSY_DAY} or more "
            "on most days.",
            _check_holes,
            "Logging may have failed, or a part is missing. Keep cutoffs away from the hole.",
            detail="timeline",
        ),
        Check(
            "timeline_burst",
            "Bursts",
            f"A day with {_BURST_FACTOR} times the median of the active days in the month around "
            f"it, and at least {_BURST_SHARE:.0%} of all events and "
            f"{_BURST_FACTOR * _BUSY_DAY} events.",
            _check_bursts,
            "It may be an import, a campaign or a bot. Check that users acted at those times.",
            detail="timeline",
        ),
    ),
).needing("clock")
