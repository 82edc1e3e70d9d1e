"""Times are held as exact integer ticks: seconds, or decimal fractions of them, since 1970."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

import numpy as np
import pandas as pd

from ..arrays import LATEST, Ints, Mask
from ..errors import DataError

TimeUnit = Literal["s", "ms", "us", "ns"]
NumberUnit = TimeUnit | Literal["excel"]

TICKS_PER_SECOND: dict[TimeUnit, int] = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
NUMBER_UNITS = (*TICKS_PER_SECOND, "excel")
NANOS = 10**9
# This second falls in 1973. Counts, durations and day numbers are smaller.
FIRST_BELIEVABLE_SECOND = 10**8
_UNITS = {ticks: unit for unit, ticks in TICKS_PER_SECOND.items()}


@dataclass(frozen=True)
class Times:
    """Parsed times are held as whole seconds since 1970 and the nanoseconds after them.

    Both are zero where a time is not ``readable``. ``local`` marks the times that were written
    without a zone. It is None for numbers since 1970, to which no zone applies.
    """

    seconds: Ints
    nanos: Ints
    readable: Mask
    local: Mask | None = None

    def in_zone(self, zone: str | None) -> tuple["Times", Mask]:
        """Convert the local times from ``zone`` to UTC.

        Also return a mask of the times that a change of the clocks skipped or doubled.
        """
        lost = np.zeros(len(self.seconds), dtype=bool)
        if self.local is None or zone is None:
            return self, lost
        seconds, rows = self.seconds.copy(), self.local & self.readable
        try:
            wall = pd.DatetimeIndex(seconds[rows].astype("datetime64[s]"))
            placed = wall.tz_localize(zone, ambiguous="NaT", nonexistent="NaT")
        except (LookupError, ValueError, TypeError, OSError) as error:
            raise DataError(
                f"timezone={zone!r} is not known. Write it like 'Europe/Berlin' or '+02:00'."
            ) from error
        lost[rows] = placed.isna()
        seconds[rows] = placed.tz_convert(None).to_numpy("datetime64[s]").astype(np.int64)
        return Times(seconds * ~lost, self.nanos, self.readable), lost

    def ticks(self, rows: Mask) -> tuple[Ints, int]:
        """Return the marked times in the coarsest lossless unit, and its ticks per second.

        The other rows get zero.
        """
        seconds = self.seconds * rows
        fractions, per_second = coarsest(self.nanos * rows, NANOS)
        require_span(int(seconds.min(initial=0)), int(seconds.max(initial=0)), per_second)
        return seconds * per_second + fractions, per_second


def coarsest(ticks: Ints, per_second: int) -> tuple[Ints, int]:
    """Return the same times in the coarsest unit that loses nothing, and its ticks per second."""
    for coarser in _UNITS:
        step = per_second // coarser
        if step == 1:
            break
        if not (ticks[:100] % step).any() and np.array_equal(
            (fewer := ticks // step) * step, ticks
        ):
            return fewer, coarser
    return ticks, per_second


def require_span(first_second: int, last_second: int, ticks_per_second: int) -> None:
    """Raise unless the ticks in this range, and the differences between them, fit in 64 bits."""
    if (max(last_second, 0) - min(first_second, 0) + 1) * ticks_per_second > LATEST:
        raise DataError(
            "The times have nanoseconds and lie over 292 years from 1970 or from each other. "
            "Remove the stray dates, or round the times to microseconds."
        )


def to_datetimes(ticks: Ints, ticks_per_second: int, timed: bool = True) -> pd.DatetimeIndex:
    """Convert ticks to UTC datetimes. Ticks that are not ``timed`` are no dates, and become NaT."""
    if not timed:
        return pd.DatetimeIndex(np.full(len(ticks), "NaT", "datetime64[s]"), tz="UTC")
    return pd.DatetimeIndex(ticks.astype(f"datetime64[{_UNITS[ticks_per_second]}]"), tz="UTC")


def in_ticks(moment: pd.Timestamp, ticks_per_second: int) -> Fraction:
    """Return a moment as an exact number of ticks since 1970, which may be fractional."""
    ticks = int(moment.to_datetime64().astype(np.int64))
    return Fraction(ticks * ticks_per_second, TICKS_PER_SECOND[moment.unit])
