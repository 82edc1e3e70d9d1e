"""How much data is there, and how evenly is it spread?"""

import math

import numpy as np
import pandas as pd

from ....arrays import Ints
from ....log.events import Events
from ....shards.summaries import PerCode
from ....shards.tally import Tally
from ....units import counted, listed, ratio, show
from ...metric import Check, Limits, Metric, Question, Status
from ...survey import LogSurvey

_LEAST_USERS, _LEAST_EVENTS = 10, 50
# A dominant user reaches both numbers of one pair: a share of all events, and a multiple of the
# 99th percentile of the other users' sequence lengths.
_DOMINANT = ((0.05, 5), (0.01, 50))
_OVERWHELMING = 0.2
_ROUNDED = r"-?\d([.,]\d{1,5})?E\+\d\d"


def _lengths(shard: Events) -> Tally:
    return Tally.of(shard.lengths)


def sequence_lengths(log: LogSurvey) -> Tally:
    """Tally the number of events per user."""
    return log.summary(_lengths)


def _item_times(shard: Events) -> tuple[PerCode, PerCode]:
    by_item = shard.item_codes, shard.item.astype(np.intp), shard.time
    return PerCode.of(np.minimum, *by_item), PerCode.of(np.maximum, *by_item)


def item_times(log: LogSurvey) -> tuple[Ints, Ints]:
    """Return, by item code, the first and the last tick of each item.

    For an item without events, the first is greater than the last.
    """
    first, last = log.summary(_item_times)
    return first.values, last.values


def _item_popularity(log: LogSurvey) -> Tally:
    counts = log.log._item_counts
    return Tally.of(counts[counts > 0])


def item_popularity(log: LogSurvey) -> Tally:
    """Tally the number of events per item, leaving out items that have none."""
    return log.fact(_item_popularity)


def user_count(log: LogSurvey) -> int:
    return sequence_lengths(log).total


def event_count(log: LogSurvey) -> int:
    return len(log.log)


def _check_dominant_user(log: LogSurvey) -> tuple[Status, str] | None:
    """Report a user with far more events than all others, such as a crawler."""
    lengths = sequence_lengths(log)
    longest = int(lengths.values.max(initial=0))
    if lengths.total < _LEAST_USERS or longest < _LEAST_EVENTS:
        return None
    others = Tally(lengths.values, lengths.counts - (lengths.values == longest))
    usual = float(others.where(others.counts > 0).quantiles([0.99])[0])
    share = longest / event_count(log)
    if not any(share >= least and longest >= times * usual for least, times in _DOMINANT):
        return None
    return "warning" if share > _OVERWHELMING else "attention", (
        f"One user has {show(share, 'share')} of the events: {longest:,}, where 99% of the others "
        f"have at most {math.ceil(usual):,}."
    )


def _check_rounded_ids(log: LogSurvey) -> tuple[Status, str] | None:
    """Warn of user or item ids that a spreadsheet has rounded to scientific notation."""

    def rounded(ids: pd.Index) -> int:
        return 0 if ids.dtype.kind in "iuf" else int(ids.str.fullmatch(_ROUNDED).sum())

    counts = {
        "user": log.run(lambda shard: rounded(shard.owner_ids)),
        "item": rounded(log.log._item_ids[log.log._item_counts > 0]),
    }
    if not (found := [counted(count, f"{kind} id") for kind, count in counts.items() if count]):
        return None
    return "warning", (
        f"A spreadsheet seems to have rounded {listed(found)} to the likes of 1.23457E+15, so "
        "different ones have become one."
    )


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
            says="The log is small, with {} events.",
            advice=(
                "Scores on it will be noisy. Report intervals over seeds, and add a larger dataset."
            ),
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
            advice=(
                "Recommending those alone can score well. Include a popularity baseline, and "
                "report coverage or long-tail accuracy."
            ),
            detail="item_popularity",
        ),
    ),
    (
        Check(
            "rounded_ids",
            "Rounded ids",
            "Ids are written as a spreadsheet writes long numbers, such as 1.23457E+15.",
            _check_rounded_ids,
            "The lost digits cannot be restored. Export the log again with the ids as text.",
        ),
        Check(
            "dominant_user",
            "Dominant user",
            "One user has 5% of the events and 5 times the others' 99th percentile, or 1% and 50 "
            "times.",
            _check_dominant_user,
            "It may be a crawler, a test account or a placeholder for unknown users. Drop it "
            "(preprocess(max_user=...)).",
            detail="sequence_length",
            rows="of_longest",
        ),
    ),
)
