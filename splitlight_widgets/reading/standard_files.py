"""Layouts describe the field's standard files: what their columns are called and what they mean."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import pyarrow as pa
import pyarrow.compute as pc

from ..errors import DataError, quoted
from .columns import TIMELIKE, all_like, plain_name
from .table import Chosen, Hints, SourceTable
from .times.time_parsing import parse_times

_ROLES = ("user", "item", "time", "rating")
_RATINGS = "user item rating timestamp"
_ASIN, _REVIEWER = re.compile(r"^(B[0-9A-Z]{9}|[0-9]{9}[0-9X])$"), re.compile(r"^A[0-9A-Z]{9,}$")
_CLOCK = re.compile(r"^\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AP]M)?$", re.I)
_BARE_CLOCK = re.compile(r"^([01]\d|2[0-3])([0-5]\d)([0-5]\d)$")
_IMPRESSION = re.compile(r"^(\w+-[01] )+\w+-[01]$")
_DAY = re.compile(rf"{TIMELIKE.pattern}|^(19|20)\d{{6}}$")


@dataclass(frozen=True)
class FileLayout:
    """A layout says how to read one of the standard datasets.

    ``roles`` lists alternatives, each of which names the columns of the user and the item, and then
    those of the time and the rating if there are any. ``headers`` lists column names for files that
    have no header; the entry with the right number of columns is used.
    """

    roles: Sequence[str]
    headers: Sequence[str] = ()
    hints: Hints = field(default_factory=Hints)


def _in(*members: str) -> Hints:
    """Return hints that name the usual log files in a dataset's folder or archive."""
    return Hints(usual_members=members)


LAYOUTS = {
    "movielens": FileLayout(
        ["userId movieId timestamp rating", "user item timestamp rating"],
        [_RATINGS],
        _in("ratings.dat", "ratings.csv", "u.data"),
    ),
    "amazon": FileLayout(
        [
            "reviewerID asin unixReviewTime overall",
            "user_id parent_asin timestamp rating",
            "user item timestamp rating",
        ],
        [_RATINGS],
        Hints(python_lines=True),
    ),
    "diginetica": FileLayout(["session_id item_id timestamp"], hints=_in("train-item-views.csv")),
    "yoochoose": FileLayout(
        ["session item timestamp"],
        ["session timestamp item category", "session timestamp item price quantity"],
        _in("yoochoose-clicks.dat"),
    ),
    "retailrocket": FileLayout(["visitorid itemid timestamp"], hints=_in("events.csv")),
    "lastfm": FileLayout(
        ["user track_id timestamp"],
        ["user timestamp artist_id artist track_id track"],
        Hints(usual_members=["userid-timestamp-*.tsv"], quoted=False),
    ),
    "gowalla": FileLayout(
        ["user location timestamp"], ["user timestamp latitude longitude location"]
    ),
    "taobao": FileLayout(
        ["user item timestamp"], ["user item category behavior timestamp"], _in("UserBehavior.csv")
    ),
    "otto": FileLayout(["session aid ts"], hints=_in("*train.jsonl")),
    "steam": FileLayout(["username product_id date"], hints=Hints(python_lines=True)),
    "dressipi": FileLayout(["session_id item_id date"], hints=_in("train_sessions.csv")),
    "zvuk": FileLayout(["user_id track_id datetime"], hints=_in("zvuk-interactions.parquet")),
    "mind": FileLayout(
        ["user item time"], hints=Hints(usual_members=["behaviors.tsv"], quoted=False)
    ),
    "sequences": FileLayout(["user_id item_id"]),
    "recbole": FileLayout(
        [
            "user_id item_id timestamp",
            "session_id item_id timestamp",
            "user_id venue_id timestamp",
            "user_id product_id timestamp",
            "user_id item_id",
        ],
        hints=_in("*.inter"),
    ),
}


def arrange(table: SourceTable, layout: str | None, chosen: Chosen) -> tuple[SourceTable, Chosen]:
    """Return the table as the layout names it, and each role's column. The caller's choices win.

    Without a layout, raise if the table looks like a standard file that would be misread.
    """
    given = {role: column for role, column in chosen.items() if column is not None}
    if table.times_file:
        del given["time"]
    swapped = _has_amazons_items_first(table)
    if layout is None:
        if swapped and not given.keys() & {"user", "item"}:
            raise DataError(
                f"{table.source} seems to have items first and users second, as Amazon's 2018 "
                "ratings do. Pass layout='amazon', or user=0 if it does not."
            )
        if any(all_like(column, _IMPRESSION) for column in table.columns[4:5]):
            raise DataError(
                f"{table.source} lists impressions, as MIND's behaviors.tsv does. Pass "
                "layout='mind' to read the clicks."
            )
        if "time" not in given and _positions(table, "eventdate", "timeframe"):
            raise DataError(
                f"{table.source} has its times in eventdate and timeframe, as Diginetica does. "
                "Pass layout='diginetica' to add them up, or time='eventdate' for the days alone."
            )
        return (table if "time" in given else _with_date_and_clock(table)), {**given}
    if not table.named:
        headers = ["item user rating timestamp"] if swapped else LAYOUTS[layout].headers
        fitting = (names.split() for names in headers if len(names.split()) == len(table.names))
        table = replace(table, names=next(fitting, table.names), named=True)
    if layout == "diginetica":
        table = _with_diginetica_times(table)
    present = set(map(plain_name, table.names))
    for names in map(str.split, LAYOUTS[layout].roles):
        roles = dict(zip(_ROLES, names, strict=False))
        if all(role in given or plain_name(name) in present for role, name in roles.items()):
            return table.noted(f"Layout: {layout}."), {**roles, **given}
    expected = (LAYOUTS[layout].headers or LAYOUTS[layout].roles)[0].split()
    raise DataError(
        f"{table.source} is not in the {layout} layout, which has {quoted(expected)}. Its columns "
        f"are {quoted(table.names)}. Leave out layout= and name them with user=, item= and time=."
    )


def _has_amazons_items_first(table: SourceTable) -> bool:
    """Tell whether a headerless table starts with ASINs and then reviewers, as in Amazon 2018."""
    if table.named or len(table.names) != 4:
        return False
    return all_like(table.columns[0], _ASIN) and all_like(table.columns[1], _REVIEWER)


def _positions(table: SourceTable, *names: str) -> list[int]:
    """Return the positions of the named columns, or an empty list unless all are present."""
    plain = [plain_name(name) for name in table.names]
    return [plain.index(name) for name in names] if set(names) <= set(plain) else []


def _with_timestamp(table: SourceTable, times: pa.ChunkedArray, note: str) -> SourceTable:
    """Add the times as a ``timestamp`` column with a note, unless the table already has one."""
    if _positions(table, "timestamp"):
        return table
    grown = replace(table, names=[*table.names, "timestamp"], columns=[*table.columns, times])
    return grown.noted(note)


def _with_date_and_clock(table: SourceTable) -> SourceTable:
    """Combine a ``date`` column and a ``time`` column of times of day into a timestamp."""
    at = _positions(table, "date", "time")
    if not at or _positions(table, "timestamp"):
        return table
    day, clock = (table.columns[position] for position in at)
    if not (all_like(clock, _CLOCK) or all_like(clock, _BARE_CLOCK)):
        if all_like(day, _DAY) and not all_like(clock, _DAY):
            date, time = (table.names[position] for position in at)
            raise DataError(
                f"The column {time!r} holds neither dates nor times of day, and {date!r} holds "
                f"dates. Say which orders the events, with time={date!r} or time={time!r}."
            )
        return table
    days, clocks = day.cast(pa.string()), clock.cast(pa.string())
    clocks = pc.replace_substring_regex(clocks, _BARE_CLOCK.pattern, r"\1:\2:\3")
    days = pc.replace_substring_regex(days, " 00:00:00$", "")  # Workbook dates end in this.
    joined = pc.binary_join_element_wise(days, clocks, " ")
    return _with_timestamp(table, joined, "The timestamp is the date and time columns together.")


def _with_diginetica_times(table: SourceTable) -> SourceTable:
    """Add a timestamp that is ``eventdate`` plus ``timeframe`` milliseconds."""
    if not (at := _positions(table, "eventdate", "timeframe")):
        return table
    day = parse_times(table.columns[at[0]], None, None)
    offset = parse_times(table.columns[at[1]], "ms", None)
    milliseconds = (day.seconds + offset.seconds) * 1000 + offset.nanos // 10**6
    times = pa.array(milliseconds, pa.timestamp("ms"), mask=~(day.readable & offset.readable))
    note = "The timestamp is eventdate plus timeframe in milliseconds."
    return _with_timestamp(table, pa.chunked_array([times]), note)
