"""From a file or a frame to a log."""

import os
from dataclasses import replace
from typing import Literal

from ..errors import KEYWORD, DataError, require_choice
from ..log.budget import BYTES_PER_ROW, Budget, TooLargeError, require_memory
from ..log.interactions import Interactions
from ..log.ledger import Applied
from ..log.recipe import IN_MEMORY, Read
from ..log.ticks import NUMBER_UNITS, NumberUnit
from ..shards.spark import is_spark_frame
from .columns import Column, assign_roles
from .decoding import Conventions, decode, plain_column
from .extras import extra_kinds
from .formats.sources import Source, open_table
from .large.disk_reading import read_onto_disk
from .large.spark_reading import read_on_spark
from .rejects import counted_or_refused
from .request import Request
from .standard_files import LAYOUTS
from .times.time_parsing import TimeFormat

LogLike = Interactions | Source


def read(
    source: LogLike,
    *,
    user: Column | None = None,
    item: Column | None = None,
    time: Column | None = None,
    rating: Column | None = None,
    order: Column | None = None,
    unit: NumberUnit | None = None,
    time_format: str | None = None,
    timezone: str | None = None,
    layout: str | None = None,
    member: str | None = None,
    encoding: str | None = None,
    invalid: Literal["raise", "drop"] = "raise",
    memory_budget: str | int | None = None,
) -> Interactions:
    """Read an interaction log from files or from a frame.

    Args:
        source: A text, JSON, Parquet, xlsx or zip file; a folder or a pattern of such parts; or a
            pandas, Polars, Arrow or Spark table. A Spark table stays on Spark.
        user, item, time, rating: A column's name, or its position from 0. By default columns
            are recognised by their usual names, or without a header as user, item, [rating,] time.
        order: A column that orders events with equal times. By default the source's rows do;
            a Spark table's rows have no order.
        unit: What numeric times count since 1970. By default it follows from their size.
        time_format: A ``strptime`` pattern, for dates that do not tell theirs.
        timezone: The zone of times that name none, such as ``"Europe/Berlin"``, instead of UTC.
        layout: One of the field's standard files, such as ``"diginetica"`` or ``"otto"``.
        member: The file or pattern to read in a zip or a folder, or the sheet of a workbook.
        encoding: The encoding of a text file that is not UTF-8.
        invalid: Whether rows with a missing or unreadable field stop the read or are dropped
            and counted in the log's ``ledger``.
        memory_budget: Keep the log in temporary files and work within this much memory, such
            as ``"4GB"``.

    >>> import pandas as pd
    >>> rows = pd.DataFrame({"who": 7, "item": ["b", "a"], "date": ["2024-05-02", "2024-05-01"]})
    >>> sl.read(rows, user="who").to_pandas()["item_id"].tolist()
    ['a', 'b']
    """
    require_choice("invalid", invalid, ("raise", "drop"))
    require_choice("unit", unit, (None, *NUMBER_UNITS))
    require_choice("layout", layout, (None, *LAYOUTS))
    chosen = {"user": user, "item": item, "time": time, "rating": rating, "order": order}
    options = {**chosen, "unit": unit, "time_format": time_format, "timezone": timezone}
    options |= {"layout": layout, "member": member, "encoding": encoding}
    options |= {"memory_budget": memory_budget}
    given = {keyword: value for keyword, value in options.items() if value is not None}
    if isinstance(source, Interactions):
        if given:
            raise DataError(f"This log is already read, so {min(given)}= cannot apply to it.")
        return source

    written = os.fspath(source) if isinstance(source, str | os.PathLike) else IN_MEMORY
    given |= {"invalid": invalid} if invalid == "drop" else {}
    request = Request(chosen, layout, member, encoding, unit, time_format, timezone, invalid)
    if is_spark_frame(source):
        if memory_budget is not None:
            raise DataError("A Spark table stays on Spark, so it takes no memory_budget=.")
        log = read_on_spark(source, request)
    elif memory_budget is not None:
        log = read_onto_disk(source, request, Budget.of(memory_budget))
    else:
        try:
            log = _read_into_memory(source, request)
        except MemoryError:
            raise TooLargeError("The log", "the system refused more") from None
    return replace(log, steps=(replace(log.steps[0], step=Read({"source": written, **given})),))


def _read_into_memory(source: Source, request: Request) -> Interactions:
    table, known = request.arranged(open_table(source, request.hints))
    require_memory(table.source, BYTES_PER_ROW * len(table))
    roles = assign_roles(table, known)
    times = plain_column(table, "time", roles["time"])
    time_format = TimeFormat.of(times, request.unit, request.time_format)
    how = Conventions(
        roles, time_format, request.timezone, request.drops, extra_kinds(table, roles)
    )
    found = decode(table, how)
    dropped = counted_or_refused(table.source, found.rejects, len(table), request.drops)
    step = Applied(Read({}), dropped, found.unread)
    log = Interactions.of(table.source, found.events, found.item_ids, (step,))
    return replace(log, notes=how.notes(table))


def as_log(source: LogLike, part: str = "") -> Interactions:
    """Read on behalf of a function that does not itself take the keywords of :func:`read`."""
    try:
        return read(source)
    except DataError as error:
        words = [f"{part}: {error}" if part else str(error)]
        if KEYWORD.search(str(error)):
            words.append("Give such keywords to sl.read(), and pass on its result.")
        error.args = (" ".join(words),)
        raise error from None
