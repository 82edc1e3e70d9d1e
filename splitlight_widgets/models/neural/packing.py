"""Packing puts several histories in one row, so that next to no work goes into padding."""

from bisect import bisect_right
from dataclasses import dataclass

import numpy as np

from ...arrays import Ints, pack, stable_order


def fill_rows(lengths: Ints, width: int) -> tuple[Ints, int]:
    """Pack histories into rows of ``width`` cells, always taking the longest that still fits.

    Returns the cell at which each history starts, counted row after row, and the number of rows.
    """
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
    """All batches share one grid of cells, so that the training step is compiled only once.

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
        """Lay out histories of these lengths, with at most ``batch`` of them in a step."""
        ranked = np.sort(lengths[lengths > 0])[::-1]
        steps = -(-len(ranked) // batch)
        slots, width = ranked[::steps], int(ranked[0])
        starts, rows = fill_rows(slots, width)
        return cls(lengths, steps, starts, rows, width, slots)

    def deal(self, rng: np.random.Generator) -> Ints:
        """Deal the histories of each stratum to the steps of an epoch at random.

        Returns each history's first cell, counted through the grids of all steps.
        """
        lengths, slots = self.lengths, len(self.slot_starts)
        ranked = stable_order(pack(self.width - lengths, rng.permutation(len(lengths))))
        ranked = ranked[: np.count_nonzero(lengths)]
        step = rng.permuted(np.tile(np.arange(self.steps), (slots, 1)), axis=1)
        cells = step * (self.rows * self.width) + self.slot_starts[:, None]
        starts = np.zeros(len(lengths), dtype=np.int64)
        starts[ranked] = cells.ravel()[: len(ranked)]
        return starts
