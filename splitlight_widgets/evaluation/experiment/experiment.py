"""An experiment needs no view. Its design may change, and its runs start, stop and accumulate."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, Self

import pandas as pd
from tqdm import tqdm

from ...errors import DataError, quoted, require_choice, require_whole
from ...files import PathLike
from ...render.chart import Chart
from ...render.figure import Figure
from ..runner.networks import Networks
from ..runner.runner import default_workers
from ..scoring import metrics
from . import charts as experiment_charts
from . import model_ranks
from .conclusions import conclude
from .model_ranks import robustness
from .planner import Data, Design, Planner
from .rule_counts import RULES, RuleCounter
from .session import Session
from .store import Store
from .summary import FinishedRuns
from .time_left import Progress, progress

_SECONDS_TO_STOP = 10
_SECONDS_BETWEEN_LOOKS = 0.5
_VERSIONS_NAMED = 5


class Experiment:
    """An experiment trains and scores models under each condition, and concludes on ``metric``."""

    def __init__(
        self,
        data: Data | Mapping[str, Data],
        design: Design,
        folder: PathLike | None,
        workers: int | None,
        metric: str,
    ) -> None:
        if workers is not None:
            require_whole("workers", workers, least=1)
        self.metric, self._workers = metric, workers or default_workers()
        self._planner = Planner(data)
        self._design, self._study = self._planner.plan(design)
        self._store = Store(folder)
        self._session: Session | None = None
        self._networks, self._rule_counter = Networks(), RuleCounter()

    def _redesign(self, design: Design) -> None:
        """Switch to a new design. Runs that it shares with an earlier one stay finished."""
        self._design, study = self._planner.plan(design)
        if study is not self._study:
            self.stop()
            self._study, self._session = study, None

    def run(self, wait: Callable[[Session], None] | None = None) -> Self:
        """Do the unfinished runs and wait for them. An interrupt stops them."""
        session = self.start()._session
        assert session is not None
        try:
            (wait or self._wait_with_bar)(session)
        except KeyboardInterrupt:
            self.stop()
            raise
        if session.error:
            raise session.error
        return self

    def start(self) -> Self:
        """Do the unfinished runs in the background."""
        if self._session is None or not self.running:
            self._warn_of_missing_versions()
            self._session = Session(self._study, self._store, self._networks, self._workers)
        elif self._session.stopping.is_set():
            raise DataError("A model has not returned since it was stopped. Try again when it has.")
        return self

    def stop(self) -> Self:
        """Give up the runs in flight. ``start`` and ``run`` go on from the finished ones."""
        if self._session:
            self._session.stopping.set()
            self._session.done.wait(_SECONDS_TO_STOP)
        return self

    def _wait_with_bar(self, session: Session) -> None:
        with tqdm(total=1, bar_format="{percentage:3.0f}% |{bar:24}| {desc}") as bar:
            done = False
            while not done:
                done, now = session.done.wait(_SECONDS_BETWEEN_LOOKS), self._progress
                # A batch job's log gets a new line only if the text has changed.
                if now.text != bar.desc:
                    bar.n = round(now.share, 2)
                    bar.set_description_str(now.text)

    @property
    def running(self) -> bool:
        return self._session is not None and not self._session.done.is_set()

    @property
    def _progress(self) -> Progress:
        return progress(self._study, self._store.outcomes, self._session, self._workers)

    @property
    def metric(self) -> str:
        """The conclusion and the charts are about this metric, such as ``"NDCG"`` or ``"HR"``."""
        return self._metric

    @metric.setter
    def metric(self, name: str) -> None:
        require_choice("metric", name, metrics.NAMES)
        self._metric = name

    @property
    def _full_metric(self) -> str:
        """This is ``metric`` with its cutoff, or the study's first metric if it lacks that one."""
        known = self._study.metrics
        return next((name for name in known if name.split("@")[0] == self.metric), known[0])

    @property
    def _so_far(self) -> FinishedRuns:
        curves = self._session.in_flight if self._session else {}
        in_flight = {run: curve for fit, curve in curves.items() for run in fit.runs}
        return FinishedRuns(self._study, self._store.outcomes, in_flight)

    @property
    def results(self) -> pd.DataFrame:
        """This table has a row per finished run and metric: model, condition, seed and value."""
        return self._handed_out(self._so_far.values)

    @property
    def summary(self) -> pd.DataFrame:
        """This table has each metric's mean and range, and its change from the original.

        Each change comes with its 95% interval and p-value.
        """
        return self._handed_out(self._so_far.summary)

    @property
    def pairs(self) -> pd.DataFrame:
        """This table has ``model`` minus ``other`` under each split and condition.

        Each difference comes with its 95% interval and p-value.
        """
        return self._handed_out(self._so_far.pairs)

    @property
    def conclusion(self) -> str:
        """This says in words what the finished runs show."""
        return conclude(self._so_far, self._full_metric)

    @property
    def runs(self) -> pd.DataFrame:
        """This table lists each run as waiting, running, done, diverged or failed, and why."""
        return self._handed_out(self._so_far.runs)

    @property
    def curves(self) -> pd.DataFrame:
        """This table has the loss and the validation score of each epoch."""
        return self._handed_out(self._so_far.curves)

    @property
    def rank_agreement(self) -> pd.DataFrame:
        """This table has Kendall's tau between model ranks under every two splits or conditions."""
        return model_ranks.agreement(self._so_far, self._full_metric)

    @property
    def rules(self) -> pd.DataFrame:
        """This table counts sequential rules before and after shuffling. Nothing is trained."""
        return self._handed_out(self._rule_counter.table(self._study))

    @property
    def charts(self) -> Mapping[str, Chart]:
        """These are all charts by name. The curves are of the first split and trained model."""
        return {name: Chart(make()) for name, make in self._chart_makers().items()}

    def to_pandas(self) -> pd.DataFrame:
        """Return the same table as ``summary``."""
        return self.summary

    def _curve_subject(self, split: str = "", model: str = "") -> tuple[str, str]:
        """Return the split and the trained model whose curves are shown, by default the first."""
        trained = self._study.trained or [""]
        return split or next(iter(self._study.arms)), model if model in trained else trained[0]

    def _chart_makers(
        self, split: str = "", model: str = "", compared: tuple[str, ...] = ()
    ) -> dict[str, Callable[[], Figure]]:
        results, metric = self._so_far, self._full_metric
        makers: dict[str, Callable[[], Figure]] = {
            "scores": partial(experiment_charts.scores, results, metric)
        }
        if self._study.trained:
            curve = partial(experiment_charts.learning, results, *self._curve_subject(split, model))
            makers |= {measure: partial(curve, measure) for measure in ("validation", "loss")}
        if len(self._study.models) > 1:
            makers["ranking"] = partial(experiment_charts.ranking, results, metric)
        if self._study.has_protocols:
            makers["protocols"] = lambda: robustness(results, metric, compared).chart()
        return makers | {name: partial(self._rules_chart, name) for name in RULES}

    def __repr__(self) -> str:
        return f"Experiment: {self._progress.text}. {self.conclusion}"

    def _rules_chart(self, name: str) -> Figure:
        return experiment_charts.rules(self._study, self._rule_counter.table(self._study), name)

    def _handed_out(self, table: pd.DataFrame) -> pd.DataFrame:
        """Copy a table for the user, without ``split`` if there is only one unnamed split."""
        return (
            table.copy()
            if self._planner.named or len(self._study.arms) > 1
            else table.drop(columns="split")
        )

    def _warn_of_missing_versions(self) -> None:
        """Say, before any training, that a folder will not spare the next experiment its work."""
        for model in self._study.models.values():
            if model.lacks_version and self._store.folder:
                message = (
                    f"Stored runs of {model.name} are not reused, because it has no `version`. "
                    "Give it one, such as version = 1, and change that whenever the model changes."
                )
                if stored := self._store.versions_of(model.name):
                    message += (
                        f" The folder has runs of it under {quoted(stored[:_VERSIONS_NAMED])}. "
                        "To open those, use that as its version."
                    )
                warnings.warn(message, stacklevel=5)


def run_experiment(
    data: Data | Mapping[str, Data],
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
    metric: str = "NDCG",
    refit: bool = False,
    candidates: bool = True,
    tune: bool = False,
) -> Experiment:
    """Train models on the original and on shuffled or differently curated data, and wait.

    Args:
        data: A log, which is split by leave-one-out; a split; or several of either by name, as
            :func:`protocols` gives them.
        model: A baseline of :func:`evaluate`, such as ``"markov"``; ``"sasrec"``, ``"gru"`` or
            ``"bert4rec"``; a model of your own, or a list or mapping of these.
        shuffles: The tests of order, ``"history"`` and ``"ties"``; also ``"train_only"``,
            ``"inputs"`` and ``"inference"``.
        seeds: A count or a list. By default the preset's count.
        preset: ``"quick"``, ``"small"``, ``"pseudo_sequence"`` or ``"splitlight"``.
        predict: The next ``"item"``, or the ``"rating"`` of each user's last ``holdout`` events.
        curation: Also try ``"repeats"`` and ``"cold"`` items the other way than the data has them.
        settings: Changes to the preset, such as ``{"k": 20, "negatives": 100, "epochs": 30}``.
            ``k``, ``negatives`` and ``sampling`` may be lists, which takes no further fit. A
            baseline's settings go under its name: ``{"ease": {"regularization": 500}}``.
        folder: Where each finished run is kept, and found again. The runs of your own model are
            found by its name and its ``version`` attribute.
        workers: How many runs go at once. By default one per core, up to 8.
        metric: What ``conclusion``, ``rank_agreement`` and the charts are about.
        refit: After validating, train again on all that precedes the test period.
        candidates: Whether to rank among any negatives that came with a split, unless the preset or
            the settings sample their own.
        tune: Whether baselines are tuned on each split's validation, as in :func:`evaluate`. They
            keep those settings under every condition.

    >>> experiment = sl.run_experiment(sl.sample(), "markov", ["history"], seeds=3)
    >>> experiment.summary.query("metric == 'NDCG@10'")[["condition", "clear"]].values.tolist()
    [['original', False], ['history', True]]
    """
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
    return Experiment(data, design, folder, workers, metric).run()
