"""This module records the five subsets of a split as one bit each on the rows of a log.

A row's bits are called its roles. A row can serve in several subsets, such as train and an input.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import ClassVar, Literal, NamedTuple, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..arrays import Ints, Mask, occurrences, pack
from ..log.events import Events
from ..log.interactions import Interactions
from ..log.ledger import Applied
from ..log.recipe import Loading, Step
from ..reading.lists.histories import LISTED_TO
from ..shards.base import Shards
from ..shards.memory import InMemory
from .listed_histories import have_own_histories

Stage = Literal["test", "validation"]
Roles = NDArray[np.uint8]
Cutoffs = Mapping[Stage, pd.Timestamp]
TargetRule = Literal["last", "first", "random", "all", "successive"]

TARGET_RULES: tuple[TargetRule, ...] = get_args(TargetRule)
STAGES: tuple[Stage, ...] = ("test", "validation")
SUBSETS = ("train", "validation_input", "validation_target", "test_input", "test_target")
_CLAIMS = ("test_target", "validation_target", "train", "validation_input", "test_input")
_BITS = {subset: np.uint8(1 << position) for position, subset in enumerate(SUBSETS)}
ROLES = np.arange(1 << len(SUBSETS), dtype=np.uint8)  # This lists every combination of the bits.


@dataclass(frozen=True)
class SplitStep(Step):
    """This is a recipe step that makes a split. It tells an audit how the split was made."""

    # This is true if a target may come before one of its user's input events.
    mixes_targets_with_inputs: ClassVar[bool] = False

    @property
    def target_rule(self) -> TargetRule:
        """Return the rule that chooses the targets among a user's holdout events."""
        return "all"

    @property
    def chooses_among_warm_items(self) -> bool:
        """Tell whether cold items are removed before the targets are chosen."""
        return False

    @property
    def holds_out_plain_events(self) -> bool:
        """Tell whether any single event can be a target, whatever its type, basket or session."""
        return True

    def training_window(self, cutoff: int, ticks_per_second: int) -> tuple[int, int] | None:
        """Return the ticks after which and up to which a model may learn, if those are limited."""
        return None

    def protocol(self, cutoffs: Cutoffs) -> str:
        """Describe the split in a phrase that follows "is" in a methods sentence.

        The phrase is empty if only the split's rows can tell how it was made.
        """
        return ""


class GivenParts(Loading, SplitStep):
    """This step records that a split was put together from parts passed to ``Split``."""

    function = "Split"


class ReadSplit(GivenParts):
    """This step records that a split was read by ``read_split``."""

    function = "read_split"


@dataclass(frozen=True, eq=False)
class SplitShard:
    """This pairs a shard of events with the subsets that each of its rows serves in."""

    events: Events
    roles: Roles

    def rows(self, subset: str) -> Mask:
        return rows_of(self.roles, subset)

    def subset(self, subset: str) -> Events:
        return self.events[self.rows(subset)]


class DistinctEvents(NamedTuple):
    """This maps the rows of a split's log, which may hold copies, to distinct events.

    ``rows`` has each event's first row, ``event`` has each row's event, and ``roles`` has the
    subsets that each event serves in.
    """

    rows: Ints
    event: Ints
    roles: Roles

    @classmethod
    def of(cls, events: Events, roles: Roles) -> "DistinctEvents":
        """Merge the copies of an event that different given parts hold.

        Duplicates inside one part stay separate events.
        """
        everything = np.arange(len(events))
        first_copy, blocks = everything.copy(), events.blocks
        # A copy has its event's user and time, so a row that ties with no other has none.
        tied = np.flatnonzero(np.bincount(blocks)[blocks] > 1)
        part = (roles & -roles)[tied].astype(np.int64)  # The lowest set bit is a row's part.
        identities = pack(blocks[tied], events.item[tied])
        keys = pack(identities, occurrences(pack(identities, part)))
        _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
        first_copy[tied] = tied[firsts[numbers]]
        is_first = first_copy == everything
        rows, event = np.flatnonzero(is_first), (np.cumsum(is_first) - 1)[first_copy]
        merged = roles[rows]
        np.bitwise_or.at(merged, event[tied], roles[tied])
        return cls(rows, event, merged)


@dataclass(frozen=True, eq=False)
class Assignment:
    """An assignment records which subsets each row of ``log`` serves in.

    For a splitter, ``log`` is the log that it was given. With ``has_copies``, it holds every row of
    every part instead, so one event can have several rows.

    ``unknown`` names what the files of a saved split did not preserve. That can be a subset, the
    ``"unused"`` rows of the log, or the ``"tie_order"`` between inputs and targets.

    ``candidates`` has the stage, user, item and any listed row of the negatives that came with the
    parts. ``repeated_train`` counts, by stage, the train rows that a target part repeats, if that
    part was inferred to hold whole histories.
    """

    log: Interactions
    shards: Shards[SplitShard]
    applied: Applied
    cutoffs: Cutoffs = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    has_copies: bool = False
    saved_ledger: Mapping[str, int] | None = None
    unknown: frozenset[str] = frozenset()
    candidates: pd.DataFrame | None = None
    repeated_train: Mapping[str, int] = field(default_factory=dict)
    part_rows: Ints | None = None  # By ``Events.row``, this is the row in its given part's source.

    def source_row(self, rows: Ints) -> Ints:
        """Return the position that some rows of ``log._events`` had in their file or frame."""
        found: Ints = self.log._events.row[rows]
        return found if self.part_rows is None else self.part_rows[found]

    @cached_property
    def source(self) -> Interactions:
        """Return the log with each event once, without the copies that given parts hold."""
        return self.log._select(self.distinct.rows) if self.has_copies else self.log

    @cached_property
    def distinct(self) -> DistinctEvents:
        if self.has_copies:
            return DistinctEvents.of(self.log._events, self.roles)
        rows = np.arange(len(self.log))
        return DistinctEvents(rows, rows, self.roles)

    @cached_property
    def source_shards(self) -> Shards[SplitShard]:
        """Return the shards of ``source``, with the roles of its events."""
        return (
            shards_with_roles(self.source, self.distinct.roles) if self.has_copies else self.shards
        )

    @cached_property
    def roles(self) -> Roles:
        """Return the roles of each row of ``log._events``. The log must be in memory."""
        self.log._require_in_memory()
        return np.concatenate([shard.roles for shard in self.shards])

    def rows(self, subset: str) -> Mask:
        return rows_of(self.roles, subset)

    def without(self, rows: Mask, *subsets: str) -> "Assignment":
        """Remove the marked rows from the named subsets, or from all of them if none is named.

        The ledger does not record these rows as dropped.
        """
        bits = sum(_BITS[name] for name in subsets or SUBSETS)
        roles = np.where(rows, self.roles & ~np.uint8(bits), self.roles)
        return replace(self, shards=shards_with_roles(self.log, roles))

    def subset(self, subset: str) -> Interactions:
        return replace(self.log, _shards=self.shards.view(SplitShard.subset, subset))

    @cached_property
    def _rows_by_roles(self) -> Ints:
        """Count the rows that have each combination of roles."""
        return self.shards.reduce(_count_roles)

    def size(self, subset: str) -> int:
        return int(self._rows_by_roles[rows_of(ROLES, subset)].sum())

    @property
    def steps(self) -> tuple[Applied, ...]:
        return (*self.log._steps, self.applied)

    @property
    def splitter(self) -> SplitStep:
        assert isinstance(self.applied.step, SplitStep)
        return self.applied.step

    @property
    def from_parts(self) -> bool:
        return isinstance(self.splitter, GivenParts)

    @property
    def successive(self) -> bool:
        """Tell whether each target is also input to its user's later targets."""
        return self.splitter.target_rule == "successive"

    def lists_histories(self, stage: Stage) -> bool:
        """Tell whether each query of the stage came with a history of its own."""
        if not self.from_parts or LISTED_TO not in self.log._extras:
            return False
        return have_own_histories(self.log._events, self.rows(f"{stage}_target"))

    @property
    def kept(self) -> Mapping[str, int]:
        """Count the events of each subset for the ledger.

        An event that serves in several subsets counts only under the first of them in ``_CLAIMS``.
        """
        if self.saved_ledger is not None:
            return self.saved_ledger
        left = self.source_shards.reduce(_count_roles) if self.has_copies else self._rows_by_roles
        counts = {}
        for subset in _CLAIMS:
            counts[subset] = int(left[rows_of(ROLES, subset)].sum())
            left = left * ~rows_of(ROLES, subset)
        return {subset: counts[subset] for subset in SUBSETS}


def _count_roles(shard: SplitShard) -> Ints:
    return np.bincount(shard.roles, minlength=len(ROLES))


def shards_with_roles(log: Interactions, roles: Roles) -> Shards[SplitShard]:
    """Pair each shard of a log in memory with its part of the roles of all rows."""
    shards = list(log._shards)
    parts = np.split(roles, np.cumsum([len(shard) for shard in shards])[:-1])
    return InMemory.of(list(map(SplitShard, shards, parts)))


def to_roles(subsets: Mapping[str, Mask]) -> Roles:
    """Combine a mask for each subset into one read-only array of roles."""
    bits = (rows.view(np.uint8) * _BITS[name] for name, rows in subsets.items())
    roles: Roles = reduce(np.bitwise_or, bits)
    roles.flags.writeable = False
    return roles


def rows_of(roles: Roles, subset: str) -> Mask:
    """Mark the rows whose roles include the subset."""
    rows: Mask = (roles & _BITS[subset]) != 0
    return rows


def subset_label(subset: str) -> str:
    return subset.replace("_", " ")
