"""This module lists the charts of SplitComparer by name, each with the function that makes it."""

from collections.abc import Sequence
from functools import partial

from ..audit.charts import cutoff_charts, target_charts
from ..audit.charts.funnel import funnel
from ..audit.charts.scorecards import scorecard
from ..audit.charts.subset_charts import Audits, subset_timeline
from ..audit.survey import Surveys
from ..log.interactions import Interactions
from ..splits.split import Split
from .shared.lazy import ChartMakers, with_a_clock


def of_audits(audits: Audits, shifts: Sequence[str], cold_by: str) -> ChartMakers:
    """Return the makers of the charts that compare splits, with one for each of ``shifts``."""
    repeats = ("seen_target_share", "consecutive_target_share")
    return {
        "summary": partial(scorecard, audits, "Split audit", "split"),
        **about_time(audits, cold_by),
        **{f"{name}_shift": partial(target_charts.shift, audits, name) for name in shifts},
        "repeats": partial(target_charts.metric_bars, audits, "Repeats", *repeats),
        "ledger": partial(funnel, {name: audit.split for name, audit in audits.items()}),
    }


def about_time(audits: Audits, cold_by: str) -> ChartMakers:
    """Return the makers of the charts that need a clock, for the splits that have one.

    If ``cold_by`` is "entity", the cold-start charts count distinct items or users, not targets.
    """
    distinct, ties = cold_by == "entity", ("tied_target_share", "reshuffled_target_share")

    def makers(timed: Audits) -> ChartMakers:
        return {
            "timeline": partial(subset_timeline, timed),
            "leaked_over_time": partial(target_charts.over_time, timed, "leaked"),
            "future_events": partial(target_charts.future_events, timed),
            "future_time": partial(target_charts.future_time, timed),
            "cold_items": partial(target_charts.over_time, timed, "cold_item", distinct),
            "cold_users": partial(target_charts.over_time, timed, "cold_user", distinct),
            "ties": partial(target_charts.metric_bars, timed, "Ties", *ties),
        }

    return with_a_clock(makers, audits)


def of_design(log: Interactions, split: Split, surveys: Surveys) -> ChartMakers:
    """Return the makers of the charts on which the cutoff of a split of a timed log is placed."""
    makers: ChartMakers = {
        "overview": partial(cutoff_charts.overview, log.name, surveys.of(log), split)
    }
    if cutoff_charts.Swept.nearest(split):
        for name in cutoff_charts.SWEEP_CHARTS:
            makers[name] = partial(cutoff_charts.sweep_chart, name, surveys.of(split.log), split)
    return makers
