"""This module shows a log on a coarser clock, such as one that only counts days."""

from dataclasses import replace
from typing import Literal

from ..units import DAY, HOUR, MINUTE
from .events import Events
from .interactions import Interactions

Clock = Literal["recorded", "second", "minute", "hour", "day"]

CLOCK_SECONDS: dict[Clock, int] = {"second": 1, "minute": MINUTE, "hour": HOUR, "day": DAY}
CLOCKS: tuple[Clock, ...] = ("recorded", *CLOCK_SECONDS)


def on_clock(log: Interactions, clock: Clock) -> Interactions:
    """Return the same rows in the same order, with their times floored to the clock's step."""
    if not log.timed:
        return log
    return replace(log, _shards=log._shards.view(floored, clock), _ticks_per_second=1)


def floored(shard: Events, clock: Clock) -> Events:
    if clock == "recorded" or not shard.timed:
        return shard
    step = CLOCK_SECONDS[clock]
    return replace(shard, time=shard.periods(step) * step, ticks_per_second=1)
