"""Extra columns are carried along with the events: ratings, and whatever else a source has."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Floats, Mask
from ..log.dictionaries import dictionary_encoded
from ..log.ids import MISSING_WORDS, NUMBER
from ..log.interactions import OTHER_ROLES
from .table import SourceTable, is_text


@dataclass(frozen=True)
class ExtraKind:
    """This summary decides the type of an extra column.

    Text is read as numbers unless it has ``labels``: words, or digits that would lose leading zeros
    or last places. ``holes`` counts missing values, and ``fractions`` is positive if some numbers
    have a decimal point. All fields are counts, so that the summaries of a source's pieces can be
    added up.
    """

    holes: int
    numbers: int = 0
    labels: int = 0
    fractions: int = 0

    @classmethod
    def of(cls, column: pa.ChunkedArray, from_text: bool) -> "ExtraKind":
        def has(pattern: str) -> bool:
            return bool(pc.any(pc.match_substring_regex(column, pattern)).as_py())

        holes = column.null_count
        if not from_text or holes == len(column):
            return cls(holes)
        if not is_text(column):  # Other pieces of the same file may still be text.
            return cls(holes, numbers=1, fractions=int(pa.types.is_floating(column.type)))
        matches = (pc.match_substring_regex(part, f"^{NUMBER}$") for part in (column[:100], column))
        if any(pc.all(each).as_py() is False for each in matches) or has(
            r"^(0[0-9]|\+|-?[0-9]{16})"
        ):
            return cls(holes, labels=1)
        return cls(holes, numbers=1, fractions=int(has(r"\.")))

    def read(self, column: pa.ChunkedArray) -> "pd.Series[Any]":
        """Convert a column, or a piece of it, to a series of the type that this summary decides."""
        if self.numbers and not self.labels:
            column = column.cast(pa.float64() if self.fractions else pa.int64())
        if self.holes and pa.types.is_integer(column.type) and column.type != pa.int64():
            column = column.cast(pa.float64(), safe=False)
        # Long integers with holes would otherwise become floats too, and lose their last digits.
        nullable = self.holes and column.type == pa.int64()
        mapper = {pa.int64(): pd.Int64Dtype()}.get if nullable else None
        values: pd.Series[Any] = column.to_pandas(types_mapper=mapper)
        return values


def extra_kinds(table: SourceTable, roles: Mapping[str, int]) -> tuple[ExtraKind, ...]:
    columns = (table.columns[position] for position in extra_names(table, roles))
    return tuple(ExtraKind.of(column, table.from_text) for column in columns)


def extra_names(table: SourceTable, roles: Mapping[str, int]) -> dict[int, str]:
    """Return the extra columns' names by position. A name that is taken gets ``source_`` first."""
    used = {position for role, position in roles.items() if role not in ("order", *OTHER_ROLES)}
    taken = {"user_id", "item_id", "timestamp"} | ({"rating"} & roles.keys())
    names = {}
    for position, name in enumerate(table.names):
        if position not in used:
            while name in taken:
                name = f"source_{name}"
            taken.add(name)
            names[position] = name
    return names


def extra_columns(
    table: SourceTable, roles: Mapping[str, int], kinds: tuple[ExtraKind, ...]
) -> pd.DataFrame:
    named = zip(extra_names(table, roles).items(), kinds, strict=True)
    extras = {name: kind.read(table.columns[position]) for (position, name), kind in named}
    return pd.DataFrame(extras, index=pd.RangeIndex(len(table)), copy=True)


def ratings(column: pa.ChunkedArray) -> tuple[Floats, Mask]:
    """Return the ratings as floats, and a mask of the unreadable ones.

    A missing rating is NaN and does not count as unreadable, since an event may well have none.
    """
    if pa.types.is_float64(column.type) or pa.types.is_signed_integer(column.type):
        numbers = column.cast(pa.float64(), safe=False).to_numpy()
        return numbers, np.isinf(numbers)
    encoded = dictionary_encoded(column)
    text = encoded.dictionary.to_pandas().astype("string").str.lower()
    values = pd.to_numeric(text.str.replace(",", "."), errors="coerce").astype(float).to_numpy()
    absent = (text.isna() | text.isin([*MISSING_WORDS, ""])).to_numpy()
    rows = encoded.indices.to_numpy()
    return values[rows], (~np.isfinite(values) & ~absent)[rows]
