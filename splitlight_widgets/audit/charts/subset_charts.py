"""These charts show the subsets of splits."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ...arrays import Ints, changes, runs
from ...log.ticks import to_datetimes
from ...render.figure import Axis, Figure
from ...splits.assignment import ROLES, SUBSETS, SplitShard, rows_of, subset_label
from ...units import DAY, HOUR, MINUTE, counted, show
from ..log.timeline import span_seconds
from ..split.contents import contents
from ..split.stage import StageSurvey
from ..split_audit import SplitAudit

Audits = Mapping[str, SplitAudit]

_MOST_BARS = 2_400


def subset_timeline(audits: Audits) -> Figure:
    """Draw the events of each subset over time.

    Each subset has its own lane, so that subsets that overlap in time are never stacked.
    """
    spans = [span_seconds(audit._survey.source) or (0, 0) for audit in audits.values()]
    edges = equal_periods(spans, min(120, _MOST_BARS // (len(SUBSETS) * len(audits)) + 1))
    tables = []
    left_out = 0
    for name, audit in audits.items():
        survey = audit._survey
        counts = survey.fact(_events_by_period, tuple(edges.tolist()))
        extents = contents(survey).extents
        left_out += sum(extent.events for extent in extents) - int(counts.sum())
        periods = (clipped_periods(audit, subset, edges) for subset in SUBSETS)
        starts, ends = zip(*periods, strict=True)
        columns = {
            "split": name,
            "subset": np.repeat([subset_label(subset) for subset in SUBSETS], len(edges) - 1),
            "period": to_datetimes(np.concatenate(starts), 1),
            "until": to_datetimes(np.concatenate(ends), 1),
            "events": counts.ravel(),
        }
        tables.append(pd.DataFrame(columns))
    subtitle = (
        f"Events per {show(edges[1] - edges[0], 'duration')}, each lane scaled to its own peak; "
        "totals on the right."
    )
    if left_out:
        subtitle += f" Not shown: {counted(left_out, 'row')} years away from all others."
    data = pd.concat(tables, ignore_index=True)
    x = Axis("period", "", "time")
    return Figure("lanes", data, "Subsets over time", x, Axis("subset"), "split", subtitle)


def equal_periods(spans: Sequence[tuple[int, int]], periods: int) -> Ints:
    """Return, in seconds, the edges of about so many equal periods that cover all the spans.

    The edges fall on whole days, hours or minutes where the periods are at least that long.
    """
    start, end = min(span[0] for span in spans), max(span[1] for span in spans)
    step = (end - start) // periods + 1
    unit = next(unit for unit in (DAY, HOUR, MINUTE, 1) if step >= unit)
    step = -(-step // unit) * unit
    return np.arange(start - start % unit, end + step + 1, step)


def clipped_periods(audit: SplitAudit, subset: str, edges: Ints) -> tuple[Ints, Ints]:
    """Return the starts and ends of the periods, cut at the subset's first and last events.

    Otherwise a period that spans a cutoff would look like an overlap between subsets.
    """
    starts, ends = edges[:-1], edges[1:]
    survey = audit._survey
    # The audit has measured its targets already, which spares the charts of targets a pass.
    extent = survey.target if subset == f"{audit.stage}_target" else contents(survey).extent(subset)
    if extent.ends is None:
        return starts, ends
    first, last = (tick // survey.ticks_per_second for tick in extent.ends)
    return (
        np.where((starts < first) & (first < ends), first, starts),
        np.where((starts <= last) & (last < ends), last + 1, ends),
    )


def _events_by_period(split: StageSurvey, edges: tuple[int, ...]) -> Ints:
    return split.assignment.shards.reduce(_subset_counts, np.array(edges))


def _subset_counts(shard: SplitShard, edges: Ints) -> Ints:
    """Count the events with a row per subset and a column per period.

    Neighbouring events mostly have the same period and roles, so whole runs of them are counted.
    """
    periods = len(edges) - 1
    period = shard.events.periods(1) - edges[0]
    period //= edges[1] - edges[0]
    starts, sizes = runs(changes(period) | changes(shard.roles))
    cells = (period[starts].clip(-1, periods) + 1) * len(ROLES) + shard.roles[starts]
    totals = np.bincount(cells, sizes, (periods + 2) * len(ROLES)).astype(np.int64)
    counts = totals.reshape(-1, len(ROLES))[1:-1]
    return np.array([counts[:, rows_of(ROLES, subset)].sum(axis=1) for subset in SUBSETS])
