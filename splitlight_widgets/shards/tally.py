"""Distributions as counts of distinct values, which merge exactly."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, cast

import numpy as np
from numpy.typing import NDArray

from ..arrays import LATEST, Floats, Ints, Mask, changes, narrowest, runs
from ..units import ratio

_MANY = 1 << 16


@dataclass(frozen=True, eq=False)
class Tally:
    """How often each distinct value occurs; ``values`` ascend."""

    values: NDArray[Any]
    counts: Ints

    @staticmethod
    def of(values: NDArray[Any]) -> "Tally":
        if values.dtype.kind != "i" or not len(values):
            ordered = np.sort(values)
        else:
            low, high = int(values.min()), int(values.max())
            if high - low < len(values):
                counts = np.bincount(np.subtract(values, low, dtype=np.intp))
                return Tally(np.flatnonzero(counts) + low, counts[counts > 0])
            if len(values) >= _MANY and np.median(values[:: len(values) // 100]) < low + _MANY:
                return Tally._of_mostly_small(values, low)
            ordered = values.astype(narrowest(max(high, -low)))
            ordered.sort()
        starts, counts = runs(changes(ordered))
        return Tally(ordered[starts].astype(np.promote_types(values.dtype, np.int64)), counts)

    @staticmethod
    def _of_mostly_small(values: Ints, low: int) -> "Tally":
        """Such as gaps: the many short ones are counted, and only the others are sorted."""
        counts = np.bincount(np.minimum(values, low + _MANY, dtype=np.intp) - low)[:_MANY]
        rest = Tally.of(values.compress(values >= low + _MANY))
        return Tally(
            np.append(np.flatnonzero(counts) + low, rest.values),
            np.append(counts[counts > 0], rest.counts),
        )

    @staticmethod
    def weighted(values: NDArray[Any], counts: Ints) -> "Tally":
        bits = int(counts.max(initial=0)).bit_length()
        if values.dtype.kind == "i" and int(np.abs(values).max(initial=0)) < LATEST >> bits:
            packed = np.left_shift(values, bits, dtype=np.int64) | counts
            packed.sort()
            values, counts = packed >> bits, packed & ((1 << bits) - 1)
        else:
            order = np.argsort(values, kind="stable")  # fast on a few sorted stretches
            values, counts = values[order], counts[order]
        starts = np.flatnonzero(changes(values))
        return Tally(values[starts], np.add.reduceat(counts, starts))

    @staticmethod
    def merge(parts: Sequence["Tally"]) -> "Tally":
        values = np.concatenate([part.values for part in parts])
        return Tally.weighted(values, np.concatenate([part.counts for part in parts]))

    def _below(self) -> Ints:
        """Not kept: for durations it would be half as much again as the tally."""
        below = np.zeros(len(self.counts) + 1, dtype=np.int64)
        np.cumsum(self.counts, out=below[1:])
        return below

    @cached_property
    def total(self) -> int:
        return int(self.counts.sum())

    def below(self, limits: Any, *, inclusive: bool = False) -> Any:
        """How many values lie under each limit."""
        side: Literal["left", "right"] = "right" if inclusive else "left"
        return self._below()[np.searchsorted(self.values, limits, side)]

    def count(self, value: float) -> int:
        return int(self.below(value, inclusive=True) - self.below(value))

    def where(self, kept: Mask) -> "Tally":
        return Tally(self.values[kept], self.counts[kept])

    def sum(self) -> float:
        return float((self.values.astype(np.float64) * self.counts).sum())

    def mean(self) -> float:
        return ratio(self.sum(), self.total)

    def quantiles(self, shares: Sequence[float] | Floats) -> Floats:
        """Linearly interpolated, as in NumPy."""
        if not self.total:
            return np.full(len(shares), math.nan)
        position, below = np.asarray(shares) * (self.total - 1), self._below()
        low, high = (
            self.values[np.searchsorted(below, rank, "right") - 1].astype(np.float64)
            for rank in (np.floor(position), np.ceil(position))
        )
        return cast(Floats, low + (high - low) * (position % 1))

    def median(self) -> float:
        return float(self.quantiles([0.5])[0])

    def gini(self) -> float:
        below = self._below()
        smaller, larger = below[:-1], self.total - below[1:]
        spread = (self.values.astype(np.float64) * self.counts * (smaller - larger)).sum()
        return ratio(float(spread), self.total * self.sum())

    def ks(self, other: "Tally") -> float:
        """The two-sample Kolmogorov-Smirnov statistic."""
        return max(self.lead(other), other.lead(self)) if self.total and other.total else math.nan

    def lead(self, other: "Tally") -> float:
        """The most by which this cumulative distribution lies above the other."""
        # That is at one of our values, or just before one of theirs: try the shorter list.
        ours = len(self.values) <= len(other.values)
        at = self.values if ours else other.values
        above, under = (each.below(at, inclusive=ours) / each.total for each in (self, other))
        return float((above - under).max(initial=0))

    def wasserstein(self, other: "Tally") -> float:
        """The earth mover's distance, in the unit of the values."""
        if not (self.total and other.total):
            return math.nan
        values = np.concatenate([self.values, other.values])
        order = np.argsort(values, kind="stable")
        ours, theirs = np.zeros((2, len(values)), dtype=np.int64)
        ours[: len(self.values)], theirs[len(self.values) :] = self.counts, other.counts
        apart = np.cumsum(ours[order]) / self.total - np.cumsum(theirs[order]) / other.total
        return float((np.abs(apart[:-1]) * np.diff(values[order])).sum())
