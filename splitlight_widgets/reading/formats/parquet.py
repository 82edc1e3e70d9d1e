"""This module reads Parquet files, and checks them against the size limits before unpacking."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ...log.budget import BYTES_PER_ROW, require_memory
from ..table import HEAD_ROWS, PIECE_ROWS, Hints
from . import limits

_CELL_BYTES = 4
_WAY_OUT = "If it is a log, load it yourself and pass the frame."


def read_parquet(path: Path, hints: Hints) -> Iterator[pa.Table]:
    # Pieces are read through a buffer, or a file of one large row group would be read whole.
    buffer_size = 1 << 20 if hints.in_pieces else 0
    with pq.ParquetFile(path, buffer_size=buffer_size, pre_buffer=False) as file:
        limits.require_narrow(path.name, len(file.schema))
        _require_unpackable(path, file.metadata)
        rows = file.metadata.num_rows
        if not rows or not (hints.head or hints.in_pieces):
            require_memory(path.name, rows * (_CELL_BYTES * len(file.schema) + BYTES_PER_ROW))
            yield file.read()
            return
        batches = file.iter_batches(HEAD_ROWS if hints.head else PIECE_ROWS)
        yield from map(pa.table, islice(batches, 1 if hints.head else None))


def _require_unpackable(path: Path, metadata: pq.FileMetaData) -> None:
    """Raise if the file would unpack to more than the limit.

    The sizes that a file declares count a dictionary's text once, however many rows refer to it. So
    text columns are measured separately.
    """
    packed, groups = path.stat().st_size, range(metadata.num_row_groups)
    chunks = [metadata.row_group(n).column(c) for n in groups for c in range(metadata.num_columns)]
    size = sum(max(each.total_uncompressed_size, _CELL_BYTES * each.num_values) for each in chunks)
    limits.require_unpackable(path.name, packed, size, _WAY_OUT)
    texts = sorted({each.path_in_schema for each in chunks if each.physical_type == "BYTE_ARRAY"})
    if not texts:
        return
    options = {"metadata": metadata, "read_dictionary": texts, "buffer_size": 1 << 20}
    with pq.ParquetFile(path, pre_buffer=False, **options) as file:
        # A row group's first row comes with its dictionaries. Usually their texts are all short.
        firsts = (b for n in groups for b in islice(file.iter_batches(1, [n], texts), 1))
        sizes = (pc.binary_length(each.dictionary) for each in _coded(firsts))
        longest = max((pc.max(each).as_py() or 0 for each in sizes), default=0)
        cells = sum(each.num_values for each in chunks if each.path_in_schema in texts)
        if size + longest * cells <= limits.allowed_bytes(packed):
            return
        for each in _coded(file.iter_batches(PIECE_ROWS, columns=texts)):
            size += pc.sum(pc.binary_length(each.dictionary).take(each.indices)).as_py() or 0
            limits.require_unpackable(path.name, packed, size, _WAY_OUT)


def _coded(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.DictionaryArray]:
    """Yield the dictionary arrays in the batches, however deep they lie in lists and structs."""
    for batch in batches:
        arrays = list(batch.columns)
        while arrays:
            array = arrays.pop()
            if isinstance(array, pa.DictionaryArray):
                yield array
            elif isinstance(array, pa.StructArray):
                arrays += array.flatten()
            elif pa.types.is_nested(array.type):
                arrays.append(array.values)
