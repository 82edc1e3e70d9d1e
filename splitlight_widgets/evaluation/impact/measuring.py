"""A change is measured by running one model before and after it, and comparing by user."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Ints, Mask, ranks, stable_order
from ...log.events import Events
from ...log.interactions import Interactions
from ...log.random_keys import history_keys, uniform
from ...models.model import Model
from ...models.sequential_rules import RulesKnownThen
from ...models.training import Training
from ...reading.read import read
from ...splits.assignment import Assignment, shards_with_roles
from ...splits.changes import CHANGES, Change
from ...splits.split import Split
from ...splits.splitters.splitter import splitter_to_repeat
from ...splits.stage_queries import StageQueries
from ..runner.outcomes import Epoch, Outcome
from ..runner.runner import Job, Runner
from ..scoring.ranks import Ranks
from ..scoring.settings import Scoring
from ..scoring.tasks import LEAST_QUERIES, Task, TooFewTargetsError, make_task
from ..statistics import Difference, UserScores, compare
from .causes import AMONG_ALL_ITEMS, KNOWING_THE_PAST

PROXY = "sequential_rules"

_MOST_CELLS = 4 * 10**8  # This counts queries times items.
_FEWEST_SAMPLED = 5_000
_FIRST_SLICES, _MOST_SLICES, _SETTLED = 4, 64, 0.02


class Effect(NamedTuple):
    """An effect holds the scores before and after one cause is removed.

    ``change`` and its interval are shares of ``before``. ``caveat`` is that of a run, if any run
    has one.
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


@dataclass(frozen=True, eq=False)
class Measurement:
    """This measures changes for one model on one split, with its scoring and training fixed."""

    split: Assignment
    model: Model
    scoring: Scoring
    training: Training
    metric: str
    seeds: Sequence[int]
    among_candidates: bool
    runner: Runner
    on_epoch: Callable[[Epoch], None]

    @cached_property
    def scored_share(self) -> float:
        """This is the share of the users whose targets are scored."""
        queries, items = len(StageQueries(self.split, "test")), self.split.source._item_counts
        most = max(_MOST_CELLS / np.count_nonzero(items), _FEWEST_SAMPLED)
        return min(1.0, most / max(queries, 1))

    @cached_property
    def as_it_is(self) -> list[Outcome]:
        """These are the outcomes on the unchanged split, one for each seed that matters."""
        task = self._task(self.split)
        return self._run([self._job(lambda: task, seed) for seed in self._seeds_that_matter])

    def effect(self, cause: str, change: Change) -> Effect:
        """Measure a change. If any run on either side has a caveat, so has the result."""
        if change is KNOWING_THE_PAST and not (self.model.is_baseline and self.model.name == PROXY):
            return self._between_bounds(change.action)
        seeds = self.seeds if change.shuffles else self._seeds_that_matter
        outcomes = self._run([self._job_after(change, seed) for seed in seeds])
        before, after = self._scores(self.as_it_is), self._scores(outcomes)
        difference = compare(after, before, same_model=True, shuffled=change.shuffles)
        was, now = _mean(before), _mean(after)
        caveat = max(each.caveat for each in (*self.as_it_is, *outcomes))
        return Effect(cause, was, now, *difference.as_share_of(was), change.action, caveat)

    @property
    def _seeds_that_matter(self) -> Sequence[int]:
        """These are the seeds to run. A baseline needs just one, unless negatives are sampled."""
        is_deterministic = self.model.is_baseline and not self.scoring.negatives
        return self.seeds[:1] if is_deterministic else self.seeds

    def _job(self, task: Callable[[], Task], seed: int, spoilt: bool = False) -> Job:
        return Job(self.model, task, seed, self.scoring, self.training, spoilt=spoilt)

    def _job_after(self, change: Change, seed: int) -> Job:
        if change is KNOWING_THE_PAST:
            knows_the_past = Model(PROXY, PROXY, own=RulesKnownThen)
            return replace(self._job(self._task_in_time, seed), model=knows_the_past)
        if change is AMONG_ALL_ITEMS:
            return self._job(partial(self._task, self.split, among_candidates=False), seed)
        job = self._job(lambda: self._task(change.apply(self.split, seed)), seed, change.shuffles)
        if change is CHANGES["refit"]:
            return replace(job, before_refit=partial(self._task, self.split))
        return job

    def _run(self, jobs: Sequence[Job]) -> list[Outcome]:
        return self.runner.outcomes(jobs, self.on_epoch)

    def _scores(self, outcomes: Sequence[Outcome]) -> list[UserScores]:
        return [each.ranks.by_user(self.metric) for each in outcomes if each.ranks]

    def _task(self, split: Assignment, among_candidates: bool = True) -> Task:
        if self.scored_share < 1:
            events = split.log._events
            is_unscored = uniform(history_keys(events, 0, "scored")) >= self.scored_share
            split = split.without(np.repeat(is_unscored, events.lengths), "test_target")
        if len(StageQueries(split, "test")) < LEAST_QUERIES or split.size("train") < 2:
            raise TooFewTargetsError(f"It leaves under {LEAST_QUERIES} predictions, or no train.")
        return make_task(split, candidates=among_candidates and self.among_candidates)

    def _task_in_time(self) -> Task:
        """Return the task with its test queries in time order, as ``RulesKnownThen`` needs."""
        task = self._task(self.split)
        assert task.test.inputs.asked_at is not None
        return replace(task, test=task.test.take(stable_order(ranks(task.test.inputs.asked_at))))

    def _between_bounds(self, action: str) -> Effect:
        """Measure leakage for a model that cannot be fitted anew for each target.

        It is fitted at the ends of slices of time. At a slice's start it knows too little, and at
        its end too much. Baselines go on slicing until the two agree.
        """
        before, slices = self._scores(self.as_it_is), _FIRST_SLICES
        base = _mean(before)
        while True:
            sides, caveat = self._bounds(slices)
            low, high = map(_mean, sides)
            is_settled = abs(high - low) <= _SETTLED * base or slices >= _MOST_SLICES
            if is_settled or not self.model.is_baseline:
                break
            slices *= 2
        ends = [compare(side, before, same_model=True) for side in sides]
        both = Difference(
            fmean(each.mean for each in ends),
            float(np.min([each.low for each in ends])),
            float(np.max([each.high for each in ends])),
            max(each.p for each in ends) if ends[0].mean * ends[1].mean > 0 else 1.0,
        )
        action = f"{action} (between the ends of {slices} slices of time)"
        return Effect("leakage", base, (low + high) / 2, *both.as_share_of(base), action, caveat)

    def _bounds(self, slices: int) -> tuple[list[list[UserScores]], str]:
        """Give each seed's scores with train cut at the start and at the end of each slice."""
        whole, events = self._task(self.split).test, self.split.log._events
        asked_at, targets, seeds = whole.inputs.asked_at, whole.rows[1], self._seeds_that_matter
        assert asked_at is not None
        starts = np.unique(np.quantile(asked_at, np.arange(slices) / slices, method="lower"))
        own = np.searchsorted(starts, asked_at, side="right") - 1

        def task(start: float, queries: Ints) -> Task:
            found = self._task(self.split.without(events.time >= start, "train"))
            return replace(found, test=found.test.take(queries))

        jobs: list[Job] = []
        places: list[tuple[int, int]] = []
        for number, start in enumerate([*starts, math.inf]):
            train = events[self.split.rows("train") & (events.time < start)]
            if len(train) < 10 * LEAST_QUERIES or not (train.lengths > 1).any():
                continue  # There is too little to learn from, so these targets are misses.
            queries = np.flatnonzero((own == number) | (own == number - 1))
            jobs += (self._job(partial(task, start, queries), seed, spoilt=True) for seed in seeds)
            places += ((number, run) for run in range(len(seeds)))
        outcomes = self._run(jobs)
        ranked = np.full((2, len(seeds), len(targets.query)), np.inf)
        for (number, run), outcome in zip(places, outcomes, strict=True):
            assert outcome.ranks is not None
            rows = np.flatnonzero(np.isin(own[targets.query], (number, number - 1)))
            ranked[number - own[targets.query[rows]], run, rows] = outcome.ranks.columns["rank"]
        sides = [
            [Ranks(targets, {"rank": r}).by_user(self.metric) for r in side] for side in ranked
        ]
        return sides, max(each.caveat for each in (*self.as_it_is, *outcomes))


def _mean(runs: Sequence[UserScores]) -> float:
    return fmean(run.value for run in runs)


MOST_EVENTS = 1_500_000


def sampled(data: Interactions | Split) -> tuple[Interactions | Assignment, float]:
    """Return the data in memory, and the share of the users that it keeps.

    Large data is cut down to a sample of the users, whose histories stay whole.
    """
    whole = data._assignment if isinstance(data, Split) else None
    log = data._assignment.log if isinstance(data, Split) else data
    share = min(1.0, MOST_EVENTS * (3 if whole and whole.has_copies else 1) / max(len(log), 1))
    if share == 1 and log._shards.in_memory:
        return whole or log, share
    if whole is None or splitter_to_repeat(whole):
        small = _in_memory(replace(log, _shards=log._shards.view(_some_users, share)))
        splitter = whole and splitter_to_repeat(whole)
        return splitter.apply(small)._assignment if splitter else small, share
    log._require_in_memory()
    rows = _drawn(log._events, share)
    small = log._select(rows)
    return replace(whole, log=small, shards=shards_with_roles(small, whole.roles[rows])), share


def _drawn(events: Events, share: float) -> Mask:
    return np.repeat(uniform(history_keys(events, 0, "impact")) < share, events.lengths)


def _some_users(shard: Events, share: float) -> Events:
    return shard[_drawn(shard, share)]


def _in_memory(log: Interactions) -> Interactions:
    if log._shards.in_memory:
        return log._select(slice(None))
    roles: dict[str, Any] = {
        role: log._roles.get(role, False) for role in ("event", "session", "basket")
    }
    return read(log.to_pandas(), name=log.name, **roles)
