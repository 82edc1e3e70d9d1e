"""The ledger records the steps that were applied to a log, and where each of its rows went."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..arrays import Ints, Mask
from ..errors import DataError
from ..shards.base import Shards
from ..shards.tally import Tally
from ..units import counted
from .events import Events
from .listing import Listing
from .recipe import Step

Codes = NDArray[np.uint8]

_LEADING = ["step", "reason", "user_id", "item_id", "timestamp"]


@dataclass(frozen=True, eq=False)
class DroppedRows:
    """This object gives access to the rows that a step dropped from a log.

    ``marked`` pairs each shard of that log with a code per row. The code is 0 if the row was kept,
    and otherwise the position of its reason in ``reasons``, counted from 1.
    """

    item_ids: pd.Index
    marked: Shards[tuple[Events, Codes]]
    reasons: Sequence[str]

    def listing(self, reason: str | None = None) -> Listing:
        """List the rows that were dropped for one reason, or by default for any reason."""
        names = np.array(["", *self.reasons], dtype=object)
        wanted = names != "" if reason is None else names == reason
        return Listing(self.item_ids, self.marked.map(_dropped, wanted), _explained, names)


def _dropped(shard: tuple[Events, Codes], wanted: Mask) -> tuple[tuple[Events, Codes], Ints]:
    """Pair a marked shard with the positions of its rows whose codes are ``wanted``."""
    return shard, np.flatnonzero(wanted.take(shard[1]))


def _explained(shard: tuple[Events, Codes], rows: Ints, names: NDArray[Any]) -> pd.DataFrame:
    """Return these rows as a frame, with a column for the reason that each was dropped."""
    events, marks = shard
    return events[rows].to_pandas(reason=names[marks[rows]])


@dataclass(frozen=True, eq=False)
class Applied:
    """This record holds a step that was applied, and the rows that it dropped.

    ``dropped`` counts those rows by reason, and ``rows`` holds them if they are available.
    ``attribute`` names the part of the step's result that was taken, such as ``".train"``.
    ``days`` counts the rows that reading dropped by their UTC day, as far as they have one.
    """

    step: Step
    dropped: Mapping[str, int] = field(default_factory=dict)
    rows: DroppedRows | pd.DataFrame | None = None
    attribute: str = ""
    days: Tally | None = None

    def describe_drops(self) -> list[str]:
        drops = self.dropped.items()
        return [f"Dropped {counted(rows, 'row')}: {reason}." for reason, rows in drops if rows]


def ledger_table(steps: Sequence[Applied], kept: Mapping[str, int]) -> pd.DataFrame:
    """Return a table that counts the rows dropped by each step and reason, then the rows kept."""
    drops = [
        (applied.step.function, reason, False, rows)
        for applied in steps
        for reason, rows in applied.dropped.items()
        if rows
    ]
    stays = [(steps[-1].step.function, subset, True, rows) for subset, rows in kept.items()]
    return pd.DataFrame(drops + stays, columns=["step", "outcome", "kept", "rows"])


def dropped_table(steps: Sequence[Applied]) -> pd.DataFrame:
    """Return the rows that all the steps dropped, or raise if some of them were only counted."""
    tables = []
    for applied in steps:
        if not any(applied.dropped.values()):
            continue
        if applied.rows is None:
            raise DataError(
                f"The rows that {applied.step.function} dropped are counted in the ledger but not "
                "held, as in a saved split, or after a read outside memory that dropped very many. "
                "Run the recipe on the original log, or on a part of it, to get them."
            )
        rows = (
            applied.rows.listing().to_pandas()
            if isinstance(applied.rows, DroppedRows)
            else applied.rows
        )
        tables.append((applied, rows))
    return by_step(tables)


def by_step(dropped: Sequence[tuple[Applied, pd.DataFrame]]) -> pd.DataFrame:
    """Stack the steps' tables of dropped rows, with a leading column that names the step."""
    tables = [
        rows.rename(columns={"step": "source_step"}).assign(step=applied.step.function)
        for applied, rows in dropped
    ]
    table = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
    return table.reindex(columns=list(dict.fromkeys([*_LEADING, *table.columns])))


def recipe_lines(steps: Sequence[Applied]) -> list[str]:
    """Return the lines of Python that rebuild a log.

    The first step makes the log, and each later one changes it.
    """
    calls = (each.step.call("log") if n else each.step.call() for n, each in enumerate(steps))
    return [f"log = sl.{call}{each.attribute}" for call, each in zip(calls, steps, strict=True)]
