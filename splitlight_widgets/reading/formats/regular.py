"""This module parses regular text files straight into typed columns.

A file is regular if all its lines have the fields and types of the first few, as most files do. The
others are read as text, which makes it possible to say what is wrong with which row.
"""

import codecs
import glob
import io
import json
import re
import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from ...log.budget import require_memory
from ...shards.progress import progress
from ...shards.threads import cores, in_threads
from ..columns import all_like, usual_role
from ..database import connect
from ..table import HEAD_ROWS, PIECE_ROWS, Hints, SourceTable, stacked_tables
from . import limits
from .cells import continued, from_cells
from .text import byte_blocks

Result = TypeVar("Result")

BLOCKS_A_PIECE = 4

# This matches the integers that lose nothing as numbers, unlike "007".
_INTEGER = r"(?:0|-?[1-9][0-9]{0,14})"
_JSON_TYPES = {int: "BIGINT", float: "DOUBLE", str: "VARCHAR", bool: "VARCHAR"}
_JSON_VALUES = {
    "BIGINT": _INTEGER,
    "DOUBLE": rf"{_INTEGER}(?:\.[0-9]+)?",
    "VARCHAR": r'"(?:[^"\\\n]|\\.)*"|true|false',
}
_MOST_FIELDS = 50
_JSON_MEMORY_PER_BYTE = 0.3
_HEADROOM = 200 * 10**6


# This error signals that a file is not regular, and has to be read as text instead.
class IrregularError(Exception):
    pass


def typed_if_regular(
    typed: Iterator[SourceTable], as_text: Iterator[SourceTable], hints: Hints
) -> Iterator[SourceTable]:
    """Yield the tables of ``typed``, and let ``as_text`` take over where that gives up.

    Both give the same rows, so the rows that were already yielded are skipped.
    """
    given = 0
    try:
        if hints.head or hints.encoding != Hints.encoding:
            raise IrregularError
        if not hints.in_pieces:
            yield stacked_tables(list(typed))
            return
        for piece in typed:
            given += len(piece)
            yield piece
        return
    except (IrregularError, pa.ArrowInvalid):
        pass
    for piece in as_text:
        skipped, given = min(given, len(piece)), max(0, given - len(piece))
        yield piece.take(np.arange(skipped, len(piece))) if skipped else piece


def typed_fields(
    path: Path, head: str, separator: str, width: int, hints: Hints
) -> Iterator[SourceTable]:
    """Parse a delimited file into typed tables, or raise ``IrregularError``.

    Columns that begin with integers must hold nothing else. The other columns stay text.
    """
    lines = "\n".join(head.rstrip("\n").split("\n", HEAD_ROWS + 1)[: HEAD_ROWS + 1]) + "\n"
    quoted = hints.quoted is not False
    cells = _field_parser(separator, [False] * width, quoted)(lines.encode())
    model = from_cells(path.name, cells.columns, width, hints.names)
    if model.notes or len(model.names) != width:
        raise IrregularError
    whole = [all_like(c, re.compile(f"^{_INTEGER}$")) and not c.null_count for c in model.columns]
    parse = _field_parser(separator, whole, quoted)
    batches = _in_threads(parse, _line_blocks(path, int(model.named), []), hints)
    table = replace(model, ignored={"blank row": 0})
    for cells in _watched(path, map(pa.concat_tables, batches), hints):
        table = replace(continued(table, cells.columns), fault=None)
        yield table


def _field_parser(separator: str, whole: list[bool], quoted: bool) -> Callable[[bytes], pa.Table]:
    """Return a function that checks and parses a block. ``whole`` marks the integer columns."""
    # Arrow's separator is one character, so between the two of "::" it sees an empty field.
    names = [str(n) for n in range((len(whole) - 1) * len(separator) + 1)]
    filled = names[:: len(separator)]
    types = [pa.int64() if is_whole else pa.string() for is_whole in whole]
    # Integers have no quotes, and looking for quotes takes time.
    quoted = quoted and not all(whole)
    options = (
        csv.ReadOptions(column_names=names, use_threads=False, block_size=1 << 23),
        csv.ParseOptions(delimiter=separator[0], quote_char='"' if quoted else False),
        csv.ConvertOptions(
            column_types=dict(zip(filled, types, strict=True)),
            include_columns=filled,
            null_values=[],
        ),
    )
    text = rf"[^{separator[0]}\r\n]*"
    if quoted:
        text = rf'(?:[^"{separator[0]}\r\n]*|(?:"[^"\r\n]*")+)'
    line = re.escape(separator).join(_INTEGER if is_whole else text for is_whole in whole)

    def parse(block: bytes) -> pa.Table:
        _require_lines(line, block)
        return csv.read_csv(pa.BufferReader(block), *options)

    return parse


def _require_lines(pattern: str, block: bytes) -> None:
    """Raise ``IrregularError`` unless every line of the block matches the pattern.

    A parser alone would silently accept a stray quote, drop a leading zero or round a number.
    """
    cell = pa.array([block], pa.binary())
    if not pc.match_substring_regex(cell, rf"\A(?:{pattern}\r?\n)*\z")[0].as_py():
        raise IrregularError


def typed_records(path: Path, head: str, hints: Hints) -> Iterator[SourceTable]:
    """Parse JSON lines into typed tables with DuckDB, which is the fastest at this.

    Raise ``IrregularError`` unless all lines are flat objects with the fields and types of the
    first few.
    """
    import duckdb

    types, blank = _field_types(head.split("\n")[:-1][:HEAD_ROWS], hints), [0]
    field = "|".join(f'"{name}" *: *(?:{_JSON_VALUES[kind]}|null)' for name, kind in types.items())
    check = partial(_require_lines, rf"\{{ *(?:{field})(?: *, *(?:{field}))* *\}}")
    with progress() as say:
        for number, _ in enumerate(_in_threads(check, _line_blocks(path, 0, blank), hints)):
            if number:
                say(f"Checking {path.name}", None)
    with connect(streaming=hints.in_pieces) as database:
        try:
            rows = database.read_json(
                glob.escape(str(path.absolute())),
                columns=types,
                format="newline_delimited",
                hive_partitioning=False,
            )
            if not hints.in_pieces:
                require_memory(path.name, _JSON_MEMORY_PER_BYTE * path.stat().st_size)
            batches = (
                rows.to_arrow_reader(PIECE_ROWS) if hints.in_pieces else [rows.to_arrow_table()]
            )
            for cells in _watched(path, map(pa.table, batches), hints):
                found = SourceTable(
                    path.name, list(types), cells.columns, ignored={"blank row": blank[-1]}
                )
                yield replace(found, from_text=True, from_records=True)
        except (duckdb.Error, OSError):
            raise IrregularError from None


def _field_types(lines: list[str], hints: Hints) -> dict[str, str]:
    """Return the SQL type of each field in these JSON lines, or raise ``IrregularError``."""
    kinds: dict[str, set[type]] = {}
    try:
        for record in map(json.loads, filter(str.strip, lines)):
            for name, value in record.items():
                kinds.setdefault(name, set()).add(type(value))
        types = {name: _sql_type(found - {type(None)}) for name, found in kinds.items()}
    except (ValueError, AttributeError, KeyError, RecursionError):
        raise IrregularError from None
    # A float would round an id or a time.
    rounded = (name for name, kind in types.items() if kind == "DOUBLE")
    exact = (n for n in rounded if n in hints.names or usual_role(n) not in (None, "rating"))
    is_plain = all(re.fullmatch(r"[\w -]+", name, re.ASCII) for name in types)
    if any(exact) or not is_plain or not 0 < len(types) <= _MOST_FIELDS:
        raise IrregularError
    return types


def _sql_type(kinds: set[type]) -> str:
    (kind,) = {float} if kinds == {int, float} else kinds or {str}
    return _JSON_TYPES[kind]


def _in_threads(
    work: Callable[[bytes], Result], blocks: Iterator[bytes], hints: Hints
) -> Iterator[list[Result]]:
    """Apply ``work`` to the blocks in threads, and yield the results in order, some at a time.

    Each thread fetches its own block while the others work.
    """
    numbered, lock = enumerate(blocks), threading.Lock()

    def next_done(_: int) -> tuple[int, Result] | None:
        with lock:
            fetched = next(numbered, None)
        return fetched and (fetched[0], work(fetched[1]))

    turns = range(BLOCKS_A_PIECE * (1 if hints.in_pieces else 4 * cores()))
    while done := dict(filter(None, in_threads(next_done, turns))):
        yield [done[number] for number in sorted(done)]


def _watched(path: Path, pieces: Iterator[pa.Table], hints: Hints) -> Iterator[pa.Table]:
    """Pass the pieces on while reporting progress and checking memory.

    A file without rows counts as irregular.
    """
    rows = 0
    with progress() as say:
        for piece in pieces:
            if rows and not hints.in_pieces:
                say(f"Reading {path.name}: {rows:,} rows", None)
                require_memory(path.name, _HEADROOM)
            rows += len(piece)
            yield piece
    if not rows:
        raise IrregularError


def _line_blocks(path: Path, header_lines: int, blank: list[int]) -> Iterator[bytes]:
    """Yield blocks of whole lines, after the header.

    If the file ends in blank lines, their number is appended to ``blank``.
    """
    rest = b""
    for number, block in enumerate(byte_blocks(path)):
        if not number:
            start = io.BytesIO(block.removeprefix(codecs.BOM_UTF8))
            block = b"".join(start.readlines()[header_lines:])
        # A block's last line waits for the next block, which tells whether it is the file's last.
        end = block.rfind(b"\n", 0, len(block.rstrip(b"\r\n"))) + 1
        if end:
            yield b"".join([rest, memoryview(block)[:end]])
            rest = b""
        rest += block[end:]
        if len(rest) > limits.LINE_CHARACTERS // 4:
            raise IrregularError
    if last := rest.rstrip(b"\r\n"):
        yield last + b"\n"
    if (ends := rest[len(last) :].count(b"\n")) > 1:
        blank.append(ends - 1)
