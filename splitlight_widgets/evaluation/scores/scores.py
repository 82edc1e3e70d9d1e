"""This module scores the user's own results on a split, and says where the scores come from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from html import escape
from operator import call
from typing import Any

import numpy as np
import pandas as pd

from ...audit.metric import Finding
from ...audit.result import as_html
from ...audit.split.future import with_futures
from ...audit.split_audit import SplitAudit, audit_split
from ...audit.waiving import Judged, waived_lines
from ...errors import require_choice
from ...models.top_items import NO_ITEM
from ...render.chart import Chart
from ...render.figure import Figure
from ...render.lazy import Lazy
from ...render.table import Table
from ...render.writing import blocks
from ...shards.threads import in_threads
from ...splits.split import Split
from ..claims.reading import Claim
from ..statistics import oriented
from . import charts as score_charts
from . import sentences as score_sentences
from . import tables as score_tables
from .checks import Checks
from .claim_review import ClaimReview
from .ladder import Ladder
from .results import RankedModels
from .slices import Slicer

_CHARTED_MODELS = 3


class Scores(Judged):
    """This holds models' scores on one split, beside baselines. Each part is computed on demand."""

    def __init__(
        self,
        split: Split,
        results: RankedModels,
        claims: Sequence[Claim] = (),
        metrics: Sequence[str] = (),
        accept: frozenset[str] = frozenset(),
    ) -> None:
        self.split, self._results, self._claims, self._metrics = split, results, claims, metrics
        self._accept = accept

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
        of_claims = self._review.raised if self._claims else {}
        return Checks(self._results, lambda: self._audit, of_claims)

    @cached_property
    def _review(self) -> ClaimReview:
        return ClaimReview(self._claims, self._results, self._ladder)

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

    @property
    def claims(self) -> pd.DataFrame:
        """This table has each claimed ``value``, with the 95% interval that the claims allow.

        ``above`` is the highest step of the ladder that it exceeds. A gap of ``sure_gap`` to a
        model like it is significant however their hits overlap.
        """
        return self._review.table.copy()

    @property
    def claim_pairs(self) -> pd.DataFrame:
        """This table judges each ``gap`` of two claims: beyond noise, within it or undecidable."""
        return self._review.pairs.copy()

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
    def _raised(self) -> tuple[Finding, ...]:
        """These are about the lists and their scores. The split's audit has findings of its own."""
        return self._checks.findings

    def rows(self, finding: str) -> pd.DataFrame:
        """Return the queries, listed items or targets behind the finding of this name."""
        if finding == "impossible_claim" or (
            finding == "sampled_candidates" and not self._results.own
        ):
            doubted = [each.model for each in self._review.raised[finding]]
            return self.claims[self.claims["model"].isin(doubted)]
        return self._checks.rows(finding, lambda: self.per_target)

    @property
    def conclusion(self) -> str:
        """This says how the best model compares with its rivals, and what drives its score."""
        return self._conclusion_on(self._results.metric)

    def _conclusion_on(self, metric: str) -> str:
        # The checks and the flags each take seconds on many lists, so they run side by side.
        in_threads(call, [lambda: self._checks.findings, lambda: self._slicer.flags])
        results, warnings = self._results, self._checks.warnings
        review = self._review.paragraph(metric) if self._claims else ""
        if review and not results.own:
            return review
        ladder = "" if results.own else self._ladder.sentence(metric)
        said = score_sentences.conclude(results, self._slicer, warnings, metric, alone=bool(ladder))
        return " ".join(filter(None, [ladder, said, review]))

    @property
    def _undermining(self) -> list[str]:
        return score_sentences.undermining(self._results, self._checks.warnings)

    @property
    def _has_settings(self) -> bool:
        return len(self.settings) > 0

    @property
    def notes(self) -> list[str]:
        """These say what was scored, among which items, and how each model's lists were read."""
        return [*self._scope_notes, *self._readings]

    @property
    def _scope_notes(self) -> list[str]:
        return score_sentences.notes(self._results)

    @property
    def _readings(self) -> list[str]:
        return score_sentences.readings(self._results)

    @property
    def _caveats(self) -> str:
        return score_sentences.caveats(self._results)

    @property
    def charts(self) -> Mapping[str, Chart]:
        """They are ``ladder``, ``results``, ``sources``, ``slices`` and ``differences``."""
        makers = self._chart_makers(self._results.metric)
        return Lazy(makers, Chart)

    @property
    def tables(self) -> Mapping[str, Table]:
        """They are ``results``, ``slices`` and ``differences``.

        There are also ``ladder``, ``settings`` and ``claims``, where there are any.
        """
        makers = self._table_makers(self._results.metric)
        return Lazy(makers, Table)

    def to_pandas(self) -> pd.DataFrame:
        """Return the same table as ``summary``."""
        return self.summary

    @property
    def _has_ladder(self) -> bool:
        return bool(self._results.built_in_baselines)

    @property
    def _target_count(self) -> int:
        return len(self._results.asked.query)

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
        caveats = self._caveats
        makers: dict[str, Callable[[], Figure]] = {
            "results": lambda: score_charts.results(results.summary, metric, results.own, caveats),
            "sources": lambda: score_charts.sources(
                sliced(self._leading(metric)), by, self._target_count
            ),
            "slices": lambda: score_charts.slices(sliced(self._leading(metric)), by),
        }

        def claims() -> pd.DataFrame | None:
            return self._review.table if self._claims else None

        if self._has_ladder:
            makers = {"ladder": lambda: self._ladder.chart(metric, claims()), **makers}
        if len(results.models) > 1:
            makers["differences"] = lambda: score_charts.differences(
                self._tested(results.pairs, metric), metric, caveats
            )
        return makers

    def _table_makers(
        self, metric: str, by: str = "flags"
    ) -> dict[str, Callable[[], blocks.TextTable]]:
        results, caveats = self._results, self._caveats

        def of_results() -> blocks.TextTable:
            found = results.summary, results.pairs, results.baselines, caveats, results.has_a_best
            return replace(score_tables.results(*found), shown=self._metrics)

        makers: dict[str, Callable[[], blocks.TextTable]] = {"results": of_results}
        if self._claims:
            makers["claims"] = self._review.text_table
        if self._has_ladder:
            makers["ladder"] = lambda: self._ladder.text_table(metric)
        makers["slices"] = lambda: score_tables.slices(
            self._slicer.scores(by, [metric], self._leading(metric)), by
        )
        makers["differences"] = lambda: score_tables.differences(
            self._tested(results.pairs, metric), metric, caveats
        )
        if self._has_settings:
            makers["settings"] = lambda: score_tables.settings(self.settings)
        return makers

    def __repr__(self) -> str:
        table = Table(self._table_makers(self._results.metric)["results"]())
        findings = (f"[{each.status}] {each.message}" for each in self.findings)
        lines = [f"Scores: {self.verdict}. {self.conclusion}", *findings]
        return "\n".join([*lines, *waived_lines(self.waived), repr(table)])

    def _repr_html_(self) -> str:
        table = Table(self._table_makers(self._results.metric)["results"]())
        words = f"<p>{escape(self.conclusion)}</p>{as_html(self.findings, self.waived)}"
        return f'<div class="tex2jax_ignore mathjax_ignore">{words}</div>{table._repr_html_()}'
