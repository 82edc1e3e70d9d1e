"""This module audits one stage of a split."""

from collections.abc import Mapping

import pandas as pd

from ..errors import require_choice
from ..log.listing import Listing
from ..reading.read import LogLike
from ..splits.assignment import STAGES, Stage
from ..splits.split import Split, require_split
from . import subsets
from .all_questions import SPLIT_QUESTIONS
from .log.published import timed_edition
from .metric import Finding, Limits
from .remedies import find_remedy
from .remedy import Remedy
from .result import Result
from .split import flags
from .split.future import with_futures
from .split.protocol import Protocol, protocol
from .split.reference import REFERENCES, Reference, reference_survey, why_no_reference
from .split.stage import StageSurvey
from .survey import Surveys
from .thresholds import Thresholds, resolve_limits
from .waiving import Accept, resolve_accepted


class SplitAudit(Result[StageSurvey]):
    """A split audit holds the metrics, findings and verdict of one stage of a split.

    The log's own faults are left to its profile.
    """

    def __init__(
        self,
        split: Split,
        stage: Stage,
        reference: Reference | LogLike,
        limits: Mapping[str, Limits | None],
        surveys: Surveys,
        accept: frozenset[str] = frozenset(),
    ) -> None:
        assignment = split._assignment
        against = reference_survey(split, reference, surveys)
        source, no_reference = surveys.of(assignment.source), why_no_reference(split, reference)
        survey = StageSurvey(assignment, stage, source, against, no_reference)
        title = f"{stage.capitalize()} stage of {assignment.splitter.call()}"
        super().__init__(title, survey, SPLIT_QUESTIONS, limits, accept)
        for entry in self._entries.values():
            flags.require_rows(entry)
        self.split, self.stage, self._reference = split, stage, reference
        named = isinstance(reference, str) and reference in REFERENCES
        self._reference_name = reference if named else against.log.name

    def _caveats(self) -> list[str]:
        edition = timed_edition(self._survey.source.log)
        return [*super()._caveats(), edition] if edition else super()._caveats()

    @property
    def protocol(self) -> Protocol:
        """Return the protocol that the rows appear to follow, with its name and the evidence."""
        return self._survey.fact(protocol)

    @property
    def subsets(self) -> pd.DataFrame:
        """Return the core and temporal statistics of the five subsets."""
        parts = subsets.core_table, subsets.temporal_table, subsets.ends_table
        return pd.concat([self._survey.fact(part) for part in parts], axis=1)

    @property
    def subset_shares(self) -> pd.DataFrame:
        """Return the statistics of the five subsets as shares of those of the reference."""
        return subsets.as_shares(self._survey, self.subsets.drop(columns=["first", "last"]))

    @property
    def overlaps(self) -> pd.DataFrame:
        """Return the share of each subset's time range (rows) that lies in another's (columns)."""
        return subsets.overlaps(self._survey)

    @property
    def per_row(self) -> pd.DataFrame:
        """Return the stage's targets, each with its flags."""
        return self.rows("targets")

    @property
    def per_user(self) -> pd.DataFrame:
        """Return, for each target user, the number of targets and how many carry each flag."""
        return self._counted("user_id")

    @property
    def per_item(self) -> pd.DataFrame:
        """Return, for each target item, the number of targets and how many carry each flag."""
        return self._counted("item_id")

    def rows(self, finding: str) -> pd.DataFrame:
        """Return the rows behind the finding or metric of this name."""
        listing = self._listing(finding)
        if self._entries[finding].rows == flags.TRAIN_AMONG_TARGETS:
            return listing.to_pandas()
        return with_futures(self._survey, listing.to_pandas(renumber=False))

    def _listing(self, finding: str) -> Listing:
        """Return the rows behind a finding or metric as a listing, without loading them all."""
        require_choice("finding", finding, self._entries)
        return self._survey.fact(flags.behind, self._entries[finding].rows)

    @property
    def _subject(self) -> Split:
        return self.split

    def _find_remedy(self, finding: Finding) -> Remedy | None:
        def audit(split: Split) -> SplitAudit:
            how = self.stage, self._reference, self._limits
            return SplitAudit(split, *how, Surveys(), self._accept)

        return find_remedy(self, finding, audit)

    def _introduction(self) -> object:
        return self.protocol

    def _summary_lines(self) -> list[str]:
        return [str(self.protocol), *self.split._assignment.notes, *super()._summary_lines()]

    def _counted(self, column: str) -> pd.DataFrame:
        """Count the targets, and those that carry each flag, by the values of a column."""
        rows = self._listing("targets").to_pandas()
        counts = rows.loc[:, "position":].select_dtypes(bool)
        counts.insert(0, "targets", 1)
        return counts.groupby(rows[column]).sum()


def audit_split(
    split: Split,
    stage: Stage = "test",
    *,
    reference: Reference | LogLike | None = None,
    thresholds: Thresholds | None = None,
    accept: Accept = None,
) -> SplitAudit:
    """Audit a split's ``"test"`` or ``"validation"`` stage.

    Args:
        reference: What shifts and shares are measured against: ``"preprocessed"`` (the default:
            the log that was split, or the union of given parts), ``"raw"``, ``"train"``, or a log.
        thresholds, accept: As for :func:`profile`.

    >>> audit = sl.audit_split(sl.global_time_split(sl.sample()))
    >>> audit.metrics["leaked_target_share"], audit.protocol.name
    (0.0, 'global_time')
    """
    require_split(split)
    require_choice("stage", stage, STAGES)
    against = "preprocessed" if reference is None else reference
    limits, accepted = resolve_limits(thresholds), resolve_accepted(accept)
    return SplitAudit(split, stage, against, limits, Surveys(), accepted)
