"""This module declares what is measured in each period of a log."""

import math
from collections.abc import Callable, Iterable
from functools import partial

from ...units import ratio
from .record import CLOCK_STEPS, Record
from .variation import Measure, Period, Reading
from .visits import Visits

LEADERS, _STILL_POPULAR = 20, 100
_LEAST_EVENTS = 10  # With fewer events for each leader, who leads is a matter of chance.


def _of_visits(period: Period, part: float, whole: float) -> Reading:
    """Return a share whose cases are the visits, since the events of one visit go together."""
    return Reading(ratio(part, whole), period.counts["visits"])


def _volume(period: Period) -> Reading:
    """Return the distinct events per day. An empty period counts as one event, for the scale."""
    return Reading(max(1, period.counts["events"]) / period.length, period.counts["visits"])


def _duplicates(period: Period) -> Reading:
    return _of_visits(period, period.counts["duplicates"], period.rows)


def dropped_rows(period: Period) -> float:
    """Return the rows that reading dropped in a period, with its share of those without a day."""
    share = period.counts["read"] / max(1, period.record.days["read"].sum())
    return float(period.counts["dropped"] + period.record.undated * share)


def _dropped(period: Period) -> Reading:
    dropped = dropped_rows(period)
    return _of_visits(period, dropped, dropped + period.counts["read"])


def _on_step(step: str, period: Period) -> Reading:
    return _of_visits(period, period.counts[step], period.counts["moments"])


def _of_type(name: str, period: Period) -> Reading:
    return _of_visits(period, period.types.get(name, 0), period.rows)


def _leaders_kept(period: Period) -> Reading:
    """Return the share of the leading items of the days before that are still popular."""
    leaders = period.popular_before.index[:LEADERS]
    if len(leaders) < LEADERS or period.rows < _LEAST_EVENTS * LEADERS:
        return Reading(math.nan, 0)
    # Every leader is judged by many events, so they are steadier than as many coin tosses.
    cases = min(period.counts["visits"], 5 * LEADERS)
    return Reading(float(leaders.isin(period.popular.index[:_STILL_POPULAR]).mean()), cases)


def _top_item(period: Period) -> Reading:
    return _of_visits(period, period.popular.to_numpy().max(initial=0), period.rows)


def _known(label: str, visits: Callable[[Record], Visits]) -> Measure:
    """Declare a share of known ids. It is gross if that falls to about a sixth of what it was."""
    return Measure(
        label, "share", lambda period: period.known(visits), 0.4, gross=lambda level: 0.6 * level
    )


VOLUME = Measure(
    "Events per day",
    "number",
    _volume,
    fall=math.log(1.4),
    rise=math.log(2.5),
    guess=0.4,
    gross=lambda _: math.log(2),
)
KNOWN_USERS = _known("Known users", lambda record: record.users)
KNOWN_ITEMS = _known("Known items", lambda record: record.items)
DUPLICATES = Measure("Duplicate rows", "share", _duplicates, rise=0.2, gross=lambda _: 0.7)
DROPPED = Measure("Dropped rows", "share", _dropped, rise=0.2, gross=lambda _: 0.6)
LEADERS_KEPT = Measure(
    "Popular items that stayed so",
    "share",
    _leaders_kept,
    fall=0.8,
    guess=0.3,
    gross=lambda level: 0.7 * level,
)
TOP_ITEM = Measure("Events on the top item", "share", _top_item, rise=0.4, gross=lambda _: 0.7)
ON_STEP = {
    step: Measure(f"Times on a whole {step}", "share", partial(_on_step, step), 0.8, 0.8)
    for step in CLOCK_STEPS
}


def of_types(names: Iterable[str]) -> dict[str, Measure]:
    """Declare the share of each of these event types."""
    return {
        name: Measure(f"Events of type {name}", "share", partial(_of_type, name), 0.25, 0.25)
        for name in names
    }
