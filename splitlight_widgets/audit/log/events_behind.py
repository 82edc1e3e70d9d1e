"""This module lists the events behind a log's findings, each with its flags."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...arrays import Ints, Mask, pack, seen_before
from ...log.events import Events
from ...log.listing import Listing
from ...preprocessing.filters import is_negative
from ...shards.base import Shared
from ..survey import LogSurvey
from .questions.clock import implausible, plausibility
from .questions.id_order import id_places, is_sorted_by_id
from .questions.returns import quantity_column
from .questions.size import sequence_lengths
from .questions.time import days_per_user


@dataclass(frozen=True)
class _LogWide:
    """This holds the facts about the whole log that are needed to flag the events of one shard."""

    plausibility: tuple[Ints, int]
    ordered: bool
    longest_history: int = 0
    id_places: Ints | None = None
    sorted_by_id: bool = False
    quantity: str | None = None


def _follows_by_id(shard: Events, known: _LogWide) -> Mask:
    """Mark the events whose item has the next id after that of the event before.

    If the histories are sorted by id, any greater id counts.
    """
    assert known.id_places is not None
    step = np.diff(known.id_places[shard.item], prepend=0)
    return ~shard.first & ((step > 0) if known.sorted_by_id else (step == 1))


def _is_return(shard: Events, known: _LogWide) -> Mask:
    """Mark the events with a negative quantity, of which a log without quantities has none."""
    return is_negative(shard, known.quantity) if known.quantity else np.zeros(len(shard), bool)


def _of_users(shard: Events, chosen: Mask) -> Mask:
    """Mark all events of the chosen users."""
    return np.repeat(chosen, shard.lengths)


_FLAGS: dict[str, Callable[[Events, _LogWide], Mask]] = {
    "tied": lambda shard, _: shard.tied,
    "repeat": lambda shard, _: seen_before(pack(shard.user, shard.item)),
    "consecutive_repeat": lambda shard, _: shard.consecutive_repeat,
    "duplicate": lambda shard, _: seen_before(shard.identities),
    "implausible_time": lambda shard, known: implausible(shard, *known.plausibility),
}
_CHOICES: dict[str, Callable[[Events, _LogWide], Mask]] = _FLAGS | {
    "": lambda shard, _: np.ones(len(shard), dtype=bool),
    "in_tie": lambda shard, _: shard.block_sizes > 1,
    "tied_last": lambda shard, _: shard.tied & np.roll(shard.first, -1),
    "follows_by_id": _follows_by_id,
    "negative_quantity": _is_return,
    "of_single_day_user": lambda shard, _: _of_users(shard, days_per_user(shard) == 1),
    "of_longest": lambda shard, known: _of_users(shard, shard.lengths == known.longest_history),
}


def behind(log: LogSurvey, rows: str) -> Listing:
    """List the events that the flag named ``rows`` selects, or all events if it is empty."""
    known = _LogWide(
        plausibility(log),
        log.log._ordered,
        int(sequence_lengths(log).values.max(initial=0)) if rows == "of_longest" else 0,
        log.fact(id_places) if rows == "follows_by_id" else None,
        rows == "follows_by_id" and is_sorted_by_id(log),
        quantity_column(log),
    )
    chosen = log.shards.map(_chosen, rows, known)
    return Listing(log.log._item_ids, chosen, _described, known)


def marked_events(
    log: LogSurvey, marks: Callable[[Events, *Shared], Mask], *shared: *Shared
) -> Listing:
    """List the events that ``marks`` selects in each shard, with the same columns as any others."""
    chosen = log.shards.map(lambda shard: (shard, np.flatnonzero(marks(shard, *shared))))
    known = _LogWide(plausibility(log), log.log._ordered)
    return Listing(log.log._item_ids, chosen, _described, known)


def _chosen(shard: Events, rows: str, known: _LogWide) -> tuple[Events, Ints]:
    """Return the shard together with the numbers of its rows that the flag selects."""
    return shard, np.flatnonzero(_CHOICES[rows](shard, known))


def _described(shard: Events, rows: Ints, known: _LogWide) -> pd.DataFrame:
    """Return a table of these rows with their positions, gaps, block sizes and flags."""
    gap = np.full(len(shard), np.nan)
    gap[~shard.first] = shard.seconds(shard.gaps)
    columns = {"position": shard.position + 1, "gap": gap, "block_size": shard.block_sizes}
    columns |= {name: flag(shard, known) for name, flag in _FLAGS.items()}
    if not shard.timed:
        unknown = np.full(len(shard), np.nan)
        columns |= dict.fromkeys(("block_size", "tied", "duplicate", "implausible_time"), unknown)
    if not known.ordered:
        del columns["consecutive_repeat"]
    return shard[rows].to_pandas(**{name: each[rows] for name, each in columns.items()})
