"""An interaction log."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ..arrays import Ints
from ..errors import DataError
from ..public import Public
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
class Interactions(Public):
    """An immutable log of (user, item, time) events. Make one with :func:`read`.

    ``name`` labels it in views and ``notes`` say what reading inferred. A log that is not
    ``timed`` has an order but no clock.
    """

    _public = ("name", "notes", "timed", "ledger", "dropped", "recipe", "to_pandas")

    name: str
    notes: tuple[str, ...]
    shards: Shards[Events]
    item_ids: pd.Index
    ticks_per_second: int
    extras: tuple[str, ...]  # the names of the other columns
    steps: tuple[Applied, ...]
    parent: "Interactions | None" = None  # what the last step was applied to, if it is at hand
    ordered: bool = True  # False if the source leaves the order of some tied events open
    timed: bool = True
    roles: Mapping[str, str] = field(default_factory=dict)  # the columns of ``OTHER_ROLES``

    @classmethod
    def of(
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
            counted(self.user_count, "user"),
            counted(int(np.count_nonzero(self.item_counts)), "item"),
        ]
        if not self.timed:
            parts.append("untimed")
        elif self.ends:
            parts.append(" to ".join(instant(end // self.ticks_per_second) for end in self.ends))
        return "\n  ".join([f"Interactions {self.name!r}: {', '.join(parts)}", *self.remarks()])

    @property
    def ledger(self) -> pd.DataFrame:
        """Every row of the source, counted as kept or under the reason it was dropped for."""
        return ledger_table(self.steps, {"kept": len(self)})

    @property
    def dropped(self) -> pd.DataFrame:
        """The rows that the ledger counts as dropped, each with its step and reason."""
        return dropped_table(self.steps)

    @property
    def recipe(self) -> str:
        """The Python lines that rebuild this log."""
        return "\n".join(recipe_lines(self.steps))

    def to_pandas(self) -> pd.DataFrame:
        """A new frame in history order: original ids, UTC times, then any other columns."""
        return self.table(Events.to_pandas)

    def table(self, describe: Callable[..., pd.DataFrame], *shared: object) -> pd.DataFrame:
        """Every row, as ``describe`` gives those of a shard."""
        every = self.shards.map(lambda shard: (shard, np.arange(len(shard))))
        return Listing(self.item_ids, every, lambda shard, _: describe(shard, *shared)).to_pandas()

    @cached_property
    def _size(self) -> int:
        return self.shards.reduce(len) if self.shards.in_memory else self._extent[0]

    @cached_property
    def _extent(self) -> tuple[int, int, Span]:
        return self.shards.reduce(_extent)

    @property
    def user_count(self) -> int:
        return self._extent[1]

    @property
    def ends(self) -> tuple[int, int] | None:
        """The first and the last tick."""
        return self._extent[2].ends

    @cached_property
    def item_counts(self) -> Ints:
        """By item code."""
        return self.shards.reduce(lambda shard: PerCode.counts(shard.item_codes, shard.item)).values

    @cached_property
    def times(self) -> Ranked:
        return Ranked(self.shards.map(lambda shard: shard.time), self.ends or (0, 0))

    @property
    def raw(self) -> "Interactions":
        """The log as it was read, if it is still at hand."""
        return self if self.parent is None else self.parent.raw

    @cached_property
    def events(self) -> Events:
        """All rows in one piece, for work that cannot be done shard by shard."""
        self.require_in_memory()
        return joined(list(self.shards))

    def require_in_memory(self) -> None:
        if not self.shards.in_memory:
            raise DataError(
                f"This needs {self.name} in memory, but it is on disk or on Spark. Bring it here "
                "with sl.read(log.to_pandas()), if need be after "
                "sl.preprocess(log, sample_users=...)."
            )

    def require_clock(self, what: str, way_out: str = "") -> None:
        if not self.timed:
            message = f"{what} needs times, and {self.name} has an order but no clock. {way_out}"
            raise DataError(message.strip())

    def column_of(self, role: str, keyword: str) -> str:
        if role not in self.roles:
            raise DataError(
                f"{keyword} needs each event's {OTHER_ROLES[role]}, which {self.name} lacks. Name "
                f"that column with sl.read({role}=)."
            )
        return self.roles[role]

    def select(self, rows: Rows) -> "Interactions":
        return replace(self, shards=InMemory.of(self.events[rows].shards()))

    def remarks(self) -> list[str]:
        drops = (line for applied in self.steps for line in applied.describe_drops())
        return [*self.notes, *([] if self.ordered else [UNDEFINED_ORDER]), *drops]


def require_events(log: Interactions) -> None:
    if not len(log):
        raise DataError(f"{log.name} has no rows. Pass a log with at least one event.")


def _extent(shard: Events) -> tuple[int, int, Span]:
    ends = shard.time[np.concatenate([shard.starts, shard.lasts])]
    return len(shard), len(shard.starts), Span.of(ends)
