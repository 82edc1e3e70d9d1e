"""The moments at which a global time split cuts: exact quantiles, however large the log."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ...arrays import LATEST, Ints, changes, order_by
from ...log.events import Events
from ...log.interactions import Interactions
from ...shards.ranks import Binning, Exceptions
from ...shards.tally import Tally


def time_quantiles(log: Interactions, shares: Sequence[Fraction]) -> list[int]:
    return _quantiles(log, shares, [len(log)] * len(shares), None)


def train_quantiles(
    log: Interactions, cutoffs: Sequence[int], shares: Sequence[Fraction]
) -> list[int | None]:
    """For each of the ascending cutoffs, a quantile of its train's times; none if that is empty.

    Train has the earliest events, less those that are their user's only one up to the cutoff.
    """
    cuts = np.array(cutoffs)
    sizes = events_up_to(log, cutoffs) - np.cumsum(log._shards.reduce(_lone_changes, cuts))[:-1]
    filled = np.flatnonzero(sizes).tolist()

    def without(binning: Binning) -> Callable[[int], Tally]:
        lone = log._shards.reduce(_lone_events, cuts, binning)
        return lambda rank_number: lone.at(filled[rank_number // 2])

    ticks = _quantiles(log, [shares[n] for n in filled], sizes[filled].tolist(), without)
    return list(map(dict(zip(filled, ticks, strict=True)).get, range(len(cuts))))


def events_up_to(log: Interactions, cutoffs: Sequence[int]) -> Ints:
    """The cutoffs ascend."""
    return log._shards.reduce(_up_to, np.array(cutoffs))


def second_times(shard: Events) -> Ints:
    """By history: from when on it has the two events that train asks for."""
    several = shard.lengths > 1
    return np.where(several, shard.time[shard.starts + several], LATEST)


def _quantiles(
    log: Interactions, shares: Sequence[Fraction], sizes: Sequence[int], without: Exceptions | None
) -> list[int]:
    """Interpolated and floored to a tick: no event lies between the two."""
    places = [share * (size - 1) for share, size in zip(shares, sizes, strict=True)]
    ranks = [rank for place in places for rank in (math.floor(place), math.ceil(place))]
    times = log._times.at(ranks, without)
    return [
        low + math.floor(place % 1 * (high - low))
        for place, low, high in zip(places, times[::2], times[1::2], strict=True)
    ]


def _up_to(shard: Events, cuts: Ints) -> Ints:
    if len(cuts) == 1:
        return np.array([np.count_nonzero(shard.time <= cuts[0])])
    return np.cumsum(np.bincount(cuts.searchsorted(shard.time), minlength=len(cuts) + 1))[:-1]


@dataclass(frozen=True)
class _Lone:
    """How many first events in a bin are alone from one cutoff's number until another's."""

    bins: Ints
    since: Ints
    until: Ints
    counts: Ints

    @staticmethod
    def merge(parts: Sequence["_Lone"]) -> "_Lone":
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        bins, since, until, counts = map(np.concatenate, columns)
        order = order_by(bins, since * (until.max(initial=0) + 1) + until)
        bins, since, until = bins[order], since[order], until[order]
        starts = np.flatnonzero(changes(bins) | changes(since) | changes(until))
        sums = np.add.reduceat(counts[order], starts)
        return _Lone(bins[starts], since[starts], until[starts], sums)

    def at(self, cutoff_number: int) -> Tally:
        alone = (self.since <= cutoff_number) & (cutoff_number < self.until)
        return Tally(self.bins[alone], self.counts[alone])


def _lone_periods(shard: Events, cuts: Ints) -> tuple[Ints, Ints, Ints]:
    first = shard.time[shard.starts]
    since, until = np.searchsorted(cuts, first), np.searchsorted(cuts, second_times(shard))
    ever = since < until
    return first[ever], since[ever], until[ever]


def _lone_changes(shard: Events, cuts: Ints) -> Ints:
    _, since, until = _lone_periods(shard, cuts)
    return np.bincount(since, minlength=len(cuts) + 1) - np.bincount(until, minlength=len(cuts) + 1)


def _lone_events(shard: Events, cuts: Ints, binning: Binning) -> _Lone:
    first, since, until = _lone_periods(shard, cuts)
    rows = binning.rows(first)
    return _Lone(binning.of(first[rows]), since[rows], until[rows], np.ones_like(since[rows]))


def require_clock_to_cut(log: Interactions) -> None:
    log._require_clock("A global time split", "Use sl.leave_one_out(log).")
