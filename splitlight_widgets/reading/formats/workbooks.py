"""This module reads a sheet of an Excel workbook as a table of text."""

import warnings
from contextlib import closing
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import pyarrow as pa

from ...errors import DataError, quoted
from ..table import HEAD_ROWS, Hints, SourceTable
from .cells import from_cells
from .limits import require_narrow, require_unpackable_zip

_EXACT_BELOW = 2**53


def read_workbook(path: Path, hints: Hints) -> SourceTable:
    import openpyxl  # The import takes a fifth of a second, and other files do not need it.

    with ZipFile(path) as archive:
        require_unpackable_zip(path.name, archive)
    try:
        with (
            warnings.catch_warnings(action="ignore"),  # openpyxl warns about styles and the like.
            closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book,
        ):
            sheet = _chosen_sheet(path.name, book, hints.member)
            rows = []
            for row in islice(sheet.values, HEAD_ROWS if hints.head else None):
                filled = max((n + 1 for n, cell in enumerate(row) if cell is not None), default=0)
                require_narrow(path.name, filled)
                rows.append([_written(cell) for cell in row[:filled]])
    except DataError:
        raise
    except (KeyError, ValueError, SyntaxError, TypeError) as error:
        raise DataError(f"{path.name} is damaged, or is no .xlsx workbook: {error}") from error
    columns = [pa.chunked_array([cells], pa.string()) for cells in zip_longest(*rows)]
    while len(columns) > 1 and columns[0].null_count == len(rows):
        del columns[0]
    if not columns:
        return SourceTable(path.name, [], [])
    table = from_cells(path.name, columns, len(columns), hints.names)
    return table.noted(f"Read the sheet {sheet.title!r}.")


def _chosen_sheet(name: str, book: Any, member: str | None) -> Any:
    """Return the sheet that ``member`` names, or else the one that could be a log, or the first."""
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # Some programs declare too few rows.
    if member is None:
        found = list(filter(_could_be_a_log, book.worksheets))
    else:
        found = [sheet for sheet in book.worksheets if sheet.title == member]
    if len(found) > 1 or (member is not None and not found):
        raise DataError(
            f"{name} has the sheets {quoted(book.sheetnames)}. Choose one with member=."
        )
    return (found or book.worksheets)[0]


def _could_be_a_log(sheet: Any) -> bool:
    """Tell whether one of the sheet's first rows has at least three filled cells."""
    filled = (len(row) - row.count(None) for row in islice(sheet.values, HEAD_ROWS))
    return any(cells >= 3 for cells in filled)


def _written(cell: object) -> str | None:
    """Return a cell as text, with no ".0" after a whole number."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < _EXACT_BELOW:
        return str(int(cell))
    return None if cell is None else str(cell)
