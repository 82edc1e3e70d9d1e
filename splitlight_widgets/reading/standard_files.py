"""The field's standard files: what their columns are called and what they mean."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import pyarrow as pa
import pyarrow.compute as pc

from ..errors import DataError, quoted
from .columns import Column, plain_name
from .table import HEAD_ROWS, Hints, Table
from .times.time_parsing import parse_times

_ROLES = ("user", "item", "time", "rating")
_RATINGS = "user item rating timestamp"
_ASIN, _REVIEWER = re.compile(r"B[0-9A-Z]{9}|[0-9]{9}[0-9X]"), re.compile(r"A[0-9A-Z]{9,}")
_CLOCK = re.compile(r"\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AP]M)?", re.I)


@dataclass(frozen=True)
class Layout:
    """``roles`` are alternatives, each naming the user, item, time and maybe rating column.

    ``headers`` name the columns of the files that have no header, told apart by their number.
    """

    roles: Sequence[str]
    headers: Sequence[str] = ()
    hints: Hints = field(default_factory=Hints)


def _in(*members: str) -> Hints:
    return Hints(usual_members=members)


LAYOUTS = {
    "movielens": Layout(
        ["userId movieId timestamp rating", "user item timestamp rating"],
        [_RATINGS],
        _in("ratings.dat", "ratings.csv", "u.data"),
    ),
    "amazon": Layout(
        [
            "reviewerID asin unixReviewTime overall",
            "user_id parent_asin timestamp rating",
            "user item timestamp rating",
        ],
        [_RATINGS],
        Hints(python_lines=True),
    ),
    "diginetica": Layout(["session_id item_id timestamp"], hints=_in("train-item-views.csv")),
    "yoochoose": Layout(
        ["session item timestamp"],
        ["session timestamp item category", "session timestamp item price quantity"],
        _in("yoochoose-clicks.dat"),
    ),
    "retailrocket": Layout(["visitorid itemid timestamp"], hints=_in("events.csv")),
    "lastfm": Layout(
        ["user track_id timestamp"],
        ["user timestamp artist_id artist track_id track"],
        Hints(usual_members=["userid-timestamp-*.tsv"], quoted=False),
    ),
    "gowalla": Layout(["user location timestamp"], ["user timestamp latitude longitude location"]),
    "taobao": Layout(
        ["user item timestamp"], ["user item category behavior timestamp"], _in("UserBehavior.csv")
    ),
    "otto": Layout(["session aid ts"], hints=_in("*train.jsonl")),
    "steam": Layout(["username product_id date"], hints=Hints(python_lines=True)),
    "dressipi": Layout(["session_id item_id date"], hints=_in("train_sessions.csv")),
    "zvuk": Layout(["user_id track_id datetime"], hints=_in("zvuk-interactions.parquet")),
    "recbole": Layout(
        [
            "user_id item_id timestamp",
            "session_id item_id timestamp",
            "user_id venue_id timestamp",
            "user_id product_id timestamp",
        ],
        hints=_in("*.inter"),
    ),
}


def arrange(
    table: Table, layout: str | None, chosen: Mapping[str, Column | None]
) -> tuple[Table, dict[str, Column | None]]:
    """The table as the layout names it, and each role's column. The caller's choices win."""
    given = {role: column for role, column in chosen.items() if column is not None}
    swapped = _has_amazons_items_first(table)
    if layout is None:
        if swapped and not given.keys() & {"user", "item"}:
            raise DataError(
                f"{table.source} seems to have items first and users second, as Amazon's 2018 "
                "ratings do. Pass layout='amazon', or user=0 if it does not."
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


def _all_like(column: pa.ChunkedArray, pattern: re.Pattern[str]) -> bool:
    cells = column[:HEAD_ROWS].drop_null().to_pylist()
    return bool(cells) and all(pattern.fullmatch(str(cell)) for cell in cells)


def _has_amazons_items_first(table: Table) -> bool:
    if table.named or len(table.names) != 4:
        return False
    return _all_like(table.columns[0], _ASIN) and _all_like(table.columns[1], _REVIEWER)


def _positions(table: Table, *names: str) -> list[int]:
    plain = [plain_name(name) for name in table.names]
    return [plain.index(name) for name in names] if set(names) <= set(plain) else []


def _with_timestamp(table: Table, times: pa.ChunkedArray, note: str) -> Table:
    if _positions(table, "timestamp"):
        return table
    grown = replace(table, names=[*table.names, "timestamp"], columns=[*table.columns, times])
    return grown.noted(note)


def _with_date_and_clock(table: Table) -> Table:
    at = _positions(table, "date", "time")
    if not at or not _all_like(table.columns[at[1]], _CLOCK):
        return table
    days, clocks = (table.columns[position].cast(pa.string()) for position in at)
    days = pc.replace_substring_regex(days, " 00:00:00$", "")  # as a workbook has its dates
    joined = pc.binary_join_element_wise(days, clocks, " ")
    return _with_timestamp(table, joined, "The timestamp is the date and time columns together.")


def _with_diginetica_times(table: Table) -> Table:
    if not (at := _positions(table, "eventdate", "timeframe")):
        return table
    day = parse_times(table.columns[at[0]], None, None)
    offset = parse_times(table.columns[at[1]], "ms", None)
    milliseconds = (day.seconds + offset.seconds) * 1000 + offset.nanos // 10**6
    times = pa.array(milliseconds, pa.timestamp("ms"), mask=~(day.readable & offset.readable))
    note = "The timestamp is eventdate plus timeframe in milliseconds."
    return _with_timestamp(table, pa.chunked_array([times]), note)
