"""This module keeps shards in the memory of this process."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from .base import Other, Shard, Shards
from .summaries import fold, merge
from .threads import in_threads, share_out

Kept = TypeVar("Kept")

_MOST_GROUPS = 64  # More groups would cut every shard into pieces too small to be worth a call.


class InMemory(Shards[Shard]):
    """These shards are in memory. ``shard`` returns or computes the one with a given number."""

    in_memory = True

    def __init__(self, count: int, shard: Callable[[int], Shard]) -> None:
        self._count, self._shard = count, shard

    @staticmethod
    def of(shards: Sequence[Kept]) -> "InMemory[Kept]":
        return InMemory(len(shards), shards.__getitem__)

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Shard]:
        return map(self._shard, range(self._count))

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the computed shards, since the functions that make them cannot be pickled."""
        return InMemory.of, (list(self),)

    def keep(self) -> Shards[Shard]:
        return InMemory.of(self.gather())

    def exchange(self: Shards[list[Other]], count: int) -> Shards[tuple[int, list[Other]]]:
        return InMemory.of(list(enumerate(map(list, zip(*self.gather(), strict=True)))))

    def _mapped(self, change: Callable[[Shard], Other]) -> Shards[Other]:
        return InMemory(self._count, lambda number: change(self._shard(number)))

    def _merged(self) -> Shard:
        folded = share_out(lambda numbers: fold(map(self._shard, numbers)), range(self._count))
        return folded[0] if len(folded) == 1 else merge(folded)

    def _listed(self, numbers: Sequence[int]) -> list[Shard]:
        return in_threads(self._shard, numbers)

    def _groups(self) -> int:
        return min(self._count, _MOST_GROUPS)
