"""Lists as people have them, and what is found in them."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from logs import START, raised
from toy_models import walks

import splitlight_widgets as sl


@pytest.fixture(scope="module")
def split():
    rows = walks(False, users=120, items=200).to_pandas()
    rows["timestamp"] += pd.to_timedelta(rows["user_id"] % 7, unit="min")
    return sl.global_time_split(rows, quantile=0.8, validation=None)


@pytest.fixture(scope="module")
def lists(split):
    found = sl.evaluate(split, "sequential_rules", baselines=[]).lists("sequential_rules")
    return found.drop(columns="query_id")


def scored(split, given, **options):
    return sl.evaluate(split, {"m": given}, **{"baselines": []} | options)


def cells(rows):
    return rows.groupby("user_id")["item_id"].agg(list)


def with_scores(rows):
    return rows.assign(score=1 / rows["rank"]).drop(columns="rank")


def by_score(rows):
    return {
        u: dict(zip(g["item_id"][::-1], g["score"][::-1], strict=True))
        for u, g in with_scores(rows).groupby("user_id")
    }


def wide(rows):
    return rows.pivot(index="user_id", columns="rank", values="item_id")


def shuffled(rows):
    return rows.sample(frac=1, random_state=0)


IN_MEMORY = {
    "ranks, shuffled": shuffled,
    "ranks from 0": lambda rows: rows.assign(rank=rows["rank"] - 1),
    "one running rank": lambda rows: rows.assign(rank=range(len(rows))),
    "scores, shuffled": lambda rows: shuffled(with_scores(rows)),
    "row order": lambda rows: rows.sort_values("rank").drop(columns="rank"),
    "ranks against scores": lambda rows: sl.read_lists(
        rows.assign(score=rows["rank"]), rank="rank"
    ),
    "RePlay": lambda rows: pl.from_pandas(
        shuffled(with_scores(rows)).set_axis(["query_id", "item_id", "rating"], axis=1)
    ),
    "ids as text and floats": lambda rows: rows.astype({"user_id": str, "item_id": float}),
    "Series of lists": cells,
    "Series of scores": lambda rows: with_scores(rows).set_index(["user_id", "item_id"])["score"],
    "list per row": lambda rows: cells(rows).rename("top10").reset_index().assign(item_id=1),
    "dict": lambda rows: {user: np.array(items) for user, items in cells(rows).items()},
    "dict of scores": by_score,
    "dict of pairs": lambda rows: {user: [*each.items()] for user, each in by_score(rows).items()},
    "wide": lambda rows: wide(rows).add_prefix("item_"),
    "array": lambda rows: wide(rows).to_numpy(),
    "list of lists": lambda rows: cells(rows).tolist(),
}
FILES = {
    "long.csv": lambda rows, path: shuffled(rows).to_csv(path),
    "bare.tsv": lambda rows, path: with_scores(rows).to_csv(
        path, sep="\t", header=False, index=False
    ),
    "european.csv": lambda rows, path: shuffled(with_scores(rows)).to_csv(
        path, sep=";", decimal=",", index=False, encoding="utf-8-sig"
    ),
    "cells.csv": lambda rows, path: cells(rows).rename("recommendations").to_csv(path),
    "spaced.csv": lambda rows, path: (
        cells(rows.astype({"item_id": str})).str.join(" ").to_csv(path)
    ),
    "cells.parquet": lambda rows, path: (
        shuffled(with_scores(rows))
        .groupby("user_id")
        .agg(items=("item_id", list), scores=("score", list))
        .to_parquet(path)
    ),
    "cells.jsonl": lambda rows, path: (
        cells(rows).rename("recs").reset_index().to_json(path, orient="records", lines=True)
    ),
    "dict.json": lambda rows, path: cells(rows).to_json(path),
    "ranx.json": lambda rows, path: path.write_text(
        json.dumps(by_score(rows.astype({"user_id": str, "item_id": str})))
    ),
    "wide.csv": lambda rows, path: wide(rows).to_csv(path),
    "lines.txt": lambda rows, path: wide(rows).to_csv(path, sep=" ", header=False),
    "trec.txt": lambda rows, path: rows.assign(q="Q0", score=1 / rows["rank"], run="x")[
        ["user_id", "q", "item_id", "rank", "score", "run"]
    ].to_csv(path, sep=" ", header=False, index=False),
    "long.xlsx": lambda rows, path: rows.to_excel(path, index=False),
}


@pytest.mark.parametrize("form", [*IN_MEMORY, *FILES])
def test_every_form_gives_the_same_lists(split, lists, form, tmp_path):
    before, given = lists.copy(), tmp_path / form
    if form in FILES:
        FILES[form](lists, given)
    else:
        given = IN_MEMORY[form](lists)
    scores = scored(split, given)
    pd.testing.assert_frame_equal(scores.lists("m").drop(columns="query_id"), before)
    pd.testing.assert_frame_equal(lists, before)
    assert scores.findings == ()


def test_places_under_ties_repeats_and_gaps():
    train = pd.DataFrame({"user": "u", "item": list("abcde"), "time": START + np.arange(5)})
    split = sl.Split(train=train, test_target=train[:1].assign(item="t", time=START + 9))

    def place(items, **columns):
        given = pd.DataFrame({"user": "u", "item": list(items), **columns})
        return scored(split, given).per_target["rank_m"].item()

    assert place("tabc", score=[2, 2, 2, 1]) == 3
    assert place("tabc", rank=[1, 1, 3, 4]) == 2
    assert place("tabc", rank=[1, 2, 3, 4], score=1) == 1
    assert place("aatt") == 3
    assert place("at", rank=[2, 7]) == 7
    assert place("atb", rank=[1, 5, 5]) == 6
    assert place("at", rank=[0.5, 7.5]) == 2


def test_one_list_may_answer_all_of_a_users_successive_queries(sample):
    split = sl.global_time_split(sl.preprocess(sample, sample_users=300), target="successive")
    queries, top = split.queries(), split.train.to_pandas()["item_id"].value_counts().index[:10]
    each, once = (dict.fromkeys(queries[key], top) for key in ("query_id", "user_id"))
    assert len(once) < len(each)
    pd.testing.assert_frame_equal(scored(split, each).summary, scored(split, once).summary)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda rows: rows.assign(user_id="u" + rows["user_id"].astype(str)),
            r"No user.*'u\d+'.* has \d",
        ),
        (lambda rows: rows.assign(item_id=rows["item_id"] + 9000), r"No item.*9\d{3}.* has 0, 1"),
        (lambda rows: with_scores(rows).replace(0.5, np.nan), "score is missing"),
        (lambda rows: shuffled(rows).rename(columns={"rank": "x"}), "'x' might order the lists"),
        (lambda rows: rows.drop(columns="user_id"), "is the user or the query"),
        (lambda rows: rows[:0], "no rows"),
        (lambda rows: np.zeros((3, 10)), "3 lists for"),
        (lambda rows: {1: 5}, "not a list"),
        (lambda rows: "markow", "Choose one of 'popularity'"),
        (lambda rows: "gone.csv", "does not exist"),
    ],
)
def test_lists_that_cannot_be_used(split, lists, change, message):
    with pytest.raises(sl.DataError, match=f"^m: .*{message}"):
        scored(split, change(lists))


def test_each_finding_has_its_rows(split, lists):
    user, history = split.queries().iloc[0][["user_id", "history"]]
    own = lists["user_id"] == user
    second, first = own & (lists["rank"] == 2), lists["item_id"][0]
    unused = min(set(lists["item_id"]) - set(lists["item_id"][own]) - set(history))
    target = split.test_target.to_pandas()["item_id"][0]

    def put(item):
        return lists.assign(item_id=lists["item_id"].mask(second, item))

    tied = with_scores(put(target)).assign(score=lambda rows: rows["score"].mask(second, 1))
    tied["item_id"] = tied["item_id"].mask(own & ~second & (lists["item_id"] == target), unused)
    cases = {
        "missing_queries": (lists[~own], 1),
        "unknown_items": (put(-5), 1),
        "duplicate_items": (put(first), 1),
        "short_lists": (lists[~own | (lists["rank"] < 4)], 1),
        "seen_items": (put(history[0]), 1),
        "score_ties": (tied, 2),
    }
    for name, (given, count) in cases.items():
        scores = scored(split, given)
        assert (list(raised(scores)), scores.verdict) == ([name], "attention")
        assert scores.rows(name)["user_id"].tolist() == [user] * count
    assert scored(split, put(-5)).rows("unknown_items")[["item_id", "rank"]].values.tolist() == [
        [-5, 2]
    ]
    extra = pd.concat([lists, lists[own].assign(user_id=10**6)])
    assert scored(split, extra).notes[-1] == "m: Left out for lack of a query: 1 list."


def test_future_items_are_those_without_an_event_yet(sample):
    split = sl.leave_one_out(sl.preprocess(sample, sample_users=500))
    scores = sl.evaluate(split, "itemknn", baselines=[])
    born = sample.to_pandas().groupby("item_id")["timestamp"].min()
    rows = scores.lists("itemknn").merge(split.queries(), on="query_id")
    future = rows[rows["item_id"].map(born) > rows["timestamp"]]
    assert len(future)
    assert scores.rows("future_items")["item_id"].tolist() == future["item_id"].tolist()


def test_scores_that_are_too_low_or_too_high(sample):
    split = sl.global_time_split(sample)
    honest = sl.evaluate(split, "sequential_rules", baselines=[]).lists("sequential_rules")
    wanted = split.test_target.to_pandas().set_index("user_id")["item_id"]
    cheats = (honest["rank"] == 1) & (honest["user_id"] % 4 > 0)
    leaky = honest.assign(item_id=honest["item_id"].mask(cheats, honest["user_id"].map(wanted)))
    upside_down = honest.assign(score=honest["rank"]).drop(columns="rank")
    assert "too_good" not in raised(scored(split, honest, baselines=None))
    scores = scored(split, leaky, baselines=None)
    assert raised(scores)["too_good"].status == "warning"
    assert "too good to be true" in scores.conclusion
    scores = scored(split, upside_down, baselines=["sequential_rules"])
    assert raised(scores)["below_baseline"].status == "warning"
    assert "significantly below the baseline, sequential_rules" in scores.conclusion
    assert scores.rows("below_baseline").eval("rank_sequential_rules < rank_m").all()


def test_a_target_among_its_negatives():
    train = pd.DataFrame({"user": [1, 1, 2, 2], "item": [1, 2, 3, 4]})
    test = pd.DataFrame({"user": [1, 2], "item": [3, 1], "negatives": [[3, 4], [2]]})
    scores = sl.evaluate(sl.Split(train=train, test_target=test), "popularity", baselines=[], k=1)
    assert scores.rows("target_among_negatives")["user_id"].tolist() == [1]
    assert "target_among_negatives" in raised(scores)
