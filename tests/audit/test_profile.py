import math
import os
import subprocess
import sys

import naive
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from logs import START, applying, events, frame, shards_of, to_log
from scipy import stats

import splitlight_widgets as sl
from splitlight_widgets.audit.log.questions.order import beyond_chance


def found(log):
    return {finding.name: finding for finding in sl.profile(log).findings}


def random_log(seed, size=5_000, times=10**7):
    draw = np.random.default_rng(seed).integers
    return pd.DataFrame(
        {
            "user": draw(0, 50, size),
            "item": draw(0, 10**3, size),
            "time": START + draw(0, times, size),
        }
    )


@given(events(), st.sampled_from([1, 7, 1_000]))
def test_every_metric_matches_its_definition_however_the_log_is_sharded(rows, shard_rows):
    with shards_of(shard_rows):
        assert applying(sl.profile(frame(rows))) == pytest.approx(naive.profile(rows), nan_ok=True)


@given(events())
def test_flags_add_up_to_the_metrics(rows):
    with shards_of(7):
        result = sl.profile(frame(rows))
    flags, users, metrics = result.per_row, result.per_user, result.metrics
    assert flags["tied"].mean() == metrics["collision_rate"] == users["ties"].sum() / len(rows)
    assert flags["repeat"].mean() == metrics["repeat_rate"] == users["repeats"].sum() / len(rows)
    assert flags["repeat"].tolist() == flags.duplicated(["user_id", "item_id"]).tolist()
    assert (
        flags["duplicate"].tolist()
        == flags.duplicated(["user_id", "item_id", "timestamp"]).tolist()
    )
    assert users["tied_last"].mean() == metrics["tied_last_share"]
    assert result.per_item["events"].to_dict() == flags["item_id"].value_counts().to_dict()
    assert result.quantiles.loc["gaps", "25%"] == pytest.approx(
        flags["gap"].quantile(0.25), nan_ok=True
    )


def test_sharding_changes_no_digit(sample):
    whole = dict(sl.profile(sample).metrics)
    with shards_of(999):
        assert dict(sl.profile(sample.to_pandas()).metrics) == whole


def test_time_zone_changes_nothing():
    script = "import splitlight_widgets as sl; log = sl.sample(); print(log, sl.profile(log))"
    outputs = {
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"TZ": zone})
        for zone in ("UTC", "Pacific/Kiritimati")
    }
    assert len(outputs) == 1


def test_nanoseconds_over_decades_do_not_overflow():
    rows = [(user, 1, 10**18 + n * 10**17 + 1) for user in range(300) for n in range(4)]
    metrics = sl.profile(frame(rows)).metrics
    assert metrics["gap_mean"] == metrics["mean_mode_gap"] == 10**8


def test_one_event_gives_dashes():
    result = sl.profile(frame([(1, 1, START)]))
    assert math.isnan(result.metrics["gap_mean"])
    assert "gap_mean –" in " ".join(repr(result).split())
    assert pd.isna(result.to_pandas().loc["zero_gap_share", "value"])


def test_an_empty_subset_has_a_profile():
    result = sl.profile(sl.leave_one_out(frame([(1, 1, START)])).train)
    assert result.metrics["users"] == 0
    assert math.isnan(result.metrics["collision_rate"])
    assert result.to_pandas()["value"].fillna(0).eq(0).all()
    assert len(result.per_user) == len(result.per_row) == len(result.per_item) == 0


def test_ids_compare_as_numbers_once_the_odd_one_is_filtered_out():
    rows = [(user, item, START) for user in "ab" for item in ("9", "10")] + [("c", "x", START)]
    assert sl.profile(frame(rows)).metrics["tie_ascending_share"] == 0
    clean = sl.preprocess(frame(rows), min_item=2)
    assert sl.profile(clean).metrics["tie_ascending_share"] == 1


@pytest.mark.parametrize("seed", range(10))
def test_random_tie_order_raises_no_alarm(seed):
    log = random_log(seed, times=20).assign(item=lambda log: log["item"] % 30)
    assert "tie_order" not in found(log)


@pytest.mark.parametrize(
    ("key", "words"),
    [(lambda item: -item, "sorted by item id"), (lambda item: item * 7 % 30, "hidden fixed order")],
)
def test_planted_tie_order_is_found(key, words):
    log = random_log(0, times=20).assign(item=lambda log: log["item"] % 30)
    assert words in found(log.sort_values("item", key=key))["tie_order"].message


def test_float32_times_are_found_but_whole_days_are_not():
    log = random_log(0)
    assert "128 s" in found(log.astype({"time": "float32"}))["time_precision"].message
    assert "time_precision" not in found(log)
    assert "time_precision" not in found(log.assign(time=log["time"] // 86_400 * 86_400))


@pytest.mark.parametrize("odd", [0, -5, 400_000_000, 9_000_000_000])
def test_an_implausible_time_is_found_and_flagged(odd):
    log = random_log(0)
    assert "implausible_time" not in found(log)
    log.loc[3, "time"] = odd
    assert "1 event," in found(log)["implausible_time"].message
    assert sl.profile(log).per_row.query("implausible_time")["item_id"].tolist() == [log["item"][3]]


def test_duplicate_rows_are_found():
    log = random_log(0)
    assert "duplicate_rows" not in found(log)
    assert "3 rows" in found(pd.concat([log, log[:3]]))["duplicate_rows"].message


def test_html_keeps_names_as_text(tmp_path):
    path = tmp_path / "<img src=x>.csv"
    frame([(1, 1, START)]).to_csv(path, index=False)
    assert "&lt;img src=x&gt;" in sl.profile(path)._repr_html_()


def test_a_misspelt_metric_gets_a_hint():
    with pytest.raises(KeyError, match="collision_rate"):
        sl.profile(to_log([(1, 1, START)])).metrics["colision_rate"]


def test_the_sample_is_seeded_labelled_and_has_something_for_every_view(sample):
    assert sample.to_pandas().equals(sl.sample().to_pandas())
    assert not sample.to_pandas().equals(sl.sample(seed=1).to_pandas())
    assert "synthetic" in repr(sample)
    assert {"tie_order", "collision_rate", "repeat_rate"} <= found(sample).keys()
    rows = sample.to_pandas()
    assert set(rows["rating"]) == {1, 2, 3, 4, 5}
    early, late = (year for _, year in rows.groupby(rows["timestamp"].dt.year))
    assert len(late) > 1.5 * len(early)
    assert len(set(late["item_id"]) - set(early["item_id"])) > 100
    shuffled = rows.assign(
        item_id=rows.groupby("user_id").sample(frac=1, random_state=0)["item_id"].array
    )
    assert sl.profile(shuffled).metrics["rules_2"] < sl.profile(sample).metrics["rules_2"] / 4


def daily(counts, step=7):
    days = [(day, n) for day, count in enumerate(counts) for n in range(count)]
    return sl.read(frame([(n % 5, n, START + 86_400 * day + step * n) for day, n in days]))


@pytest.mark.parametrize(
    ("counts", "name", "words"),
    [
        ([30] * 10 + [0] * 4 + [30] * 10, "timeline_hole", "4 days from 2020-09-23"),
        ([30] * 10 + [600] + [30] * 10, "timeline_burst", "2020-09-23 holds 50.00%"),
        (([30] * 5 + [0] * 2) * 6, "", ""),
        ([1, 0, 0, 0, 0, 2] * 10, "", ""),
        ([round(1.3**day) for day in range(28)], "", ""),
    ],
    ids=["hole", "burst", "weekends", "sparse", "growth"],
)
def test_holes_and_bursts(counts, name, words):
    found = {f.name: f.message for f in sl.profile(daily(counts)).findings if "timeline" in f.name}
    assert list(found) == ([name] if name else [])
    assert words in found.get(name, "")


def test_the_clocks_resolution():
    coarse, fine = (sl.profile(daily([12] * 3, step)) for step in (0, 7))
    assert (coarse.metrics["time_resolution"], fine.metrics["time_resolution"]) == (86_400, 1)
    assert "steps of 1 d" in coarse._check("coarse_clock").message
    assert fine._check("coarse_clock") is None


@pytest.mark.parametrize("degrees", [1, 2, 5, 40, 1_000, 10**7])
def test_the_bounds_on_chi_square_decide_as_its_distribution_does(degrees):
    for p in (0.9, 0.3, 0.02, 0.002, 0.00101, 0.00099, 1e-4, 1e-6, 1e-30):
        assert beyond_chance(stats.chi2.isf(p, degrees), degrees) == (p < 0.001)
