"""This module moves the rows of a source in pieces, on disk or on Spark, into shards of users."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from ...arrays import rows_by_group
from ...errors import DataError
from ...log.events import Events, stacked
from ...log.ids import encode_ids
from ...log.interactions import Interactions
from ...log.ledger import Applied
from ...log.recipe import Read
from ...log.ticks import require_span
from ...shards.base import Shards
from ...shards.summaries import Span
from ...shards.tally import Tally
from ..columns import assign_roles
from ..decoding import CHANGED, Catalogue, Conventions, Decoded, decode, plain_column
from ..extras import extra_names
from ..formats import parts
from ..rejects import Reject, counted_or_refused, in_source_order
from ..request import Request
from ..table import HEAD_ROWS, SourceTable, stacked_tables
from .first_pass import FirstPass, first_pass, shard_numbers

_MOST_UNREAD_ROWS = 100_000  # If more rows are dropped, they are counted but not listed.


@dataclass(frozen=True)
class Partitioner:
    """A partitioner says how a backend, disk or Spark, divides a source into shards."""

    shard_rows: Callable[[float], int]  # This gives the rows per shard from the bytes per row.
    has_row_order: bool
    # This is called with the number of rows in the largest shard, and the bytes per row.
    check: Callable[[int, float], None] | None = None


def read_in_shards(
    pieces: Shards[SourceTable], head: SourceTable, request: Request, partitioner: Partitioner
) -> tuple[Interactions, Span | None]:
    """Return the pieces as a sharded log, and the span of its times in seconds if it has any.

    ``head`` has the source's columns, its notes and its first rows.
    """
    model, known = request.arranged(head)
    roles = assign_roles(model, known)
    for role, position in roles.items():
        plain_column(model, role, position)
    pieces = pieces.map(_arranged, head.take(np.arange(min(len(head), HEAD_ROWS))), request)
    found = pieces.reduce(first_pass, roles)
    codes, item_ids = encode_ids(pa.chunked_array([found.items.values]))
    how = Conventions(
        roles,
        request.format_of(found.times.column if "time" in roles else None, model),
        request.timezone,
        request.drops,
        found.extra_kinds,
        {"user": found.user_kind, "order": found.order_kind},
        Catalogue(found.items.values, codes, len(item_ids)),
        partitioner.has_row_order,
    )
    decoded = _by_user(pieces, roles["user"], found, partitioner).map(_decoded, how).keep()
    reports = decoded.map(_report).gather()
    rows, rejects, undecided, units, spans, days = zip(*reports, strict=True)
    all_rejects = [reject for each in rejects for reject in each]
    _require_unchanged(found.rows, sum(rows) + sum(r.count for r in all_rejects), all_rejects, how)
    dropped = counted_or_refused(model.source, all_rejects, found.rows, request.drops)
    seconds, per_second = Span.merge(spans), max(units)
    require_span(seconds.least, seconds.greatest, per_second)
    unread = None
    if 0 < sum(dropped.values()) <= _MOST_UNREAD_ROWS:
        unread = in_source_order(stacked(decoded.map(lambda shard: shard.unread).gather()))
    log = Interactions(
        model.source,
        how.notes(model),
        decoded.map(_on_one_clock, per_second),
        item_ids,
        per_second,
        (*extra_names(model, roles).values(), *({"rating"} & roles.keys())),
        (Applied(Read({}), dropped, unread, days=Tally.merge(days) if dropped else None),),
        _ordered=not sum(undecided),
        _roles=how.other_roles(model),
    )
    return log, seconds if how.time_format else None


def _arranged(piece: SourceTable, head: SourceTable, request: Request) -> SourceTable:
    """Apply the request's layout to one piece.

    A layout is decided by a table's first rows, so the source's first rows are put before the piece
    and removed again afterwards.
    """
    piece = parts.conformed(piece, head)
    pairs = zip(head.columns, piece.columns, strict=True)
    columns = [pa.chunked_array([*first.chunks, *own.chunks], own.type) for first, own in pairs]
    led = request.arranged(replace(piece, columns=columns))[0]
    return replace(led, columns=[column[len(head) :] for column in led.columns])


def _by_user(
    pieces: Shards[SourceTable], column: int, found: FirstPass, partitioner: Partitioner
) -> Shards[tuple[int, SourceTable]]:
    """Redistribute the rows into numbered shards, each of which holds a range of user ids."""
    kind, row_bytes = found.user_kind, found.size / found.rows
    boundaries = found.boundaries(-(-found.rows // partitioner.shard_rows(row_bytes)))
    count, sizes = len(boundaries) + 1, []

    def cut(piece: SourceTable) -> list[SourceTable]:
        by_shard = rows_by_group(shard_numbers(piece.columns[column], kind, boundaries), count)
        # Only the partitioner's check reads these, and then the cuts run in this process.
        sizes.append(list(map(len, by_shard)))
        whole = [pa.chunked_array([each.combine_chunks()]) for each in piece.columns]
        return list(map(replace(piece, columns=whole).take, by_shard))

    shards = pieces.map(cut).exchange(count)
    if partitioner.check:
        partitioner.check(int(np.sum(sizes, axis=0).max()), row_bytes)
    return shards.map(lambda shard: (shard[0], stacked_tables(shard[1])))


def _decoded(shard: tuple[int, SourceTable], how: Conventions) -> Decoded:
    found = decode(shard[1], how)
    return replace(found, events=replace(found.events, number=shard[0]))


def _report(shard: Decoded) -> tuple[int, list[Reject], int, int, Span, Tally]:
    """Return a shard's size, rejects, undecided ties, ticks per second, span and unread days."""
    events = shard.events
    size, per_second = len(events), events.ticks_per_second
    return size, shard.rejects, shard.undecided, per_second, shard.seconds, shard.unread_days


def _require_unchanged(rows: int, decoded: int, rejects: list[Reject], how: Conventions) -> None:
    """Raise if decoding saw another number of rows than the first pass did.

    The counts are not compared if faulty rows are about to stop the read anyway.
    """
    if rows != decoded and (how.drop_invalid or not rejects):
        raise DataError(CHANGED)


def _on_one_clock(shard: Decoded, per_second: int) -> Events:
    """Return a shard's events with their ticks scaled to the unit of the whole log."""
    events = shard.events
    if (factor := per_second // events.ticks_per_second) == 1:
        return events
    return replace(events, time=events.time * factor, ticks_per_second=per_second)
