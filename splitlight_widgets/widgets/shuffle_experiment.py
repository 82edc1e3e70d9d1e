"""ShuffleExperiment. Its view is ``js/src/shuffle_experiment/shuffle-experiment.tsx``."""

import copy
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, Self

import pandas as pd
import traitlets

from ..charts import experiment_charts as charts
from ..charts.chart import Chart
from ..errors import DataError
from ..experiment.design.planner import Data, Planner
from ..experiment.design.presets import SETTING_NAMES
from ..experiment.design.study import Study
from ..experiment.results import model_ranks
from ..experiment.results.conclusions import conclude
from ..experiment.results.rule_counts import RULES, RuleCounter
from ..experiment.results.summary import Results
from ..experiment.runs.runner import Runner
from ..experiment.session import Session
from ..files import PathLike
from . import experiment_tables as tables
from .shared.audit_widget import AuditWidget, ChartMakers, Say, in_words
from .shared.cell_progress import progress_bar
from .shared.payloads import Payload
from .shared.traits import FromData, choice, one_of, panel

_DESIGN = ("models", "shuffles", "seeds", "preset", "predict", "holdout", "curation", "settings")
_SECONDS_BETWEEN_UPDATES = 0.5
_VIEWS_SHARE = 0.05  # of a core, which the runs need more


class _DesignError(DataError, traitlets.TraitError):
    """Being a TraitError, it makes the controls go back to their last values."""


def _designing() -> Any:
    return traitlets.Any().tag(sync=True)


class ShuffleExperiment(AuditWidget):
    """Trains models on the original and on shuffled or differently curated data.

    Args:
        data: A log, which is split by leave-one-out; a split; or several of either by name.
            Without any, the view offers a file chooser.
        model: ``"popularity"``, ``"markov"``, ``"itemknn"``, ``"sasrec"``, ``"gru"``,
            ``"bert4rec"``, a model of your own, or a list or mapping of these.
        shuffles: The tests of order, ``"history"`` and ``"ties"``; also ``"train_only"``,
            ``"inputs"`` and ``"inference"``.
        seeds: A count or a list. By default the preset's count.
        preset: ``"quick"``, ``"pseudo_sequence"`` or ``"splitlight"``.
        predict: The next ``"item"``, or the ``"rating"`` of each user's last ``holdout`` events.
        curation: Also try ``"repeats"`` and ``"cold"`` items the other way than the data has them.
        settings: Changes to the preset, such as ``{"k": 20, "negatives": 100, "epochs": 30}``.
        folder: Where each finished run is kept, and found again.
        workers: How many runs go at once. By default one per core, up to 8.
        controls: First values for ``tab``, ``metric``, ``selected_model``, ``selected_split``
            and ``still``.
    """

    _kind = "experiment"
    _costly_tabs = frozenset({"rules", "ranking"})
    _planner, _session = FromData[Planner](), FromData[Session]()

    models, shuffles, seeds, preset = (_designing() for _ in range(4))
    predict, holdout, curation, settings = (_designing() for _ in range(4))
    tab = choice("results", "curves", "ranking", "rules", "runs")
    metric = choice("NDCG", "HR", "MRR", "Coverage", "Jaccard", "RMSE", "Accuracy")
    selected_model = traitlets.Unicode().tag(sync=True)
    selected_split = traitlets.Unicode().tag(sync=True)

    _setup_panel = panel("the design", "_study")
    _status_panel = panel("progress", "_study", "_ended", "_epochs")
    _conclusion_panel = panel("the conclusion", "_study", "_ended", "metric")
    _results_panel = panel("the results", "_study", "_ended", "metric")
    _curves_panel = panel("the curves", "_study", "_ended", "_epochs", "_curve_subject")
    _ranking_panel = panel("the ranking", "_study", "_ended", "metric")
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
        **controls: Any,
    ) -> None:
        for name in sorted(controls.keys() & SETTING_NAMES):
            raise TypeError(f"{name} is a setting: pass settings={{{name!r}: {controls[name]!r}}}.")
        self._lock, self._rule_counter = threading.RLock(), RuleCounter()
        given = (model, shuffles, seeds, preset, predict, holdout, curation, settings)
        self._keeping = folder, workers
        super().__init__(data, dict(zip(_DESIGN, given, strict=True)) | controls)

    def _take(self, data: Any, controls: Payload, say: Say) -> Payload:
        say("Reading and splitting the data")
        self._planner = Planner(data)
        design, study = self._planner.plan(**{name: controls[name] for name in _DESIGN})
        self._session = Session(study, *self._keeping)
        return controls | design

    def run(self) -> Self:
        """Do the unfinished runs and wait for them. An interrupt stops them."""
        runner = self._session.start()
        try:
            with progress_bar() as show:
                self._watch(runner, show)
        except KeyboardInterrupt:
            self.stop()
            raise
        if runner.error:
            raise runner.error
        return self

    def start(self) -> Self:
        """Do the unfinished runs in the background."""
        if not self.running:
            threading.Thread(target=self._watch, args=[self._session.start()], daemon=True).start()
            self._update()
        return self

    def stop(self) -> Self:
        """Give up the runs in flight. ``start`` and ``run`` go on from the finished ones."""
        self._session.stop()
        self._update()
        return self

    @property
    def running(self) -> bool:
        return self._session.running

    @property
    def results(self) -> pd.DataFrame:
        """A row per finished run and metric: model, condition, seed, metric, value."""
        return self._public(self._session.results.values)

    @property
    def summary(self) -> pd.DataFrame:
        """Mean and range of each metric, and its change from the original with interval and p."""
        return self._public(self._session.results.summary)

    @property
    def conclusion(self) -> str:
        return conclude(self._session.results, self._metric)

    @property
    def runs(self) -> pd.DataFrame:
        """Every run: waiting, running, done, diverged or failed, and why."""
        return self._public(self._session.results.runs)

    @property
    def curves(self) -> pd.DataFrame:
        return self._public(self._session.results.curves)

    @property
    def rank_agreement(self) -> pd.DataFrame:
        """Kendall's tau between the models' ranks under every two splits or conditions."""
        return model_ranks.agreement(model_ranks.ranks(self._session.results, self._metric))

    @property
    def rules(self) -> pd.DataFrame:
        """The counts of sequential rules before and after shuffling. Nothing is trained."""
        return self._public(self._rule_counter.table(self._study))

    def to_pandas(self) -> pd.DataFrame:
        """The same as ``summary``."""
        return self.summary

    def close(self) -> None:
        if "_session" in vars(self):
            self._session.stop()
        super().close()

    def __repr__(self) -> str:
        if self._chooser:
            return super().__repr__()
        return f"ShuffleExperiment: {tables.progress(self._session)['text']}. {self.conclusion}"

    def _public(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.copy() if self._planner.named else table.drop(columns="split")

    @traitlets.validate(*_DESIGN)
    def _check_design(self, proposal: Any) -> Any:
        name = proposal.trait.name
        try:
            design, _ = self._planner.plan(**self._design | {name: proposal.value})
        except DataError as error:
            raise _DesignError(str(error)) from None
        return copy.deepcopy(design[name])

    @traitlets.validate("selected_model", "selected_split")
    def _check_selection(self, proposal: Any) -> str:
        is_model = proposal.trait.name == "selected_model"
        return one_of(proposal, self._planner.models if is_model else self._planner.data)

    @property
    def _design(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _DESIGN}

    @property
    def _study(self) -> Study:
        return self._session.study

    @property
    def _ended(self) -> object:
        return len(self._session.store.outcomes), self._session.runner, self.running

    @property
    def _epochs(self) -> object:
        return {job: len(curve) for job, curve in self._session.in_flight.items()}

    @property
    def _metric(self) -> str:
        """The chosen metric's full name, or the study's first if it has no such metric."""
        metrics = self._study.metrics
        return next((name for name in metrics if name.split("@")[0] == self.metric), metrics[0])

    @property
    def _trained(self) -> list[str]:
        return [name for name, model in self._study.models.items() if not model.counts]

    @property
    def _curve_subject(self) -> tuple[str, str]:
        models = self._trained or [""]
        model = self.selected_model if self.selected_model in models else models[0]
        return self.selected_split or next(iter(self._study.arms)), model

    def _update(self, **acknowledgement: int) -> None:
        with self._lock:
            self._follow_design()
            super()._update(**acknowledgement)

    def _edit(self, changes: Payload) -> None:
        with self._lock:
            super()._edit(changes)
            self._follow_design()  # the next cell may come before the view asks to be redrawn

    def _follow_design(self) -> None:
        if not self._chooser:
            self._session.change(self._planner.plan(**self._design)[1])

    def set_state(self, sync_data: dict[str, Any]) -> None:
        with self._lock:
            super().set_state(sync_data)

    def _act(self, action: str) -> None:
        (self.start if action == "start" else self.stop)()

    def _watch(self, runner: Runner, show: Callable[[float, str], None] | None = None) -> None:
        """Keep the view up to date until the runner is done."""
        done, pause = False, _SECONDS_BETWEEN_UPDATES
        while not done:
            done, began = runner.done.wait(pause), time.thread_time()
            with suppress(Exception):  # by then it is in words in the view
                self._update()
            if show:
                status = tables.progress(self._session)
                show(status["share"], status["text"])
            pause = max(_SECONDS_BETWEEN_UPDATES, (time.thread_time() - began) / _VIEWS_SHARE)
        if runner.error:
            self._error = in_words(runner.error)
        self._draw_still()

    def _chart_makers(self) -> ChartMakers:
        results, metric = self._session.results, self._metric
        makers: ChartMakers = {"scores": partial(charts.scores, results, metric)}
        if self._trained:
            learning = partial(charts.learning, results, *self._curve_subject)
            makers |= {measure: partial(learning, measure) for measure in ("validation", "loss")}
        if len(self._study.models) > 1:
            makers["ranking"] = partial(charts.ranking, results, metric)
        return makers | {name: partial(self._rules_chart, results, name) for name in RULES}

    def _rules_chart(self, results: Results, name: str) -> Chart:
        return charts.rules(results.study, self._rule_counter.table(results.study), name)

    def _picture(self) -> tuple[str, list[str]]:
        return "scores", [self.conclusion, *self._session.results.notes]

    def _build_setup(self) -> Payload:
        return tables.setup(self._planner, self._study)

    def _build_status(self) -> Payload:
        return tables.progress(self._session)

    def _build_conclusion(self) -> Payload:
        results = self._session.results
        return {
            "metric": self._metric,
            "text": conclude(results, self._metric) * bool(results.outcomes),
            "notes": results.notes,
            "troubles": tables.troubles(results),
        }

    def _build_results(self) -> Payload:
        summary = tables.summary(self._session.results, self._metric)
        return self._figures("scores") | {"summary": summary}

    def _build_curves(self) -> Payload | None:
        if not self._trained:
            return None
        split, model = self._curve_subject
        subject = {"split": split, "model": model, "models": self._trained}
        return self._figures("validation", "loss") | subject

    def _build_ranking(self) -> Payload | None:
        if len(self._study.models) < 2:
            return None
        flips = tables.flips(self._session.results, self._metric)
        return self._figures("ranking") | {"flips": flips}

    def _build_rules(self) -> Payload:
        return self._figures(*RULES)

    def _build_runs(self) -> Payload:
        folder = self._session.store.folder
        return tables.runs(self._session.results, self._metric) | {"folder": str(folder or "")}
