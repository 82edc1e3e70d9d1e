"""This module scores the user's own results on a split, and says where the scores come from."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, partial
from html import escape
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from ...audit.metric import Finding, Status, worst
from ...audit.result import as_html
from ...audit.split.future import with_futures
from ...audit.split_audit import SplitAudit, audit_split
from ...errors import DataError, require_choice, require_whole
from ...models.top_items import NO_ITEM
from ...render.chart import Chart
from ...render.figure import Figure
from ...render.lazy import Lazy
from ...render.table import Table
from ...render.writing import blocks
from ...splits.assignment import STAGES, Stage
from ...splits.split import Split, require_split
from ...splits.stage_queries import StageQueries
from ..runner.presets import PRESETS, seed_list
from ..scoring.metrics import accuracy_metric
from ..statistics import oriented
from . import charts as score_charts
from . import sentences as score_sentences
from . import tables as score_tables
from .checks import Checks
from .fitting import Setup
from .gathering import GivenRun, ModelScorer, WhichQueries
from .ladder import Ladder
from .results import RankedModels
from .slices import Slicer

_CHARTED_MODELS = 3


class Scores:
    """This holds models' scores on one split, beside baselines. Each part is computed on demand."""

    def __init__(self, split: Split, results: RankedModels) -> None:
        self.split, self._results = split, results

    @cached_property
    def _audit(self) -> SplitAudit:
        return audit_split(self.split, self._results.asked.stage)

    @cached_property
    def _slicer(self) -> Slicer:
        return Slicer(self._results, self._audit)

    @cached_property
    def _ladder(self) -> Ladder:
        return Ladder(self._results)

    @cached_property
    def _checks(self) -> Checks:
        return Checks(self._results, self._audit)

    @property
    def summary(self) -> pd.DataFrame:
        """This table has each model's value of each metric, with its 95% interval.

        The columns are ``model``, ``metric``, ``value``, ``ci_low`` and ``ci_high``.
        """
        return self._results.summary.copy()

    @property
    def ladder(self) -> pd.DataFrame:
        """This table has the best baseline for each kind of knowledge, as chosen on validation.

        The columns are ``step``, ``model``, ``value``, ``ci_low``, ``ci_high``, and the value with
        the ``ties_shuffled``.
        """
        return self._ladder.table(self._results.metric)

    @property
    def settings(self) -> pd.DataFrame:
        """This table has each baseline's ``setting`` and ``value``, and the values ``searched``."""
        results = self._results
        tuner = results.setup.tuner(results.lineup.candidates)
        choices = {name: tuner.choice(kind) for name, kind in results.built_in_baselines.items()}
        rows = [
            (name, setting, value, choice.searched.get(setting, ()))
            for name, choice in choices.items()
            for setting, value in choice.settings.items()
        ]
        return pd.DataFrame(rows, columns=["model", "setting", "value", "searched"], dtype=object)

    def by(self, column: Any = "flags") -> pd.DataFrame:
        """Return the summary of each ``slice``, with its ``targets`` and ``share`` of the score.

        A slice describes where a score comes from, and does not prove a cause.

        Args:
            column: ``"flags"``, for every flag and the targets with ``"no flag"``; one flag, such
                as ``"tied"``; ``"transition"``, for what train knows of the step from the input's
                last item; ``"event"``, ``"popularity"``, ``"history_length"``, ``"gap"`` or
                ``"time"``; a column of the log; a value for each target; or a Series whose index
                is named for the user, the item or the query.
        """
        return self._slicer.scores(column, self._results.accuracy)

    @property
    def pairs(self) -> pd.DataFrame:
        """This table gives ``model`` minus ``other``, with a test that is paired by user.

        ``p_adjusted`` allows for the other comparisons of your models, and decides ``clear``.
        """
        return self._results.pairs.copy()

    def pairs_by(self, column: Any = "flags") -> pd.DataFrame:
        """Return the pairs on each slice of ``by``. ``clear`` allows for the other slices too."""
        return self._results.pairs_in(self._slicer.slices(column), self._results.accuracy)

    @property
    def per_target(self) -> pd.DataFrame:
        """This table has the audit's row of each target, and its rank under each model.

        A rank beyond the top K is NaN.
        """
        ranks = {
            f"rank_{model}" + (f"_{number}" if len(runs) > 1 else ""): run
            for model, runs in self._results.ranks.items()
            for number, run in enumerate(np.where(np.isinf(runs), np.nan, runs))
        }
        return with_futures(self._audit._survey, self._slicer.targets).assign(**ranks)

    def lists(self, model: str, run: int = 0) -> pd.DataFrame:
        """Return a model's lists as they were scored.

        The columns are ``query_id``, ``user_id``, ``item_id`` and ``rank``.
        """
        require_choice("model", model, self._results.models)
        runs, asked = self._results.models[model].runs, self._results.asked
        require_choice("run", run, range(len(runs)))
        query, place = np.nonzero(runs[run].items != NO_ITEM)
        items = runs[run].item_ids[runs[run].items[query, place]]
        ids = {"query_id": asked.ids[query], "user_id": asked.user_ids[query], "item_id": items}
        return pd.DataFrame({**ids, "rank": place + 1})

    @property
    def findings(self) -> tuple[Finding, ...]:
        """These say what is wrong with the lists or their scores, with warnings first.

        The split's audit has findings of its own.
        """
        return self._checks.findings

    @property
    def verdict(self) -> Status:
        """This is the worst status among the findings."""
        return worst(finding.status for finding in self.findings)

    def rows(self, finding: str) -> pd.DataFrame:
        """Return the queries, listed items or targets behind the finding of this name."""
        return self._checks.rows(finding, lambda: self.per_target)

    @property
    def conclusion(self) -> str:
        """This says how the best model compares with its rivals, and what drives its score."""
        return self._conclusion_on(self._results.metric)

    def _conclusion_on(self, metric: str) -> str:
        said = score_sentences.conclude(self._results, self._slicer, self._checks.warnings, metric)
        return said if self._results.own else f"{self._ladder.sentence(metric)} {said}".strip()

    @property
    def notes(self) -> list[str]:
        """These say what was scored, among which items, and how each model's lists were read."""
        return [*score_sentences.notes(self._results), *score_sentences.readings(self._results)]

    @property
    def charts(self) -> Mapping[str, Chart]:
        """They are ``ladder``, ``results``, ``sources``, ``slices`` and ``differences``."""
        makers = self._chart_makers(self._results.metric)
        return Lazy(makers, Chart)

    @property
    def tables(self) -> Mapping[str, Table]:
        """The tables are named ``results``, ``ladder``, ``slices`` and ``differences``."""
        makers = self._table_makers(self._results.metric)
        return Lazy(makers, Table)

    def to_pandas(self) -> pd.DataFrame:
        """Return the same table as ``summary``."""
        return self.summary

    @property
    def _has_ladder(self) -> bool:
        return bool(self._results.built_in_baselines)

    def _leading(self, metric: str) -> list[str]:
        """Name the best models and the best baseline, as a chart of slices has room for few."""
        results = self._results
        own, baselines = (
            sorted(names, key=lambda name: -results.value(name, metric))
            for names in (results.own, results.baselines)
        )
        return [*own[:_CHARTED_MODELS], *baselines[: 1 if own else _CHARTED_MODELS]]

    def _tested(self, pairs: pd.DataFrame, metric: str) -> pd.DataFrame:
        """Leave out the pairs of two baselines, which would crowd a view.

        If there are only baselines, the pairs of the best one are kept.
        """
        wanted = self._results.own or self._leading(metric)[:1]
        both = pairs if self._results.own else oriented(pairs)
        return both[both["model"].isin(wanted)]

    def _chart_makers(self, metric: str, by: str = "flags") -> dict[str, Callable[[], Figure]]:
        results, sliced = self._results, partial(self._slicer.scores, by, [metric])
        targets, caveats = len(results.asked.query), score_sentences.caveats(results)
        makers: dict[str, Callable[[], Figure]] = {
            "results": lambda: score_charts.results(results.summary, metric, results.own, caveats),
            "sources": lambda: score_charts.sources(sliced(self._leading(metric)), by, targets),
            "slices": lambda: score_charts.slices(sliced(self._leading(metric)), by),
        }
        if self._has_ladder:
            makers = {"ladder": lambda: self._ladder.chart(metric), **makers}
        if len(results.models) > 1:
            makers["differences"] = lambda: score_charts.differences(
                self._tested(results.pairs, metric), metric, caveats
            )
        return makers

    def _table_makers(
        self, metric: str, by: str = "flags"
    ) -> dict[str, Callable[[], blocks.TextTable]]:
        results, caveats = self._results, score_sentences.caveats(self._results)
        ladder = {"ladder": lambda: self._ladder.text_table(metric)} if self._has_ladder else {}
        return {
            "results": lambda: score_tables.results(
                results.summary, results.pairs, results.baselines, caveats, results.has_a_best
            ),
            **ladder,
            "slices": lambda: score_tables.slices(
                self._slicer.scores(by, [metric], self._leading(metric)), by
            ),
            "differences": lambda: score_tables.differences(
                self._tested(results.pairs, metric), metric, caveats
            ),
        }

    def __repr__(self) -> str:
        table = Table(self._table_makers(self._results.metric)["results"]())
        findings = (f"[{each.status}] {each.message}" for each in self.findings)
        return "\n".join([f"Scores: {self.verdict}. {self.conclusion}", *findings, repr(table)])

    def _repr_html_(self) -> str:
        table = Table(self._table_makers(self._results.metric)["results"]())
        words = f"<p>{escape(self.conclusion)}</p>{as_html(self.findings)}"
        return f'<div class="tex2jax_ignore mathjax_ignore">{words}</div>{table._repr_html_()}'


class Evaluator:
    """An evaluator scores one set of models after another on a split, and fits baselines once."""

    def __init__(
        self,
        split: Split,
        k: int | Iterable[int] = 10,
        stage: Stage = "test",
        metric: str = "NDCG",
        seeds: int | Iterable[int] = 1,
        preset: str = "quick",
        settings: Mapping[str, Any] | None = None,
        refit: bool | None = None,
        workers: int | None = None,
    ) -> None:
        require_split(split)
        require_choice("stage", stage, STAGES)
        require_choice("preset", preset, PRESETS)
        require_choice("refit", refit, (None, True, False) if stage == "test" else (None, False))
        listed = [k] if isinstance(k, Integral | str) or not isinstance(k, Iterable) else list(k)
        for each in listed or [None]:
            require_whole("k", each, least=1)
        self._cutoffs = sorted({int(each) for each in listed})
        self._split, self._metric = split, accuracy_metric(metric, self._cutoffs)
        asked = StageQueries(split._assignment, stage)
        if not len(asked):
            raise DataError(f"The split has no {stage} targets, so there is nothing to score.")
        if "k" in (settings or ()):
            raise DataError("The cutoff is no setting here. Pass it as k=.")
        how = seed_list(seeds), PRESETS[preset], settings or {}, workers, self._metric
        self._gatherer = ModelScorer(Setup(asked, self._cutoffs[-1], *how), self._cutoffs[0], refit)

    def join(self, lists: Any) -> GivenRun:
        """Join one run's lists to the queries. ``score`` takes the result as it takes lists."""
        return self._gatherer.read(lists)

    def score(
        self,
        models: Any,
        baselines: Iterable[str] | None = None,
        candidates: bool | None = None,
        queries: WhichQueries = "all",
        tune: bool = True,
        is_preview: bool = False,
    ) -> Scores:
        """Score some models. A preview leaves out the baselines that take more than a moment."""
        lineup = self._gatherer.gather(models, baselines, candidates, queries, tune, is_preview)
        return Scores(self._split, RankedModels(lineup, self._cutoffs, self._metric))


def evaluate(
    split: Split,
    models: Any = None,
    *,
    baselines: Iterable[str] | None = None,
    k: int | Iterable[int] = 10,
    stage: Stage = "test",
    metric: str = "NDCG",
    candidates: bool | None = None,
    queries: WhichQueries = "all",
    seeds: int | Iterable[int] = 1,
    preset: str = "quick",
    settings: Mapping[str, Any] | None = None,
    refit: bool | None = None,
    workers: int | None = None,
    tune: bool = True,
) -> Scores:
    """Score recommendations for ``split.queries()``, beside baselines, and audit the scores.

    Args:
        models: By name: lists as :func:`read_lists` takes or gives them, or several runs of them;
            the name of a built-in model; or a model with ``fit`` and ``score``.
        baselines: By default all that suit the size of the data, of ``"popularity"``,
            ``"recent_popularity"``, ``"own_history"``, ``"markov"``, ``"itemknn"``, ``"ease"``,
            ``"ials"``, ``"last_item_rules"`` and ``"sequential_rules"``.
        tune: Whether the baselines' settings are searched on validation, which is held out of
            train if the split has none. Those in ``settings={"ease": {...}}`` stay as given.
        k: One cutoff, or several.
        metric: What the conclusion is about, such as ``"Recall"`` or ``"Recall@20"``.
        candidates: Whether to rank among the negatives that came with the split, or else among
            those in a model's own lists. By default if some lists keep to the split's.
        queries: ``"all"``, where a missing list scores 0; or ``"answered"``, which compares every
            model on the queries that all have a list for.
        seeds, preset, settings, workers: For the models that are trained here, as in
            :func:`run_experiment`.
        refit: Those models and the baselines also learn from the validation period. By default
            they do if some lists show that their model did.

    >>> split = sl.leave_one_out(sl.sample())
    >>> mine = {row.query_id: row.history[::-1][:10] for row in split.queries().itertuples()}
    >>> scores = sl.evaluate(split, {"mine": mine}, baselines=["markov"])
    >>> scores.pairs.query("metric == 'NDCG@10'")[["model", "other", "clear"]].values.tolist()
    [['mine', 'markov', True]]
    """
    evaluator = Evaluator(split, k, stage, metric, seeds, preset, settings, refit, workers)
    return evaluator.score(models, baselines, candidates, queries, tune)
