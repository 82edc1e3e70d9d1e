"""This module chooses the files of a folder or an archive that hold a log, and joins their rows."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import accumulate
from pathlib import PurePosixPath

import pyarrow as pa

from ...errors import DataError, quoted
from ...units import counted
from ..table import Hints, SourceTable, stacked_fault
from . import limits

LOG_ENDING = re.compile(
    r"\.(csv|tsv|txt|dat|data|inter|rating|json|jsonl|ndjson|parquet|pq|xlsx)(\.(gz|bz2|zst))?$",
    re.I,
)
TEXT_ENDING = re.compile(r"\.(csv|tsv|txt|dat|data|inter|rating)(\.(gz|bz2|zst))?$", re.I)
ONE_OF_THEM = "To read only some of its files, name them with member=, such as member='*.csv'."

_MOST_NOTES = 5
_HIDDEN = re.compile(r"(^|/)(\.|~\$|_[^/]*/|_[^/.]*$)")
_BARE_PART = re.compile(r"part-\d+(\.gz)?$")
_ABOUT_THE_DATA = re.compile(r"(readme|licen[cs]e|manifest)\b", re.I)
_MOVIELENS = {"movies.dat": "ratings.dat", "movies.csv": "ratings.csv", "u.item": "u.data"}


def natural(name: str) -> list[str | int]:
    """Return a sort key by which part-2 comes before part-10."""
    return [int(piece) if n % 2 else piece for n, piece in enumerate(re.split(r"([0-9]+)", name))]


def choose_parts(source: str, names: Iterable[str], hints: Hints) -> tuple[list[str], list[str]]:
    """Return the files that hold the log, in order, and a note on those that were skipped."""
    paths = [PurePosixPath(name) for name in sorted(names, key=natural)]
    paths = [path for path in paths if not _HIDDEN.search(str(path))]
    present = {path.name for path in paths}
    usual = [*hints.usual_members, *(log for sign, log in _MOVIELENS.items() if sign in present)]
    if hints.member is not None:
        chosen = _matching(paths, hints.member)
    elif not (chosen := next(filter(None, (_matching(paths, name) for name in usual)), [])):
        chosen = [path for path in paths if is_log_name(path.name)]
        words = {word for path in chosen for word in re.split(r"[\W_]+", str(path).lower())}
        if {"train", "test"} <= words:
            raise DataError(
                f"{source} holds a split. Read it with sl.read_split(), or on the command line "
                f"name it after the log. {ONE_OF_THEM}"
            )
        stems = Counter(LOG_ENDING.sub("", str(path)) for path in chosen)
        if twins := [stem for stem, count in stems.items() if count > 1]:
            raise DataError(f"{source} holds {twins[0]!r} in several formats. {ONE_OF_THEM}")
    if not chosen:
        wanted = "log file" if hints.member is None else f"file like {hints.member!r}"
        held = quoted(map(str, paths[:8])) or "nothing"
        raise DataError(f"{source} has no {wanted}. It holds {held}. Name a file with member=.")
    if len(chosen) > limits.PARTS:
        raise DataError(
            f"{source} has over {limits.PARTS:,} files, which is the limit. Merge some."
        )
    others = sorted(set(paths) - set(chosen))
    passed = f"Passed over {counted(len(others), 'other file')}: {quoted(map(str, others[:4]))}"
    more = ", …" if len(others) > 4 else ""
    return list(map(str, chosen)), [f"{passed}{more}."] if others else []


def _matching(paths: Sequence[PurePosixPath], pattern: str) -> list[PurePosixPath]:
    """Return the paths that have exactly this name, or else those that match it as a pattern."""
    exact = [path for path in paths if pattern in (str(path), path.name)]
    return exact or [p for p in paths if any(fnmatchcase(n, pattern) for n in (str(p), p.name))]


def is_log_name(name: str) -> bool:
    """Tell whether a file's name suits a log, and is not that of a README, licence or manifest."""
    return bool(LOG_ENDING.search(name) or _BARE_PART.match(name)) and not _ABOUT_THE_DATA.match(
        name
    )


def with_partition_columns(table: SourceTable) -> SourceTable:
    """Add the columns that Spark and Hive leave out of files and put in folders like ``day=3``."""
    for folder in PurePosixPath(table.part).parent.parts:
        column, is_partition, value = folder.partition("=")
        if is_partition and table.named and column not in table.names:
            cell = pa.scalar(None if value == "__HIVE_DEFAULT_PARTITION__" else value, pa.string())
            cells = pa.chunked_array([pa.repeat(cell, len(table))])
            table = replace(table, names=[*table.names, column], columns=[*table.columns, cells])
    return table


def join(tables: Sequence[SourceTable]) -> SourceTable:
    """Join the tables of a source's files into one, or raise if their columns do not match."""
    filled = [table for table in tables if len(table)]
    first = (filled or tables)[0]
    ignored = sum((Counter(table.ignored) for table in tables), Counter[str]())
    if len(filled) < 2:
        notes = [f"Read {first.part}."] if first.part else []
        return replace(first, ignored=ignored).noted(*notes, *first.source_notes)
    for part in filled:
        if not _fits(part, first):
            raise DataError(
                f"In {first.source}, {part.part} has the columns {quoted(part.names)}, but "
                f"{first.part} has {quoted(first.names)}. {ONE_OF_THEM}"
            )
    names = first.names
    if any(part.named and part.names != names for part in filled):
        names = list(dict.fromkeys(name for part in filled if part.named for name in part.names))
    columns = zip(*(_columns(part, names) for part in filled), strict=True)
    starts = accumulate(map(len, filled), initial=0)
    notes = [f"{part.part}: {note}" for part in filled for note in part.notes]
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES:] = [f"Other files have {len(notes) - _MOST_NOTES:,} more such notes."]
    order = f"Read {len(filled):,} files in the order of their names, from {first.part}."
    return replace(
        first,
        names=names,
        columns=list(map(_joined, columns)),
        from_text=all(part.from_text for part in filled),
        fault=stacked_fault(filled),
        notes=[order, *notes, *first.source_notes],
        ignored=ignored,
        parts=list(zip(starts, (part.part for part in filled), strict=False)),
    )


def conformed(piece: SourceTable, model: SourceTable) -> SourceTable:
    """Return a piece of a source with the columns and types of ``model``.

    The model is usually the table of the first rows of all the source's files.
    """
    pairs = zip(_columns(piece, model.names), model.columns, strict=True)
    columns = [column.cast(like.type) for column, like in pairs]
    return replace(model, columns=columns, fault=piece.fault, numbers=piece.numbers)


def _fits(part: SourceTable, first: SourceTable) -> bool:
    """Tell whether a part's columns match those of the first part.

    The header may be in the first part only, and a JSON part may lack a rare key.
    """
    if not part.named:
        return len(part.names) == len(first.names)
    ours, theirs = set(part.names), set(first.names)
    return ours == theirs or (part.from_records and first.from_records and len(ours & theirs) >= 3)


def _columns(part: SourceTable, names: Sequence[str]) -> list[pa.ChunkedArray]:
    """Return a part's columns in the order of ``names``, with nulls for those that it lacks."""
    if part.names == names:
        return part.columns
    known = dict(zip(part.names if part.named else names, part.columns, strict=False))
    return [known.get(name, pa.chunked_array([pa.nulls(len(part))])) for name in names]


def _joined(columns: Sequence[pa.ChunkedArray]) -> pa.ChunkedArray:
    """Concatenate the parts of a column. If their types differ, use text, which loses no digit."""
    kinds = {column.type for column in columns if column.null_count < len(column)}
    kinds = kinds or {column.type for column in columns} - {pa.null()}
    kind = kinds.pop() if len(kinds) == 1 else pa.large_string()
    return pa.chunked_array([c for column in columns for c in column.cast(kind).chunks], kind)
