"""This module reads a model's lists in the one way that fits them."""

import ast
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from ...arrays import Floats, Ints, Mask, changes, pack, ranks
from ...errors import DataError
from ...log.ids import encode_ids
from ...reading.columns import usual_role
from ...reading.table import Column, SourceTable
from ...shards.threads import in_threads
from ...units import counted
from .choices import Choices, Several
from .entries import Entries, Keys, with_plain_items
from .names import ItemNames, as_keys
from .ordering import Order, decide_order, places_of
from .pieces import ListsInPieces
from .several import parting_column, restarts
from .sources import entries_of, file_label
from .tables import of_table
from .values import hints_at_query

_IN_MEMORY = "lists"  # This stands for a source that is no file, in the calls that errors show.


@dataclass(frozen=True, eq=False)
class Listed:
    """This holds the entries of all lists, one list after another and each best first.

    ``item`` is a place in ``item_ids``, or -1 for an empty place. ``ties`` marks an entry that
    could as well stand before the one above it, and ``equal_scores`` one whose score is not its
    own alone. A row that has no list has the length -1.
    """

    lengths: Ints
    item: Ints
    item_ids: pd.Index
    place: Ints
    ties: Mask | None
    equal_scores: Mask | None


@dataclass(frozen=True, eq=False, repr=False)
class Lists:
    """These are one model's ranked lists, made by :func:`read_lists` for ``evaluate``.

    ``reading`` says which columns were taken for the query, the items and their order.
    """

    _listed: Listed
    _keys: Keys  # These have a value for each list.
    _items_and_order: str
    _parted_by: str | None  # This column tells one query's lists apart, if it has several.
    _is_numbered: bool  # That column says which of a user's queries each list answers.
    _names: ItemNames | None
    _choices: Choices

    @property
    def _name(self) -> str:
        """This is the model's name if the caller gives none."""
        source = self._choices.source
        return "model" if source == _IN_MEMORY else file_label(ast.literal_eval(source))

    @property
    def reading(self) -> str:
        return f"Queries from {self._keys.name}; {self._items_and_order}."

    def __repr__(self) -> str:
        count = counted(int(np.count_nonzero(self._listed.lengths >= 0)), "list")
        return f"Lists: {count} with {counted(len(self._listed.item), 'item')}. {self.reading}"


def read_lists(
    source: Any,
    *,
    query: Column | Literal[False] | None = None,
    item: Any = None,
    rank: Column | Literal[False] | None = None,
    score: Column | Literal[False] | None = None,
    by_row: bool | None = None,
    several: Several | None = None,
    separator: str | Literal[False] | None = None,
    item_names: Any = None,
    encoding: str | None = None,
    in_pieces: bool = False,
) -> Any:
    """Read one model's ranked lists for :func:`evaluate`, and say how where that is not plain.

    Lists that fit only one reading need no keyword, and can go to ``evaluate`` as they are. Any
    others raise a ``DataError`` that shows the call to use.

    Args:
        source: A file, a frame, a dict, a Series or an array; or another tool's result.
        query: The column of user or query ids, as a name or a position from 0. ``False`` if the
            lists are in the order of ``split.queries()``.
        item: The column of items or of their lists, or several columns that make up each list.
            For a matrix of scores, the item of each of its columns.
        rank, score: The column that orders each list, with the lowest rank or the highest score
            first. Set both to ``False`` if the order of the rows counts.
        by_row: Whether the query's values are row numbers of ``split.queries()``, and not ids.
        several: If a query has several lists: keep the ``"first"`` or the ``"last"``, or
            ``"merge"`` them. If a user has several queries: that user's lists answer them
            ``"in_order"``, or one list answers them ``"all"``.
        separator: What parts the items in a cell of text; ``False`` if each cell is one item.
        item_names: If the lists hold titles or semantic ids, a dict, a table or a file that has
            each item with its name.
        encoding: The encoding of text files that are not UTF-8.
        in_pieces: Leave the file or table where it is, for a split on disk or on Spark.

    >>> import pandas as pd
    >>> rows = pd.DataFrame({"uid": 1, "item": [7, 8], "rating": [5, 1], "logit": [0.1, 0.9]})
    >>> sl.read_lists(rows, score="logit").reading
    'Queries from uid; items from item; ordered by logit (highest first).'
    """
    keywords = dict(locals())
    del keywords["source"], keywords["in_pieces"]
    if isinstance(source, ListsInPieces) and not in_pieces:
        return read_lists(source._source, **source._keywords)
    if isinstance(source, Lists | ListsInPieces):
        if given := [keyword for keyword, value in keywords.items() if value is not None]:
            raise DataError(f"These lists are already read, so {given[0]}= cannot apply to them.")
        return source
    if isinstance(item_names, os.PathLike):
        keywords["item_names"] = os.fspath(item_names)
    written = repr(os.fspath(source)) if isinstance(source, str | os.PathLike) else _IN_MEMORY
    choices = Choices(written, **keywords)
    if in_pieces:
        return ListsInPieces(source, keywords, choices)
    return _read(partial(entries_of, source), choices)


def lists_of_table(table: SourceTable, choices: Choices) -> Lists:
    """Read the lists in some rows of a table that was read in pieces."""
    return _read(partial(of_table, table), choices)


def _read(open_entries: Callable[[Choices, ItemNames | None], Entries], choices: Choices) -> Lists:
    names = None if choices.item_names is None else ItemNames(choices.item_names, choices.encoding)
    entries = with_plain_items(open_entries(choices, names), choices)
    if not len(entries.items):
        raise DataError("All the lists are empty. Give at least one recommendation.")
    if names is not None:
        entries = replace(entries, items=as_keys(entries.items))
    return _in_order(entries, choices, names)


def _in_order(entries: Entries, choices: Choices, names: ItemNames | None) -> Lists:
    """Group the entries into lists, and put each list in its order."""
    keys, lengths = entries.keys, entries.lengths
    is_by_key = keys.values is not None and (lengths is None or choices.several == "merge")
    columns = [entries.items, keys.values] if is_by_key else [entries.items]
    (item, item_ids), *coded = in_threads(lambda each: encode_ids(each, holes=False), columns)
    rows = len(entries.items) if lengths is None else len(lengths)
    row_owner = coded[0][0] if coded else np.arange(rows)
    if row_owner.min() < 0:
        raise DataError(f"Row {row_owner.argmin() + 1:,} has no user. Fill it in, or remove it.")
    owner = row_owner if lengths is None else np.repeat(row_owner, lengths.clip(0))

    may_be_several = is_by_key and choices.several != "merge"
    parting = parting_column(entries, owner, choices) if may_be_several else None
    parted_by = parting[0] if parting else None
    if parting:
        owner = row_owner = ranks(pack(owner, parting[1]))
    order = decide_order(entries, owner, choices, parted_by)
    _require_numbers(order, item, keys, row_owner, owner)
    if may_be_several and (nth := restarts(order, owner, item, choices)) is not None:
        owner = row_owner = ranks(pack(owner, nth))

    count = int(row_owner.max()) + 1
    sizes = np.bincount(owner, minlength=count)
    if lengths is not None:
        sizes[np.bincount(row_owner, lengths >= 0, count) == 0] = -1
    listed = _sorted(order, owner, sizes, item, item_ids)
    if is_by_key:
        keys = _of_first_rows(keys, row_owner, count)
    source = f"{entries.item_name}, by their names" if names else entries.item_name
    return Lists(
        listed,
        keys,
        f"items from {source}; {order.describe()}",
        parted_by,
        bool(parted_by and (hints_at_query(parted_by) or usual_role(parted_by) == "time")),
        names,
        choices,
    )


def _require_numbers(order: Order, item: Ints, keys: Keys, row_owner: Ints, owner: Ints) -> None:
    """Raise an error if a listed item lacks the rank or the score that orders its list."""
    for name, numbers in (("rank", order.ranks), ("score", order.scores)):
        if numbers is None or not (lacking := np.isnan(numbers) & (item >= 0)).any():
            continue
        row = int((row_owner == owner[lacking.argmax()]).argmax())
        whose = f"row {row + 1:,}" if keys.values is None else keys.values[row].as_py()
        raise DataError(
            f"The {name} is missing for {counted(int(lacking.sum()), 'item')}, first in the list "
            f"of {whose}. Fill it in, or remove them."
        )


def _of_first_rows(keys: Keys, owner: Ints, count: int) -> Keys:
    """Keep one row's keys for each list."""
    starts = np.flatnonzero(changes(owner))
    first = np.empty(count, dtype=np.int64)
    first[owner[starts[::-1]]] = starts[::-1]

    def taken(column: pa.ChunkedArray | None) -> pa.ChunkedArray | None:
        return None if column is None else column.take(first)

    spare = {name: column.take(first) for name, column in keys.spare.items()}
    return replace(keys, values=taken(keys.values), users=taken(keys.users), spare=spare)


def _sorted(order: Order, owner: Ints, lengths: Ints, item: Ints, item_ids: pd.Index) -> Listed:
    """Sort the entries by list and best first, and mark their ties."""
    rows = order.sorting(owner)

    def taken(values: Floats | None) -> Floats | None:
        return values if rows is None or values is None else values[rows]

    order = replace(order, ranks=taken(order.ranks), scores=taken(order.scores))
    begins = changes(owner if rows is None else owner[rows])
    ties = equal = None
    if order.keys:
        same = [~(begins | changes(key)) for key in order.keys]
        ties, equal = np.logical_and.reduce(same), same[-1] | np.append(same[-1][1:], False)
    return Listed(
        lengths,
        item if rows is None else item[rows],
        item_ids,
        places_of(begins, order.ranks),
        ties if ties is not None and ties.any() else None,
        equal if equal is not None and equal.any() else None,
    )
