"""This module infers how a column writes its times, and parses them."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import LATEST, Ints, Mask
from ...errors import DataError
from ...log.dictionaries import dictionary_encoded
from ...log.ticks import NANOS, TICKS_PER_SECOND, NumberUnit, Times, TimeUnit
from ..database import connect
from ..table import spread
from . import date_patterns

SAMPLE_ROWS = 20_000

_UNIT_WORDS = {"s": "seconds", "ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}
_YEAR_1, _YEAR_10000 = -62_135_596_800, 253_402_300_800
# As seconds this is the year 5138, and as milliseconds 1973: no real log is near either.
_LARGEST_SECONDS = 10**11
_EXCEL_1970, _EXCEL_1990, _EXCEL_2050 = 25_569, 32_874, 54_789
_DIGIT_DATES = {8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_GROUPED = r"^[0-9]{1,3}((,[0-9]{3}){2,}|(\.[0-9]{3}){2,}|([ '\x{a0}\x{202f}][0-9]{3})+)$"


@dataclass(frozen=True)
class TimeFormat:
    """A time format is decided once for a source, so that all its pieces are read alike.

    Numbers have a ``unit``. Text, and numbers such as 20240131, have ``patterns``. A column of
    timestamps needs neither. ``grouped`` numbers have thousands separators or a decimal comma.
    """

    unit: NumberUnit | None = None
    patterns: tuple[str, ...] = ()
    numeric: bool = False
    grouped: bool = False

    @classmethod
    def of(
        cls,
        column: pa.ChunkedArray,
        unit: NumberUnit | None,
        time_format: str | None,
        from_text: bool = False,
    ) -> "TimeFormat":
        """Infer a column's format from its type, the caller's keywords and its values."""
        kind = column.type
        if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
            return cls()
        if time_format is not None:
            return cls(patterns=(time_format,))
        numbers = cls(unit, numeric=True)
        if not _holds_numbers(kind):
            text = column.cast(pa.string())
            if not _mostly_numbers(text):
                if not _mostly_numbers(_plain_numbers(text[:1000])):
                    if date_patterns.are_iso(spread(text, 1000).to_pandas().astype("string")):
                        return cls(patterns=(date_patterns.ISO,))
                    distinct = pc.unique(text).to_pandas().astype("string")
                    return cls(patterns=tuple(date_patterns.patterns_of(distinct)))
                numbers = replace(numbers, grouped=True)
        if unit is None and (from_text or not _holds_numbers(kind)):
            numbers._require_no_spreadsheet_days(column)
        return numbers if unit else numbers._by_size(column)

    @property
    def meaning(self) -> str:
        """Describe the format in words that complete the sentence "Times are ..."."""
        if self.patterns:
            return "dates written as " + " or ".join(self.patterns).replace(
                date_patterns.ISO, "ISO 8601"
            )
        if self.unit == "excel":
            return "a spreadsheet's days"
        return f"{_UNIT_WORDS[self.unit]} since 1970" if self.unit else "dates and times"

    @property
    def is_local(self) -> bool:
        """Tell whether the times may lack a zone. Numbers since 1970 cannot."""
        return self.unit in (None, "excel")

    def read(self, column: pa.ChunkedArray) -> Times:
        if not self.numeric and not self.patterns:
            local = np.full(len(column), getattr(column.type, "tz", None) is None)
            return replace(_from_timestamps(column), local=local)
        if not self.numeric:
            return _from_text(column.cast(pa.string()), self.patterns)
        whole, billionths, readable = self._split(column)
        if self.unit is None:
            digits = pa.array(whole, mask=~readable | (billionths != 0))
            return _from_text(pa.chunked_array([digits]).cast(pa.string()), self.patterns)
        if self.unit == "excel":  # A spreadsheet keeps its times to the millisecond.
            days = whole.clip(-(10**9), 10**9) - _EXCEL_1970
            ticks = days * 86_400_000 + (billionths * 864 + 5_000) // 10_000
            return replace(_from_ticks(ticks, 0, readable, "ms"), local=readable)
        return _from_ticks(whole, billionths, readable, self.unit)

    def as_they_are(self, column: pa.ChunkedArray) -> tuple[Ints, int] | None:
        """Return the column's values as ticks and their number per second, if it needs no parsing.

        That is the usual case: integers or timestamps that are all present and in range. Otherwise
        return None.
        """
        stamps = pa.types.is_timestamp(column.type)
        unit = column.type.unit if stamps else self.unit
        if unit not in TICKS_PER_SECOND or column.null_count or not len(column):
            return None
        if not (stamps or pa.types.is_signed_integer(column.type)):
            return None
        ticks, per_second = column.cast(pa.int64()).to_numpy(), TICKS_PER_SECOND[unit]
        first, last = (int(end) // per_second for end in (ticks.min(), ticks.max()))
        return (ticks, per_second) if first >= _YEAR_1 and last < _YEAR_10000 else None

    def _split(self, column: pa.ChunkedArray) -> tuple[Ints, Ints, Mask]:
        """Return the numbers' whole parts, their billionths and a mask of the readable ones."""
        if pa.types.is_floating(column.type):
            return _split_floats(column)
        if not _holds_numbers(column.type):
            column = column.cast(pa.string())
        return _split_exactly(_plain_numbers(column) if self.grouped else column)

    def _require_no_spreadsheet_days(self, text: pa.ChunkedArray) -> None:
        """Raise if the numbers could be a spreadsheet's day numbers between 1990 and 2050."""
        whole, _, readable = self._split(text[:1000])
        some = whole[readable]
        if not len(some) or some.min() < _EXCEL_1990 or some.max() >= _EXCEL_2050:
            return
        if self._split(text)[0].max() < _EXCEL_2050:
            raise DataError(
                f"Times such as {some[0]} could be a spreadsheet's day numbers, or seconds. "
                "Say which with unit='excel' or unit='s'."
            )

    def _by_size(self, column: pa.ChunkedArray) -> "TimeFormat":
        """Infer from the median number whether these are dates like 20240131, or else the unit."""
        sample = spread(column, SAMPLE_ROWS)
        whole, billionths, readable = self._split(sample)
        known = whole[readable & (whole != 0)]
        if not len(known):  # Nearly all values are placeholders, so search for the few others.
            known = (everything := self._split(column)[0])[everything != 0]
        typical = abs(float(np.median(known))) if len(known) else 1.0
        digits = math.floor(math.log10(max(typical, 1))) + 1
        if digits in _DIGIT_DATES and 1970 <= typical // 10 ** (digits - 4) < 2100:
            dated = replace(self, patterns=(_DIGIT_DATES[digits],))
            if 2 * dated.read(sample).readable.sum() > readable.sum() and not billionths.any():
                return dated
        fitting = (u for u, n in TICKS_PER_SECOND.items() if typical < _LARGEST_SECONDS * n)
        return replace(self, unit=next(fitting, "ns"))


def parse_times(column: pa.ChunkedArray, unit: NumberUnit | None, time_format: str | None) -> Times:
    return TimeFormat.of(column, unit, time_format).read(column)


def _holds_numbers(kind: pa.DataType) -> bool:
    return bool(
        pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_decimal(kind)
    )


def _mostly_numbers(column: pa.ChunkedArray) -> bool:
    sample = spread(column.drop_null(), 1000)
    numbers = pc.match_substring_regex(sample, r"^[+-]?[0-9]*\.?[0-9]+\.?([eE][+-]?[0-9]+)?$")
    return bool(2 * (pc.sum(numbers).as_py() or 0) >= len(sample))


def _plain_numbers(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """Remove thousands separators, and turn a decimal comma into a point.

    A value such as "1,234" could have either, so it is left as it is.
    """
    ungrouped = pc.replace_substring_regex(text, r"[^0-9]([0-9]{3})", r"\1")
    whole = pc.match_substring_regex(text, _GROUPED)
    pointed = pc.replace_substring_regex(
        text, r"^(-?[0-9]{4,}|[0-9]),([0-9]+([eE][+-]?[0-9]+)?)$", r"\1.\2"
    )
    unclear = pc.match_substring_regex(text, r"^[0-9],[0-9]{3}$")
    return pc.if_else(whole, ungrouped, pc.if_else(unclear, text, pointed))


def _split_exactly(column: pa.ChunkedArray) -> tuple[Ints, Ints, Mask]:
    """Return whole parts, billionths and a mask of readable values, without rounding to floats."""
    try:
        whole = column.cast(pa.int64())
    except pa.ArrowInvalid:
        with connect() as database:
            parts = (
                database.from_arrow(pa.table({"text": column}))
                .select("TRY_CAST(text AS DECIMAL(38, 9)) AS number")
                .select("TRY_CAST(floor(number) AS BIGINT), (number - floor(number)) * 1000000000")
                .to_arrow_table()
            )
        whole, billionths = parts[0], _filled(parts[1].cast(pa.int64()))
    else:
        billionths = np.zeros(len(whole), dtype=np.int64)
    return _filled(whole), billionths, whole.is_valid().to_numpy()


def _split_floats(column: pa.ChunkedArray) -> tuple[Ints, Ints, Mask]:
    values = column.cast(pa.float64()).to_numpy()
    readable = np.abs(values) < LATEST
    values = np.where(readable, values, 0)
    whole = np.floor(values)
    # Digits past the float's own precision are noise from its binary form.
    digits = np.floor(-np.log10(np.spacing(np.abs(values).clip(min=1)))).clip(0, 9)
    billionths = np.round((values - whole) * 10**digits) * 10 ** (9 - digits)
    return whole.astype(np.int64), billionths.astype(np.int64), readable


def _from_text(column: pa.ChunkedArray, patterns: tuple[str, ...]) -> Times:
    """Parse dates with the patterns, each distinct text once, unless Arrow can parse them all."""
    for zone in (None, "UTC") if patterns == (date_patterns.ISO,) else ():
        with suppress(pa.ArrowInvalid):
            # The first rows are tried alone, because failing on the whole column takes long.
            column[:100].cast(kind := pa.timestamp("us", zone))
            times = _from_timestamps(column.cast(kind))
            return replace(times, local=np.full(len(column), zone is None))
    encoded = dictionary_encoded(column)
    text = encoded.dictionary.to_pandas().astype("string")
    seconds, nanos = np.zeros((2, len(text)), dtype=np.int64)
    readable, local = np.zeros((2, len(text)), dtype=bool)
    for each in patterns:
        for parsed, zoned in date_patterns.parse(text[~readable], each):
            found, at = _from_timestamps(pa.chunked_array([pa.array(parsed)])), parsed.index
            seconds[at], nanos[at], readable[at] = found.seconds, found.nanos, found.readable
            local[at] = not zoned
    rows = encoded.indices.to_numpy()
    return Times(seconds[rows], nanos[rows], readable[rows], local[rows])


def _from_timestamps(column: pa.ChunkedArray) -> Times:
    if pa.types.is_date(column.type):
        column = column.cast(pa.timestamp("ms"))
    ticks = _filled(column.cast(pa.int64()))
    readable = column.is_valid().to_numpy()
    return _from_ticks(ticks, 0, readable, column.type.unit)


def _from_ticks(whole: Ints, part: Ints | int, readable: Mask, unit: TimeUnit) -> Times:
    """Convert whole units and their billionths to times. Only years 1 to 9999 are readable."""
    per_second = TICKS_PER_SECOND[unit]
    seconds = whole // per_second
    rest = whole - seconds * per_second
    readable = readable & (seconds >= _YEAR_1) & (seconds < _YEAR_10000)
    nanos = np.add(rest * (NANOS // per_second), part // per_second)
    return Times(seconds * readable, nanos * readable, readable)


def _filled(column: pa.ChunkedArray) -> Ints:
    values: Ints = column.fill_null(0).to_numpy()
    return values
