"""SASRec, a GRU and BERT4Rec each map their weights and packed rows to one vector per cell."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from keras import ops

from ..training import Training
from .backend import scan
from .layers import Dropout, Tensor, Tensors, attend, dense, normalise

Shapes = dict[str, tuple[int, ...]]


@dataclass(frozen=True)
class Rows:
    """This is a batch of packed rows.

    ``owner`` has each cell's history as a grid, and the other fields are flat.
    """

    item: Tensor
    position: Tensor
    owner: Tensor


@dataclass(frozen=True)
class Network:
    """``shapes`` gives the shape of each weight by name, and ``encode`` is the forward pass."""

    shapes: Callable[[Training], Shapes]
    encode: Callable[[Training, Tensors, Rows, Dropout], Tensor]


def dense_shapes(name: str, inputs: int, outputs: int) -> Shapes:
    return {f"{name}.kernel": (inputs, outputs), f"{name}.bias": (outputs,)}


def _norm_shapes(name: str, units: int) -> Shapes:
    return {f"{name}.gain": (units,), f"{name}.bias": (units,)}


def _transformer_shapes(size: Training, widening: int) -> Shapes:
    units = size.units
    shapes = {"positions": (size.length, units), **_norm_shapes("outer", units)}
    for block in range(size.blocks):
        # With one head, the value layer can do all that a layer joining the heads could.
        for name in ("query", "value", "join") if size.heads > 1 else ("query", "value"):
            shapes |= dense_shapes(f"{block}.{name}", units, units)
        shapes[f"{block}.key.kernel"] = (units, units)
        shapes |= dense_shapes(f"{block}.in", units, widening * units)
        shapes |= dense_shapes(f"{block}.out", widening * units, units)
        shapes |= _norm_shapes(f"{block}.first", units) | _norm_shapes(f"{block}.second", units)
    return shapes


def _items(size: Training, weights: Tensors, rows: Rows) -> Tensor:
    """Look up the items' vectors, scaled by ``sqrt(units)`` as in the Transformer."""
    return ops.take(weights["items"], rows.item, axis=0) * size.units**0.5


def _placed_items(size: Training, weights: Tensors, rows: Rows) -> Tensor:
    """Return the items' vectors with the vectors of their positions added."""
    return _items(size, weights, rows) + ops.take(weights["positions"], rows.position, axis=0)


def _sasrec(size: Training, weights: Tensors, rows: Rows, drop: Dropout) -> Tensor:
    """Encode with Kang and McAuley's blocks of causal attention, where LN is layer normalisation.

    A block computes ``h = LN(LN(x) + attention(LN(x), x))`` and then ``h + FFN(h)``. So only the
    queries are normalised, and each residual connection starts after the normalisation.
    """
    x = drop(_placed_items(size, weights, rows))
    for block in range(size.blocks):
        asking = normalise(weights, f"{block}.first", x)
        x = asking + attend(weights, block, asking, x, rows.owner, size.heads, drop, causal=True)
        x = normalise(weights, f"{block}.second", x)
        inner = drop(ops.relu(dense(weights, f"{block}.in", x)))
        x = x + drop(dense(weights, f"{block}.out", inner))
    return normalise(weights, "outer", x)


def _bert4rec(size: Training, weights: Tensors, rows: Rows, drop: Dropout) -> Tensor:
    """Encode with BERT's blocks, whose attention looks both ways.

    A block computes ``h = LN(x + attention(x, x))`` and then ``LN(h + FFN(h))``.
    """
    x = drop(normalise(weights, "outer", _placed_items(size, weights, rows)))
    for block in range(size.blocks):
        mixed = attend(weights, block, x, x, rows.owner, size.heads, drop, causal=False)
        x = normalise(weights, f"{block}.first", x + drop(mixed))
        inner = ops.gelu(dense(weights, f"{block}.in", x))
        x = normalise(weights, f"{block}.second", x + drop(dense(weights, f"{block}.out", inner)))
    return x


def _gru_shapes(size: Training) -> Shapes:
    units = size.units
    gates = dense_shapes("event", units, 3 * units) | dense_shapes("state", units, 3 * units)
    return gates | _norm_shapes("outer", units)


def _gru(size: Training, weights: Tensors, rows: Rows, drop: Dropout) -> Tensor:
    """Encode with one GRU layer, whose state is ``h = z * h + (1 - z) * tanh(W x + r * U h)``.

    The update gate z and the reset gate r are sigmoids of linear functions of x and h.
    """
    count, width = rows.owner.shape
    events = dense(weights, "event", drop(_items(size, weights, rows)))
    goes_on = ops.logical_and(
        ops.equal(rows.owner, ops.roll(rows.owner, 1, axis=1)), np.arange(width) > 0
    )
    columns = ops.concatenate(
        [ops.reshape(events, (count, width, -1)), ops.cast(goes_on, "float32")[:, :, None]], axis=2
    )

    def step(state: Tensor, column: Tensor) -> Tensor:
        state = state * column[:, -1:]  # A new history starts from a state of zeros.
        new = ops.split(column[:, :-1], 3, axis=1)
        old = ops.split(dense(weights, "state", state), 3, axis=1)
        keep, recall = ops.sigmoid(new[0] + old[0]), ops.sigmoid(new[1] + old[1])
        return keep * state + (1 - keep) * ops.tanh(new[2] + recall * old[2])

    states = scan(step, ops.zeros((count, size.units)), ops.transpose(columns, (1, 0, 2)))
    flat = ops.reshape(ops.transpose(states, (1, 0, 2)), (count * width, size.units))
    return drop(normalise(weights, "outer", flat))


NETWORKS = {
    "sasrec": Network(lambda size: _transformer_shapes(size, 1), _sasrec),
    "gru": Network(_gru_shapes, _gru),
    "bert4rec": Network(lambda size: _transformer_shapes(size, 4), _bert4rec),
}
