"""This module counts what all five subsets of a split hold, in one pass that copies no events."""

from dataclasses import dataclass

import numpy as np

from ...arrays import changes, runs
from ...shards.summaries import PerCode, Span
from ...splits.assignment import ROLES, SUBSETS, SplitShard, rows_of
from .stage import Extent, StageSurvey


@dataclass(frozen=True)
class Contents:
    """This summary holds the extent of each subset, in the order of ``SUBSETS``.

    ``item_roles`` has, by item code, the bits of all the subsets that the item occurs in.
    """

    extents: tuple[Extent, ...]
    item_roles: PerCode

    def extent(self, subset: str) -> Extent:
        return self.extents[SUBSETS.index(subset)]

    def items(self, subset: str) -> int:
        """Count the distinct items of a subset."""
        return int(np.count_nonzero(rows_of(self.item_roles.values.astype(np.uint8), subset)))


def contents(split: StageSurvey) -> Contents:
    """Return the contents of the split's subsets, which are computed only once."""
    return split.fact(_contents)


def _contents(split: StageSurvey) -> Contents:
    return split.assignment.shards.reduce(_contents_of_shard)


def _contents_of_shard(shard: SplitShard) -> Contents:
    return Contents(_extents(shard), _item_roles(shard))


def _extents(shard: SplitShard) -> tuple[Extent, ...]:
    """Measure each subset by the runs of rows that have the same user and roles.

    Most splits cut a history into a few such runs, and a run's times lie between those of its ends.
    """
    events = shard.events
    starts, sizes = runs(events.first | changes(shard.roles))
    roles, extents = shard.roles[starts], []
    for subset in SUBSETS:
        chosen = rows_of(roles, subset)
        firsts, lengths = starts[chosen], sizes[chosen]
        users = int(np.count_nonzero(changes(events.user[firsts])))
        ends = events.time[np.concatenate([firsts, firsts + lengths - 1])]
        extents.append(Extent(int(lengths.sum()), users, Span.of(ends)))
    return tuple(extents)


def _item_roles(shard: SplitShard) -> PerCode:
    """Combine the roles of each item's rows.

    Marking cells in a table of roles by items is several times faster than ``bitwise_or.at``. It is
    used unless the catalogue is larger than the shard.
    """
    item, codes = shard.events.item, shard.events.item_codes
    if len(item) < codes:
        return PerCode(np.bitwise_or, codes, shard.roles.astype(np.int64), item)
    cells = np.multiply(shard.roles, codes, dtype=np.intp)
    cells += item
    occurs = np.zeros((len(ROLES), codes), dtype=bool)
    occurs.reshape(-1)[cells] = True
    combined = np.bitwise_or.reduce(occurs * ROLES[:, None])
    return PerCode(np.bitwise_or, codes, combined.astype(np.int64))
