"""This module lays out the main table of a paper: models by dataset and metric."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from ...render.writing.blocks import TextTable
from ...units import DASH, ratio, telling_apart
from ..number_text import signed
from ..scores import tables as score_tables
from ..scoring.metrics import ACCURACY

_MOST_ACROSS = 4  # More splits than this stand one below the other.


class Part(NamedTuple):
    """This holds the ``summary`` and ``pairs`` of one split, and if it has a fair best."""

    summary: pd.DataFrame
    pairs: pd.DataFrame
    has_a_best: bool


class _Column(NamedTuple):
    """This has a cell for each row of one split and metric, and the rows that stand out."""

    cells: list[str]
    best: list[int]
    second: list[int]


def main_table(
    parts: Mapping[str, Part], baselines: Sequence[str], own: Sequence[str], leader: str, notes: str
) -> TextTable:
    """Put the baselines first, then the user's models, and last the gain of the ``leader``."""
    models = [*baselines, *own]
    rivals = {"the best baseline": list(baselines)} if own and baselines else {}
    if len(own) > 1:
        rivals["the best other model"] = [name for name in models if name != leader]
    labels = [*models, *["Improvement", "Over any other"][: len(rivals)]]
    metrics = next(iter(parts.values())).summary["metric"].unique().tolist()
    columns = {
        name: [_column(part, metric, models, baselines, leader, rivals) for metric in metrics]
        for name, part in zip(telling_apart(list(parts)), parts.values(), strict=True)
    }
    if len(columns) <= _MOST_ACROSS:
        groups = [name for name in columns for _ in metrics]
        keys = metrics * len(columns)
        header = [f"{group} {key}" for group, key in zip(groups, keys, strict=True)]
        table = _table(header, labels, {"": [c for own in columns.values() for c in own]})
        table = replace(table, groups=["", *groups], column_keys=["", *keys])
    else:
        table = replace(_table(metrics, labels, columns), headings="Split")
    cells = [cell for row in table.rows for cell in row[1:]]
    caption = score_tables.legend("The best is in bold, and the second is underlined", cells)
    gaps = "A dash marks a model that has no result there." if DASH in cells else ""
    gain = (
        f"The improvement is that of {leader} over {', and over '.join(rivals)}." if rivals else ""
    )
    return replace(table, caption=" ".join(filter(None, [caption, gain, gaps, notes])))


def _column(
    part: Part,
    metric: str,
    models: Sequence[str],
    baselines: Sequence[str],
    leader: str,
    rivals: Mapping[str, Sequence[str]],
) -> _Column:
    found = part.summary[part.summary["metric"] == metric].dropna(subset="value")
    values = dict(zip(found["model"], found["value"], strict=True))
    present = [name for name in baselines if name in values]
    marked = score_tables.marked_scores(values, part.pairs, metric, present)
    cells = [marked.get(name, DASH) for name in models]
    if metric.partition("@")[0] not in ACCURACY or not part.has_a_best:
        return _Column([*cells, *[""] * len(rivals)], [], [])
    for names in rivals.values():
        best = max((values[name] for name in names if name in values), default=0.0)
        cells.append(signed(ratio(values[leader] - best, best)) if leader in values else DASH)
    places = [value for value in sorted(set(values.values()), reverse=True) if value > 0]
    best_rows, second_rows = (
        [row for row, name in enumerate(models) if [values.get(name)] == places[n : n + 1]]
        for n in (0, 1)
    )
    return _Column(cells, best_rows, second_rows)


def _table(
    header: Sequence[str], labels: Sequence[str], blocks: Mapping[str, Sequence[_Column]]
) -> TextTable:
    """Stack blocks of columns, each under its heading if it has one."""
    rows: list[list[str]] = []
    bold, underlined = [], []
    for heading, columns in blocks.items():
        rows += [[heading]] if heading else []
        for place, column in enumerate(columns, start=1):
            bold += [(len(rows) + row, place) for row in column.best]
            underlined += [(len(rows) + row, place) for row in column.second]
        rows += [
            [label, *(each.cells[row] for each in columns)] for row, label in enumerate(labels)
        ]
    return TextTable(["Model", *header], rows, bold=bold, underlined=underlined)
