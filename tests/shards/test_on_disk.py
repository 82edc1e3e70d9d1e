"""A log under a memory budget gives what it gives in memory, and leaves nothing behind."""

import gc
import json
import signal
import tempfile
import threading
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from comparing import assert_same, graded, messy_frame, of_log, of_split, of_widget

import splitlight_widgets as sl
from splitlight_widgets.cli.main import main
from splitlight_widgets.log import budget
from splitlight_widgets.reading import database
from splitlight_widgets.reading.formats import delimited, json_records, sources
from splitlight_widgets.shards import base, progress


@pytest.fixture(autouse=True)
def scratch(monkeypatch, tmp_path):
    """Many small pieces and shards, in a temporary folder that the test can watch."""
    monkeypatch.setattr(budget, "MOST_SHARD_ROWS", 200)
    monkeypatch.setattr(json_records, "_BATCH", 130)
    monkeypatch.setattr("splitlight_widgets.shards.scratch._MAPPED_BYTES", 256)
    for module in (sources, delimited):
        monkeypatch.setattr(module, "PIECE_ROWS", 130)
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def both(source, **options):
    on_disk = sl.read(source, memory_budget="1GB", **options)
    assert len(on_disk._shards) > 1
    return on_disk, sl.read(source, **options)


def left_in(folder):
    """Files with a name, and open ones without."""
    links = [link.resolve() for link in Path("/proc/self/fd").glob("*")]
    return [*folder.iterdir(), *(link for link in links if link.is_relative_to(folder))]


@pytest.mark.parametrize(
    "ids",
    [lambda n: n * 10**15, lambda n: f"id {n}", lambda n: f"{n:03}", lambda n: n / 2, str],
    ids=["long", "names", "zeros", "floats", "digits"],
)
def test_ids_of_every_kind(ids):
    rows = messy_frame(0)
    rows[["user_id", "item_id"]] = rows[["user_id", "item_id"]].map(ids)
    assert_same(*map(of_log, both(rows)))


def _with_a_late_surprise(rows):
    """Only the last piece shows that these columns hold names, fractions and milliseconds."""
    rows = rows.astype({"user_id": str, "place": object, "timestamp": str})
    rows.loc[len(rows) - 1, ["user_id", "place", "timestamp"]] = "anna", 0.5, "1600000000.25"
    rows.loc[3, "user_id"] = "NA"
    return rows


def _csv(rows, folder):
    text = "Export of events\n" + _with_a_late_surprise(rows).to_csv(index=False)
    (path := folder / "log.csv").write_text(text.replace(",buy,800\n", ",buy,800\n\n") + "\n\n")
    return path


def _dates(rows, folder):
    """The first pieces could as well have the month first."""
    rows = rows.sort_values("timestamp").assign(timestamp=lambda r: r["timestamp"] - 10 * 86_400)
    written = pd.to_datetime(rows["timestamp"], unit="s")
    columns = {"date": written.dt.strftime("%d/%m/%Y"), "time": written.dt.strftime("%H:%M")}
    rows.drop(columns="timestamp").assign(**columns).to_csv(folder / "log.csv.gz", index=False)
    return folder / "log.csv.gz"


def _json(rows, folder):
    records = rows.to_dict("records")
    records[700]["note"] = "late key"
    (path := folder / "log.jsonl").write_text("\n".join(map(json.dumps, records)) + "\n\n\n")
    return path


def _parts(rows, folder):
    rows = rows.assign(timestamp=pd.to_datetime(rows["timestamp"] * 10**9 + 1, utc=True))
    rows["wait"], rows["tags"] = pd.to_timedelta(rows["place"]), [["a"]] * len(rows)
    for day, part in enumerate([rows[:400], rows[:0], rows[400:].astype({"item_id": str})]):
        (folder / "log" / f"day={day}").mkdir(parents=True)
        part.to_parquet(folder / "log" / f"day={day}" / "part.parquet", index=False)
    return folder / "log"


@pytest.mark.parametrize("write", [_csv, _dates, _json, _parts])
def test_files_read_in_pieces_as_they_do_whole(write, tmp_path):
    assert_same(*map(of_log, both(write(messy_frame(1), tmp_path))))


def test_invalid_rows_are_named_and_counted_alike(tmp_path):
    rows = messy_frame(2).astype(str)
    rows.loc[[700, 300], "timestamp"], rows.loc[[700, 850], "user_id"] = "soon", ""
    (path := tmp_path / "log.csv").write_text(rows.to_csv(index=False) + "1,2,3,4,5,6,surplus\n")
    on_disk, in_memory = both(path, invalid="drop")
    assert_same({"dropped": on_disk.dropped}, {"dropped": in_memory.dropped})
    assert on_disk.ledger["rows"].tolist() == [1, 2, 1, 897]
    rows.to_csv(path, index=False)
    with pytest.raises(sl.DataError, match=r"user id in 2 of 900 rows, first in data row 701 "):
        sl.read(path, memory_budget="1GB")


@pytest.mark.parametrize(
    ("filters", "splitter", "options"),
    [
        ({"min_user": 5, "min_item": 9, "drop_consecutive": True}, sl.global_time_split, {}),
        ({"session_gap": "9h", "min_user": 2}, sl.leave_one_out, {"drop_cold_items": True}),
        ({"event_types": "view", "min_rating": 2, "ties": "shuffle"}, sl.random_split, {}),
        (
            {"sample_users": 30, "order": "rating", "drop_repeats": True},
            sl.global_time_split,
            {"validation": "user", "target": "random", "cutoff": "2020-09-28"},
        ),
    ],
)
def test_filters_splits_and_audits(filters, splitter, options):
    logs = [sl.preprocess(log, **filters) for log in both(messy_frame(3))]
    assert_same(*({"dropped": log.dropped} | of_log(log) for log in logs))
    splits = [splitter(log, **options) for log in logs]
    assert_same(*({"hash": s.fingerprint} | of_split(s, "validation") for s in splits))


@pytest.mark.parametrize(
    ("widget", "controls"),
    [
        ("DatasetProfiler", {"selection": ("2020-09-15", "2020-09-30")}),
        ("CollisionViewer", {"worst_first": True, "clock": "day", "selected_user": 7}),
        ("SplitComparer", {"cold_by": "entity", "tab": "rows", "page": 3}),
    ],
)
def test_widgets(widget, controls):
    widgets = [getattr(sl, widget)(log, **controls) for log in both(messy_frame(4))]
    assert_same(*map(of_widget, widgets))
    shown = [getattr(each, f"_{each.tab}_panel") for each in widgets]
    assert shown[0] == shown[1] != "null"


def test_the_command_line_saves_a_split_and_a_report(tmp_path, capsys):
    messy_frame(5).to_csv(path := tmp_path / "log.csv", index=False)
    flags = [str(path), "--memory-budget", "1GB", "--min-user", "3"]
    assert main(["split", flags[0], str(tmp_path / "split"), *flags[1:]]) == 0
    clean = sl.preprocess(path, min_user=3)
    saved, wanted = sl.read_split(tmp_path / "split"), sl.global_time_split(clean)
    assert_same({"train": saved.train.to_pandas()}, {"train": wanted.train.to_pandas()})
    assert saved.fingerprint == wanted.fingerprint
    assert main(["audit", *flags, "--output", str(tmp_path / "audit.json")]) == 0
    stored = sl.read_report(tmp_path / "audit.json")._facts["log"]
    assert stored["fingerprint"] == sl.report(clean)._facts["log"]["fingerprint"]


def test_approximate_values_state_their_bounds(monkeypatch):
    rows = messy_frame(6, 3_000)
    rows["timestamp"] += np.random.default_rng(0).integers(30_000, size=len(rows))
    monkeypatch.setattr(base, "MOST_VALUES", 200)
    for audited in (sl.profile, lambda log: sl.audit_split(sl.leave_one_out(log))):
        rounded, exact = map(audited, both(rows))
        bounds = rounded.error_bounds
        assert bounds.keys() & {"gap_median", "gap_ks"}
        assert exact.error_bounds == {}
        known = graded(exact)["metrics"].dropna()
        errors = (graded(rounded)["metrics"][known.index] - known).abs()
        assert errors.any()
        assert (errors <= pd.Series(bounds).reindex(errors.index, fill_value=0) * (1 + 1e-9)).all()
        assert " ± " in repr(rounded)
        assert rounded.to_pandas()["error_bound"].any()


def test_progress_is_reported(monkeypatch):
    monkeypatch.setattr(progress, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(progress, "SECONDS_BETWEEN", 0)
    heard = []
    with progress.listening(lambda text, _: heard.append(text)):
        sl.global_time_split(sl.read(messy_frame(7), memory_budget="1GB")).fingerprint  # noqa: B018
    for words in ("Reading log: 900 rows", "shard 2 of"):
        assert any(words in text for text in heard)


@pytest.mark.parametrize("step", ["sharding.rows_by_group", "sharding.decode", "sharding._report"])
def test_an_interrupt_leaves_no_file(step, scratch, tmp_path):
    messy_frame(8).to_csv(path := tmp_path / "log.csv", index=False)
    failing = patch(f"splitlight_widgets.reading.large.{step}", side_effect=KeyboardInterrupt)
    with failing, pytest.raises(KeyboardInterrupt) as held:
        sl.read(path, memory_budget="1GB")
    assert held.traceback
    assert left_in(scratch) == []


def test_an_interrupt_inside_duckdb_is_a_keyboard_interrupt():
    # With a second thread, DuckDB may not look for signals until the query has ended.
    with pytest.raises(KeyboardInterrupt), database.connect(threads=1) as db:  # noqa: PT012
        threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
        db.sql("SELECT sum(hash(range)) FROM range(1_000_000_000)").fetchall()


def test_files_have_no_name_and_go_with_the_log(scratch):
    split = sl.leave_one_out(sl.read(messy_frame(9), memory_budget="1GB"))
    assert sl.audit_split(split).metrics["targets"]
    assert left_in(scratch)
    assert list(scratch.iterdir()) == []
    del split
    gc.collect()
    assert left_in(scratch) == []


@pytest.mark.parametrize("name", ["log.csv", "log.parquet", "log.json", None])
def test_a_log_that_will_not_fit_is_refused_with_the_way_out(name, tmp_path, monkeypatch):
    source = rows = messy_frame(0)
    if name:
        source = tmp_path / name
        extra = {"orient": "records", "lines": True} if name == "log.json" else {}
        getattr(rows, f"to_{source.suffix[1:]}")(source, index=False, **extra)
    monkeypatch.setattr(budget, "_SURELY_FREE", 0)
    monkeypatch.setattr(budget, "available", lambda: 10_000)
    with pytest.raises(sl.DataError, match=r"does not fit in memory.*memory_budget='4GB'"):
        sl.read(source)


def test_what_a_budget_cannot_do_says_so(monkeypatch, tmp_path):
    rows = messy_frame(0)
    for size in ("4", "lots", 4, "100MB", True):
        with pytest.raises(sl.DataError, match="Write it like '4GB'"):
            sl.read(rows, memory_budget=size)
    log = sl.read(rows, memory_budget="1.5 GiB")
    with pytest.raises(sl.DataError, match=r"sl.read\(log.to_pandas\(\)\)"):
        sl.ShuffleExperiment(log, model="markov")
    with pytest.raises(sl.DataError, match="in memory"):
        sl.leave_one_out(log).save(tmp_path / "split", layout="recbole")
    assert not (tmp_path / "split").exists()
    monkeypatch.setattr(budget, "_WORKING_BYTES_PER_ROW", 10**7)
    with pytest.raises(sl.DataError, match=r"belong to one user.*Raise memory_budget="):
        sl.read(rows, memory_budget="1GB")
