"""Scores ten million lists of ten items from Parquet, with the log on disk under a memory budget.

    python benchmarks/many_lists.py [--users 10000000] [--budget 2GB]

It stops if the hit rate is not the one that was planted.
"""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import splitlight_widgets as sl

ITEMS, K, EVENTS, USERS_A_FILE = 50_000, 10, 3, 500_000


def write(folder: Path, users: int) -> int:
    """Write the events and the lists in parts, and return how many lists hold their target."""
    rng, hits = np.random.default_rng(0), 0
    for name in ("events", "lists"):
        (folder / name).mkdir()
    for first in range(0, users, USERS_A_FILE):
        own = np.arange(first, min(first + USERS_A_FILE, users))
        items = rng.integers(ITEMS, size=(len(own), EVENTS))
        times = 1_600_000_000 + own[:, None] + 3_600 * np.arange(EVENTS)
        place = rng.integers(5 * K, size=(len(own), 1))
        lists, hits = (items[:, -1:] + 7 * (np.arange(K) - place)) % ITEMS, hits + (place < K).sum()
        events = {
            "user_id": own.repeat(EVENTS),
            "item_id": items.ravel(),
            "timestamp": times.ravel(),
        }
        rows = {
            "user_id": own.repeat(K),
            "item_id": lists.ravel(),
            "rank": np.tile(np.arange(K), len(own)),
        }
        for name, table in (("events", events), ("lists", rows)):
            pd.DataFrame(table).to_parquet(folder / name / f"part-{first:09}.parquet")
    return int(hits)


def score(folder: Path, budget: str, hit_rate: float) -> None:
    began = time.perf_counter()

    def say(step: str) -> None:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        print(f"{step}: {time.perf_counter() - began:.0f} s so far, peak {peak:.2f} GB", flush=True)

    split = sl.leave_one_out(sl.read(folder / "events", memory_budget=budget))
    say("Reading and splitting")
    scores = sl.evaluate(split, {"model": folder / "lists"}, baselines=["popularity"])
    np.testing.assert_allclose(scores.summary["value"][0], hit_rate, rtol=1e-12)
    say("Summary")
    scores.by("flags")
    say("Slices by flag")
    print(scores.conclusion)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=10_000_000)
    parser.add_argument("--budget", default="2GB")
    given = parser.parse_args()
    fresh = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with TemporaryDirectory() as name, fresh as pool:
        hits = pool.submit(write, Path(name), given.users).result()
        pool.submit(score, Path(name), given.budget, hits / given.users).result()


if __name__ == "__main__":
    main()
