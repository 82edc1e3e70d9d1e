"""Is the split put together correctly?"""

from collections.abc import Callable

import numpy as np

from ....arrays import Mask
from ....splits.assignment import SplitShard, subset_label
from ....units import counted
from ...log.questions.clock import ODD_TIMES_ADVICE, check_plausibility
from ...log.questions.padding import PADDING_ADVICE, PADDING_MEANING, Ends, check_padding
from ...metric import Check, Question, Status
from ..numbering import check_numbering
from ..stage import StageShard, StageSurvey, count_marked


def target_in_input(shard: StageShard) -> Mask:
    """Mark the targets that are also in the same stage's input."""
    return shard.also_in(f"{shard.stage}_input")


def input_after_target(shard: StageShard) -> Mask:
    """Mark the targets whose input holds a later event."""
    last = shard.last_inputs
    if shard.own_histories:
        previous, position = shard.predecessors
        last = np.where(position > 1, previous, -1)
    return shard.time_at(last) > shard.targets.time


def stage_overlap(shard: StageShard) -> Mask:
    """Mark the targets that are also targets of the other stage."""
    other = "validation" if shard.stage == "test" else "test"
    return shard.also_in(f"{other}_target")


_FAULTS = (target_in_input, input_after_target, stage_overlap)


def _count_faults(shard: StageShard) -> tuple[int, ...]:
    """Count the targets with each of ``_FAULTS``.

    The check of ``input_after_target`` runs only once the clock is known to be plausible. Counted
    by itself, it would then take a further pass on Spark.
    """
    return tuple(count_marked(flag(shard)) for flag in _FAULTS)


def _ends_of(shard: SplitShard, subset: str) -> Ends:
    return Ends.of(shard.subset(subset))


def _check_padding(split: StageSurvey) -> tuple[Status, str] | None:
    """Warn if an item looks like padding.

    Given parts are judged one by one, since each may have been padded by itself.
    """
    if not split.assignment.from_parts:
        return check_padding(split.source)
    if split.assignment.splitter.arguments.get("padding") is False:
        return None
    for subset in (f"{split.stage}_target", f"{split.stage}_input", "train"):
        ends = split.assignment.shards.reduce(_ends_of, subset)
        if found := ends.padding(split.log._item_ids, f"the {subset_label(subset)}"):
            return found
    return None


def _check_repeated_train(split: StageSurvey) -> tuple[Status, str] | None:
    """Report a target part that repeats train's rows, and was therefore read as whole histories."""
    if not (rows := split.assignment.repeated_train.get(split.stage)):
        return None
    return "attention", (
        f"The {split.stage} part repeats {counted(rows, 'train row')}, so it was read as whole "
        "histories: each user's last event is the target, and the others are the input."
    )


def _any_target(
    flag: Callable[[StageShard], Mask], sentence: str
) -> Callable[[StageSurvey], tuple[Status, str] | None]:
    """Make a check that warns if any target carries the flag, which is one of ``_FAULTS``.

    The ``{}`` in ``sentence`` is replaced by how many of the targets do.
    """

    def check(split: StageSurvey) -> tuple[Status, str] | None:
        count = split.summary(_count_faults)[_FAULTS.index(flag)]
        if not count:
            return None
        amount = f"{count:,} of {counted(split.targets, 'target')}"
        return "warning", sentence.format(amount)

    return check


def _check_saved(split: StageSurvey) -> tuple[Status, str] | None:
    """Warn if the files of a saved split do not hold this stage's subsets as they were."""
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
            "implausible_time",
            "Implausible times",
            "The log has times that cannot be believed, so neither can what is said about time.",
            lambda split: check_plausibility(split.source),
            ODD_TIMES_ADVICE,
            detail="timeline",
            needs=("clock",),
            rows="targets",
        ),
        Check(
            "padding_item",
            "Padding as an item",
            PADDING_MEANING,
            lambda split: split.fact(_check_padding),
            PADDING_ADVICE,
            detail="integrity",
            rows="targets",
        ),
        Check(
            "id_mismatch",
            "Ids differ between parts",
            "The parts seem to number users or items differently, so that cold is an artefact.",
            lambda split: split.fact(check_numbering),
            "Known users and items then look cold, and scores mean nothing. Export every part "
            "with the original ids, or with one mapping for all.",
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
            "The model sees the user's future. Put each history in order before cutting it.",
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
            "target_part_holds_train",
            "Target part repeats train",
            "A target part repeats nearly all of its users' train rows.",
            _check_repeated_train,
            "If every row is a target instead, the model is scored on rows that it trained on. "
            "Say whether the part holds whole histories (histories=True or False).",
            detail="integrity",
            rows="targets",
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
