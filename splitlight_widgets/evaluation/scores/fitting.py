"""This module decides which runs ``evaluate`` needs, and what their models are trained on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ...arrays import LATEST, Ints
from ...errors import DataError
from ...models.model import Model
from ...shards.progress import progress
from ...splits.assignment import Assignment
from ...splits.refitting import end_of_the_past, refitted
from ...splits.stage_queries import StageQueries
from ..lists.answers import Answers
from ..runner.outcomes import Outcome
from ..runner.presets import Preset, settle_for
from ..runner.runner import Job, Runner
from ..scoring.masking import Masking, masking_of
from ..scoring.settings import NO_ITEM, Scoring
from ..scoring.tasks import Task, make_task
from ..scoring.top_lists import TopLists
from .candidates import Candidates

_LEAST_NEW_ITEMS, _LEAST_NEW_SHARE, _FAR_MORE = 3, 0.002, 2


@dataclass(frozen=True, eq=False)
class Setup:
    """A setup trains and scores the models that ``evaluate`` fits, and keeps their lists."""

    asked: StageQueries
    depth: int
    seeds: Sequence[int]
    preset: Preset
    settings: Mapping[str, Any]
    workers: int | None
    refit: bool = False
    _kept: dict[tuple[Model, Candidates | None], list[TopLists]] = field(
        default_factory=dict, init=False
    )

    @cached_property
    def masking(self) -> Masking:
        return masking_of(self.asked.assignment)

    @cached_property
    def scoring(self) -> Scoring:
        return self._settled(cloze=False)[0]

    @cached_property
    def trained_on(self) -> Assignment:
        return refitted(self.asked.assignment) if self.refit else self.asked.assignment

    @cached_property
    def item_counts(self) -> Ints:
        """This counts the train events of each item, by item code."""
        events = self.asked.events
        return np.bincount(events.item[self.trained_on.rows("train")], minlength=events.item_codes)

    @cached_property
    def first_times(self) -> Ints:
        """This is the time of each item's first event in the log as it was read, by item code."""
        log = self.asked.assignment.log
        whole = (
            log._raw if log._raw._item_ids is log._item_ids and log._raw._shards.in_memory else log
        )
        first = np.full(len(log._item_ids), LATEST)
        np.minimum.at(first, whole._events.item, whole._events.time)
        return first

    def lists(self, models: Sequence[Model], among: Candidates | None) -> list[list[TopLists]]:
        """Give the runs of each model."""
        new = [model for model in dict.fromkeys(models) if (model, among) not in self._kept]
        if new:
            if not self.item_counts.any():
                raise DataError("Train has no rows, so no model can be fitted. Pass baselines=[].")
            for model in new:
                model.require_data(self.asked.assignment.log)
            candidates = False if among is None else among.pairs
            task = make_task(self.trained_on, stage=self.asked.stage, candidates=candidates)
            jobs = [job for model in new for job in self._jobs(model, task)]
            with progress() as say, Runner(self.workers) as runner:
                say(f"Fitting {', '.join(model.name for model in new)}", None)
                outcomes = runner.outcomes(jobs)
            for job, outcome in zip(jobs, outcomes, strict=True):
                self._kept.setdefault((job.model, among), []).append(self._top(task, outcome))
        return [self._kept[model, among] for model in models]

    def _settled(self, cloze: bool) -> tuple[Scoring, Any]:
        settings = {**self.settings, "k": self.depth}
        return settle_for(self.asked.assignment, self.preset, settings, self.masking, cloze)

    def _jobs(self, model: Model, task: Task) -> list[Job]:
        scoring, training = self._settled(model.cloze)
        seeds = self.seeds[:1] if model.is_baseline and not scoring.negatives else self.seeds
        before = (lambda: make_task(self.asked.assignment)) if self.refit else None
        return [
            Job(model, lambda: task, seed, scoring, training, before_refit=before, keeps_lists=True)
            for seed in seeds
        ]

    def _top(self, task: Task, outcome: Outcome) -> TopLists:
        assert outcome.lists is not None
        items = np.append(task.item_codes, NO_ITEM).astype(np.int32)[outcome.lists]
        answered, item_ids = np.ones(len(items), dtype=bool), self.asked.assignment.log._item_ids
        return TopLists(items, item_ids, answered, caveat=outcome.caveat)


def knows_validation_period(answers: Answers, depth: int) -> bool:
    """Tell whether lists come from a model that was also trained on a validation period.

    Only such a model can know the items that first appear in that period, unless a query's own
    input holds them. Lists that draw on the whole catalogue hold some too, but they favour these
    neither over still later items, nor by how popular they were.
    """
    asked, split = answers.asked, answers.asked.assignment
    has_period = split.log.timed and split.size("validation_target") and asked.stage == "test"
    if not has_period or end_of_the_past(split) is None:
        return False
    events, top = asked.events, answers.top(depth)
    before, after = (
        np.bincount(events.item[each.rows("train")], minlength=events.item_codes)
        for each in (split, refitted(split))
    )
    listed = top.items[(top.items != NO_ITEM) & (top.items < len(before)) & ~top.seen(asked)]
    times_listed = np.bincount(listed, minlength=len(before))
    is_new, is_later = (before == 0) & (after > 0), (after == 0) & (split.log._item_counts > 0)
    new = times_listed[is_new]
    if np.count_nonzero(new) < _LEAST_NEW_ITEMS or new.sum() < _LEAST_NEW_SHARE * len(listed):
        return False
    over_later = is_later.any() and new.mean() > _FAR_MORE * times_listed[is_later].mean()
    by_popularity = np.average(after[is_new], weights=new) > _FAR_MORE * after[is_new].mean()
    return bool(over_later or by_popularity)
