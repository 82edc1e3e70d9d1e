"""These baselines count which items follow which. ``impact`` uses the first as its proxy."""

from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Floats, changes, runs, stable_order, whole_groups
from ..shards.threads import chunks, in_threads
from .baseline import REPEAT_WEIGHT, Baseline, Setting, Validate
from .counting import identity
from .histories import Histories, Train
from .top_items import Fallback, Product

PRIOR_EVENTS = 5.0

_PAIRS_AT_ONCE, _ROWS_IN_CACHE = 2**21, 16
_MOST_DENSE_CELLS, _DENSE_PAIRS_A_CELL = 2**25, 0.5
_DECAYS = (0.06, 0.12, 0.25, 0.35, 0.5, 0.6, 0.8, 1.0)
_OF_THE_RULES = {
    "repeat_weight": REPEAT_WEIGHT,
    "backward": Setting(0.3, (0.0, 0.1, 0.3, 0.6, 1.0)),
    "pair_decay": Setting(0.8, _DECAYS, start=0.5),
    "target_damping": Setting(0.3, (0.0, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7), start=0.1),
    "saturation": Setting(0.0, (0.0, 0.3, 1.0, 3.0, 10.0), start=1.0),
    "tie_weight": Setting(1.0, (0.5, 1.0, 2.0, 4.0)),
    "window": Setting(10, start=20),
    "tail": Setting("geometric", ("geometric", "power"), start="power"),
}


class SequentialRules(Baseline):
    """Score an item by how often it stood close to the input's last items, mostly after them.

    Each time that j comes d <= ``window`` events after i in train, the d-th weight of
    ``pair_decay`` is added to c(i, j), and ``backward`` times as much to c(j, i). It is multiplied
    by ``tie_weight`` if the two events share a timestamp. With a ``saturation`` s, c becomes
    ``log(1 + s c)``. With n(i) the number of train events of i, the rule from i to j weighs

        c(i, j) * (n(i) + 5)^-source_damping * (n(j) + 5)^-target_damping,

    and that from i to itself gains ``repeat_weight`` times its strongest rule. A score sums the
    rules from the input's last ``length`` items, with the weights of ``input_decay`` from the end.
    Items without a rule follow in the order of popularity.
    """

    step, trials, effort = "recent items", 40, 16
    description = (
        "decayed counts of nearby pairs of items, in both directions, summed over the input's last "
        "items; it extends the published sequential rules, which use only the last item and "
        "forward pairs"
    )
    declared = MappingProxyType(
        {
            "input_decay": Setting(0.6, _DECAYS, start=0.5),
            **_OF_THE_RULES,
            "source_damping": Setting(0.5, (0.0, 0.25, 0.5, 0.75), start=0.25),
            "length": Setting(10, start=50),
        }
    )

    def fit(self, train: Train, seed: int, validate: Validate) -> None:
        settings = self.settings
        of_input = ("input_decay", "length")
        of_rules = [value for name, value in settings.items() if name not in of_input]
        self._weights = train.kept("rules", lambda: self._rules(train), of_rules)
        self._popularity = Fallback(train.item_counts)

    def product(self, histories: Histories) -> Product:
        settings = self.settings
        length, decay = settings.get("length", 1), settings.get("input_decay", 1.0)
        inputs = last_items(histories, decaying(length, decay, settings["tail"]).astype("f4"))
        return Product(inputs, self._weights, self._popularity)

    def _rules(self, train: Train) -> Any:
        from scipy.sparse import diags_array

        settings = self.settings
        of_pairs = [settings[name] for name in ("window", "pair_decay", "tail", "tie_weight")]
        by_distance = decaying(*of_pairs[:3])
        forward, backward = train.kept(
            "pairs", lambda: _pair_counts(train, by_distance, settings["tie_weight"]), of_pairs
        )
        events, repeat = train.item_counts + PRIOR_EVENTS, settings["repeat_weight"]
        source = (events ** -settings.get("source_damping", 0.0)).astype(np.float32)
        target = (events ** -settings["target_damping"]).astype(np.float32)

        def damp(counts: Any, of_source: Any, of_target: Any) -> None:
            if settings["saturation"]:
                counts *= settings["saturation"]
                np.log1p(counts, out=counts)
            counts *= of_source
            counts *= of_target

        if isinstance(forward, np.ndarray):
            weights = np.empty_like(forward)
            for rows in chunks(len(events), _ROWS_IN_CACHE):
                np.add(forward[rows], settings["backward"] * backward[rows], out=weights[rows])
                damp(weights[rows], source[rows, None], target)
            if repeat:
                weights[np.diag_indices_from(weights)] += repeat * weights.max(axis=1)
            return weights
        rules = forward + settings["backward"] * backward
        sizes = np.diff(rules.indptr)
        damp(rules.data, np.repeat(source, sizes), target[rules.indices])
        if not repeat:
            return rules
        strongest = np.maximum.reduceat(np.append(rules.data, np.float32(0)), rules.indptr[:-1])
        return rules + diags_array(repeat * strongest * (sizes > 0))


class LastItemRules(SequentialRules):
    """Score as ``SequentialRules`` does, from the input's last item alone."""

    step, trials, effort = "last item", 24, 6
    description = "the rules of sequential rules, from the input's last item alone"
    declared = MappingProxyType(_OF_THE_RULES)


def decaying(count: int, decay: float, tail: str) -> Floats:
    """Return ``count`` weights that begin with 1 and ``decay``.

    The n-th is ``decay^(n - 1)`` in a geometric tail, and ``n^log2(decay)`` in a power tail.
    """
    places = np.arange(count, dtype=np.float64)
    weights: Floats = np.power(decay, places if tail == "geometric" else np.log2(places + 1))
    return weights


def last_items(histories: Histories, weights: Any) -> Any:
    """Return a sparse row per history, with these weights on its last, second last, ... item."""
    from scipy.sparse import csr_array

    lengths = np.minimum(histories.lengths, len(weights))
    offsets = np.append(0, lengths.cumsum()).astype(np.int32)
    back = np.arange(offsets[-1], dtype=np.int32) - np.repeat(offsets[:-1], lengths)
    columns = histories.items[np.repeat(histories.ends - 1, lengths) - back].astype(
        np.int32, copy=False
    )
    return csr_array(
        (weights[back], columns, offsets), shape=(len(histories), len(histories.item_ids))
    )


def _pair_counts(train: Train, by_distance: Floats, tie_weight: float) -> tuple[Any, Any]:
    """Sum the weights of the pairs from each item to each later one, and give the transpose too.

    Both are dense arrays if the pairs fill much of a small table, and CSR arrays otherwise.
    """
    from scipy.sparse import csr_array, vstack

    inputs, following = train.examples()
    later, window, width = following.flat, len(by_distance), len(inputs.item_ids)
    depth = np.minimum(inputs.places - np.repeat(inputs.starts, inputs.lengths) + 1, window)
    tied = np.minimum(_tied_before(train.histories, following), depth) if tie_weight != 1 else 0
    # An event's row of weights depends only on how many events precede it, and how many tie.
    distance, count = np.arange(window, 0, -1), np.arange(window + 1)[:, None]
    factors = np.where(distance <= count, tie_weight, 1)
    kinds = ((distance <= count) * by_distance[::-1])[:, None] * factors
    kind, kinds = depth * (window + 1) + tied, kinds.reshape(-1, window).astype(np.float32)
    earlier = sliding_window_view(np.pad(inputs.flat.astype(np.int32), (window, 0)), window)[1:]
    is_dense = width**2 <= min(_MOST_DENSE_CELLS, depth.sum() / _DENSE_PAIRS_A_CELL)
    order = stable_order(later)
    ordered = later[order]
    forward, backward = np.empty((2, width, width) if is_dense else (2, 0), dtype=np.float32)

    def summed(part: slice) -> Any:
        """Make a row for each item whose events these are, with the items that came before it.

        Sparse rows are returned, and dense ones are written into the two tables.
        """
        events = order[part]
        first = ordered[part.start] if part.start else 0
        stop = ordered[part.stop] if part.stop < len(order) else width
        offsets = np.searchsorted(ordered[part], np.arange(first, stop + 1)) * window
        cells = kinds[kind[events]].ravel(), earlier[events].ravel(), offsets.astype(np.int32)
        pairs = csr_array(cells, shape=(stop - first, width))
        if not is_dense:
            pairs.eliminate_zeros()
            return identity(stop - first) @ pairs  # This sums equal pairs without sorting them.
        own = pairs.toarray(out=backward[first:stop])
        for rows in chunks(len(own), _ROWS_IN_CACHE):  # Transposing in strips is far quicker.
            forward[:, first:stop][:, rows] = own[rows].T
        return None

    parts = in_threads(summed, whole_groups(ordered, max(1, _PAIRS_AT_ONCE // window)))
    if is_dense:
        return forward, backward
    sparse = vstack(parts, format="csr").T.tocsr()
    return sparse, sparse.T.tocsr()


def _tied_before(histories: Histories, following: Histories) -> Any:
    """Count for each event of ``following`` the events just before it that have its time."""
    if histories.times is None:
        return 0
    starts, lengths = runs(changes(histories.times))
    return following.places - np.repeat(starts, lengths)[following.places]
