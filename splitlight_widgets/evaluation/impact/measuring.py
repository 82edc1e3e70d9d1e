"""Fits one model before and after each change, and compares the two by user."""

import math
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Floats, Ints, ranks, stable_order
from ...errors import DataError
from ...log.random_keys import history_keys, uniform
from ...models.model import INSTALL_HINT, Model, installed_backend
from ...models.sequential_rules import RulesKnownThen
from ...models.training import Training
from ..scoring import metrics
from ..scoring.tasks import Task, among_negatives, make_task, with_times
from ..scoring.ranking import places
from ..scoring.settings import Score, Scoring
from ...scoring.statistics import relative
from ...shards.progress import Stopped
from ...shards.threads import in_threads
from ...splits.assignment import Assignment
from ...splits.stage_queries import StageQueries
from ..experiment.conditions import ORIGINAL
from ..scoring.masking import decide_masking
from ..runner.presets import Preset, settle
from ..runner.networks import Fits
from ..runner.outcomes import Outcome
from ..runner.trial import Report, Trial
from ..runner.worker import Worker
from .causes import Change

STAND_IN = "sequential_rules"
LEAST_QUERIES = 10

_MOST_CELLS = 4 * 10**8  # queries times items
_FEWEST_SAMPLED = 5_000
_FIRST_SLICES, _MOST_SLICES, _SETTLED = 4, 64, 0.02


class Price(NamedTuple):
    """``change`` and its interval are shares of ``before``. ``caveat`` is a run's, if any."""

    cause: str
    before: float
    after: float
    change: float
    ci_low: float
    ci_high: float
    p: float
    action: str
    caveat: str = ""


class TooFewTargetsError(DataError):
    """A change can leave too little to score."""


@dataclass(eq=False)
class Pricer:
    """``report`` hears of every epoch and block, and may stop the work by raising."""

    split: Assignment
    model: Model
    preset: Preset
    settings: Mapping[str, Any]
    seeds: Sequence[int]
    report: Report
    workers: int | None = None

    def __post_init__(self) -> None:
        if self.model.neural and not installed_backend():
            raise DataError(INSTALL_HINT)
        self._fits = Fits()
        self._caveats: set[str] = set()  # These are of the runs behind the current change.
        self._started: list[Worker] = []
        self._idle: list[Worker] = []
        self._lock, self._is_cancelled = threading.Lock(), False

    @cached_property
    def settled(self) -> tuple[Scoring, Training]:
        """The scoring and the training, which no change moves."""
        source = self.split.source
        advised = decide_masking({"": [source]})[""].advised
        mean_length = len(source) / source.user_count
        return settle(self.preset, self.settings, "item", mean_length, advised, self.model.cloze)

    @property
    def metric(self) -> str:
        return f"NDCG@{self.settled[0].k}"

    @cached_property
    def scored_share(self) -> float:
        """Of the users, those whose targets are scored."""
        queries, items = len(StageQueries(self.split, "test")), self.split.source.item_counts
        return min(
            1.0, max(_MOST_CELLS / np.count_nonzero(items), _FEWEST_SAMPLED) / max(queries, 1)
        )

    @cached_property
    def _as_it_is(self) -> list[Outcome]:
        seeds = self.seeds[:1] if self.model.counts else self.seeds
        return self._each(lambda seed: self._outcome(self._task(self.split), seed), seeds)

    @property
    def before(self) -> list[Score]:
        return [outcome.scores[self.metric] for outcome in self._as_it_is]

    def price(self, cause: str, change: Change) -> Price:
        """Measure a change. If any run on either side has a caveat, so has the result."""
        self._caveats = {outcome.caveat for outcome in self._as_it_is}
        price = self._measure(cause, change)
        # Threads end in any order, so the caveat is chosen by its text.
        return price._replace(caveat=max(self._caveats))

    def _measure(self, cause: str, change: Change) -> Price:
        before, seeds = self.before, self.seeds[: None if change.shuffles else len(self.before)]
        if cause == "leakage" and not (self.model.counts and self.model.name == STAND_IN):
            return self._between_bounds(change.action)

        def score(seed: int) -> Score:
            if cause == "leakage":
                return self._knowing_the_past()
            if change.after is None:
                return self._score(self.split, seed, with_negatives=False)
            refit = cause == "stale_train"
            return self._score(change.after(seed), seed, refit=refit, spoilt=change.shuffles)

        after = self._each(score, seeds)
        before = before * (len(after) // len(before))
        was, now = (fmean(each.value for each in scores) for scores in (before, after))
        return Price(cause, was, now, *relative(before, after, change.shuffles), change.action)

    def close(self) -> None:
        for worker in self._started:
            worker.close()

    def _cancel(self) -> None:
        """Or an interrupt would wait for the end of training."""
        with self._lock:
            self._is_cancelled = True
            for worker in self._started:
                worker.kill()

    @contextmanager
    def _worker(self) -> Iterator[Worker]:
        with self._lock:
            if self._is_cancelled:
                raise Stopped
            if not self._idle:
                self._started.append(Worker())
                self._idle.append(self._started[-1])
            worker = self._idle.pop()
        yield worker
        self._idle.append(worker)

    def _each(self, score: Callable[[int], Any], seeds: Sequence[int]) -> list[Any]:
        """The user's own model may not be safe in threads."""
        threads = 1 if self.model.own is not None else self.workers
        return in_threads(score, seeds, threads, partial(self.report, None), self._cancel)

    def _task(self, split: Assignment, with_negatives: bool = True) -> Task:
        if self.scored_share < 1:
            events = split.log.events
            draw = uniform(history_keys(events, 0, "scored"))
            split = split.without(
                np.repeat(draw >= self.scored_share, events.lengths), "test_target"
            )
        asked = StageQueries(split, "test")
        if asked.lack_negatives.any():  # Among no negatives, a target is a free hit.
            lacking = np.zeros(len(asked.events), dtype=bool)
            lacking[asked.target_rows] = asked.lack_negatives[asked.query]
            split = split.without(lacking, "test_target")
            asked = StageQueries(split, "test")
        if len(asked) < LEAST_QUERIES or split.size("train") < 2:
            raise TooFewTargetsError(f"It leaves under {LEAST_QUERIES} predictions, or no train.")
        task = with_times(make_task(split, "item"), split)
        if with_negatives and (negatives := asked.negative_codes) is not None:
            events = split.log.events
            counts = np.bincount(events.item[split.rows("train")], minlength=events.item_codes)
            return among_negatives(task, negatives, counts > 0)
        return task

    def _score(
        self,
        split: Assignment,
        seed: int,
        with_negatives: bool = True,
        refit: bool = False,
        spoilt: bool = False,
    ) -> Score:
        before_refit = self._task(self.split) if refit and self.model.neural else None
        task = self._task(split, with_negatives)
        return self._outcome(task, seed, before_refit, spoilt=spoilt).scores[self.metric]

    def _outcome(
        self,
        task: Task,
        seed: int,
        before_refit: Task | None = None,
        model: Any = None,
        spoilt: bool = False,
    ) -> Outcome:
        """Run the model once. Data that is ``spoilt`` was shuffled or cut short on purpose."""
        trial = Trial(
            task,
            (ORIGINAL,),
            seed,
            self.settled[0],
            keeps_lists=True,
            must_beat_popularity=not spoilt,
        )
        if self.model.neural:
            with self._worker() as worker:
                arguments = self.model.name, self.settled[1], self.report, before_refit
                outcome = self._fits.perform(worker, trial, *arguments)[ORIGINAL]
        else:
            outcome = trial.perform(model or self.model.fresh(), self.report)[ORIGINAL]
        if outcome.status != "done":
            raise DataError(f"{self.model.name} {outcome.status}. {outcome.message}")
        self._caveats.add(outcome.caveat)
        return outcome

    def _knowing_the_past(self) -> Score:
        task = self._task(self.split)
        assert task.test.inputs.asked_at is not None
        in_time = task.test.take(stable_order(ranks(task.test.inputs.asked_at)))
        outcome = self._outcome(replace(task, test=in_time), self.seeds[0], model=RulesKnownThen())
        return outcome.scores[self.metric]

    def _between_bounds(self, action: str) -> Price:
        """Any other model is fitted at the ends of slices of time. At a slice's start it knows too
        little and at its end too much. Counting models go on slicing until the two agree.
        """
        base, slices = fmean(each.value for each in self.before), _FIRST_SLICES
        seeds = self.seeds[: len(self.before)]
        while True:
            bounds = list(zip(*self._each(partial(self._bounds, slices), seeds), strict=True))
            low, high = (fmean(each.value for each in side) for side in bounds)
            if (
                not self.model.counts
                or abs(high - low) <= _SETTLED * base
                or slices >= _MOST_SLICES
            ):
                break
            slices *= 2
        ends = [relative(self.before, side) for side in bounds]
        agree = ends[0].mean * ends[1].mean > 0
        return Price(
            *("leakage", base, (low + high) / 2, fmean(each.mean for each in ends)),
            *(min(each.low for each in ends), max(each.high for each in ends)),
            max(each.p for each in ends) if agree else 1.0,
            f"{action} (between the ends of {slices} slices of time)",
        )

    def _bounds(self, slices: int, seed: int) -> tuple[Score, Score]:
        whole, events = self._task(self.split), self.split.log.events
        asked_at, query = whole.test.inputs.asked_at, whole.test.targets.owners
        assert asked_at is not None
        starts = np.unique(np.quantile(asked_at, np.arange(slices) / slices, method="lower"))
        own = (np.searchsorted(starts, asked_at, side="right") - 1)[query]
        found = np.full((2, len(query)), np.inf)
        for number, start in enumerate([*starts, math.inf]):
            past = self.split.without(events.time >= start, "train")
            wanted = (own == number, own == number - 1)
            ranked = self._ranks(past, query[wanted[0] | wanted[1]], seed)
            for side, rows in enumerate(wanted):
                found[side, rows] = ranked[rows]
        low, high = (
            metrics.of_ranks(whole.test.table.assign(rank=each), self.settled[0].k)
            for each in found
        )
        return low[self.metric], high[self.metric]

    def _ranks(self, split: Assignment, wanted: Ints, seed: int) -> Floats:
        """Of all targets, though only those of the wanted queries are ranked."""
        train = split.log.events[split.rows("train")]
        if len(train) < 10 * LEAST_QUERIES or not (train.lengths > 1).any():
            return np.full(len(self._task(self.split).test.targets.flat), np.inf)
        task, queries = self._task(split), np.unique(wanted)
        lists = self._outcome(replace(task, test=task.test.take(queries)), seed, spoilt=True).lists
        assert lists is not None
        at = np.searchsorted(queries, task.test.targets.owners).clip(max=len(queries) - 1)
        return places(lists, at, task.test.targets.flat)
