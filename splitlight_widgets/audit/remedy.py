"""A remedy: the recipe of a log or a split with one change. ``remedies.py`` searches for them."""

from dataclasses import dataclass
from typing import Any

from ..log.interactions import Interactions
from ..preprocessing.preprocess import Preprocess
from ..splits.splitters.splitter import Splitter


@dataclass(frozen=True, eq=False, repr=False)
class Remedy:
    """``code`` is a Python expression, in which ``log`` is the log that was audited or split."""

    _label: str
    _log: Interactions
    _step: Preprocess | None = None
    _splitter: Splitter | None = None
    _written: str = "log"

    @property
    def code(self) -> str:
        log = f"sl.{self._step.call(self._written)}" if self._step else self._written
        return f"sl.{self._splitter.call(log, defaults=False)}" if self._splitter else log

    def apply(self) -> Any:
        """A new log or split. The audited one stays as it is."""
        log = self._step.apply(self._log) if self._step else self._log
        return self._splitter.apply(log) if self._splitter else log

    def __repr__(self) -> str:
        return f"Remedy: {self.code}"
