"""This module finds a table's columns of queries and of items, and asks if it is unclear."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import DataError, quoted
from ...reading.columns import locate, plain_name, usual_role
from ...reading.lists.cells import (
    has,
    is_bracketed,
    is_list,
    is_run_of_codes,
    lengths_of,
    parsed_lists,
)
from ...reading.lists.shapes import require_whole_rows
from ...reading.table import SourceTable, is_text
from . import values
from .choices import SHAPES, Answer, Choices
from .entries import Columns, Entries, Keys
from .names import ItemNames

_NUMBERED = re.compile(r"(?i)(.*?)[\W_]*(\d+)")
_BY_ROWS = "the order of the rows"


def of_table(table: SourceTable, choices: Choices, names: ItemNames | None) -> Entries:
    if not len(table):
        raise DataError(f"There are no rows. {SHAPES}")
    require_whole_rows(table)
    table = _with_numbered_header(table)
    if len(set(table.names)) < len(table.names):
        raise DataError(f"Two of the columns {quoted(table.names)} have one name. Rename one.")
    if not table.named:
        table = replace(table, names=[f"field {at}" for at in range(len(table.names))])
        choices = _by_position(table, choices)
    columns = dict(zip(table.names, table.columns, strict=True))
    keys = _keys(columns, choices)
    item = choices.item
    if np.ndim(item) == 1:
        places = [columns.pop(table.names[locate(table.names, "item", each)]) for each in item]
        columns, item = columns | {"the columns": _as_one_list(places)}, "the columns"
    elif isinstance(item, int):
        item = table.names[locate(table.names, "item", item)]
    columns.pop(keys.name, None)
    if table.named:
        columns = _with_numbered_columns_joined(columns, choices)
    entries = _entries(keys, columns, item, choices, names)
    for role in ("rank", "score"):
        if type(position := getattr(choices, role)) is int:
            name = table.names[locate(table.names, role, position)]
            entries = replace(entries, own_order={**entries.own_order, role: name})
    return replace(entries, anonymous=not table.named)


def _with_numbered_header(table: SourceTable) -> SourceTable:
    """Restore a header such as ``user_id,1,2,3``, which the reader of files takes for data."""
    first = [column[0].as_py() for column in table.columns]
    places = [str(cell) for cell in first[1:]]
    counts = any(places == [str(n + start) for n in range(len(places))] for start in (0, 1))
    is_label = first[0] is None or values.names_query(str(first[0]))
    if table.named or not (counts and is_label):
        return table
    columns = [column[1:] for column in table.columns]
    return replace(table, names=[str(first[0] or "index"), *places], columns=columns, named=True)


def _by_position(table: SourceTable, choices: Choices) -> Choices:
    """Choose the columns of a table without a header by their positions.

    A row is then a query and an item, or a query and all the items of its list.
    """
    width = len(table.names)
    if choices.item is not None:
        return choices if choices.query is not None else replace(choices, query=0)
    has_query = choices.query is not False and width > 1
    query = locate(table.names, "query", choices.query or 0)
    rest = [at for at in range(width) if not has_query or at != query]
    chosen = replace(choices, query=query if has_query else False)
    if len(rest) == 1 or choices.rank is not None or choices.score is not None:
        return replace(chosen, item=rest[0])
    if any(values.is_fractional(table.columns[at]) or is_list(table.columns[at]) for at in rest):
        return replace(chosen, item=rest[0])
    has_a_row_each = pc.count_distinct(table.columns[query]).as_py() == len(table)
    if not has_query or (has_a_row_each and width > 3):
        return replace(chosen, item=rest)
    if width == 3 and not has_a_row_each:
        return replace(chosen, item=rest[0])
    raise choices.question(
        f"There is no header, and the {width} columns could be read in several ways.",
        Answer({"query": 0, "item": 1}, "each row has a query and one item"),
        Answer({"query": 0, "item": rest}, "each row has a query and its whole list"),
        Answer({"query": False}, "each row is a list, in the order of split.queries()"),
    )


def _keys(columns: Columns, choices: Choices) -> Keys:
    """Find the column that says which query each row answers, or fall back on the rows' order."""
    plain = {name: each for name, each in columns.items() if not pa.types.is_nested(each.type)}
    found = [name for name in plain if values.names_query(name)]
    users = [name for name in found if not values.names_query_id(name)]
    if choices.query is False:
        return Keys(_BY_ROWS)
    if choices.query is not None:
        name = list(columns)[locate(list(columns), "query", choices.query)]
        is_finer = values.hints_at_query(name) and name not in found and len(users) == 1
        # A column such as pseudo_user_id numbers a user's queries, and is no id of the split.
        name = users[0] if is_finer and not choices.by_row else name
        return Keys(name, columns[name])
    if len(found) == 2 and len(users) == 1 and usual_role(users[0]) == "user":
        (name,) = set(found) - set(users)
        return Keys(name, columns[name], users=columns[users[0]], user_name=users[0])
    may_count_rows = not found
    found = found or [name for name in plain if values.hints_at_query(name)]
    found = found or [name for name in plain if values.names_index(name)]
    if not found:
        return Keys(_BY_ROWS, spare=plain)
    if not all(columns[name].equals(columns[found[0]]) for name in found[1:]):
        answers = (Answer({"query": name}, f"{name} is the query") for name in sorted(found))
        raise choices.question(f"Each of {quoted(sorted(found))} could name the query.", *answers)
    spare = {name: each for name, each in plain.items() if may_count_rows and name not in found}
    return Keys(found[0], columns[found[0]], may_count_rows, spare=spare)


def _with_numbered_columns_joined(
    columns: dict[str, pa.ChunkedArray], choices: Choices
) -> dict[str, pa.ChunkedArray]:
    """Join columns such as ``item_1`` to ``item_10`` into a column of lists, named ``item_*``."""
    groups: dict[str, dict[int, str]] = defaultdict(dict)
    for name, column in columns.items():
        is_single = not is_list(column) and not is_bracketed(column) and name not in choices.names
        if is_single and (match := _NUMBERED.fullmatch(name)):
            groups[match[1]][int(match[2])] = name
    for stem, places in groups.items():
        if len(places) > 1 and min(places) <= 1 and max(places) - min(places) + 1 == len(places):
            joined = _as_one_list([columns.pop(places[place]) for place in sorted(places)])
            columns[f"{stem or 'item'}_*"] = joined
    return columns


def _as_one_list(places: Sequence[pa.ChunkedArray]) -> pa.ChunkedArray:
    if len({each.type for each in places}) > 1:  # An empty place turns whole numbers into floats.
        kind = pa.large_string() if any(map(is_text, places)) else pa.float64()
        places = [each.cast(kind) for each in places]
    flat = pa.chunked_array([chunk for each in places for chunk in each.chunks], places[0].type)
    by_row = flat.take(np.arange(len(flat)).reshape(len(places), -1).T.ravel()).combine_chunks()
    return pa.chunked_array([pa.FixedSizeListArray.from_arrays(by_row, len(places))])


def _entries(
    keys: Keys, columns: Columns, item: str | None, choices: Choices, names: ItemNames | None
) -> Entries:
    in_cells = {name for name in columns if _holds_lists(columns[name], choices, names)}
    named = [name for name in columns if item and plain_name(name) == plain_name(item)]
    has_records = any(pa.types.is_struct(_entry_type(column)) for column in columns.values())
    if item and not named and not has_records:
        locate(list(columns), "item", item)
    name = item if item in columns else named[0] if named else None
    name = name or _item_column(keys, columns, in_cells, choices)
    others = {other: column for other, column in columns.items() if other != name}
    keys = replace(keys, spare={key: each for key, each in keys.spare.items() if key != name})
    if name in in_cells or (choices.separator and is_text(columns[name])):
        return _of_cells(keys, name, columns[name], others, choices)
    _require_single_items(keys, name, columns, choices, names)
    beside = {other: column for other, column in others.items() if other not in in_cells}
    return Entries(keys, columns[name], name, beside=beside)


def _entry_type(column: pa.ChunkedArray) -> pa.DataType:
    if is_bracketed(column) and has(column[:50], r"^\[\s*\{"):
        return pa.struct([])
    return column.type.value_type if is_list(column) else column.type


def _holds_lists(column: pa.ChunkedArray, choices: Choices, names: ItemNames | None) -> bool:
    """Tell whether a column's cells are lists.

    A cell that is as a whole one of the ``item_names`` is no list, nor is a decimal number.
    """
    if choices.separator is False and is_text(column):
        return False
    looks_so = is_list(column) or is_bracketed(column) or is_run_of_codes(column)
    return looks_so and not values.is_numeric(column) and not (names and names.knows(column))


def _has_a_row_each(keys: Keys) -> bool:
    """Tell whether no key repeats. The first rows mostly settle it, which spares a count of all."""
    parts = [] if keys.values is None else [keys.values[:1000], keys.values]
    return all(pc.count_distinct(part).as_py() == len(part) for part in parts)


def _item_column(keys: Keys, columns: Columns, in_cells: set[str], choices: Choices) -> str:
    """Name the one column that can hold the recommended items, or raise an error that asks."""
    free = sorted(
        name
        for name in columns
        if name not in choices.names
        and not (values.names_other_items(name) or values.names_index(name))
        and not values.names_query(name)
    )
    listed = [name for name in free if name in in_cells and not _holds_order(name, columns[name])]
    single = [n for n in free if n not in in_cells and not values.is_fractional(columns[n])]
    ids = [name for name in single if values.names_item(name)]
    # Beside a column of items, "prediction" and "ranking" are what orders them.
    predicted = [
        name
        for name in single
        if name not in ids
        and values.names_recommendations(name)
        and not (ids and _is_order(name, columns[name]) and not _has_a_row_each(keys))
    ]
    has_order = any(_is_order(name, columns[name]) for name in free if name not in in_cells)
    recommended = [name for name in listed if values.names_recommendations(name)]
    if recommended and not (ids and has_order):
        found = listed  # Beside a list of recommendations, a single item is the target.
    elif ids and not _has_a_row_each(keys):
        found = [*ids, *predicted, *recommended]
    else:
        found = [*listed, *ids, *predicted]
    found = found or [name for name in single if not _is_order(name, columns[name])]
    if not found:
        raise _without_items(columns, choices)
    if len(found) > 1:
        found.sort(key=lambda name: not plain_name(name).startswith(("pred", "rec", "top")))
        answers = (Answer({"item": name}, f"{name} has the recommendations") for name in found)
        raise choices.question(f"Each of {quoted(found)} could hold the items.", *answers)
    return found[0]


def _is_order(name: str, column: pa.ChunkedArray) -> bool:
    is_named = values.names_rank(name) or values.names_score(name) or values.names_rating(name)
    return is_named and values.is_numeric(column)


def _holds_order(name: str, cells: pa.ChunkedArray) -> bool:
    """Tell a list of scores or ranks from a list of items."""
    is_named = values.names_rank(name) or values.names_score(name) or values.names_rating(name)
    if is_named and not values.names_recommendations(name):
        return True
    return values.is_fractional(pc.list_flatten(parsed_lists(cells[:50], repr(name))))


def _without_items(columns: Columns, choices: Choices) -> DataError:
    problem = f"None of {quoted(list(columns)[:12])} holds the recommended items."
    if sum(map(values.is_fractional, columns.values())) > 2 or "item_*" in columns:
        return DataError(
            f"{problem} If each column has one item's scores, pass a frame with the queries in its "
            "index as sl.read_lists(frame, item=frame.columns)."
        )
    others = [name for name in columns if values.names_other_items(name)]
    if not others:
        return DataError(f"{problem} {SHAPES}")
    return choices.question(problem, *(Answer({"item": name}, f"{name} does") for name in others))


def _require_single_items(
    keys: Keys, name: str, columns: Columns, choices: Choices, names: ItemNames | None
) -> None:
    """Refuse single items that have no query, or that might be whole lists of words."""
    has_order = any(_is_order(other, each) for other, each in columns.items() if other != name)
    has_no_query = keys.values is None or (keys.may_count_rows and _has_a_row_each(keys))
    if has_no_query and has_order and choices.query is None:
        problem = f"None of {quoted(columns)} is the user or the query."
        others = [other for other in keys.spare if not _is_order(other, columns[other])]
        if not others:
            raise DataError(f"{problem} {SHAPES}")
        raise choices.question(
            problem, *(Answer({"query": other}, f"{other} is") for other in others)
        )
    column = columns[name]
    if choices.separator is None and is_text(column) and not (names and names.knows(column)):
        marks = [mark for mark in "\n|;, " if has(column[:1000], rf"\S\s*{re.escape(mark)}\s*\S")]
        if marks and _has_a_row_each(keys):
            raise choices.question(
                f"A cell of {name!r} could be one item or a list of them.",
                Answer({"separator": marks[0]}, f"{marks[0]!r} parts the items"),
                Answer({"separator": False}, "each cell is one item"),
            )


def _of_cells(
    keys: Keys, name: str, cells: pa.ChunkedArray, others: Columns, choices: Choices
) -> Entries:
    """Read a column with a list in each cell, and any lists of scores or ranks beside it."""
    if choices.separator and is_text(cells):
        between = rf"\s*{re.escape(choices.separator)}\s*"
        lists = pc.split_pattern_regex(pc.utf8_trim_whitespace(cells), between)
    else:
        lists = parsed_lists(cells, repr(name))
    lengths, beside = lengths_of(lists), {}
    for other, column in others.items():
        is_cells = is_list(column) or is_bracketed(column) or is_run_of_codes(column)
        if not is_cells or values.is_numeric(column):
            continue
        is_chosen = other in (choices.rank, choices.score)
        if not is_chosen and (values.names_other_items(other) or not _holds_order(other, column)):
            continue
        numbers = parsed_lists(column, repr(other))
        if np.array_equal(lengths_of(numbers), lengths):
            beside[other] = pc.list_flatten(numbers)
        elif is_chosen or (values.names_score(other) and choices.score is None):
            raise choices.question(
                f"The lists of {name!r} and {other!r} differ in length.",
                Answer({"score": False}, "each list is in its order already, best first"),
            )
    lengths = np.where(lists.is_valid().to_numpy(), lengths, -1)
    return Entries(keys, pc.list_flatten(lists), name, lengths, beside)
