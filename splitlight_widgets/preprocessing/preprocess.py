"""Filters that run before a log is split."""

import math
from collections.abc import Collection
from fractions import Fraction
from typing import Any, Literal

from ..errors import DataError, require_choice, require_whole
from ..log.interactions import Interactions
from ..reading.columns import event_type_column
from ..reading.read import LogLike, as_log
from ..reading.times.date_arguments import DateLike, Duration, to_seconds, to_timestamp
from . import filters, rearranging
from .draft import Draft


def preprocess(
    log: LogLike,
    *,
    start: DateLike | None = None,
    end: DateLike | None = None,
    event_types: Collection[object] | str | int | None = None,
    event_column: str | Literal[False] | None = None,
    min_rating: float | None = None,
    ties: Literal["keep", "shuffle"] = "keep",
    order: str | None = None,
    drop_duplicates: bool = False,
    drop_repeats: bool = False,
    sample_users: float | None = None,
    session_gap: Duration | None = None,
    drop_consecutive: bool = False,
    min_user: int = 1,
    min_item: int = 1,
    iterate: bool = True,
    seed: int = 0,
) -> Interactions:
    """Filter a log, in the order of these arguments. The result's ``ledger`` counts the drops.

    Args:
        start, end: Keep events from ``start`` up to, but not at, ``end``.
        event_types: Keep these values of ``event_column``.
        event_column: The column of event types; by default it is found by its usual names. An
            event of another type is no duplicate or consecutive repeat, unless this is ``False``.
        min_rating: Keep events rated at least this.
        ties: Keep the order of tied events, or shuffle it with ``seed``.
        order: Order tied events by this column instead.
        drop_duplicates: Keep the first of the rows with the same user, item and time.
        drop_repeats: Keep only a user's first event on each item, whatever its type.
        sample_users: Keep a number (an int) or a share (a float) of the users, drawn with ``seed``.
        session_gap: Cut histories at longer gaps, in seconds or like ``"30min"``. Sessions become
            the users, and the old ids move to ``source_user_id``.
        drop_consecutive: Drop an event whose item is that of the user's event before it.
        min_user, min_item: Drop users, then items, with fewer events.
        iterate: Repeat the last three until nothing changes; otherwise run each once.
    """
    given = locals().copy()
    for keyword in ("min_user", "min_item", "seed"):
        require_whole(keyword, given[keyword])
    require_choice("ties", ties, ("keep", "shuffle"))
    if order is not None and ties == "shuffle":
        raise DataError("ties='shuffle' and order= both order the ties. Give only one of them.")
    defaults: dict[str, Any] = preprocess.__kwdefaults__ or {}
    arguments = {
        name: given[name] for name, default in defaults.items() if given[name] is not default
    }
    draft = Draft(as_log(log))
    types = _event_column(draft, event_column)
    if types and (drop_duplicates or drop_consecutive):
        arguments["event_column"] = types

    dates = {
        name: to_timestamp(given[name], name) for name in ("start", "end") if name in arguments
    }
    arguments |= {name: moment.isoformat() for name, moment in dates.items()}
    filters.keep_dates(draft, dates.get("start"), dates.get("end"))
    if event_types is not None:
        several = isinstance(event_types, Collection) and not isinstance(event_types, str)
        arguments["event_types"] = (
            sorted(given["event_types"], key=str) if several else [event_types]
        )
        filters.keep_event_types(draft, arguments["event_types"], types)
    if min_rating is not None:
        filters.keep_ratings(draft, min_rating)
    if ties == "shuffle":
        rearranging.shuffle_ties(draft, seed)
    if order is not None:
        rearranging.order_ties(draft, order)
    if drop_duplicates:
        filters.drop_copies(draft, types)
    if drop_repeats:
        filters.drop_returns(draft)
    if sample_users is not None:
        filters.keep_some_users(draft, sample_users, seed)
    if session_gap is not None:
        seconds = arguments["session_gap"] = to_seconds(session_gap, "session_gap")
        ticks = math.floor(Fraction(str(seconds)) * draft.log.ticks_per_second)
        rearranging.sessionise(draft, ticks)
    filters.drop_rare(draft, min_user, min_item, drop_consecutive, types, iterate)
    return draft.finished(arguments)


def _event_column(draft: Draft, given: str | Literal[False] | None) -> str | None:
    if given is None:
        return event_type_column(draft.log.extras)
    return None if given is False else filters.extra_column(draft, "event_column", given)
