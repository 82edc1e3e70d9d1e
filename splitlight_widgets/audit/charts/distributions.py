"""These charts show how values are distributed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from ...arrays import Floats
from ...render.figure import Axis, Figure
from ...render.scales import bin_edges, round_step, tick_label
from ...shards.durations import relative_error
from ...shards.tally import Tally
from ...units import Unit, ratio, show
from ..all_questions import METRICS
from ..log.questions.repeats import consecutive, repeated
from ..profiling import DISTRIBUTIONS
from ..survey import LogSurvey, Survey

Logs = Mapping[str, LogSurvey]
Surveyed = TypeVar("Surveyed", bound=Survey[Any])

REPEAT_KINDS = {
    "repeats": ("Repeats", repeated, "repeat_rate"),
    "consecutive_repeats": ("Consecutive repeats", consecutive, "consecutive_repeat_rate"),
}


def defined(surveys: Mapping[str, Surveyed], metric: str) -> tuple[dict[str, Surveyed], str]:
    """Return the surveys that can compute a metric, and a sentence on each that cannot."""
    reasons = {name: survey.why_left_out(METRICS[metric]) for name, survey in surveys.items()}
    known = {name: surveys[name] for name, why in reasons.items() if not why}
    causes = (
        f"{name} is left out. {why.partition('. ')[0]}." for name, why in reasons.items() if why
    )
    return known, " ".join(causes)


def binned(
    counts: Mapping[str, Any], starts: Any, ends: Any, labels: Sequence[str], series: str = "log"
) -> pd.DataFrame:
    """Return the table of a histogram, given each series' count per bin."""
    size = len(labels)
    stacked = np.array(list(counts.values()), dtype=np.int64).reshape(len(counts), size)
    return pd.DataFrame(
        {
            series: [name for name in counts for _ in range(size)],
            "bin": list(labels) * len(counts),
            "from": np.tile(starts, len(counts)),
            "to": np.tile(ends, len(counts)),
            "count": stacked.ravel(),
            "share": [ratio(count, row.sum()) for row in stacked for count in row],
        }
    )


def histogram(
    tallies: Mapping[str, Tally], title: str, x: Axis, counted: str, series: str = "log"
) -> Figure:
    """Draw a histogram with one set of bins for all series.

    Values of zero or less have a bin of their own, so that a logarithmic axis loses none.
    """
    positive = [tally.values[tally.values > 0] for tally in tallies.values()]
    ends = [float(end) for values in positive if len(values) for end in (values[0], values[-1])]
    edges: Floats = bin_edges(min(ends), max(ends), x.unit, x.log) if ends else np.zeros(1)
    labels = [_bin_label(low, high, x.unit) for low, high in pairwise(edges)]
    zeros = "≤ 0" if any(tally.below(0) for tally in tallies.values()) else "0"
    counts = {
        name: np.diff([0, *np.maximum(tally.below(edges), tally.below(0, inclusive=True))])
        for name, tally in tallies.items()
    }
    data = binned(
        counts, np.append(0, edges[:-1]), np.append(0, edges[1:]), [zeros, *labels], series
    )
    if not any(count[0] for count in counts.values()):
        data = data[data["to"] > 0].reset_index(drop=True)
    y = Axis("count", counted.capitalize(), "count")
    return Figure("histogram", data, title, x, y, series, rounding(tallies.values()))


def rounding(tallies: Iterable[Tally]) -> str:
    """Return a sentence on how far the durations were rounded, or nothing if they are exact."""
    error = max(map(relative_error, tallies), default=0)
    return f"Durations are rounded down by at most {show(error, 'share')}." if error else ""


def rescaled(chart: Figure, *, percent: bool, log_y: bool = False) -> Figure:
    """Return the histogram with shares in place of counts, or a logarithmic y axis, as asked."""
    y = Axis("share", f"Share of {chart.y.title.lower()}", "share") if percent else chart.y
    return replace(chart, y=replace(y, log=log_y))


def distribution(logs: Logs, name: str, log_x: bool) -> Figure:
    """Draw a histogram of one of ``DISTRIBUTIONS`` for each log."""
    declared = DISTRIBUTIONS[name]
    tallies = {label: declared.tally(log) for label, log in logs.items()}
    title = f"{declared.label} (events)" if declared.unit == "count" else declared.label
    x = Axis("from", title, declared.unit, log=log_x)
    return replace(histogram(tallies, declared.label, x, declared.counts), height=230)


def repeat_spread(logs: Logs, name: str) -> Figure:
    """Draw a histogram of users by the share of their events that are repeats of one kind."""
    label, kernel, metric = REPEAT_KINDS[name]
    known, left_out = defined(logs, metric)
    tallies = {log_name: log.summary(kernel).user_shares for log_name, log in known.items()}
    largest = max((tally.values.max(initial=0.1) for tally in tallies.values()), default=0.1)
    step = round_step(largest, 20, "share")
    edges = (step * np.arange(np.ceil(largest / step) + 1)).round(10)
    counts = {
        log_name: np.diff(tally.below(edges, inclusive=True), prepend=0)
        for log_name, tally in tallies.items()
    }
    labels = [
        f"over {tick_label(a, 'share')}, up to {tick_label(b, 'share')}" for a, b in pairwise(edges)
    ]
    data = binned(counts, np.append(0, edges[:-1]), edges, ["0", *labels])
    x, y = Axis("from", "Share of the user's events", "share"), Axis("count", "Users", "count")
    return Figure(
        "histogram", data, f"{label} per user", x, y, "log", left_out, compared=list(logs)
    )


def category_bars(
    values: Mapping[str, Mapping[str, float]], title: str, x: Axis, series: str = "log"
) -> Figure:
    """Draw a bar for each series and category. ``values`` is keyed by series, then by category."""
    rows = [(name, *entry) for name, entries in values.items() for entry in entries.items()]
    data = pd.DataFrame(rows, columns=[series, "category", x.field])
    return Figure("bars", data, title, x, Axis("category"), series, height=150)


def _bin_label(low: float, high: float, unit: Unit) -> str:
    if unit != "count":
        return f"{show(low, unit)} to under {show(high, unit)}"
    return show(low, unit) if high - low == 1 else f"{show(low, unit)} to {show(high - 1, unit)}"
