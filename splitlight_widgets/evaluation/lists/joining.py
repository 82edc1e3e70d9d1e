"""This module decides which list answers which query, and asks where that is ambiguous."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from ...arrays import Ints, changes, stable_order
from ...errors import DataError, quoted
from ...log.ids import codes_in, encode_ids
from ...splits.stage_queries import StageQueries
from ...units import counted
from .choices import SHAPES, Answer, UnclearListsError
from .read_lists import Lists
from .values import names_other_items, names_query, names_query_id

_SHOWN_IDS = 4
_MOSTLY = 0.9
_IN_ORDER = "the order of split.queries()"


@dataclass(frozen=True)
class Join:
    """A join has the number of each query's list, or -1, and a few words on how it was made."""

    list_of_query: Ints
    how: str
    notes: tuple[str, ...] = ()


def join(lists: Lists, asked: StageQueries) -> Join:
    """Match lists to a split's queries by query id, user id or row number."""
    keys = lists._keys
    if keys.values is None:
        _require_no_other_key(lists, asked, Answer({"query": False}, f"they are in {_IN_ORDER}"))
        if (count := len(lists._listed.lengths)) != len(asked):
            raise DataError(
                f"Lists without ids must be in {_IN_ORDER}, but there are {count:,} lists for "
                f"{len(asked):,} queries. {SHAPES}"
            )
        return Join(np.argsort(asked.order), f"by row, in {_IN_ORDER}")
    codes, ids = encode_ids(keys.values, holes=False)
    if (codes < 0).any():
        raise DataError(f"List {codes.argmin() + 1:,} has no user. Fill it in, or remove it.")
    query = codes_in(asked.ids, ids)[codes]
    user = (
        codes_in(asked.user_ids.unique(), ids)[codes] if asked.ids is not asked.user_ids else query
    )
    if (rows := _as_row_numbers(lists, ids, asked, query, user, codes)) is not None:
        return _one_each(lists, asked, rows, f"from {keys.name}, as rows of split.queries()")
    if keys.may_count_rows:
        _require_no_other_key(lists, asked, Answer({"by_row": False}, f"{keys.name} is the query"))
    if (query < 0).all() and (user < 0).all():
        raise no_match("user", ids, asked.ids)
    is_user = (query < 0).all() or (asked.ids is not asked.user_ids and _names_user(lists))
    if is_user and (user >= 0).any():
        return _by_user(lists, asked, user)
    _require_same_users(lists, asked, query)
    return _one_each(lists, asked, query, f"from {keys.name}")


def _names_user(lists: Lists) -> bool:
    return names_query(lists._keys.name) and not names_query_id(lists._keys.name)


def no_match(kind: str, ours: pd.Index, theirs: pd.Index, way_out: str = "") -> DataError:
    """Make the error for ids that match none of the split's, which shows some of both.

    If our user ids have brackets or colons in them, the file was cut into fields wrongly.
    """
    ours, theirs = ours.unique()[:_SHOWN_IDS], theirs.unique()[:_SHOWN_IDS]
    odd, usual = (ids.astype(str).str.contains(r"[():\[\]]").any() for ids in (ours, theirs))
    if kind == "user" and odd and not usual:
        return DataError(
            f"The shape of these lists is not known: a row begins with {ours[0]!r}. {SHAPES}"
        )
    return DataError(
        f"No {kind} of the lists is in the split. The lists have {kind} ids such as "
        f"{quoted(ours.tolist())}, and the split has {quoted(theirs.tolist())}. Map internal "
        f"numbers back to the log's ids; split.queries() shows them.{way_out}"
    )


def _as_row_numbers(
    lists: Lists, ids: pd.Index, asked: StageQueries, query: Ints, user: Ints, codes: Ints
) -> Ints | None:
    """Give each list's query if its key is a row number of ``split.queries()``."""
    choices, name = lists._choices, lists._keys.name
    if choices.by_row is False or not (choices.by_row or lists._keys.may_count_rows):
        return None
    if ids.dtype.kind not in "iu" or ids.min() < 0 or ids.max() >= len(asked):
        if choices.by_row:
            raise DataError(
                f"by_row=True needs row numbers from 0 to {len(asked) - 1:,} in {name}, which has "
                f"{quoted(ids[[0, -1]].tolist())}. Leave it out if those are ids."
            )
        return None
    rows: Ints = asked.order[ids.to_numpy()[codes]]
    _require_no_other_key(lists, asked, Answer({"by_row": True}, f"{name} numbers the rows"))
    if choices.by_row or np.array_equal(rows, query) or ((query < 0) & (user < 0)).all():
        return rows
    raise choices.question(
        f"The numbers in {name} could be ids of the split, or rows of split.queries().",
        Answer({"by_row": True}, "they are row numbers, as in a column of split.queries()"),
        Answer({"by_row": False}, "they are ids"),
    )


def _require_no_other_key(lists: Lists, asked: StageQueries, otherwise: Answer) -> None:
    """Ask if a spare column holds the split's ids, one to a list, as it may be the query."""
    for name, column in lists._keys.spare.items() if lists._choices.by_row is None else ():
        if column.type == pa.bool_() or column.null_count or names_other_items(name):
            continue
        ids = encode_ids(column, holes=False)[1]
        if len(ids) == len(column) and (codes_in(asked.ids, ids) >= 0).mean() > _MOSTLY:
            raise lists._choices.question(
                f"No column is named as the query, but {name!r} holds the split's ids.",
                Answer({"query": name}, f"{name} is the query"),
                otherwise,
            )


def _require_same_users(lists: Lists, asked: StageQueries, query: Ints) -> None:
    """Ask which column is right if the query ids and the user ids beside them disagree."""
    if lists._keys.users is None:
        return
    codes, ids = encode_ids(lists._keys.users, holes=False)
    user = np.append(codes_in(asked.events.user_ids, ids), -1)[codes]
    if ((query >= 0) & (user != asked.users[query])).any():
        raise lists._choices.question(
            f"The queries in {lists._keys.name} are not those of the users beside them.",
            Answer({"query": lists._keys.user_name}, "the users are right"),
            Answer({"query": lists._keys.name}, "the queries are right"),
        )


def _one_each(lists: Lists, asked: StageQueries, query: Ints, how: str) -> Join:
    list_of_query, notes = _chosen(lists, query, len(asked), asked.ids, [])
    return Join(list_of_query, how, notes)


def _chosen(
    lists: Lists, owner: Ints, count: int, ids: pd.Index, more: list[Answer]
) -> tuple[Ints, tuple[str, ...]]:
    """Pick the list of each query or user. ``owner`` is -1 for a list that nobody asked for."""
    several, notes = lists._choices.several, []
    if unasked := int(np.count_nonzero(owner < 0)):
        notes.append(f"Left out for lack of a query: {counted(unasked, 'list')}.")
    numbers = np.flatnonzero((owner >= 0) & (lists._listed.lengths >= 0))
    counts = np.bincount(owner[numbers], minlength=count)
    if counts.max() > 1:
        if several not in ("first", "last"):
            raise _has_several(lists, ids[int(counts.argmax())], int(counts.max()), more)
        surplus = counted(len(numbers) - int(np.count_nonzero(counts)), "list")
        notes.append(f"Each query's {several} list counts, and {surplus} are left out.")
    chosen = np.full(count, -1)
    numbers = numbers[::-1] if several == "first" else numbers
    chosen[owner[numbers]] = numbers
    return chosen, tuple(notes)


def _has_several(lists: Lists, whose: object, count: int, more: list[Answer]) -> UnclearListsError:
    by = f", told apart by {lists._parted_by!r}" if lists._parted_by else ""
    return lists._choices.question(
        f"There are {count} lists for {whose}{by}, and a query takes one. If they are seeds or "
        "other models, pass each by itself.",
        *more,
        Answer({"several": "last"}, "each query's last list counts"),
        Answer({"several": "first"}, "each query's first list counts"),
        Answer({"several": "merge"}, "they are pieces of one list"),
    )


def _by_user(lists: Lists, asked: StageQueries, user: Ints) -> Join:
    """Join lists that name their user, where the queries have other ids than their users."""
    several, name = lists._choices.several, lists._keys.name
    user_of_query = np.cumsum(changes(asked.users)) - 1
    queries = np.bincount(user_of_query)
    counts = np.bincount(user[user >= 0], minlength=len(queries))
    has_as_many = bool(((counts == queries) | (counts == 0)).all())
    is_plain = np.array_equal(user, user_of_query[asked.order]) or counts.max() == 1
    if several == "in_order" or (
        several is None and has_as_many and (is_plain or lists._is_numbered)
    ):
        if not has_as_many:
            at = int(((counts != queries) & (counts > 0)).argmax())
            raise DataError(
                f"several='in_order' needs a list for each of a user's queries, but "
                f"{asked.user_ids.unique()[at]} has {counts[at]} for {queries[at]}. Give each "
                "list its query_id from split.queries()."
            )
        return _in_order(lists, asked, user, user_of_query)
    more = [Answer({"several": "in_order"}, "a user's lists answer that user's queries in order")]
    chosen, notes = _chosen(
        lists, user, len(queries), asked.user_ids.unique(), more if has_as_many else []
    )
    lengths = lists._listed.lengths[chosen[chosen >= 0]] / queries[chosen >= 0]
    grows_with_queries = np.ptp(lengths) == 0 and np.ptp(queries[chosen >= 0]) > 0
    if several != "all" and (asked.has_own_histories or grows_with_queries):
        raise lists._choices.question(
            "A user has several queries but one list, which may have been made from the targets of "
            "the earlier ones. Key each list by its query_id from split.queries().",
            Answer({"several": "all"}, "the list was made before all of them"),
        )
    note = "Each user has one list, which answers all of that user's queries."
    return Join(chosen[user_of_query], f"from {name}", (*notes, note))


def _in_order(lists: Lists, asked: StageQueries, user: Ints, user_of_query: Ints) -> Join:
    """Give a user's n-th list to that user's n-th row of ``split.queries()``."""
    numbers = np.flatnonzero(user >= 0)
    numbers = numbers[stable_order(user[numbers])]
    queries = asked.order[stable_order(user_of_query[asked.order])]
    list_of_query = np.full(len(asked), -1)
    list_of_query[queries[np.isin(user_of_query[queries], user)]] = numbers
    list_of_query[lists._listed.lengths[list_of_query] < 0] = -1
    unasked = len(user) - len(numbers)
    notes = (f"Left out for lack of a query: {counted(unasked, 'list')}.",) if unasked else ()
    by = lists._parted_by or "their order"
    return Join(list_of_query, f"from {lists._keys.name}, and a user's several by {by}", notes)
