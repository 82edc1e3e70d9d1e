"""These functions spread work over threads. NumPy and Arrow release the GIL as they compute."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from itertools import chain
from typing import TypeVar

import numpy as np
import pyarrow as pa

from .progress import Stopped

Task = TypeVar("Task")
Result = TypeVar("Result")

CHUNK_ROWS = 1 << 17  # A few columns of this length stay in the processor's cache.

# glibc keeps freed blocks for reuse only up to the size of the largest that it has seen freed.
# Unless a large block is freed here, a first pass maps and zeroes every temporary array anew.
np.empty(30 << 20, dtype=np.uint8)


def cores() -> int:
    """Return how many cores this process may use. ``OMP_NUM_THREADS`` lowers the number."""
    return int(pa.cpu_count())


def chunks(size: int, rows: int = CHUNK_ROWS) -> list[slice]:
    """Cut ``size`` rows into slices of at most ``rows`` rows. There is always at least one."""
    return [slice(start, min(start + rows, size)) for start in range(0, max(size, 1), rows)]


def share_out(
    work: Callable[[Iterator[Task]], list[Result]],
    tasks: Sequence[Task],
    threads: int | None = None,
    tick: Callable[[], None] = lambda: None,
    cancel: Callable[[], None] = lambda: None,
) -> list[Result]:
    """Run ``work`` in several threads that draw from one queue of tasks, and join the results.

    The results are in no particular order. While it waits, the calling thread calls ``tick`` five
    times a second. After an error or an interrupt, no more tasks are drawn. An interrupt also calls
    ``cancel``, to end the tasks that are running.
    """
    if len(tasks) <= 1:
        return work(iter(tasks))
    threads = min(threads or cores(), len(tasks))
    queue = iter(tasks)
    with ThreadPoolExecutor(threads) as pool:
        try:
            workers = [pool.submit(work, queue) for _ in range(threads)]
            while True:
                done, running = wait(workers, 0.2, FIRST_EXCEPTION)
                results = [worker.result() for worker in done]
                if not running:
                    return list(chain.from_iterable(results))
                tick()
        except (KeyboardInterrupt, Stopped):
            cancel()
            raise
        finally:
            list(queue)


def in_threads(
    work: Callable[[Task], Result],
    tasks: Sequence[Task],
    threads: int | None = None,
    tick: Callable[[], None] = lambda: None,
    cancel: Callable[[], None] = lambda: None,
) -> list[Result]:
    """Apply ``work`` to each task through ``share_out``, and return the results in task order."""

    def numbered(numbers: Iterator[int]) -> list[tuple[int, Result]]:
        return [(number, work(tasks[number])) for number in numbers]

    results = dict(share_out(numbered, range(len(tasks)), threads, tick, cancel))
    return [results[number] for number in range(len(tasks))]
