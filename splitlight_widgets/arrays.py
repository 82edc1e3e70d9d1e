"""These functions group and sort integer columns."""

from itertools import pairwise
from math import isqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

EARLIEST, LATEST = int(np.iinfo(np.int64).min), int(np.iinfo(np.int64).max)
_FAR_MORE = 4
RADIX_BITS = 16  # NumPy's stable sort of integers this short is a radix sort.


def changes(values: NDArray[Any]) -> Mask:
    """Mark the rows where a run of equal values begins."""
    begins = np.ones(len(values), dtype=bool)
    np.not_equal(values[1:], values[:-1], out=begins[1:])
    return begins


def runs(begins: Mask) -> tuple[Ints, Ints]:
    """Return the start and the length of each run, given a mask of where runs begin."""
    starts = np.flatnonzero(begins)
    return starts, run_lengths(starts, len(begins))


def run_lengths(starts: Ints, size: int) -> Ints:
    """Return the length of each run, given the runs' starts and the total number of rows."""
    lengths = np.empty_like(starts)
    np.subtract(starts[1:], starts[:-1], out=lengths[:-1])
    lengths[-1:] = size - starts[-1:]
    return lengths


def spans(starts: Ints, lengths: Ints) -> Ints:
    """Return the numbers ``start`` to ``start + length - 1`` of all spans, concatenated."""
    steps: Ints = np.arange(lengths.sum()) + np.repeat(starts - lengths.cumsum() + lengths, lengths)
    return steps


def whole_groups(groups: Ints, rows: int) -> list[slice]:
    """Cut the ascending ``groups`` into slices of about ``rows`` rows, keeping groups whole.

    There is always at least one slice.
    """
    cuts = np.unique(np.searchsorted(groups, groups[rows::rows]))
    return [slice(*ends) for ends in pairwise([0, *cuts[cuts > 0].tolist(), len(groups)])]


def narrowest(limit: int) -> type[np.signedinteger[Any]]:
    """Return ``int32`` if it holds numbers up to ``limit``, and ``int64`` otherwise.

    The narrower type matters because half the bytes sort in half the time.
    """
    return np.int32 if limit < 2**31 else np.int64


def pack(major: Ints, minor: Ints) -> Ints:
    """Return one key per row that sorts like the pair (major, minor).

    Sorting these keys is far faster than a lexsort. They are never negative, and keys from
    different calls are not comparable.
    """
    if not len(major):
        return np.empty(0, dtype=np.int64)
    least, low = int(major.min()), int(minor.min())
    width = int(minor.max()) - low + 1
    limit = (int(major.max()) - least + 1) * width
    if limit > LATEST:
        return pack(ranks(major), ranks(minor))
    keys: Ints = (major - least).astype(narrowest(limit), copy=False)
    keys *= width
    keys += np.subtract(minor, low, dtype=np.promote_types(minor.dtype, keys.dtype))
    return keys


def distinct(values: NDArray[Any]) -> NDArray[Any]:
    """Return the distinct values in ascending order.

    This is several times as fast as ``np.unique``, which hashes first.
    """
    ordered = np.sort(values)
    return ordered[changes(ordered)]


def ranks(values: NDArray[Any]) -> Ints:
    """Return each value's dense rank, from 0. Equal values share a rank."""
    return np.unique(values, return_inverse=True)[1]


def radix_order(keys: Ints) -> Ints:
    """Return the rows that sort the keys by their lowest ``RADIX_BITS`` bits, in linear time."""
    return np.argsort(keys.astype(np.uint16), kind="stable")


def stable_order(keys: Ints) -> Ints:
    """Return the rows that sort non-negative keys. Equal keys keep their order."""
    bits, greatest = len(keys).bit_length(), int(keys.max(initial=0))
    if greatest < 256:
        return np.argsort(keys.astype(np.uint8), kind="stable")  # This is one pass of a radix sort.
    limit = (greatest + 1) << bits
    if limit > LATEST:
        return order_by(keys >> 31, keys & (2**31 - 1))
    packed = np.left_shift(keys, bits, dtype=narrowest(limit))
    packed |= np.arange(len(keys), dtype=packed.dtype)
    packed.sort()
    order: Ints = np.bitwise_and(packed, (1 << bits) - 1, dtype=np.intp)
    return order


def scramble(groups: Ints, rng: np.random.Generator) -> Ints:
    """Return an order that shuffles the rows inside each run of the ascending ``groups``."""
    return stable_order(pack(groups, rng.integers(2**20, size=len(groups))))


def order_by(major: Ints, minor: Ints) -> Ints:
    """Return the rows that sort by (major, minor). Equal pairs keep their order."""
    if not len(major):
        return np.empty(0, dtype=np.intp)
    width = int(minor.max()) - int(minor.min()) + 1
    if (int(np.ptp(major)) + 1) * width << len(major).bit_length() <= LATEST:
        return stable_order(pack(major, minor))
    order = stable_order(minor - minor.min())
    return order.take(stable_order(major.take(order) - major.min()))


def rows_by_group(groups: Ints, count: int) -> list[Ints]:
    """Return the rows of each group from 0 to ``count - 1``, in ascending order."""
    return np.split(stable_order(groups), np.cumsum(np.bincount(groups, minlength=count))[:-1])


def exact_dot(values: Ints, counts: Ints) -> int:
    """Return the dot product of ``values`` and ``counts`` as an exact Python integer.

    Values in nanoseconds would overflow 64 bits, so they are multiplied 16 bits at a time.
    """
    wide = values.astype(np.int64, copy=False)
    return sum(int((wide >> low & 0xFFFF) @ counts) << low for low in (0, 16, 32)) + (
        int((wide >> 48) @ counts) << 48
    )


def seen_before(keys: Ints) -> Mask:
    """Mark each row whose key also occurs in an earlier row."""
    order = stable_order(keys)
    seen = np.empty(len(keys), dtype=bool)
    seen[order] = ~changes(keys[order])
    return seen


def among(keys: Ints, pool: Ints) -> Mask:
    """Mark each key that is in the pool. Unlike ``np.isin``, this sorts only the pool."""
    if len(pool) > _FAR_MORE * len(keys) and keys.dtype.kind == pool.dtype.kind == "i":
        pool = _with_low_bits_of(keys, pool)
    if not len(pool):
        return np.zeros(len(keys), dtype=bool)
    ordered = np.sort(pool)
    found: Mask = ordered[np.searchsorted(ordered, keys).clip(max=len(pool) - 1)] == keys
    return found


def _with_low_bits_of(keys: Ints, pool: Ints) -> Ints:
    """Return the values of the pool whose low bits match those of some key.

    This removes most of the values that no key can equal, so that they need no sorting.
    """
    low_bits = (1 << (32 * len(keys)).bit_length()) - 1
    taken = np.zeros(low_bits + 1, dtype=bool)
    taken[np.bitwise_and(keys, low_bits, dtype=np.intp)] = True
    return pool.compress(taken.take(np.bitwise_and(pool, low_bits, dtype=np.intp)))


def occurrences(keys: Ints) -> Ints:
    """Count, for each row, the earlier rows that have the same key."""
    order = stable_order(keys)
    starts, lengths = runs(changes(keys[order]))
    earlier = np.empty(len(keys), dtype=np.int64)
    earlier[order] = np.arange(len(keys)) - np.repeat(starts, lengths)
    return earlier


def top_floor(table: NDArray[Any], k: int) -> NDArray[Any]:
    """Return a column with a lower bound on each row's k highest values.

    The bound is the k-th highest of the maxima of some groups of columns. Few other values reach
    it, so filtering by it saves partitioning the whole row.
    """
    rows, width = table.shape
    groups = min(width, max(8 * k, isqrt(k * width)))
    peaks = table[:, : width - width % groups].reshape(rows, width // groups, groups).max(axis=1)
    return np.sort(peaks, axis=1)[:, [-k]]
