"""These functions tell whether the order of models survives a change of split or condition."""

from itertools import combinations, permutations

import pandas as pd

from ..robustness import Protocol, Robustness
from ..runner.outcomes import ORIGINAL
from ..statistics import oriented
from .summary import FinishedRuns, with_metric

_SETTING = ["split", "condition"]


def ranks(results: FinishedRuns, metric: str) -> pd.DataFrame:
    """Return each model's mean and rank, in the settings where every model has a result."""
    table = results.of_metric(metric)[[*_SETTING, "model", "mean"]]
    settings = table.groupby(_SETTING, sort=False)
    table = table.assign(
        rank=settings["mean"].rank(method="min", ascending=metric == "RMSE"),
        setting=settings.ngroup(),
    )[settings["model"].transform("size") == len(results.study.models)]
    return table.sort_values("setting", kind="stable").drop(columns="setting")


def agreement(results: FinishedRuns, metric: str) -> pd.DataFrame:
    """Return Kendall's tau-b between the models' ranks in every two settings, and the flips.

    With C concordant and D discordant pairs of models, ``tau = (C - D) / sqrt(n1 * n2)``, where n1
    and n2 count the pairs that are not tied in each setting. A flip is a significant win that
    becomes a significant loss.
    """
    from scipy.stats import kendalltau

    orders = {
        setting: dict(zip(rows["model"], rows["rank"], strict=True))
        for setting, rows in ranks(results, metric).groupby(_SETTING, sort=False)
    }
    won = wins(results, metric)
    beats = set(won[[*_SETTING, "model", "other"]].itertuples(index=False, name=None))
    rows = []
    for (one, first), (other, second) in combinations(orders.items(), 2):
        if len(first) > 1:
            tau = float(kendalltau(list(first.values()), [second[m] for m in first]).statistic)
            flips = [
                f"{b} passes {a}"
                for a, b in permutations(first, 2)
                if (*one, a, b) in beats and (*other, b, a) in beats
            ]
            rows.append((*one, *other, tau, ", ".join(flips)))
    return pd.DataFrame(rows, columns=[*_SETTING, "other_split", "other_condition", "tau", "flips"])


def robustness(results: FinishedRuns, metric: str, compared: tuple[str, ...] = ()) -> Robustness:
    """Compare two models across the splits, by default the two with the best mean rank."""
    study, found = results.study, results.of_metric(metric)
    means = found[found["condition"] == ORIGINAL]
    places = means.groupby("split")["mean"].rank(ascending=metric == "RMSE")
    leading = places.groupby(means["model"], sort=False).mean().sort_values(kind="stable")
    known = (name for name in compared if name in study.models)
    model, other, *_ = dict.fromkeys([*known, *leading.index, *study.models])
    both = oriented(with_metric(results.pairs, metric))
    rows = both[
        (both["model"] == model) & (both["other"] == other) & (both["condition"] == ORIGINAL)
    ]
    higher = means[means["model"].isin([model, other])].groupby("split")["mean"].max()
    protocols = {n: Protocol(arm.original.assignment, arm.scoring) for n, arm in study.arms.items()}
    doubted = bool({name for _, name, _ in results.caveats} & {model, other})
    pairs = rows.assign(scale=rows["split"].map(higher))
    return Robustness(pairs, model, other, metric, protocols, doubted)


def wins(results: FinishedRuns, metric: str) -> pd.DataFrame:
    """Return the pairs in which ``model`` is significantly better than ``other``."""
    both = oriented(with_metric(results.pairs, metric))
    return both[both["clear"] & ((both["difference"] < 0) == (metric == "RMSE"))]
