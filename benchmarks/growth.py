"""How the time of reading, ``evaluate`` and ``impact`` grows from 2M rows to 20M."""

import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import polars as pl
from scale import in_new_process
from synthetic import ratings

import splitlight_widgets as sl
from splitlight_widgets.shards.progress import listening


def write(folder: Path, size: int) -> None:
    rows = pl.from_arrow(ratings(size))
    rows.write_csv(folder / "log.csv")
    rows.write_ndjson(folder / "log.jsonl")
    lists = rows.group_by("user_id").agg("item_id", "timestamp").sort("user_id")
    lists.write_parquet(folder / "lists.parquet")
    words = pl.col("item_id").cast(pl.List(pl.String)).list.join(" ")
    lines = lists.select("user_id", words)
    lines.write_csv(folder / "lines.txt", separator=" ", include_header=False, quote_style="never")


def measure(folder: Path) -> dict[str, float]:
    seconds = {}

    def timed(name: str, work: Callable[[], object]) -> None:
        start = time.perf_counter()
        with listening(lambda *_: None):
            work()
        seconds[name] = time.perf_counter() - start

    for file in ("log.csv", "log.jsonl", "lists.parquet", "lines.txt"):
        timed(f"read {file}", lambda file=file: sl.read(folder / file))
    log = sl.read(folder / "log.csv")
    split = sl.leave_one_out(log)
    users = split.test_target.to_pandas()["user_id"].to_numpy().repeat(10)
    items = np.random.default_rng(0).choice(log._item_ids, len(users))
    lists = pd.DataFrame({"user_id": users, "item_id": items})
    timed("evaluate", lambda: sl.evaluate(split, {"mine": lists}, baselines=[]).conclusion)
    timed("impact", lambda: sl.impact(split))
    return seconds


if __name__ == "__main__":
    found = []
    for size in (2_000_000, 20_000_000):
        with TemporaryDirectory() as name:
            in_new_process(write, Path(name), size)
            found.append(in_new_process(measure, Path(name)))
    for job, small in found[0].items():
        print(f"{job:<20}{small:7.2f} s{found[1][job]:7.2f} s{found[1][job] / small:6.1f}x")
