"""This module finds the exact values at given ranks, without sorting or gathering the rest."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from ..arrays import LATEST, Ints, among, distinct
from .base import Shards
from .tally import Tally

# This function counts, in the bins of a binning, the values that are to be left out. It returns a
# function from a rank's position in the request to the tally of what that rank leaves out.
Exceptions = Callable[["Binning"], Callable[[int], Tally]]

_FIRST_BITS = 12
_MOST_BINS = 1 << 20


class Ranked:
    """This finds order statistics of sharded integers by narrowing down histograms.

    Each pass takes the bins that hold a wanted rank, and counts their values in finer bins.
    ``ends`` bound the values. The first pass's counts are cached, so later requests are quicker.
    """

    def __init__(self, values: Shards[Ints], ends: tuple[int, int]) -> None:
        self._values, self._low = values, ends[0]
        self._first_shift = max(0, (ends[1] - ends[0]).bit_length() - _FIRST_BITS)

    @cached_property
    def _first(self) -> Tally:
        return self._values.reduce(_counted, Binning(self._low, self._first_shift))

    def __len__(self) -> int:
        return self._first.total

    def at(self, ranks: Sequence[int], without: Exceptions | None = None) -> list[int]:
        """Return the value at each rank, counted from 0 in ascending order.

        With ``without``, each rank is taken among the values that remain after its exceptions.
        """
        left, bins = list(ranks), [0] * len(ranks)
        binning, counts, finer = Binning(self._low, self._first_shift), self._first, _FIRST_BITS
        while True:
            exceptions = without(binning) if without else None
            for n, outer in enumerate(bins):
                first, last = outer << finer, (outer + 1 << finer) - 1
                inside = slice(*np.searchsorted(counts.values, [first - 1, last], "right"))
                values, sizes = counts.values[inside], counts.counts[inside]
                upto = np.cumsum(sizes)
                if exceptions:
                    fewer = exceptions(n)
                    upto = upto - fewer.below(values, inclusive=True) + fewer.below(values[0])
                at = int(np.searchsorted(upto, left[n], "right"))
                bins[n], left[n] = int(values[at]), left[n] - int(upto[at - 1] if at else 0)
            if not (binning.shift and bins):
                return [self._low + found for found in bins]
            wanted = distinct(np.array(bins))
            few = counts.counts[np.searchsorted(counts.values, wanted)].sum() <= _MOST_BINS
            finer = min(binning.shift, 63 if few else (_MOST_BINS // len(wanted)).bit_length() - 1)
            binning = Binning(self._low, binning.shift - finer, binning.shift, wanted)
            counts = self._values.reduce(_counted, binning)


class Binning:
    """A binning groups values into bins of width ``2 ** shift``, counted from ``low``.

    With ``wanted``, it covers only the values in those bins of width ``2 ** wider``.
    """

    def __init__(self, low: int, shift: int, wider: int = 0, wanted: Ints | None = None) -> None:
        self.low, self.shift, self._wider, self._wanted = low, shift, wider, wanted

    def rows(self, values: Ints) -> Ints | slice:
        """Return the rows whose values lie in one of the wanted, wider bins."""
        wanted = self._wanted
        if wanted is None:
            return slice(None)
        first, last = int(wanted[0]) << self._wider, (int(wanted[-1]) + 1 << self._wider) - 1
        rows = np.flatnonzero(
            (values >= self.low + first) & (values <= min(self.low + last, LATEST))
        )
        bins = values.take(rows) - self.low >> self._wider
        near = wanted[-1] - wanted[0] < _MOST_BINS
        return rows[np.isin(bins, wanted, kind="table") if near else among(bins, wanted)]

    def of(self, values: Ints) -> Ints:
        """Return the number of each value's bin."""
        return values - self.low >> self.shift


def _counted(values: Ints, binning: Binning) -> Tally:
    return Tally.of(binning.of(values[binning.rows(values)]))
