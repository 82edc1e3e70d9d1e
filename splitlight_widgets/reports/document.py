"""The JSON document of a report. ``docs/formats.md`` describes it."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

import pandas as pd

from ..audit.log.profiling import Profile
from ..audit.result import Result, applicable
from ..audit.split.split_audit import SplitAudit
from ..charts import (
    collision_charts,
    distributions,
    experiment_charts,
    kind_charts,
    target_charts,
    timeline_charts,
)
from ..charts.chart import Chart
from ..charts.drawing.export import export
from ..charts.funnel import funnel
from ..charts.subset_charts import subset_timeline
from ..documents import storable
from ..evaluating import Scores
from ..experiment.results.conclusions import conclude
from ..experiment.results.summary import Results
from ..splits.assignment import SUBSETS
from ..splits.fingerprint import log_fingerprint
from .methods import methods

FORMAT, VERSION = "splitlight_widgets.report", 1

Document = dict[str, Any]

_FIGURE_WIDTH = 560


def describe(
    profile: Profile,
    audits: Mapping[str, SplitAudit],
    experiment: Results | None,
    metric: str,
    scores: Scores | None,
) -> Document:
    """Everything but the figures, which take longer than all the rest."""
    log = profile.log
    document = {
        "format": FORMAT,
        "version": VERSION,
        "software": f"splitlight_widgets {version('splitlight_widgets')}",
        "methods": methods(profile, audits, experiment, scores),
        "log": {
            "name": log.name,
            "fingerprint": log_fingerprint(log),
            "notes": [*log.notes, *profile.caveats()],
            "published": profile.published,
            "recipe": log.recipe,
            "ledger": _records(log.ledger),
            **_graded(profile, applicable({"": profile})),
        },
        "splits": [_split(name, audit, applicable(audits)) for name, audit in audits.items()],
        "experiment": experiment and _experiment(experiment, metric),
    }
    return storable(document | ({"scores": _scores(scores)} if scores else {}))


def draw(
    profile: Profile,
    audits: Mapping[str, SplitAudit],
    experiment: Results | None,
    metric: str,
    scores: Scores | None,
) -> list[Document]:
    return [
        {
            "section": section,
            "name": name,
            "title": chart.title,
            "subtitle": chart.subtitle,
            "svg": export(chart, "svg", width=_FIGURE_WIDTH, title=False).decode(),
        }
        for section, name, chart in _charts(profile, audits, experiment, metric, scores)
        if not chart.data.empty
    ]


def _records(table: pd.DataFrame) -> list[dict[Any, Any]]:
    return table.to_dict("records")


def _graded(result: Result[Any], order: list[str]) -> Document:
    return {
        "verdict": result.verdict,
        "findings": [finding.record for finding in result.findings],
        "metrics": {
            metric.name: {
                "value": result.metrics[metric.name],
                "status": result.status(metric.name),
                "limits": (limits := result.limits[metric.name]) and asdict(limits),
                "unit": metric.unit,
                "label": metric.label,
                "topic": question.title,
                "meaning": metric.meaning,
            }
            for question in result.questions
            for metric in question.metrics
        },
        "checks": {
            check.name: result.cell(check.name)._asdict()
            | {"label": check.label, "topic": question.title, "meaning": check.meaning}
            for question in result.questions
            for check in question.checks
        },
        "order": order,
    }


def _split(name: str, audit: SplitAudit, order: list[str]) -> Document:
    split = audit.split
    return {
        "name": name,
        "stage": audit.stage,
        "reference": audit.reference_name,
        "fingerprint": split.fingerprint,
        "protocol": audit.protocol.name,
        "notes": [str(audit.protocol), *split.assignment.notes, *audit.caveats()],
        "recipe": split.recipe,
        "ledger": _records(split.ledger),
        "rows": {subset: split.assignment.size(subset) for subset in SUBSETS},
        **_graded(audit, order),
    }


def _scores(scores: Scores) -> Document:
    metric = scores.results.metric
    return {
        "split": scores.split.fingerprint,
        "metric": metric,
        "verdict": scores.verdict,
        "findings": [finding.record for finding in scores.findings],
        "conclusion": scores.conclusion,
        "notes": scores.notes,
        "summary": _records(scores.summary),
        "pairs": _records(scores.pairs),
        "slices": _records(scores.slicer.scores("flags", [metric])),
        "tables": {name: asdict(make()) for name, make in scores.table_makers(metric).items()},
    }


def _experiment(results: Results, metric: str) -> Document:
    study = results.study
    return {
        "conclusion": conclude(results, metric),
        "notes": results.notes,
        "splits": [
            {"name": name, "data": arm.original.digest}
            | {"scoring": asdict(arm.scoring), "training": asdict(arm.training)}
            for name, arm in study.arms.items()
        ],
        "summary": _records(results.summary),
        "results": _records(results.values),
        "runs": _records(results.runs.drop(columns="seconds")),
    }


def _charts(
    profile: Profile,
    audits: Mapping[str, SplitAudit],
    experiment: Results | None,
    metric: str,
    scores: Scores | None,
) -> Iterator[tuple[str, str, Chart]]:
    logs = {profile.log.name: profile.survey}
    timed = profile.log.timed
    if timed:
        yield "log", "timeline", timeline_charts.timelines(logs, logs, "auto")["events"]
    for name in ("sequence_length", "item_popularity", *(["gaps"] if timed else [])):
        yield "log", name, distributions.distribution(logs, name, log_x=True)
    for name, make in kind_charts.makers(logs).items():
        yield "log", name, make()
    yield "log", "collisions", collision_charts.collision_figure(logs, "recorded", 10, 20, 0, False)
    if with_clock := {name: audit for name, audit in audits.items() if audit.survey.log.timed}:
        yield "splits", "subsets", subset_timeline(with_clock)
        yield "splits", "leakage", target_charts.over_time(with_clock, "leaked")
        yield "splits", "cold_items", target_charts.over_time(with_clock, "cold_item")
        yield "splits", "gap_shift", target_charts.shift(with_clock, "successive_gap")
    if audits:
        yield "splits", "ledger", funnel({name: audit.split for name, audit in audits.items()})
    if experiment is not None:
        yield "experiment", "scores", experiment_charts.scores(experiment, metric)
        if len(experiment.study.models) > 1:
            yield "experiment", "ranking", experiment_charts.ranking(experiment, metric)
    for name, chart in scores.charts.items() if scores else ():
        yield "scores", f"score_{name}", chart
