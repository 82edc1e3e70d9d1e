"""This module handles targets that came with their own histories, one query per row.

Reading has merged each user's rows into one sequence of events, and has noted on each target which
positions of that sequence its row listed.
"""

import numpy as np

from ..arrays import Ints, Mask
from ..log.events import Events
from ..reading.lists.histories import LISTED_POSITION, LISTED_TO, SPAN_COLUMNS


def have_own_histories(events: Events, targets: Mask) -> bool:
    """Tell whether there are targets, and every one of them came with a listed history."""
    if not set(SPAN_COLUMNS) <= set(events.extras.columns) or not targets.any():
        return False
    return bool(events[targets].column(LISTED_TO).notna().all())


def history_spans(shown: Events, targets: Events) -> tuple[Ints, Ints]:
    """Find where each target's history starts and ends among a stage's inputs and targets.

    Positions are looked up and not counted, so the spans hold if some events were left out.
    """
    positions = whole_numbers(shown, LISTED_POSITION)
    width = int(positions.max(initial=0)) + 2
    keys = np.sort(shown.user.astype(np.int64) * width + positions)
    starts, ends = (
        np.searchsorted(keys, targets.user.astype(np.int64) * width + whole_numbers(targets, end))
        for end in SPAN_COLUMNS[:2]
    )
    return starts, ends


def whole_numbers(events: Events, column: str) -> Ints:
    """Return a column as integers, with 0 where it is empty."""
    values: Ints = events.column(column).fillna(0).to_numpy(np.int64)
    return values
