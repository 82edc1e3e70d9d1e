"""Findings have one shape, fit where they are shown, and a report says nothing twice."""

import re
from collections import Counter

import pytest

import splitlight_widgets as sl
from splitlight_widgets.audit.all_questions import LOG_QUESTIONS, SPLIT_QUESTIONS
from splitlight_widgets.audit.change.questions import CHANGE
from splitlight_widgets.cli.main import main
from splitlight_widgets.evaluation.scores.checks import MODEL_CHECKS
from splitlight_widgets.evaluation.scores.list_checks import LIST_CHECKS

ENTRIES = [entry for each in (*LOG_QUESTIONS, CHANGE, *SPLIT_QUESTIONS) for entry in each.entries]
ADVICE = {each.name: each.advice for each in ENTRIES if each.advice}
ADVICE |= {name: each.advice for name, each in (MODEL_CHECKS | LIST_CHECKS).items()}


def sentences(text):
    return re.split(r"(?<=\w\.|[%)]\.) (?!arXiv)", text.strip())


def prose(report, folder):
    """The sentences of a Markdown report, apart from its tables, titles and code."""
    text = re.sub(r"(?s)```.*?```", "", report.save(folder / "a.md").read_text("utf-8"))
    lines = [line for line in text.splitlines() if line and line[0] not in "|#!"]
    lines = [re.sub(r"^ *- |\*\*.*?\*\*|Remedy: .*", "", line) for line in lines]
    return [each for line in lines for each in sentences(line) if each]


def twice(said):
    return [sentence for sentence, count in Counter(said).items() if count > 1]


def test_advice_is_a_consequence_and_then_what_to_do():
    assert {name for name, text in ADVICE.items() if len(sentences(text)) != 2} == set()
    assert not any("The rows are" in text for text in ADVICE.values())


@pytest.mark.parametrize(
    ("name", "keywords"),
    [
        ("beauty/interactions.csv.gz", {}),
        ("deskdrop/events.csv.gz", {"user": "personId", "item": "contentId"}),
        ("online-retail/transactions.csv.gz", {"invalid": "drop"}),
        ("untimed/tafeng-baskets.json.gz", {}),
    ],
)
def test_a_finding_on_real_data_has_three_sentences(data, name, keywords):
    log = sl.read(data / name, **keywords)
    found = [*sl.profile(log).findings, *sl.audit_split(sl.leave_one_out(log)).findings]
    assert {(len(sentences(f.message)), len(sentences(f.advice))) for f in found} == {(1, 2)}


def test_a_report_of_splits_and_an_experiment_repeats_no_sentence(audit, tmp_path):
    assert twice(prose(audit[0], tmp_path)) == []


def test_a_fact_of_two_splits_is_kept_for_both_and_its_advice_given_once(small, tmp_path):
    splits = {name: sl.global_time_split(small) for name in ("One", "Two")}
    scores = sl.evaluate(splits["One"], "markov", baselines=["popularity", "sequential_rules"])
    said = prose(sl.report(small, splits, scores=scores), tmp_path)
    assert twice(said) == []
    users = sl.audit_split(splits["Two"]).metrics["target_users"]
    assert f"Only {users} users have a target." in said
    assert f"In Two too, only {users} users have a target." in said
    assert "Report confidence intervals." in said
    assert "One and Two: The rows look like a global time split." in said


def test_two_logs_repeat_no_sentence(small, tmp_path):
    logs = {"A": small, "B": sl.preprocess(sl.sample(1), sample_users=700)}
    splits = {name: sl.leave_one_out(log) for name, log in logs.items()}
    assert twice(prose(sl.report(logs, splits), tmp_path)) == []


def test_no_advice_on_an_untimed_log_speaks_of_time(small):
    log = sl.read(small.to_pandas(), time=False)
    for result in (sl.profile(log), sl.audit_split(sl.leave_one_out(log))):
        applies = [e for e in result._entries.values() if not result._survey.why_left_out(e)]
        assert len(applies) > 15
        said = [f"{each.advice} {getattr(each, 'says', '')}" for each in applies]
        assert [text for text in said if re.search(r"\btime|cutoff|clock|\bdate", text)] == []


def test_the_terminal_gives_one_finding_a_cause_unless_asked(small, tmp_path, capsys):
    path = str(tmp_path / "log.parquet")
    rows = small.to_pandas()
    rows.assign(timestamp=rows["timestamp"].dt.floor("D")).to_parquet(path)
    ties = [each for each in sl.profile(path).findings if each.cause == "ties"]
    assert len(ties) > 1
    for flags, shown in (([], ties[:1]), (["--verbose"], ties)):
        main(["audit", path, *flags])
        printed = " ".join(capsys.readouterr().out.split())
        assert [each for each in ties if each.message in printed] == shown
        assert all(each.name in printed for each in ties)
