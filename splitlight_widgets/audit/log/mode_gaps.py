"""This module finds each user's commonest gap, and the mean and mode of those over users."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Ints, changes, exact_dot, pack, runs
from ...log.events import Events
from ...shards.tally import Tally
from ...units import DAY, ratio
from ..survey import LogSurvey


def _commonest(shard: Events, gaps: Ints) -> Ints:
    """Return each user's commonest gap, taking the smallest if several are equally common.

    Users without a gap are left out.
    """
    if not len(gaps):
        return gaps
    # In most logs many users have so many zeros that no other gap can win: skip sorting those.
    lengths = shard.lengths
    sizes = lengths[lengths > 1] - 1
    zeros = np.add.reduceat(gaps == 0, np.cumsum(sizes) - sizes, dtype=np.int64)
    contested = 2 * zeros < sizes
    modes = np.zeros(len(sizes), dtype=np.int64)
    if contested.any():
        gaps = gaps[np.repeat(contested, sizes)]
        owner = np.repeat(np.flatnonzero(contested), sizes[contested])
        keys = pack(owner, gaps)
        ordered = np.sort(keys)
        starts, counts = runs(changes(ordered))
        firsts, widths = runs(changes(owner[starts]))
        best = starts[counts == np.repeat(np.maximum.reduceat(counts, firsts), widths)]
        winners = ordered[best[changes(owner[best])]]
        rows = keys == np.repeat(winners, sizes[contested])
        modes[owner[rows]] = gaps[rows]
    return modes


@dataclass(frozen=True)
class _Modes:
    """This summary describes the users' commonest gaps.

    ``users`` is their number and ``sum`` their sum. ``commonest`` is the one that most users share,
    and ``sharers`` is how many do.
    """

    users: int
    sum: int
    sharers: int
    commonest: int

    @staticmethod
    def of(group: tuple[Ints, ...]) -> "_Modes":
        modes = Tally.of(group[0])
        if not modes.total:
            return _Modes(0, 0, 0, 0)
        at, total = modes.counts.argmax(), exact_dot(modes.values, modes.counts)
        return _Modes(modes.total, total, int(modes.counts[at]), int(modes.values[at]))

    @staticmethod
    def merge(parts: Sequence["_Modes"]) -> "_Modes":
        """Merge the summaries of groups. Equal gaps must have been regrouped into one of them."""
        best = min(parts, key=lambda part: (-part.sharers, part.commonest))
        return replace(best, users=sum(p.users for p in parts), sum=sum(p.sum for p in parts))


def mode_gaps(log: LogSurvey, in_days: bool) -> tuple[float, float]:
    """Return the mean and the mode, over users, of each user's commonest gap.

    Both are in seconds. With ``in_days``, each gap is first floored to whole days, and both are in
    days.
    """
    step, scale = (DAY * log.ticks_per_second, 1) if in_days else (1, log.ticks_per_second)
    per_user = log.shards.map(lambda shard: (_commonest(shard, shard.gaps // step),))
    modes = per_user.regroup().reduce(_Modes.of)
    commonest = modes.commonest / scale if modes.users else np.nan
    return ratio(modes.sum, modes.users * scale), commonest
