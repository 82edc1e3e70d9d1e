"""Trains networks under a preset, and prints their scores and CPU time as rows of a table.

    python benchmarks/presets.py DATA [--preset quick] [--logs ...] [--models ...] [--seed 0]

DATA is as for reproduce.py. Each log is its 5-core without consecutive repeats, split by
leave-one-out without cold items, as in SplitLight. The time is that of the worker process, with
loading and compiling.
"""

import argparse
import os
from pathlib import Path

from reproduce import LOGS

import splitlight_widgets as sl


def row(split: sl.Split, model: str, preset: str, seed: int) -> list[str]:
    before = os.times()
    experiment = sl.run_experiment(split, [model, "popularity"], [], [seed], preset=preset)
    after = os.times()
    seconds = after.children_user + after.children_system
    seconds -= before.children_user + before.children_system
    scores = experiment.results.query("metric == 'NDCG@10'").set_index("model")["value"]
    run = experiment.runs.iloc[0]
    figures = experiment.curves["validation"].max(), scores[model], scores["popularity"]
    return [*(f"{each:.4f}" for each in figures), str(run.epochs), f"{seconds:.0f}", run.message]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--preset", default="quick")
    parser.add_argument("--logs", nargs="+", default=["ml-latest-small", "Beauty", "ML-1M"])
    parser.add_argument("--models", nargs="+", default=["sasrec", "gru", "bert4rec"])
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    print("Log | Model | Preset | Validation | Test | Popularity | Epochs | CPU seconds | Caveat")
    for name in given.logs:
        log = sl.read(given.data / LOGS[name][0], invalid="drop")
        log = sl.preprocess(log, min_user=5, min_item=5, drop_consecutive=True)
        split = sl.leave_one_out(log, drop_cold_items=True)
        for model in given.models:
            cells = row(split, model, given.preset, given.seed)
            print(" | ".join([name, model, given.preset, *cells]), flush=True)


if __name__ == "__main__":
    main()
