"""Trained networks are kept by what their training depended on, to be scored again."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...models.histories import Histories
from ...models.training import Training
from ..scoring.tasks import Task
from .caveats import convergence_caveat, popularity_caveat, popularity_on_validation
from .outcomes import Epoch, Outcome
from .trial import Report, Trial
from .worker import Worker

_MOST_BYTES = 2**29


class _Trained(NamedTuple):
    """This holds a trained network, its learning curve and the caveats on its training."""

    network: bytes  # The network is pickled, since only a worker may load Keras.
    curve: Sequence[Epoch]
    validated_on: str
    convergence_caveat: str
    popularity_caveat: str

    def caveat(self, trial: Trial) -> str:
        against_popularity = self.popularity_caveat if trial.must_beat_popularity else ""
        return f"{self.convergence_caveat} {against_popularity}".strip()


class Networks:
    """This cache keeps up to 512 MiB of trained networks, so that they need no second training."""

    def __init__(self) -> None:
        self._kept: dict[object, _Trained] = {}

    def perform(
        self,
        worker: Worker,
        trial: Trial,
        kind: str,
        size: Training,
        report: Report,
        before_refit: Task | None = None,
    ) -> dict[str, Outcome]:
        """Train a network, or take the one that is kept, and score it.

        A refit has no validation, so it takes the number of epochs that was best
        ``before_refit``, and the caveat of that training.
        """
        if before_refit is not None and size.patience and len(before_refit.validation):
            first = replace(
                trial, task=before_refit, conditions=trial.conditions[:1], rescorings=()
            )
            outcome = self.perform(worker, first, kind, size, report)[first.conditions[0]]
            if outcome.status != "done":
                return dict.fromkeys(trial.conditions, outcome)
            sign = 1 if trial.task.train.ratings is None else -1
            best = np.argmax([sign * epoch.validation for epoch in outcome.curve])
            size = replace(size, epochs=int(best) + 1, patience=None)
            return _with_caveat(self.perform(worker, trial, kind, size, report), outcome.caveat)
        task, asked = trial.task, trial.task.validation
        validation = f"{_digest(asked.inputs, asked.targets, asked.had)} {trial.scoring}"
        # Validation shapes a network only by stopping it early.
        stopped_by = validation if size.patience and len(asked) else None
        key = _digest(task.train), trial.shuffle_in_training, trial.seed, kind, size, stopped_by
        if fit := self._kept.get(key):
            curve = fit.curve
            if fit.validated_on != validation:
                curve = [epoch._replace(validation=math.nan) for epoch in curve]
            outcomes, _ = worker.perform(trial, kind, size, report, (fit.network, curve))
            return _with_caveat(outcomes, fit.caveat(trial))
        outcomes, network = worker.perform(trial, kind, size, report, None)
        if not network:  # The run failed or diverged.
            return outcomes
        curve = outcomes[trial.conditions[0]].curve
        fit = _Trained(
            network,
            curve,
            validation,
            convergence_caveat(curve, size, lower_is_better=task.train.ratings is not None),
            popularity_caveat(curve, size, popularity_on_validation(trial), trial.scoring.k),
        )
        room = _MOST_BYTES - sum(len(each.network) for each in list(self._kept.values()))
        if len(network) <= room:
            self._kept[key] = fit
        return _with_caveat(outcomes, fit.caveat(trial))


def _with_caveat(outcomes: dict[str, Outcome], caveat: str) -> dict[str, Outcome]:
    return {
        name: replace(outcome, caveat=caveat) if outcome.status == "done" else outcome
        for name, outcome in outcomes.items()
    }


def _digest(*parts: Histories) -> str:
    """Hash the items and ratings of some histories, for use in a cache key."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(f"{len(part.item_ids)} {len(part)} {len(part.items)}".encode())
        for values in (part.items, part.starts, part.lengths, part.ratings):
            digest.update(b"" if values is None else values.tobytes())
    return digest.hexdigest()
