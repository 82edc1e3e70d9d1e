"""A scorecard shows the graded metrics and checks of several logs or splits side by side."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from ...render.figure import Axis, Figure
from ...render.legends import STATUS_SIGNS
from ...units import ratio, show
from ..result import Cell, Result, applicable

Results = Mapping[str, Result[Any]]

_KEY = ", ".join(f"{sign} {status}" for status, sign in STATUS_SIGNS.items()) + "."


def topics(results: Results) -> dict[str, str]:
    """Return the metrics and checks that a full table of results lists, each with its heading.

    Every such table has these rows, whether it is in a view or in a file.
    """
    questions = next(iter(results.values()))._questions
    titles = {entry.name: question.title for question in questions for entry in question.entries}
    return {name: titles[name] for name in applicable(results)}


def cells(results: Results, entry: str, relative_to: str | None = None) -> list[Cell]:
    """Return one row of a scorecard, with a cell for each result.

    With ``relative_to``, values are shares of that result's value. This applies only to metrics,
    and only if there are several results.
    """
    found = [result._cell(entry) for result in results.values()]
    if relative_to is None or len(results) == 1 or entry not in results[relative_to]._declared:
        return found
    shares = (ratio(cell.value, results[relative_to].metrics[entry]) for cell in found)
    return [Cell(s, show(s, "share"), cell.status) for s, cell in zip(shares, found, strict=True)]


def scorecard(
    results: Results,
    title: str,
    series: str,
    only: Sequence[str] = (),
    relative_to: str | None = None,
) -> Figure:
    """Draw the verdict, then every metric and check under its topic, or those in ``only``."""
    listed = dict.fromkeys(only, "") or topics(results)
    by_entry = {entry: cells(results, entry, relative_to) for entry in listed}
    rows: list[tuple[object, ...]] = []
    for column, (name, result) in enumerate(results.items()):
        rows.append((name, "", "verdict", "Verdict", math.nan, result.verdict, result.verdict))
        for entry, topic in listed.items():
            value, text, status = by_entry[entry][column]
            rows.append(
                (name, topic, entry, result._entries[entry].label, value, text, status or "")
            )
    columns = [series, "group", "metric", "label", "value", "text", "status"]
    data = pd.DataFrame(rows, columns=columns)
    is_relative = relative_to is not None and len(results) > 1
    subtitle = f"As shares of {relative_to}. {_KEY}" if is_relative else _KEY
    return Figure("matrix", data, title, Axis(series), Axis("label"), series, subtitle)
