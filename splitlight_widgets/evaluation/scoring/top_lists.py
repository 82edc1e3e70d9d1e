"""The lists of baselines, networks and files all take the one form that is defined here."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...arrays import Ints, Mask
from ...models.top_items import NO_ITEM
from ...shards.threads import chunks, in_threads
from ...splits.stage_queries import StageQueries


@dataclass(frozen=True, eq=False)
class TopLists:
    """This holds one run's lists. ``items`` has a row of item codes per query, best first.

    ``item_ids`` names the log's codes, and then any that the log lacks. ``answered`` marks the
    queries that have a list, and ``tied`` the places whose score another item has too.
    """

    items: Ints
    item_ids: pd.Index
    answered: Mask
    tied: Mask | None = None
    catalogue: int | None = None  # So many of the ids are items, if that is more than the log has.
    caveat: str = ""  # This says why a network was trained too poorly to support a verdict.

    def only(self, kept: Mask | None) -> "TopLists":
        if kept is None:
            return self
        tied = None if self.tied is None else self.tied[kept]
        return replace(self, items=self.items[kept], answered=self.answered[kept], tied=tied)

    def seen(self, asked: StageQueries) -> Mask:
        """Mark the places whose item is in the query's own input."""

        def seen(rows: slice) -> Mask:
            items, query = self.items[rows], np.arange(rows.start, rows.stop)[:, None]
            marks: Mask = (items != NO_ITEM) & asked.in_input(query, items)
            return marks

        return np.concatenate(in_threads(seen, chunks(len(self.items), 2**14)))
