"""The page of ``splitlight app`` has a bar at the top, and one of the widgets under it.

The bar's view is ``js/src/app/bar.tsx``.
"""

import io
import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import ipywidgets
import traitlets

from ..reports.report import report
from ..splits.split import Split
from ..units import counted
from .chooser import Chosen
from .collision_viewer import CollisionViewer
from .comparer import SplitComparer
from .profiler import DatasetProfiler
from .score_viewer import ScoreViewer
from .shared.audit_widget import AuditWidget, Say
from .shared.payloads import Payload
from .shared.traits import choice, panel
from .shuffle_experiment import ShuffleExperiment

_WIDGETS: dict[str, Any] = {
    "profile": DatasetProfiler,
    "collisions": CollisionViewer,
    "splits": SplitComparer,
    "scores": ScoreViewer,
    "experiment": ShuffleExperiment,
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
        super().__init__(None, {})

    @staticmethod
    def _data_of(chosen: Chosen) -> Chosen:
        return chosen

    def _take(self, data: Chosen, controls: Payload, say: Say) -> Payload:
        self._chosen = data
        return {"tab": "splits" if data.splits else "profile"}

    def _widget(self, name: str) -> Any:
        """Return the widget of the named page, and make it if it is missing or outdated.

        Scores and experiments use the splits that the comparer's page has. An experiment that has
        runs is kept even when those splits change.
        """
        chosen = self._chosen
        if name in ("scores", "experiment") and "splits" in self._widgets:
            chosen = replace(chosen, splits=dict(self._widgets["splits"].splits))
        has_runs = name == "experiment" and self._runs_to_lose()
        if name in self._widgets and chosen.splits != self._made_for[name] and not has_runs:
            self._widgets.pop(name).close()
        if name not in self._widgets:
            self._widgets[name] = _WIDGETS[name](_WIDGETS[name]._data_of(chosen), still=False)
            self._made_for[name] = chosen.splits
        return self._widgets[name]

    def _build_page(self) -> Payload:
        self._built.clear()  # If this page fails, the previous one has to be shown afresh.
        self._show([])
        self._show([self._widget(self.tab)])
        return {"name": self._chosen.log.name}

    def _act(self, action: str, about: Payload) -> None:
        """Close the widgets and go back to the chooser, when asked to ``"choose"`` other data.

        If runs would be lost, the bar first waits for the answer ``"discard"`` or ``"keep"``.
        """
        self._at_stake = self._runs_to_lose() if action == "choose" else ""
        if self._at_stake or action == "keep":
            return
        self._show([])
        while self._widgets:
            self._widgets.popitem()[1].close()
        self._choose_again()

    def _runs_to_lose(self) -> str:
        """Describe the experiment's finished and running runs, or return "" if there are none."""
        if (experiment := self._widgets.get("experiment")) is None:
            return ""
        # Runs of its earlier designs count too, since they come back with those designs.
        finished = len(experiment.experiment._store.outcomes)
        lost = [counted(finished, "finished run")] if finished else []
        return " and ".join([*lost, "the runs in flight"] if experiment.running else lost)

    def _file(self, asked: Payload) -> bytes:
        """Return the report's file, with the splits, scores and experiment that the pages have."""
        experiment, ending = self._widgets.get("experiment"), asked["format"]
        chosen: dict[str, Any] = {}
        if experiment and len(experiment.results):
            chosen["experiment"] = experiment
        if (viewer := self._widgets.get("scores")) and viewer.files:
            chosen["scores"] = viewer.scores
        if self._chosen.splits or "splits" in self._widgets:
            comparer = self._widget("splits")
            chosen |= {key: getattr(comparer, key) for key in ("splits", "stage", "reference")}
        audit = report(self._chosen.log, **chosen)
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
