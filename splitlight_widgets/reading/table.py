"""A source table holds a source's columns before any of them has been given a role."""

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
# This maps each role to the column chosen for it, or to False if no column has that role.
Chosen = Mapping[str, Column | Literal[False] | None]

HEAD_ROWS = 50
PIECE_ROWS = 1 << 16


@dataclass(frozen=True)
class Hints:
    """Hints hold what is known about a source before it is opened.

    With ``head``, the first few rows are enough. With ``in_pieces``, a file is returned as several
    tables. ``usual_members`` names the files to look for in a folder or an archive. With
    ``python_lines``, a line of a JSON file may be a Python literal. ``history``, ``lists`` and
    ``padding`` are the keywords of :func:`read`.
    """

    chosen: Chosen = field(default_factory=dict)
    layout: str | None = None
    encoding: str = "utf-8-sig"
    member: str | None = None
    usual_members: Sequence[str] = ()
    # If this is None, quotes enclose fields, but the result is checked for stray quotes.
    quoted: bool | None = None
    python_lines: bool = False
    head: bool = False
    in_pieces: bool = False
    history: Column | bool | None = None
    lists: str | Literal[False] | None = None
    padding: object = None
    other_names: Sequence[str] = ()  # The caller expects these columns too.

    @property
    def names(self) -> list[str]:
        """Return the column names that the caller has mentioned."""
        named = (*self.chosen.values(), self.history, *self.other_names)
        return [column for column in named if isinstance(column, str)]


@dataclass(frozen=True)
class Fault:
    """A fault marks the rows that are malformed in the file itself, with a reason and a remedy."""

    reason: str
    rows: Mask
    remedy: str


@dataclass(frozen=True)
class SourceTable:
    """This table holds a whole source, one of its files (``part``), or a piece of either.

    ``named`` is False if there was no header. ``parts`` lists the first row and the name of each
    file, if there are several. ``numbers`` has each row's position in the source, or -1 if the
    source has no row order; it is None if the positions are the same as in this table. ``ignored``
    counts, by kind, what the file has held so far that is not a row of the table.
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
    source_notes: Sequence[str] = ()  # These are about the folder or archive that a part is in.
    numbers: Ints | None = None
    times_file: bool = False  # This is True if the times came from a second file, named by time=.
    ignored: Mapping[str, int] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def noted(self, *notes: str) -> "SourceTable":
        return replace(self, notes=[*self.notes, *notes])

    @property
    def remarks(self) -> list[str]:
        """Return the notes, followed by a sentence for each kind of thing that was ignored."""
        counts = self.ignored.items()
        return [*self.notes, *(f"Ignored {counted(n, kind)}." for kind, n in counts if n)]

    def take(self, rows: Ints) -> "SourceTable":
        """Return a copy of these rows, which does not keep the other rows in memory."""
        return replace(
            self,
            columns=[column.take(rows) for column in self.columns],
            fault=self.fault and replace(self.fault, rows=self.fault.rows[rows]),
            numbers=self.numbers_of(rows),
        )

    def numbers_of(self, rows: Ints) -> Ints:
        """Return the positions that these rows have in the source."""
        return rows if self.numbers is None else self.numbers[rows]

    def describe_row(self, row: int) -> str:
        """Describe a row for an error message, by its number, its file and its first cells."""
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
    """Return at most ``count`` values, evenly spaced over the column."""
    if len(column) <= count:
        return column
    # The values are taken chunk by chunk, because Arrow would otherwise first join all chunks.
    step = -(-len(column) // count)
    starts = accumulate(map(len, column.chunks), initial=0)
    pairs = zip(column.chunks, starts, strict=False)
    taken = [chunk.take(np.arange(-start % step, len(chunk), step)) for chunk, start in pairs]
    return pa.chunked_array(taken, column.type)


def is_text(column: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def stacked_tables(tables: Sequence[SourceTable]) -> SourceTable:
    """Stack tables with the same columns into one, without copying the columns.

    The result has the notes of the last table, since those are the most recent.
    """
    columns = [
        pa.chunked_array([chunk for part in parts for chunk in part.chunks], parts[0].type)
        for parts in zip(*(table.columns for table in tables), strict=True)
    ]
    numbered = [table.numbers for table in tables if table.numbers is not None]
    numbers = np.concatenate(numbered) if numbered else None
    return replace(tables[-1], columns=columns, fault=stacked_fault(tables), numbers=numbers)


def stacked_fault(tables: Sequence[SourceTable]) -> Fault | None:
    """Return one fault that covers the rows of all the tables, or None if no row is faulty."""
    found = next((each.fault for each in tables if each.fault and each.fault.rows.any()), None)
    if found is None:
        return None
    rows = [each.fault.rows if each.fault else np.zeros(len(each), dtype=bool) for each in tables]
    return replace(found, rows=np.concatenate(rows))
