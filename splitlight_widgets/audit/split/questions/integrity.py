"""Is the split put together correctly?"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from ....arrays import Ints, Mask, among
from ....splits.assignment import subset_label
from ....units import counted
from ...log.questions.clock import ODD_TIMES_ADVICE, check_plausibility
from ...metric import Check, Question, Status
from ..numbering import check_numbering
from ..stage import StageShard, StageSurvey


def target_in_input(shard: StageShard) -> Mask:
    return shard.also_in(f"{shard.stage}_input")


def input_after_target(shard: StageShard) -> Mask:
    return shard.time_at(shard.last_inputs) > shard.targets.time


def stage_overlap(shard: StageShard) -> Mask:
    other = "validation" if shard.stage == "test" else "test"
    return shard.also_in(f"{other}_target")


def negative_keys(split: StageSurvey) -> Ints | None:
    """The user and item of each negative that the stage came with, as one number."""
    given = split.assignment.candidates
    if given is None or not len(given := given[given["stage"] == split.stage]):
        return None
    known = {"user_id": split.log.events.user_ids, "item_id": split.log.item_ids}
    users, items = (
        ids.astype(str).get_indexer(pd.Index(given[n].astype(str))) for n, ids in known.items()
    )
    keys: Ints = (users * len(split.log.item_ids) + items)[(users >= 0) & (items >= 0)]
    return keys


def among_negatives(shard: StageShard, negatives: Ints | None) -> Mask:
    targets = shard.targets
    keys = targets.user.astype(np.int64) * targets.item_codes + targets.item
    return among(keys, keys[:0] if negatives is None else negatives)


def _check_negatives(split: StageSurvey) -> tuple[Status, str] | None:
    if (negatives := split.fact(negative_keys)) is None:
        return None
    sentence = "The item to predict is also among the user's negatives for {}."
    return _any_target(lambda shard: among_negatives(shard, negatives), sentence)(split)


def _check_repeated_train(split: StageSurvey) -> tuple[Status, str] | None:
    if not (rows := split.assignment.repeated_train.get(split.stage)):
        return None
    return "attention", (
        f"The {split.stage} part repeats {counted(rows, 'train row')}, so it was read as whole "
        "histories: each user's last event is the target, and the others are the input."
    )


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
            "target_among_negatives",
            "Target among its negatives",
            "A target is also in the list of negatives that the split came with.",
            _check_negatives,
            "Such a target competes with itself, and evaluation code ranks it in different ways. "
            "Sample the negatives again, without the targets.",
            detail="integrity",
            rows="among_negatives",
        ),
        Check(
            "target_part_holds_train",
            "Target part repeats train",
            "A target part repeats nearly all of its users' train rows.",
            _check_repeated_train,
            "If that is meant, pass histories=True. If every row is a target, pass "
            "histories=False: the model is then scored on rows that it trained on.",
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
