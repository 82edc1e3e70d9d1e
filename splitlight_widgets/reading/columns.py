"""Which column is the user, the item, the time and the rating."""

import re
from collections.abc import Iterable, Mapping, Sequence

from ..errors import DataError, quoted, suggestion
from .table import Table

Column = str | int

# For each role, tiers of usual names: a later tier counts only if no earlier one is present.
_USUAL_NAMES = {
    "user": (
        "user userid uid useridx userindex visitor visitorid customer customerid reviewerid "
        "client clientid queryid session sessionid username",
    ),
    "item": (
        "item itemid iid itemidx itemindex movie movieid product productid asin venueid track "
        "trackid song songid articleid bookid businessid gameid videoid",
        "parentasin stockcode sku aid locationid",
    ),
    "time": (
        "timestamp ts unixtime unixreviewtime utctimestamp eventtime eventtimestamp datetime",
        "time createdat",
        "date eventdate invoicedate orderdate",
    ),
    "rating": ("rating overall stars",),
}
_ROLES = {
    name: role for role, tiers in _USUAL_NAMES.items() for tier in tiers for name in tier.split()
}
_HEADERLESS = {
    3: {"user": 0, "item": 1, "time": 2},
    4: {"user": 0, "item": 1, "rating": 2, "time": 3},
}
_EVENT_COLUMNS = (  # the likeliest first
    "eventtype behaviortype behaviourtype actiontype interactiontype behavior behaviour event "
    "action eventname type"
)
# What this library writes. Other columns that travel along must not compete with these.
_OWN_HEADERS = (
    ("user_id", "item_id", "timestamp"),
    ("query_id", "item_id", "timestamp"),
    ("userID", "itemID", "timestamp"),
)
_ENOUGH_ROWS = 20
_RATINGLIKE = re.compile(r"(\d|10)([.,]\d+)?")
_TIMELIKE = re.compile(r"^\d{9,}(\.\d+)?$|\d{4}-\d\d-\d\d|\d:\d\d|^\d\d?[/.]\d\d?[/.]\d{2,4}$")


def plain_name(name: str) -> str:
    """A name without case, punctuation or a RecBole type such as ``:token``."""
    return re.sub(r":(token|float)$|[\W_]", "", name.lower())


def usual_roles(names: Iterable[object]) -> set[str]:
    return {_ROLES[plain] for name in names if (plain := plain_name(str(name))) in _ROLES}


def is_usual_name(name: str) -> bool:
    return plain_name(name) in _ROLES


def event_type_column(names: Iterable[object]) -> str | None:
    """The column that tells a view from a purchase, by its usual names."""
    by_plain_name = {plain_name(str(name)): str(name) for name in names}
    return next((by_plain_name[n] for n in _EVENT_COLUMNS.split() if n in by_plain_name), None)


def assign_roles(table: Table, chosen: Mapping[str, Column | None]) -> dict[str, int]:
    """The position of each role's column."""
    roles, problems = find_roles(table, chosen)
    if problems:
        raise DataError(problems[0])
    return roles


def find_roles(
    table: Table, chosen: Mapping[str, Column | None]
) -> tuple[dict[str, int], list[str]]:
    """The roles that are clear, and what keeps each of the others from being so."""
    names, named = table.names, table.named
    roles = {
        role: _locate(names, role, column) for role, column in chosen.items() if column is not None
    }
    for role, position in roles.items():
        twin = next(other for other in roles if roles[other] == position)
        if twin != role and "order" not in (twin, role):
            raise DataError(f"{twin}= and {role}= both name the column {names[position]!r}.")
    layout, problems = _usual_layout(table, roles), []
    for role in _USUAL_NAMES:
        if role in roles:
            continue
        free = [position for position in range(len(names)) if position not in roles.values()]
        found = (
            _by_usual_name(names, role, free) if named else [layout[r] for r in layout if r == role]
        )
        if len(found) == 1:
            roles[role] = found[0]
        elif found:
            choices = " or ".join(f"{role}={names[position]!r}" for position in found)
            problems.append(f"Several columns could be the {role}. Choose with {choices}.")
        elif role != "rating":
            problems.append(_not_found(names, named, role))
    return roles, problems


def _usual_layout(table: Table, chosen: Mapping[str, int]) -> dict[str, int]:
    """The headerless layout, unless the caller's choices or the first row speak against it."""
    layout = _HEADERLESS.get(len(table.names), {})
    timelike = [bool(_TIMELIKE.search(str(column[0].as_py()))) for column in table.columns]
    time_is_elsewhere = any(timelike) and not timelike[-1]
    if ("time" not in chosen and (time_is_elsewhere or _ends_in_ratings(table))) or any(
        layout.get(role, at) != at for role, at in chosen.items()
    ):
        return {}
    return layout


def _ends_in_ratings(table: Table) -> bool:
    """User, item, rating is a common file too, and it has no time at all."""
    values = table.columns[-1][:1000].to_pylist()
    return len(values) >= _ENOUGH_ROWS and all(_RATINGLIKE.fullmatch(str(v)) for v in values)


def _locate(names: Sequence[str], role: str, column: Column) -> int:
    if not isinstance(column, str):
        if not 0 <= column < len(names):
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
        own = dict(zip(_USUAL_NAMES, (*header, "rating"), strict=True))[role]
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
        "user, item, [rating,] time. Give their positions, from 0, with user=, item= and time=, "
        "or name a standard file with layout=."
    )
