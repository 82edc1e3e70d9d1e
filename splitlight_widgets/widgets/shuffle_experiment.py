"""This widget's view is in ``js/src/shuffle_experiment/shuffle-experiment.tsx``."""

import copy
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from operator import attrgetter
from typing import Any, Self

import pandas as pd
import traitlets

from ..errors import DataError
from ..evaluation.experiment.conclusions import conclude
from ..evaluation.experiment.experiment import Experiment
from ..evaluation.experiment.model_ranks import robustness
from ..evaluation.experiment.planner import Data, Design
from ..evaluation.experiment.rule_counts import RULES
from ..evaluation.experiment.session import Session
from ..evaluation.experiment.study import Study
from ..evaluation.runner.presets import SETTING_NAMES
from ..evaluation.scoring import metrics
from ..files import PathLike
from ..render.writing import blocks
from . import experiment_tables as tables
from .shared.audit_widget import AuditWidget, Say
from .shared.cell_progress import CellProgress, in_notebook
from .shared.lazy import ChartMakers, TableMakers, as_tables
from .shared.payloads import Payload
from .shared.plain_words import in_words
from .shared.traits import FromData, choice, one_of, panel

_SECONDS_BETWEEN_UPDATES = 0.5
# Updating the view takes at most this share of a core, since the runs need it more.
_VIEWS_SHARE = 0.05


class _DesignError(DataError, traitlets.TraitError):
    """A design is invalid. As a TraitError, this puts the controls back to their last values."""


def _designing() -> Any:
    """Make a synced trait for one field of the design, which ``_check_design`` validates."""
    return traitlets.Any().tag(sync=True)


def _of_experiment(name: str) -> Any:
    """Make a property that reads the experiment's property of this name, and has its docstring."""
    return property(attrgetter(f"experiment.{name}"), doc=getattr(Experiment, name).__doc__)


class ShuffleExperiment(AuditWidget):
    """This widget shows an experiment, with the arguments and results of :func:`run_experiment`.

    Nothing runs before ``run()``, ``start()`` or the view's button. Without data, the view offers
    a file chooser.

    Args:
        controls: First values for ``tab``, ``metric``, ``selected_model``, ``selected_split``,
            ``compared`` and ``still``.
    """

    _kind = "experiment"
    _costly_tabs = frozenset({"rules", "ranking", "protocols"})
    experiment = FromData[Experiment]()

    running, results, summary = map(_of_experiment, ("running", "results", "summary"))
    conclusion, runs, curves = map(_of_experiment, ("conclusion", "runs", "curves"))
    rank_agreement, rules, pairs = map(_of_experiment, ("rank_agreement", "rules", "pairs"))

    models, shuffles, seeds, preset = (_designing() for _ in range(4))
    predict, holdout, curation, settings, refit, candidates, tune = (_designing() for _ in range(7))
    tab = choice("results", "curves", "ranking", "protocols", "rules", "runs")
    metric = choice(*metrics.NAMES)
    selected_model = traitlets.Unicode().tag(sync=True)
    selected_split = traitlets.Unicode().tag(sync=True)
    compared: Any = traitlets.List(traitlets.Unicode(), maxlen=2).tag(sync=True)

    _setup_panel = panel("the design", "_study")
    _status_panel = panel("progress", "_study", "_ended", "_epochs")
    _conclusion_panel = panel("the conclusion", "_study", "_ended", "metric")
    _results_panel = panel("the results", "_study", "_ended", "metric")
    _curves_panel = panel("the curves", "_study", "_ended", "_epochs", "_curve_subject")
    _ranking_panel = panel("the ranking", "_study", "_ended", "metric")
    _protocols_panel = panel("the protocols", "_study", "_ended", "metric", "compared")
    _rules_panel = panel("the rules", "_study")
    _runs_panel = panel("the runs", "_study", "_ended", "_epochs", "metric")

    def __init__(
        self,
        data: Data | Mapping[str, Data] | None = None,
        model: Any = "markov",
        shuffles: Iterable[str] = ("history", "ties"),
        seeds: int | Iterable[int] | None = None,
        *,
        preset: str = "quick",
        predict: str = "item",
        holdout: int = 1,
        curation: Iterable[str] = (),
        settings: Mapping[str, Any] | None = None,
        folder: PathLike | None = None,
        workers: int | None = None,
        refit: bool = False,
        candidates: bool = True,
        tune: bool = False,
        **controls: Any,
    ) -> None:
        if name := min(controls.keys() & SETTING_NAMES, default=""):
            raise TypeError(f"{name} is a setting: pass settings={{{name!r}: {controls[name]!r}}}.")
        design = Design(
            model,
            shuffles,
            seeds,
            preset,
            predict,
            holdout,
            curation,
            settings,
            refit,
            candidates,
            tune,
        )
        self._keeping = folder, workers
        super().__init__(data, design._asdict() | controls)

    def _take(self, data: Any, controls: Payload, say: Say) -> Payload:
        say("Reading and splitting the data")
        design = Design(*(controls[name] for name in Design._fields))
        self.experiment = Experiment(data, design, *self._keeping, self.metric)
        is_grid = self._study.has_protocols and not self._study.shuffles
        first = {"tab": "protocols"} if is_grid else {}
        return first | controls | self.experiment._design._asdict()

    def run(self) -> Self:
        """Do the unfinished runs and wait for them. An interrupt stops them."""
        try:
            self.experiment.run(self._wait)
        except KeyboardInterrupt:
            self._update()
            raise
        return self

    def start(self) -> Self:
        """Do the unfinished runs in the background."""
        if not self.running:
            session = self.experiment.start()._session
            threading.Thread(target=self._watch, args=[session], daemon=True).start()
            self._update()
        return self

    def stop(self) -> Self:
        """Give up the runs in flight. ``start`` and ``run`` go on from the finished ones."""
        self.experiment.stop()
        self._update()
        return self

    def to_pandas(self) -> pd.DataFrame:
        """Return the same table as ``summary``."""
        return self.experiment.summary

    def close(self) -> None:
        if "experiment" in vars(self):
            self.experiment.stop()
        super().close()

    def __repr__(self) -> str:
        return super().__repr__() if self._chooser else f"Shuffle{self.experiment!r}"

    @traitlets.validate(*Design._fields)
    def _check_design(self, proposal: Any) -> Any:
        name = proposal.trait.name
        try:
            design, _ = self.experiment._planner.plan(
                self._design._replace(**{name: proposal.value})
            )
        except DataError as error:
            raise _DesignError(str(error)) from None
        return copy.deepcopy(getattr(design, name))

    @traitlets.validate("selected_model", "selected_split")
    def _check_selection(self, proposal: Any) -> str:
        planner, is_model = self.experiment._planner, proposal.trait.name == "selected_model"
        return one_of(proposal, planner.models if is_model else self._study.arms)

    @traitlets.observe("metric")
    def _follow_metric(self, _: object) -> None:
        if "experiment" in vars(self):
            self.experiment.metric = self.metric

    @property
    def _design(self) -> Design:
        return Design(*(getattr(self, name) for name in Design._fields))

    @property
    def _study(self) -> Study:
        return self.experiment._study

    @property
    def _ended(self) -> object:
        """This changes when a run ends or a session starts or stops, so that panels rebuild."""
        return len(self.experiment._store.outcomes), self.experiment._session, self.running

    @property
    def _epochs(self) -> object:
        """This counts the epochs of each running fit, so that panels rebuild during training."""
        session = self.experiment._session
        return {fit: len(curve) for fit, curve in session.in_flight.items()} if session else {}

    @property
    def _curve_subject(self) -> tuple[str, str]:
        return self.experiment._curve_subject(self.selected_split, self.selected_model)

    def _update(self, all_tabs: bool = False, **acknowledgement: int) -> None:
        with self._lock:
            self._follow_design()
            super()._update(all_tabs, **acknowledgement)

    def _edit(self, changes: Payload) -> None:
        with self._lock:
            super()._edit(changes)
            self._follow_design()  # The next cell may run before the view asks to be redrawn.

    def _follow_design(self) -> None:
        if not self._chooser:
            self.experiment._redesign(self._design)

    def set_state(self, sync_data: dict[str, Any]) -> None:
        with self._lock:
            super().set_state(sync_data)

    def _act(self, action: str, about: Payload) -> None:
        (self.start if action == "start" else self.stop)()

    def _wait(self, session: Session) -> None:
        if in_notebook():
            with CellProgress() as cell:
                self._watch(session, cell.say)
        else:
            self.experiment._wait_with_bar(session)
            self._watch(session)

    def _watch(self, session: Session, say: Callable[[str, float], None] | None = None) -> None:
        """Keep the view up to date until the session is done."""
        done, pause = False, _SECONDS_BETWEEN_UPDATES
        while not done:
            done, began = session.done.wait(pause), time.thread_time()
            with suppress(Exception):  # The view already shows any such error in words.
                self._update()
            if say:
                now = self.experiment._progress
                say(now.text, now.share)
            pause = max(_SECONDS_BETWEEN_UPDATES, (time.thread_time() - began) / _VIEWS_SHARE)
        if session.error:
            self._error = in_words(session.error)

    def _chart_makers(self) -> ChartMakers:
        return self.experiment._chart_makers(*self._curve_subject, tuple(self.compared))

    def _table_makers(self) -> TableMakers:
        results, metric = self.experiment._so_far, self.experiment._full_metric
        makers = {"summary": tables.summary, "pairs": tables.pairs, "flips": tables.flips}
        return as_tables(
            {name: partial(make, results, metric) for name, make in makers.items()}
        ) | {"runs": lambda: blocks.TextTable(**tables.runs(results, metric)["table"])}

    @property
    def _redraws_still(self) -> bool:
        return not self._chooser and not self.running

    def _charts_of_tab(self) -> list[str]:
        return [{"curves": "validation", "rules": "rules_2"}.get(self.tab, self.tab)]

    def _picture(self) -> tuple[str, list[str]]:
        return "scores", [self.conclusion, *self.experiment._so_far.notes]

    def _build_setup(self) -> Payload:
        return tables.setup(self.experiment._planner, self._study)

    def _build_status(self) -> Payload:
        return self.experiment._progress._asdict()

    def _build_conclusion(self) -> Payload:
        results, metric = self.experiment._so_far, self.experiment._full_metric
        return {
            "metric": metric,
            "text": conclude(results, metric) if results.outcomes else "",
            "notes": results.notes,
            "troubles": results.troubles,
        }

    def _build_results(self) -> Payload:
        summary = tables.summary(self.experiment._so_far, self.experiment._full_metric)
        return self._figures("scores") | {"summary": summary}

    def _build_curves(self) -> Payload | None:
        if not self._study.trained:
            return None
        split, model = self._curve_subject
        subject = {"split": split, "model": model, "models": self._study.trained}
        return self._figures("validation", "loss") | subject

    def _build_ranking(self) -> Payload | None:
        if len(self._study.models) < 2:
            return None
        about = self.experiment._so_far, self.experiment._full_metric
        return self._figures("ranking") | {
            "flips": tables.flips(*about),
            "pairs": tables.pairs(*about),
        }

    def _build_protocols(self) -> Payload | None:
        if not self._study.has_protocols:
            return None
        results, metric = self.experiment._so_far, self.experiment._full_metric
        found = robustness(results, metric, tuple(self.compared))
        words = {"text": f"{found.conclusion}." if len(found.table) else ""}
        return self._figures("protocols") | words | {"compared": [found.model, found.other]}

    def _build_rules(self) -> Payload:
        return self._figures(*RULES)

    def _build_runs(self) -> Payload:
        listed = tables.runs(self.experiment._so_far, self.experiment._full_metric)
        return listed | {"folder": str(self.experiment._store.folder or "")}
