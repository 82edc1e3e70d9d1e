"""The conditions that a model is compared under, and the splits that some of them need."""

from dataclasses import dataclass
from typing import Any

from ...errors import DataError
from ...log.interactions import Interactions
from ...log.ledger import DroppedRows
from ...preprocessing.preprocess import preprocess
from ...splits.assignment import Assignment
from ...splits.splitters.per_user import last_events_split
from ...splits.splitters.registry import SPLITTERS

ORIGINAL = "original"
SHUFFLES = ("history", "train_only", "inputs", "ties", "inference")
# The other shuffles also move a score on data without order, where items repeat or are cold.
TESTS_OF_ORDER = ("history", "ties")
CURATION = ("repeats", "cold")


@dataclass(frozen=True)
class Condition:
    """``action`` is the subject of a sentence about its effect."""

    action: str
    meaning: str


CONDITIONS = {
    ORIGINAL: Condition("The original order", "The data as given."),
    "history": Condition(
        "Shuffling the histories",
        "All but a user's targets is permuted once, and train and the inputs share that order.",
    ),
    "train_only": Condition(
        "Shuffling only the training histories",
        "Each training history is permuted once, while the inputs keep their order.",
    ),
    "inputs": Condition(
        "Shuffling the training inputs",
        "Training inputs are permuted afresh for each batch, while the labels keep their order.",
    ),
    "ties": Condition(
        "Shuffling tied events",
        "Events with equal timestamps are permuted before splitting, so targets may change.",
    ),
    "inference": Condition(
        "Shuffling the test inputs",
        "The model is trained on the original. Only its test inputs are permuted.",
    ),
    "repeats_kept": Condition(
        "Keeping consecutive repeats", "The same preprocessing and split, with repeats left in."
    ),
    "repeats_dropped": Condition(
        "Dropping consecutive repeats", "The same split, once consecutive repeats are dropped."
    ),
    "nonrepeat_targets": Condition(
        "Training with repeats but scoring only other targets",
        "The model trained with consecutive repeats, on targets that differ from the last event.",
    ),
    "cold_kept": Condition("Keeping cold items", "Items that train lacks stay, and are misses."),
    "cold_dropped": Condition("Dropping cold items", "Items that train lacks are removed."),
}
_SPLITTERS = SPLITTERS | {last_events_split.__name__: last_events_split}


def curated_otherwise(assignment: Assignment, factor: str) -> tuple[str, Assignment]:
    """The split with one curation choice reversed, and the name of that condition."""
    if not can_be_remade(assignment):
        raise DataError(
            f"curation={factor!r} splits the log again, which a split from files or parts does "
            "not allow. Pass its log, or both versions as {'name': split}."
        )
    log = assignment.log
    if factor == "cold":
        drop = not assignment.step.arguments["drop_cold_items"]
        return "cold_dropped" if drop else "cold_kept", remade(
            assignment, log, drop_cold_items=drop
        )
    if len(without := preprocess(log, drop_consecutive=True)) < len(log):
        return "repeats_dropped", remade(assignment, without)
    kept = _with_repeats(log)
    if len(preprocess(kept, drop_consecutive=True)) == len(kept):
        raise DataError(
            f"{log.name} has no consecutive repeats, and none that were dropped are at hand, so "
            "curation='repeats' has nothing to compare. Leave it out."
        )
    return "repeats_kept", remade(assignment, kept)


def can_be_remade(assignment: Assignment) -> bool:
    return not assignment.has_copies and assignment.step.function in _SPLITTERS


def remade(assignment: Assignment, log: Interactions, **changes: Any) -> Assignment:
    step = assignment.step
    return _SPLITTERS[step.function](log, **{**step.arguments, **changes}).assignment


def _with_repeats(log: Interactions) -> Interactions:
    """The log's latest preprocessing steps once more, with consecutive repeats left in."""
    step = log.steps[-1]
    if step.function != "preprocess" or not isinstance(step.rows, DroppedRows):
        return log
    arguments: dict[str, Any] = {**step.arguments, "drop_consecutive": False}
    return preprocess(_with_repeats(step.rows.log), **arguments)
