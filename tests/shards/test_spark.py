"""A real Spark on loopback gives what memory gives.

``SPLITLIGHT_SPARK_MASTER='local-cluster[2,1,1024]'`` runs these with separate executor processes.
"""

import os
import pickle
import sys

import pandas as pd
import pytest
from comparing import assert_same, graded, messy_frame, of_log, of_split, of_widget

import splitlight_widgets as sl
from splitlight_widgets.audit.change.storing import stored
from splitlight_widgets.reading.large import spark_reading
from splitlight_widgets.shards import spark as on_spark
from splitlight_widgets.splits import sampling

pytestmark = [pytest.mark.spark, pytest.mark.xdist_group("spark")]

ROWS = messy_frame(0).assign(item_id=lambda rows: "item " + rows["item_id"].astype(str))


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    from pyspark.sql import SparkSession

    settings = {
        "spark.master": os.environ.get("SPLITLIGHT_SPARK_MASTER", "local[2]"),
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",  # these runs are short
        "spark.sql.codegen.wholeStage": "false",
        "spark.local.dir": str(tmp_path_factory.mktemp("spark")),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.session.timeZone": "Asia/Tokyo",
    }
    with pytest.MonkeyPatch.context() as changes:
        changes.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        changes.setenv("PYSPARK_PYTHON", sys.executable)
        changes.setattr(spark_reading, "MOST_SHARD_ROWS", 450)
        session = SparkSession.builder.config(map=settings).getOrCreate()
        yield session
        session.stop()


@pytest.fixture(scope="module")
def logs(spark):
    table = spark.createDataFrame(ROWS.sample(frac=1, random_state=0)).repartition(3)
    log = sl.read(table, order="place")
    assert len(log._shards) > 1
    return log, sl.read(ROWS, order="place")


def test_profile(logs):
    assert_same(*map(of_log, logs))


def test_a_comparison_with_the_past(logs):
    earlier = sl.profile(ROWS[ROWS["timestamp"] < 1_601_200_000][20:])
    ours, theirs = (sl.profile(log, against=earlier) for log in logs)
    assert "past_changed" in [finding.name for finding in ours.new_findings]
    assert_same(*({"new": p.new_findings, "changes": p.changes} for p in (ours, theirs)))
    assert stored(ours._record) == stored(theirs._record)


def test_filters_splits_and_audits(logs):
    clean = [sl.preprocess(log, min_user=5, min_item=5, drop_consecutive=True) for log in logs]
    assert_same(*(of_split(sl.global_time_split(log, drop_cold_items=True)) for log in clean))
    assert_same(*({"dropped": log.dropped} for log in clean))


@pytest.mark.parametrize(
    ("widget", "controls"),
    [
        (sl.DatasetProfiler, {"selection": ("2020-09-15", "2020-09-30")}),
        (sl.CollisionViewer, {"worst_first": True, "selected_user": 7}),
        (lambda log: sl.SplitComparer(sl.leave_one_out(log), cold_by="entity", tab="rows"), {}),
    ],
    ids=["profiler", "collisions", "comparer"],
)
def test_widgets(logs, widget, controls):
    assert_same(*(of_widget(widget(log, **controls)) for log in logs))


def test_any_partitioning_and_time_zone_give_the_same_rows(spark, monkeypatch):
    rows = ROWS.assign(timestamp=pd.to_datetime(ROWS["timestamp"], unit="s", utc=True))
    rows.loc[5, "item_id"] = ""
    monkeypatch.setattr(spark_reading, "MOST_SHARD_ROWS", 150)
    table = spark.createDataFrame(rows).repartition(4, "event")
    logs = [sl.read(source, order="place", invalid="drop") for source in (table, rows)]
    assert_same(*({"rows": log.to_pandas(), "ledger": log.ledger} for log in logs))
    with pytest.raises(sl.DataError, match="has no rows"):
        sl.read(table.limit(0))


def test_without_order_what_depends_on_it_is_left_out(spark):
    log = sl.read(spark.createDataFrame(ROWS))
    assert "Tie order is undefined" in repr(log)
    for audited in (sl.profile, lambda log: sl.audit_split(sl.leave_one_out(log))):
        result = audited(log)
        ours = graded(result)["metrics"]
        orders = (ROWS.sample(frac=1, random_state=seed) for seed in range(8))
        others = pd.DataFrame(dict(audited(rows).metrics) for rows in orders)
        assert ours[others.nunique() > 1].isna().all()
        assert (others[ours.dropna().index] == ours.dropna()).all(axis=None)
        assert 0 < ours.isna().sum() < len(ours) / 2
        assert "Left out: " in repr(result)
    with pytest.raises(sl.DataError, match="depends on the order"):
        sl.preprocess(log, drop_consecutive=True)
    assert "equal times are in no defined order" in sl.report(log).methods
    settled = sl.preprocess(log, order="place")
    assert sl.profile(settled).metrics["rules_2"] == sl.profile(ROWS).metrics["rules_2"]


def test_the_driver_receives_summaries_not_rows(spark, monkeypatch):
    received, collected = [], on_spark._collected

    def watched(frame):
        found = list(collected(frame))
        received.append(len(pickle.dumps(found)))
        return found

    size = 400_000
    table = spark.range(size, numPartitions=2).selectExpr(
        "id div 4 as user", "pmod(hash(id), 50) as item", "1600000000 + id % 999 as time", "id"
    )
    monkeypatch.setattr(spark_reading, "MOST_SHARD_ROWS", size // 2)
    log = sl.read(table, order="id")
    monkeypatch.setattr(on_spark, "_collected", watched)
    assert sl.profile(log).metrics["rules_3"] == 0
    assert sl.audit_split(sl.leave_one_out(log)).metrics["cold_users"] == 0
    assert 0 < max(received) < size / 20


def test_an_untimed_shop_and_list_columns(spark):
    rows = ROWS.drop(columns="timestamp").assign(basket=ROWS["place"] // 50)
    table = spark.createDataFrame(rows).repartition(2)
    with pytest.raises(sl.DataError, match="Pass order='place'"):
        sl.read(table)
    with pytest.raises(sl.DataError, match=r"no times.* order="):
        sl.read(table, time=False)
    logs = [sl.read(source, order="place") for source in (table, rows)]
    splits = [sl.leave_one_out(log, hold_out="basket", target_events="buy") for log in logs]
    ours, theirs = (
        [sl.audit_split(s).per_row, sl.profile(s.train).metrics["baskets"]] for s in splits
    )
    assert_same(*({"rows": rows, "baskets": count} for rows, count in (ours, theirs)))
    lists = spark.sql("select 1 as user, array(5, 6) as items, array(1600000009, 1600000001) as ts")
    assert sl.read(lists).to_pandas()["item_id"].tolist() == [6, 5]


def test_a_profile_and_an_audit_take_few_passes(spark, monkeypatch):
    # Over two years, the search for stray dates takes a pass before that for implausible ones.
    rows = ROWS.assign(timestamp=10**9 + 100 * (ROWS["timestamp"] - ROWS["timestamp"].min()))
    logs = [sl.read(source, order="place") for source in (spark.createDataFrame(rows), rows)]
    log, in_memory = (sl.preprocess(each, min_user=2) for each in logs)
    jobs, collected = [], on_spark._collected
    monkeypatch.setattr(on_spark, "_collected", lambda frame: jobs.append(1) or collected(frame))
    for splitter in (sl.global_time_split, sl.leave_one_out):
        split = splitter(log)
        jobs.clear()
        assert repr(sl.audit_split(split)) == repr(sl.audit_split(splitter(in_memory)))
        assert len(jobs) == 2
    jobs.clear()
    assert repr(sl.profile(log))
    assert 0 < len(jobs) <= 4


def test_spark_3_gets_a_message():
    old = type("DataFrame", (), {"__module__": "pyspark.sql.dataframe", "mapInArrow": None})
    with pytest.raises(sl.DataError, match=r"needs PySpark 4\.0"):
        sl.read(old())


def test_a_table_of_lists_scores_as_in_memory(spark, logs, monkeypatch):
    monkeypatch.setattr(sampling, "MOST_EVENTS", len(ROWS) // 2)
    splits = [sl.leave_one_out(log) for log in logs]
    lists = sl.evaluate(sl.leave_one_out(sl.read(ROWS, order="place")), baselines=["markov"])
    rows = lists.lists("markov").drop(columns="query_id")
    sources = spark.createDataFrame(rows).repartition(2), rows
    found = [
        sl.evaluate(s, {"a": each}, baselines=[]) for s, each in zip(splits, sources, strict=True)
    ]
    assert "sample" in " ".join(found[0].notes)
    for table in (lambda each: each.summary, lambda each: each.by("flags")):
        pd.testing.assert_frame_equal(*map(table, found))
