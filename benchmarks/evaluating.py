"""Scoring a million lists of ten items, beside ranx and RecTools.

    uv run --isolated --no-project --with . --with ranx --with rectools --with "pyarrow<22" \\
        python benchmarks/evaluating.py [--queries 1000000]

Each tool has a process of its own, warms up on a thousand queries, and has the targets at hand.
It is timed from the Parquet file of lists to HR, NDCG, MRR, Recall, Precision and MAP at 10; ours
also gives intervals, coverage and popularity. Memory is the peak beyond what it held before.
"""

import argparse
import multiprocessing
import re
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

Job = Callable[[], list[float]]
ITEMS, K = 50_000, 10


def write(folder: Path, queries: int) -> None:
    """Five train events and two targets a user; about a fifth of the lists have a hit."""
    rng, users = np.random.default_rng(0), np.arange(queries)
    lists = (rng.integers(ITEMS, size=(queries, 1)) + 7 * np.arange(K)) % ITEMS
    first = lists[:, 0] + 7 * rng.integers(8 * K, size=queries)
    parts = {
        "train": rng.integers(ITEMS, size=(queries, 5)),
        "test": np.column_stack([first, first + 21]) % ITEMS,
        "lists": lists,
    }
    folder.mkdir()
    for number, (name, items) in enumerate(parts.items()):
        place = np.tile(np.arange(items.shape[1]), queries)
        rows = pd.DataFrame({"user_id": users.repeat(items.shape[1]), "item_id": items.ravel()})
        last = {"timestamp": 1_600_000_000 + 10**6 * number + 3_600 * place + rows["user_id"]}
        more = {"rank": place + 1, "score": 1 / (place + 1)} if name == "lists" else last
        rows.assign(**more).to_parquet(folder / f"{name}.parquet")


def ours(folder: Path, audited: bool = False) -> Job:
    import splitlight_widgets as sl

    split = sl.Split(train=folder / "train.parquet", test_target=folder / "test.parquet")

    def job() -> list[float]:
        scores = sl.evaluate(split, {"model": folder / "lists.parquet"}, baselines=[])
        assert not audited or scores.conclusion
        return scores.summary["value"][:6].tolist()

    return job


def ours_with_findings(folder: Path) -> Job:
    return ours(folder, audited=True)


def rectools(folder: Path) -> Job:
    from rectools import metrics as m

    targets = pd.read_parquet(folder / "test.parquet")
    wanted = [m.HitRate(K), m.NDCG(K, divide_by_achievable=True), m.MRR(K)]
    named = {str(each): each for each in (*wanted, m.Recall(K), m.Precision(K), m.MAP(K))}

    def job() -> list[float]:
        found = m.calc_metrics(named, pd.read_parquet(folder / "lists.parquet"), targets)
        return [found[name] for name in named]

    return job


def ranx(folder: Path) -> Job:
    import ranx

    def with_text_ids(name: str) -> pd.DataFrame:
        rows = pd.read_parquet(folder / f"{name}.parquet")
        return rows.assign(q_id=rows["user_id"].astype(str), doc_id=rows["item_id"].astype(str))

    targets = ranx.Qrels.from_df(with_text_ids("test").assign(score=1))
    names = [f"{name}@{K}" for name in ("hit_rate", "ndcg", "mrr", "recall", "precision", "map")]
    return lambda: [
        *ranx.evaluate(targets, ranx.Run.from_df(with_text_ids("lists")), names).values()
    ]


def memory(name: str) -> float:
    return int(re.search(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1e6


def measured(tool: Callable[[Path], Job], folder: Path) -> tuple[float, float, list[float]]:
    tool(folder / "warm-up")()
    job = tool(folder / "timed")
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    before, start = memory("VmRSS"), time.perf_counter()
    values = job()
    return time.perf_counter() - start, memory("VmHWM") - before, values


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--queries", type=int, default=1_000_000)
    parser.add_argument("--beside", nargs="*", default=["rectools", "ranx"], help="other tools")
    given = parser.parse_args()
    others = [tool for tool in (rectools, ranx) if tool.__name__ in given.beside]
    tools = [ours, ours_with_findings, *others]
    fresh = {"mp_context": multiprocessing.get_context("spawn"), "max_tasks_per_child": 1}
    with TemporaryDirectory() as name, ProcessPoolExecutor(1, **fresh) as pool:
        for part, queries in (("warm-up", 1_000), ("timed", given.queries)):
            pool.submit(write, Path(name, part), queries).result()
        found = [pool.submit(measured, tool, Path(name)).result() for tool in tools]
    for tool, (seconds, peak, values) in zip(tools, found, strict=True):
        np.testing.assert_allclose(values, found[0][2], rtol=1e-9)
        print(f"{tool.__name__}: {seconds:.2f} s ({seconds / found[0][0]:.1f}×), {peak:.2f} GB")


if __name__ == "__main__":
    main()
