"""Event types, sessions and baskets: in the profile, the splitters and the audit."""

import random
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from comparing import assert_same, of_log, of_split
from hypothesis import given
from hypothesis import strategies as st
from logs import START, SUBSETS, raised, shards_of

import splitlight_widgets as sl

CHOICES = {
    "hold_out": st.sampled_from(["event", "basket"]),
    "types": st.sampled_from([None, ["buy"]]),
}


def shop(seed, size=120):
    """Baskets that tie, overlap and are sometimes missing."""
    pick = random.Random(seed).randrange
    times = sorted(pick(30) for _ in range(size))
    return pd.DataFrame(
        {
            "user_id": [pick(8) for _ in times],
            "item_id": [pick(12) for _ in times],
            "timestamp": [START + time for time in times],
            "event": ["buy", *(("view", "buy")[pick(2)] for _ in times[1:])],
            "basket": [None if not pick(9) else f"b{(time + pick(3)) // 5}" for time in times],
            "row": range(size),
        }
    )


def rows_of(split):
    return {s: set(getattr(split, s).to_pandas()["row"]) for s in SUBSETS}


def unit_of(event, hold_out):
    return event.basket if hold_out == "basket" and pd.notna(event.basket) else event.row


def plain_last(history, hold_out, types):
    """A history's input and targets."""
    eligible = [event for event in history if types is None or event.event in types]
    if not eligible:
        return history, []
    unit = unit_of(eligible[-1], hold_out)
    targets = [event for event in eligible if unit_of(event, hold_out) == unit]
    key = (lambda e: e.row) if hold_out == "event" else (lambda e: e.timestamp)
    rest = (event for event in history if unit_of(event, hold_out) != unit)
    return [event for event in rest if key(event) <= key(targets[0])], targets


@given(seed=st.integers(0, 10**6), **CHOICES)
def test_leave_one_out_equals_a_plain_version(seed, hold_out, types):
    rows, wanted = shop(seed), {subset: set() for subset in SUBSETS}
    for _, history in rows.groupby("user_id"):
        left = list(history.itertuples())
        for stage in ("test", "validation"):
            left, targets = plain_last(left, hold_out, types)
            if left and targets:
                wanted[f"{stage}_input"] |= {event.row for event in left}
                wanted[f"{stage}_target"] |= {event.row for event in targets}
        wanted["train"] |= {event.row for event in left}
    with shards_of(30):
        split = sl.leave_one_out(rows, hold_out=hold_out, target_events=types)
    assert rows_of(split) == wanted
    assert split.ledger["rows"].sum() == len(rows)
    assert "cutoff" not in " ".join(split.ledger["outcome"])


@given(
    seed=st.integers(0, 10**6),
    target=st.sampled_from(["last", "first", "random", "all"]),
    validation=st.sampled_from(["time", "user", "last"]),
    **CHOICES,
)
def test_a_global_split_keeps_units_whole_and_leaks_nothing(
    seed, hold_out, types, target, validation
):
    rows = shop(seed)
    options = {"hold_out": hold_out, "target_events": types, "validation": validation}
    split = sl.global_time_split(rows, quantile=0.6, target=target, **options)
    assert split.ledger["rows"].sum() == len(rows)
    assert sl.audit_split(split).metrics["leaked_target_share"] == 0
    for stage in ("test", "validation"):
        audit = sl.audit_split(split, stage)
        assert not raised(audit).keys() & {"input_after_target", "target_in_input", "stage_overlap"}
        assert types is None or set(audit.per_row["event"]) <= set(types)
        if hold_out == "basket":
            # A small log can leave validation without targets, and only then is the share NaN.
            wanted = 0 if len(audit.per_row) else np.nan
            assert audit.metrics["split_basket_share"] == pytest.approx(wanted, nan_ok=True)
    chosen = {(e.user_id, unit_of(e, hold_out)) for e in split.test_target.to_pandas().itertuples()}
    whole = [e for e in rows.itertuples() if (e.user_id, unit_of(e, hold_out)) in chosen]
    assert {e.row for e in whole if types is None or e.event in types} == rows_of(split)[
        "test_target"
    ]
    assert target == "all" or len(chosen) == split.test_target.to_pandas()["user_id"].nunique()


@given(st.integers(0, 10**6))
def test_the_metrics_equal_plain_ones(seed):
    rows = shop(seed)
    with shards_of(30):
        log = sl.read(rows)
        metrics, split = sl.profile(log).metrics, sl.random_split(log, test_share=0.3)
    sizes = rows.groupby(["user_id", "basket"]).size()
    assert (metrics["baskets"], metrics["event_types"]) == (len(sizes), 2)
    assert metrics["basket_size_mean"] == pytest.approx(sizes.mean())
    inside = rows.dropna().duplicated(["user_id", "timestamp", "basket"]).sum()
    ties = rows.duplicated(["user_id", "timestamp"]).sum()
    assert metrics["basket_tie_share"] == pytest.approx(inside / ties)
    by_user = rows.groupby("user_id")["item_id"]
    steps = np.array([b - a for _, items in by_user for a, b in pairwise(items) if a != b])
    assert metrics["ascending_share"] == pytest.approx((steps > 0).mean())
    assert metrics["next_id_share"] == pytest.approx((steps == 1).mean())

    audit, inputs = sl.audit_split(split), split.test_input.to_pandas()
    known = set(map(tuple, inputs.dropna()[["user_id", "basket"]].to_numpy()))
    last, targets = inputs.groupby("user_id")["item_id"].last(), list(audit.per_row.itertuples())
    assert [(t.user_id, t.basket) in known for t in targets] == [t.split_basket for t in targets]
    next_ids = [last.get(t.user_id) == t.item_id - 1 for t in targets]
    assert audit.metrics["next_id_target_share"] == pytest.approx(np.mean(next_ids))


def test_the_advice_works_on_disk_and_survives_saving(tmp_path):
    rows = shop(0, 900).rename(columns={"basket": "trip", "event": "what"})
    logs = [sl.read(rows, basket="trip", event="what", memory_budget=b) for b in ("1GB", None)]
    assert_same(*map(of_log, logs))
    faults = {"split_basket_share", "mixed_target_types"}
    assert faults <= raised(sl.audit_split(sl.leave_one_out(logs[1]))).keys()
    splits = [sl.leave_one_out(log, hold_out="basket", target_events="buy") for log in logs]
    assert not faults & raised(sl.audit_split(splits[1])).keys()
    back = sl.read_split(splits[0].save(tmp_path))
    for other in (splits[0], back):
        assert_same(of_split(other), of_split(splits[1]))
    assert back.recipe.endswith("hold_out='basket', target_events=['buy'])")
    assert "last basket with type buy is the test target" in sl.report(logs[1], back).methods


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"hold_out": "session"}, r"sl\.read\(session=\)"),
        ({"hold_out": "order"}, "not known"),
        ({"target_events": ["like"]}, "holds '(view|buy)', '(view|buy)'"),
        ({"hold_out": "basket", "target": "successive"}, "Choose target='all'"),
    ],
)
def test_what_cannot_be_held_out(options, words):
    with pytest.raises(sl.DataError, match=words):
        sl.global_time_split(shop(0), **options)


def test_a_basket_is_one_however_its_parts_write_it():
    train = pd.DataFrame({"user": 1, "item": [1, 2], "time": START, "basket": ["C7", "7"]})
    split = sl.Split(train=train, test_target=train[1:].assign(item=3, basket=7))
    assert sl.audit_split(split).metrics["split_basket_share"] == 1


def test_a_crawler_is_found_and_the_advice_removes_it(sample):
    rows = sample.to_pandas()
    assert not raised(sl.profile(rows)).keys() & {"dominant_user", "id_order"}
    crawled = pd.concat([rows, rows[::10].assign(user_id=-1)])
    assert "dominant_user" in raised(sl.profile(crawled))
    clean = sl.preprocess(crawled, max_user=1_000)
    assert clean.to_pandas().equals(rows)
    assert clean.ledger["outcome"].tolist() == ["user over 1000 events", "kept"]


def test_real_shops(data):
    log = sl.read(data / "deskdrop/events.csv.gz")
    metrics = sl.profile(log).metrics
    assert [metrics[n] for n in ("users", "items", "event_types")] == [1_895, 2_987, 5]
    assert metrics["sessions"] == 28_740
    log = sl.read(data / "online-retail/transactions.csv.gz", invalid="drop")
    profile = sl.profile(log)
    assert (profile.metrics["baskets"], profile.findings[0].name) == (22_190, "basket_ties")
    events, baskets = (
        sl.audit_split(sl.leave_one_out(log, hold_out=u)) for u in ("event", "basket")
    )
    # Of all customers. Those with a single event have no input, and so no target.
    assert round(len(events.rows("split_basket_share")) / 4_372, 4) == 0.8673
    assert baskets.metrics["split_basket_share"] == 0


@pytest.mark.parametrize("name", ["ml-1m/ratings.dat.gz", "ml-latest-small/ratings.csv"])
def test_no_false_alarm_on_real_logs(real, name):
    new = {"dominant_user", "id_order", "rounded_ids", "implausible_time"}
    for result in (sl.profile(real(name)), sl.audit_split(sl.leave_one_out(real(name)))):
        assert not raised(result).keys() & new
