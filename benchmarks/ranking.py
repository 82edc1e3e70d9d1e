"""Times fitting and ranking beside an earlier commit of this package, and beside its peers.

    python benchmarks/ranking.py DATA [case ...] [--commit 7991993] [--peers path/to/python]

Each side has a process of its own, warms up on the sample, and is timed from the file on. The time
of reading and splitting is given apart. The Python of --peers needs RecTools and this package.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from inspect import signature
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow.parquet as pq
import synthetic

ROOT = Path(__file__).parents[1]
FILES = {"Beauty": "beauty/interactions.csv.gz", "ML-1M": "ml-1m/ratings.dat.gz"}
# Each case has its log, its work, and what it is set beside.
CASES = {
    "rules": ("Beauty", "sequential_rules", ["earlier"]),
    "impact_beauty": ("Beauty", "impact", ["earlier"]),
    "impact_ml": ("ML-1M", "impact", ["earlier"]),
    "news": ("news", "evaluate", ["earlier"]),
    "itemknn_beauty": ("Beauty", "itemknn", ["implicit", "rectools"]),
    "itemknn_ml": ("ML-1M", "itemknn", ["implicit", "rectools"]),
    "ease_ml": ("ML-1M", "ease", ["rectools"]),
}


def ours(split, work: str) -> float:
    import splitlight_widgets as sl

    if work == "impact":
        return float(sl.impact(split).to_pandas()["before"][0])
    fixed = {"tune": False} if "tune" in signature(sl.evaluate).parameters else {}
    every = ["popularity", "recent_popularity", "own_history", "markov", "itemknn"]
    # The earlier commit leaves its baselines out of so large a log, unless they are named.
    named = None if fixed else [*every, "sequential_rules"]
    scores = sl.evaluate(split, baselines=named if work == "evaluate" else [work], **fixed)
    return float(scores.summary.query("metric == 'NDCG@10'")["value"].max())


def implicit(split, work: str) -> float:
    import numpy as np
    from implicit.nearest_neighbours import CosineRecommender
    from scipy.sparse import csr_matrix

    train, inputs, targets = (
        part.to_pandas() for part in (split.train, split.test_input, split.test_target)
    )
    shape = inputs["user_id"].max() + 1, max(inputs["item_id"].max(), train["item_id"].max()) + 1
    had, given = (
        csr_matrix((np.ones(len(rows)), (rows["user_id"], rows["item_id"])), shape)
        for rows in (train, inputs)
    )
    model = CosineRecommender(K=51)  # An item is its own nearest neighbour there.
    model.fit(had, show_progress=False)
    users = targets["user_id"].to_numpy()
    lists = model.recommend(users, given[users], N=10)[0]
    places = np.nonzero(lists == targets[["item_id"]].to_numpy())[1]
    return float((1 / np.log2(places + 2)).sum() / len(users))


def rectools(split, work: str) -> float:
    import numpy as np
    import pandas as pd
    from implicit.nearest_neighbours import CosineRecommender
    from rectools.dataset import Dataset, IdMap, Interactions
    from rectools.models import EASEModel, ImplicitItemKNNWrapperModel

    train, inputs, targets = (
        part.to_pandas().assign(weight=1, datetime=pd.Timestamp(0))
        for part in (split.train, split.test_input, split.test_target)
    )
    inputs = inputs[inputs["item_id"].isin(train["item_id"])]
    ids = (
        IdMap.from_values(inputs["user_id"].unique()),
        IdMap.from_values(train["item_id"].unique()),
    )
    learned, given = (Dataset(*ids, Interactions.from_raw(rows, *ids)) for rows in (train, inputs))
    knn = ImplicitItemKNNWrapperModel(CosineRecommender(K=51))
    model = (EASEModel(500) if work == "ease" else knn).fit(learned)
    hits = model.recommend(targets["user_id"], given, 10, filter_viewed=True).merge(targets)
    return float((1 / np.log2(hits["rank"] + 1)).sum() / len(targets))


def timed(side: str, file: str, work: str) -> None:
    import splitlight_widgets as sl

    run = {"implicit": implicit, "rectools": rectools}.get(side, ours)
    run(sl.leave_one_out(sl.preprocess(sl.sample(), min_user=5, drop_repeats=True)), work)
    began = time.perf_counter()
    log = sl.read(file)
    if not file.endswith(".parquet"):
        log = sl.preprocess(log, min_user=5, min_item=5, drop_consecutive=True)
    split, read = sl.leave_one_out(log), time.perf_counter()
    value = run(split, work)
    print(json.dumps([read - began, time.perf_counter() - read, value]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--commit", default="7991993")
    parser.add_argument("--peers", default=sys.executable)
    given = parser.parse_args()
    with TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", given.commit], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        for case in given.cases:
            log, work, others = CASES[case]
            file = given.data / FILES[log] if log in FILES else Path(folder, "news.parquet")
            if log not in FILES:
                pq.write_table(synthetic.news(), file)
            times = []
            for side in ["ours", *others]:
                python = sys.executable if side in ("ours", "earlier") else given.peers
                paths = [folder if side == "earlier" else str(ROOT), str(ROOT / "benchmarks")]
                code = f"import ranking; ranking.timed({side!r}, {str(file)!r}, {work!r})"
                environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths[::-1])}
                printed = subprocess.check_output([python, "-P", "-c", code], env=environment)
                reading, seconds, value = json.loads(printed.splitlines()[-1])
                times.append(seconds)
                said = f"{reading:.2f} s to split, {seconds:.2f} s ({seconds / times[0]:.2f}×)"
                print(f"{case}, {side}: {said}, NDCG@10 {value:.4f}", flush=True)


if __name__ == "__main__":
    main()
