"""Works through a study's unfinished jobs in the background."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeVar

from ...errors import DataError
from ...models.model import INSTALL_HINT, installed_backend
from ...shards.progress import Stopped
from .arms import Variant
from .conditions import SHUFFLES, TESTS_OF_ORDER
from .study import Job, Study
from ..runner.networks import Fits
from ..runner.outcomes import Epoch, Outcome
from .store import Store
from ..runner.trial import Report, Trial, failure, outcome_key
from ..runner.worker import Worker

T = TypeVar("T")

_MOST_WORKERS = 8
_CURVE_POINTS = 20


def default_workers() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_WORKERS)


def unfinished(study: Study, store: Store) -> list[Job]:
    def is_open(identity: str) -> bool:
        return identity not in store.outcomes or store.outcomes[identity].status == "failed"

    return [job for job in study.jobs if any(is_open(study.identities[run]) for run in job.runs)]


class Runner:
    """One pass over the jobs. Watch it through ``in_flight``, the store and ``done``.

    ``seconds`` has the time that each job took, with the shuffling and splitting that it needed.
    """

    def __init__(self, study: Study, store: Store, fits: Fits, workers: int) -> None:
        store.reload()
        self.jobs = unfinished(study, store)
        if any(study.models[job.model].neural for job in self.jobs) and not installed_backend():
            raise DataError(INSTALL_HINT)
        if self.jobs:
            store.require_writable()
        for run in (run for job in self.jobs for run in job.runs):
            if (old := store.outcomes.get(study.identities[run])) and old.status == "failed":
                del store.outcomes[study.identities[run]]
        self._curves: dict[Job, list[Epoch]] = {}
        self.seconds: dict[Job, float] = {}
        self.done, self.stopping = threading.Event(), threading.Event()
        self.error: BaseException | None = None
        self._study, self._store, self._fits, self._lanes = study, store, fits, workers
        self._workers: list[Worker] = []
        self._counted = _Once()
        self._memory: dict[str, Any] = {}
        self._shuffled = lru_cache(workers + 1)(Variant.shuffled)
        self._lock = threading.Lock()

    @property
    def in_flight(self) -> dict[Job, list[Epoch]]:
        return {job: curve.copy() for job, curve in self._curves.copy().items()}

    def start(self) -> None:
        threading.Thread(target=self._work, daemon=True).start()

    def stop(self) -> None:
        with self._lock:
            self.stopping.set()
            for worker in self._workers:
                worker.kill()

    def _work(self) -> None:
        """Counting models first. A user's own runs alone, as it may not be safe in threads."""
        models = self._study.models
        counting = deque(job for job in self.jobs if models[job.model].counts)
        own = deque(job for job in self.jobs if models[job.model].own is not None)
        neural = deque(job for job in self.jobs if models[job.model].neural)
        for queue, lanes in ((counting, self._lanes), (own, 1), (neural, self._lanes)):
            threads = [
                threading.Thread(target=self._lane, args=[queue], daemon=True)
                for _ in range(min(lanes, len(queue)))
            ]
            for thread in threads:
                thread.start()
            for thread in threads:
                thread.join()
        self._counted, self._memory, self._workers = _Once(), {}, []
        self._shuffled.cache_clear()
        self.done.set()

    def _lane(self, queue: deque[Job]) -> None:
        workers: list[Worker] = []
        try:
            with suppress(Stopped):
                while job := self._next(queue):
                    self._finish(job, workers)
        except BaseException as error:
            self.error = error
            self.stop()
        finally:
            for worker in workers:
                worker.close()

    def _next(self, queue: deque[Job]) -> Job | None:
        with self._lock:
            return queue.popleft() if queue and not self.stopping.is_set() else None

    def _finish(self, job: Job, workers: list[Worker]) -> None:
        curve = self._curves[job] = []
        began = time.perf_counter()

        def report(epoch: Epoch | None) -> None:
            if self.stopping.is_set():
                raise Stopped
            if epoch is not None:
                curve.append(epoch)

        try:
            try:
                outcomes = self._perform(job, workers, report)
            except Exception as error:
                report(None)  # a worker that was stopped has not failed
                outcomes = failure(job.conditions, error, curve, 0.0)
            self.seconds[job] = time.perf_counter() - began
            for run in job.runs:
                key = outcome_key(run.condition, job.splits.index(run.split))
                outcome = outcomes.get(key) or outcomes[run.condition]  # a failure is that of all
                self._store.put(self._study.identities[run], outcome)
        finally:
            del self._curves[job]

    def _perform(self, job: Job, workers: list[Worker], report: Report) -> dict[str, Outcome]:
        arm, model = self._study.arms[job.split], self._study.models[job.model]
        conditions = job.conditions
        if model.order_free and conditions[0] in ("history", "train_only", "inputs"):
            conditions = self._original_of(job).conditions  # it would score just the same
        variant = arm.variant(conditions[0])
        if conditions[0] in TESTS_OF_ORDER:
            variant = self._shuffled(variant, conditions[0], job.seed)
        rescorings = tuple(self._study.arms[name].scoring for name in job.rescored)
        trial = Trial(variant.task, conditions, job.seed, arm.scoring, rescorings=rescorings)
        if model.neural:
            trial = replace(trial, must_beat_popularity=conditions[0] not in SHUFFLES)
            training = arm.training_of(model)
            if training.patience is None:  # Validation then stops nothing, so it can be rare.
                trial = replace(trial, validate_every=max(1, training.epochs // _CURVE_POINTS))
            before_refit = replace(variant, refit=False).task if variant.refit else None
            arguments = trial, model.name, training, report, before_refit
            return self._fits.perform(self._worker(workers), *arguments)
        if not model.counts:
            return trial.perform(model.fresh(), report)
        fresh = model.fresh(self._memory)
        seed = job.seed if trial.depends_on_seed(model.order_free) else 0
        key = (job.split, job.model, conditions, seed)
        outcomes = self._counted.get(key, lambda: trial.perform(fresh, report))
        keys = (
            (outcome_key(job.conditions[0], n), outcome_key(conditions[0], n))
            for n in range(len(job.splits))
        )
        return outcomes | {ours: outcomes[theirs] for ours, theirs in keys if theirs in outcomes}

    def _original_of(self, job: Job) -> Job:
        return next(other for other in self._study.jobs if other.split == job.split)

    def _worker(self, workers: list[Worker]) -> Worker:
        with self._lock:
            if self.stopping.is_set():
                raise Stopped
            if not workers or not workers[-1].alive:
                workers.append(Worker())
                self._workers.append(workers[-1])
        return workers[-1]


class _Once:
    """Values that are computed once, whichever threads ask."""

    def __init__(self) -> None:
        self._locks: dict[Hashable, threading.Lock] = {}
        self._values: dict[Hashable, Any] = {}

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._values:
                self._values[key] = compute()
            value: T = self._values[key]
        return value
