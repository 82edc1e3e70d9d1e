"""This module defines CollisionViewer.

Its view is ``js/src/collision_viewer/collision-viewer.tsx``.
"""

from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd
import traitlets

from ..audit.charts import collision_charts, kind_charts
from ..audit.log.questions.id_order import ID_ORDER
from ..audit.log.tied_blocks import HistorySlice, find_user
from ..audit.profiling import Profile
from ..audit.result import side_by_side
from ..log.clocks import CLOCKS, on_clock
from ..render.figure import Figure
from .shared import payloads
from .shared.lazy import ChartMakers, TableMakers, as_tables, with_a_clock
from .shared.log_widget import LogWidget, surveys
from .shared.payloads import Payload
from .shared.traits import choice, one_of, panel

_INTERVAL_METRICS = (
    *("collision_rate", "zero_gap_share", "tied_last_share", "users_without_collisions"),
    *("unique_timestamp_ratio", "unique_day_ratio", "single_day_user_share", "zero_day_gap_share"),
    *("mean_mode_gap", "mode_mode_gap", "mean_mode_gap_days", "mode_mode_gap_days"),
    *("gap_mean", "gap_median"),
)
_ON_ANY_CLOCK = ("users_by_days", "ties_by_clock", "tie_order", "ascending_ids", "next_ids", "ids")


class CollisionViewer(LogWidget):
    """This widget shows which events share a timestamp, and whether their order can be trusted.

    Args:
        logs: A log, or several by name. Without one, the view offers a file chooser.
        thresholds: As for :func:`profile`.
        controls: First values for ``n_users``, ``n_events``, ``seed``, ``worst_first``, ``clock``,
            ``selected_user``, ``selected_log``, ``history_page``, ``tab`` and ``still``.
    """

    _kind = "collisions"

    tab = choice("gaps", "intervals", "blocks", "ids")
    n_users = traitlets.CInt(10, min=1, max=50).tag(sync=True)
    n_events = traitlets.CInt(20, min=2, max=100).tag(sync=True)
    seed = traitlets.CInt(0, min=0, max=2**32).tag(sync=True)
    worst_first = traitlets.Bool(False).tag(sync=True)
    clock = choice(*CLOCKS)
    # The id is sent to the view as text, because JavaScript would round a long number.
    selected_user = traitlets.Any().tag(
        sync=True, to_json=lambda id, _: id if id is None else str(id)
    )
    selected_log = traitlets.Unicode().tag(sync=True)
    history_page = traitlets.CInt(1, min=1).tag(sync=True)

    _figure_panel = panel("the figure", "n_users", "n_events", "seed", "worst_first", "clock")
    _history_panel = panel("the history", "selected_user", "selected_log", "history_page", "clock")
    _order_panel = panel("the order inside ties")
    _gaps_panel = panel("gaps", "clock")
    _intervals_panel = panel("intervals", "clock")
    _blocks_panel = panel("blocks", "clock")
    _ids_panel = panel("the order from ids")

    @property
    def profiles(self) -> Mapping[str, Profile]:
        """Return each log's profile, with its times floored to the chosen clock."""
        return self._viewed(on_clock, None if self.clock == "recorded" else self.clock)

    def to_pandas(self) -> pd.DataFrame:
        """Return the metrics of the interval table on the chosen clock, with a column per log."""
        return side_by_side(self.profiles, _INTERVAL_METRICS)

    def _defaults(self, names: list[str]) -> dict[str, Any]:
        return {"selected_log": names[0], "tab": "gaps" if self._any_clock else "ids"}

    def _empty_tabs(self) -> set[str]:
        return set() if self._any_clock else {"gaps", "intervals", "blocks"}

    @traitlets.validate("selected_log")
    def _known_log(self, proposal: Any) -> str:
        return one_of(proposal, self._given)

    @traitlets.validate("selected_user")
    def _known_user(self, proposal: Any) -> object:
        if proposal.value is None:
            return None
        if found := self._locate(proposal.value):
            return found[2]
        raise traitlets.TraitError(
            f"There is no user {proposal.value!r} in {' or '.join(self._given)}."
        )

    def _edit(self, changes: Payload) -> None:
        """Apply a view's edit, in which a user must be in the selected log.

        Asking for another log's user is an error, and switching to a log that lacks the selected
        user clears the selection.
        """
        name, user = (changes.get(n, getattr(self, n)) for n in ("selected_log", "selected_user"))
        found = None if self._chooser or user is None else self._locate(user, name)
        if found and found[0] != name and "selected_user" in changes:
            self._error = f"There is no user {user!r} in {name}, but there is one in {found[0]}."
        else:
            super()._edit(
                changes | {"selected_user": None} if found and found[0] != name else changes
            )

    def _locate(self, user: object, first: str = "") -> tuple[str, HistorySlice, object] | None:
        """Return the name of a log that has the user, where the history lies, and the user's id.

        The search begins in the log ``first``, or else in the selected log.
        """
        for name in sorted(self._given, key=lambda name: name != (first or self.selected_log)):
            if found := self._given[name]._survey.fact(find_user, str(user)):
                return name, *found
        return None

    def _history(self) -> tuple[Figure, Payload]:
        """Return the chart of one page of the selected user's history, and which page it is."""
        found = self._locate(self.selected_user)
        assert found is not None  # The control's validator has found this user.
        name, place, _ = found
        size = collision_charts.history_page_size(self._given[name]._survey)
        pages = -(-place.length // size)
        page = min(self.history_page, pages)
        rows = slice((page - 1) * size, page * size)
        chart = collision_charts.history(name, self._given[name]._survey, place, self.clock, rows)
        return chart, {"log": name, "page": page, "pages": pages}

    def _chart_makers(self) -> ChartMakers:
        logs, layout = (
            surveys(self._given),
            (self.n_users, self.n_events, self.seed, self.worst_first),
        )
        makers: ChartMakers = {
            "collisions": partial(collision_charts.collision_figure, logs, self.clock, *layout),
            **with_a_clock(self._makers_about_time, self.profiles),
            "ascending_ids": partial(collision_charts.ascending_ids, self._given),
            "next_ids": partial(collision_charts.next_ids, self._given),
        }
        if basket_ties := kind_charts.makers(surveys(self.profiles)).get("basket_ties"):
            makers["basket_ties"] = basket_ties
        if self.selected_user is not None:
            makers["history"] = lambda: self._history()[0]
        return makers

    def _table_makers(self) -> TableMakers:
        makers = {
            "intervals": lambda: payloads.matrix_table(self._build_intervals()),
            "ids": lambda: payloads.matrix_table(self._build_ids()["matrix"]),
        }
        return as_tables(makers)

    def _makers_about_time(self, profiles: Mapping[str, Profile]) -> ChartMakers:
        recorded, coarse = {name: self._given[name]._survey for name in profiles}, surveys(profiles)
        return {
            "zero_gaps": partial(collision_charts.zero_gaps, profiles),
            "users_by_days": partial(collision_charts.users_by_days, recorded),
            "users_by_timestamps": partial(collision_charts.users_by_timestamps, coarse),
            "block_sizes": partial(collision_charts.block_sizes, coarse),
            "ties_by_clock": partial(collision_charts.ties_by_clock, recorded),
            # Inside a coarser block the order is real, so only recorded ties are judged.
            "tie_order": partial(collision_charts.order_inside_ties, recorded),
        }

    def _remark(self, chart: str) -> str:
        if self.clock == "recorded" or not self._any_clock or chart in _ON_ANY_CLOCK:
            return ""
        return f"Times are floored to the {self.clock}.{self._untimed_aside}"

    def _picture(self) -> tuple[str, list[str]]:
        verdicts = [*payloads.tie_verdicts(self._given), *self._id_verdicts()]
        return "collisions", [f"{each['name']}: {each['message']}" for each in verdicts]

    def _id_verdicts(self) -> list[Payload]:
        """Return the verdicts on id order. A log with a clock has one only if it is raised."""
        verdicts = payloads.id_verdicts(self._given)
        return [v for v in verdicts if v["status"] != "ok" or not self._given[v["name"]].log.timed]

    def _build_figure(self) -> Payload:
        rates = {
            name: f"{each._shown('collision_rate')} of events" if each.log.timed else "untimed"
            for name, each in self.profiles.items()
        }
        return {
            "rates": list(rates.items()),
            "timed": self._any_clock,
            **self._figures("collisions"),
        }

    def _build_history(self) -> Payload | None:
        if self.selected_user is None:
            return None
        return self._history()[1] | self._figures("history")

    def _build_order(self) -> Payload:
        return {
            "order": payloads.tie_verdicts(self._given),
            "ids": self._id_verdicts(),
            **self._figures("tie_order", "ties_by_clock"),
        }

    def _build_gaps(self) -> Payload:
        return self._figures("zero_gaps", "users_by_days", "users_by_timestamps")

    def _build_intervals(self) -> Payload:
        return payloads.matrix(self.profiles, only=_INTERVAL_METRICS)

    def _build_blocks(self) -> Payload:
        return self._figures("block_sizes", "basket_ties")

    def _build_ids(self) -> Payload:
        names = [entry.name for entry in ID_ORDER.entries]
        matrix = payloads.matrix(self._given, only=names)
        return {"matrix": matrix, **self._figures("ascending_ids", "next_ids")}
