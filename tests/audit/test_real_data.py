"""The published datasets give the independently computed values."""

import json

import numpy as np
import pandas as pd
import pytest

import splitlight_widgets as sl

ML1M, BEAUTY = "ml-1m/ratings.dat.gz", "beauty/interactions.csv.gz"
SUBSETS = ["train", "validation_input", "validation_target", "test_input", "test_target"]
SPLITS = [
    "leave_one_out",
    "leave_one_out_warm",
    "global_all",
    "global_last",
    "global_last_warm",
    "global_first_warm",
]


@pytest.fixture(scope="module")
def expected(data):
    return json.loads((data / "expected.json").read_text())


def assert_metrics(result, wanted):
    assert {name: result.metrics[name] for name in wanted} == pytest.approx(
        wanted, rel=1e-8, abs=1e-8
    )


def make_split(real, expected, name, split):
    entry = expected[name]["splits"][split]
    return getattr(sl, entry["function"])(real(name, "preprocessed"), **entry["arguments"])


@pytest.mark.parametrize("stage", ["raw", "preprocessed"])
@pytest.mark.parametrize("name", [ML1M, BEAUTY])
def test_profiles(real, expected, name, stage):
    assert_metrics(sl.profile(real(name, stage)), expected[name][stage])


@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize("name", [ML1M, BEAUTY])
def test_splits(real, expected, name, split):
    made, entry = make_split(real, expected, name, split), expected[name]["splits"][split]
    assert {subset: len(getattr(made, subset)) for subset in SUBSETS} == entry["rows"]
    assert_metrics(sl.audit_split(made), entry["test"])
    assert made.ledger["rows"].sum() == expected[name]["raw"]["interactions"]


@pytest.mark.parametrize("split", ["leave_one_out_warm", "global_all", "global_last_warm"])
def test_beauty_splits_hold_the_published_rows(data, real, expected, split):
    made = make_split(real, expected, BEAUTY, split)
    files = {subset: data / "beauty" / split / f"{subset}.csv.gz" for subset in SUBSETS}
    for subset, path in files.items():
        ours = getattr(made, subset).to_pandas()
        ours["timestamp"] = ours["timestamp"].astype("int64")
        sides = ours.to_numpy(), pd.read_csv(path).to_numpy()
        assert np.array_equal(*(rows[np.lexsort(rows.T)] for rows in sides))
    published = sl.audit_split(sl.Split(**files), reference=real(BEAUTY))
    assert_metrics(published, expected[BEAUTY]["splits"][split]["test"])
    grades = ([(f.name, f.status) for f in a.findings] for a in (published, sl.audit_split(made)))
    assert next(grades) == next(grades)
    assert published.protocol.name == ("global_time" if "global" in split else "leave_one_out")


@pytest.mark.parametrize(
    "name",
    [
        "ml-latest-small/ratings.csv",
        "formats/amazon-ratings.csv",
        "formats/fractional-seconds.csv",
        "formats/lastfm-1k.tsv",
        "formats/online-retail.csv",
        "formats/recbole.inter",
        "formats/retailrocket.csv",
        "formats/taobao.csv",
        "formats/yoochoose-clicks.dat",
    ],
)
def test_other_files(data, expected, name):
    log = sl.read(data / name, **expected[name]["arguments"])
    assert_metrics(sl.profile(log), expected[name]["raw"])
    assert log.ledger.query("not kept")["rows"].sum() == expected[name]["dropped"]


def test_findings_name_what_is_wrong_with_each_dataset(real):
    ml1m, beauty = ({f.name: f for f in sl.profile(real(name)).findings} for name in (ML1M, BEAUTY))
    assert list(ml1m) == [
        "collision_rate",
        "tied_last_share",
        "tie_order",
        "single_day_user_share",
        "timeline_burst",
    ]
    assert list(beauty) == [
        "collision_rate",
        "tied_last_share",
        "tie_order",
        "coarse_clock",
        "sequence_length_mean",
    ]
    assert "hidden fixed order" in ml1m["tie_order"].message
    assert "sorted by item id" in beauty["tie_order"].message


def test_verdicts_tell_splits_of_one_log_apart(real, expected):
    verdicts = {
        split: sl.audit_split(make_split(real, expected, BEAUTY, split)).verdict
        for split in ("leave_one_out_warm", "global_last", "global_last_warm")
    }
    assert list(verdicts.values()) == ["warning", "warning", "attention"]


def test_every_file_reads_with_its_arguments(data, expected):
    files = {name: entry for name, entry in expected.items() if "arguments" in entry}
    assert len(files) >= 13
    for name, entry in files.items():
        log = sl.read(data / name, **entry["arguments"])
        assert_metrics(sl.profile(log), entry["raw"])
        assert len(log.dropped) == entry["dropped"], name


@pytest.mark.parametrize(
    ("name", "layout"),
    [
        ("formats/yoochoose-clicks.dat", "yoochoose"),
        ("formats/retailrocket.csv", "retailrocket"),
        ("formats/lastfm-1k.tsv", "lastfm"),
        ("formats/taobao.csv", "taobao"),
        ("formats/recbole.inter", "recbole"),
        ("formats/amazon-ratings.csv", "amazon"),
        ("formats/amazon-reviews.json", "amazon"),
        ("ml-latest-small/ratings.csv", "movielens"),
    ],
)
def test_layouts_need_no_other_arguments(data, expected, name, layout):
    log = sl.read(data / name, layout=layout, invalid="drop")
    assert_metrics(sl.profile(log), expected[name]["raw"])


def test_published_counts_are_recognised_and_differences_told(real):
    def told(log):
        return sl.profile(log).published

    assert "ML-1M as released" in told(real(ML1M))
    assert "3,416 items" in told(real(ML1M))
    assert "the counts of ML-1M after 5-core" in told(real(ML1M, "preprocessed"))
    assert "Amazon Beauty 2014 after 5-core" in told(real(BEAUTY))
    ten_core = told(sl.preprocess(real(ML1M), min_item=10))
    assert "from ML-1M: it has 156 fewer items, 1,072 fewer events than ML-1M after" in ten_core
    assert "1 fewer event than ML-1M as released" in told(real(ML1M).to_pandas()[1:])
    assert told(real("ml-latest-small/ratings.csv")) is None
