"""Several histories to a row, so that next to no work goes into padding."""

from bisect import bisect_right
from dataclasses import dataclass

import numpy as np

from ...arrays import Ints, pack, stable_order


def fill_rows(lengths: Ints, width: int) -> tuple[Ints, int]:
    """Where each history starts in a grid of rows, counted in cells, and the number of rows."""
    waiting = np.argsort(lengths, kind="stable").tolist()
    sizes = lengths[waiting].tolist()
    starts, rows = np.zeros(len(lengths), dtype=np.int64), 0
    while waiting:
        used = 0
        while fitting := bisect_right(sizes, width - used):
            starts[waiting.pop(fitting - 1)] = rows * width + used
            used += sizes.pop(fitting - 1)
        rows += 1
    return starts, rows


@dataclass(frozen=True)
class Layout:
    """One grid that holds every batch, so that the training step is compiled once.

    Histories are ranked by length and cut into as many strata as a batch has users. Each stratum
    owns a slot as long as its longest history and lends one history to each batch.
    """

    lengths: Ints
    steps: int
    slot_starts: Ints
    rows: int
    width: int
    slots: Ints

    @classmethod
    def of(cls, lengths: Ints, batch: int) -> "Layout":
        ranked = np.sort(lengths[lengths > 0])[::-1]
        steps = -(-len(ranked) // batch)
        slots, width = ranked[::steps], int(ranked[0])
        starts, rows = fill_rows(slots, width)
        return cls(lengths, steps, starts, rows, width, slots)

    def deal(self, rng: np.random.Generator) -> Ints:
        """Each history's first cell in the grids of one epoch, laid one after another."""
        lengths, slots = self.lengths, len(self.slot_starts)
        ranked = stable_order(pack(self.width - lengths, rng.permutation(len(lengths))))
        ranked = ranked[: np.count_nonzero(lengths)]
        step = rng.permuted(np.tile(np.arange(self.steps), (slots, 1)), axis=1)
        cells = step * (self.rows * self.width) + self.slot_starts[:, None]
        starts = np.zeros(len(lengths), dtype=np.int64)
        starts[ranked] = cells.ravel()[: len(ranked)]
        return starts
