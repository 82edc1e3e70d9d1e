"""This module builds the JSON document of a report, which ``docs/formats.md`` describes."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from importlib.metadata import version
from typing import Any

import pandas as pd

from ..audit.change.storing import stored
from ..audit.charts import (
    collision_charts,
    distributions,
    kind_charts,
    target_charts,
    timeline_charts,
)
from ..audit.charts.change_charts import change_chart
from ..audit.charts.funnel import funnel
from ..audit.charts.subset_charts import subset_timeline
from ..audit.profiling import Profile
from ..audit.result import Result, applicable
from ..audit.split.protocol import PROTOCOL_LABELS
from ..audit.split_audit import SplitAudit
from ..documents import OF_ONE_LOG, OF_SEVERAL, REPORT_FORMAT, storable
from ..errors import DataError
from ..evaluation.by_split.scores_by_split import ScoresBySplit
from ..evaluation.experiment import charts as experiment_charts
from ..evaluation.experiment.conclusions import conclude
from ..evaluation.experiment.model_ranks import robustness
from ..evaluation.experiment.summary import FinishedRuns
from ..evaluation.impact.impact import Impact, impact_chart, measure
from ..evaluation.scores.of_a_log import LogLadder
from ..evaluation.scores.scores import Scores
from ..render.figure import Figure
from ..render.table import as_shown
from ..splits.assignment import SUBSETS, Assignment
from ..splits.fingerprint import fingerprint, log_fingerprint
from ..units import counted, instant
from .contents import Contents
from .figures import figures
from .methods import methods

Document = dict[str, Any]

_OF_SCORES = ("summary", "pairs", "ladder", "settings", "claims")
# Larger data gets no remedies, because each remedy is tried, which audits the data again.
_MOST_EVENTS_FOR_REMEDIES = 3_000_000


def describe(contents: Contents) -> Document:
    """Return the document without its slow parts, which are the figures, impacts and remedies."""
    profiles = {name: each.profile for name, each in contents.datasets.items()}
    logs = [_log(name, profile, applicable(profiles)) for name, profile in profiles.items()]
    document: Document = {
        "format": REPORT_FORMAT,
        "version": OF_ONE_LOG if len(logs) == 1 else OF_SEVERAL,
        "software": f"splitlight_widgets {version('splitlight_widgets')}",
        "methods": methods(contents),
        **({"log": logs[0]} if len(logs) == 1 else {"logs": logs}),
        "splits": [
            _split(name, audit, applicable(contents.audits)) | {"log": log}
            for name, log, audit in contents.splits()
        ],
        "experiment": contents.experiment and _experiment(contents.experiment, contents),
    }
    if contents.scores:
        document["scores"] = _scores(contents.scores, contents)
    for part, (_, log, audit) in zip(document["splits"], contents.splits(), strict=True):
        if update := profiles[log]._update:
            before = update.earlier.splits.get(part["name"])
            new = audit.findings if before is None else audit._worse_than(before)
            part["new"] = [finding.name for finding in new]
    return storable(document)


def with_records(document: Document, contents: Contents) -> Document:
    """Add to each log of the document its record, which a later log can be compared with."""
    for part, dataset in zip(logs_of(document), contents.datasets.values(), strict=True):
        record = dataset.profile._record
        part["record"] = stored(record) if record else None
    return document


def logs_of(document: Document) -> list[Document]:
    """Return the parts of a document that describe its logs, whether it has one or several."""
    return list(document.get("logs") or [document["log"]])


def complete(contents: Contents, with_impacts: bool) -> Document:
    """Return the whole document with its figures and, if ``with_impacts``, impacts and ladders.

    A log's own impact is measured only if it has no splits, and its ladder only without scores.
    """
    document = with_records(describe(contents), contents)
    impacts: dict[str, Impact] = {}
    logs = [(each.profile, not each.audits) for each in contents.datasets.values()]
    results: list[tuple[Result[Any], bool]] = [
        *logs,
        *((audit, True) for audit in contents.audits.values()),
    ]
    parts = [*logs_of(document), *document["splits"]] if with_impacts else []
    for part, (result, is_measured) in zip(parts, results, strict=False):
        log = result._survey.log
        has_remedies = log._shards.in_memory and len(log) <= _MOST_EVENTS_FOR_REMEDIES
        if has_remedies:
            for record, finding in zip(part["findings"], result.findings, strict=True):
                record["remedy"] = finding.remedy and finding.remedy.code
        if not is_measured:
            continue
        with suppress(DataError):  # There may be too little data to measure an impact.
            found = measure(result._subject, audit=result if has_remedies else None)
            if len(found._table):
                impacts[part["name"]], part["impact"] = found, storable(_impact(found))
    ladders: list[tuple[str, str, Figure]] = []
    for number, (part, dataset) in enumerate(
        zip(logs_of(document), contents.datasets.values(), strict=True)
    ):
        if with_impacts and not contents.scores:
            with suppress(DataError):  # There may be too little data for a ladder.
                ladder = LogLadder(dataset.profile.log, tune=True)
                steps = {"metric": ladder.metric, "steps": _records(ladder.steps)}
                part["ladder"] = storable({"sentence": ladder.sentence, **steps})
                chart = replace(ladder.chart, title=f"What it takes to score on {part['name']}")
                ladders.append(("ladder", f"ladder_{number + 1}", chart))
    return document | figures([*ladders, *_charts(contents, impacts)])


def _impact(found: Impact) -> Document:
    rows = [row | {"sentence": found._sentences[row["cause"]]} for row in _records(found._table)]
    return {"model": found._model, "metric": found._metric, "notes": found.notes, "prices": rows}


def _log(name: str, profile: Profile, order: list[str]) -> Document:
    log = profile.log
    ends = [instant(end // log._ticks_per_second) for end in log._ends or () if log.timed]
    return {
        "name": name,
        "fingerprint": log_fingerprint(log),
        "notes": [*log.notes, *profile._caveats(), *profile._accepted],
        "published": profile.published,
        "period": ends or None,
        "recipe": log.recipe,
        "ledger": _records(log.ledger),
        **_graded(profile, order),
        **_compared(profile),
    }


def _compared(profile: Profile) -> Document:
    """Return what a comparison with an earlier log found, or nothing if none was made."""
    if profile._update is None:
        return {}
    return {
        "against": profile._update.earlier.name,
        "new": [finding.name for finding in profile.new_findings],
        "changes": _records(profile.changes.reset_index()),
    }


def _records(table: pd.DataFrame) -> list[dict[Any, Any]]:
    return table.to_dict("records")


def _graded(result: Result[Any], order: list[str]) -> Document:
    """Return a result's verdict, findings, metrics and checks. ``order`` lists the rows to show."""
    return {
        "verdict": result.verdict,
        "findings": [asdict(finding) for finding in result.findings],
        "waived": [asdict(finding) for finding in result.waived],
        "metrics": {
            metric.name: {
                "value": result.metrics[metric.name],
                "status": result._status(metric.name),
                "limits": (limits := result._limits[metric.name]) and asdict(limits),
                "unit": metric.unit,
                "label": metric.label,
                "topic": question.title,
                "meaning": metric.meaning,
            }
            for question in result._questions
            for metric in question.metrics
        },
        "checks": {
            check.name: result._cell(check.name)._asdict()
            | {"label": check.label, "topic": question.title, "meaning": check.meaning}
            for question in result._questions
            for check in question.checks
        },
        "order": order,
    }


def _split(name: str, audit: SplitAudit, order: list[str]) -> Document:
    split = audit.split
    return {
        "name": name,
        "stage": audit.stage,
        "reference": audit._reference_name,
        "fingerprint": split.fingerprint,
        "protocol": audit.protocol.name,
        "notes": [
            f"The rows look like {PROTOCOL_LABELS[audit.protocol.name]}.",
            *audit.protocol.evidence,
            *split._assignment.notes,
            *audit._caveats(),
            *audit._accepted,
        ],
        "recipe": split.recipe,
        "ledger": _records(split.ledger),
        "rows": {subset: split._assignment.size(subset) for subset in SUBSETS},
        **_graded(audit, order),
    }


def _scores(scores: Scores | ScoresBySplit, contents: Contents) -> Document:
    if isinstance(scores, ScoresBySplit):
        metric = scores._metric
        own: Document = {
            "splits": {name: scores[name].split.fingerprint for name in scores},
            "split_name": counted(len(scores), "split"),
        }
    else:
        metric, scored = scores._results.metric, scores.split.fingerprint
        names = (n for n, each in contents.audits.items() if each.split.fingerprint == scored)
        unknown = f"a split that is not audited here, {_call(scores.split._assignment)}"
        own = {"split": scored, "split_name": next(names, unknown)}
        own["slices"] = _records(scores._slicer.scores("flags", [metric]))
    makers = scores._table_makers(metric)
    return own | {
        "metric": metric,
        "verdict": scores.verdict,
        "findings": [asdict(finding) for finding in scores.findings],
        "waived": [asdict(finding) for finding in scores.waived],
        "conclusion": scores.conclusion,
        "notes": scores.notes,
        **{name: _records(getattr(scores, name)) for name in _OF_SCORES},
        "tables": {name: asdict(as_shown(make())) for name, make in makers.items()},
    }


def _call(split: Assignment) -> str:
    """Return the call that made a split, as briefly as it can be written."""
    return split.splitter.call() if split.from_parts else split.splitter.call("log", defaults=False)


def _namesakes(results: FinishedRuns, contents: Contents) -> Iterator[str]:
    """Point out each split of an experiment that has only the name of an audited one."""
    audited = [pair for each in contents.datasets.values() for pair in each.audits.items()]
    for name, arm in results.study.arms.items():
        split = arm.original.assignment
        others = [audit.split.fingerprint for other, audit in audited if other == name]
        if others and fingerprint(split) not in others:
            yield (
                f"The experiment's split {name} is not the audited split of that name: it ran on "
                f"{_call(split)}."
            )


def _experiment(results: FinishedRuns, contents: Contents) -> Document:
    study, metric = results.study, contents.metric
    return {
        "conclusion": conclude(results, metric),
        "notes": [*_namesakes(results, contents), *results.notes],
        "splits": [
            {"name": name, "data": arm.original.digest}
            | {"scoring": arm.scoring.stored, "training": asdict(arm.training)}
            | {"cloze_training": asdict(arm.cloze_training)}
            for name, arm in study.arms.items()
        ],
        "summary": _records(results.summary),
        "results": _records(results.values),
        "pairs": _records(results.pairs),
        "runs": _records(results.runs.drop(columns="seconds")),
    }


def _charts(contents: Contents, impacts: dict[str, Impact]) -> Iterator[tuple[str, str, Figure]]:
    """Yield each chart of the report, after the name of its section and its own name."""
    logs = {name: each.profile._survey for name, each in contents.datasets.items()}
    timed = {name: survey for name, survey in logs.items() if survey.log.timed}
    for number, dataset in enumerate(contents.datasets.values(), start=1):
        update = dataset.profile._update
        if update and update.boundary is not None:
            yield "change", f"change_{number}", change_chart(update)
    if timed:
        yield "log", "timeline", timeline_charts.timelines(timed, timed, "auto")["events"]
    for name, of in (("sequence_length", logs), ("item_popularity", logs), ("gaps", timed)):
        if of:
            chart = distributions.distribution(of, name, log_x=True)
            yield "log", name, distributions.rescaled(chart, percent=len(of) > 1, log_y=False)
    for name, make in kind_charts.makers(logs).items():
        yield "log", name, make()
    yield "log", "collisions", collision_charts.collision_figure(logs, "recorded", 10, 20, 0, False)
    audits, experiment, metric = contents.audits, contents.experiment, contents.metric
    if with_clock := {name: audit for name, audit in audits.items() if audit._survey.log.timed}:
        yield "splits", "subsets", subset_timeline(with_clock)
        yield "splits", "leakage", target_charts.over_time(with_clock, "leaked")
        yield "splits", "cold_items", target_charts.over_time(with_clock, "cold_item")
        yield "splits", "gap_shift", target_charts.shift(with_clock, "successive_gap")
    if audits:
        yield "splits", "ledger", funnel({name: audit.split for name, audit in audits.items()})
    if impacts:
        yield "impact", "impact", impact_chart(impacts)
    if experiment is not None and experiment.study.has_protocols:
        yield "protocols", "protocols", robustness(experiment, metric).chart()
    if experiment is not None:
        yield "experiment", "scores", experiment_charts.scores(experiment, metric)
        if len(experiment.study.models) > 1:
            yield "experiment", "ranking", experiment_charts.ranking(experiment, metric)
    for name, made in contents.scores.charts.items() if contents.scores else ():
        yield "lead" if name == "ladder" else "scores", f"score_{name}", made._figure
