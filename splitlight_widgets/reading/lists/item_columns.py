"""This module finds the column of a table that lists items, and what the lists' entries are."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Ints
from ...errors import DataError
from ..columns import TIMELIKE, all_like, find_roles, plain_name, usual_role
from ..table import Hints, SourceTable, is_text
from .cells import is_bracketed, is_list, is_run_of_codes, lengths_of, parsed_lists

ITEM_LISTS = re.compile(
    r"(item|product|movie)(ids?)?(s|list|seq|sequence|ids)|seq|sequence|baskets"
)
HISTORIES = re.compile(
    r"(user|item|click)?hist(ory)?((item|movie|product|book)s?)?(ids?)?(seq|list)?"
    r"|(input|past|prev|previous)(ids|items|itemids|seq|sequence)"
)
_MOST_FIELDS = 4


def clear_roles(table: SourceTable, hints: Hints) -> dict[str, int]:
    """Return the roles that can be settled before a layout has named the columns."""
    chosen = {**hints.chosen, "time": None} if table.times_file else hints.chosen
    try:
        return find_roles(table, chosen)[0]
    except DataError:  # It is raised again once the columns have their final names.
        return {}


def named_lists(table: SourceTable, hints: Hints, *patterns: re.Pattern[str]) -> list[int]:
    """Return the positions of the columns that hold lists and whose names match a pattern."""
    return [
        position
        for position, name in enumerate(table.names)
        if any(pattern.fullmatch(plain_name(name)) for pattern in patterns)
        and holds_lists(table, position, hints)
    ]


def only_one(table: SourceTable, found: Sequence[int], keyword: str) -> int | None:
    """Return the one position found, or None. If there are several, ask for ``keyword``."""
    if len(found) > 1:
        choices = " or ".join(f"{keyword}={table.names[position]!r}" for position in found)
        raise DataError(f"Several columns of {table.source} list items. Choose with {choices}.")
    return found[0] if found else None


def holds_lists(table: SourceTable, position: int, hints: Hints) -> bool:
    """Tell whether a column holds lists, by its type, its brackets or its name."""
    column, name = table.columns[position], table.names[position]
    if is_list(column) or not is_text(column) or hints.lists is False:
        return is_list(column)
    plain = plain_name(name)
    by_name = ITEM_LISTS.fullmatch(plain) or HISTORIES.fullmatch(plain) or singular(name) != name
    return (
        name.endswith("_seq") or is_bracketed(column) or (bool(by_name) and is_run_of_codes(column))
    )


def lists_in(table: SourceTable, position: int) -> pa.ChunkedArray:
    """Return a column as lists, parsing it if it is text."""
    column = table.columns[position]
    where = f"{table.names[position]!r} of {table.source}"
    return parsed_lists(column if is_list(column) else column.cast(pa.large_string()), where)


def singular(name: str) -> str:
    """Strip a plural or list ending, as in ``timestamps``, if that leaves a role's usual name."""
    short = re.sub(r"(?i)(s|_?list|_?seq)(:\w+)?$", "", name)
    return short if usual_role(short) and not usual_role(name) else name


def fields_of(inner: pa.ChunkedArray, hints: Hints, source: str) -> dict[str, pa.ChunkedArray]:
    """Take lists inside lists apart, if each is one event such as ``[item, time]``.

    The result is empty if they are baskets. Short lists of one length could be either.
    """
    widths = np.unique(lengths_of(inner)).tolist()
    if hints.lists and hints.lists not in ("items", "baskets"):
        names = [name.strip() for name in hints.lists.split(",")]
        if "item" not in names or widths != [len(names)]:
            raise DataError(
                f"lists={hints.lists!r} must name each value of an inner list of {source}, with "
                f"'item' among them. Those have {' or '.join(map(str, widths[:3]))} values."
            )
    elif hints.lists or len(inner) < 2 or len(widths) > 1 or not 2 <= widths[0] <= _MOST_FIELDS:
        return {}
    else:
        are_times = [all_like(pc.list_element(inner, at), TIMELIKE) for at in range(widths[0])]
        if sorted(are_times) != [False, True]:
            example = ",".join(["item", "rating", "time", "note"][: widths[0]])
            raise DataError(
                f"The inner lists of {source} all have {widths[0]} values, such as "
                f"{inner[0].as_py()}. Pass lists='baskets' if those are all items, or name them, "
                f"as in lists={example!r}."
            )
        names = ["time" if is_time else "item" for is_time in are_times]
    return {name: pc.list_element(inner, at) for at, name in enumerate(names)}


def rows_of(
    table: SourceTable, rows: Ints, names: list[str], columns: list[pa.ChunkedArray]
) -> SourceTable:
    """Make a table of new columns, each of whose rows comes from one of the table's."""
    numbers = None if table.numbers is None or table.numbers[0] >= 0 else table.numbers[rows]
    return replace(table, names=names, columns=columns, fault=None, numbers=numbers)
