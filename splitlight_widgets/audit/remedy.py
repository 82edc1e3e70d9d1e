"""A remedy: the recipe of a log or a split with one change. ``remedies.py`` searches for them."""

from dataclasses import dataclass
from typing import Any

from ..log.interactions import Interactions
from ..preprocessing.preprocess import Preprocess
from ..public import Public
from ..splits.splitters.splitter import Splitter


@dataclass(frozen=True, eq=False, repr=False)
class Remedy(Public):
    """``code`` is a Python expression, in which ``log`` is the log that was audited or split."""

    _public = ("code", "apply")

    label: str
    log: Interactions
    step: Preprocess | None = None
    splitter: Splitter | None = None
    written: str = "log"

    @property
    def code(self) -> str:
        log = f"sl.{self.step.call(self.written)}" if self.step else self.written
        return f"sl.{self.splitter.call(log, defaults=False)}" if self.splitter else log

    def apply(self) -> Any:
        """A new log or split. The audited one stays as it is."""
        log = self.step.apply(self.log) if self.step else self.log
        return self.splitter.apply(log) if self.splitter else log

    def __repr__(self) -> str:
        return f"Remedy: {self.code}"
