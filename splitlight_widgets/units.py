"""These functions format numbers, durations and times for people to read."""

import math
import re
from collections.abc import Sequence
from typing import Literal

import numpy as np

Unit = Literal["count", "number", "share", "duration", "days", "time", "text"]

MINUTE, HOUR, DAY = 60, 3_600, 86_400
YEAR = 365.25 * DAY
DASH = "–"
DURATION_UNITS = (
    (YEAR, "y"),
    (DAY, "d"),
    (HOUR, "h"),
    (MINUTE, "min"),
    (1, "s"),
    (1e-3, "ms"),
    (1e-6, "µs"),
    (1e-9, "ns"),
)
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def ratio(part: float, whole: float) -> float:
    """Return ``part / whole``, or NaN rather than zero if ``whole`` is zero."""
    return part / whole if whole else math.nan


def show(value: float, unit: Unit) -> str:
    """Format a value in its unit. Durations and times are in seconds, and NaN becomes a dash."""
    if math.isnan(value):
        return DASH
    match unit:
        case "share":
            return _percent(value)
        case "duration":
            size, name = duration_unit(value)
            return f"{_number(value / size)} {name}"
        case "days":
            return f"{_number(value)} d"
        case "time":
            return instant(value)
        case _:
            return _number(value)


def duration_unit(seconds: float) -> tuple[float, str]:
    """Return the length in seconds and the name of the largest unit that fits the duration."""
    return next((unit for unit in DURATION_UNITS if abs(seconds) >= unit[0]), (1, "s"))


def instant(seconds: float) -> str:
    """Format seconds since 1970 as a UTC date and time, leaving out a time of midnight."""
    text = str(np.datetime64(math.floor(seconds), "s"))
    return text.removesuffix("T00:00:00").replace("T", " ")


def printable(text: str) -> str:
    """Replace each character that XML, and so SVG, cannot hold with a visible symbol."""
    return _NOT_XML.sub(lambda c: chr(0x2400 + ord(c[0])) if c[0] < " " else "\ufffd", text)


def listed(parts: Sequence[str]) -> str:
    """Join the parts as in "a, b and c"."""
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def telling_apart(names: Sequence[str]) -> list[str]:
    """Drop the parts, between commas, that all these names have, as protocols' names do."""
    parts = [name.split(", ") for name in names]
    shared = set.intersection(*map(set, parts)) if len(names) > 1 else set()
    shorter = [", ".join(part for part in own if part not in shared) for own in parts]
    return shorter if all(shorter) and len(set(shorter)) == len(set(names)) else list(names)


def counted(count: int, noun: str) -> str:
    """Write a count with its noun, as in "1 row" or "1,200 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _number(value: float) -> str:
    """Format a number with up to two decimals, or three significant digits if it is below 1."""
    if value == 0:
        return "0"
    decimals = 2 if abs(value) >= 1 else 2 - math.floor(math.log10(abs(value)))
    return f"{value:,.{decimals}f}".rstrip("0").rstrip(".")


def _percent(share: float) -> str:
    # Rounding must not turn "a few" into "none" or "nearly all" into "all".
    if share in (0, 1):
        return f"{share:.0%}"
    if 0 < share < 0.001:
        return f"{_number(float(f'{100 * share:.2g}'))}%"
    if 0.9999 < share < 1:
        return ">99.99%"
    return f"{share:,.2%}"
