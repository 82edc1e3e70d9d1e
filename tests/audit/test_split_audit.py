from functools import partial

import naive
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from logs import START, applying, events, frame, parts, shards_of

import splitlight_widgets as sl
from splitlight_widgets.audit import split_audit
from splitlight_widgets.audit.metric import Metric, Question


def make(rows, rule):
    if rule == "leave_one_out":
        return sl.leave_one_out(frame(rows))
    if rule == "at_random":
        return sl.random_split(frame(rows), test_share=0.3)
    return sl.global_time_split(frame(rows), quantile=0.6, target=rule)


@pytest.mark.parametrize(
    "rule", ["leave_one_out", "at_random", "last", "first", "random", "all", "successive"]
)
@given(events(), st.sampled_from(["test", "validation"]), st.sampled_from([5, 1_000]))
def test_every_metric_matches_its_definition(rule, rows, stage, shard_rows):
    with shards_of(shard_rows):
        split = make(rows, rule)
    wanted = naive.audit(parts(split), stage, rows, successive=rule == "successive")
    assert applying(sl.audit_split(split, stage)) == pytest.approx(wanted, nan_ok=True)


def test_flags_add_up_to_the_metrics(sample):
    with shards_of(5_000):
        audit = sl.audit_split(sl.global_time_split(sample.to_pandas(), target="all"))
    rows = audit.per_row
    assert rows["cold_item"].mean() == audit.metrics["cold_item_target_share"] > 0
    assert rows["seen"].mean() == audit.metrics["seen_target_share"] > 0
    assert (audit.per_user["cold_user"] > 0).sum() == audit.metrics["cold_users"] > 0
    assert (audit.per_item["cold_item"] > 0).sum() == audit.metrics["cold_items"]
    assert audit.subsets.loc["test_target", "last"] == rows["timestamp"].max()


def test_a_split_without_targets_is_a_warning_with_dashes():
    audit = sl.audit_split(sl.global_time_split(frame([(1, n, START) for n in range(5)])))
    assert audit.verdict == "warning"
    assert "leaked_target_share –" in " ".join(repr(audit).split())
    assert len(audit.per_row) == len(audit.per_user) == 0


def test_a_log_is_not_a_split(sample):
    with pytest.raises(sl.DataError, match="leave_one_out"):
        sl.audit_split(sample)


@given(events(), st.sampled_from([5, 1_000]))
def test_the_future_that_each_target_saw(rows, shard_rows):
    with shards_of(shard_rows):
        split = sl.random_split(frame(rows), test_share=0.3)
    flags = sl.audit_split(split).per_row
    subsets = parts(split)
    later = [
        [e[2] - t[2] for e in subsets["train"] if e[1] == t[1] and e[2] >= t[2]]
        for t in subsets["test_target"]
    ]
    assert flags["future_events"].tolist() == list(map(len, later))
    assert flags["future_seconds"].fillna(-1).tolist() == [max(each, default=-1) for each in later]


@pytest.mark.parametrize(
    "splitter",
    [sl.leave_one_out, partial(sl.global_time_split, target="first", drop_cold_items=True)],
)
def test_the_reshuffled_share_is_what_shuffling_really_changes(sample, splitter):
    log = sl.read(sample.to_pandas().assign(row=range(len(sample))))
    targets = splitter(log).test_target.to_pandas()["row"]
    shuffled = (sl.preprocess(log, ties="shuffle", seed=seed) for seed in range(10))
    changed = [
        1 - targets.isin(splitter(each).test_target.to_pandas()["row"]).mean() for each in shuffled
    ]
    expected = sl.audit_split(splitter(log)).metrics["reshuffled_target_share"]
    assert expected == pytest.approx(naive.mean(changed), abs=0.01)
    assert expected > 0.1


def test_references(sample):
    clean = sl.preprocess(sample, min_user=20, drop_consecutive=True)
    split = sl.global_time_split(clean)
    for name, log in {"raw": sample, "preprocessed": clean, "train": split.train}.items():
        audit = sl.audit_split(split, reference=name)
        assert audit.metrics == sl.audit_split(split, reference=log.to_pandas()).metrics
        assert audit.subset_shares.loc["train", "interactions"] == len(split.train) / len(log)


def test_subset_statistics_are_those_of_the_subsets_profile(sample):
    split = sl.global_time_split(sample, target="all")
    audit = sl.audit_split(split)
    for subset, row in audit.subsets.drop(columns=["first", "last"]).iterrows():
        metrics = sl.profile(getattr(split, subset)).metrics
        assert row.to_dict() == {name: metrics[name] for name in row.index}
    assert audit.overlaps.loc["test_target", "train"] == 0
    assert audit.overlaps.loc["train", "test_input"] > 0.9


def test_every_finding_has_its_rows(sample):
    audit = sl.audit_split(sl.leave_one_out(sample))
    assert all(len(audit.rows(finding.name)) for finding in audit.findings)
    for name in (
        "leaked_target_share",
        "tied_target_share",
        "seen_target_share",
        "cold_user_target_share",
    ):
        assert len(audit.rows(name)) / audit.metrics["targets"] == audit.metrics[name]
    assert (
        audit.rows("overlap_share_of_train")["timestamp"].min() >= audit.per_row["timestamp"].min()
    )
    assert audit.rows("target_in_input").empty
    with pytest.raises(sl.DataError, match="finding="):
        audit.rows("leak")


def test_a_metric_that_names_no_rows_is_refused(sample, monkeypatch):
    unplaced = Question("New", (Metric("new", "New", "count", "", lambda split: 1),))
    monkeypatch.setattr(split_audit, "SPLIT_QUESTIONS", (unplaced,))
    monkeypatch.setattr(split_audit, "resolve_limits", lambda _: {"new": None})
    with pytest.raises(sl.DataError, match="rows of new"):
        sl.audit_split(sl.leave_one_out(sample))


@pytest.mark.parametrize("unit", ["s", "ns"])
def test_the_future_is_counted_across_many_shards(sample, unit):
    rows = sample.to_pandas()
    rows["timestamp"] = rows["timestamp"].dt.as_unit(unit) + pd.to_timedelta(rows.index % 3, unit)
    with shards_of(5_000):
        split = sl.random_split(rows)
    train = dict(list(split.train.to_pandas().groupby("item_id")["timestamp"]))
    targets = split.test_target.to_pandas()[::20]
    wanted = [
        (train[row.item_id] >= row.timestamp).sum() if row.item_id in train else 0
        for row in targets.itertuples()
    ]
    assert sl.audit_split(split).per_row["future_events"][::20].tolist() == wanted
    assert max(wanted) > 500
