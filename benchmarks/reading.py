"""From a file to histories in order, beside Polars reading and sorting by user and time.

    python benchmarks/reading.py [--rows 10000000] [--runs 3]

Each measurement has a new process. The file is in the system's cache for both.
"""

import argparse
import multiprocessing
import re
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb  # noqa: F401 - no import is timed, ours or theirs
import polars as pl
import synthetic

import splitlight_widgets as sl
from splitlight_widgets.shards.progress import listening


def write(folder: Path, rows: int) -> dict[str, Path]:
    files = {
        "integers": folder / "integers.csv",
        "text ids, ISO times": folder / "text.csv",
        "JSON lines": folder / "lines.jsonl",
    }
    integers, text, lines = files.values()
    pl.from_arrow(synthetic.ratings(rows)).write_csv(integers)
    sessions = pl.from_arrow(synthetic.sessions(rows))
    sessions.with_columns(pl.col("timestamp").cast(pl.Datetime("ms"))).write_csv(text)
    pl.from_arrow(synthetic.ratings(rows // 5)).write_ndjson(lines)
    return files


def ours(path: Path) -> int:
    with listening(lambda *_: None):
        return len(sl.read(path))


def polars(path: Path) -> int:
    rows = pl.read_ndjson(path) if path.suffix == ".jsonl" else pl.read_csv(path)
    if rows["timestamp"].dtype == pl.String:  # several times as fast as try_parse_dates
        rows = rows.with_columns(pl.col("timestamp").str.to_datetime("%Y-%m-%dT%H:%M:%S%.f"))
    return len(rows.sort("user_id", "timestamp", maintain_order=True))


def measured(read: Callable[[Path], int], path: Path) -> tuple[float, float, int]:
    start = time.perf_counter()
    rows = read(path)
    seconds = time.perf_counter() - start
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return seconds, int(peak[1]) * 1024 / 1e9, rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--runs", type=int, default=3)
    given = parser.parse_args()
    fresh = {"mp_context": multiprocessing.get_context("spawn"), "max_tasks_per_child": 1}
    with TemporaryDirectory() as folder, ProcessPoolExecutor(1, **fresh) as pool:
        for name, path in pool.submit(write, Path(folder), given.rows).result().items():
            runs = [
                [pool.submit(measured, read, path).result() for read in (ours, polars)]
                for _ in range(given.runs)
            ]
            (seconds, peak, rows), (their_seconds, their_peak, their_rows) = (
                map(statistics.median, zip(*side, strict=True)) for side in zip(*runs, strict=True)
            )
            assert rows == their_rows
            print(
                f"{name}, {rows:,} rows: {seconds:.2f} s and {peak:.2f} GB; Polars takes "
                f"{their_seconds / seconds:.2f} times as long, and {their_peak:.2f} GB"
            )


if __name__ == "__main__":
    main()
