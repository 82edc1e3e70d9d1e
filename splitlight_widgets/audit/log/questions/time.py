"""How are events spaced in time?"""

import math
from dataclasses import dataclass

import numpy as np

from ....arrays import Ints, changes
from ....log.events import Events
from ....shards.durations import Durations, median_error
from ....shards.tally import Tally
from ....units import DAY, ratio
from ...metric import Limits, Metric, Question
from ...survey import LogSurvey
from ..mode_gaps import mode_gaps
from .size import item_times


@dataclass(frozen=True)
class DistinctPerUser:
    """This summary tallies how many distinct values, such as days, each history has.

    ``per_user`` tallies that number, and ``per_event`` that number divided by the history's length.
    """

    per_user: Tally
    per_event: Tally

    @classmethod
    def of(cls, shard: Events, counts: Ints) -> "DistinctPerUser":
        return cls(Tally.of(counts), Tally.of(counts / shard.lengths))


def days_per_user(shard: Events) -> Ints:
    """Count the distinct UTC dates of each history."""
    return shard.count(shard.first | changes(shard.periods(DAY)))


def distinct_days(shard: Events) -> DistinctPerUser:
    return DistinctPerUser.of(shard, days_per_user(shard))


def lifetime_per_user(shard: Events) -> Ints:
    """Return the ticks from each user's first event to the last."""
    return shard.time[shard.lasts] - shard.time[shard.starts]


def _user_lifetimes(shard: Events) -> Durations:
    return Durations.of(lifetime_per_user(shard), shard.ticks_per_second)


def _gaps(shard: Events) -> Durations:
    return Durations.of(shard.gaps, shard.ticks_per_second)


def _gaps_under_a_day(shard: Events) -> int:
    return int(np.count_nonzero(shard.gaps < DAY * shard.ticks_per_second))


def gaps(log: LogSurvey) -> Tally:
    """Tally the seconds between neighbouring events of a user."""
    return log.summary(_gaps).seconds


def user_lifetimes(log: LogSurvey) -> Tally:
    """Tally the seconds from each user's first event to the last."""
    return log.summary(_user_lifetimes).seconds


def _item_lifetimes(log: LogSurvey) -> Tally:
    first, last = item_times(log)
    return Durations.of((last - first)[first <= last], log.ticks_per_second).seconds


def item_lifetimes(log: LogSurvey) -> Tally:
    """Tally the seconds from each item's first event to the last."""
    return log.fact(_item_lifetimes)


def seconds_between(ends: tuple[int, int] | None, ticks_per_second: int) -> float:
    """Return the seconds from a first tick to a last one, or NaN if there are none."""
    return (ends[1] - ends[0]) / ticks_per_second if ends else math.nan


def timeframe(log: LogSurvey) -> float:
    """Return the log's last time minus its first, in seconds."""
    return seconds_between(log.log._ends, log.ticks_per_second)


def _single_day_share(log: LogSurvey) -> float:
    """Return the share of single-day users: users with events on one UTC date / all users."""
    days = log.summary(distinct_days).per_user
    return ratio(days.count(1), days.total)


TIME = Question[LogSurvey](
    "Time",
    (
        Metric(
            "timeframe",
            "Timeframe",
            "duration",
            "The last time minus the first.",
            timeframe,
            detail="timeline",
        ),
        Metric(
            "single_day_user_share",
            "Single-day users",
            "share",
            "Users whose events all fall on one UTC date.",
            _single_day_share,
            Limits(0.3, None),
            says="{} of users have all their events on a single day.",
            advice=(
                "Unless these are sessions, the order may be that of entry and not of "
                "consumption. Avoid claims about evolving taste."
            ),
            detail="user_lifetime",
            rows="of_single_day_user",
        ),
        Metric(
            "gap_mean",
            "Mean gap",
            "duration",
            "Mean time between neighbouring events of a user.",
            lambda log: gaps(log).mean(),
            detail="gaps",
        ),
        Metric(
            "gap_median",
            "Median gap",
            "duration",
            "Median time between neighbouring events of a user.",
            lambda log: gaps(log).median(),
            detail="gaps",
            error=lambda log: median_error(gaps(log)),
        ),
        Metric(
            "zero_day_gap_share",
            "Gaps under a day",
            "share",
            "Gaps shorter than 24 hours, of all gaps.",
            lambda log: ratio(log.summary(_gaps_under_a_day), gaps(log).total),
            detail="gaps",
        ),
        Metric(
            "unique_day_ratio",
            "Distinct days per event",
            "number",
            "A user's distinct UTC dates divided by their events, averaged over users.",
            lambda log: log.summary(distinct_days).per_event.mean(),
            detail="user_lifetime",
        ),
        Metric(
            "user_lifetime_mean",
            "Mean user lifetime",
            "duration",
            "Mean time from a user's first event to the last.",
            lambda log: user_lifetimes(log).mean(),
            detail="user_lifetime",
        ),
        Metric(
            "user_lifetime_median",
            "Median user lifetime",
            "duration",
            "Median time from a user's first event to the last.",
            lambda log: user_lifetimes(log).median(),
            detail="user_lifetime",
            error=lambda log: median_error(user_lifetimes(log)),
        ),
        Metric(
            "item_lifetime_mean",
            "Mean item lifetime",
            "duration",
            "Mean time from an item's first event to the last.",
            lambda log: item_lifetimes(log).mean(),
            detail="item_lifetime",
        ),
        Metric(
            "item_lifetime_median",
            "Median item lifetime",
            "duration",
            "Median time from an item's first event to the last.",
            lambda log: item_lifetimes(log).median(),
            detail="item_lifetime",
        ),
        Metric(
            "mean_mode_gap",
            "Mean mode gap",
            "duration",
            "Each user's commonest gap (the smallest in a draw), averaged over users.",
            lambda log: log.fact(mode_gaps, False)[0],
            detail="gaps",
        ),
        Metric(
            "mode_mode_gap",
            "Mode of mode gaps",
            "duration",
            "The gap that is commonest for the most users.",
            lambda log: log.fact(mode_gaps, False)[1],
            detail="gaps",
        ),
        Metric(
            "mean_mode_gap_days",
            "Mean mode gap, whole days",
            "days",
            "The mean mode gap, with each gap first floored to whole days.",
            lambda log: log.fact(mode_gaps, True)[0],
            detail="gaps",
        ),
        Metric(
            "mode_mode_gap_days",
            "Mode of mode gaps, whole days",
            "days",
            "The mode of mode gaps, with each gap first floored to whole days.",
            lambda log: log.fact(mode_gaps, True)[1],
            detail="gaps",
        ),
    ),
).needing("clock")
