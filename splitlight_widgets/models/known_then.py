"""This model scores as the fixed ``sequential_rules`` would if it were fitted for each query.

It goes through train once, in the order of time, and so needs Numba.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from ..arrays import Floats, Ints, ranks, stable_order
from .baseline import Validate
from .histories import Histories, Train
from .sequential_rules import PRIOR_EVENTS, SequentialRules, decaying

_FIXED = SequentialRules({}).settings


class _Weights(NamedTuple):
    """These are the weights by the distance of a pair, and by the place from an input's end.

    ``as_source`` and ``as_target`` damp an item by its number of events.
    """

    forward: Floats
    backward: Floats
    of_input: Floats
    as_source: Floats
    as_target: Floats


class _Known(NamedTuple):
    """This holds each item's number of events so far, and its rules, one for each pair.

    The rules from an item lie from its ``starts`` to its ``ends``, with room after them for more.
    """

    counts: Ints
    starts: Ints
    ends: Ints
    targets: Ints
    weights: Any


class _Spans(NamedTuple):
    items: Ints
    starts: Ints
    ends: Ints


class RulesKnownThen:
    """Score each query by the train events before it. The queries must come in order of time.

    With ``own``, each query also knows a history of its own. ``known`` counts that history's first
    events, which are known by then anyway.
    """

    def __init__(self, own: Histories | None = None, known: Ints | None = None) -> None:
        self._own, self._own_known = own, known

    def fit(self, train: Train, seed: int, validate: Validate) -> None:
        histories, counts = train.histories, train.item_counts
        assert histories.times is not None
        order = stable_order(ranks(histories.times))
        self._times, self._items = histories.times[order], histories.items.astype(np.int64)
        self._events = np.column_stack([order, histories.starts[histories.owners][order]])
        forward = decaying(_FIXED["window"], _FIXED["pair_decay"], _FIXED["tail"])
        # A query's own history can count an event a second time.
        damped = np.arange(2 * counts.max() + 1) + PRIOR_EVENTS
        self._weights = _Weights(
            forward,
            _FIXED["backward"] * forward,
            decaying(_FIXED["length"], _FIXED["input_decay"], _FIXED["tail"]),
            damped ** -_FIXED["source_damping"],
            damped ** -_FIXED["target_damping"],
        )
        before = histories.places - histories.starts[histories.owners]
        after = histories.lengths[histories.owners] - before - 1
        pairs = np.minimum(before, len(forward)) + np.minimum(after, len(forward))
        room = np.bincount(histories.flat, pairs, len(counts)).astype(np.int64)
        starts, size = room.cumsum() - room, room.sum()
        rules = np.empty(size, np.uint32), np.empty(size, np.float32)
        self._known = _Known(np.zeros_like(counts), starts, starts.copy(), *rules)
        self._learned = self._scored = 0

    def score(self, histories: Histories) -> Any:
        assert histories.asked_at is not None
        block = slice(self._scored, self._scored + len(histories))
        own, first_new = histories.last(0), histories.ends
        if self._own is not None and self._own_known is not None:
            own = self._own.take(block)
            first_new = own.starts + self._own_known[block]
        until = np.append(self._learned, np.searchsorted(self._times, histories.asked_at))
        scores = np.empty((len(histories), len(histories.item_ids)), dtype=np.float32)
        inputs, extra = (_Spans(each.items, each.starts, each.ends) for each in (histories, own))
        train = self._items, self._events, until
        _score_in_turn(scores, self._known, self._weights, train, inputs, extra, first_new)
        self._learned, self._scored = int(until[-1]), block.stop
        return scores


@njit(cache=True, nogil=True)
def _score_in_turn(
    scores: Any,
    known: _Known,
    weights: _Weights,
    train: tuple[Ints, Ints, Ints],
    inputs: _Spans,
    own: _Spans,
    first_new: Ints,
) -> None:
    """Learn the events before each query, and then fill its row of scores.

    ``train`` has the items, each event's place and the start of its history in order of time, and
    how many of those precede each query, after the number that is learned already.
    """
    items, events, until = train
    counts, window = known.counts, len(weights.forward)
    sums, as_input = np.zeros(len(counts)), np.zeros(len(counts))
    for row in range(len(scores)):
        for event in range(until[row], until[row + 1]):
            place, later = events[event, 0], items[events[event, 0]]
            counts[later] += 1
            for back in range(min(window, place - events[event, 1])):
                earlier = items[place - back - 1]
                _add_rule(known, earlier, later, weights.forward[back])
                _add_rule(known, later, earlier, weights.backward[back])
        for place in range(first_new[row], own.ends[row]):
            counts[own.items[place]] += 1
        latest = min(len(weights.of_input), inputs.ends[row] - inputs.starts[row])
        for back in range(latest):
            item = inputs.items[inputs.ends[row] - back - 1]
            weight = weights.of_input[back] * weights.as_source[counts[item]]
            as_input[item] += weight
            for rule in range(np.uint64(known.starts[item]), np.uint64(known.ends[item])):
                sums[known.targets[rule]] += weight * known.weights[rule]
        for place in range(first_new[row], own.ends[row]):
            for back in range(min(window, place - own.starts[row])):
                earlier, later = own.items[place - back - 1], own.items[place]
                sums[later] += as_input[earlier] * weights.forward[back]
                sums[earlier] += as_input[later] * weights.backward[back]
        # Items without a rule follow by their counts, and those without an event are not listed.
        for item in range(len(counts)):
            count = np.uint64(counts[item])
            by_count = counts[item] - len(weights.as_target) if count else -np.inf
            by_rules = sums[item] * weights.as_target[count]
            scores[row, item], sums[item] = by_rules if by_rules else by_count, 0
        for back in range(latest):
            as_input[inputs.items[inputs.ends[row] - back - 1]] = 0
        for place in range(first_new[row], own.ends[row]):
            counts[own.items[place]] -= 1


@njit(cache=True, nogil=True, inline="always")
def _add_rule(known: _Known, source: int, target: int, weight: float) -> None:
    known.targets[known.ends[source]], known.weights[known.ends[source]] = target, weight
    known.ends[source] += 1
