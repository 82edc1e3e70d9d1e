"""Times SASRec epochs beside RecTools' padded PyTorch SASRec, and the instant models.

    python benchmarks/training.py DATA PYTHON [Beauty] [ML-1M]

DATA is as for reproduce.py. PYTHON belongs to an environment with rectools[torch], which needs an
older NumPy than TensorFlow does.
"""

import json
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict
from pathlib import Path

import numpy as np
from reproduce import five_core

import splitlight_widgets as sl
from splitlight_widgets.evaluation.runner.runner import default_workers

EPOCHS = 5


def ours(log: sl.Interactions, runs: int) -> tuple[float, dict[str, object]]:
    """Seconds an epoch with that many runs at once, and the settings."""
    # A split without validation, as RecTools is timed without any.
    split = sl.leave_one_out(log)
    split = sl.Split(train=split.train, test_input=split.test_input, test_target=split.test_target)
    options = {"preset": "pseudo_sequence", "settings": {"epochs": EPOCHS}}
    experiment = sl.ShuffleExperiment(split, "sasrec", [], runs, **options).run()
    seconds = experiment.curves.groupby("seed")["seconds"].diff().median()
    (arm,) = experiment.experiment._study.arms.values()
    return seconds / runs, asdict(arm.training)


def theirs(log: sl.Interactions, settings: dict[str, object], python: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        rows = Path(folder, "train.csv")
        sl.leave_one_out(log).train.to_pandas()[["user_id", "item_id"]].to_csv(rows, index=False)
        script = Path(__file__).with_name("padded_sasrec.py")
        printed = subprocess.check_output([python, script, rows, json.dumps(settings)])
    return float(np.median(np.diff(json.loads(printed.splitlines()[-1]))))


def main(data: Path, python: str, names: list[str]) -> None:
    workers = default_workers()
    for name in names:
        log = five_core(data, name)
        alone, settings = ours(log, 1)
        padded = theirs(log, settings, python)
        print(f"{name}: median seconds an epoch, leaving out the first")
        print(f"  RecTools, all cores  {padded:6.2f}")
        print(f"  ours, one core       {alone:6.2f}  {padded / alone:.1f}x")
        together = ours(log, workers)[0]
        print(f"  ours, {workers} runs at once {together:6.2f}  {padded / together:.1f}x")
    for models in (["popularity"], ["markov"], ["itemknn"], ["popularity", "markov", "itemknn"]):
        start = time.perf_counter()
        sl.ShuffleExperiment(log, models, ["history", "ties"], 5).run()
        print(f"{', '.join(models)} on {name}, 5 seeds: {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3:] or ["Beauty", "ML-1M"])
