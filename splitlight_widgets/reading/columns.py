"""This module finds the user, item and time columns, and the other columns that have a role."""

import re
from collections.abc import Iterable, Mapping, Sequence

import pandas as pd
import pyarrow as pa

from ..errors import DataError, quoted, suggestion
from ..log.interactions import OTHER_ROLES
from .table import HEAD_ROWS, Chosen, Column, SourceTable

ENOUGH_ROWS = 20  # It takes this many rows to judge a column by its values.

# Each role has tiers of usual names. A later tier counts only if no earlier one is present.
_USUAL_NAMES = {
    "user": (
        "user userid uid useridx userindex visitor visitorid customer customerid reviewerid "
        "client clientid queryid username",
        "person personid member memberid accountid buyerid shopperid studentid "
        "householdid householdkey",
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
_MAY_BE_TIME = re.compile(r"day|week|month|year|period|t|.*(time|(?<!candi)date).*")
_MAY_BE_POSITION = re.compile(
    r"(seq|sequence|order|pos|position|step|event|interaction|click|view|item|row)"
    r"(num|number|no|nr|idx|index|pos|position|order|rank|seq|step)"
    r"|(seq|sequence|step)(id)?|order|pos|position|rank"
)
_NOT_THE_EVENTS = re.compile(r"hist|prev|last|neg|cand|parent|rec|listed")
_OWN_NUMBERING = re.compile(r"index|unnamed\d+|column0|listed\w+")
_ROWS_TO_JUDGE = 100_000
_HEADERLESS = {
    2: {"user": 0, "item": 1},
    3: {"user": 0, "item": 1, "time": 2},
    4: {"user": 0, "item": 1, "rating": 2, "time": 3},
}
# This library writes these headers. Extra columns must not compete with them for a role.
_OWN_HEADERS = (
    ("user_id", "item_id", "timestamp"),
    ("query_id", "item_id", "timestamp"),
    ("userID", "itemID", "timestamp"),
)
_WHOLE_NUMBER = re.compile(r"^-?\d+(\.0+)?$")
_RATINGLIKE = re.compile(r"(\d|10)([.,]\d+)?")
_DATE = re.compile(r"^\d{4}[-/]\d\d[-/]\d\d|^\d\d?[/.]\d\d?[/.]\d{2,4}\b")
TIMELIKE = re.compile(rf"^\d{{9,}}(\.\d+)?$|\d:\d\d|{_DATE.pattern}")


def plain_name(name: str) -> str:
    """Return a name in lower case, without punctuation or a RecBole type such as ``:token``."""
    return re.sub(r":(token|float)(_seq)?$|[\W_]", "", name.lower())


def words_of(name: str) -> list[str]:
    """Cut a name such as ``click_article_id`` or ``alsScore`` into its words, in lower case."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)]


def usual_role(name: object) -> str | None:
    """Return "user", "item", "time" or "rating" if the name is usual for that role, else None."""
    return _HEADER_ROLES.get(plain_name(str(name)))


def other_roles(names: Iterable[str]) -> dict[str, str]:
    """Find the columns of event types, sessions and baskets by their usual names."""
    listed = list(names)
    found = {role: _by_usual_name(listed, role, range(len(listed))) for role in OTHER_ROLES}
    return {role: listed[at[0]] for role, at in found.items() if at}


def assign_roles(table: SourceTable, chosen: Chosen) -> dict[str, int]:
    """Return the position of each role's column, or raise if one is missing or ambiguous."""
    roles, problems = find_roles(table, chosen)
    if problems:
        raise DataError(problems[0])
    return roles


def find_roles(table: SourceTable, chosen: Chosen) -> tuple[dict[str, int], list[str]]:
    """Return the column positions of the roles that are settled, and a message for each problem."""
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
        if role in ("user", "item") and named and not found:
            found = [at for at in free if _ends_in_id_of(names[at], role)]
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
            problems += _doubts_about_time(table, free, roles)
    return roles, problems


def _doubts_about_time(
    table: SourceTable, free: Sequence[int], roles: Mapping[str, int]
) -> list[str]:
    """Return a message if a column without a role could hold times or positions.

    A table is read as untimed without the caller saying so only if it has no such column.
    """
    for position in free:
        name, column = table.names[position], table.columns[position]
        if _MAY_BE_TIME.fullmatch(plain_name(name)) or all_like(column, TIMELIKE):
            return [
                f"No time column was found, but {name!r} could be one. Pass time={name!r}, or "
                "time=False if only the order of the rows counts."
            ]
    for position in free if "order" not in roles else ():
        name = table.names[position]
        if not all_like(table.columns[position], _WHOLE_NUMBER):
            continue
        if _MAY_BE_POSITION.fullmatch(plain_name(name)) or _reorders(table, position, roles):
            return [
                f"No time column was found, but {name!r} could order the events. Pass "
                f"order={name!r} if it holds positions, time={name!r}, or time=False if only the "
                "order of the rows counts."
            ]
    return []


def _reorders(table: SourceTable, position: int, roles: Mapping[str, int]) -> bool:
    """Tell whether a column numbers each user's events in another order than the rows do."""
    is_own = _OWN_NUMBERING.fullmatch(plain_name(table.names[position]))
    if is_own or not {"user", "item"} <= roles.keys():
        return False
    columns = {"user": roles["user"], "item": roles["item"], "number": position}
    if any(pa.types.is_nested(table.columns[at].type) for at in columns.values()):
        return False
    rows = pd.DataFrame(
        {name: table.columns[at][:_ROWS_TO_JUDGE].to_pandas() for name, at in columns.items()}
    )
    rows["number"] = pd.to_numeric(rows["number"], errors="coerce")
    if len(rows) < ENOUGH_ROWS or rows.duplicated(["user", "number"]).any():
        return False
    # A number that the item decides, such as its year, says nothing about order.
    items = rows["item"].nunique()
    describes_items = len(rows.drop_duplicates(["item", "number"])) == items < len(rows)
    return not describes_items and bool((rows.groupby("user")["number"].diff() < 0).any())


def all_like(column: pa.ChunkedArray, pattern: re.Pattern[str]) -> bool:
    """Tell whether the first rows have values, and all of those match the pattern."""
    cells = column[:HEAD_ROWS].drop_null().to_pylist()
    return bool(cells) and all(pattern.search(str(cell)) for cell in cells)


def _holds_dates(column: pa.ChunkedArray) -> bool:
    return all_like(column, _DATE)


def _usual_layout(table: SourceTable, chosen: Mapping[str, int], untimed: bool) -> dict[str, int]:
    """Return the usual column position of each role in a table without a header.

    The result is empty if the caller's choices or the table's first rows speak against that layout.
    """
    layout = _HEADERLESS.get(len(table.names), {})
    timelike = [bool(TIMELIKE.search(str(column[0].as_py()))) for column in table.columns]
    time_is_elsewhere = any(timelike) and not timelike[-1]
    if untimed and layout:
        layout = {role: at for role, at in layout.items() if role != "time"}
        if len(table.names) == 3 and _ends_in_ratings(table):
            layout["rating"] = 2
    elif len(table.names) == 3 and "time" not in chosen and _ends_in_flags(table):
        layout = {"user": 0, "item": 1, "rating": 2}
    elif (
        "time" in layout and "time" not in chosen and (time_is_elsewhere or _ends_in_ratings(table))
    ):
        return {}
    return {} if any(layout.get(role, at) != at for role, at in chosen.items()) else layout


def _ends_in_ratings(table: SourceTable) -> bool:
    """Tell whether the last column looks like ratings.

    Files of user, item and rating are common too, and they have no time at all.
    """
    values = table.columns[-1][:1000].to_pylist()
    return len(values) >= ENOUGH_ROWS and all(_RATINGLIKE.fullmatch(str(v)) for v in values)


def _ends_in_flags(table: SourceTable) -> bool:
    """Tell whether the last column holds only zeros and ones, which cannot order a history.

    Implicit feedback is often written as user, item, 1.0.
    """
    values = [str(value) for value in table.columns[-1][:1000].to_pylist()]
    are_telling = len(values) >= ENOUGH_ROWS or all("." in value for value in values)
    return are_telling and all(re.fullmatch(r"[01](\.0+)?", value) for value in values)


def _ends_in_id_of(name: str, role: str) -> bool:
    """Recognise a usual name behind a qualifier, as in ``click_article_id``."""
    words = words_of(name)
    is_usual = words[-1:] == ["id"] and usual_role("".join(words[-2:])) == role
    return is_usual and not any(map(_NOT_THE_EVENTS.match, words[:-2]))


def locate(names: Sequence[str], role: str, column: Column) -> int:
    """Return the position of the column that the caller gave for a role, by name or position."""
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
    """Return the ``free`` positions whose names are in the role's first tier that has a match."""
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
