"""Widgets offer their charts and tables by name, and make each only when it is asked for."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from ...audit.result import Result
from ...errors import quoted, suggestion
from ...render.figure import Figure
from ...render.writing import blocks
from ...units import listed
from .payloads import Payload

Made = TypeVar("Made")
Audited = TypeVar("Audited", bound=Result[Any])
ChartMakers = dict[str, Callable[[], Figure]]
TableMakers = dict[str, Callable[[], blocks.TextTable]]


class Lazy(Mapping[str, Made]):
    """This mapping makes a value anew each time that its name is looked up."""

    def __init__(self, makers: Mapping[str, Callable[[], Made]]) -> None:
        self._makers = makers

    def __getitem__(self, name: str) -> Made:
        if name not in self._makers:
            raise KeyError(f"{name!r} is none of {quoted(self)}.{suggestion(name, self)}")
        return self._makers[name]()

    def __contains__(self, name: object) -> bool:
        return name in self._makers

    def __iter__(self) -> Iterator[str]:
        return iter(self._makers)

    def __len__(self) -> int:
        return len(self._makers)

    def __repr__(self) -> str:
        return f"By name: {quoted(self)}"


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
