"""What was saved, exported or pickled comes back as it was; what cannot is NaN."""

import json
import math
import os
import pickle
from functools import partial

import pytest
from comparing import assert_same, graded, messy_frame, of_log, of_split
from logs import SUBSETS, parts

import splitlight_widgets as sl
from splitlight_widgets.cli.main import main

LOG = sl.preprocess(messy_frame(0), min_item=2)
SPLITTERS = {
    "leave-one-out": sl.leave_one_out,
    "random": sl.random_split,
    "successive": partial(sl.global_time_split, quantile=0.7, target="successive"),
    "first, warm": partial(
        sl.global_time_split, quantile=0.3, target="first", drop_cold_items=True
    ),
    "given": lambda log: sl.read_split(sl.leave_one_out(log).export("replay")),
}
pytestmark = pytest.mark.filterwarnings("ignore:.*(no place for|left out)")


def as_released(folder):
    """Without what the first release did not write."""
    manifest = json.loads((folder / "manifest.json").read_text())
    for key in ("has_copies", "unknown", "ordered"):
        del manifest[key]
    del manifest["files"]["all_rows.parquet"]
    (folder / "all_rows.parquet").unlink()
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return folder


@pytest.mark.parametrize("layout", ["parquet", "splitlight"])
@pytest.mark.parametrize("splitter", SPLITTERS)
def test_a_saved_split_gives_the_same_audit(splitter, layout, tmp_path):
    made = SPLITTERS[splitter](LOG)
    again = sl.read_split(made.save(tmp_path, layout=layout))
    for stage in ("test", "validation"):
        assert_same(of_split(again, stage), of_split(made, stage))
    assert (again.recipe, again.cutoffs) == (made.recipe, made.cutoffs)


@pytest.mark.parametrize("early", [False, True])
@pytest.mark.parametrize(
    "layout", ["parquet", "splitlight", "elliot", "recbole", "recbole_sequential"]
)
@pytest.mark.parametrize("splitter", SPLITTERS)
def test_a_metric_is_the_same_or_left_out_with_a_reason(splitter, layout, early, tmp_path):
    made = SPLITTERS[splitter](LOG)
    folder = made.save(tmp_path / "a", layout=layout)
    again = sl.read_split(as_released(folder) if early else folder)
    for stage, reference in [("test", "raw"), ("test", "train"), ("validation", "preprocessed")]:
        ours, theirs = (sl.audit_split(s, stage, reference=reference) for s in (made, again))
        for name, value in theirs.metrics.items():
            if math.isnan(value) and not math.isnan(ours.metrics[name]):
                assert name in " ".join(theirs._caveats())
            else:
                assert value == pytest.approx(ours.metrics[name], nan_ok=True), (name, stage)
    if parts(again) == parts(made):
        assert sl.audit_split(again).metrics["tied_target_share"] > 0
    resaved = sl.read_split(again.save(tmp_path / "b"))
    assert_same(graded(sl.audit_split(resaved)), graded(sl.audit_split(again)))


def test_files_that_lack_rows_are_a_finding_and_can_be_audited_as_they_are(tmp_path):
    folder = sl.global_time_split(LOG, quantile=0.7).save(tmp_path, layout="elliot")
    audit = sl.audit_split(sl.read_split(folder))
    assert audit.findings[0].name == "rows_not_saved"
    assert math.isnan(audit.metrics["tied_target_share"])
    assert all(len(chart.title) for chart in sl.SplitComparer(audit.split).charts.values())
    assert sl.SplitComparer(sl.read_split(folder, verify=False)).to_pandas().notna().all(axis=None)


def test_a_saved_split_has_no_raw_log_until_it_is_given_one(tmp_path):
    made = sl.leave_one_out(LOG)
    again = sl.read_split(made.save(tmp_path))
    assert math.isnan(sl.audit_split(again, reference="raw").metrics["gap_ks"])
    ours, theirs = sl.audit_split(made, reference="raw"), sl.audit_split(again, reference=LOG._raw)
    assert theirs.metrics == ours.metrics


def test_the_ledger_of_given_parts_counts_each_event_once(tmp_path):
    made = sl.leave_one_out(
        sl.preprocess(LOG, drop_duplicates=True, event_column=False, min_user=3)
    )
    given = sl.Split(**{name: getattr(made, name).to_pandas() for name in SUBSETS})
    events = len(made._assignment.log)
    for split in (given, sl.read_split(as_released(given.save(tmp_path)))):
        assert split.ledger["rows"].tolist() == made.ledger.query("kept")["rows"].tolist()
        assert split.train.ledger["rows"].sum() == events
        assert len(split.train.dropped) == events - len(made.train)


def test_beautys_published_split_holds_each_event_once(data):
    assert sl.read_split(data / "beauty/leave_one_out_warm").ledger["rows"].sum() == 198_313


def test_the_code_of_several_splits_rebuilds_them_all(tmp_path):
    messy_frame(0).to_parquet(tmp_path / "log.parquet")
    log = sl.read(tmp_path / "log.parquet")
    splits = {
        "it's": sl.leave_one_out(log),
        "clean": sl.global_time_split(sl.preprocess(log, min_item=3)),
        "random": sl.random_split(log),
        "files": sl.read_split(sl.leave_one_out(log).save(tmp_path / "a"), verify=False),
    }
    exec(sl.SplitComparer(splits).code, names := {"sl": sl})
    assert {name: split.fingerprint for name, split in names["splits"].items()} == {
        name: split.fingerprint for name, split in splits.items()
    }


@pytest.mark.parametrize("rival", ["session_id", "product_id", "datetime", "stars"])
def test_our_own_output_reads_back_whatever_travels_along(rival, tmp_path):
    rows = messy_frame(0).assign(**{rival: lambda rows: rows["place"] // 7})
    log = sl.read(rows, user="user_id", item="item_id", time="timestamp", rating="rating")
    assert sl.read(log.to_pandas()).to_pandas().equals(log.to_pandas())
    split = sl.leave_one_out(log)
    frames = {name: getattr(split, name).to_pandas() for name in SUBSETS}
    folder = split.save(tmp_path, layout="splitlight")
    for again in (sl.Split(**frames), sl.read_split(folder), sl.read_split(folder, verify=False)):
        assert again.fingerprint == split.fingerprint
    for framework in ("replay", "recommenders"):
        assert (
            sl.read_split(split.export(framework))
            .test_target.to_pandas()["user_id"]
            .equals(frames["test_target"]["user_id"])
        )


@pytest.mark.parametrize("splitter", SPLITTERS)
def test_logs_and_splits_pickle_after_any_use(splitter):
    log = sl.preprocess(messy_frame(0), min_item=2)
    split = SPLITTERS[splitter](log)
    assert_same(of_split(pickle.loads(pickle.dumps(split))), of_split(split))
    selected = sl.DatasetProfiler(log, selection=("2020-09-14", "2020-09-20")).selected
    for each in (log, log._raw, split.train, selected):
        again = pickle.loads(pickle.dumps(each))
        assert_same(of_log(again), of_log(each))
        assert again.dropped.equals(each.dropped)


def test_a_log_on_disk_says_why_it_does_not_pickle():
    with pytest.raises(sl.DataError, match="cannot be pickled"):
        pickle.dumps(sl.read(messy_frame(0), memory_budget="1GB"))


@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize("kind", ["empty folder", "link to a folder", "broken link"])
def test_saving_removes_no_folder_and_no_link(kind, overwrite, tmp_path):
    split, folder = sl.leave_one_out(LOG), tmp_path / "out"
    split.save(folder) if overwrite else folder.mkdir()
    if kind == "empty folder":
        (folder / "mine").mkdir()
    else:
        (folder / "mine").symlink_to(tmp_path / ("absent" if kind == "broken link" else "."))
    with pytest.raises(sl.DataError, match="such as 'mine'"):
        split.save(folder, overwrite=overwrite)
    assert os.path.lexists(folder / "mine")


def test_saving_into_the_working_directory_keeps_that_directory(tmp_path, monkeypatch):
    messy_frame(0).to_parquet(tmp_path / "log.parquet")
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    inode = (tmp_path / "here").stat().st_ino
    assert main(["split", "../log.parquet", ".", "--save-as", "splitlight"]) == 0
    assert main(["split", "../log.parquet", ".", "--overwrite", "--splitter", "random"]) == 0
    assert (tmp_path / "here").stat().st_ino == inode
    assert sl.read_split(".").fingerprint == sl.random_split(messy_frame(0)).fingerprint
    assert {path.suffix for path in (tmp_path / "here").iterdir()} == {".parquet", ".json"}
