"""An experiment over time: its study may change, and its runs start, stop and accumulate."""

import warnings
from collections.abc import Mapping

from ..errors import DataError, require_whole
from ..files import PathLike
from .design.study import Job, Study
from .results.summary import Results
from .runs.forecast import Forecast, forecast
from .runs.outcomes import Epoch
from .runs.runner import Runner, default_workers
from .runs.store import Store

_SECONDS_TO_STOP = 10


class Session:
    def __init__(self, study: Study, folder: PathLike | None, workers: int | None) -> None:
        if workers is not None:
            require_whole("workers", workers, least=1)
        self.study, self.store = study, Store(folder)
        self.store.recognise(study.version_1_identities)
        self.workers = workers or default_workers()
        self.runner: Runner | None = None

    @property
    def running(self) -> bool:
        return self.runner is not None and not self.runner.done.is_set()

    @property
    def in_flight(self) -> Mapping[Job, list[Epoch]]:
        curves = self.runner.curves.copy() if self.runner else {}
        return {job: curve.copy() for job, curve in curves.items()}

    @property
    def results(self) -> Results:
        in_flight = {run: curve for job, curve in self.in_flight.items() for run in job.runs}
        return Results(self.study, self.store.outcomes, in_flight)

    @property
    def forecast(self) -> Forecast:
        warm = self.running and self.runner is not None and self.runner.compiled
        return forecast(self.study, self.store.outcomes, self.in_flight, self.workers, warm)

    def change(self, study: Study) -> None:
        """Runs that the new study shares with an earlier one stay finished."""
        if study is not self.study:
            self.stop()
            self.study, self.runner = study, None
            self.store.recognise(study.version_1_identities)

    def start(self) -> Runner:
        if self.runner is None or not self.running:
            self._warn_of_unknown_models()
            self.runner = Runner(self.study, self.store, self.workers)
            self.runner.start()
        elif self.runner.stopping.is_set():
            raise DataError("A model has not returned since it was stopped. Try again when it has.")
        return self.runner

    def stop(self) -> None:
        if self.runner:
            self.runner.stop()
            self.runner.done.wait(_SECONDS_TO_STOP)

    def _warn_of_unknown_models(self) -> None:
        for name, model in self.study.models.items():
            if model.unknown and self.store.folder:
                warnings.warn(
                    f"A later experiment will not find the stored runs of {name}, since it cannot "
                    f"tell whether the model is the same ({model.unknown}). Make that in fit().",
                    stacklevel=4,
                )
