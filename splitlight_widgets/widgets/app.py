"""The page of ``splitlight app`` has a bar at the top, and one of the widgets under it.

The bar's view is ``js/src/app/bar.tsx``.
"""

import io
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import ipywidgets
import traitlets

from ..audit.log.questions.clock import is_no_clock
from ..audit.survey import LogSurvey
from ..evaluation.experiment.planner import Design
from ..reports.report import report
from ..splits.split import Split
from ..units import counted, listed
from .chooser import Chosen
from .collision_viewer import CollisionViewer
from .comparer import SplitComparer
from .profiler import DatasetProfiler
from .score_viewer import ScoreViewer
from .shared.audit_widget import AuditWidget, Say
from .shared.payloads import Payload
from .shared.traits import choice, panel
from .shuffle_experiment import ShuffleExperiment

_PAGES = {
    "profile": DatasetProfiler,
    "collisions": CollisionViewer,
    "splits": SplitComparer,
    "scores": ScoreViewer,
    "experiment": ShuffleExperiment,
}
_WIDGETS: dict[str, Any] = {
    name: type(widget.__name__, (widget,), {"_in_app": traitlets.Bool(True).tag(sync=True)})
    for name, widget in _PAGES.items()
}
# A page that is made again for edited splits keeps these of its controls.
_KEPT = {
    "scores": ("files", "readings", "queries", "claimed", "negatives", "tune", "metric", "tab"),
    "experiment": (*Design._fields, "metric", "tab"),
}


class Bar(AuditWidget):
    """The bar lets the user choose data, switch between the widgets, and download a report.

    It calls ``show`` with the widgets that should appear under it.
    """

    _kind = "app"

    tab = choice(*_WIDGETS)
    _page_panel = panel("this page", "tab")
    # This says in words what choosing other data would throw away.
    _at_stake = traitlets.Unicode().tag(sync=True)

    def __init__(self, show: Callable[[list[AuditWidget]], None]) -> None:
        self._show = show
        self._widgets: dict[str, Any] = {}
        self._made_for: dict[str, Mapping[str, Split]] = {}
        self._older_lists: set[str] = set()  # These files were added before the split's edit.
        self._is_rereading = False
        super().__init__(None, {})

    @staticmethod
    def _data_of(chosen: Chosen) -> Chosen:
        return chosen

    def _take(self, data: Chosen, controls: Payload, say: Say) -> Payload:
        self._chosen, self._doubts_clock = data, is_no_clock(LogSurvey(data.log))
        return {"tab": "splits" if data.splits else "profile"}

    @property
    def _data(self) -> Chosen:
        """Return the chosen data, with the splits as the comparer's page has them."""
        comparer = self._widgets.get("splits")
        return replace(self._chosen, splits=dict(comparer.splits)) if comparer else self._chosen

    def _is_outdated(self, name: str) -> bool:
        """Tell whether a page's widget is of splits that have been edited since."""
        return name in _KEPT and name in self._widgets and self._made_for[name] != self._data.splits

    def _widget(self, name: str) -> Any:
        """Return the widget of the named page, and make it if it is missing or outdated.

        An experiment that has runs stays until the user asks to run it again.
        """
        has_runs = name == "experiment" and self._runs_to_lose()
        if name not in self._widgets or (self._is_outdated(name) and not has_runs):
            self._make(name)
        return self._widgets[name]

    def _make(self, name: str) -> None:
        """Make a page's widget for the data as it is now, with the choices of any earlier one."""
        chosen, old = self._data if name in _KEPT else self._chosen, self._widgets.get(name)
        kept = {control: getattr(old, control) for control in _KEPT[name]} if old else {}
        if old and name == "experiment":
            kept["model"] = kept.pop("models")
        if old and name == "scores":
            kept["files"] = [file for file in old.files if Path(file).exists()]
            kept["readings"] = {f: old.readings[f] for f in kept["files"] if f in old.readings}
            kept["selected_split"] = old.selected_split
            if old.selected_split not in chosen.splits:
                del kept["selected_split"]
        new = _WIDGETS[name](_WIDGETS[name]._data_of(chosen), still=False, **kept)
        if old and name == "experiment":  # The runs on splits that were not edited still apply.
            new.experiment._store.outcomes |= old.experiment._store.outcomes
            new._update()
        if old and name == "scores" and old._shown.split is not new._shown.split:
            self._older_lists = set(new.files)
        if old:
            old.close()
        self._widgets[name], self._made_for[name] = new, chosen.splits

    def _build_page(self) -> Payload:
        self._built.clear()  # If this page fails, the last one has to be shown afresh.
        self._show([])
        self._show([self._widget(self.tab)])
        return {"name": self._chosen.log.name, "notices": list(self._notices())}

    def _notices(self) -> Iterator[tuple[str, str, str]]:
        """Yield what the reader must know of this page, each with an action and its label."""
        if self._doubts_clock:
            yield "Most times are implausible. They may be counts.", "untimed", "Read without times"
        if self.tab == "experiment" and self._is_outdated("experiment"):
            yield "These results are outdated: the splits were edited since.", "again", "Run again"
        if self.tab == "scores" and (older := self._older_lists & {*self._widgets["scores"].files}):
            yield (
                f"The split was edited after you added {listed(sorted(older))}. These scores are "
                "on the split as it is now, so make the lists again for it.",
                "current",
                "They are for this split",
            )

    def _act(self, action: str, about: Payload) -> None:
        """Do what a button of the bar asks for.

        Before other data would discard runs, it waits for ``"discard"`` or ``"keep"``.
        """
        if action in ("again", "current"):
            if action == "again":
                self._make("experiment")
                self._widgets["experiment"].start()
            else:
                self._older_lists = set()
            self._built.clear()
            self._update()
            return
        if action in ("choose", "untimed"):
            self._is_rereading = action == "untimed"
        self._at_stake = self._runs_to_lose() if action in ("choose", "untimed") else ""
        if self._at_stake or action == "keep":
            return
        self._show([])
        self._older_lists = set()
        while self._widgets:
            self._widgets.popitem()[1].close()
        if self._is_rereading:
            options = self._choice.get("options", {}) | {"time": False}
            self._choose_again(self._choice | {"options": options})
        else:
            self._choose_again({"folder": self._choice.get("folder", "")})

    def _runs_to_lose(self) -> str:
        """Describe the experiment's finished and running runs, or return "" if there are none."""
        if (experiment := self._widgets.get("experiment")) is None:
            return ""
        # Runs of its earlier designs count too, since they come back with those designs.
        finished = len(experiment.experiment._store.outcomes)
        lost = [counted(finished, "finished run")] if finished else []
        return " and ".join([*lost, "the runs in flight"] if experiment.running else lost)

    def _file(self, asked: Payload) -> bytes:
        """Return the report's file, with the fixes, splits, scores and runs that the pages have."""
        experiment, ending = self._widgets.get("experiment"), asked["format"]
        chosen: dict[str, Any] = {}
        if experiment and len(experiment.results):
            chosen["experiment"] = experiment
        if "scores" in self._widgets and (
            self._widget("scores").files or self._widget("scores").claimed
        ):
            chosen["scores"] = self._widgets["scores"].scores
        if self._chosen.splits or "splits" in self._widgets:
            comparer = self._widget("splits")
            chosen |= {key: getattr(comparer, key) for key in ("splits", "stage", "reference")}
        logs, profiler = {self._chosen.log.name: self._chosen.log}, self._widgets.get("profile")
        if profiler and profiler._added:
            name = list(self._chosen.logs)[-1]
            logs = {each: profiler._subjects[each] for each in (name, *profiler._added)}
            chosen["splits"] = {name: chosen.get("splits", {})}
        audit = report(logs if len(logs) > 1 else self._chosen.log, **chosen)
        files = audit._files(f"audit.{ending.removesuffix('.zip')}")
        if not ending.endswith(".zip"):
            return files.popitem()[1]
        packed = io.BytesIO()
        with ZipFile(packed, "w", ZIP_DEFLATED) as archive:
            for path, content in files.items():
                archive.writestr(path, content)
        return packed.getvalue()


def page(folder: str) -> Any:
    """Make ``folder`` the working folder, and return the app's page as one widget."""
    os.chdir(Path(folder))
    below = ipywidgets.VBox()
    bar = Bar(lambda widgets: setattr(below, "children", widgets))
    return ipywidgets.VBox(
        [bar, below], layout={"max_width": "1100px", "margin": "0 auto", "width": "100%"}
    )
