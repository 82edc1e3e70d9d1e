"""This module defines an experiment's conditions, and makes the splits that some of them need."""

from dataclasses import dataclass

from ...errors import DataError
from ...preprocessing.preprocess import Preprocess
from ...splits.assignment import Assignment
from ...splits.changes import CHANGES, with_consecutive_repeats
from ...splits.splitters.splitter import splitter_to_repeat
from ..runner.outcomes import ORIGINAL

# A condition that changes the data has the name of its entry in ``splits.changes.CHANGES``.
SHUFFLES = ("history", "train_only", "inputs", "ties", "inference")
# The other shuffles also move a score on data without order, where items repeat or are cold.
TESTS_OF_ORDER = ("history", "ties")
CURATION = ("repeats", "cold")


@dataclass(frozen=True)
class Condition:
    """This describes a condition. ``action`` is the subject of a sentence about its effect."""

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


def curated_otherwise(assignment: Assignment, factor: str) -> tuple[str, Assignment]:
    """Reverse one curation choice, and return the name of that condition and its split."""
    log, splitter = assignment.log, splitter_to_repeat(assignment)
    if splitter is None:
        raise DataError(
            f"curation={factor!r} splits the log again, which a split from files or parts does "
            "not allow. Pass its log, or both versions as {'name': split}."
        )
    if factor == "cold":
        name = "cold_kept" if splitter.arguments["drop_cold_items"] else "cold_dropped"
        return name, CHANGES[name].apply(assignment)
    drop_repeats = Preprocess(**CHANGES["repeats_dropped"].preprocessing).apply
    if len(drop_repeats(log)) < len(log):
        return "repeats_dropped", CHANGES["repeats_dropped"].apply(assignment)
    if len(drop_repeats(kept := with_consecutive_repeats(log))) < len(kept):
        return "repeats_kept", CHANGES["repeats_kept"].apply(assignment)
    raise DataError(
        f"{log.name} has no consecutive repeats, and none that were dropped are at hand, so "
        "curation='repeats' has nothing to compare. Leave it out."
    )
