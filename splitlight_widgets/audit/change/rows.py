"""This module lists the rows behind the findings about a change."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...arrays import EARLIEST, Ints, Mask, seen_before
from ...log.event_types import has_type
from ...log.events import Events
from ...log.listing import Listing
from ...units import DAY
from ..log.events_behind import marked_events
from .questions import flooding_item, most_changed_type
from .update import Update


@dataclass(frozen=True)
class _Wanted:
    """This selects the events after a tick, and of those only the ones that a field names."""

    after: int
    duplicates: bool = False
    item: int | None = None
    column_and_type: tuple[str, str] | None = None


def behind_change(log: Update, rows: str) -> Listing:
    """List the events that a check's ``rows`` names. Without a boundary, all events are new."""
    after = EARLIEST if log.boundary is None else log.last_old_tick
    if rows == "on_changed_day":
        return marked_events(log, _on_days, log.changed_days.index.to_numpy(np.int64), after)
    wanted = _Wanted(after, duplicates=rows == "new_duplicate")
    if rows == "new_of_item":
        wanted = _Wanted(after, item=flooding_item(log))
    changed = most_changed_type(log) if rows == "new_of_type" else None
    if changed and changed[1].value > 0:  # A type that has vanished has no rows to show.
        wanted = _Wanted(after, column_and_type=(log.log._roles["event"], changed[0]))
    return marked_events(log, _new, wanted)


def newly_dropped(log: Update) -> pd.DataFrame | None:
    """Return the rows that reading dropped, but for those of earlier days, if they are held."""
    rows = log.log._steps[0].rows
    if not isinstance(rows, pd.DataFrame) or rows.empty:
        return None
    if not log.overlaps or log.boundary is None or "timestamp" not in rows:
        return rows
    last_day = pd.Timestamp(np.datetime64(log.boundary // 10**9, "s"), tz="UTC").floor("D")
    later = rows[~(rows["timestamp"] < last_day + pd.Timedelta(days=1))]
    return later if len(later) else None


def _on_days(shard: Events, days: Ints, last: int) -> Mask:
    return np.isin(shard.periods(DAY), days) & (shard.time <= last)


def _new(shard: Events, wanted: _Wanted) -> Mask:
    marked = shard.time > wanted.after
    if wanted.duplicates:
        marked &= seen_before(shard.identities)
    if wanted.item is not None:
        marked &= shard.item == wanted.item
    if wanted.column_and_type:
        column, name = wanted.column_and_type
        marked &= has_type(shard, column, [name])
    return marked
