"""Splits made elsewhere: reading them, naming their protocol, and catching their faults."""

import pandas as pd
import pytest
from logs import SUBSETS, parts

import splitlight_widgets as sl

INTEGRITY = {"target_in_input", "input_after_target", "stage_overlap", "id_mismatch"}


def frames(split):
    return {subset: getattr(split, subset).to_pandas() for subset in SUBSETS}


def faults(split):
    return {finding.name for finding in sl.audit_split(split).findings} & INTEGRITY


def plant(given, into, rows):
    return sl.Split(**given | {into: pd.concat([given[into], rows])})


@pytest.fixture(scope="module")
def log(small):
    return sl.preprocess(small, drop_duplicates=True, min_user=3)


@pytest.fixture(scope="module")
def sound(log):
    return frames(sl.leave_one_out(log))


def test_parts_keep_their_rows_and_give_the_same_audit(log, sound):
    made, given = sl.leave_one_out(log), sl.Split(**sound)
    assert parts(given) == parts(made)
    assert sl.audit_split(given).metrics == sl.audit_split(made).metrics


def test_a_missing_input_is_the_users_earlier_parts(sound):
    triple = sl.read_split([part for name, part in sound.items() if "input" not in name])
    assert parts(triple) == parts(sl.Split(**sound))
    pair = sl.Split(train=sound["train"], test_target=sound["test_target"][:5])
    assert set(pair.test_input.to_pandas()["user_id"]) == set(sound["test_target"]["user_id"][:5])
    assert len(pair.validation_target) == 0


def test_whole_histories_are_input_not_leakage(sound):
    whole = {
        f"{stage}_target": pd.concat([sound[f"{stage}_input"], sound[f"{stage}_target"]])
        for stage in ("validation", "test")
    }
    split = sl.Split(train=sound["train"], **whole)
    assert parts(split) == parts(sl.Split(**sound))
    assert "whole histories" in repr(sl.audit_split(split))
    literal = sl.Split(train=sound["train"], **whole, histories=False)
    assert sl.audit_split(literal).metrics["shared_interactions"] == len(sound["train"])


@pytest.mark.parametrize("written", [float, str, lambda id: f"{id}.0"])
def test_ids_match_however_they_are_written(sound, written):
    target = sound["test_target"].assign(user_id=lambda rows: rows["user_id"].map(written))
    assert parts(sl.Split(**sound | {"test_target": target})) == parts(sl.Split(**sound))


@pytest.mark.parametrize(
    "names",
    [
        [f"{subset}.csv.gz" for subset in SUBSETS],
        [f"{subset}.parquet" for subset in SUBSETS],
        ["ml_train.csv", None, "ml_val.csv", None, "ml_test.csv"],
        ["Train.CSV", None, "dev.csv", None, "TEST.csv"],
    ],
)
def test_folders(sound, tmp_path, names):
    for name, part in zip(names, sound.values(), strict=True):
        if name:
            write = part.to_parquet if name.endswith("parquet") else part.to_csv
            write(tmp_path / name, index=False)
    (tmp_path / "ml_test_negatives.txt").write_text("not a log")
    assert parts(sl.read_split(tmp_path)) == parts(sl.Split(**sound))


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"train.csv": "1,1,5"}, "no test file"),
        ({"train.csv": "1,1,5", "test.csv": "1,1,6", "test.tsv": ""}, "Both of"),
        ({"train.csv": "1,1,5", "test.csv": "user,item\n1,1"}, "test_target: No time column"),
        ({"train.csv": "", "test.csv": "1,1,6"}, "train: train.csv has no rows"),
    ],
)
def test_bad_folders(tmp_path, files, words):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(sl.DataError, match=words):
        sl.read_split(tmp_path)


def test_keywords_for_reading_reach_every_part(tmp_path):
    (tmp_path / "train.csv").write_text("a,b,c\n1,1,5\n,1,6")
    (tmp_path / "test.csv").write_text("a,b,c\n1,2,7")
    split = sl.read_split(tmp_path, user="a", item="b", time="c", invalid="drop")
    assert split.dropped["reason"].tolist() == ["missing user id"]
    assert split.ledger["rows"].sum() == 3


def test_protocols_are_recognised_from_the_rows(log):
    rows = log.to_pandas()
    late = rows.groupby("user_id").cumcount(ascending=False) < 2
    held_out = rows["user_id"] % 5 == 0
    splits = {
        "leave_one_out": sl.Split(**frames(sl.leave_one_out(log))),
        "global_time": sl.Split(**frames(sl.global_time_split(log))),
        "random": sl.Split(**frames(sl.random_split(log))),
        "per_user_time": sl.read_split((rows[~late], rows[late])),
        "user_holdout": sl.read_split((rows[~held_out], rows[held_out])),
    }
    assert [sl.audit_split(split).protocol.name for split in splits.values()] == list(splits)
    assert "0% of train lies after" in sl.audit_split(splits["global_time"]).protocol.evidence[0]
    assert [name for name, split in splits.items() if faults(split)] == ["random"]


@pytest.mark.parametrize("gap", [None, "1h"])
@pytest.mark.parametrize("target", ["last", "first", "random", "all", "successive"])
@pytest.mark.parametrize("validation", ["time", "user", "last"])
def test_no_false_alarm_on_a_sound_split(log, gap, target, validation):
    made = sl.global_time_split(
        sl.preprocess(log, session_gap=gap), target=target, validation=validation
    )
    assert faults(made) == faults(sl.Split(**frames(made))) == set()


def test_duplicates_in_the_log_are_no_fault_of_a_split_made_here(log, tmp_path):
    doubled = sl.leave_one_out(pd.concat([log.to_pandas()] * 2))
    assert faults(doubled) == faults(sl.read_split(doubled.save(tmp_path))) == set()
    assert faults(sl.Split(**frames(doubled))) == {"target_in_input", "stage_overlap"}


def test_every_target_planted_in_the_input(sound):
    audit = sl.audit_split(plant(sound, "test_input", sound["test_target"]))
    assert audit.findings[0].name == "target_in_input"
    assert audit.verdict == "warning"
    assert len(audit.rows("target_in_input")) == len(sound["test_target"])


def test_a_few_planted_rows_are_named_and_handed_over(sound):
    few = sound["test_target"][:3]
    later = few.assign(timestamp=few["timestamp"] + pd.Timedelta("1s"))
    for into, rows, name in [
        ("test_input", few, "target_in_input"),
        ("test_input", later, "input_after_target"),
        ("validation_target", few, "stage_overlap"),
        ("train", pd.concat([few, few]), "shared_interactions"),
    ]:
        split = plant(sound, into, rows)
        assert faults(split) == {name} & INTEGRITY
        assert sl.audit_split(split).rows(name)[few.columns].equals(few)


@pytest.mark.parametrize("splitter", [sl.leave_one_out, sl.global_time_split])
@pytest.mark.parametrize(
    ("column", "renumber"),
    [
        ("user_id", lambda ids: ids + 10**6),
        ("item_id", lambda ids: ids + 10**6),
        ("user_id", lambda ids: "u" + ids.astype(str)),
        ("item_id", lambda ids: pd.factorize(ids)[0]),
    ],
)
def test_other_ids_in_one_part(log, splitter, column, renumber):
    given = frames(splitter(log))
    target = given["test_target"].assign(**{column: lambda rows: renumber(rows[column])})
    assert "id_mismatch" in faults(sl.Split(**given | {"test_target": target}))


@pytest.mark.parametrize("ids", ["sample", "small"], ids=["dense ids", "sparse ids"])
def test_users_numbered_afresh_in_the_targets(ids, request):
    sound = frames(sl.leave_one_out(request.getfixturevalue(ids)))
    target = sound["test_target"][::2].assign(user_id=lambda rows: range(len(rows)))
    assert "id_mismatch" in faults(sl.Split(train=sound["train"], test_target=target))


def test_testing_only_the_first_users_is_no_mismatch(sound):
    numbers = pd.Index(sound["train"]["user_id"].unique())
    train, target = (
        sound[name].assign(user_id=lambda rows: numbers.get_indexer(rows["user_id"]))
        for name in ("train", "test_target")
    )
    assert faults(sl.Split(train=train, test_target=target[:300])) == set()
