"""Padding ids are not items: they only fill lists up to one length, or mark their ends."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Ints, Mask, changes, runs
from ...errors import DataError
from ..columns import ENOUGH_ROWS
from ..table import Hints, SourceTable

# Unlike 0, these are hardly ever the id of an item.
MARKER = re.compile(r"(?i)-\d+(\.0+)?|[<\[]?(pad|padding|bos|eos|sos|cls|sep)[>\]]?")
PADDING_PLACE = "padding place"

_LEAST_FILLED, _MANY_FILLED = 3, 0.1


def padding_among(
    items: pa.ChunkedArray, lists: Ints, rows: Ints, hints: Hints, source: str
) -> tuple[Mask, list[str]]:
    """Return a mask of the items that are padding, and the padding ids.

    ``lists`` numbers the innermost list of each item, and ``rows`` its row. Unless the caller has
    named the padding, it is a usual id that stands only at the ends of lists, and either frames
    every row or fills the lists up.
    """
    found, ids = np.zeros(len(items), dtype=bool), list[str]()
    if hints.padding is False or not len(items):
        return found, ids
    if hints.padding is not None:
        return has_id(items, hints.padding), [str(hints.padding)]
    starts, lengths = runs(changes(lists))
    ends = (_commonest(items.take(at)) for at in (starts, starts + lengths - 1))
    for value in dict.fromkeys(ends):
        marked = pc.equal(items, pa.scalar(value, items.type)).fill_null(False).to_numpy()
        if _pads(items, value, marked, lists, rows, source):
            found |= marked
            ids.append(str(value))
    return found, ids


def has_id(items: pa.ChunkedArray, wanted: object) -> Mask:
    """Mark an id however it is typed, so that ``0``, ``0.0`` and ``"0"`` are one."""
    written = pa.array([str(wanted), f"{wanted}.0", str(wanted).removesuffix(".0")])
    found: Mask = pc.is_in(items.cast(pa.large_string()), written).to_numpy()
    return found


def with_padding_noted(table: SourceTable, padding: Mask, ids: list[str]) -> SourceTable:
    """Count the padding as ignored in the table, and add a note that names each padding id."""
    if not padding.any():
        return table
    ignored = Counter(table.ignored) + Counter({PADDING_PLACE: int(padding.sum())})
    notes = (f"The id {each} is padding and no item (padding=False keeps it)." for each in ids)
    return replace(table, ignored=ignored, notes=list(dict.fromkeys([*table.notes, *notes])))


def _commonest(values: pa.ChunkedArray) -> object:
    counts = pc.value_counts(values)
    return counts.field("values")[int(counts.field("counts").to_numpy().argmax())].as_py()


def _pads(
    items: pa.ChunkedArray, value: object, marked: Mask, lists: Ints, rows: Ints, source: str
) -> bool:
    """Tell whether ``value``, which stands at the ``marked`` items, is padding.

    It must frame every row or fill lists up, be a usual padding id, and stand only at the ends of
    lists. Raise if it strongly looks like padding but also stands inside a list.
    """
    is_marker = bool(MARKER.fullmatch(str(value)))
    list_starts, list_lengths = runs(changes(lists))
    row_starts, row_lengths = runs(changes(rows))
    opens, closes = marked[row_starts].all(), marked[row_starts + row_lengths - 1].all()
    is_telling = is_marker or len(row_starts) >= ENOUGH_ROWS
    frames = row_lengths.max() > 1 and ((opens and closes) or (is_telling and (opens or closes)))

    begins = changes(lists)
    run_starts, run_lengths = runs(begins | changes(marked))
    at_an_end = begins[run_starts] | np.append(begins, True)[run_starts + run_lengths]
    filled = np.count_nonzero(marked[run_starts] & at_an_end & (run_lengths > 1))
    are_even = list_lengths.min() == list_lengths.max() > 1
    are_many = filled >= max(_LEAST_FILLED, _MANY_FILLED * len(list_starts))
    fills = are_many or (are_even and (is_marker or filled >= _LEAST_FILLED))

    if not (frames or fills) or not (is_marker or _is_zero_or_greatest(value, items)):
        return False
    if not (marked[run_starts] & ~at_an_end).any():
        return True
    if frames or (are_even and are_many):
        raise DataError(
            f"In {source}, the id {value} stands at the ends of lists as padding does, but also "
            f"inside some. Pass padding={value} to leave it out everywhere, or padding=False if "
            "it is an item."
        )
    return False


def _is_zero_or_greatest(value: object, items: pa.ChunkedArray) -> bool:
    """Tell whether the value is 0 or the greatest id.

    Training code pads with 0, or with the number after its last item.
    """
    if not re.fullmatch(r"\d+(\.0+)?", str(value)):
        return False
    number = float(str(value))
    others = (str(each) for each in items.unique().drop_null().to_pylist())
    return number == 0 or all(
        re.fullmatch(r"\d+(\.\d*)?", each) and float(each) <= number for each in others
    )
