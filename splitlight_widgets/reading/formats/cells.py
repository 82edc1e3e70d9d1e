"""This module turns the text cells of a file or a sheet into a table.

It finds the title rows, the header and the blank rows.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...shards.threads import in_threads
from ...units import counted
from ..columns import TIMELIKE, usual_role
from ..table import HEAD_ROWS, Fault, SourceTable, is_text

_NUMBER_OR_TIME = re.compile(r"^[+-]?\d|\d:\d\d")
_SURPLUS_REMEDY = "name every column, quote fields that hold the separator"


def from_cells(
    name: str, cells: Sequence[pa.ChunkedArray], width: int, expected_names: Collection[str]
) -> SourceTable:
    """Build a table from columns of cells, without title rows, header and blank rows.

    ``width`` is the number of fields that a row usually has. ``expected_names`` are the column
    names that the caller has mentioned, which help to recognise the header.
    """
    columns, blank_rows = _filled_rows(cells)
    head = list(zip(*(column[:HEAD_ROWS].to_pylist() for column in columns), strict=True))
    titles, named = _top([[cell for cell in row if cell] for row in head], expected_names)
    numbered = not named and _are_column_numbers(head[titles : titles + 2], width)
    first_row = titles + 1 if named or numbered else titles
    columns = [column[first_row:] for column in columns]
    if not named:
        # A separator at the end of every line makes no column.
        while width > 1 and not pc.count(columns[width - 1]).as_py():
            width -= 1
        labels = [None] * width
    else:
        # The header sets the width: under one that lacks a name, every column might be shifted.
        width = max(position for position, label in enumerate(head[titles]) if label) + 1
        labels = list(head[titles][:width])
    below = "header" if named else "data"
    notes = [f"Ignored {counted(titles, 'title row')} above the {below}."] if titles else []
    if numbered:
        notes.append("The first row only numbers the columns, so it is no event.")
    return SourceTable(
        name,
        [label or f"column_{position}" for position, label in enumerate(labels)],
        columns[:width],
        named=named,
        from_text=True,
        fault=_surplus(columns, width),
        notes=notes,
        ignored={"blank row": blank_rows},
    )


def continued(earlier: SourceTable, cells: Sequence[pa.ChunkedArray]) -> SourceTable:
    """Build the piece of a file that follows an earlier one, and has the same columns."""
    (columns, blank_rows), width = _filled_rows(cells), len(earlier.names)
    ignored = {"blank row": earlier.ignored["blank row"] + blank_rows}
    return replace(
        earlier, columns=columns[:width], fault=_surplus(columns, width), ignored=ignored
    )


def _filled_rows(cells: Sequence[pa.ChunkedArray]) -> tuple[list[pa.ChunkedArray], int]:
    """Return the trimmed columns without their blank rows, and the number of blank rows."""
    columns = in_threads(_trimmed, cells)
    if any(not column.null_count for column in columns):
        return columns, 0
    filled = reduce(pc.or_, (column.is_valid() for column in columns))
    blank_rows = len(filled) - (pc.sum(filled).as_py() or 0)
    return [column.filter(filled) if blank_rows else column for column in columns], blank_rows


def _surplus(columns: Sequence[pa.ChunkedArray], width: int) -> Fault:
    """Return the fault that marks the rows with more than ``width`` fields."""
    overlong = np.zeros(len(columns[0]), dtype=bool)
    for column in columns[width:]:
        overlong |= column.is_valid().to_numpy()
    return Fault("surplus field", overlong, _SURPLUS_REMEDY)


def _trimmed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Strip the whitespace around text cells, and turn empty cells into nulls."""
    if column.null_count == len(column) or not is_text(column):
        return column
    text = pc.ascii_trim_whitespace(column)
    empty = pc.equal(text, "")
    return pc.if_else(empty, None, text) if pc.any(empty).as_py() else text


def _top(rows: Sequence[Sequence[str]], expected_names: Collection[str]) -> tuple[int, bool]:
    """Return the number of title rows, and whether a header follows them.

    A row that could be an event is never taken for a title.
    """
    for number, cells in enumerate(rows):
        if sum(cell in expected_names or bool(usual_role(cell)) for cell in cells) >= 2:
            return number, True
        if len(cells) >= 3 and any(map(_NUMBER_OR_TIME.search, cells)):
            break
    titles = next((number for number, cells in enumerate(rows) if not _is_title(cells)), 0)
    return titles, bool(rows) and not any(map(_NUMBER_OR_TIME.search, rows[titles]))


def _are_column_numbers(rows: Sequence[Sequence[str | None]], width: int) -> bool:
    """Tell whether the first row is 0, 1, 2 and so on, and the second has a real time.

    Such a row is not an event, but the header of a frame that had no column names.
    """
    if len(rows) < 2 or list(filter(None, rows[0])) != list(map(str, range(width))):
        return False
    return any(TIMELIKE.search(cell) for cell in rows[1] if cell)


def _is_title(cells: Sequence[str]) -> bool:
    """Tell whether a row is a title: a single word, or words with at most one separator."""
    pattern = r"[^\d\s]+(\s|$)" if len(cells) == 1 else r"[^\d\s]+\s"
    return len(cells) < 3 and bool(re.match(pattern, cells[0]))
