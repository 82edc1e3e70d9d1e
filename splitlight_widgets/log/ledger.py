"""What was done to a log, and where each of its rows went."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..arrays import Ints, Mask
from ..errors import DataError
from ..shards.base import Shards
from ..units import counted
from .events import Events
from .listing import Listing

if TYPE_CHECKING:
    from .interactions import Interactions

Codes = NDArray[np.uint8]

IN_MEMORY = "<in memory>"  # stands for an argument that cannot be written down
_LEADING = ["step", "reason", "user_id", "item_id", "timestamp"]


@dataclass(frozen=True, eq=False)
class DroppedRows:
    """The rows of ``log`` that a step dropped.

    ``marked`` has its shards with a number per row: 0 if kept, or its place in ``reasons`` from 1.
    """

    log: "Interactions"
    marked: Shards[tuple[Events, Codes]]
    reasons: Sequence[str]

    def listing(self, reason: str | None = None) -> Listing:
        names = np.array(["", *self.reasons], dtype=object)
        wanted = names != "" if reason is None else names == reason
        return Listing(self.log.item_ids, self.marked.map(_dropped, wanted), _explained, names)


def _dropped(shard: tuple[Events, Codes], wanted: Mask) -> tuple[tuple[Events, Codes], Ints]:
    return shard, np.flatnonzero(wanted.take(shard[1]))


def _explained(shard: tuple[Events, Codes], rows: Ints, names: NDArray[Any]) -> pd.DataFrame:
    events, marks = shard
    return events[rows].to_pandas(reason=names[marks[rows]])


@dataclass(frozen=True, eq=False)
class Step:
    """One call and the rows it dropped: ``dropped`` counts them, ``rows`` has them if it can."""

    function: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    dropped: Mapping[str, int] = field(default_factory=dict)
    rows: DroppedRows | pd.DataFrame | None = None
    attribute: str = ""

    @classmethod
    def of(
        cls,
        function: str,
        arguments: Mapping[str, Any],
        dropped: Mapping[str, int],
        dropped_rows: DroppedRows,
    ) -> "Step":
        plain = {name: _plain(value) for name, value in arguments.items()}
        return cls(function, plain, {reason: n for reason, n in dropped.items() if n}, dropped_rows)

    def call(self, *positional: str) -> str:
        written = [
            ("" if name == "source" else f"{name}=")
            + ("..." if value == IN_MEMORY else repr(value))
            for name, value in self.arguments.items()
        ]
        return f"{self.function}({', '.join([*positional, *written])}){self.attribute}"

    def describe_drops(self) -> list[str]:
        drops = self.dropped.items()
        return [f"Dropped {counted(rows, 'row')}: {reason}." for reason, rows in drops if rows]


def _plain(value: Any) -> Any:
    """Python's own types, which a recipe can show and a manifest can hold."""
    if isinstance(value, list):
        return [_plain(each) for each in value]
    return value.item() if isinstance(value, np.generic) else value


def ledger_table(steps: Sequence[Step], kept: Mapping[str, int]) -> pd.DataFrame:
    drops = [
        (step.function, reason, False, rows)
        for step in steps
        for reason, rows in step.dropped.items()
        if rows
    ]
    stays = [(steps[-1].function, subset, True, rows) for subset, rows in kept.items()]
    return pd.DataFrame(drops + stays, columns=["step", "outcome", "kept", "rows"])


def dropped_table(steps: Sequence[Step]) -> pd.DataFrame:
    tables = []
    for step in steps:
        if not any(step.dropped.values()):
            continue
        if step.rows is None:
            raise DataError(
                f"The rows that {step.function} dropped are counted in the ledger but not held, as "
                "in a saved split, or after a read outside memory that dropped very many. Run "
                "the recipe on the original log, or on a part of it, to get them."
            )
        rows = step.rows.listing().to_pandas() if isinstance(step.rows, DroppedRows) else step.rows
        tables.append((step, rows))
    return by_step(tables)


def by_step(dropped: Sequence[tuple[Step, pd.DataFrame]]) -> pd.DataFrame:
    tables = [
        rows.rename(columns={"step": "source_step"}).assign(step=step.function)
        for step, rows in dropped
    ]
    table = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
    return table.reindex(columns=list(dict.fromkeys([*_LEADING, *table.columns])))


def recipe_lines(steps: Sequence[Step]) -> list[str]:
    """Python that rebuilds a log. The first step makes it, and each later one changes it."""
    return [f"log = sl.{step.call(*['log'] * bool(n))}" for n, step in enumerate(steps)]
