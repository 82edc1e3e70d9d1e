"""A file says what the view says."""

import json
import subprocess
import sys

import pandas as pd
import pytest
from comparing import messy_frame
from figures import words
from logs import START, SUBSETS, frame

import splitlight_widgets as sl
from splitlight_widgets.render.drawing.theme import SERIES_COLOURS
from splitlight_widgets.widgets import app


@pytest.fixture(scope="module")
def broken():
    sound = sl.leave_one_out(sl.preprocess(messy_frame(0), drop_duplicates=True))
    frames = {name: getattr(sound, name).to_pandas() for name in SUBSETS}
    return sl.Split(
        **frames | {"test_input": pd.concat([frames["test_input"], frames["test_target"]])}
    )


def test_every_table_of_results_has_the_views_rows_and_grades(broken):
    comparer = sl.SplitComparer({"theirs": broken})
    two = {"a": messy_frame(0), "b": messy_frame(1)}
    for widget in (comparer, sl.DatasetProfiler(two), sl.DatasetProfiler(two, relative=True)):
        matrix = json.loads(widget._summary_panel)["matrix"]
        in_view = {
            (column, row["name"]): (
                cell.get("share" if widget.relative else "", cell["text"]),
                cell["status"] or "",
            )
            for group in matrix["groups"]
            for row in group["rows"]
            for column, cell in zip(matrix["columns"], row["cells"], strict=True)
        }
        rows = widget.charts["summary"].data.query("metric != 'verdict'")
        assert {
            (row[0], row.metric): (row.text, row.status) for row in rows.itertuples(False)
        } == in_view
        assert set(widget.to_pandas().index) == set(rows["metric"])
    assert comparer.to_pandas().loc[["target_in_input", "empty_train"], "theirs"].tolist() == [1, 0]
    assert sl.audit_split(broken).to_pandas().loc["target_in_input", "status"] == "warning"
    assert (
        "| Target in its input | ■ yes |"
        in sl.report(broken.train, broken)._files("a.md")["a.md"].decode()
    )


def test_files_show_cutoffs_and_ranges(sample, tmp_path):
    design = {"name": "mine", "splitter": "global_time_split", "cutoff": "2023-06-01"}
    charts = sl.SplitComparer(sample, designs=[design | {"validation_cutoff": "2023-01-05"}]).charts
    overview = words(charts["overview"].save(tmp_path / "a.svg", title=False))
    assert "Validation after 2023-01-05 Test after 2023-06-01" in overview
    share = (sample.to_pandas()["timestamp"] <= "2023-06-01").mean()
    assert f"{share:.3f}" in words(charts["sweep_cold"].save(tmp_path / "a.svg", title=False))
    assert "Test after 2023-06-01" in charts["overview"].to_bqplot().marks[2].text

    def shades(**controls):
        overview = sl.DatasetProfiler(sample, **controls).charts["overview"]
        return overview.save(tmp_path / "a.svg", title=False).read_text().count('opacity="0.13"')

    assert (shades(), shades(selection=("2023-01-01", "2023-02-01"))) == (0, 1)


def test_a_name_keeps_its_colour_and_legend_where_the_others_have_nothing(tmp_path):
    early, late = (frame([(n % 5, n, START + at + n) for n in range(50)]) for at in (0, 10**7))
    widget = sl.DatasetProfiler(
        {"early": early, "late": late}, selection=(START + 10**6, 2 * START)
    )
    for name in ("timeline", "active_users", "new_items"):
        svg = widget.charts[name].save(tmp_path / "a.svg", title=False)
        assert [colour in svg.read_text() for colour in SERIES_COLOURS[:2]] == [False, True]
        assert "late" in words(svg)
        (line,) = widget.charts[name].to_bqplot().marks
        assert (line.colors, line.display_legend) == ([SERIES_COLOURS[1]], True)


@pytest.mark.parametrize(
    "options",
    [
        {"quantile": 0.9, "validation_cutoff": "2022-08-22"},
        {"quantile": 0.3},
        {"quantile": 0.7, "target": "all", "validation": "last"},
    ],
)
def test_a_sweep_that_is_called_exact_has_the_designs_own_values(sample, options):
    widget = sl.SplitComparer(
        sample, designs=[{"name": "a", "splitter": "global_time_split"} | options]
    )
    cold, metrics = widget.charts["sweep_cold"], widget.audits["a"].metrics
    at_cutoff = cold.data[cold.data["quantile"] == options["quantile"]]["value"].tolist()
    assert at_cutoff == [metrics["cold_user_share"], metrics["cold_item_target_share"]]
    assert "exact for this design" in cold.subtitle
    assert cold.data["quantile"].min() < cold._figure.shaded[0].start == options["quantile"]


@pytest.mark.parametrize(
    ("options", "difference"),
    [
        ({"target": "first"}, "the target 'last' instead of 'first'"),
        ({"target": "successive"}, "the target 'all' instead of 'successive'"),
        ({"validation": "user"}, "no validation instead of validation by user"),
        ({"drop_cold_users": True}, "no cold filter"),
    ],
)
def test_any_other_sweep_says_how_it_differs(options, difference):
    design = {"name": "a", "splitter": "global_time_split"} | options
    widget = sl.SplitComparer(messy_frame(0), designs=[design])
    for text in (widget.charts["sweep_users"].subtitle, json.loads(widget._sweep_panel)["note"]):
        assert f"Not this design: the curves are for {difference}." in text


def test_control_characters_display_and_export(tmp_path):
    """In a process of its own, since the fault would end it."""
    script = r"""
import pandas as pd, splitlight_widgets as sl
odd = "a\x0b\x00\x1b\ufffeb"
log = sl.read(pd.DataFrame({"user": [odd, odd, "c"], "item": [odd, "1", "2"], "time": 10**9}))
viewer = sl.CollisionViewer({odd: log}, selected_user=odd)
for name in ("collisions", "history"):
    for ending in ("svg", "png", "pdf", "csv"):
        viewer.charts[name].save(f"{name}.{ending}")
sl.report(log, {odd: sl.leave_one_out(log)}).save("report.tex")
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert "a␋␀␛\ufffdb" in words(tmp_path / "collisions.svg")


def test_the_apps_report_follows_and_names_the_reference(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    messy_frame(0).to_parquet("log.parquet")
    bar, below = app.page(str(tmp_path)).children
    bar.set_state({"_choice": {"source": "log.parquet", "core": 5, "open": True}})
    bar.tab = "splits"
    (comparer,) = below.children
    for reference in ("preprocessed", "train"):
        comparer.reference = reference
        for split in json.loads(bar._file({"format": "json"}))["splits"]:
            ours = comparer.audits[split["name"]].metrics["position_ks"]
            assert (split["reference"], split["metrics"]["position_ks"]["value"]) == (
                reference,
                ours,
            )
    assert b"against the train data" in bar._file({"format": "html"})
