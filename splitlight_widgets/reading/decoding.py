"""Decoding turns a table whose columns have roles into events, for a source or a shard of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Ints, Mask
from ..errors import DataError
from ..log.dictionaries import looked_up
from ..log.events import Events
from ..log.ids import IdKind, encode_ids
from ..log.interactions import OTHER_ROLES
from ..log.ticks import coarsest, require_span, to_datetimes
from ..shards.summaries import Span
from ..shards.tally import Tally
from ..shards.threads import CHUNK_ROWS, chunks, in_threads
from ..units import DAY
from .extras import ExtraKind, extra_columns, extra_names, ratings
from .ordering import into_histories, without_row_order
from .rejects import Faults, Reject
from .table import SourceTable
from .times.time_parsing import TimeFormat

CHANGED = "The source changed while it was read. Cache it or save it first."
_DATE_CHUNK_ROWS = 1 << 20  # Chunks are large because each distinct date is parsed once per chunk.


@dataclass(frozen=True)
class Catalogue:
    """A catalogue holds every value of a source's item column, and the code of each.

    It gives all shards the same item codes. ``size`` is the number of codes.
    """

    values: pa.Array
    codes: Ints
    size: int

    def encode(self, column: pa.ChunkedArray) -> Ints:
        """Return each row's item code, or -1 if the item is missing."""
        places = pc.index_in(column, self.values)
        if places.null_count > column.null_count:
            raise DataError(CHANGED)
        return looked_up(np.append(self.codes, np.int32(-1)), places.fill_null(-1).to_numpy())


@dataclass(frozen=True)
class Conventions:
    """These conventions are decided once for a whole source, so that its shards are read alike.

    ``roles`` gives the position of each role's column. ``id_kinds``, ``catalogue`` and
    ``has_row_order`` are passed when a source is read in shards, since a shard cannot infer them.
    """

    roles: Mapping[str, int]
    time_format: TimeFormat | None  # This is None if there is no time column.
    timezone: str | None
    drop_invalid: bool
    extra_kinds: tuple[ExtraKind, ...]
    id_kinds: Mapping[str, IdKind] = field(default_factory=dict)
    catalogue: Catalogue | None = None
    has_row_order: bool = True

    def __post_init__(self) -> None:
        if self.timezone is not None and self.time_format and not self.time_format.is_local:
            raise DataError(
                f"The times are {self.time_format.meaning}, which timezone= cannot change."
            )

    def notes(self, table: SourceTable) -> tuple[str, ...]:
        """Return the log's notes, which say how its columns and times were understood."""
        mapping = ", ".join(f"{role} = {table.names[at]}" for role, at in self.roles.items())
        times = "There are no times: each history is in the order of its rows."
        if "order" in self.roles:
            times = f"There are no times: each history follows {table.names[self.roles['order']]}."
        if self.time_format:
            zone = f", in {self.timezone or 'UTC'} unless they name a zone"
            times = (
                f"Times are {self.time_format.meaning}{zone if self.time_format.is_local else ''}."
            )
        return f"Columns: {mapping}.", times, *table.remarks

    def other_roles(self, table: SourceTable) -> dict[str, str]:
        """Return the name of the extra column that holds event types, sessions or baskets."""
        names = extra_names(table, self.roles)
        return {role: names[at] for role, at in self.roles.items() if role in OTHER_ROLES}


@dataclass(frozen=True)
class Decoded:
    """This result holds the events of a decoded table, and the rows that could not be read.

    ``item_ids`` is empty if a catalogue was given. ``rejects`` counts the faulty rows, and
    ``unread`` lists them if they are to be dropped. ``undecided`` counts the tied events whose
    order the source leaves undefined. ``unread_days`` counts the listed rows by their UTC day.
    """

    events: Events
    item_ids: pd.Index
    rejects: list[Reject]
    unread: pd.DataFrame
    undecided: int
    unread_days: Tally

    @property
    def seconds(self) -> Span:
        """Return the span of the events' times, in whole seconds."""
        ends = np.array(Span.of(self.events.time).ends or (), dtype=np.int64)
        return Span.of(ends // self.events.ticks_per_second)


def decode(
    table: SourceTable, how: Conventions, tick: Callable[[], None] = lambda: None
) -> Decoded:
    """Turn a table into events in history order, and collect the rows that cannot be read.

    ``tick`` is called now and then, to show progress.
    """
    columns = {role: plain_column(table, role, at) for role, at in how.roles.items()}
    faults, extras = Faults(table), extra_columns(table, how.roles, how.extra_kinds)

    def coded(role: str) -> tuple[Ints, pd.Index]:
        if role == "item" and how.catalogue:
            return how.catalogue.encode(columns[role]), pd.Index([])
        return encode_ids(columns[role], kind=how.id_kinds.get(role))

    (users, user_ids), (items, item_ids) = in_threads(coded, ["user", "item"], tick=tick)
    pa.default_memory_pool().release_unused()  # This frees the hash tables that encoded text ids.
    faults.add("missing user id", _missing(users))
    faults.add("missing item id", _missing(items))
    if "rating" in columns:
        extras["rating"], unreadable = ratings(columns["rating"])
        faults.add("unreadable rating", np.flatnonzero(unreadable))
    ties = coded("order")[0] if "order" in columns else None
    if ties is not None:
        faults.add("missing order", _missing(ties))
    ticks, per_second = np.zeros(len(table), dtype=np.int64), 1
    if how.time_format:
        ticks, per_second = _ticks(columns["time"], how.time_format, how.timezone, faults)

    if rejects := faults.rejects():
        users[~faults.valid if how.drop_invalid else slice(None)] = -1
    tick()
    item_codes, none = how.catalogue.size if how.catalogue else len(item_ids), users[:0].copy()
    empty = Events(none, none, none, none, item_codes, per_second, user_ids, extras)
    events, undecided = into_histories(empty, users, items, ticks, ties), 0
    if not how.has_row_order:
        events, undecided = without_row_order(events, ties)
    unread = faults.unread(how.roles) if how.drop_invalid else pd.DataFrame()
    days = np.zeros(0, dtype=np.int64)
    if len(unread) and how.time_format:
        seconds, is_dated = _times_of_faults(columns["time"], how.time_format, how.timezone, faults)
        unread["timestamp"] = to_datetimes(seconds, 1).where(is_dated)
        days = seconds[is_dated] // DAY
    return Decoded(events, item_ids, rejects, unread, undecided, Tally.of(days))


def _times_of_faults(
    column: pa.ChunkedArray, time_format: TimeFormat, zone: str | None, faults: Faults
) -> tuple[Ints, Mask]:
    """Return the second of each row that ``faults.unread`` lists, and mark those that have one."""
    rows = np.concatenate(list(faults.blamed().values()))
    times, unplaced = time_format.read(column.take(rows)).in_zone(zone)
    return times.seconds, times.readable & ~unplaced


def plain_column(table: SourceTable, role: str, position: int) -> pa.ChunkedArray:
    """Return a role's column, or raise if its values cannot serve in that role."""
    column = table.columns[position]
    if pa.types.is_nested(column.type) or (role == "time" and pa.types.is_duration(column.type)):
        raise DataError(
            f"The {role} column {table.names[position]!r} holds {column.type}. "
            f"Give each event a row with a plain value, or choose another column with {role}=."
        )
    if role in ("user", "item") and pa.types.is_floating(column.type):
        exact_below = 2.0 ** (np.finfo(column.type.to_pandas_dtype()).nmant + 1)
        if (pc.max(pc.abs(column.filter(pc.is_finite(column)))).as_py() or 0) > exact_below:
            raise DataError(
                f"The {role} ids in {table.names[position]!r} are floats too large to tell "
                "neighbouring ids apart. Load that column as integers or as text."
            )
    return column


def _missing(codes: Ints) -> Ints:
    return np.flatnonzero(codes < 0 if codes.min(initial=0) < 0 else [])


def _ticks(
    column: pa.ChunkedArray, time_format: TimeFormat, zone: str | None, faults: Faults
) -> tuple[Ints, int]:
    """Return the times as ticks and their number per second, and add bad times to ``faults``.

    Each chunk is converted to the coarsest unit that it allows. Then all chunks are scaled to the
    finest of those units.
    """
    if not zone and column.num_chunks == 1 and faults.valid.all():
        # Usually the column is right as it is, and needs no copy.
        whole = time_format.as_they_are(column)
        if whole and whole[1] <= 10**6 and coarsest(whole[0][:CHUNK_ROWS], whole[1])[1] == whole[1]:
            return whole
    ticks, none = np.empty(len(column), dtype=np.int64), np.empty(0, dtype=np.intp)

    def convert(rows: slice) -> tuple[int, Ints, Ints]:
        """Fill in a chunk's ticks. Return its ticks per second and its two kinds of bad rows."""
        valid = faults.valid[rows]
        if not zone and valid.all() and (plain := time_format.as_they_are(column[rows])):
            ticks[rows], per_second = coarsest(*plain)
            return per_second, none, none
        times, unplaced = time_format.read(column[rows]).in_zone(zone)
        ticks[rows], per_second = times.ticks(valid & times.readable & ~unplaced)
        unreadable, skipped = (
            np.flatnonzero(bad) + rows.start for bad in (~times.readable, unplaced)
        )
        return per_second, unreadable, skipped

    parts = chunks(len(column), _DATE_CHUNK_ROWS if time_format.patterns else CHUNK_ROWS)
    units, unreadable, skipped = zip(*in_threads(convert, parts), strict=True)
    faults.add("missing or unreadable time", np.concatenate(unreadable))
    faults.add("time that the clocks skipped or had twice", np.concatenate(skipped))
    finest = max(units)
    if finest > 10**6:
        ends = [
            int(end(ticks[rows])) // unit
            for rows, unit in zip(parts, units, strict=True)
            for end in (np.min, np.max)
        ]
        require_span(min(ends), max(ends), finest)
    for rows, unit in zip(parts, units, strict=True):
        if unit != finest:
            ticks[rows] *= finest // unit
    return ticks, finest
