"""This module measures the free memory, and divides a memory budget among the work."""

import re
from dataclasses import dataclass
from numbers import Real
from pathlib import Path

import psutil

from ..errors import DataError
from ..shards.threads import cores

BYTES_PER_ROW = 28  # Reading needs at least this much memory on top of the source's table.
ON_DISK = (
    "Keep it on disk instead: read its file with memory_budget='4GB', or as much as you can spare."
)
LEAST_BUDGET = 500 * 10**6
MOST_SHARD_ROWS = 1 << 20

_SIZE = re.compile(r"\s*(\d+\.?\d*)\s*([MGT])(i?)B?\s*", re.I)
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_SURELY_FREE = 10**7
_WORKING_BYTES_PER_ROW, _COPIES = 250, 5


class TooLargeError(DataError):
    """This error says that something does not fit in memory, and what to do instead."""

    def __init__(self, name: str, facts: str, way_out: str = ON_DISK) -> None:
        super().__init__(f"{name} does not fit in memory: {facts}. {way_out}")


def require_memory(name: str, needed: float, way_out: str = ON_DISK) -> None:
    """Raise if ``needed`` bytes are not free, before the system ends the process for it.

    Callers pass low estimates, so that nothing that would fit is refused.
    """
    if needed > _SURELY_FREE and needed > (free := available()):
        facts = f"it needs over {gigabytes(needed)} more, and {gigabytes(free)} is free"
        raise TooLargeError(name, facts, way_out)


def available() -> int:
    """Return the bytes of free memory and swap, within the container's limit if there is one."""
    free = psutil.virtual_memory().available + psutil.swap_memory().free
    limits = (path.read_text().strip() for path in map(Path, _CONTAINER_LIMITS) if path.is_file())
    used = psutil.Process().memory_info().rss
    return max(0, min([int(free), *(int(limit) - used for limit in limits if limit.isdecimal())]))


def gigabytes(size: float) -> str:
    return f"{size / 10**9:,.2f} GB"


@dataclass(frozen=True)
class Budget:
    """A budget is the number of bytes that the work on a log on disk may use.

    Half goes to the shards being processed, and half to item summaries and Python itself.
    """

    size: int

    @classmethod
    def of(cls, given: object) -> "Budget":
        """Parse a number of bytes, or a size such as ``"4GB"`` or ``"512MiB"``."""
        size = float(given) if isinstance(given, Real) else 0
        if isinstance(given, str) and (parts := _SIZE.fullmatch(given)):
            base = 1024 if parts[3] else 1000
            size = float(parts[1]) * base ** (2 + "MGT".index(parts[2].upper()))
        if not LEAST_BUDGET <= size < 2**63:
            raise DataError(
                f"memory_budget={given!r} is no size of at least {LEAST_BUDGET // 10**6} MB. "
                "Write it like '4GB'."
            )
        return cls(int(size))

    @property
    def threads(self) -> int:
        """Return the number of threads to use: one per gigabyte, and at most one per core."""
        return max(1, min(cores(), self.size // 10**9))

    def rows(self, row_bytes: float) -> int:
        """Return how many rows of the source can be processed at once."""
        return int(self.size / 2 / (_WORKING_BYTES_PER_ROW + _COPIES * row_bytes))

    def shard_rows(self, row_bytes: float) -> int:
        """Return the rows to aim for in a shard: half a thread's share, as shards are uneven."""
        return max(1, min(MOST_SHARD_ROWS, self.rows(row_bytes) // self.threads // 2))
