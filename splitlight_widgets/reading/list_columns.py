"""Tables whose cells list items, as tables with a row per event."""

import ast
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Ints, changes, order_by
from ..errors import DataError
from .columns import all_like, find_roles, plain_name, usual_role
from .table import HEAD_ROWS, Hints, Table, is_text

BASKET_NUMBER = "basket_number"  # made up here: a source's baskets, counted from 1
IS_TARGET = "is_listed_target"  # made up here: tells a row's own item from its history

_ITEM_LISTS = re.compile(
    r"(item|product|movie)(ids?)?(s|list|seq|sequence|ids)|seq|sequence|baskets"
)
_HISTORIES = re.compile(r"hist(ory)?((item|movie|product|book)s?(ids?)?)?")
_BRACKETED = re.compile(r"(?s)^\[.*\]$")
_CODE = r"[^\s,|;]*\d[^\s,|;]*"  # no word, so that a title is not cut at its spaces
_CODES = re.compile(rf"^{_CODE}([\s,|;]+{_CODE})*$")


def with_a_row_per_event(pieces: Iterable[Table], hints: Hints) -> Iterator[Table]:
    """The pieces of a source, each as the first of the shapes that fits it gives it."""
    baskets, ignored, part = 0, Counter[str](), ""
    for piece in pieces:
        ignored, part = ignored if piece.part == part else Counter(), piece.part
        shaped = (shape(piece, hints) for shape in _SHAPES if len(piece))
        table = next((each for each in shaped if each is not None), piece)
        if table is not piece:
            _require_whole_rows(piece)
            ignored += Counter(table.ignored) - Counter(piece.ignored)
            if table.names[-1] == BASKET_NUMBER != piece.names[-1] and len(table):
                numbers = pc.add(table.columns[-1], baskets)
                table, baskets = _with(table, -1, numbers), numbers[-1].as_py()
        yield replace(table, ignored={**piece.ignored, **ignored}) if ignored else table


def _require_whole_rows(table: Table) -> None:
    """Nobody can count the events that a broken row would have listed."""
    if table.fault and table.fault.rows.any():
        row = table.describe_row(int(table.fault.rows.argmax()))
        raise DataError(
            f"{table.source}: {table.fault.reason} in {row}. To go on, {table.fault.remedy}."
        )


def _clicks(table: Table, hints: Hints) -> Table | None:
    """MIND's impressions, such as ``N39-1 N35-0``, where 1 marks a click."""
    if hints.layout != "mind" or len(table.names) != 5:
        return None
    shown = pc.split_pattern(table.columns[4].fill_null(""), " ")
    articles, rows = pc.list_flatten(shown), _owners(shown)
    clicked = pc.ends_with(articles, "-1").to_numpy()
    rows, items = rows[clicked], pc.utf8_slice_codeunits(articles.filter(clicked), 0, -2)
    columns = [*(column.take(rows) for column in table.columns[:3]), items]
    clicks = _rows_of(table, rows, ["impression", "user", "time", "item"], columns)
    ignored = {**table.ignored, "unclicked article": int((~clicked).sum())}
    note = "The history column has no times, and is left out."
    return replace(clicks, named=True, ignored=ignored).noted(note)


def _item_lists(table: Table, hints: Hints) -> Table | None:
    """A row lists items, or baskets of items. Lists of the same lengths beside it go along."""
    position = _roles(table, hints).get("item")
    if position is None:
        position = _named(table, _ITEM_LISTS) if table.named else None
    if position is None:
        position = _named(table, _HISTORIES)
    if position is None and not table.named and len(table.names) == 2:
        position = 1
    if position is None or (items := _lists(table, position)) is None:
        return None
    lengths, rows = _lengths(items), _owners(items)
    unnested = {position: pc.list_flatten(items)}
    for other in set(range(len(table.names))) - {position}:
        if (values := _lists(table, other)) is None:
            continue
        if len(differing := np.flatnonzero(_lengths(values) != lengths)) == 0:
            unnested[other] = pc.list_flatten(values)
        elif usual_role(_singular(table.names[other])) or table.names[other] in hints.names:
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
        names[at] = "item_id" if at == position else _singular(names[at])
    events = _rows_of(table, rows, names, columns)
    empty = int((lengths == 0).sum())
    events = replace(events, ignored={**table.ignored, "empty list": empty})
    return _baskets(events, position) if is_list(unnested[position]) else events


def _baskets(table: Table, position: int) -> Table:
    items, rows = table.columns[position], _owners(table.columns[position])
    columns = [
        pc.list_flatten(column)
        if is_list(column) and np.array_equal(_lengths(column), _lengths(items))
        else column.take(rows)
        for column in table.columns
    ]
    numbers = pa.chunked_array([np.cumsum(changes(rows))])
    events = _rows_of(table, rows, [*table.names, BASKET_NUMBER], [*columns, numbers])
    return replace(events, named=True, names=_headed(events))


def _histories(table: Table, hints: Hints) -> Table | None:
    """A row has an item and lists the items before it. A user's rows must continue one another."""
    position = _named(table, _HISTORIES)
    position = _named(table, _ITEM_LISTS) if position is None else position
    roles = {} if position is None else _roles(table, hints)
    if position is None or "time" in roles or not {"user", "item"} <= roles.keys():
        return None
    if position == roles["item"] or (lists := _lists(table, position)) is None:
        return None
    if hints.in_pieces:
        raise DataError(
            f"{table.source} has a history list in each row, which is read only into memory. "
            "Pass its file without memory_budget=."
        )
    users = pc.dictionary_encode(table.columns[roles["user"]], null_encoding="encode")
    users, lengths = users.combine_chunks().indices.to_numpy(), _lengths(lists)
    order = order_by(users, lengths)
    firsts = order[changes(users[order])]
    listed, targets = pc.list_flatten(lists), table.columns[roles["item"]]
    if listed.type != targets.type:
        listed, targets = listed.cast(pa.large_string()), targets.cast(pa.large_string())
    # Each further row follows the user's row before it, or shares its history.
    last = listed.take(pa.array((np.cumsum(lengths) - 1)[order], mask=lengths[order] == 0))
    follows = pc.or_kleene(
        pc.equal(last[1:], targets.take(order[:-1])), pc.equal(last[1:], last[:-1])
    )
    broken = np.flatnonzero(~follows.fill_null(False).to_numpy() & ~changes(users[order])[1:])
    if len(broken):
        raise DataError(
            f"In {table.source}, the history in {table.describe_row(int(order[broken[0] + 1]))} "
            "does not continue the user's row before it. Put each user's rows in order, or give "
            "each row a user of its own."
        )
    history = lists.take(firsts)
    rows = np.concatenate([firsts[_owners(history)], order])
    items = [*pc.list_flatten(history).cast(targets.type).chunks, *targets.take(order).chunks]
    is_target = np.arange(len(rows)) >= len(rows) - len(order)
    # What else a row says is about its own item.
    own = pa.array(rows, mask=~is_target)
    columns = {
        table.names[at]: column.take(rows if at == roles["user"] else own)
        for at, column in enumerate(table.columns)
        if at != position
    }
    columns[table.names[roles["item"]]] = pa.chunked_array(items, targets.type)
    columns[IS_TARGET] = pa.chunked_array([is_target])
    note = f"The events are each user's first {table.names[position]}, then the rows' own items."
    return _rows_of(table, rows, list(columns), list(columns.values())).noted(note)


_SHAPES: tuple[Callable[[Table, Hints], Table | None], ...] = (_clicks, _histories, _item_lists)


def _roles(table: Table, hints: Hints) -> dict[str, int]:
    """Those that are clear before a layout has named the columns."""
    chosen = {**hints.chosen, "time": None} if table.times_file else hints.chosen
    try:
        return find_roles(table, chosen)[0]
    except DataError:  # it is raised again once the columns have their final names
        return {}


def _named(table: Table, pattern: re.Pattern[str]) -> int | None:
    found = (at for at, name in enumerate(table.names) if pattern.fullmatch(plain_name(name)))
    return next(found, None)


def _singular(name: str) -> str:
    short = re.sub(r"(?i)(s|_?list|_?seq)(:\w+)?$", "", name)
    return short if usual_role(short) and not usual_role(name) else name


def _lists(table: Table, position: int) -> pa.ChunkedArray | None:
    """The column as lists, if its type, its brackets or its name says that it holds them."""
    column, name = table.columns[position], table.names[position]
    if is_list(column):
        return column
    if not is_text(column):
        return None
    plain = plain_name(name)
    by_name = _ITEM_LISTS.fullmatch(plain) or _HISTORIES.fullmatch(plain) or _singular(name) != name
    several = re.search(r"[\s,|;]", "".join(column[:HEAD_ROWS].drop_null().to_pylist()))
    listed = name.endswith("_seq") or (by_name and several and all_like(column, _CODES))
    if listed or all_like(column, _BRACKETED):
        return parsed_lists(column, f"{name!r} of {table.source}")
    return None


def parsed_lists(column: pa.ChunkedArray, where: str) -> pa.ChunkedArray:
    """From text like ``1 2``, ``1,2``, ``[1 2]``, ``['a', 'b']`` or ``[[1, 2], [3]]``."""
    if pc.any(pc.match_substring_regex(column, r"[\s,]\.\.\.[\s,]")).as_py():
        raise DataError(f"The lists in {where} were cut short with '...'. Export them as Parquet.")
    if pc.any(pc.match_substring_regex(column, r"""^\[.*['"[]""")).as_py():
        try:
            return pa.chunked_array([[cell and _literal(cell) for cell in column.to_pylist()]])
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError) as error:
            raise DataError(
                f"The lists in {where} cannot be read: {error}. Write them as JSON, all equally "
                "deep."
            ) from error
    bare = pc.utf8_trim(column, "[] \n")
    # Dates hold spaces, so those part the values only where nothing else does.
    has_marks = pc.any(pc.match_substring_regex(bare, "[,|;]")).as_py()
    filled = pc.if_else(pc.equal(bare, ""), None, bare)
    return pc.split_pattern_regex(filled, r"\s*[,|;]\s*" if has_marks else r"\s+")


def _literal(cell: str) -> Any:
    """Numbers stay text, as they do in any other field."""
    if not cell.startswith("['") and not cell.startswith("[['"):
        try:
            return json.loads(cell, parse_int=str, parse_float=str)
        except ValueError:
            pass
    # NumPy writes no commas, and Python would run its strings together.
    return _as_text(ast.literal_eval(re.sub(r"(?<=[^\\[, ]')\s+(?=')", ", ", cell)))


def _as_text(value: Any) -> Any:
    return [_as_text(each) for each in value] if isinstance(value, list) else str(value)


def is_list(column: pa.ChunkedArray) -> bool:
    kind = column.type
    kinds = (pa.types.is_list, pa.types.is_large_list, pa.types.is_fixed_size_list)
    return any(is_kind(kind) for is_kind in kinds)


def _lengths(lists: pa.ChunkedArray) -> Ints:
    lengths: Ints = pc.list_value_length(lists).fill_null(0).to_numpy()
    return lengths


def _owners(lists: pa.ChunkedArray) -> Ints:
    return np.repeat(np.arange(len(lists)), _lengths(lists))


def _rows_of(table: Table, rows: Ints, names: list[str], columns: list[pa.ChunkedArray]) -> Table:
    """New columns, each of whose rows comes from one of the table's."""
    numbers = None if table.numbers is None or table.numbers[0] >= 0 else table.numbers[rows]
    return replace(table, names=names, columns=columns, fault=None, numbers=numbers)


def _with(table: Table, position: int, column: pa.ChunkedArray) -> Table:
    columns = list(table.columns)
    columns[position] = column
    return replace(table, columns=columns)


def _headed(table: Table) -> list[str]:
    return table.names if table.named else ["user_id", "item_id", *table.names[2:]]
