"""This module stores values in unnamed temporary files, so even a killed process leaves none."""

import mmap
import pickle
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..errors import DataError

_MAPPED_BYTES = 1 << 16  # A smaller array is not worth a memory mapping of its own.


class Scratch:
    """This is an append-only temporary file, which is deleted once no extent refers to it."""

    def __init__(self) -> None:
        with room_on_disk():
            self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 - outlives this call
        self._lock, self._size = threading.Lock(), 0
        self.close = weakref.finalize(self, self._file.close)

    def append(self, data: bytes | memoryview) -> "Extent":
        """Write the data at the next offset that can be memory-mapped, and return its extent."""
        with self._lock, room_on_disk():
            offset, rest = self._size + -self._size % mmap.ALLOCATIONGRANULARITY, memoryview(data)
            self._size = offset + len(data)
            self._file.seek(offset)
            while rest:
                rest = rest[self._file.write(rest) :]
        return Extent(self, offset, len(data))

    def read(self, offset: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(offset)
            return self._file.read(size)

    def mapped(self, start: int, end: int) -> mmap.mmap:
        return mmap.mmap(self._file.fileno(), end - start, access=mmap.ACCESS_READ, offset=start)


class Extent(NamedTuple):
    """An extent is a range of bytes in a scratch file."""

    scratch: Scratch
    offset: int
    size: int


class ArrayStore:
    """This store keeps a value's arrays separately, so a pass reads only the columns it uses.

    An array that was loaded from here is not written again, so storing a split of a log writes only
    its roles.
    """

    def __init__(self) -> None:
        self._loaded: dict[tuple[int, int], tuple[weakref.ref[mmap.mmap], Extent]] = {}

    def save(self, value: object, scratch: Scratch) -> list[Extent]:
        """Store a value, and return the extent of its pickle and then those of its large arrays."""
        arrays = []

        def stays_inside(buffer: pickle.PickleBuffer) -> bool:
            data = buffer.raw()
            if len(data) >= _MAPPED_BYTES:
                mapping, extent = self._loaded.get(_place(data), (None, None))
                arrays.append(extent if extent and mapping and mapping() else scratch.append(data))
            return len(data) < _MAPPED_BYTES

        rest = pickle.dumps(value, protocol=5, buffer_callback=stays_inside)
        return [scratch.append(rest), *arrays]

    def load(self, extents: list[Extent]) -> Any:
        """Rebuild a value from the extents that ``save`` gave, memory-mapping its large arrays."""
        (scratch, offset, size), *arrays = extents
        views: dict[Extent, memoryview] = {}
        for file in {extent.scratch for extent in arrays}:
            views |= self._views([extent for extent in arrays if extent.scratch is file])
        return pickle.loads(scratch.read(offset, size), buffers=[views[each] for each in arrays])

    def _views(self, extents: list[Extent]) -> dict[Extent, memoryview]:
        """Return a view of each extent of one file.

        The views share one mapping, since each mapping takes a file descriptor.
        """
        start = min(extent.offset for extent in extents)
        mapping = extents[0].scratch.mapped(start, max(each.offset + each.size for each in extents))
        views = {each: memoryview(mapping)[each.offset - start :][: each.size] for each in extents}
        for extent, view in views.items():
            place = _place(view)
            self._loaded[place] = weakref.ref(mapping, partial(self._loaded.pop, place)), extent
        return views


@contextmanager
def room_on_disk() -> Iterator[None]:
    """Turn an ``OSError`` in the block into a ``DataError`` about temporary files."""
    try:
        yield
    except OSError as error:
        raise no_room(error.strerror or error) from error


def no_room(cause: object) -> DataError:
    return DataError(
        f"Temporary files cannot be written to {tempfile.gettempdir()}: {cause}. Free some "
        "space, or start Python with TMPDIR set to a larger disk."
    )


def _place(data: memoryview) -> tuple[int, int]:
    """Return a buffer's address and size, by which an array that was loaded is recognised."""
    return np.frombuffer(data, np.uint8).ctypes.data, len(data)
