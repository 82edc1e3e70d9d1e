"""Counts the runs of two and of three items that are frequent enough to be rules."""

import numpy as np

from ...arrays import LATEST, Ints, Mask, changes, runs
from ...log.events import Events
from ..survey import LogSurvey

_SUPPORT, _CONFIDENCE = 5, 0.1


def _continuations(shard: Events, frequent: Mask) -> tuple[Ints, Ints]:
    """A key for each run of two frequent items, and the item after it plus 1, or 0 at the end."""
    item, usable = shard.item, frequent.take(shard.item)
    rows = np.flatnonzero(usable[:-1] & usable[1:] & ~shard.first[1:])
    third = np.append((item[2:] + 1) * ~shard.first[2:], np.int32(0))
    pair = item.take(rows).astype(np.int64) * shard.item_codes + item.take(rows + 1)
    return pair, third.take(rows)


def _perhaps_frequent(pair: Ints) -> Ints:
    """Most pairs are too rare for a rule. Counting them by a hash spares sorting those."""
    buckets = pair % (len(pair) | 1)
    return np.flatnonzero((np.bincount(buckets) > _SUPPORT).take(buckets))


def _count_rules(group: tuple[Ints, ...], item_counts: Ints) -> tuple[int, int]:
    (pair, third), width, pairs = group, len(item_counts) + 1, None
    rows = _perhaps_frequent(pair)
    pair, third = pair.take(rows), third.take(rows)
    if width**3 > LATEST:
        pairs, pair = np.unique(pair, return_inverse=True)
    triples = np.sort(pair * width + third)
    starts, seen = runs(changes(triples // width))
    at, seen_whole = runs(changes(triples))
    at, seen_whole = at[seen_whole > _SUPPORT], seen_whole[seen_whole > _SUPPORT]
    confidence = seen_whole / seen[np.searchsorted(starts, at, "right") - 1]
    rules_3 = (confidence > _CONFIDENCE) & (triples[at] % width > 0)
    frequent, seen = triples[starts[seen > _SUPPORT]] // width, seen[seen > _SUPPORT]
    first_item = (frequent if pairs is None else pairs[frequent]) // len(item_counts)
    return int((seen / item_counts[first_item] > _CONFIDENCE).sum()), int(rules_3.sum())


def rule_counts(log: LogSurvey) -> tuple[int, int]:
    counts = log.log.item_counts
    grams = log.shards.map(_continuations, counts > _SUPPORT)
    return grams.regroup().reduce(_count_rules, counts)
