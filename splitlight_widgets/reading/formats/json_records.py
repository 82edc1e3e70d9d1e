"""This module reads JSON lines, or one JSON array, as a table of text.

A file that is not regular goes through Python's parser, which can leave numbers as they were
written, so that no sample of the file decides a column's type.
"""

import ast
import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, count, islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from ...errors import DataError
from ...log.budget import require_memory
from ...shards.progress import progress
from ..columns import find_roles, usual_role
from ..table import HEAD_ROWS, Fault, Hints, SourceTable
from . import limits
from .regular import typed_if_regular, typed_records
from .text import text_blocks, whole_lines

Row = dict[str, str | None]

_BATCH = 20_000
_HEADROOM = 200 * 10**6
_OBJECT_BYTES_PER_CHARACTER = 5
_UNREADABLE = "unreadable_line"
# This matches half of an escaped surrogate pair, or a byte that is not valid UTF-8.
_BAD_CHARACTER = re.compile("[\ud800-\udfff]")
_KEYED_LIST = re.compile(r'\s*\{\s*"[^"]*"\s*:\s*\[')
_parse = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False
).decode


def read_json(path: Path, hints: Hints) -> Iterator[SourceTable]:
    head = next(text_blocks(path, hints.encoding, "surrogateescape"), "")
    return typed_if_regular(typed_records(path, head, hints), _as_text(path, hints), hints)


def _as_text(path: Path, hints: Hints) -> Iterator[SourceTable]:
    """Parse the file with Python's parser, and yield it as one table of text or in pieces."""
    passed: Counter[str] = Counter()
    pieces = []
    for piece in _batches(path, hints, passed):
        if hints.in_pieces:
            yield _as_table(path, piece, passed)
        else:
            pieces.append(piece)
            require_memory(path.name, _HEADROOM)
    # Even in pieces, one last table has to report what was skipped after the last row.
    whole = pa.concat_tables(pieces or [pa.table({})], promote_options="default")
    yield _as_table(path, whole, passed)


def _batches(path: Path, hints: Hints, passed: Counter[str]) -> Iterator[pa.Table]:
    """Yield the rows in batches, each of which has the columns of all the batches before it."""
    rows = _rows(_records(path, hints, passed), passed)
    names: dict[str, None] = {}
    try:
        with progress() as say:
            for done in count(0, _BATCH):
                if not (batch := list(islice(rows, HEAD_ROWS if hints.head else _BATCH))):
                    return
                if done and not hints.in_pieces:
                    say(f"Reading {path.name}: {done:,} rows", None)
                names |= dict.fromkeys(chain.from_iterable(batch))
                limits.require_narrow(path.name, len(names))
                yield _in_columns(path, batch, list(names), hints)
                if hints.head:
                    return
    except RecursionError:
        raise DataError(
            f"{path.name} nests values over {limits.JSON_DEPTH} deep, which is the limit. "
            "Export the events as flat objects."
        ) from None


def _in_columns(path: Path, rows: list[Row], names: list[str], hints: Hints) -> pa.Table:
    """Turn rows into a table of text columns.

    An invalid character becomes U+FFFD. In a user or item id it raises an error instead, because
    replacing it might merge two ids.
    """
    with suppress(UnicodeError):
        return pa.Table.from_pylist(rows, pa.schema((name, pa.string()) for name in names))
    cells = [[row.get(name) for row in rows] for name in names]
    fixed = [[cell and _BAD_CHARACTER.sub("\ufffd", cell) for cell in each] for each in cells]
    names = [_BAD_CHARACTER.sub("\ufffd", name) for name in names]
    table = pa.table([pa.array(each, pa.string()) for each in fixed], names)
    roles = find_roles(SourceTable(path.name, names, table.columns), hints.chosen)[0]
    for role in ("user", "item"):
        if role in roles and cells[roles[role]] != fixed[roles[role]]:
            raise DataError(
                f"A {role} id in {path.name} holds an escape or a byte that is no character. "
                "Remove it, or name the file's encoding, such as encoding='cp1252'."
            )
    return table


def _as_table(path: Path, table: pa.Table, passed: Counter[str]) -> SourceTable:
    """Wrap a table as a ``SourceTable``, with the lines that were not JSON objects as its fault."""
    fault = None
    if _UNREADABLE in table.column_names:
        remedy = (
            "write one JSON object a line, or one array of them (Steam's lines need layout='steam')"
        )
        fault = Fault("not a JSON object", table[_UNREADABLE].is_valid().to_numpy(), remedy)
        if table.num_columns == 1:
            start = table[_UNREADABLE][0].as_py()
            raise DataError(
                f"{path.name} holds no JSON objects, but {start!r}. To go on, {remedy}, or name "
                "its encoding, such as encoding='utf-16'."
            )
    found = SourceTable(
        path.name, table.column_names, table.columns, fault=fault, ignored=dict(passed)
    )
    return replace(found, from_text=True, from_records=True)


def _records(path: Path, hints: Hints, passed: Counter[str]) -> Iterator[Any]:
    """Yield the parsed records of the file, and count its blank lines in ``passed``."""
    blocks = text_blocks(path, hints.encoding, "surrogateescape")
    first = next(blocks, "")
    if first.lstrip().startswith("[") or _is_one_object_of_lists(first):
        text = first + "".join(blocks)
        way_out = "An array is parsed whole: export it as JSON lines."
        require_memory(path.name, _OBJECT_BYTES_PER_CHARACTER * len(text), way_out)
        try:
            whole = _parse(text)
        except json.JSONDecodeError as error:
            raise DataError(f"{path.name} is not valid JSON: {error}. Export it again.") from error
        yield from whole if isinstance(whole, list) else _by_user(whole)
        return
    for block in whole_lines(chain([first], blocks), path.name):
        for line in block.removesuffix("\n").split("\n"):
            if not line.strip():
                passed["blank row"] += 1
            else:
                yield _record(line, hints.python_lines)


def _is_one_object_of_lists(head: str) -> bool:
    """Tell whether the file is a single object of lists, as next-basket datasets often are.

    JSON lines may begin in the same way, but their first line is a whole object.
    """
    line, _, rest = head.strip().partition("\n")
    return bool(_KEYED_LIST.match(head)) and not (rest and isinstance(_record(line, False), dict))


def _by_user(whole: dict[str, Any]) -> list[dict[str, Any]]:
    """Turn an object that maps users to lists into a record per user. Any other is one record."""
    if any(map(usual_role, whole)) or not all(isinstance(each, list) for each in whole.values()):
        return [whole]
    return [{"user_id": user, "items": items} for user, items in whole.items()]


def _record(line: str, may_be_python: bool) -> Any:
    """Parse a line as JSON, or as Python if allowed. Return the line itself if it is unreadable."""
    with suppress(ValueError):
        return _parse(line)
    if may_be_python:
        with suppress(ValueError, SyntaxError, TypeError, MemoryError):
            return ast.literal_eval(line)
    return line


def _rows(records: Iterator[Any], passed: Counter[str]) -> Iterator[Row]:
    """Yield a flat row per record, or per event if the record lists events, as a session may."""
    listing: str | None = None
    timed = False
    for record in records:
        if not isinstance(record, dict):
            yield {_UNREADABLE: str(record)[:80]}
            continue
        if listing is None and not timed:
            timed = "time" in map(usual_role, record)
            listing = None if timed else next(filter(_lists_events, record.items()), (None,))[0]
        if listing is None or not isinstance(record.get(listing), list):
            yield _flat(record, "", 1)
            continue
        events = record.pop(listing)
        if not events:
            passed["empty record"] += 1
        shared = _flat(record, "", 1)
        for event in events:
            own = _flat(event, "", 3) if isinstance(event, dict) else {_UNREADABLE: str(event)[:80]}
            yield shared | {f"{listing}.{k}" if k in shared else k: v for k, v in own.items()}


def _lists_events(field: tuple[str, Any]) -> bool:
    """Tell whether a field's value is a list that starts with an object that has a time."""
    value = field[1]
    first = value[0] if isinstance(value, list) and value else None
    return isinstance(first, dict) and "time" in map(usual_role, first)


def _flat(record: dict[Any, Any], prefix: str, depth: int) -> Row:
    """Flatten a record, so that inner objects become columns like ``user.id``. Lists stay JSON."""
    if depth > limits.JSON_DEPTH:
        raise RecursionError
    row: Row = {}
    for key, value in record.items():
        if value is None or isinstance(value, str):
            row[f"{prefix}{key}"] = value
        elif isinstance(value, dict):
            row |= _flat(value, f"{prefix}{key}.", depth + 1)
        else:
            _require_shallow(value, depth + 1)
            row[f"{prefix}{key}"] = json.dumps(value, default=str, ensure_ascii=False)
    return row


def _require_shallow(value: Any, depth: int) -> None:
    if isinstance(value, list | dict):
        if depth > limits.JSON_DEPTH:
            raise RecursionError
        for inner in value.values() if isinstance(value, dict) else value:
            _require_shallow(inner, depth + 1)
