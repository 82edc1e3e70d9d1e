"""This module recognises the shapes of tables that list items, and gives them a row per event."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Ints, changes
from ...errors import DataError
from ..columns import usual_role
from ..table import Hints, SourceTable
from .cells import is_list, is_run_of_codes, lengths_of, owners_of
from .histories import events_of_histories
from .item_columns import (
    HISTORIES,
    ITEM_LISTS,
    clear_roles,
    fields_of,
    holds_lists,
    lists_in,
    named_lists,
    only_one,
    rows_of,
    singular,
)
from .padding import has_id, padding_among, with_padding_noted

# This module adds this column, which numbers a source's baskets from 1.
BASKET_NUMBER = "basket_number"


def with_a_row_per_event(pieces: Iterable[SourceTable], hints: Hints) -> Iterator[SourceTable]:
    """Yield each piece of a source with a row per event, by the first shape that fits it.

    A piece that fits no shape already has a row per event. Basket numbers continue from piece to
    piece, and so do the counts of what was ignored in one file.
    """
    baskets, ignored, part = 0, Counter[str](), ""
    for piece in pieces:
        ignored, part = ignored if piece.part == part else Counter(), piece.part
        shaped = (shape(piece, hints) for shape in _SHAPES if len(piece))
        table = next((each for each in shaped if each is not None), piece)
        if table is not piece:
            require_whole_rows(piece)
            if table.names[-1] == BASKET_NUMBER != piece.names[-1] and len(table):
                numbers = pc.add(table.columns[-1], baskets)
                table, baskets = _with(table, -1, numbers), numbers[-1].as_py()
        if hints.padding is not None and hints.padding is not False and len(table):
            table = _without_named_padding(table, hints)
        ignored += Counter(table.ignored) - Counter(piece.ignored)
        yield replace(table, ignored={**piece.ignored, **ignored}) if ignored else table


def require_whole_rows(table: SourceTable) -> None:
    """Refuse a broken row, since nobody can count the items that it would have listed."""
    if table.fault and table.fault.rows.any():
        row = table.describe_row(int(table.fault.rows.argmax()))
        raise DataError(
            f"{table.source}: {table.fault.reason} in {row}. To go on, {table.fault.remedy}."
        )


def _clicks(table: SourceTable, hints: Hints) -> SourceTable | None:
    """Return a row per click in MIND's impressions, or None if the table is not in that layout.

    An impression looks like ``N39-1 N35-0``, where 1 marks a click.
    """
    if hints.layout != "mind" or len(table.names) != 5:
        return None
    shown = pc.split_pattern(table.columns[4].fill_null(""), " ")
    articles, rows = pc.list_flatten(shown), owners_of(shown)
    clicked = pc.ends_with(articles, "-1").to_numpy()
    rows, items = rows[clicked], pc.utf8_slice_codeunits(articles.filter(clicked), 0, -2)
    columns = [*(column.take(rows) for column in table.columns[:3]), items]
    clicks = rows_of(table, rows, ["impression", "user", "time", "item"], columns)
    ignored = {**table.ignored, "unclicked article": int((~clicked).sum())}
    note = "The history column has no times, and is left out."
    return replace(clicks, named=True, ignored=ignored).noted(note)


def _item_lists(table: SourceTable, hints: Hints) -> SourceTable | None:
    """Return a row per event if each row lists items or baskets of items, or else None.

    Other columns whose lists have the same lengths are unnested along with the items.
    """
    position = _item_list_column(table, hints)
    if position is None:
        return None
    items = lists_in(table, position)
    lengths, rows = lengths_of(items), owners_of(items)
    unnested = {position: pc.list_flatten(items)}
    for other in range(len(table.names)):
        if other == position or not holds_lists(table, other, hints):
            continue
        values = lists_in(table, other)
        if len(differing := np.flatnonzero(lengths_of(values) != lengths)) == 0:
            unnested[other] = pc.list_flatten(values)
        elif usual_role(singular(table.names[other])) or table.names[other] in hints.names:
            raise DataError(
                f"In {table.source}, the lists of {table.names[position]!r} and "
                f"{table.names[other]!r} differ in length, first in "
                f"{table.describe_row(int(differing[0]))}. Give each item its value."
            )
    columns = [
        unnested[at] if at in unnested else column.take(rows)
        for at, column in enumerate(table.columns)
    ]
    names = list(table.names)
    for at in (at for at in unnested if table.named and names[at] not in hints.names):
        names[at] = "item_id" if at == position else singular(names[at])
    events = rows_of(table, rows, names, columns)
    events = replace(events, ignored={**table.ignored, "empty list": int((lengths == 0).sum())})
    if not is_list(columns[position]):
        return _without_padding(events, position, rows, rows, hints)
    if fields := fields_of(columns[position], hints, table.source):
        events = _with(events, position, fields.pop("item"))
        names, columns = [*_headed(events), *fields], [*events.columns, *fields.values()]
        events = replace(events, names=names, columns=columns, named=True)
        return _without_padding(events, position, rows, rows, hints)
    return _baskets(events, position, rows, hints)


def _item_list_column(table: SourceTable, hints: Hints) -> int | None:
    """Return the position of the column that lists items, or None. Raise if that is ambiguous."""
    roles = clear_roles(table, hints)
    if "item" not in roles:
        return only_one(table, named_lists(table, hints, ITEM_LISTS, HISTORIES), "item")
    position = roles["item"]
    if hints.lists or holds_lists(table, position, hints):
        return position
    column = table.columns[position]
    may_be_lists = "user" in roles and "time" not in roles and hints.lists is None
    if (
        may_be_lists
        and is_run_of_codes(column[:1000])
        and pc.count_distinct(table.columns[roles["user"]]).as_py() == len(table)
    ):
        longest = max(column[:1000].drop_null().to_pylist(), key=len)
        raise DataError(
            f"In {table.source}, {longest[:40]!r} could be one item or a list of them. Pass "
            "lists='items', or lists=False if it is one id."
        )
    return None


def _baskets(table: SourceTable, position: int, source_rows: Ints, hints: Hints) -> SourceTable:
    """Unnest a table with a row per basket into one with a row per event, and number the baskets.

    ``source_rows`` says which row of the source listed each basket.
    """
    items, baskets = table.columns[position], owners_of(table.columns[position])
    columns = [
        pc.list_flatten(column)
        if is_list(column) and np.array_equal(lengths_of(column), lengths_of(items))
        else column.take(baskets)
        for column in table.columns
    ]
    names = [*_headed(table), BASKET_NUMBER]
    events = rows_of(table, baskets, names, [*columns, pa.chunked_array([baskets])])
    events = _without_padding(events, position, baskets, source_rows[baskets], hints)
    numbers = np.cumsum(changes(events.columns[-1].to_numpy()))
    return replace(_with(events, -1, pa.chunked_array([numbers])), named=True)


def _without_padding(
    events: SourceTable, position: int, lists: Ints, rows: Ints, hints: Hints
) -> SourceTable:
    padding, ids = padding_among(events.columns[position], lists, rows, hints, events.source)
    if not padding.any():
        return events
    kept = np.flatnonzero(~padding)
    columns = [column.take(kept) for column in events.columns]
    return with_padding_noted(rows_of(events, kept, events.names, columns), padding, ids)


def _without_named_padding(table: SourceTable, hints: Hints) -> SourceTable:
    """Drop the id passed as ``padding=``, even from a table that already had a row per event."""
    if (position := clear_roles(table, hints).get("item")) is None:
        raise DataError("padding= needs to know the item column. Name it with item=.")
    padding = has_id(table.columns[position], hints.padding)
    if not padding.any():
        return table
    rest = table.take(np.flatnonzero(~padding))
    return with_padding_noted(rest, padding, [str(hints.padding)])


_SHAPES: tuple[Callable[[SourceTable, Hints], SourceTable | None], ...] = (
    _clicks,
    events_of_histories,
    _item_lists,
)


def _with(table: SourceTable, position: int, column: pa.ChunkedArray) -> SourceTable:
    """Return the table with the column at this position replaced."""
    columns = list(table.columns)
    columns[position] = column
    return replace(table, columns=columns)


def _headed(table: SourceTable) -> list[str]:
    """Return the column names, calling the first two user and item if there is no header."""
    return table.names if table.named else ["user_id", "item_id", *table.names[2:]]
