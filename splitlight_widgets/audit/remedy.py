"""A remedy is the recipe of a log or split with one change. ``remedies.py`` searches for one."""

from dataclasses import dataclass
from typing import Any

from ..log.interactions import Interactions
from ..preprocessing.preprocess import Preprocess
from ..splits.splitters.splitter import Splitter


@dataclass(frozen=True, eq=False, repr=False)
class Remedy:
    """A remedy is a change to the preprocessing or the split that clears or lowers a finding.

    ``code`` is a Python expression, in which ``log`` is the log that was audited or split.
    """

    _label: str
    _log: Interactions
    _step: Preprocess | None = None
    _splitter: Splitter | None = None
    _written: str = "log"

    @property
    def code(self) -> str:
        """Return the Python expression that makes the changed log or split."""
        log = f"sl.{self._step.call(self._written)}" if self._step else self._written
        return f"sl.{self._splitter.call(log, defaults=False)}" if self._splitter else log

    def apply(self) -> Any:
        """Return a new log or split with the change made. The audited one stays as it is."""
        log = self._step.apply(self._log) if self._step else self._log
        return self._splitter.apply(log) if self._splitter else log

    def __repr__(self) -> str:
        return f"Remedy: {self.code}"
