"""Lists are scored on disk as they are in memory."""

import pandas as pd
import pytest

import splitlight_widgets as sl
from splitlight_widgets.evaluation.large import grouping
from splitlight_widgets.splits import sampling

SPLITTERS = {
    "leave-one-out": sl.leave_one_out,
    "all": lambda log: sl.global_time_split(log, quantile=0.7, target="all"),
    "successive": lambda log: sl.global_time_split(log, quantile=0.9, target="successive"),
}


@pytest.fixture
def large(monkeypatch):
    """The sample counts as large, and makes several groups."""
    monkeypatch.setattr(sampling, "MOST_EVENTS", 20_000)
    monkeypatch.setattr(grouping, "ENTRIES_AT_ONCE", 8_000)


def files_for(split, folder):
    """A long CSV file in no order; two seeds of which one lacks lists; and a list in each row."""
    scores = sl.evaluate(split, baselines=["markov", "itemknn", "own_history"], tune=False)
    markov, knn, own = (scores.lists(name) for name in scores.summary["model"].unique())
    markov.sample(frac=1, random_state=0).to_csv(folder / "markov.csv", index=False)
    knn[knn["user_id"] % 7 > 0].to_parquet(folder / "knn.parquet")
    rows = own.groupby("query_id")["item_id"].agg(list).reset_index(name="items")
    rows.to_json(folder / "own.jsonl", orient="records", lines=True)
    return {"a": folder / "markov.csv", "b": [folder / "knn.parquet", folder / "own.jsonl"]}


def assert_same_scores(found, expected):
    for table in (
        lambda each: each.summary,
        lambda each: each.pairs,
        lambda each: each.by("flags"),
        lambda each: each.by("tied"),
        lambda each: each.pairs_by("seen"),
    ):
        pd.testing.assert_frame_equal(table(found), table(expected), rtol=1e-7, atol=1e-12)


@pytest.mark.parametrize("splitter", SPLITTERS)
def test_lists_score_as_they_do_in_memory(sample, large, splitter, tmp_path):
    split = SPLITTERS[splitter](sample)
    on_disk = SPLITTERS[splitter](sl.read(sample.to_pandas(), memory_budget="500MB"))
    models = files_for(split, tmp_path)
    found, expected = (
        sl.evaluate(each, models, baselines=[], k=[3, 10]) for each in (on_disk, split)
    )
    assert_same_scores(found, expected)
    assert f"scored on all {len(expected.per_target):,} targets" in found.notes[0]
    assert found.findings[0].message.startswith("In a sample of")


def test_findings_of_the_sample_can_be_waived(sample, large, tmp_path):
    models = files_for(sl.leave_one_out(sample), tmp_path)
    on_disk = sl.leave_one_out(sl.read(sample.to_pandas(), memory_budget="500MB"))
    first, *others = sl.evaluate(on_disk, models, baselines=[]).findings
    scores = sl.evaluate(on_disk, models, baselines=[], accept=first.name)
    assert (scores.waived, scores.findings) == ((first,), tuple(others))


def test_baselines_use_a_sample_and_are_not_beaten_for_it(sample, large, tmp_path):
    on_disk = sl.leave_one_out(sl.read(sample.to_pandas(), memory_budget="500MB"))
    lists = files_for(sl.leave_one_out(sample), tmp_path)["a"]
    scores = sl.evaluate(on_disk, {"a": lists}, baselines=["popularity"])
    assert scores.pairs["p_adjusted"].max() < 0.001
    assert not scores.pairs["clear"].any()
    assert "which is all that the baselines learn from" in scores.conclusion
    assert "sample" in sl.ScoreViewer(scores).tables["results"].caption
    with pytest.raises(sl.DataError, match="only by flags"):
        scores.by("popularity")


def test_keywords_for_lists_in_pieces(sample, large, tmp_path):
    split = sl.leave_one_out(sample)
    on_disk = sl.leave_one_out(sl.read(sample.to_pandas(), memory_budget="500MB"))
    rows = pd.read_csv(files_for(split, tmp_path)["a"]).rename(columns={"rank": "cost"})
    rows["user_id"] = rows.pop("query_id").map("{:06}".format)
    lists = sl.read_lists(rows, rank="cost", in_pieces=True)
    found, expected = (sl.evaluate(each, {"a": lists}, baselines=[]) for each in (on_disk, split))
    pd.testing.assert_frame_equal(found.summary, expected.summary)
    with pytest.raises(sl.DataError, match="in_pieces=True"):
        sl.evaluate(on_disk, {"a": sl.read_lists(rows, rank="cost")}, baselines=[])


def test_a_small_split_on_disk_has_everything(small):
    on_disk = sl.read(small.to_pandas(), memory_budget="500MB")
    found, expected = (sl.evaluate(sl.leave_one_out(log), tune=False) for log in (on_disk, small))
    assert_same_scores(found, expected)
    assert found.conclusion == expected.conclusion
