"""This is the fused sparse product and top-K, which Numba compiles. ``top_items.py`` calls it.

A candidate is one integer key that sorts as it should rank: by score, then with targets last, and
then by item number. The bits of a positive float32 sort as its value does.
"""

import numpy as np
from numba import njit

from ..arrays import Ints

Spans = tuple[Ints, Ints, Ints]  # These are items, and each row's start and end among them.
Rows = tuple[Ints, Ints, np.ndarray]  # These are the offsets, columns and values of a CSR array.

LAST_ITEM = 2**31 - 1


@njit(cache=True, nogil=True)
def _offer(heap: Ints, bits: int, is_target: bool, item: np.int64) -> None:
    """Put a candidate in the place of the worst one of a min-heap, if it is better than that."""
    key = (np.int64(bits) << 32) + (0 if is_target else 2**31) + (LAST_ITEM - np.int64(item))
    if key <= heap[0]:
        return
    place, child = 0, 1
    while child < len(heap):
        if child + 1 < len(heap):
            child += heap[child + 1] < heap[child]
        if heap[child] >= key:
            break
        heap[place] = heap[child]
        place, child = child, 2 * child + 1
    heap[place] = key


@njit(cache=True, nogil=True)
def fill_heaps(
    heaps: Ints,
    width: int,
    inputs: Rows,
    weights: Rows,
    fallback: tuple[Ints, Ints, Ints],
    masked: Spans,
    targets: Spans,
) -> None:
    """Fill each row of ``heaps``, which starts at -1, with the keys of its best items.

    ``fallback`` ranks the items without a score. It has rows of items, best first, rows of each
    item's bits, and the row that each query takes. The time grows with the weights that the inputs
    touch, and not with the ``width`` of the catalogue.
    """
    offsets, columns, values = weights
    sums = np.zeros(width, np.float32)
    bits = sums.view(np.int32)
    closed_in, wanted_in = np.full(width, -1), np.full(width, -1)
    for row in range(len(heaps)):
        heap, entries = heaps[row], range(inputs[0][row], inputs[0][row + 1])
        touched = 0
        for entry in entries:
            source, weight = inputs[1][entry], inputs[2][entry]
            touched += offsets[source + 1] - offsets[source]
            for at in range(np.uint64(offsets[source]), np.uint64(offsets[source + 1])):
                sums[np.uint32(columns[at])] += weight * values[at]
        for at in range(masked[1][row], masked[2][row]):
            sums[masked[0][at]], closed_in[masked[0][at]] = 0, row
        for at in range(targets[1][row], targets[2][row]):
            if targets[0][at] < width:
                wanted_in[targets[0][at]] = row
        # The second pass takes each sum once, and leaves it at zero for the next row.
        floor = 1
        if touched > width:  # Going through all items is then the shorter way.
            for every in range(np.uint64(width)):
                if bits[every] >= floor:
                    _offer(heap, bits[every], wanted_in[every] == row, np.int64(every))
                    floor, closed_in[every] = max(1, heap[0] >> 32), row
            bits[:], entries = 0, range(entries.stop, entries.stop)
        for entry in entries:
            source = inputs[1][entry]
            for at in range(np.uint64(offsets[source]), np.uint64(offsets[source + 1])):
                item = np.uint32(columns[at])
                if bits[item] >= floor:
                    _offer(heap, bits[item], wanted_in[item] == row, np.int64(item))
                    floor, closed_in[item] = max(1, heap[0] >> 32), row
                bits[item] = 0
        fallback_bits = fallback[1][fallback[2][row]]
        for other in fallback[0][fallback[2][row]]:
            worst_bits, worst_is_target = heap[0] >> 32, not heap[0] & 2**31
            if fallback_bits[other] + worst_is_target <= worst_bits:
                break
            if closed_in[other] != row:
                _offer(heap, fallback_bits[other], wanted_in[other] == row, np.int64(other))
