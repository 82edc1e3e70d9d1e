"""This module defines ScoreViewer, whose view is ``js/src/score_viewer/score-viewer.tsx``."""

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import pandas as pd
import traitlets

from ..arrays import Mask
from ..errors import DataError
from ..evaluation.by_split.scores_by_split import ScoresBySplit
from ..evaluation.scores import charts as score_charts
from ..evaluation.scores import tables as score_tables
from ..evaluation.scores.checks import LABELS
from ..evaluation.scores.scores import Scores
from ..render.table import as_shown, only
from ..render.writing import blocks
from . import query_view
from .scoring_widget import SCORED, ScoringWidget
from .shared import payloads
from .shared.lazy import ChartMakers, TableMakers
from .shared.payloads import Payload
from .shared.traits import choice, one_of, panel
from .split_tables import PAGE_ROWS, page_table


class ScoreViewer(ScoringWidget):
    """This widget shows models' scores beside baselines, where they come from, and their faults.

    Args:
        scores: What :func:`evaluate` gives. Given a split, or several by name, the view offers
            the files of lists under the working folder; given nothing, it asks for a split first.
        controls: First values for ``tab``, ``metric``, ``by``, ``slice``, ``finding``, ``page``,
            ``query``, ``selected_split``, ``files``, ``readings``, ``queries``, ``tune``,
            ``claimed``, ``negatives``, ``metrics`` and ``still``.
    """

    _kind = "scores"
    _costly_tabs = frozenset({"slices", "differences", "rows", "query"})

    tab = choice("results", "splits", "slices", "differences", "rows", "query")
    by = traitlets.Unicode("flags").tag(sync=True)
    slice = traitlets.Unicode().tag(sync=True)
    finding = traitlets.Unicode().tag(sync=True)
    page = traitlets.CInt(1, min=1).tag(sync=True)
    query = traitlets.CUnicode().tag(sync=True)

    _setup_panel = panel("the scores", *SCORED, "by")
    _conclusion_panel = panel("the conclusion", *SCORED, "metric")
    _results_panel = panel("the results", *SCORED, "metric")
    _splits_panel = panel("all splits", "metric", "metrics")
    _slices_panel = panel("the slices", *SCORED, "metric", "by")
    _differences_panel = panel("the differences", *SCORED, "metric", "by", "slice")
    _rows_panel = panel("the rows", *SCORED, "metric", "by", "slice", "finding", "page")
    _query_panel = panel("the query", *SCORED, "metric", "query")

    def _empty_tabs(self) -> set[str]:
        return set() if self._several else {"splits"}

    @property
    def rows(self) -> pd.DataFrame:
        """Return the rows behind ``finding``, or else the targets of ``slice``, or all targets."""
        self._settle()
        return self._rows_of(self._shown)

    def _rows_of(self, scores: Scores) -> pd.DataFrame:
        if self.finding:
            return scores.rows(self.finding)
        targets, chosen = scores.per_target, self._slices.get(self.slice)
        return targets if chosen is None else targets[chosen]

    def to_pandas(self) -> pd.DataFrame:
        """Return the summary table of the scores, which is ``scores.summary``."""
        summary: pd.DataFrame = self.scores.summary
        return summary

    @property
    def _slices(self) -> dict[str, Mask]:
        """Return a mask over the targets for each slice of the chosen division, by its label."""
        divided = self._shown._slicer.divide(self._by)
        return {score_charts.slice_label(self._by, label): rows for label, rows in divided.items()}

    @property
    def _by(self) -> str:
        """Return what the targets are sliced by, which is "flags" if ``by`` is not on offer.

        A newly selected split may lack what the previous one was sliced by.
        """
        return self.by if self._given or self.by in self._shown._slicer.offered else "flags"

    @traitlets.validate("metric", "selected_split", "finding", "slice", "by", "query")
    def _usable(self, proposal: Any) -> Any:
        """Validate the controls whose options depend on the splits or the scores."""
        try:
            match proposal.trait.name:
                case "selected_split":
                    one_of(proposal, self._splits)
                case "metric":
                    one_of(proposal, self._shown._results.accuracy)
                case "by":
                    self._shown._slicer.divide(proposal.value)
                case "finding" if proposal.value:
                    one_of(proposal, LABELS)
                case "slice" if proposal.value:
                    one_of(proposal, self._slices)
                case "query" if proposal.value:
                    query_view.number_of(self._shown._results.asked, proposal.value)
        except DataError as error:
            raise traitlets.TraitError(str(error)) from None
        return proposal.value

    def _chart_makers(self) -> ChartMakers:
        makers = self._shown._chart_makers(self.metric, self._by)
        if "differences" in makers and (sliced := self._sliced_pairs()) is not None:
            subject = self._on_the_slice
            makers["differences"] = lambda: score_charts.differences(sliced(), self.metric, subject)
        return makers | self._of_all_splits(ScoresBySplit._chart_makers)

    def _table_makers(self) -> TableMakers:
        makers = self._shown._table_makers(self.metric, self._by)
        makers["results"] = partial(self._at_the_chosen_k, makers["results"])
        if (sliced := self._sliced_pairs()) is not None:
            subject = self._on_the_slice
            makers["differences"] = lambda: score_tables.differences(sliced(), self.metric, subject)
        if self._several:
            makers["split_results"] = makers["results"]
            makers |= self._of_all_splits(ScoresBySplit._table_makers)
            main = makers["results"]
            makers["results"] = lambda: replace(main(), shown=self.metrics or [self.metric])
        return makers

    def _of_all_splits(self, makers: Callable[[ScoresBySplit, str], dict[str, Any]]) -> Payload:
        """Return the charts or tables of all splits, whose differences are named "protocols"."""
        found = makers(self._several, self.metric) if self._several else {}
        return {"protocols" if name == "differences" else name: found[name] for name in found}

    @property
    def _on_the_slice(self) -> str:
        """Return the words on the chosen slice and the caveats, for a subtitle or caption."""
        return f"On the slice “{self.slice}”. {self._shown._caveats}".strip()

    def _sliced_pairs(self) -> Any:
        """Return a function that compares pairs of models on the chosen slice, if there is one."""
        scores = self._shown

        def pairs() -> pd.DataFrame:
            found = scores._results.pairs_in(scores._slicer.slices(self._by), [self.metric])
            labels = found["slice"].map(lambda each: score_charts.slice_label(self._by, each))
            return scores._tested(found[labels == self.slice], self.metric)

        return pairs if self.slice and self.slice in self._slices else None

    def _charts_of_tab(self) -> list[str]:
        return {"slices": ["sources"], "results": ["ladder"], "splits": ["protocols"]}.get(
            self.tab, [self.tab]
        )

    def _picture(self) -> tuple[str, list[str]]:
        if self._several and self.tab == "splits":
            return "results", [self._several._conclusion_on(self.metric)]
        findings = (f"• {each.message}" for each in self._shown.findings[:3])
        return "results", [self._shown._conclusion_on(self.metric), *findings]

    def _table(self, name: str) -> Payload:
        return asdict(as_shown(self._table_makers()[name]()))

    def _tables(self, *names: str) -> Payload:
        makers = self._table_makers()
        return {name: asdict(as_shown(makers[name]())) for name in names if name in makers}

    def _build_setup(self) -> Payload:
        scores = self._shown
        ways = dict.fromkeys([*scores._slicer.offered, self._by])
        return {
            "metrics": scores._results.accuracy,
            "ways": [[by, score_charts.by_label(by)] for by in ways],
            "has_files": not self._given,
            "splits": list(self._several or ()),
        }

    def _build_conclusion(self) -> Payload:
        return {
            "text": self._shown._conclusion_on(self.metric),
            "notes": self._shown._scope_notes,
            "readings": self._shown._readings if self._given else [],  # Each file shows its own.
        }

    def _build_results(self) -> Payload:
        scores = self._shown
        ladder = scores._ladder.sentence(self.metric) if scores._results.own else ""
        is_judged = scores._results.own or (scores._claims and scores._raised)
        verdict = payloads.judgement("", scores.findings, {}, scores.waived) if is_judged else None
        return {
            "verdict": verdict,
            "table": self._table("split_results" if self._several else "results"),
            "more": self._tables("claims", "settings"),
            "ladder": ladder,
            **self._figures("ladder", "results"),
        }

    def _at_the_chosen_k(self, make: Callable[[], blocks.TextTable]) -> blocks.TextTable:
        """Keep the results at the K of the chosen metric, without columns that repeat others."""
        table, asked, k = make(), self._shown._results.asked, self.metric.partition("@")[2]
        shown = [name for name in table.header if name.endswith(f"@{k}")]
        if len(asked) == len(asked.query):
            shown = [name for name in shown if not name.startswith(("Recall", "MAP"))]
            equal = "With one target a query, Recall equals HR, and MAP equals MRR."
            table = replace(table, caption=f"{table.caption} {equal}".strip())
        return only(table, table.shown or shown)

    def _build_splits(self) -> Payload:
        assert self._several is not None
        return {
            "text": self._several._conclusion_on(self.metric),
            "notes": self._several._remarks,
            "verdict": payloads.judgement("", self._several.findings, {}, self._several.waived),
            "offered": self._shown._results.summary["metric"].unique().tolist(),
            "shown": self._tables("results", "folds", "protocols", "model_age"),
            **self._figures("protocols", "model_age"),
        }

    def _build_slices(self) -> Payload:
        return {"table": self._table("slices"), **self._figures("sources", "slices")}

    def _build_differences(self) -> Payload:
        table = self._table("differences")
        return {"slices": list(self._slices), "table": table, **self._figures("differences")}

    def _build_rows(self) -> Payload:
        rows, findings = self._rows_of(self._shown), self._shown.findings
        pages = max(1, -(-len(rows) // PAGE_ROWS))
        start = (min(self.page, pages) - 1) * PAGE_ROWS
        part = rows.iloc[start : start + PAGE_ROWS]
        table = page_table(part)
        if "change_chance" in part:
            table = query_view.with_ranks(table, part, self._shown._leading(self.metric))
        names = dict.fromkeys([*(each.name for each in findings), *filter(None, [self.finding])])
        return {
            "slices": list(self._slices),
            "findings": [[name, LABELS[name]] for name in names],
            "message": next((each.message for each in findings if each.name == self.finding), ""),
            "queries": part["query_id"].astype(str).tolist() if "query_id" in part else [],
            "count": len(rows),
            "page": min(self.page, pages),
            "pages": pages,
            "table": table,
        }

    def _build_query(self) -> Payload:
        return query_view.payload(self._shown, self.query, self._shown._leading(self.metric))
