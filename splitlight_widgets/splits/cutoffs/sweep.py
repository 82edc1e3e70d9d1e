"""This module computes what a global time split would give at each cutoff, without splitting."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

import numpy as np
import pandas as pd

from ...arrays import EARLIEST, LATEST, Ints
from ...log.events import Events
from ...log.interactions import Interactions
from ...shards.summaries import PerCode, Span
from ...units import ratio
from .quantiles import second_times, time_quantiles, train_quantiles

SweptValidation = Literal["time", "last"] | None
SweptTarget = Literal["last", "all"]


@dataclass(frozen=True)
class _Later:
    """This summary counts events by how many of the cutoffs lie before them.

    ``rows`` has those counts, and ``earliest`` has the earliest time in each group. ``cold`` breaks
    the counts down further, by how many of train's ends lie before the event's user or item joins
    train. ``span`` covers all the times.
    """

    rows: PerCode
    cold: PerCode
    earliest: PerCode
    span: Span


class Sweep:
    """A sweep measures the global time splits at many quantiles, given in thousandths.

    With a ``train_end``, validation by time begins after that tick, whatever the cutoff.
    """

    def __init__(
        self,
        log: Interactions,
        thousandths: range,
        validation: SweptValidation,
        train_end: int | None = None,
    ) -> None:
        self._log, self._thousandths = log, thousandths
        shares = [Fraction(number, 1000) for number in thousandths]
        cutoffs = time_quantiles(log, shares)
        ends: Sequence[int | None] = cutoffs
        if train_end is not None:
            ends = [train_end] * len(cutoffs)
        elif validation == "time":
            ends = train_quantiles(log, cutoffs, shares)
        self._cutoffs = np.array(cutoffs)
        self._too_early = self._cutoffs <= (EARLIEST if train_end is None else train_end)
        self._train_ends = np.array([EARLIEST if end is None else end for end in ends])
        self._item_joins = log._shards.reduce(_item_joins, validation).values

    def table(self, target: SweptTarget) -> pd.DataFrame:
        """Return a row per quantile, with the test metrics of that split before any cold filter."""
        log, ends = self._log, np.sort(self._train_ends)
        users, targets = log._shards.reduce(_swept, target, self._cutoffs, ends, self._item_joins)
        passed = np.searchsorted(ends, self._train_ends, "right")
        begins = np.minimum.accumulate(targets.earliest.values[::-1])[::-1][1:].tolist()
        table = pd.DataFrame(
            {
                "target_users": _after_each(users.rows.values),
                "cold_user_share": _cold_shares(users, passed),
                "cold_item_target_share": _cold_shares(targets, passed),
                "test_period": [
                    (targets.span.greatest - at) / log._ticks_per_second
                    if at < LATEST
                    else math.nan
                    for at in begins
                ],
            }
        )
        table = table.mask(pd.Series(self._too_early), axis=0)
        table.insert(0, "quantile", np.array(self._thousandths) / 1000)
        return table


def _item_joins(shard: Events, validation: SweptValidation) -> PerCode:
    """Return, for each item, the earliest end of train at which train has the item.

    A user's first event joins train only with the second. With ``validation="last"``, every event
    joins only with the next one, since the last is held out.
    """
    if validation == "last":
        joins = np.roll(shard.time, -1)
        joins[shard.lasts] = LATEST
    else:
        joins = shard.time.copy()
        joins[shard.starts] = second_times(shard)
    return PerCode.of(np.minimum, shard.item_codes, shard.item, joins)


def _swept(
    shard: Events, target: SweptTarget, cutoffs: Ints, ends: Ints, item_joins: Ints
) -> tuple[_Later, _Later]:
    """Summarise a shard's test users, each by the last event, and then its targets."""
    users = shard.lengths > (target == "last")
    lasts = shard.lasts[users]
    rows = lasts if target == "last" else np.flatnonzero(shard.time > cutoffs[0])
    return (
        _later(shard.time[lasts], second_times(shard)[users], cutoffs, ends),
        _later(shard.time[rows], item_joins.take(shard.item[rows]), cutoffs, ends),
    )


def _later(times: Ints, joins: Ints, cutoffs: Ints, ends: Ints) -> _Later:
    """Summarise events from their times and the times at which their user or item joins train."""
    size, after = len(cutoffs) + 1, np.searchsorted(cutoffs, times)
    ever_cold = joins > ends[0]
    cells = after[ever_cold] * size + np.searchsorted(ends, joins[ever_cold])
    return _Later(
        PerCode.counts(size, after),
        PerCode.counts(size * size, cells),
        PerCode.of(np.minimum, size, after, times),
        Span.of(times),
    )


def _after_each(counts: Ints) -> Ints:
    """Turn counts by the number of earlier cutoffs into the count after each cutoff."""
    return np.cumsum(counts[::-1], axis=0)[::-1][1:]


def _cold_shares(later: _Later, ends_passed: Ints) -> list[float]:
    """Compute, for each cutoff, the share of the events after it that are cold.

    The share is ``cold events / all events``. An event is cold if its user or item joins train only
    after the end of train for that cutoff.
    """
    rows = _after_each(later.rows.values).tolist()
    cold = _after_each(later.cold.values.reshape(len(rows) + 1, -1))
    return [ratio(int(cold[n, at:].sum()), rows[n]) for n, at in enumerate(ends_passed)]
