"""Does the order of events carry a pattern, and is that of tied events an artefact?"""

import math
from dataclasses import dataclass

import numpy as np

from ....arrays import LATEST, Ints, Mask, changes, runs
from ....log.events import Events
from ....log.ids import all_numbers, id_order
from ....log.interactions import UNDEFINED_ORDER
from ....shards.tally import Tally
from ....units import counted, ratio, show
from ...metric import Check, Metric, Question, Status
from ...survey import LogSurvey
from .size import event_count
from .ties import ties

_SUPPORT, _CONFIDENCE = 5, 0.1


def _continuations(shard: Events, frequent: Mask) -> tuple[Ints, Ints]:
    """Return a key for each pair of neighbouring frequent items, and the item that follows it.

    The following item is given as its code plus 1, so that 0 can stand for the history's end.
    """
    item, usable = shard.item, frequent.take(shard.item)
    rows = np.flatnonzero(usable[:-1] & usable[1:] & ~shard.first[1:])
    third = np.append((item[2:] + 1) * ~shard.first[2:], np.int32(0))
    pair = item.take(rows).astype(np.int64) * shard.item_codes + item.take(rows + 1)
    return pair, third.take(rows)


def _perhaps_frequent(pair: Ints) -> Ints:
    """Return the rows whose pair may be frequent enough for a rule.

    Most pairs are too rare. Counting pairs by a hash rules those out without sorting them.
    """
    buckets = pair % (len(pair) | 1)
    return np.flatnonzero((np.bincount(buckets) > _SUPPORT).take(buckets))


def _count_rules(group: tuple[Ints, ...], item_counts: Ints) -> tuple[int, int]:
    """Count the two-item and three-item rules in a group that has all occurrences of its pairs."""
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
    """Return the numbers of two-item and of three-item sequential rules.

    A rule is a distinct run of neighbouring items, whose prefix is all but its last item, with::

        count(run) > 5  and  count(run) / count(prefix) > 0.1
    """
    counts = log.log._item_counts
    grams = log.shards.map(_continuations, counts > _SUPPORT)
    return grams.regroup().reduce(_count_rules, counts)


_SIGNIFICANCE = 0.001
_LEAST_EFFECT = 0.05
_SORTED = 0.95
_WIDESPREAD_TIES = 0.02


@dataclass(frozen=True)
class TieOrder:
    """This summary describes the order inside the ties between two different items.

    ``ascending`` is the share of those ties in which the later row has the greater id.
    ``agreement`` is the probability that two ties between the same two items are in the same order.
    Both are 0.5 by chance, and each has a flag that says whether it differs significantly.
    """

    count: int | None  # The number of ties is ``None`` if their order is undefined.
    ascending: float
    ascending_beyond_chance: bool
    agreement: float
    agreement_beyond_chance: bool

    @property
    def follows_ids(self) -> bool:
        """Tell whether the ascending share is significantly, and over 5 points, off 50%."""
        return self.ascending_beyond_chance and abs(self.ascending - 0.5) > _LEAST_EFFECT

    @property
    def is_consistent(self) -> bool:
        """Tell whether the agreement is significantly, and over 5 points, above 50%."""
        return self.agreement_beyond_chance and self.agreement - 0.5 > _LEAST_EFFECT


def _tied_pairs(shard: Events, rank: Ints) -> tuple[Ints, Ints]:
    """Return, for each tie of different items, a key of the pair and whether the ids ascend."""
    rows = np.flatnonzero(shard.tied & ~shard.consecutive_repeat)
    before, after = rank.take(shard.item.take(rows - 1)), rank.take(shard.item.take(rows))
    pair = np.minimum(before, after) * shard.item_codes + np.maximum(before, after)
    return pair, (after > before).view(np.int8)


def _pair_leads(group: tuple[Ints, ...]) -> tuple[int, Tally, Tally]:
    """Return the number of ascending ties, and two tallies by how often a pair of items tied.

    The first tally counts the pairs. The second sums the squared leads of the pairs that tied more
    than once, where a pair's lead is its ascending ties minus its descending ones.
    """
    directed = np.sort(2 * group[0] + group[1])
    starts, seen = runs(changes(directed >> 1))
    again = seen > 1
    lead = (2 * np.add.reduceat(directed & 1, starts) - seen)[again]
    return int(group[1].sum()), Tally.of(seen), Tally.weighted(seen[again], lead**2)


def item_ranks(log: LogSurvey) -> Ints:
    """Return, by item code, each item's rank in the order of the ids.

    Codes follow the order of the source's ids, which is that of text if any id has letters. A
    filter may since have removed all such ids, and the others are then ranked as numbers.
    """
    ids = log.log._item_ids
    rank = np.arange(len(ids))
    if ids.dtype.kind not in "iuf":
        present = np.flatnonzero(log.log._item_counts)
        if all_numbers(ids[present]):
            rank[present[id_order(ids[present])]] = np.arange(len(present))
    return rank


def tie_order(log: LogSurvey) -> TieOrder:
    """Measure whether tied events ascend by item id, and whether their order is consistent.

    For each pair of different items, let n be its ties and d its ascending ties minus its
    descending ones. With sums over the pairs::

        ascending = 1/2 + sum(d) / (2 × sum(n))
        agreement = 1/2 + sum(d² − n) / (2 × sum(n × (n − 1)))

    Both get a chi-square test. The first statistic is sum(d)² / sum(n), with one degree of freedom.
    The second is sum(d² / n) over the pairs with n > 1, with one degree for each.
    """
    if not (log.log._ordered and log.log.timed):
        return TieOrder(None, math.nan, False, math.nan, False)
    up, pairs, leads = (
        log.shards.map(_tied_pairs, log.fact(item_ranks)).regroup().reduce(_pair_leads)
    )
    count, again = int(pairs.values @ pairs.counts), pairs.where(pairs.values > 1)
    surplus = leads.total - int(again.values @ again.counts)
    return TieOrder(
        count=count,
        ascending=ratio(up, count),
        ascending_beyond_chance=beyond_chance(ratio((2 * up - count) ** 2, count), 1),
        agreement=0.5 + ratio(surplus, 2 * int(again.values * (again.values - 1) @ again.counts)),
        agreement_beyond_chance=beyond_chance(
            float((leads.counts / leads.values).sum()), again.total
        ),
    )


def beyond_chance(chi_square: float, degrees: int) -> bool:
    """Tell whether a chi-square statistic with these degrees of freedom is significant.

    The level is p < 0.001. Bounds settle most cases, so that a first view need not import SciPy.
    """
    if not (degrees and chi_square > degrees + 3 * math.sqrt(2 * degrees)):
        return False
    surprise = -math.log(_SIGNIFICANCE)
    if chi_square > degrees + 2 * math.sqrt(degrees * surprise) + 2 * surprise:
        return True  # This bound is lemma 1 of Laurent and Massart (2000).
    from scipy.special import chdtrc

    return bool(chdtrc(degrees, chi_square) < _SIGNIFICANCE)


def describe_tie_order(order: TieOrder) -> str:
    """Return a sentence that says what order, if any, the tied events follow."""
    ascending, agreement = show(order.ascending, "share"), show(order.agreement, "share")
    if order.count is None:
        return UNDEFINED_ORDER
    if not order.count:
        return "No two different items share a timestamp, so there is no tie order to judge."
    if order.follows_ids and max(order.ascending, 1 - order.ascending) > _SORTED:
        return (
            f"Tied events are sorted by item id: {ascending} of ties ascend, where chance is 50%."
        )
    if order.is_consistent:
        return (
            f"Tied events follow a hidden fixed order: two ties of the same two items agree "
            f"{agreement} of the time, where chance is 50%."
        )
    if order.follows_ids:
        return f"Tied events lean on item ids: {ascending} of ties ascend, where chance is 50%."
    return f"No sign of an artificial order in {counted(order.count, 'tie')} between two items."


def _check_tie_order(log: LogSurvey) -> tuple[Status, str] | None:
    """Report an artificial order inside ties, as a warning if over 2% of the events are tied."""
    order = log.fact(tie_order)
    if not (order.follows_ids or order.is_consistent):
        return None
    widespread = log.summary(ties).count > _WIDESPREAD_TIES * event_count(log)
    return "warning" if widespread else "attention", describe_tie_order(order)


ORDER = Question[LogSurvey](
    "Order",
    (
        Metric(
            "tie_ascending_share",
            "Ties in id order",
            "share",
            "Ties between two different items where the later row has the greater id. "
            "Chance is 50%.",
            lambda log: log.fact(tie_order).ascending,
            detail="tie_order",
            needs=("clock", "tie_order"),
        ),
        Metric(
            "tie_order_agreement",
            "Tie order agreement",
            "share",
            "The probability that two ties between the same two items are in the same order. "
            "Chance is 50%.",
            lambda log: log.fact(tie_order).agreement,
            detail="tie_order",
            needs=("clock", "tie_order"),
        ),
        Metric(
            "rules_2",
            "Two-item rules",
            "count",
            "Distinct runs of two items seen over 5 times, and in over 10% of the first item's "
            "occurrences.",
            lambda log: log.fact(rule_counts)[0],
            needs=("tie_order",),
        ),
        Metric(
            "rules_3",
            "Three-item rules",
            "count",
            "Distinct runs of three items seen over 5 times, and in over 10% of the first two's "
            "occurrences.",
            lambda log: log.fact(rule_counts)[1],
            needs=("tie_order",),
        ),
    ),
    (
        Check(
            "tie_order",
            "Order inside ties",
            "Tied events stand in an order that chance does not explain (p < 0.001, and over "
            "5 points from 50%).",
            _check_tie_order,
            "A model can learn this order though no user may have produced it. Unless you know "
            "the row order to be real, shuffle ties with a seed.",
            detail="tie_order",
            needs=("clock", "tie_order"),
            rows="in_tie",
            cause="ties",
        ),
    ),
)
