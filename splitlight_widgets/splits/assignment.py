"""The five subsets of a split, as one bit each on the rows of a log."""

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
ROLES = np.arange(1 << len(SUBSETS), dtype=np.uint8)  # every combination


@dataclass(frozen=True)
class SplitStep(Step):
    """A step that gives a split, with what an audit has to know of it."""

    mixes_targets_with_inputs: ClassVar[bool] = False  # a target may stand before an input

    @property
    def target_rule(self) -> TargetRule:
        return "all"

    @property
    def chooses_among_warm_items(self) -> bool:
        return False

    @property
    def holds_out_plain_events(self) -> bool:
        """Whether any single event can be a target, whatever its type, basket or session."""
        return True

    def protocol(self, cutoffs: Cutoffs) -> str:
        """What the split "is", in a methods sentence; empty if only its rows can tell."""
        return ""


class GivenParts(Loading, SplitStep):
    function = "Split"


class ReadSplit(GivenParts):
    function = "read_split"


@dataclass(frozen=True, eq=False)
class SplitShard:
    """A shard, with the subsets that each of its rows serves in."""

    events: Events
    roles: Roles

    def rows(self, subset: str) -> Mask:
        return rows_of(self.roles, subset)

    def subset(self, subset: str) -> Events:
        return self.events[self.rows(subset)]


class DistinctEvents(NamedTuple):
    """Each event's first row, each row's event, and the subsets that each event serves in."""

    rows: Ints
    event: Ints
    roles: Roles

    @classmethod
    def of(cls, events: Events, roles: Roles) -> "DistinctEvents":
        """Given parts hold copies of an event. A part's own duplicates stay separate events."""
        part = (roles & -roles).astype(np.int64)  # the lowest bit
        identities = events.identities
        keys = pack(identities, occurrences(pack(identities, part)))
        _, first_rows, numbers = np.unique(keys, return_index=True, return_inverse=True)
        rows = np.sort(first_rows)
        event = np.searchsorted(rows, first_rows[numbers])
        merged = np.zeros(len(rows), dtype=np.uint8)
        np.bitwise_or.at(merged, event, roles)
        return cls(rows, event, merged)


@dataclass(frozen=True, eq=False)
class Assignment:
    """Which subsets each row of ``log`` serves in.

    A splitter's ``log`` is its input. With ``has_copies`` it holds every row of every part
    instead. ``unknown`` names what the files of a saved split do not hold as it was: a subset,
    the ``"unused"`` rows of the log, or the ``"tie_order"`` between inputs and targets.
    ``candidates`` has the stage, user, item and any listed row of the negatives that came with the
    parts, and ``repeated_train`` the train rows in each target part that was taken for whole
    histories.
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
        """Give the place that some rows of ``log.events`` had in their file or frame."""
        found: Ints = self.log._events.row[rows]
        return found if self.part_rows is None else self.part_rows[found]

    @cached_property
    def source(self) -> Interactions:
        """Each event once."""
        return self.log._select(self.distinct.rows) if self.has_copies else self.log

    @cached_property
    def distinct(self) -> DistinctEvents:
        if self.has_copies:
            return DistinctEvents.of(self.log._events, self.roles)
        rows = np.arange(len(self.log))
        return DistinctEvents(rows, rows, self.roles)

    @cached_property
    def source_shards(self) -> Shards[SplitShard]:
        """The shards of ``source``."""
        return (
            shards_with_roles(self.source, self.distinct.roles) if self.has_copies else self.shards
        )

    @cached_property
    def roles(self) -> Roles:
        """By the rows of ``log.events``."""
        self.log._require_in_memory()
        return np.concatenate([shard.roles for shard in self.shards])

    def rows(self, subset: str) -> Mask:
        return rows_of(self.roles, subset)

    def without(self, rows: Mask, *subsets: str) -> "Assignment":
        """These rows leave the subsets; by default all. The ledger is not told."""
        bits = sum(_BITS[name] for name in subsets or SUBSETS)
        roles = np.where(rows, self.roles & ~np.uint8(bits), self.roles)
        return replace(self, shards=shards_with_roles(self.log, roles))

    def subset(self, subset: str) -> Interactions:
        return replace(self.log, _shards=self.shards.view(SplitShard.subset, subset))

    @cached_property
    def _rows_by_roles(self) -> Ints:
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
        """Whether each target is also input to the later ones."""
        return self.splitter.target_rule == "successive"

    def lists_histories(self, stage: Stage) -> bool:
        """Tell whether each query of the stage came with a history of its own."""
        if not self.from_parts or LISTED_TO not in self.log._extras:
            return False
        return have_own_histories(self.log._events, self.rows(f"{stage}_target"))

    @property
    def kept(self) -> Mapping[str, int]:
        """Events by subset. One that serves in several counts under the first of _CLAIMS."""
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
    """From the roles of all rows of a log in memory."""
    shards = list(log._shards)
    parts = np.split(roles, np.cumsum([len(shard) for shard in shards])[:-1])
    return InMemory.of(list(map(SplitShard, shards, parts)))


def to_roles(subsets: Mapping[str, Mask]) -> Roles:
    bits = (rows.view(np.uint8) * _BITS[name] for name, rows in subsets.items())
    roles: Roles = reduce(np.bitwise_or, bits)
    roles.flags.writeable = False
    return roles


def rows_of(roles: Roles, subset: str) -> Mask:
    rows: Mask = (roles & _BITS[subset]) != 0
    return rows


def subset_label(subset: str) -> str:
    return subset.replace("_", " ")
