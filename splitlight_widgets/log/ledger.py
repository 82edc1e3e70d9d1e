"""What was done to a log, and where each of its rows went."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..arrays import Ints, Mask
from ..errors import DataError
from ..shards.base import Shards
from ..units import counted
from .events import Events
from .listing import Listing
from .recipe import Step

Codes = NDArray[np.uint8]

_LEADING = ["step", "reason", "user_id", "item_id", "timestamp"]


@dataclass(frozen=True, eq=False)
class DroppedRows:
    """The rows of a log that a step dropped.

    ``marked`` has its shards with a number per row: 0 if kept, or its place in ``reasons`` from 1.
    """

    item_ids: pd.Index
    marked: Shards[tuple[Events, Codes]]
    reasons: Sequence[str]

    def listing(self, reason: str | None = None) -> Listing:
        names = np.array(["", *self.reasons], dtype=object)
        wanted = names != "" if reason is None else names == reason
        return Listing(self.item_ids, self.marked.map(_dropped, wanted), _explained, names)


def _dropped(shard: tuple[Events, Codes], wanted: Mask) -> tuple[tuple[Events, Codes], Ints]:
    return shard, np.flatnonzero(wanted.take(shard[1]))


def _explained(shard: tuple[Events, Codes], rows: Ints, names: NDArray[Any]) -> pd.DataFrame:
    events, marks = shard
    return events[rows].to_pandas(reason=names[marks[rows]])


@dataclass(frozen=True, eq=False)
class Applied:
    """A step and the rows it dropped: ``dropped`` counts them, ``rows`` has them if it can.

    ``attribute`` is what was taken of its result, such as ``".train"``.
    """

    step: Step
    dropped: Mapping[str, int] = field(default_factory=dict)
    rows: DroppedRows | pd.DataFrame | None = None
    attribute: str = ""

    def describe_drops(self) -> list[str]:
        drops = self.dropped.items()
        return [f"Dropped {counted(rows, 'row')}: {reason}." for reason, rows in drops if rows]


def ledger_table(steps: Sequence[Applied], kept: Mapping[str, int]) -> pd.DataFrame:
    drops = [
        (applied.step.function, reason, False, rows)
        for applied in steps
        for reason, rows in applied.dropped.items()
        if rows
    ]
    stays = [(steps[-1].step.function, subset, True, rows) for subset, rows in kept.items()]
    return pd.DataFrame(drops + stays, columns=["step", "outcome", "kept", "rows"])


def dropped_table(steps: Sequence[Applied]) -> pd.DataFrame:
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
    tables = [
        rows.rename(columns={"step": "source_step"}).assign(step=applied.step.function)
        for applied, rows in dropped
    ]
    table = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
    return table.reindex(columns=list(dict.fromkeys([*_LEADING, *table.columns])))


def recipe_lines(steps: Sequence[Applied]) -> list[str]:
    """Python that rebuilds a log. The first step makes it, and each later one changes it."""
    calls = (each.step.call("log") if n else each.step.call() for n, each in enumerate(steps))
    return [f"log = sl.{call}{each.attribute}" for call, each in zip(calls, steps, strict=True)]
