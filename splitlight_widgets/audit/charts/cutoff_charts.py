"""These charts show where a global time split cuts, and what each other cutoff would give."""

from dataclasses import dataclass, replace

import pandas as pd

from ...log.ticks import in_ticks
from ...render.figure import Axis, Figure, Shaded
from ...splits.assignment import Stage
from ...splits.cutoffs.quantiles import events_up_to
from ...splits.cutoffs.sweep import Sweep, SweptTarget, SweptValidation
from ...splits.split import Split
from ...splits.splitters.global_time import GlobalTimeSplit
from ...units import DAY, HOUR, MINUTE, Unit, instant
from ..log.timeline import span_seconds
from ..survey import LogSurvey
from . import timeline_charts

_STEP = 5  # The sweep steps through the quantiles by this many thousandths.
_CHARTS: dict[str, tuple[str, str, Unit, dict[str, str]]] = {
    "sweep_users": ("Test users", "Users", "count", {"target_users": "test users"}),
    "sweep_cold": (
        "Cold shares",
        "Share",
        "share",
        {"cold_user_share": "users", "cold_item_target_share": "items"},
    ),
    "sweep_period": ("Test period", "Duration", "duration", {"test_period": "test period"}),
}
SWEEP_CHARTS = tuple(_CHARTS)


def held_out(split: Split, log: LogSurvey) -> dict[Stage, Shaded]:
    """Return, for each stage, the shaded region of a time axis that begins at its cutoff."""
    first, last = span_seconds(log) or (0, 0)
    step = next((step for step in (DAY, HOUR, MINUTE) if last - first > 60 * step), 1)
    shaded = {}
    for stage, moment in split.cutoffs.items():
        written = instant(moment.timestamp() // step * step)
        label = f"{stage.capitalize()} after {written.removesuffix(':00') if step > 1 else written}"
        shaded[stage] = Shaded(1000 * moment.timestamp(), None, label)
    return shaded


def quantile_of(split: Split, stage: Stage) -> float:
    """Return the share of the events that lie at or before a stage's cutoff.

    If the test cutoff was asked for as a quantile, that quantile is returned as it was given.
    """
    log, splitter = split._assignment.log, split._assignment.splitter
    if stage == "test" and isinstance(splitter, GlobalTimeSplit) and splitter.quantile:
        return splitter.quantile
    tick = int(in_ticks(split.cutoffs[stage], log._ticks_per_second))
    return int(events_up_to(log, [tick])[0]) / len(log)


def overview(name: str, log: LogSurvey, split: Split) -> Figure:
    """Draw the log's events over time, with each stage's holdout shaded."""
    chart = timeline_charts.overview({name: log}, height=110)
    return replace(chart, shaded=tuple(held_out(split, log).values()))


@dataclass(frozen=True)
class Swept:
    """These settings describe the sweep over cutoffs that comes closest to a split.

    ``lowest`` is the first quantile, in thousandths. ``differences`` says in words how the swept
    design still differs from the split.
    """

    validation: SweptValidation
    train_end: int | None
    lowest: int
    target: SweptTarget
    differences: tuple[str, ...]

    @classmethod
    def nearest(cls, split: Split) -> "Swept | None":
        """Return the closest sweep, or ``None`` if the split is not a global time split."""
        design = split._assignment.splitter
        if not isinstance(design, GlobalTimeSplit):
            return None
        differences, train_end = [], None
        if design.validation_cutoff and (date := split.cutoffs.get("validation")):
            train_end = int(in_ticks(date, split._assignment.log._ticks_per_second))
        validation = None if design.validation == "user" else design.validation
        if validation != design.validation:
            differences.append("no validation instead of validation by user")
        target: SweptTarget = "all" if design.target in ("all", "successive") else "last"
        if target != design.target:
            differences.append(f"the target {target!r} instead of {design.target!r}")
        if design.drop_cold_items or design.drop_cold_users:
            differences.append("no cold filter")
        if design.test_period is not None:
            differences.append("a test period to the end of the log")
        if not design.holds_out_plain_events:
            differences.append("single events of any type as targets")
        lowest = 500 if quantile_of(split, "test") >= 0.5 else 0
        return cls(validation, train_end, lowest, target, tuple(differences))

    def describe(self) -> str:
        """Return a sentence that says whether the curves are exact for the split's design."""
        if self.differences:
            return f"Not this design: the curves are for {', and '.join(self.differences)}."
        return (
            f"The curves are exact for this design, in steps of {_STEP / 1000}; cold items count "
            "by target."
        )


def _tables(
    log: LogSurvey, validation: SweptValidation, train_end: int | None, lowest: int
) -> dict[SweptTarget, pd.DataFrame]:
    """Return the sweep's table for each of the two target rules.

    Both are made at once, so that switching the target rule does not wait for another sweep.
    """
    sweep = Sweep(log.log, range(lowest, 1000, _STEP), validation, train_end)
    return {target: sweep.table(target) for target in ("last", "all")}


def sweep_chart(name: str, log: LogSurvey, split: Split) -> Figure:
    """Draw one of ``SWEEP_CHARTS`` against the cutoff quantile, marking the split's own cutoff."""
    title, axis, unit, measures = _CHARTS[name]
    swept, quantile = Swept.nearest(split), quantile_of(split, "test")
    assert swept is not None
    table = log.fact(_tables, swept.validation, swept.train_end, swept.lowest)[swept.target]
    steps = table[["quantile"]].assign(until=(table["quantile"] + _STEP / 1000).round(3))
    lines = [steps.assign(measure=label, value=table[column]) for column, label in measures.items()]
    x, y = Axis("quantile", "Cutoff quantile", "number"), Axis("value", axis, unit)
    data, cutoff = pd.concat(lines, ignore_index=True), Shaded(quantile, None, f"{quantile:.3f}")
    return Figure("steps", data, title, x, y, "measure", height=110, shaded=(cutoff,))
