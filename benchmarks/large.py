"""Profile a generated log that is larger than memory, and audit a split of it.

With --cap the system refuses the process any memory beyond the budget, apart from the pages of
its temporary files, which the peak includes. With --spark the log is on that master instead.
"""

import argparse
import resource
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow.parquet as pq
from scale import in_new_process, resident
from synthetic import SHAPES

import splitlight_widgets as sl

Result = TypeVar("Result")

PART_ROWS = 10_000_000


class Audited(NamedTuple):
    """This holds the metrics of the profile and the split's audit, and the time of the latter."""

    values: dict[str, float]
    audit_seconds: float


def generate(shape: str, rows: int, folder: Path) -> None:
    for number, start in enumerate(range(0, rows, PART_ROWS)):
        table = SHAPES[shape](min(PART_ROWS, rows - start), seed=number)
        table = table.append_column("place", [np.arange(len(table)) + start])
        pq.write_table(table, folder / f"part-{number}.parquet")


def timed(name: str, work: Callable[[], Result]) -> Result:
    start = time.perf_counter()
    result = work()
    peak = resident("VmHWM") / 10**9
    print(f"{name:<16}{time.perf_counter() - start:7.1f} s, peak so far {peak:.2f} GB", flush=True)
    return result


def audit(read: Callable[[], sl.Interactions]) -> Audited:
    def whole(result: sl.Profile | sl.SplitAudit) -> dict[str, float]:
        print(f"  {result.verdict}, error bounds {result.error_bounds}")
        return dict(result.metrics)

    log = timed("read", read)
    values = timed("whole profile", lambda: whole(sl.profile(log)))
    clean = timed("5-core", lambda: sl.preprocess(log, min_user=5, min_item=5))
    split = timed("global split", lambda: sl.global_time_split(clean))
    start = time.perf_counter()
    values |= timed("its audit", lambda: whole(sl.audit_split(split)))
    return Audited(values, time.perf_counter() - start)


def on_disk(folder: Path, gigabytes: float, cap: bool) -> Audited:
    budget = int(gigabytes * 10**9)
    if cap:
        resource.setrlimit(resource.RLIMIT_DATA, (budget, budget))
    return audit(lambda: sl.read(folder, order="place", memory_budget=budget))


def on_spark(folder: Path, master: str) -> Audited:
    from pyspark.sql import SparkSession

    quiet = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}
    with SparkSession.builder.master(master).config(map=quiet).getOrCreate() as spark:
        return audit(lambda: sl.read(spark.read.parquet(str(folder)), order="place"))


def in_memory(folder: Path) -> Audited:
    return audit(lambda: sl.read(folder, order="place"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200_000_000)
    parser.add_argument("--shape", choices=SHAPES, default="ratings")
    parser.add_argument("--budget", type=float, default=4, help="in GB")
    parser.add_argument("--cap", action="store_true")
    parser.add_argument("--spark", metavar="MASTER")
    parser.add_argument("--compare", action="store_true", help="also run in memory")
    given = parser.parse_args()
    with TemporaryDirectory() as name:
        in_new_process(generate, given.shape, given.rows, folder := Path(name))
        if given.spark:
            values, seconds = in_new_process(on_spark, folder, given.spark)
        else:
            values, seconds = in_new_process(on_disk, folder, given.budget, given.cap)
        if given.compare:
            print("In memory:")
            exact, seconds_in_memory = in_new_process(in_memory, folder)
            differing = {n: (v, exact[n]) for n, v in values.items() if str(v) != str(exact[n])}
            print(f"{len(values) - len(differing)} of {len(values)} are equal. Others: {differing}")
            print(f"The split's audit takes {seconds / seconds_in_memory:.1f}x memory's time.")


if __name__ == "__main__":
    main()
