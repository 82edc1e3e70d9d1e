"""These functions put an impact into words and into a chart."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from ...models.model import NEURAL
from ...render.figure import Axis, Figure
from ...units import counted
from ..number_text import signed
from .measuring import PROXY

# docs/reproduction.md sets the proxy's impacts beside those of a trained SASRec.
ONLY_A_PROXY = f"These are the scores of the baseline {PROXY}. A network can react differently."
_MANIFOLD = 2  # From this change on, a factor is easier to read than a percentage.


def whose(model: str) -> str:
    if model in NEURAL:
        return f"{NEURAL[model].label}'s"
    return "the sequential-rules baseline's" if model == PROXY else f"{model}'s"


def sentence(row: Mapping[Any, Any], model: str, metric: str) -> str:
    action, score = row["action"][0].upper() + row["action"][1:], f"{whose(model)} {metric}"
    if row["caveat"]:
        return f"There is no verdict on what {row['action']} does to {score}. {row['caveat']}"
    if not math.isnan(row["excess_low"]):
        return _with_its_control(row, action, score)
    if row["clear"]:
        return f"{action} {_moves(row['change'], score)}."
    if math.isnan(row["ci_low"]):
        return f"{action} moves {score} by {signed(row['change'])}, on too few hits to judge."
    ends = f"{signed(row['ci_low'])} to {signed(row['ci_high'])}"
    if row["ci_low"] * row["ci_high"] > 0:
        ends += " taken alone, but several causes were tried"
    return f"{action} does not significantly move {score} ({ends})."


def _moves(change: float, what: str) -> str:
    if change >= _MANIFOLD:
        return f"makes {what} {1 + change:.1f} times as high"
    size = f"{abs(change):.0%}" if abs(change) >= 0.01 else "under 1%"
    return f"{'lowers' if change < 0 else 'raises'} {what} by {size}"


def _with_its_control(row: Mapping[Any, Any], action: str, score: str) -> str:
    """Say in one sentence what leakage does, and how much of that a smaller train does too."""
    total, control = row["change"], row["change"] - row["excess"]
    smaller = f"an equally small train from all times {_moves(control, 'it')}"
    both = f"{action} {_moves(total, score)}, and {smaller}"
    if not row["clear"]:
        return f"{both}, so no part is significantly due to knowing the future."
    # The three figures of the sentence have to add up as they are rounded.
    points = counted(max(1, abs(round(100 * total) - round(100 * control))), "percentage point")
    return f"{both}, so knowing the future {'adds' if row['excess'] < 0 else 'takes off'} {points}."


def impact(tables: Mapping[str, pd.DataFrame], model: str, metric: str, named: bool) -> Figure:
    """Chart the tables, which are keyed by log or split, with the largest change first."""
    parts = (
        table.iloc[(-table["change"].abs().fillna(0)).argsort()].assign(split=name if named else "")
        for name, table in tables.items()
    )
    data = pd.concat(parts, ignore_index=True)
    data = data.assign(
        label=[cause.replace("_", " ") for cause in data["cause"]],
        note=[signed(change) for change in data["change"]],
        strong=data["clear"],
    )
    who = f"the baseline {model}" if model == PROXY else model
    about = f"For {who}, on the test stage. With 95% intervals; filled where significant"
    has_leakage = (data["cause"] == "leakage").any()
    about += ", and for leakage where it goes beyond a smaller train." if has_leakage else "."
    x = Axis("change", f"Change in {metric}", "share")
    title = f"{metric} without each cause"
    return Figure("intervals", data, title, x, Axis("label"), "split", about, rule=(0, ""))
