"""Rows that cannot be read are counted under their first fault, and then refused or listed."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from ..arrays import Ints, Mask
from ..errors import DataError
from ..log.interactions import OTHER_ROLES
from ..units import counted
from .table import SourceTable

# A row counts under the first of these faults that it has. A fault of the file itself, such as a
# surplus field, comes before all of them.
REMEDIES = {
    "missing user id": "choose another column with user=",
    "missing item id": "choose another column with item=",
    "missing or unreadable time": "say how times are written with time_format= (such as "
    "'%d/%m/%Y %H:%M') or unit=, choose another column with time=",
    "time that the clocks skipped or had twice": "write the times with their offsets, give a "
    "fixed one such as timezone='+01:00'",
    "unreadable rating": "choose the column with rating=",
    "missing order": "choose another column with order=",
}


@dataclass(frozen=True, order=True)
class Reject:
    """A reject counts the rows of a table that have one fault, and describes the first of them.

    Rejects sort by the ``rank`` of their fault, and then by the ``number`` of that row in the
    source.
    """

    rank: int
    number: int
    example: str
    reason: str
    remedy: str
    count: int


class Faults:
    """This class collects the faulty rows of a table. ``valid`` marks the rows without a fault."""

    def __init__(self, table: SourceTable) -> None:
        self._table, self._remedies = table, dict(REMEDIES)
        self._rows: dict[str, Ints] = {}
        self.valid: Mask = np.ones(len(table), dtype=bool)
        if table.fault:
            self._remedies = {table.fault.reason: table.fault.remedy} | self._remedies
            self.add(table.fault.reason, np.flatnonzero(table.fault.rows))

    def add(self, reason: str, rows: Ints) -> None:
        self._rows[reason] = rows
        self.valid[rows] = False

    def blamed(self) -> dict[str, Ints]:
        """Return the faulty rows by reason, with each row under its first fault only."""
        taken, blamed = np.empty(0, dtype=np.intp), {}
        for reason in filter(self._rows.__contains__, self._remedies):
            if len(rows := self._rows[reason][~np.isin(self._rows[reason], taken)]):
                blamed[reason], taken = rows, np.concatenate([taken, rows])
        return blamed

    def rejects(self) -> list[Reject]:
        table = self._table
        return [
            Reject(
                _rank(reason),
                int(table.numbers_of(rows[:1])[0]),
                table.describe_row(int(rows[0])),
                reason,
                self._remedies[reason],
                len(rows),
            )
            for reason, rows in self.blamed().items()
        ]

    def unread(self, roles: Mapping[str, int]) -> pd.DataFrame:
        """List the faulty rows with their reasons, numbers and fields as the source has them."""
        table, blamed = self._table, self.blamed()
        rows = np.concatenate([np.empty(0, dtype=np.int64), *blamed.values()])

        def written(column: pa.ChunkedArray) -> pa.ChunkedArray:
            cells = column[: len(table) if blamed else 0].take(rows)
            return cells.cast(pa.string()) if table.from_text else cells

        fields = {
            f"{role}_as_written": written(table.columns[position]).to_pandas()
            for role, position in roles.items()
            if role not in OTHER_ROLES
        }
        reasons = [reason for reason, found in blamed.items() for _ in found]
        return pd.DataFrame({"reason": reasons, "data_row": table.numbers_of(rows) + 1, **fields})


def counted_or_refused(
    source: str, rejects: Sequence[Reject], rows: int, drop: bool
) -> dict[str, int]:
    """Count the dropped rows by reason, from the rejects of all the pieces of a source.

    Raise instead if there are faulty rows and ``drop`` is false, or if no row would be left.
    """
    counts: Counter[str] = Counter()
    for reject in sorted(rejects):
        counts[reject.reason] += reject.count
    if counts and not (drop and counts.total() < rows):
        reason = list(counts)[-1 if drop else 0]
        first = min(reject for reject in rejects if reject.reason == reason)
        some_left = (counts.total() if drop else counts[reason]) < rows
        way_out = ", or leave such rows out with invalid='drop'" if some_left else ""
        raise DataError(
            f"{source}: {reason} in {counts[reason]:,} of {counted(rows, 'row')}, first in "
            f"{first.example}. To go on, {first.remedy}{way_out}."
        )
    return dict(counts)


def in_source_order(unread: pd.DataFrame) -> pd.DataFrame:
    """Sort the unread rows of several pieces as they would be if the source were read whole.

    The row numbers are left out if the source has no row order.
    """
    order = np.lexsort([unread["data_row"], unread["reason"].map(_rank)])
    table = unread.iloc[order].reset_index(drop=True)
    return table if table["data_row"].all() else table.drop(columns="data_row")


def _rank(reason: str) -> int:
    """Return a fault's position in ``REMEDIES``, or -1 for a fault of the file itself."""
    return list(REMEDIES).index(reason) if reason in REMEDIES else -1
