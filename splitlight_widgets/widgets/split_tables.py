"""This module makes the tables of SplitComparer as text, and pages of rows for other widgets."""

import pandas as pd

from ..audit import subsets
from ..audit.all_questions import METRICS
from ..audit.charts.subset_charts import Audits
from ..audit.charts.target_charts import shift_tallies
from ..audit.split.questions.shift import SHIFTS
from ..audit.split.stage import StageSurvey
from ..render.drawing.marks import shortened
from ..splits.assignment import SUBSETS, subset_label
from ..units import DASH, instant, show
from .shared.payloads import Payload, quantiles, table

PAGE_ROWS = 10


def subset_table(audits: Audits, kind: str, relative: bool) -> Payload:
    """Return the "core", "temporal" or "ranges" table, with a row for each subset of each split.

    With ``relative``, statistics are shares of the reference's. Time ranges have no such form.
    """
    cells = {
        name: _ranges(audit._survey)
        if kind == "ranges"
        else _statistics(audit._survey, kind, relative)
        for name, audit in audits.items()
    }
    rows = (
        [subset_label(subset), name, *(column[place] for column in cells[name].values())]
        for place, subset in enumerate(SUBSETS)
        for name in audits
    )
    return table(["Subset", "Split", *next(iter(cells.values()))], rows, 2)


def _statistics(split: StageSurvey, kind: str, relative: bool) -> dict[str, list[str]]:
    """Return a column of text for each core or temporal statistic, with a cell per subset."""
    numbers = split.fact(subsets.core_table if kind == "core" else subsets.temporal_table)
    if relative:
        numbers = subsets.as_shares(split, numbers)
    metrics = (METRICS[name] for name in numbers.columns)
    return {
        each.label: [
            show(value, "share" if relative else each.unit) for value in numbers[each.name]
        ]
        for each in metrics
    }


def _ranges(split: StageSurvey) -> dict[str, list[str]]:
    """Return columns with each subset's time range and its overlap with train and test targets."""
    ends, overlaps = subsets.ends_table(split), subsets.overlaps(split)
    columns = {end.capitalize(): [_written(at)[:16] for at in ends[end]] for end in ends.columns}
    for other in ("train", "test_target"):
        columns[f"Inside {subset_label(other)}"] = [show(each, "share") for each in overlaps[other]]
    return columns


def shift_quantiles(audits: Audits, name: str) -> Payload:
    """Return the quantiles of the named distribution, for the targets and for their references."""
    targets, references = shift_tallies(audits, name)
    return quantiles("Split", targets | references, SHIFTS[name].unit)


def page_table(part: pd.DataFrame) -> Payload:
    """Return a page of rows as a table of text.

    The flags of events are joined into one column. Rows of another kind show the first eight
    columns that are not empty.
    """
    if {"position", "gap", "tied"} <= set(part):
        flags = part.loc[:, "position":].select_dtypes(bool)
        raised = [", ".join(map(subset_label, flags.columns[row])) for row in flags.to_numpy()]
        gaps = [show(gap, "duration") for gap in part["gap"]]
        part = part[["user_id", "item_id", "timestamp", "position"]].assign(gap=gaps, flags=raised)
        if part["timestamp"].isna().all():
            part = part.drop(columns=["timestamp", "gap"])
    else:
        part = part.dropna(axis=1, how="all").iloc[:, :8]
    longest = [None if name == "flags" else 80 for name in part.columns]
    cells = (map(_written, row, longest) for row in part.itertuples(index=False))
    return table(list(map(str, part.columns)), cells, len(part.columns))


def _written(value: object, longest: int | None = None) -> str:
    """Return a cell as text of at most ``longest`` letters. Timestamps are never shortened."""
    if isinstance(value, pd.Timestamp):
        return instant(value.timestamp())
    return DASH if value is None or value != value else shortened(value, longest or len(str(value)))
