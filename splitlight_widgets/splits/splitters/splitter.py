"""This module holds the base class of the splitters, and what they share."""

from dataclasses import dataclass
from operator import itemgetter
from typing import Annotated, ClassVar

import numpy as np

from ...arrays import Mask
from ...log.drops import DropCodes
from ...log.events import Events
from ...log.interactions import Interactions
from ...log.ledger import Applied, DroppedRows
from ...log.recipe import Option
from ...shards.summaries import PerCode
from ..assignment import Assignment, Cutoffs, SplitShard, SplitStep, to_roles
from ..split import Split
from .stages import Rule

DropColdItems = Annotated[
    bool, Option("tick", "remove items that train lacks", label="items", group="Drop cold")
]
DropColdUsers = Annotated[
    bool, Option("tick", "remove users that train lacks", label="users", group="Drop cold")
]
ValidationShare = Annotated[
    float, Option("number", "of the users, or of a random split's events", label="Validation share")
]


@dataclass(frozen=True)
class Splitter(SplitStep):
    """A splitter makes a split from a log.

    A subclass declares its options, the rule that assigns rows, and its methods sentence.
    """

    label: ClassVar[str]  # The designer shows this name.

    def apply(self, log: Interactions) -> Split:
        raise NotImplementedError

    def assemble(self, log: Interactions, rule: Rule, cutoffs: Cutoffs | None = None) -> Split:
        """Apply the rule to every shard, and return the split with a record of the dropped rows."""
        shards = log._shards.map(_assigned, rule).keep()
        drops = shards.reduce(lambda shard: shard[1].drops)
        marked = shards.map(lambda shard: (shard[0].events, shard[1].codes))
        dropped = drops.by_reason, DroppedRows(log._item_ids, marked, drops.names)
        applied = Applied(self, *dropped)
        return Split._of(Assignment(log, shards.map(itemgetter(0)), applied, cutoffs or {}))


def splitter_to_repeat(assignment: Assignment) -> Splitter | None:
    """Return the splitter if it can be run again, and ``None`` otherwise.

    It can if one of this library's splitters made the split and the log that it took is at hand.
    """
    splitter = assignment.splitter
    return splitter if isinstance(splitter, Splitter) and not assignment.has_copies else None


def train_items(log: Interactions, rule: Rule) -> Mask:
    """Tell, for each item code, whether the item is in the train that the rule gives."""

    def counts(shard: Events) -> PerCode:
        return PerCode.counts(shard.item_codes, shard.item.compress(rule(shard)[0]))

    return log._shards.reduce(counts).values > 0


def _assigned(shard: Events, rule: Rule) -> tuple[SplitShard, DropCodes]:
    """Apply the rule to a shard, and return its roles and why each unused row was dropped."""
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
