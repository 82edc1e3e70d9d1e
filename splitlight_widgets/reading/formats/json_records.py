"""JSON lines, or one JSON array, as a table of text.

Python's parser is used because it can leave numbers as they were written, and no sample of the
file decides a column's type.
"""

import ast
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from ...errors import DataError
from ...log.budget import require_memory
from ..columns import usual_roles
from ..table import HEAD_ROWS, Fault, Hints, Table
from . import limits
from .text import text_blocks, whole_lines

Row = dict[str, str | None]

_BATCH = 20_000
_HEADROOM = 200 * 10**6
_OBJECT_BYTES_PER_CHARACTER = 5
_UNREADABLE = "unreadable_line"
_parse = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None).decode


def read_json(path: Path, hints: Hints) -> Iterator[Table]:
    passed: Counter[str] = Counter()
    pieces = []
    for piece in _batches(path, hints, passed):
        if hints.in_pieces:
            yield _as_table(path, piece, passed)
        else:
            pieces.append(piece)
            require_memory(path.name, _HEADROOM)
    # Even in pieces, one last table has to tell what was passed over after the last row.
    whole = pa.concat_tables(pieces or [pa.table({})], promote_options="default")
    yield _as_table(path, whole, passed)


def _batches(path: Path, hints: Hints, passed: Counter[str]) -> Iterator[pa.Table]:
    """Each has the columns of all before it."""
    rows = _rows(_records(path, hints, passed), passed)
    names: dict[str, None] = {}
    try:
        while batch := list(islice(rows, HEAD_ROWS if hints.head else _BATCH)):
            names |= dict.fromkeys(chain.from_iterable(batch))
            limits.require_narrow(path.name, len(names))
            yield pa.Table.from_pylist(batch, pa.schema((n, pa.string()) for n in names))
            if hints.head:
                break
    except RecursionError:
        raise DataError(
            f"{path.name} nests values over {limits.JSON_DEPTH} deep, which is the limit. "
            "Export the events as flat objects."
        ) from None
    except UnicodeError as error:
        raise DataError(
            f"{path.name} holds an escape that is no character. Remove it: {error}"
        ) from error


def _as_table(path: Path, table: pa.Table, passed: Counter[str]) -> Table:
    fault = None
    if _UNREADABLE in table.column_names:
        remedy = (
            "write one JSON object a line, or one array of them (Steam's lines need layout='steam')"
        )
        fault = Fault("not a JSON object", table[_UNREADABLE].is_valid().to_numpy(), remedy)
        if table.num_columns == 1:
            start = table[_UNREADABLE][0].as_py()
            raise DataError(
                f"{path.name} holds no JSON objects, but {start!r}. To go on, {remedy}."
            )
    found = Table(path.name, table.column_names, table.columns, fault=fault, ignored=dict(passed))
    return replace(found, from_text=True, from_records=True)


def _records(path: Path, hints: Hints, passed: Counter[str]) -> Iterator[Any]:
    blocks = text_blocks(path, hints.encoding)
    first = next(blocks, "")
    if first.lstrip().startswith("["):
        text = first + "".join(blocks)
        way_out = "An array is parsed whole: export it as JSON lines."
        require_memory(path.name, _OBJECT_BYTES_PER_CHARACTER * len(text), way_out)
        try:
            yield from _parse(text)
        except json.JSONDecodeError as error:
            raise DataError(f"{path.name} is not valid JSON: {error}. Export it again.") from error
        return
    for block in whole_lines(chain([first], blocks), path.name):
        for line in block.removesuffix("\n").split("\n"):
            if not line.strip():
                passed["blank row"] += 1
            else:
                yield _record(line, hints.python_lines)


def _record(line: str, may_be_python: bool) -> Any:
    """The line itself, if it is unreadable."""
    for parse in (_parse, ast.literal_eval)[: 1 + may_be_python]:
        with suppress(ValueError, SyntaxError, TypeError, MemoryError):
            return parse(line)
    return line


def _rows(records: Iterator[Any], passed: Counter[str]) -> Iterator[Row]:
    """A record that lists its events, as a session may, gives a row for each."""
    listing: str | None = None
    timed = False
    for record in records:
        if not isinstance(record, dict):
            yield {_UNREADABLE: str(record)[:80]}
            continue
        if listing is None and not timed:
            timed = "time" in usual_roles(record)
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
    value = field[1]
    first = value[0] if isinstance(value, list) and value else None
    return isinstance(first, dict) and "time" in usual_roles(first)


def _flat(record: dict[Any, Any], prefix: str, depth: int) -> Row:
    """Inner objects become columns such as ``user.id``, and lists stay JSON."""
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
