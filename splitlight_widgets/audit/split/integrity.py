"""Is the split put together correctly?"""

from collections.abc import Callable

from ...arrays import Mask
from ...splits.assignment import subset_label
from ...units import counted
from ..metric import Check, Question, Status
from .numbering import check_numbering
from .stage import StageShard, StageSurvey


def target_in_input(shard: StageShard) -> Mask:
    return shard.also_in(f"{shard.stage}_input")


def input_after_target(shard: StageShard) -> Mask:
    return shard.latest(shard.is_input) > shard.targets.time


def stage_overlap(shard: StageShard) -> Mask:
    other = "validation" if shard.stage == "test" else "test"
    return shard.also_in(f"{other}_target")


def _any_target(
    flag: Callable[[StageShard], Mask], sentence: str
) -> Callable[[StageSurvey], tuple[Status, str] | None]:
    def check(split: StageSurvey) -> tuple[Status, str] | None:
        count = split.count(flag)
        if not count:
            return None
        amount = f"{count:,} of {counted(split.targets, 'target')}"
        return "warning", sentence.format(amount)

    return check


def _check_saved(split: StageSurvey) -> tuple[Status, str] | None:
    subsets = ("train", f"{split.stage}_input", f"{split.stage}_target")
    changed = [subset_label(subset) for subset in subsets if subset in split.assignment.unknown]
    if not changed:
        return None
    return "warning", (
        f"The files do not hold the {' or the '.join(changed)} that was saved, so the metrics "
        "that depend on it are left out."
    )


INTEGRITY = Question[StageSurvey](
    "Integrity",
    checks=(
        Check(
            "id_mismatch",
            "Ids differ between parts",
            "The parts seem to number users or items differently, so that cold is an artefact.",
            check_numbering,
            "Export every part with the original ids, or with one mapping for all.",
            detail="integrity",
            rows="targets",
        ),
        Check(
            "target_in_input",
            "Target in its input",
            "A target row is also in the same stage's input.",
            _any_target(target_in_input, "The input holds the very event to predict for {}."),
            "The model is shown the answer. Remove targets from the input, and duplicate rows "
            "from the log.",
            detail="integrity",
            needs=("input", "targets"),
            rows="target_in_input",
        ),
        Check(
            "input_after_target",
            "Input after target",
            "A user's input holds an event later than one of that user's targets.",
            _any_target(input_after_target, "The input holds a later event of the user for {}."),
            "The model sees the user's future. Sort each history by time before cutting it.",
            detail="integrity",
            needs=("input", "targets"),
            rows="input_after_target",
        ),
        Check(
            "stage_overlap",
            "Validation and test overlap",
            "A row is both a validation target and a test target.",
            _any_target(stage_overlap, "Validation and test have {} in common."),
            "Tuning on validation then tunes on test. Give the stages separate rows.",
            detail="integrity",
            rows="stage_overlap",
        ),
        Check(
            "rows_not_saved",
            "Rows lost in saving",
            "The layout that the split was saved in had no place for some of this stage's rows.",
            _check_saved,
            "A framework that reads these files sees another split. Save it in the layout "
            "'parquet' or 'splitlight' to keep all of it.",
            detail="integrity",
            rows="targets",
        ),
    ),
)
