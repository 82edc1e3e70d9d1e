"""The networks share these layers, which work on rows that each hold several histories."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from keras import ops

Tensor = Any
Tensors = Mapping[str, Tensor]

_QUERY_CHUNK = 50
_HIDDEN = -1e9


class Dropout:
    """This dropout draws its mask from a hash of each cell's number and the step's keys.

    Unlike the backends' own generators, it fuses with the arithmetic around it and draws the
    same cells on all of them. Without keys nothing is dropped.
    """

    def __init__(self, rate: float, keys: Tensor | None) -> None:
        self._rate, self._keys, self._uses = rate, keys, 0

    def __call__(self, x: Tensor) -> Tensor:
        if self._keys is None or not self._rate:
            return x
        self._uses += 1
        cells = ops.reshape(ops.arange(math.prod(x.shape), dtype="int32"), x.shape)
        bits = ops.cast(cells, "uint32") + (self._keys[0] + self._keys[1] * np.uint32(self._uses))
        for shift, factor in ((16, 0x7FEB352D), (15, 0x846CA68B)):
            bits = (bits ^ ops.right_shift(bits, np.uint32(shift))) * np.uint32(factor)
        kept = bits >= np.uint32(self._rate * 2**32)
        return ops.where(kept, x * (1 / (1 - self._rate)), 0.0)


def dense(weights: Tensors, name: str, x: Tensor) -> Tensor:
    """Apply the linear layer of this name: ``x W + b``."""
    return ops.matmul(x, weights[f"{name}.kernel"]) + weights[f"{name}.bias"]


def normalise(weights: Tensors, name: str, x: Tensor) -> Tensor:
    """Apply layer normalisation: ``gain * (x - mean(x)) / sqrt(var(x) + 1e-8) + bias``."""
    centred = x - ops.mean(x, axis=-1, keepdims=True)
    scale = ops.rsqrt(ops.mean(centred * centred, axis=-1, keepdims=True) + 1e-8)
    return centred * scale * weights[f"{name}.gain"] + weights[f"{name}.bias"]


def attend(
    weights: Tensors,
    block: int,
    asking: Tensor,
    asked: Tensor,
    owner: Tensor,
    heads: int,
    drop: Dropout,
    *,
    causal: bool,
) -> Tensor:
    """Apply attention inside each history: ``softmax(Q K' / sqrt(d)) V`` for each head of size d.

    The queries Q come from ``asking``, and the keys K and values V from ``asked``. ``owner`` has
    each cell's history, and a cell sees only its own. If ``causal``, it sees no later cell.
    """
    rows, width = owner.shape
    units = asking.shape[-1]

    def by_head(x: Tensor) -> Tensor:
        return ops.transpose(ops.reshape(x, (rows, width, heads, units // heads)), (0, 2, 1, 3))

    scale = (units // heads) ** -0.5
    kernel, bias = weights[f"{block}.query.kernel"] * scale, weights[f"{block}.query.bias"] * scale
    # Keys have no bias: it would add the same to all of a query's scores.
    keying = weights[f"{block}.key.kernel"]
    if heads == 1:  # The key layer folds into the query's, which spares a pass over the rows.
        kernel, bias = ops.matmul(kernel, ops.transpose(keying)), ops.sum(bias * keying, axis=1)
    query = by_head(ops.matmul(asking, kernel) + bias)
    key = by_head(asked if heads == 1 else ops.matmul(asked, keying))
    value = by_head(dense(weights, f"{block}.value", asked))
    parts = []
    # A causal query never looks past its own chunk, which spares a third of the scores.
    chunk = math.ceil(width / math.ceil(width / _QUERY_CHUNK)) if causal else width
    for start in range(0, width, chunk):
        end = min(start + chunk, width)
        visible = ops.equal(owner[:, None, start:end, None], owner[:, None, None, :end])
        if causal:
            visible = ops.logical_and(visible, np.arange(start, end)[:, None] >= np.arange(end))
        scores = ops.einsum("rhqu,rhku->rhqk", query[:, :, start:end], key[:, :, :end])
        scores = ops.where(visible, scores, _HIDDEN)
        shares = ops.exp(scores - ops.stop_gradient(ops.max(scores, axis=-1, keepdims=True)))
        mixed = ops.einsum("rhqk,rhku->rhqu", drop(shares), value[:, :, :end])
        parts.append(mixed / ops.sum(shares, axis=-1, keepdims=True))
    mixed = ops.transpose(ops.concatenate(parts, axis=2), (0, 2, 1, 3))
    mixed = ops.reshape(mixed, (rows * width, units))
    return dense(weights, f"{block}.join", mixed) if heads > 1 else mixed
