"""Regular text files, which Arrow parses straight into typed columns, a block per thread.

Most files are regular. The others are read as text, which can say what is wrong with which row.
"""

import codecs
import io
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv
from pyarrow import json as arrow_json

from ...log.budget import require_memory
from ...shards.progress import progress
from ...shards.threads import cores, in_threads
from ..columns import all_like, usual_role
from ..table import HEAD_ROWS, Hints, Table, stacked_tables
from . import limits
from .cells import continued, from_cells
from .text import byte_blocks

BLOCKS_A_PIECE = 4  # for each core

_INTEGER = r"(?:0|-?[1-9][0-9]{0,14})"  # one that loses nothing as a number, as "007" would
_INTEGERS_BELOW = 10**15
_JSON_TYPES = {int: pa.int64(), float: pa.float64(), bool: pa.bool_(), str: pa.string()}
_HEADROOM = 200 * 10**6


class IrregularError(Exception):
    pass


def typed_if_regular(
    typed: Iterator[Table], as_text: Iterator[Table], hints: Hints
) -> Iterator[Table]:
    """Both give the same rows. Where ``typed`` gives up, ``as_text`` takes over."""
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
) -> Iterator[Table]:
    """Columns that begin with integers must hold nothing else; the others stay text."""
    lines = "".join(head.splitlines(keepends=True)[: HEAD_ROWS + 1]).rstrip("\n") + "\n"
    quoted = hints.quoted is not False
    cells = _field_parser(separator, [False] * width, quoted)(lines.encode())
    model = from_cells(path.name, cells.columns, width, hints.names)
    if model.notes or len(model.names) != width:
        raise IrregularError
    whole = [all_like(c, re.compile(f"^{_INTEGER}$")) and not c.null_count for c in model.columns]
    parse = _field_parser(separator, whole, quoted)
    table = replace(model, ignored={"blank row": 0})
    for cells, _ in _parsed(path, parse, int(model.named), hints):
        table = replace(continued(table, cells.columns), fault=None)
        yield table


def _field_parser(separator: str, whole: list[bool], quoted: bool) -> Callable[[bytes], pa.Table]:
    # Arrow's separator is one character, so between the two of "::" it sees an empty field.
    names = [str(n) for n in range((len(whole) - 1) * len(separator) + 1)]
    filled = names[:: len(separator)]
    types = [pa.int64() if is_whole else pa.string() for is_whole in whole]
    options = (
        csv.ReadOptions(column_names=names, use_threads=False, block_size=1 << 23),
        csv.ParseOptions(delimiter=separator[0], quote_char='"' if quoted else False),
        csv.ConvertOptions(
            column_types=dict(zip(filled, types, strict=True)),
            include_columns=filled,
            null_values=[],
        ),
    )
    # Arrow itself would pass over a stray quote or a leading zero.
    text = rf"[^{separator[0]}\r\n]*"
    if quoted:
        text = rf'(?:[^"{separator[0]}\r\n]*|(?:"[^"\r\n]*")+)'
    line = re.escape(separator).join(_INTEGER if is_whole else text for is_whole in whole)

    def parse(block: bytes) -> pa.Table:
        cell = pa.array([block], pa.binary())
        if not pc.match_substring_regex(cell, rf"\A(?:{line}\r?\n)*\z")[0].as_py():
            raise IrregularError
        return csv.read_csv(pa.BufferReader(block), *options)

    return parse


def typed_records(path: Path, head: str, hints: Hints) -> Iterator[Table]:
    """For flat objects, each with the fields and types of the first few."""
    schema = _schema(head.split("\n")[:-1][:HEAD_ROWS], hints)
    options = (
        arrow_json.ReadOptions(use_threads=False, block_size=1 << 23),
        arrow_json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error"),
    )

    def parse(block: bytes) -> pa.Table:
        table = arrow_json.read_json(pa.BufferReader(block), *options)
        table.validate(full=True)  # that its text is UTF-8
        whole = (column for column in table.columns if column.type == pa.int64())
        if any((pc.max(pc.abs(column)).as_py() or 0) >= _INTEGERS_BELOW for column in whole):
            raise IrregularError
        if len(table) != np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")):
            raise IrregularError
        return table

    for cells, blank_rows in _parsed(path, parse, 0, hints):
        columns = [c.cast(pa.string()) if c.type == pa.bool_() else c for c in cells.columns]
        found = Table(path.name, schema.names, columns, ignored={"blank row": blank_rows})
        yield replace(found, from_text=True, from_records=True)


def _schema(lines: list[str], hints: Hints) -> pa.Schema:
    kinds: dict[str, set[type]] = {}
    try:
        for record in map(json.loads, filter(str.strip, lines)):
            for name, value in record.items():
                kinds.setdefault(name, set()).add(type(value))
        types = {name: _json_type(found - {type(None)}) for name, found in kinds.items()}
        schema = pa.schema(types.items())
    except (ValueError, AttributeError, KeyError, RecursionError):
        raise IrregularError from None
    # A float would round an id or a time.
    rounded = (name for name, kind in types.items() if kind == pa.float64())
    exact = (n for n in rounded if n in hints.names or usual_role(n) not in (None, "rating"))
    if any(exact) or not 0 < len(types) <= limits.COLUMNS:
        raise IrregularError
    return schema


def _json_type(kinds: set[type]) -> pa.DataType:
    (kind,) = {float} if kinds == {int, float} else kinds or {str}
    return _JSON_TYPES[kind]


def _parsed(
    path: Path, parse: Callable[[bytes], pa.Table], header_lines: int, hints: Hints
) -> Iterator[tuple[pa.Table, int]]:
    """Each piece, and the number of blank lines that end the file."""
    blank: list[int] = []
    blocks, rows = _line_blocks(path, header_lines, blank), 0
    with progress() as say:
        while batch := list(
            islice(blocks, BLOCKS_A_PIECE * (1 if hints.in_pieces else 4 * cores()))
        ):
            if rows and not hints.in_pieces:
                say(f"Reading {path.name}: {rows:,} rows", None)
                require_memory(path.name, _HEADROOM)
            piece = pa.concat_tables(in_threads(parse, batch))
            rows += len(piece)
            yield piece, 0
    if not rows:
        raise IrregularError
    if blank:
        yield piece.slice(0, 0), blank[0]


def _line_blocks(path: Path, header_lines: int, blank: list[int]) -> Iterator[bytes]:
    """Blocks of whole lines. Blank lines at the very end are counted into ``blank``."""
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
