"""This module decides which of an audit's usual findings are new or worse than before."""

import math
from typing import NamedTuple

from ..metric import STATUSES, Limits, Status

# A metric that only drifts across a limit is not worse. One that keeps its status is, once its
# value has doubled or halved. An extract stands alone, so its values move further by chance.
DRIFT, FAR_WORSE = 1.1, 2
# These depend on how long a stretch the log covers, so an extract differs in them by its nature.
OF_THE_EXTENT = frozenset(
    {
        "interactions",
        "sequence_length_mean",
        "single_day_user_share",
        "repeat_rate",
        "item_gini",
        "dominant_user",
        "timeline_burst",
        "tied_last_share",
        "tie_order",
        "id_order",
    }
)
# The comparison of periods judges these by the log's own variation, wherever it can be made.
OF_THE_PERIODS = frozenset({"duplicate_rows", "timeline_hole", "timeline_burst", "coarse_clock"})


class Grade(NamedTuple):
    """A grade is the status of a metric or check, with the metric's value or else NaN."""

    status: Status
    value: float


def is_worse(now: Grade, before: Grade, limits: Limits | None, drift: float) -> bool:
    """Tell whether a finding is worse than it was.

    A metric whose status has risen must also have moved by more than the factor ``drift``.
    """
    has_risen = STATUSES.index(now.status) > STATUSES.index(before.status)
    if limits is None or math.isnan(now.value) or math.isnan(before.value):
        return has_risen
    more, less = (now.value, before.value) if limits.bad == "over" else (before.value, now.value)
    if has_risen:
        return more >= drift * less
    return now.status == before.status and more > FAR_WORSE * less
