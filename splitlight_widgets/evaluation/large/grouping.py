"""This module brings each user's targets and lists together, in groups that fit in memory."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ...arrays import Ints, Mask, changes, rows_by_group
from ...audit.split_audit import SplitAudit
from ...log.events import Events
from ...log.interactions import Interactions
from ...reading.table import SourceTable, stacked_tables
from ...shards.base import Shards
from ...shards.disk import Disk
from ...shards.threads import cores
from ...splits.assignment import Assignment, shards_with_roles, to_roles
from ...splits.stage_queries import StageQueries
from ..lists.pieces import ListsInPieces, user_hashes
from ..scores.slices import FLAGS
from ..scoring.settings import USER_GROUPS

ENTRIES_AT_ONCE = 1_000_000  # A group, and a piece of a table, have about so many listed items.
_MOST_THREADS = 4

Run = tuple[str, int]  # This is a model's name, and the number of one of its runs.
_Piece = tuple[Run | None, Any]  # This has some rows of a run's lists, or else of the targets.


@dataclass(frozen=True, eq=False)
class Group:
    """A group holds some users' queries, without their inputs, and the rows of their lists.

    ``flags`` has a value for each target, and ``user_group`` the jackknife's group of each query.
    """

    asked: StageQueries
    flags: dict[str, Mask]
    user_group: Ints
    tables: dict[Run, SourceTable]


def grouped(audit: SplitAudit, runs: Mapping[Run, ListsInPieces]) -> Shards[Group | None]:
    """Divide the targets and the lists by user, in temporary files. A group may have no target."""
    split, entries = audit.split._assignment, max(each._entries_a_list for each in runs.values())
    count = math.ceil(split.size(f"{audit.stage}_target") * entries / ENTRIES_AT_ONCE)

    def cut(piece: _Piece) -> list[_Piece]:
        run, rows = piece
        if run is None:
            hashes = user_hashes(pa.chunked_array([pa.array(rows["user_id"])]))
        else:
            rows = replace(
                rows, columns=[pa.chunked_array([c.combine_chunks()]) for c in rows.columns]
            )
            hashes = user_hashes(rows.columns[runs[run]._key])
        return [(run, rows.take(own)) for own in rows_by_group(hashes % count, count)]

    with Disk(min(cores(), _MOST_THREADS)).cleared_on_failure() as disk:
        pieces = disk.store(_pieces(audit, runs))
        return pieces.map(cut).exchange(count).map(lambda shard: _group(shard[1], audit))


def _pieces(audit: SplitAudit, runs: Mapping[Run, ListsInPieces]) -> Iterator[_Piece]:
    users_before = 0
    for targets in audit._listing("targets")._tables(slice(None)):
        if not len(targets):
            continue
        numbers = users_before + np.cumsum(changes(targets["user_id"].factorize()[0]))
        users_before, flags = int(numbers[-1]), targets.select_dtypes(bool).columns
        kept = targets[["user_id", "item_id", *(name for name in FLAGS if name in flags)]]
        yield None, kept.assign(user_number=numbers).reset_index(drop=True)
    for run, lists in runs.items():
        waiting: list[SourceTable] = []
        for piece in lists._pieces():
            waiting.append(piece)
            # Each piece is later cut once for every group, so few large ones are quickest.
            if (
                sum(column.nbytes for each in waiting for column in each.columns)
                > 32 * ENTRIES_AT_ONCE
            ):
                yield run, stacked_tables(waiting)
                waiting = []
        if waiting:
            yield run, stacked_tables(waiting)


def _group(pieces: Sequence[_Piece], audit: SplitAudit) -> Group | None:
    targets = pd.concat([rows for run, rows in pieces if run is None], ignore_index=True)
    if targets.empty:
        return None
    tables: dict[Run, list[SourceTable]] = {}
    for run, rows in pieces:
        if run is not None and len(rows):
            tables.setdefault(run, []).append(rows)
    asked = StageQueries(_of_targets(targets, audit.split._assignment, audit.stage), audit.stage)
    flags = {name: targets[name].to_numpy() for name in FLAGS if name in targets}
    user_group = targets["user_number"].to_numpy()[asked.first_targets] % USER_GROUPS
    return Group(
        asked, flags, user_group, {run: stacked_tables(own) for run, own in tables.items()}
    )


def _of_targets(targets: pd.DataFrame, split: Assignment, stage: str) -> Assignment:
    """Make a split of nothing but these targets, which is all that lists are joined to."""
    users, user_ids = pd.factorize(targets["user_id"])
    rows, item_ids = np.arange(len(targets)), split.log._item_ids
    items, extras = targets["item_id"].to_numpy(copy=True), pd.DataFrame(index=targets.index)
    events = Events(users, items, rows, rows, len(item_ids), 1, pd.Index(user_ids), extras)
    log = Interactions._of(split.log.name, events, item_ids, ())
    roles = to_roles({f"{stage}_target": np.ones(len(rows), dtype=bool)})
    return Assignment(log, shards_with_roles(log, roles), split.applied)
