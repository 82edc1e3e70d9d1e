"""Whether the order of models survives a change of split or condition."""

from itertools import combinations

import pandas as pd

from .summary import Results

_SETTING = ["split", "condition"]


def ranks(results: Results, metric: str) -> pd.DataFrame:
    """Each model's mean and rank, in the settings where every model has a result."""
    table = results.of_metric(metric)[[*_SETTING, "model", "mean"]]
    settings = table.groupby(_SETTING, sort=False)
    table = table.assign(
        rank=settings["mean"].rank(method="min", ascending=metric == "RMSE"),
        setting=settings.ngroup(),
    )[settings["model"].transform("size") == len(results.study.models)]
    return table.sort_values("setting", kind="stable").drop(columns="setting")


def agreement(ranked: pd.DataFrame) -> pd.DataFrame:
    """Kendall's tau-b for every two settings, and the pairs of models that change places."""
    from scipy.stats import kendalltau

    orders = {
        setting: dict(zip(rows["model"], rows["rank"], strict=True))
        for setting, rows in ranked.groupby(_SETTING, sort=False)
    }
    rows = []
    for (one, first), (other, second) in combinations(orders.items(), 2):
        if len(first) > 1:
            tau = float(kendalltau(list(first.values()), [second[m] for m in first]).statistic)
            flips = [
                f"{b} passes {a}"
                for a in first
                for b in first
                if first[a] < first[b] and second[a] > second[b]
            ]
            rows.append((*one, *other, tau, ", ".join(flips)))
    return pd.DataFrame(rows, columns=[*_SETTING, "other_split", "other_condition", "tau", "flips"])
