from collections import Counter
from datetime import timedelta

import naive
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from logs import START, events, frame, tuples

import splitlight_widgets as sl

SHOP = pd.DataFrame(
    {
        "user": [1, 1, 1, 1, 1, 1],
        "item": [1, 2, 2, 3, 1, 4],
        "time": [START + second for second in (0, 1, 1, 1, 5, 9)],
        "rating": [5, 4, 4, None, 2, 5],
        "event_type": ["buy", "view", "view", "cart", "buy", "view"],
        "step": [0, 3, 2, 1, 0, 0],
    }
)


@given(events(), st.integers(1, 4), st.integers(1, 4), st.booleans())
def test_the_k_core_matches_its_definition(rows, min_user, min_item, drop_consecutive):
    options = {"min_user": min_user, "min_item": min_item, "drop_consecutive": drop_consecutive}
    if wanted := naive.preprocess(rows, **options):
        clean = sl.preprocess(frame(rows), **options)
        assert tuples(clean) == wanted
        assert clean.ledger["rows"].sum() == len(rows)
        assert set(clean.dropped.get("row", [])) == {e[3] for e in set(rows) - set(wanted)}
    else:
        with pytest.raises(sl.DataError, match="No event is left"):
            sl.preprocess(frame(rows), **options)


def test_a_single_pass_may_leave_users_under_the_minimum():
    rows = [(user, item, START) for user, item in ["ax", "ay", "bx", "by", "cx", "cz"]]
    sizes = [
        len(sl.preprocess(frame(rows), min_user=2, min_item=2, iterate=i)) for i in (False, True)
    ]
    assert sizes == [5, 4]


@pytest.mark.parametrize(
    ("options", "items", "dropped"),
    [
        ({"drop_duplicates": True}, [1, 2, 3, 1, 4], {"duplicate row": 1}),
        ({"drop_repeats": True}, [1, 2, 3, 4], {"repeat": 2}),
        ({"min_rating": 4}, [1, 2, 2, 4], {"no rating": 1, "rating under 4": 1}),
        ({"event_types": "buy"}, [1, 1], {"other event type": 4}),
        ({"event_types": [0], "event_column": "step"}, [1, 1, 4], {"other event type": 3}),
        (
            {"start": START + 1, "end": "2020-09-13 12:26:49"},
            [2, 2, 3, 1],
            {"before the start date": 1, "at or after the end date": 1},
        ),
        ({"event_types": {"buy", "cart"}}, [1, 3, 1], {"other event type": 3}),
        ({"end": "2021"}, [1, 2, 2, 3, 1, 4], {}),
        ({"order": "step"}, [1, 3, 2, 2, 1, 4], {}),
    ],
)
def test_filters(options, items, dropped):
    clean = sl.preprocess(SHOP, **options)
    assert clean.to_pandas()["item_id"].tolist() == items
    assert Counter(clean.dropped["reason"]) == dropped


@given(events(), st.integers(0, 9))
def test_shuffling_moves_events_only_inside_their_tie(rows, seed):
    shuffled = tuples(sl.preprocess(frame(rows), ties="shuffle", seed=seed))
    assert naive.ordered(shuffled) == naive.ordered(rows)
    assert [(e[0], e[2]) for e in shuffled] == [(e[0], e[2]) for e in naive.ordered(rows)]


def test_a_shuffle_is_seeded_uniform_and_removes_the_tie_order(sample):
    def shuffled(log, seed=0):
        return sl.preprocess(log, ties="shuffle", seed=seed)

    assert tuples(shuffled(sample)) == tuples(shuffled(sample)) != tuples(shuffled(sample, 1))
    assert "tie_order" not in {finding.name for finding in sl.profile(shuffled(sample)).findings}
    triples = shuffled(
        frame([(user, item, START + user) for user in range(6_000) for item in range(3)])
    )
    orders = triples.to_pandas().groupby("user_id")["item_id"].agg(tuple).value_counts()
    assert orders.tolist() == pytest.approx([1_000] * 6, rel=0.1)


@given(events(), st.sampled_from([0, 1, 20_000, 100_000]))
def test_sessions_are_cut_at_longer_gaps(rows, gap):
    sessions = naive.histories(tuples(sl.preprocess(frame(rows), session_gap=gap))).values()
    wanted = []
    for history in naive.histories(rows).values():
        for event, wait in zip(history, [gap + 1, *naive.gaps_of(history)], strict=True):
            wanted += [[]] if wait > gap else []
            wanted[-1].append(event)
    assert [[(e[4], *e[1:4]) for e in session] for session in sessions] == wanted


@pytest.mark.parametrize("gap", [4, "4", "4s", timedelta(seconds=4), 3.5])
def test_session_gaps_in_any_form(gap):
    users = sl.preprocess(SHOP, session_gap=gap).to_pandas()["user_id"].nunique()
    assert users == (3 if gap == 3.5 else 1)


def test_sampling_keeps_whole_histories(sample):
    whole = sl.profile(sample).per_user["events"]
    tenth, some = (
        sl.profile(sl.preprocess(sample, sample_users=n)).per_user["events"] for n in (0.1, 20)
    )
    assert (len(tenth), len(some)) == (len(whole) // 10, 20)
    assert tenth.equals(whole[tenth.index])
    assert not some.equals(
        sl.profile(sl.preprocess(sample, sample_users=20, seed=1)).per_user["events"]
    )


def test_rows_dropped_on_reading_stay_in_the_ledger():
    log = sl.read(SHOP.assign(user=[1, None, 1, 1, 1, 1]), invalid="drop")
    split = sl.leave_one_out(sl.preprocess(log, min_rating=3))
    assert split.ledger["rows"].sum() == len(SHOP)
    first = split.dropped.iloc[0]
    assert first[["step", "reason", "data_row"]].tolist() == ["read", "missing user id", 2]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"event_types": ["bye"]}, "holds 'view', 'buy', 'cart'"),
        ({"order": "rank"}, "'event_type', 'step'"),
        ({"order": "rating"}, "missing in 1 rows"),
        ({"order": "step", "ties": "shuffle"}, "only one"),
        ({"session_gap": "a while"}, "not a duration"),
        ({"sample_users": 1.5}, "between 0 and 1"),
        ({"min_rating": 9}, "Loosen min_rating="),
        ({"min_user": -1}, "whole number"),
    ],
)
def test_bad_options(options, words):
    with pytest.raises(sl.DataError, match=words):
        sl.preprocess(SHOP, **options)


VIEW_THEN_BUY = pd.DataFrame(
    {
        "user_id": 1,
        "item_id": [5, 5, 5, 5, 5, 6],
        "timestamp": [START + second for second in (0, 10, 20, 20, 20, 90)],
        "event_type": ["view", "view", "cart", "buy", "buy", "view"],
    }
)


@pytest.mark.parametrize("name", ["event_type", "eventType", "behavior", "kind"])
def test_an_event_of_another_type_is_no_repeat_and_no_duplicate(name):
    rows = VIEW_THEN_BUY.rename(columns={"event_type": name})
    named = {"event_column": name} if name == "kind" else {}

    def left(**options):
        return sl.preprocess(rows, **named | options).to_pandas()[name].tolist()

    assert left(drop_consecutive=True) == ["view", "cart", "buy", "view"]
    assert left(drop_duplicates=True) == ["view", "view", "cart", "buy", "view"]
    assert left(drop_consecutive=True, event_column=False) == ["view", "view"]


def test_following_the_advice_on_deskdrop_keeps_its_likes(data):
    log = sl.read(data / "deskdrop/events.csv.gz", user="personId", item="contentId")
    advice = {finding.name: finding.advice for finding in sl.profile(log).findings}
    for name in ("consecutive_repeat_rate", "duplicate_rows"):
        assert "those that differ only in eventType" in advice[name]
    rows = log.to_pandas()
    event = rows[["user_id", "item_id", "eventType"]]
    wanted = rows[(event != event.shift()).any(axis=1)].reset_index(drop=True)
    assert sl.preprocess(log, drop_consecutive=True).to_pandas().equals(wanted)
    assert (wanted["eventType"] == "LIKE").sum() == 5_695  # of 5,745; the rest follow a like
    views = sl.preprocess(log, event_types="VIEW", drop_consecutive=True, drop_duplicates=True)
    assert not {"consecutive_repeat_rate", "duplicate_rows"} & {
        finding.name for finding in sl.profile(views).findings
    }


@pytest.mark.parametrize("codes", [[1, 1, 2, 3, 3, 1], [1, 1, 2, None, 3, 1], list("112331")])
@pytest.mark.parametrize("wanted", [1, "1", ["1"], [1.0]])
def test_event_codes_match_however_they_are_written(codes, wanted):
    assert len(sl.preprocess(VIEW_THEN_BUY.assign(event_type=codes), event_types=wanted)) == 3
