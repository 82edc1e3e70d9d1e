"""A network's training step and forward pass, compiled once for all seeds and shuffles."""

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

# The item table and one vector of all else: fewer tensors make a step cheaper to call and compile.
Weights = tuple[Tensor, Tensor]

BETA1 = 0.9
_SMALL = 0.02
_GLOROT_LAYERS = ("query", "key", "value", "event", "state")
_LEFT_OUT = -1e9


@dataclass(frozen=True)
class Program:
    """``levels`` are the ratings to predict; without them it is the next item."""

    kind: str
    size: Training
    levels: tuple[float, ...]

    @property
    def shapes(self) -> Shapes:
        shapes = NETWORKS[self.kind].shapes(self.size)
        head = dense_shapes("rating", self.size.units, len(self.levels))
        return shapes | head if self.levels else shapes

    def first_weights(self, table_rows: int, rng: np.random.Generator) -> Weights:
        rest = [_first_values(name, shape, rng).ravel() for name, shape in self.shapes.items()]
        items = rng.normal(0, _SMALL, (table_rows, self.size.units))
        return _tensor(items), _tensor(np.concatenate(rest))

    def named(self, weights: Weights) -> dict[str, Tensor]:
        named, start = {"items": weights[0]}, 0
        for name, shape in self.shapes.items():
            end = start + math.prod(shape)
            named[name], start = ops.reshape(weights[1][start:end], shape), end
        return named

    def encode(self, weights: Tensors, grid: Tensor, keys: Tensor | None) -> Tensor:
        rows = Rows(ops.reshape(grid[0], (-1,)), ops.reshape(grid[1], (-1,)), grid[2])
        return NETWORKS[self.kind].encode(
            self.size, weights, rows, Dropout(self.size.dropout, keys)
        )

    def forward(self, weights: Weights, grid: Tensor) -> Tensor:
        """A vector per cell, or the probabilities of the ratings."""
        named = self.named(weights)
        states = self.encode(named, grid, None)
        return ops.softmax(dense(named, "rating", states)) if self.levels else states

    def loss(self, weights: Tensors, batch: Tensors) -> Tensor:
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
        """One step of Adam. Keras's optimisers hold variables, which seeds could not share."""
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
    return compiled(program.step), compiled(program.forward)


def _item_loss(kind: str, table: Tensor, states: Tensor, label: Tensor, batch: Tensors) -> Tensor:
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
    """Cross-entropy plus the squared error of the expected rating."""
    logs, values = ops.log_softmax(scores), np.array(levels, dtype=np.float32)
    truth = ops.one_hot(label, len(levels))
    error = ops.sum((ops.exp(logs) - truth) * values, axis=-1)
    return error * error - ops.sum(truth * logs, axis=-1)


def _first_values(
    name: str, shape: tuple[int, ...], rng: np.random.Generator
) -> NDArray[np.float64]:
    if len(shape) == 1:
        return np.full(shape, float(name.endswith(".gain")))
    if name.removesuffix(".kernel").endswith(_GLOROT_LAYERS):
        return rng.uniform(-1, 1, shape) * math.sqrt(6 / sum(shape))
    return rng.normal(0, _SMALL, shape)


def _tensor(values: NDArray[np.float64]) -> Tensor:
    return ops.convert_to_tensor(values.astype(np.float32))
