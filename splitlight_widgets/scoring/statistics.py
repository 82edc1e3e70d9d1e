"""The paired comparison of a condition with the original."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from .scores import Score

LEVEL = 0.05


class Difference(NamedTuple):
    """The mean of condition minus original, its 95% interval, and the p-value against zero."""

    mean: float
    low: float
    high: float
    p: float


def paired(
    original: Sequence[Score],
    changed: Sequence[Score],
    test_of_order: bool = False,
    steady: bool = False,
) -> Difference:
    """A paired t-test over seeds, widened by the luck of which users are tested.

    Seeds alone would mislead: a counting model scores the same on the original under every seed,
    so with enough seeds any accident of the test users would come out significant. One seed gives
    an interval only if the scores are ``steady``: the same under any seed, or taken to be.
    """
    from scipy.special import stdtr, stdtrit

    copies = 2 if steady and len(original) == 1 else 1
    before, after = _table(copies * [*original]), _table(copies * [*changed])
    difference = after - before
    seeds, mean = len(difference), float(difference[:, 0].mean())
    if seeds < 2:
        return Difference(mean, math.nan, math.nan, math.nan)
    groups = difference.shape[1] - 1
    from_users = float(difference[:, 1:].mean(axis=0).var()) * (groups - 1)  # the jackknife
    from_seeds = _variance_beyond_users(difference) / seeds
    if test_of_order:
        # Without order, the given one is just one more shuffle, whose luck no seed averages out.
        from_seeds += max(0.0, _variance_beyond_users(after) - _variance_beyond_users(before))
    variance = from_seeds + from_users
    if not variance:
        return Difference(mean, mean, mean, float(mean == 0))
    seed_share = from_seeds / variance
    freedom = 1 / (seed_share**2 / (seeds - 1) + (1 - seed_share) ** 2 / (groups - 1))
    error = math.sqrt(variance)
    reach = float(stdtrit(freedom, 1 - LEVEL / 2)) * error
    return Difference(
        mean, mean - reach, mean + reach, 2 * float(stdtr(freedom, -abs(mean) / error))
    )


def relative(
    original: Sequence[Score], changed: Sequence[Score], test_of_order: bool = False
) -> Difference:
    """The change as a share of the original, whose own luck moves both alike and so cancels."""
    base = _table(original).mean(axis=0)
    if not base.all():
        change = np.mean([score.value for score in changed]) / base[0] - 1 if base[0] else math.nan
        return Difference(float(change), math.nan, math.nan, math.nan)
    before, after = (
        [Score(row[0], row[1:]) for row in _table(s) / base] for s in (original, changed)
    )
    found = paired(before, after, test_of_order, steady=True)
    return found._replace(low=max(found.low, -1.0))  # no score can lose more than all of itself


def _table(scores: Sequence[Score]) -> Floats:
    """A row per seed: the value, then the value without each group of users."""
    return np.array([[score.value, *score.without_group] for score in scores])


def _variance_beyond_users(table: Floats) -> float:
    """Between seeds, less what single users' luck explains: the jackknife has that already."""
    seeds, groups = len(table), table.shape[1] - 1
    deviations = table[:, 1:] - table[:, 1:].mean(axis=0)
    explained = deviations.var(axis=1).sum() * (groups - 1) / (seeds - 1)
    return max(0.0, float(table[:, 0].var(ddof=1) - explained))
