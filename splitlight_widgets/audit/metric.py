"""How a metric or a check is declared, and the findings that come of them."""

import math
from collections.abc import Callable, Iterable
from dataclasses import astuple, dataclass, replace
from functools import cache
from typing import Any, Generic, Literal, TypeVar

from ..units import Unit, show
from .remedy import Remedy

Status = Literal["ok", "attention", "warning"]
# What a value depends on that some logs or splits cannot give. It is then left out.
Need = Literal[
    "clock",
    "event",  # this and the next two are roles of a log
    "session",
    "basket",
    "plain_targets",  # any single event could have been a target
    "tie_order",  # the order of tied events
    "whole_ties",  # which side of the split a tied event fell on
    "target_order",  # where a target stands among the inputs that it ties with
    "all_rows",  # the log's rows outside the stage's input and targets
    "train",
    "input",
    "targets",
    "reference",
]
Subject = TypeVar("Subject")

STATUSES: tuple[Status, ...] = ("ok", "attention", "warning")


def worst(statuses: Iterable[Status]) -> Status:
    return max(statuses, key=STATUSES.index, default="ok")


class _WithRemedy:
    """In a slot, so that a finding's fields stay plain data that can be copied and stored."""

    __slots__ = ("_find_remedy",)
    _find_remedy: Callable[[], Remedy | None]


@dataclass(frozen=True)
class Finding(_WithRemedy):
    """Something that needs a look: what was seen, in a sentence, and what to do about it.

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
        """A change that was tried on this data, and cleared or lowered the finding."""
        return self._find_remedy() if hasattr(self, "_find_remedy") else None

    def __reduce__(self) -> tuple[Any, ...]:
        return Finding, astuple(self)


def with_remedy(finding: Finding, find: Callable[[], Remedy | None]) -> Finding:
    """``find`` is called when the remedy is first asked for, since it audits other recipes."""
    object.__setattr__(finding, "_find_remedy", cache(find))
    return finding


@dataclass(frozen=True)
class Limits:
    """A value beyond a limit earns its status; ``None`` is never passed."""

    attention: float | None
    warning: float | None
    bad: Literal["over", "under"] = "over"

    def grade(self, value: float) -> Status | None:
        if math.isnan(value):
            return None
        return worst(
            status
            for status, limit in self._given()
            if (value > limit if self.bad == "over" else value < limit)
        )

    def describe(self, unit: Unit) -> str:
        return ", ".join(
            f"{status} {self.bad} {show(limit, unit).replace('.00%', '%')}"
            for status, limit in self._given()
        )

    def _given(self) -> list[tuple[Status, float]]:
        limits = zip(STATUSES[1:], (self.attention, self.warning), strict=True)
        return [(status, limit) for status, limit in limits if limit is not None]


@dataclass(frozen=True)
class Metric(Generic[Subject]):
    """The one declaration behind a metric's value, card, tooltip, finding and reference entry.

    ``says`` is the finding's sentence, with ``{}`` for the value. ``detail`` names the chart
    that shows more. ``error`` bounds how far the value may be off, where it can be approximate.
    ``with_types`` adds to the advice if the log has event types. Every metric and check of a
    split names the ``rows`` behind it: a flag of ``split/flags.py``, or ``"targets"`` for all.
    One of a log may name a flag of ``log/events_behind.py``. Those with one ``cause`` are shown as
    one fault; without any, it is its own.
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
    """A finding that is not a graded number. ``run`` gives its status and sentence, if raised."""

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
    """Metrics and checks on one topic; among equal findings the one declared first leads."""

    title: str
    metrics: tuple[Metric[Subject], ...] = ()
    checks: tuple[Check[Subject], ...] = ()

    @property
    def entries(self) -> tuple[Metric[Subject] | Check[Subject], ...]:
        return (*self.metrics, *self.checks)

    def needing(self, need: Need) -> "Question[Subject]":
        """For a topic whose every metric and check has a need."""
        return Question(
            self.title,
            tuple(replace(each, needs=(need, *each.needs)) for each in self.metrics),
            tuple(replace(each, needs=(need, *each.needs)) for each in self.checks),
        )
