"""How much memory there is, and how a budget is spent."""

import re
from dataclasses import dataclass
from numbers import Real
from pathlib import Path

import psutil

from ..errors import DataError
from ..shards.threads import cores

BYTES_PER_ROW = 28  # the least that reading adds to a table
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
    def __init__(self, name: str, facts: str, way_out: str = ON_DISK) -> None:
        super().__init__(f"{name} does not fit in memory: {facts}. {way_out}")


def require_memory(name: str, needed: float, way_out: str = ON_DISK) -> None:
    """Refuse before the system ends the process. Estimates are low, to refuse nothing that fits."""
    if needed > _SURELY_FREE and needed > (free := available()):
        facts = f"it needs over {gigabytes(needed)} more, and {gigabytes(free)} is free"
        raise TooLargeError(name, facts, way_out)


def available() -> int:
    free = psutil.virtual_memory().available + psutil.swap_memory().free
    limits = (path.read_text().strip() for path in map(Path, _CONTAINER_LIMITS) if path.is_file())
    used = psutil.Process().memory_info().rss
    return max(0, min([int(free), *(int(limit) - used for limit in limits if limit.isdecimal())]))


def gigabytes(size: float) -> str:
    return f"{size / 10**9:,.2f} GB"


@dataclass(frozen=True)
class Budget:
    """Half goes to the shards in work, and half to item summaries and Python itself."""

    size: int

    @classmethod
    def of(cls, given: object) -> "Budget":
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
        return max(1, min(cores(), self.size // 10**9))

    def rows(self, row_bytes: float) -> int:
        """How many rows of the source can be in work at once."""
        return int(self.size / 2 / (_WORKING_BYTES_PER_ROW + _COPIES * row_bytes))

    def shard_rows(self, row_bytes: float) -> int:
        """Halved, since shards come out uneven."""
        return max(1, min(MOST_SHARD_ROWS, self.rows(row_bytes) // self.threads // 2))
