"""The price of every cause, in one chart."""

from collections.abc import Mapping

import pandas as pd

from ...render.chart import Chart
from ...render.figure import Axis
from ..number_text import signed
from .measuring import PROXY


def impact(tables: Mapping[str, pd.DataFrame], model: str, metric: str) -> Chart:
    """By the name of each log or split. The largest change leads."""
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
    who = f"{model}, a counting model that stands in for SASRec" if model == PROXY else model
    about = f"For {who}. With 95% intervals; filled where clear."
    x = Axis("change", f"Change in {metric}", "share")
    title = f"{metric} without each cause"
    return Chart("intervals", data, title, x, Axis("label"), "split", about, rule=(0, ""))
