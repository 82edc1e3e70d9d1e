"""This module holds what the audit of a log and the audit of a split have in common."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from html import escape
from typing import Any, Generic, NamedTuple, TypeVar

import pandas as pd

from ..errors import suggestion
from ..render.legends import STATUS_SIGNS
from ..units import DASH, show
from .causes import Allowance, allowances
from .change.worse import DRIFT, Grade, is_worse
from .log.questions.clock import is_no_clock
from .metric import (
    STATUSES,
    Check,
    Entry,
    Finding,
    Limits,
    Metric,
    Question,
    Status,
    with_remedy,
    worst,
)
from .remedy import Remedy
from .survey import NO_CLOCK, Survey
from .waiving import Judged, waived_lines

Subject = TypeVar("Subject", bound=Survey[Any])

UNTIMED = "Metrics and findings that need a clock are left out."
WITHHELD = "Most times are implausible, so findings that depend on the clock are withheld."


class Cell(NamedTuple):
    """A cell is a metric or check as every table shows it. A raised check has the value 1."""

    value: float
    text: str
    status: Status | None


class Metrics(Mapping[str, float]):
    """This mapping gives metric values by name, and computes each when it is first asked for."""

    def __init__(self, declared: Mapping[str, Metric[Any]], survey: Survey[Any]) -> None:
        self._declared, self._survey = declared, survey
        self._values: dict[str, float] = {}

    def __getitem__(self, name: str) -> float:
        if name not in self._declared:
            raise KeyError(f"{name!r} is not a metric here.{suggestion(name, self._declared)}")
        if name not in self._values:
            metric = self._declared[name]
            left_out = self._survey.why_left_out(metric)
            self._values[name] = math.nan if left_out else metric.compute(self._survey)
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        self._survey.shards.prepare([partial(self.get, name) for name in self._declared])
        return iter(self._declared)

    def __len__(self) -> int:
        return len(self._declared)

    def __repr__(self) -> str:
        return repr(dict(self))


class Result(Judged, Generic[Subject]):
    """A result answers questions about a log or a split with metrics, findings and a verdict."""

    def __init__(
        self,
        title: str,
        survey: Subject,
        questions: Sequence[Question[Subject]],
        limits: Mapping[str, Limits | None],
        accept: frozenset[str] = frozenset(),
    ) -> None:
        self._accept = accept
        self._title, self._survey, self._questions, self._limits = title, survey, questions, limits
        self._declared = {metric.name: metric for each in questions for metric in each.metrics}
        self._entries: dict[str, Entry] = {e.name: e for each in questions for e in each.entries}
        self.metrics: Mapping[str, float] = Metrics(self._declared, survey)
        self._checked: dict[str, Finding | None] = {}
        self._reasons: dict[str, str] = {}

    @cached_property
    def _raised(self) -> tuple[Finding, ...]:
        """Return all findings, whether they are waived or not."""
        self._prepare()
        found = [finding for question in self._questions for finding in self._answer(question)]
        return tuple(sorted(found, key=lambda finding: -STATUSES.index(finding.status)))

    @property
    def error_bounds(self) -> dict[str, float]:
        """Return the most by which each approximate metric is off. In memory, all are exact."""
        return {name: bound for name in self._declared if (bound := self._error(name))}

    def to_pandas(self) -> pd.DataFrame:
        """Return one row per metric and check, indexed by name. A raised check has the value 1."""
        self._prepare()
        rows = []
        for name, entry in self._entries.items():
            value, _, status = self._cell(name)
            unit = entry.unit if isinstance(entry, Metric) else "check"
            rows.append((name, entry.label, value, unit, status, entry.meaning))
        columns = ["metric", "label", "value", "unit", "status", "meaning"]
        table = pd.DataFrame(rows, columns=columns).set_index("metric")
        if bounds := self.error_bounds:
            table["error_bound"] = [bounds.get(name, 0.0) for name in table.index]
        return table

    def _grades(self) -> dict[str, Grade]:
        """Return the grade of each metric and check, for a later audit to be compared with."""
        statuses = {finding.name: finding.status for finding in self._raised}
        return {
            name: Grade(statuses.get(name, "ok"), self.metrics.get(name, math.nan))
            for name in self._entries
        }

    def _worse_than(self, earlier: Mapping[str, Grade], drift: float = DRIFT) -> list[Finding]:
        """Return the findings that are new or worse, of those that the earlier audit judged.

        Every crossing of a limit that the user has set counts, however small.
        """
        grades, worse = self._grades(), []
        for finding in (each for each in self.findings if each.name in earlier):
            name, limits = finding.name, self._limits.get(finding.name)
            if is_worse(
                grades[name], earlier[name], limits, 0 if self._has_own_limits(name) else drift
            ):
                worse.append(finding)
        return worse

    def _has_own_limits(self, name: str) -> bool:
        """Tell whether the user has set the limits of the metric of this name."""
        return name in self._declared and self._limits[name] != self._declared[name].limits

    def _prepare(self) -> None:
        """Compute all metrics and checks in shared passes, where a pass over the data is slow."""
        cells = (partial(self._cell, name) for name in self._entries)
        self._survey.shards.prepare([*cells, self._introduction])

    def _introduction(self) -> object:
        """Compute what is shown above the findings, if that takes passes of its own."""
        return None

    def _cell(self, name: str) -> Cell:
        """Return the value, text and status of the metric or check of this name."""
        if name in self._declared:
            return Cell(self.metrics[name], self._shown(name), self._status(name))
        is_left_out = self._survey.why_left_out(self._entries[name]) or self._is_withheld(name)
        if is_left_out or not len(self._survey.log):
            return Cell(math.nan, DASH, None)
        finding = self._check(name)
        return Cell(1, "yes", finding.status) if finding else Cell(0, "no", "ok")

    def _advice(self, entry: Entry) -> str:
        """Return the entry's advice, which may have another second sentence for a typed log."""
        types = self._survey.log._roles.get("event")
        if types and entry.with_types:
            consequence = entry.advice.partition(". ")[0]
            return f"{consequence}. {entry.with_types.format(types)}"
        return entry.advice

    def _status(self, name: str) -> Status | None:
        """Return a metric's grade after allowances, or ``None`` if it has no limits or no value."""
        graded = self._by_limits(name)
        allowance = self._allowance(name, graded)
        return allowance.status if allowance else graded

    def _by_limits(self, name: str) -> Status | None:
        """Return a metric's grade by its limits alone.

        An empty log should not pass as ok on anything, so only its number of events is graded.
        """
        limits = self._limits[name] if len(self._survey.log) or name == "interactions" else None
        return limits.grade(self.metrics[name]) if limits and not self._is_withheld(name) else None

    @cached_property
    def _allowances(self) -> dict[str, Allowance]:
        """Return the allowances by name, except for metrics whose limits the user has set.

        A user's own limits are applied exactly as they were given.
        """
        own = set(filter(self._has_own_limits, self._declared))
        found = allowances(self._survey)
        return {name: each for each in found for name in each.names if name not in own}

    def _allowance(self, name: str, status: Status | None) -> Allowance | None:
        """Return the allowance for a finding of this status, unless it would make it worse."""
        found = self._allowances.get(name) if status not in (None, "ok") else None
        return found if found and worst([found.status, status or "ok"]) == status else None

    @property
    def _accepted(self) -> list[str]:
        """Return the reasons why some values beyond their limits raise no finding."""
        self.findings  # noqa: B018 - making them notes the reasons
        return list(
            dict.fromkeys(self._reasons[name] for name in self._entries if name in self._reasons)
        )

    @property
    def _subject(self) -> Any:
        """Return the log or the split that is audited."""
        return self._survey.log

    def _remedy_for(self, cause: str) -> Remedy | None:
        """Return the one remedy that stands for a cause: the first that its findings have."""
        remedies = (each.remedy for each in self.findings if each.cause == cause)
        return next(filter(None, remedies), None)

    @cached_property
    def _doubts_clock(self) -> bool:
        """Tell whether most times are implausible, so that the column may not hold times at all."""
        return is_no_clock(self._survey.of_log)

    def _is_withheld(self, name: str) -> bool:
        """Tell whether an entry is not graded, because it rests on a clock that is in doubt."""
        # Without a clock, the order of a split's parts is taken as given.
        uses_clock = "clock" in self._entries[name].needs or name == "input_after_target"
        return uses_clock and name != "implausible_time" and self._doubts_clock

    def _find_remedy(self, finding: Finding) -> Remedy | None:
        """Search for a remedy, auditing each changed log or split by the same limits."""
        raise NotImplementedError

    def _finding(self, name: str, status: Status, message: str, advice: str) -> Finding | None:
        """Make a finding, capped by any allowance. If it becomes ok, only note the reason."""
        if allowance := self._allowance(name, status):
            status, advice = allowance.status, allowance.reason
        if status == "ok":
            self._reasons[name] = advice
            return None
        finding = Finding(name, status, message, advice, self._entries[name].cause)
        return with_remedy(finding, partial(self._find_remedy, finding))

    def _shown(self, name: str) -> str:
        """Return a metric's value as text, with its error bound if it is approximate."""
        unit, error = self._declared[name].unit, self._error(name)
        value = show(self.metrics[name], unit)
        return f"{value} ± {show(error, unit)}" if error else value

    def _caveats(self) -> list[str]:
        """Return sentences that say what is approximate or left out."""
        left_out: dict[str, list[str]] = {}
        for name, entry in self._entries.items():
            if self._survey.applies(entry) and (why := self._survey.why_left_out(entry)):
                left_out.setdefault(why, []).append(name)
        lines = [UNTIMED] if left_out.pop(NO_CLOCK, None) else []
        lines += [WITHHELD] if self._doubts_clock else []
        lines += [f"Left out: {', '.join(names)}. {why}" for why, names in left_out.items()]
        if bounds := [f"{name} {self._shown(name)}" for name in self.error_bounds]:
            lines.append(f"Approximate, since durations were rounded: {', '.join(bounds)}.")
        return lines

    def _error(self, name: str) -> float:
        """Return the most by which a metric may be off, which is 0 if it is exact."""
        metric = self._declared[name]
        if metric.error is None or self._survey.why_left_out(metric):
            return 0.0
        return metric.error(self._survey)

    def _check(self, name: str) -> Finding | None:
        """Run a check once, and return its finding if it raises one."""
        if name not in self._checked:
            check = self._entries[name]
            assert isinstance(check, Check)
            is_left_out = self._survey.why_left_out(check) or self._is_withheld(name)
            raised = None if is_left_out else check.run(self._survey)
            self._checked[name] = raised and self._finding(name, *raised, self._advice(check))
        return self._checked[name]

    def _answer(self, question: Question[Subject]) -> list[Finding]:
        """Return the findings of one question, with those of its checks first."""
        graded = (self._graded(metric) for metric in question.metrics)
        checked = (self._check(check.name) for check in question.checks)
        return [finding for finding in (*checked, *graded) if finding]

    def _graded(self, metric: Metric[Subject]) -> Finding | None:
        """Return the metric's finding, if its value is beyond a limit.

        The declared sentence only fits limits in the declared direction. Any other limits are the
        user's own, and get a neutral sentence.
        """
        status, limits = self._by_limits(metric.name), self._limits[metric.name]
        if status is None or status == "ok" or limits is None:
            return None
        value = self._shown(metric.name)
        if metric.limits and metric.limits.bad == limits.bad:
            return self._finding(
                metric.name, status, metric.says.format(value), self._advice(metric)
            )
        advice = f"Your thresholds ask for {limits.describe(metric.unit)}."
        return self._finding(metric.name, status, f"{metric.label}: {value}.", advice)

    def _summary_lines(self) -> list[str]:
        """Return the sentences that are printed between the verdict and the findings."""
        return [*self._caveats(), *self._accepted, *waived_lines(self.waived)]

    def _lines(self) -> list[tuple[str, str, str]]:
        """Return the name, the value as text and the status of each metric that applies."""
        names = (name for name, metric in self._declared.items() if self._survey.applies(metric))
        return [(name, self._shown(name), self._status(name) or "") for name in names]

    def __repr__(self) -> str:
        findings = [f"[{finding.status}] {finding.message}" for finding in self.findings]
        metrics = [f"{name:<26}{value:>12}  {status}" for name, value, status in self._lines()]
        lines = [f"{self._title}: {self.verdict}", *self._summary_lines(), *findings, "", *metrics]
        return "\n".join(f"  {line}".rstrip() for line in lines).lstrip()

    def _repr_html_(self) -> str:
        table = pd.DataFrame(self._lines(), columns=["metric", "value", "status"])
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{escape(self._title)}: '
            f"{self.verdict}</b> {escape(' '.join(self._summary_lines()))}</p>"
            f"{as_html(self.findings)}"
            f"<details><summary>All {len(table)} metrics</summary>"
            f"{table.to_html(index=False, border=0)}</details></div>"
        )


def as_html(findings: Iterable[Finding], waived: Iterable[Finding] = ()) -> str:
    items = (
        f"<li><b>{STATUS_SIGNS[each.status]} {each.status}:</b> {escape(each.message)} "
        f"<i>{escape(each.advice)}</i></li>"
        for each in findings
    )
    excused = (f"<li>{escape(line)}</li>" for line in waived_lines(waived))
    return f"<ul>{''.join([*items, *excused])}</ul>"


def side_by_side(results: Mapping[str, Result[Any]], only: Sequence[str] = ()) -> pd.DataFrame:
    """Return a table of values with a column per result and a row per metric or check."""
    return pd.DataFrame(
        {
            name: {entry: result._cell(entry).value for entry in only or applicable(results)}
            for name, result in results.items()
        }
    )


def applicable(results: Mapping[str, Result[Any]]) -> list[str]:
    """Return the names of the metrics and checks that apply to at least one of the results."""
    entries = next(iter(results.values()))._entries.items()
    return [
        name for name, entry in entries if any(r._survey.applies(entry) for r in results.values())
    ]
