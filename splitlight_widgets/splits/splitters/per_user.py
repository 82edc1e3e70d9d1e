"""Splits that ignore the global clock."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Mask
from ...log.events import Events
from ...log.interactions import Interactions
from ...reading.read import LogLike, as_log
from ..assignment import Cutoffs, TargetRule
from ..split import Split
from .splitter import DropColdItems, DropColdUsers, Splitter, train_items
from .stages import Rule, StageRows, Stages


def leave_one_out(
    log: LogLike, *, drop_cold_items: bool = False, drop_cold_users: bool = False
) -> Split:
    """Hold out each user's last event for test and the one before it for validation.

    Args:
        drop_cold_items: Remove items that train lacks from inputs and targets.
        drop_cold_users: Likewise users; here those with fewer than three events.

    >>> len(sl.leave_one_out(sl.preprocess(sl.sample(), min_user=5)).test_target)
    3067
    """
    return LeaveOneOut.of(locals()).apply(as_log(log))


@dataclass(frozen=True)
class LeaveOneOut(Splitter):
    function, label = "leave_one_out", "leave-one-out"

    drop_cold_items: DropColdItems = False
    drop_cold_users: DropColdUsers = False

    @property
    def target_rule(self) -> TargetRule:
        return "last"

    def apply(self, log: Interactions) -> Split:
        return self.assemble(log, _from_the_end(log, 1, self.drop_cold_items, self.drop_cold_users))

    def protocol(self, cutoffs: Cutoffs) -> str:
        return (
            "leave-one-out: each user's last event is the test target, and the one before it the "
            "validation target"
        )


@dataclass(frozen=True)
class LastEvents(Splitter):
    """The rating experiment's split: ``holdout`` events for test, and as many for validation."""

    function = "last_events_split"

    holdout: int

    def apply(self, log: Interactions) -> Split:
        return self.assemble(log, _from_the_end(log, self.holdout, False, False))


def _from_the_end(log: Interactions, count: int, warm_items: bool, warm_users: bool) -> Rule:
    def held_out(shard: Events) -> tuple[Mask, Stages]:
        test, both = (_last_of_each(shard, count * parts) for parts in (1, 2))
        return ~both, {
            "test": StageRows(shard, ~test, test),
            "validation": StageRows(shard, ~both, both & ~test),
        }

    known = train_items(log, held_out) if warm_items else None

    def rule(shard: Events) -> tuple[Mask, Stages]:
        train, stages = held_out(shard)
        for stage in stages.values():
            stage.drop_cold(train, known, users=warm_users)
            stage.drop_unpaired()
        return train, stages

    return rule


def _last_of_each(shard: Events, count: int) -> Mask:
    last = np.minimum(shard.lengths, count)
    sizes = np.column_stack([shard.lengths - last, last]).ravel()
    return np.repeat(np.tile([False, True], len(last)), sizes)
