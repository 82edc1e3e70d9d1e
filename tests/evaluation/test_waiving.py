"""A waived finding of an evaluation leaves the verdict, and is named wherever scores are shown."""

import json

import pytest

import splitlight_widgets as sl
from splitlight_widgets.cli.main import main

QUICK = {"baselines": ["popularity"], "tune": False}


@pytest.fixture(scope="module")
def split(sample):
    return sl.leave_one_out(sl.preprocess(sample, sample_users=600))


@pytest.fixture(scope="module")
def half(split):
    """These are good lists for only half of the queries."""
    lists = sl.evaluate(split, "markov", baselines=[]).lists("markov")
    return lists[lists["query_id"].isin(lists["query_id"].unique()[::2])]


@pytest.mark.parametrize("are_several", [False, True])
def test_a_waived_finding_is_shown_and_changes_no_score(are_several, split, half, tmp_path):
    splits, lists = (
        ({"A": split, "B": split}, {"A": half, "B": half}) if are_several else (split, half)
    )
    plain = sl.evaluate(splits, {"mine": lists}, **QUICK)
    waived = sl.evaluate(splits, {"mine": lists}, accept="missing_queries", **QUICK)
    assert (plain.verdict, plain.waived) == ("warning", ())
    assert waived.verdict != "warning"
    assert (*waived.waived, *waived.findings) == plain.findings
    assert waived.summary.equals(plain.summary)

    stored = sl.report(scores=waived, impact=False).save(tmp_path / "a.json")
    page = sl.read_report(stored).save(tmp_path / "a.html").read_text()
    for shown in (repr(waived), waived._repr_html_(), page):
        assert shown.count("Waived: missing_queries (warning).") == 1
    viewer = sl.ScoreViewer(waived, tab="splits" if are_several else "results")
    panel = viewer._splits_panel if are_several else viewer._results_panel
    assert json.loads(panel)["verdict"]["waived"] == [
        f"{waived.waived[0].message} (missing_queries)"
    ]


@pytest.mark.parametrize(
    ("name", "words"), [("missing_querie", "'missing_queries'"), ("basket_ties", "no finding here")]
)
def test_a_name_that_scores_cannot_raise_is_refused(name, words, split):
    with pytest.raises(sl.DataError, match=words):
        sl.evaluate(split, accept=[name], **QUICK)


def test_the_gate_passes_once_the_printed_name_is_accepted(
    split, half, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    split.save("loo")
    half.to_csv("half.csv", index=False)
    words = [
        "evaluate",
        "loo",
        "half.csv",
        "--baselines",
        "popularity",
        "--no-tune",
        "--fail-on",
        "warning",
    ]
    assert main(words) == 1
    assert "[missing_queries]" in capsys.readouterr().out
    assert main([*words, "--accept", "missing_queries"]) == 0
    assert "waived" in capsys.readouterr().out
