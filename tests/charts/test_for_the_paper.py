"""Every chart at the width of a column and of a page, with one, two and six logs or splits."""

from functools import cache
from xml.etree import ElementTree

import pytest
from figures import words
from measuring import faults

import splitlight_widgets as sl

NAMES = [
    *("MovieLens-1M (raw)", "Amazon Beauty 2014", "Amazon Video Games 2014, 5-core"),
    *("Steam", "Diginetica (CIKM Cup 2016)", "Yelp"),
]


@cache
def logs(count):
    """Of very different sizes and periods, and some with long ids."""
    rows, found = sl.sample().to_pandas(), {}
    for number, name in enumerate(NAMES[:count]):
        own = rows[rows["user_id"] % (2 + 5 * number) == 0]
        if number % 2:
            own = own.assign(user_id="A1RRMZKOMZ2M7J" + own["user_id"].astype(str))
        found[name] = sl.read(own[len(own) * (number % 3) // 4 :])
    return found


def splits(count):
    log = logs(1)[NAMES[0]]
    made = [
        sl.leave_one_out(log),
        *(sl.global_time_split(log, quantile=q) for q in (0.9, 0.8, 0.95, 0.7)),
    ]
    names = [
        "leave-one-out",
        "global time split at 0.9",
        "GTS 0.8",
        "GTS 0.95",
        "GTS 0.7, all",
        "random",
    ]
    return dict(list(zip(names, [*made, sl.random_split(log)], strict=True))[:count])


def scores(count):
    split = splits(1)["leave-one-out"]
    lists = sl.evaluate(split, "markov", baselines=[]).lists("markov")
    return sl.evaluate(
        split, {name: lists[lists["rank"] > n] for n, name in enumerate(NAMES[:count])}
    )


VIEWS = {
    "profiler": lambda count: sl.DatasetProfiler(logs(count)),
    "collisions": lambda count: sl.CollisionViewer(logs(count), selected_user=2),
    "comparer": lambda count: sl.SplitComparer(splits(count)),
    "designer": lambda count: sl.SplitComparer(logs(1)[NAMES[0]]),
    "experiment": lambda count: sl.run_experiment(
        splits(count),
        ["popularity", "markov", "sequential_rules"],
        ["history"] if count < 6 else [],
        2,
    ),
    "scores": scores,
}
CASES = [(view, count) for view in VIEWS for count in ((2,) if view == "designer" else (1, 2, 6))]


def charts(view, count):
    """The comparer's impacts stand for all, since they take long."""
    made = VIEWS[view](count).charts
    return {
        name: made[name] for name in made if name != "impact" or (view, count) == ("comparer", 2)
    }


@pytest.mark.parametrize(("view", "count"), CASES)
def test_nothing_is_clipped_overprinted_or_too_small(view, count):
    found = {
        (name, width): faults(chart, width)
        for name, chart in charts(view, count).items()
        for width in (240, 500)
    }
    assert {key: each[:3] for key, each in found.items() if each} == {}


def test_a_subtitle_of_wide_letters_wraps_inside_a_column(small):
    profiler = sl.DatasetProfiler(small, selection=("2022-06-01", "2023-01-01"))
    assert faults(profiler.charts["overview"], 240) == []


def test_an_axis_that_names_its_bars_keeps_every_name(sample, tmp_path):
    charts = sl.DatasetProfiler(sample).charts
    for name in ("by_weekday", "block_sizes"):
        names = [label.replace(" to ", "–") for label in charts[name].data["bin"]]
        for width in (160, 240):
            assert " ".join(names) in words(charts[name].save(tmp_path / "a.svg", width=width))


def test_an_svg_is_as_many_points_wide_as_was_asked(small, tmp_path):
    path = sl.DatasetProfiler(small).charts["gaps"].save(tmp_path / "a.svg", width=240)
    root = ElementTree.parse(path).getroot()
    assert (root.get("width"), root.get("height")[-2:]) == ("240pt", "pt")
