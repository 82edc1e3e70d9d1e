"""This module lines a log up with an earlier one: what is new in it, and what it says again."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ...errors import DataError
from ...log.interactions import Interactions
from ...log.ticks import NANOS
from ...splits.fingerprint import log_fingerprint
from ...units import DAY, counted, instant
from ..log.questions.clock import time_resolution
from ..log.questions.repeats import duplicate_count
from ..survey import LogSurvey
from . import measures
from .earlier import Earlier, Totals
from .record import DIGESTS, Record, day_of, last_tick, record_of, span_of, whole_record
from .schedule import Habits, expected_end, longest_silence
from .variation import WEEK, Judgement, Measure, Period, judge, periods_before

_LATE_DAYS = 2  # Events that are added to this many of the earlier log's last days came late.
_LONGEST_EXTRACT = 31
# What these filters drop depends on a user's or an item's later events.
_FILTERS_OF_THE_WHOLE = ("min_user", "min_item", "max_user", "sample_users", "renumber_items")


def date(day: int) -> str:
    """Write the number of a day as a date."""
    return instant(day * DAY)


def totals_of(log: LogSurvey) -> Totals:
    """Count a log's events, duplicates and dropped rows, and find its clock's step."""
    is_timed = log.log.timed
    return Totals(
        len(log.log),
        duplicate_count(log) if is_timed else 0,
        sum(log.log._steps[0].dropped.values()),
        log.fact(time_resolution) if is_timed else np.nan,
    )


@dataclass(frozen=True)
class EarlyEnd:
    """The log ends on the day ``last``, but should reach ``expected``, for the given ``reason``."""

    last: int
    expected: int
    reason: str


class Update(LogSurvey):
    """This survey of a log also knows the earlier log, and so which of its events are new.

    Those are the events after the earlier log's last one. ``until`` is the day on which the user
    expects the last of them.
    """

    def __init__(self, log: Interactions, earlier: Earlier, until: int | None) -> None:
        super().__init__(log)
        if until is not None:
            log._require_clock("until=", "Leave it out.")
        self.earlier, self.until = earlier, until

    @property
    def whole(self) -> Record | None:
        """Return the record of this log alone, or ``None`` if it has no clock."""
        return self.fact(whole_record)

    @cached_property
    def boundary(self) -> int | None:
        """Return the earlier log's last time in nanoseconds, if both logs have a known one."""
        span = span_of(self)
        if span is None:
            return None
        if self.earlier.span is None:
            return self._end_of_same_events()
        if span[1] < self.earlier.span[0]:
            raise DataError(
                f"{self.log.name} ends before {self.earlier.name} begins. Audit the later log, and "
                "pass the earlier one as against=."
            )
        return self.earlier.span[1]

    def _end_of_same_events(self) -> int | None:
        """Find where a report without dates ended, if its fingerprint fits this log's beginning."""
        count = self.earlier.totals.events
        if not self.earlier.fingerprint or not 0 < count <= len(self.log):
            return None
        (tick,) = self.log._times.at([count - 1])
        beginning = replace(self.log, _shards=self.shards.view(lambda s: s[s.time <= tick]))
        is_same = log_fingerprint(beginning) == self.earlier.fingerprint
        return int(tick) * (NANOS // self.ticks_per_second) if is_same else None

    @property
    def overlaps(self) -> bool:
        """Tell whether this log holds some of the earlier log's period."""
        return bool(self.whole and self.boundary is not None and self.whole.first <= self.boundary)

    @property
    def accumulates(self) -> bool:
        """Tell whether this log goes back as far as the earlier one."""
        if not self.overlaps or self.whole is None:
            return False
        return not self.earlier.span or day_of(self.whole.first) <= day_of(self.earlier.span[0])

    @property
    def is_extract(self) -> bool:
        """Tell whether the log lacks the earlier one's beginning. Without dates, size decides."""
        if self.boundary is None:
            return len(self.log) < self.earlier.totals.events
        return not self.accumulates

    @cached_property
    def past(self) -> Record | None:
        """Return the earlier record. For a report without one, this log's own past stands in."""
        if self.boundary is None or self.whole is None:
            return None
        if self.earlier.record or not self.accumulates:
            return self.earlier.record
        own = record_of(self, self.whole.first, self.boundary)
        undated = self.earlier.totals.dropped - int(own.days["dropped"].sum())
        return replace(own, undated=max(0, undated))

    @cached_property
    def new(self) -> Record | None:
        """Return the record of the new events, or ``None`` if there are none."""
        whole, boundary = self.whole, self.boundary
        if whole is None or boundary is None or whole.last <= boundary:
            return None
        if not self.overlaps:
            return whole
        new = record_of(self, boundary + 1, whole.last)
        # Rows as read are known by the day only, so those of the last earlier day stay with it.
        days = new.days.copy()
        days.loc[: day_of(boundary), ["read", "dropped"]] = 0
        undated = new.undated - (self.past.undated if self.past else 0)
        return replace(new, days=days, undated=max(0, undated))

    @property
    def new_events(self) -> float:
        """Return the number of new events, which is NaN if the earlier log's end is unknown."""
        if self.boundary is None:
            return np.nan
        return self.new.rows if self.new else 0

    @property
    def last_old_tick(self) -> int:
        """Return the tick after which events are new. It is only defined with a boundary."""
        assert self.boundary is not None
        return last_tick(self.boundary, self.log)

    @cached_property
    def new_days(self) -> range:
        """Return the days after the earlier log's last one, up to this log's last one."""
        if self.new is None or self.boundary is None:
            return range(0)
        return range(day_of(self.boundary) + 1, day_of(self.new.last) + 1)

    @cached_property
    def period(self) -> Period | None:
        """Return the new period, if there is a past to judge it by."""
        if self.new is None or self.past is None:
            return None
        start, stop = self.new_days.start, self.new_days.stop
        if day_of(self.new.first) > start + WEEK:  # This extract does not follow the earlier one.
            start = day_of(self.new.first)
        return Period(self.new, min(start, stop - 1), stop, self.past)

    @cached_property
    def type_measures(self) -> dict[str, Measure]:
        """Return a measure for each event type of either log, if the earlier one has types."""
        if self.new is None or self.past is None or self.past.types.columns.empty:
            return {}
        return measures.of_types(dict.fromkeys([*self.past.types, *self.new.types]))

    @cached_property
    def judgements(self) -> dict[Measure, Judgement]:
        """Judge every measure that has a value in the new period and before it."""
        period = self.period
        if period is None:
            return {}
        earlier = periods_before(period.past, period.start, period.length)
        wanted = [measures.VOLUME] if self.new_days else []  # Hours are no measure of a day.
        wanted += [measures.KNOWN_USERS, measures.KNOWN_ITEMS]
        wanted += [measures.DUPLICATES, measures.DROPPED, *measures.ON_STEP.values()]
        wanted += [*self.type_measures.values(), measures.LEADERS_KEPT, measures.TOP_ITEM]
        judged = (judge(measure, period, earlier) for measure in wanted)
        return {each.measure: each for each in judged if each}

    def unusual(self, measure: Measure) -> Judgement | None:
        """Return the measure's judgement if its new value lies outside the normal range."""
        found = self.judgements.get(measure)
        return found if found and found.is_unusual else None

    @cached_property
    def habits(self) -> Habits:
        """Return the silent days of the past, or without a past those of this log."""
        record = self.past or self.whole
        assert record is not None
        return Habits(record.days["events"])

    @cached_property
    def early_end(self) -> EarlyEnd | None:
        """Return where the log should have ended, if days are missing at its end."""
        if self.whole is None:
            return None
        last = day_of(self.whole.last)
        if self.until is not None:
            is_early = not self.habits.is_quiet(range(last + 1, self.until + 1))
            return (
                EarlyEnd(last, self.until, "that is the end that was given") if is_early else None
            )
        if not self.new_days:
            return None
        found = expected_end(self.new_days.start - 1, last, self._added_before, self.habits)
        if found and self.habits.is_missing(range(last + 1, found[0] + 1)):
            return EarlyEnd(last, *found)
        return None

    @property
    def _added_before(self) -> int | None:
        """Return the days that the earlier log had added. An extract had added all of its own."""
        record = self.earlier.record
        if record is None or record.added_days is not None:
            return record.added_days if record else None
        return len(record.days) if WEEK <= len(record.days) <= _LONGEST_EXTRACT else None

    @cached_property
    def gap(self) -> range:
        """Return the longest run of new days without events, if it is unusual for this log."""
        if self.new is None or self.past is None:
            return range(0)
        silence = longest_silence(self.new.days["events"].reindex(self.new_days, fill_value=0))
        return silence if self.habits.is_gap(silence) else range(0)

    @property
    def filters_the_past(self) -> bool:
        """Tell whether the log's own filters change its past as it grows."""
        steps = self.log._steps[1:]
        return any(name in each.step.arguments for each in steps for name in _FILTERS_OF_THE_WHOLE)

    @cached_property
    def changed_days(self) -> pd.DataFrame:
        """Return the earlier days whose events differ now, with their rows ``before`` and ``now``.

        Fewer duplicates are no change, and neither are events that came late.
        """
        record, whole = self.earlier.record, self.whole
        if record is None or whole is None or not self.overlaps or self.filters_the_past:
            return pd.DataFrame({"before": [], "now": []}, dtype=np.int64)
        # A log that begins later than the earlier one may have cut its first day.
        first = day_of(max(record.first, whole.first)) + (not self.accumulates)
        before = record.days.loc[first:]
        now = whole.days.reindex(before.index, fill_value=0)
        if self.new:
            now -= self.new.days.reindex(before.index, fill_value=0)
        differs = (now["digest"] - before["digest"]) % DIGESTS != 0
        differs |= now["duplicates"] > before["duplicates"]
        has_grown = now["events"] > before["events"]
        differs &= ~(has_grown & (before.index > day_of(record.last) - _LATE_DAYS))
        if whole.first < record.first:  # Here it is the earlier log that may have cut the day.
            differs &= ~(has_grown & (before.index == first))
        rows = {"before": before, "now": now}
        return pd.DataFrame({k: v["events"] + v["duplicates"] for k, v in rows.items()})[differs]

    @cached_property
    def carried(self) -> Record | None:
        """Return the record for the next comparison, which keeps the past that an extract lacks."""
        if self.whole is None:
            return None
        record = self.earlier.record
        added = len(self.new_days) or (record.added_days if record else None)
        joined = record.followed_by(self.whole) if record else self.whole
        return replace(joined, added_days=added)

    def summary_line(self) -> str:
        """Say what was compared with the earlier log, and what could not be."""
        name = self.earlier.name
        if self.boundary is None:
            why = "this log has no clock" if self.whole is None else f"{name} gives no dates"
            return f"Only totals and findings are compared with {name}, since {why}."
        since = instant(self.boundary // NANOS)
        if self.new is None or self.whole is None:
            return f"No event is later than those of {name}, which ends at {since}."
        rows = self.new.rows
        said = (
            f"Compared with {name}, which ends at {since}, this log adds {counted(rows, 'event')}."
        )
        if self.past is None:
            return f"{said} That report has no daily record, so only totals and findings count."
        if self.overlaps and self.filters_the_past:
            return f"{said} Its past is not compared, since its filters change that as it grows."
        if self.overlaps and not self.accumulates:
            return f"{said} It leaves out the days before {date(day_of(self.whole.first))}."
        return said
