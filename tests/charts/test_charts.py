import csv
import struct
from xml.etree import ElementTree

import bqplot
import numpy as np
import pandas as pd
import pytest
from figures import all_charts
from hypothesis import given, settings
from hypothesis import strategies as st
from logs import START, events, frame
from paths import CASES

import splitlight_widgets as sl

HOSTILE = ["=1+1", "</script><img src=x onerror=alert(1)>", "a\"b'c\\d${x}"]


def words(chart, folder, **options):
    svg = ElementTree.parse(chart.save(folder / "chart.svg", **options))
    return [text for text in svg.getroot().itertext() if text.strip()]


@pytest.fixture(scope="module")
def chart(sample):
    return sl.DatasetProfiler(sample).charts["timeline"]


@pytest.mark.parametrize("case", ["sample", "two logs", "one event", "all times equal", "untimed"])
def test_every_chart_draws_and_converts(case, sample, small, tmp_path):
    logs = {
        "sample": [sample],
        "two logs": [sample, sl.read(frame([(1, 1, START)]))],
        "one event": [sl.read(frame([(1, 1, START)]))],
        "all times equal": [sl.read(frame([(n % 3, n, START) for n in range(20)]), unit="s")],
        "untimed": [sl.read(CASES / "baskets.json"), sl.read(CASES / "view_then_buy.csv")],
    }[case]
    for chart in all_charts(*logs, measured=small if logs[0] is sample else None):
        assert chart.title in " ".join(words(chart, tmp_path))
        assert "NaN" not in (tmp_path / "chart.svg").read_text(), chart
        figure = chart.to_bqplot()
        assert isinstance(figure, bqplot.Figure)
        assert bool(figure.marks) != chart.data.empty
        assert all(mark.x.dtype != np.int64 and mark.y.dtype != np.int64 for mark in figure.marks)


def test_bqplot_thins_labels_that_would_overlap():
    lengths = [1, 3, 20, 100, 1_000]
    rows = frame([(user, n, START + n) for user, size in enumerate(lengths) for n in range(size)])
    figure = sl.DatasetProfiler(rows).charts["sequence_length"].to_bqplot()
    assert list(figure.axes[0].tick_labels.values()) == ["1", "4–7", "16–31", "64–127", "256–511"]


def test_file_formats(chart, tmp_path):
    assert chart.save(tmp_path / "a.PDF").read_bytes().startswith(b"%PDF")
    (pixels,) = struct.unpack(">I", chart.save(tmp_path / "a.png", width=240).read_bytes()[16:20])
    assert pixels == pytest.approx(240 * 300 / 72, abs=2)
    assert pd.read_csv(chart.save(tmp_path / "new" / "a.csv"))["events"].equals(
        chart.data["events"]
    )
    assert chart.title not in words(chart, tmp_path, title=False)


@pytest.mark.parametrize("ending", ["svg", "png", "html"])
def test_the_same_chart_gives_the_same_bytes(chart, tmp_path, ending):
    assert len({chart.save(tmp_path / f"{n}.{ending}").read_bytes() for n in range(2)}) == 1


def test_a_failed_save_leaves_nothing_behind(chart, tmp_path):
    (tmp_path / "taken.svg").mkdir()
    with pytest.raises(sl.DataError, match="Cannot write"):
        chart.save(tmp_path / "taken.svg")
    with pytest.raises(sl.DataError, match=r"'\.pdf'"):
        chart.save(tmp_path / "a.jpg")
    assert [path.name for path in tmp_path.iterdir()] == ["taken.svg"]


def test_users_text_stays_text(tmp_path):
    log = frame([(text, text, START) for text in HOSTILE])
    charts = sl.CollisionViewer(dict.fromkeys(HOSTILE, log)).charts
    assert set(HOSTILE) <= set(words(charts["collisions"], tmp_path))
    assert (
        "<img"
        not in charts["collisions"].save(tmp_path / "a.html").read_text().rpartition("<body>")[2]
    )
    with charts["collisions"].save(tmp_path / "a.csv").open() as file:
        cells = {cell for row in csv.reader(file) for cell in row}
    assert "'=1+1" in cells
    assert "=1+1" not in cells


@settings(max_examples=25)
@given(events(), st.booleans())
def test_histograms_count_every_value_in_its_bin(rows, log_x):
    widget = sl.DatasetProfiler(frame(rows), log_x=log_x)
    profile, charts = widget.profiles["log"], widget.charts
    users, items = profile.per_user, profile.per_item
    for name, values in {
        "sequence_length": users["events"],
        "item_popularity": items["events"],
        "gaps": profile.per_row["gap"].dropna(),
        "user_lifetime": users["lifetime"],
        "item_lifetime": items["lifetime"],
    }.items():
        bins = charts[name].data
        inside = [
            ((values > 0) & (values >= low) & (values < high) if high else values == 0).sum()
            for low, high in zip(bins["from"], bins["to"], strict=True)
        ]
        assert bins["count"].tolist() == inside
        assert sum(inside) == len(values)
    for name in ("repeats", "consecutive_repeats"):
        assert charts[name].data["count"].sum() == len(users)
        assert charts[name].data["count"][0] == (users[name] == 0).sum()
    assert charts["block_sizes"].data["count"].sum() == len(rows)


@pytest.mark.parametrize(
    ("granularity", "frequency"), [("day", "D"), ("week", "W"), ("month", "M"), ("year", "Y")]
)
def test_timelines_match_pandas(sample, granularity, frequency):
    charts = sl.DatasetProfiler(sample, granularity=granularity).charts
    rows = sample.to_pandas()
    times = rows["timestamp"].dt.tz_localize(None)
    period = times.dt.to_period(frequency).dt.start_time
    ours = charts["timeline"].data
    ours = ours.set_index(ours["period"].dt.tz_localize(None))
    for column, wanted in {
        "events": period.value_counts(),
        "active_users": rows.groupby(period)["user_id"].nunique(),
        "new_items": period.groupby(rows["item_id"]).min().value_counts(),
    }.items():
        assert ours[column][ours[column] > 0].to_dict() == wanted.to_dict()
    assert charts["by_hour"].data["count"].tolist() == np.bincount(times.dt.hour).tolist()
    assert charts["by_weekday"].data["count"].tolist() == np.bincount(times.dt.day_of_week).tolist()


def test_too_fine_a_granularity_is_coarsened_in_words(sample):
    widget = sl.DatasetProfiler(sample, granularity="hour")
    assert "By day, because by hour" in widget.charts["timeline"].subtitle
    widget.selection = ("2023-03-01", "2023-04-01")
    assert widget.charts["timeline"].title == "Events per hour"


def test_a_stray_date_does_not_flatten_the_timeline():
    log = frame([(1, n, START + 60 * n) for n in range(200)] + [(2, 1, 0)])
    chart = sl.DatasetProfiler(log).charts["timeline"]
    assert chart.data["events"].sum() == 200
    assert "Not shown: 1 event" in chart.subtitle


def test_the_collision_figure_follows_the_paper():
    seconds = [0, 0, 0, 1, 2, 2, 3, 3, 4]
    log = frame([(1, n, START + second) for n, second in enumerate(seconds)] + [(2, 0, START)])
    boxes = sl.CollisionViewer(log, n_events=7).charts["collisions"].data
    long, short = (rows for _, rows in boxes.groupby("user_id"))
    own, one, other = "own timestamp", "tied block", "next tied block"
    assert long["shade"].tolist() == [one, own, other, other, one, one, own]
    assert long["block_size"].tolist() == [3, 1, 2, 2, 2, 2, 1]
    assert short["column"].tolist() == [7]


def test_cumulative_users_match_pandas(sample):
    charts, users = sl.CollisionViewer(sample).charts, sl.profile(sample).per_user
    for what in ("days", "timestamps"):
        curve = charts[f"users_by_{what}"].data
        assert curve["share"].tolist() == [(users[what] <= most).mean() for most in curve[what]]


def test_lanes_hold_every_row_and_do_not_overlap_across_a_cutoff(sample):
    split = sl.global_time_split(sample, target="all")
    lanes = sl.SplitComparer(split).charts["timeline"].data.query("events > 0").groupby("subset")
    assert lanes["events"].sum()["test input"] == len(split.test_input)
    assert lanes["until"].max()["train"] <= lanes["period"].min()["validation target"]


@pytest.mark.parametrize("by", ["target", "entity"])
def test_flagged_targets_over_time_match_their_rows(sample, by):
    split = sl.global_time_split(sample, target="all")
    charts, rows = sl.SplitComparer(split, cold_by=by).charts, sl.audit_split(split).per_row
    for kind in ("item", "user"):
        for period in charts[f"cold_{kind}s"].data.itertuples():
            inside = rows[rows["timestamp"].between(period.period, period.until, inclusive="left")]
            counted = inside.drop_duplicates(f"{kind}_id") if by == "entity" else inside
            assert period.share == pytest.approx(counted[f"cold_{kind}"].mean(), nan_ok=True)


def test_leakage_charts_and_the_funnel_add_up(sample):
    split = sl.leave_one_out(sl.preprocess(sample, min_item=20))
    charts, leaked = sl.SplitComparer(split).charts, sl.audit_split(split).per_row["leaked"].sum()
    for name in ("leaked_over_time", "future_events", "future_time"):
        assert charts[name].data["count"].sum() == leaked
    dropped_rows = charts["ledger"].data.groupby("fate")["rows"].sum()
    assert dropped_rows["source"] == dropped_rows["dropped"] + dropped_rows["kept"] == len(sample)


def test_a_stray_target_does_not_flatten_a_splits_charts():
    rows = [(n % 20, n % 7, START + 3_600 * n) for n in range(400)] + [(0, 1, 4 * START)]
    charts = sl.SplitComparer(sl.leave_one_out(frame(rows))).charts
    for name in ("timeline", "leaked_over_time", "cold_items"):
        assert charts[name].data["until"].max().year == 2020
        assert "Not shown: 1 " in charts[name].subtitle
