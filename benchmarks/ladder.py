"""Gives the tuned ladder of each real log, with its time and memory from the file on.

    python benchmarks/ladder.py DATA [--logs Beauty ML-1M] [--sasrec]

Each log runs in a process of its own. With --sasrec, one default SASRec run is timed after it.
"""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from reproduce import LOGS, five_core

import splitlight_widgets as sl
from splitlight_widgets.models.baseline import STEPS

UNTIMED = {
    "S3-Rec's Beauty": "untimed/s3rec-beauty.txt.gz",
    "SASRec's Video": "untimed/sasrec-video.txt.gz",
    "Ta-Feng": "untimed/tafeng-baskets.json.gz",
    "Last.fm": "untimed/deepcf-lastfm",
}


def split_of(data: Path, name: str) -> sl.Split:
    if name == "Last.fm":
        return sl.read_split(data / UNTIMED[name], time=False)  # Its third column counts plays.
    log = sl.read(data / UNTIMED[name]) if name in UNTIMED else five_core(data, name)
    return sl.leave_one_out(
        log, hold_out="basket" if name in ("Ta-Feng", "Online Retail") else "event"
    )


def ladder(data: Path, name: str, with_sasrec: bool) -> str:
    began = time.perf_counter()
    scores = sl.evaluate(split_of(data, name))
    steps, seconds = scores.ladder.set_index("step"), time.perf_counter() - began
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    cells = [f"{steps['value'][step]:.4f}" if step in steps.index else "–" for step in STEPS]
    shuffled = f"{steps['ties_shuffled'].iloc[-1]:.4f}".replace("nan", "–")
    cells += [shuffled, f"{seconds:.0f} s", f"{memory:.1f} GB"]
    said = f"| {name} | {' | '.join(cells)} |\n{steps['model'].tolist()} {scores.conclusion}"
    if with_sasrec:
        began = time.perf_counter()
        sl.evaluate(split_of(data, name), "sasrec", baselines=[])
        said += f"\nSASRec takes {(time.perf_counter() - began) / seconds:.1f} times as long."
    return said


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--logs", nargs="+", default=[*LOGS, *UNTIMED])
    parser.add_argument("--sasrec", action="store_true")
    given = parser.parse_args()
    for name in given.logs:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            print(pool.submit(ladder, given.data, name, given.sasrec).result(), flush=True)


if __name__ == "__main__":
    main()
