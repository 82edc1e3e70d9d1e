"""This module reads a Spark table, whose rows stay on the cluster."""

from collections.abc import Generator, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from ...errors import DataError
from ...log.budget import MOST_SHARD_ROWS
from ...log.interactions import Interactions
from ...shards.base import Shards
from ...shards.spark import Numbered, OnSpark
from ...shards.summaries import Span
from ..formats.sources import from_arrow
from ..lists.shapes import with_a_row_per_event
from ..request import Request
from ..table import Hints, SourceTable
from .sharding import Partitioner, read_in_shards

_HEAD_ROWS = 50
# A shard holds about this many bytes of the source. It has to fit in one value of a Spark row.
_SHARD_BYTES = 1 << 26


def read_on_spark(frame: Any, request: Request) -> tuple[Interactions, Span | None]:
    """Return a log that stays on Spark, and the span of its times in seconds if it has any."""
    hints = replace(request.hints, in_pieces=True)
    if not hasattr(type(frame), "toArrow"):
        raise DataError(
            "Reading on Spark needs PySpark 4.0 or later. Upgrade it, or write the frame as "
            "Parquet and read that folder."
        )
    head = _unnested(_table(frame.limit(_HEAD_ROWS).toArrow()), hints)
    pieces: Shards[SourceTable] = OnSpark(frame, None, _pieces).map(_unnested, hints)
    return read_in_shards(pieces, head, request, Partitioner(_shard_rows, False))


def pieces_through_the_driver(frame: Any) -> Generator[SourceTable]:
    """Yield a Spark table as it is written, in pieces of which the driver holds few at a time."""
    pieces: OnSpark[SourceTable] = OnSpark(frame, None, _pieces)
    yield from pieces.streamed()


def _unnested(piece: SourceTable, hints: Hints) -> SourceTable:
    return next(with_a_row_per_event([piece], hints))


def _shard_rows(row_bytes: float) -> int:
    return min(MOST_SHARD_ROWS, int(_SHARD_BYTES / row_bytes) + 1)


def _table(rows: pa.Table) -> SourceTable:
    """Wrap Spark's rows as a ``SourceTable``, numbered -1 because they have no order."""
    return replace(from_arrow(rows, "log"), numbers=np.full(len(rows), -1))


def _pieces(batches: Iterator[pa.RecordBatch]) -> Numbered:
    """Gather Spark's small batches into large pieces, since each is later cut for every shard."""
    waiting, size = [], 0
    for batch in batches:
        waiting.append(batch)
        size += batch.nbytes
        if size >= _SHARD_BYTES:
            yield 0, _table(pa.Table.from_batches(waiting))
            waiting, size = [], 0
    if any(map(len, waiting)):
        yield 0, _table(pa.Table.from_batches(waiting))
