"""These functions chart an experiment's results."""

import math
from collections.abc import Callable

import pandas as pd

from ...render.figure import Axis, Figure
from ...units import ratio, show
from ..number_text import score_text, signed, tau_text
from ..runner.outcomes import ORIGINAL
from .conditions import CONDITIONS
from .model_ranks import agreement, ranks
from .rule_counts import RULES
from .study import Study
from .summary import FinishedRuns, with_metric

_DOTS = "A dot per seed, shaded over their range. The line and the number give the mean."
_MOST_CURVE_POINTS = 2_000


def subject(study: Study, split: str, what: str) -> str:
    """Add the split's name to ``what``, if the study has several splits."""
    return f"{what} on {split}" if len(study.arms) > 1 else what


def scores(results: FinishedRuns, metric: str) -> Figure:
    """Chart each model's score under each condition, with a dot per seed."""
    keys = ["split", "model", "condition"]
    values = with_metric(results.values, metric)
    data = values.merge(results.of_metric(metric)[[*keys, "mean", "change"]], on=keys)
    return _dots(results.study, data, "model", f"{metric} by condition", metric, score_text)


def rules(study: Study, counts: pd.DataFrame, metric: str) -> Figure:
    """Chart the number of sequential rules under each condition, with a dot per seed."""
    data = counts[counts["metric"] == metric]
    means = data.groupby(["split", "condition"])["value"].transform("mean")
    before = means.groupby(data["split"]).transform("first")
    change = [ratio(mean - base, base) for mean, base in zip(means, before, strict=True)]
    data = data.assign(mean=means, change=pd.Series(change, data.index))
    data["change"] = data["change"].where(data["condition"] != ORIGINAL)
    return _dots(
        study, data, "split", RULES[metric], "Rules", lambda n: show(round(n, 1), "number")
    )


def _dots(
    study: Study, data: pd.DataFrame, by: str, title: str, axis: str, text: Callable[[float], str]
) -> Figure:
    groups = zip(data["split"], data[by], strict=True)
    data = data.assign(
        group=[name if by == "split" else subject(study, split, name) for split, name in groups],
        note=[
            text(mean) if math.isnan(change) else f"{text(mean)} ({signed(change)})"
            for mean, change in zip(data["mean"], data["change"], strict=True)
        ],
    ).reset_index(drop=True)
    x = Axis("value", axis, "number")
    return Figure("dots", data, title, x, Axis("condition"), "group", _DOTS, height=90)


def learning(results: FinishedRuns, split: str, model: str, measure: str) -> Figure:
    """Chart a model's learning curves. ``measure`` is ``"loss"`` or ``"validation"``."""
    study, data = results.study, results.curves
    data = data[(data["split"] == split) & (data["model"] == model) & data[measure].notna()]
    lines = data.groupby(["condition", "seed"])
    every = -(-len(data) // _MOST_CURVE_POINTS) or 1
    data = data[lines.cumcount(ascending=False) % every == 0]
    data = data.sort_values("condition", key=lambda c: c.map([*CONDITIONS].index), kind="stable")
    axis = "Training loss" if measure == "loss" else f"Validation {study.metrics[0]}"
    columns = ["condition", "seed", "epoch", measure]
    x, y = Axis("epoch", "Epoch", "count"), Axis(measure, axis, "number")
    about = f"{subject(study, split, model)}, a line per seed."
    trained = {fit.conditions[0] for fit in study.fits}
    data, order = data[columns].reset_index(drop=True), [c for c in CONDITIONS if c in trained]
    return Figure("curves", data, axis, x, y, "condition", about, compared=order)


def setting(study: Study, split: str, condition: str) -> str:
    """Label a split and a condition, leaving out whichever goes without saying."""
    if len(study.arms) == 1:
        return condition
    return split if condition == ORIGINAL else f"{split}, {condition}"


def ranking(results: FinishedRuns, metric: str) -> Figure:
    """Chart the models' ranks in each setting, with Kendall's tau against the first setting."""
    data = ranks(results, metric)
    settings = list(zip(data["split"], data["condition"], strict=True))
    pairs = agreement(results, metric).head(max(0, len(set(settings)) - 1))
    taus = pairs.set_index(["other_split", "other_condition"])["tau"].to_dict()
    data = data.assign(
        setting=[setting(results.study, *each) for each in settings],
        tau=[taus.get(each, math.nan) for each in settings],
        text=data["mean"].map(score_text),
    ).reset_index(drop=True)
    data["note"] = ["" if math.isnan(tau) else f"τ = {tau_text(tau)}" for tau in data["tau"]]
    about = "Lines cross where ranks change. Kendall's τ compares each row with the first."
    x = Axis("rank", "Rank", "count")
    title = f"Models ranked by mean {metric}"
    return Figure("ranks", data, title, x, Axis("setting"), "model", about, height=90)
