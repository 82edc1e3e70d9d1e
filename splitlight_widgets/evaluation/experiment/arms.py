"""One split of an experiment, with its settings and the variants that conditions train on."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...errors import DataError
from ...log.interactions import Interactions
from ...models.model import Model
from ...models.neural.batches import Batches
from ...models.training import Training
from ...models.histories import Train, Unseen
from ..scoring.tasks import Task, make_task, ratings_of
from ..scoring.settings import Scoring, Target
from ...splits.assignment import Assignment, shards_with_roles
from ...splits.fingerprint import fingerprint
from ...splits.refitting import refitted
from ...splits.split import Split
from ...splits.splitters.per_user import LastEvents, LeaveOneOut
from ...units import counted
from .conditions import ORIGINAL, curated_otherwise
from ..scoring.masking import Masking, decide_masking
from ..runner.presets import Preset, scorings, settle
from ...splits.shuffles import with_shuffled_history, with_shuffled_ties

_LEAST_TARGETS = 10
_MOST_LEVELS = 20


@dataclass(frozen=True, eq=False)
class Variant:
    """A split that models are trained on, checked to hold enough."""

    assignment: Assignment
    target: Target
    with_nonrepeats: bool = False
    refit: bool = False

    @cached_property
    def task(self) -> Task:
        if self.target == "rating":
            _require_ratings(self.assignment)
        trained_on = refitted(self.assignment) if self.refit else self.assignment
        task = make_task(trained_on, self.target, self.with_nonrepeats)
        _require_enough(task, self.assignment.log.name)
        return task

    @cached_property
    def digest(self) -> str:
        """Covers the rows outside the subsets too: a shuffle of ties may bring them in."""
        assignment = self.assignment
        whole = replace(
            assignment, shards=shards_with_roles(assignment.log, np.ones_like(assignment.roles))
        )
        how = "" if assignment.from_parts else assignment.splitter.call()
        how += " refit" if self.refit else ""
        digest = hashlib.sha256(f"{fingerprint(assignment)} {fingerprint(whole)} {how}".encode())
        if self.target == "rating":
            digest.update(ratings_of(assignment).astype("<f8").tobytes())
        return digest.hexdigest()

    def shuffled(self, test_of_order: str, seed: int) -> "Variant":
        shuffle = with_shuffled_ties if test_of_order == "ties" else with_shuffled_history
        return Variant(shuffle(self.assignment, seed), self.target, refit=self.refit)


@dataclass(frozen=True, eq=False)
class Arm:
    """``variants`` are by condition: the original, and one for each curation factor.

    Arms that differ only in scoring share their variants and fits, which are ``validated_by`` one.
    """

    variants: Mapping[str, Variant]
    scoring: Scoring
    training: Training
    cloze_training: Training
    masking: Masking
    validated_by: Scoring | None = None

    @property
    def original(self) -> Variant:
        return self.variants[ORIGINAL]

    def variant(self, condition: str) -> Variant:
        if condition == "nonrepeat_targets":
            condition = "repeats_kept"
        return self.variants.get(condition, self.original)

    def training_of(self, model: Model) -> Training:
        """Return the settings of a network, since a preset may have other ones for BERT4Rec."""
        return self.cloze_training if model.cloze else self.training

    def stops_early(self, training: Training) -> bool:
        return training.patience is not None and len(self.original.task.validation) > 0

    @cached_property
    def batches(self) -> dict[bool, Batches]:
        """The shape of training, by whether items are hidden, for judging its memory."""
        train = Train(self.original.task.train, None)
        return {
            False: Batches(train, self.training, cloze=False),
            True: Batches(train, self.cloze_training, cloze=True),
        }

    @cached_property
    def notes(self) -> list[str]:
        """What a reader has to know about the numbers."""
        task, scoring = self.original.task, self.scoring
        item_count, test = len(task.train.item_ids), task.test
        targets = test.targets.flat[test.table["distinct"].to_numpy()]
        sizes = counted(len(targets), "test target")
        if task.train.ratings is not None:
            return [f"The ratings of {sizes} are predicted from the items up to each."]
        rivals = f"{scoring.negatives} sampled" if scoring.negatives else f"all {item_count:,}"
        how = ", drawn by popularity" if "sampling" in scoring.stored else ""
        notes = [
            f"{sizes} ranked among {rivals} items{how}.",
            self.masking.describe(scoring.mask_seen),
        ]
        if self.original.refit:
            notes.append("Models are trained again with the validation period.")
        if not scoring.negatives and scoring.k >= item_count:
            notes.append(f"The top {scoring.k} hold every item, so HR and coverage say nothing.")
        assignment = self.original.assignment
        if not assignment.log.timed and not assignment.source.events.tied.any():
            notes.append("The data is untimed and has no ties, so shuffling ties changes nothing.")
        if assignment.candidates is not None:
            notes.append("The negatives that came with the split are not used.")
        if cold := int(np.count_nonzero(targets >= item_count)):
            notes.append(f"Cold targets count as misses: {cold:,}.")
        if blind := int(np.count_nonzero(test.inputs.lengths == 0)):
            notes.append(f"Predictions without any known input: {blind:,}.")
        if scoring.negatives and (few := int((Unseen(test.had).counts < scoring.negatives).sum())):
            notes.append(
                f"Predictions with too few unseen items to sample, which flatters: {few:,}."
            )
        return notes


def make_arms(
    data: Mapping[str, Interactions | Split],
    preset: Preset,
    settings: Mapping[str, Any],
    holdout: int | None,
    curation: Sequence[str],
    refit: bool,
) -> dict[str, Arm]:
    """With a ``holdout``, the task is to predict ratings."""
    variants = {
        name: _variants(each, preset, holdout, curation, refit) for name, each in data.items()
    }
    masking = decide_masking(
        {name: [v.assignment.source for v in own.values()] for name, own in variants.items()}
    )
    arms = {}
    for name, own in variants.items():
        original = own[ORIGINAL]
        mean_length = len(original.assignment.source) / original.assignment.source.user_count
        first = None
        for label, plain in scorings(settings).items():
            asked = preset, plain, original.target, mean_length, masking[name].advised
            scoring, training = settle(*asked)
            _, cloze_training = settle(*asked, cloze=True)
            first = first or scoring
            arms[f"{name}, {label}" if label else name] = Arm(
                own, scoring, training, cloze_training, masking[name], first
            )
    return arms


def _variants(
    data: Interactions | Split,
    preset: Preset,
    holdout: int | None,
    curation: Sequence[str],
    refit: bool,
) -> dict[str, Variant]:
    target: Target = "item" if holdout is None else "rating"
    if isinstance(data, Split):
        split = data
    elif holdout is None:
        split = LeaveOneOut(drop_cold_items=preset.drop_cold_items).apply(data)
    else:
        split = LastEvents(holdout).apply(data)
    assignments = {ORIGINAL: split.assignment}
    assignments |= dict(curated_otherwise(split.assignment, factor) for factor in curation)
    repeating = "repeats_kept" if "repeats_kept" in assignments else ORIGINAL
    variants = {
        name: Variant(assignment, target, "repeats" in curation and name == repeating, refit)
        for name, assignment in assignments.items()
    }
    for variant in variants.values():
        variant.task  # noqa: B018 - too little data is an error before anything is trained
    return variants


def _require_enough(task: Task, name: str) -> None:
    if not (task.train.lengths > 1).any() or len(task.train.item_ids) < 2:
        raise DataError(
            f"{name} leaves nothing to learn from: train needs two items and a history of two "
            "events. Use longer histories, or hold out less."
        )
    for queries, kind in ((task.test, "test"), (task.nonrepeats, "non-repeat test")):
        if queries is not None and len(queries) < _LEAST_TARGETS:
            raise DataError(
                f"{name} gives {counted(len(queries), f'{kind} prediction')}, and an experiment "
                f"needs at least {_LEAST_TARGETS}. Use more users, or hold out more."
            )


def _require_ratings(assignment: Assignment) -> None:
    name = assignment.log.name
    if "rating" not in assignment.log.extras:
        raise DataError(f"{name} has no ratings. Name their column with sl.read(rating=).")
    ratings = ratings_of(assignment)
    if missing := int(np.count_nonzero(~np.isfinite(ratings))):
        raise DataError(
            f"{name} has {counted(missing, 'event')} without a rating. Drop them with "
            "sl.preprocess(log, min_rating=0)."
        )
    levels = len(np.unique(ratings))
    if not 2 <= levels <= _MOST_LEVELS:
        raise DataError(
            f"{name} has {counted(levels, 'distinct rating')}, and the model tells 2 to "
            f"{_MOST_LEVELS} apart. Use a column of stars, or round this one."
        )
