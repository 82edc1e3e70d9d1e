"""A remedy is the recipe of a log or split with one change. ``remedies.py`` searches for one."""

from dataclasses import dataclass, replace
from typing import Any

from ..log.interactions import Interactions
from ..preprocessing.preprocess import Preprocess
from ..splits.assignment import Assignment
from ..splits.changes import Change
from ..splits.splitters.splitter import Splitter, splitter_to_repeat


@dataclass(frozen=True, eq=False, repr=False)
class Remedy:
    """A remedy is a change to the preprocessing or the split that clears or lowers a finding.

    ``code`` is a Python expression, in which ``log`` is the log that was audited or split.
    """

    _change: Change
    _log: Interactions
    _step: Preprocess | None = None
    _splitter: Splitter | None = None
    _written: str = "log"

    @property
    def code(self) -> str:
        """Return the Python expression that makes the changed log or split."""
        return self._code_on(self._written)

    def apply(self) -> Any:
        """Return a new log or split with the change made. The audited one stays as it is."""
        log = self._step.apply(self._log) if self._step else self._log
        return self._splitter.apply(log) if self._splitter else log

    def _code_on(self, log: str) -> str:
        """Return the expression, given one for the log that was audited or split."""
        changed = f"sl.{self._step.call(log)}" if self._step else log
        return f"sl.{self._splitter.call(changed, defaults=False)}" if self._splitter else changed

    @property
    def _as_change(self) -> Change:
        """Return the remedy in the form whose impact can be measured on a split."""
        return replace(self._change, preprocessing={}, splitting={}, on_rows=self._on_split)

    def _on_split(self, split: Assignment, seed: int) -> Assignment:
        """Make the change to a split of the audited log, or of a sample of its users."""
        step, splitter = self._step, self._splitter or splitter_to_repeat(split)
        assert splitter is not None
        if step and self._change.shuffles:
            step = replace(step, seed=seed)
        return splitter.apply(step.apply(split.source) if step else split.source)._assignment

    def __repr__(self) -> str:
        return f"Remedy: {self.code}"
