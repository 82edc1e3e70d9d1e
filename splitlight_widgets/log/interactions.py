"""This module defines ``Interactions``, the log that the rest of the library works on."""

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

# Extra columns can have these roles. Each key is the keyword of read() that names the column.
OTHER_ROLES = {"event": "event type", "session": "session", "basket": "basket"}


@dataclass(frozen=True, eq=False, repr=False)
class Interactions:
    """This class is an immutable log of (user, item, time) events. Make one with :func:`read`.

    ``name`` labels it in views, and ``notes`` say what was inferred while it was read. A log that
    is not ``timed`` has an order but no clock.
    """

    name: str
    notes: tuple[str, ...]
    _shards: Shards[Events]
    _item_ids: pd.Index
    _ticks_per_second: int
    _extras: tuple[str, ...]  # These name the columns other than user, item and time.
    _steps: tuple[Applied, ...]
    # This is the log that the last step was applied to, if it is still available.
    _parent: "Interactions | None" = None
    _ordered: bool = True  # This is False if the source leaves the order of some ties undefined.
    timed: bool = True
    # This maps each of the ``OTHER_ROLES`` that the log has to the name of its column.
    _roles: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def _of(
        cls, name: str, events: Events, item_ids: pd.Index, steps: tuple[Applied, ...]
    ) -> "Interactions":
        """Build a log in memory from events that are already in history order."""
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
        """Return a table that counts every source row as kept, or under its reason for a drop."""
        return ledger_table(self._steps, {"kept": len(self)})

    @property
    def dropped(self) -> pd.DataFrame:
        """Return the rows that the ledger counts as dropped, each with its step and reason."""
        return dropped_table(self._steps)

    @property
    def recipe(self) -> str:
        """Return the lines of Python that rebuild this log."""
        return "\n".join(recipe_lines(self._steps))

    def to_pandas(self) -> pd.DataFrame:
        """Return a new frame in history order: original ids, UTC times, then any other columns."""
        return self._table(Events.to_pandas)

    def _table(self, describe: Callable[..., pd.DataFrame], *shared: object) -> pd.DataFrame:
        """Return a frame of every row, stacked from what ``describe`` returns for each shard."""
        every = self._shards.map(lambda shard: (shard, np.arange(len(shard))))
        return Listing(self._item_ids, every, lambda shard, _: describe(shard, *shared)).to_pandas()

    @cached_property
    def _size(self) -> int:
        return self._shards.reduce(len) if self._shards.in_memory else self._extent[0]

    @cached_property
    def _extent(self) -> tuple[int, int, Span]:
        """Return the number of events, the number of users and the span of the ticks."""
        return self._shards.reduce(_extent)

    @property
    def _user_count(self) -> int:
        return self._extent[1]

    @property
    def _ends(self) -> tuple[int, int] | None:
        """Return the first and the last tick, or None if the log is empty."""
        return self._extent[2].ends

    @cached_property
    def _item_counts(self) -> Ints:
        """Return the number of events of each item, indexed by item code."""
        return self._shards.reduce(
            lambda shard: PerCode.counts(shard.item_codes, shard.item)
        ).values

    @cached_property
    def _times(self) -> Ranked:
        """Return the ticks of all events, prepared for lookup by rank."""
        return Ranked(self._shards.map(lambda shard: shard.time), self._ends or (0, 0))

    @property
    def _raw(self) -> "Interactions":
        """Return the log as it was read, or else the earliest version that is still available."""
        return self if self._parent is None else self._parent._raw

    @cached_property
    def _events(self) -> Events:
        """Return all rows in one piece, for work that cannot be done shard by shard."""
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
        """Return the name of the column with this role, or raise that ``keyword`` needs one."""
        if role not in self._roles:
            raise DataError(
                f"{keyword} needs each event's {OTHER_ROLES[role]}, which {self.name} lacks. Name "
                f"that column with sl.read({role}=)."
            )
        return self._roles[role]

    def _select(self, rows: Rows) -> "Interactions":
        """Return a log of only these rows, without recording a step in the ledger."""
        return replace(self, _shards=InMemory.of(self._events[rows].shards()))

    def _remarks(self) -> list[str]:
        """Return the reading notes, any warning about tie order, and a line for each drop."""
        drops = (line for applied in self._steps for line in applied.describe_drops())
        return [*self.notes, *([] if self._ordered else [UNDEFINED_ORDER]), *drops]


def require_events(log: Interactions) -> None:
    if not len(log):
        raise DataError(f"{log.name} has no rows. Pass a log with at least one event.")


def _extent(shard: Events) -> tuple[int, int, Span]:
    """Return a shard's number of events, its number of users and the span of its ticks."""
    ends = shard.time[np.concatenate([shard.starts, shard.lasts])]
    return len(shard), len(shard.starts), Span.of(ends)
