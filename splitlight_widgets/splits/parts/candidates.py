"""This module reads the negatives that some splits come with, among which targets are ranked."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import DataError
from ...log.ids import encode_ids, share_ids
from ...reading.columns import plain_name
from ...reading.formats.text import text_blocks
from ...reading.lists.cells import owners_of, parsed_lists
from ...reading.lists.histories import LISTED_ROW
from ..assignment import STAGES, Assignment, Stage

COLUMNS = ["stage", "user_id", "item_id"]

_NEGATIVES = re.compile(r"neg(ative)?s?(items?|ids?|itemids?)?")
_WITH_TARGET = re.compile(r"(cand(idate)?s?|cans)(items?|ids?|itemids?)?")


def candidates_of(assignment: Assignment, labelled: Sequence[pd.DataFrame]) -> pd.DataFrame | None:
    """Gather the negatives from the rows that were labelled 0, or from a column of the targets."""
    tables = [
        _table(assignment, rows["stage"].iloc[0], rows, _as_arrow(rows["item_id"]))
        for rows in labelled
        if len(rows)
    ]
    for column in assignment.log._extras if not tables else ():
        has_target = _WITH_TARGET.fullmatch(plain_name(column))
        if has_target or _NEGATIVES.fullmatch(plain_name(column)):
            tables = [_of_column(assignment, stage, column, bool(has_target)) for stage in STAGES]
            break
    filled = [table for table in tables if len(table)]
    return pd.concat(filled, ignore_index=True) if filled else None


def _of_column(assignment: Assignment, stage: Stage, column: str, has_target: bool) -> pd.DataFrame:
    """Return a stage's negatives from a column that has a list of items for each target.

    With ``has_target``, the lists are candidates, which hold the target by design, so it is removed
    from them.
    """
    rows = assignment.subset(f"{stage}_target").to_pandas().dropna(subset=column)
    lists = _as_arrow(rows[column])
    if not pa.types.is_nested(lists.type):
        lists = parsed_lists(lists.cast(pa.large_string()), repr(column))
    owners = rows.iloc[owners_of(lists)]
    table = _table(assignment, stage, owners, pc.list_flatten(lists))
    if has_target:
        listed, wanted = (each["item_id"].astype(str).to_numpy() for each in (table, owners))
        kept = np.flatnonzero(listed != wanted)
        table, owners = table.iloc[kept], owners.iloc[kept]
    if LISTED_ROW in table or rows["user_id"].is_unique:
        return table
    # The targets of one query may each repeat its negatives, which are then one list.
    first_rows = pd.Series(owners.index, table.index).groupby([table["user_id"], table["item_id"]])
    return table[first_rows.transform("first") == owners.index]


def _as_arrow(values: "pd.Series[Any]") -> pa.ChunkedArray:
    column = pa.array(values)
    return column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column])


def listed_in_file(assignment: Assignment, stage: Stage, path: Path) -> pd.DataFrame | None:
    """Read a stage's negatives from a file whose lines each hold a user and then items.

    NCF's lines begin with ``(user,target)`` instead of the user. The result is ``None`` if the
    lines are not about the stage's users.
    """
    text = re.sub(r"(?m)^\(([^,)]*),[^)]*\)", r"\1", "".join(text_blocks(path, "utf-8-sig")))
    lines = pa.array(filter(None, map(str.strip, text.split("\n"))), pa.large_string())
    fields = pc.split_pattern_regex(lines, r"[\s,]+")
    items = pc.list_slice(fields, 1)
    users = pc.list_element(fields, 0).take(pc.list_parent_indices(items))
    if not len(users):
        return None
    owners = pd.DataFrame({"user_id": users.to_pandas()})
    table = _table(assignment, stage, owners, pa.chunked_array([items.flatten()]))
    known = assignment.subset(f"{stage}_target")._events.owner_ids
    return table if table["user_id"].isin(known).mean() > 0.5 else None


def _table(
    assignment: Assignment, stage: Stage, owners: pd.DataFrame, items: pa.ChunkedArray
) -> pd.DataFrame:
    """Build a stage's table of negatives, with ids in the same form as the log's.

    ``owners`` has the user of each item, and also its listed row if each row is a query.
    """
    log, users = assignment.log, _as_arrow(owners["user_id"])
    ids = (_written_like(users, log._events.user_ids), _written_like(items, log._item_ids))
    table = pd.DataFrame(dict(zip(COLUMNS, (stage, *ids), strict=True)))
    if LISTED_ROW in owners and assignment.lists_histories(stage):
        table[LISTED_ROW] = owners[LISTED_ROW].to_numpy(np.int64)
    return table


def _written_like(column: pa.ChunkedArray, theirs: pd.Index) -> pd.Index:
    """Return the column's ids in the form that they share with ``theirs``, as numbers or text."""
    if not len(column):
        return theirs[:0]
    codes, own = encode_ids(column, holes=False)
    if (codes < 0).any():
        raise DataError("A list of candidates has an empty place. Remove it.")
    (_, shared_codes), shared = share_ids([theirs, own])
    return shared[np.asarray(shared_codes)[codes]]
