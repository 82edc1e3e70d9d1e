"""Intervals and paired tests in which the user is the unit, and seeds add their own luck."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints, Mask
from .scoring.settings import Score
from ..scoring.statistics import LEVEL, Difference


class Estimate(NamedTuple):
    """A mean over queries and its 95% interval."""

    value: float
    low: float
    high: float


class Sample(NamedTuple):
    """``totals`` has a row per seed: each user's sum over that user's ``queries``."""

    totals: Floats
    queries: Ints

    @property
    def mean(self) -> float:
        return float(self.totals.sum() / len(self.totals) / self.queries.sum())


class _Variance(NamedTuple):
    size: float
    freedom: float


def estimate(sample: Sample) -> Estimate:
    if len(sample.queries) < 2:
        return Estimate(sample.mean if len(sample.queries) else math.nan, math.nan, math.nan)
    reach = _reach(_total([_of_users(sample), _of_seeds(sample)]))
    return Estimate(sample.mean, max(0.0, sample.mean - reach), sample.mean + reach)


def estimate_share(sample: Sample) -> Estimate:
    """For values from 0 to 1: Wilson's interval, at the number of trials that has this variance.

    With few hits a symmetric interval is too short on its upper side, and with none it vanishes.
    """
    mean, users = sample.mean, len(sample.queries)
    if users < 2:
        return Estimate(mean, math.nan, math.nan)
    variance = _total([_of_users(sample), _of_seeds(sample)])
    spread = max(0.0, mean * (1 - mean))
    trials = spread / variance.size if variance.size and spread else users
    pull = _critical(variance.freedom if variance.size else users - 1) ** 2 / trials
    middle, reach = mean + pull / 2, math.sqrt(pull * spread + pull**2 / 4)
    low, high = (middle - reach) / (1 + pull), (middle + reach) / (1 + pull)
    return Estimate(mean, min(mean, max(0.0, low)), max(mean, min(1.0, high)))


def estimate_by_groups(seeds: Sequence[Score]) -> Estimate:
    """For a share that is no mean over users, by leaving out each group of them in turn."""
    values = np.array([score.value for score in seeds])
    without = np.mean([score.without_group for score in seeds], axis=0)
    parts = [_Variance(float(without.var()) * (len(without) - 1), len(without) - 1)]
    if len(seeds) > 1:
        parts.append(_Variance(float(values.var(ddof=1)) / len(seeds), len(seeds) - 1))
    mean, reach = float(values.mean()), _reach(_total(parts))
    return Estimate(mean, max(0.0, mean - reach), min(1.0, mean + reach))


def difference(ours: Sample, theirs: Sample) -> Difference:
    """Paired by user. With one seed each and one query a user, this is the paired t-test."""
    from scipy.special import stdtr

    gaps = ours.totals.mean(axis=0, keepdims=True) - theirs.totals.mean(axis=0, keepdims=True)
    paired = Sample(gaps, ours.queries)
    mean = paired.mean
    if len(ours.queries) < 2:
        return Difference(mean, math.nan, math.nan, math.nan)
    variance = _total([_of_users(paired), _of_seeds(ours), _of_seeds(theirs)])
    if not variance.size:
        return Difference(mean, mean, mean, float(mean == 0))
    reach, t = _reach(variance), abs(mean) / math.sqrt(variance.size)
    return Difference(mean, mean - reach, mean + reach, 2 * float(stdtr(variance.freedom, -t)))


def holm(p: Floats) -> Mask:
    """Which of several tests stand, so that the chance of any false one stays under the level."""
    order = np.argsort(p, kind="stable")  # NaN comes last
    tests = int(np.count_nonzero(~np.isnan(p)))
    passes = p[order] * np.maximum(tests - np.arange(len(p)), 1) < LEVEL
    stands = np.empty(len(p), dtype=bool)
    stands[order] = np.logical_and.accumulate(passes)
    return stands


def _of_users(sample: Sample) -> _Variance:
    users = len(sample.queries)
    residuals = sample.totals.mean(axis=0) - sample.mean * sample.queries
    size = float(np.square(residuals).sum()) * users / (users - 1) / int(sample.queries.sum()) ** 2
    return _Variance(size if size > 1e-28 else 0.0, users - 1)  # below that it is rounding


def _of_seeds(sample: Sample) -> _Variance:
    """Between seeds, less what single users' luck explains: the users' variance has that."""
    seeds = len(sample.totals)
    if seeds < 2:
        return _Variance(0.0, 1)
    deviations = sample.totals - sample.totals.mean(axis=0)
    explained = sum(_of_users(Sample(row[None], sample.queries)).size for row in deviations)
    between = float(np.square(deviations.sum(axis=1) / sample.queries.sum()).sum())
    return _Variance(max(0.0, between - explained) / (seeds - 1) / seeds, seeds - 1)


def _total(parts: Sequence[_Variance]) -> _Variance:
    """With the degrees of freedom at which each part has its own critical value, as by Banerjee.

    Satterthwaite's give too short an interval whenever a few seeds happen to agree.
    """
    from scipy.special import stdtridf

    parts = [part for part in parts if part.size]
    if len(parts) < 2:
        return parts[0] if parts else _Variance(0.0, 1)
    size, reach = sum(part.size for part in parts), math.hypot(*map(_reach, parts))
    return _Variance(size, float(stdtridf(1 - LEVEL / 2, reach / math.sqrt(size))))


def _critical(freedom: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 1 - LEVEL / 2))


def _reach(variance: _Variance) -> float:
    return _critical(variance.freedom) * math.sqrt(variance.size)


def oriented(pairs: pd.DataFrame) -> pd.DataFrame:
    """Each pair both ways round."""
    turned = pairs.assign(
        model=pairs["other"],
        other=pairs["model"],
        difference=-pairs["difference"],
        ci_low=-pairs["ci_high"],
        ci_high=-pairs["ci_low"],
    )
    return pd.concat([pairs, turned], ignore_index=True)
