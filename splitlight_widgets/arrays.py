"""Grouping and sorting of integer columns."""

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
RADIX_BITS = 16  # NumPy's stable sort of integers this short is a radix sort


def changes(values: NDArray[Any]) -> Mask:
    """True where a run of equal values begins."""
    begins = np.ones(len(values), dtype=bool)
    np.not_equal(values[1:], values[:-1], out=begins[1:])
    return begins


def runs(begins: Mask) -> tuple[Ints, Ints]:
    """The start and the length of each run."""
    starts = np.flatnonzero(begins)
    return starts, run_lengths(starts, len(begins))


def run_lengths(starts: Ints, size: int) -> Ints:
    lengths = np.empty_like(starts)
    np.subtract(starts[1:], starts[:-1], out=lengths[:-1])
    lengths[-1:] = size - starts[-1:]
    return lengths


def spans(starts: Ints, lengths: Ints) -> Ints:
    """The numbers ``start`` to ``start + length - 1`` of every span, one span after another."""
    steps: Ints = np.arange(lengths.sum()) + np.repeat(starts - lengths.cumsum() + lengths, lengths)
    return steps


def whole_groups(groups: Ints, rows: int) -> list[slice]:
    """Slices of about so many rows that cut through no ascending group; always at least one."""
    cuts = np.unique(np.searchsorted(groups, groups[rows::rows]))
    return [slice(*ends) for ends in pairwise([0, *cuts[cuts > 0].tolist(), len(groups)])]


def narrowest(limit: int) -> type[np.signedinteger[Any]]:
    """The type for numbers up to a limit. Half the bytes sort in half the time."""
    return np.int32 if limit < 2**31 else np.int64


def pack(major: Ints, minor: Ints) -> Ints:
    """One key per row that sorts like (major, minor): sorting it is far faster than a lexsort.

    Keys are not negative, and those of different calls are not comparable.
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
    """In order. Several times as fast as ``np.unique``, which hashes first."""
    ordered = np.sort(values)
    return ordered[changes(ordered)]


def ranks(values: NDArray[Any]) -> Ints:
    return np.unique(values, return_inverse=True)[1]


def radix_order(keys: Ints) -> Ints:
    """The rows that sort the keys by their last ``RADIX_BITS`` bits alone, in linear time."""
    return np.argsort(keys.astype(np.uint16), kind="stable")


def stable_order(keys: Ints) -> Ints:
    """The rows that sort non-negative keys, equal ones staying in their order."""
    bits, greatest = len(keys).bit_length(), int(keys.max(initial=0))
    if greatest < 256:
        return np.argsort(keys.astype(np.uint8), kind="stable")  # one pass of a radix sort
    limit = (greatest + 1) << bits
    if limit > LATEST:
        return order_by(keys >> 31, keys & (2**31 - 1))
    packed = np.left_shift(keys, bits, dtype=narrowest(limit))
    packed |= np.arange(len(keys), dtype=packed.dtype)
    packed.sort()
    order: Ints = np.bitwise_and(packed, (1 << bits) - 1, dtype=np.intp)
    return order


def scramble(groups: Ints, rng: np.random.Generator) -> Ints:
    """Give an order that permutes the rows inside each run of the ascending ``groups``."""
    return stable_order(pack(groups, rng.integers(2**20, size=len(groups))))


def order_by(major: Ints, minor: Ints) -> Ints:
    """The rows that sort by (major, minor), equal ones staying in their order."""
    if not len(major):
        return np.empty(0, dtype=np.intp)
    width = int(minor.max()) - int(minor.min()) + 1
    if (int(np.ptp(major)) + 1) * width << len(major).bit_length() <= LATEST:
        return stable_order(pack(major, minor))
    order = stable_order(minor - minor.min())
    return order.take(stable_order(major.take(order) - major.min()))


def rows_by_group(groups: Ints, count: int) -> list[Ints]:
    """For each of the groups from 0 to ``count``, its rows in their order."""
    return np.split(stable_order(groups), np.cumsum(np.bincount(groups, minlength=count))[:-1])


def exact_dot(values: Ints, counts: Ints) -> int:
    """The sum of the products, which nanoseconds would push past 64 bits."""
    wide = values.astype(np.int64, copy=False)
    return sum(int((wide >> low & 0xFFFF) @ counts) << low for low in (0, 16, 32)) + (
        int((wide >> 48) @ counts) << 48
    )


def seen_before(keys: Ints) -> Mask:
    """True for each row whose key also stands in an earlier row."""
    order = stable_order(keys)
    seen = np.empty(len(keys), dtype=bool)
    seen[order] = ~changes(keys[order])
    return seen


def among(keys: Ints, pool: Ints) -> Mask:
    """True for each key that is in the pool. Unlike ``np.isin``, it sorts only the pool."""
    if len(pool) > _FAR_MORE * len(keys) and keys.dtype.kind == pool.dtype.kind == "i":
        pool = _with_low_bits_of(keys, pool)
    if not len(pool):
        return np.zeros(len(keys), dtype=bool)
    ordered = np.sort(pool)
    found: Mask = ordered[np.searchsorted(ordered, keys).clip(max=len(pool) - 1)] == keys
    return found


def _with_low_bits_of(keys: Ints, pool: Ints) -> Ints:
    """Without most of what no key can equal, which then needs no sorting."""
    low_bits = (1 << (32 * len(keys)).bit_length()) - 1
    taken = np.zeros(low_bits + 1, dtype=bool)
    taken[np.bitwise_and(keys, low_bits, dtype=np.intp)] = True
    return pool.compress(taken.take(np.bitwise_and(pool, low_bits, dtype=np.intp)))


def occurrences(keys: Ints) -> Ints:
    """For each row, how many earlier rows have its key."""
    order = stable_order(keys)
    starts, lengths = runs(changes(keys[order]))
    earlier = np.empty(len(keys), dtype=np.int64)
    earlier[order] = np.arange(len(keys)) - np.repeat(starts, lengths)
    return earlier


def top_floor(table: NDArray[Any], k: int) -> NDArray[Any]:
    """A column of values that each row's k highest reach, and few others. It spares a partition.

    It is the k-th highest peak of some groups of columns.
    """
    rows, width = table.shape
    groups = min(width, max(8 * k, isqrt(k * width)))
    peaks = table[:, : width - width % groups].reshape(rows, width // groups, groups).max(axis=1)
    return np.sort(peaks, axis=1)[:, [-k]]
