"""A network's training step and forward pass are compiled once for all seeds and shuffles."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from keras import ops
from numpy.typing import NDArray

from ..training import Training
from .backend import compiled, value_and_gradient
from .layers import Dropout, Tensor, Tensors, dense
from .networks import NETWORKS, Rows, Shapes, dense_shapes

# The weights are the item table and one vector of all else, because fewer tensors make a step
# quicker to call and to compile.
Weights = tuple[Tensor, Tensor]

BETA1 = 0.9
_SMALL = 0.02
_GLOROT_LAYERS = ("query", "key", "value", "event", "state")
_LEFT_OUT = -1e9


@dataclass(frozen=True)
class Program:
    """A program has the computations of one kind and size of network, but holds no weights.

    ``levels`` are the ratings to predict. Without them, the network predicts the next item.
    """

    kind: str
    size: Training
    levels: tuple[float, ...]

    @property
    def shapes(self) -> Shapes:
        shapes = NETWORKS[self.kind].shapes(self.size)
        head = dense_shapes("rating", self.size.units, len(self.levels))
        return shapes | head if self.levels else shapes

    def first_weights(self, table_rows: int, rng: np.random.Generator) -> Weights:
        """Draw the weights that training starts from."""
        rest = [_first_values(name, shape, rng).ravel() for name, shape in self.shapes.items()]
        items = rng.normal(0, _SMALL, (table_rows, self.size.units))
        return _tensor(items), _tensor(np.concatenate(rest))

    def named(self, weights: Weights) -> dict[str, Tensor]:
        """Cut the vector of weights into the tensors of the layers."""
        named, start = {"items": weights[0]}, 0
        for name, shape in self.shapes.items():
            end = start + math.prod(shape)
            named[name], start = ops.reshape(weights[1][start:end], shape), end
        return named

    def encode(self, weights: Tensors, grid: Tensor, keys: Tensor | None) -> Tensor:
        """Return the hidden state of each cell. Dropout applies only if there are ``keys``."""
        rows = Rows(ops.reshape(grid[0], (-1,)), ops.reshape(grid[1], (-1,)), grid[2])
        return NETWORKS[self.kind].encode(
            self.size, weights, rows, Dropout(self.size.dropout, keys)
        )

    def forward(self, weights: Weights, grid: Tensor) -> Tensor:
        """Return the hidden state of each cell, or its probabilities of the ratings."""
        named = self.named(weights)
        states = self.encode(named, grid, None)
        return ops.softmax(dense(named, "rating", states)) if self.levels else states

    def loss(self, weights: Tensors, batch: Tensors) -> Tensor:
        """Return the mean loss over the labels of a batch."""
        cell, label, counts = (batch["lessons"][field] for field in range(3))
        states = ops.take(self.encode(weights, batch["grid"], batch["keys"]), cell, axis=0)
        if self.levels:
            losses = _rating_loss(dense(weights, "rating", states), label, self.levels)
        else:
            losses = _item_loss(self.size.loss, weights["items"], states, label, batch)
        counts = ops.cast(counts, "float32")
        return ops.sum(losses * counts) / ops.sum(counts)

    def step(
        self, weights: Weights, means: Weights, squares: Weights, batch: Tensors, rate: Tensor
    ) -> tuple[Tensor, ...]:
        """Take one step of Adam, and return the loss and the new weights, means and squares.

        With the gradient g, ``m = beta1 m + (1 - beta1) g`` and ``v = beta2 v + (1 - beta2) g^2``,
        and a weight moves by ``-rate * m / sqrt(v)``. Keras's optimisers are not used because
        they hold variables, so that seeds could not share one compiled step.
        """
        loss, by_name = value_and_gradient(lambda at: self.loss(at, batch), self.named(weights))
        rest = ops.concatenate([ops.reshape(by_name[name], (-1,)) for name in self.shapes])
        beta2, after = self.size.beta2, []
        for value, mean, square, slope in zip(
            weights, means, squares, (by_name["items"], rest), strict=True
        ):
            mean = BETA1 * mean + (1 - BETA1) * slope
            square = beta2 * square + (1 - beta2) * slope * slope
            after.append((value - rate * mean / (ops.sqrt(square) + 1e-9), mean, square))
        return loss, *zip(*after, strict=True)


@cache
def compile_program(program: Program) -> tuple[Tensor, Tensor]:
    """Return the compiled training step and forward pass."""
    return compiled(program.step), compiled(program.forward)


@compiled
def move_towards(averages: Weights, weights: Weights, share: Tensor) -> Weights:
    """Update a running average of the weights: ``average + share * (weight - average)``."""
    items, rest = (old + share * (new - old) for old, new in zip(averages, weights, strict=True))
    return items, rest


def _item_loss(kind: str, table: Tensor, states: Tensor, label: Tensor, batch: Tensors) -> Tensor:
    """Return the loss of each label. An item's score s is its vector times the hidden state.

    A softmax gives ``-log(exp(s_label) / sum(exp(s)))``, summed over all items or over the label
    and the negatives. Binary cross-entropy gives ``-log sigmoid(s_label) - log sigmoid(-s_neg)``.
    """
    right = ops.sum(states * ops.take(table, label, axis=0), axis=-1)
    if kind == "softmax":
        real = ops.arange(table.shape[0], dtype="int32") < batch["item_count"]
        scores = ops.where(real, ops.einsum("cu,iu->ci", states, table), _LEFT_OUT)
        return ops.logsumexp(scores, axis=-1) - right
    others = ops.take(table, batch["negatives"], axis=0)
    if kind == "bce":
        return ops.softplus(-right) + ops.softplus(ops.sum(states * others, axis=-1))
    wrong = ops.not_equal(label[:, None], batch["negatives"])
    scores = ops.where(wrong, ops.einsum("cu,iu->ci", states, others), _LEFT_OUT)
    return ops.softplus(ops.logsumexp(scores, axis=-1) - right)


def _rating_loss(scores: Tensor, label: Tensor, levels: tuple[float, ...]) -> Tensor:
    """Return the cross-entropy plus the squared error of the expected rating.

    For the true rating r that is ``-log p(r) + (sum(p(level) * level) - r)^2``.
    """
    logs, values = ops.log_softmax(scores), np.array(levels, dtype=np.float32)
    truth = ops.one_hot(label, len(levels))
    error = ops.sum((ops.exp(logs) - truth) * values, axis=-1)
    return error * error - ops.sum(truth * logs, axis=-1)


def _first_values(
    name: str, shape: tuple[int, ...], rng: np.random.Generator
) -> NDArray[np.float64]:
    """Start gains at 1, biases at 0, attention and gates as Glorot does, and the rest small."""
    if len(shape) == 1:
        return np.full(shape, float(name.endswith(".gain")))
    if name.removesuffix(".kernel").endswith(_GLOROT_LAYERS):
        return rng.uniform(-1, 1, shape) * math.sqrt(6 / sum(shape))
    return rng.normal(0, _SMALL, shape)


def _tensor(values: NDArray[np.float64]) -> Tensor:
    return ops.convert_to_tensor(values.astype(np.float32))
