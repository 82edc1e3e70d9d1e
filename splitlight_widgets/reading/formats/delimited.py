"""This module reads text files of separated fields, such as CSV.

DuckDB parses the files that are not regular, but its sniffer stays off. The sniffer does not know
``::``, and when a later row has a field too many, it takes events for title lines and skips them.
"""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.compute as pc

from ...errors import DataError
from ...log.budget import require_memory
from ...shards.progress import progress
from ...shards.scratch import room_on_disk
from ..columns import find_roles
from ..database import connect
from ..table import HEAD_ROWS, PIECE_ROWS, Hints, SourceTable
from . import sequences
from .cells import continued, from_cells
from .limits import LINE_CHARACTERS, require_narrow
from .regular import typed_fields, typed_if_regular
from .text import text_blocks, whole_lines

_SEPARATORS = ("::", "\t", ";", ",", "|", " ")
_SPARE_FIELDS = 3
_PADDING = re.compile(r"(?m)^ +| +$| +(?= )")
_NO_QUOTES = "If quotes are plain text in this file, pass quoted=False."
_MEMORY_PER_BYTE = 2.5  # A file's text takes at least this much memory once it is in columns.


def read_delimited(path: Path, hints: Hints) -> Iterator[SourceTable]:
    head = _head(path, hints)
    separator, width = _separator_and_width(
        head.replace('"', "") if hints.quoted is False else head
    )
    if between := sequences.separator_of(head, separator, hints):
        return sequences.read_sequences(path, between, hints)
    if separator == " " and (aligned := _aligned_width(head)):
        return _as_text(path, separator, aligned, hints, aligned=True)
    require_narrow(path.name, width)
    typed = typed_fields(path, head, separator, width, hints)
    return typed_if_regular(typed, _as_text(path, separator, width, hints), hints)


def lists_sequences(path: Path, encoding: str | None) -> bool:
    """Tell whether the file has a line per user."""
    hints = Hints(encoding=encoding or Hints.encoding)
    head = _head(path, hints)
    return bool(sequences.separator_of(head, _separator_and_width(head)[0], hints))


def _head(path: Path, hints: Hints) -> str:
    """Return the first block of whole lines in the file."""
    return next(whole_lines(text_blocks(path, hints.encoding), path.name), "")


def _as_text(
    path: Path, separator: str, width: int, hints: Hints, aligned: bool = False
) -> Iterator[SourceTable]:
    """Parse a UTF-8 copy of the file with DuckDB, and yield tables whose fields are all text.

    A few spare columns catch the rows that have more than ``width`` fields.
    """
    import duckdb

    with TemporaryDirectory() as scratch, connect(streaming=hints.in_pieces) as database:
        copy = Path(scratch) / "log.csv"
        quotes = _copy_as_utf8(path, copy, hints, aligned)
        if not hints.in_pieces:
            require_memory(path.name, _MEMORY_PER_BYTE * copy.stat().st_size)
        quote = "" if hints.quoted is False else '"'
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
                max_line_size=4 * LINE_CHARACTERS + 1,  # This limit is in bytes.
                parallel=not quotes,  # Null padding with quoted line breaks needs a single reader.
            )
            if hints.in_pieces:
                batches = fields.to_arrow_reader(PIECE_ROWS)
                pieces = (pa.table(batch).columns for batch in batches)
                cells = next(pieces, None) or batches.schema.empty_table().columns
            else:
                cells = fields.to_arrow_table().columns
            table = from_cells(path.name, cells, width, hints.names)
            while True:
                yield _without_swallowed_rows(table, separator, hints) if quotes else table
                if not hints.in_pieces or (cells := next(pieces, None)) is None:
                    return
                table = continued(table, cells)
        except (duckdb.Error, OSError) as error:
            cause = " ".join(str(error).partition("Possible")[0].split())[:400]
            raise DataError(
                f"{path.name} is not a regular table: look for a stray quote or separator. "
                f"{f'{_NO_QUOTES} ' if quotes else ''}{cause}"
            ) from error


def _copy_as_utf8(path: Path, copy: Path, hints: Hints, aligned: bool) -> int:
    """Copy the file as UTF-8, and return its number of quotes, or 0 if quotes are plain text.

    If the columns are ``aligned``, the spaces that pad them are removed.
    """
    quotes = 0
    with copy.open("w", encoding="utf-8", newline="") as out, progress() as say:
        for number, block in enumerate(whole_lines(text_blocks(path, hints.encoding), path.name)):
            quotes += 0 if hints.quoted is False else block.count('"')
            with room_on_disk():
                out.write(_PADDING.sub("", block) if aligned else block)
            if number:
                say(f"Decoding {path.name}: {out.tell() // 10**6:,} MB", None)
            if hints.head and not quotes % 2:
                break
    return quotes


def _without_swallowed_rows(table: SourceTable, separator: str, hints: Hints) -> SourceTable:
    """Return the table, or raise if a field seems to hold several rows.

    Two stray quotes make one field of all the rows between them.
    """
    roles = find_roles(table, hints.chosen)[0] if len(table) and not hints.layout else {}
    # A swallowed row shows by a tab, or by a time after a separator. Both are rare in prose.
    gap = re.escape(separator)
    row = gap if separator == "\t" else rf"{gap}(\d{{9,}}|\d{{4}}-\d\d-\d\d[T ])"
    for position, column in enumerate(table.columns):
        is_id = position in (roles.get("user"), roles.get("item"))
        if not is_id and hints.quoted:
            continue
        spans = pc.match_substring_regex(column, "\n" if is_id else f"(?s)\n.*{row}")
        if (first := pc.index(spans, True).as_py()) >= 0:
            way_out = "" if is_id else " If it really is one field, pass quoted=True."
            raise DataError(
                f"In {table.source}, a stray quote seems to run several rows into one field of "
                f"{table.names[position]!r}: {column[first].as_py()[:60]!r}. {_NO_QUOTES}{way_out}"
            )
    return table


def _aligned_width(head: str) -> int:
    """Return the number of columns if runs of spaces line them up, or else 0."""
    lines = head.split("\n")[:HEAD_ROWS]
    widths = {len(line.split()) for line in lines if line.strip()}
    is_padded = any("  " in line or line.startswith(" ") for line in lines)
    return widths.pop() if len(widths) == 1 and is_padded and '"' not in head else 0


def _separator_and_width(head: str) -> tuple[str, int]:
    """Return the separator that cuts the most lines into equally many fields, and that number."""
    lines = re.sub(r'"[^"]*"', "", head).split("\n")[:HEAD_ROWS]
    shapes = Counter(
        (separator, line.count(separator) + 1)
        for separator in _SEPARATORS
        for line in lines
        if separator in line
    )
    # Spaces also stand in dates and titles, so they count only where nothing else separates.
    return max(shapes, key=lambda s: (s[1] > 2 and s[0] != " ", shapes[s]), default=(",", 1))
