"""Which column is the user, the item and the time, and which others have a role."""

import re
from collections.abc import Iterable, Mapping, Sequence

import pyarrow as pa

from ..errors import DataError, quoted, suggestion
from ..log.interactions import OTHER_ROLES
from .table import HEAD_ROWS, Chosen, Column, Table

ENOUGH_ROWS = 20  # to judge a column by its values

# For each role, tiers of usual names: a later tier counts only if no earlier one is present.
_USUAL_NAMES = {
    "user": (
        "user userid uid useridx userindex visitor visitorid customer customerid reviewerid "
        "client clientid queryid username",
        "person personid member memberid accountid buyerid shopperid studentid",
        "session sessionid",
    ),
    "item": (
        "item itemid iid itemidx itemindex movie movieid product productid asin venueid track "
        "trackid song songid articleid bookid businessid gameid videoid",
        "parentasin stockcode sku aid locationid",
        "contentid newsid target targetid targetitem targetitemid nextitem next",
    ),
    "time": (
        "timestamp ts unixtime unixreviewtime utctimestamp eventtime eventtimestamp datetime",
        "time createdat",
        "date eventdate invoicedate orderdate",
    ),
    "rating": ("rating overall stars",),
    "event": (
        *("eventtype", "behaviortype", "behaviourtype", "actiontype", "interactiontype"),
        *("behavior", "behaviour", "event", "action", "eventname", "type"),
    ),
    "session": ("sessionid", "session", "usersession", "visitid", "visit"),
    "basket": (
        *("basketid", "basket", "basketnumber", "invoiceno", "invoiceid", "invoice"),
        *("orderid", "transactionid", "receiptid", "cartid"),
    ),
}
ROLES = tuple(_USUAL_NAMES)
_HEADER_ROLES = {
    name: role for role in ROLES[:4] for tier in _USUAL_NAMES[role] for name in tier.split()
}
_MAY_BE_TIME = re.compile(
    r"(pos(ition)?|step|order|seq|sequenceindex|day|week|month|year|period|t)"
)
_HEADERLESS = {
    2: {"user": 0, "item": 1},
    3: {"user": 0, "item": 1, "time": 2},
    4: {"user": 0, "item": 1, "rating": 2, "time": 3},
}
# What this library writes. Other columns that travel along must not compete with these.
_OWN_HEADERS = (
    ("user_id", "item_id", "timestamp"),
    ("query_id", "item_id", "timestamp"),
    ("userID", "itemID", "timestamp"),
)
_RATINGLIKE = re.compile(r"(\d|10)([.,]\d+)?")
_DATE = re.compile(r"^\d{4}[-/]\d\d[-/]\d\d|^\d\d?[/.]\d\d?[/.]\d{2,4}\b")
TIMELIKE = re.compile(rf"^\d{{9,}}(\.\d+)?$|\d:\d\d|{_DATE.pattern}")


def plain_name(name: str) -> str:
    """A name without case, punctuation or a RecBole type such as ``:token``."""
    return re.sub(r":(token|float)(_seq)?$|[\W_]", "", name.lower())


def usual_role(name: object) -> str | None:
    """User, item, time or rating."""
    return _HEADER_ROLES.get(plain_name(str(name)))


def other_roles(names: Iterable[str]) -> dict[str, str]:
    """The columns of event types, sessions and baskets, by their usual names."""
    listed = list(names)
    found = {role: _by_usual_name(listed, role, range(len(listed))) for role in OTHER_ROLES}
    return {role: listed[at[0]] for role, at in found.items() if at}


def assign_roles(table: Table, chosen: Chosen) -> dict[str, int]:
    """The position of each role's column."""
    roles, problems = find_roles(table, chosen)
    if problems:
        raise DataError(problems[0])
    return roles


def find_roles(table: Table, chosen: Chosen) -> tuple[dict[str, int], list[str]]:
    """The roles that are clear, and what keeps each of the others from being so."""
    names, named = table.names, table.named
    roles = {
        role: locate(names, role, column)
        for role, column in chosen.items()
        if column is not None and column is not False
    }
    for role, position in roles.items():
        twin = next(other for other in roles if roles[other] == position)
        if twin != role and {twin, role}.isdisjoint(("order", *OTHER_ROLES)):
            raise DataError(f"{twin}= and {role}= both name the column {names[position]!r}.")
    layout, problems = _usual_layout(table, roles, chosen.get("time") is False), []
    for role in ROLES:
        if role in roles or chosen.get(role) is False:
            continue
        taken = [at for other, at in roles.items() if other != "order" or role not in OTHER_ROLES]
        free = [position for position in range(len(names)) if position not in taken]
        found = (
            _by_usual_name(names, role, free) if named else [layout[r] for r in layout if r == role]
        )
        if role in OTHER_ROLES:
            found = [at for at in found if not pa.types.is_nested(table.columns[at].type)][:1]
        if role == "time" and named and not found:
            found = [at for at in free if _holds_dates(table.columns[at])]
        if len(found) == 1:
            roles[role] = found[0]
        elif found:
            choices = " or ".join(f"{role}={names[position]!r}" for position in found)
            problems.append(f"Several columns could be the {role}. Choose with {choices}.")
        elif role in ("user", "item") or (role == "time" and not (named or layout)):
            problems.append(_not_found(names, named, role))
        elif role == "time":
            problems += _doubts_about_time(table, free)
    return roles, problems


def _doubts_about_time(table: Table, free: Sequence[int]) -> list[str]:
    """A table is untimed unasked only if none of its columns could be a time or a position."""
    for position in free:
        name, column = table.names[position], table.columns[position]
        plain = plain_name(name)
        by_name = _MAY_BE_TIME.fullmatch(plain) or re.search("time|(?<!candi)date", plain)
        if by_name or all_like(column, TIMELIKE):
            return [
                f"No time column was found, but {name!r} could be one. Pass time={name!r}, or "
                "time=False if only the order of the rows counts."
            ]
    return []


def all_like(column: pa.ChunkedArray, pattern: re.Pattern[str]) -> bool:
    """By the first rows."""
    cells = column[:HEAD_ROWS].drop_null().to_pylist()
    return bool(cells) and all(pattern.search(str(cell)) for cell in cells)


def _holds_dates(column: pa.ChunkedArray) -> bool:
    return all_like(column, _DATE)


def _usual_layout(table: Table, chosen: Mapping[str, int], untimed: bool) -> dict[str, int]:
    """The headerless layout, unless the caller's choices or the first row speak against it."""
    layout = _HEADERLESS.get(len(table.names), {})
    timelike = [bool(TIMELIKE.search(str(column[0].as_py()))) for column in table.columns]
    time_is_elsewhere = any(timelike) and not timelike[-1]
    if untimed and layout:
        layout = {role: at for role, at in layout.items() if role != "time"}
        if len(table.names) == 3 and _ends_in_ratings(table):
            layout["rating"] = 2
    elif (
        "time" in layout and "time" not in chosen and (time_is_elsewhere or _ends_in_ratings(table))
    ):
        return {}
    return {} if any(layout.get(role, at) != at for role, at in chosen.items()) else layout


def _ends_in_ratings(table: Table) -> bool:
    """User, item, rating is a common file too, and it has no time at all."""
    values = table.columns[-1][:1000].to_pylist()
    return len(values) >= ENOUGH_ROWS and all(_RATINGLIKE.fullmatch(str(v)) for v in values)


def locate(names: Sequence[str], role: str, column: Column) -> int:
    if not isinstance(column, str):
        if isinstance(column, bool) or not 0 <= column < len(names):
            raise DataError(f"{role}={column} is not a position from 0 to {len(names) - 1}.")
        return column
    found = [position for position, name in enumerate(names) if name == column] or [
        position for position, name in enumerate(names) if plain_name(name) == plain_name(column)
    ]
    if len(found) > 1:
        raise DataError(f"{role}={column!r} fits the columns at {found}. Give one position.")
    if not found:
        raise DataError(
            f"{role}={column!r} is not a column. The columns are {quoted(names)}."
            + suggestion(column, names)
        )
    return found[0]


def _by_usual_name(names: Sequence[str], role: str, free: Sequence[int]) -> list[int]:
    for header in _OWN_HEADERS:
        own = dict(zip(ROLES, (*header, "rating"), strict=False)).get(role)
        if set(header) <= set(names) and (found := [at for at in free if names[at] == own]):
            return found
    tiers = (tier.split() for tier in _USUAL_NAMES[role])
    by_tier = ([at for at in free if plain_name(names[at]) in tier] for tier in tiers)
    return next(filter(None, by_tier), [])


def _not_found(names: Sequence[str], named: bool, role: str) -> str:
    if named:
        return f"No {role} column was found among {quoted(names)}. Name it with {role}=."
    return (
        f"No {role} column was found: there is no header, and the {len(names)} columns are not "
        "user, item, [rating,] time. Give their positions, from 0, with user=, item= and time=; "
        "pass time=False if there is no time, or layout='sequences' if each line lists a user's "
        "items; or name a standard file with layout=."
    )
