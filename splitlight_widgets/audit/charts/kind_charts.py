"""These charts show event types, sessions and baskets."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ...render.drawing.marks import shortened
from ...render.figure import Axis, Figure
from ...units import ratio
from ..log.questions.kinds import basket_ties, sizes, type_counts
from ..log.questions.ties import ties
from .distributions import Logs, category_bars, histogram, rescaled

_MOST_TYPES = 8


def makers(logs: Logs) -> dict[str, Callable[[], Figure]]:
    """Return, by name, a function that draws each chart for which some log has the column."""

    def having(role: str) -> Logs:
        return {name: log for name, log in logs.items() if role in log.log._roles}

    timed_baskets = {name: log for name, log in having("basket").items() if log.log.timed}
    charts: dict[str, tuple[Callable[[Logs], Figure], Logs]] = {
        "event_types": (_event_types, having("event")),
        "session_sizes": (partial(_sizes, role="session"), having("session")),
        "basket_sizes": (partial(_sizes, role="basket"), having("basket")),
        "basket_ties": (_basket_ties, timed_baskets),
    }

    def made(make: Callable[[Logs], Figure], some: Logs) -> Figure:
        return replace(make(some), compared=list(logs))

    return {name: partial(made, make, some) for name, (make, some) in charts.items() if some}


def _event_types(logs: Logs) -> Figure:
    """Draw the share of the events of each type, pooling all types after the first eight."""
    counts = {name: log.fact(type_counts) for name, log in logs.items()}
    named = list(dict.fromkeys(kind for each in counts.values() for kind in each))[:_MOST_TYPES]
    events = {name: len(log.log) for name, log in logs.items()}
    shown = {name: {kind: each.get(kind, 0) for kind in named} for name, each in counts.items()}
    rest = {name: events[name] - sum(shown[name].values()) for name in logs}
    values = {
        name: {shortened(kind, 30): ratio(n, events[name]) for kind, n in shown[name].items()}
        | ({"(other or none)": ratio(rest[name], events[name])} if any(rest.values()) else {})
        for name in logs
    }
    return category_bars(values, "Event types", Axis("share", "Share of events", "share"))


def _sizes(logs: Logs, role: str) -> Figure:
    """Draw a histogram of the sizes of sessions or of baskets."""
    tallies = {name: log.fact(sizes, role) for name, log in logs.items()}
    x = Axis("from", f"Events in the {role}", "count", log=True)
    chart = histogram(tallies, f"{role.capitalize()} sizes", x, f"{role}s")
    return replace(rescaled(chart, percent=True), height=150)


def _basket_ties(logs: Logs) -> Figure:
    """Draw the ties inside a basket and those between baskets, as shares of the events."""
    values = {}
    for name, log in logs.items():
        inside, events = log.fact(basket_ties), len(log.log)
        values[name] = {
            "Inside a basket": ratio(inside, events),
            "Between baskets": ratio(log.summary(ties).count - inside, events),
        }
    chart = category_bars(values, "Where the ties lie", Axis("share", "Share of events", "share"))
    return replace(chart, subtitle="Only those between baskets are the clock's.")
