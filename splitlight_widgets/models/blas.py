"""This module keeps BLAS to one thread while baselines use it."""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Give BLAS one thread within this block, since its rounding depends on their number.

    Some builds of BLAS have one limit for the process, and others one for each calling thread.
    """
    with _PROCESS_LIMIT, _blas().limit(limits=1):
        yield


class _ProcessLimit:
    """This holds the whole process's limit from the first block's start to the last one's end.

    Those may be in different threads, but threadpoolctl lets only the thread that set a limit
    change it. So a thread of its own does both, and then ends.
    """

    def __init__(self) -> None:
        self._lock, self._blocks = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._blocks:
                self._owner = ThreadPoolExecutor(1)
                self._limit = self._owner.submit(_blas().limit, limits=1).result()
            self._blocks += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._blocks -= 1
            if not self._blocks:
                self._owner.submit(self._limit.restore_original_limits).result()
                self._owner.shutdown()


_PROCESS_LIMIT = _ProcessLimit()


@cache
def _blas() -> Any:
    """Find NumPy's BLAS and SciPy's, which has to be loaded first."""
    import scipy.linalg  # noqa: F401
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
