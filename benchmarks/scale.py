"""Time and peak memory beside plain pandas, Polars and DuckDB, on generated logs.

Each measurement has a new process, and starts from a CSV file or from a frame in its library's
own format.
Memory is read from /proc, so this needs Linux.
"""

import argparse
import math
import multiprocessing
import re
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd
import plain
import polars as pl
import pyarrow as pa
from pyarrow import feather
from synthetic import SHAPES, SKEWS

import splitlight_widgets as sl
from splitlight_widgets.shards.progress import listening

SPREADS = ("sequence_length", "item_popularity", "gap", "user_lifetime", "item_lifetime")
STATISTICS = (
    *("interactions", "users", "items", "density", "timeframe"),
    *(f"{name}_{centre}" for name in SPREADS for centre in ("mean", "median")),
    *("collision_rate", "repeat_rate", "consecutive_repeat_rate"),
)


def statistics(frame: pd.DataFrame | Path, _: int) -> plain.Values:
    metrics = sl.profile(frame).metrics
    return {name: metrics[name] for name in STATISTICS}


def statistics_from_csv(path: Path, ticks: int) -> plain.Values:
    return statistics(path, ticks)


def polars_from_csv(path: Path, ticks: int) -> plain.Values:
    return plain.with_polars(pl.read_csv(path), ticks)


def whole_profile(frame: pd.DataFrame, _: int) -> plain.Values:
    profile = sl.profile(frame)
    return {**profile.metrics, "findings": len(profile.findings)}


def audit(frame: pd.DataFrame, _: int) -> plain.Values:
    found = sl.audit_split(sl.global_time_split(sl.preprocess(frame, min_user=5, min_item=5)))
    return {**found.metrics, "findings": len(found.findings)}


def unfiltered_audits(frame: pd.DataFrame, _: int) -> plain.Values:
    """For skewed logs, of which a 5-core or a cutoff may leave nothing."""
    log = sl.read(frame)
    audits = (sl.audit_split(split(log)) for split in (sl.leave_one_out, sl.global_time_split))
    return {"values": sum(len(dict(each.metrics)) + len(each.findings) for each in audits)}


class Measured(NamedTuple):
    seconds: float
    extra_bytes: int
    values: plain.Values


def resident(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def _measure(work: Callable, path: Path) -> Measured:
    table = feather.read_table(path)
    ticks = 1_000 if table["timestamp"][0].as_py() > 10**11 else 1
    if work in (statistics_from_csv, polars_from_csv):
        frame, table = path.with_suffix(".csv"), None
    elif work is plain.with_polars:
        frame = pl.from_arrow(table)
    elif work is plain.with_duckdb:
        frame = pa.Table.from_batches(
            table.append_column("place", [np.arange(len(table))]).to_batches(1 << 17)
        )
    else:
        frame = table.to_pandas(split_blocks=True)
    pa.default_memory_pool().release_unused()
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before, start = resident("VmRSS"), time.perf_counter()
    with listening(lambda *_: None):
        values = work(frame, ticks)
    return Measured(time.perf_counter() - start, resident("VmHWM") - before, values)


def in_new_process(work: Callable, *arguments: object) -> object:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(work, *arguments).result()


def measure(work: Callable, path: Path, repeats: int) -> Measured:
    """The run with the median time."""
    runs = sorted(
        (in_new_process(_measure, work, path) for _ in range(repeats)), key=lambda m: m[0]
    )
    return runs[(repeats - 1) // 2]


def generate(shape: str, rows: int, path: Path) -> None:
    table = (SHAPES | SKEWS)[shape](rows)
    feather.write_feather(table, path, compression="uncompressed", chunksize=rows)
    pl.from_arrow(table).write_csv(path.with_suffix(".csv"))


def require_agreement(ours: plain.Values, theirs: plain.Values, who: str) -> None:
    for name, value in theirs.items():
        if not math.isclose(ours[name], value, rel_tol=1e-8, abs_tol=1e-12):
            sys.exit(f"{name} is {ours[name]} here and {value} with {who}.")


def line(name: str, run: Measured, rows: int, base: Measured | None = None, of: str = "") -> None:
    text = f"  {name:<26}{run.seconds:7.2f} s{run.extra_bytes / rows:6.0f} B/row"
    if base:
        ratios = run.seconds / base.seconds, run.extra_bytes / base.extra_bytes
        text += "   {:5.1f}x the time, {:4.1f}x the memory of {}".format(*ratios, of)
    print(text, flush=True)


def compare(shape: str, sizes: list[int], repeats: int, rivals: str, path: Path) -> None:
    jobs = {statistics: [], whole_profile: [], unfiltered_audits if shape in SKEWS else audit: []}
    if rivals != "none" and shape in SHAPES:
        jobs[statistics] = [plain.with_polars, plain.with_duckdb, plain.with_pandas]
        jobs[audit] = [plain.audit_with_pandas]
        jobs[statistics_from_csv] = [polars_from_csv]
    if rivals == "polars":
        jobs = {job: jobs[job][:1] for job in (statistics, statistics_from_csv) if job in jobs}
    smallest = {}
    for rows in sizes:
        print(f"{shape}, {rows:,} rows")
        in_new_process(generate, shape, rows, path)
        for job, others in jobs.items():
            ours = measure(job, path, repeats)
            line(job.__name__, ours, rows, smallest.get(job), f"{sizes[0]:,} rows")
            smallest.setdefault(job, ours)
            for other in others:
                theirs = measure(other, path, repeats if "polars" in other.__name__ else 1)
                require_agreement(ours.values, theirs.values, other.__name__)
                line(f"  {other.__name__}", theirs, rows, ours, "ours")


def import_seconds(modules: str) -> float:
    code = f"import time; t = time.perf_counter(); import {modules}; print(time.perf_counter() - t)"
    runs = [float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(5)]
    return float(np.median(runs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[2_000_000, 20_000_000])
    parser.add_argument("--shapes", nargs="+", choices=SHAPES | SKEWS, default=[*SHAPES, *SKEWS])
    parser.add_argument("--repeats", type=int, default=3, help="of ours and Polars")
    parser.add_argument("--rivals", choices=["all", "polars", "none"], default="all")
    given = parser.parse_args()
    with TemporaryDirectory() as folder:
        for shape in given.shapes:
            compare(shape, given.rows, given.repeats, given.rivals, Path(folder, "log.arrow"))
    ours, base = import_seconds("splitlight_widgets"), import_seconds("pandas")
    print(f"import: {ours:.2f} s, {ours / base:.1f}x that of pandas")


if __name__ == "__main__":
    main()
