"""This module keeps shards on Spark, as a frame with a row per shard, using ``mapInArrow``."""

import gc
import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import groupby
from operator import itemgetter
from typing import Any, cast

import pyarrow as pa

from . import base, fusing
from .base import Other, Shard, Shards
from .fusing import Route, follow, follow_each
from .summaries import fold

Numbered = Iterator[tuple[int, Any]]
Opener = Callable[[Iterator[pa.RecordBatch]], Numbered]

_SCHEMA = "number long, value binary"
_SIZE_BYTES = 8
_FAN_IN = 16  # One task merges this many summaries.
_COLLECTED = 4  # This few summaries are merged on the driver, without another Spark stage.


def is_spark_frame(source: object) -> bool:
    """Tell whether ``source`` is a Spark DataFrame, without importing PySpark."""
    return type(source).__module__.startswith("pyspark.sql") and hasattr(source, "mapInArrow")


class OnSpark(Shards[Shard]):
    """These shards live in a Spark frame.

    ``opened`` turns the batches of one of the frame's partitions into numbered shards. The pieces
    of a user's own frame have no ``count`` yet, and can only be merged or exchanged.
    """

    def __init__(
        self, frame: Any, count: int | None, opened: Opener, route: Route | None = None
    ) -> None:
        self._frame, self._count, self._opened = frame, count, opened
        self._made_by = route
        self._diversions: dict[Route, Route] = {}

    @property
    def _route(self) -> Route:
        """Return the steps that make these shards from stored ones."""
        return self._made_by or Route(self)

    def __len__(self) -> int:
        assert self._count is not None
        return self._count

    def __iter__(self) -> Iterator[Shard]:
        return (self._listed([number])[0] for number in range(len(self)))

    def streamed(self) -> Iterator[Shard]:
        """Yield the shards by partition, with one partition on the driver at a time."""
        rows = _written(self._frame, self._opened).toLocalIterator()
        return (_loaded(row["value"]) for row in rows)

    def keep(self) -> Shards[Shard]:
        from pyspark import StorageLevel

        # A checkpoint also cuts the plan, which would grow with every pass of a k-core filter.
        # It goes to disk, to leave the heap for the copies that Spark makes of a shard in use.
        frame = _written(self._frame, self._opened)
        kept = frame.localCheckpoint(eager=False, storageLevel=StorageLevel.DISK_ONLY)
        return OnSpark(kept, self._count, _unpacked)

    def exchange(self: "OnSpark[list[Other]]", count: int) -> Shards[tuple[int, list[Other]]]:
        opened = self._opened

        def pieces(batches: Iterator[pa.RecordBatch]) -> Numbered:
            return (piece for _, shard in opened(batches) for piece in enumerate(shard))

        moved = _written(self._frame, pieces).repartition(count, "number")
        route = self._route
        fits = route.after is None and count == self._count
        made_by = Route(route.source, route.before, ()) if fits else None
        return OnSpark(moved.sortWithinPartitions("number"), count, _grouped, made_by)

    def _mapped(self, change: Callable[[Shard], Other]) -> Shards[Other]:
        opened = self._opened

        def changed(batches: Iterator[pa.RecordBatch]) -> Numbered:
            return ((number, change(shard)) for number, shard in opened(batches))

        return OnSpark(self._frame, self._count, changed, self._route.then(change))

    def prepare(self, tasks: Sequence[Callable[[], object]]) -> None:
        fusing.in_shared_passes(tasks, self._diversions)

    def also_serving(self, other: Shards[Other], copy: Shards[Other]) -> Shards[Shard]:
        assert isinstance(other, OnSpark)
        assert isinstance(copy, OnSpark)
        serving: OnSpark[Shard] = OnSpark(self._frame, self._count, self._opened, self._route)
        serving._diversions = self._diversions | {other._route: copy._route}
        return serving

    def merged_along(self, routes: Sequence[Route]) -> tuple[Any, ...]:
        """Follow several routes from these shards in one pass, and return each one's summary."""
        steps, opened, count = [(r.before, r.after) for r in routes], self._opened, len(self)
        befores = [route.before for route in routes]
        if all(after is None for _, after in steps):
            return self.map(partial(follow_each, befores))._merged()

        def dealt(number: int, shard: Shard) -> list[tuple[Any, ...]]:
            """Follow each route up to its exchange, and return the pieces by destination.

            A summary that needs no exchange travels as the only piece for its own shard's number.
            """
            columns = []
            for made, (_, after) in zip(follow_each(befores, shard), steps, strict=True):
                alone = [made if n == number else None for n in range(count)]
                columns.append(alone if after is None else made)
            return list(zip(*columns, strict=True))

        def finished(group: tuple[int, list[tuple[Any, ...]]]) -> tuple[Any, ...]:
            """Follow each route from the exchange to its end, and return the summaries."""
            return tuple(
                next(piece for piece in pieces if piece is not None)
                if after is None
                else follow(after, (group[0], list(pieces)))
                for (_, after), pieces in zip(steps, zip(*group[1], strict=True), strict=True)
            )

        pieces: OnSpark[list[tuple[Any, ...]]] = OnSpark(
            self._frame, count, lambda batches: ((n, dealt(n, s)) for n, s in opened(batches))
        )
        return pieces.exchange(count).map(finished)._merged()

    def _merged(self) -> Shard:
        if shared := fusing.current.get():
            return cast(Shard, shared.summary(self._route))
        frame, tasks = _written(self._frame, _folding(self._opened)), self._count or _FAN_IN**2
        while tasks > _COLLECTED:
            tasks = -(-tasks // _FAN_IN)
            frame = _written(frame.repartition(tasks), _folding(_unpacked))
        return cast(Shard, fold((value for _, value in _collected(frame)), base.MOST_VALUES)[0])

    def _listed(self, numbers: Sequence[int]) -> list[Shard]:
        frame = self._frame
        if len(numbers) < len(self):
            frame = frame.where(frame["number"].isin(list(numbers)))
        found = dict(_collected(_written(frame, self._opened)))
        return [found[number] for number in numbers]


def _written(frame: Any, opened: Opener) -> Any:
    """Return a frame with a row for each shard that ``opened`` yields, pickled and numbered."""

    def batches(given: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        _freeze_loaded_modules()
        for number, value in opened(given):
            packed = pa.array([_packed(value)], pa.binary())
            yield pa.record_batch({"number": pa.array([number], pa.int64()), "value": packed})

    return frame.mapInArrow(batches, _SCHEMA)


@cache
def _freeze_loaded_modules() -> None:
    """Hide what an executor's Python process has loaded so far from the garbage collector.

    PySpark collects garbage after every task. Walking through all the objects of pandas and Arrow
    would take as long as the work on a shard.
    """
    gc.collect()
    gc.freeze()


def _packed(value: Any) -> bytes:
    """Pickle and compress a value, and put the pickle's size in front.

    Moving a byte through the JVM takes several times as long as compressing it. With the size
    known, decompressing needs no buffer that grows.
    """
    packed = pa.BufferOutputStream()
    with pa.CompressedOutputStream(packed, "zstd") as stream:
        pickle.dump(value, stream, protocol=5)
        size: int = stream.tell()
    return b"".join([size.to_bytes(_SIZE_BYTES), packed.getvalue()])


def _loaded(packed: Any) -> Any:
    view = memoryview(packed)
    size = int.from_bytes(view[:_SIZE_BYTES])
    return pickle.loads(pa.decompress(view[_SIZE_BYTES:], size, "zstd"))


def _unpacked(batches: Iterable[pa.RecordBatch]) -> Numbered:
    for batch in batches:
        for number, value in zip(*batch.columns, strict=True):
            yield number.as_py(), _loaded(value.as_buffer())


def _grouped(batches: Iterator[pa.RecordBatch]) -> Numbered:
    """Yield each number with all the pieces that have it, from rows sorted by number."""
    for number, pieces in groupby(_unpacked(batches), itemgetter(0)):
        yield number, (number, [piece for _, piece in pieces])


def _folding(opened: Opener) -> Opener:
    """Wrap ``opened`` so that it merges all the summaries of a partition into one."""
    most_values = base.MOST_VALUES
    return lambda batches: enumerate(fold(map(itemgetter(1), opened(batches)), most_values))


def _collected(frame: Any) -> Numbered:
    return ((row["number"], _loaded(row["value"])) for row in frame.collect())
