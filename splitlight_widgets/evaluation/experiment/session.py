"""A session is one pass over a study's unfinished fits, which run in the background."""

import threading
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from ...shards.progress import Stopped, until
from ..runner.networks import Networks
from ..runner.outcomes import Epoch
from ..runner.runner import Job, Observer, Outcomes, Runner, require_backend
from ..runner.trial import outcome_key
from ..scoring.tasks import Task
from .arms import Variant
from .conditions import SHUFFLES, TESTS_OF_ORDER
from .store import Store
from .study import Fit, Study


class Session(Observer):
    """A session starts the unfinished fits in a thread, and stores their outcomes.

    Watch it through ``in_flight``, the store and ``done``, and set ``stopping`` to end it.
    ``seconds`` has the time that each fit took, with the shuffling and splitting that it needed.
    """

    def __init__(self, study: Study, store: Store, networks: Networks, workers: int) -> None:
        def is_open(identity: str) -> bool:
            return identity not in store.outcomes or store.outcomes[identity].status == "failed"

        store.reload()
        self._fits = [f for f in study.fits if any(is_open(study.identities[r]) for r in f.runs)]
        require_backend([study.models[fit.model] for fit in self._fits])
        if self._fits:
            store.require_writable()
        for identity in filter(is_open, study.identities.values()):
            store.outcomes.pop(identity, None)
        self.seconds: dict[Fit, float] = {}
        self.done, self.stopping = threading.Event(), threading.Event()
        self.error: BaseException | None = None
        self._study, self._store, self._networks, self._workers = study, store, networks, workers
        self._curves: dict[Fit, list[Epoch]] = {}
        self._shuffled = lru_cache(workers + 1)(Variant.shuffled)
        threading.Thread(target=self._work, daemon=True).start()

    @property
    def in_flight(self) -> dict[Fit, list[Epoch]]:
        """This is a copy of the epochs so far of each fit that is running."""
        return {fit: curve.copy() for fit, curve in self._curves.copy().items()}

    def began(self, job: int) -> None:
        self._curves[self._fits[job]] = []

    def trained(self, job: int, epoch: Epoch) -> None:
        self._curves[self._fits[job]].append(epoch)

    def ended(self, job: int, outcomes: Outcomes, seconds: float) -> None:
        fit = self._fits[job]
        self.seconds[fit], first = seconds, self._conditions(fit)[0]
        for run in fit.runs:
            condition = first if run.condition == fit.conditions[0] else run.condition
            key = outcome_key(condition, fit.splits.index(run.split))
            outcome = outcomes.get(key) or outcomes[condition]  # A failure is that of all.
            self._store.put(self._study.identities[run], outcome)
        del self._curves[fit]

    def _work(self) -> None:
        try:
            runner = Runner(self._workers, self._networks)
            with until(self.stopping), suppress(Stopped), runner:
                runner.run(list(map(self._job, self._fits)), self)
        except BaseException as error:
            self.error = error
        self._curves = {}
        self._shuffled.cache_clear()
        self.done.set()

    def _conditions(self, fit: Fit) -> tuple[str, ...]:
        """Return the conditions under which a fit is really run.

        A baseline that ignores order scores the same under some shuffles as on the original, so it
        takes the original's conditions and shares that result.
        """
        is_order_free = self._study.models[fit.model].order_free
        if is_order_free and fit.conditions[0] in ("history", "train_only", "inputs"):
            return next(each for each in self._study.fits if each.split == fit.split).conditions
        return fit.conditions

    def _job(self, fit: Fit) -> Job:
        arm, model = self._study.arms[fit.split], self._study.models[fit.model]
        conditions = self._conditions(fit)
        rescorings = tuple(self._study.arms[name].scoring for name in fit.rescored)

        def variant() -> Variant:
            found = arm.variant(conditions[0])
            is_shuffled = conditions[0] in TESTS_OF_ORDER
            return self._shuffled(found, conditions[0], fit.seed) if is_shuffled else found

        def before_refit() -> Task:
            return replace(variant(), refit=False).task

        shuffles = {"ties"} if model.order_free else set(SHUFFLES)
        draws = any(each.negatives for each in (arm.scoring, *rescorings))
        seed = fit.seed if draws or shuffles & set(conditions) else None
        return Job(
            model,
            lambda: variant().task,
            fit.seed,
            arm.scoring,
            arm.training_of(model),
            conditions,
            rescorings,
            before_refit if arm.original.refit else None,
            spoilt=conditions[0] in SHUFFLES,
            key=(fit.split, fit.model, conditions, seed) if model.is_baseline else None,
            settings=arm.tuner.settings_of(model),
        )
