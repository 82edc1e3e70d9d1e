"""A listing selects rows of a log, and fetches from the shards only those that are asked for."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Ints
from ..shards.base import Shards
from .budget import require_memory
from .events import stacked

_FRAME_BYTES_PER_ROW = 48


class Listing:
    """A listing gives selected rows of a log as a frame, whole or page by page.

    ``chosen`` pairs each shard with the positions of its selected rows. ``describe`` makes their
    table from a shard, some of those positions and the ``shared`` arguments.
    """

    def __init__(
        self,
        item_ids: pd.Index,
        chosen: Shards[tuple[Any, Ints]],
        describe: Callable[..., pd.DataFrame],
        *shared: object,
    ) -> None:
        self._item_ids, self._chosen = item_ids, chosen
        self._describe, self._shared = describe, shared

    @cached_property
    def _starts(self) -> Ints:
        """Return where each shard's rows start in the listing, followed by the total."""
        return np.cumsum([0, *self._chosen.map(lambda pair: len(pair[1])).gather()])

    def __len__(self) -> int:
        return int(self._starts[-1])

    def to_pandas(self, renumber: bool = True) -> pd.DataFrame:
        """Return all the rows. Without ``renumber``, keep the index that ``describe`` gave them."""
        if not self._chosen.in_memory:
            require_memory(
                f"A frame of {len(self):,} rows",
                _FRAME_BYTES_PER_ROW * len(self),
                "Take fewer, such as with sl.preprocess(log, sample_users=10_000).",
            )
        return self._named(self._tables(slice(None)).gather(), renumber)

    def page(self, start: int, stop: int) -> pd.DataFrame:
        """Return the rows from ``start`` up to ``stop``, fetching only their shards."""
        starts, stop = self._starts, min(stop, len(self))
        numbers = np.flatnonzero(
            (starts[:-1] < stop) & (starts[1:] > start) & (np.diff(starts) > 0)
        )
        parts = {n: slice(max(0, start - starts[n]), stop - starts[n]) for n in numbers.tolist()}
        wanted = (parts or {0: slice(0)}).items()
        return self._named([self._tables(part).gather([n])[0] for n, part in wanted], True)

    def _tables(self, part: slice) -> Shards[pd.DataFrame]:
        describe, shared = self._describe, self._shared
        return self._chosen.map(lambda pair: describe(pair[0], pair[1][part], *shared))

    def _named(self, tables: list[pd.DataFrame], renumber: bool) -> pd.DataFrame:
        return with_item_ids(stacked(tables, renumber), self._item_ids)


def with_item_ids(table: pd.DataFrame, item_ids: pd.Index) -> pd.DataFrame:
    """Replace the item codes in a table with the ids, since shards know items only by code."""
    if "item_id" not in table:
        return table
    return table.assign(item_id=item_ids[table["item_id"].to_numpy()])
