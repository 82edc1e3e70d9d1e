"""These charts show a log over time."""

from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from ...log.ticks import to_datetimes
from ...render.figure import Axis, Figure
from ...units import counted, instant
from ..log.questions.size import item_times
from ..log.timeline import (
    PERIOD_SECONDS,
    Granularity,
    activity,
    bin_counts,
    finest_granularity,
    hours_of_week,
    period_edges,
    span_seconds,
)
from ..survey import LogSurvey
from .distributions import Logs, binned

MEASURES = {"events": "Events", "active_users": "Active users", "new_items": "New items"}
MOST_PERIODS = 4_500  # This limit is for all logs together. More would be finer than the screen.
AUTO_PERIODS = 220
_MOST_OVERLAID = 3
_DWARFS = 4  # A log with over this many times another's peak would flatten the other's curve.
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


def timelines(logs: Logs, wholes: Logs, asked: Granularity | Literal["auto"]) -> dict[str, Figure]:
    """Draw a chart over time for each of ``MEASURES``.

    ``logs`` may be parts of ``wholes``. An item is new when it first occurs in the whole log.
    """
    surveys = list(logs.values())
    finest = finest_granularity(surveys, MOST_PERIODS)
    notes = []
    if asked == "auto":
        granularity = finest_granularity(surveys, AUTO_PERIODS * len(surveys))
    else:
        granularity = max(asked, finest, key=PERIOD_SECONDS.__getitem__)
        if granularity != asked:
            notes.append(
                f"By {granularity}, because by {asked} there would be over {MOST_PERIODS:,} "
                "periods: select a shorter range."
            )
    tables = [
        _periods(name, log, wholes[name], granularity) for name, log in logs.items() if len(log.log)
    ]
    data = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=["log"])
    if left_out := sum(len(log.log) for log in surveys) - sum(t["events"].sum() for t in tables):
        notes.append(f"Not shown: {counted(left_out, 'event')} years away from all others.")
    # A selected range is named by the view that selected it.
    is_whole = all(log.log is wholes[name].log for name, log in logs.items())
    if is_whole and (spans := [span for span in map(span_seconds, surveys) if span]):
        first, last = min(span[0] for span in spans), max(span[1] for span in spans)
        notes.insert(0, f"{instant(first)[:10]} to {instant(last)[:10]}, UTC.")
    charts = {}
    for field, label in MEASURES.items():
        peaks = data.groupby("log")[field].max() if len(tables) > 1 else pd.Series([1])
        apart = len(tables) > _MOST_OVERLAID or peaks.max() > _DWARFS * peaks.min()
        charts[field] = Figure(
            "ridges" if apart else "steps",
            data,
            f"{label} per {granularity}",
            Axis("period", "", "time"),
            Axis(field, label, "count"),
            "log",
            subtitle=" ".join([*notes, "Each log is scaled to its own peak."] if apart else notes),
            height=170,
            compared=list(logs),
        )
    return charts


def overview(logs: Logs, height: int = 60) -> Figure:
    """Draw a small chart of the events of the whole logs over time."""
    chart = timelines(logs, logs, "auto")["events"]
    data = chart.data.drop(columns=list(MEASURES)[1:], errors="ignore")
    return replace(chart, data=data, title=f"Whole log: {chart.title.lower()}", height=height)


def by_hour(logs: Logs) -> Figure:
    """Draw the share of the events in each hour of the day, in UTC."""
    counts = {name: log.summary(hours_of_week).sum(axis=0) for name, log in logs.items()}
    labels = [f"{hour:02}:00 to {hour:02}:59" for hour in range(24)]
    ticks = {float(hour): f"{hour:02}:00" for hour in range(0, 25, 6)}
    data = binned(counts, np.arange(24), np.arange(24) + 1, labels)
    return _cycle(
        data, "Events by hour of the day", Axis("from", "Hour (UTC)", "number", ticks=ticks)
    )


def by_weekday(logs: Logs) -> Figure:
    """Draw the share of the events on each weekday, in UTC."""
    counts = {name: log.summary(hours_of_week).sum(axis=1) for name, log in logs.items()}
    ticks = {day + 0.5: label for day, label in enumerate(_WEEKDAYS)}
    data = binned(counts, np.arange(7), np.arange(7) + 1, _WEEKDAYS)
    return _cycle(data, "Events by weekday", Axis("from", "Day (UTC)", "number", ticks=ticks))


def _cycle(data: pd.DataFrame, title: str, x: Axis) -> Figure:
    """Draw a histogram of the shares of the events over a day or a week."""
    y = Axis("share", "Share of events", "share")
    return Figure("histogram", data, title, x, y, "log", height=120)


def _periods(name: str, log: LogSurvey, whole: LogSurvey, granularity: Granularity) -> pd.DataFrame:
    """Return a table of one log's events, active users and new items in each period."""
    span = span_seconds(log)
    assert span is not None
    assert log.log._ends is not None
    edges = period_edges(span, granularity)
    counts = log.run(activity, edges)
    first, last = item_times(whole)
    debuts = first[(first <= last) & (log.log._ends[0] <= first) & (first <= log.log._ends[1])]
    return pd.DataFrame(
        {
            "log": name,
            "period": to_datetimes(edges[:-1], 1),
            "until": to_datetimes(edges[1:], 1),
            "events": counts.events,
            "active_users": counts.active_users,
            "new_items": bin_counts(debuts // log.ticks_per_second, edges),
        }
    )
