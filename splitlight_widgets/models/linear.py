"""These baselines fit the table of users and items by least squares, and give dense scores."""

import threading
from importlib.util import find_spec
from types import MappingProxyType
from typing import Any

import numpy as np
import psutil

from ..errors import DataError
from .baseline import Baseline, Setting, Validate
from .histories import Histories, Train
from .item_knn import gram

_EASE_BYTES_A_PAIR = 20
_MOST_QUICK_ITEMS = 6_000
_MOST_QUICK_EVENTS, _MOST_QUICK_CELLS = 2_000_000, 10**9
# The number of BLAS threads belongs to the whole process, so one fit at a time may change it.
_BLAS_THREADS = threading.Lock()


class EASE(Baseline):
    """Score by the shallow autoencoder of Steck (2019), in which the other items predict each one.

    With X the table of users and items, and ``P = (X'X + regularization * I)^-1``, the weight from
    item i to j is ``-P(i, j) / P(j, j)``, and zero from an item to itself.
    """

    step, order_free, is_dense, trials = "set of items", True, True, 4
    description = "a linear autoencoder of the input's items (Steck, 2019)"
    declared = MappingProxyType(
        {"regularization": Setting(250.0, (4.0, 15.0, 60.0, 250.0, 1e3, 4e3, 16e3))}
    )

    @classmethod
    def why_impossible(cls, items: int) -> str:
        needed = _EASE_BYTES_A_PAIR * items**2
        if needed <= psutil.virtual_memory().available:
            return ""
        return f"{items:,} items would take {needed / 1e9:,.0f} GB, which is more than is free"

    @classmethod
    def why_slow(cls, items: int, events: int, queries: int) -> str:
        if items > _MOST_QUICK_ITEMS:
            return f"inverting a matrix of {items:,} items is slow"
        return _why_slow_to_rank(items, queries)

    def fit(self, train: Train, seed: int, validate: Validate) -> None:
        from scipy.linalg.lapack import dpotrf, dpotri

        # BLAS's rounding depends on its number of threads. The inverse is worked out in float64,
        # so that this is lost when the weights become float32.
        matrix = train.kept("gram", lambda: gram(train.histories.matrix())).astype(np.float64)
        matrix[np.diag_indices_from(matrix)] += self.settings["regularization"]
        factor, failure = dpotrf(matrix.T, overwrite_a=True)
        if failure:
            raise DataError("EASE cannot invert its matrix. Raise its regularization.")
        half = dpotri(factor, overwrite_c=True)[0].T.astype(np.float32)
        del matrix, factor
        self._weights = half + half.T
        self._weights /= -np.diag(half)
        np.fill_diagonal(self._weights, 0)

    def score(self, histories: Histories) -> Any:
        inputs = histories.matrix()
        if inputs.nnz * 20 > np.prod(inputs.shape):  # BLAS is about 20 times as fast a step.
            return inputs.toarray() @ self._weights
        return inputs @ self._weights


class IALS(Baseline):
    """Score by the matrix factorisation of Hu, Koren and Volinsky (2008), as ``implicit`` fits it.

    A user's item has the weight ``alpha`` in the squared error, and any other the weight 1. A
    query's vector is solved from its input, so users whom train lacks are scored too.
    """

    step, order_free, is_dense, trials = "set of items", True, True, 4
    description = "a matrix factorisation for implicit feedback (Hu, Koren and Volinsky, 2008)"
    declared = MappingProxyType(
        {
            "alpha": Setting(10.0, (1.0, 3.0, 10.0, 40.0, 160.0)),
            "regularization": Setting(30.0, (1.0, 6.0, 30.0, 150.0)),
            "factors": Setting(64),
            "iterations": Setting(8),
        }
    )

    @classmethod
    def why_impossible(cls, items: int) -> str:
        return "" if find_spec("implicit") else "it needs the package implicit, which is missing"

    @classmethod
    def why_slow(cls, items: int, events: int, queries: int) -> str:
        if events > _MOST_QUICK_EVENTS:
            return f"factorising {events:,} events is slow"
        return _why_slow_to_rank(items, queries)

    def fit(self, train: Train, seed: int, validate: Validate) -> None:
        from implicit.cpu.als import AlternatingLeastSquares
        from scipy.sparse import csr_matrix
        from threadpoolctl import threadpool_limits

        had = csr_matrix(train.kept("matrix", train.histories.matrix))
        with _BLAS_THREADS, threadpool_limits(1, "blas"):  # implicit has threads of its own.
            self._model = AlternatingLeastSquares(**self.settings, random_state=0)
            self._model.fit(had, show_progress=False)
        self._model.num_threads = 1  # Blocks of queries are scored in threads already.

    def score(self, histories: Histories) -> Any:
        from scipy.sparse import csr_matrix

        rows = np.arange(len(histories))
        vectors = self._model.recalculate_user(rows, csr_matrix(histories.matrix()))
        return vectors @ self._model.item_factors.T


def _why_slow_to_rank(items: int, queries: int) -> str:
    if items * queries <= _MOST_QUICK_CELLS:
        return ""
    return f"scoring all {items:,} items for {queries:,} queries is slow"
