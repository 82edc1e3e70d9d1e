"""This module defines how metrics and checks are declared, and the findings that they raise."""

import math
from collections.abc import Callable, Iterable
from dataclasses import astuple, dataclass, replace
from functools import cache
from typing import Any, Generic, Literal, TypeVar

from ..units import Unit, show
from .remedy import Remedy

Status = Literal["ok", "attention", "warning"]
# A need is something that a metric or check depends on and that some logs or splits cannot give.
# Where a need is unmet, the metric or check is left out.
Need = Literal[
    "clock",
    "event",  # This need and the next two are roles that a column of the log can have.
    "session",
    "basket",
    "plain_targets",  # Any single event could have been a target.
    "tie_order",  # The order of tied events is defined.
    "whole_ties",  # It is defined which side of the split each tied event fell on.
    "target_order",  # It is known where a target stands among the inputs that it ties with.
    "all_rows",  # The log's rows outside the stage's input and targets are available.
    "train",
    "input",
    "targets",
    "reference",
]
Subject = TypeVar("Subject")

STATUSES: tuple[Status, ...] = ("ok", "attention", "warning")


def worst(statuses: Iterable[Status]) -> Status:
    """Return the most severe of the statuses, or "ok" if there are none."""
    return max(statuses, key=STATUSES.index, default="ok")


class _WithRemedy:
    """This base class keeps a finding's search for a remedy in a slot.

    The finding's fields thus stay plain data that can be copied and stored.
    """

    __slots__ = ("_find_remedy",)
    _find_remedy: Callable[[], Remedy | None]


@dataclass(frozen=True)
class Finding(_WithRemedy):
    """A finding's ``message`` states a fact, and its ``advice`` what follows and what to do.

    Findings with the same ``cause`` are one fault, seen from several sides.
    """

    name: str
    status: Status
    message: str
    advice: str
    cause: str = ""

    def __post_init__(self) -> None:
        vars(self)["cause"] = self.cause or self.name

    @property
    def remedy(self) -> Remedy | None:
        """Return a change that was tried on this data and cleared or lowered the finding.

        The result is ``None`` if no such change was found.
        """
        return self._find_remedy() if hasattr(self, "_find_remedy") else None

    def __reduce__(self) -> tuple[Any, ...]:
        return Finding, astuple(self)


def with_remedy(finding: Finding, find: Callable[[], Remedy | None]) -> Finding:
    """Attach the search for a remedy to a finding, and return the finding.

    ``find`` is only called when the remedy is first asked for, since it audits other recipes.
    """
    object.__setattr__(finding, "_find_remedy", cache(find))
    return finding


@dataclass(frozen=True)
class Limits:
    """Limits grade a metric: a value strictly beyond a limit gets that limit's status.

    ``bad`` says which side is beyond. A limit of ``None`` is never exceeded.
    """

    attention: float | None
    warning: float | None
    bad: Literal["over", "under"] = "over"

    def grade(self, value: float) -> Status | None:
        """Return the status that the value earns, or ``None`` if it is NaN."""
        if math.isnan(value):
            return None
        return worst(
            status
            for status, limit in self._given()
            if (value > limit if self.bad == "over" else value < limit)
        )

    def describe(self, unit: Unit) -> str:
        """Return the limits in words, such as "attention over 2%, warning over 20%"."""
        return ", ".join(
            f"{status} {self.bad} {show(limit, unit).replace('.00%', '%')}"
            for status, limit in self._given()
        )

    def _given(self) -> list[tuple[Status, float]]:
        """Return each limit that is set, together with its status."""
        limits = zip(STATUSES[1:], (self.attention, self.warning), strict=True)
        return [(status, limit) for status, limit in limits if limit is not None]


@dataclass(frozen=True)
class Metric(Generic[Subject]):
    """A metric is declared once, for its value, card, tooltip, finding and reference entry.

    ``says`` is the finding's sentence, with ``{}`` for the value. ``detail`` names the chart that
    shows more. ``error`` bounds how far the value may be off, where it can be approximate.
    ``advice`` has two sentences: what follows from the fact, and what to do. If the log has event
    types, ``with_types`` takes the place of the second, with ``{}`` for their column.

    ``rows`` names the rows behind the value. Every metric and check of a split must name a flag of
    ``audit/split/flags.py``, or ``"targets"`` for all targets. Those of a log may name a flag of
    ``audit/log/events_behind.py``.

    Metrics and checks with the same ``cause`` are shown as one fault. One without a cause is a
    fault of its own.
    """

    name: str
    label: str
    unit: Unit
    meaning: str
    compute: Callable[[Subject], float]
    limits: Limits | None = None
    says: str = ""
    advice: str = ""
    detail: str = ""
    error: Callable[[Subject], float] | None = None
    needs: tuple[Need, ...] = ()
    with_types: str = ""
    rows: str = ""
    cause: str = ""


@dataclass(frozen=True)
class Check(Generic[Subject]):
    """A check raises a finding that is not a graded number.

    ``run`` returns the finding's status and sentence, or ``None`` if nothing is wrong. The other
    fields mean the same as those of :class:`Metric`.
    """

    name: str
    label: str
    meaning: str
    run: Callable[[Subject], tuple[Status, str] | None]
    advice: str
    detail: str = ""
    needs: tuple[Need, ...] = ()
    with_types: str = ""
    rows: str = ""
    cause: str = ""


Entry = Metric[Any] | Check[Any]


@dataclass(frozen=True)
class Question(Generic[Subject]):
    """A question groups the metrics and checks on one topic.

    Its findings of equal status are listed with checks before metrics, each in the declared order.
    """

    title: str
    metrics: tuple[Metric[Subject], ...] = ()
    checks: tuple[Check[Subject], ...] = ()

    @property
    def entries(self) -> tuple[Metric[Subject] | Check[Subject], ...]:
        return (*self.metrics, *self.checks)

    def needing(self, need: Need) -> "Question[Subject]":
        """Return a copy of the question in which every metric and check also has this need."""
        return Question(
            self.title,
            tuple(replace(each, needs=(need, *each.needs)) for each in self.metrics),
            tuple(replace(each, needs=(need, *each.needs)) for each in self.checks),
        )
