"""What a chart is made of, apart from how it is drawn."""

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
    "specifications",
]


@dataclass(frozen=True)
class Axis:
    """A column of the data and how to read it. ``ticks`` replaces the automatic labels."""

    field: str
    title: str = ""
    unit: Unit = "text"
    log: bool = False
    ticks: Mapping[float, str] | None = None


class Shaded(NamedTuple):
    """A stretch of the x axis; to its end, if it has none of its own. Times are in milliseconds."""

    start: float
    end: float | None
    label: str = ""


@dataclass(frozen=True, eq=False, repr=False)
class Figure:
    """``series`` names the column that tells logs or splits apart. Each kind reads more columns:

    - histogram: ``to`` ends a bin and ``bin`` labels it; a bin from 0 to 0 stands apart.
    - steps: ``until`` ends each step.
    - ridges: the same, with each series on a line and a scale of its own.
    - bars: ``x`` is the value and ``y`` the category.
    - funnel: like bars, each starting at ``from`` and coloured by its ``fate``.
    - blocks: ``x`` is the column, ``y`` the row; also those of ``audit.blocks.histories``.
    - lanes: ``until`` and ``events`` for each period of each ``y``.
    - matrix: ``text`` and ``status`` for each cell, and the ``group`` of each row.
    - dots: a row per seed; ``mean`` and the ``note`` beside it repeat for each ``y``.
    - curves: a line for each ``seed`` of a series.
    - intervals: ``ci_low``, ``ci_high`` and a ``note`` for each ``y``, under its series as a
      heading; filled if ``strong``. Here ``compared`` lists values of ``y``, to colour them by.
    - specifications: ``y`` with ``ci_low`` and ``ci_high`` at each ``x``, whose ``split`` has a row
      for the ``value`` of each ``choice``.
    - ranks: ``x`` is the rank; ``text`` labels each point and ``note`` each ``y``.

    ``rule`` marks a value on the x axis, with its label. A live view draws ``shaded`` itself,
    as something to drag. ``compared`` lists all the series of the view, also any that have no
    rows here, so that each keeps its colour from chart to chart. ``width`` is the room in a file,
    while it is drawn for one of a given width.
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
        """The series in the order in which they take colours and dashes."""
        return list(dict.fromkeys([*self.compared, *self.names]))

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(self.data[self.series].tolist()))
