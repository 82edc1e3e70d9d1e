"""What does each of the five subsets hold?"""

import numpy as np
import pandas as pd

from ..log.ticks import to_datetimes
from ..splits.assignment import SUBSETS
from ..units import ratio
from .log.questions.size import SIZE
from .log.questions.time import TIME
from .result import Metrics
from .split.contents import contents
from .split.questions.leakage import overlap_share
from .split.stage import Extent, StageSurvey
from .survey import LogSurvey

_DECLARED = {metric.name: metric for metric in (*SIZE.metrics, *TIME.metrics)}
_INDEX = pd.Index(SUBSETS, name="subset")
CORE = ("interactions", "users", "items", "density", "sequence_length_mean", "item_popularity_mean")
TEMPORAL = ("timeframe", "gap_mean", "gap_median", "user_lifetime_mean", "item_lifetime_mean")


def statistics(log: LogSurvey, names: tuple[str, ...]) -> dict[str, float]:
    """Return the named size and time metrics of a log."""
    metrics = Metrics(_DECLARED, log)
    return {name: metrics[name] for name in names}


def core_table(split: StageSurvey) -> pd.DataFrame:
    """Return each subset's numbers of events, users and items, and the ratios between them."""
    held = contents(split)

    def row(subset: str) -> tuple[float, ...]:
        events, users = held.extent(subset).events, held.extent(subset).users
        items = held.items(subset)
        return events, users, items, *(ratio(events, by) for by in (users * items, users, items))

    return pd.DataFrame([row(subset) for subset in SUBSETS], _INDEX, list(CORE))


def temporal_table(split: StageSurvey) -> pd.DataFrame:
    """Return each subset's timeframe, its mean and median gap, and its mean lifetimes."""
    logs = (LogSurvey(split.assignment.subset(subset)) for subset in SUBSETS)
    return pd.DataFrame([statistics(log, TEMPORAL) for log in logs], _INDEX)


def ends_table(split: StageSurvey) -> pd.DataFrame:
    """Return the times of each subset's first and last events."""

    def row(subset: Extent) -> list[object]:
        if subset.ends is None or not split.log.timed:
            return [pd.NaT] * 2
        return list(to_datetimes(np.array(subset.ends), split.ticks_per_second))

    return pd.DataFrame([row(each) for each in contents(split).extents], _INDEX, ["first", "last"])


def as_shares(split: StageSurvey, table: pd.DataFrame) -> pd.DataFrame:
    """Divide each column by the reference's statistic, giving NaN where that is 0 or unknown."""
    whole = pd.Series(split.reference.fact(statistics, tuple(table.columns)))
    known = (whole != 0) & ("reference" not in split.unmet)
    return table / whole.where(known)


def overlaps(split: StageSurvey) -> pd.DataFrame:
    """Return the share of each subset's time range (rows) that lies in another's (columns)."""
    spans = contents(split).extents
    shares = [[overlap_share(subset, other) for other in spans] for subset in spans]
    table = pd.DataFrame(shares, _INDEX, list(SUBSETS))
    return table if split.log.timed else table * np.nan
