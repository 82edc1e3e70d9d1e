"""How often the experiment finds order in logs that have none.

    python benchmarks/calibration.py [DATA] [--logs 100] [--real-logs 20] [--only WORD]
    python benchmarks/calibration.py --rivals 1000
    python benchmarks/calibration.py --leakage 200

Each try draws a new log and runs one test of order with one baseline and five seeds. About
5% of the tries may come out clear, and about 95% of the intervals must cover zero. DATA adds real
logs, with each user's items dealt anew to that user's times.
"""

import argparse
import io
from collections.abc import Callable, Iterable
from contextlib import redirect_stderr
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import splitlight_widgets as sl
from splitlight_widgets.evaluation.experiment.conditions import TESTS_OF_ORDER

MODELS = ("popularity", "markov", "itemknn", "sequential_rules")
Data = sl.Interactions | sl.Split
START = 1_600_000_000
REAL = {
    "Diginetica": ("formats/diginetica.csv", {"layout": "diginetica"}),
    "Deskdrop": ("deskdrop/events.csv.gz", {"user": "personId", "item": "contentId"}),
    "ml-latest-small": ("ml-latest-small/ratings.csv", {}),
    "Beauty": ("beauty/interactions.csv.gz", {}),
    "ML-1M": ("ml-1m/ratings.dat.gz", {}),
}
MOST_REAL_EVENTS = 40_000  # of a random sample of the users


def drawn(
    seed: int, *, repeats: bool, block: int = 1, items: int = 100, users: int = 1_000
) -> sl.Interactions:
    """Eight Zipf draws a user, from one of ten tastes; ``block`` events share a timestamp."""
    rng, length = np.random.default_rng(seed), 8
    tastes = np.array([rng.permutation(items) for _ in range(10)])
    chances = np.arange(1, items + 1) ** -1.0
    if repeats:
        ranks = rng.choice(items, (users, length), p=chances / chances.sum())
    else:
        # Drawn without replacement, popular items would come first, which is an order.
        races = rng.exponential(size=(users, items)) / chances
        ranks = rng.permuted(np.argpartition(races, length, axis=1)[:, :length], axis=1)
    begins = rng.integers(10_000, size=(users, 1))
    rows = {
        "user_id": np.repeat(np.arange(users), length),
        "item_id": tastes[rng.integers(10, size=(users, 1)), ranks].ravel(),
        "timestamp": (START + begins + 1_000 * (np.arange(length) // block)).ravel(),
    }
    return sl.read(pd.DataFrame(rows))


def permuted(log: sl.Interactions, seed: int) -> sl.Interactions:
    if len(log) > MOST_REAL_EVENTS:
        log = sl.preprocess(log, sample_users=MOST_REAL_EVENTS / len(log), seed=seed)
    rows = log.to_pandas().iloc[:, :3]
    lots = np.random.default_rng(seed).random(len(rows))
    order = np.lexsort((lots, pd.factorize(rows["user_id"])[0]))
    return sl.read(rows.assign(item_id=rows["item_id"].to_numpy()[order]))


SYNTHETIC: dict[str, Callable[..., Data]] = {
    "plain": partial(drawn, repeats=False),
    "repeats": partial(drawn, repeats=True),
    "ties": partial(drawn, repeats=False, block=3),
    "cold items": partial(drawn, repeats=False, items=2_000),
    "repeats, ties, cold items": partial(drawn, repeats=True, block=3, items=2_000),
    "few items, many users": partial(drawn, repeats=True, block=3, items=30, users=4_000),
    "consecutive repeats dropped": lambda seed, **size: sl.preprocess(
        drawn(seed, repeats=True, block=3, **size), drop_consecutive=True
    ),
    "global time split": lambda seed, **size: sl.global_time_split(
        drawn(seed, repeats=True, block=3, **size), quantile=0.7
    ),
}


def tries(
    make: Callable[[int], Data], seeds: Iterable[int], models: Iterable[str] = MODELS
) -> pd.DataFrame:
    """A row per log, model, test of order and metric that the shuffle can move at all."""
    tables = []
    for seed in seeds:
        with redirect_stderr(io.StringIO()):  # its progress bar
            experiment = sl.run_experiment(make(seed), list(models), TESTS_OF_ORDER, 5, workers=1)
        tables.append(experiment.summary.query("condition != 'original'"))
    table = pd.concat(tables)
    moved = table.groupby(["model", "condition", "metric"])["change"].transform(np.any)
    # Each row is judged as an experiment of that one comparison would judge it.
    return table[moved.astype(bool)].assign(
        clear=lambda rows: rows["p"] < 0.05,
        covers=lambda rows: (rows["ci_low"] <= 0) & (rows["ci_high"] >= 0),
    )


RIVALS = ("one target", "few hits", "successive targets", "three seeds")


def rivals(kind: str, seeds: Iterable[int]) -> pd.DataFrame:
    """Two models that are equally good on average, scored by ``evaluate``; a row per try.

    Each has users that it is better at, and with several seeds each run has luck of its own.
    """
    target = "successive" if kind == "successive targets" else "last"
    split = sl.global_time_split(drawn(0, repeats=False), quantile=0.6, target=target)
    queries, wanted = split.queries(), split.test_target.to_pandas()["item_id"].to_numpy()
    user, skill = pd.factorize(queries["user_id"])[0], 0.01 if kind == "few hits" else 0.2

    def lists(rng: np.random.Generator, flair: np.ndarray) -> pd.DataFrame:
        luck = rng.normal(1, 0.15) if kind == "three seeds" else 1
        hit = rng.random(len(user)) < skill * luck * flair[user]
        rank = np.where(hit, rng.integers(1, 11, len(user)), 11)
        return queries[["query_id"]].assign(item_id=wanted, rank=rank)

    rows = []
    for rng in map(np.random.default_rng, seeds):
        flairs = {name: 2 * rng.random(user.max() + 1) for name in "ab"}
        runs = 3 if kind == "three seeds" else 1
        models = {name: [lists(rng, flair) for _ in range(runs)] for name, flair in flairs.items()}
        scores = sl.evaluate(split, models, baselines=[])
        clear = scores.pairs.set_index("metric")["clear"]["NDCG@10"]
        low, high = scores.summary.set_index(["model", "metric"]).loc["a", "NDCG@10"].iloc[1:]
        rows.append((clear, low <= skill * np.mean(1 / np.log2(np.arange(2, 12))) <= high))
    return pd.DataFrame(rows, columns=["clear", "covers"])


def leakage(seeds: Iterable[int]) -> pd.DataFrame:
    """The impact of leakage on logs whose times say nothing about their items; a row per try."""
    tables = []
    for seed in seeds:
        log = drawn(seed, repeats=bool(seed % 2), items=300, users=400)
        with redirect_stderr(io.StringIO()):
            tables.append(sl.impact(sl.leave_one_out(log), causes="leakage").to_pandas())
    return pd.concat(tables)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--logs", type=int, default=100)
    parser.add_argument("--real-logs", type=int, default=20)
    parser.add_argument("--only", default="", help="the kinds of log with this in their name")
    parser.add_argument("--rivals", type=int, help="instead, so many tries of evaluate's test")
    parser.add_argument("--models", nargs="+", default=list(MODELS))
    parser.add_argument("--leakage", type=int, help="instead, so many tries of leakage's test")
    given = parser.parse_args()
    if given.leakage:
        print(leakage(range(given.leakage))[["change", "excess", "clear"]].mean().round(3))
        return
    if given.rivals:
        found = {kind: rivals(kind, range(given.rivals)).mean() for kind in RIVALS}
        print(pd.DataFrame(found).T.round(3))
        return
    kinds = {name: (make, given.logs) for name, make in SYNTHETIC.items()}
    for name, (file, options) in REAL.items() if given.data else ():
        kinds[name] = partial(permuted, sl.read(given.data / file, **options)), given.real_logs
    tables = [
        tries(make, range(count), given.models).assign(log=name)
        for name, (make, count) in kinds.items()
        if given.only in name
    ]
    table = pd.concat(tables)
    ndcg = table[table["metric"] == "NDCG@10"]
    columns = {name: (name, "mean") for name in ("change", "clear", "covers")}
    for rows, by in ((ndcg, ["log", "model", "condition"]), (table, ["metric", "condition"])):
        found = rows.groupby(by, sort=False).agg(tries=("clear", "size"), **columns)
        print(found.round(3).to_string(), end="\n\n")


if __name__ == "__main__":
    main()
