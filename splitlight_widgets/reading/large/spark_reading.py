"""Reading a Spark table, whose rows stay on the cluster."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from ...arrays import Ints, rows_by_group
from ...log.budget import MOST_SHARD_ROWS
from ...log.interactions import Interactions
from ...shards.base import Shards
from ...shards.spark import Numbered, OnSpark
from ..formats.sources import from_arrow
from ..request import Request
from ..table import Table
from .sharding import Partitioner, read_in_shards

_HEAD_ROWS = 50
_SHARD_BYTES = 1 << 26  # of the source; a shard is one value of a Spark row


def read_on_spark(frame: Any, request: Request) -> Interactions:
    head = _table(frame.limit(_HEAD_ROWS).toArrow())
    pieces: Shards[Table] = OnSpark(frame, None, _pieces)
    return read_in_shards(pieces, head, request, Partitioner(_shard_rows, _partitioned, False))


def _shard_rows(row_bytes: float) -> int:
    return min(MOST_SHARD_ROWS, int(_SHARD_BYTES / row_bytes) + 1)


def _table(rows: pa.Table) -> Table:
    return replace(from_arrow(rows, "log"), numbers=np.full(len(rows), -1))


def _pieces(batches: Iterator[pa.RecordBatch]) -> Numbered:
    """Spark's batches are small, and each piece is cut once more for every shard."""
    waiting, size = [], 0
    for batch in batches:
        waiting.append(batch)
        size += batch.nbytes
        if size >= _SHARD_BYTES:
            yield 0, _table(pa.Table.from_batches(waiting))
            waiting, size = [], 0
    if any(map(len, waiting)):
        yield 0, _table(pa.Table.from_batches(waiting))


def _partitioned(placed: Shards[tuple[Table, Ints]], count: int) -> Shards[tuple[int, Table]]:
    return placed.map(_cut, count).exchange(count).map(_joined)


def _cut(placed: tuple[Table, Ints], count: int) -> list[Table]:
    piece, shard = placed
    whole = [pa.chunked_array([column.combine_chunks()]) for column in piece.columns]
    return list(map(replace(piece, columns=whole).take, rows_by_group(shard, count)))


def _joined(shard: tuple[int, list[Table]]) -> tuple[int, Table]:
    number, pieces = shard
    columns = [
        pa.chunked_array([chunk for part in parts for chunk in part.chunks], parts[0].type)
        for parts in zip(*(piece.columns for piece in pieces), strict=True)
    ]
    return number, replace(pieces[0], columns=columns, numbers=np.full(len(columns[0]), -1))
