"""This module cuts a log to the time range that a view has selected.

Unlike the range of a filter, a selected range may hold no event.
"""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from ..log.events import Events
from ..log.interactions import Interactions
from ..log.ledger import Applied, Codes, DroppedRows
from ..log.ticks import in_ticks
from .preprocess import Preprocess

Window = tuple[pd.Timestamp, pd.Timestamp]


def within(log: Interactions, window: Window) -> Interactions:
    """Return the log's events from the window's start up to, but not at, its end."""
    start, end = (math.ceil(in_ticks(moment, log._ticks_per_second)) for moment in window)
    marked = log._shards.map(_outside, start, end)
    inside = replace(log, _shards=marked.view(lambda shard: shard[0][shard[1] == 0]))
    step = Preprocess(start=window[0].isoformat(), end=window[1].isoformat())
    dropped = {"outside the selected range": len(log) - len(inside)}
    applied = Applied(step, dropped, DroppedRows(log._item_ids, marked, list(dropped)))
    return replace(inside, _steps=(*log._steps, applied), _parent=log)


def _outside(shard: Events, start: int, end: int) -> tuple[Events, Codes]:
    """Pair the shard with a code per row, which is 1 outside the range and 0 inside it."""
    return shard, ((shard.time < start) | (shard.time >= end)).view(np.uint8)
