"""Makes logs whose dependence on order is known, and counts what the ladder says of each kind.

python benchmarks/orders.py [--logs 20]
"""

import argparse
from collections import Counter

import numpy as np
import pandas as pd

import splitlight_widgets as sl

KINDS = ("random", "none", "first", "longer")
ITEMS, LENGTH, TASTES = 200, 12, 10


def log_with_order(kind: str, users: int, seed: int = 0) -> sl.Interactions:
    """Make histories without repeats, in which an item depends on what ``kind`` says.

    That is nothing if it is "random", the user's taste if it is "none", the last item if it is
    "first", and one of the last three if it is "longer".
    """
    rng = np.random.default_rng(seed)
    popularity = rng.permutation(1 / np.arange(5, ITEMS + 5))
    follows = np.full((ITEMS, ITEMS), 0.005)
    follows[np.arange(ITEMS)[:, None], rng.integers(ITEMS, size=(ITEMS, 4))] = 1
    tastes = rng.gamma(0.2, size=(TASTES, ITEMS))[rng.integers(TASTES, size=users)] + 0.001
    items = np.zeros((users, LENGTH), dtype=int)
    for place in range(LENGTH):
        weights = np.tile(popularity, (users, 1)) if kind != "none" else tastes.copy()
        if kind in ("first", "longer") and place:
            back = 1 if kind == "first" else rng.integers(1, min(place, 3) + 1, size=users)
            weights = follows[items[np.arange(users), place - back]]
        np.put_along_axis(weights, items[:, :place], 0, axis=1)
        items[:, place] = (weights / rng.exponential(size=weights.shape)).argmax(axis=1)
    if kind in ("random", "none"):  # Drawing without replacement puts likely items first.
        items = rng.permuted(items, axis=1)
    times = rng.integers(10**6, size=(users, 1)) + 50_000 * np.arange(LENGTH) + 1_600_000_000
    rows = {"user_id": np.repeat(np.arange(users), LENGTH), "item_id": items.ravel()}
    return sl.read(pd.DataFrame({**rows, "timestamp": times.ravel()}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--logs", type=int, default=20)
    count = parser.parse_args().logs
    for kind in KINDS:
        logs = (log_with_order(kind, 1_000, seed) for seed in range(count))
        said = (sl.evaluate(sl.leave_one_out(log)).conclusion for log in logs)
        print(kind, dict(Counter(each.split(":")[0].split(".")[0] for each in said)), flush=True)


if __name__ == "__main__":
    main()
