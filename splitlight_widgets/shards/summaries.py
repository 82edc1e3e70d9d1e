"""This module merges the summaries of shards. No result depends on their order or grouping."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any, TypeVar, cast

import numpy as np

from ..arrays import EARLIEST, LATEST, Ints
from .durations import Durations
from .tally import Tally

Summary = TypeVar("Summary")

_NEUTRAL = {"add": 0, "bitwise_or": 0, "minimum": LATEST, "maximum": EARLIEST}
_PENDING_BYTES = 1 << 23


@dataclass(frozen=True, eq=False)
class PerCode:
    """This summary holds a sum, minimum, maximum or union of bits for each of ``size`` codes.

    A shard with fewer rows than codes hands over one value per row, with the codes in ``at``.
    Otherwise every shard would need an array as large as the whole catalogue. After merging, ``at``
    is ``None`` and ``values`` has one entry per code.
    """

    how: np.ufunc
    size: int
    values: Ints
    at: Ints | None = None

    @staticmethod
    def of(how: np.ufunc, size: int, codes: Ints, values: Ints) -> "PerCode":
        """Summarise ``values`` by code with ``how``, a ufunc that is named in ``_NEUTRAL``."""
        rows = PerCode(how, size, values, codes)
        return rows if len(codes) < size else PerCode.merge([rows])

    @staticmethod
    def counts(size: int, codes: Ints) -> "PerCode":
        """Summarise how often each code occurs."""
        if len(codes) < size:
            return PerCode(np.add, size, np.ones(len(codes), dtype=np.int64), codes)
        return PerCode(np.add, size, np.bincount(codes, minlength=size))

    @staticmethod
    def merge(parts: Sequence["PerCode"]) -> "PerCode":
        how = parts[0].how
        merged = np.full(parts[0].size, _NEUTRAL[how.__name__])
        for part in parts:
            if part.at is None:
                how(merged, part.values, out=merged)
            else:
                how.at(merged, part.at, part.values)
        return replace(parts[0], values=merged, at=None)


@dataclass(frozen=True)
class Span:
    """This summary holds the least and the greatest of some integers."""

    least: int = LATEST
    greatest: int = EARLIEST

    @staticmethod
    def of(values: Ints) -> "Span":
        return Span(int(values.min()), int(values.max())) if len(values) else Span()

    @staticmethod
    def merge(parts: Sequence["Span"]) -> "Span":
        return Span(min(part.least for part in parts), max(part.greatest for part in parts))

    @property
    def ends(self) -> tuple[int, int] | None:
        """Return the least and the greatest value, or ``None`` if there were no values."""
        return (self.least, self.greatest) if self.least <= self.greatest else None


def merge(parts: Sequence[Summary], most_values: int | None = None) -> Summary:
    """Merge the summaries of several shards into one.

    Numbers and arrays add up, and tuples and dataclasses merge field by field. A class that has its
    own ``merge`` method uses that instead. ``most_values`` limits the distinct values that a
    ``Durations`` keeps.
    """
    pieces: Sequence[Any] = parts
    head = pieces[0]
    merged: Any
    if isinstance(head, Tally) and len(pieces) == 1:
        merged = head
    elif isinstance(head, Durations):
        merged = head.merge(pieces, most_values)
    elif hasattr(head, "merge"):
        merged = head.merge(pieces)
    elif isinstance(head, tuple):
        merged = tuple(merge(column, most_values) for column in zip(*pieces, strict=True))
    elif is_dataclass(head):
        merged = head.__class__(*merge([_fields(piece) for piece in pieces], most_values))
    else:
        merged = sum(pieces)
    return cast(Summary, merged)


def fold(summaries: Iterable[Summary], most_values: int | None = None) -> list[Summary]:
    """Merge summaries as they arrive, so that few of them wait in memory.

    The result is a list of one summary, or an empty list if none arrived.
    """
    pending: list[Summary] = []
    room = _PENDING_BYTES
    for summary in summaries:
        if room < 0:
            pending = [merge(pending, most_values)]
            room = max(_PENDING_BYTES, _bytes(pending[0]))
        pending.append(summary)
        room -= _bytes(summary)
    return [merge(pending, most_values)] if pending else []


def _fields(value: Any) -> tuple[Any, ...]:
    return tuple(getattr(value, field.name) for field in fields(value))


def _bytes(summary: object) -> int:
    """Return how many bytes the arrays in a summary take."""
    if is_dataclass(summary):
        summary = _fields(summary)
    return (
        sum(map(_bytes, summary)) if isinstance(summary, tuple) else getattr(summary, "nbytes", 0)
    )
