"""What has changed since the earlier log?"""

import math

from ...units import counted, listed, ratio, show
from ..metric import Check, Metric, Question, Status
from . import measures
from .earlier import Totals
from .record import item_hashes
from .update import Update, date, totals_of
from .variation import Judgement, Measure

Raised = tuple[Status, str] | None

_LEAST_TOTAL_RISE = 0.5  # Totals show no variation, so they have a wide limit on the same scale.
_MUCH_OF_THE_PAST = 0.01


def _against(found: Judgement) -> str:
    """Say what the value was before, and which limit it has passed."""
    unit = found.measure.unit
    side, limit = ("least", found.low) if found.value < found.low else ("most", found.high)
    before, limit = (round(each, 9 if unit == "share" else 1) for each in (found.before, limit))
    return f"against {show(before, unit)} before (normal is at {side} {show(limit, unit)})"


def _share(found: Judgement) -> str:
    return show(found.value, "share")


def _added_totals(log: Update) -> Totals:
    """Return the totals of what the log adds, which for an extract are its own."""
    now, before = totals_of(log), log.earlier.totals
    if not log.accumulates or now.events < before.events:
        return now
    return Totals(
        now.events - before.events,
        max(0, now.duplicates - before.duplicates),
        max(0, now.dropped - before.dropped),
        now.resolution,
    )


def _has_jumped(measure: Measure, now: float, before: float) -> bool:
    """Tell whether a share of the totals has risen far. An undefined one has not."""
    return measure.scaled(min(now, 1)) - measure.scaled(before) > _LEAST_TOTAL_RISE


def _check_dropped(log: Update) -> Raised:
    found = log.unusual(measures.DROPPED)
    reasons = listed([why for why, rows in log.log._steps[0].dropped.items() if rows])
    if found and log.period:
        rows = counted(round(measures.dropped_rows(log.period)), "new row")
        return "warning", (
            f"Reading dropped {rows} ({reasons}): {_share(found)} of all new rows, "
            f"{_against(found)}."
        )
    if measures.DROPPED in log.judgements:
        return None
    added = _added_totals(log)
    now, before = (ratio(t.dropped, t.dropped + t.events) for t in (added, log.earlier.totals))
    if not _has_jumped(measures.DROPPED, now, before):
        return None
    return "warning", (
        f"Reading dropped {counted(added.dropped, 'row')} ({reasons}): {show(now, 'share')} of "
        f"those and the new events, against {show(before, 'share')} before."
    )


def _check_duplicates(log: Update) -> Raised:
    if found := log.unusual(measures.DUPLICATES):
        return (
            "warning",
            f"{_share(found)} of the new rows are duplicates, {_against(found)}.",
        )
    if log.period:
        return None
    now, before = (ratio(t.duplicates, t.events) for t in (_added_totals(log), log.earlier.totals))
    if not _has_jumped(measures.DUPLICATES, now, before):
        return None
    shares = show(min(now, 1), "share"), show(before, "share")
    return (
        "warning",
        f"{shares[0]} of the rows are duplicates, against {shares[1]} before.",
    )


def _check_end(log: Update) -> Raised:
    if not (end := log.early_end):
        return None
    return "warning", (
        f"The log stops on {date(end.last)}, {counted(end.expected - end.last, 'day')} before "
        f"{date(end.expected)} ({end.reason})."
    )


def _check_gap(log: Update) -> Raised:
    if not log.gap:
        return None
    return "warning", (
        f"Nothing was recorded for {len(log.gap):,} days from {date(log.gap.start)}, far longer "
        "than this log's earlier pauses."
    )


def _check_volume(log: Update) -> Raised:
    if not (found := log.unusual(measures.VOLUME)):
        return None
    has_fallen = found.value < found.low
    verb = "fell" if has_fallen else "rose"
    return "warning" if has_fallen else "attention", (
        f"The volume {verb} to {show(round(found.value, 1), 'number')} distinct events a day, "
        f"{_against(found)}."
    )


def _check_known(log: Update, measure: Measure, kind: str) -> Raised:
    if not (found := log.unusual(measure)):
        return None
    return "warning", (
        f"{_share(found)} of the new period's {kind}s are known from earlier, {_against(found)}."
    )


def _check_clock(log: Update) -> Raised:
    for step, measure in reversed(measures.ON_STEP.items()):
        if found := log.unusual(measure):
            is_coarser = found.value > found.high
            return "warning" if is_coarser else "attention", (
                f"The clock's resolution has changed: {_share(found)} of the new times fall on a "
                f"whole {step}, {_against(found)}."
            )
    if log.period:
        return None
    now, before = totals_of(log).resolution, log.earlier.totals.resolution
    if math.isnan(now) or not now > before:
        return None
    steps = show(before, "duration"), show(now, "duration")
    return "warning", f"The clock's resolution went from {steps[0]} to {steps[1]}."


def most_changed_type(log: Update) -> tuple[str, Judgement] | None:
    """Return the event type whose share is unusual and has moved furthest, if there is one."""

    def moved(pair: tuple[str, Judgement]) -> float:
        scaled = pair[1].measure.scaled
        return abs(scaled(pair[1].value) - scaled(pair[1].before))

    judged = ((name, log.unusual(measure)) for name, measure in log.type_measures.items())
    return max(((name, found) for name, found in judged if found), key=moved, default=None)


def _check_types(log: Update) -> Raised:
    if not (changed := most_changed_type(log)):
        return None
    name, found = changed
    return "warning", (
        f"The mix of event types has changed: {_share(found)} of the new events are {name!r}, "
        f"{_against(found)}."
    )


def flooding_item(log: Update) -> int | None:
    """Return the code of the new period's top item, if its share of the events is unusual."""
    if not log.unusual(measures.TOP_ITEM) or log.period is None:
        return None
    return int((log.fact(item_hashes) == log.period.popular.index[0]).argmax())


def _check_popular(log: Update) -> Raised:
    found, code = log.unusual(measures.TOP_ITEM), flooding_item(log)
    if found and code is not None:
        return "warning", (
            f"The most popular item, {log.log._item_ids[code]}, has at least {_share(found)} of "
            f"the new events, {_against(found)}."
        )
    if not (found := log.unusual(measures.LEADERS_KEPT)):
        return None
    return "warning", (
        f"{_share(found)} of the {measures.LEADERS} most popular items are still popular, "
        f"{_against(found)}."
    )


def _check_past(log: Update) -> Raised:
    days, total = log.changed_days, log.earlier.totals.events
    if len(days):
        before, now = int(days["before"].sum()), int(days["now"].sum())
        ends = dict.fromkeys(date(day) for day in days.index[[0, -1]])
        how = "other users, items or times" if now == before else f"now {now:,}"
        return "warning" if max(before, now) > _MUCH_OF_THE_PAST * total else "attention", (
            f"The past has changed on {counted(len(days), 'day')} ({' to '.join(ends)}), with "
            f"{counted(before, 'event')} before and {how}."
        )
    if log.earlier.record or log.past is None or log.filters_the_past:
        return None
    now = log.past.rows
    if now == total:
        return None
    return "warning" if abs(now - total) > _MUCH_OF_THE_PAST * total else "attention", (
        f"The past has changed, with {counted(total, 'event')} before and now {now:,}."
    )


CHANGE = Question[Update](
    "Change since the earlier log",
    (
        Metric(
            "new_events",
            "New events",
            "count",
            "Events that are later than the earlier log's last one.",
            lambda log: log.new_events,
            detail="change",
            needs=("clock",),
            rows="new",
        ),
    ),
    (
        Check(
            "more_dropped_rows",
            "More dropped rows",
            "Reading dropped an unusual share of the new rows.",
            _check_dropped,
            "The events that are left may be a biased part. Look at the dropped rows, and repair "
            "the column that they lack at its source.",
            detail="change",
            rows="new",
        ),
        Check(
            "more_duplicates",
            "More duplicates",
            "An unusual share of the new rows repeat a user, item and time.",
            _check_duplicates,
            "Data that was loaded twice counts double. Load the period once, or drop the copies "
            "(preprocess(drop_duplicates=True)).",
            detail="change",
            rows="new_duplicate",
        ),
        Check(
            "stops_early",
            "Stops early",
            "The last days are missing, going by `until` or by how the earlier log ended.",
            _check_end,
            "If the feed has stopped, the latest events are missing. Check the feed, or say where "
            "the log is meant to end (until=).",
            detail="change",
            rows="new",
        ),
        Check(
            "missing_days",
            "Missing days",
            "The new period has a pause of 3 days or more, far longer than the earlier ones.",
            _check_gap,
            "A part of the new data may be missing. Load those days, unless the service was "
            "closed.",
            detail="change",
            rows="new",
        ),
        Check(
            "unknown_users",
            "Unknown users",
            "Unusually few of the new period's users occur in the earlier log.",
            lambda log: _check_known(log, measures.KNOWN_USERS, "user"),
            "If the ids have changed, the new events are cut off from their past. Compare the "
            "ids' format in both exports, and map the new ids to the old ones.",
            detail="change",
            rows="new",
        ),
        Check(
            "unknown_items",
            "Unknown items",
            "Unusually few of the new period's items occur in the earlier log.",
            lambda log: _check_known(log, measures.KNOWN_ITEMS, "item"),
            "If the ids have changed, the new events are cut off from their past. Compare the "
            "ids' format in both exports, and map the new ids to the old ones.",
            detail="change",
            rows="new",
        ),
        Check(
            "clock_change",
            "Changed clock",
            "An unusual share of the new times fall on a whole second, minute, hour or day.",
            _check_clock,
            "Ties, and so the order of events, are then not what they were. Export the times as "
            "they were exported before.",
            detail="change",
            rows="new",
        ),
        Check(
            "volume_change",
            "Changed volume",
            "The new period has unusually few or many events per day, not counting duplicates.",
            _check_volume,
            "Events may be lost, or some may not be real. Compare the count with the source's, "
            "and look for the day on which the change begins.",
            detail="change",
            rows="new",
        ),
        Check(
            "event_mix_change",
            "Changed event types",
            "An event type has an unusual share of the new events.",
            _check_types,
            "A type may be lost, renamed or logged differently. Check that each is still logged, "
            "and under its old name.",
            detail="change",
            rows="new_of_type",
        ),
        Check(
            "popular_items_change",
            "Changed popular items",
            "One item has an unusual share of the new events, or unusually few stayed popular.",
            _check_popular,
            "Items may be lost, mixed up or replaced by a placeholder that a model would learn. "
            "Check the join with the catalogue, unless a launch or a campaign explains it.",
            detail="change",
            rows="new_of_item",
        ),
        Check(
            "past_changed",
            "Changed past",
            "Days that both logs hold differ in their users, items or times.",
            _check_past,
            "Results on the earlier log cannot be repeated. Find what rewrote those days, and "
            "check that both logs are read and filtered alike.",
            detail="change",
            rows="on_changed_day",
        ),
    ),
)
