"""An interaction log."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ..arrays import Ints
from ..errors import DataError
from ..shards.base import Shards
from ..shards.memory import InMemory
from ..shards.ranks import Ranked
from ..shards.summaries import PerCode, Span
from ..units import counted, instant
from .events import Events, Rows, joined
from .ledger import Applied, dropped_table, ledger_table, recipe_lines
from .listing import Listing

UNDEFINED_ORDER = (
    "Tie order is undefined, since a Spark table has no row order. Name a column that settles "
    "every tie with sl.read(order=), or draw an order with sl.preprocess(ties='shuffle')."
)

# What other columns can stand for, by the keyword of read() that names them.
OTHER_ROLES = {"event": "event type", "session": "session", "basket": "basket"}


@dataclass(frozen=True, eq=False, repr=False)
class Interactions:
    """An immutable log of (user, item, time) events. Make one with :func:`read`.

    ``name`` labels it in views and ``notes`` say what reading inferred. A log that is not
    ``timed`` has an order but no clock.
    """

    name: str
    notes: tuple[str, ...]
    _shards: Shards[Events]
    _item_ids: pd.Index
    _ticks_per_second: int
    _extras: tuple[str, ...]  # the names of the other columns
    _steps: tuple[Applied, ...]
    _parent: "Interactions | None" = None  # what the last step was applied to, if it is at hand
    _ordered: bool = True  # False if the source leaves the order of some tied events open
    timed: bool = True
    _roles: Mapping[str, str] = field(default_factory=dict)  # the columns of ``OTHER_ROLES``

    @classmethod
    def _of(
        cls, name: str, events: Events, item_ids: pd.Index, steps: tuple[Applied, ...]
    ) -> "Interactions":
        shards, extras = InMemory.of(events.shards()), tuple(events.extras.columns)
        per_second = events.ticks_per_second
        return cls(name, (), shards, item_ids, per_second, extras, steps, timed=events.timed)

    def __len__(self) -> int:
        return self._size

    def __repr__(self) -> str:
        parts = [
            counted(len(self), "event"),
            counted(self._user_count, "user"),
            counted(int(np.count_nonzero(self._item_counts)), "item"),
        ]
        if not self.timed:
            parts.append("untimed")
        elif self._ends:
            parts.append(" to ".join(instant(end // self._ticks_per_second) for end in self._ends))
        return "\n  ".join([f"Interactions {self.name!r}: {', '.join(parts)}", *self._remarks()])

    @property
    def ledger(self) -> pd.DataFrame:
        """Every row of the source, counted as kept or under the reason it was dropped for."""
        return ledger_table(self._steps, {"kept": len(self)})

    @property
    def dropped(self) -> pd.DataFrame:
        """The rows that the ledger counts as dropped, each with its step and reason."""
        return dropped_table(self._steps)

    @property
    def recipe(self) -> str:
        """The Python lines that rebuild this log."""
        return "\n".join(recipe_lines(self._steps))

    def to_pandas(self) -> pd.DataFrame:
        """A new frame in history order: original ids, UTC times, then any other columns."""
        return self._table(Events.to_pandas)

    def _table(self, describe: Callable[..., pd.DataFrame], *shared: object) -> pd.DataFrame:
        """Every row, as ``describe`` gives those of a shard."""
        every = self._shards.map(lambda shard: (shard, np.arange(len(shard))))
        return Listing(self._item_ids, every, lambda shard, _: describe(shard, *shared)).to_pandas()

    @cached_property
    def _size(self) -> int:
        return self._shards.reduce(len) if self._shards.in_memory else self._extent[0]

    @cached_property
    def _extent(self) -> tuple[int, int, Span]:
        return self._shards.reduce(_extent)

    @property
    def _user_count(self) -> int:
        return self._extent[1]

    @property
    def _ends(self) -> tuple[int, int] | None:
        """The first and the last tick."""
        return self._extent[2].ends

    @cached_property
    def _item_counts(self) -> Ints:
        """By item code."""
        return self._shards.reduce(
            lambda shard: PerCode.counts(shard.item_codes, shard.item)
        ).values

    @cached_property
    def _times(self) -> Ranked:
        return Ranked(self._shards.map(lambda shard: shard.time), self._ends or (0, 0))

    @property
    def _raw(self) -> "Interactions":
        """The log as it was read, if it is still at hand."""
        return self if self._parent is None else self._parent._raw

    @cached_property
    def _events(self) -> Events:
        """All rows in one piece, for work that cannot be done shard by shard."""
        self._require_in_memory()
        return joined(list(self._shards))

    def _require_in_memory(self) -> None:
        if not self._shards.in_memory:
            raise DataError(
                f"This needs {self.name} in memory, but it is on disk or on Spark. Bring it here "
                "with sl.read(log.to_pandas()), if need be after "
                "sl.preprocess(log, sample_users=...)."
            )

    def _require_clock(self, what: str, way_out: str = "") -> None:
        if not self.timed:
            message = f"{what} needs times, and {self.name} has an order but no clock. {way_out}"
            raise DataError(message.strip())

    def _column_of(self, role: str, keyword: str) -> str:
        if role not in self._roles:
            raise DataError(
                f"{keyword} needs each event's {OTHER_ROLES[role]}, which {self.name} lacks. Name "
                f"that column with sl.read({role}=)."
            )
        return self._roles[role]

    def _select(self, rows: Rows) -> "Interactions":
        return replace(self, _shards=InMemory.of(self._events[rows].shards()))

    def _remarks(self) -> list[str]:
        drops = (line for applied in self._steps for line in applied.describe_drops())
        return [*self.notes, *([] if self._ordered else [UNDEFINED_ORDER]), *drops]


def require_events(log: Interactions) -> None:
    if not len(log):
        raise DataError(f"{log.name} has no rows. Pass a log with at least one event.")


def _extent(shard: Events) -> tuple[int, int, Span]:
    ends = shard.time[np.concatenate([shard.starts, shard.lasts])]
    return len(shard), len(shard.starts), Span.of(ends)
