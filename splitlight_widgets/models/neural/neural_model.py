"""This module trains a network and scores with it, behind the interface of all models."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from keras import ops
from numpy.typing import NDArray

from ..histories import Histories, Train
from ..model import NEURAL
from ..training import DivergedError, Training
from .batches import Batches, lay_out
from .packing import fill_rows
from .programs import BETA1, Program, Weights, compile_program, move_towards

_TABLE_STEP = 64
_CELLS_PER_CALL = 2048
_AVERAGE_RECENCY = 8


class NeuralModel:
    """This is a network of one ``kind``, such as ``"sasrec"``, with the settings in ``size``."""

    def __init__(self, kind: str, size: Training) -> None:
        self._kind, self._size = kind, size

    def fit(self, train: Train, seed: int, validate: Callable[[float], float]) -> None:
        """Train, and keep the weights of the best epoch; or of the last, without early stopping."""
        size, histories = self._size, train.histories
        batches = Batches(train, size, cloze=NEURAL[self._kind].cloze)
        self._program = Program(self._kind, size, batches.levels)
        step, self._forward = compile_program(self._program)
        rng = np.random.default_rng(seed)
        # The first spare row stands for a hidden or unknown item.
        table_rows = (len(histories.item_ids) // _TABLE_STEP + 1) * _TABLE_STEP
        weights = self._program.first_weights(table_rows, rng)
        means = squares = tuple(ops.zeros_like(each) for each in weights)
        self._weights: Weights = weights  # These predict, while ``weights`` learn.
        best, best_score, best_epoch, best_steps, steps = weights, -math.inf, 0, 0, 0
        for epoch in range(size.epochs):
            losses = []
            for batch in batches.epoch(np.random.default_rng([seed, epoch + 1])):
                steps += 1
                loss, weights, means, squares = step(
                    weights, means, squares, batch, _step_size(size, steps)
                )
                losses.append(float(loss))  # Small tensors that are kept fragment the heap.
                if size.average_weights:
                    self._weights = move_towards(self._weights, weights, _newest_share(steps))
                else:
                    self._weights = weights
            loss = math.fsum(losses) / len(losses)
            if not math.isfinite(loss):
                raise DivergedError(f"The loss was {loss} in epoch {epoch + 1}.")
            score = validate(loss)
            if size.patience is None or math.isnan(score) or score > best_score:
                best, best_score, best_epoch, best_steps = self._weights, score, epoch, steps
            elif epoch - best_epoch >= size.patience and steps - best_steps >= size.patience_steps:
                break
        self._weights = best

    def __getstate__(self) -> tuple[Program, list[Any]]:
        return self._program, [ops.convert_to_numpy(each) for each in self._weights]

    def __setstate__(self, state: tuple[Program, list[Any]]) -> None:
        self._program, (items, rest) = state
        self._kind, self._size = self._program.kind, self._program.size
        self._weights = ops.convert_to_tensor(items), ops.convert_to_tensor(rest)
        self._forward = compile_program(self._program)[1]

    def score(self, histories: Histories) -> Any:
        """Return a row per history, with a score per item or a probability per rating."""
        item_count = len(histories.item_ids)
        if NEURAL[self._kind].cloze:
            histories = _with_blank(histories.last(self._size.length - 1))
        states = self._last_states(histories.last(self._size.length))
        if self._program.levels:
            return states
        scores = ops.einsum("hu,iu->hi", ops.convert_to_tensor(states), self._weights[0])
        return ops.convert_to_numpy(scores)[:, :item_count]

    def _last_states(self, histories: Histories) -> Any:
        """Return the network's output at the last event of each history, or zeros if it is empty.

        The rows go through in calls of one shape, so that nothing is compiled twice.
        """
        width = self._size.length
        rows_per_call = max(1, _CELLS_PER_CALL // width)
        starts, rows = fill_rows(histories.lengths, width)
        calls = -(-rows // rows_per_call)
        grid = lay_out(histories, starts, calls * rows_per_call * width, self._size)
        grid = grid.reshape(3, calls, rows_per_call, width)
        call, cell = np.divmod(starts + histories.lengths - 1, rows_per_call * width)
        size = len(self._program.levels) or self._size.units
        states = np.zeros((len(histories), size), dtype=np.float32)
        for number in range(calls):
            ending = (call == number) & (histories.lengths > 0)
            found = ops.convert_to_numpy(self._forward(self._weights, grid[:, number]))
            states[ending] = found[cell[ending]]
        return states


def _step_size(size: Training, step: int) -> NDArray[np.float32]:
    """Return the learning rate of step t, counted from 1, with warm-up and Adam's bias correction.

    It is ``learning_rate * min(1, t / warmup_steps) * sqrt(1 - beta2^t) / (1 - beta1^t)``.
    """
    rate = size.learning_rate * math.sqrt(1 - size.beta2**step) / (1 - BETA1**step)
    if step < size.warmup_steps:
        rate *= step / size.warmup_steps
    return np.array(rate, dtype=np.float32)


def _newest_share(step: int) -> NDArray[np.float32]:
    """Return the share ``9 / (t + 8)`` that the weights of step t get in the running average.

    The average then covers about the latest tenth of the steps, however many there have been. It
    removes the noise of single batches as a falling learning rate would, but needs no last step
    to be known in advance, so it goes with early stopping.
    """
    return np.array((_AVERAGE_RECENCY + 1) / (step + _AVERAGE_RECENCY), dtype=np.float32)


def _with_blank(histories: Histories) -> Histories:
    """Append the hidden item to each history, for BERT4Rec to fill in."""
    ends = histories.lengths.cumsum()
    items = np.insert(histories.flat, ends, len(histories.item_ids))
    starts = ends - histories.lengths + np.arange(len(histories))
    return replace(histories, items=items, starts=starts, lengths=histories.lengths + 1)
