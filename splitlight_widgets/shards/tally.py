"""This module represents distributions as counts of distinct values, which merge exactly."""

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
    """A tally counts how often each distinct value occurs. Its ``values`` are ascending."""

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
        """Tally integers of which most lie near ``low``, such as the gaps between events.

        The many small values are counted directly, and only the others are sorted.
        """
        counts = np.bincount(np.minimum(values, low + _MANY, dtype=np.intp) - low)[:_MANY]
        rest = Tally.of(values.compress(values >= low + _MANY))
        return Tally(
            np.append(np.flatnonzero(counts) + low, rest.values),
            np.append(counts[counts > 0], rest.counts),
        )

    @staticmethod
    def weighted(values: NDArray[Any], counts: Ints) -> "Tally":
        """Tally values that come with counts. They may be unsorted and may repeat."""
        bits = int(counts.max(initial=0)).bit_length()
        if values.dtype.kind == "i" and int(np.abs(values).max(initial=0)) < LATEST >> bits:
            packed = np.left_shift(values, bits, dtype=np.int64) | counts
            packed.sort()
            values, counts = packed >> bits, packed & ((1 << bits) - 1)
        else:
            order = np.argsort(values, kind="stable")  # This is fast on a few sorted stretches.
            values, counts = values[order], counts[order]
        starts = np.flatnonzero(changes(values))
        return Tally(values[starts], np.add.reduceat(counts, starts))

    @staticmethod
    def merge(parts: Sequence["Tally"]) -> "Tally":
        values = np.concatenate([part.values for part in parts])
        return Tally.weighted(values, np.concatenate([part.counts for part in parts]))

    def _below(self) -> Ints:
        """Return the cumulative counts, starting with 0 and ending with the total.

        They are not cached, because for durations they would add half to the tally's memory.
        """
        below = np.zeros(len(self.counts) + 1, dtype=np.int64)
        np.cumsum(self.counts, out=below[1:])
        return below

    @cached_property
    def total(self) -> int:
        return int(self.counts.sum())

    def below(self, limits: Any, *, inclusive: bool = False) -> Any:
        """Count the values below each limit, or at or below it if ``inclusive``."""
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
        """Return the quantiles, linearly interpolated as in NumPy, or NaN for an empty tally.

        Quantile ``q`` of ``n`` sorted values lies at position ``q * (n - 1)``, counted from 0.
        """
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
        """Compute the Gini coefficient, which is 0 if all values are equal.

        For ``n`` values ``x``, it is::

            G = sum(|x[i] - x[j]| for all i, j) / (2 * n * sum(x))
        """
        below = self._below()
        smaller, larger = below[:-1], self.total - below[1:]
        spread = (self.values.astype(np.float64) * self.counts * (smaller - larger)).sum()
        return ratio(float(spread), self.total * self.sum())

    def ks(self, other: "Tally") -> float:
        """Compute the two-sample Kolmogorov-Smirnov statistic, or NaN if a tally is empty.

        With ``F`` and ``G`` as the two cumulative distributions, it is::

            D = max(|F(x) - G(x)| for all x)
        """
        return max(self.lead(other), other.lead(self)) if self.total and other.total else math.nan

    def lead(self, other: "Tally") -> float:
        """Compute the most by which this cumulative distribution, F, lies above the other, G.

        This is the one-sided Kolmogorov-Smirnov statistic::

            D+ = max(F(x) - G(x) for all x)
        """
        # The maximum lies at one of this tally's values, and also just before one of the other's,
        # so it is enough to try the shorter list.
        ours = len(self.values) <= len(other.values)
        at = self.values if ours else other.values
        above, under = (each.below(at, inclusive=ours) / each.total for each in (self, other))
        return float((above - under).max(initial=0))

    def wasserstein(self, other: "Tally") -> float:
        """Compute the Wasserstein (earth mover's) distance, in the unit of the values.

        It is NaN if a tally is empty. With ``F`` and ``G`` as the cumulative distributions, it is::

            W = integral of |F(x) - G(x)| dx
        """
        if not (self.total and other.total):
            return math.nan
        values = np.concatenate([self.values, other.values])
        order = np.argsort(values, kind="stable")
        ours, theirs = np.zeros((2, len(values)), dtype=np.int64)
        ours[: len(self.values)], theirs[len(self.values) :] = self.counts, other.counts
        apart = np.cumsum(ours[order]) / self.total - np.cumsum(theirs[order]) / other.total
        return float((np.abs(apart[:-1]) * np.diff(values[order])).sum())
