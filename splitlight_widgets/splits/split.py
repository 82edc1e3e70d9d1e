"""This module defines ``Split``, the public view of the five subsets of one log."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from ..errors import DataError, require_choice
from ..files import PathLike
from ..log.interactions import Interactions
from ..log.ledger import DroppedRows, dropped_table, ledger_table, recipe_lines
from ..reading.read import LogLike
from .assignment import STAGES, SUBSETS, Assignment, Stage, subset_label
from .exchange.frameworks import EXPORTERS
from .exchange.saving import save
from .fingerprint import differences, fingerprint
from .parts.candidates import COLUMNS
from .parts.combining import combine
from .parts.labels import Label
from .stage_queries import StageQueries


class Split:
    """A split holds train, and an input and a target for each of the validation and test stages.

    Splitters return one. To audit a split made elsewhere, pass its parts: each is anything
    :func:`read` takes. An input that is left out is the target users' rows in the earlier parts.

    Args:
        histories: This says whether a target part without an input holds whole histories, whose
            last event is the target. By default it does if it repeats its users' train rows.
        label: This names the column that is 1 for an event and 0 for a negative, if it does not
            have a usual name. Pass ``False`` if every row is an event.
    """

    def __init__(
        self,
        *,
        train: LogLike,
        test_target: LogLike,
        test_input: LogLike | None = None,
        validation_input: LogLike | None = None,
        validation_target: LogLike | None = None,
        histories: bool | None = None,
        label: Label = None,
    ) -> None:
        parts = (train, validation_input, validation_target, test_input, test_target)
        given = {name: part for name, part in zip(SUBSETS, parts, strict=True) if part is not None}
        self._assignment = combine(given, histories, label)

    @classmethod
    def _of(cls, assignment: Assignment) -> Self:
        split = cls.__new__(cls)
        split._assignment = assignment
        return split

    @property
    def train(self) -> Interactions:
        """Return the events that a model is trained on."""
        return self._subset("train")

    @property
    def validation_input(self) -> Interactions:
        """Return the histories from which the validation targets are predicted."""
        return self._subset("validation_input")

    @property
    def validation_target(self) -> Interactions:
        """Return the events that a model has to predict in the validation stage."""
        return self._subset("validation_target")

    @property
    def test_input(self) -> Interactions:
        """Return the histories from which the test targets are predicted."""
        return self._subset("test_input")

    @property
    def test_target(self) -> Interactions:
        """Return the events that a model has to predict in the test stage."""
        return self._subset("test_target")

    @property
    def log(self) -> Interactions:
        """Return the log that was split. For given parts, it holds each of their events once."""
        return self._assignment.source

    @property
    def cutoffs(self) -> dict[Stage, pd.Timestamp]:
        """Return the time after which each stage's holdout begins.

        Only global time splits have cutoffs.
        """
        return dict(self._assignment.cutoffs)

    @property
    def candidates(self) -> pd.DataFrame:
        """Return the negatives that came with the split, which may be none.

        The columns are ``stage``, ``user_id`` and ``item_id``.
        """
        given = self._assignment.candidates
        return pd.DataFrame(columns=COLUMNS) if given is None else given.copy()

    @property
    def ledger(self) -> pd.DataFrame:
        """Count every event of the source once, under a subset or the reason it was dropped."""
        return ledger_table(self._assignment.steps, self._assignment.kept)

    @property
    def dropped(self) -> pd.DataFrame:
        """Return the rows that the ledger counts as dropped, each with its step and reason."""
        return dropped_table(self._assignment.steps)

    @property
    def recipe(self) -> str:
        """Return the Python lines that rebuild this split."""
        log_lines, call = _recipe(self._assignment)
        return "\n".join([*log_lines, f"split = {call}"])

    @property
    def fingerprint(self) -> str:
        """Return a hash of every subset's users, items and times, in order."""
        return fingerprint(self._assignment)

    def queries(self, stage: Stage = "test") -> pd.DataFrame:
        """Return a row for each list that a model has to recommend, without the answers.

        The columns are ``query_id``, ``user_id``, the ``timestamp`` of the first target, the input
        as a ``history`` of item ids, and ``candidates`` if the split came with negatives.
        ``query_id`` is the user's id, or ``"user:n"`` where a user has several queries. If the
        targets came in a file with a history in each row, the queries are in its order.

        >>> sl.leave_one_out(sl.sample()).queries().columns.tolist()
        ['query_id', 'user_id', 'timestamp', 'history']
        """
        require_choice("stage", stage, STAGES)
        return StageQueries(self._assignment, stage).to_pandas()

    def diff(self, other: "Split") -> pd.DataFrame:
        """Return the rows that ``other`` has ``"added"``, ``"removed"`` or ``"moved"`` in a tie."""
        require_split(other)
        return differences(self._assignment, other._assignment)

    def save(self, folder: PathLike, *, layout: str = "parquet", overwrite: bool = False) -> Path:
        """Write the split and its manifest, whole or not at all.

        Args:
            layout: ``"parquet"`` reads back exactly. For other frameworks, choose
                ``"splitlight"``, ``"recbole"``, ``"recbole_sequential"``, ``"elliot"``,
                ``"time_to_split"`` or ``"lenskit"``.
            overwrite: Replace a split that was saved in this folder before.
        """
        path = Path(folder).expanduser()
        save(self._assignment, path.resolve(), layout, overwrite)
        return path

    def export(self, framework: str, stage: Stage = "test") -> Any:
        """Return train and a stage's targets in the form that another framework uses.

        ``framework`` is ``"replay"``, ``"recommenders"``, ``"rectools"`` or ``"lenskit"``.
        :func:`read_split` takes the result back.
        """
        require_choice("framework", framework, EXPORTERS)
        require_choice("stage", stage, STAGES)
        return EXPORTERS[framework](self._assignment, stage)

    def __repr__(self) -> str:
        assignment = self._assignment
        title = f"Split of {assignment.log.name!r}: {assignment.splitter.call()}"
        sizes = [f"{subset:<18}{assignment.size(subset):>12,}" for subset in SUBSETS]
        return "\n  ".join([title, *sizes, *assignment.notes, *assignment.applied.describe_drops()])

    def _subset(self, subset: str) -> Interactions:
        """Return a subset as a log of its own, whose ledger counts all other events as dropped."""
        assignment, label = self._assignment, subset_label(subset)
        whole, log, reason = assignment.source, assignment.subset(subset), f"not in {label}"
        marked = assignment.source_shards.map(
            lambda s: (s.events, (~s.rows(subset)).view(np.uint8))
        )
        others = len(whole) - assignment.size(subset)
        step = replace(
            assignment.applied,
            dropped={reason: others} if others else {},
            rows=DroppedRows(whole._item_ids, marked, [reason]),
            attribute=f".{subset}",
        )
        steps = (step,) if assignment.from_parts else (*log._steps, step)
        return replace(log, name=f"{label} of {log.name}", _steps=steps, _parent=whole)


def _recipe(assignment: Assignment) -> tuple[list[str], str]:
    """Return the Python lines that make ``log``, and the call that makes the split."""
    if assignment.from_parts:
        return [], f"sl.{assignment.splitter.call()}"
    return recipe_lines(assignment.log._steps), f"sl.{assignment.splitter.call('log')}"


def recipe_of(splits: Mapping[str, Split]) -> str:
    """Return the Python lines that rebuild all the splits, as a mapping named ``splits``."""
    lines = ["splits = {}"]
    current: list[str] = []
    for name, split in splits.items():
        log_lines, call = _recipe(split._assignment)
        if log_lines and log_lines != current:
            lines, current = [*lines, *log_lines], log_lines
        lines.append(f"splits[{name!r}] = {call}")
    return "\n".join(lines)


def require_split(split: object) -> None:
    if not isinstance(split, Split):
        raise DataError(
            f"A split is needed, not {type(split).__name__}. Make one with sl.leave_one_out(log), "
            "sl.global_time_split(log), sl.read_split(folder) or sl.Split(train=, test_target=)."
        )
