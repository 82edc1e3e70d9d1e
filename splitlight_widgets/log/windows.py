"""A log seen through a window of time, or on a coarser clock."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from ..units import DAY, HOUR, MINUTE
from .events import Events
from .interactions import Interactions
from .ledger import Codes, DroppedRows, Step
from .ticks import in_ticks

Clock = Literal["recorded", "second", "minute", "hour", "day"]
Window = tuple[pd.Timestamp, pd.Timestamp]

CLOCK_SECONDS: dict[Clock, int] = {"second": 1, "minute": MINUTE, "hour": HOUR, "day": DAY}
CLOCKS: tuple[Clock, ...] = ("recorded", *CLOCK_SECONDS)


def within(log: Interactions, window: Window) -> Interactions:
    """The events from the window's start up to, but not at, its end."""
    start, end = (math.ceil(in_ticks(moment, log.ticks_per_second)) for moment in window)
    marked = log.shards.map(_outside, start, end)
    inside = replace(log, shards=marked.view(lambda shard: shard[0][shard[1] == 0]))
    arguments = {"start": window[0].isoformat(), "end": window[1].isoformat()}
    dropped = {"outside the selected range": len(log) - len(inside)}
    step = Step.of("preprocess", arguments, dropped, DroppedRows(log, marked, list(dropped)))
    return replace(inside, steps=(*log.steps, step))


def _outside(shard: Events, start: int, end: int) -> tuple[Events, Codes]:
    return shard, ((shard.time < start) | (shard.time >= end)).view(np.uint8)


def on_clock(log: Interactions, clock: Clock) -> Interactions:
    """The same rows in the same order, their times floored to the clock's step."""
    return replace(log, shards=log.shards.view(floored, clock), ticks_per_second=1)


def floored(shard: Events, clock: Clock) -> Events:
    if clock == "recorded":
        return shard
    step = CLOCK_SECONDS[clock]
    return replace(shard, time=shard.periods(step) * step, ticks_per_second=1)
