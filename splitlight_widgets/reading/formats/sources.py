"""This module opens files and frames as one kind of table, in the source's own row order."""

import glob
import os
import shutil
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol
from zipfile import BadZipFile, ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa

from ...errors import DataError
from ...files import PathLike
from ...log.budget import TooLargeError
from ...shards.threads import chunks
from ..lists.shapes import with_a_row_per_event
from ..table import PIECE_ROWS, Hints, SourceTable
from . import parts
from .delimited import read_delimited
from .json_records import read_json
from .limits import require_unpackable_zip
from .parquet import read_parquet
from .workbooks import read_workbook

_JSON_ENDINGS = {".json", ".jsonl", ".ndjson"}


class ArrowStream(Protocol):
    """This protocol matches any table that exports an Arrow stream, such as a Polars frame."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Source = PathLike | pd.DataFrame | ArrowStream


def open_table(source: Source, hints: Hints) -> SourceTable:
    """Open a whole source as one table with a row per event."""
    return parts.join(list(open_pieces(source, hints)))


def open_as_written(source: Source, hints: Hints) -> SourceTable:
    """Open a source with any lists left in their cells."""
    return parts.join(list(pieces_as_written(source, hints)))


def open_pieces(source: Source, hints: Hints) -> Generator[SourceTable]:
    """Yield a table with a row per event for each file, or several if the hints ask for pieces."""
    with closing(pieces_as_written(source, hints)) as pieces:
        yield from with_a_row_per_event(pieces, hints)


def pieces_as_written(source: Source, hints: Hints) -> Generator[SourceTable]:
    """Yield the tables of a source as they are written, with any lists left in their cells."""
    # As a path, an empty string would be the working folder.
    if isinstance(source, str) and not source:
        raise DataError("The path is empty. Pass a file, a folder or a pattern.")
    if isinstance(source, str | os.PathLike):
        yield from _from_path(Path(source).expanduser(), hints)
    elif not hints.in_pieces:
        yield _from_frame(source)
    else:
        table = _from_frame(source)
        for rows in chunks(len(table), PIECE_ROWS):
            yield table.take(np.arange(rows.start, rows.stop))


def _from_frame(source: object) -> SourceTable:
    if isinstance(source, pd.DataFrame):
        return _from_pandas(source)
    if hasattr(source, "__arrow_c_stream__"):
        with suppress(pa.ArrowInvalid):  # A single column is a stream too, but not a table.
            return from_arrow(pa.table(source), "log")
    raise DataError(
        f"A {type(source).__name__} is not a log. "
        "Pass a file's path, or a pandas, Polars, Arrow or Spark table."
    )


def _from_path(path: Path, hints: Hints) -> Iterator[SourceTable]:
    try:
        if path.is_dir():
            files = (found for found in path.rglob("*") if found.is_file())
            names = (file.relative_to(path).as_posix() for file in files)
            yield from _from_parts(path.resolve().name, names, path.joinpath, hints)
        elif path.is_file() and path.suffix.lower() == ".zip":
            yield from _from_zip(path, hints)
        elif path.is_file():
            if hints.member is not None and path.suffix.lower() != ".xlsx":
                raise DataError(f"member= is for a zip, a folder or a workbook, not {path.name}.")
            yield from _from_file(path, hints)
        else:
            yield from _from_pattern(path, hints)
    except MemoryError:
        raise
    except (OSError, pa.ArrowException, BadZipFile, zlib.error, EOFError) as error:
        raise DataError(f"{path.name} is damaged or cannot be opened: {error}") from error


def _from_pattern(path: Path, hints: Hints) -> Iterator[SourceTable]:
    matches = filter(os.path.isfile, glob.glob(str(path), recursive=True))  # noqa: PTH207
    if not (found := [Path(match).absolute() for match in matches]):
        raise DataError(
            f"{path} does not exist. Pass a file, a folder, or a pattern like 'part-*.csv'."
        )
    root = Path(os.path.commonpath([file.parent for file in found]))
    names = (file.relative_to(root).as_posix() for file in found)
    return _from_parts(path.name, names, root.joinpath, replace(hints, member=hints.member or "*"))


def _from_file(path: Path, hints: Hints) -> Iterable[SourceTable]:
    endings = [suffix.lower() for suffix in path.suffixes[-2:]] or [""]
    if endings[-1] in (".parquet", ".pq"):
        return (from_arrow(table, path.name) for table in read_parquet(path, hints))
    if endings[-1] == ".xlsx":
        return [read_workbook(path, hints)]
    if {".xls", ".ods", ".tar", ".tgz", ".7z", ".rar"} & set(endings):
        raise DataError(
            f"{path.name} is in a format that is not read. Unpack it, or save it as CSV."
        )
    return (read_json if _JSON_ENDINGS & set(endings) else read_delimited)(path, hints)


def _from_zip(path: Path, hints: Hints) -> Iterator[SourceTable]:
    with ZipFile(path) as archive, TemporaryDirectory() as scratch:
        require_unpackable_zip(path.name, archive)

        def unpacked(name: str) -> Path:
            # The member's own folders are never used, so the copy stays in the scratch folder.
            copy = Path(scratch, Path(name).name)
            try:
                with archive.open(name) as packed, copy.open("wb") as out:
                    shutil.copyfileobj(packed, out)
            # The member has a password, or a compression method that Python lacks.
            except (RuntimeError, KeyError) as error:
                raise DataError(
                    f"It cannot be unpacked here ({error}). Unpack it first."
                ) from error
            return copy

        names = (member.filename for member in archive.infolist() if not member.is_dir())
        yield from _from_parts(path.name, names, unpacked, hints)


def _from_parts(
    source: str, names: Iterable[str], locate: Callable[[str], Path], hints: Hints
) -> Iterator[SourceTable]:
    """Yield the tables of the files that hold the log. ``locate`` gives a file's path by name."""
    chosen, notes = parts.choose_parts(source, names, hints)
    for name in chosen[: 1 if hints.head else None]:
        try:
            for table in _from_file(locate(name), replace(hints, member=None)):
                part = replace(table, source=source, part=name, source_notes=notes)
                yield parts.with_partition_columns(part)
        except (MemoryError, TooLargeError):
            raise
        except (DataError, OSError, pa.ArrowException) as error:
            way_out = f" {parts.ONE_OF_THEM}" if len(chosen) > 1 else ""
            raise DataError(f"{name} in {source}: {error}{way_out}") from error


def _from_pandas(frame: pd.DataFrame) -> SourceTable:
    levels = [name for name in frame.index.names if name is not None and name not in frame]
    if levels:
        frame = frame.reset_index(levels)
    columns = [_plain(_arrow_column(series)) for _, series in frame.items()]
    named = not pd.api.types.is_integer_dtype(frame.columns)
    return SourceTable("log", [str(name) for name in frame.columns], columns, named=named)


def _arrow_column(series: "pd.Series[Any]") -> pa.ChunkedArray:
    # Arrow would return the periods' ordinal numbers instead of dates.
    if isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.to_timestamp()
    try:
        column = pa.array(series)
    except (pa.ArrowException, OverflowError):  # The objects have mixed or unknown types.
        column = pa.array(series.astype(str).where(series.notna()), pa.string())
    return column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column])


def from_arrow(table: pa.Table, name: str) -> SourceTable:
    return SourceTable(name, table.column_names, [_plain(column) for column in table.columns])


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return the column without the encodings that some of Arrow's compute functions refuse."""
    if pa.types.is_dictionary(column.type):
        values = [_plain(chunk.dictionary).take(chunk.indices) for chunk in column.chunks]
        return pa.chunked_array(values or [pa.array([], pa.string())])
    if isinstance(column.type, pa.BaseExtensionType):  # UUIDs are an example.
        return pa.chunked_array([[cell and str(cell) for cell in column.to_pylist()]], pa.string())
    if pa.types.is_string_view(column.type) or pa.types.is_null(column.type):
        return column.cast(pa.large_string())
    return column
