"""This module reads lists from a dict, a Series, a list of lists, or an array."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from ...errors import DataError
from .choices import SHAPES, Answer, Choices
from .entries import Entries, Keys
from .values import as_column, is_fractional, is_numeric, names_item, names_rank

BY_POSITION = Keys("the order of the lists")

_FIRST_FEW = 50  # So many lists are looked at to tell what all of them hold.


def of_lists(keys: Keys, lists: Sequence[Any], choices: Choices) -> Entries:
    """Read lists of items, of pairs of an item and its score, or of scores by item."""
    first = next((each for each in lists if not _is_missing(each) and _length(each)), None)
    order = "rank" if choices.rank == "value" else "score"
    in_index = isinstance(first, pd.Series) and _has_items_in_index(lists, choices)
    if in_index and names_rank(str(getattr(first, "name", ""))) and not choices.score:
        order = "rank"
    items: list[Any] = []
    values: list[Any] = []
    lengths = np.full(len(lists), -1)
    for row, each in enumerate(lists):
        if _is_missing(each):
            continue
        if isinstance(each, str | bytes | set | frozenset | pd.DataFrame) or _length(each) is None:
            owner = f"List {row + 1:,}" if keys.values is None else repr(keys.values[row].as_py())
            raise DataError(f"{owner} has a {type(each).__name__}, not a list. {SHAPES}")
        listed, scores = _items_and_scores(each, in_index)
        items += listed
        values += scores
        lengths[row] = len(listed)
    if 0 < len(values) < len(items):
        raise DataError("Some of the lists have scores and some have none. Make them alike.")
    entries = Entries(keys, as_column(items), "the lists", lengths)
    if not values:
        return entries
    return replace(entries, beside={"value": as_column(values)}, own_order={order: "value"})


def _is_missing(each: object) -> bool:
    return each is None or each is pd.NA or (isinstance(each, float) and math.isnan(each))


def _length(each: Any) -> int | None:
    try:
        return len(each)
    except TypeError:
        return None


def _items_and_scores(each: Any, in_index: bool) -> tuple[list[Any], list[Any]]:
    if isinstance(each, Mapping):
        return list(each), list(each.values())
    if in_index and isinstance(each, pd.Series):
        return each.index.tolist(), each.tolist()
    if type(each).__name__ == "ItemList":
        return _of_lenskit(each)
    return each.tolist() if hasattr(each, "tolist") else list(each), []


def _of_lenskit(listed: Any) -> tuple[list[Any], list[Any]]:
    """Follow LensKit: an ordered list counts as it stands, and any other by its scores."""
    ids, scores = listed.ids(), listed.scores()
    if listed.ordered or scores is None:
        return ids.tolist(), list(range(len(ids), 0, -1))
    is_scored = ~np.isnan(scores)
    return ids[is_scored].tolist(), scores[is_scored].tolist()


def _has_items_in_index(lists: Sequence[Any], choices: Choices) -> bool:
    """Tell whether a Series holds scores by item, and not the items themselves."""
    if choices.item in ("index", "values"):
        return bool(choices.item == "index")
    few = [each for each in lists[:_FIRST_FEW] if isinstance(each, pd.Series) and len(each)]
    if not few:
        return False
    values = as_column([value for each in few for value in each.tolist()])
    if names_item(str(few[0].index.name)) or is_fractional(values):
        return True
    counts_places = all(each.index.tolist() == list(range(len(each))) for each in few)
    if names_item(str(few[0].name)) or counts_places or not is_numeric(values):
        return False
    if not pd.api.types.is_numeric_dtype(few[0].index):
        return True
    raise choices.question(
        "Each list is a Series of whole numbers, so its index or its values could be the items.",
        Answer({"item": "index"}, "the values are scores by item"),
        Answer({"item": "values"}, "the values are the items, best first"),
    )


def of_array(keys: Keys, array: NDArray[Any], choices: Choices) -> Entries:
    """Read an array with a row per query, of items, of their codes, or of each item's score."""
    if array.ndim == 1 or (array.dtype.kind == "O" and not _names_columns(choices.item)):
        return of_lists(keys, array.tolist(), choices)
    if array.ndim not in (2, 3):
        raise DataError(f"An array of the shape {array.shape} holds no lists. {SHAPES}")
    lengths = np.full(len(array), array.shape[1])
    flat = as_column(array.ravel())
    if array.ndim == 3:
        codes = pa.FixedSizeListArray.from_arrays(flat.combine_chunks(), array.shape[2])
        return Entries(keys, pa.chunked_array([codes]), "the array", lengths)
    if _names_columns(choices.item):
        return _of_scores(keys, array, as_column(list(choices.item)))
    if _holds_scores(array):
        raise DataError(
            f"The {array.shape[1]:,} values in each row look like scores and not like item ids. "
            f"Give the item of each column with sl.read_lists({choices.source}, item=item_ids), "
            "or pass a list of each query's best items."
        )
    return Entries(keys, flat, "the array", lengths)


def _names_columns(item: object) -> bool:
    """Tell whether ``item=`` gives the item of each column of a matrix of scores."""
    return item is not None and not isinstance(item, str | int)


def _holds_scores(array: NDArray[Any]) -> bool:
    """Tell whether an array holds scores and not item ids.

    Scores have fractions, or repeat within a row. Padding repeats too, but only at the end.
    """
    few = array[:_FIRST_FEW]
    if array.dtype.kind not in "iufb":
        return False
    if array.dtype.kind == "b" or (few[np.isfinite(few)] % 1).any() or np.isinf(few).any():
        return True
    rows = [row[: np.flatnonzero(row != row[-1]).max(initial=0) + 1] for row in few]
    rows = [row[np.isfinite(row)] for row in rows]
    return sum(len(np.unique(row)) for row in rows) < sum(map(len, rows)) / 2


def _of_scores(keys: Keys, scores: NDArray[Any], item_ids: pa.ChunkedArray) -> Entries:
    """Read a matrix of scores. Items that score minus infinity are masked, and so are left out."""
    if len(item_ids) != scores.shape[1]:
        raise DataError(
            f"item= names {len(item_ids):,} items for {scores.shape[1]:,} columns of scores. Give "
            "one for each column."
        )
    is_kept = scores != -np.inf
    items = item_ids.take(np.nonzero(is_kept)[1])
    beside = {"value": as_column(scores[is_kept].astype(np.float64))}
    return Entries(keys, items, "the columns", is_kept.sum(axis=1), beside, {"score": "value"})
