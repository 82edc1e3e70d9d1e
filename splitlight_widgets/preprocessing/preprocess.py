"""This module defines :func:`preprocess`, which filters a log before it is split."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Annotated, Any, Literal

from ..errors import DataError, require_choice, require_whole
from ..log.event_types import type_list
from ..log.interactions import Interactions
from ..log.recipe import Option, Seed, Step
from ..reading.read import LogLike, as_log
from ..reading.times.date_arguments import DateLike, Duration, to_seconds, to_timestamp
from ..units import listed, show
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
    drop_negative: str | None = None,
    ties: Literal["keep", "shuffle"] = "keep",
    order: str | None = None,
    drop_duplicates: bool = False,
    drop_repeats: bool = False,
    max_user: int | None = None,
    sample_users: float | None = None,
    session_gap: Duration | None = None,
    drop_consecutive: bool = False,
    min_user: int = 1,
    min_item: int = 1,
    iterate: bool = True,
    renumber_items: bool = False,
    seed: int = 0,
) -> Interactions:
    """Filter a log, in the order of these arguments. The result's ``ledger`` counts the drops.

    Args:
        start, end: Keep events from ``start`` up to, but not at, ``end``.
        event_types: Keep these values of ``event_column``.
        event_column: Take event types from this column, by default the log's own. Events of
            different types are not duplicates or consecutive repeats, unless this is ``False``.
        min_rating: Keep events rated at least this.
        drop_negative: Drop rows that are negative in this column, such as returns in "Quantity".
        ties: Keep the order of tied events, or shuffle it with ``seed``.
        order: Order tied events by this column instead.
        drop_duplicates: Keep the first of the rows with the same user, item and time.
        drop_repeats: Keep only a user's first event on each item, whatever its type.
        max_user: Drop users with more events, such as a crawler.
        sample_users: Keep a number (an int) or a share (a float) of the users, drawn with ``seed``.
        session_gap: Cut histories at longer gaps, in seconds or like ``"30min"``. Sessions become
            the users, and the old ids move to ``source_user_id``.
        drop_consecutive: Drop an event whose item is that of the user's event before it.
        min_user, min_item: Drop users, then items, with fewer events.
        iterate: Repeat the last three filters until nothing changes; otherwise run each once.
        renumber_items: Number the items from 1 at random, with ``seed``, so that no id tells
            what comes next. The old ids move to ``source_item_id``.

    >>> sl.preprocess(sl.sample(), min_user=5, min_item=5).ledger["outcome"].tolist()
    ['user under 5 events', 'item under 5 events', 'kept']
    """
    return Preprocess.of(locals()).apply(as_log(log))


@dataclass(frozen=True)
class Preprocess(Step):
    """This step holds the checked arguments of :func:`preprocess`, and applies them to a log."""

    function = "preprocess"

    start: Annotated[str | None, Option("date", "keep events from this date")] = None
    end: Annotated[str | None, Option("date", "keep events before this date")] = None
    event_types: Annotated[Any, Option("texts", "keep these kinds of event")] = None
    event_column: Annotated[
        str | Literal[False] | None,
        Option("column or none", "the column that holds the kind, or 'none' to ignore kinds"),
    ] = None
    min_rating: Annotated[float | None, Option("number", "keep ratings of at least this")] = None
    drop_negative: Annotated[
        str | None, Option("text", "drop rows that are negative in this column, such as returns")
    ] = None
    ties: Annotated[
        str, Option("choice", "the order of events with equal times", ("keep", "shuffle"))
    ] = "keep"
    # This has no flag, because the command line's --order belongs to reading.
    order: str | None = None
    drop_duplicates: Annotated[bool, Option("tick", "keep one of the rows that are alike")] = False
    drop_repeats: Annotated[bool, Option("tick", "keep a user's first event on each item")] = False
    max_user: Annotated[int | None, Option("whole", "drop users with more events")] = None
    sample_users: Annotated[float | None, Option("number", "keep a number or a share")] = None
    session_gap: Annotated[float | None, Option("text", "cut at longer gaps, such as 30min")] = None
    drop_consecutive: Annotated[bool, Option("tick", "drop consecutive repeats")] = False
    min_user: Annotated[int, Option("whole", "drop users with fewer events")] = 1
    min_item: Annotated[int, Option("whole", "drop items with fewer events")] = 1
    iterate: bool = True
    renumber_items: Annotated[bool, Option("tick", "number the items at random")] = False
    seed: Seed = 0

    def __post_init__(self) -> None:
        for name in ("min_user", "min_item", "seed"):
            require_whole(name, getattr(self, name))
        require_choice("ties", self.ties, ("keep", "shuffle"))
        if self.order is not None and self.ties == "shuffle":
            raise DataError("ties='shuffle' and order= both order the ties. Give only one of them.")
        for name in ("start", "end"):
            if (date := getattr(self, name)) is not None:
                self._set(**{name: to_timestamp(date, name).isoformat()})
        if self.session_gap is not None:
            self._set(session_gap=to_seconds(self.session_gap, "session_gap"))
        if self.event_types is not None:
            self._set(event_types=type_list(self.event_types))
        if self.max_user is not None:
            require_whole("max_user", self.max_user, least=1)

    @property
    def arguments(self) -> dict[str, Any]:
        """Return the arguments that differ from their defaults."""
        return {name: v for name, v in vars(self).items() if v != getattr(Preprocess, name)}

    def apply(self, log: Interactions) -> Interactions:
        draft, step = Draft(log), self
        types = log._roles.get("event") if self.event_column is None else None
        if self.event_column:
            types = filters.extra_column(draft, "event_column", self.event_column)
        if types and (self.drop_duplicates or self.drop_consecutive):
            step = replace(self, event_column=types)  # The recipe has to name the column.
        filters.keep_dates(draft, self.start, self.end)
        if self.event_types is not None:
            filters.keep_event_types(draft, self.event_types, types)
        if self.min_rating is not None:
            filters.keep_ratings(draft, self.min_rating)
        if self.drop_negative is not None:
            filters.drop_negatives(draft, self.drop_negative)
        if self.ties == "shuffle":
            rearranging.shuffle_ties(draft, self.seed)
        if self.order is not None:
            rearranging.order_ties(draft, self.order)
        if self.drop_duplicates:
            filters.drop_copies(draft, types)
        if self.drop_repeats:
            filters.drop_returns(draft)
        if self.max_user is not None:
            filters.drop_long_histories(draft, self.max_user)
        if self.sample_users is not None:
            filters.keep_some_users(draft, self.sample_users, self.seed)
        if self.session_gap is not None:
            log._require_clock("session_gap=", "Leave it out.")
            ticks = math.floor(Fraction(str(self.session_gap)) * log._ticks_per_second)
            rearranging.sessionise(draft, ticks)
        core = self.min_user, self.min_item, self.drop_consecutive
        filters.drop_rare(draft, *core, types, self.iterate)
        kept = draft.finished(step)
        return rearranging.renumbered(kept, self.seed) if self.renumber_items else kept

    def clause(self) -> str:
        return listed(list(self._clauses()))

    def _clauses(self) -> Iterator[str]:
        ends = (("from", self.start), ("before", self.end))
        if dates := [f"{word} {date}" for word, date in ends if date]:
            yield f"kept events {' and '.join(dates)}".replace("T00:00:00+00:00", "")
        if self.event_types is not None:
            yield f"kept events of type {' or '.join(map(str, self.event_types))}"
        if self.min_rating is not None:
            yield f"kept ratings of at least {self.min_rating}"
        if self.drop_negative is not None:
            yield f"removed rows with a negative {self.drop_negative}"
        if self.ties == "shuffle":
            yield f"shuffled events with equal times (seed {self.seed})"
        if self.order is not None:
            yield f"ordered events with equal times by {self.order}"
        if self.drop_duplicates:
            yield "removed duplicate rows"
        if self.drop_repeats:
            yield "kept only a user's first event on each item"
        if self.max_user is not None:
            yield f"removed users with more than {self.max_user:,} events"
        if amount := self.sample_users:
            users = f"{amount:,}" if isinstance(amount, int) else f"{show(amount, 'share')} of the"
            yield f"sampled {users} users (seed {self.seed})"
        if self.session_gap is not None:
            yield f"cut histories into sessions at gaps over {show(self.session_gap, 'duration')}"
        least = {"users": self.min_user, "items": self.min_item}
        rare = [f"{kind} with fewer than {n} events" for kind, n in least.items() if n > 1]
        if rare:
            again = "repeatedly until nothing changed" if self.iterate else "in one pass"
            repeats = ["consecutive repeats"] if self.drop_consecutive else []
            yield f"removed {listed([*repeats, *rare])}, {again}"
        elif self.drop_consecutive:
            yield "removed consecutive repeats"
        if self.renumber_items:
            yield f"numbered the items at random (seed {self.seed})"
        if self.event_column and (self.drop_duplicates or self.drop_consecutive):
            yield f"treated events that differ in {self.event_column} as distinct"
