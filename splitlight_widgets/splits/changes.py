"""This module lists the changes to a recipe that shuffles, curation, impact and remedies share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..arrays import Mask, among, pack, seen_before
from ..log.interactions import Interactions
from ..preprocessing.preprocess import Preprocess
from .assignment import Assignment
from .refitting import refitted
from .shuffles import in_any_order, with_shuffled_history, with_shuffled_ties
from .splitters.splitter import splitter_to_repeat


@dataclass(frozen=True)
class Change:
    """This is one change to how a split is made.

    ``label`` names its result, and ``action`` names the change as the subject of a sentence.

    A recipe takes the change as keywords, either for one more step of ``preprocessing`` or for the
    ``splitting``. ``on_rows`` makes the change directly, on a split that has no recipe or where no
    keyword expresses it. It is given a seed, which matters if the change ``shuffles``.
    """

    label: str
    action: str
    preprocessing: Mapping[str, Any] = field(default_factory=dict)
    splitting: Mapping[str, Any] = field(default_factory=dict)
    on_rows: Callable[[Assignment, int], Assignment] | None = None
    shuffles: bool = False
    refits: bool = False  # A network then trains for the epochs that were best before the change.

    def apply(self, split: Assignment, seed: int = 0) -> Assignment:
        """Return the changed split, by splitting again if possible and else through ``on_rows``."""
        splitter = splitter_to_repeat(split)
        if splitter is None or self.shuffles or not (self.preprocessing or self.splitting):
            assert self.on_rows is not None
            return self.on_rows(split, seed)
        log = Preprocess(**self.preprocessing).apply(split.log) if self.preprocessing else split.log
        return splitter.of(splitter.arguments | dict(self.splitting)).apply(log)._assignment


def consecutive_repeats(split: Assignment) -> Mask:
    """Mark the events of ``split.source`` that have the item of their user's previous event."""
    return split.source._events.consecutive_repeat


def repeats(split: Assignment) -> Mask:
    """Mark the events of ``split.source`` whose user has an earlier event with the same item."""
    events = split.source._events
    return seen_before(pack(events.user, events.item))


def duplicates(split: Assignment) -> Mask:
    """Mark the events that have the user, the item and the time of an earlier one."""
    events = split.source._events
    return seen_before(pack(events.blocks, events.item))


def cold_items(split: Assignment) -> Mask:
    """Mark the rows of ``split.log`` whose item train lacks."""
    events = split.log._events
    counts = np.bincount(events.item[split.rows("train")], minlength=events.item_codes)
    is_cold: Mask = counts[events.item] == 0
    return is_cold


def basket_mates(split: Assignment) -> Mask:
    """Mark the rows of ``split.log`` that share a test target's basket and are no target."""
    baskets, targets = (
        split.log._events.groups(split.log._roles["basket"]),
        split.rows("test_target"),
    )
    return among(baskets, baskets[targets]) & ~targets


def _without_events(marks: Callable[[Assignment], Mask]) -> Callable[[Assignment, int], Assignment]:
    """Build an ``on_rows`` function that removes every copy of the marked events."""
    return lambda split, _: split.without(marks(split)[split.distinct.event])


def with_consecutive_repeats(log: Interactions) -> Interactions:
    """Do the log's latest preprocessing steps once more, with consecutive repeats left in."""
    step = log._steps[-1].step
    if not isinstance(step, Preprocess) or log._parent is None:
        return log
    return replace(step, drop_consecutive=False).apply(with_consecutive_repeats(log._parent))


def _keeping_repeats(split: Assignment, _: int) -> Assignment:
    """Split the log again, after preprocessing it with consecutive repeats left in."""
    splitter = splitter_to_repeat(split)
    assert splitter is not None
    return splitter.apply(with_consecutive_repeats(split.log))._assignment


def _of_any_type(change: Change) -> Change:
    """Make a change treat events of different types alike, such as a view and its purchase."""
    keywords = {**change.preprocessing, "event_column": False}
    return replace(change, action=f"{change.action} of any event type", preprocessing=keywords)


_REFIT = Change(
    "refitted",
    "training up to the test period",
    on_rows=lambda split, _: refitted(split),
    refits=True,
)
_DUPLICATES = Change(
    "no duplicates",
    "dropping duplicate rows",
    {"drop_duplicates": True},
    on_rows=_without_events(duplicates),
)
_CONSECUTIVE = Change(
    "no consecutive repeats",
    "dropping consecutive repeats",
    {"drop_consecutive": True},
    on_rows=_without_events(consecutive_repeats),
)
CHANGES = {
    "ties": Change(
        "ties shuffled",
        "shuffling ties",
        {"ties": "shuffle"},
        on_rows=with_shuffled_ties,
        shuffles=True,
    ),
    "history": Change(
        "histories shuffled",
        "shuffling the histories",
        on_rows=with_shuffled_history,
        shuffles=True,
    ),
    "any_order": Change(
        "in any order", "undoing the order by id", on_rows=in_any_order, shuffles=True
    ),
    "repeats_dropped": _CONSECUTIVE,
    "repeats_of_any_type_dropped": _of_any_type(_CONSECUTIVE),
    "all_repeats_dropped": Change(
        "no repeats",
        "dropping all repeats",
        {"drop_repeats": True},
        on_rows=_without_events(repeats),
    ),
    "repeats_kept": Change("repeats kept", "keeping consecutive repeats", on_rows=_keeping_repeats),
    "duplicates_dropped": _DUPLICATES,
    "duplicates_of_any_type_dropped": _of_any_type(_DUPLICATES),
    "dominant_user_dropped": Change("no dominant user", "dropping the dominant user"),
    "returns_dropped": Change("no returns", "dropping rows with a negative quantity"),
    "global_time": Change("global time split", "splitting by global time"),
    "more_targets": Change("more targets", "holding out more targets"),
    **{
        f"{rule}_targets": Change(
            f"{rule} targets", f"taking {rule} targets", splitting={"target": rule}
        )
        for rule in ("successive", "random", "last")
    },
    "short_dropped": Change("longer histories", "dropping short histories", {"min_user": 5}),
    "cold_dropped": Change(
        "no cold items",
        "dropping cold items",
        splitting={"drop_cold_items": True},
        on_rows=lambda split, _: split.without(cold_items(split)),
    ),
    "cold_kept": Change(
        "cold items kept", "keeping cold items", splitting={"drop_cold_items": False}
    ),
    "cold_users_dropped": Change(
        "no cold users", "dropping cold users", splitting={"drop_cold_users": True}
    ),
    "refit": _REFIT,
    "train_up_to_cutoff": replace(
        _REFIT,
        label="train up to the cutoff",
        splitting={"validation": None, "validation_cutoff": None},
    ),
    "baskets_hidden": Change(
        "baskets hidden",
        "hiding the rest of each target's basket",
        on_rows=lambda split, _: split.without(basket_mates(split)),
    ),
    **{
        f"whole_{unit}s": Change(
            f"whole {unit}s", f"holding out whole {unit}s", splitting={"hold_out": unit}
        )
        for unit in ("basket", "session")
    },
}
