"""Reading a source that is larger than memory into temporary files."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ...arrays import Ints, stable_order
from ...errors import DataError
from ...log.budget import Budget, TooLargeError, gigabytes
from ...log.interactions import Interactions
from ...shards.base import Shards
from ...shards.disk import Disk, OnDisk
from ...shards.progress import Listener, listening, progress
from ...shards.scratch import no_room
from ..database import connect
from ..formats import parts
from ..formats.sources import Source, open_pieces
from ..request import Request
from ..table import Fault, Table
from .sharding import Partitioner, read_in_shards

_HEAD_ROWS = 1_000
_BATCH_SHARE = 16  # of the budget, for the rows that DuckDB gets at once


def read_onto_disk(source: Source, request: Request, budget: Budget) -> Interactions:
    with (
        Disk(budget.threads).cleared_on_failure() as disk,
        TemporaryDirectory(prefix="splitlight-") as folder,
        progress() as say,
        listening(say),
    ):
        files = _Files(say)
        with closing(open_pieces(source, replace(request.hints, in_pieces=True))) as tables:
            pieces = disk.store(files.numbered(tables))
        partition = partial(_partitioned, disk, Path(folder), budget, files, say)
        partitioner = Partitioner(budget.shard_rows, partition, has_row_order=True)
        return read_in_shards(pieces, files.head(), request, partitioner)


class _Files:
    """Watches the pieces of a source go by."""

    def __init__(self, say: Listener) -> None:
        self._say = say
        self._heads: dict[str, Table] = {}
        self._starts: dict[str, int] = {}
        self.faults: list[Fault] = []
        self.sizes: list[int] = []

    def numbered(self, pieces: Iterator[Table]) -> Iterator[Table]:
        rows = 0
        for piece in pieces:
            self._starts.setdefault(piece.part, rows)
            self._note(piece)
            if len(piece):
                self.sizes.append(sum(column.nbytes for column in piece.columns))
                yield replace(piece, numbers=np.arange(rows, rows + len(piece)))
                rows += len(piece)
                self._say(f"Reading {piece.source}: {rows:,} rows", None)

    def head(self) -> Table:
        head = parts.join(list(self._heads.values()))
        return replace(head, parts=[(self._starts[name], name) for _, name in head.parts])

    def _note(self, piece: Table) -> None:
        """A file's first rows, with all the columns and notes that it has shown so far."""
        head = self._heads.get(piece.part) or piece.take(np.arange(min(len(piece), _HEAD_ROWS)))
        if len(piece) and piece.names != head.names:
            head = replace(parts.conformed(head, piece), numbers=None)
        self._heads[piece.part] = replace(head, ignored=piece.ignored)
        if piece.fault and piece.fault.rows.any() and not self.faults:
            self.faults.append(piece.fault)


def _partitioned(
    disk: Disk,
    folder: Path,
    budget: Budget,
    files: _Files,
    say: Listener,
    placed: Shards[tuple[Table, Ints]],
    count: int,
) -> Shards[tuple[int, Table]]:
    """DuckDB writes a folder of Parquet files for each shard."""
    (model,) = placed.map(lambda each: each[0].take(np.arange(0))).gather([0])
    tables, size = placed.map(_with_places), budget.size // _BATCH_SHARE
    batches = np.array([done // size for done in accumulate(files.sizes[:-1], initial=0)])
    rows = np.zeros(count, dtype=np.int64)
    limit, spill = f"{budget.size // 3}B", str(folder / "spill")
    with connect(memory_limit=limit, threads=budget.threads, temp_directory=spill) as database:
        for batch in np.unique(batches):
            say("Partitioning by user", batch / (batches[-1] + 1))
            with listening(lambda *_: None):
                table = pa.concat_tables(tables.gather(np.flatnonzero(batches == batch).tolist()))
            rows += np.bincount(table["shard"], minlength=count)
            _write(database, table, folder / f"batch{batch}")
    row_bytes = sum(files.sizes) / rows.sum()
    if rows.max() > budget.rows(row_bytes):
        facts = f"{rows.max():,} rows belong to one user, or to none, and must be there together"
        needed = gigabytes(budget.size * rows.max() / budget.rows(row_bytes))
        way_out = f"Raise memory_budget= to over {needed}, or leave that user out."
        raise TooLargeError(model.source, facts, way_out)
    disk.threads = min(disk.threads, budget.rows(row_bytes) // int(rows.max()))
    fault = next(iter(files.faults), None)
    return OnDisk(disk, count, partial(_read, folder, replace(model, fault=fault)))


def _with_places(placed: tuple[Table, Ints]) -> pa.Table:
    piece, shard = placed
    faulty = piece.fault.rows if piece.fault else np.zeros(len(piece), dtype=bool)
    columns = {f"c{position}": _storable(column) for position, column in enumerate(piece.columns)}
    return pa.table(
        {**columns, "number": np.array(piece.numbers), "faulty": faulty, "shard": shard}
    )


def _storable(column: pa.ChunkedArray) -> pa.Array:
    """A copy that keeps no file open. DuckDB would round durations, and nanoseconds with a zone."""
    timed = pa.types.is_timestamp(column.type) or pa.types.is_duration(column.type)
    return pa.concat_arrays((column.cast(pa.int64()) if timed else column).chunks)


def _write(database: Any, table: pa.Table, folder: Path) -> None:
    import duckdb

    try:
        database.from_arrow(table).to_parquet(str(folder), partition_by=["shard"])
    except duckdb.IOException as error:
        raise no_room(error) from error
    except duckdb.Error as error:
        raise DataError(
            f"The rows cannot be partitioned on disk: {error}. Raise memory_budget=, or leave "
            "out columns of unusual types."
        ) from error


def _read(folder: Path, model: Table, number: int) -> tuple[int, Table]:
    paths = list(folder.glob(f"batch*/shard={number}/*.parquet"))
    if not paths:
        return number, replace(model, fault=None)
    table = pa.concat_tables(pq.ParquetFile(path).read(use_threads=False) for path in paths)
    for path in paths:
        path.unlink()
    table = table.take(stable_order(table["number"].to_numpy()))
    pairs = zip(table.columns, model.columns, strict=False)
    return number, replace(
        model,
        columns=[column.cast(like.type) for column, like in pairs],
        fault=model.fault and replace(model.fault, rows=table["faulty"].to_numpy()),
        numbers=table["number"].to_numpy(),
    )
