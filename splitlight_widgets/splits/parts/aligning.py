"""This module finds which rows of untimed parts are the same event, and each event's position."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ...arrays import (
    Ints,
    Mask,
    among,
    changes,
    occurrences,
    order_by,
    pack,
    ranks,
    seen_before,
)
from ...log.events import Events
from ...log.interactions import Interactions
from ...reading.lists.histories import LISTED_POSITION
from ...shards.memory import InMemory
from ...units import counted
from ..assignment import STAGES, SUBSETS
from ..listed_histories import have_own_histories, whole_numbers

_WHOLE = 0.95
_FEW_REPEATS = 0.01


def copied_train(keys: Ints, given: Mask, their_train: Mask) -> int:
    """Count the train rows of its users that a part repeats, or return 0 unless nearly all are."""
    copied = among(keys[their_train], keys[given])
    return int(copied.sum()) if len(copied) and copied.mean() >= _WHOLE else 0


def with_positions(
    log: Interactions, parts: Mapping[str, Mask], histories: bool | None
) -> Interactions:
    """Give each event a position in its history, taken from the first part that has a copy.

    A user's n-th event on an item is the same in all parts. Where users repeat items, a target
    is one more event on its item; where they do not, it is the same event again.
    """
    parts, places = _with_listed_stages_whole(log._events, parts)
    order = order_by(log._events.user, places)
    events, parts = log._events[order], {name: rows[order] for name, rows in parts.items()}
    part = np.argmax(list(parts.values()), axis=0)
    pair = ranks(pack(events.user, events.item))
    nth = occurrences(pack(pair, part))
    if seen_before(pair[parts["train"]]).sum() > _FEW_REPEATS * parts["train"].sum():
        nth = _with_new_targets(events, parts, pair, nth, histories)
    keys = pack(pair, nth)
    positions = _first_places(events, keys)
    # An input in another order than train's cannot share its positions.
    is_input = np.isin(part, [n for n, name in enumerate(parts) if name.endswith("input")])
    falls = is_input & ~changes(pack(events.user, part)) & (np.diff(positions, prepend=0) < 0)
    notes = list(log.notes)
    if falls.any():
        apart = among(pack(events.user, part), pack(events.user, part)[falls])
        positions = _first_places(events, np.where(apart, -1 - np.arange(len(keys)), keys))
        notes.append(
            f"The input of {counted(int(events.has(falls).sum()), 'user')} is in another order "
            "than the earlier parts, so its rows count as events of their own."
        )
    placed = replace(events, time=positions, ticks_per_second=1, timed=False)
    shards = InMemory.of(placed[placed.history_order()].shards())
    return replace(log, _shards=shards, _ticks_per_second=1, timed=False, notes=tuple(notes))


def _with_listed_stages_whole(
    events: Events, parts: Mapping[str, Mask]
) -> tuple[dict[str, Mask], Ints]:
    """Merge each stage whose queries have their own histories into one input part.

    In such a stage, inputs and targets alternate in one sequence. The result is the new parts, and
    a key that puts the rows in their order.
    """
    parts, places = dict(parts), events.row.astype(np.int64)
    for stage in STAGES:
        targets = parts.get(f"{stage}_target")
        if targets is not None and have_own_histories(events, targets):
            rows = targets | parts.get(f"{stage}_input", targets)
            order = order_by(events.user[rows], whole_numbers(events[rows], LISTED_POSITION))
            places[np.flatnonzero(rows)[order]] = np.sort(places[rows])
            parts[f"{stage}_input"] = rows
            del parts[f"{stage}_target"]
    return {name: parts[name] for name in SUBSETS if name in parts}, places


def _with_new_targets(
    events: Events, parts: Mapping[str, Mask], pair: Ints, nth: Ints, histories: bool | None
) -> Ints:
    """Renumber ``nth`` so that a target is a new event on its item rather than a copy.

    A target part that holds whole histories keeps its numbers.
    """
    # This counts the events so far of each pair of a user and an item.
    earlier = np.zeros(int(pair.max()) + 1, dtype=np.int64)
    nth = nth.copy()
    for name, rows in parts.items():
        if name.endswith("target"):
            their_train = parts["train"] & events.of_users_with(rows)
            is_whole = name.replace("target", "input") not in parts and (
                histories
                or (histories is None and copied_train(pack(pair, nth), rows, their_train))
            )
            nth[rows] += 0 if is_whole else earlier[pair[rows]]
        np.maximum.at(earlier, pair[rows], nth[rows] + 1)
    return nth


def _first_places(events: Events, keys: Ints) -> Ints:
    """Return each row's position, from 1, in its history, where equal keys are one event."""
    _, firsts, key = np.unique(keys, return_index=True, return_inverse=True)
    is_first = np.zeros(len(keys), dtype=bool)
    is_first[firsts] = True
    return events.running_count(is_first)[firsts][key]
