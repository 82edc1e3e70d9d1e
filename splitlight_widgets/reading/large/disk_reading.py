"""This module reads a source that is larger than memory into temporary files."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import groupby

import numpy as np
import pyarrow as pa

from ...log.budget import Budget, TooLargeError, gigabytes
from ...log.interactions import Interactions
from ...shards.disk import Disk
from ...shards.progress import Listener, listening, progress
from ...shards.summaries import Span
from ..formats import parts
from ..formats.sources import Source, open_pieces
from ..request import Request
from ..table import SourceTable, stacked_tables
from .sharding import Partitioner, read_in_shards

_HEAD_ROWS = 1_000


def read_onto_disk(
    source: Source, request: Request, budget: Budget
) -> tuple[Interactions, Span | None]:
    """Return a log that is stored on disk, and the span of its times in seconds if it has any."""
    with Disk(budget.threads).cleared_on_failure() as disk, progress() as say, listening(say):
        files = _Files(say)
        with closing(open_pieces(source, replace(request.hints, in_pieces=True))) as tables:
            pieces = disk.store(_gathered(files.numbered(tables), budget))
        head = files.head()
        check = partial(_require_room, disk, budget, head.source)
        return read_in_shards(pieces, head, request, Partitioner(budget.shard_rows, True, check))


class _Files:
    """This class records the first rows and the start of each file while a source is streamed."""

    def __init__(self, say: Listener) -> None:
        self._say = say
        self._heads: dict[str, SourceTable] = {}
        self._starts: dict[str, int] = {}

    def numbered(self, pieces: Iterator[SourceTable]) -> Iterator[SourceTable]:
        """Yield the pieces that have rows, with those rows numbered across the whole source."""
        rows = 0
        for piece in pieces:
            self._starts.setdefault(piece.part, rows)
            self._note(piece)
            if len(piece):
                yield replace(piece, numbers=np.arange(rows, rows + len(piece)))
                rows += len(piece)
                self._say(f"Reading {piece.source}: {rows:,} rows", None)

    def head(self) -> SourceTable:
        """Return the first rows of all the files seen so far, as one table."""
        head = parts.join(list(self._heads.values()))
        return replace(head, parts=[(self._starts[name], name) for _, name in head.parts])

    def _note(self, piece: SourceTable) -> None:
        """Keep a file's first rows, with its columns, notes and counts of ignored rows so far."""
        head = self._heads.get(piece.part) or piece.take(np.arange(min(len(piece), _HEAD_ROWS)))
        if len(piece) and _kinds(piece) != _kinds(head):
            head = replace(parts.conformed(head, piece), numbers=None)
        notes = list(dict.fromkeys([*head.notes, *piece.notes]))
        self._heads[piece.part] = replace(head, notes=notes, ignored=piece.ignored)


def _gathered(pieces: Iterator[SourceTable], budget: Budget) -> Iterator[SourceTable]:
    """Stack neighbouring pieces that have the same columns, up to about the size of a shard.

    Each piece is later cut once for every shard, so a few large pieces are faster than many small
    ones.
    """
    for _, alike in groupby(pieces, _kinds):
        waiting: list[SourceTable] = []
        for piece in alike:
            waiting.append(piece)
            size = sum(column.nbytes for each in waiting for column in each.columns)
            rows = sum(map(len, waiting))
            if rows >= budget.shard_rows(size / rows):
                yield stacked_tables(waiting)
                waiting = []
        if waiting:
            yield stacked_tables(waiting)


def _kinds(table: SourceTable) -> list[tuple[str, pa.DataType]]:
    return [(name, column.type) for name, column in zip(table.names, table.columns, strict=True)]


def _require_room(
    disk: Disk, budget: Budget, source: str, most_rows: int, row_bytes: float
) -> None:
    """Raise if the largest shard exceeds the budget, or else limit the threads to what fits."""
    if most_rows > (fitting := budget.rows(row_bytes)):
        facts = f"{most_rows:,} rows belong to one user, or to none, and must be there together"
        needed = gigabytes(budget.size * most_rows / fitting)
        raise TooLargeError(
            source, facts, f"Raise memory_budget= to over {needed}, or leave that user out."
        )
    disk.threads = min(disk.threads, fitting // most_rows)
