"""This module tells days that are missing from a log from days on which it is usually quiet."""

import numpy as np
import pandas as pd

from ...arrays import Ints, Mask, changes, runs
from .record import RECENT_DAYS
from .variation import WEEK

_HABIT_DAYS = 8 * WEEK
_CLOSED, _LIKELY, _UNLIKELY = 0.8, 0.2, 0.001
_SHORTEST_MONTH = 28
_REGULAR_DAYS = (7, 14, 21, 28, 29, 30, 31)
_SHORTEST_GAP, _LONG_GAP, _FAR_LONGER = 3, 5, 2
_YEAR = 365


def month_end(day: int) -> int:
    """Return the last day of the calendar month that holds ``day``."""
    following = np.datetime64(day, "D").astype("datetime64[M]") + 1
    return int(following.astype("datetime64[D]").astype(np.int64)) - 1


def _is_turn_of_year(days: Ints) -> Mask:
    """Mark the days from 22 December to 4 January."""
    shifted = (days + 10).astype("datetime64[D]")
    is_near: Mask = (shifted - shifted.astype("datetime64[Y]")).astype(np.int64) < 2 * WEEK
    return is_near


def longest_silence(events: "pd.Series[int]") -> range:
    """Return the longest run of days without events, given the events of consecutive days."""
    is_silent = events.to_numpy() == 0
    starts, lengths = runs(changes(is_silent))
    lengths = lengths * is_silent[starts]
    if not lengths.any():
        return range(0)
    start = int(events.index[starts[lengths.argmax()]])
    return range(start, start + int(lengths.max()))


class Habits:
    """This class knows on which days a log has been silent, from its events on consecutive days."""

    def __init__(self, events: "pd.Series[int]") -> None:
        self._events, self._latest = events.iloc[-RECENT_DAYS:], events.iloc[-_HABIT_DAYS:]

    def chance_of_silence(self, days: range) -> float:
        """Estimate the chance that none of the days has an event, from each weekday's record."""
        by_weekday = (self._latest == 0).groupby(self._latest.index % WEEK)
        # The added counts leave a small chance for a weekday that has never been silent.
        chances = (by_weekday.sum() + 0.1) / (by_weekday.size() + 0.2)
        dates = np.array(days, dtype=np.int64)
        if chances.max() > _CLOSED:  # What closes once a week tends to close for New Year too.
            dates = dates[~_is_turn_of_year(dates)]
        return float(chances.reindex(dates % WEEK, fill_value=0.5).to_numpy(float).prod())

    def is_quiet(self, days: range) -> bool:
        """Tell whether these days could well have no events, as a weekend may have none."""
        return self.chance_of_silence(days) >= _LIKELY

    def is_missing(self, days: range) -> bool:
        """Tell whether the lack of events on these days goes against the log's latest weeks."""
        is_longer = len(days) > len(longest_silence(self._latest))
        return is_longer and self.chance_of_silence(days) < _UNLIKELY

    def is_gap(self, days: range) -> bool:
        """Tell whether a silence is also far longer than those of the past year.

        One long holiday excuses a few days at any time, but a long silence only in its own season.
        """
        if len(self._events) < 2 * WEEK:
            return False
        longest = longest_silence(self._events)
        in_season = abs(longest.start + _YEAR - days.start) <= 2 * WEEK
        if len(days) >= _LONG_GAP and not in_season:
            longest = longest_silence(self._events.mask(self._events.index.isin(longest), 1))
        return len(days) >= max(_SHORTEST_GAP, _FAR_LONGER * len(longest)) and self.is_missing(days)


def expected_end(
    last_before: int, last: int, added_before: int | None, habits: Habits
) -> tuple[int, str] | None:
    """Return the day up to which a log should reach, with the reason, if its schedule shows it.

    The earlier log ended on the day ``last_before``, after growing by ``added_before`` days. If
    that number is unknown, a month's end is the only sign of a schedule. Checks that come daily or
    weekly fall on one now and then, so one more day or whole weeks are then taken as complete.
    """
    rest_of_month = range(last_before + 1, month_end(last_before) + 1)
    if habits.is_quiet(rest_of_month):
        is_daily = habits.is_quiet(range(last_before + 1, last))
        weeks_end = last + (last_before - last) % WEEK
        is_weekly = habits.is_quiet(range(last + 1, weeks_end + 1))
        if added_before is None:
            is_monthly = not (is_daily or is_weekly)
        else:
            is_monthly = added_before > 3 * WEEK
        if is_monthly:
            return month_end(rest_of_month.stop), "the earlier log ended with a calendar month"
    if added_before is None or added_before not in _REGULAR_DAYS:
        return None
    day = last_before + min(added_before, _SHORTEST_MONTH)
    return day, f"the log grew by {added_before} days last time"
