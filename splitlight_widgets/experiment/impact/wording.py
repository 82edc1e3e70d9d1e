"""A price in words."""

import math
from collections.abc import Collection, Mapping
from typing import Any

from ...splits.assignment import Assignment
from ..results.wording import signed
from .prices import STAND_IN


def whose(model: str) -> str:
    return "a counting model's" if model == STAND_IN else f"{model}'s"


def sentence(row: Mapping[Any, Any], model: str, metric: str) -> str:
    action, score = row["action"][0].upper() + row["action"][1:], f"{whose(model)} {metric}"
    if row["clear"]:
        size = f"{abs(row['change']):.0%}" if abs(row["change"]) >= 0.01 else "under 1%"
        return f"{action} {'lowers' if row['change'] < 0 else 'raises'} {score} by {size}."
    if math.isnan(row["ci_low"]):
        return f"{action} moves {score} by {signed(row['change'])}, on too few hits to judge."
    ends = f"{signed(row['ci_low'])} to {signed(row['ci_high'])}"
    return f"{action} does not clearly move {score} ({ends})."


def doubt(split: Assignment, causes: Collection[str]) -> list[str]:
    return []
