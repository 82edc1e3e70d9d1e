"""This module infers the pattern of dates that are written as text, and parses them with it."""

import re
import warnings
from collections import defaultdict
from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from ...errors import DataError

ISO = "ISO8601"

_SAMPLE = 60
_ZONE = r"\d:?\d\d(?:[.,]\d+)?\s*(?:Z|[+-]\d\d(?::?\d\d)?)$|[T ]\d\d(?:Z|[+-]\d\d:?\d\d)$"
_SHORT_YEAR = re.compile(r"\d\d?([/.-])(?:\d\d?|[A-Za-z]{3})\1\d\d(?: |$)")
_HALF_DAY = re.compile(r"(,?) \d\d?:[\d:]+ [AP]M$", re.I)
_SHORT_ORDERS = ("%m/%d/%y", "%d/%m/%y", "%y/%m/%d", "%d/%b/%y")
# pandas does not guess these patterns. Twitter and Foursquare use the first, and web server logs
# use the second.
_UNGUESSED = ("%a %b %d %H:%M:%S %z %Y", "%d/%b/%Y:%H:%M:%S %z")
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")


def parse(text: "pd.Series[str]", pattern: str) -> "list[tuple[pd.Series[pd.Timestamp], bool]]":
    """Parse the rows that fit the pattern, and return them in two groups.

    Each group comes with a flag that says whether its times name a zone.
    """
    # For these words, pandas would return the current time.
    text = text[text.notna() & ~text.isin(["now", "today"])]
    if pattern == ISO:
        # The two groups are parsed apart, because pandas 2 gives a time without a zone the zone of
        # the one before it.
        has_zone = text.str.contains(_ZONE).to_numpy(dtype=bool)
    else:
        has_zone = np.full(len(text), "%z" in pattern.lower() or pattern.endswith("Z"))
    try:
        return [
            (pd.to_datetime(text[rows], format=pattern, utc=True, errors="coerce").dropna(), zoned)
            for zoned, rows in ((True, has_zone), (False, ~has_zone))
        ]
    except (ValueError, re.error) as error:
        raise DataError(f"time_format={pattern!r} cannot be used: {error}") from error


def are_iso(text: "pd.Series[str]") -> bool:
    """Tell whether most of the values are ISO 8601 dates."""
    return bool(2 * len(_read(text, [ISO])) > text.count())


def patterns_of(text: "pd.Series[str]") -> list[str]:
    """Infer the patterns of distinct dates, all with the same order of day, month and year.

    Raise if two orders fit and give different dates. Fall back on ISO 8601 if no pattern fits.
    """
    text = text.dropna()
    sample = text.iloc[:: 1 + len(text) // _SAMPLE]
    if are_iso(sample):
        return [ISO]
    by_order = defaultdict(list)
    for pattern in dict.fromkeys(guess for value in sample for guess in _guesses(value)):
        order = re.findall("%[dmy]", pattern.replace("%Y", "%y")) if "%m" in pattern else []
        by_order[tuple(order)].append(pattern)
    readings = [(_read(text, patterns), patterns) for patterns in by_order.values()]
    readings.sort(key=lambda reading: -len(reading[0]))
    if not readings or not len(readings[0][0]):
        return [ISO]
    (best, patterns), *others = readings
    for other, other_patterns in others:
        both = best.index.intersection(other.index)
        differing = both[best[both] != other[both]]
        # An order loses only if the other reads all that it reads, and more.
        if len(differing) and not len(both) == len(other) < len(best):
            row = differing[0]
            raise DataError(
                f"The dates can be read in two ways: {text[row]!r} is {best[row]:%d %B %Y} with "
                f"time_format={patterns[0]!r}, and {other[row]:%d %B %Y} with "
                f"time_format={other_patterns[0]!r}. Pass the one that is right."
            )
    return patterns


def _read(text: "pd.Series[str]", patterns: Sequence[str]) -> "pd.Series[pd.Timestamp]":
    """Parse each value with the first pattern that fits it, and leave out those that none fits."""
    found = pd.concat(times for pattern in patterns for times, _ in parse(text, pattern))
    return found[~found.index.duplicated()]


def _guesses(value: str) -> list[str]:
    """Return the patterns that could have produced one written date."""
    candidates = list(_UNGUESSED)
    if short := _SHORT_YEAR.match(value):
        dates = (order.replace("/", short[1]) for order in _SHORT_ORDERS)
        candidates = [date + clock for date, clock in product(dates, _CLOCKS)]
    # pandas misses times with AM or PM, or reads their hour as %H.
    elif half_day := _HALF_DAY.search(value[:80]):
        days = _guesses(value[: half_day.start()])
        candidates = [day + half_day[1] + clock for day, clock in product(days, _CLOCKS)]
    else:
        with warnings.catch_warnings(action="ignore"):
            guesses = [guess_datetime_format(value[:80], dayfirst=day) for day in (False, True)]
        if whole := [guess for guess in guesses if guess and _is_whole_date(guess)]:
            return whole
    return [p for p in candidates if pd.notna(pd.to_datetime(value, format=p, errors="coerce"))]


def _is_whole_date(pattern: str) -> bool:
    """Tell whether a guessed pattern has a year, a month and a day, and can be trusted.

    Nobody writes year, day, month. A word left in a pattern may be a zone, and AM or PM does not go
    with a 24-hour clock.
    """
    has_parts = all(re.search(part, pattern) for part in ("%Y", "%[mbB]", "%d"))
    has_parts = has_parts and not ("%p" in pattern and "%H" in pattern)
    words = re.sub("%.|T|Z$", "", pattern)
    return has_parts and not re.search("%Y.?%d.?%m", pattern) and not re.search("[A-Za-z]", words)
