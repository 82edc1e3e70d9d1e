"""This module shuffles histories and ties, which are the two tests of whether order matters.

Data without any order is as likely after a shuffle as before it.
"""

from dataclasses import replace

import numpy as np

from ..arrays import Ints, pack, scramble, stable_order
from ..log.events import Events
from ..preprocessing.rearranging import shuffled_tie_order
from ..reading.lists.histories import LISTED_ROW, SPAN_COLUMNS
from ..shards.memory import InMemory
from .assignment import Assignment, rows_of, shards_with_roles
from .splitters.splitter import splitter_to_repeat

# If a log has fewer consecutive repeats than this share of the number that chance would give, they
# are taken to have been dropped.
_CHANCE_SHARE = 0.1
_MOST_ROUNDS = 100


def with_shuffled_history(assignment: Assignment, seed: int) -> Assignment:
    """Shuffle each user's events other than the targets, alike in train and in the inputs.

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
    """Shuffle each user's events that share a timestamp, which can change the targets.

    The shuffled log is split again if the splitter can be repeated. Otherwise the tied events trade
    places, and each place keeps its subsets.
    """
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
    """Give each row the item and other columns of its source row, but keep its time and subsets."""
    events = replace(assignment.log._events[sources], time=assignment.log._events.time)
    if listed := [name for name in (LISTED_ROW, *SPAN_COLUMNS) if name in events.extras]:
        # The span of a query's history also stays with the row, and does not follow the item.
        stays = {name: assignment.log._events.column(name).array for name in listed}
        extras = events.extras.iloc[events.row].reset_index(drop=True).assign(**stays)
        events = replace(events, extras=extras, row=np.arange(len(events)))
    log = replace(assignment.log, _shards=InMemory.of(events.shards()))
    return replace(assignment, log=log, shards=shards_with_roles(log, assignment.roles))


def _within(groups: Ints, rng: np.random.Generator) -> Ints:
    """Shuffle inside the groups, and return for each position the event that moves there."""
    places = stable_order(groups)
    order = np.empty_like(places)
    order[places] = places[scramble(groups[places], rng)]
    return order


def _kept_apart(events: Events, order: Ints, groups: Ints, rng: np.random.Generator) -> Ints:
    """Repair a shuffled order so that it brings back no consecutive repeats that were dropped.

    Otherwise the impact of those repeats would be attributed to the shuffle. Both events of each
    repeat are drawn again inside their groups, with a few others of their history, for up to
    ``_MOST_ROUNDS`` rounds.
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
