"""This runner fits and scores the models of ``evaluate``, ``impact`` and ``run_experiment``.

It has one set of workers, and one way to stop: the event of ``shards.progress.until`` around its
call, or an interrupt. Either ends training at once.
"""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Self

from ...errors import DataError, require_whole
from ...models.baseline import Settings
from ...models.baselines import BASELINES
from ...models.model import INSTALL_HINT, Model, installed_backend
from ...models.training import Training
from ...shards.progress import Stopped, stop_if_unwanted
from ..scoring.settings import Scoring
from ..scoring.tasks import Task, TooFewTargetsError
from .networks import Networks
from .outcomes import ORIGINAL, Epoch, Outcome
from .trial import Report, Trial, failure
from .worker import Worker

Outcomes = dict[str, Outcome]  # They are keyed as ``Trial.perform`` keys them.

_MOST_WORKERS = 8
_CURVE_POINTS = 20
_SECONDS_BETWEEN_LOOKS = 0.05


@dataclass(frozen=True, eq=False)
class Job:
    """A job fits one model once, with one seed. Its task is made only when its turn comes.

    A network that is refitted takes its number of epochs from the task ``before_refit``. Data
    that is ``spoilt`` was shuffled or cut short on purpose, so a network need not beat popularity
    on it. Jobs with the same ``key`` give the same result, and only the first is done. A
    baseline's ``settings`` may take tuning, so they are given a function that raises to stop it.
    """

    model: Model
    task: Callable[[], Task]
    seed: int
    scoring: Scoring
    training: Training
    conditions: tuple[str, ...] = (ORIGINAL,)
    rescorings: tuple[Scoring, ...] = ()
    before_refit: Callable[[], Task] | None = None
    spoilt: bool = False
    keeps_lists: bool = False
    key: Hashable = None
    settings: Callable[[Callable[[], None]], Settings] = lambda _: {}


class Observer:
    """An observer hears how jobs go, from any thread. A job's number is its place in the list."""

    def waiting(self) -> None:
        """This is called now and then in the caller's own thread, while others do the jobs."""

    def began(self, job: int) -> None:
        pass

    def trained(self, job: int, epoch: Epoch) -> None:
        pass

    def ended(self, job: int, outcomes: Outcomes, seconds: float) -> None:
        pass


def default_workers() -> int:
    """Return the number of cores that this process may use, but at most 8."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_WORKERS)


def require_backend(models: Sequence[Model]) -> None:
    """Raise an error if any model is a network and Keras or its backend is not installed."""
    if any(model.neural for model in models) and not installed_backend():
        raise DataError(INSTALL_HINT)


class Runner:
    """A runner does ``workers`` jobs at a time. Use a ``with`` block, which ends its processes."""

    def __init__(self, workers: int | None = None, networks: Networks | None = None) -> None:
        if workers is not None:
            require_whole("workers", workers, least=1)
        self.lanes, self._networks = workers or default_workers(), networks or Networks()
        self._started: list[Worker] = []
        self._idle: list[Worker] = []
        self._lock, self._stopping = threading.Lock(), threading.Event()
        self._done: dict[Hashable, Outcomes] = {}
        self._doing: dict[Hashable, threading.Lock] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self._started:
            worker.close()

    def outcomes(
        self,
        jobs: Sequence[Job],
        on_epoch: Callable[[Epoch], None] = lambda _: None,
        on_wait: Callable[[], None] = lambda: None,
    ) -> list[Outcome]:
        """Do jobs of one condition each, and raise an error for the first that fails."""
        found: dict[int, Outcome] = {}

        class Collector(Observer):
            def waiting(self) -> None:
                on_wait()

            def trained(self, job: int, epoch: Epoch) -> None:
                on_epoch(epoch)

            def ended(self, job: int, outcomes: Outcomes, seconds: float) -> None:
                found[job] = outcome = outcomes[ORIGINAL]
                if outcome.status != "done":
                    name = jobs[job].model.name
                    raise DataError(f"{name}: The model {outcome.status}. {outcome.message}")

        self.run(jobs, Collector())
        return [found[number] for number in range(len(jobs))]

    def run(self, jobs: Sequence[Job], observer: Observer) -> None:
        """Do the baselines first, then the user's models, and then the networks.

        A user's model runs in the caller's thread: it may not be safe in others, and an interrupt
        has to reach it.
        """
        require_backend([job.model for job in jobs])
        numbered = list(enumerate(jobs))
        baselines = [each for each in numbered if each[1].model.is_baseline]
        baselines.sort(key=lambda each: -BASELINES[each[1].model.name].effort)
        try:
            self._in_lanes(baselines, observer)
            for number, job in numbered:
                if job.model.own is not None:
                    self._do(number, job, observer)
            self._in_lanes([each for each in numbered if each[1].model.neural], observer)
        except BaseException:
            self._stop()
            raise

    def _stop(self) -> None:
        with self._lock:
            self._stopping.set()
            for worker in self._started:
                worker.kill()

    def _in_lanes(self, jobs: list[tuple[int, Job]], observer: Observer) -> None:
        """Do the jobs on several threads. The first error stops them all, and is raised."""
        queue, errors = deque(jobs), list[BaseException]()

        def lane() -> None:
            try:
                while True:
                    with self._lock:
                        if not queue:
                            return
                        number, job = queue.popleft()
                    self._do(number, job, observer)
            except BaseException as error:
                errors.append(error)
                self._stop()

        # These are daemon threads, so that an experiment in the background holds up no exit.
        count = min(self.lanes, len(jobs))
        threads = [threading.Thread(target=lane, daemon=True) for _ in range(count)]
        for thread in threads:
            thread.start()
        try:
            for thread in threads:
                while thread.is_alive():
                    stop_if_unwanted()
                    observer.waiting()
                    thread.join(_SECONDS_BETWEEN_LOOKS)
        except BaseException:
            self._stop()
            for thread in threads:
                thread.join()
            raise
        if errors:
            raise errors[0]

    def _do(self, number: int, job: Job, observer: Observer) -> None:
        """Do one job and tell the observer. An error in the model becomes a failed outcome."""
        curve: list[Epoch] = []

        def report(epoch: Epoch | None) -> None:
            stop_if_unwanted()
            if self._stopping.is_set():
                raise Stopped
            if epoch is not None:
                curve.append(epoch)
                observer.trained(number, epoch)

        report(None)
        observer.began(number)
        began = time.perf_counter()
        try:
            outcomes = self._once(job, report)
        except TooFewTargetsError:
            raise
        except Exception as error:
            report(None)  # A worker that was stopped has not failed.
            outcomes = failure(job.conditions, error, curve, 0.0)
        observer.ended(number, outcomes, time.perf_counter() - began)

    def _once(self, job: Job, report: Report) -> Outcomes:
        """Perform a job, or reuse the outcomes of an earlier job with the same key."""
        if job.key is None:
            return self._perform(job, report)
        with self._doing.setdefault(job.key, threading.Lock()):
            if job.key not in self._done:
                self._done[job.key] = self._perform(job, report)
            return self._done[job.key]

    def _perform(self, job: Job, report: Report) -> Outcomes:
        model = job.model
        trial = Trial(
            job.task(),
            job.conditions,
            job.seed,
            job.scoring,
            keeps_lists=job.keeps_lists,
            rescorings=job.rescorings,
            must_beat_popularity=not job.spoilt,
            threads=self.lanes,
        )
        if not model.neural:
            return trial.perform(model.fresh(job.settings(lambda: report(None))), report)
        if job.training.patience is None:  # Validation then stops nothing, so it can be rare.
            trial = replace(trial, validate_every=max(1, job.training.epochs // _CURVE_POINTS))
        before_refit = job.before_refit() if job.before_refit else None
        with self._worker() as worker:
            arguments = trial, model.name, job.training, report, before_refit
            return self._networks.perform(worker, *arguments)

    @contextmanager
    def _worker(self) -> Iterator[Worker]:
        """Lend a worker. One that fails is not lent again."""
        with self._lock:
            if self._stopping.is_set():
                raise Stopped
            if not self._idle:
                self._started.append(Worker())
                self._idle.append(self._started[-1])
            worker = self._idle.pop()
        yield worker
        self._idle.append(worker)
