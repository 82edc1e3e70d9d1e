"""A draft holds a log while it is being preprocessed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Ints, Mask
from ..errors import DataError
from ..log.drops import DropCodes, Drops
from ..log.events import Events
from ..log.interactions import Interactions
from ..log.ledger import Applied, DroppedRows
from ..log.recipe import Step
from ..shards.base import Shared


@dataclass(frozen=True, eq=False)
class DraftShard:
    """A draft shard holds one shard of the log, and the drops that were made in it so far.

    Drops only mark rows of ``source``, so that no pass copies the events. ``base`` starts as
    ``source``. After a step changes the order or the users, it holds the changed events, and
    ``origins`` has the row of ``source`` that each came from.
    """

    source: Events
    marks: DropCodes
    base: Events
    origins: Ints | None = None
    # These are the items of the rows that the latest round of the k-core filter dropped.
    just_lost: Ints | None = None

    @property
    def alive(self) -> Mask:
        """Mark the rows of ``base`` that have not been dropped."""
        codes = self.marks.codes
        alive: Mask = (codes if self.origins is None else codes.take(self.origins)) == 0
        return alive

    @property
    def events(self) -> Events:
        """Return the events that have not been dropped."""
        return self.base[self.alive]

    def drop(self, rows: Mask, reason: str) -> "DraftShard":
        """Return a copy that also drops the marked rows of ``events``."""
        return self.drop_at(np.flatnonzero(self.alive)[rows], reason)

    def drop_at(self, rows: Ints, reason: str) -> "DraftShard":
        """Return a copy that also drops the rows at these positions in ``base``."""
        return replace(self, marks=self.marks.drop(self._in_source(rows), reason))

    def rebased(self, events: Events, order: Ints | slice = slice(None)) -> "DraftShard":
        """Return a copy whose base is a changed version of ``self.events``, put in ``order``."""
        origins = self._in_source(np.flatnonzero(self.alive))[order]
        return replace(self, base=events[order], origins=origins)

    def _in_source(self, rows: Ints) -> Ints:
        """Translate positions in ``base`` to positions in ``source``."""
        return rows if self.origins is None else self.origins.take(rows)


class Draft:
    """A draft is the mutable state that the preprocessing steps work on.

    ``log`` has all that is known about the result except for its rows, which are in ``shards``.
    """

    def __init__(self, log: Interactions) -> None:
        self._source = self.log = log
        self.shards = log._shards.map(
            lambda shard: DraftShard(shard, DropCodes.none(len(shard)), shard)
        )
        self._drops = Drops()

    def apply(self, change: Callable[[DraftShard, *Shared], DraftShard], *shared: *Shared) -> None:
        """Change every shard, store the results and update the counts of dropped rows."""
        self.shards = self.shards.map(change, *shared).keep()
        self._drops = self.shards.reduce(lambda shard: shard.marks.drops)

    def require_rows(self, keywords: Mapping[str, str]) -> None:
        """Raise if every row has been dropped, and name the argument to loosen.

        ``keywords`` maps each reason that the latest drop may have had to the argument behind it.
        """
        reasons = [why for why, n in zip(self._drops.reasons, self._drops.rows, strict=True) if n]
        if reasons and sum(self._drops.rows) == len(self._source):
            last = reasons[-1]
            raise DataError(
                f"No event is left: the last ones go as {last!r}. Loosen {keywords[last]}=."
            )

    def drop(self, rows: Callable[[Events], Mask], reason: str, keyword: str) -> None:
        """Drop the events that ``rows`` marks in each shard. Blame ``keyword`` if none is left."""
        self.apply(lambda shard: shard.drop(rows(shard.events), reason))
        self.require_rows({reason: keyword})

    def reorder(self, order: Callable[[Events], Ints]) -> None:
        self.apply(lambda shard: shard.rebased(events := shard.events, order(events)))

    def finished(self, step: Step) -> Interactions:
        """Return the log of the remaining rows, with the step and its drops added to the ledger."""
        source, drops = self._source, self._drops
        marked = self.shards.view(lambda shard: (shard.source, shard.marks.codes))
        applied = Applied(step, drops.by_reason, DroppedRows(source._item_ids, marked, drops.names))
        kept = self.shards.map(lambda shard: shard.events).keep()
        return replace(self.log, _shards=kept, _steps=(*source._steps, applied), _parent=source)
