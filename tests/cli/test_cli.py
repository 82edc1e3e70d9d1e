"""The splitlight command."""

import json
import os
import pty
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from paths import CASES

import splitlight_widgets as sl
from splitlight_widgets.cli.main import main

COMMAND = str(Path(sys.executable).with_name("splitlight"))


@pytest.fixture(autouse=True)
def folder(sample, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sample.to_pandas().to_parquet("log.parquet")


def test_split_saves_what_the_library_makes_and_audit_reports_it(capsys):
    flags = "--min-user 5 --drop-consecutive --quantile 0.8 --target random --seed 3"
    assert main(f"split log.parquet out/gts {flags} --validation none".split()) == 0
    log = sl.preprocess("log.parquet", min_user=5, drop_consecutive=True)
    split = sl.global_time_split(log, quantile=0.8, target="random", seed=3, validation=None)
    assert sl.read_split("out/gts").fingerprint == split.fingerprint

    assert main(["audit", "log.parquet", "-o", "a.json", "out/gts", "-o", "a.md", "--verbose"]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert f"Split gts (test stage): {sl.audit_split(split).verdict.upper()}" in printed
    assert all(finding.message in printed for finding in sl.profile("log.parquet").findings)
    assert json.loads(Path("a.json").read_text())["splits"][0]["fingerprint"] == split.fingerprint
    assert Path("a.md").is_file()


def test_the_gate():
    Path("even.csv").write_text(
        "".join(f"{n % 9},{n * 77 % 200},{1_600_000_000 + 7 * n}\n" for n in range(200))
    )
    raised = [finding.name for finding in sl.profile("even.csv").findings]
    Path("none.json").write_text(json.dumps(dict.fromkeys(raised)))
    Path("some.json").write_text(json.dumps(dict.fromkeys(raised) | {"items": [1, None]}))

    def code(*more):
        return main(["audit", "even.csv", *more])

    assert (code(), code("--fail-on", "warning")) == (0, 1)
    assert code("--fail-on", "attention", "--thresholds", "none.json") == 0
    assert code("--fail-on", "warning", "--thresholds", "some.json") == 0
    assert code("--fail-on", "attention", "--thresholds", "some.json") == 1


def test_splits_can_be_read_like_the_log():
    Path("theirs").mkdir()
    for name in ("theirs/train.csv", "theirs/test.csv", "log.csv"):
        Path(name).write_text("who,item,time\n1,2,1600000000\n")
    words = ["audit", "log.csv", "theirs", "--user", "who"]
    assert (main(words), main([*words, "--read-splits-alike"])) == (2, 0)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("audit absent.csv", "does not exist"),
        ("audit bad.csv", "leave such rows out with --invalid 'drop'"),
        ("audit log.parquet --item nothing", "--item 'nothing' is not a column"),
        ("audit log.parquet -o a.pdf", "'.html'"),
        ("audit log.json -o log.json", "would replace the log"),
        ("split log.parquet out --splitter leave_one_out --quantile 0.5", "no meaning"),
        ("split log.parquet . ", "holds other files"),
        ("split log.parquet out --quantile 2", "--quantile must lie between"),
        ("app log.parquet", "not a folder"),
    ],
)
def test_errors_are_a_line_that_names_the_flag(command, words, capsys):
    Path("bad.csv").write_text("user,item,time\n1,1,5\n\x1b[2J,,6\n")
    assert main(command.split()) == 2
    printed = capsys.readouterr()
    assert words in printed.err
    assert (printed.out, printed.err.count("\n"), "\x1b" in printed.err) == ("", 1, False)


def test_the_installed_command_shows_progress_on_a_terminal():
    ours, terminal = pty.openpty()
    options = {
        "stdout": subprocess.PIPE,
        "stderr": terminal,
        "env": os.environ | {"TQDM_NCOLS": "80", "TQDM_NROWS": "24"},
    }
    run = subprocess.run([COMMAND, "audit", "log.parquet", "--fail-on", "attention"], **options)
    os.close(terminal)
    shown = b""
    with os.fdopen(ours, "rb", buffering=0) as screen, suppress(OSError):
        while more := screen.read(4096):
            shown += more
    assert (run.returncode, b"Auditing" in shown) == (1, True)
    assert run.stdout.startswith(b"Log log.parquet: ")


def test_numbers_in_flags_reach_event_codes_and_times():
    lines = (f"{n % 3},{n},{1_600_000_000 + n},{n % 2}\n" for n in range(40))
    Path("coded.csv").write_text("user,item,time,event\n" + "".join(lines))
    flags = "--event-types 1 --start 1600000010 --cutoff 1600000030 --validation none --target all"
    assert main(f"split coded.csv out {flags}".split()) == 0
    assert sl.read_split("out").test_target.to_pandas()["item_id"].sort_values().tolist() == [
        *range(31, 40, 2)
    ]


def test_untimed_logs_roles_and_holdouts(capsys):
    assert (
        main(["audit", str(CASES / "line_per_user.txt"), str(CASES / "adjacency"), "-o", "a.html"])
        == 0
    )
    assert "no clock" in capsys.readouterr().out
    assert "There are no times" in Path("a.html").read_text("utf-8")
    assert main(["audit", str(CASES / "two_quotes.tsv")]) == 2
    assert "pass --quoted False" in capsys.readouterr().err
    assert (
        main(["audit", str(CASES / "two_quotes.tsv"), "--quoted", "False", "--time", "none"]) == 0
    )
    flags = "--name Shop --max-user 11 --splitter leave_one_out --hold-out session"
    assert main(["split", str(CASES / "person_and_session.csv"), "out", *flags.split()]) == 0
    split = sl.read_split("out")
    assert sl.audit_split(split).metrics["split_session_share"] == 0
    assert "user over 11 events" in split.ledger["outcome"].tolist()
    assert split.train.name == "train of Shop"


def test_evaluate_scores_files_and_gates_on_their_findings(sample, capsys):
    split = sl.leave_one_out(sample)
    split.save("loo")
    lists = sl.evaluate(split, "markov", baselines=[]).lists("markov")
    lists.to_csv("whole.csv", index=False)
    lists[::-1][len(lists) // 2 :].to_csv("half.csv", index=False)
    flags = ["--baselines", "popularity", "--k", "5", "10", "--fail-on", "warning"]
    files = ["--table", "a.tex", "-o", "a.json", "--no-impact"]
    assert main(["evaluate", "loo", "mine=whole.csv", *flags, *files]) == 0
    wanted = sl.evaluate(split, {"mine": lists}, baselines=["popularity"], k=[5, 10])
    assert wanted.conclusion in " ".join(capsys.readouterr().out.split())
    stored = sl.read_report("a.json")._facts["scores"]["summary"]
    assert [row["value"] for row in stored] == wanted.summary["value"].tolist()
    assert Path("a.tex").read_text() == wanted.tables["results"].save("b.tex").read_text()
    assert main(["evaluate", "loo", "half.csv", *flags]) == 1
    assert "half has no list for" in " ".join(capsys.readouterr().out.split())
    assert main(["evaluate", "loo", "nowhere.csv"]) == 2
