"""Splits of logs that have an order but no clock, and the folders that papers ship."""

import math
import warnings

import pandas as pd
import pytest
from comparing import assert_same, of_split
from hypothesis import given
from logs import SUBSETS, events, frame, histories, raised
from paths import CASES

import splitlight_widgets as sl

INTEGRITY = {"target_in_input", "input_after_target", "stage_overlap", "shared_interactions"}


def sizes(split):
    return [len(getattr(split, subset)) for subset in SUBSETS]


def pairs(split):
    return {s: getattr(split, s).to_pandas()[["user_id", "item_id"]] for s in SUBSETS}


@pytest.fixture(scope="module")
def logs(sample):
    timed = sl.preprocess(sample, sample_users=300, min_user=3)
    return timed, sl.read(timed.to_pandas().drop(columns="timestamp"))


def test_what_needs_no_clock_is_as_with_one_and_the_rest_is_nan(logs):
    for audited in (sl.profile, lambda log: sl.audit_split(sl.leave_one_out(log))):
        timed, untimed = map(audited, logs)
        for name, metric in untimed._declared.items():
            wanted = math.nan if "clock" in metric.needs else timed.metrics[name]
            assert untimed.metrics[name] == pytest.approx(wanted, nan_ok=True), name
            assert metric.unit not in ("duration", "days") or "clock" in metric.needs
        assert len(untimed._caveats()) == 1
        for table in (untimed.per_row, untimed.per_user, untimed.per_item):
            assert table.select_dtypes("datetimetz").isna().all(axis=None)
            assert table.filter(regex="gap|lifetime|leaked|tied").isna().all(axis=None)
    first, second = (sl.run_experiment(log, shuffles=["history"], seeds=2).results for log in logs)
    assert first.equals(second)


@pytest.mark.parametrize(
    "call",
    [
        sl.global_time_split,
        sl.suggest_split,
        lambda log: sl.preprocess(log, session_gap="1h"),
        lambda log: sl.preprocess(log, start="2020-01-01"),
    ],
)
def test_what_needs_a_clock_is_refused_in_words(logs, call):
    with pytest.raises(sl.DataError, match="needs times, and log has an order but no clock"):
        call(logs[1])


@given(events())
def test_parts_without_times_give_the_split_that_they_came_from(rows):
    made = sl.leave_one_out(sl.read(frame(rows), time=False))
    if len(made.train) and len(made.test_target):
        parts = {name: part for name, part in pairs(made).items() if len(part)}
        given = sl.Split(**parts)
        assert_same(pairs(given), pairs(made))
        # Without repeats in train, a target on a known item has to pass for a copy.
        if len(made.train) > len(made.train.to_pandas().drop_duplicates(["user_id", "item_id"])):
            assert given.ledger["rows"].sum() == made.ledger.query("kept")["rows"].sum()
            assert not raised(sl.audit_split(given)).keys() & INTEGRITY


def test_faults_are_found_without_a_clock(logs):
    sound = pairs(sl.leave_one_out(sl.preprocess(logs[1], drop_repeats=True)))
    assert not raised(sl.audit_split(sl.Split(**sound))).keys() & INTEGRITY
    few = sound["test_target"][:3]
    for into, name in [
        ("test_input", "target_in_input"),
        ("validation_target", "stage_overlap"),
        ("train", "shared_interactions"),
    ]:
        audit = sl.audit_split(sl.Split(**sound | {into: pd.concat([sound[into], few])}))
        assert audit.rows(name)[few.columns].equals(few)


def test_an_input_keeps_its_own_order():
    def part(*items):
        return pd.DataFrame({"user": 1, "item": items})

    for items, events_in_all in [((3, 2, 1), 7), ((2, 3), 4)]:
        split = sl.Split(train=part(1, 2, 3), test_input=part(*items), test_target=part(4))
        assert histories(split.test_input) == {1: list(items)}
        assert split.ledger["rows"].sum() == events_in_all


@pytest.mark.parametrize("layout", ["parquet", "splitlight", "time_to_split"])
def test_saving(logs, layout, tmp_path):
    made = sl.leave_one_out(sl.preprocess(logs[1], min_item=2, min_user=4))
    back = sl.read_split(made.save(tmp_path, layout=layout))
    assert (back.fingerprint, back.train.timed) == (made.fingerprint, False)
    assert_same(of_split(back), of_split(made))


@pytest.mark.parametrize(
    ("name", "wanted", "timed", "protocol"),
    [
        ("adjacency", [76, 0, 0, 73, 22], False, "unknown"),
        ("constant_time", [75, 0, 0, 0, 25], False, "user_holdout"),
        ("history_lists.csv", [88, 0, 0, 88, 12], False, "leave_one_out"),
        ("recbole_no_time", [88, 0, 0, 88, 12], False, "leave_one_out"),
        ("ncf", [88, 0, 0, 88, 12], True, "leave_one_out"),
        ("elliot", [4, 4, 2, 6, 2], True, "global_time"),
        ("tune_ignored", [76, 76, 12, 88, 12], True, "leave_one_out"),
    ],
)
def test_folders(name, wanted, timed, protocol):
    split = sl.read_split(CASES / name)
    audit = sl.audit_split(split)
    assert (sizes(split), split.train.timed, audit.protocol.name) == (wanted, timed, protocol)
    assert split.train.name == f"train of {name}"
    assert not raised(audit).keys() & INTEGRITY
    assert split.ledger["rows"].sum() == wanted[0] + wanted[2] + wanted[4]


def test_counts_are_not_passed_for_times():
    with pytest.warns(UserWarning, match="time=False"):
        split = sl.read_split(CASES / "count_as_time")
    for result in (sl.audit_split(split), sl.profile(split.train)):
        assert result.findings[0].name == "implausible_time"
        assert "time=False" in result.findings[0].advice
    with warnings.catch_warnings(action="error"):
        split = sl.read_split(CASES / "count_as_time", time=False)
    assert (len(split.train), len(split.test_target)) == (76, 24)
    assert math.isnan(sl.audit_split(split).metrics["leaked_target_share"])


def test_negatives_come_along_and_survive_saving(tmp_path):
    split = sl.read_split(CASES / "ncf")
    for each in (split, sl.read_split(split.save(tmp_path))):
        assert each.candidates.query("user_id == 1")["item_id"].tolist() == [1, 2, 3, 4, 5, 41]
        assert sl.audit_split(each).rows("target_among_negatives")["user_id"].tolist() == [3]


@pytest.mark.parametrize(("column", "found"), [("neg_items", True), ("candidates", False)])
def test_negatives_in_a_column(column, found):
    rows = pd.DataFrame({"user": [1, 2], "item": [5, 6]})
    split = sl.Split(train=rows - [0, 4], test_target=rows.assign(**{column: ["[7, 8]", "[6, 9]"]}))
    assert split.candidates["item_id"].tolist() == ([7, 8, 6, 9] if found else [7, 8, 9])
    assert ("target_among_negatives" in raised(sl.audit_split(split))) == found


def test_a_test_file_that_repeats_train_says_how_it_was_read(tmp_path):
    split = sl.read_split(CASES / "test_holds_train")
    for each in (split, sl.read_split(split.save(tmp_path))):
        found = raised(sl.audit_split(each))["target_part_holds_train"]
        assert "repeats 36 train rows, so it was read as whole histories" in found.message
    meant = sl.read_split(CASES / "test_holds_train", histories=True)
    assert "target_part_holds_train" not in raised(sl.audit_split(meant))


def test_files_that_are_passed_over_are_named_and_a_folder_gives_its_name(tmp_path):
    (folder := tmp_path / "shop").mkdir()
    for name in ("train.json", "test.json", "extra.csv"):
        (folder / name).write_text('{"1": [[1, 2], [1]]}' if "train" in name else '{"1": [[3]]}')
    split = sl.read_split(folder)
    assert "Passed over 'extra.csv'." in repr(split)
    assert sl.audit_split(split).metrics["split_basket_share"] == 0
    assert "'shop'" in repr(sl.Split(train=folder / "train.json", test_target=folder / "test.json"))
    assert "'Mine'" in repr(sl.read_split(folder, name="Mine"))


def test_published_splits(data, real):
    split = sl.read_split(data / "untimed/deepcf-lastfm", time=False)
    assert (len(split.train), len(split.test_target)) == (67_408, 1_741)
    assert len(split.candidates) == 99 * 1_741
    assert len(sl.audit_split(split).rows("target_among_negatives")) == 86
    audit = sl.audit_split(sl.leave_one_out(real("untimed/s3rec-beauty.txt.gz")))
    assert round(audit.metrics["next_id_target_share"], 4) == 0.0253
    assert "id_order" in raised(audit)
