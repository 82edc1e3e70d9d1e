"""From a stage's history and holdout to its inputs and targets."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from ...arrays import Floats, Mask
from ...errors import DataError
from ...log.drops import DropCodes
from ...log.events import Events
from ...log.interactions import Interactions
from ...log.ledger import DroppedRows, Step
from ...shards.summaries import PerCode
from ..assignment import Assignment, SplitShard, Stage, to_roles
from ..split import Split

TargetRule = Literal["last", "first", "random", "all", "successive"]
TARGET_RULES: tuple[TargetRule, ...] = get_args(TargetRule)


@dataclass
class StageRows:
    """One stage while it is narrowed down. ``lost`` marks the rows it gave up, by reason."""

    events: Events
    input: Mask
    target: Mask
    lost: dict[str, Mask] = field(default_factory=dict)

    def drop(self, rows: Mask, reason: str) -> None:
        self.lost[reason] = rows & (self.input | self.target)
        self.input, self.target = self.input & ~rows, self.target & ~rows

    def drop_cold(self, train: Mask, known_items: Mask | None, *, users: bool) -> None:
        if known_items is not None:
            self.drop(~known_items.take(self.events.item), "cold item")
        if users:
            self.drop(~self.events.of_users_with(train), "cold user")

    def choose_targets(self, rule: TargetRule, keys: Floats | None = None) -> None:
        """Narrow the holdout to targets. ``keys`` are by history, for the random rule."""
        if rule == "all":
            return
        events, holdout = self.events, np.flatnonzero(self.target)
        size = np.diff(np.searchsorted(holdout, events.starts), append=len(holdout))
        # A user without an input gives up the first holdout event as one, if there is another.
        lowest = 1 + (~events.has(self.input) & (size > 1))
        chosen = size if rule == "last" else lowest
        if keys is not None:
            chosen = lowest + (keys * (size - lowest + 1)).astype(np.int64)
        place = np.arange(len(holdout)) - np.repeat(np.cumsum(size) - size + chosen - 1, size)
        earlier, later = np.zeros((2, len(events)), dtype=bool)
        earlier[holdout], later[holdout] = place < 0, place > 0
        self.input, self.target = self.input | earlier, self.target & ~earlier
        if rule in ("first", "random"):
            self.drop(later, "after the chosen target")

    def drop_unpaired(self, *, keep_lone_targets: bool = False) -> None:
        if not keep_lone_targets:
            self.drop(~self.events.of_users_with(self.input), "target without an input")
        self.drop(~self.events.of_users_with(self.target), "input without a target")


Stages = dict[Stage, StageRows]
Rule = Callable[[Events], tuple[Mask, Stages]]  # from a shard to its train and its stages


def train_items(log: Interactions, rule: Rule) -> Mask:
    """By item code, whether train has the item."""

    def counts(shard: Events) -> PerCode:
        return PerCode.counts(shard.item_codes, shard.item.compress(rule(shard)[0]))

    return log.shards.reduce(counts).values > 0


def assemble(
    log: Interactions,
    function: str,
    arguments: Mapping[str, Any],
    rule: Rule,
    cutoffs: Mapping[Stage, pd.Timestamp] | None = None,
) -> Split:
    shards = log.shards.map(_assigned, rule).keep()
    drops = shards.reduce(lambda shard: shard[1].drops)
    marked = shards.map(lambda shard: (shard[0].events, shard[1].codes))
    step = Step.of(function, arguments, drops.by_reason, DroppedRows(log, marked, drops.names))
    return Split._of(Assignment(log, shards.map(itemgetter(0)), step, cutoffs or {}))


def _assigned(shard: Events, rule: Rule) -> tuple[SplitShard, DropCodes]:
    train, stages = rule(shard)
    subsets = {"train": train}
    for name, stage in stages.items():
        subsets |= {f"{name}_input": stage.input, f"{name}_target": stage.target}
    roles = to_roles(subsets)
    unused, marks = np.flatnonzero(roles == 0), DropCodes.none(len(shard))
    for stage in stages.values():
        for reason, lost in stage.lost.items():
            marks = marks.drop(unused[lost.take(unused)], reason)
    return SplitShard(shard, roles), marks.drop(unused, "user's only event before the cutoff")


def require_events(log: Interactions) -> None:
    if not len(log):
        raise DataError(f"{log.name} has no rows. Pass a log with at least one event.")
