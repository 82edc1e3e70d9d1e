"""This module audits one log."""

import math
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..errors import DataError, require_choice
from ..log.events import Events, stacked
from ..log.interactions import Interactions, require_events
from ..log.ledger import by_step
from ..log.listing import Listing
from ..log.ticks import to_datetimes
from ..reading.read import LogLike, as_log
from ..reading.times.date_arguments import DateLike, to_timestamp
from ..shards.tally import Tally
from ..units import DAY, Unit
from .all_questions import LOG_QUESTIONS
from .change.earlier import Earlier, from_document, from_file, is_report
from .change.questions import CHANGE
from .change.record import Record, whole_record
from .change.rows import behind_change, newly_dropped
from .change.update import Update, totals_of
from .change.worse import DRIFT, FAR_WORSE, OF_THE_EXTENT, OF_THE_PERIODS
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
from .metric import Finding, Limits, Question
from .remedies import find_remedy
from .remedy import Remedy
from .result import Result
from .survey import LogSurvey
from .thresholds import Thresholds, resolve_limits
from .waiving import Accept, resolve_accepted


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

    def __init__(
        self,
        log: Interactions,
        limits: Mapping[str, Limits | None],
        accept: frozenset[str] = frozenset(),
        earlier: Earlier | None = None,
        until: int | None = None,
    ) -> None:
        self._update = Update(log, earlier, until) if earlier else None
        questions: tuple[Question[Any], ...] = LOG_QUESTIONS
        if earlier:
            questions = (CHANGE, *questions)
        survey = self._update or LogSurvey(log)
        super().__init__(f"Profile of {log.name}", survey, questions, limits, accept)
        self.log = log

    @cached_property
    def new_findings(self) -> tuple[Finding, ...]:
        """Return the findings that are new or worse than in ``against``. Without it, all are."""
        update = self._update
        if update is None:
            return self.findings
        passed_over = OF_THE_PERIODS if update.period else frozenset()
        if update.is_extract:
            passed_over |= {name for name in OF_THE_EXTENT if not self._has_own_limits(name)}
        drift = FAR_WORSE if update.is_extract else DRIFT
        worse = {each.name for each in self._worse_than(update.earlier.grades, drift)} - passed_over
        worse |= {entry.name for entry in CHANGE.entries}
        return tuple(finding for finding in self.findings if finding.name in worse)

    @property
    def changes(self) -> pd.DataFrame:
        """Return each measure's ``new`` value, its value ``before``, and its normal range.

        The range runs from ``low`` to ``high``. Without ``against`` the table is empty.
        """
        judged = self._update.judgements.values() if self._update else ()
        rows = [
            (j.measure.label, j.measure.unit, j.value, j.before, j.low, j.high, j.is_unusual)
            for j in judged
        ]
        columns = ["measure", "unit", "new", "before", "low", "high", "unusual"]
        return pd.DataFrame(rows, columns=columns).set_index("measure")

    @property
    def _record(self) -> Record | None:
        """Return what a later log is compared with, or ``None`` if this one has no clock."""
        return self._update.carried if self._update else self._survey.fact(whole_record)

    def _as_earlier(self) -> Earlier:
        """Return what a stored report would tell a later audit about this log."""
        record = self._record
        span = (record.first, record.last) if record else None
        return Earlier(self.log.name, self._grades(), totals_of(self._survey), record, span)

    def _caveats(self) -> list[str]:
        compared = [self._update.summary_line()] if self._update else []
        return [*compared, *super()._caveats()]

    @cached_property
    def published(self) -> str | None:
        """Say which published dataset has these counts, or how they differ from the nearest.

        The result is ``None`` if the log resembles no published dataset.
        """
        return compare_with_published(self.log)

    def _summary_lines(self) -> list[str]:
        return [*filter(None, [self.published]), *super()._summary_lines()]

    def _find_remedy(self, finding: Finding) -> Remedy | None:
        update = self._update
        compared = (update.earlier, update.until) if update else (None, None)
        return find_remedy(
            self, finding, lambda log: Profile(log, self._limits, self._accept, *compared)
        )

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

        If it is about the log as a whole, all events are returned. For ``more_dropped_rows`` they
        are the rows that reading dropped.
        """
        dropped = self._dropped_behind(finding)
        if dropped is not None:
            return by_step([(self.log._steps[0], dropped)])
        return self._listing(finding).to_pandas()

    def _dropped_behind(self, finding: str) -> pd.DataFrame | None:
        """Return the dropped rows that a finding is about, if it is about any that are held."""
        is_about_them = finding == "more_dropped_rows"
        return newly_dropped(self._update) if self._update and is_about_them else None

    def _listing(self, finding: str) -> Listing:
        """Return the events behind a finding or metric as a listing, without loading them all."""
        require_choice("finding", finding, self._entries)
        entry = self._entries[finding]
        if self._update and entry in CHANGE.entries:
            return self._update.fact(behind_change, entry.rows)
        return self._survey.fact(behind, entry.rows)


def profile(
    log: LogLike,
    *,
    thresholds: Thresholds | None = None,
    against: Any = None,
    until: DateLike | None = None,
    accept: Accept = None,
) -> Profile:
    """Audit a log.

    Args:
        thresholds: Limits to grade by instead of the defaults: a mapping such as
            ``{"collision_rate": (0.05, 0.3)}``, or the path of a TOML or JSON file.
        against: Compare with an earlier state of the log: the path of its JSON report, a report,
            a profile or a log. ``new_findings`` then holds what is new or worse.
        until: With ``against``, the last day on which the log should have events. By default it
            is inferred from how the earlier log ended.
        accept: Names of findings or causes to waive. They move from ``findings`` to ``waived``.

    >>> found = sl.profile(sl.sample())
    >>> round(found.metrics["collision_rate"], 2), found.findings[0].name
    (0.23, 'collision_rate')
    """
    limits, accepted, own = resolve_limits(thresholds), resolve_accepted(accept), as_log(log)
    earlier = resolve_earlier(against, own.name, limits)
    return Profile(own, limits, accepted, earlier, resolve_until(until, against))


def resolve_earlier(
    against: Any, log_name: str, limits: Mapping[str, Limits | None]
) -> Earlier | None:
    """Return what ``against`` tells of the earlier log. A log is audited by the same limits."""
    if against is None or isinstance(against, Earlier):
        return against
    if isinstance(against, str | os.PathLike) and is_report(Path(against).expanduser()):
        return from_file(Path(against).expanduser(), log_name)
    if isinstance(against, Profile):
        return against._as_earlier()
    if hasattr(against, "_for_comparing"):  # This is a Report, which cannot be imported here.
        return from_document(against._for_comparing(), Path("the earlier report"), log_name)
    log = as_log(against, "against")
    require_events(log)
    return Profile(log, limits)._as_earlier()


def resolve_until(until: DateLike | None, against: Any) -> int | None:
    """Return the number of the UTC day that ``until`` names."""
    if until is None:
        return None
    if against is None:
        raise DataError("until= belongs to a comparison. Pass against= too, or leave it out.")
    return math.floor(to_timestamp(until, "until").timestamp() / DAY)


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
