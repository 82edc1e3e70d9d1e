"""A change is measured by running one model before and after it, and comparing by user."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ...log.random_keys import history_keys, uniform
from ...models.model import Model
from ...models.training import Training
from ...splits.assignment import Assignment
from ...splits.changes import Change
from ...splits.stage_queries import StageQueries
from ..runner.outcomes import Epoch, Outcome
from ..runner.runner import Job, Runner
from ..runner.tuning import Tuner
from ..scoring.settings import Scoring
from ..scoring.tasks import LEAST_QUERIES, Task, TooFewTargetsError, make_task
from ..statistics import UserScores, compare
from .causes import AMONG_ALL_ITEMS

PROXY = "sequential_rules"

_MOST_CELLS = 4 * 10**8  # This counts queries times items.
_FEWEST_SAMPLED = 5_000


class Effect(NamedTuple):
    """An effect holds the scores before and after one cause is removed.

    ``change`` and its interval are shares of ``before``. ``caveat`` is that of a run, if any run
    has one. Leakage also has the ``excess`` of its change over that of its control, with an
    interval, and its ``p`` tests that.
    """

    cause: str
    before: float
    after: float
    change: float
    ci_low: float
    ci_high: float
    p: float
    action: str
    caveat: str = ""
    excess: float = math.nan
    excess_low: float = math.nan
    excess_high: float = math.nan


@dataclass(frozen=True, eq=False)
class Measurement:
    """This measures changes for one model on one split, with its training fixed."""

    split: Assignment
    model: Model
    scoring_of: Callable[[Assignment], Scoring]
    training: Training
    metric: str
    seeds: Sequence[int]
    among_candidates: bool
    runner: Runner
    on_epoch: Callable[[Epoch], None]
    tuner: Tuner

    @cached_property
    def scoring(self) -> Scoring:
        return self.scoring_of(self.split)

    @cached_property
    def scored_share(self) -> float:
        """This is the share of the users whose targets are scored."""
        queries, items = len(StageQueries(self.split, "test")), self.split.source._item_counts
        most = max(_MOST_CELLS / np.count_nonzero(items), _FEWEST_SAMPLED)
        return min(1.0, most / max(queries, 1))

    @cached_property
    def as_it_is(self) -> list[Outcome]:
        """These are the outcomes on the unchanged split, one for each seed that matters."""
        task = self.task(self.split)
        return self.run([self.job(lambda: task, seed) for seed in self.seeds_that_matter])

    def effect(self, cause: str, change: Change) -> Effect:
        """Measure a change. If any run on either side has a caveat, so has the result."""
        if change.shuffles:
            jobs = [
                self.job(partial(self._shuffled, change, s), s, spoilt=True) for s in self.seeds
            ]
        else:
            jobs = self._jobs_after(change)
        outcomes = self.run(jobs)
        before, after = self.scores(self.as_it_is), self.scores(outcomes)
        difference = compare(after, before, same_model=True, shuffled=change.shuffles)
        was, now, action = mean_score(before), mean_score(after), change.action
        if jobs[0].scoring.mask_seen != self.scoring.mask_seen:
            action += f" (and so {'' if jobs[0].scoring.mask_seen else 'not '}masking seen items)"
        caveat = max(each.caveat for each in (*self.as_it_is, *outcomes))
        return Effect(cause, was, now, *difference.as_share_of(was), action, caveat)

    @property
    def seeds_that_matter(self) -> Sequence[int]:
        """These are the seeds to run. A baseline needs just one, unless negatives are sampled."""
        is_deterministic = self.model.is_baseline and not self.scoring.negatives
        return self.seeds[:1] if is_deterministic else self.seeds

    def job(self, task: Callable[[], Task], seed: int, spoilt: bool = False) -> Job:
        return Job(self.model, task, seed, self.scoring, self.training, spoilt=spoilt)

    def _shuffled(self, change: Change, seed: int) -> Task:
        return self.task(change.apply(self.split, seed))

    def _jobs_after(self, change: Change) -> list[Job]:
        """Return the jobs that score the changed split just as ``evaluate`` would."""
        if change is AMONG_ALL_ITEMS:
            task, scoring = self.task(self.split, among_candidates=False), self.scoring
        else:
            changed = change.apply(self.split)
            task, scoring = self.task(changed), self.scoring_of(changed)
        before = partial(self.task, self.split) if change.refits else None
        return [
            Job(self.model, lambda: task, seed, scoring, self.training, before_refit=before)
            for seed in self.seeds_that_matter
        ]

    def run(self, jobs: Sequence[Job]) -> list[Outcome]:
        settings = self.tuner.settings_of(self.model)
        return self.runner.outcomes(
            [replace(job, settings=settings) for job in jobs], self.on_epoch
        )

    def scores(self, outcomes: Sequence[Outcome]) -> list[UserScores]:
        return [each.ranks.by_user(self.metric) for each in outcomes if each.ranks]

    def task(self, split: Assignment, among_candidates: bool = True) -> Task:
        if self.scored_share < 1:
            events = split.log._events
            is_unscored = uniform(history_keys(events, 0, "scored")) >= self.scored_share
            split = split.without(np.repeat(is_unscored, events.lengths), "test_target")
        if len(StageQueries(split, "test")) < LEAST_QUERIES or split.size("train") < 2:
            raise TooFewTargetsError(f"It leaves under {LEAST_QUERIES} predictions, or no train.")
        return make_task(split, candidates=among_candidates and self.among_candidates)


def mean_score(runs: Sequence[UserScores]) -> float:
    return fmean(run.value for run in runs)
