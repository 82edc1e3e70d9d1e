"""The summaries and passes that every home of shards shares."""

import time
from unittest.mock import patch

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from comparing import messy_frame
from hypothesis import given
from hypothesis import strategies as st
from logs import START, events, frame, parts, shards_of, tuples
from scipy.stats import ks_2samp, wasserstein_distance

import splitlight_widgets as sl
from splitlight_widgets.arrays import exact_dot, order_by
from splitlight_widgets.audit.charts.subset_charts import subset_timeline
from splitlight_widgets.log.dictionaries import distinct_values
from splitlight_widgets.shards import durations
from splitlight_widgets.shards.durations import Durations
from splitlight_widgets.shards.fusing import follow_each
from splitlight_widgets.shards.memory import InMemory
from splitlight_widgets.shards.ranks import Ranked
from splitlight_widgets.shards.summaries import fold
from splitlight_widgets.shards.tally import Tally
from splitlight_widgets.shards.threads import in_threads

seeds = st.integers(0, 10**6)
widths = st.sampled_from([1, 50, 10**6, 2**61])


def rounded(values, pieces, most_values):
    with patch("splitlight_widgets.shards.summaries._PENDING_BYTES", 0):
        return fold((Durations.of(p, 1) for p in np.array_split(values, pieces)), most_values)[0]


@given(seeds, widths, st.sampled_from([64, 2**20]))
def test_ranks_are_exact(seed, width, most_bins):
    random = np.random.default_rng(seed)
    values = (random.integers(-width, width, 3_000) * random.random(3_000) ** 9).astype(np.int64)
    ranked = Ranked(InMemory.of(np.array_split(values, 7)), (int(values.min()), int(values.max())))
    ranks = [0, 2_999, *random.integers(3_000, size=5).tolist()]
    with patch("splitlight_widgets.shards.ranks._MOST_BINS", most_bins):
        assert ranked.at(ranks) == np.sort(values)[ranks].tolist()


@given(seeds, widths, widths)
def test_order_and_sums_hold_for_numbers_of_any_size(seed, first, second):
    random = np.random.default_rng(seed)
    major, minor = random.integers(-first, first, 200), random.integers(-second, second, 200)
    assert order_by(major, minor).tolist() == np.lexsort([minor, major]).tolist()
    counts = random.integers(1_000, size=200)
    assert exact_dot(major, counts) == sum(map(int.__mul__, major.tolist(), counts.tolist()))


@given(seeds, st.sampled_from([150, 600]))
def test_rounded_durations_stay_within_their_bounds_however_they_are_merged(seed, most_values):
    random = np.random.default_rng(seed)
    true = [random.lognormal(mean, 3, 2_000).astype(np.int64) for mean in (9, 9.3)]
    true[1][:50] *= -1
    ours, theirs = (rounded(values, 9, most_values).seconds for values in true)
    again = rounded(random.permutation(true[0]), 2, most_values).seconds
    assert (ours.values.tolist(), ours.counts.tolist()) == (
        again.values.tolist(),
        again.counts.tolist(),
    )
    assert len(ours.values) <= most_values < len(set(true[0]))
    assert ours.mean() == true[0].sum() / 2_000
    for value, exact, bound in [
        (ours.median(), np.median(true[0]), durations.median_error(ours)),
        (ours.ks(theirs), ks_2samp(*true, method="asymp")[0], durations.ks_error(ours, theirs)),
        (
            ours.wasserstein(theirs),
            wasserstein_distance(*true),
            durations.wasserstein_error(ours, theirs),
        ),
    ]:
        assert abs(value - exact) <= bound + 1e-9


@given(
    events(),
    st.sampled_from([{}, {"ties": "shuffle", "drop_repeats": True}, {"session_gap": 30_000}]),
    st.sampled_from(["time", "user", "last"]),
)
def test_sharding_changes_no_filter_and_no_split(rows, options, validation):
    def outcome():
        try:
            log = sl.preprocess(frame(rows), min_user=2, min_item=2, sample_users=0.9, **options)
        except sl.DataError as error:
            return str(error)
        split = sl.global_time_split(log, quantile=0.6, validation=validation, drop_cold_items=True)
        return tuples(log), parts(split), split.ledger.to_dict(), sl.random_split(log).fingerprint

    whole = outcome()
    with shards_of(4):
        assert outcome() == whole


@pytest.mark.parametrize("shard_rows", [20, 400])  # fewer and more rows than there are items
@pytest.mark.parametrize("splitter", [sl.leave_one_out, sl.global_time_split, sl.random_split])
def test_subsets_are_counted_as_by_pandas(splitter, shard_rows):
    with shards_of(shard_rows):
        split = splitter(sl.read(messy_frame(0)))
    audit = sl.audit_split(split)
    bars = subset_timeline({"split": audit}).data
    for name, ours in audit.subsets.iterrows():
        rows = getattr(split, name).to_pandas()
        times = rows["timestamp"]
        counts = [len(rows), rows["user_id"].nunique(), rows["item_id"].nunique()]
        assert ours[["interactions", "users", "items"]].tolist() == counts
        assert (ours["first"], ours["last"]) == (times.min(), times.max())
        lane = bars[bars["subset"] == name.replace("_", " ")]
        periods = zip(lane["period"], lane["until"], strict=True)
        assert lane["events"].tolist() == [times.between(*p, "left").sum() for p in periods]


def test_rules_are_counted_in_a_catalogue_too_large_for_one_key():
    size = 2**21 + 1
    item = np.append(np.arange(size), np.tile([size - 1, 7, size - 2], 8))
    user = np.append(np.zeros(size, dtype=int), np.repeat(np.arange(1, 9), 3))
    log = frame([(0, 0, START)]).iloc[:0].assign(user_id=user, item_id=item, timestamp=START)
    metrics = sl.profile(log).metrics
    assert (metrics["rules_2"], metrics["rules_3"]) == (2, 1)


def test_a_metric_that_nobody_asks_for_costs_no_pass(sample):
    profile = sl.profile(sample)
    with patch.object(InMemory, "_merged", autospec=True, side_effect=InMemory._merged) as passes:
        assert profile.metrics["sequence_length_mean"] > profile.metrics["user_gini"]
    assert passes.call_count == 1


def test_routes_share_the_steps_that_they_begin_with():
    calls = []

    def doubled(number):
        calls.append(number)
        return 2 * number

    routes = [(doubled, str), (), (doubled, doubled), (abs, doubled), (doubled,)]
    assert follow_each(routes, -1) == ("-2", -1, -4, 2, -2)
    assert calls == [-1, -2, 1]


def test_threads_stop_after_a_failure():
    started = []

    def work(number):
        started.append(number)
        time.sleep(0.01)
        return 1 / number

    with pytest.raises(ZeroDivisionError):
        in_threads(work, range(10_000), threads=2)
    assert len(started) < 10_000


@given(st.text(max_size=10), st.lists(st.none() | st.text("\0abé坂", max_size=12), min_size=1))
def test_text_is_coded_in_its_order(prefix, texts):
    texts = [text if text is None else prefix + text for text in texts]
    places, values = distinct_values(pa.chunked_array([texts], pa.string()))
    assert values.to_pylist() == sorted(set(texts) - {None})
    assert [None if place < 0 else values[place].as_py() for place in places] == texts


def test_a_long_tally_of_mostly_small_values():
    random = np.random.default_rng(0)
    values = (random.pareto(0.4, 200_000) * 1000).clip(max=2**50).astype(np.int64) - 7
    values[:3] = [2**16 - 8, 2**16 - 7, -7]
    tally, (distinct, counts) = Tally.of(values), np.unique(values, return_counts=True)
    assert (tally.values.tolist(), tally.counts.tolist()) == (distinct.tolist(), counts.tolist())


@pytest.mark.parametrize(("users", "items"), [(3, 50), (5_000, 900), (300_000, 100_000)])
def test_many_rows_are_ordered_and_their_repeats_counted_as_by_pandas(users, items):
    draw, size = np.random.default_rng(users).integers, 400_000
    rows = pd.DataFrame({"user_id": draw(0, users, size), "item_id": draw(0, items, size)})
    rows = rows.assign(timestamp=1_600_000_000 + 9999 * draw(0, 99, size), place=np.arange(size))
    rows["user_id"] = rows["user_id"].where(draw(0, 50, size) > 0)
    log = sl.read(rows, invalid="drop")
    wanted = rows.dropna().sort_values(["user_id", "timestamp"], kind="stable")
    columns = ["user_id", "item_id", "place"]
    assert np.array_equal(log.to_pandas()[columns], wanted[columns])
    assert sl.profile(log).metrics["repeat_rate"] == wanted.duplicated(columns[:2]).mean()
