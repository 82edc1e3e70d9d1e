"""Text files of separated fields.

DuckDB parses them, but its sniffer stays off: it does not know ``::``, and it takes events for
title lines, and skips them, when a later row has a field too many.
"""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa

from ...errors import DataError
from ...log.budget import require_memory
from ...shards.progress import progress
from ...shards.scratch import room_on_disk
from ..database import connect
from ..table import HEAD_ROWS, PIECE_ROWS, Hints, Table
from .cells import continued, from_cells
from .limits import require_narrow
from .text import text_blocks, whole_lines

_SEPARATORS = ("::", "\t", ";", ",", "|", " ")
_SPARE_FIELDS = 3
_STREAMING_MEMORY = "256MB"
_MEMORY_PER_BYTE = 2.5  # the least that a file's text takes once it is in columns


def read_delimited(path: Path, hints: Hints) -> Iterator[Table]:
    import duckdb

    settings = {"memory_limit": _STREAMING_MEMORY} if hints.in_pieces else {}
    with TemporaryDirectory() as scratch, connect(**settings) as database:
        copy = Path(scratch) / "log.csv"
        head, quotes = _copy_as_utf8(path, copy, hints)
        separator, width = _separator_and_width(head if hints.quoted else head.replace('"', ""))
        require_narrow(path.name, width)
        if not hints.in_pieces:
            require_memory(path.name, _MEMORY_PER_BYTE * copy.stat().st_size)
        quote = '"' if hints.quoted else ""
        try:
            fields = database.read_csv(
                str(copy),
                auto_detect=False,
                header=False,
                delimiter=separator,
                quotechar=quote,
                escapechar=quote,
                columns={f"field{n}": "VARCHAR" for n in range(width + _SPARE_FIELDS)},
                null_padding=True,
                parallel=not quotes,  # padding and quoted line breaks need a single reader
            )
            if not hints.in_pieces:
                yield from_cells(path.name, fields.to_arrow_table().columns, width, hints.names)
                return
            batches = fields.to_arrow_reader(PIECE_ROWS)
            pieces = (pa.table(batch).columns for batch in batches)
            cells = next(pieces, batches.schema.empty_table().columns)
            yield (table := from_cells(path.name, cells, width, hints.names))
            for cells in pieces:
                yield (table := continued(table, cells))
        except (duckdb.Error, OSError) as error:
            cause = " ".join(str(error).partition("Possible")[0].split())[:400]
            raise DataError(
                f"{path.name} is not a regular table: look for a stray quote or separator. {cause}"
            ) from error


def _copy_as_utf8(path: Path, copy: Path, hints: Hints) -> tuple[str, int]:
    """Returns the text's beginning, and how many quotes it holds."""
    head, quotes = "", 0
    with copy.open("w", encoding="utf-8", newline="") as out, progress() as say:
        for block in whole_lines(text_blocks(path, hints.encoding), path.name):
            head, quotes = head or block, quotes + hints.quoted * block.count('"')
            with room_on_disk():
                out.write(block)
            if hints.in_pieces:
                say(f"Decoding {path.name}: {out.tell() // 10**8 / 10:,} GB", None)
            if hints.head and not quotes % 2:
                break
    return head, quotes


def _separator_and_width(head: str) -> tuple[str, int]:
    """The separator that cuts the most lines into the same number of fields."""
    lines = re.sub(r'"[^"]*"', "", head).split("\n")[:HEAD_ROWS]
    shapes = Counter(
        (separator, line.count(separator) + 1)
        for separator in _SEPARATORS
        for line in lines
        if separator in line
    )
    # Spaces also stand in dates and titles, so they count only where nothing else separates.
    return max(shapes, key=lambda s: (s[1] > 2 and s[0] != " ", shapes[s]), default=(",", 1))
