"""Work on all cores. NumPy and Arrow let go of the GIL while they compute."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from itertools import chain
from typing import TypeVar

import numpy as np
import pyarrow as pa

from .progress import Stopped

Task = TypeVar("Task")
Result = TypeVar("Result")

CHUNK_ROWS = 1 << 17  # a few columns of this length stay in the processor's cache

# glibc keeps freed blocks for reuse only up to the size of the largest that it has seen freed.
# Without this one, every temporary array of a first pass would be mapped and zeroed anew.
np.empty(30 << 20, dtype=np.uint8)


def cores() -> int:
    """Those that this process may use; ``OMP_NUM_THREADS`` lowers the number."""
    return int(pa.cpu_count())


def chunks(size: int, rows: int = CHUNK_ROWS) -> list[slice]:
    """Always at least one."""
    return [slice(start, min(start + rows, size)) for start in range(0, max(size, 1), rows)]


def share_out(
    work: Callable[[Iterator[Task]], list[Result]],
    tasks: Sequence[Task],
    threads: int | None = None,
    tick: Callable[[], None] = lambda: None,
    cancel: Callable[[], None] = lambda: None,
) -> list[Result]:
    """Each thread works on the tasks that it draws, while the caller's ticks.

    After an error or an interrupt no task is drawn. An interrupt also has ``cancel`` end those
    that run.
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
    def numbered(numbers: Iterator[int]) -> list[tuple[int, Result]]:
        return [(number, work(tasks[number])) for number in numbers]

    results = dict(share_out(numbered, range(len(tasks)), threads, tick, cancel))
    return [results[number] for number in range(len(tasks))]
