"""This module holds out whole baskets or sessions, and limits targets to some types of event."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_args

import numpy as np

from ...arrays import LATEST, Floats, Ints, Mask, among, seen_before
from ...errors import require_choice
from ...log.event_types import TypeCounts, has_type, type_list
from ...log.events import Events
from ...log.interactions import Interactions
from ...log.recipe import Option
from ..assignment import TargetRule
from .stages import StageRows

Unit = Literal["event", "basket", "session"]
UNITS: tuple[Unit, ...] = get_args(Unit)

HoldOut = Annotated[Unit, Option("choice", "what is held out whole (event)", UNITS, "Hold out")]
TargetEvents = Annotated[Any, Option("texts", "only these types are targets", label="Targets")]


def checked_types(hold_out: object, target_events: object) -> list[Any] | None:
    """Check ``hold_out``, and return ``target_events`` as a list, or ``None`` for all types."""
    require_choice("hold_out", hold_out, UNITS)
    return None if target_events is None else type_list(target_events)


def without_plain_holdout(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Return the arguments without ``hold_out`` and ``target_events`` where those are defaults."""
    plain = {"hold_out": "event", "target_events": None}
    return {name: v for name, v in arguments.items() if name not in plain or v != plain[name]}


def target_phrase(hold_out: Unit, types: list[Any] | None) -> str:
    """Return what a methods sentence calls one target, such as "event of type purchase"."""
    if types is None:
        return hold_out
    kinds = " or ".join(map(str, types))
    return f"event of type {kinds}" if hold_out == "event" else f"{hold_out} with type {kinds}"


@dataclass(frozen=True)
class Holdout:
    """This chooses targets by whole units and by type of event.

    A *unit* is what is held out whole: an event, or a user's basket or session.
    """

    unit: Unit
    unit_column: str | None
    types: list[Any] | None
    type_column: str | None

    @classmethod
    def of(cls, log: Interactions, unit: Unit, types: list[Any] | None) -> "Holdout":
        """Find the log's columns for the unit and the types, and check that it has those types."""
        unit_column = None if unit == "event" else log._column_of(unit, f"hold_out={unit!r}")
        if types is None:
            return cls(unit, unit_column, None, None)
        column = log._column_of("event", "target_events=")
        log._shards.reduce(TypeCounts.of, column).require("target_events", types, column)
        return cls(unit, unit_column, types, column)

    def crossing(self, events: Events, before: Mask, after: Mask) -> Mask:
        """Mark the events of the units that have events both ``before`` and ``after`` a cutoff."""
        units = events.groups(self.unit_column)
        return among(units, units[before]) & among(units, units[after])

    def last(self, events: Events, pool: Mask) -> StageRows:
        """Make each user's last unit in the pool the target, and all before it the input."""
        stage = StageRows(events, np.zeros(len(events), dtype=bool), pool)
        self.choose(stage, "last")
        return stage

    def choose(self, stage: StageRows, rule: TargetRule, draw: Floats | None = None) -> None:
        """Narrow a stage's holdout to targets."""
        events, held = stage.events, stage.input | stage.target
        units, eligible = events.groups(self.unit_column), stage.target.copy()
        if self.types is not None and self.type_column is not None:
            eligible &= has_type(events, self.type_column, self.types)
        targets = eligible
        if rule != "all":
            targets = eligible & among(units, units[_chosen(stage, units, eligible, rule, draw)])
        stage.input, stage.target = held & ~targets, targets
        rest_of_unit = among(units, units[targets]) & ~targets
        stage.drop(rest_of_unit, f"other type in a target's {self.unit}")
        # Tied events have no order, unless single events are held out.
        place = np.arange(len(events)) if self.unit_column is None else events.time
        first = np.minimum.reduceat(np.where(targets, place, LATEST), events.starts)
        stage.drop(~targets & (place > events.spread(first)), "after the chosen target")


def _chosen(
    stage: StageRows, units: Ints, eligible: Mask, rule: TargetRule, draw: Floats | None
) -> Mask:
    """Mark one event of the unit that the rule picks for each user."""
    events = stage.events
    if rule == "last":
        return events.last_of(eligible)
    heads = eligible.copy()
    heads[eligible] = ~seen_before(units[eligible])
    # A unit that opens a history has no input, so it is picked only if there is no other.
    opens = heads & (events.running_count(stage.input | stage.target) == 1)
    heads &= ~(opens & events.of_users_with(heads & ~opens))
    counts = events.count(heads)
    wanted = np.ones_like(counts) if draw is None else 1 + (draw * counts).astype(np.int64)
    chosen: Mask = heads & (events.running_count(heads) == events.spread(wanted))
    return chosen
