"""This module tallies durations, rounding them if too many are distinct.

Durations are the only values whose number of distinct values can grow with the rows of a log.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Ints, changes, exact_dot
from ..units import ratio
from .tally import Tally

_EXACT = 63
_MOST_BITS = 32


@dataclass(frozen=True, eq=False)
class Rounded(Tally):
    """This is a tally of values that may have been rounded down.

    Each true value lies between its entry in ``values`` and its entry in ``highest``. The mean is
    exact.
    """

    highest: Tally
    exact_mean: float

    def mean(self) -> float:
        return self.exact_mean


@dataclass(frozen=True, eq=False)
class Durations:
    """This summary tallies durations in ticks, rounded down to ``bits`` significant bits.

    ``sum`` is the exact total from before rounding.
    """

    ticks: Tally
    ticks_per_second: int
    sum: int
    bits: int = _EXACT

    @staticmethod
    def of(ticks: Ints, ticks_per_second: int) -> "Durations":
        tally = Tally.of(ticks)
        return Durations(tally, ticks_per_second, exact_dot(tally.values, tally.counts))

    @staticmethod
    def merge(parts: Sequence["Durations"], most_values: int | None) -> "Durations":
        """Merge the parts, keeping as many bits as fit in ``most_values`` distinct values.

        More rows never allow more bits, so the result does not depend on the order of merging.
        """
        ticks = Tally.merge([part.ticks for part in parts])
        bits = min(part.bits for part in parts)
        ticks = _rounded(ticks, bits)
        while most_values is not None and len(ticks.values) > most_values:
            bits = min(bits - 1, _MOST_BITS)
            ticks = _rounded(ticks, bits)
        return replace(parts[0], ticks=ticks, sum=sum(part.sum for part in parts), bits=bits)

    @cached_property
    def seconds(self) -> Rounded:
        """Return the tally in seconds, with the highest value that each entry can stand for."""
        ticks, counts, per_second = self.ticks.values, self.ticks.counts, self.ticks_per_second
        values = highest = ticks / per_second
        if self.bits < _EXACT:
            highest = (ticks + (1 << _lost_bits(ticks, self.bits)) - 1) / per_second
        mean = ratio(self.sum, self.ticks.total * per_second)
        return Rounded(values, counts, Tally(highest, counts), mean)


def relative_error(tally: Tally) -> float:
    """Bound the share of a value that rounding took away.

    The bound is ``max((highest - value) / |highest|)`` over the tally's entries.
    """
    if not _is_rounded(tally):
        return 0.0
    lost, sizes = _highest(tally).values - tally.values, np.abs(_highest(tally).values)
    return float((lost[lost > 0] / sizes[lost > 0]).max(initial=0))


def median_error(tally: Tally) -> float:
    """Bound the rounding error of the median, as ``median(highest) - median(values)``."""
    return _highest(tally).median() - tally.median() if _is_rounded(tally) else 0.0


def ks_error(ours: Tally, theirs: Tally) -> float:
    """Bound the rounding error of the Kolmogorov-Smirnov statistic ``D`` of two tallies.

    If every value moves within what was rounded away, the statistic stays between ``least`` and
    ``most``. The bound is ``max(most - D, D - least)``.
    """
    if not (_is_rounded(ours, theirs) and ours.total and theirs.total):
        return 0.0
    most = max(ours.lead(_highest(theirs)), theirs.lead(_highest(ours)))
    least = max(_highest(ours).lead(theirs), _highest(theirs).lead(ours))
    return max(most - ours.ks(theirs), ours.ks(theirs) - least)


def wasserstein_error(ours: Tally, theirs: Tally) -> float:
    """Bound the rounding error of the Wasserstein distance between two tallies.

    The bound is the sum of ``exact mean - rounded mean`` over both tallies.
    """
    if not (ours.total and theirs.total):
        return 0.0
    return sum(
        each.mean() - each.sum() / each.total for each in (ours, theirs) if _is_rounded(each)
    )


def _is_rounded(*tallies: Tally) -> bool:
    return any(_highest(tally).values is not tally.values for tally in tallies)


def _highest(tally: Tally) -> Tally:
    """Return the tally of the highest values that the entries can stand for."""
    return tally.highest if isinstance(tally, Rounded) else tally


def _lost_bits(ticks: Ints, bits: int) -> Ints:
    """Count the low bits that each value loses when it keeps ``bits`` significant ones."""
    # A duration can be negative, since a target may precede its input.
    size = np.where(ticks < 0, ~ticks, ticks)
    lost: Ints = np.searchsorted(1 << np.arange(_EXACT), size, "right") - bits
    return lost.clip(min=0)


def _rounded(tally: Tally, bits: int) -> Tally:
    """Round the values down to ``bits`` significant bits, and merge those that become equal."""
    if bits == _EXACT:
        return tally
    lost = _lost_bits(tally.values, bits)
    values = tally.values >> lost << lost
    starts = np.flatnonzero(changes(values))
    return Tally(values[starts], np.add.reduceat(tally.counts, starts))
