"""These charts show the targets of splits."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from ...arrays import Ints, distinct
from ...log.ticks import to_datetimes
from ...render.figure import Axis, Figure
from ...shards.tally import Tally
from ...units import counted, ratio, show
from ..log.timeline import span_seconds
from ..split import future
from ..split.questions.cold import of_cold_item, of_cold_user
from ..split.questions.leakage import leaked
from ..split.questions.shift import SHIFTS
from ..split.stage import StageShard, StageSurvey, Subset
from ..split_audit import SplitAudit
from .distributions import category_bars, defined, histogram, rescaled
from .subset_charts import Audits, clipped_periods, equal_periods

Flag = Literal["leaked", "cold_item", "cold_user"]


def _cells(shard: StageShard, flag: Flag, train: Subset, edges: Ints) -> Ints:
    """Return each target's period number, doubled so that the lowest bit can hold its flag."""
    if flag == "cold_user":
        flagged = of_cold_user(shard)
    else:
        flagged = leaked(shard, train.last) if flag == "leaked" else of_cold_item(shard, train)
    cells: Ints = 2 * np.searchsorted(edges, shard.targets.periods(1), "right") + flagged
    return cells


def flagged_by_period(
    split: StageSurvey, flag: Flag, edges: Ints, by_entity: bool
) -> tuple[Ints, Ints]:
    """Count the flagged targets and all targets of each period.

    With ``by_entity``, count their distinct users or items instead.
    """
    size, train = 2 * (len(edges) + 1), split.train

    def keys(shard: StageShard) -> Ints:
        cells = _cells(shard, flag, train, edges)
        entity = shard.targets.user if flag == "cold_user" else shard.targets.item
        return distinct(entity.astype(np.int64) * size + cells) if by_entity else cells

    found = split.shards.map(keys)
    if by_entity and flag != "cold_user":  # An item may be a target in many shards.
        found = found.map(lambda keys: (keys,)).regroup().map(lambda group: distinct(group[0]))
    pairs = found.reduce(lambda keys: np.bincount(keys % size, minlength=size)).reshape(-1, 2)[1:-1]
    return pairs[:, 1], pairs.sum(axis=1)


_PERIODS, _SLIVER = 50, 4
_TITLES: dict[Flag, tuple[str, str, str]] = {
    "leaked": ("Leaked targets", "Leaked items", "items"),
    "cold_item": ("Targets on cold items", "Cold items", "items"),
    "cold_user": ("Targets of cold users", "Cold users", "users"),
}
_METRICS = {"leaked": "leaked_target_share", "cold_item": "cold_items", "cold_user": "cold_users"}


def _defined(audits: Audits, metric: str) -> tuple[dict[str, StageSurvey], str]:
    return defined({name: audit._survey for name, audit in audits.items()}, metric)


def over_time(audits: Audits, flag: Flag, distinct: bool = False) -> Figure:
    """Draw the share of the targets that carry a flag, period by period.

    With ``distinct``, the share is of the distinct target users or items.
    """
    known, unknown = _defined(audits, _METRICS[flag])
    spans = list(filter(None, map(_target_span, audits.values())))
    edges = equal_periods(spans or [(0, 0)], _PERIODS)
    # On one axis with leave-one-out, a global split's targets would be a sliver. Each split is then
    # drawn over its own period.
    longest = max((last - first for first, last in spans), default=0)
    apart = any(_SLIVER * (last - first) < longest for first, last in spans)
    tables, per = [], f"Per {show(edges[1] - edges[0], 'duration')}"
    for name, audit in audits.items():
        if apart:
            first, last = _target_span(audit) or (0, 0)
            edges = equal_periods([(first, last)], _PERIODS // 2)
        flagged, total = flagged_by_period(audit._survey, flag, edges, distinct)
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
    by_target, by_entity, entities = _TITLES[flag]
    title, among = (by_entity, f"target {entities}") if distinct else (by_target, "targets")
    subtitle = f"{per}; the share of {title.lower()} is blank where there are no targets."
    if not distinct and (
        left_out := sum(a._survey.targets for a in audits.values()) - data["of"].sum()
    ):
        subtitle += f" Not shown: {counted(left_out, 'target')} years away from all others."
    return Figure(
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
    """Return the seconds of the first and the last target, clipped to leave out stray dates."""
    ends, main = audit._survey.target.ends, span_seconds(audit._survey.source)
    if ends is None or main is None:
        return None
    first, last = (
        min(max(end // audit._survey.ticks_per_second, main[0]), main[1]) for end in ends
    )
    return first, last


def future_events(audits: Audits) -> Figure:
    """Draw a histogram of leaked targets by their item's train events from their time on."""
    x = Axis("from", "Its item's train events since", "count", log=True)
    return _of_leaked(audits, future.future_events, "How much of its future a target saw", x)


def future_time(audits: Audits) -> Figure:
    """Draw a histogram of leaked targets by the time to their item's last train event."""
    x = Axis("from", "Time to the item's last train event", "duration", log=True)
    return _of_leaked(audits, future.future_seconds, "How far ahead of a target train reaches", x)


def _of_leaked(
    audits: Audits, tally: Callable[[StageSurvey], Tally], title: str, x: Axis
) -> Figure:
    """Draw a histogram of a quantity that is tallied over each split's leaked targets."""
    known, unknown = _defined(audits, "leaked_target_share")
    tallies = {name: survey.fact(tally) for name, survey in known.items()}
    chart = histogram(tallies, title, x, "leaked targets", "split")
    subtitle = unknown or ("No target is leaked." if chart.data.empty else chart.subtitle)
    return replace(
        rescaled(chart, percent=True), height=150, subtitle=subtitle, compared=list(audits)
    )


def shift_tallies(audits: Audits, name: str) -> tuple[dict[str, Tally], dict[str, Tally]]:
    """Return a shift's tallies for each split's targets, and for each distinct reference."""
    shift = SHIFTS[name]
    known = _defined(audits, f"{name}_ks")[0]
    references = {survey.reference: split for split, survey in known.items()}
    shared = len(references) == 1
    return {split: shift.targets(survey) for split, survey in known.items()}, {
        "(reference)" if shared else f"(reference of {split})": shift.reference(log)
        for log, split in references.items()
    }


def shift(audits: Audits, name: str) -> Figure:
    """Draw a histogram of one of ``SHIFTS`` among the targets and in the reference."""
    declared = SHIFTS[name]
    targets, references = shift_tallies(audits, name)
    x = Axis("from", declared.label, declared.unit, log=True)
    title = f"{declared.label} against the reference"
    chart = rescaled(histogram(targets | references, title, x, "events", "split"), percent=True)
    subtitle = _defined(audits, f"{name}_ks")[1] or chart.subtitle
    return replace(chart, subtitle=subtitle, compared=list(audits))


def metric_bars(audits: Audits, title: str, *metrics: str) -> Figure:
    """Draw bars for some metrics of each split, all of which are shares of the targets."""
    values = {
        name: {audit._declared[metric].label: audit.metrics[metric] for metric in metrics}
        for name, audit in audits.items()
    }
    return category_bars(values, title, Axis("share", "Share of targets", "share"), "split")
