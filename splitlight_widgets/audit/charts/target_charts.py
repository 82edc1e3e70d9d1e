"""Charts of the targets of splits."""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from ...log.ticks import to_datetimes
from ...render.chart import Chart
from ...render.figure import Axis
from ...shards.tally import Tally
from ...units import counted, ratio, show
from ..log.timeline import span_seconds
from ..split import future
from ..split.over_time import Flag, flagged_by_period
from ..split.questions.shift import SHIFTS
from ..split.stage import StageSurvey
from ..split_audit import SplitAudit
from .distributions import category_bars, defined, histogram, rescaled
from .subset_charts import Audits, clipped_periods, equal_periods

_PERIODS, _SLIVER = 50, 4
_TITLES: dict[Flag, tuple[str, str, str]] = {
    "leaked": ("Leaked targets", "Leaked items", "items"),
    "cold_item": ("Targets on cold items", "Cold items", "items"),
    "cold_user": ("Targets of cold users", "Cold users", "users"),
}
_METRICS = {"leaked": "leaked_target_share", "cold_item": "cold_items", "cold_user": "cold_users"}


def _defined(audits: Audits, metric: str) -> tuple[dict[str, StageSurvey], str]:
    return defined({name: audit.survey for name, audit in audits.items()}, metric)


def over_time(audits: Audits, flag: Flag, distinct: bool = False) -> Chart:
    known, unknown = _defined(audits, _METRICS[flag])
    spans = list(filter(None, map(_target_span, audits.values())))
    edges = equal_periods(spans or [(0, 0)], _PERIODS)
    # Beside leave-one-out, a global split would be a sliver. Each then has its own time.
    longest = max((last - first for first, last in spans), default=0)
    apart = any(_SLIVER * (last - first) < longest for first, last in spans)
    tables, per = [], f"Per {show(edges[1] - edges[0], 'duration')}"
    for name, audit in audits.items():
        if apart:
            first, last = _target_span(audit) or (0, 0)
            edges = equal_periods([(first, last)], _PERIODS // 2)
        flagged, total = flagged_by_period(audit.survey, flag, edges, distinct)
        starts, untils = clipped_periods(audit, f"{audit.stage}_target", edges)
        columns = {
            "split": name,
            "period": to_datetimes(starts, 1),
            "until": to_datetimes(untils, 1),
            "count": flagged,
            "of": total,
            "share": list(map(ratio, flagged.tolist(), total.tolist())),
        }
        if apart:
            since, until = (
                ((ends - first) / (last + 1 - first)).clip(0, 1) for ends in (starts, untils)
            )
            columns |= {"progress": since, "until": until}
        tables.append(pd.DataFrame(columns))
    data = pd.concat(tables, ignore_index=True)
    per = "Each split over its own period" if apart else per
    subtitle = f"{per}; blank where there are no targets."
    if not distinct and (
        left_out := sum(a.survey.targets for a in audits.values()) - data["of"].sum()
    ):
        subtitle += f" Not shown: {counted(left_out, 'target')} years away from all others."
    by_target, by_entity, entities = _TITLES[flag]
    title, among = (by_entity, f"target {entities}") if distinct else (by_target, "targets")
    return Chart(
        "steps",
        data[data["split"].isin(known)] if spans else data[:0],
        f"{title} over time",
        Axis("progress", "From the first target to the last", "share")
        if apart
        else Axis("period", "", "time"),
        Axis("share", f"Share of {among}", "share"),
        "split",
        f"{subtitle} {unknown}".strip(),
        height=150,
        compared=list(audits),
    )


def _target_span(audit: SplitAudit) -> tuple[int, int] | None:
    """In seconds, without stray dates."""
    ends, main = audit.survey.target.ends, span_seconds(audit.survey.source)
    if ends is None or main is None:
        return None
    first, last = (min(max(end // audit.survey.ticks_per_second, main[0]), main[1]) for end in ends)
    return first, last


def future_events(audits: Audits) -> Chart:
    x = Axis("from", "Its item's train events since", "count", log=True)
    return _of_leaked(audits, future.future_events, "How much of its future a target saw", x)


def future_time(audits: Audits) -> Chart:
    x = Axis("from", "Time to the item's last train event", "duration", log=True)
    return _of_leaked(audits, future.future_seconds, "How far ahead of a target train reaches", x)


def _of_leaked(audits: Audits, tally: Callable[[StageSurvey], Tally], title: str, x: Axis) -> Chart:
    known, unknown = _defined(audits, "leaked_target_share")
    tallies = {name: survey.fact(tally) for name, survey in known.items()}
    chart = histogram(tallies, title, x, "leaked targets", "split")
    subtitle = unknown or ("No target is leaked." if chart.data.empty else chart.subtitle)
    return replace(
        rescaled(chart, percent=True), height=150, subtitle=subtitle, compared=list(audits)
    )


def shift_tallies(audits: Audits, name: str) -> tuple[dict[str, Tally], dict[str, Tally]]:
    """Each split's targets, and each distinct reference."""
    shift = SHIFTS[name]
    known = _defined(audits, f"{name}_ks")[0]
    references = {survey.reference: split for split, survey in known.items()}
    shared = len(references) == 1
    return {split: shift.targets(survey) for split, survey in known.items()}, {
        "(reference)" if shared else f"(reference of {split})": shift.reference(log)
        for log, split in references.items()
    }


def shift(audits: Audits, name: str) -> Chart:
    declared = SHIFTS[name]
    targets, references = shift_tallies(audits, name)
    x = Axis("from", declared.label, declared.unit, log=True)
    title = f"{declared.label} against the reference"
    chart = rescaled(histogram(targets | references, title, x, "events", "split"), percent=True)
    subtitle = _defined(audits, f"{name}_ks")[1] or chart.subtitle
    return replace(chart, subtitle=subtitle, compared=list(audits))


def metric_bars(audits: Audits, title: str, *metrics: str) -> Chart:
    values = {
        name: {audit.declared[metric].label: audit.metrics[metric] for metric in metrics}
        for name, audit in audits.items()
    }
    return category_bars(values, title, Axis("share", "Share of targets", "share"), "split")
