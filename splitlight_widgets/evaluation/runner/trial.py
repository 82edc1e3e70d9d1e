"""A trial fits one model once, and scores it under every condition that shares the fit."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...errors import DataError
from ...models.baseline import Baseline
from ...models.histories import Histories, Train
from ...models.training import DivergedError
from ..scoring.metrics import jaccard
from ..scoring.ranking import Evaluation, rank, rank_baseline, rate
from ..scoring.settings import Scoring
from ..scoring.tasks import Queries, Task
from .outcomes import Epoch, Outcome

Report = Callable[[Epoch | None], None]


@dataclass(frozen=True, eq=False)
class Trial:
    """A trial holds the task, the seed and the scoring for one fit of a model.

    The model is trained under the first of ``conditions``, and the others only score it
    differently. So do ``rescorings``, whose outcomes are under ``outcome_key``. Validation follows
    ``scoring``.

    ``must_beat_popularity`` is false where the data was spoilt on purpose, as by a shuffle, so that
    even a well trained network may have nothing more to learn than popularity.
    """

    task: Task
    conditions: tuple[str, ...]
    seed: int
    scoring: Scoring
    validate_every: int = 1
    keeps_lists: bool = False
    rescorings: tuple[Scoring, ...] = ()
    must_beat_popularity: bool = True
    threads: int | None = None  # A baseline is scored in so many.

    @property
    def shuffle_in_training(self) -> str | None:
        """This is the shuffle to apply during the fit, if there is one.

        The other conditions are in the task's data already, or act on scoring.
        """
        return self.conditions[0] if self.conditions[0] in ("train_only", "inputs") else None

    def perform(
        self, model: Any, report: Report, device: str = "", trained: Sequence[Epoch] = ()
    ) -> dict[str, Outcome]:
        """Fit and score the model, and return an outcome for each condition and rescoring.

        ``report`` is called with each epoch, and with None before each block of queries. It may
        raise an error to stop the run. A model that comes with the epochs it was ``trained`` in is
        only scored.
        """
        curve = list(trained)
        began = time.perf_counter() - (curve[-1].seconds if curve else 0.0)

        def validate(loss: float = math.nan) -> float:
            value = math.nan
            if len(self.task.validation) and (len(curve) + 1) % self.validate_every == 0:
                scores = self._evaluate(model, self.task.validation, report).scores
                value = next(iter(scores.values())).value
            curve.append(Epoch(float(loss), value, time.perf_counter() - began))
            report(curve[-1])
            return value if self.task.train.ratings is None else -value

        try:
            if not trained:
                self._fit(model, validate)
            plain = self._evaluate(model, self.task.test, report)
            scores = self._under_each_condition(plain, model, report)
            for number, scoring in enumerate(self.rescorings, start=1):
                again = replace(self, scoring=scoring)
                first = again._evaluate(model, self.task.test, report)
                found = again._under_each_condition(first, model, report)
                scores |= {outcome_key(name, number): each for name, each in found.items()}
        except Exception as error:
            return failure(self.conditions, error, curve, time.perf_counter() - began)
        seconds = time.perf_counter() - began
        lists = plain.judged if self.keeps_lists else None
        return {
            name: Outcome(
                "done", each.scores, curve, seconds, device, ranks=each.ranks, lists=lists
            )
            for name, each in scores.items()
        }

    def _fit(self, model: Any, validate: Callable[[float], float]) -> None:
        trained, histories = self.shuffle_in_training, self.task.train
        rng = np.random.default_rng([self.seed, 0, 2])
        if trained == "train_only":
            histories = histories.permuted(rng)
        train = Train(histories, rng if trained == "inputs" else None)
        model.fit(train, self.seed, validate)
        if trained == "inputs" and not (
            train.gave_examples
            or isinstance(model, Baseline)
            or getattr(model, "order_free", False)
        ):
            raise DataError(
                "The 'inputs' shuffle acts on train.examples(), which this model never calls. "
                "Use 'history' for it."
            )

    def _under_each_condition(
        self, plain: Evaluation, model: Any, report: Report
    ) -> dict[str, Evaluation]:
        task = self.task
        scores = {self.conditions[0]: plain}
        if "inference" in self.conditions:
            rng = np.random.default_rng([self.seed, 0, 3])
            shuffled = self._evaluate(model, task.test, report, rng)
            scores["inference"] = shuffled
            if plain.lists is not None and shuffled.lists is not None:
                overlap = jaccard(plain.lists, shuffled.lists, task.test.group)
                shuffled.scores[f"Jaccard@{self.scoring.k}"] = overlap
        if "nonrepeat_targets" in self.conditions and task.nonrepeats is not None:
            scores["nonrepeat_targets"] = self._evaluate(model, task.nonrepeats, report)
        return scores

    def _evaluate(
        self,
        model: Any,
        queries: Queries,
        report: Report,
        shuffler: np.random.Generator | None = None,
    ) -> Evaluation:
        ratings = self.task.train.ratings

        def given(inputs: Histories) -> Histories:
            report(None)
            if shuffler is None:
                return inputs
            return inputs.permuted(shuffler, keep_last=ratings is not None)

        def score(inputs: Histories) -> Any:
            return model.score(given(inputs))

        if isinstance(model, Baseline):
            in_turn = shuffler is not None
            return rank_baseline(
                model, queries, self.scoring, self.seed, given, self.threads, in_turn
            )
        if ratings is None:
            return rank(score, queries, self.scoring, self.seed)
        return rate(score, queries, np.unique(ratings))


def outcome_key(condition: str, rescoring: int) -> str:
    """Return the key of a condition's outcome. Rescoring 0 is the trial's own scoring."""
    return f"{condition} {rescoring}" if rescoring else condition


def failure(
    conditions: tuple[str, ...], error: Exception, curve: list[Epoch], seconds: float
) -> dict[str, Outcome]:
    """Turn an error into the same failed or diverged outcome for every condition."""
    ours = isinstance(error, DataError | DivergedError)
    outcome = Outcome(
        "diverged" if isinstance(error, DivergedError) else "failed",
        curve=curve,
        seconds=seconds,
        message=str(error) if ours else f"{type(error).__name__}: {error}",
    )
    return dict.fromkeys(conditions, outcome)
