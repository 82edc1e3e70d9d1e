"""Before lists are put in order, they are flat columns with an entry per listed item."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Ints
from ...errors import DataError
from ...reading.lists.cells import is_list, lengths_of
from .choices import SHAPES, Choices
from .values import is_fractional, is_numeric, names_item, names_recommendations

Columns = Mapping[str, pa.ChunkedArray]

SECOND_VALUE = "second value"  # This names the numbers in pairs that may or may not be scores.


@dataclass(frozen=True)
class Keys:
    """Keys say which query each row answers. Without ``values``, the order of the rows does.

    ``users`` is a second column that the join is checked against, and ``spare`` has the columns
    that might have been meant instead of the order of the rows.
    """

    name: str
    values: pa.ChunkedArray | None = None
    may_count_rows: bool = False
    users: pa.ChunkedArray | None = None
    user_name: str = ""
    spare: Columns = field(default_factory=dict)


@dataclass(frozen=True)
class Entries:
    """These are the listed items. A row of ``keys`` has one, or as many as ``lengths`` says.

    A row without a list has the length -1. ``beside`` has the other values of each entry, which
    may order the entries or part a query's entries into several lists. With ``own_order``, a
    format's specification has said which of them orders the lists, as keywords would.
    """

    keys: Keys
    items: pa.ChunkedArray
    item_name: str
    lengths: Ints | None = None
    beside: Columns = field(default_factory=dict)
    own_order: Mapping[str, str] = field(default_factory=dict)
    anonymous: bool = False  # The columns beside have no names of their own.


def with_plain_items(entries: Entries, choices: Choices) -> Entries:
    """Take apart entries that are records or pairs of an item and its score."""
    items = entries.items
    if pa.types.is_struct(items.type):
        return _of_records(entries, choices)
    if not is_list(items) or choices.item_names is not None:
        return entries
    widths = np.unique(lengths_of(items)).tolist()
    if widths == [1]:
        return replace(entries, items=pc.list_element(items, 0))
    if widths == [2] and is_numeric(second := pc.list_element(items, 1)):
        name = "score" if is_fractional(second) else SECOND_VALUE
        beside = {**entries.beside, name: second}
        return replace(entries, items=pc.list_element(items, 0), beside=beside, anonymous=True)
    raise DataError(
        f"Each entry of the lists has several values, such as {items[0].as_py()!s:.60}. If those "
        f"are an item's codes, map them to items with sl.read_lists({choices.source}, "
        "item_names=...), from a dict or a file of each item's codes. Otherwise list single ids."
    )


def _of_records(entries: Entries, choices: Choices) -> Entries:
    """Take the items out of records with named fields, as Spark and LensKit write them."""
    fields = {each.name: pc.struct_field(entries.items, each.name) for each in entries.items.type}
    found = [name for name in fields if name == choices.item]
    found = found or [name for name in fields if names_item(name) or name == "id"]
    found = found or [n for n in fields if names_recommendations(n) or n in ("title", "name")]
    if len(found) != 1:
        raise DataError(
            f"The entries of the lists have the fields {', '.join(fields)}. Name the one with the "
            f"items, as in sl.read_lists({choices.source}, item={next(iter(fields))!r}). {SHAPES}"
        )
    items = fields.pop(found[0])
    return replace(entries, items=items, item_name=found[0], beside={**entries.beside, **fields})
