"""These charts show scores, where they come from, and the differences between models."""

import pandas as pd

from ...render.figure import Axis, Figure
from ..number_text import score_text, signed_score
from .slices import FLAGS, MEASURES

ALL_TARGETS = "all targets"


def slice_label(by: str, label: object) -> str:
    if str(label) in ("True", "False") and by:
        return f"{'' if str(label) == 'True' else 'not '}{by.replace('_', ' ')}"
    return str(label).replace("_", " ") if by == "flags" and label in FLAGS else str(label)


def by_label(by: str) -> str:
    return (
        MEASURES[by][0].lower()
        if by in MEASURES
        else "flag"
        if by == "flags"
        else by.replace("_", " ")
    )


def results(summary: pd.DataFrame, metric: str, own: list[str], caveats: str) -> Figure:
    """Chart each model's score on one metric, with its interval and the best first."""
    data = summary[summary["metric"] == metric].sort_values("value", ascending=False, kind="stable")
    data = data.assign(
        group="",
        note=data["value"].map(score_text),
        strong=data["model"].isin(own) | (not own),
    ).reset_index(drop=True)
    about = "With 95% intervals over users and seeds." + (" Baselines are hollow." if own else "")
    about = f"{about} {caveats}".strip()
    return Figure(
        "intervals", data, metric, Axis("value", metric, "number"), Axis("model"), "group", about
    )


def sources(by_slice: pd.DataFrame, by: str, targets: int) -> Figure:
    """Chart each slice's share of the targets beside its share of each model's score.

    ``by_slice`` holds one metric.
    """
    data = by_slice.assign(slice=[slice_label(by, each) for each in by_slice["slice"]])
    sizes = data.drop_duplicates("slice")
    sizes = sizes.assign(model=ALL_TARGETS, share=sizes["targets"] / targets)
    data = pd.concat([sizes, data], ignore_index=True)[["slice", "model", "share"]]
    title = f"Where {by_slice['metric'].iloc[0]} comes from, by {by_label(by)}"
    about = "A slice's share of all targets, and of each model's score."
    about += " Flags overlap." if by == "flags" else ""
    return Figure(
        "bars", data, title, Axis("share", "Share", "share"), Axis("slice"), "model", about
    )


def slices(by_slice: pd.DataFrame, by: str) -> Figure:
    """Chart each model's score on each slice, with its interval."""
    order = by_slice["slice"].astype(str).factorize()[0].argsort(kind="stable")
    data = by_slice.iloc[order].reset_index(drop=True)
    data = data.assign(
        slice=[slice_label(by, each) for each in data["slice"]],
        note=data["value"].map(score_text),
        strong=True,
    )
    metric = data["metric"].iloc[0]
    x, title = Axis("value", metric, "number"), f"{metric} on each slice"
    about = "With 95% intervals. Slices describe, and prove no cause."
    compared = [ALL_TARGETS, *data["model"].unique()]
    return Figure("intervals", data, title, x, Axis("model"), "slice", about, compared=compared)


def differences(pairs: pd.DataFrame, metric: str, subject: str = "") -> Figure:
    """Chart the difference between each pair of models, with its interval."""
    data = pairs[pairs["metric"] == metric].reset_index(drop=True)
    data = data.assign(
        group=[f"{model} minus" for model in data["model"]],
        note=[signed_score(each) for each in data["difference"]],
        strong=data["clear"],
    )
    marks = "With 95% intervals; filled where significant after Holm's correction."
    about = f"{subject} {marks}".strip()
    x, title = Axis("difference", f"Difference in {metric}", "number"), f"Differences in {metric}"
    return Figure("intervals", data, title, x, Axis("other"), "group", about, rule=(0, ""))
