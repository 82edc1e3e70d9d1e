"""Intervals and tests, against SciPy and in simulations whose truth is known."""

import numpy as np
import pytest
from scipy import stats

from splitlight_widgets.evaluation.statistics import UserScores, compare, estimate_share, holm


def run(values, users=None):
    users = np.arange(len(values)) if users is None else users
    return UserScores.of_totals(users, np.asarray(values, float), np.ones(len(values), int))


def steady(value):
    """A run in which every user has the same score, so that only seeds can differ."""
    return run(np.full(40, value))


def test_one_run_each_gives_the_paired_t_test_and_so_do_equal_seeds():
    before, after = np.random.default_rng(0).random((2, 50))
    expected = stats.ttest_rel(after, before)
    for seeds, how in ((1, {}), (5, {}), (5, {"same_model": True, "shuffled": True})):
        found = compare([run(after)] * seeds, [run(before)] * seeds, **how)
        assert found[1:] == pytest.approx((*expected.confidence_interval(), expected.pvalue))


def test_without_luck_of_users_a_change_is_the_paired_t_test_over_seeds():
    before, after = np.random.default_rng(0).normal([[0.5], [0.48]], 0.02, (2, 6))
    found = compare([*map(steady, after)], [*map(steady, before)], same_model=True)
    expected = stats.ttest_rel(after, before)
    assert found[1:] == pytest.approx((*expected.confidence_interval(), expected.pvalue))


def test_the_luck_of_the_given_order_is_not_averaged_away():
    """All users share it, so no number of seeds may shrink the interval below one shuffle's."""
    covered = []
    for original, *shuffled in np.random.default_rng(0).normal(size=(400, 21)):
        sides = [*map(steady, shuffled)], [steady(original)]
        found = compare(*sides, same_model=True, shuffled=True)
        covered.append(found.low < 0 < found.high)
    assert np.mean(covered) == pytest.approx(0.95, abs=0.03)


def test_runs_on_overlapping_users_are_paired_where_they_overlap():
    rng, covered = np.random.default_rng(0), []
    for _ in range(400):
        skill, users = rng.random(300), np.arange(300)
        ours, theirs = (rng.permutation(users)[:250] for _ in range(2))
        found = compare([run(skill[ours], ours)], [run(skill[theirs], theirs)])
        covered.append(found.low < 0 < found.high)
    assert np.mean(covered) == pytest.approx(0.95, abs=0.03)


@pytest.mark.parametrize("seeds", [2, 3])
def test_intervals_cover_with_few_seeds(seeds):
    rng, covered = np.random.default_rng(0), []
    for _ in range(1000):
        runs = [run(rng.random(500) < 0.2 * rng.normal(1, 0.15)) for _ in range(seeds)]
        found = estimate_share(runs)
        covered.append(found.low < 0.2 < found.high)
    assert np.mean(covered) >= 0.94


@pytest.mark.parametrize("users", [2, 3, 6, 11])
def test_few_users_get_the_exact_test(users):
    ours, theirs = np.random.default_rng(users).integers(3, size=(2, users)) / 2
    ours[:2] = theirs[:2] + 0.5
    expected = stats.permutation_test(
        [ours - theirs], np.mean, permutation_type="samples", n_resamples=np.inf
    )
    found = compare([run(ours)], [run(theirs)])
    assert found.p == pytest.approx(expected.pvalue)
    assert np.isnan(found.low) or (found.low > 0) == (found.p < 0.05)


def test_holm_allows_for_tests_that_are_still_to_come():
    p = np.array([0.04, np.nan, 0.01, 0.03])
    assert holm(p) == pytest.approx([0.06, np.nan, 0.03, 0.06], nan_ok=True)
    assert holm(p, 30) == pytest.approx([1, np.nan, 0.3, 0.87], nan_ok=True)


def test_no_interval_loses_more_than_the_whole_score():
    before = np.random.default_rng(0).random(40) < 0.2
    found = compare([run(before * 0.05)], [run(before)]).as_share_of(before.mean())
    assert found.low == -1 < found.mean == pytest.approx(-0.95)
