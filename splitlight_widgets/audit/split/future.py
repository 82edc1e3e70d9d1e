"""How much of each target's future does train hold?"""

import numpy as np
import pandas as pd

from ...arrays import Ints, among, changes, order_by, runs
from ...shards.base import Shards
from ...shards.durations import Durations
from ...shards.summaries import PerCode
from ...shards.tally import Tally
from ...splits.assignment import SplitShard
from .flags import earlier_targets
from .questions.leakage import leaked, reach
from .stage import StageShard, StageSurvey

_TRAIN = -1  # This stands in the place of a target's number on a train row.


def future_events(split: StageSurvey) -> Tally:
    """Tally, for each leaked target, the train events of its item from its time on."""
    return _later_train_events(split, None).reduce(lambda found: Tally.of(found[1]))


def future_seconds(split: StageSurvey) -> Tally:
    """Tally the seconds from each leaked target to the last train event of its item."""

    def ahead(shard: StageShard, last: Ints) -> Durations:
        return Durations.of(reach(shard, last)[leaked(shard, last)], shard.events.ticks_per_second)

    return split.run(ahead, split.train.last).seconds


def with_futures(split: StageSurvey, targets: pd.DataFrame) -> pd.DataFrame:
    """Fill in the column ``future_events`` of some targets, which are indexed by their numbers."""
    if not split.log.timed:
        return targets
    numbers, events = targets.index.to_numpy(), np.zeros(len(targets), dtype=np.int64)
    if len(wanted := numbers[targets["leaked"].to_numpy()]):
        for found, counts in _later_train_events(split, wanted).gather():
            events[np.searchsorted(numbers, found)] = counts
    return targets.assign(future_events=events)


def _later_train_events(split: StageSurvey, wanted: Ints | None) -> Shards[tuple[Ints, Ints]]:
    """Count, for each leaked target, the train events of its item from its time on.

    Those events belong to other users and so to other shards. Targets and train events are
    therefore regrouped by item, leaving out the events before the item's first leaked target.
    Each group gives its targets' numbers and their counts; ``wanted`` limits these to some targets.
    """
    last, earlier, stage = split.train.last, split.fact(earlier_targets), split.stage

    def leaks(shard: SplitShard) -> tuple[Ints, Ints]:
        rows = np.flatnonzero(shard.rows(f"{stage}_target"))
        numbers = earlier[shard.events.number] + np.arange(len(rows))
        chosen = shard.events.time[rows] <= last[shard.events.item[rows]]
        if wanted is not None:
            first, last_wanted = wanted.searchsorted(earlier[shard.events.number :][:2])
            chosen &= among(numbers, wanted[first:last_wanted])
        return rows[chosen], numbers[chosen]

    def first_leaks(shard: SplitShard) -> PerCode:
        targets = shard.events[leaks(shard)[0]]
        return PerCode.of(np.minimum, targets.item_codes, targets.item, targets.time)

    def rivals(shard: SplitShard, since: Ints) -> tuple[Ints, ...]:
        events, (rows, numbers) = shard.events, leaks(shard)
        train = np.flatnonzero(shard.rows("train") & (events.time >= since.take(events.item)))
        rows, numbers = np.append(rows, train), np.append(numbers, np.full(len(train), _TRAIN))
        return events.item.take(rows), events.time.take(rows), numbers

    shards = split.assignment.shards
    since = shards.reduce(first_leaks).values
    return shards.map(rivals, since).regroup().map(_counted)


def _counted(group: tuple[Ints, ...]) -> tuple[Ints, Ints]:
    """Return the numbers of a group's targets, and their items' train events from then on.

    The group's columns are item, time and target number. It is sorted by item and time, with
    targets ahead of the train rows that they tie with, so that those rows count too.
    """
    order = np.append(np.flatnonzero(group[2] != _TRAIN), np.flatnonzero(group[2] == _TRAIN))
    order = order.take(order_by(group[0].take(order), group[1].take(order)))
    item, number = group[0].take(order), group[2].take(order)
    train_so_far, targets = np.cumsum(number == _TRAIN), np.flatnonzero(number != _TRAIN)
    starts, sizes = runs(changes(item))
    ends = (starts + sizes - 1)[np.searchsorted(starts, targets, "right") - 1]
    return number[targets], train_so_far[ends] - train_so_far[targets]
