"""This module parses the dates and durations that a user passes as arguments."""

import math
from datetime import date, timedelta
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ...errors import DataError
from ...log.ticks import to_datetimes
from . import date_patterns
from .time_parsing import parse_times

DateLike = str | float | date | np.datetime64
Duration = float | str | timedelta


def to_timestamp(moment: DateLike, keyword: str) -> pd.Timestamp:
    """Convert ISO text, a date object or a number since 1970 to a UTC timestamp."""
    value: Any = moment.item() if isinstance(moment, np.number) else moment
    if isinstance(value, Real):
        times = parse_times(pa.chunked_array([[value]]), None, None)
    else:
        # The ISO pattern is forced, so that "2023" is a year and not a number of seconds.
        times = parse_times(pa.chunked_array([[str(value)]]), None, date_patterns.ISO)
    if not times.readable[0]:
        raise DataError(f"{keyword}={moment!r} is not a date. Write it like '2014-05-31 18:00'.")
    return to_datetimes(*times.ticks(times.readable))[0]


def to_seconds(duration: Duration, keyword: str) -> float:
    """Convert a number of seconds, a timedelta or text such as ``"30min"`` to seconds."""
    value: Any = duration
    try:
        # pandas would read a bare "30" as nanoseconds.
        has_unit = isinstance(value, timedelta | np.timedelta64) or str(value)[-1:].isalpha()
        seconds = pd.Timedelta(value).total_seconds() if has_unit else float(value)
    except (ValueError, TypeError, OverflowError):
        seconds = math.nan
    if not seconds >= 0:
        raise DataError(f"{keyword}={duration!r} is not a duration. Give seconds, or '30min'.")
    return seconds
