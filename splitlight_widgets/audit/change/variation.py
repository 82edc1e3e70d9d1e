"""This module judges a new period by how much the log has varied from one period to the next."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...arrays import Floats, Ints, among
from ...units import Unit
from .record import RECENT_DAYS, Record, day_of
from .visits import Visits

WEEK = 7
_MOST_PERIODS, _FEWEST_PERIODS = 26, 4
# A period may differ from the one before by this many standard deviations of the earlier
# differences. It is more while there are few of those.
_DEVIATIONS, _FOR_FEW = 3.0, 1.0
_BUSY, _BEYOND_PRECEDENT = 200, 1.25
_DEVIATION_PER_MEAN = math.sqrt(math.pi / 2)  # This holds for the size of a normal variable.


class Reading(NamedTuple):
    """A reading is a measure's value in one period, and the number of independent cases in it."""

    value: float
    cases: float


class Period:
    """A period is the part of a record from day ``start`` up to ``stop``.

    ``past`` holds what came before it, which may be the same record.
    """

    def __init__(self, record: Record, start: int, stop: int, past: Record) -> None:
        self.record, self.start, self.stop, self.past = record, start, stop, past
        # A new period also takes what came late on the earlier log's last day.
        self._from = start if record is past else day_of(record.first)
        self.counts = record.days.loc[self._from : stop - 1].sum()
        self.types = record.types.loc[self._from : stop - 1].sum()
        self.popular = _ranking(record, self._from, stop)

    @property
    def length(self) -> int:
        return self.stop - self.start

    @property
    def rows(self) -> int:
        return int(self.counts["events"] + self.counts["duplicates"])

    @property
    def popular_before(self) -> "pd.Series[int]":
        """Return the events of the leading items in the last days before the period, by hash."""
        stop = min(self.start, day_of(self.past.last) + 1)
        return _ranking(self.past, stop - max(self.length, WEEK), stop)

    def known(self, visits: Callable[[Record], Visits]) -> Reading:
        """Return the share of the period's sampled ids that occur before it.

        It is undefined at a log's beginning, where nothing has had the time to become known.
        """
        if self.record is self.past and self.start - day_of(self.past.first) < self.length:
            return Reading(math.nan, 0)
        own, earlier = visits(self.record), visits(self.past)
        active = own.active(self._from, self.stop)
        active = active[active < earlier.limit]
        seen: Ints = earlier.active(stop=self.start) if own is earlier else earlier.active()
        if not len(active) or not len(seen):
            return Reading(math.nan, 0)
        return Reading(float(among(active, seen).mean()), len(active))


def _ranking(record: Record, start: int, stop: int) -> "pd.Series[int]":
    """Sum the events of each day's leading items, and sort the items with the commonest first."""
    rows = record.popular[record.popular["day"].between(start, stop - 1)]
    return rows.groupby("item")["events"].sum().sort_values(ascending=False, kind="stable")


def periods_before(past: Record, start: int, length: int) -> list[Period]:
    """Cut the recent past into periods to compare a new one with, the latest first.

    They have the new period's ``length`` in days, unless the past is too short for four of those.
    Periods under two weeks are whole weeks apart, so that all of them have the same weekdays.
    """
    stop = day_of(past.last) + 1
    first = max(day_of(past.first), stop - RECENT_DAYS)
    length = min(length, max(WEEK, (stop - first) // _FEWEST_PERIODS // WEEK * WEEK))
    stride = length if length >= 2 * WEEK else math.ceil(length / WEEK) * WEEK
    latest = stop - length
    if stride != length:
        latest -= (latest - start) % WEEK
    starts = range(latest, first - 1, -stride)[:_MOST_PERIODS]
    if not starts:
        return [Period(past, first, stop, past)]
    return [Period(past, each, each + length, past) for each in starts]


@dataclass(frozen=True)
class Measure:
    """A measure is a number that every period has, and that should not jump.

    It is judged on a scale on which its noise hardly depends on its level: a share p as
    2 arcsin(sqrt(p)), and anything else as its logarithm. ``fall`` and ``rise`` are the least
    changes on that scale that matter. ``guess`` stands for the deviation while there is no history.
    ``gross`` gives, from the level before, the size of a change that one odd period in the past
    must not excuse.
    """

    label: str
    unit: Unit
    read: Callable[[Period], Reading]
    fall: float = math.inf
    rise: float = math.inf
    guess: float = 0.15
    gross: Callable[[float], float] = lambda _: math.inf

    def scaled(self, value: float) -> float:
        return 2 * math.asin(math.sqrt(value)) if self.unit == "share" else math.log(value)

    def unscaled(self, scaled: float) -> float:
        if self.unit == "share":
            return math.sin(min(max(scaled, 0), math.pi) / 2) ** 2
        return math.exp(scaled)


@dataclass(frozen=True)
class Judgement:
    """A judgement gives a measure's new value, its value before, and the range that is normal."""

    measure: Measure
    value: float
    before: float
    low: float
    high: float

    @property
    def is_unusual(self) -> bool:
        return not self.low <= self.value <= self.high


def _precedent(steps: Floats) -> float:
    """Return a little more than the largest step that the log has taken at least twice."""
    return _BEYOND_PRECEDENT * float(np.sort(steps)[-2]) if len(steps) > 1 else 0


def judge(measure: Measure, new: Period, earlier: Sequence[Period]) -> Judgement | None:
    """Judge a measure in the new period, unless that or all the earlier ones lack a value.

    A fall is measured from the latest period, so that it shows in a growing log too. A return to
    normal after one odd period passes, since the range also covers the median of the latest three.
    """
    now = measure.read(new)
    readings = [each for each in map(measure.read, earlier) if not math.isnan(each.value)]
    if math.isnan(now.value) or not readings:
        return None
    scaled = np.array([measure.scaled(each.value) for each in readings])
    # Several short periods stand for a long one, whose mean varies less than they do.
    covering = min(len(scaled), max(1, round(new.length / earlier[0].length)))
    level, typical = scaled[:covering].mean(), np.median(scaled[: 3 * covering])
    steps = -np.diff(scaled)  # The latest period comes first, so a rise is positive.
    deviation = measure.guess
    if len(steps) > 1:
        deviation = _DEVIATION_PER_MEAN * np.abs(steps).mean() * (1 + _FOR_FEW / len(steps))
        deviation /= math.sqrt(covering)
    cases = max(1, sum(each.cases for each in readings[:covering]))
    # A count that has collapsed must not be excused by its own small size.
    new_cases = max(1, now.cases) if measure.unit == "share" else max(cases, now.cases)
    chance = _DEVIATIONS * math.sqrt(1 / cases + 1 / new_cases)
    down = up = _DEVIATIONS * deviation
    if measure.unit == "share" or cases >= _BUSY:  # A few users' sprees can make a small volume.
        down = min(down, max(measure.gross(level), _precedent(-steps)))
    if measure.unit == "share":
        up = min(up, max(measure.gross(level), _precedent(steps)))
    low = min(level - max(down, chance, measure.fall), typical - measure.fall)
    high = max(level, typical) + max(up, chance, measure.rise)
    return Judgement(measure, now.value, *map(measure.unscaled, (level, low, high)))
