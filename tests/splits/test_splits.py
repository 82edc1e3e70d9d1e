import re
from collections import Counter
from datetime import date
from functools import partial

import naive
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from logs import START, events, frame, parts, to_log, tuples

import splitlight_widgets as sl
from splitlight_widgets.splits.cutoffs.sweep import Sweep

quantiles = st.sampled_from([0.29, 0.5, 0.9])
flags = st.booleans()


@given(events(), flags, flags)
def test_leave_one_out_matches_its_definition(rows, items, users):
    split = sl.leave_one_out(frame(rows), drop_cold_items=items, drop_cold_users=users)
    assert parts(split) == naive.leave_one_out(rows, items, users)
    assert split.ledger["rows"].sum() == len(rows)


@pytest.mark.parametrize("target", ["last", "first", "all", "successive"])
@given(events(), quantiles, st.sampled_from(["time", "last", None]), flags, flags)
def test_global_split_matches_its_definition(target, rows, quantile, validation, items, users):
    split = sl.global_time_split(
        frame(rows),
        quantile=quantile,
        validation=validation,
        target=target,
        drop_cold_items=items,
        drop_cold_users=users,
    )
    assert parts(split) == naive.global_time_split(rows, quantile, validation, target, items, users)
    used = {event for subset in parts(split).values() for event in subset}
    assert split.ledger.groupby("kept")["rows"].sum().get(False, 0) == len(rows) - len(used)


@given(events(), st.integers(0, 5))
def test_a_random_target_is_a_holdout_event_with_all_before_it_as_input(rows, seed):
    split, last = (
        parts(sl.global_time_split(frame(rows), quantile=0.5, target=rule, seed=seed))
        for rule in ("random", "last")
    )
    assert [e[0] for e in split["test_target"]] == [e[0] for e in last["test_target"]]
    holdout = naive.cut(rows, 0.5)[1][1]
    for target in split["test_target"]:
        history = naive.histories(rows)[target[0]]
        assert target in holdout
        assert naive.histories(split["test_input"])[target[0]] == history[: history.index(target)]


def test_seeds_repeat_and_differ(sample):
    def made(seed):
        return parts(sl.global_time_split(sample, target="random", validation="user", seed=seed))

    one, other = made(1), made(2)
    assert one == made(1)
    assert one["test_target"] != other["test_target"]
    assert one["validation_target"] != other["validation_target"]


def test_validation_by_user_moves_whole_histories_out_of_train(sample):
    split = parts(sl.global_time_split(sample, validation="user", validation_share=0.25))
    whole = naive.histories(tuples(sl.global_time_split(sample, validation=None).train))
    moved = naive.histories(split["validation_target"])
    assert len(moved) == pytest.approx(len(whole) / 4, abs=1)
    assert moved.keys() | naive.histories(split["train"]).keys() == whole.keys()
    assert not moved.keys() & naive.histories(split["train"]).keys()
    assert all(target[2] == whole[user][-1][2] for user, (target,) in moved.items())


@pytest.mark.parametrize(
    "cutoff", ["2020-09-13 12:26:42", "2020-09-13T14:26:42.5+02:00", START + 2]
)
def test_a_cutoff_date_keeps_events_at_it_in_train(cutoff):
    log = to_log([(1, n, START + n) for n in range(5)])
    split = sl.global_time_split(log, cutoff=cutoff, validation=None, target="all")
    assert (len(split.train), len(split.test_target)) == (3, 2)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"quantile": 90}, "between 0 and 1"),
        ({"quantile": 0.5, "cutoff": START}, "only one"),
        ({"cutoff": "2030-01-01"}, "leaves one side empty"),
        ({"cutoff": "03/04/2020"}, "not a date"),
        ({"target": "final"}, "'last'"),
        ({"validation": "user", "validation_cutoff": START}, "validation='time'"),
        ({"cutoff": START + 2, "validation_cutoff": START + 3}, "validation_cutoff="),
    ],
)
def test_bad_options(options, words):
    with pytest.raises(sl.DataError, match=words):
        sl.global_time_split(to_log([(1, n, START + n) for n in range(5)]), **options)


SPLITTERS = [
    sl.leave_one_out,
    sl.random_split,
    *(
        partial(sl.global_time_split, quantile=0.6, validation=validation, target=target)
        for validation in ("time", "user", "last", None)
        for target in ("last", "first", "random", "all", "successive")
    ),
]


@settings(max_examples=200)
@given(events(), st.sampled_from(SPLITTERS), flags, flags)
def test_every_splitter_conserves_rows_and_their_order(rows, splitter, items, users):
    split = splitter(frame(rows), drop_cold_items=items, drop_cold_users=users)
    subsets, dropped = parts(split), split.dropped
    used = {event[3] for subset in subsets.values() for event in subset}
    assert sorted([*used, *dropped.get("row", [])]) == list(range(len(rows)))
    ledger = split.ledger
    assert ledger["rows"].sum() == len(rows)
    assert Counter(dropped["reason"]) == dict(
        ledger[~ledger["kept"]][["outcome", "rows"]].to_numpy()
    )
    assert all(subset == naive.ordered(subset) for subset in subsets.values())
    assert not {*subsets["train"]} & {*subsets["validation_target"], *subsets["test_target"]}
    if isinstance(splitter, partial):
        cutoff = np.quantile([event[2] for event in rows], 0.6)
        seen = (subsets[name] for name in ("train", "validation_input", "validation_target"))
        assert all(event[2] <= cutoff for subset in seen for event in subset)
        assert all(event[2] > cutoff for event in subsets["test_target"])


def test_a_random_split_has_the_asked_shares_and_is_graded_as_leaking(sample):
    split = sl.random_split(sample, test_share=0.2, validation_share=0, seed=1)
    assert (len(split.test_target), len(split.validation_target)) == (round(0.2 * len(sample)), 0)
    assert (
        split.fingerprint != sl.random_split(sample, test_share=0.2, validation_share=0).fingerprint
    )
    assert {"leaked_target_share", "input_after_target"} <= {
        f.name for f in sl.audit_split(split).findings
    }


@pytest.mark.parametrize("splitter", SPLITTERS[::4])
def test_the_recipe_rebuilds_the_split(sample, splitter, tmp_path):
    sample.to_pandas().to_parquet(tmp_path / "it's.parquet")
    options = {
        "start": date(2022, 3, 1),
        "session_gap": "30D",
        "min_user": np.int64(3),
        "ties": "shuffle",
    }
    clean = sl.preprocess(sl.read(tmp_path / "it's.parquet", rating="rating"), **options)
    split = splitter(sl.leave_one_out(clean).train)
    names = {"sl": sl}
    exec(split.recipe, names)
    assert names["split"].fingerprint == split.fingerprint
    assert split.ledger["rows"].sum() == len(sample)


@given(events(), st.sampled_from(["time", "last", None]), st.sampled_from(["last", "all"]))
def test_the_sweep_gives_what_the_splits_give(rows, validation, target):
    log = to_log(rows)
    for row in Sweep(log, range(100, 1000, 170), validation).table(target).to_dict("records"):
        split = sl.global_time_split(
            log, quantile=row.pop("quantile"), validation=validation, target=target
        )
        audit = sl.audit_split(split)
        wanted = {**audit.metrics, "test_period": audit.subsets.loc["test_target", "timeframe"]}
        assert row == pytest.approx({name: wanted[name] for name in row}, nan_ok=True)


def test_the_suggested_cutoff_is_the_latest_that_meets_the_needs(sample):
    split = sl.suggest_split(
        sample, min_test_users=1_000, max_cold_item_share=0.2, max_test_period="120D"
    )
    audit = sl.audit_split(split)
    assert audit.metrics["target_users"] >= 1_000
    assert audit.metrics["cold_item_target_share"] <= 0.2
    assert audit.subsets.loc["test_target", "timeframe"] <= 120 * 86_400
    quantile = float(re.search(r"quantile=([\d.]+)", split.recipe)[1])
    assert len(sl.global_time_split(sample, quantile=quantile + 0.001).test_target) < 1_000


@pytest.mark.parametrize(
    ("needs", "words"),
    [
        ({"min_test_users": 10**6}, r"No cutoff meets min_test_users=1,000,000 \(at best 3,"),
        (
            {"min_test_users": 2_000, "max_test_period": "7D"},
            "no cutoff meets all.*max_test_period=7 d",
        ),
        ({"max_cold_item_share": 5}, "between 0 and 1"),
    ],
)
def test_needs_that_cannot_be_met_are_named(sample, needs, words):
    with pytest.raises(sl.DataError, match=words):
        sl.suggest_split(sample, **needs)
