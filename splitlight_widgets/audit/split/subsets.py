"""What does each of the five subsets hold?"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ...log.ticks import to_datetimes
from ...splits.assignment import SUBSETS
from ..log.size import SIZE
from ..log.time import TIME
from ..result import Metrics
from ..survey import LogSurvey
from .leakage import overlap_share
from .stage import StageSurvey

_DECLARED = {metric.name: metric for metric in (*SIZE.metrics, *TIME.metrics)}
CORE = ("interactions", "users", "items", "density", "sequence_length_mean", "item_popularity_mean")
TEMPORAL = ("timeframe", "gap_mean", "gap_median", "user_lifetime_mean", "item_lifetime_mean")


def statistics(log: LogSurvey) -> dict[str, float]:
    metrics = Metrics(_DECLARED, log)
    return {name: metrics[name] for name in (*CORE, *TEMPORAL)}


def subset_table(split: StageSurvey) -> pd.DataFrame:
    rows: dict[str, Mapping[str, object]] = {}
    for subset in SUBSETS:
        log = LogSurvey(split.assignment.subset(subset))
        ends = log.log.ends if log.log.timed else None
        first, last = to_datetimes(np.array(ends), log.ticks_per_second) if ends else [pd.NaT] * 2
        rows[subset] = {**statistics(log), "first": first, "last": last}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("subset")


def subset_shares(split: StageSurvey) -> pd.DataFrame:
    whole = pd.Series(split.reference.fact(statistics))
    known = (whole != 0) & ("reference" not in split.unmet)
    return split.fact(subset_table)[whole.index] / whole.where(known)


def overlaps(split: StageSurvey) -> pd.DataFrame:
    spans = [split.subset(subset) for subset in SUBSETS]
    shares = [[overlap_share(subset, other) for other in spans] for subset in spans]
    table = pd.DataFrame(shares, index=pd.Index(SUBSETS, name="subset"), columns=list(SUBSETS))
    return table if split.log.timed else table * np.nan
