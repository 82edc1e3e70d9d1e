"""This module audits one log."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..errors import require_choice
from ..log.events import Events, stacked
from ..log.interactions import Interactions
from ..log.listing import Listing
from ..log.ticks import to_datetimes
from ..reading.read import LogLike, as_log
from ..shards.tally import Tally
from ..units import Unit
from .all_questions import LOG_QUESTIONS
from .log.events_behind import behind
from .log.published import compare_with_published
from .log.questions.repeats import repeats_per_user
from .log.questions.size import item_popularity, item_times, sequence_lengths
from .log.questions.time import (
    days_per_user,
    gaps,
    item_lifetimes,
    lifetime_per_user,
    user_lifetimes,
)
from .metric import Finding, Limits
from .remedies import find_remedy
from .remedy import Remedy
from .result import Result
from .survey import LogSurvey
from .thresholds import Thresholds, resolve_limits


@dataclass(frozen=True)
class Distribution:
    """A distribution names a quantity of a log and says how to tally it.

    ``counts`` is the plural noun for what is tallied, such as "users".
    """

    label: str
    unit: Unit
    counts: str
    tally: Callable[[LogSurvey], Tally]

    def of(self, log: LogSurvey) -> Tally:
        """Return the log's tally, which is empty for durations if the log has no clock."""
        return (
            self.tally(log) if log.log.timed or self.unit != "duration" else Tally.of(np.zeros(0))
        )


DISTRIBUTIONS = {
    "sequence_length": Distribution("Sequence length", "count", "users", sequence_lengths),
    "item_popularity": Distribution("Item popularity", "count", "items", item_popularity),
    "gaps": Distribution("Gap between events", "duration", "gaps", gaps),
    "user_lifetime": Distribution("User lifetime", "duration", "users", user_lifetimes),
    "item_lifetime": Distribution("Item lifetime", "duration", "items", item_lifetimes),
}
_QUANTILES = {"min": 0, "5%": 0.05, "25%": 0.25, "50%": 0.5, "75%": 0.75, "95%": 0.95, "max": 1}


def describe(tally: Tally) -> dict[str, float]:
    """Return the mean and the quantiles of a tally, by their labels."""
    quantiles = tally.quantiles(list(_QUANTILES.values())).tolist()
    return {"mean": tally.mean(), **dict(zip(_QUANTILES, quantiles, strict=True))}


class Profile(Result[LogSurvey]):
    """A profile holds a log's metrics, findings and verdict, each computed on first use."""

    def __init__(self, log: Interactions, limits: Mapping[str, Limits | None]) -> None:
        super().__init__(f"Profile of {log.name}", LogSurvey(log), LOG_QUESTIONS, limits)
        self.log = log

    @cached_property
    def published(self) -> str | None:
        """Say which published dataset has these counts, or how they differ from the nearest.

        The result is ``None`` if the log resembles no published dataset.
        """
        return compare_with_published(self.log)

    def _summary_lines(self) -> list[str]:
        return [*filter(None, [self.published]), *super()._summary_lines()]

    def _find_remedy(self, finding: Finding) -> Remedy | None:
        return find_remedy(self, finding, lambda log: Profile(log, self._limits))

    @property
    def quantiles(self) -> pd.DataFrame:
        """Return the mean and quantiles of each distribution. Durations are in seconds."""
        rows = {name: describe(each.of(self._survey)) for name, each in DISTRIBUTIONS.items()}
        return pd.DataFrame.from_dict(rows, orient="index")

    @property
    def per_user(self) -> pd.DataFrame:
        """Return each user's counts and flags, indexed by user id."""
        table = stacked(self.log._shards.map(_user_table).gather()).set_index("user_id")
        if not self.log.timed:
            table[["days", "timestamps", "ties", "single_day", "tied_last"]] = np.nan
        return table if self.log._ordered else table.drop(columns="consecutive_repeats")

    @property
    def per_item(self) -> pd.DataFrame:
        """Return each item's number of events and its lifetime, indexed by item id."""
        counts, per_second = self.log._item_counts, self.log._ticks_per_second
        first, last = (ticks[counts > 0] for ticks in item_times(self._survey))
        columns = {
            "events": counts[counts > 0],
            "first": to_datetimes(first, per_second, self.log.timed),
            "last": to_datetimes(last, per_second, self.log.timed),
            "lifetime": (last - first) / per_second if self.log.timed else np.nan,
        }
        return pd.DataFrame(columns, index=self.log._item_ids[counts > 0].rename("item_id"))

    @property
    def per_row(self) -> pd.DataFrame:
        """Return the log's rows in history order, each with its gap and flags."""
        return self.rows("interactions")

    def rows(self, finding: str) -> pd.DataFrame:
        """Return the events behind the finding or metric of this name.

        If it is about the log as a whole, all events are returned.
        """
        return self._listing(finding).to_pandas()

    def _listing(self, finding: str) -> Listing:
        """Return the events behind a finding or metric as a listing, without loading them all."""
        require_choice("finding", finding, self._entries)
        return self._survey.fact(behind, self._entries[finding].rows)


def profile(log: LogLike, *, thresholds: Thresholds | None = None) -> Profile:
    """Audit a log.

    Args:
        thresholds: Limits to grade by instead of the defaults: a mapping such as
            ``{"collision_rate": (0.05, 0.3)}``, or the path of a TOML or JSON file.

    >>> found = sl.profile(sl.sample())
    >>> round(found.metrics["collision_rate"], 2), found.findings[0].name
    (0.23, 'collision_rate')
    """
    return Profile(as_log(log), resolve_limits(thresholds))


def _user_table(shard: Events) -> pd.DataFrame:
    """Return the rows of ``Profile.per_user`` for the users of one shard."""
    ties, days = shard.count(shard.tied), days_per_user(shard)
    return pd.DataFrame(
        {
            "user_id": shard.owner_ids,
            "events": shard.lengths,
            "first": shard.datetimes(shard.time[shard.starts]),
            "last": shard.datetimes(shard.time[shard.lasts]),
            "lifetime": shard.seconds(lifetime_per_user(shard)),
            "days": days,
            "timestamps": shard.lengths - ties,
            "ties": ties,
            "repeats": repeats_per_user(shard),
            "consecutive_repeats": shard.count(shard.consecutive_repeat),
            "single_day": days == 1,
            "tied_last": shard.tied[shard.lasts],
        }
    )
