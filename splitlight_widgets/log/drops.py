"""These classes record which rows of a shard a step drops, and why."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ..arrays import Ints


@dataclass(frozen=True)
class Drops:
    """This summary lists the reason and the number of rows of each drop so far.

    All shards make the same drops in the same order, so their counts can be added up.
    """

    reasons: tuple[str, ...] = ()
    rows: tuple[int, ...] = ()

    @staticmethod
    def merge(parts: Sequence["Drops"]) -> "Drops":
        rows = zip(*(part.rows for part in parts), strict=True)
        return replace(parts[0], rows=tuple(map(sum, rows)))

    @property
    def names(self) -> list[str]:
        """Return the distinct reasons, in the order of their first use."""
        return list(dict.fromkeys(self.reasons))

    @property
    def by_reason(self) -> dict[str, int]:
        """Count the dropped rows by reason, in the order in which the reasons first took a row."""
        counts: dict[str, int] = {}
        for reason, rows in zip(self.reasons, self.rows, strict=True):
            if rows:
                counts[reason] = counts.get(reason, 0) + rows
        return counts


@dataclass(frozen=True, eq=False)
class DropCodes:
    """These codes mark the dropped rows of one shard.

    A row's code is 0 if it is kept. Otherwise it is the position of the row's reason in
    ``drops.names``, counted from 1.
    """

    codes: NDArray[np.uint8]
    drops: Drops = Drops()

    @classmethod
    def none(cls, rows: int) -> "DropCodes":
        """Return codes that keep every row."""
        return cls(np.zeros(rows, dtype=np.uint8))

    def drop(self, rows: Ints, reason: str) -> "DropCodes":
        """Return a copy with these rows dropped. A row already dropped keeps its first reason."""
        codes, rows = self.codes, rows[self.codes.take(rows) == 0]
        drops = Drops((*self.drops.reasons, reason), (*self.drops.rows, len(rows)))
        if len(rows):
            codes = codes.copy()
            codes[rows] = 1 + drops.names.index(reason)
        return DropCodes(codes, drops)
