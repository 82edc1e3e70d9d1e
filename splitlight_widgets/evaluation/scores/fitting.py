"""This module decides which runs ``evaluate`` needs, and what their models are trained on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...arrays import LATEST, Ints
from ...errors import DataError
from ...models.baselines import BASELINES, baseline_settings
from ...models.model import Model
from ...models.top_items import NO_ITEM
from ...shards.progress import progress, stop_if_unwanted
from ...splits.assignment import Assignment
from ...splits.changes import CHANGES
from ...splits.refitting import end_of_the_past, refitted
from ...splits.stage_queries import StageQueries
from ..lists.answers import Answers
from ..runner.outcomes import Outcome
from ..runner.presets import Preset, settle_for
from ..runner.runner import Job, Runner
from ..runner.tuning import Tuner
from ..scoring.masking import Masking, masking_of
from ..scoring.ranks import Ranks
from ..scoring.settings import Scoring
from ..scoring.tasks import Task, make_task
from ..scoring.top_lists import TopLists
from .candidates import Candidates

_LEAST_TIES = 0.001  # This is a share of the events.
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
    metric: str
    refit: bool = False
    tune: bool = False
    tuned_like: "Setup | None" = None  # The baselines take the settings of this earlier fold.
    # Setups that differ in refit share these, since tuning never learns from validation.
    tuners: dict[tuple[bool, int | None], Tuner] = field(default_factory=dict)
    _shuffled: dict[Model, Ranks] = field(default_factory=dict, init=False)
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

    @property
    def how_set(self) -> str:
        """This phrase says where the baselines' settings come from."""
        return "tuned on validation" if self.tune and self.tuner(None).validation else "untuned"

    def tuner(self, among: Candidates | None) -> Tuner:
        """Return the tuner. In the place of given candidates, it samples as many negatives."""
        if self.tuned_like is not None:
            return replace(self.tuned_like, settings=self.settings, tune=self.tune).tuner(among)
        negatives = self.scoring.negatives
        if among is not None:
            negatives = max(self.depth, int(np.median(among.counts(len(self.asked)))))
        if (self.tune, negatives) not in self.tuners:
            self.tuners[self.tune, negatives] = Tuner(
                self.asked.assignment,
                replace(self.scoring, negatives=negatives),
                self.metric,
                baseline_settings(self.settings),
                self.tune,
                free=self.asked.stage == "test",
                threads=self.workers,
            )
        return self.tuners[self.tune, negatives]

    def on_validation(self, names: Sequence[str], among: Candidates | None) -> dict[str, float]:
        """Give each of these baselines' score on validation, or NaN if there is none."""
        tuner = self.tuner(among)
        return {name: tuner.validated(name, stop_if_unwanted).value for name in names}

    def with_ties_shuffled(self, models: Sequence[Model]) -> dict[Model, Ranks]:
        """Give the ranks of these baselines after one shuffle of the ties, if there are any."""
        split = self.asked.assignment
        new = [model for model in models if model not in self._shuffled]
        if new and split.source._events.tied.mean() >= _LEAST_TIES:
            shuffled = CHANGES["ties"].apply(split)
            task = make_task(refitted(shuffled) if self.refit else shuffled, stage=self.asked.stage)
            jobs = [self._jobs(model, task, None)[0] for model in new if len(task.test)]
            for job, outcome in zip(jobs, self._run(jobs, None), strict=True):
                assert outcome.ranks is not None
                self._shuffled[job.model] = outcome.ranks
        return self._shuffled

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
            jobs = [job for model in new for job in self._jobs(model, task, among)]
            for job, outcome in zip(jobs, self._run(jobs, among), strict=True):
                self._kept.setdefault((job.model, among), []).append(self._top(task, outcome))
        return [self._kept[model, among] for model in models]

    def _run(self, jobs: Sequence[Job], among: Candidates | None) -> list[Outcome]:
        """Do the jobs, and report how far tuning has come."""
        tuner, names = self.tuner(among), list(dict.fromkeys(job.model.name for job in jobs))
        kinds = {BASELINES[job.model.name] for job in jobs if job.model.is_baseline}
        budget = sum(kind.trials for kind in kinds if kind.declared and self.tune)
        before = tuner.trials_done
        with progress() as say, Runner(self.workers) as runner:

            def report() -> None:
                if done := tuner.trials_done - before:
                    say(f"Tuning the baselines: {done} of at most {budget} trials", done / budget)
                else:
                    say(f"Fitting {', '.join(names)}", None)

            return runner.outcomes(jobs, on_wait=report)

    def _settled(self, cloze: bool) -> tuple[Scoring, Any]:
        settings = {**self.settings, "k": self.depth}
        return settle_for(self.asked.assignment, self.preset, settings, self.masking, cloze)

    def _jobs(self, model: Model, task: Task, among: Candidates | None) -> list[Job]:
        scoring, training = self._settled(model.cloze)
        seeds = self.seeds[:1] if model.is_baseline and not scoring.negatives else self.seeds
        before = (lambda: make_task(self.asked.assignment)) if self.refit else None
        job = Job(model, lambda: task, 0, scoring, training, before_refit=before, keeps_lists=True)
        settings = self.tuner(among).settings_of(model)
        return [replace(job, seed=seed, settings=settings) for seed in seeds]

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
