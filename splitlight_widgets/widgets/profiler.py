"""This module defines DatasetProfiler, whose view is ``js/src/profiler/profiler.tsx``."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cache, partial
from itertools import product
from typing import Any

import pandas as pd
import traitlets

from ..audit.charts import collision_charts, distributions, kind_charts, timeline_charts
from ..audit.charts.distributions import REPEAT_KINDS, rescaled
from ..audit.charts.scorecards import scorecard
from ..audit.log.questions.kinds import KINDS
from ..audit.log.timeline import PERIOD_SECONDS
from ..audit.profiling import DISTRIBUTIONS, Profile, resolve_earlier, resolve_until
from ..audit.remedy import Remedy
from ..audit.result import side_by_side
from ..audit.thresholds import Thresholds
from ..audit.waiving import Accept, resolve_accepted
from ..evaluation.scores.ladder import no_ladder
from ..log.interactions import Interactions
from ..preprocessing.selection import Window, within
from ..reading.read import LogLike
from ..reading.times.date_arguments import DateLike
from ..render.figure import Figure, Shaded
from ..units import instant
from . import change_view, profiler_tables
from .offenders import Offenders
from .shared import payloads
from .shared.advising import AdvisingWidget
from .shared.lazy import ChartMakers, TableMakers, as_tables, with_a_clock
from .shared.log_widget import LogWidget, surveys
from .shared.payloads import Payload
from .shared.traits import TimeRange, choice, one_of, panel

_CARDS = (
    *("interactions", "users", "items", "timeframe"),
    *("collision_rate", "tied_last_share", "single_day_user_share", "sequence_length_mean"),
    *("repeat_rate", "consecutive_repeat_rate", "item_gini", "density"),
)
_UNTIMED_CARDS = (
    *("interactions", "users", "items", "sequence_length_mean"),
    *("ascending_share", "next_id_share", "rules_2", "rules_3"),
    *_CARDS[-4:],
)
_MEASURE_CHARTS = {"events": "timeline", "active_users": "active_users", "new_items": "new_items"}


class DatasetProfiler(LogWidget, AdvisingWidget):
    """This widget shows what is in a log and what is wrong with it.

    Args:
        logs: A log, or several by name, such as ``{"raw": log, "5-core": clean}``. Without
            one, the view offers a file chooser.
        thresholds, against, until, accept: As for :func:`profile`. A selected range is not
            compared with the earlier log.
        controls: First values for ``tab``, ``reference``, ``relative``, ``distribution``,
            ``log_x``, ``log_y``, ``percent``, ``measure``, ``granularity``, ``selection``,
            ``selected_log``, ``finding``, ``page`` and ``still``.
    """

    _kind = "profiler"
    _costly_tabs = frozenset({"rows"})
    _costly_charts = frozenset({"impact", "ladder"})

    tab = choice(
        "summary", "distributions", "timeline", "repeats", "ties", "kinds", "impact", "rows"
    )
    reference = traitlets.Unicode().tag(sync=True)
    relative = traitlets.Bool(False).tag(sync=True)
    distribution = choice(*DISTRIBUTIONS)
    log_x = traitlets.Bool(True).tag(sync=True)
    log_y = traitlets.Bool(False).tag(sync=True)
    percent = traitlets.Bool(False).tag(sync=True)
    measure = choice(*timeline_charts.MEASURES)
    granularity = choice("auto", *PERIOD_SECONDS)
    selection = TimeRange()
    selected_log = traitlets.Unicode().tag(sync=True)
    finding = traitlets.Unicode().tag(sync=True)
    page = traitlets.CInt(1, min=1).tag(sync=True)

    _overview_panel = panel("the overview")
    _summary_panel = panel("the summary", "selection", "reference")
    _distributions_panel = panel("distributions", "selection")
    _timeline_panel = panel("the timeline", "selection", "granularity", "reference")
    _repeats_panel = panel("repeats", "selection")
    _ties_panel = panel("ties", "selection")
    _kinds_panel = panel("types, sessions and baskets", "selection")
    _rows_panel = panel("the rows", "selection", "selected_log", "finding", "page")

    def __init__(
        self,
        logs: LogLike | Mapping[str, LogLike] | None = None,
        *,
        thresholds: Thresholds | None = None,
        against: Any = None,
        until: DateLike | None = None,
        accept: Accept = None,
        **controls: Any,
    ) -> None:
        self._against, self._until = against, resolve_until(until, against)
        self._accept = resolve_accepted(accept)
        super().__init__(logs, thresholds=thresholds, **controls)

    def _profile(self, name: str, log: Interactions) -> Profile:
        """Compare every log with the same earlier one, which is read only once."""
        self._against = resolve_earlier(self._against, name, self._limits)
        return Profile(log, self._limits, self._accept, self._against, self._until)

    @property
    def profiles(self) -> Mapping[str, Profile]:
        """Return each log's profile, over the selected time range if there is one."""
        return self._viewed(_within, self.selection)

    @property
    def selected(self) -> Interactions:
        """Return the reference log's events in the selected range, or all without a selection."""
        return self.profiles[self.reference].log

    @property
    def rows(self) -> pd.DataFrame:
        """Return all the events of ``selected_log`` that are behind ``finding``."""
        return Offenders(self.profiles[self.selected_log], self.finding).rows()

    def to_pandas(self, *, relative: bool = False) -> pd.DataFrame:
        """Return the metrics and checks, with a column per log. A check is 1 if it is raised.

        With ``relative``, the metrics are shares of the reference's.
        """
        values = side_by_side(self.profiles)
        if relative:
            metrics = values.index.isin(list(self.profiles[self.reference].metrics))
            base = values.loc[metrics, self.reference]
            values.loc[base.index] = values.loc[base.index].div(base.where(base != 0), axis=0)
        return values

    @traitlets.validate("finding")
    def _known_finding(self, proposal: Any) -> str:
        known = (name for each in self._given.values() for name in Offenders(each).names())
        return proposal.value and one_of(proposal, dict.fromkeys(known))

    @property
    def _results(self) -> Mapping[str, Profile]:
        return self.profiles

    @property
    def _subjects(self) -> Mapping[str, Interactions]:
        return {name: each.log for name, each in self._given.items()}

    def _show(self, subjects: Mapping[str, Interactions], renamed: Mapping[str, str]) -> None:
        self._keep(subjects)
        chosen = {name: getattr(self, name) for name in ("reference", "selected_log")}
        first = next(iter(subjects))
        self._edit({k: v if v in subjects else renamed.get(v, first) for k, v in chosen.items()})

    def _name_of_fix(self, name: str, remedy: Remedy) -> str:
        """Add the selected range, if the fix was made to that alone."""
        named = super()._name_of_fix(name, remedy)
        if self.selection is None or not remedy._log.timed:
            return named
        return f"{named}, {self.selection[0]:%Y-%m-%d} to {self.selection[1]:%Y-%m-%d}"

    @traitlets.validate("reference", "selected_log")
    def _known_log(self, proposal: Any) -> str:
        return one_of(proposal, self._given)

    def _defaults(self, names: list[str]) -> dict[str, Any]:
        return {"reference": names[0], "selected_log": names[0], "percent": len(names) > 1}

    @traitlets.validate("selection")
    def _selectable(self, proposal: Any) -> Any:
        if proposal.value and not self._any_clock:
            raise traitlets.TraitError("An untimed log has no range of time to select.")
        return proposal.value

    @traitlets.validate("distribution")
    def _available_distribution(self, proposal: Any) -> str:
        return one_of(proposal, self._distributions)

    @property
    def _distributions(self) -> list[str]:
        """Return the names of the distributions on offer. Without a clock, only counts are."""
        return [n for n, each in DISTRIBUTIONS.items() if self._any_clock or each.unit == "count"]

    @property
    def _cards(self) -> tuple[str, ...]:
        return _CARDS if self._any_clock else _UNTIMED_CARDS

    def _empty_tabs(self) -> set[str]:
        empty = set() if self._any_clock else {"timeline", "ties"}
        return empty if any(each.log._roles for each in self._given.values()) else empty | {"kinds"}

    def _overview(self, names: Iterable[str]) -> Figure:
        """Return the chart of the named logs' whole timelines, with the selected range shaded."""
        chart = timeline_charts.overview({name: self._given[name]._survey for name in names})
        if self.selection is None:
            return chart
        start, end = (1000 * moment.timestamp() for moment in self.selection)
        return replace(chart, shaded=(Shaded(start, end),))

    def _chart_makers(self) -> ChartMakers:
        logs, base = surveys(self.profiles), self.reference if self.relative else None
        cards = partial(scorecard, self.profiles, "Dataset profile", "log")

        def on_the_y_axis(make: Callable[[], Figure], percent: bool) -> Figure:
            return rescaled(make(), percent=percent, log_y=self.log_y)

        spreads = self._spreads(self.log_x) | {
            name: partial(distributions.repeat_spread, logs, name) for name in REPEAT_KINDS
        }
        return {
            "summary": partial(cards, (), base),
            "cards": partial(cards, self._cards, base),
            **{name: partial(on_the_y_axis, make, self.percent) for name, make in spreads.items()},
            **{
                name: partial(on_the_y_axis, make, False) for name, make in self._measures().items()
            },
            **with_a_clock(self._makers_about_time, self.profiles),
            **kind_charts.makers(logs),
            **change_view.chart_makers(self._given[self.reference]),
            "impact": self._impact_chart,
            "ladder": self._ladder_chart,
        }

    def _ladder_chart(self) -> Figure:
        """Return the tuned ladder of the reference log, and wait for it if need be."""
        found = self._advisor.ladder(self.profiles[self.reference], tune=True)
        return no_ladder(found) if isinstance(found, str) else found.chart

    def _table_makers(self) -> TableMakers:
        def metrics() -> Payload:
            return payloads.matrix_table(
                payloads.matrix(self.profiles, self.reference), self.relative
            )

        makers: dict[str, Callable[[], Payload]] = {
            "metrics": metrics,
            "quantiles": partial(profiler_tables.quantiles, self.profiles, self.distribution),
            "repeats": partial(profiler_tables.repeats, self.profiles),
            "rows": lambda: self._build_rows()["table"],
        }
        if self._any_clock:
            makers["range"] = partial(profiler_tables.sizes, self.profiles)
        changes = change_view.table_makers(self._given[self.reference])
        return as_tables(makers) | changes | {"impact": self._impact_table}

    def _spreads(self, log_x: bool) -> ChartMakers:
        """Return the makers of the histograms. Those of durations leave out untimed logs."""

        def in_unit(unit: str, profiles: Mapping[str, Profile]) -> ChartMakers:
            names = (name for name, each in DISTRIBUTIONS.items() if each.unit == unit)
            return {
                n: partial(distributions.distribution, surveys(profiles), n, log_x) for n in names
            }

        return in_unit("count", self.profiles) | with_a_clock(
            partial(in_unit, "duration"), self.profiles
        )

    def _measures(self) -> ChartMakers:
        """Return the makers of the timelines of events, active users and new items."""

        def makers(profiles: Mapping[str, Profile]) -> ChartMakers:
            timelines = cache(
                partial(
                    timeline_charts.timelines,
                    surveys(profiles),
                    surveys(self._given),
                    self.granularity,
                )
            )
            return {
                name: partial(lambda m: timelines()[m], m) for m, name in _MEASURE_CHARTS.items()
            }

        return with_a_clock(makers, self.profiles)

    def _makers_about_time(self, profiles: Mapping[str, Profile]) -> ChartMakers:
        logs = surveys(profiles)
        return {
            "overview": partial(self._overview, profiles),
            "by_hour": partial(timeline_charts.by_hour, logs),
            "by_weekday": partial(timeline_charts.by_weekday, logs),
            "block_sizes": partial(collision_charts.block_sizes, logs),
            "tie_order": partial(collision_charts.order_inside_ties, logs),
        }

    def _remark(self, chart: str) -> str:
        if self.selection is None or chart == "change":
            return ""
        start, end = (instant(moment.timestamp()) for moment in self.selection)
        if chart == "overview":
            return f"The shaded range is from {start} until {end}."
        return f"Only events from {start} until {end}.{self._untimed_aside}"

    def _charts_of_tab(self) -> list[str]:
        return {
            "distributions": [self.distribution],
            "timeline": [_MEASURE_CHARTS[self.measure]],
            "repeats": ["repeats"],
            "ties": ["block_sizes"],
            "kinds": list(kind_charts.makers(surveys(self.profiles))),
            "impact": ["impact"] if self._has_all_impacts else [],
        }.get(self.tab, [])

    def _picture(self) -> tuple[str, list[str]]:
        return "cards", [payloads.verdict_in_words(*named) for named in self.profiles.items()]

    def _build_overview(self) -> Payload:
        logs = [
            {"name": name, "notes": each.log._remarks(), "published": each.published}
            for name, each in self._given.items()
        ]
        ends = payloads.ends(each.log for each in self._given.values())
        return {"logs": logs, "ends": ends, **self._figures("overview")}

    def _build_summary(self) -> Payload:
        return {
            "verdicts": [payloads.verdict(*named) for named in self.profiles.items()],
            "matrix": payloads.matrix(self.profiles, self.reference),
            "cards": self._cards,
        }

    def _build_distributions(self) -> Payload:
        charts = {
            f"{name} {log_x:d}": make()
            for log_x in (False, True)
            for name, make in self._spreads(log_x).items()
        }
        quantiles = {n: profiler_tables.quantiles(self.profiles, n) for n in self._distributions}
        return {"quantiles": quantiles, **payloads.figures(_on_every_y_axis(charts))}

    def _build_timeline(self) -> Payload:
        makers, by_chart = self._chart_makers(), self._measures()
        measures = {
            f"{measure} {log_y:d}": rescaled(by_chart[name](), percent=False, log_y=log_y)
            for (measure, name), log_y in product(_MEASURE_CHARTS.items(), (False, True))
        }
        cycles = {name: makers[name]() for name in ("by_hour", "by_weekday")}
        change = change_view.payload(self.reference, self._given[self.reference])
        sizes = profiler_tables.sizes(self.profiles)
        return {"range": sizes, "change": change, **payloads.figures(measures | cycles)}

    def _build_repeats(self) -> Payload:
        logs = surveys(self.profiles)
        charts = {name: distributions.repeat_spread(logs, name) for name in REPEAT_KINDS}
        counts = profiler_tables.repeats(self.profiles)
        return {"counts": counts, **payloads.figures(_on_every_y_axis(charts))}

    def _build_rows(self) -> Payload:
        return Offenders(self.profiles[self.selected_log], self.finding).payload(self.page)

    def _build_ties(self) -> Payload:
        return {
            "order": payloads.tie_verdicts(self.profiles),
            **self._figures("block_sizes", "tie_order", "basket_ties"),
        }

    def _build_kinds(self) -> Payload:
        matrix = payloads.matrix(self.profiles, only=[metric.name for metric in KINDS.metrics])
        return {"matrix": matrix, **self._figures(*kind_charts.makers(surveys(self.profiles)))}


def _within(log: Interactions, window: Window) -> Interactions:
    """Return a log's events inside the window, or the whole log if it has no clock."""
    return within(log, window) if log.timed else log


def _on_every_y_axis(charts: Mapping[str, Figure]) -> dict[str, Figure]:
    """Return each chart in counts and in percent, on a linear and on a logarithmic y axis.

    With these at hand the view switches axes by itself, even while a cell is running.
    """
    return {
        f"{key} {percent:d} {log_y:d}": rescaled(chart, percent=percent, log_y=log_y)
        for (key, chart), percent, log_y in product(charts.items(), (False, True), (False, True))
    }
