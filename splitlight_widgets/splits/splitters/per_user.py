"""Splits that ignore the global clock."""

from typing import Any

import numpy as np

from ...arrays import Mask
from ...log.events import Events
from ...log.interactions import Interactions
from ...reading.read import LogLike, as_log
from ..split import Split
from .stages import StageRows, Stages, assemble, train_items


def leave_one_out(
    log: LogLike, *, drop_cold_items: bool = False, drop_cold_users: bool = False
) -> Split:
    """Hold out each user's last event for test and the one before it for validation.

    Args:
        drop_cold_items: Remove items that train lacks from inputs and targets.
        drop_cold_users: Likewise users; here those with fewer than three events.
    """
    arguments = {"drop_cold_items": drop_cold_items, "drop_cold_users": drop_cold_users}
    return _from_the_end(as_log(log), 1, "leave_one_out", arguments)


def last_events_split(log: Interactions, *, holdout: int) -> Split:
    """The rating experiment's split: ``holdout`` events for test, and as many for validation."""
    return _from_the_end(log, holdout, "last_events_split", {"holdout": holdout})


def _from_the_end(log: Interactions, count: int, function: str, arguments: dict[str, Any]) -> Split:
    def held_out(shard: Events) -> tuple[Mask, Stages]:
        test, both = (_last_of_each(shard, count * parts) for parts in (1, 2))
        return ~both, {
            "test": StageRows(shard, ~test, test),
            "validation": StageRows(shard, ~both, both & ~test),
        }

    known = train_items(log, held_out) if arguments.get("drop_cold_items") else None

    def rule(shard: Events) -> tuple[Mask, Stages]:
        train, stages = held_out(shard)
        for stage in stages.values():
            stage.drop_cold(train, known, users=arguments.get("drop_cold_users", False))
            stage.drop_unpaired()
        return train, stages

    return assemble(log, function, arguments, rule)


def _last_of_each(shard: Events, count: int) -> Mask:
    last = np.minimum(shard.lengths, count)
    sizes = np.column_stack([shard.lengths - last, last]).ravel()
    return np.repeat(np.tile([False, True], len(last)), sizes)
