"""Published numbers, checked without their lists."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from orders import log_with_order

import splitlight_widgets as sl
from splitlight_widgets.evaluation.claims.reading import read_claims

QUICK = {"baselines": ["popularity", "markov"], "tune": False}
TIGER = {
    "SASRec": {"HR@5": 0.0387, "NDCG@5": 0.0249, "HR@10": 0.0605, "NDCG@10": 0.0318},
    "TIGER": {"HR@5": 0.0454, "NDCG@5": 0.0321, "HR@10": 0.0648, "NDCG@10": 0.0384},
}
MODELS = ["popularity", "own_history", "markov", "itemknn", "sequential_rules", "last_item_rules"]


def as_claims(scores, decimals, metrics=None):
    rows = scores.summary[~scores.summary["metric"].str.match("Cov|Pop")]
    rows = rows if metrics is None else rows[rows["metric"].isin(metrics)]
    return {
        f"their {model}": dict(zip(own["metric"], own["value"].round(decimals), strict=True))
        for model, own in rows.groupby("model")
    }


def raised(scores):
    return {finding.name: finding.message for finding in scores.findings}


@pytest.mark.parametrize(
    "text",
    [
        "Model HR@10 NDCG@10\nS3 Rec 0.0647 0.0327\nTIGER 0.0648 0.0380\nImprov. +0.15% +16%",
        "\tHit@10\tN@10\nS3 Rec\t6.47%\t3.27%\nTIGER\t6.48%\t3.80%\n",
        "| | HR @ 10 | nDCG@10 |\n|---|--:|--:|\n| S3 Rec | _0.0647_ | 0.0327 |\n"
        "| TIGER | **0.0648** | 0.0380 ± 0.001 |",
        "\\toprule\nModel & HR@10 & NDCG@10 \\\\\n\\midrule\nS3 Rec~\\cite{s3} & "
        "\\underline{0.0647} & .0327 \\\\\nTIGER & \\textbf{0.0648}$^{*}$ & 0.0380† \\\\\n",
        "Metric,S3 Rec,TIGER,Improv.\nHR@10,0.0647,0.0648,0.15%\nNDCG@10,0.0327,0.0380,16%",
    ],
)
def test_tables_as_they_are_pasted(text):
    found = {(each.model, each.metric): each[2:] for each in read_claims(text)}
    values = {"S3 Rec": (0.0647, 0.0327), "TIGER": (0.0648, 0.038)}
    assert found == {
        (model, metric): pytest.approx((value, 0.00005))
        for model, own in values.items()
        for metric, value in zip(("HR@10", "NDCG@10"), own, strict=True)
    }


def test_frames_and_files(tmp_path):
    frame = pd.DataFrame(TIGER).T
    frame.to_csv(tmp_path / "table.csv")
    long = frame.stack().rename_axis(["model", "metric"]).reset_index(name="value")
    for given in (frame, frame.T, frame.reset_index(), long, tmp_path / "table.csv"):
        assert sorted(read_claims(given)) == sorted(read_claims(TIGER))


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"A": {"HR@10": 6.48}}, "in percent"),
        ({"A": {"AUC": 0.9}}, "not a metric"),
        ({"A": {"HR@10": -0.1}}, "no score"),
        ({"HR@10": 0.1}, "each model's scores by name"),
        ("Model HR@10 HR@10\nA 0.1 0.2", "one dataset's part"),
        ("Model,HR@10,NDCG@10\nA,0.1", "Put a dash"),
        ("Model HR@10 NDCG@10\nBig Model 0.1", "no score"),
        ("nowhere.csv", "neither a table"),
    ],
)
def test_claims_that_cannot_be_read(given, words):
    with pytest.raises(sl.DataError, match=words):
        read_claims(given)


@pytest.mark.parametrize("target", ["last", "all", "successive"])
@pytest.mark.parametrize("decimals", [2, 4])
def test_the_rounded_numbers_of_real_lists_are_never_impossible(small, target, decimals):
    split = sl.global_time_split(small, quantile=0.7, target=target)
    perfect = {"perfect": sl.evaluate(split, **QUICK).per_target.query("not cold_item")}
    perfect["perfect"] = perfect["perfect"].groupby("query_id")["item_id"].unique().to_dict()
    real = sl.evaluate(split, perfect, baselines=MODELS, tune=False, k=[1, 5, 20])
    scores = sl.evaluate(split, claimed=as_claims(real, decimals), baselines=["popularity"])
    assert "impossible_claim" not in raised(scores)


@pytest.mark.parametrize(
    ("claims", "named"),
    [
        ({"HR@10": 0.05, "NDCG@10": 0.06}, "HR@10 0.05 and NDCG@10 0.06"),
        ({"HR@10": 0.0648, "NDCG@10": 0.0150, "HR@20": 0.09}, "HR@10 0.0648 and NDCG@10 0.015"),
        ({"HR@5": 0.0701, "HR@10": 0.0648}, "HR@5 0.0701 and HR@10 0.0648"),
        (TIGER["TIGER"] | {"NDCG@10": 0.0421}, "NDCG@10 0.0421"),
        ({"Recall@10": 0.0648, "HR@10": 0.0748}, "Recall@10 0.0648"),
        ({"HR@10": 0.99}, "cold items"),
    ],
)
def test_numbers_that_no_ranking_gives(small, claims, named):
    scores = sl.evaluate(sl.global_time_split(small), claimed={"A": claims, **TIGER}, **QUICK)
    assert named in raised(scores)["impossible_claim"]
    assert set(scores.rows("impossible_claim")["model"]) == {"A"}


@pytest.mark.parametrize("target", ["last", "all", "successive"])
def test_intervals_and_gaps_agree_with_those_of_the_real_lists(sample, target):
    split = sl.global_time_split(sample, quantile=0.6, target=target)
    real = sl.evaluate(split, baselines=MODELS, tune=False, k=[5, 10])
    claimed = as_claims(real, 4, list(TIGER["TIGER"]))
    scores = sl.evaluate(split, claimed=claimed, baselines=["popularity"])
    both = scores.claims.assign(model=lambda t: t["model"].str[6:]).merge(
        real.summary, on=["model", "metric"]
    )
    widths = (both["ci_high_x"] - both["ci_low_x"]) / (both["ci_high_y"] - both["ci_low_y"])
    assert len(widths) == 24
    assert widths.min() > 0.99
    assert target != "last" or widths.max() < 1.25
    tests = real.pairs.assign(pair=[frozenset(p) for p in real.pairs[["model", "other"]].values])
    p = tests.set_index(["pair", "metric"])["p"].to_dict()
    for model, other, metric, _, gap in scores.claim_pairs.itertuples(index=False):
        is_significant = p[frozenset([model[6:], other[6:]]), metric] < 0.05
        assert gap != ("within noise" if is_significant else "beyond noise")
    assert len(scores.claim_pairs) == 4 * len(list(combinations(MODELS, 2)))
    assert {"beyond noise", "undecidable"} <= set(scores.claim_pairs["gap"])


def test_a_tiny_gap_is_within_noise(sample):
    claimed = {"A": {"HR@10": "0.3000"}, "B": {"HR@10": "0.3004"}}
    scores = sl.evaluate(sl.leave_one_out(sample), claimed=claimed, **QUICK)
    assert scores.claim_pairs["gap"].item() == "within noise"
    sure = 1.96 * np.sqrt(2 * 0.3 / len(scores.per_target))
    assert scores.claims["sure_gap"][0] == pytest.approx(sure, rel=0.01)


def test_claims_are_told_by_the_protocol_that_they_look_like():
    rows = log_with_order("none", 1_500).to_pandas()
    rows["item_id"] += 200 * (rows["user_id"] % 10)
    split = sl.leave_one_out(sl.read(rows))
    how = {"baselines": ["itemknn"], "tune": False}
    protocols = (None, 100)
    real = {n: as_claims(sl.evaluate(split, negatives=n, **how), 4, ["NDCG@10"]) for n in protocols}
    for theirs in protocols:
        for ours in protocols:
            found = raised(sl.evaluate(split, claimed=real[theirs], negatives=ours, **how))
            assert ("sampled_candidates" in found) == (theirs != ours)
            among = "100 sampled items" if theirs else "all items"
            assert theirs == ours or f"looks like one among {among}" in found["sampled_candidates"]


def test_a_pasted_table_in_the_viewer(small):
    viewer = sl.ScoreViewer(sl.leave_one_out(small), tune=False)
    viewer.claimed = "Model HR@20\nTheirs 0.2"
    assert viewer.scores.claims["value"].tolist() == [0.2]
    viewer.metric = "HR@20"
    assert "Theirs (claimed)" in viewer.charts["ladder"].data["label"].tolist()
    viewer.claimed = ""
    assert viewer.charts["ladder"].data["kind"].eq("baseline").all()
    with pytest.raises(Exception, match="must name metrics"):
        viewer.claimed = "README.md"


def test_tiger_on_beauty_is_below_markov(data):
    split = sl.leave_one_out(sl.read(data / "untimed/s3rec-beauty.txt.gz"))
    scores = sl.evaluate(split, claimed=TIGER, **QUICK)
    assert "is below the baseline markov" in scores.conclusion
    assert not scores.findings
    gaps = scores.claim_pairs.set_index("metric")["gap"]
    assert gaps[["NDCG@10", "HR@10"]].tolist() == ["beyond noise", "undecidable"]
