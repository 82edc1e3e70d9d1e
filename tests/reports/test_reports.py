"""Reports and copied tables, in every format."""

import csv
import io
import json
import math
import re
import shutil
import subprocess
import sys
from collections import Counter
from html import escape
from pathlib import Path
from unittest.mock import patch

import pytest
from logs import ODD, START, frame
from markdown_it import MarkdownIt
from paths import STORED

import splitlight_widgets as sl
from splitlight_widgets.render.drawing import export
from splitlight_widgets.render.table import Table as SavedTable
from splitlight_widgets.render.table import table_text
from splitlight_widgets.render.writing import markdown
from splitlight_widgets.render.writing.blocks import TextTable


def compiled(path):
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex")
    command = [
        "pdflatex",
        "-halt-on-error",
        "-interaction=nonstopmode",
        "-no-shell-escape",
        path.name,
    ]
    run = subprocess.run(command, cwd=path.parent, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout[-1500:]
    return subprocess.check_output(["pdftotext", path.with_suffix(".pdf"), "-"], text=True)


def test_json_holds_the_librarys_own_numbers(audit, tmp_path):
    report, log, splits, experiment = audit
    saved = json.loads(report.save(tmp_path / "a.json").read_text(), parse_constant=pytest.fail)
    results = [sl.profile(log), *map(sl.audit_split, splits.values())]
    for part, result in zip([saved["log"], *saved["splits"]], results, strict=True):
        numbers = {name: None if math.isnan(v) else v for name, v in result.metrics.items()}
        assert {name: metric["value"] for name, metric in part["metrics"].items()} == numbers
        assert part["verdict"] == result.verdict
        assert [f["name"] for f in part["findings"]] == [f.name for f in result.findings]
        assert sum(row["rows"] for row in part["ledger"]) == len(log._raw)
    assert saved["splits"][1]["fingerprint"] == splits["GTS"].fingerprint
    assert [row["value"] for row in saved["experiment"]["results"]] == list(
        experiment.results["value"]
    )
    assert (saved["format"], saved["version"]) == ("splitlight_widgets.report", 1)


def test_the_fingerprint_follows_the_rows_alone():
    def fingerprint(rows):
        return sl.report(frame(rows))._facts["log"]["fingerprint"]

    rows = [(1, 1, START), (1, 2, START), (2, 1, START)]
    assert fingerprint(rows) == fingerprint([rows[2], *rows[:2]]) != fingerprint(rows[::-1])


def test_the_methods_say_what_was_done(audit):
    report, log, splits, _ = audit
    cutoff = splits["GTS"]._assignment.cutoffs["test"]
    for words in (
        "removed consecutive repeats, users with fewer than 5 events and items with fewer than 5",
        f"({len(log._raw) - len(log):,} fewer than before)",
        f"a global time split at {cutoff:%Y-%m-%d %H:%M:%S} UTC (the 0.9 quantile",
        "items absent from train were removed",
        "popularity and markov with 3 seeds",
    ):
        assert words in report.methods
    assert "For it we removed consecutive" in sl.report(log._raw, splits["GTS"]).methods


def test_every_filter_has_its_words(sample):
    filters = {"start": "2022-02-01", "end": "2024-01-01", "min_rating": 2, "ties": "shuffle"}
    filters |= {"drop_duplicates": True, "drop_repeats": True, "sample_users": 0.5}
    log = sl.preprocess(sample, **filters, session_gap="30min", min_item=3, iterate=False, seed=4)
    methods = sl.report(log, sl.random_split(log)).methods
    for words in ("from 2022-02-01 and before 2024-01-01,", "at least 2", "equal times (seed 4)"):
        assert words in methods
    for words in (
        "duplicate",
        "first event",
        "50.00% of the users",
        "30 min",
        "one pass",
        "random",
    ):
        assert words in methods


def test_markdown_keeps_names_as_text_and_finds_its_figures(audit, tmp_path):
    text = audit[0].save(tmp_path / "my audit.md").read_text(encoding="utf-8")
    html = MarkdownIt("commonmark").enable("table").render(text)
    assert html.count("<table>") == text.count("\n| --- |") > 5
    assert not re.search("<a |<em>|<img src=x", html)
    assert f'<th>Metric</th>\n<th style="text-align:right">{escape(ODD)}' in html
    images = re.findall('<img src="([^"]+)"', html)
    assert len(images) == 14
    assert all((tmp_path / image).is_file() for image in images)


def test_latex_compiles_and_keeps_names_as_text(audit, tmp_path):
    text = " ".join(compiled(audit[0].save(tmp_path / "audit.tex")).split())
    assert r"[a](b) *c* | \input{x} 50% $y$ &" in text
    assert "[U+5742]" in text
    assert "Events per week" in text or "Events per day" in text


def test_findings_with_one_cause_give_each_sentence_of_advice_once(audit):
    entries = [
        line for line in audit[0]._files("a.md")["a.md"].decode().splitlines() if line[:2] == "- "
    ]
    assert max(entry.count("so that all of training precedes") for entry in entries) == 1


def test_copied_tables(tmp_path):
    name = ODD.removesuffix(" 坂")
    rows = [["Topic"], [name, "+5.2%"], ["[1]", "−3"], ["@sum", "-x"]]
    table = TextTable(["Name", "=cmd"], rows)
    parsed = list(csv.reader(io.StringIO(table_text(table, "csv"))))
    assert parsed == [["Name", "'=cmd"], [f"'{name}", "+5.2%"], ["[1]", "−3"], ["'@sum", "'-x"]]
    assert MarkdownIt().enable("table").render(table_text(table, "markdown")).count("<td") == 8
    start = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "t.tex").write_text(start + table_text(table, "latex") + r"\end{document}", "utf-8")
    assert "[1]" in compiled(tmp_path / "t.tex")


@pytest.fixture(scope="module")
def wide_tables(audit):
    report, log, splits, experiment = audit
    comparer = sl.SplitComparer({"leave-one-out": splits[ODD], "global time": splits["GTS"]})
    scores = sl.evaluate(splits["GTS"], "markov", baselines=["popularity"])
    protocol = "global time, quantile=0.9, drop_cold_items=True, drop_consecutive=True, k="
    runs = [[f"{protocol}{k}", "sequential_rules", "0.1234"] for k in range(40) for _ in range(2)]
    return [
        *(report.tables[name] for name in ("size", "order")),
        *(comparer.tables[name] for name in ("metrics", "subsets", "quantiles")),
        *scores.tables.values(),
        experiment.tables["pairs"],
        sl.DatasetProfiler(log).tables["metrics"],
        SavedTable(TextTable(["Split", "Model", "NDCG@10"], runs, 2)),
    ]


@pytest.mark.parametrize(("options", "least_points"), [("", 9), ("twocolumn", 6)])
def test_latex_tables_fit_the_page_in_legible_type(wide_tables, options, least_points, tmp_path):
    saved = [table.save(tmp_path / "table.tex").read_text("utf-8") for table in wide_tables]
    start = (
        rf"\documentclass[{options}]{{article}}\usepackage{{booktabs,graphicx}}\pagestyle{{empty}}"
    )
    body = "\n".join([start, r"\begin{document}", *saved, r"\end{document}"])
    (tmp_path / "t.tex").write_text(body, "utf-8")
    printed = compiled(tmp_path / "t.tex")
    assert "Overfull" not in (tmp_path / "t.log").read_text(errors="replace")

    cells = [cell for table in wide_tables for row in table._block.rows for cell in row]
    numbers = Counter(re.findall(r"\d\.\d+", " ".join(cell for cell in cells if "=" not in cell)))
    assert numbers.total() > 200
    assert numbers <= Counter(re.findall(r"\d\.\d+", printed))

    boxes = subprocess.check_output(["pdftotext", "-bbox", tmp_path / "t.pdf", "-"], text=True)
    digits = re.findall(r'xMin="(\S+)" \S+ xMax="(\S+)" \S+>(\d+)<', boxes)
    # A digit of Computer Modern is half as wide as its type is large.
    sizes = [2 * (float(right) - float(left)) / len(word) for left, right, word in digits]
    assert min(sizes) >= least_points


def test_a_table_continues_below_only_where_it_is_too_wide(wide_tables, tmp_path):
    def headers(**options):
        return wide_tables[0].save(tmp_path / "a.tex", **options).read_text().count("Dataset &")

    assert headers(width=240) > 1
    assert headers(width=600) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_under_a_limit_on_address_space_a_report_works_and_a_chart_says_why_not(tmp_path):
    script = """
import pandas as pd, pytest, splitlight_widgets as sl
log = sl.read(pd.DataFrame({"user": [1, 1, 2], "item": [1, 2, 1], "time": 10**9}))
with pytest.warns(UserWarning, match="has no figures"):
    sl.report(log, impact=False).save("a.json")
with pytest.raises(sl.DataError, match="limited to 3.8 GiB"):
    sl.DatasetProfiler(log).charts["gaps"].save("a.pdf")
"""
    limited = ["bash", "-c", 'ulimit -c 0 -v 4000000; exec "$@"', "bash"]
    subprocess.run([*limited, sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert [path.name for path in tmp_path.iterdir()] == ["a.json"]
    page = sl.read_report(tmp_path / "a.json")._files("a.html")["a.html"].decode()
    assert "This report has no figures" in page
    assert "Collision rate" in page


def test_under_a_limit_that_is_high_enough_a_chart_is_the_same(small):
    chart = sl.DatasetProfiler(small).charts["gaps"]._figure
    with patch.object(export, "_address_space_limit", lambda: 2**40):
        limited = export.export(chart, "svg")
    assert limited == export.export(chart, "svg")


def test_a_reopened_report_writes_the_same_files(audit, tmp_path):
    reopened = sl.read_report(audit[0].save(tmp_path / "a.json"))
    for name in ("a.json", "a.html", "a.md"):
        assert reopened._files(name) == audit[0]._files(name)


def test_version_1_opens(tmp_path):
    kept = STORED / "report_v1.json"
    report, stored = sl.read_report(kept), json.loads(kept.read_text())
    assert (report.verdict, report.methods) == ("warning", stored["methods"])
    assert json.loads(report.save(tmp_path / "a.json").read_text()) == stored
    page = report.save(tmp_path / "a.html").read_text(encoding="utf-8")
    assert stored["splits"][0]["fingerprint"] in page
    assert "NDCG@10, and its change" in page
    for changes, words in [({"version": 3}, "Upgrade"), ({"log": {}}, "not a whole")]:
        (tmp_path / "b.json").write_text(json.dumps(stored | changes))
        with pytest.raises(sl.DataError, match=words):
            sl.read_report(tmp_path / "b.json")


def test_the_smallest_log_has_a_report(tmp_path):
    log = frame([(1, 1, START)])
    page = sl.report(log, sl.leave_one_out(log)).save(tmp_path / "a.html").read_text("utf-8")
    assert not re.search(r"\bnan\b|None", re.sub('src="[^"]*"', "", page))


def test_bad_arguments(audit, sample, tmp_path):
    for call, words in [
        (lambda: audit[0].save(tmp_path / "a.pdf"), r"'\.tex'"),
        (lambda: sl.report(sample, {"a": sample}), "A split is needed"),
        (lambda: sl.report(sample, experiment=sl.ShuffleExperiment(sample)), "no results yet"),
        (lambda: sl.report(sample, experiment="x"), "takes a ShuffleExperiment"),
    ]:
        with pytest.raises(sl.DataError, match=words):
            call()
    assert list(tmp_path.iterdir()) == []


def figures_of(path):
    links = re.findall(r"!\[.*\]\((.*)\)", path.read_text(encoding="utf-8"))
    return [(path.parent / link).read_bytes() for link in links]


@pytest.fixture(scope="module")
def two_reports():
    return [sl.report(frame([(1, n, START + n) for n in range(size)])) for size in (3, 9)]


@pytest.mark.parametrize("names", [("книги", "фильмы"), ("a b", "a-b"), ("é1", "è1")])
def test_no_two_reports_share_their_figures(two_reports, names, tmp_path):
    first = two_reports[0].save(tmp_path / f"{names[0]}.md")
    before = figures_of(first)
    assert figures_of(two_reports[1].save(tmp_path / f"{names[1]}.md")) != before
    assert figures_of(first) == before


def test_text_and_figures_agree_wherever_replacing_them_is_cut_short(two_reports, tmp_path):
    def state(path):
        return "has 9 events" in path.read_text(encoding="utf-8"), figures_of(path)

    whole = [state(each.save(tmp_path / str(n) / "a.md")) for n, each in enumerate(two_reports)]
    path, states, move = two_reports[0].save(tmp_path / "a.md"), [], Path.replace

    def watched(source, target):
        move(source, target)
        states.append(state(path))

    with patch.object(Path, "replace", watched):
        two_reports[1].save(path)
    assert len(states) > 5
    assert all(each in whole for each in states)
    assert states[-1] == whole[1]
    assert {each.name for each in tmp_path.iterdir()} == {"0", "1", "a.md", "a-md-figures"}


def test_several_logs_get_a_row_each_and_one_paragraph(sample, tmp_path):
    logs = {
        name: sl.preprocess(sl.preprocess(sample, sample_users=300, seed=seed), min_user=5)
        for seed, name in enumerate(["Shop & Co", "Films"])
    }
    splits = {name: {"GTS q≥0.9": sl.global_time_split(log)} for name, log in logs.items()}
    report = sl.report(logs, splits, impact=False)
    size = report.tables["size"].to_pandas()
    assert size.iloc[:, 0].tolist() == list(logs)
    assert size["Events"].tolist() == [f"{len(log):,}" for log in logs.values()]
    assert report.methods.count("fewer than 5 events") == 1
    assert not any(words in report.methods for words in ("sl.", "=", "We use log", " 0 events"))
    assert "GTS q≥0.9" in compiled(report.save(tmp_path / "a.tex")).replace(" ≥ ", "≥")
    reopened = sl.read_report(report.save(tmp_path / "a.json"))
    assert reopened._facts["version"] == 2
    assert reopened._files("b.html") == report._files("b.html")


@pytest.mark.parametrize(
    ("plain", "written"),
    [("- a", "\\- a"), ("+ a", "\\+ a"), ("12. a", "12\\. a"), ("-3", "-3"), ("1.5 d", "1.5 d")],
)
def test_no_text_begins_a_list_in_markdown(plain, written):
    assert markdown.text(plain) == written
