"""This module counts and matches the types of a log's events, such as views and purchases."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Mask
from ..errors import DataError, quoted
from .events import Events

_EXAMPLES = 20


@dataclass(frozen=True)
class TypeCounts:
    """This summary counts events by their type as it is written, with the commonest first.

    Events without a type are left out.
    """

    counts: dict[str, int]

    @classmethod
    def of(cls, events: Events, column: str) -> "TypeCounts":
        counts: Counter[str] = Counter()
        for value, count in events.column(column).value_counts().items():
            counts[written(value)] += count
        return cls._ranked(counts)

    @classmethod
    def merge(cls, parts: Sequence["TypeCounts"]) -> "TypeCounts":
        counts: Counter[str] = Counter()
        for part in parts:
            counts.update(part.counts)
        return cls._ranked(counts)

    @classmethod
    def _ranked(cls, counts: Counter[str]) -> "TypeCounts":
        return cls(dict(sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))))

    def require(self, keyword: str, types: Sequence[object], column: str) -> None:
        """Raise if one of the types that were passed as ``keyword`` does not occur."""
        if unknown := [kind for kind in types if written(kind) not in self.counts]:
            held = quoted(list(self.counts)[:_EXAMPLES])
            raise DataError(f"{keyword}= names {quoted(unknown)}, but {column!r} holds {held}.")


def written(value: object) -> str:
    """Return a type as text. Types are matched as text, so that a shell's "1" finds the code 1."""
    # Integer codes become floats in a column with missing values.
    return re.sub(r"^(-?\d+)\.0$", r"\1", str(value))


def has_type(events: Events, column: str, types: Sequence[object]) -> Mask:
    """Mark the events whose value in the column is one of the types."""
    values, wanted = events.column(column), set(map(written, types))
    kept = [value for value in values.dropna().unique() if written(value) in wanted]
    return values.isin(kept).to_numpy()


def type_list(types: object) -> list[Any]:
    """Return one type or several as a sorted list of Python values, as a recipe holds them."""
    given = types if isinstance(types, Collection) and not isinstance(types, str) else [types]
    return sorted(
        (each.item() if isinstance(each, np.generic) else each for each in given), key=str
    )
