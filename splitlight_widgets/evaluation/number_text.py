"""These functions write scores, changes and p-values in the same way for views and reports."""

import math
from collections.abc import Mapping
from typing import Any

from ..units import DASH

SUMMARY_HEADER = ["Seeds", "Mean", "Range", "Change", "95% CI", "Adjusted p"]


def signed(change: float) -> str:
    """Write a relative change as a percentage with its sign, or as a dash if it is NaN."""
    if math.isnan(change):
        return DASH
    if not change:
        return "0%"
    # Rounding must not turn "a little" into "nothing" or "nearly all" into "all".
    plain = abs(change) >= 0.001 and not -1 < change < -0.999
    return f"{change:+,.{1 if plain else 2}%}".replace("-", "−")


def score_text(value: float) -> str:
    return DASH if math.isnan(value) else f"{value:.4f}"


def signed_score(difference: float) -> str:
    return DASH if math.isnan(difference) else f"{difference:+.4f}".replace("-", "−")


def p_text(p: float) -> str:
    return DASH if math.isnan(p) else "<0.001" if p < 0.001 else f"{p:.3f}"


def p_phrase(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def tau_text(tau: float) -> str:
    return DASH if math.isnan(tau) else f"{tau:.2f}".replace("-", "−")


def summary_cells(row: Mapping[Any, Any]) -> list[str]:
    """Return the cells of a row of ``FinishedRuns.summary``, to go under ``SUMMARY_HEADER``."""
    p = row.get("p_adjusted", row["p"])  # Reports of earlier releases have no adjusted p.
    tested, varied = not math.isnan(p), row["min"] < row["max"]
    has_interval = not math.isnan(row["ci_low"])
    return [
        str(row["seeds"]),
        score_text(row["mean"]),
        f"{score_text(row['min'])} to {score_text(row['max'])}" if varied else DASH,
        signed(row["change"]),
        f"{signed(row['ci_low'])} to {signed(row['ci_high'])}" if has_interval else DASH,
        p_text(p) + (" *" if row["clear"] else "") if tested else DASH,
    ]
