"""A study says which runs an experiment has, and what identifies each."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from ...errors import DataError, quoted
from ...models.model import RATING_MODELS, Model
from ...models.training import Training
from ..runner.outcomes import ORIGINAL
from ..scoring.metrics import OF_RANKS, OF_RATINGS
from .arms import Arm, Variant
from .conditions import CONDITIONS

_MOST_SOFTMAX_CELLS = 2**30
_MOST_NOTES = 4


class Run(NamedTuple):
    """A run scores one model on one split, under one condition and with one seed."""

    split: str
    model: str
    condition: str
    seed: int


@dataclass(frozen=True)
class Fit:
    """A fit trains one model once, and serves one or more runs.

    It is trained under the first of ``conditions``, and the others score the same model. So do the
    arms that are ``rescored``: they differ from ``split`` only in their scoring.
    """

    split: str
    model: str
    conditions: tuple[str, ...]
    seed: int
    rescored: tuple[str, ...] = ()

    @property
    def splits(self) -> tuple[str, ...]:
        return self.split, *self.rescored

    @property
    def runs(self) -> list[Run]:
        return [
            Run(s, self.model, name, self.seed) for s in self.splits for name in self.conditions
        ]


@dataclass(frozen=True, eq=False)
class Study:
    """A study crosses arms, models, conditions and seeds, and checks that they go together."""

    arms: Mapping[str, Arm]
    models: Mapping[str, Model]
    shuffles: Sequence[str]
    seeds: Sequence[int]
    skipped: Sequence[str] = ()  # These sentences name the splits that were too small.

    def __post_init__(self) -> None:
        if self.predicts_ratings:
            if others := [n for n, m in self.models.items() if not m.rates]:
                raise DataError(f"{others[0]!r} predicts no ratings. Use {quoted(RATING_MODELS)}.")
            if "inputs" in self.shuffles:
                raise DataError(
                    "The 'inputs' shuffle would part items from their ratings. Use 'history'."
                )
        for split, arm in self.arms.items():
            for name, model in self.models.items():
                model.require_data(arm.original.assignment.log)
                if model.neural and not self.predicts_ratings:
                    self._require_room(split, name)

    @property
    def predicts_ratings(self) -> bool:
        return next(iter(self.arms.values())).original.target == "rating"

    @property
    def metrics(self) -> list[str]:
        if self.predicts_ratings:
            return list(OF_RATINGS)
        cutoffs = {arm.scoring.k for arm in self.arms.values()}
        k = cutoffs.pop() if len(cutoffs) == 1 else "K"
        names = [*OF_RANKS, "Coverage"]
        if "inference" in self.shuffles:
            names.append("Jaccard")
        return [f"{name}@{k}" for name in names]

    def metric_on(self, split: str, metric: str) -> str:
        """Replace the ``@K`` of a metric with the cutoff of this split."""
        return metric.replace("@K", f"@{self.arms[split].scoring.k}")

    @cached_property
    def fits(self) -> list[Fit]:
        """These are all fits, ordered seed by seed so that whole pairs are ready early."""
        sharing: dict[Variant, list[str]] = {}
        for name, arm in self.arms.items():
            sharing.setdefault(arm.original, []).append(name)
        return [
            Fit(split, model, conditions, seed, tuple(rescored))
            for seed in self.seeds
            for split, *rescored in sharing.values()
            for conditions in self._conditions(self.arms[split])
            for model in self.models
        ]

    @cached_property
    def runs(self) -> list[Run]:
        """These are all runs, in the order in which tables show them."""
        orders: list[list[Any]] = [[*self.arms], [*self.models], [*CONDITIONS], [*self.seeds]]
        runs = (run for fit in self.fits for run in fit.runs)
        return sorted(runs, key=lambda run: [o.index(v) for o, v in zip(orders, run, strict=True)])

    @cached_property
    def identities(self) -> dict[Run, str]:
        """Each run's JSON here holds all that decides its numbers. Stored runs are found by it."""
        return {run: json.dumps(self._identity(run), sort_keys=True) for run in self.runs}

    @property
    def has_protocols(self) -> bool:
        """This is true if two models can be compared under several protocols."""
        return len(self.arms) > 1 and len(self.models) > 1

    @property
    def comparisons(self) -> int:
        """This counts the changes from the original that are tested on each metric."""
        return len({run[:3] for run in self.runs if run.condition != ORIGINAL})

    @property
    def notes(self) -> list[str]:
        """These say, for each split, what a reader has to know about its numbers."""
        if len(self.arms) == 1:
            return [note for arm in self.arms.values() for note in arm.notes]
        if len(self.arms) > _MOST_NOTES:
            return list(
                dict.fromkeys(
                    arm.masking.describe(arm.scoring.mask_seen) for arm in self.arms.values()
                )
            )
        first = next(iter(self.arms.values())).notes
        shared = [note for note in first if all(note in arm.notes for arm in self.arms.values())]
        own = {name: [n for n in arm.notes if n not in shared] for name, arm in self.arms.items()}
        return [*shared, *(f"{name}: {' '.join(notes)}" for name, notes in own.items() if notes)]

    @property
    def trained(self) -> list[str]:
        """These are the names of the models that are not built-in baselines."""
        return [name for name, model in self.models.items() if not model.is_baseline]

    def trainings(self, split: str) -> dict[Training, list[str]]:
        """Group the names of the networks by the settings that they have on a split."""
        found: dict[Training, list[str]] = {}
        for name, model in self.models.items():
            if model.neural:
                found.setdefault(self.arms[split].training_of(model), []).append(name)
        return found

    def _identity(self, run: Run) -> dict[str, Any]:
        arm, model = self.arms[run.split], self.models[run.model]
        identity = {
            "data": arm.variant(run.condition).digest,
            "target": arm.original.target,
            "model": model.identity,
            "condition": run.condition,
            "seed": run.seed,
            "scoring": None if self.predicts_ratings else arm.scoring.stored,
            "training": arm.training_of(model).stored if model.neural else None,
        }
        if arm.variant(run.condition).candidates_digest:
            identity["candidates"] = arm.variant(run.condition).candidates_digest
        if model.is_baseline and (settings := arm.tuner.stored(model.name)):
            identity["settings"] = settings
            if arm.tuner.tunes:
                identity["tuned_on"] = [
                    arm.original.digest,
                    (arm.validated_by or arm.scoring).stored,
                ]
        if arm.validated_by not in (None, arm.scoring) and not model.is_baseline:
            identity["validated_by"] = arm.validated_by and arm.validated_by.stored
        return identity

    def _conditions(self, arm: Arm) -> list[tuple[str, ...]]:
        """Group an arm's conditions by the fit that they share."""
        fits: dict[str, tuple[str, ...]] = {
            name: (name, "nonrepeat_targets") if variant.with_nonrepeats else (name,)
            for name, variant in arm.variants.items()
        }
        if "inference" in self.shuffles:
            fits[ORIGINAL] += ("inference",)
        return [*fits.values(), *((name,) for name in self.shuffles if name != "inference")]

    def _require_room(self, split: str, model: str) -> None:
        """Raise an error if a softmax over all items would take too much memory."""
        batches = self.arms[split].batches[self.models[model].cloze]
        cells = batches.lessons * len(batches.train.histories.item_ids)
        if batches.size.loss == "softmax" and cells > _MOST_SOFTMAX_CELLS:
            raise DataError(
                f"A softmax over all items would take {4 * cells / 1e9:,.0f} GB a batch on "
                f"{split}. Pass settings={{'loss': 'sampled_softmax'}} or a smaller 'batch'."
            )
