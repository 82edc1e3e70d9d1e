"""This module reads lists that are too many for memory, as pieces of their table."""

import os
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Ints
from ...errors import DataError
from ...reading.formats import parts
from ...reading.formats.sources import pieces_as_written
from ...reading.large.spark_reading import pieces_through_the_driver
from ...reading.lists.cells import is_list, lengths_of
from ...reading.table import Hints, SourceTable
from ...shards.spark import is_spark_frame
from .choices import Choices
from .names import ItemNames
from .tables import of_table

_HEAD_ROWS = 10_000
# A query's id may add ":n" to its user's, and a number may be written in several ways.
_NOT_OF_THE_USER = r"^[\s+0]+|(\.0*)?(:\d+)*\s*$"


@dataclass(frozen=True, eq=False, repr=False)
class ListsInPieces:
    """These lists stay in their file or table until ``evaluate`` goes through it."""

    _source: Any
    _keywords: Mapping[str, Any]
    _choices: Choices

    @property
    def reading(self) -> str:
        return f"Queries from {self._key_name}; read in pieces."

    def __repr__(self) -> str:
        return f"Lists: {self.reading}"

    @cached_property
    def _head(self) -> SourceTable:
        with closing(self._as_written()) as pieces:
            first = next((piece for piece in pieces if len(piece)), None)
        if first is None:
            raise DataError("There are no rows. Give at least one recommendation.")
        head: SourceTable = first.take(np.arange(min(len(first), _HEAD_ROWS)))
        return head

    @cached_property
    def _key_name(self) -> str:
        names = self._choices.item_names
        named = None if names is None else ItemNames(names, self._choices.encoding)
        keys = of_table(self._head, self._choices, named).keys
        if keys.values is None or keys.may_count_rows or self._choices.by_row:
            raise DataError(
                "Lists that are read in pieces need a column of user or query ids. Name it with "
                f"sl.read_lists({self._choices.source}, query=..., in_pieces=True)."
            )
        return keys.name

    @property
    def _key(self) -> int:
        """This is the position of the column that says whose each row is."""
        head, name = self._head, self._key_name
        return head.names.index(name) if name in head.names else int(name.removeprefix("field "))

    @property
    def _entries_a_list(self) -> float:
        lists = [column for column in self._head.columns if is_list(column)]
        entries = lengths_of(lists[0]).clip(1).sum() if lists else len(self._head)
        return float(entries / len(self._head.columns[self._key].unique()))

    def _pieces(self) -> Iterator[SourceTable]:
        """Yield the whole table in pieces that all have the same columns."""
        for piece in self._as_written():
            if len(piece):
                yield parts.conformed(piece, self._head)

    def _as_written(self) -> Any:
        if is_spark_frame(self._source):
            return pieces_through_the_driver(self._source)
        encoding = self._choices.encoding or Hints.encoding
        hints = Hints(encoding=encoding, other_names=self._choices.names, in_pieces=True)
        is_frame = isinstance(self._source, pd.DataFrame) or hasattr(
            self._source, "__arrow_c_stream__"
        )
        if not (is_frame or isinstance(self._source, str | os.PathLike)):
            raise DataError("Only a file or a table of lists can be read in pieces. Pass one.")
        return pieces_as_written(self._source, hints)


def user_hashes(ids: pa.ChunkedArray) -> Ints:
    """Hash user or query ids, so that all the ways to write those of one user have one hash."""
    encoded = pc.dictionary_encode(ids.combine_chunks(), null_encoding="encode")
    texts = pc.fill_null(encoded.dictionary.cast(pa.large_string()), "")
    plain = pc.replace_substring_regex(texts, _NOT_OF_THE_USER, "").to_numpy(zero_copy_only=False)
    hashes = (pd.util.hash_array(plain, categorize=False) >> np.uint64(1)).astype(np.int64)
    found: Ints = hashes[encoded.indices.to_numpy()]
    return found
