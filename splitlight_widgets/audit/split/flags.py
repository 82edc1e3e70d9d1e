"""This module lists the rows behind a split's findings, each with its flags."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...arrays import Ints, Mask
from ...errors import require_choice
from ...log.listing import Listing
from ...splits.assignment import SplitShard
from ..log.questions.id_order import id_places
from ..metric import Entry
from .questions import cold, integrity, leakage, negatives, next_ids, shift, targets
from .questions.together import of_split_group
from .stage import StageShard, StageSurvey, Subset

TRAIN_AMONG_TARGETS = "train_among_targets"


@dataclass(frozen=True)
class _StageWide:
    """This holds the facts about the whole stage that are needed to flag one shard's targets."""

    train: Subset
    eligible_items: Mask
    earlier_targets: Ints  # For each shard, this counts the targets in the shards before it.
    id_places: Ints
    roles: Mapping[str, str]
    of_negatives: Mapping[str, Mask]  # These flags have a value for every target of the stage.


def _of_negatives(name: str, shard: StageShard, known: _StageWide) -> Mask:
    """Return this shard's part of a flag about negatives, or all false if there are none."""
    start, count = known.earlier_targets[shard.events.number], len(shard.target_rows)
    if name not in known.of_negatives:
        return np.zeros(count, dtype=bool)
    return known.of_negatives[name][start : start + count]


_FLAGS: dict[str, Callable[[StageShard, _StageWide], NDArray[Any]]] = {
    "shared": lambda shard, _: leakage.shared(shard),
    "leaked": lambda shard, known: leakage.leaked(shard, known.train.last),
    "in_train_period": lambda shard, known: _during(shard.targets.time, known.train.ends),
    "cold_user": lambda shard, _: cold.of_cold_user(shard),
    "cold_item": lambda shard, known: cold.of_cold_item(shard, known.train),
    "tied": lambda shard, _: targets.tied(shard),
    "change_chance": lambda shard, known: targets.change_chance(shard, known.eligible_items),
    "seen": lambda shard, _: targets.seen(shard),
    "consecutive_repeat": lambda shard, _: targets.repeats_last(shard),
    "target_in_input": lambda shard, _: integrity.target_in_input(shard),
    "input_after_target": lambda shard, _: integrity.input_after_target(shard),
    "stage_overlap": lambda shard, _: integrity.stage_overlap(shard),
    "next_id": lambda shard, known: next_ids.is_next_id(shard, known.id_places),
    "split_basket": lambda shard, known: of_split_group(shard, known.roles.get("basket")),
    "split_session": lambda shard, known: of_split_group(shard, known.roles.get("session")),
    **{name: partial(_of_negatives, name) for name in negatives.FLAGS},
}
_OF_TIME = ("leaked", "in_train_period", "tied", "change_chance", "future_events")


def require_rows(entry: Entry) -> None:
    """Raise an error unless the ``rows`` of a metric or check name rows that can be listed."""
    require_choice(f"rows of {entry.name}", entry.rows, ("targets", TRAIN_AMONG_TARGETS, *_FLAGS))


def behind(split: StageSurvey, rows: str) -> Listing:
    """List the rows that the flag named ``rows`` selects.

    Targets are indexed by their number among all targets of the stage.
    """
    if rows == TRAIN_AMONG_TARGETS:
        inside = split.assignment.shards.map(_train_during, split.target.ends)
        return Listing(split.log._item_ids, inside, lambda s, rows: s.events[rows].to_pandas())
    known = split.fact(_stage_wide)
    chosen = split.shards.map(_flagged, rows, known)
    return Listing(split.log._item_ids, chosen, _described, known)


def of_targets(split: StageSurvey, names: Iterable[str]) -> dict[str, Mask]:
    """Mark all of the stage's targets by each of the named flags that its log can have."""
    known = split.fact(_stage_wide)
    absent = _absent(known) | (set() if split.log.timed else set(_OF_TIME))
    wanted = [name for name in names if name not in absent]
    parts = split.shards.map(lambda shard: [_FLAGS[n](shard, known) for n in wanted]).gather()
    return {name: np.concatenate([part[at] for part in parts]) for at, name in enumerate(wanted)}


def _stage_wide(split: StageSurvey) -> _StageWide:
    return _StageWide(
        split.train,
        targets.eligible_items(split),
        split.fact(earlier_targets),
        split.source.fact(id_places),
        split.log._roles,
        split.fact(negatives.flags),
    )


def _absent(known: _StageWide) -> set[str]:
    """Name the flags about baskets, sessions or negatives that the split does not have."""
    absent = {f"split_{role}" for role in ("basket", "session") if role not in known.roles}
    return absent | (negatives.FLAGS.keys() - known.of_negatives.keys())


def earlier_targets(split: StageSurvey) -> Ints:
    """Return, for each shard, the number of targets in the shards before it, and then the total."""
    return np.cumsum([0, *split.shards.map(lambda shard: len(shard.target_rows)).gather()])


def _during(times: Ints, ends: tuple[int, int] | None) -> Mask:
    """Mark the times that lie between two ends, inclusive. Without ends, none is marked."""
    first, last = ends or (1, 0)
    return (first <= times) & (times <= last)


def _train_during(shard: SplitShard, ends: tuple[int, int] | None) -> tuple[SplitShard, Ints]:
    """Return the shard together with the numbers of its train rows between two ticks."""
    during = _during(shard.events.time, ends if shard.events.timed else None)
    return shard, np.flatnonzero(shard.rows("train") & during)


def _flagged(shard: StageShard, flag: str, known: _StageWide) -> tuple[StageShard, Ints]:
    """Return the shard together with the numbers of its targets that carry a flag."""
    every = np.arange(len(shard.target_rows))
    if flag in _OF_TIME and not shard.events.timed:
        return shard, every[:0]
    return shard, every if flag == "targets" else every[_FLAGS[flag](shard, known) > 0]


def _described(shard: StageShard, rows: Ints, known: _StageWide) -> pd.DataFrame:
    """Return a table of these targets with their positions, gaps and flags."""
    position, gap = shift.places(shard)
    absent = _absent(known)
    columns = {
        "position": position,
        "gap": np.where(position > 1, shard.events.seconds(gap), np.nan),
        **{name: flag(shard, known) for name, flag in _FLAGS.items() if name not in absent},
        # This takes a pass over all shards, so ``future.with_futures`` fills it in afterwards.
        "future_events": np.zeros_like(position),
        "future_seconds": shard.events.seconds(leakage.reach(shard, known.train.last)),
    }
    columns["future_seconds"][~columns["leaked"]] = np.nan
    if not shard.events.timed:
        columns |= dict.fromkeys(_OF_TIME, np.full(len(position), np.nan))
    table = shard.targets[rows].to_pandas(**{name: each[rows] for name, each in columns.items()})
    return table.set_axis(rows + known.earlier_targets[shard.events.number])
