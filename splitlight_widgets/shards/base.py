"""This module defines what shards can do, whether they are in memory, on disk or on Spark."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar, Generic, TypeVar, TypeVarTuple

import numpy as np

from ..arrays import Ints, rows_by_group
from ..errors import DataError
from .progress import stop_if_unwanted
from .summaries import Summary

Shard = TypeVar("Shard")
Other = TypeVar("Other")
Shared = TypeVarTuple("Shared")

# Outside memory, a tally of durations is rounded once it has more distinct values.
MOST_VALUES = 1 << 20
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)


class Shards(ABC, Generic[Shard]):
    """This is an immutable sequence of shards, which are the pieces of one dataset.

    The functions that are applied to shards may run in other threads or on other machines. So they
    must change nothing, and must get what they need as ``shared`` arguments rather than by holding
    on to a log.
    """

    in_memory: ClassVar[bool] = False

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def __iter__(self) -> Iterator[Shard]:
        """Yield the shards in order, bringing them into this process one at a time."""

    # A backend implements ``map``, ``reduce`` and ``gather`` through the next three methods.
    @abstractmethod
    def _mapped(self, change: Callable[[Shard], Other]) -> "Shards[Other]": ...

    @abstractmethod
    def _merged(self) -> Shard: ...

    @abstractmethod
    def _listed(self, numbers: Sequence[int]) -> list[Shard]: ...

    @abstractmethod
    def keep(self) -> "Shards[Shard]":
        """Compute the shards once, store them, and return the stored shards."""

    @abstractmethod
    def exchange(self: "Shards[list[Other]]", count: int) -> "Shards[tuple[int, list[Other]]]":
        """Redistribute shards that are each a list of ``count`` pieces.

        Shard ``n`` of the result is a pair of ``n`` and the ``n``-th piece of every shard.
        """

    def __reduce__(self) -> tuple[Any, ...]:
        raise DataError(
            "Rows on disk or on Spark cannot be pickled. Save the split, or pickle log.to_pandas()."
        )

    def map(self, change: Callable[[Shard, *Shared], Other], *shared: *Shared) -> "Shards[Other]":
        """Apply ``change`` to each shard lazily, so that it runs again at every use."""
        return self._mapped(lambda shard: change(shard, *shared))

    def view(self, change: Callable[[Shard, *Shared], Other], *shared: *Shared) -> "Shards[Other]":
        """Apply ``change`` like ``map``, but store the result if the shards are in memory."""
        changed = self.map(change, *shared)
        return changed.keep() if self.in_memory else changed

    def reduce(self, kernel: Callable[[Shard, *Shared], Summary], *shared: *Shared) -> Summary:
        """Summarise each shard with ``kernel``, and return the merged summaries."""
        stop_if_unwanted()
        return self.map(kernel, *shared)._merged()

    def prepare(self, tasks: Sequence[Callable[[], object]]) -> None:
        """Run the tasks ahead of time in shared passes, on a backend where a pass is slow.

        Each task must cache its own result. By default this does nothing.
        """

    def also_serving(self, other: "Shards[Other]", copy: "Shards[Other]") -> "Shards[Shard]":
        """Return these shards, with a ``prepare`` that passes over ``copy`` in place of ``other``.

        The two must be equal. If ``copy`` is stored with these shards, one pass then serves both.
        """
        return self

    def gather(self, numbers: Sequence[int] | None = None) -> list[Shard]:
        """Return all the shards, or those with the given numbers, as a list in order.

        They all come into memory, so this is for data that is small or that the user asked for.
        """
        return self._listed(range(len(self)) if numbers is None else numbers)

    def regroup(self: "Shards[Any]") -> "Shards[tuple[Ints, ...]]":
        """Redistribute shards of columns so that rows with an equal first column share a shard."""
        if len(self) == 1:
            return self
        count = self._groups()
        return self.map(_scattered, count).exchange(count).map(_stacked)

    def _groups(self) -> int:
        """Return the number of shards that ``regroup`` makes."""
        return len(self)


def _scattered(columns: tuple[Ints, ...], count: int) -> list[tuple[Ints, ...]]:
    """Divide the rows into ``count`` pieces by a hash of their first column."""
    hashes = columns[0].astype(np.uint64) * _SCRAMBLE >> np.uint64(32)
    groups = (hashes * np.uint64(count) >> np.uint64(32)).view(np.int64)
    return [tuple(column.take(rows) for column in columns) for rows in rows_by_group(groups, count)]


def _stacked(group: tuple[int, list[tuple[Ints, ...]]]) -> tuple[Ints, ...]:
    """Concatenate, column by column, the pieces that an exchange brought together."""
    return tuple(np.concatenate(pieces) for pieces in zip(*group[1], strict=True))
