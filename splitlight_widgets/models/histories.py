"""These classes hold item sequences in the form in which models see them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints, changes, pack, runs, scramble, spans, stable_order

Kept = TypeVar("Kept")


@dataclass(frozen=True, eq=False)
class Histories:
    """This holds an array of item numbers per user, oldest first. ``item_ids`` names each number.

    ``len``, iteration, ``item_ids`` and ``matrix`` are public; the rest is internal. Histories
    are spans of ``items`` and may overlap, so all the prefixes of one cost no more than itself.
    For a baseline that reads the clock, train has the ``times`` of its items, and an input the
    time that it is ``asked_at``.
    """

    items: Ints
    starts: Ints
    lengths: Ints
    item_ids: pd.Index
    ratings: Floats | None = None
    times: Ints | None = None
    asked_at: Ints | None = None

    def __post_init__(self) -> None:
        # All runs share the items, including those of a user's model.
        self.items.flags.writeable = False

    def __len__(self) -> int:
        return len(self.starts)

    def __iter__(self) -> Iterator[Ints]:
        for start, end in zip(self.starts.tolist(), self.ends.tolist(), strict=True):
            yield self.items[start:end]

    def matrix(self) -> Any:
        """Return a SciPy CSR array with a row per history and a one for each item in it."""
        from scipy.sparse import csr_array

        if self.lengths.sum() > 2 * self._families[1].lengths.sum():
            return self.distinct_items(lambda times, _: np.ones_like(times))
        width = len(self.item_ids)
        cells = np.sort(self.owners * width + self.flat)
        rows, columns = np.divmod(cells[changes(cells)], width)
        offsets = np.searchsorted(rows, np.arange(len(self) + 1)).astype(np.int32)
        ones = np.ones(len(rows), dtype=np.float32)
        return csr_array((ones, columns.astype(np.int32), offsets), shape=(len(self), width))

    def distinct_items(self, value: Callable[[Ints, Ints], Ints] = lambda times, _: times) -> Any:
        """Return a CSR array with a row per history and a ``value`` for each distinct item in it.

        That is given how often the history holds the item, and the place of its latest event.
        Histories that extend one another, as under successive targets, are gone through once.
        """
        from scipy.sparse import csr_array

        family, whole = self._families
        keys = pack(whole.owners, whole.flat)
        order = stable_order(keys)
        firsts, counts = runs(changes(keys[order]))
        times = np.arange(len(order)) - np.repeat(firsts, counts) + 1
        # An event is the latest of its item in the histories that end before that item's next one.
        places, room = whole.places[order], len(self.items) + 1
        following = np.roll(places, -1)
        following[firsts + counts - 1] = room - 1
        ends, base = family * room + self.ends, whole.owners[order] * room
        first = np.searchsorted(ends, base + places, side="right")
        rows = np.searchsorted(ends, base + following, side="right") - first
        cells = spans(first, rows).astype(np.int32), np.repeat(whole.flat[order], rows)
        values = np.repeat(value(times, places).astype(np.float32), rows)
        return csr_array((values, cells), shape=(len(self), len(self.item_ids)))

    @cached_property
    def _families(self) -> tuple[Ints, "Histories"]:
        """Number the runs of histories that extend one another, and give each run's last."""
        begins = changes(self.starts)
        begins[1:] |= self.lengths[1:] < self.lengths[:-1]
        return np.cumsum(begins) - 1, self.take(np.roll(begins, -1))

    @property
    def ends(self) -> Ints:
        return self.starts + self.lengths

    @cached_property
    def places(self) -> Ints:
        """These are the positions in ``items`` of all histories' events, history by history."""
        return spans(self.starts, self.lengths)

    @property
    def flat(self) -> Ints:
        """These are the items of all histories, joined into one array."""
        return self.items[self.places]

    @cached_property
    def owners(self) -> Ints:
        """For each entry of ``flat``, this is the number of its history."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def take(self, which: Any) -> "Histories":
        at = None if self.asked_at is None else self.asked_at[which]
        return replace(self, starts=self.starts[which], lengths=self.lengths[which], asked_at=at)

    def last(self, count: int) -> "Histories":
        """Cut each history to its latest ``count`` events."""
        lengths = np.minimum(self.lengths, count)
        return replace(self, starts=self.ends - lengths, lengths=lengths)

    def without_last(self) -> "Histories":
        return replace(self, lengths=np.maximum(self.lengths - 1, 0))

    def permuted(self, rng: np.random.Generator, keep_last: bool = False) -> "Histories":
        """Put each history in a random order. Ratings stay with their items."""
        groups, ends = 2 * self.owners, self.lengths.cumsum()
        if keep_last:
            groups[ends[self.lengths > 0] - 1] += 1
        places = self.places[scramble(groups, rng)]
        ratings = None if self.ratings is None else self.ratings[places]
        return replace(self, items=self.items[places], ratings=ratings, starts=ends - self.lengths)


class Train:
    """A model learns from this object. Its ``histories`` and ``examples`` are public."""

    def __init__(self, histories: Histories, input_shuffler: np.random.Generator | None) -> None:
        self.histories = histories
        self._input_shuffler = input_shuffler
        self.gave_examples = False
        self._kept: dict[str, tuple[object, Any]] = {}

    @cached_property
    def item_counts(self) -> Ints:
        return np.bincount(self.histories.flat, minlength=len(self.histories.item_ids))

    def kept(self, name: str, make: Callable[[], Kept], depends_on: object = None) -> Kept:
        """Return what ``make`` gives, which the next fit reuses if it ``depends_on`` the same."""
        if name not in self._kept or self._kept[name][0] != depends_on:
            self._kept.pop(name, None)
            self._kept[name] = depends_on, make()
        found: Kept = self._kept[name][1]
        return found

    def examples(self, length: int | None = None) -> tuple[Histories, Histories]:
        """Return inputs and their next items, for the last ``length`` steps of each history.

        Under the ``inputs`` shuffle, every call permutes the inputs afresh.
        """
        inputs = self.histories.without_last()
        if length is not None:
            inputs = inputs.last(length)
        return self.as_inputs(inputs), replace(inputs, starts=inputs.starts + 1)

    def as_inputs(self, histories: Histories) -> Histories:
        """Return the histories as training inputs, permuted under the ``inputs`` shuffle."""
        self.gave_examples = True
        rng = self._input_shuffler
        return histories if rng is None else histories.permuted(rng)


class Unseen:
    """This numbers the items that each history lacks from 0, so no draw has to be rejected."""

    def __init__(self, histories: Histories) -> None:
        seen = histories.matrix()
        self._width, self._offsets = seen.shape[1], seen.indptr
        had = np.diff(seen.indptr)
        self.counts: Ints = self._width - had
        rows = np.repeat(np.arange(len(had)), had)
        unseen_below = seen.indices - (np.arange(seen.nnz) - seen.indptr[rows])
        self._keys = rows * self._width + unseen_below

    def item(self, history: Ints, number: Ints) -> Ints:
        """Return the item that has this ``number`` among those that the ``history`` lacks."""
        passed = np.searchsorted(self._keys, history * self._width + number, side="right")
        items: Ints = number + passed - self._offsets[history]
        return items
