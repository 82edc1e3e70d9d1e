"""The negatives that some splits come with: the items that each target is ranked among."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import DataError
from ...log.ids import encode_ids, share_ids
from ...reading.columns import plain_name
from ...reading.formats.text import text_blocks
from ...reading.list_columns import parsed_lists
from ..assignment import STAGES, Assignment, Stage

COLUMNS = ["stage", "user_id", "item_id"]

_NEGATIVES = re.compile(r"neg(ative)?s?(items?|ids?|itemids?)?")
_WITH_TARGET = re.compile(r"(cand(idate)?s?|cans)(items?|ids?|itemids?)?")


def listed_in_columns(assignment: Assignment) -> pd.DataFrame | None:
    """From a column of the targets. A list of candidates holds the target by design."""
    for column in assignment.log.extras:
        has_target = _WITH_TARGET.fullmatch(plain_name(column))
        if has_target or _NEGATIVES.fullmatch(plain_name(column)):
            tables = [_of_column(assignment, stage, column, bool(has_target)) for stage in STAGES]
            filled = [table for table in tables if len(table)]
            return pd.concat(filled, ignore_index=True) if filled else None
    return None


def _of_column(assignment: Assignment, stage: Stage, column: str, has_target: bool) -> pd.DataFrame:
    rows = assignment.subset(f"{stage}_target").to_pandas().dropna(subset=column)
    lists = pa.chunked_array([pa.array(rows[column])])
    if not pa.types.is_nested(lists.type):
        lists = parsed_lists(lists.cast(pa.large_string()), repr(column))
    owners = rows.iloc[pc.list_parent_indices(lists.combine_chunks()).to_numpy()]
    table = _table(
        assignment, stage, pa.chunked_array([pa.array(owners["user_id"])]), pc.list_flatten(lists)
    )
    is_target = table["item_id"].astype(str).to_numpy() == owners["item_id"].astype(str).to_numpy()
    return table[~is_target] if has_target else table


def listed_in_file(assignment: Assignment, stage: Stage, path: Path) -> pd.DataFrame | None:
    """From lines of a user and negatives; NCF's begin with ``(user,target)``.

    None if the lines are not about the stage's users.
    """
    text = re.sub(r"(?m)^\(([^,)]*),[^)]*\)", r"\1", "".join(text_blocks(path, "utf-8-sig")))
    lines = pa.array(filter(None, map(str.strip, text.split("\n"))), pa.large_string())
    fields = pc.split_pattern_regex(lines, r"[\s,]+")
    items = pc.list_slice(fields, 1)
    users = pc.list_element(fields, 0).take(pc.list_parent_indices(items))
    if not len(users):
        return None
    table = _table(
        assignment, stage, pa.chunked_array([users]), pa.chunked_array([items.flatten()])
    )
    known = assignment.subset(f"{stage}_target").events.owner_ids
    return table if table["user_id"].isin(known).mean() > 0.5 else None


def _table(
    assignment: Assignment, stage: Stage, users: pa.ChunkedArray, items: pa.ChunkedArray
) -> pd.DataFrame:
    log = assignment.log
    ids = (_written_like(users, log.events.user_ids), _written_like(items, log.item_ids))
    return pd.DataFrame(dict(zip(COLUMNS, (stage, *ids), strict=True)))


def _written_like(column: pa.ChunkedArray, theirs: pd.Index) -> pd.Index:
    if not len(column):
        return theirs[:0]
    codes, own = encode_ids(column, holes=False)
    if (codes < 0).any():
        raise DataError("A list of candidates has an empty place. Remove it.")
    (_, shared_codes), shared = share_ids([theirs, own])
    return shared[np.asarray(shared_codes)[codes]]
