"""This module keeps BLAS to one thread while baselines use it."""

import threading
from functools import cache
from typing import Any


class _OneBlasThread:
    """Within this block BLAS has one thread, since its rounding depends on their number.

    That number belongs to the whole process, so it is set back only when the last block has ended.
    """

    def __init__(self) -> None:
        self._lock, self._blocks = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._blocks:
                self._limit = _blas().limit(limits=1)
            self._blocks += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._blocks -= 1
            if not self._blocks:
                self._limit.restore_original_limits()


ONE_BLAS_THREAD = _OneBlasThread()


@cache
def _blas() -> Any:
    """Find NumPy's BLAS and SciPy's, which has to be loaded first."""
    import scipy.linalg  # noqa: F401
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
