"""This module reads tables with a history and a target in each row.

Session-based and LLM papers ship their data in this form. The histories of one user's rows overlap,
so they are merged into one sequence of events. Each target keeps the stretch of that sequence which
its row listed, and so each row stays one query.
"""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Ints, changes, order_by, runs, spans
from ...errors import DataError
from ...log.ids import encode_ids, share_ids
from ..columns import locate, plain_name, usual_role
from ..table import Hints, SourceTable
from .cells import is_list, owners_of
from .item_columns import (
    HISTORIES,
    ITEM_LISTS,
    clear_roles,
    fields_of,
    holds_lists,
    lists_in,
    named_lists,
    only_one,
    rows_of,
)
from .padding import has_id, padding_among, with_padding_noted

# This module adds these columns. All but the first and the last are empty for a history's events.
IS_TARGET = "is_listed_target"
LISTED_ROW = "listed_row"  # This is the row of the source, counted from 0.
LISTED_QUERY = "listed_query"  # This is the row's query id, if the source has one beside the user.
LISTED_FROM, LISTED_TO = "listed_from", "listed_to"  # The row's history spans these positions.
LISTED_POSITION = "listed_position"  # This is an event's position in its user's sequence, from 0.
SPAN_COLUMNS = (LISTED_FROM, LISTED_TO, LISTED_POSITION)
ROW_USER = "row "  # The ids of made-up users begin with this.

_TARGETS = re.compile(
    r"(targets?|labels?|next|answers?|output|pos(itive)?s?|groundtruth|gt|y)(items?|ids?|itemids?)?"
)
_NO_USER = re.compile(r"len|size|count|label|click|rating|title|text|time|index|unnamed|column0")

Items = tuple[int, ...]


@dataclass(frozen=True)
class _ListedItems:
    """This holds the items of all rows, one row after another, and how many each row has."""

    items: pa.ChunkedArray
    lengths: Ints

    @property
    def ends(self) -> Ints:
        return self.lengths.cumsum()


def history_column(table: SourceTable, hints: Hints) -> int | None:
    """Find the column that lists the items before each row's own."""
    if hints.history is False:
        return None
    if hints.history is not None and hints.history is not True:
        return locate(table.names, "history", hints.history)
    item = clear_roles(table, hints).get("item")
    # Beside a list of targets, only a name that says "history" tells which list is which.
    lists_targets = item is not None and holds_lists(table, item, hints)
    names = [HISTORIES] if lists_targets else [HISTORIES, ITEM_LISTS]
    found = [at for at in named_lists(table, hints, *names) if at != item]
    if item is None and not _target_columns(table, found):
        return None
    return only_one(table, found, "history")


def events_of_histories(table: SourceTable, hints: Hints) -> SourceTable | None:
    """Return a table with a row per event, if each row has a target and lists its history.

    Return None for a table of any other shape.
    """
    if not named_lists(table, hints, HISTORIES, ITEM_LISTS) and hints.history in (None, True):
        return None
    table = _with_query_ids_apart(table, hints)
    roles = clear_roles(table, hints)
    if "time" in roles or (position := history_column(table, hints)) is None:
        return None
    if "item" not in roles:
        if (item := only_one(table, _target_columns(table, [position]), "item")) is None:
            return None
        table, roles = _renamed(table, item, "item_id"), roles | {"item": item}
    if hints.in_pieces:
        raise DataError(
            f"{table.source} has a history list in each row, which is read only into memory. "
            "Pass its file without memory_budget=."
        )
    if "user" not in roles:
        table = _with_a_user_per_row(table, hints, {position, *roles.values()})
        roles["user"] = len(table.names) - 1
    table, histories = _listed(table, position, hints)
    if holds_lists(table, roles["item"], hints):
        table, targets = _listed(table, roles["item"], hints)
        if not targets.lengths.all():
            row = table.describe_row(int(targets.lengths.argmin()))
            raise DataError(f"In {table.source}, {row} has no target. Remove that row.")
    else:
        targets = _ListedItems(table.columns[roles["item"]], np.ones(len(table), dtype=np.int64))
    return _as_events(table, position, roles, histories, targets, hints)


def _target_columns(table: SourceTable, histories: Sequence[int]) -> list[int]:
    """Return the columns, such as ``label`` or ``output``, that hold a target beside a history."""
    named = (at for at, name in enumerate(table.names) if _TARGETS.fullmatch(plain_name(name)))
    return [at for at in named if histories and at not in histories]


def _renamed(table: SourceTable, position: int, name: str) -> SourceTable:
    return replace(table, names=[*table.names[:position], name, *table.names[position + 1 :]])


def _with_query_ids_apart(table: SourceTable, hints: Hints) -> SourceTable:
    """Rename a ``query_id`` beside a user column, since it then names the row and not the user."""
    users = [name for name in table.names if usual_role(name) == "user"]
    if "query_id" not in users or len(users) < 2 or "query_id" in hints.names:
        return table
    return _renamed(table, table.names.index("query_id"), LISTED_QUERY)


def _with_a_user_per_row(table: SourceTable, hints: Hints, taken: set[int]) -> SourceTable:
    """Add a column that makes each row its own user, or raise if a column could be the user."""
    for position, name in enumerate(table.names):
        is_free = position not in taken and not holds_lists(table, position, hints)
        if is_free and not _NO_USER.search(plain_name(name)) and "user" not in hints.chosen:
            raise DataError(
                f"No user column was found, but {name!r} could be one. Pass user={name!r}, or "
                "user=False if each row is a user of its own."
            )
    names = [f"source_{name}" if usual_role(name) == "user" else name for name in table.names]
    users = pa.chunked_array([[f"{ROW_USER}{row + 1}" for row in range(len(table))]])
    grown = replace(table, names=[*names, "user_id"], columns=[*table.columns, users])
    return grown.noted("The rows name no user, so each is a user of its own.")


def _listed(table: SourceTable, position: int, hints: Hints) -> tuple[SourceTable, _ListedItems]:
    """Take a column's items out of their lists. The table gets a note on any padding."""
    lists = lists_in(table, position)
    items, rows = pc.list_flatten(lists), owners_of(lists)
    inner = rows
    if is_list(items) and (fields := fields_of(items, hints, table.source)):
        items = fields["item"]
    elif is_list(items):
        inner = owners_of(items)
        items, rows = pc.list_flatten(items), rows[inner]
    padding, ids = padding_among(items, inner, rows, hints, table.source)
    lengths = np.bincount(rows[~padding], minlength=len(table))
    item = clear_roles(table, hints).get("item", position)
    if hints.padding is None and item != position and not is_list(table.columns[item]):
        for each in ids:
            if has_id(table.columns[item], each).any():
                raise DataError(
                    f"In {table.source}, the id {each} pads the histories but is also a target. "
                    f"Pass padding={each} to leave it out everywhere, or padding=False if it is "
                    "an item."
                )
    return with_padding_noted(table, padding, ids), _ListedItems(items.filter(~padding), lengths)


def _as_events(
    table: SourceTable,
    position: int,
    roles: dict[str, int],
    histories: _ListedItems,
    targets: _ListedItems,
    hints: Hints,
) -> SourceTable:
    """Merge each user's histories and targets, and return a table with a row per event.

    ``position`` is that of the history column. Raise if a history does not continue its user's
    other rows, unless the caller has named that column.
    """
    codes, item_ids = _shared_codes(histories.items, targets.items)
    users = pc.dictionary_encode(table.columns[roles["user"]], null_encoding="encode")
    users = users.combine_chunks().indices.to_numpy()
    order, added, firsts = _merged(users, codes, histories, targets)
    breaks = ~changes(users[order]) & (added == histories.lengths[order]) & (added > 0)
    notes = [f"The events are each user's {table.names[position]}, then the rows' own items."]
    if breaks.any() and hints.history is None:
        raise DataError(
            f"In {table.source}, the history in {table.describe_row(int(order[breaks.argmax()]))} "
            f"does not continue the user's other rows. Pass history={table.names[position]!r} to "
            "add its items as further events, or give each row a user of its own."
        )
    if breaks.any():
        notes.append(
            f"The history in {breaks.sum():,} of the rows does not continue the user's other rows, "
            "so its items are further events."
        )

    # Each row adds the end of its history that is new, and then its targets.
    sizes = np.column_stack([added, targets.lengths[order]]).ravel()
    ends = np.column_stack([histories.ends[order], len(histories.items) + targets.ends[order]])
    items = codes[spans(ends.ravel() - sizes, sizes)]
    rows = np.repeat(np.repeat(order, 2), sizes)
    is_target = np.repeat(np.tile([False, True], len(order)), sizes)

    # A row's other columns describe its target, so they are empty for the history's events.
    own = pa.array(rows, mask=~is_target)
    columns = {
        table.names[at]: column.take(rows if at == roles["user"] else own)
        for at, column in enumerate(table.columns)
        if at != position
    }
    made_up = {
        table.names[roles["item"]]: item_ids.take(pa.array(items, mask=items < 0)),
        IS_TARGET: is_target,
        LISTED_ROW: own,
    }
    if len(order) > users.max() + 1:
        starts, lengths = runs(changes(users[rows]))
        made_up[LISTED_FROM] = pa.array(firsts).take(own)
        made_up[LISTED_TO] = pa.array(firsts + histories.lengths).take(own)
        made_up[LISTED_POSITION] = spans(np.zeros_like(starts), lengths)
    columns |= {name: pa.chunked_array([values]) for name, values in made_up.items()}
    return rows_of(table, rows, list(columns), list(columns.values())).noted(*notes)


def _shared_codes(listed: pa.ChunkedArray, targets: pa.ChunkedArray) -> tuple[Ints, pa.Array]:
    """Return shared codes for the histories' items and then the targets, and the codes' ids.

    The two columns may have different types.
    """
    encoded = [encode_ids(column) for column in (listed, targets) if len(column)]
    shared, ids = share_ids([own_ids for _, own_ids in encoded])
    pairs = zip(shared, encoded, strict=True)
    return np.concatenate([np.append(to, -1)[own] for to, (own, _) in pairs]), pa.array(ids)


def _merged(
    users: Ints, codes: Ints, histories: _ListedItems, targets: _ListedItems
) -> tuple[Ints, Ints, Ints]:
    """Overlay each user's rows, so that they form one sequence.

    Return three arrays: the rows in sequence order, how many new items the history of each of those
    adds, and, by source row, the position in the sequence at which its history begins.
    """
    order = order_by(users, histories.lengths)
    added, firsts = histories.lengths[order].copy(), np.zeros(len(order), dtype=np.int64)
    history_ends, target_ends = histories.ends, len(histories.items) + targets.ends

    def items(end: int, length: int) -> Items:
        return tuple(codes[end - length : end].tolist())

    starts, counts = runs(changes(users[order]))
    for start, count in zip(starts[counts > 1], counts[counts > 1], strict=True):
        rows = order[start : start + count].tolist()
        before = {row: items(history_ends[row], histories.lengths[row]) for row in rows}
        wanted = {row: items(target_ends[row], targets.lengths[row]) for row in rows}
        sequence: list[int] = []
        placed: dict[Items, int] = {}
        for at, row in enumerate(_chained(before, wanted), start=start):
            history = before[row]
            overlap = _overlap(sequence, history)
            if overlap == len(history) or history not in placed:
                placed[history] = len(sequence) - overlap
            else:
                overlap = len(history)  # An earlier row has the same history.
            order[at], added[at], firsts[row] = row, len(history) - overlap, placed[history]
            sequence += history[overlap:] + wanted[row]
    return order, added, firsts


def _chained(before: dict[int, Items], wanted: dict[int, Items]) -> Iterator[int]:
    """Yield one user's rows so that each follows the row whose history and target it continues.

    ``before`` has each row's history and ``wanted`` its targets. A history may continue another by
    growing, or by sliding as a window of fixed length.
    """
    known, following = set(before.values()), {}
    for row, history in before.items():
        grown = history + wanted[row]
        slid = grown[len(wanted[row]) :]
        following[row] = grown if grown in known else slid if slid in known else None
    waiting: dict[Items, deque[int]] = defaultdict(deque)
    for row in sorted(before, key=lambda row: following[row] is None):
        waiting[before[row]].append(row)
    continued = set(following.values())
    for history in sorted(before.values(), key=continued.__contains__):
        while waiting[history]:
            yield (row := waiting[history].popleft())
            if (after := following[row]) is not None and waiting[after]:
                history = after


def _overlap(sequence: list[int], history: Items) -> int:
    """Count the most items that both end the sequence and begin the history."""
    for size in range(min(len(sequence), len(history)), 0, -1):
        if sequence[-size] == history[0] and tuple(sequence[-size:]) == history[:size]:
            return size
    return 0
