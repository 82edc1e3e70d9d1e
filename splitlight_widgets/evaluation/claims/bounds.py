"""This module bounds what the lists behind some claimed scores can look like.

Every metric is linear in the shares of the queries whose first hit has each rank. So whether any
ranking gives the claims, and how much a score can vary over users, are small linear programs.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Literal

import numpy as np

from ...arrays import Floats
from ..scoring.metrics import ACCURACY, Hits
from ..statistics import Estimate, critical, wilson
from .reading import Claim

Gap = Literal["beyond noise", "within noise", "undecidable"]

_OF_THE_FIRST_HIT = ("HR", "MRR")
_NEARLY = 0.999  # Two numbers that are printed one digit apart cannot both be the same score.
_SCALE = 1e4  # The solver's tolerance is absolute, and scores are small.


@dataclass(frozen=True)
class Bounds:
    """These bounds hold on a test set with so many independent ``users``.

    With ``one_target`` a query, the first hit decides every metric. Otherwise it decides HR and
    MRR, and the others are only known to be at most HR. With ``one_query`` a user, the spread over
    queries is that over users, and otherwise it is only the most that this can be.
    """

    users: float
    one_target: bool
    one_query: bool

    def contradiction(self, claims: Sequence[Claim], most_hits: float = 1.0) -> Sequence[Claim]:
        """Return the fewest of a model's claims that no ranking gives together, if there are any.

        At most the share ``most_hits`` of the queries may have a hit.
        """
        if self._is_possible(claims, most_hits):
            return ()
        few = (some for count in (1, 2, 3, 4) for some in combinations(claims, count))
        return next((some for some in few if not self._is_possible(some, most_hits)), claims)

    def interval(self, claim: Claim, others: Sequence[Claim]) -> Estimate:
        """Give the 95% interval of a claim, at the most variance that its model's claims allow."""
        if self.users < 2:
            return Estimate(claim.value, math.nan, math.nan)
        variance = max(0.0, self._most_square(claim, others) - claim.value**2) / (self.users - 1)
        return wilson(claim.value, variance * critical(self.users - 1) ** 2, self.users)

    def sure_gap(self, claim: Claim, others: Sequence[Claim]) -> float:
        """Give the smallest gap to a model like this one that is significant whoever is hit."""
        return self._half_width(2 * self._most_square(claim, others))

    def gap(self, ours: Sequence[Claim], theirs: Sequence[Claim], metric: str) -> Gap:
        """Judge the gap between two claims, by the least and the most that models can agree."""
        one, other = (next(c for c in own if c.metric == metric) for own in (ours, theirs))
        gap, rounding = abs(one.value - other.value), one.rounding + other.rounding
        most = self._most_square(one, ours) + self._most_square(other, theirs)
        least_gap, most_gap = max(0.0, gap - rounding), gap + rounding
        if least_gap > self._half_width(most - least_gap**2):
            return "beyond noise"
        least = self._least_square_of_difference(ours, theirs, one)
        if most_gap < self._half_width(least - most_gap**2) or not gap:
            return "within noise"
        return "undecidable"

    def _half_width(self, variance: float) -> float:
        if self.users < 2:
            return math.nan
        return critical(self.users - 1) * math.sqrt(max(0.0, variance) / (self.users - 1))

    def _is_decided(self, claim: Claim) -> bool:
        return self.one_target or claim.name in _OF_THE_FIRST_HIT

    def _limits(self, claims: Sequence[Claim], depth: int) -> tuple[Floats, Floats]:
        """Return ``rows`` and ``ends`` such that ``rows @ shares <= ends`` says what is claimed."""
        rows, ends = [], []
        for claim in claims:
            gains = _gains(claim.name if self._is_decided(claim) else "HR", claim.k, depth)
            rows.append(-gains)
            ends.append(_NEARLY * claim.rounding - claim.value)
            if self._is_decided(claim):
                rows.append(gains)
                ends.append(_NEARLY * claim.rounding + claim.value)
        return np.array(rows), np.array(ends)

    def _is_possible(self, claims: Sequence[Claim], most_hits: float) -> bool:
        depth = max(claim.k for claim in claims)
        rows, ends = self._limits(claims, depth)
        hits = _gains("HR", depth, depth)
        recalls = sorted((each for each in claims if each.name == "Recall"), key=lambda c: c.k)
        if any(a.value - a.rounding > b.value + b.rounding for a, b in combinations(recalls, 2)):
            return False
        return not math.isnan(_least(hits, np.vstack([rows, hits]), np.append(ends, most_hits)))

    def _most_square(self, claim: Claim, claims: Sequence[Claim]) -> float:
        """Bound the mean square of the queries' scores, which is never above their mean."""
        depth, plain = max(each.k for each in claims), claim.value + claim.rounding
        if not self._is_decided(claim):
            return plain
        most = -_least(-(_gains(claim.name, claim.k, depth) ** 2), *self._limits(claims, depth))
        return plain if math.isnan(most) else most

    def _least_square_of_difference(
        self, ours: Sequence[Claim], theirs: Sequence[Claim], claim: Claim
    ) -> float:
        """Bound the mean squared difference from below, over the shares of all pairs of ranks."""
        if not (self.one_query and self._is_decided(claim)):
            return 0.0
        depth, ones = claim.k, np.ones(claim.k + 1)
        (first, first_ends), (second, second_ends) = (
            self._limits([each for each in own if each.k <= depth], depth) for own in (ours, theirs)
        )
        rows = np.vstack([np.kron(first, ones), np.kron(ones, second)])
        gains = _gains(claim.name, depth, depth)
        squares = np.subtract.outer(gains, gains).ravel() ** 2
        return float(np.nan_to_num(_least(squares, rows, np.append(first_ends, second_ends))))


def _gains(name: str, k: int, depth: int) -> Floats:
    """Give what a query's only target scores at each rank up to ``depth``, and then beyond."""
    gains = np.zeros(depth + 1)
    gains[:k] = ACCURACY[name](Hits.of(np.arange(k), np.arange(1, k + 1), k))
    return gains


def _least(costs: Floats, rows: Floats, ends: Floats) -> float:
    """Minimise ``costs @ shares`` over shares that sum to 1 and keep the limits, or give NaN."""
    from scipy.optimize import linprog

    found: Any = linprog(costs, rows, _SCALE * ends, np.ones((1, len(costs))), [_SCALE])
    return float(found.fun) / _SCALE if found.success else math.nan
