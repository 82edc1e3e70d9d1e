"""This module connects to DuckDB, which parses JSON lines and irregular text."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_STREAMING_MEMORY = "256MB"


@contextmanager
def connect(streaming: bool = False, **settings: str | int) -> Iterator["DuckDBPyConnection"]:
    """Open a DuckDB database in memory, with a small memory limit if it is for ``streaming``."""
    import duckdb  # The import takes a tenth of a second, and most frames do not need it.

    limit = {"memory_limit": _STREAMING_MEMORY} if streaming else {}
    with duckdb.connect(config={**limit, **settings}) as database:
        try:
            yield database.execute("SET enable_progress_bar = false")
        except RuntimeError as error:
            if str(error) == "Query interrupted":  # DuckDB turns Ctrl-C into this error.
                raise KeyboardInterrupt from None
            raise
