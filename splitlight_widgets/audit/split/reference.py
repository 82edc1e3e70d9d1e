"""This module finds the reference, which is the log that a split is measured against."""

from typing import Literal, get_args

from ...reading.read import LogLike, as_log
from ...splits.split import Split
from ..survey import LogSurvey, Surveys

Reference = Literal["preprocessed", "raw", "train"]
REFERENCES: tuple[Reference, ...] = get_args(Reference)
NOT_SAVED = (
    "The saved files do not hold all that this takes. Save the split again as Parquet, or audit "
    "the files as they are with sl.read_split(verify=False)."
)
_NO_RAW_LOG = "A saved split does not hold the raw log. Pass that log as reference=."


def reference_survey(split: Split, reference: Reference | LogLike, surveys: Surveys) -> LogSurvey:
    """Return the survey of the reference, which is given by name or as a log."""
    if not (isinstance(reference, str) and reference in REFERENCES):
        return surveys.of(as_log(reference))
    if reference == "train":
        return LogSurvey(split.train)
    source = split._assignment.source
    return surveys.of(source._raw if reference == "raw" else source)


def why_no_reference(split: Split, reference: Reference | LogLike) -> str:
    """Return why a saved split lacks the named reference, or an empty string if it has it."""
    if not (isinstance(reference, str) and reference in REFERENCES):
        return ""
    assignment = split._assignment
    source = assignment.source
    if reference == "raw" and source._raw is source and len(source._steps) > 1:
        return _NO_RAW_LOG
    needed = "train" if reference == "train" else "unused"
    return NOT_SAVED if needed in assignment.unknown else ""
