"""This module draws the figures of the Pseudo-Sequence paper, and ours on order inside ties."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from ...log.clocks import CLOCKS, Clock
from ...render.drawing.boxes import LONGEST_ITEM
from ...render.figure import Axis, Figure
from ...shards.tally import Tally
from ...units import counted
from ..log import tied_blocks
from ..log.questions.order import tie_order
from ..log.questions.ties import collision_rate_on, ties
from ..log.questions.time import distinct_days
from ..profiling import Profile
from ..survey import LogSurvey
from .distributions import Logs, category_bars, defined, histogram, rescaled

HISTORY_COLUMNS = 50
_FIGURE_BYTES, _CELL_BYTES = 110_000, 38
_CURVE_POINTS = 150
_LINKS = {
    "Timestamp collisions": "boxes that share a timestamp",
    "Baskets": "the items of one basket",
    "Runs of item ids": f"consecutive ids, and {tied_blocks.LEAST_ASCENDING} or more that ascend",
}


def most_cells(logs: Logs) -> int:
    """Return how many boxes a figure may hold and still be quick to send. Long ids allow fewer."""
    samples = (log.log._item_ids[:: 1 + len(log.log._item_ids) // 200] for log in logs.values())
    longest = max(len(str(item)) for ids in samples for item in ids)
    return _FIGURE_BYTES // (_CELL_BYTES + min(longest, LONGEST_ITEM))


def history_page_size(log: LogSurvey) -> int:
    """Return how many events fit on one page of a history, in whole lines."""
    return most_cells({"": log}) // HISTORY_COLUMNS * HISTORY_COLUMNS


def collision_figure(
    logs: Logs, clock: Clock, users: int, events: int, seed: int, worst_first: bool
) -> Figure:
    """Draw a row per user, with a box for each of the user's last events."""
    fitting = max(1, min(users, most_cells(logs) // (events * len(logs))))
    tables = []
    for name, log in logs.items():
        chosen = tied_blocks.choose_users(log, fitting, seed, clock if worst_first else None)
        rows = tied_blocks.histories(log, chosen, clock, slice(-events, None))
        rows.insert(0, "log", name)
        tables.append(rows.assign(column=events - (rows["events"] - rows["position"])))
    shown = max(table["user_id"].nunique() for table in tables)
    clocks = {log.log.timed for log in logs.values()}
    worst = "highest collision rate" if True in clocks else "largest share of runs"
    who = (
        f"the {counted(shown, 'user')} with the {worst}"
        if worst_first
        else f"{counted(shown, 'random user')} (seed {seed})"
    )
    subjects = {_subject(log) for log in logs.values()}
    titles = [title for title in _LINKS if title in subjects]
    joins = ", or without one, ".join(_LINKS[title] for title in titles)
    subtitle = f"The last {counted(events, 'event')} of {who}. A line joins {joins}."
    if fitting < users:
        subtitle += f" {users} users would be too many boxes: choose fewer events."
    x, y = Axis("column", "Event, latest last", "count"), Axis("user_id")
    data = pd.concat(tables, ignore_index=True)
    return Figure("blocks", data, titles[0], x, y, "log", subtitle)


def _subject(log: LogSurvey) -> str:
    """Return the title for what the boxes of this log show."""
    if log.log.timed:
        return "Timestamp collisions"
    return "Baskets" if "basket" in log.log._roles else "Runs of item ids"


def history(
    name: str, log: LogSurvey, place: tied_blocks.HistorySlice, clock: Clock, rows: slice
) -> Figure:
    """Draw part or all of one user's history, wrapped into lines like text."""
    data = tied_blocks.histories(log, [place], clock, rows)
    timestamps, largest = log.fact(tied_blocks.block_counts, place, clock)
    data.insert(0, "log", name)
    line, column = np.divmod(data["position"].to_numpy() - 1, HISTORY_COLUMNS)
    data["from_event"], data["column"] = line * HISTORY_COLUMNS + 1, column + 1
    first, last = data["position"].iloc[[0, -1]]
    subtitle = counted(place.length, "event")
    if log.log.timed:
        subtitle += f" at {counted(timestamps, 'timestamp')}; the largest block has {largest:,}"
    shown = "The first is" if len(data) == place.length else f"Events {first:,} to {last:,} begin"
    subtitle += f". {shown} at the top left."
    x, y = Axis("column", "Event in the line", "count"), Axis("from_event")
    title = f"History of user {data['user_id'].iloc[0]} in {name}"
    return Figure("blocks", data, title, x, y, "log", subtitle)


def zero_gaps(profiles: Mapping[str, Profile]) -> Figure:
    """Draw the shares of the gaps that are zero and that are under a day."""
    shares = {"Zero": "zero_gap_share", "Under a day": "zero_day_gap_share"}
    return _shares(profiles, shares, "Share of zero gaps", "Share of gaps")


def ties_by_clock(logs: Logs) -> Figure:
    """Draw the collision rate on the recorded clock and on each coarser one."""
    values = {
        name: {str(clock): log.fact(collision_rate_on, clock) for clock in CLOCKS}
        for name, log in logs.items()
    }
    return category_bars(values, "Ties on coarser clocks", Axis("share", "Collision rate", "share"))


def users_by_days(logs: Logs) -> Figure:
    """Draw the cumulative share of users by their number of distinct days."""
    tallies = {name: log.summary(distinct_days).per_user for name, log in logs.items()}
    return _cumulative_users(tallies, "days")


def users_by_timestamps(logs: Logs) -> Figure:
    """Draw the cumulative share of users by their number of distinct timestamps."""
    tallies = {name: log.summary(ties).timestamps.per_user for name, log in logs.items()}
    return _cumulative_users(tallies, "timestamps")


def block_sizes(logs: Logs) -> Figure:
    """Draw a histogram of the sizes of the blocks of equal timestamps.

    It counts events rather than blocks, so that one huge block weighs as much as it holds.
    """
    sizes = {name: log.summary(ties).block_sizes for name, log in logs.items()}
    events = {name: Tally(each.values, each.values * each.counts) for name, each in sizes.items()}
    x = Axis("from", "Events in the block", "count", log=True)
    chart = rescaled(histogram(events, "Block sizes", x, "events"), percent=True)
    return replace(chart, height=150)


def order_inside_ties(logs: Logs) -> Figure:
    """Draw the share of ties in id order and the tie order agreement, against chance."""
    orders = {name: log.fact(tie_order) for name, log in logs.items()}
    values = {
        name: {"In id order": order.ascending, "Pairs agree": order.agreement}
        for name, order in orders.items()
    }
    chart = category_bars(values, "Order inside ties", Axis("share", "Share of ties", "share"))
    return replace(chart, rule=(0.5, "chance"), subtitle=defined(logs, "tie_order_agreement")[1])


def ascending_ids(profiles: Mapping[str, Profile]) -> Figure:
    """Draw the share of neighbouring events whose item ids ascend, against chance."""
    values = {
        name: {"Ascending": each.metrics["ascending_share"]} for name, each in profiles.items()
    }
    chart = category_bars(values, "Ascending ids", Axis("share", "Share of neighbours", "share"))
    return replace(chart, rule=(0.5, "chance"))


def next_ids(profiles: Mapping[str, Profile]) -> Figure:
    """Draw the share of steps to the next item id, beside the share that chance would give."""
    shares = {"In the log": "next_id_share", "By chance": "next_id_chance"}
    return _shares(profiles, shares, "Steps to the next id", "Share of neighbours")


def _shares(
    profiles: Mapping[str, Profile], metrics: Mapping[str, str], title: str, axis: str
) -> Figure:
    """Draw bars for some metrics of each profile. ``metrics`` maps labels to metric names."""
    values = {
        name: {label: profile.metrics[metric] for label, metric in metrics.items()}
        for name, profile in profiles.items()
    }
    return category_bars(values, title, Axis("share", axis, "share"))


def _cumulative_users(tallies: Mapping[str, Tally], what: str) -> Figure:
    """Draw the share of users who have at most so many distinct days or timestamps."""
    most = max(int(tally.values.max(initial=1)) for tally in tallies.values())
    points = np.unique(np.geomspace(1, most, _CURVE_POINTS).round().astype(np.int64))
    tables = [
        pd.DataFrame(
            {
                "log": name,
                what: points,
                "until": np.append(points[1:], most + 1),
                "share": tally.below(points, inclusive=True) / max(tally.total, 1),
            }
        )
        for name, tally in tallies.items()
    ]
    x = Axis(what, f"{what.capitalize()}, at most", "count", log=True)
    y = Axis("share", "Share of users", "share")
    data = pd.concat(tables, ignore_index=True)
    return Figure("steps", data, f"Users by distinct {what}", x, y, "log", height=150)
