"""The lists of a model that is fitted here: a built-in one, or the user's own."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Ints
from ..errors import DataError
from ..experiment.design.conditions import ORIGINAL
from ..experiment.design.masking import Masking, decide_masking
from ..experiment.design.presets import PRESETS, settle
from ..experiment.runs.fits import Fits
from ..experiment.runs.outcomes import Outcome
from ..experiment.runs.trial import Report, Trial
from ..experiment.runs.worker import Worker
from ..models.model import INSTALL_HINT, Model, installed_backend
from ..models.training import Training
from ..scoring.histories import Histories, spans
from ..scoring.queries import Task, make_task
from ..scoring.scores import NO_ITEM, Scoring
from ..splits.assignment import Assignment
from ..splits.refitting import refitted
from ..splits.stage_queries import StageQueries
from .lists import Lists, codes_in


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
    def negatives(self) -> tuple[Ints, Ints] | None:
        """The query and the item code of each negative that came with the split, by query."""
        if self.asked.negatives is None:
            return None
        users, ids = self.asked.negatives
        numbers, distinct = ids.factorize()
        items = codes_in(self.asked.assignment.log.item_ids, pd.Index(distinct))[numbers]
        users, items = users[items >= 0], items[items >= 0]
        starts, ends = (np.searchsorted(users, self.asked.users, s) for s in ("left", "right"))
        query = np.repeat(np.arange(len(self.asked)), ends - starts)
        return query, items[spans(starts, ends - starts)]

    @cached_property
    def task(self) -> Task:
        task = make_task(self.trained_on, "item", stage=self.asked.stage)
        if not len(task.train.items):
            raise DataError("Train has no rows, so no model can be fitted. Pass baselines=[].")
        events = self.asked.events
        train = replace(task.train, times=events.time[self.trained_on.rows("train")])
        inputs = replace(task.test.inputs, asked_at=events.time[self.asked.first_targets])
        return replace(task, train=train, test=replace(task.test, inputs=inputs))

    def runs(
        self,
        model: Model,
        seeds: Sequence[int],
        among_candidates: bool,
        report: Report = lambda _: None,
    ) -> list[Lists]:
        scoring, training = self.settled
        if model.name == "own_history" and model.counts:
            scoring = replace(scoring, mask_seen=False)
        task = self._among_candidates if among_candidates else self.task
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

    @cached_property
    def _among_candidates(self) -> Task:
        assert self.negatives is not None
        is_warm = self.item_counts > 0
        query, item = (each[is_warm[self.negatives[1]]] for each in self.negatives)
        lengths = np.bincount(query, minlength=len(self.asked))
        numbers = (np.cumsum(is_warm) - 1)[item]
        negatives = Histories(
            numbers, lengths.cumsum() - lengths, lengths, self.task.train.item_ids
        )
        return replace(self.task, test=replace(self.task.test, negatives=negatives))

    def _lists(self, outcome: Outcome) -> Lists:
        if outcome.lists is None:
            raise DataError(f"The model {outcome.status}. {outcome.message}")
        codes = np.append(np.flatnonzero(self.item_counts), NO_ITEM).astype(np.int32)
        return Lists(codes[outcome.lists], self.asked.assignment.log.item_ids)
