"""Dictionary encoding finds a column's sorted distinct values, and each row's place among them."""

import operator
from itertools import takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Ints, changes, narrowest, runs
from ..shards.threads import chunks, in_threads

# Integers get a lookup table only if their range has at most this many values per row.
_SPARSEST = 2


def distinct_values(column: pa.ChunkedArray) -> tuple[Ints, pa.Array]:
    """Return each row's position among the sorted distinct values, and those values.

    Nulls get -1. The positions are in a new array, which the caller may overwrite.
    """
    if pa.types.is_signed_integer(column.type) and len(column) and not column.null_count:
        low, high = pc.min_max(column).as_py().values()
        if high - low < _SPARSEST * len(column):
            return _by_table(column, low, high)
    if pa.types.is_string(column.type):
        column = column.cast(pa.large_string())
    encoded = dictionary_encoded(column, nulls="mask")
    order = _sorting(encoded.dictionary)
    places = np.full(len(order) + 1, -1, dtype=np.int32)
    places[order] = np.arange(len(order))
    rows = encoded.indices.fill_null(-1).to_numpy()
    return looked_up(places, rows), encoded.dictionary.take(order)


def dictionary_encoded(column: pa.ChunkedArray, nulls: str = "encode") -> pa.DictionaryArray:
    if not len(column):  # Arrow 18 cannot combine the chunks of an empty dictionary.
        return pc.dictionary_encode(pa.array([], column.type))
    return pc.dictionary_encode(column, null_encoding=nulls).combine_chunks()


def looked_up(table: Ints, keys: Ints) -> Ints:
    """Return ``table[keys]``, computed in threads. The key -1 selects the last entry."""
    found = np.empty(len(keys), dtype=table.dtype)

    def fill(rows: slice) -> None:
        table.take(keys[rows].astype(np.intp, copy=False), out=found[rows], mode="wrap")

    in_threads(fill, chunks(len(keys)))
    return found


def _by_table(column: pa.ChunkedArray, low: int, high: int) -> tuple[Ints, pa.Array]:
    """Encode integers through a lookup table that spans their range, without hashing.

    This works chunk by chunk, so that a column in many pieces is never copied whole.
    """
    present, parts = np.zeros(high - low + 1, dtype=bool), chunks(len(column))
    codes = np.empty(len(column), dtype=narrowest(len(present)))

    def mark(rows: slice) -> None:
        codes[rows] = places = np.subtract(column[rows].to_numpy(), low, dtype=np.intp)
        # Only new values are written, because cores that merely read can share their cache.
        present[places[~present.take(places)]] = True

    in_threads(mark, parts)
    if not present.all():
        ranks = np.cumsum(present, dtype=codes.dtype)
        ranks -= 1
        in_threads(lambda rows: np.copyto(codes[rows], ranks.take(codes[rows])), parts)
    return codes.astype(np.int32, copy=False), pa.array(np.flatnonzero(present) + low)


def _sorting(values: pa.Array) -> Ints:
    """Return the positions that sort the values.

    For speed, text is sorted by the eight bytes after its common prefix, read as one number. Only
    the values that tie on those bytes are compared whole.
    """
    if not pa.types.is_large_string(values.type) or len(values) < 2:
        return np.asarray(pc.sort_indices(values), dtype=np.intp)
    ends = [end.encode() for end in pc.min_max(values).as_py().values()]
    shared = len(list(takewhile(bool, map(operator.eq, *ends))))
    zeros = (pa.scalar(bytes(size), pa.large_binary()) for size in (8, 0))
    padded = pc.binary_join_element_wise(values.cast(pa.large_binary()), *zeros)
    heads = pc.binary_slice(padded, shared, shared + 8).cast(pa.binary(8))
    keys = np.frombuffer(heads.buffers()[1], ">u8", len(values)).astype(np.uint64)
    order = np.argsort(keys)
    lengths = runs(changes(keys[order]))[1]
    drawn = np.flatnonzero(np.repeat(lengths > 1, lengths))
    order[drawn] = order[drawn][pc.sort_indices(values.take(order[drawn]))]
    return order
