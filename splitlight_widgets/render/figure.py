"""These classes describe what a chart is made of, apart from how it is drawn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import pandas as pd

from ..units import Unit

Kind = Literal[
    "histogram",
    "steps",
    "ridges",
    "bars",
    "funnel",
    "blocks",
    "lanes",
    "matrix",
    "dots",
    "curves",
    "ranks",
    "intervals",
    "ladder",
    "specifications",
]


@dataclass(frozen=True)
class Axis:
    """An axis names a column of the data and says how to read it.

    If ``ticks`` is given, it replaces the automatic labels.
    """

    field: str
    title: str = ""
    unit: Unit = "text"
    log: bool = False
    ticks: Mapping[float, str] | None = None


class Shaded(NamedTuple):
    """This marks a stretch of the x axis to shade.

    If ``end`` is ``None``, the stretch runs to the end of the axis. Times are in milliseconds.
    """

    start: float
    end: float | None
    label: str = ""


@dataclass(frozen=True, eq=False, repr=False)
class Figure:
    """A figure holds the data and axes of a chart, which its ``kind`` says how to draw.

    ``series`` names the column that tells logs or splits apart. Each kind reads more columns:

    - histogram: ``to`` ends a bin and ``bin`` labels it; a bin from 0 to 0 stands apart.
    - steps: ``until`` ends each step.
    - ridges: the columns are those of steps, and each series has a line and a scale of its own.
    - bars: ``x`` is the value and ``y`` the category.
    - funnel: each bar starts at ``from`` and is coloured by its ``fate``.
    - blocks: ``x`` is the column and ``y`` the row of a box. The other columns are those that
      ``audit.log.tied_blocks.histories`` returns.
    - lanes: each period of each ``y`` ends at ``until`` and has a count of ``events``.
    - matrix: each cell has a ``text`` and a ``status``, and each row is in a ``group``.
    - dots: each seed has a row; ``mean`` and the ``note`` beside it repeat for each ``y``.
    - curves: each ``seed`` of a series gets a line, in a band if it has ``ci_low`` and ``ci_high``.
    - intervals: each ``y`` has ``ci_low``, ``ci_high`` and a ``note``, and its series is its
      heading. Its dot is filled if ``strong``. Here ``compared`` lists the values of ``y``, which
      give the colours.
    - ladder: the columns are those of intervals, but each ``y`` is a bar in the colour of its
      series. If it has a ``part``, the bar is pale beyond that value.
    - specifications: each ``x`` is a ``split`` with an estimate ``y`` between ``ci_low`` and
      ``ci_high``. The split has a row for the ``value`` of each ``choice``.
    - ranks: ``x`` is the rank; ``text`` labels each point and ``note`` each ``y``.

    ``rule`` marks a value on the x axis, with its label. A live view draws ``shaded`` itself,
    as something to drag. ``compared`` lists all the series of the view, also any that have no
    rows here, so that each keeps its colour from chart to chart. ``width`` is the room that the
    chart has, and is set only while it is drawn for a file of a given width.
    """

    kind: Kind
    data: pd.DataFrame
    title: str
    x: Axis
    y: Axis
    series: str
    subtitle: str = ""
    height: int = 200
    rule: tuple[float, str] | None = None
    shaded: Sequence[Shaded] = ()
    compared: Sequence[str] = ()
    width: int | None = None

    @property
    def palette(self) -> list[str]:
        """Return the series in the order in which they take colours and dashes."""
        return list(dict.fromkeys([*self.compared, *self.names]))

    @property
    def names(self) -> list[str]:
        """Return the series that have rows in the data, in the order in which they first appear."""
        return list(dict.fromkeys(self.data[self.series].tolist()))
