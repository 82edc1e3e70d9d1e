"""What shards can do, whether they are in memory, on disk or on Spark."""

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
    """An immutable sequence of shards.

    Functions may run in other threads or on other machines. So they change nothing, and get
    what they need as ``shared`` arguments rather than by holding on to a log.
    """

    in_memory: ClassVar[bool] = False

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def __iter__(self) -> Iterator[Shard]:
        """The shards in order, brought here one at a time."""

    @abstractmethod
    def _mapped(self, change: Callable[[Shard], Other]) -> "Shards[Other]": ...

    @abstractmethod
    def _merged(self) -> Shard: ...

    @abstractmethod
    def _listed(self, numbers: Sequence[int]) -> list[Shard]: ...

    @abstractmethod
    def keep(self) -> "Shards[Shard]":
        """The same shards, computed once and stored."""

    @abstractmethod
    def exchange(self: "Shards[list[Other]]", count: int) -> "Shards[tuple[int, list[Other]]]":
        """From shards of ``count`` pieces each: for every number, all the pieces that have it."""

    def __reduce__(self) -> tuple[Any, ...]:
        raise DataError(
            "Rows on disk or on Spark cannot be pickled. Save the split, or pickle log.to_pandas()."
        )

    def map(self, change: Callable[[Shard, *Shared], Other], *shared: *Shared) -> "Shards[Other]":
        """Changed shards, computed again whenever they are used."""
        return self._mapped(lambda shard: change(shard, *shared))

    def view(self, change: Callable[[Shard, *Shared], Other], *shared: *Shared) -> "Shards[Other]":
        """Like ``map``, but kept if that costs no storage other than memory."""
        changed = self.map(change, *shared)
        return changed.keep() if self.in_memory else changed

    def reduce(self, kernel: Callable[[Shard, *Shared], Summary], *shared: *Shared) -> Summary:
        """The merged summaries of all shards."""
        stop_if_unwanted()
        return self.map(kernel, *shared)._merged()

    def prepare(self, tasks: Sequence[Callable[[], object]]) -> None:
        """Where a pass is dear, run these tasks, which keep their results, in shared passes."""

    def gather(self, numbers: Sequence[int] | None = None) -> list[Shard]:
        """All the shards, or some, in order. For what is small or was asked for."""
        return self._listed(range(len(self)) if numbers is None else numbers)

    def regroup(self: "Shards[Any]") -> "Shards[tuple[Ints, ...]]":
        """From shards of columns: their rows, such that equal first columns are in one shard."""
        if len(self) == 1:
            return self
        count = self._groups()
        return self.map(_scattered, count).exchange(count).map(_stacked)

    def _groups(self) -> int:
        return len(self)


def _scattered(columns: tuple[Ints, ...], count: int) -> list[tuple[Ints, ...]]:
    hashes = columns[0].astype(np.uint64) * _SCRAMBLE >> np.uint64(32)
    groups = (hashes * np.uint64(count) >> np.uint64(32)).view(np.int64)
    return [tuple(column.take(rows) for column in columns) for rows in rows_by_group(groups, count)]


def _stacked(group: tuple[int, list[tuple[Ints, ...]]]) -> tuple[Ints, ...]:
    return tuple(np.concatenate(pieces) for pieces in zip(*group[1], strict=True))
