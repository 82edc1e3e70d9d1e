"""These functions put an impact into words and into a chart."""

import math
from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd

from ...models.model import NEURAL
from ...render.figure import Axis, Figure
from ..number_text import signed
from .measuring import PROXY

# These say how the proxy differs from a trained SASRec; docs/reproduction.md has the figures.
_IN_GENERAL = "This baseline is a proxy for SASRec: trust its sign, but not its size."
_DOUBTS = {
    "ties": "Where ties are baskets, it understates them.",
    "leakage": "It understates leakage.",
    "repeats": "It understates repeats.",
    "stale_train": "It can overstate a stale train.",
    "id_order": "On order from ids it has not been set beside SASRec.",
    "sampled_negatives": "On sampled negatives it has not been set beside SASRec.",
}


def whose(model: str) -> str:
    if model in NEURAL:
        return f"{NEURAL[model].label}'s"
    return "a baseline's" if model == PROXY else f"{model}'s"


def sentence(row: Mapping[Any, Any], model: str, metric: str) -> str:
    action, score = row["action"][0].upper() + row["action"][1:], f"{whose(model)} {metric}"
    if row["caveat"]:
        return f"There is no verdict on what {row['action']} does to {score}. {row['caveat']}"
    if row["clear"]:
        size = f"{abs(row['change']):.0%}" if abs(row["change"]) >= 0.01 else "under 1%"
        return f"{action} {'lowers' if row['change'] < 0 else 'raises'} {score} by {size}."
    if math.isnan(row["ci_low"]):
        return f"{action} moves {score} by {signed(row['change'])}, on too few hits to judge."
    ends = f"{signed(row['ci_low'])} to {signed(row['ci_high'])}"
    if row["ci_low"] * row["ci_high"] > 0:
        ends += " taken alone, but several causes were tried"
    return f"{action} does not clearly move {score} ({ends})."


def doubts(causes: Collection[str]) -> list[str]:
    """Say where the proxy's figures for these causes cannot be trusted."""
    apply = {*causes} - (set() if "split_baskets" in causes else {"ties"})
    found = [text for cause, text in _DOUBTS.items() if cause in apply]
    return [_IN_GENERAL, *found] if causes else []


def impact(tables: Mapping[str, pd.DataFrame], model: str, metric: str) -> Figure:
    """Chart the tables, which are keyed by log or split, with the largest change first."""
    parts = (
        table.iloc[(-table["change"].abs().fillna(0)).argsort()].assign(
            split=name if len(tables) > 1 else ""
        )
        for name, table in tables.items()
    )
    data = pd.concat(parts, ignore_index=True)
    data = data.assign(
        label=[cause.replace("_", " ") for cause in data["cause"]],
        note=[signed(change) for change in data["change"]],
        strong=data["clear"],
    )
    who = f"{model}, a baseline that is the proxy for SASRec" if model == PROXY else model
    about = f"For {who}. With 95% intervals; filled where clear."
    x = Axis("change", f"Change in {metric}", "share")
    title = f"{metric} without each cause"
    return Figure("intervals", data, title, x, Axis("label"), "split", about, rule=(0, ""))
