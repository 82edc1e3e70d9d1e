"""This module defines SplitComparer, whose view is ``js/src/comparer/comparer.tsx``."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import Any

import pandas as pd
import traitlets

from ..audit.charts import cutoff_charts
from ..audit.comparison import Comparison
from ..audit.metric import Question
from ..audit.result import UNTIMED, side_by_side
from ..audit.split.questions.cold import COLD
from ..audit.split.questions.integrity import INTEGRITY
from ..audit.split.questions.leakage import LEAKAGE
from ..audit.split.questions.negatives import NEGATIVES
from ..audit.split.questions.next_ids import NEXT_IDS
from ..audit.split.questions.shift import SHIFT, SHIFTS
from ..audit.split.questions.targets import TARGET_TIES
from ..audit.split.questions.together import TOGETHER
from ..audit.split.reference import REFERENCES
from ..audit.split_audit import SplitAudit
from ..audit.thresholds import Thresholds, resolve_limits
from ..errors import DataError
from ..log.interactions import Interactions
from ..reading.read import LogLike
from ..splits import designs as by_hand
from ..splits.assignment import STAGES
from ..splits.split import Split
from . import split_charts, split_tables
from .offenders import Offenders
from .shared import payloads
from .shared.advising import AdvisingWidget
from .shared.audit_widget import Say, any_large
from .shared.lazy import ChartMakers, TableMakers, as_tables
from .shared.notebook_code import NotebookCode
from .shared.payloads import Payload
from .shared.traits import FromData, choice, one_of, panel

_AUDITED = ("designs", "stage", "reference")
_WHILE_DESIGNING = (
    *("leaked_target_share", "cold_item_target_share", "cold_user_share", "tied_target_share"),
    *("successive_gap_ks", "target_users", "targets", "target_timeframe_share"),
)
_WHILE_DESIGNING_UNTIMED = (
    *("cold_item_target_share", "cold_user_share", "seen_target_share", "next_id_target_share"),
    *("target_users", "targets"),
)
_OF_GROUPS = ("split_basket_share", "split_session_share", "mixed_target_types")


class SplitComparer(AdvisingWidget):
    """This widget grades splits side by side. Given a log, it lets you design them by hand.

    Args:
        splits: A split, several by name, or a log. Without any, the view offers a file chooser.
        thresholds: As for :func:`profile`.
        controls: First values for ``tab``, ``stage``, ``reference``, ``designs``,
            ``selected_split``, ``statistics``, ``relative``, ``cold_by``, ``shift``, ``finding``,
            ``page`` and ``still``.
    """

    _kind = "comparer"
    _comparison = FromData[Comparison]()

    tab = choice(
        *("summary", "design", "subsets", "leakage", "cold", "shift"),
        *("ties", "integrity", "impact", "ledger", "rows"),
    )
    stage = choice(*STAGES)
    reference = choice(*REFERENCES)
    designs = traitlets.List(traitlets.Dict()).tag(sync=True)
    selected_split = traitlets.Unicode().tag(sync=True)
    statistics = choice("core", "temporal", "ranges")
    relative = traitlets.Bool(False).tag(sync=True)
    cold_by = choice("target", "entity")
    shift = choice(*SHIFTS)
    finding = traitlets.Unicode().tag(sync=True)
    page = traitlets.CInt(1, min=1).tag(sync=True)

    _names_panel = panel("the splits", "designs", "selected_split")
    _overview_panel = panel("the overview")
    _sweep_panel = panel("every cutoff", "_swept", "_swept_log")
    _cutoffs_panel = panel("the cutoffs", "designs")
    _design_panel = panel("the designs", *_AUDITED)
    _summary_panel = panel("the metrics", *_AUDITED)
    _subsets_panel = panel("the subsets", "designs", "reference", "_wants_temporal")
    _leakage_panel = panel("leakage", "designs", "stage")
    _cold_panel = panel("cold start", "designs", "stage")
    _shift_panel = panel("shift", *_AUDITED)
    _ties_panel = panel("ties", "designs", "stage")
    _integrity_panel = panel("integrity", "designs", "stage")
    _ledger_panel = panel("the ledger", "designs")
    _rows_panel = panel("the rows", *_AUDITED, "selected_split", "finding", "page")

    def __init__(
        self,
        splits: Split | Mapping[str, Split] | LogLike | None = None,
        *,
        thresholds: Thresholds | None = None,
        **controls: Any,
    ) -> None:
        resolve_limits(thresholds)  # This refuses wrong thresholds even while there is no data.
        self._thresholds = thresholds
        super().__init__(splits, controls)

    def _take(self, data: Any, controls: Payload, say: Say) -> Payload:
        say("Reading and splitting the log")
        self._comparison = Comparison(data, self._thresholds)
        taken = {self._log.name: self._log} if self._log is not None else self._comparison.splits
        self._code = NotebookCode(data, taken)
        if self._log is None:
            self._is_large = any_large(split._assignment.log for split in self.splits.values())
            return {"shift": self._shifts[0]} | controls
        self._is_large = any_large([self._log])
        first = {"designs": by_hand.first_designs(self._log), "shift": self._shifts[0]}
        return first | {"tab": "design"} | controls

    @property
    def _log(self) -> Interactions | None:
        """Return the log that splits are designed on, or ``None`` if finished splits were given."""
        return self._comparison.log

    @cached_property
    def _splitters(self) -> Payload:
        """Return the splitters and their controls, which the view offers for designing a split."""
        assert self._log is not None
        return by_hand.controls(self._log)

    @property
    def _designed(self) -> Comparison:
        """Return the comparison, after bringing it in line with the ``designs`` control.

        A refused edit may have left it with other designs than the control has.
        """
        if self._log is not None and self.designs:
            self._comparison.redesign(self.designs)
        return self._comparison

    @property
    def splits(self) -> Mapping[str, Split]:
        """Return the splits by name, whether they were given or designed by hand."""
        return dict(self._designed.splits)

    @property
    def audits(self) -> Mapping[str, SplitAudit]:
        """Return each split's audit at the chosen stage, against the chosen reference."""
        return self._designed.audits(self.stage, self.reference)

    @property
    def code(self) -> str:
        """Return the lines of Python that rebuild the splits."""
        return self._code.of_splits(self.splits)

    @property
    def rows(self) -> pd.DataFrame:
        """Return all the rows of the selected split that are behind ``finding``."""
        return Offenders(self.audits[self._selected], self.finding).rows()

    def to_pandas(self) -> pd.DataFrame:
        """Return the metrics and checks, with a column per split. A check is 1 if it is raised."""
        return side_by_side(self.audits)

    @traitlets.validate("designs")
    def _buildable(self, proposal: Any) -> list[by_hand.Design]:
        """Build the proposed designs to validate them, and return them with defaults filled in."""
        if self._is_large and self.comm:
            self._progress = "Splitting"
        try:
            return self._comparison.redesign(proposal.value)
        except DataError as error:
            raise traitlets.TraitError(str(error)) from None

    @property
    def _results(self) -> Mapping[str, SplitAudit]:
        return self.audits

    @property
    def _scored(self) -> Mapping[str, SplitAudit]:
        return self._designed.audits("test", self.reference)

    @property
    def _subjects(self) -> Mapping[str, Split]:
        return self.splits

    def _show(self, subjects: Mapping[str, Split], renamed: Mapping[str, str]) -> None:
        self._comparison.splits = dict(subjects)
        if self.selected_split and self.selected_split not in subjects:
            self._edit({"selected_split": renamed.get(self.selected_split, "")})

    def _add(self, name: str, fixed: Split) -> None:
        """Where splits are designed, add a design, which the designer can rename and remove."""
        if self._log is None:
            super()._add(name, fixed)
            return
        self._comparison.splits[name] = fixed
        self._edit({"designs": [*self.designs, by_hand.describe(name, fixed, self._log)]})

    def _empty_tabs(self) -> set[str]:
        return {"design"} if self._log is None else set()

    @property
    def _any_clock(self) -> bool:
        logs = [self._log] if self._log else (s._assignment.log for s in self.splits.values())
        return any(log.timed for log in logs)

    @property
    def _shifts(self) -> list[str]:
        """Return the names of the distribution shifts that can be measured on this data."""
        return [
            name for name, each in SHIFTS.items() if self._any_clock or "clock" not in each.needs
        ]

    @traitlets.validate("shift")
    def _available_shift(self, proposal: Any) -> str:
        return one_of(proposal, self._shifts)

    @traitlets.validate("selected_split")
    def _known_split(self, proposal: Any) -> str:
        return proposal.value and one_of(proposal, self.splits)

    @traitlets.validate("finding")
    def _known_finding(self, proposal: Any) -> str:
        known = (name for audit in self.audits.values() for name in Offenders(audit).names())
        return proposal.value and one_of(proposal, dict.fromkeys(known))

    @property
    def _selected(self) -> str:
        """Return the name of the selected split, or of the last split if none is selected."""
        names = list(self.splits)
        return self.selected_split if self.selected_split in names else names[-1]

    @property
    def _swept(self) -> cutoff_charts.Swept | None:
        """Return the design nearest to the selected split whose cutoff can be swept, if any."""
        return (
            None if self._log is None else cutoff_charts.Swept.nearest(self.splits[self._selected])
        )

    @property
    def _swept_log(self) -> Interactions:
        return self.splits[self._selected]._assignment.log

    @property
    def _wants_temporal(self) -> bool:
        """Return whether the subsets panel should include the temporal statistics.

        They copy every subset, so for a large log they are not computed until they are chosen.
        """
        return not self._is_large or self.statistics == "temporal"

    def _chart_makers(self) -> ChartMakers:
        makers = split_charts.of_audits(self.audits, self._shifts, self.cold_by)
        makers["impact"] = self._impact_chart
        if self._log is not None and self._log.timed:
            split = self.splits[self._selected]
            makers |= split_charts.of_design(self._log, split, self._comparison.surveys)
        return makers

    def _table_makers(self) -> TableMakers:
        makers = {
            "metrics": lambda: payloads.matrix_table(payloads.matrix(self.audits)),
            "subsets": lambda: split_tables.subset_table(
                self.audits, self.statistics, self.relative
            ),
            "quantiles": lambda: split_tables.shift_quantiles(self.audits, self.shift),
            "rows": lambda: self._build_rows()["table"],
        }
        return as_tables(makers) | {"impact": self._impact_table}

    def _remark(self, chart: str) -> str:
        if chart in cutoff_charts.SWEEP_CHARTS and self._swept:
            return f"Design: {self._selected}. {self._swept.describe()}"
        if chart == "overview" and self._swept:
            return f"Design: {self._selected}."
        if chart in ("timeline", "ledger", "overview", "impact"):
            return ""
        if chart == "subsets":
            return f"As shares of the {self.reference} data." if self.relative else ""
        if chart in (
            "summary",
            "metrics",
            "shift",
            "quantiles",
            *(f"{name}_shift" for name in SHIFTS),
        ):
            return f"{self.stage.capitalize()} stage, against the {self.reference} data."
        return f"{self.stage.capitalize()} stage."

    def _charts_of_tab(self) -> list[str]:
        return {
            "subsets": ["timeline"],
            "leakage": ["leaked_over_time"],
            "cold": ["cold_items"],
            "shift": [f"{self.shift}_shift"],
            "ties": ["ties", "repeats"],
            "ledger": ["ledger"],
            "impact": ["impact"] if self._has_all_impacts else [],
        }.get(self.tab, [])

    def _picture(self) -> tuple[str, list[str]]:
        return "summary", [payloads.verdict_in_words(*named) for named in self.audits.items()]

    def _graded(self, only: tuple[str, ...] = ()) -> Payload:
        """Return each split's verdict and the matrix of metrics, limited to ``only`` if given."""
        audits = self.audits
        verdicts = [payloads.verdict(*named) for named in audits.items()]
        return {"verdicts": verdicts, "matrix": payloads.matrix(audits, only=only)}

    def _topic(
        self, question: Question[Any], *charts: str, also: Sequence[Question[Any]] = ()
    ) -> Payload:
        """Return a tab's payload, with the metrics of ``question`` and ``also`` and the charts."""
        names = [entry.name for each in (question, *also) for entry in each.entries]
        has_dashes = not self._any_clock and any("clock" in each.needs for each in question.entries)
        matrix = payloads.matrix(self.audits, only=names)
        return {"matrix": matrix, "note": UNTIMED if has_dashes else "", **self._figures(*charts)}

    def _build_names(self) -> Payload:
        return {"names": list(self.splits), "selected": self._selected}

    def _build_overview(self) -> Payload | None:
        if self._log is None:
            return None
        ends = payloads.ends([self._log])
        return {"splitters": self._splitters, "ends": ends, **self._figures("overview")}

    def _build_sweep(self) -> Payload | None:
        if self._swept is None:
            return None
        return {
            "note": self._swept.describe(),
            "differs": bool(self._swept.differences),
            **self._figures(*cutoff_charts.SWEEP_CHARTS),
        }

    def _build_cutoffs(self) -> Payload | None:
        if self._log is None:
            return None
        log = self._comparison.surveys.of(self._log)
        return {
            name: {
                stage: shaded._asdict() | {"quantile": cutoff_charts.quantile_of(split, stage)}
                for stage, shaded in cutoff_charts.held_out(split, log).items()
            }
            for name, split in self.splits.items()
        }

    def _build_design(self) -> Payload | None:
        if self._log is None:
            return None
        shown = _WHILE_DESIGNING if self._log.timed else _WHILE_DESIGNING_UNTIMED
        return {"code": self.code, **self._graded((*shown, *_OF_GROUPS))}

    def _build_summary(self) -> Payload:
        return self._graded()

    def _build_subsets(self) -> Payload:
        kinds = ["core", "temporal"] if self._wants_temporal else ["core"]
        tables = {
            f"{kind} {relative:d}": split_tables.subset_table(self.audits, kind, relative)
            for kind, relative in [*product(kinds, (False, True)), ("ranges", False)]
        }
        return {"statistics": tables, **self._figures("timeline")}

    def _build_leakage(self) -> Payload:
        return self._topic(LEAKAGE, "leaked_over_time", "future_events", "future_time")

    def _build_cold(self) -> Payload:
        charts = {
            f"{name} {by}": make()
            for by in ("target", "entity")
            for name, make in split_charts.about_time(self.audits, by).items()
            if name in ("cold_items", "cold_users")
        }
        return self._topic(COLD) | payloads.figures(charts)

    def _build_shift(self) -> Payload:
        quantiles = {name: split_tables.shift_quantiles(self.audits, name) for name in self._shifts}
        return {"quantiles": quantiles, **self._topic(SHIFT, *(f"{name}_shift" for name in SHIFTS))}

    def _build_ties(self) -> Payload:
        return self._topic(TARGET_TIES, "ties", "repeats", also=[NEXT_IDS])

    def _build_integrity(self) -> Payload:
        protocols = [payloads.protocol(*named) for named in self.audits.items()]
        return {"protocols": protocols, **self._topic(INTEGRITY, also=[NEGATIVES, TOGETHER])}

    def _build_ledger(self) -> Payload:
        return {"code": self.code, **self._figures("ledger")}

    def _build_rows(self) -> Payload:
        return Offenders(self.audits[self._selected], self.finding).payload(self.page)
