"""This module presents one stage of a split to the audit, cut into shards of users."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter

import numpy as np

from ...arrays import EARLIEST, Ints, Mask, among, changes, runs
from ...log.events import Events
from ...log.interactions import UNDEFINED_ORDER
from ...shards.base import Shards, Shared
from ...shards.summaries import PerCode, Span
from ...splits.assignment import Assignment, SplitShard, Stage
from ...splits.listed_histories import history_spans
from ...splits.stage_queries import StageQueries
from ..metric import Need
from ..survey import LogSurvey, Survey
from .reference import NOT_SAVED


@dataclass(frozen=True, eq=False)
class StageShard(SplitShard):
    """A stage's shard holds at least those of a shard's users who have a target.

    A flag on targets is an array with one value for each row of ``targets``.
    """

    stage: Stage
    successive: bool  # Each target is also input to the later ones.
    whole: bool  # These are all the users' events, each once, not the copies in given parts.
    from_parts: bool
    own_histories: bool  # Each target came with its history, which is only some of the inputs.

    @property
    def is_train(self) -> Mask:
        return self.rows("train")

    @property
    def is_input(self) -> Mask:
        return self.rows(f"{self.stage}_input")

    @property
    def is_target(self) -> Mask:
        return self.rows(f"{self.stage}_target")

    @cached_property
    def target_rows(self) -> Ints:
        return np.flatnonzero(self.is_target)

    @cached_property
    def targets(self) -> Events:
        return self.events[self.target_rows]

    @cached_property
    def tied_with_targets(self) -> "StageShard":
        """Return only the targets and the rows that tie with one, which are usually very few."""
        starts, sizes = runs(~self.events.tied)
        has_target = np.zeros(len(starts), dtype=bool)
        has_target[np.searchsorted(starts, self.target_rows, "right") - 1] = True
        return self.only(np.repeat(has_target, sizes))

    def only(self, rows: Mask) -> "StageShard":
        """Return the shard with only the marked rows."""
        return replace(self, events=self.events[rows], roles=self.roles[rows])

    @cached_property
    def predecessors(self) -> tuple[Ints, Ints]:
        """Return the row before each target among inputs and targets, and the target's position.

        Positions count from 1. At position 1 nothing precedes the target, and the row means
        nothing.
        """
        used = np.flatnonzero(self.is_input | self.is_target)
        if self.own_histories:
            starts, ends = history_spans(self.events[used], self.targets)
            return used[ends - 1], ends - starts + 1
        rank = np.searchsorted(used, self.target_rows)
        earlier_users = np.searchsorted(used, self.events.starts)[self.target_histories]
        return used[rank - 1], rank - earlier_users + 1

    def twin_in(self, subset: str) -> Mask:
        """Mark the targets that have the user, item and time of one of the subset's rows."""
        near = self.tied_with_targets
        return near.match(near.events.identities, near.rows(subset))

    def also_in(self, subset: str) -> Mask:
        """Mark the targets that are rows of the subset too.

        Given parts can only be compared by value. A splitter knows its rows, so there a duplicate
        in the log stays the log's fault.
        """
        return self.twin_in(subset) if self.from_parts else self.rows(subset)[self.target_rows]

    def match(self, keys: Ints, pool: Mask) -> Mask:
        """Mark the targets that have the same key as one of the rows marked in ``pool``."""
        return among(keys[self.target_rows], keys[pool])

    def last_rows(self, rows: Mask) -> Ints:
        """Return, for each target, its user's last marked row, or -1 if there is none."""
        events, marked = self.events, np.append(-1, np.flatnonzero(rows))
        last = marked[np.searchsorted(marked, events.lasts, "right") - 1]
        return np.where(last >= events.starts, last, -1)[self.target_histories]

    @cached_property
    def last_inputs(self) -> Ints:
        """Return, for each target, its user's last input row, or -1 if there is none."""
        return self.last_rows(self.is_input)

    def time_at(self, rows: Ints) -> Ints:
        """Return the tick of each row, and ``EARLIEST`` for the row -1."""
        return np.where(rows >= 0, self.events.time[rows], EARLIEST)

    def user_has(self, rows: Mask) -> Mask:
        """Mark the targets whose user has one of the marked rows."""
        return self.events.has(rows)[self.target_histories]

    @cached_property
    def target_histories(self) -> Ints:
        """Return, for each target, the number of its history in the shard."""
        return np.searchsorted(self.events.starts, self.target_rows, "right") - 1


@dataclass(frozen=True)
class Extent:
    """This summary holds a subset's numbers of events and users, and the span of its ticks."""

    events: int
    users: int
    span: Span

    @property
    def ends(self) -> tuple[int, int] | None:
        """Return the first and the last tick, or ``None`` if the subset is empty."""
        return self.span.ends


@dataclass(frozen=True)
class Subset(Extent):
    """This summary adds each item's last tick in the subset to its extent."""

    latest: PerCode

    @property
    def last(self) -> Ints:
        """Return each item's last tick by item code, and ``EARLIEST`` for an absent item."""
        return self.latest.values

    @cached_property
    def present(self) -> Mask:
        """Mark, by item code, the items that occur in the subset."""
        return self.last > EARLIEST


class StageSurvey(Survey[StageShard]):
    """This survey runs over one stage of a split.

    ``source`` surveys the log that was split, and ``reference`` the one to compare with. The
    stage's shards may lack the users without a target, whereas ``assignment.shards`` has everyone.

    Surveys against several references can share one cache. So a fact that depends on the reference
    must take it as a key.
    """

    def __init__(
        self,
        assignment: Assignment,
        stage: Stage,
        source: LogSurvey,
        reference: LogSurvey,
        no_reference: str,
    ) -> None:
        super().__init__(assignment.log)
        self.assignment, self.stage = assignment, stage
        self.source, self.reference = source, reference
        # If ``reference`` is not the one that was asked for, this says why.
        self._no_reference = no_reference

    @cached_property
    def shards(self) -> Shards[StageShard]:
        assignment = self.assignment
        listed, whole = assignment.lists_histories(self.stage), not assignment.has_copies
        traits = assignment.successive or listed, whole, assignment.from_parts, listed
        narrowed = assignment.shards.view(_narrowed, self.stage, *traits)
        # A split's shards hold the log's events too, so questions about the log need no own pass.
        events = assignment.shards.map(attrgetter("events"))
        return narrowed.also_serving(assignment.log._shards, events)

    def share_work_with(self, other: "StageSurvey") -> None:
        """Use the shards and the cache of a survey that differs only in its reference."""
        assert (self.assignment, self.stage) == (other.assignment, other.stage)
        self.shards, self._cache = other.shards, other._cache

    @property
    def of_log(self) -> LogSurvey:
        return self.source

    @cached_property
    def unmet(self) -> Mapping[Need, str]:
        assignment, stage = self.assignment, self.stage
        lacking: dict[Need, bool] = {
            "train": "train" in assignment.unknown,
            "input": f"{stage}_input" in assignment.unknown,
            "targets": f"{stage}_target" in assignment.unknown,
            "target_order": "tie_order" in assignment.unknown,
            # A validation target may also tie with a later event, which its own parts lack.
            "all_rows": "unused" in assignment.unknown
            or (assignment.has_copies and not assignment.from_parts and stage == "validation"),
        }
        unmet = {**super().unmet, **{need: NOT_SAVED for need, lacks in lacking.items() if lacks}}
        if not assignment.splitter.holds_out_plain_events:
            unmet["plain_targets"] = "It assumes that any single event could be a target."
        if self.log.timed and not self.reference.log.timed:
            unmet["reference"] = "The reference has no clock. Pass one that has."
        if self._no_reference:
            unmet["reference"] = self._no_reference
        if not self.log._ordered and self.fact(_cuts_through_ties):
            unmet["whole_ties"] = UNDEFINED_ORDER
        return unmet

    @cached_property
    def queries(self) -> StageQueries:
        """Return the stage's queries, for what only a split in memory has, such as negatives."""
        return StageQueries(self.assignment, self.stage)

    def count(self, flag: Callable[[StageShard, *Shared], Mask], *key: *Shared) -> int:
        """Count the targets that carry a flag, only once for the same flag and key."""
        if (flag, key) not in self._cache:
            self._cache[flag, key] = self.shards.map(flag, *key).reduce(count_marked)
        return int(self._cache[flag, key])

    @property
    def train(self) -> Subset:
        return self.fact(_subset, "train")

    @property
    def target(self) -> Subset:
        """Return the summary of the stage's targets."""
        return self.fact(_subset, f"{self.stage}_target")

    @property
    def targets(self) -> int:
        """Return the number of targets."""
        return self.target.events

    @property
    def targets_by_item(self) -> Ints:
        """Return the number of targets by item code."""
        return self.summary(_targets_by_item).values

    @property
    def target_users(self) -> int:
        """Return the number of users with a target."""
        return self.target.users


def count_marked(rows: Mask) -> int:
    return int(np.count_nonzero(rows))


def _narrowed(whole: SplitShard, stage: Stage, *traits: bool) -> StageShard:
    """Make a stage's shard, dropping the users without a target if they hold most of the rows.

    That saves work after a cutoff, where most users have no target.
    """
    shard = StageShard(whole.events, whole.roles, stage, *traits)
    rows = shard.events.of_users_with(shard.is_target)
    return shard.only(rows) if 2 * np.count_nonzero(rows) < len(rows) else shard


def _cuts_through_ties(split: StageSurvey) -> bool:
    return split.assignment.shards.reduce(_cut_ties) > 0


def _cut_ties(shard: SplitShard) -> int:
    """Count the places where a split cuts through a block of tied events with different items.

    A block is cut if its events do not all serve in the same subsets.
    """
    events = shard.events
    cut, mixed = (events.blocks[events.tied & changes(by)] for by in (shard.roles, events.item))
    return int(np.count_nonzero(among(cut, mixed)))


def _summarised(shard: SplitShard, name: str) -> Subset:
    events, rows = shard.events, shard.rows(name)
    item, time = events.item[rows].astype(np.intp), events.time[rows]
    latest = PerCode.of(np.maximum, events.item_codes, item, time)
    return Subset(len(time), int(np.count_nonzero(events.has(rows))), Span.of(time), latest)


def _subset(split: StageSurvey, name: str) -> Subset:
    return split.assignment.shards.reduce(_summarised, name)


def _targets_by_item(shard: StageShard) -> PerCode:
    return PerCode.counts(shard.events.item_codes, shard.targets.item)
