"""These baselines fit the table of users and items by least squares, and give dense scores."""

from importlib.util import find_spec
from types import MappingProxyType
from typing import Any

import numpy as np
import psutil

from ..errors import DataError
from .baseline import Baseline, Setting, Validate
from .blas import one_blas_thread
from .histories import Histories, Train
from .item_knn import gram

_EASE_BYTES_A_PAIR = 14
_MOST_QUICK_ITEMS = 6_000
_MOST_QUICK_EVENTS, _MOST_QUICK_CELLS = 2_000_000, 10**9


class EASE(Baseline):
    """Score by the shallow autoencoder of Steck (2019), in which the other items predict each one.

    With X the table of users and items, and ``P = (X'X + regularization * I)^-1``, the weight from
    item i to j is ``-P(i, j) / P(j, j)``, and zero from an item to itself.
    """

    step, order_free, trials, effort = "set of items", True, 4, 8
    description = "a linear autoencoder of the input's items (Steck, 2019)"
    declared = MappingProxyType(
        {"regularization": Setting(500.0, (3.0, 10.0, 40.0, 150.0, 500.0, 2e3, 8e3))}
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
        from scipy.linalg.lapack import spotrf, spotri

        with one_blas_thread():
            matrix = train.kept("gram", lambda: gram(train.histories.matrix())).copy()
            matrix[np.diag_indices_from(matrix)] += self.settings["regularization"]
            factor, failure = spotrf(matrix.T, overwrite_a=True)
            if failure:
                raise DataError("EASE cannot invert its matrix. Raise its regularization.")
            half = spotri(factor, overwrite_c=True)[0].T
        self._weights = np.add(half, half.T, order="C")
        self._weights /= -np.diag(half)
        np.fill_diagonal(self._weights, 0)

    def score(self, histories: Histories) -> Any:
        return histories.matrix() @ self._weights


class IALS(Baseline):
    """Score by the matrix factorisation of Hu, Koren and Volinsky (2008), as ``implicit`` fits it.

    A user's item has the weight ``alpha`` in the squared error, and any other the weight 1. A
    query's vector is solved from its input, so users whom train lacks are scored too.
    """

    step, order_free, trials, effort = "set of items", True, 3, 12
    description = "a matrix factorisation for implicit feedback (Hu, Koren and Volinsky, 2008)"
    declared = MappingProxyType(
        {
            "alpha": Setting(10.0, (1.0, 3.0, 10.0, 40.0, 160.0)),
            "regularization": Setting(30.0, (1.0, 6.0, 30.0, 150.0)),
            "factors": Setting(64),
            "iterations": Setting(6),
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

        # Its threads would spin while they wait for a core, and other baselines use the others.
        with one_blas_thread():
            self._model = AlternatingLeastSquares(**self.settings, random_state=0, num_threads=1)
            had = csr_matrix(train.kept("matrix", train.histories.matrix))
            self._model.fit(had, show_progress=False)

    def score(self, histories: Histories) -> Any:
        from scipy.sparse import csr_matrix

        rows = np.arange(len(histories))
        with one_blas_thread():
            vectors = self._model.recalculate_user(rows, csr_matrix(histories.matrix()))
            return vectors @ self._model.item_factors.T


def _why_slow_to_rank(items: int, queries: int) -> str:
    if items * queries <= _MOST_QUICK_CELLS:
        return ""
    return f"scoring all {items:,} items for {queries:,} queries is slow"
