"""Trains SASRec on ML-1M and Beauty, and prints our figures beside the published ones.

    python benchmarks/reproduce.py DATA RESULTS [case ...] [--seeds 1] [--workers 2]

DATA holds ml-1m/ratings.dat.gz and beauty/interactions.csv.gz. Runs are kept in RESULTS, so the
script can be stopped and started again.
"""

import argparse
from pathlib import Path

import splitlight_widgets as sl

ML_1M, BEAUTY = "ml-1m/ratings.dat.gz", "beauty/interactions.csv.gz"
RATINGS = {"preset": "pseudo_sequence", "predict": "rating", "shuffles": ["history"]}
CASES = {
    "beauty": (BEAUTY, {"preset": "splitlight", "shuffles": ["ties"]}),
    "ml-1m": (
        ML_1M,
        {"preset": "pseudo_sequence", "shuffles": ["history", "train_only", "inputs"]},
    ),
    "ratings": (ML_1M, RATINGS),
}
PUBLISHED = {
    ("beauty", "original", "NDCG@10"): 0.0566,
    ("beauty", "ties", "NDCG@10"): 0.0521,
    ("ml-1m", "original", "HR@10"): 0.825,
    ("ml-1m", "original", "NDCG@10"): 0.591,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--shuffles", nargs="*", help="instead of the case's own")
    given = parser.parse_args()
    for case in given.cases:
        file, design = CASES[case]
        if given.shuffles is not None:
            design = design | {"shuffles": given.shuffles}
        log = sl.preprocess(given.data / file, min_user=5, min_item=5, drop_consecutive=True)
        experiment = sl.ShuffleExperiment(
            log, "sasrec", seeds=given.seeds, folder=given.results, workers=given.workers, **design
        ).run()
        table = experiment.summary[["condition", "metric", "seeds", "mean", "change"]]
        keys = zip(table["condition"], table["metric"], strict=True)
        table = table.assign(published=[PUBLISHED.get((case, *key)) for key in keys])
        print(f"\n{case}", table.round(4).to_string(index=False), sep="\n")
        print(experiment.runs.to_string(index=False), experiment.conclusion, sep="\n")


if __name__ == "__main__":
    main()
