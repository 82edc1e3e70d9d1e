"""This module turns a stage's history and holdout into its inputs and targets."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ...arrays import Floats, Mask
from ...log.events import Events
from ..assignment import Stage, TargetRule


@dataclass
class StageRows:
    """This holds one stage's input and targets in a shard, while a splitter narrows them down.

    ``target`` begins as the whole holdout. ``lost`` marks the rows that were dropped, by reason.
    """

    events: Events
    input: Mask
    target: Mask
    lost: dict[str, Mask] = field(default_factory=dict)

    def drop(self, rows: Mask, reason: str) -> None:
        """Remove the marked rows from the input and the targets, and record the reason."""
        lost, kept = rows & (self.input | self.target), ~rows
        self.lost[reason] = self.lost[reason] | lost if reason in self.lost else lost
        self.input, self.target = self.input & kept, self.target & kept

    def drop_cold(self, train: Mask, known_items: Mask | None, *, users: bool) -> None:
        """Drop the items outside any ``known_items`` and, if asked, the users that train lacks."""
        if known_items is not None:
            self.drop(~known_items.take(self.events.item), "cold item")
        if users:
            self.drop(~self.events.of_users_with(train), "cold user")

    def choose_targets(self, rule: TargetRule, draw: Floats | None = None) -> None:
        """Narrow the holdout to targets, and move the holdout events before them to the input.

        For the random rule, ``draw`` has a uniform number from 0 to 1 for each history.
        """
        if rule == "all":
            return
        events, holdout = self.events, np.flatnonzero(self.target)
        size = np.diff(np.searchsorted(holdout, events.starts), append=len(holdout))
        # A user without an input gives up the first holdout event as one, if there is another.
        lowest = 1 + (~events.has(self.input) & (size > 1))
        chosen = size if rule == "last" else lowest
        if draw is not None:
            chosen = lowest + (draw * (size - lowest + 1)).astype(np.int64)
        chosen_rows = holdout[(np.cumsum(size) - size + chosen - 1)[size > 0]]
        before = np.zeros_like(size)
        before[size > 0] = chosen_rows - events.starts[size > 0]
        earlier = self.target & events.firsts(before)
        self.input, self.target = self.input | earlier, self.target & ~earlier
        if rule in ("first", "random"):
            later = self.target.copy()
            later[chosen_rows] = False
            self.drop(later, "after the chosen target")

    def drop_unpaired(self, *, keep_lone_targets: bool = False) -> None:
        """Drop inputs without a target and, by default, targets without an input."""
        if not keep_lone_targets:
            self.drop(~self.events.of_users_with(self.input), "target without an input")
        self.drop(~self.events.of_users_with(self.target), "input without a target")


Stages = dict[Stage, StageRows]
# A rule takes a shard, and returns its train rows and its stages.
Rule = Callable[[Events], tuple[Mask, Stages]]
