"""This module draws all the batches of an epoch at once, with a few array operations."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...arrays import Ints, occurrences, pack, spans, stable_order
from ..histories import Histories, Train, Unseen
from ..training import Training
from .packing import Layout

Grid = NDArray[np.int32]

_ONE_HIDDEN_IN = 5
_LAST_HIDDEN_SHARE = 0.25


def lay_out(histories: Histories, starts: Ints, cells: int, size: Training) -> Grid:
    """Return three rows, which give the item, the position and the history of each cell.

    Each history begins at its entry in ``starts``. An empty cell belongs to the history -1.
    """
    grid = np.zeros((3, cells), dtype=np.int32)
    grid[2] = -1
    filled = spans(starts, histories.lengths)
    position = filled - starts[histories.owners]
    if size.positions == "from_end":
        position = histories.lengths[histories.owners] - 1 - position
    grid[:, filled] = histories.flat, position, histories.owners
    return grid


@dataclass(frozen=True, eq=False)
class Batches:
    """This class cuts the training examples of a network into batches.

    The label is the next item. If train has ratings it is the rating, and with ``cloze`` it is an
    item that was hidden in the input, as in BERT4Rec.
    """

    train: Train
    size: Training
    cloze: bool

    @cached_property
    def levels(self) -> tuple[float, ...]:
        """These are the distinct ratings in ascending order, or none if items are predicted."""
        ratings = self.train.histories.ratings
        return () if ratings is None else tuple(np.unique(ratings).tolist())

    @cached_property
    def layout(self) -> Layout:
        histories = self.train.histories
        inputs = histories if self.levels or self.cloze else histories.without_last()
        return Layout.of(inputs.last(self.size.length).lengths, self.size.batch_for(len(histories)))

    @property
    def lessons(self) -> int:
        """This is the largest number of labels that one batch can have."""
        slots = self.layout.slots
        return int((_hidden_counts(slots) if self.cloze else slots).sum())

    def epoch(self, rng: np.random.Generator) -> Iterator[dict[str, Any]]:
        """Yield the batches of one pass over the histories, all of one shape.

        ``grid`` is as ``lay_out`` gives it. ``lessons`` has a column for each label, with its
        cell, the label, and a weight that is 0 for padding. ``negatives`` has an item for each
        label under binary cross-entropy, and is otherwise shared. ``keys`` seed the dropout.
        """
        layout, item_count = self.layout, len(self.train.histories.item_ids)
        inputs, labels, taught = self._examples(rng)
        starts, cells = layout.deal(rng), layout.rows * layout.width
        grid = lay_out(inputs, starts, layout.steps * cells, self.size)
        grid = grid.reshape(3, layout.steps, layout.rows, layout.width)
        step, cell = np.divmod(spans(starts, inputs.lengths)[taught], cells)
        # Rounding up gives the slightly different data of another seed the same shapes.
        room = -(-self.lessons // 16) * 16
        lessons = np.zeros((layout.steps, 4, room), dtype=np.int32)
        fields = [cell, labels[taught], np.ones_like(cell), np.zeros_like(cell)]
        negatives = lessons[:, 3]
        if self.size.loss == "bce":
            owners = inputs.owners[taught]
            numbers = rng.integers(np.maximum(self._unseen.counts, 1)[owners])
            fields[3] = self._unseen.item(owners, numbers)
        else:
            shape = layout.steps, self.size.shared_negatives
            negatives = rng.integers(item_count, size=shape, dtype="i4")
        lessons[step, :, occurrences(step)] = np.stack(fields, axis=1)
        keys = rng.integers(2**32, size=(layout.steps, 2), dtype=np.uint32)
        for number in range(layout.steps):
            yield {
                "grid": grid[:, number],
                "lessons": lessons[number, :3],
                "negatives": negatives[number],
                "keys": keys[number],
                "item_count": np.array(item_count, dtype=np.int32),
            }

    @cached_property
    def _unseen(self) -> Unseen:
        return Unseen(self.train.histories)

    def _examples(self, rng: np.random.Generator) -> tuple[Histories, Ints, Ints | slice]:
        """Return the inputs, a label for each of their events, and the events to learn from."""
        if not (self.levels or self.cloze):
            inputs, following = self.train.examples(self.size.length)
            return inputs, following.flat, slice(None)
        window = self.train.histories.last(self.size.length)
        if self.levels:
            assert window.ratings is not None
            return window, np.searchsorted(self.levels, window.ratings[window.places]), slice(None)
        items, starts = self.train.as_inputs(window).flat, window.lengths.cumsum() - window.lengths
        draws = rng.integers(1, 2**20, size=len(items))
        # Predicting hides the last event, so training has to do so often enough.
        draws[(starts + window.lengths - 1)[rng.random(len(window)) < _LAST_HIDDEN_SHARE]] = 0
        order = stable_order(pack(window.owners, draws))
        hidden = order[spans(starts, _hidden_counts(window.lengths))]
        items[hidden] = len(window.item_ids)
        return replace(window, items=items, starts=starts), window.flat, hidden


def _hidden_counts(lengths: Ints) -> Ints:
    """Return how many events of each history are hidden: a fifth, rounded up."""
    return -(-lengths // _ONE_HIDDEN_IN)
