"""The advisor works out impacts and remedies in the background, while the view is in use."""

import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from ...audit.remedy import Remedy
from ...audit.result import Result
from ...errors import DataError
from ...evaluation.impact.causes import CAUSES
from ...evaluation.impact.impact import Impact, measure
from ...evaluation.runner.outcomes import Epoch
from ...evaluation.scores.of_a_log import LogLadder
from ...shards.progress import Stopped, listening, until
from ...units import counted
from .background import when_free

_SECONDS_TO_SETTLE = 1.0  # Work waits this long, because a dragged cutoff may move again.
# All widgets share these locks, so that the notebook's cells are not crowded out. Tuning has its
# own, since it can take a minute, and another widget's impacts should not wait for that.
_ADVISING, _TUNING = threading.Lock(), threading.Lock()

_Work = tuple[Callable[[Result[Any]], None], Result[Any]]


class Advisor:
    """An advisor finds the remedies and impacts of one widget's findings in background threads.

    A newer request ends an older one. ``changed`` is called from those threads. One that
    ``climbs`` also works out each log's ladder, first with fixed settings and at last tuned.
    """

    def __init__(self, changed: Callable[[], None], climbs: bool) -> None:
        self._changed, self._climbs = changed, climbs
        self.ladders: dict[Result[Any], LogLadder | str] = {}  # Text says why there is none.
        self.results: dict[str, Result[Any]] = {}  # These are shown, and get remedies.
        self.scored: dict[str, Result[Any]] = {}  # These get impacts.
        self.remedies: dict[Result[Any], dict[str, Remedy | None]] = {}
        self.impacts: dict[Result[Any], Impact | str] = {}  # Text says why there is none.
        self.trained: dict[tuple[Result[Any], str], str] = {}  # By cause, this is SASRec's answer.
        self.training: tuple[Result[Any], str] | None = None
        self._by_remedies: dict[tuple[object, ...], Impact | str] = {}
        self._outdated, self._training_stopped = threading.Event(), threading.Event()

    def want(self, results: Mapping[str, Result[Any]], scored: Mapping[str, Result[Any]]) -> None:
        """Start working on these results, and forget the remedies and impacts of any others."""
        if (results, scored) == (self.results, self.scored):
            return
        self._outdated.set()
        patience = _SECONDS_TO_SETTLE if self.results else 0
        self.results, self.scored, self._outdated = dict(results), dict(scored), threading.Event()
        subjects = [result._subject for result in scored.values()]
        self.impacts = {
            r: found for r, found in self.impacts.copy().items() if r in scored.values()
        }
        self._by_remedies = {k: v for k, v in self._by_remedies.copy().items() if k[0] in subjects}
        self.remedies = {
            r: found for r, found in self.remedies.copy().items() if r in results.values()
        }
        work = [(self._find_remedies, each) for each in results.values()]
        self.ladders = {
            r: found for r, found in self.ladders.copy().items() if r in scored.values()
        }
        logs = list(scored.values()) if self._climbs else []
        work += [(partial(self._climb, tune=False), each) for each in logs]
        work += [(self._measure, each) for each in scored.values()]
        tuning = [(partial(self._climb, tune=True), each) for each in logs]
        phases = {_ADVISING: work, _TUNING: tuning}
        threading.Thread(
            target=self._work, args=(phases, self._outdated, patience), daemon=True
        ).start()

    def impact(self, result: Result[Any], workers: int | None = None) -> Impact | str:
        """Return the impact of a result's faults, or why it has none. Measure it if it is new.

        Another audit of the same data, such as against another reference, shares the impact if it
        has the same remedies.
        """
        with listening(lambda *_: None):
            remedies = filter(None, map(result._remedy_for, CAUSES))
            key = result._subject, *(each.code for each in remedies)
            if (found := self._by_remedies.get(key)) is None:
                try:
                    found = measure(result._subject, workers=workers, audit=result)
                except DataError as error:
                    found = str(error)
        self.impacts[result] = self._by_remedies[key] = found
        return found

    def ladder(
        self, result: Result[Any], tune: bool, workers: int | None = None
    ) -> LogLadder | str:
        """Return the ladder of a log, or why it has none. Work it out if it is new."""
        found = self.ladders.get(result)
        if found is None or (tune and isinstance(found, LogLadder) and not found.is_tuned):
            try:
                found = LogLadder(result._survey.log, tune, workers)
            except DataError as error:
                found = str(error)
            if tune or result not in self.ladders:
                self.ladders[result] = found
        return found

    def train(self, result: Result[Any], cause: str) -> None:
        """Start measuring one cause's impact with SASRec in place of the proxy baseline."""
        self.stop_training()
        self.training, self._training_stopped = (result, cause), threading.Event()
        self.trained[result, cause] = "SASRec: starting"
        work = result, cause, self._training_stopped
        threading.Thread(target=self._train, args=work, daemon=True).start()

    def stop_training(self) -> None:
        self._training_stopped.set()
        if self.training:
            self.trained.pop(self.training, None)
        self.training = None

    def close(self) -> None:
        self._outdated.set()
        self.stop_training()

    def _work(self, phases: dict[Any, list[_Work]], outdated: threading.Event, wait: float) -> None:
        """Do each phase's steps under its lock, unless the request becomes ``outdated``."""
        outdated.wait(wait)
        with listening(lambda *_: None), suppress(Stopped):
            for lock, work in phases.items():
                for step, result in work:
                    try:
                        with lock:
                            when_free(partial(step, result), outdated)
                    except Exception as error:  # Nobody would see it in this thread.
                        self.impacts[result] = f"{type(error).__name__}: {error}"
                    self._changed()

    def _find_remedies(self, result: Result[Any]) -> None:
        self.remedies[result] = {
            each.cause: result._remedy_for(each.cause) for each in result.findings
        }

    def _climb(self, result: Result[Any], tune: bool) -> None:
        self.ladder(result, tune, workers=1)

    def _measure(self, result: Result[Any]) -> None:
        self.impact(result, workers=1)

    def _train(self, result: Result[Any], cause: str, stopped: threading.Event) -> None:
        """Measure a cause's impact with SASRec, and report each epoch and then the result."""
        epochs = 0

        def on_epoch(_: Epoch) -> None:
            nonlocal epochs
            if not stopped.is_set():
                epochs += 1
                self.trained[result, cause] = f"SASRec: {counted(epochs, 'epoch')} so far"
                self._changed()

        with until(stopped), listening(lambda *_: None), suppress(Stopped):
            try:
                found = measure(result._subject, [cause], "sasrec", on_epoch=on_epoch, audit=result)
                words = " ".join([*found._sentences.values()] or found.notes)
            except Exception as error:
                words = f"SASRec failed. {error}"
            if not stopped.is_set():
                self.trained[result, cause], self.training = words, None
                self._changed()
