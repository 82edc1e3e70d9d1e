"""Counts, for a few targets, the rows of their items that come no earlier. No row is sorted."""

import numpy as np

from ...arrays import Ints, order_by

_CELLS_PER_TARGET = 4


class TargetIndex:
    """An item's targets cut its time into slots, one more than there are targets.

    Its time is also cut into equal cells, most of which hold no target. Only a row in one that
    does has to be searched for.
    """

    def __init__(self, item: Ints, time: Ints, item_codes: int, ends: tuple[int, int]) -> None:
        self._order, self._origin = order_by(item, time), ends[0]
        self._item, self._time = item[self._order], time[self._order]
        self._per_item = np.bincount(item, minlength=item_codes)
        bits = (ends[1] - ends[0]).bit_length()
        cell_bits = np.frexp(_CELLS_PER_TARGET * self._per_item)[1].clip(max=bits)
        cells = 1 << cell_bits.astype(np.int64)
        self._shift, self._first_cell = (bits - cell_bits).astype(np.uint8), cells.cumsum() - cells
        in_cell = np.bincount(self._cells(item, time), minlength=cells.sum())
        self._before_cell = np.append(0, in_cell.cumsum()).astype(np.int32)
        self.size = len(item) + item_codes

    def slots(self, item: Ints, time: Ints) -> Ints:
        item = item.astype(np.intp)
        cells = self._cells(item, time)
        low, high = self._before_cell.take(cells), self._before_cell[1:].take(cells)
        rows = np.flatnonzero(low < high)
        while len(rows):
            middle = (low[rows] + high[rows]) >> 1
            is_past = self._time.take(middle) <= time.take(rows)
            low[rows[is_past]], high[rows[~is_past]] = middle[is_past] + 1, middle[~is_past]
            rows = rows[low[rows] < high[rows]]
        return item + low

    def later_rows(self, rows_by_slot: Ints) -> Ints:
        """For each target, in the order that they were given in."""
        up_to, later = rows_by_slot.cumsum(), np.empty(len(self._item), dtype=np.int64)
        last_slot = self._per_item.cumsum()[self._item] + self._item
        later[self._order] = up_to[last_slot] - up_to[np.arange(len(later)) + self._item]
        return later

    def _cells(self, item: Ints, time: Ints) -> Ints:
        cells: Ints = self._first_cell.take(item) + (time - self._origin >> self._shift.take(item))
        return cells
