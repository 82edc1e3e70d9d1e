"""These functions lay out scores as tables for a paper."""

import math
from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd

from ...render.writing.blocks import TextTable
from ...units import DASH, telling_apart
from ..number_text import p_text, score_text, signed_score
from ..runner.tuning import value_text
from ..scoring.metrics import ACCURACY
from ..statistics import oriented
from .charts import slice_label

DIFFERENCE_HEADER = ["Difference", "95% CI", "Adjusted p"]
TEST = "paired t-test over users, p < 0.05 after Holm's correction"


def results(
    summary: pd.DataFrame,
    pairs: pd.DataFrame,
    baselines: Collection[str],
    caveats: str,
    has_a_best: bool,
) -> TextTable:
    """Lay out models by metrics, with the best in bold and marks for significant wins."""
    models, metrics = (summary[column].unique().tolist() for column in ("model", "metric"))
    values = summary.pivot(index="model", columns="metric", values="value")
    columns = [marked_scores(values[each].to_dict(), pairs, each, baselines) for each in metrics]
    rows = [[model, *(column[model] for column in columns)] for model in models]
    bold = [
        (row, column)
        for column, metric in enumerate(metrics, start=1)
        for row, model in enumerate(models)
        if metric.split("@")[0] in ACCURACY
        and len(models) > 1
        and has_a_best
        and values[metric][model] == values[metric].max() > 0
    ]
    key = legend("The best is in bold" if bold else "", [cell for row in rows for cell in row[1:]])
    return TextTable(["Model", *metrics], rows, 1, f"{key} {caveats}".strip(), bold)


def marked_scores(
    values: Mapping[Any, float], pairs: pd.DataFrame, metric: str, baselines: Collection[str]
) -> dict[str, str]:
    """Write each score, with a mark if it is significantly above all others or all baselines."""
    both = oriented(pairs[pairs["metric"] == metric])
    wins, cells = both[both["clear"] & (both["difference"] > 0)], {}
    for model, value in values.items():
        below = set(wins.loc[wins["model"] == model, "other"])
        above_baselines = bool(baselines) and below >= set(baselines)
        mark = "*" if below and len(below) == len(values) - 1 else "†" if above_baselines else ""
        cells[model] = _number(value, metric) + mark
    return cells


def legend(emphasis: str, cells: Collection[str]) -> str:
    """Explain a table's emphasis, and those marks that its cells have."""
    marks = {cell[-1:] for cell in cells}
    keys = ["* significantly above all others"] if "*" in marks else []
    keys += ["† significantly above all baselines"] if "†" in marks else []
    said = "; ".join(filter(None, [emphasis, ", ".join(keys)]))
    return said + (f" ({TEST})." if keys else "." if said else "")


def settings(chosen: pd.DataFrame) -> TextTable:
    """Lay out the baselines' settings with their search, and a column of values for each split."""
    chosen = chosen if "split" in chosen else chosen.assign(split="Value")
    by_split = {
        str(split): {
            (row["model"], row["setting"]): value_text(row["value"])
            for row in own.to_dict("records")
        }
        for split, own in chosen.groupby("split", sort=False)
    }
    rows = []
    for model, own in chosen.groupby("model", sort=False):
        rows.append([str(model)])
        for setting, searched in own.groupby("setting", sort=False)["searched"]:
            tried = ", ".join(map(value_text, max(searched, key=len))) or DASH
            values = (each.get((model, setting), DASH) for each in by_split.values())
            rows.append([str(setting), tried, *values])
    header = ["Setting", "Searched", *telling_apart(list(by_split))]
    return TextTable(header, rows, 2, "The settings of the baselines.", headings="Baseline")


def slices(by_slice: pd.DataFrame, by: str) -> TextTable:
    """Lay out one metric with a row per slice, and a score and a share for each model."""
    models, rows = by_slice["model"].unique().tolist(), []
    for _, found in by_slice.groupby(by_slice["slice"].astype(str), sort=False):
        first = found.iloc[0]
        cells = (
            score_text(value) + (f" ({share:.0%})" if share == share else "")
            for value, share in zip(found["value"], found["share"], strict=True)
        )
        rows.append([slice_label(by, first["slice"]), f"{first['targets']:,}", *cells])
    caption = f"{by_slice['metric'].iloc[0]}, and in brackets the share of the model's score."
    caveat = "A slice shows where a score comes from, and does not prove a cause."
    return TextTable(["Slice", "Targets", *models], rows, 1, f"{caption} {caveat}")


def difference_cells(row: Mapping[Any, Any]) -> list[str]:
    """Return the cells of a row of pairs, to go under ``DIFFERENCE_HEADER``."""
    return [
        signed_score(row["difference"]),
        _range(signed_score(row["ci_low"]), signed_score(row["ci_high"])),
        p_text(row["p_adjusted"]) + (" *" if row["clear"] else ""),
    ]


def differences(pairs: pd.DataFrame, metric: str, caveats: str) -> TextTable:
    found = pairs[pairs["metric"] == metric].to_dict("records")
    rows = [[row["model"], row["other"], *difference_cells(row)] for row in found]
    caption = f"{metric} of the model minus that of the other. * marks a significant one ({TEST})."
    return TextTable(
        ["Model", "Other", *DIFFERENCE_HEADER], rows, 2, f"{caption} {caveats}".strip()
    )


def _number(value: float, metric: str) -> str:
    is_count = metric.startswith("Popularity") and not math.isnan(value)
    return f"{value:,.1f}" if is_count else score_text(value)


def _range(low: str, high: str) -> str:
    return DASH if low == DASH else f"{low} to {high}"
