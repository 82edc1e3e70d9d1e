"""How much data is there, and how evenly is it spread?"""

import numpy as np

from ...arrays import Ints
from ...log.events import Events
from ...shards.summaries import PerCode
from ...shards.tally import Tally
from ...units import ratio
from ..metric import Limits, Metric, Question
from ..survey import LogSurvey


def _lengths(shard: Events) -> Tally:
    return Tally.of(shard.lengths)


def sequence_lengths(log: LogSurvey) -> Tally:
    return log.summary(_lengths)


def _item_times(shard: Events) -> tuple[PerCode, PerCode]:
    by_item = shard.item_codes, shard.item.astype(np.intp), shard.time
    return PerCode.of(np.minimum, *by_item), PerCode.of(np.maximum, *by_item)


def item_times(log: LogSurvey) -> tuple[Ints, Ints]:
    """By item code, the first and the last tick; the wrong way round for an absent item."""
    first, last = log.summary(_item_times)
    return first.values, last.values


def _item_popularity(log: LogSurvey) -> Tally:
    counts = log.log.item_counts
    return Tally.of(counts[counts > 0])


def item_popularity(log: LogSurvey) -> Tally:
    return log.fact(_item_popularity)


def user_count(log: LogSurvey) -> int:
    return sequence_lengths(log).total


def event_count(log: LogSurvey) -> int:
    return len(log.log)


SIZE = Question[LogSurvey](
    "Size",
    (
        Metric(
            "interactions",
            "Events",
            "count",
            "The number of rows.",
            event_count,
            Limits(50_000, 10_000, "under"),
            says="The log is small: its event count is {}.",
            advice="Expect noisy scores. Report intervals over seeds, and add a larger dataset.",
            detail="timeline",
        ),
        Metric("users", "Users", "count", "Distinct users.", user_count, detail="sequence_length"),
        Metric(
            "items",
            "Items",
            "count",
            "Distinct items.",
            lambda log: item_popularity(log).total,
            detail="item_popularity",
        ),
        Metric(
            "density",
            "Density",
            "share",
            "Events divided by users × items.",
            lambda log: ratio(event_count(log), user_count(log) * item_popularity(log).total),
            detail="sequence_length",
        ),
        Metric(
            "sequence_length_mean",
            "Mean sequence length",
            "number",
            "Mean events per user.",
            lambda log: sequence_lengths(log).mean(),
            Limits(10, 4, "under"),
            says="Histories are short: their mean length is {}.",
            advice="A sequential model has little context here. Include a non-sequential baseline.",
            detail="sequence_length",
        ),
        Metric(
            "sequence_length_median",
            "Median sequence length",
            "number",
            "Median events per user.",
            lambda log: sequence_lengths(log).median(),
            detail="sequence_length",
        ),
        Metric(
            "item_popularity_mean",
            "Mean item popularity",
            "number",
            "Mean events per item.",
            lambda log: item_popularity(log).mean(),
            detail="item_popularity",
        ),
        Metric(
            "item_popularity_median",
            "Median item popularity",
            "number",
            "Median events per item.",
            lambda log: item_popularity(log).median(),
            detail="item_popularity",
        ),
        Metric(
            "user_gini",
            "User Gini",
            "number",
            "Inequality of events per user: 0 if all have as many, near 1 if one has them all.",
            lambda log: sequence_lengths(log).gini(),
            detail="sequence_length",
        ),
        Metric(
            "item_gini",
            "Item Gini",
            "number",
            "Inequality of events per item: 0 if all have as many, near 1 if one has them all.",
            lambda log: item_popularity(log).gini(),
            Limits(0.8, None),
            says="A few items take most events: the Gini coefficient of popularity is {}.",
            advice="Include a popularity baseline, and report coverage or long-tail accuracy.",
            detail="item_popularity",
        ),
    ),
)
