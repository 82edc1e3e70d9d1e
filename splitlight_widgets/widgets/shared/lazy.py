"""Widgets declare their charts and tables as functions that make them, by name."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from ...audit.result import Result
from ...render.figure import Figure
from ...render.writing import blocks
from ...units import listed
from .payloads import Payload

Audited = TypeVar("Audited", bound=Result[Any])
ChartMakers = dict[str, Callable[[], Figure]]
TableMakers = dict[str, Callable[[], blocks.TextTable]]


def with_a_clock(
    makers: Callable[[dict[str, Audited]], ChartMakers], results: Mapping[str, Audited]
) -> ChartMakers:
    """Return the makers of charts about time, for those logs or splits that have a clock.

    Each chart's subtitle names the ones that were left out. If none has a clock, there are no
    charts.
    """
    timed = {name: result for name, result in results.items() if result._survey.log.timed}
    untimed = [name for name in results if name not in timed]

    def noted(make: Callable[[], Figure]) -> Figure:
        chart = make()
        subtitle = f"{chart.subtitle} Left out for lack of a clock: {listed(untimed)}.".strip()
        compared = list(results) if chart.series in ("log", "split") else chart.compared
        return replace(chart, subtitle=subtitle, compared=compared)

    made = makers(timed) if timed else {}
    return {name: partial(noted, make) for name, make in made.items()} if untimed else made


def as_tables(makers: Mapping[str, Callable[[], Payload]]) -> TableMakers:
    """Turn makers of table payloads into makers of text tables.

    The tables come from what the view is sent, so that a saved table is the one that it shows.
    """
    return {
        name: partial(lambda make: blocks.TextTable(**make()), make)
        for name, make in makers.items()
    }
