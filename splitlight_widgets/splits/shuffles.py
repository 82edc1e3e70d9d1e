"""The two tests of order. Data without any order is as likely after them as before."""

from dataclasses import replace

import numpy as np

from ..arrays import Ints, pack, scramble, stable_order
from ..log.events import Events
from ..preprocessing.rearranging import shuffled_tie_order
from ..reading.lists.histories import LISTED_ROW, SPAN_COLUMNS
from ..shards.memory import InMemory
from .assignment import Assignment, rows_of, shards_with_roles
from .splitters.splitter import splitter_to_repeat

_CHANCE_SHARE = 0.1  # with fewer consecutive repeats than this share of chance, they were dropped
_MOST_ROUNDS = 100


def with_shuffled_history(assignment: Assignment, seed: int) -> Assignment:
    """All but the targets in a new order, which train and the inputs share.

    An event trades places only with others of the same subsets. Across a cutoff it would carry
    the future into train, and the score would move for that reason.
    """
    rows, event, roles = assignment.distinct
    is_target = rows_of(roles, "validation_target") | rows_of(roles, "test_target")
    events = assignment.log._events[rows]
    groups = pack(events.user, np.where(is_target, -1 - events.position, roles))
    rng = np.random.default_rng([seed, 0, 2])
    order = _kept_apart(events, _within(groups, rng), groups, rng)
    return reordered(assignment, rows[order][event])


def with_shuffled_ties(assignment: Assignment, seed: int) -> Assignment:
    log, rng = assignment.log, np.random.default_rng([seed, 0, 4])
    rows, event, _ = assignment.distinct
    events = log._events[rows]
    if (splitter := splitter_to_repeat(assignment)) is None:
        order = _kept_apart(events, scramble(events.blocks, rng), events.blocks, rng)
        return reordered(assignment, rows[order][event])
    order = _kept_apart(events, shuffled_tie_order(events, seed), events.blocks, rng)
    return splitter.apply(log._select(order))._assignment


def in_any_order(split: Assignment, seed: int) -> Assignment:
    """Shuffle whole histories that were sorted by id. That chose the targets, so they move too."""
    rows, event, _ = split.distinct
    order = scramble(split.log._events.user[rows], np.random.default_rng([seed, 0, 5]))
    return reordered(split, rows[order][event])


def reordered(assignment: Assignment, sources: Ints) -> Assignment:
    """Each row keeps its time and subsets, and takes the item and rating of its source row."""
    events = replace(assignment.log._events[sources], time=assignment.log._events.time)
    if listed := [name for name in (LISTED_ROW, *SPAN_COLUMNS) if name in events.extras]:
        # What a query's history spans belongs to its place too, and not to its item.
        stays = {name: assignment.log._events.column(name).array for name in listed}
        extras = events.extras.iloc[events.row].reset_index(drop=True).assign(**stays)
        events = replace(events, extras=extras, row=np.arange(len(events)))
    log = replace(assignment.log, _shards=InMemory.of(events.shards()))
    return replace(assignment, log=log, shards=shards_with_roles(log, assignment.roles))


def _within(groups: Ints, rng: np.random.Generator) -> Ints:
    """For each place, the event that moves there from the same group."""
    places = stable_order(groups)
    order = np.empty_like(places)
    order[places] = places[scramble(groups[places], rng)]
    return order


def _kept_apart(events: Events, order: Ints, groups: Ints, rng: np.random.Generator) -> Ints:
    """Where consecutive repeats were dropped, a shuffle must not bring them back.

    It would be blamed for what they cost. So both events of each are drawn again inside their
    groups, with a few others of their history.
    """
    by_chance = events[order].consecutive_repeat.sum()
    if events.consecutive_repeat.sum() >= _CHANCE_SHARE * by_chance:
        return order
    order, places = order.copy(), np.arange(len(order))
    for _ in range(_MOST_ROUNDS):
        drawn = events[order[places]]
        repeats = drawn.consecutive_repeat
        if not repeats.any():
            break
        share = np.repeat(2 * drawn.count(repeats) / drawn.lengths, drawn.lengths)
        again = places[repeats | np.roll(repeats, -1) | (rng.random(len(places)) < share)]
        order[again] = order[again][_within(groups[again], rng)]
        places = places[share > 0]
    return order
