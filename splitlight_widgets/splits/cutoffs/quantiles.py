"""This module finds a global time split's cutoffs as exact quantiles, however large the log."""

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
    """Return the quantiles of all the log's times, in ticks."""
    return _quantiles(log, shares, [len(log)] * len(shares), None)


def train_quantiles(
    log: Interactions, cutoffs: Sequence[int], shares: Sequence[Fraction]
) -> list[int | None]:
    """Return a quantile of train's times for each ascending cutoff, or ``None`` for no train.

    Train has the events up to the cutoff, less the *lone* ones, which are their user's only event
    up to it.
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
    """Count the events at or before each cutoff. The cutoffs must ascend."""
    return log._shards.reduce(_up_to, np.array(cutoffs))


def second_times(shard: Events) -> Ints:
    """Return the time of each history's second event, or ``LATEST`` if it has only one.

    From that time on, the history has the two events that train requires.
    """
    several = shard.lengths > 1
    return np.where(several, shard.time[shard.starts + several], LATEST)


def _quantiles(
    log: Interactions, shares: Sequence[Fraction], sizes: Sequence[int], without: Exceptions | None
) -> list[int]:
    """Return each quantile of the times, interpolated linearly and floored to a tick.

    Quantile ``q`` of ``n`` sorted times lies at position ``q * (n - 1)``, where ``sizes`` gives
    each ``n``. Flooring moves no event across the cutoff, since times are whole ticks.
    """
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
    """This summary counts the first events that are their user's only event up to a cutoff.

    Each entry counts those in one bin of time that are alone from cutoff number ``since`` up to,
    but not including, cutoff number ``until``.
    """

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
        """Tally, by bin, the events that are alone at this cutoff."""
        alone = (self.since <= cutoff_number) & (cutoff_number < self.until)
        return Tally(self.bins[alone], self.counts[alone])


def _lone_periods(shard: Events, cuts: Ints) -> tuple[Ints, Ints, Ints]:
    """Return the time, ``since`` and ``until`` of each first event that is alone at some cutoff."""
    first = shard.time[shard.starts]
    since, until = np.searchsorted(cuts, first), np.searchsorted(cuts, second_times(shard))
    ever = since < until
    return first[ever], since[ever], until[ever]


def _lone_changes(shard: Events, cuts: Ints) -> Ints:
    """Return, for each cutoff, how the number of lone events changes from the cutoff before."""
    _, since, until = _lone_periods(shard, cuts)
    return np.bincount(since, minlength=len(cuts) + 1) - np.bincount(until, minlength=len(cuts) + 1)


def _lone_events(shard: Events, cuts: Ints, binning: Binning) -> _Lone:
    first, since, until = _lone_periods(shard, cuts)
    rows = binning.rows(first)
    return _Lone(binning.of(first[rows]), since[rows], until[rows], np.ones_like(since[rows]))


def require_clock_to_cut(log: Interactions) -> None:
    log._require_clock("A global time split", "Use sl.leave_one_out(log).")
