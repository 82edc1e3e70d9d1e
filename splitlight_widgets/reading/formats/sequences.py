"""This module reads text files in which each line has a user, then that user's items in order."""

import re
from collections.abc import Iterator
from itertools import chain, islice, zip_longest
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from ...errors import DataError
from ..columns import TIMELIKE, usual_role
from ..table import HEAD_ROWS, Hints, SourceTable
from .text import text_blocks, whole_lines

_ANY_SEPARATOR = r"[\s,]+"
# This matches a line such as "1: 449 491".
_USER_COLON = re.compile(r"[\w-]+ ?:[\s,]*([\w.-]*\d[\w.-]*([\s,]+|$))*")
_LINES = 5_000  # A piece has this many lines.


def separator_of(head: str, separator: str, hints: Hints) -> str | None:
    """Return a regex for the field separator if the file has a line per user, or else None."""
    lines = [line.strip() for line in head.split("\n", HEAD_ROWS)[:HEAD_ROWS] if line.strip()]
    if hints.layout in (None, "sequences") and lines and all(map(_USER_COLON.fullmatch, lines)):
        return r"[\s,:]+"
    is_digits = all(re.fullmatch(r"[\d\s,]+", line) for line in lines)
    between = _ANY_SEPARATOR if is_digits else rf"\s*{re.escape(separator)}\s*"
    if hints.layout:
        return between if hints.layout == "sequences" else None
    rows = [re.split(between, line.rstrip(",")) for line in lines]
    lengths = [len(row) for row in rows]
    if len(set(lengths)) < 2 or len({row[0] for row in rows}) < len(rows):
        return None
    has_header = any(map(usual_role, rows[0])) or not any(map(str.isdigit, lines[0]))
    if has_header or any(hints.chosen.get(role) is not None for role in ("user", "item")):
        return None
    # A table with a few broken rows has uneven lines too, but it has times.
    is_table = 2 * max(map(lengths.count, lengths)) > len(rows)
    return None if is_table and any(map(TIMELIKE.search, chain(*rows))) else between


def read_sequences(path: Path, between: str, hints: Hints) -> Iterator[SourceTable]:
    """Yield tables with a row per user, whose cells list that user's items.

    If ``time=`` was passed, it names a second file of the same shape that holds the times.
    """
    times = hints.chosen.get("time")
    paths = [path, Path(times).expanduser()] if isinstance(times, str) else [path]
    if not paths[-1].is_file():
        raise DataError(
            f"{path.name} has a line per user, so time= names the file with their times, and "
            f"{times} does not exist."
        )
    lines = zip_longest(*(_lines(each, hints.encoding) for each in paths), fillvalue="")
    size = HEAD_ROWS if hints.head else _LINES if hints.in_pieces else None
    if not (batch := list(islice(lines, size))):
        yield SourceTable(path.name, [], [])
    while batch:
        (users, items), *timed = (_cut(side, between) for side in zip(*batch, strict=True))
        columns = {"user_id": users, "item_id": items}
        for their_users, moments in timed:
            same = pc.equal(pc.list_value_length(items), pc.list_value_length(moments))
            if (at := pc.index(pc.and_(pc.equal(users, their_users), same), False).as_py()) >= 0:
                raise DataError(
                    f"{paths[1].name} does not match {path.name} at the user {users[at]}. Give "
                    "time= a file with the same users, and a time for each of their items."
                )
            columns["timestamp"] = moments
        notes = [f"Each line lists a user's items{f', timed by {paths[1].name}' if timed else ''}."]
        yield SourceTable(
            path.name,
            list(columns),
            list(columns.values()),
            from_text=True,
            notes=notes,
            times_file=bool(timed),
        )
        batch = [] if hints.head else list(islice(lines, size))


def _lines(path: Path, encoding: str) -> Iterator[str]:
    for block in whole_lines(text_blocks(path, encoding), path.name):
        yield from filter(None, (line.strip(" \t,:") for line in block.split("\n")))


def _cut(lines: tuple[str, ...], between: str) -> tuple[pa.ChunkedArray, pa.ChunkedArray]:
    """Split lines into their first fields, which are the users, and lists of the other fields."""
    fields = pc.split_pattern_regex(pa.chunked_array([lines], pa.large_string()), between)
    return pc.list_element(fields, 0), pc.list_slice(fields, 1)
