"""This module keeps shards in temporary files, with only a few in memory at a time."""

import pickle
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from typing import Any
from weakref import WeakSet

import numpy as np

from ..arrays import Ints
from . import base
from .base import Other, Shard, Shards
from .progress import progress
from .scratch import ArrayStore, Scratch
from .summaries import fold, merge
from .threads import in_threads, share_out


class Disk:
    """This holds the storage that all shards from one source share.

    ``threads`` is the number of shards that fit into the memory budget together.
    """

    def __init__(self, threads: int) -> None:
        self.threads, self.arrays, self.passes = threads, ArrayStore(), 0
        self._scratches: WeakSet[Scratch] = WeakSet()

    def scratch(self) -> Scratch:
        """Open a new scratch file, and track it for ``cleared_on_failure``."""
        self._scratches.add(scratch := Scratch())
        return scratch

    @contextmanager
    def cleared_on_failure(self) -> Iterator["Disk"]:
        """Free the files that the block made if it fails.

        Otherwise the traceback that a notebook keeps would hold them open.
        """
        earlier = WeakSet(self._scratches)
        try:
            yield self
        except BaseException as error:
            traceback.clear_frames(error.__traceback__)
            for scratch in self._scratches - earlier:
                scratch.close()
            raise

    def store(self, shards: Iterable[Shard]) -> "OnDisk[Shard]":
        """Write the shards to a new scratch file, one at a time, and return them as ``OnDisk``."""
        scratch = self.scratch()
        return self.stored([self.arrays.save(shard, scratch) for shard in shards])

    def stored(self, blocks: Sequence[Any]) -> "OnDisk[Any]":
        """Return shards that were already saved, given the list of extents of each."""
        return OnDisk(self, len(blocks), lambda number: self.arrays.load(blocks[number]))


class OnDisk(Shards[Shard]):
    """These shards are on disk. ``shard`` loads or computes the one with a given number."""

    def __init__(self, disk: Disk, count: int, shard: Callable[[int], Shard]) -> None:
        self._disk, self._count, self._shard = disk, count, shard

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Shard]:
        with self._pass(self._count) as (shard, tick):
            for number in range(self._count):
                yield shard(number)
                tick()

    def keep(self) -> Shards[Shard]:
        with self._disk.cleared_on_failure() as disk:
            return disk.stored(self.map(disk.arrays.save, disk.scratch()).gather())

    def exchange(self: "OnDisk[list[Other]]", count: int) -> Shards[tuple[int, list[Other]]]:
        with self._disk.cleared_on_failure() as disk:
            scratch = disk.scratch()
            offsets = self.map(_written_in_a_row, scratch).gather()

        def pieces(number: int) -> tuple[int, list[Other]]:
            ends = (each[number : number + 2].tolist() for each in offsets)
            return number, [pickle.loads(scratch.read(start, end - start)) for start, end in ends]

        return OnDisk(self._disk, count, pieces)

    def _mapped(self, change: Callable[[Shard], Other]) -> Shards[Other]:
        return OnDisk(self._disk, self._count, lambda number: change(self._shard(number)))

    def _merged(self) -> Shard:
        with self._pass(self._count) as (shard, tick):

            def folded(numbers: Iterator[int]) -> list[Shard]:
                return fold(map(shard, numbers), base.MOST_VALUES)

            parts = share_out(folded, range(self._count), self._disk.threads, tick)
        return merge(parts, base.MOST_VALUES)

    def _listed(self, numbers: Sequence[int]) -> list[Shard]:
        with self._pass(len(numbers)) as (shard, tick):
            return in_threads(shard, numbers, self._disk.threads, tick)

    @contextmanager
    def _pass(self, total: int) -> Iterator[tuple[Callable[[int], Shard], Callable[[], None]]]:
        """Yield a loader that counts its shards, and a function that reports the count."""
        done: list[int] = []
        self._disk.passes += 1
        title = f"Pass {self._disk.passes}"

        def counted(number: int) -> Shard:
            shard = self._shard(number)
            done.append(number)
            return shard

        with progress() as say:
            yield counted, lambda: say(f"{title}: shard {len(done)} of {total}", len(done) / total)


def _written_in_a_row(pieces: list[Any], scratch: Scratch) -> Ints:
    """Write the pickled pieces back to back, and return the offsets of their boundaries."""
    written = [pickle.dumps(piece, protocol=5) for piece in pieces]
    start = scratch.append(b"".join(written)).offset
    return np.array(list(accumulate(map(len, written), initial=start)))
