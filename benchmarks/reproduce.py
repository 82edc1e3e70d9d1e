"""Trains SASRec, and sets our figures beside the published ones and the proxy's.

    python benchmarks/reproduce.py DATA RESULTS [case ...] [--preset splitlight] [--workers 2]

DATA holds the real logs. All that has finished is kept in RESULTS, so the script can be stopped
and started again.
"""

import argparse
from pathlib import Path

import pandas as pd

import splitlight_widgets as sl
from splitlight_widgets.evaluation.impact.causes import CAUSES
from splitlight_widgets.evaluation.number_text import signed
from splitlight_widgets.files import staged
from splitlight_widgets.render.table import table_text
from splitlight_widgets.render.writing.blocks import TextTable

PROXY = "sequential_rules"
# Each log has its file, and the number of seeds that SASRec gets on it in Table 4.
LOGS = {
    "ml-latest-small": ("ml-latest-small/ratings.csv", 3),
    "Deskdrop": ("deskdrop/events.csv.gz", 3),
    "Online Retail": ("online-retail/transactions.csv.gz", 1),
    "Yelp": ("yelp-2019/interactions.csv.gz", 1),
    "Beauty": ("beauty/interactions.csv.gz", 3),
    "ML-1M": ("ml-1m/ratings.dat.gz", 1),
}
TABLE_4 = {"Beauty": (0.0566, 0.0521, 0.0348, 0.0280), "ML-1M": (0.1861, 0.1685, 0.0905, 0.0907)}
CELLS = ("Leave-one-out", "Ties shuffled", "Global 0.9, last", "The same, cold items kept")
OF_GLOBAL_SPLITS = ["cold_items", "stale_train"]


def five_core(data: Path, name: str) -> sl.Interactions:
    log = sl.read(data / LOGS[name][0], invalid="drop")
    return sl.preprocess(log, min_user=5, min_item=5, drop_consecutive=name in TABLE_4)


def table_4(given: argparse.Namespace) -> TextTable:
    rows = []
    for name, published in TABLE_4.items():
        log, found = five_core(given.data, name), {}
        loo = sl.leave_one_out(log, drop_cold_items=True)
        cuts = {
            str(drop): sl.global_time_split(log, drop_cold_items=drop) for drop in (True, False)
        }
        for model, seeds in (("sasrec", LOGS[name][1]), (PROXY, 5)):
            design = {"preset": given.preset, "folder": given.results, "workers": given.workers}
            runs = (
                sl.run_experiment(*each, seeds, **design)
                for each in ((loo, model, ["ties"]), (cuts, model, []))
            )
            summary = pd.concat(each.summary for each in runs)
            found[model] = summary.loc[summary["metric"] == "NDCG@10", "mean"].tolist()
        for at, cell in enumerate(CELLS):
            sides = (published, found["sasrec"], found[PROXY])
            changes = (f" ({signed(s[at] / s[0] - 1)})" if at else "" for s in sides)
            cells = (f"{side[at]:.4f}{change}" for side, change in zip(sides, changes, strict=True))
            rows.append([name if not at else "", cell, *cells])
    header = ["Log", "NDCG@10", "SplitLight", f"Our SASRec, {given.preset}", "Proxy"]
    return TextTable(header, rows, 2)


def causes_on(given: argparse.Namespace, split: sl.Split) -> list[str]:
    return [each for each in given.causes if (each in OF_GLOBAL_SPLITS) == bool(split.cutoffs)]


def with_sasrec(given: argparse.Namespace, name: str, split: sl.Split, seed: int) -> pd.DataFrame:
    """Measure the impacts with one seed of SASRec, or read them if an earlier call did."""
    causes = causes_on(given, split)
    kept = given.results / f"{name} {'+'.join(causes)} {seed}.csv"
    if not kept.exists():
        trained = sl.impact(split, causes=causes, model="sasrec", seeds=[seed], workers=1)
        with staged(kept) as draft:
            trained.to_pandas().to_csv(draft, index=False)
    return pd.read_csv(kept)


def impacts(given: argparse.Namespace) -> TextTable:
    """Set the proxy's ratio of after to before beside that of the default SASRec's three seeds."""
    rows = []
    for name in (name for name in given.logs if name not in TABLE_4):
        log = five_core(given.data, name)
        for split in (sl.leave_one_out(log), sl.global_time_split(log)):
            if not causes_on(given, split):
                continue
            runs = pd.concat(with_sasrec(given, name, split, seed) for seed in range(3))
            proxy = sl.impact(split, causes=set(runs["cause"])).to_pandas().set_index("cause")
            for cause, own in runs.groupby("cause", sort=False):
                ratios = own["after"] / own["before"]
                mean = own["after"].sum() / own["before"].sum()
                foretold = proxy["after"][cause] / proxy["before"][cause]
                cells = (
                    f"{mean:.2f}",
                    f"{ratios.min():.2f} to {ratios.max():.2f}",
                    f"{foretold:.2f}",
                )
                rows.append([name, cause, *cells, str(own["caveat"].notna().sum())])
    header = ["Log", "Cause", "SASRec", "Its seeds", "Proxy", "Seeds with a caveat"]
    return TextTable(header, rows, 2)


def pseudo_sequence(given: argparse.Namespace, **design: object) -> TextTable:
    design = {"shuffles": ["history", "train_only", "inputs"]} | design
    experiment = sl.run_experiment(
        *(five_core(given.data, "ML-1M"), "sasrec"),
        **{"seeds": 1, "preset": "pseudo_sequence", "folder": given.results} | design,
        workers=given.workers,
    )
    metrics = ["Accuracy", "RMSE"] if "predict" in design else ["HR@10", "NDCG@10"]
    summary, rows = experiment.summary.set_index(["condition", "metric"]), []
    for condition in ("original", *design["shuffles"]):
        found = summary.loc[condition].loc[metrics, ["mean", "change"]].to_numpy()
        cells = (f"{mean:.3f}" + (f" ({signed(c)})" if c == c else "") for mean, c in found)
        rows.append([condition, *cells])
    return TextTable(["Condition", *metrics], rows)


def ratings(given: argparse.Namespace) -> TextTable:
    return pseudo_sequence(given, predict="rating", shuffles=["history"])


CASES = {case.__name__: case for case in (table_4, impacts, pseudo_sequence, ratings)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--preset", default="splitlight", help="of table_4")
    parser.add_argument("--causes", nargs="+", default=list(CAUSES), help="of impacts")
    parser.add_argument("--logs", nargs="+", default=list(LOGS), help="of impacts")
    parser.add_argument("--workers", type=int)
    given = parser.parse_args()
    for case in given.cases:
        table = CASES[case](given)
        print(f"{table_text(table, 'markdown')}\n\n{table.caption}".strip())


if __name__ == "__main__":
    main()
