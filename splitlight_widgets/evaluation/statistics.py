"""This module computes all intervals and tests. The user is the unit, and seeds add variance.

A run's score is a mean over queries. Its error is carried by each user's *influence*: how far that
user's queries pull the mean. With n users, the variance of the score is estimated as

    n / (n - 1) * sum(influence ** 2),

and that of a difference by subtracting the influences user by user. With one query a user and one
run a model, this is exactly the paired t-test.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..arrays import Floats, distinct

LEVEL = 0.05

LEAST_USERS_FOR_T = 30
_ROUNDING = 1e-28  # A variance below this comes from rounding.


@dataclass(frozen=True, eq=False)
class UserScores:
    """This holds a run's score, and each user's share of the queries and influence on it.

    If ``user_count`` is given, the rows only stand for so many users: they have the same sums of
    products with those of the other runs.
    """

    value: float
    users: NDArray[Any]
    weights: Floats
    influence: Floats
    user_count: int | None = None

    @classmethod
    def of_totals(cls, users: NDArray[Any], totals: Floats, queries: NDArray[Any]) -> "UserScores":
        """Make the mean over queries from each user's sum over that user's queries."""
        count = int(queries.sum())
        value = float(totals.sum() / count) if count else math.nan
        return cls(
            value, users, queries / max(count, 1), (totals - value * queries) / max(count, 1)
        )

    @classmethod
    def of_groups(cls, value: float, without_group: Sequence[float]) -> "UserScores":
        """Use the jackknife over groups of users, for a score such as coverage that is no mean."""
        without, groups = np.array(without_group), len(without_group)
        influence = (without.mean() - without) * (groups - 1) / groups
        return cls(value, np.arange(groups), np.full(groups, 1 / groups), influence)


Runs = Sequence[UserScores]  # These are one model's runs, one for each seed.


class Estimate(NamedTuple):
    """An estimate is a mean over queries and seeds, with its 95% interval."""

    value: float
    low: float
    high: float


class Difference(NamedTuple):
    """A difference is one score minus another, with its 95% interval and p-value against zero.

    If it could not be tested, ``low``, ``high`` and ``p`` are NaN.
    """

    mean: float
    low: float
    high: float
    p: float

    def as_share_of(self, base: float) -> "Difference":
        """Divide by the score before a change, with a floor of -1, since no score is negative."""
        mean, low, high = (max(each / base, -1.0) if base else math.nan for each in self[:3])
        return Difference(mean, low, high, self.p)


class _SeedRuns(NamedTuple):
    """These runs cover the same users. Each seed has a value and a row of influences."""

    values: Floats
    influence: Floats
    users: int


class _Error(NamedTuple):
    """An error is a variance, with the square of the 95% half-width that goes with it."""

    variance: float
    squared_half_width: float

    @property
    def half_width(self) -> float:
        return math.sqrt(self.squared_half_width)


def estimate(runs: Runs, most: float = math.inf) -> Estimate:
    """Give the t-interval of a score, kept between 0 and ``most``."""
    (table,) = _aligned(runs)
    value, users = float(table.values.mean()), table.users
    if users < 2:
        return Estimate(value, math.nan, math.nan)
    half_width = _sum(_of_users(table), _of_seeds(table)).half_width
    return Estimate(value, max(0.0, value - half_width), min(most, value + half_width))


def estimate_share(runs: Runs) -> Estimate:
    """Give Wilson's interval of a score from 0 to 1, at the number of trials that has its variance.

    With few hits a symmetric interval is too short on its upper side, and with none it vanishes.
    """
    (table,) = _aligned(runs)
    value, users = float(table.values.mean()), table.users
    if users < 2:
        return Estimate(value, math.nan, math.nan)
    error = _sum(_of_users(table), _of_seeds(table))
    return wilson(value, error.squared_half_width if error.variance else 0.0, users)


def wilson(value: float, squared_half_width: float, users: float) -> Estimate:
    """Give Wilson's interval of a score whose symmetric interval would have this half-width."""
    spread = max(0.0, value * (1 - value))
    # This is z² / n in Wilson's formula.
    pull = critical(users - 1) ** 2 / users
    if squared_half_width and spread:
        pull = squared_half_width / spread
    middle, half_width = value + pull / 2, math.sqrt(pull * spread + pull**2 / 4)
    low, high = (middle - half_width) / (1 + pull), (middle + half_width) / (1 + pull)
    return Estimate(value, min(value, max(0.0, low)), max(value, min(1.0, high)))


def mean_of(folds: Runs) -> UserScores:
    """Average the scores of several folds. A user who is in several has one influence on that."""
    users = distinct(np.concatenate([fold.users for fold in folds]))
    weights, influence = np.zeros((2, len(users)))
    for fold in folds:
        places = np.searchsorted(users, fold.users)
        weights[places] += fold.weights / len(folds)
        influence[places] += fold.influence / len(folds)
    return UserScores(sum(fold.value for fold in folds) / len(folds), users, weights, influence)


def compare(
    ours: Runs, theirs: Runs, *, same_model: bool = False, shuffled: bool = False
) -> Difference:
    """Test ``ours`` minus ``theirs``, paired by user.

    Args:
        same_model: The runs are of one model before and after a change, and so pair by seed too.
        shuffled: ``ours`` is a test of order. In data without order, the given order is just one
            more shuffle, whose luck no number of seeds averages out, so that luck is added once.
    """
    from scipy.special import stdtr, stdtridf

    one, other = _aligned(ours, theirs)
    mean, users = float(one.values.mean() - other.values.mean()), one.users
    if users < 2 or math.isnan(mean):
        return Difference(mean, math.nan, math.nan, math.nan)
    influence = one.influence.mean(axis=0) - other.influence.mean(axis=0)
    errors = [_of_users(_SeedRuns(np.array([mean]), influence[None], users))]
    if same_model:
        errors.append(
            _of_seeds(_SeedRuns(one.values - other.values, one.influence - other.influence, users))
        )
    else:
        errors += [_of_seeds(one), _of_seeds(other)]
    if shuffled and (seeds := len(one.values)) > 1:
        luck = max(0.0, _of_seeds(one).variance - _of_seeds(other).variance) * seeds
        errors.append(_Error(luck, luck * critical(seeds - 1) ** 2))
    error, p = _sum(*errors), 0.0 if mean else 1.0
    if error.variance:
        # The degrees of freedom are those at which a t-test has just this half-width.
        deviation = math.sqrt(error.variance)
        degrees = users - 1
        if error != errors[0]:
            degrees = stdtridf(1 - LEVEL / 2, error.half_width / deviation)
        p = 2 * float(stdtr(degrees, -abs(mean) / deviation))
    low, high = mean - error.half_width, mean + error.half_width
    if users < LEAST_USERS_FOR_T:
        exact = _sign_flip_p(_contributions(ours, theirs))
        p = exact if error == errors[0] else max(p, exact)
        if (low > 0 or high < 0) != (p < LEVEL):  # The t-interval would contradict the exact test.
            low = high = math.nan
    elif mean and not error.variance:
        p = 2.0 ** (1 - users)  # This is the chance that all users differ in the same direction.
    return Difference(mean, low, high, p)


def holm(p: Floats, tests: int | None = None) -> Floats:
    """Adjust p-values by Holm's method, so that the chance of any false finding stays at the level.

    The i-th smallest of m values is multiplied by m - i + 1, and none falls below a smaller one.
    By default m counts the values that are not NaN.
    """
    order = np.argsort(p, kind="stable")  # NaN comes last.
    tests = max(tests or 0, int(np.count_nonzero(~np.isnan(p))))
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.maximum(tests - np.arange(len(p)), 1))
    return np.minimum(adjusted, 1.0)


def oriented(pairs: pd.DataFrame) -> pd.DataFrame:
    """Give each pair of models both ways round."""
    turned = pairs.assign(
        model=pairs["other"],
        other=pairs["model"],
        difference=-pairs["difference"],
        ci_low=-pairs["ci_high"],
        ci_high=-pairs["ci_low"],
    )
    return pd.concat([pairs, turned], ignore_index=True)


def _aligned(*models: Runs) -> list[_SeedRuns]:
    """Put all runs over the same users. A user whom a run does not score has no influence on it."""
    runs = [run for model in models for run in model]
    users = runs[0].users
    is_shared = all(run.users is users or np.array_equal(run.users, users) for run in runs)
    if not is_shared:
        users = distinct(np.concatenate([run.users for run in runs]))

    count = runs[0].user_count or len(users)

    def spread(run: UserScores) -> Floats:
        if is_shared:
            return run.influence
        return np.bincount(np.searchsorted(users, run.users), run.influence, len(users)).astype(
            "f8"
        )

    return [
        _SeedRuns(np.array([run.value for run in model]), np.array(list(map(spread, model))), count)
        for model in models
    ]


def _variance(influence: Floats, users: int) -> float:
    """Estimate the variance of a score over n users: ``n / (n - 1) * sum(influence ** 2)``."""
    variance = float(np.square(influence).sum()) * users / (users - 1)
    return variance if variance > _ROUNDING else 0.0


def _of_users(table: _SeedRuns) -> _Error:
    """Return the error that comes from the sample of users, with the seeds averaged."""
    variance = _variance(table.influence.mean(axis=0), table.users)
    return _Error(variance, variance * critical(table.users - 1) ** 2)


def _of_seeds(table: _SeedRuns) -> _Error:
    """Give what seeds add to the error of the users.

    The variance between seeds includes the luck that each seed has with single users, which the
    users' variance has already, so that part is taken off. It is taken off at the users' critical
    value, while the whole keeps that of the seeds (Banerjee's interval). Otherwise a few seeds that
    happen to agree would give too short an interval.
    """
    seeds, users = len(table.values), table.users
    if seeds < 2 or table.values.var() < _ROUNDING:
        return _Error(0.0, 0.0)
    between = float(table.values.var(ddof=1)) / seeds
    known = _variance(table.influence - table.influence.mean(axis=0), users) / (seeds - 1) / seeds
    squared = between * critical(seeds - 1) ** 2 - known * critical(users - 1) ** 2
    return _Error(max(0.0, between - known), max(0.0, squared))


def _sum(*errors: _Error) -> _Error:
    """Combine independent errors by adding their variances and their squared half-widths."""
    return _Error(*(sum(part) for part in zip(*errors, strict=True)))


def critical(degrees_of_freedom: float) -> float:
    """Return the critical value of Student's t for a two-sided 95% interval."""
    from scipy.special import stdtrit

    return float(stdtrit(degrees_of_freedom, 1 - LEVEL / 2))


def _contributions(ours: Runs, theirs: Runs) -> Floats:
    """Give each user's part of the difference. The parts add up to it."""
    parts = (
        [UserScores(0.0, r.users, r.weights, r.influence + r.value * r.weights) for r in runs]
        for runs in (ours, theirs)
    )
    one, other = _aligned(*parts)
    differences: Floats = one.influence.mean(axis=0) - other.influence.mean(axis=0)
    return differences


def _sign_flip_p(differences: Floats) -> float:
    """Give the exact p of the test in which each user's difference may flip its sign.

    All sums of one half of the users are set against those of the other half, which takes
    2 ** (n / 2) steps and not 2 ** n.
    """
    differences = differences[np.square(differences) > _ROUNDING]
    observed = abs(differences.sum()) - 1e-12

    def signed_sums(values: Floats) -> Floats:
        sums = np.zeros(1)
        for value in values:
            sums = np.concatenate([sums - value, sums + value])
        return sums

    first, second = signed_sums(differences[::2]), np.sort(signed_sums(differences[1::2]))
    at_least = (len(second) - np.searchsorted(second, observed - first)).sum()
    return min(1.0, 2 * float(at_least) / 2 ** len(differences))
