"""This module defines :func:`read`, which turns a file or a frame into a log."""

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from ..errors import KEYWORD, DataError
from ..files import PathLike
from ..log.budget import BYTES_PER_ROW, Budget, TooLargeError, require_memory
from ..log.interactions import Interactions
from ..log.ledger import Applied
from ..log.recipe import IN_MEMORY, Read
from ..log.ticks import NumberUnit
from ..shards.progress import listening, progress
from ..shards.spark import is_spark_frame
from ..shards.summaries import Span
from .columns import assign_roles
from .decoding import Conventions, decode, plain_column
from .extras import extra_kinds
from .formats.sources import Source, open_table
from .large.disk_reading import read_onto_disk
from .large.spark_reading import read_on_spark
from .rejects import counted_or_refused
from .request import Request
from .table import Column
from .untimed import with_clock_judged, without_clock

LogLike = Interactions | Source

_MANY_ROWS = 10**6


def read(
    source: LogLike,
    *,
    name: str | None = None,
    user: Column | Literal[False] | None = None,
    item: Column | None = None,
    time: Column | PathLike | Literal[False] | None = None,
    rating: Column | None = None,
    event: Column | Literal[False] | None = None,
    session: Column | Literal[False] | None = None,
    basket: Column | Literal[False] | None = None,
    order: Column | None = None,
    history: Column | bool | None = None,
    lists: str | Literal[False] | None = None,
    padding: int | str | Literal[False] | None = None,
    unit: NumberUnit | None = None,
    time_format: str | None = None,
    timezone: str | None = None,
    layout: str | None = None,
    member: str | None = None,
    encoding: str | None = None,
    quoted: bool | None = None,
    invalid: Literal["raise", "drop"] = "raise",
    memory_budget: str | int | None = None,
) -> Interactions:
    """Read an interaction log from files or from a frame.

    Args:
        source: Pass a text, JSON, Parquet, xlsx or zip file; a folder or a pattern of such parts;
            or a pandas, Polars, Arrow or Spark table. A Spark table stays on Spark.
        name: Views and reports call the log by this name, by default that of its file.
        user, item, time, rating: Give a column's name, or its position from 0. By default columns
            are recognised by their usual names, or without a header as user, item, [rating,] time.
            ``time=False`` reads an order without a clock. For a file with a line per user,
            ``time`` may name a second file with the times.
        event, session, basket: Name the columns of event types, sessions and baskets, if they do
            not have their usual names. ``False`` gives no such role to a column that has one.
        order: This column orders events with equal times. By default the source's rows do;
            a Spark table's rows have no order.
        history: Name the column that lists the items before each row's own, if it does not have
            its usual name. ``False`` gives no such role to a column that has one. With
            ``user=False``, each such row is a user of its own.
        lists: Say what the cells of the item column hold, where that could be read in two ways:
            ``"items"``, ``"baskets"``, entries such as ``"item,time"``, or ``False`` for one id.
        padding: This id is not an item, so it is left out and counted. By default it is an id that
            only fills up or frames the lists in cells; ``False`` keeps it.
        unit: Numeric times count this unit since 1970. By default it follows from their size.
        time_format: Give a ``strptime`` pattern for dates whose format cannot be inferred.
        timezone: Times without a zone are in this one, such as ``"Europe/Berlin"``, instead of UTC.
        layout: Name one of the field's standard files, such as ``"diginetica"`` or ``"otto"``, or
            pass ``"sequences"`` for a file with a line per user.
        member: Name the file or pattern to read in a zip or a folder, or the sheet of a workbook.
        encoding: Name the encoding of a text file that is not UTF-8.
        quoted: Pass ``False`` if quotes are plain text in the file.
        invalid: Rows with a missing or unreadable field stop the read, or with ``"drop"`` are
            dropped and counted in the log's ``ledger``.
        memory_budget: Keep the log in temporary files and work within this much memory, such
            as ``"4GB"``.

    >>> import pandas as pd
    >>> rows = pd.DataFrame({"who": 7, "item": ["b", "a"], "date": ["2024-05-02", "2024-05-01"]})
    >>> sl.read(rows, user="who").to_pandas()["item_id"].tolist()
    ['a', 'b']
    """
    options = dict(locals())
    log, seconds = read_unjudged(options.pop("source"), options)
    return log if seconds is None or unit or time_format else with_clock_judged(log, seconds)


def read_unjudged(source: LogLike, options: Mapping[str, Any]) -> tuple[Interactions, Span | None]:
    """Read a source as :func:`read` does, but without judging whether its times are real.

    Also return the span of the times in seconds, or None if the source has no times or is already a
    log.
    """
    given = {
        keyword: os.fspath(value) if isinstance(value, os.PathLike) else value
        for keyword, value in options.items()
        if value is not None and (keyword, value) != ("invalid", "raise")
    }
    if isinstance(source, Interactions):
        if others := given.keys() - {"name", "invalid"}:
            raise DataError(f"This log is already read, so {min(others)}= cannot apply to it.")
        return replace(source, name=str(given["name"])) if "name" in given else source, None
    request = Request.of(given)
    if is_spark_frame(source):
        if "memory_budget" in given:
            raise DataError("A Spark table stays on Spark, so it takes no memory_budget=.")
        log, seconds = read_on_spark(source, request)
    elif "memory_budget" in given:
        log, seconds = read_onto_disk(source, request, Budget.of(given["memory_budget"]))
    else:
        try:
            log, seconds = _read_into_memory(source, request)
        except MemoryError:
            raise TooLargeError("The log", "the system refused more") from None
    written = os.fspath(source) if isinstance(source, str | os.PathLike) else IN_MEMORY
    step = replace(log._steps[0], step=Read({"source": written, **given}))
    log = replace(log, name=str(given.get("name", log.name)), _steps=(step,))
    return without_clock(log) if seconds is None else log, seconds


def _read_into_memory(source: Source, request: Request) -> tuple[Interactions, Span | None]:
    """Return the log, and the span of its times in seconds if it has a time column."""
    with progress() as say, listening(say):
        table, known = request.arranged(open_table(source, request.hints))
        require_memory(table.source, BYTES_PER_ROW * len(table))
        roles = assign_roles(table, known)
        times = plain_column(table, "time", roles["time"]) if "time" in roles else None
        time_format = request.format_of(times, table)
        how = Conventions(
            roles, time_format, request.timezone, request.drops, extra_kinds(table, roles)
        )
        ordering = partial(say, f"Ordering {len(table):,} rows", None)
        found = decode(table, how, ordering) if len(table) > _MANY_ROWS else decode(table, how)
    dropped = counted_or_refused(table.source, found.rejects, len(table), request.drops)
    step = Applied(Read({}), dropped, found.unread, days=found.unread_days)
    log = Interactions._of(table.source, found.events, found.item_ids, (step,))
    log = replace(log, notes=how.notes(table), _roles=how.other_roles(table))
    return log, found.seconds if time_format else None


def as_log(source: LogLike, part: str = "") -> Interactions:
    """Read on behalf of a function that does not itself take the keywords of :func:`read`.

    An error message starts with ``part``, if one is given, to say which input was at fault.
    """
    try:
        return read(source)
    except DataError as error:
        error.args = (with_hint_at_read(f"{part}: {error}" if part else str(error)),)
        raise error from None


def with_hint_at_read(message: str) -> str:
    """Add a hint to a message that names a keyword, saying that it belongs to :func:`read`."""
    hint = " Give such keywords to sl.read(), and pass on its result."
    return message + hint if KEYWORD.search(message) else message
