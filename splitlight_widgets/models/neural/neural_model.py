"""A network behind the interface that all models share."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from keras import ops

from ...scoring.histories import Histories, Train
from ...scoring.scores import DivergedError
from ..model import NEURAL
from ..training import Training
from .batches import Batches, lay_out
from .packing import fill_rows
from .programs import BETA1, Program, Weights, compile_program

_TABLE_STEP = 64
_CELLS_PER_CALL = 2048


class NeuralModel:
    def __init__(self, kind: str, size: Training) -> None:
        self._kind, self._size = kind, size

    def fit(self, train: Train, seed: int, validate: Callable[[float], float]) -> None:
        size, histories = self._size, train.histories
        batches = Batches(train, size, cloze=NEURAL[self._kind].cloze)
        self._program = Program(self._kind, size, batches.levels)
        step, self._forward = compile_program(self._program)
        rng = np.random.default_rng(seed)
        # The first spare row stands for a hidden or unknown item.
        table_rows = (len(histories.item_ids) // _TABLE_STEP + 1) * _TABLE_STEP
        self._weights: Weights = self._program.first_weights(table_rows, rng)
        means = squares = tuple(ops.zeros_like(each) for each in self._weights)
        best, best_score, best_epoch, steps = self._weights, -math.inf, 0, 0
        for epoch in range(size.epochs):
            losses = []
            for batch in batches.epoch(np.random.default_rng([seed, epoch + 1])):
                steps += 1
                rate = size.learning_rate * math.sqrt(1 - size.beta2**steps) / (1 - BETA1**steps)
                loss, self._weights, means, squares = step(
                    self._weights, means, squares, batch, np.array(rate, dtype=np.float32)
                )
                losses.append(float(loss))  # small tensors that are kept fragment the heap
            loss = math.fsum(losses) / len(losses)
            if not math.isfinite(loss):
                raise DivergedError(f"The loss was {loss} in epoch {epoch + 1}.")
            score = validate(loss)
            if size.patience is None or math.isnan(score) or score > best_score:
                best, best_score, best_epoch = self._weights, score, epoch
            elif epoch - best_epoch >= size.patience:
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
        item_count = len(histories.item_ids)
        if NEURAL[self._kind].cloze:
            histories = _with_blank(histories.last(self._size.length - 1))
        states = self._last_states(histories.last(self._size.length))
        if self._program.levels:
            return states
        scores = ops.einsum("hu,iu->hi", ops.convert_to_tensor(states), self._weights[0])
        return ops.convert_to_numpy(scores)[:, :item_count]

    def _last_states(self, histories: Histories) -> Any:
        """Rows go through in calls of one shape, so nothing is compiled twice."""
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


def _with_blank(histories: Histories) -> Histories:
    ends = histories.lengths.cumsum()
    items = np.insert(histories.flat, ends, len(histories.item_ids))
    starts = ends - histories.lengths + np.arange(len(histories))
    return replace(histories, items=items, starts=starts, lengths=histories.lengths + 1)
