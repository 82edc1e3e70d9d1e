"""The lists of a model that is fitted here: a built-in one, or the user's own."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...arrays import LATEST, Ints
from ...errors import DataError
from ..experiment.conditions import ORIGINAL
from ..scoring.masking import Masking, decide_masking
from ..runner.presets import PRESETS, settle
from ..runner.networks import Fits
from ..runner.outcomes import Outcome
from ..runner.trial import Report, Trial
from ..runner.worker import Worker
from ...models.model import INSTALL_HINT, Model, installed_backend
from ...models.training import Training
from ..scoring.tasks import Task, among_negatives, make_task, with_times
from ..scoring.settings import NO_ITEM, Scoring
from ...splits.assignment import Assignment
from ...splits.refitting import refitted
from ...splits.stage_queries import StageQueries
from ..scoring.top_lists import TopLists


@dataclass(frozen=True, eq=False)
class Fitter:
    """``settings`` change the quick preset of experiments."""

    asked: StageQueries
    depth: int
    settings: Mapping[str, Any]
    refit: bool = False

    @cached_property
    def masking(self) -> Masking:
        return decide_masking({"": [self.asked.assignment.source]})[""]

    @cached_property
    def settled(self) -> tuple[Scoring, Training]:
        changes = {**self.settings, "k": self.depth}
        return settle(PRESETS["quick"], changes, "item", 0, self.masking.advised)

    @cached_property
    def trained_on(self) -> Assignment:
        return refitted(self.asked.assignment) if self.refit else self.asked.assignment

    @cached_property
    def item_counts(self) -> Ints:
        """By item code, its train events."""
        events = self.asked.events
        return np.bincount(events.item[self.trained_on.rows("train")], minlength=events.item_codes)

    @cached_property
    def first_times(self) -> Ints:
        """By item code, its first event in the log as it was read."""
        log = self.asked.assignment.log
        whole = log.raw if log.raw.item_ids is log.item_ids and log.raw.shards.in_memory else log
        first = np.full(len(log.item_ids), LATEST)
        np.minimum.at(first, whole.events.item, whole.events.time)
        return first

    @cached_property
    def task(self) -> Task:
        task = make_task(self.trained_on, "item", stage=self.asked.stage)
        if not len(task.train.items):
            raise DataError("Train has no rows, so no model can be fitted. Pass baselines=[].")
        return with_times(task, self.trained_on, self.asked.stage)

    def runs(
        self,
        model: Model,
        seeds: Sequence[int],
        negatives: tuple[Ints, Ints] | None,
        report: Report = lambda _: None,
    ) -> list[TopLists]:
        scoring, training = self.settled
        if model.name == "own_history" and model.counts:
            scoring = replace(scoring, mask_seen=False)
        task = self.task
        if negatives is not None:
            task = among_negatives(task, negatives, self.item_counts > 0)
        if model.counts and scoring.negatives is None:
            seeds = seeds[:1]
        trials = [Trial(task, (ORIGINAL,), seed, scoring, keeps_lists=True) for seed in seeds]
        if model.neural:
            outcomes = self._networks(model.name, trials, training, report)
        else:
            outcomes = (trial.perform(model.fresh(), report)[ORIGINAL] for trial in trials)
        return [self._lists(outcome) for outcome in outcomes]

    def _networks(
        self, kind: str, trials: Sequence[Trial], training: Training, report: Report
    ) -> Iterator[Outcome]:
        if not installed_backend():
            raise DataError(INSTALL_HINT)
        before = make_task(self.asked.assignment, "item") if self.refit else None
        with closing(Worker()) as worker:
            for trial in trials:
                yield Fits().perform(worker, trial, kind, training, report, before)[ORIGINAL]

    def _lists(self, outcome: Outcome) -> TopLists:
        if outcome.lists is None:
            raise DataError(f"The model {outcome.status}. {outcome.message}")
        codes = np.append(np.flatnonzero(self.item_counts), NO_ITEM).astype(np.int32)
        answered = np.ones(len(outcome.lists), dtype=bool)
        return TopLists(codes[outcome.lists], self.asked.assignment.log.item_ids, answered)
