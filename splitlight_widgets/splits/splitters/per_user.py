"""These splitters hold out the end of each user's history, and ignore the global clock."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ...arrays import Mask
from ...log.events import Events
from ...log.interactions import Interactions
from ...reading.read import LogLike, as_log
from ..assignment import Cutoffs, TargetRule
from ..split import Split
from .holdouts import (
    HoldOut,
    Holdout,
    TargetEvents,
    Unit,
    checked_types,
    target_phrase,
    without_plain_holdout,
)
from .splitter import DropColdItems, DropColdUsers, Splitter, train_items
from .stages import Rule, StageRows, Stages


def leave_one_out(
    log: LogLike,
    *,
    drop_cold_items: bool = False,
    drop_cold_users: bool = False,
    hold_out: Unit = "event",
    target_events: Collection[object] | str | int | None = None,
) -> Split:
    """Hold out each user's last event for test and the one before it for validation.

    Args:
        drop_cold_items: Remove items that train lacks from inputs and targets.
        drop_cold_users: Remove users that train lacks, who are those with under three events.
        hold_out: ``"basket"`` or ``"session"`` holds out that event's whole basket or session.
        target_events: Only events of these types are targets; all types serve as input.

    >>> len(sl.leave_one_out(sl.preprocess(sl.sample(), min_user=5)).test_target)
    3106
    """
    return LeaveOneOut.of(locals()).apply(as_log(log))


@dataclass(frozen=True)
class LeaveOneOut(Splitter):
    """This is the splitter behind :func:`leave_one_out`, which describes its options."""

    function, label = "leave_one_out", "leave-one-out"

    drop_cold_items: DropColdItems = False
    drop_cold_users: DropColdUsers = False
    hold_out: HoldOut = "event"
    target_events: TargetEvents = None

    def __post_init__(self) -> None:
        self._set(target_events=checked_types(self.hold_out, self.target_events))

    @property
    def arguments(self) -> dict[str, Any]:
        return without_plain_holdout(vars(self))

    @property
    def holds_out_plain_events(self) -> bool:
        return self.hold_out == "event" and self.target_events is None

    @property
    def target_rule(self) -> TargetRule:
        return "last"

    def apply(self, log: Interactions) -> Split:
        held_out: Rule = partial(_last_events, count=1)
        if not self.holds_out_plain_events:
            holdout = Holdout.of(log, self.hold_out, self.target_events)
            held_out = partial(_last_units, holdout=holdout)
        warm = self.drop_cold_items, self.drop_cold_users
        return self.assemble(log, _paired(log, held_out, *warm))

    def protocol(self, cutoffs: Cutoffs) -> str:
        return (
            f"leave-one-out: each user's last {target_phrase(self.hold_out, self.target_events)} "
            "is the test target, and the one before it the validation target"
        )


@dataclass(frozen=True)
class LastEvents(Splitter):
    """This splitter serves the rating experiment.

    It holds out each user's last ``holdout`` events for test, and as many again for validation.
    """

    function = "last_events_split"

    holdout: int

    def apply(self, log: Interactions) -> Split:
        return self.assemble(
            log, _paired(log, partial(_last_events, count=self.holdout), False, False)
        )


def _last_events(shard: Events, count: int) -> tuple[Mask, Stages]:
    """Hold out each user's last ``count`` events for test, and as many again for validation."""
    test, both = (_last_of_each(shard, count * parts) for parts in (1, 2))
    return ~both, {
        "test": StageRows(shard, ~test, test),
        "validation": StageRows(shard, ~both, both & ~test),
    }


def _last_units(shard: Events, holdout: Holdout) -> tuple[Mask, Stages]:
    """Hold out each user's last unit for test, and the one before it for validation."""
    test = holdout.last(shard, np.ones(len(shard), dtype=bool))
    validation = holdout.last(shard, test.input)
    return validation.input, {"test": test, "validation": validation}


def _paired(log: Interactions, held_out: Rule, warm_items: bool, warm_users: bool) -> Rule:
    """Extend a rule to drop cold items and users if asked, and then unpaired inputs and targets."""
    known = train_items(log, held_out) if warm_items else None

    def rule(shard: Events) -> tuple[Mask, Stages]:
        train, stages = held_out(shard)
        for stage in stages.values():
            stage.drop_cold(train, known, users=warm_users)
            stage.drop_unpaired()
        return train, stages

    return rule


def _last_of_each(shard: Events, count: int) -> Mask:
    """Mark the last ``count`` events of each history."""
    return ~shard.firsts(np.maximum(shard.lengths - count, 0))
