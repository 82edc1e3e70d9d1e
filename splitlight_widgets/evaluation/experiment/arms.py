"""An arm is one split of an experiment, with its settings and the variants to train on."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...errors import DataError, TooSmallError
from ...log.interactions import Interactions
from ...log.random_keys import id_hashes
from ...models.baselines import baseline_settings
from ...models.histories import Train, Unseen
from ...models.model import Model
from ...models.neural.batches import Batches
from ...models.training import Training
from ...splits.assignment import Assignment, shards_with_roles
from ...splits.changes import CHANGES
from ...splits.exchange.several import skip_notes
from ...splits.fingerprint import fingerprint
from ...splits.refitting import refitted
from ...splits.split import Split
from ...splits.splitters.per_user import LastEvents, LeaveOneOut
from ...splits.stage_queries import StageQueries
from ...units import counted
from ..runner.outcomes import ORIGINAL
from ..runner.presets import Preset, scorings, settle_for
from ..runner.tuning import Tuner
from ..scoring.masking import Masking, decide_masking
from ..scoring.settings import Scoring, Target
from ..scoring.tasks import LEAST_QUERIES, Task, make_task, ratings_of
from .conditions import curated_otherwise

_MOST_LEVELS = 20


@dataclass(frozen=True, eq=False)
class Variant:
    """A variant is a split that models are trained on. Its task is checked to hold enough data."""

    assignment: Assignment
    target: Target
    with_nonrepeats: bool = False
    refit: bool = False
    candidates: bool = False  # Targets are ranked among any negatives that came with the split.

    @cached_property
    def task(self) -> Task:
        if self.target == "rating":
            _require_ratings(self.assignment)
        trained_on = refitted(self.assignment) if self.refit else self.assignment
        task = make_task(
            trained_on,
            self.target,
            candidates=self.candidates,
            with_nonrepeats=self.with_nonrepeats,
        )
        _require_enough(task, self.assignment.log.name)
        return task

    @cached_property
    def digest(self) -> str:
        """This hash identifies the data and the way it was split, for finding stored runs.

        It covers the rows outside the subsets too, because a shuffle of ties may bring them in.
        """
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
        shuffled = CHANGES[test_of_order].apply(self.assignment, seed)
        return replace(self, assignment=shuffled, with_nonrepeats=False)

    @cached_property
    def candidates_digest(self) -> str:
        """This hashes the given negatives that targets are ranked among, or is empty."""
        negatives = StageQueries(self.assignment, "test").negatives if self.candidates else None
        if negatives is None:
            return ""
        items = id_hashes(negatives.item_ids.astype(str))[negatives.item]
        return hashlib.sha256(negatives.query.astype("<i8").tobytes() + items.tobytes()).hexdigest()


@dataclass(frozen=True, eq=False)
class Arm:
    """An arm is one split under one scoring, with the settings of its networks.

    ``variants`` holds, by condition, the original and one variant for each curation factor. Arms
    that differ only in scoring share their variants and fits, and ``validated_by`` is the one
    scoring that validates those fits. The ``tuner`` gives a baseline the same settings under every
    condition.
    """

    variants: Mapping[str, Variant]
    scoring: Scoring
    training: Training
    cloze_training: Training
    masking: Masking
    tuner: Tuner
    validated_by: Scoring | None = None

    @property
    def original(self) -> Variant:
        return self.variants[ORIGINAL]

    def variant(self, condition: str) -> Variant:
        """Return the variant that a condition trains on. A shuffle starts from the original."""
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
        """These give the shape of training, by whether items are hidden, to judge its memory."""
        train = Train(self.original.task.train, None)
        return {
            False: Batches(train, self.training, cloze=False),
            True: Batches(train, self.cloze_training, cloze=True),
        }

    @cached_property
    def notes(self) -> list[str]:
        """These sentences say what a reader has to know about the numbers."""
        task, scoring = self.original.task, self.scoring
        item_count, test = len(task.train.item_ids), task.test
        targets = test.targets.flat[test.rows[0]]
        sizes = counted(len(targets), "test target")
        if task.train.ratings is not None:
            return [f"The ratings of {sizes} are predicted from the items up to each."]
        rivals = f"{scoring.negatives} sampled" if scoring.negatives else f"all {item_count:,}"
        rivals = "their given candidate" if test.negatives is not None else rivals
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
        if not assignment.log.timed and not assignment.source._events.tied.any():
            notes.append("The data is untimed and has no ties, so shuffling ties changes nothing.")
        if assignment.candidates is not None and test.negatives is None:
            notes.append("The negatives that came with the split are not used.")
        elif lacking := int(StageQueries(assignment, "test").lack_negatives.sum()):
            notes.append(f"Predictions that lack their negatives, and are left out: {lacking:,}.")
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
    candidates: bool,
    tune: bool,
) -> tuple[dict[str, Arm], list[str]]:
    """Make an arm for each log or split under each scoring, and a note on any that is too small.

    With a ``holdout``, the task is to predict ratings.
    """
    samples = any(each.get("negatives", preset.negatives) for each in scorings(settings).values())
    candidates = candidates and not samples and holdout is None
    variants, too_small = {}, {}
    for name, each in data.items():
        try:
            variants[name] = _variants(each, preset, holdout, curation, refit, candidates)
        except TooSmallError as error:
            too_small[name] = error
    skipped = skip_notes(too_small, variants)
    masking = decide_masking(
        {name: [v.assignment.source for v in own.values()] for name, own in variants.items()}
    )
    arms = {}
    for name, own in variants.items():
        original = own[ORIGINAL]
        first, tuner = None, None
        for label, plain in scorings(settings).items():
            asked = original.assignment, preset, plain, masking[name]
            scoring, training = settle_for(*asked, target=original.target)
            _, cloze_training = settle_for(*asked, cloze=True, target=original.target)
            first = first or scoring
            given = baseline_settings(plain)
            tuner = tuner or Tuner(original.assignment, scoring, f"NDCG@{scoring.k}", given, tune)
            arms[f"{name}, {label}" if label else name] = Arm(
                own, scoring, training, cloze_training, masking[name], tuner, first
            )
    return arms, skipped


def _variants(
    data: Interactions | Split,
    preset: Preset,
    holdout: int | None,
    curation: Sequence[str],
    refit: bool,
    candidates: bool,
) -> dict[str, Variant]:
    """Split the data if it is a log, and return the original and curated variants by condition."""
    target: Target = "item" if holdout is None else "rating"
    if isinstance(data, Split):
        split = data
    elif holdout is None:
        split = LeaveOneOut(drop_cold_items=preset.drop_cold_items).apply(data)
    else:
        split = LastEvents(holdout).apply(data)
    assignments = {ORIGINAL: split._assignment}
    assignments |= dict(curated_otherwise(split._assignment, factor) for factor in curation)
    repeating = "repeats_kept" if "repeats_kept" in assignments else ORIGINAL
    variants = {
        name: Variant(
            assignment, target, "repeats" in curation and name == repeating, refit, candidates
        )
        for name, assignment in assignments.items()
    }
    for variant in variants.values():
        variant.task  # noqa: B018 - too little data is an error before anything is trained
    return variants


def _require_enough(task: Task, name: str) -> None:
    if not (task.train.lengths > 1).any() or len(task.train.item_ids) < 2:
        raise TooSmallError(
            f"{name} leaves nothing to learn from: train needs two items and a history of two "
            "events. Use longer histories, or hold out less."
        )
    for queries, kind in ((task.test, "test"), (task.nonrepeats, "non-repeat test")):
        if queries is not None and len(queries) < LEAST_QUERIES:
            raise TooSmallError(
                f"{name} gives {counted(len(queries), f'{kind} prediction')}, and an experiment "
                f"needs at least {LEAST_QUERIES}. Use more users, or hold out more."
            )


def _require_ratings(assignment: Assignment) -> None:
    name = assignment.log.name
    if "rating" not in assignment.log._extras:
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
