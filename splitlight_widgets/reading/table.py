"""A source's columns before any of them has a meaning."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Literal

import numpy as np
import pyarrow as pa

from ..arrays import Ints, Mask
from ..units import counted

Column = str | int
Chosen = Mapping[str, Column | Literal[False] | None]  # by role; False if there is none

HEAD_ROWS = 50
PIECE_ROWS = 1 << 16


@dataclass(frozen=True)
class Hints:
    """What is known about a source before it is opened.

    With ``head``, a few rows are enough. With ``in_pieces``, a file comes as several tables.
    ``history``, ``lists`` and ``padding`` are the keywords of :func:`read`.
    """

    chosen: Chosen = field(default_factory=dict)
    layout: str | None = None
    encoding: str = "utf-8-sig"
    member: str | None = None
    usual_members: Sequence[str] = ()
    quoted: bool | None = None  # unless the caller says, quotes count but are distrusted
    python_lines: bool = False
    head: bool = False
    in_pieces: bool = False
    history: Column | bool | None = None
    lists: str | Literal[False] | None = None
    padding: object = None
    other_names: Sequence[str] = ()  # The caller expects these columns too.

    @property
    def names(self) -> list[str]:
        named = (*self.chosen.values(), self.history, *self.other_names)
        return [column for column in named if isinstance(column, str)]


@dataclass(frozen=True)
class Fault:
    reason: str
    rows: Mask
    remedy: str


@dataclass(frozen=True)
class SourceTable:
    """A source, one of its files (``part``), or a piece of either.

    ``parts`` lists the first row and the name of each file, if there are several. ``numbers``
    are the rows' places in the source, unless that is their place here; -1 if it has no order.
    ``ignored`` counts, by kind, what was in the file so far but is no row of the table.
    """

    source: str
    names: list[str]
    columns: list[pa.ChunkedArray]
    named: bool = True
    from_text: bool = False
    fault: Fault | None = None
    notes: list[str] = field(default_factory=list)
    parts: Sequence[tuple[int, str]] = ()
    from_records: bool = False
    part: str = ""
    source_notes: Sequence[str] = ()  # about the folder that a part is in
    numbers: Ints | None = None
    times_file: bool = False  # time= named a second file, whose times are now a column
    ignored: Mapping[str, int] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def noted(self, *notes: str) -> "SourceTable":
        return replace(self, notes=[*self.notes, *notes])

    @property
    def remarks(self) -> list[str]:
        counts = self.ignored.items()
        return [*self.notes, *(f"Ignored {counted(n, kind)}." for kind, n in counts if n)]

    def take(self, rows: Ints) -> "SourceTable":
        """A copy, which does not keep the other rows in memory."""
        return replace(
            self,
            columns=[column.take(rows) for column in self.columns],
            fault=self.fault and replace(self.fault, rows=self.fault.rows[rows]),
            numbers=self.numbers_of(rows),
        )

    def numbers_of(self, rows: Ints) -> Ints:
        return rows if self.numbers is None else self.numbers[rows]

    def describe_row(self, row: int) -> str:
        cells = (column[row].as_py() for column in self.columns[:8])
        shown = ", ".join("(empty)" if cell is None else str(cell)[:40] for cell in cells)
        number = row if self.numbers is None else int(self.numbers[row])
        if number < 0:
            return f"the row ({shown})"
        if not self.parts:
            return f"data row {number + 1:,} ({shown})"
        first, name = self.parts[bisect_right(self.parts, number, key=lambda part: part[0]) - 1]
        return f"data row {number - first + 1:,} of {name} ({shown})"


def spread(column: pa.ChunkedArray, count: int) -> pa.ChunkedArray:
    """At most ``count`` values, from all over the column."""
    if len(column) <= count:
        return column
    step = -(-len(column) // count)  # chunk by chunk, or Arrow would first join them all
    starts = accumulate(map(len, column.chunks), initial=0)
    pairs = zip(column.chunks, starts, strict=False)
    taken = [chunk.take(np.arange(-start % step, len(chunk), step)) for chunk, start in pairs]
    return pa.chunked_array(taken, column.type)


def is_text(column: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def stacked_tables(tables: Sequence[SourceTable]) -> SourceTable:
    """Tables with the same columns as one, without a copy. The last one's notes are the latest."""
    columns = [
        pa.chunked_array([chunk for part in parts for chunk in part.chunks], parts[0].type)
        for parts in zip(*(table.columns for table in tables), strict=True)
    ]
    numbered = [table.numbers for table in tables if table.numbers is not None]
    numbers = np.concatenate(numbered) if numbered else None
    return replace(tables[-1], columns=columns, fault=stacked_fault(tables), numbers=numbers)


def stacked_fault(tables: Sequence[SourceTable]) -> Fault | None:
    found = next((each.fault for each in tables if each.fault and each.fault.rows.any()), None)
    if found is None:
        return None
    rows = [each.fault.rows if each.fault else np.zeros(len(each), dtype=bool) for each in tables]
    return replace(found, rows=np.concatenate(rows))
