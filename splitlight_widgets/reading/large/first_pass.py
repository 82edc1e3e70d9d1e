"""A first pass over the pieces of a source gathers what no piece can decide alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Ints
from ...log.ids import IdKind, encode_ids
from ..decoding import plain_column
from ..extras import ExtraKind, extra_kinds
from ..table import SourceTable
from ..times.time_parsing import SAMPLE_ROWS

_USER_SAMPLE_ROWS = 100_000


@dataclass(frozen=True)
class DistinctValues:
    """This summary holds the distinct values of a column, across the pieces that were merged."""

    values: pa.Array

    @staticmethod
    def merge(parts: Sequence["DistinctValues"]) -> "DistinctValues":
        return DistinctValues(pc.unique(pa.chunked_array([part.values for part in parts])))


@dataclass(frozen=True)
class RowSample:
    """A row sample holds the values of the ``size`` rows with the lowest random keys.

    Merging samples in this way gives every row the same chance, whichever piece it is in.
    """

    values: pa.Array
    keys: Ints
    size: int

    @staticmethod
    def of(column: pa.ChunkedArray, keys: Ints, size: int) -> "RowSample":
        rows = np.argpartition(keys, size)[:size] if len(keys) > size else np.arange(len(keys))
        return RowSample(column.take(rows).combine_chunks(), keys[rows], size)

    @staticmethod
    def merge(parts: Sequence["RowSample"]) -> "RowSample":
        values = pa.chunked_array([part.values for part in parts])
        return RowSample.of(values, np.concatenate([part.keys for part in parts]), parts[0].size)

    @property
    def column(self) -> pa.ChunkedArray:
        """Return the sampled values in the order of their keys."""
        return pa.chunked_array([self.values.take(np.argsort(self.keys))])


@dataclass(frozen=True)
class FirstPass:
    """This summary holds what has to be known about a whole source before it is sharded.

    The sample of users places the shard boundaries, the sample of times decides the time format,
    and the distinct items make the catalogue.
    """

    rows: int
    size: int  # This is the size of the source's columns, in bytes.
    users: RowSample
    times: RowSample
    items: DistinctValues
    user_kind: IdKind
    order_kind: IdKind
    extra_kinds: tuple[ExtraKind, ...]

    def boundaries(self, count: int) -> pd.Index:
        """Return the sorted user ids that cut the source into about ``count`` equal shards."""
        codes, ids = encode_ids(self.users.column, kind=self.user_kind)
        codes = np.sort(codes[codes >= 0])
        cuts = codes[np.arange(1, count if len(codes) else 0) * len(codes) // count]
        return _comparable(ids[cuts], self.user_kind).unique()


def first_pass(piece: SourceTable, roles: Mapping[str, int]) -> FirstPass:
    """Summarise one piece of a source. The summaries of all pieces can then be merged."""
    columns = {role: plain_column(piece, role, at) for role, at in roles.items()}
    keys = pd.util.hash_array(np.arange(len(piece))).view(np.int64)
    return FirstPass(
        len(piece),
        sum(column.nbytes for column in piece.columns),
        RowSample.of(columns["user"], keys, _USER_SAMPLE_ROWS),
        RowSample.of(columns.get("time", columns["user"]), keys, SAMPLE_ROWS),
        DistinctValues(pc.unique(columns["item"]).drop_null()),
        IdKind.of_column(columns["user"]),
        IdKind.of_column(columns["order"]) if "order" in columns else IdKind(),
        extra_kinds(piece, roles),
    )


def shard_numbers(users: pa.ChunkedArray, kind: IdKind, boundaries: pd.Index) -> Ints:
    """Return the shard of each row. Rows without a user go to the first, which counts them."""
    codes, ids = encode_ids(users, kind=kind)
    firsts = _comparable(ids, kind).searchsorted(boundaries)
    sizes = np.diff(firsts, prepend=0, append=len(ids))
    return np.append(np.repeat(np.arange(len(sizes), dtype=np.int32), sizes), np.int32(0))[codes]


def _comparable(ids: pd.Index, kind: IdKind) -> pd.Index:
    """Return ids in a form that compares in id order.

    Numbers that stay text, such as "007", are ordered by value, so they become floats here.
    """
    return ids.astype(float) if kind.unplain and not kind.names else ids
