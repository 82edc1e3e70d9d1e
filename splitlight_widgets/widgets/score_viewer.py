"""This module defines ScoreViewer, whose view is ``js/src/score_viewer/score-viewer.tsx``."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import traitlets

from ..arrays import Mask
from ..errors import DataError, require_choice
from ..evaluation.by_split.scores_by_split import ScoresBySplit
from ..evaluation.claims.reading import claims_in_text
from ..evaluation.lists.choices import KEYWORDS
from ..evaluation.scores import charts as score_charts
from ..evaluation.scores import tables as score_tables
from ..evaluation.scores.checks import LABELS
from ..evaluation.scores.evaluator import Evaluator
from ..evaluation.scores.scores import Scores
from ..render.table import as_shown, only
from ..render.writing import blocks
from ..splits.split import Split
from ..splits.splitters.per_user import leave_one_out
from . import query_view
from .chooser import Chosen
from .list_files import ListFiles
from .shared import payloads
from .shared.audit_widget import AuditWidget, Say, any_large
from .shared.lazy import ChartMakers, TableMakers
from .shared.payloads import Payload
from .shared.traits import FromData, choice, one_of, panel
from .split_tables import PAGE_ROWS, page_table
from .tuning import BackgroundTuning

_SCORED = (
    "selected_split",
    "files",
    "readings",
    "queries",
    "tune",
    "_tuned",
    "claimed",
    "negatives",
)


class ScoreViewer(AuditWidget):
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
    _splits = FromData[dict[str, Split]]()

    tab = choice("results", "splits", "slices", "differences", "rows", "query")
    metric = traitlets.Unicode().tag(sync=True)
    by = traitlets.Unicode("flags").tag(sync=True)
    slice = traitlets.Unicode().tag(sync=True)
    finding = traitlets.Unicode().tag(sync=True)
    page = traitlets.CInt(1, min=1).tag(sync=True)
    query = traitlets.CUnicode().tag(sync=True)
    selected_split = traitlets.Unicode().tag(sync=True)
    files: Any = traitlets.List(traitlets.CUnicode()).tag(sync=True)
    readings: Any = traitlets.Dict(traitlets.Dict()).tag(sync=True)
    queries = choice("all", "answered")
    tune = traitlets.Bool(True).tag(sync=True)
    claimed = traitlets.Unicode().tag(sync=True)
    negatives = traitlets.CInt(None, allow_none=True, min=10).tag(sync=True)
    metrics: Any = traitlets.List(traitlets.Unicode()).tag(sync=True)

    _tuning_panel = traitlets.Unicode("null").tag(sync=True)
    _files_panel = panel("the files", *_SCORED)
    _setup_panel = panel("the scores", *_SCORED, "by")
    _conclusion_panel = panel("the conclusion", *_SCORED, "metric")
    _results_panel = panel("the results", *_SCORED, "metric")
    _splits_panel = panel("all splits", "metric", "metrics")
    _slices_panel = panel("the slices", *_SCORED, "metric", "by")
    _differences_panel = panel("the differences", *_SCORED, "metric", "by", "slice")
    _rows_panel = panel("the rows", *_SCORED, "metric", "by", "slice", "finding", "page")
    _query_panel = panel("the query", *_SCORED, "metric", "query")

    def __init__(
        self,
        scores: Scores | ScoresBySplit | Split | Mapping[str, Split] | None = None,
        **controls: Any,
    ) -> None:
        self._several = scores if isinstance(scores, ScoresBySplit) else None
        self._finished = scores if isinstance(scores, Scores) else None
        self._evaluators: dict[Split, Evaluator] = {}
        self._latest: tuple[tuple[object, ...], Scores] | None = None
        self._tuned: frozenset[object] = frozenset()
        self._tuning = BackgroundTuning(self._send_tuning)
        self._is_seen = False  # Nothing is tuned in the background until a view is drawn.
        self._files = ListFiles(Path.cwd())
        self._offered: list[str] = []
        self._known_files: list[str] = []  # These stay in the list if they are renamed or deleted.
        super().__init__(scores, controls)

    @staticmethod
    def _data_of(chosen: Chosen) -> Any:
        return chosen.splits or {"leave-one-out": leave_one_out(chosen.log)}

    def _take(self, data: Any, controls: Payload, say: Say) -> Payload:
        split = data.split if isinstance(data, Scores) else data
        if self._several:
            split = {name: self._several[name].split for name in self._several}
            shown = self._several._table_makers(self._several._metric)["results"]().shown
            controls = {"tab": "splits", "metrics": list(shown)} | controls
        splits = {split._assignment.log.name: split} if isinstance(split, Split) else split
        if not isinstance(splits, Mapping) or not splits:
            raise DataError("Pass what sl.evaluate(split, {'name': lists}) gives, or a split.")
        self._splits = {str(name): each for name, each in splits.items()}
        self._evaluators = {each: Evaluator(each) for each in splits.values() if not self._given}
        self._is_large = any_large(each._assignment.log for each in splits.values())
        metric = self._given._results.metric if self._given else "NDCG@10"
        return {"selected_split": next(iter(self._splits)), "metric": metric} | controls

    def _empty_tabs(self) -> set[str]:
        return set() if self._several else {"splits"}

    @property
    def _given(self) -> Scores | None:
        """Return the finished scores of the selected split, if the viewer was given such."""
        if self._several is None:
            return self._finished
        return self._several[self.selected_split or next(iter(self._several))]

    @property
    def scores(self) -> Any:
        """Return the scores that the view shows, once the baselines are tuned.

        The files are scored again if they have changed.
        """
        self._settle()
        return self._several or self._shown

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

    @property
    def _shown(self) -> Scores:
        """Return the scores so far. Until tuning has ended, those are of quick, fixed baselines."""
        if self._given:
            return self._given
        state = self._state, self._is_tuned, self.tune
        if self._latest is None or self._latest[0] != state:
            if self.comm:
                self._progress = "Scoring the lists and the baselines"
            is_preview = self.tune and not self._is_tuned
            self._latest = state, self._scoring(self._is_tuned, is_preview)()
        return self._latest[1]

    @property
    def _is_tuned(self) -> bool:
        return bool(self.tune and self._subject in self._tuned)

    @property
    def _subject(self) -> object:
        """Return what the baselines are tuned for."""
        return self._evaluator, self.negatives

    def _scoring(self, tune: bool, is_preview: bool = False) -> Callable[[], Scores]:
        """Return a function that scores the files as they are now, in whichever thread."""
        models = self._files.models(self._evaluator, self.files, self.readings)
        how = self.queries, tune, self.negatives, claims_in_text(self.claimed), is_preview
        return partial(self._evaluator.score, models, None, None, *how)

    def _tuning_work(self) -> Callable[[], None]:
        subject, score = self._subject, self._scoring(tune=True)

        def work() -> None:
            score().ladder  # noqa: B018 - its fits are kept, so that the view need not wait
            self._tuned |= {subject}
            self._update()

        return work

    def _settle(self) -> None:
        if not self._given and self.tune and not self._is_tuned:
            self._tuning.stop()
            self._tuning_work()()

    def _refresh(self, changes: Payload, say: Callable[[str, float], None], all_tabs: bool) -> None:
        """Go back to the scores' own metric if the chosen one has gone with a pasted table."""
        if self.metric not in self._shown._results.accuracy:
            self._edit({"metric": self._shown._results.metric})
        super()._refresh(changes, say, all_tabs)

    def _update(self, all_tabs: bool = False, **acknowledgement: int) -> None:
        super()._update(all_tabs, **acknowledgement)
        if self._given or self._chooser:
            return
        if self._is_seen and self.tune and not self._is_tuned:
            self._tuning.start(self._subject, self._tuning_work())
        else:
            self._tuning.stop()
        self._send_tuning()

    def _send_tuning(self) -> None:
        if self.comm:
            state = {"text": self._tuning.text, "running": self._tuning.running}
            self._tuning_panel = self._as_json(state)

    def close(self) -> None:
        self._tuning.stop()
        super().close()

    def to_pandas(self) -> pd.DataFrame:
        """Return the summary table of the scores, which is ``scores.summary``."""
        summary: pd.DataFrame = self.scores.summary
        return summary

    @property
    def _evaluator(self) -> Evaluator:
        split = self._splits.get(self.selected_split) or next(iter(self._splits.values()))
        return self._evaluators[split]

    @property
    def _state(self) -> object:
        """Return everything that the files' scores depend on, to tell when they are outdated."""
        stamps = [(file, self._files.stamp(file, self.readings)) for file in self.files]
        return self._evaluator, stamps, self.queries, self.claimed, self.negatives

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

    @traitlets.validate("files", "readings", "queries")
    def _usable_files(self, proposal: Any) -> Any:
        """Validate the controls that choose the files of lists and say how to read and score them.

        A file that cannot be read is no error here, since the view shows what is needed to read it.
        """
        name = proposal.trait.name
        if self._given and proposal.value not in ([], {}, "all"):
            raise traitlets.TraitError(
                f"{name}= needs a viewer of a split, not of finished scores."
            )
        try:
            for file in proposal.value if name != "queries" else ():
                if file not in self._known_files:
                    self._files.require(file)
                for keyword in proposal.value[file] if name == "readings" else ():
                    require_choice("readings", keyword, KEYWORDS)
        except DataError as error:
            raise traitlets.TraitError(str(error)) from None
        return proposal.value

    @traitlets.validate("claimed", "negatives", "metrics")
    def _usable_claims(self, proposal: Any) -> Any:
        """Validate a pasted table, the sampling that it is set beside, and a table's metrics."""
        name, value = proposal.trait.name, proposal.value
        try:
            if name == "metrics":
                for metric in value:
                    require_choice(name, metric, self._shown._results.summary["metric"].unique())
            elif value and self._given:
                raise DataError(f"{name}= needs a viewer of a split. Pass it to evaluate instead.")
            elif value and name == "claimed":
                claims_in_text(value)
        except DataError as error:
            raise traitlets.TraitError(str(error)) from None
        return value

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

    def _build_files(self) -> Payload | None:
        if self._given:
            return None
        self._offered, self._known_files = self._files.offered(), list(self.files)
        runs = self._files.models(self._evaluator, self.files, self.readings).values()
        return {
            "splits": list(self._splits),
            "offered": self._offered,
            "files": [self._files.payload(self._evaluator, f, self.readings) for f in self.files],
            "some": self.queries != "all" or not all(run.answers.answered.all() for run in runs),
        }

    def _act(self, action: str, about: Payload) -> None:
        """Begin tuning, or update the view if a file has appeared, vanished or changed.

        The view asks for the latter when the user turns to the list of files.
        """
        is_outdated = self._latest is not None and self._latest[0][0] != self._state
        if action == "tune":
            self._is_seen = True
            self._update()
        elif is_outdated or self._files.offered() != self._offered:
            self._built = {} if is_outdated else {**self._built, "files": ([], 0.0)}
            self._update()

    def _build_results(self) -> Payload:
        scores = self._shown
        ladder = scores._ladder.sentence(self.metric) if scores._results.own else ""
        is_judged = scores._results.own or (scores._claims and scores.findings)
        verdict = payloads.judgement("", scores.findings, {}) if is_judged else None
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
            "verdict": payloads.judgement("", self._several.findings, {}),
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
