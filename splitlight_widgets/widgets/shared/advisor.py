"""The advisor works out impacts and remedies in the background, while the view is in use."""

import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from ...audit.causes import by_cause
from ...audit.remedy import Remedy
from ...audit.result import Result
from ...errors import DataError
from ...evaluation.impact.impact import Impact, measure
from ...evaluation.runner.outcomes import Epoch
from ...shards.progress import Stopped, listening, until
from ...units import counted

_SECONDS_TO_SETTLE = 1.0  # Work waits this long, because a dragged cutoff may move again.
# All widgets share this lock, so that the notebook's cells keep a core.
_ONE_AT_A_TIME = threading.Lock()


class Advisor:
    """An advisor finds the remedies and impacts of one widget's findings in background threads.

    A newer request stops the work on an older one. ``changed`` is called from those threads
    whenever there is something new to show.
    """

    def __init__(self, changed: Callable[[], None]) -> None:
        self._changed = changed
        self.results: dict[str, Result[Any]] = {}
        self.remedies: dict[Result[Any], dict[str, Remedy | None]] = {}
        # Each log or split maps to its impact, or to the reason why it has none.
        self.impacts: dict[object, Impact | str] = {}
        # This holds SASRec's progress or result in words, by log or split and by cause.
        self.trained: dict[tuple[object, str], str] = {}
        self.training: tuple[object, str] | None = None
        self._outdated, self._training_stopped = threading.Event(), threading.Event()

    def want(self, results: Mapping[str, Result[Any]]) -> None:
        """Start working on these results, and forget the remedies and impacts of any others."""
        if results == self.results:
            return
        self._outdated.set()
        patience = _SECONDS_TO_SETTLE if self.results else 0
        self.results, self._outdated = dict(results), threading.Event()
        subjects = [result._subject for result in results.values()]
        self.impacts = {key: found for key, found in self.impacts.copy().items() if key in subjects}
        self.remedies = {
            r: found for r, found in self.remedies.copy().items() if r in results.values()
        }
        work = [*results.values()], self._outdated, patience
        threading.Thread(target=self._work, args=work, daemon=True).start()

    def impact(self, subject: Any, workers: int | None = None) -> Impact | str:
        """Return the impact for a log or split, or why it has none. Measure it if it is new."""
        if (found := self.impacts.get(subject)) is None:
            try:
                with listening(lambda *_: None):
                    found = measure(subject, workers=workers)
            except DataError as error:
                found = str(error)
            self.impacts[subject] = found
        return found

    def train(self, subject: Any, cause: str) -> None:
        """Start measuring one cause's impact with SASRec in place of the proxy baseline."""
        self.stop_training()
        self.training, self._training_stopped = (subject, cause), threading.Event()
        self.trained[subject, cause] = "SASRec: starting"
        work = subject, cause, self._training_stopped
        threading.Thread(target=self._train, args=work, daemon=True).start()

    def stop_training(self) -> None:
        self._training_stopped.set()
        if self.training:
            self.trained.pop(self.training, None)
        self.training = None

    def close(self) -> None:
        self._outdated.set()
        self.stop_training()

    def _work(self, results: list[Result[Any]], outdated: threading.Event, wait: float) -> None:
        """Find all remedies and then all impacts, unless the request becomes ``outdated``."""
        outdated.wait(wait)
        with _ONE_AT_A_TIME, listening(lambda *_: None), until(outdated), suppress(Stopped):
            for step in (self._find_remedies, lambda each: self.impact(each._subject, workers=1)):
                for result in (result for result in results if not outdated.is_set()):
                    try:
                        step(result)
                    except Exception as error:  # Nobody would see it raised in this thread.
                        self.impacts[result._subject] = f"{type(error).__name__}: {error}"
                    self._changed()

    def _find_remedies(self, result: Result[Any]) -> None:
        """Keep, for each cause in a result, the first remedy that any of its findings has."""
        self.remedies[result] = {
            group[0].cause: next(filter(None, (finding.remedy for finding in group)), None)
            for group in by_cause(result.findings)
        }

    def _train(self, subject: Any, cause: str, stopped: threading.Event) -> None:
        """Measure a cause's impact with SASRec, and report each epoch and then the result."""
        epochs = 0

        def on_epoch(_: Epoch) -> None:
            nonlocal epochs
            if not stopped.is_set():
                epochs += 1
                self.trained[subject, cause] = f"SASRec: {counted(epochs, 'epoch')} so far"
                self._changed()

        with until(stopped), listening(lambda *_: None), suppress(Stopped):
            try:
                found = measure(subject, [cause], "sasrec", on_epoch=on_epoch)
                words = " ".join([*found._sentences.values()] or found.notes)
            except Exception as error:
                words = f"SASRec failed. {error}"
            if not stopped.is_set():
                self.trained[subject, cause], self.training = words, None
                self._changed()
