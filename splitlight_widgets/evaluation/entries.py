"""Recommendations as people have them, as one entry for each listed item."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Floats
from ..errors import DataError, quoted
from ..log.ids import NUMBER
from ..reading.columns import all_like, plain_name, usual_role
from ..reading.formats.sources import open_as_written
from ..reading.list_columns import is_list, parsed_lists
from ..reading.table import Table, is_text

_QUERY = re.compile(r"q(uery)?(id)?")
_RANK = re.compile(r"rank(ing)?|pos(ition)?|place")
_SCORE = re.compile(r"(pred(icted)?)?(score|rating|relevance)|pred(iction)?|prob(ability|a)?|logit")
_SCORES = re.compile(r"(pred(icted)?)?(scores|ratings)|logits")
_LISTED = r"(rec(ommend(ed|ations?))?|pred(ict(ed|ions?))?|top[kn]?\d*|rank(ed|ing)|item)"
_ITEMS = re.compile(rf"{_LISTED}s?(items?)?(ids?)?(list)?")
_WIDE = re.compile(r"(?:item|rec|top|rank|pred)?(?:id)?(\d+)")
_NOT_OF_LISTS = re.compile(r"history|candidates|timestamp|index|unnamed\d+|column0")
_LIST_TEXT = re.compile(r"^\[|[\s,|;]")
_SHAPES = (
    "Give a row per item (user_id, item_id, and rank or score), a row per user (user_id, items), "
    "or a dict from users to their lists."
)


@dataclass(frozen=True)
class Entries:
    """Without ranks or scores, the order of the entries counts. ``others`` are numeric columns
    whose names do not say which of the two they are.
    """

    queries: pa.ChunkedArray
    items: pa.ChunkedArray
    ranks: Floats | None = None
    scores: Floats | None = None
    others: Mapping[str, Floats] = field(default_factory=dict)


def entries_of(given: Any, query_ids: pd.Index) -> Entries:
    """``query_ids`` name the rows of an array, which has no ids of its own."""
    if isinstance(given, str | os.PathLike):
        given = _scores_by_query(Path(given).expanduser()) or given
    elif isinstance(given, np.ndarray | list | tuple):
        if len(given) != len(query_ids):
            raise DataError(
                f"Lists without ids must be in the order of split.queries(), but there are "
                f"{len(given):,} lists for {len(query_ids):,} queries. {_SHAPES}"
            )
        return _of_lists(query_ids, list(given))
    elif isinstance(given, pd.Series) and given.index.nlevels == 1:
        return _of_lists(given.index, given.tolist())
    elif isinstance(given, pd.Series):  # scores by user and item
        given = given.rename("score").rename_axis(["query_id", "item_id"]).reset_index()
    elif convert := _method(given, "to_df", "toPandas"):  # LensKit, Spark
        given = convert()
    elif type(given).__name__ == "Run":  # ranx
        given = given.to_dict()
    if isinstance(given, Mapping):
        return _of_lists(list(given), list(given.values()))
    if not isinstance(given, str | os.PathLike | pd.DataFrame) and not _is_arrow(given):
        raise DataError(f"A {type(given).__name__} holds no lists. {_SHAPES}")
    return _of_table(open_as_written(_with_users(given)))


def _method(given: object, *names: str) -> Any:
    return next((getattr(given, name) for name in names if hasattr(type(given), name)), None)


def _is_arrow(given: object) -> bool:
    return hasattr(given, "__arrow_c_stream__")


def _with_users(given: Any) -> Any:
    """A frame may have its users in an index without a name."""
    if not isinstance(given, pd.DataFrame) or any(given.index.names):
        return given
    names = [str(name) for name in given.columns]
    has_users = _find(names, _QUERY) is not None or "user" in map(usual_role, names)
    is_numbered = given.index.equals(pd.RangeIndex(len(given)))
    if has_users or (is_numbered and pd.api.types.is_integer_dtype(given.columns)):
        return given
    return given if "item" in map(usual_role, names) else given.rename_axis("user_id")


def _scores_by_query(path: Path) -> dict[str, Any] | None:
    """A JSON file of one object, as ranx saves a run."""
    if path.suffix.lower() == ".json" and path.is_file():
        with suppress(ValueError):
            whole = json.loads(path.read_bytes())
            if isinstance(whole, dict) and not any(map(usual_role, whole)):
                return whole
    return None


def _of_lists(queries: Sequence[Any] | pd.Index, lists: Sequence[Any]) -> Entries:
    """Each list holds items or pairs of item and score, or maps items to scores."""
    items: list[Any] = []
    scores: list[Any] = []
    lengths = []
    for query, each in zip(queries, lists, strict=True):
        if as_ids := _method(each, "ids", "tolist"):  # LensKit's ItemList, arrays and tensors
            each = list(each.items()) if _holds_scores(each) else as_ids()
        if isinstance(each, str | set) or not hasattr(each, "__len__"):
            raise DataError(f"{query!r} has a {type(each).__name__}, not a list. {_SHAPES}")
        listed = list(each.items() if isinstance(each, Mapping) else each)
        if listed and isinstance(listed[0], tuple | list):
            scores += (pair[1] for pair in listed)
            listed = [pair[0] for pair in listed]
        items += listed
        lengths.append(len(listed))
    if 0 < len(scores) < len(items):
        raise DataError("Some of the lists have scores and some have none. Make them alike.")
    owners = _column(list(queries)).take(np.repeat(np.arange(len(lists)), lengths))
    numbers = _numbers(_column(scores), "score") if scores else None
    return Entries(owners, _column(items), scores=numbers)


def _holds_scores(each: object) -> bool:
    return isinstance(each, pd.Series) and each.dtype.kind == "f"


def _column(values: list[Any]) -> pa.ChunkedArray:
    try:
        return pa.chunked_array([pa.array(values, from_pandas=True)])
    except (pa.ArrowException, OverflowError):  # mixed types
        return pa.chunked_array([[None if each is None else str(each) for each in values]])


def _of_table(table: Table) -> Entries:
    if not len(table):
        raise DataError(f"There are no rows. {_SHAPES}")
    if table.fault and table.fault.rows.any():
        row = table.describe_row(int(table.fault.rows.argmax()))
        raise DataError(f"There is a {table.fault.reason} in {row}. {_SHAPES}")
    names = table.names if table.named else _usual_names(table)
    users = (at for at, name in enumerate(names) if usual_role(name) == "user")
    query = _find(names, _QUERY)
    if query is None and (query := next(users, None)) is None:
        raise DataError(f"None of {quoted(names)} is the user or the query. {_SHAPES}")
    columns = {
        name: column
        for name, column in zip(names, table.columns, strict=True)
        if name != names[query]
        and usual_role(name) != "user"
        and not _NOT_OF_LISTS.fullmatch(plain_name(name))
    }
    return _of_columns(table.columns[query], columns)


def _usual_names(table: Table) -> list[str]:
    width = len(table.names)
    if width == 6 and table.columns[1][0].as_py() == "Q0":  # TREC
        return ["query_id", "", "item_id", "rank", "score", "index"]
    if width > 3 and pc.count_distinct(table.columns[0]).as_py() == len(table):
        return ["query_id", *map(str, range(1, width))]
    return ["query_id", "item_id", *(f"column {n + 1}" for n in range(2, width))][:width]


def _of_columns(queries: pa.ChunkedArray, columns: dict[str, pa.ChunkedArray]) -> Entries:
    names = list(columns)
    numbered = {int(m[1]): name for name in names if (m := _WIDE.fullmatch(plain_name(name)))}
    if len(numbered) > 1:
        return _of_wide(queries, [columns[numbered[place]] for place in sorted(numbered)])
    singles = [name for name in names if usual_role(name) == "item"]
    lists = [name for name in names if _ITEMS.fullmatch(plain_name(name))]
    # Beside a list of recommendations, a single item is the target.
    listing = [name for name in lists if name not in singles and _holds_lists(columns[name])]
    found = listing or singles or lists or (names if len(names) == 1 else [])
    if not found:
        raise DataError(f"None of {quoted(names)} holds the items. {_SHAPES}")
    if len(listing) > 1:
        raise DataError(f"Each of {quoted(listing)} could be the lists. Keep only one of them.")
    items = columns.pop(found[0])
    # An id may hold a space, so a list in a cell is also told by its user having only one row.
    if is_list(items) or (_holds_lists(items) and len(queries.unique()) == len(queries)):
        return _of_cells(queries, items, columns)
    names = list(columns)
    rank, score = (_find(names, pattern) for pattern in (_RANK, _SCORE))
    ranks, scores = (
        None if at is None else _numbers(columns[names[at]], names[at]) for at in (rank, score)
    )
    if rank is not None or score is not None:
        return Entries(queries, items, ranks, scores)
    others = {name: _numbers(each, name) for name, each in columns.items() if _is_numeric(each)}
    return Entries(queries, items, others=others)


def _holds_lists(column: pa.ChunkedArray) -> bool:
    head = column[:50].drop_null().to_pylist() if is_text(column) else []
    return is_list(column) or any(_LIST_TEXT.search(cell) for cell in head)


def _of_cells(
    queries: pa.ChunkedArray, cells: pa.ChunkedArray, beside: Mapping[str, pa.ChunkedArray]
) -> Entries:
    def as_lists(column: pa.ChunkedArray) -> Any:
        return (column if is_list(column) else parsed_lists(column, "the table")).combine_chunks()

    lists, names = as_lists(cells), list(beside)
    items = lists.flatten()
    entries = Entries(queries.take(pc.list_parent_indices(lists)), pa.chunked_array([items]))
    if pa.types.is_struct(items.type):  # as Spark and LensKit write them
        fields = zip(items.type, items.flatten(), strict=True)
        return _of_columns(entries.queries, {f.name: pa.chunked_array([c]) for f, c in fields})
    at = _find(names, _SCORES)
    if at is None and (at := _find(names, _SCORE)) is None:
        return entries
    if not _holds_lists(beside[names[at]]):
        return entries
    scores = as_lists(beside[names[at]])
    if pc.list_parent_indices(scores) != pc.list_parent_indices(lists):
        raise DataError(f"The lists and {names[at]!r} differ in length. Give each item its score.")
    return replace(entries, scores=_numbers(pa.chunked_array([scores.flatten()]), names[at]))


def _of_wide(queries: pa.ChunkedArray, places: list[pa.ChunkedArray]) -> Entries:
    if len({each.type for each in places}) > 1:  # an empty place turns whole numbers into floats
        kind = pa.large_string() if any(map(is_text, places)) else pa.int64()
        places = [each.cast(kind) for each in places]
    items = pa.chunked_array([chunk for each in places for chunk in each.chunks], places[0].type)
    by_row = np.arange(len(items)).reshape(len(places), -1).T.ravel()
    return Entries(queries.take(by_row % len(queries)), items.take(by_row))


def _find(names: Sequence[str], pattern: re.Pattern[str]) -> int | None:
    return next((at for at, name in enumerate(names) if pattern.fullmatch(plain_name(name))), None)


def _is_numeric(column: pa.ChunkedArray) -> bool:
    return all_like(column, re.compile(rf"^{NUMBER}([eE][+-]?\d+)?$"))


def _numbers(column: pa.ChunkedArray, name: str) -> Floats:
    try:
        if is_text(column):
            column = pc.replace_substring(column, ",", ".")  # as European spreadsheets save them
        values: Floats = column.cast(pa.float64(), safe=False).to_numpy()
    except pa.ArrowException as error:
        raise DataError(f"{name!r} must hold numbers: {error}.") from error
    return values
