"""The tables of SplitComparer, as text."""

import pandas as pd

from ..audit.questions import METRICS
from ..audit.split.shift import SHIFTS
from ..audit.split.subsets import CORE, TEMPORAL
from ..charts.drawing.marks import shortened
from ..charts.subset_charts import Audits
from ..charts.target_charts import shift_tallies
from ..splits.assignment import SUBSETS, subset_label
from ..units import DASH, instant, show
from .shared.payloads import Payload, quantiles, table

PAGE_ROWS = 10


def subset_tables(audits: Audits) -> dict[str, Payload]:
    """By kind of statistic, then by whether it is relative to the reference."""
    lines = [(subset, name) for subset in SUBSETS for name in audits]
    labels = [[subset_label(subset), name] for subset, name in lines]
    values = [
        {name: a.subsets for name, a in audits.items()},
        {name: a.subset_shares for name, a in audits.items()},
    ]
    tables = {}
    for relative, numbers in enumerate(values):
        for kind, names in (("core", CORE), ("temporal", TEMPORAL)):
            units = {name: "share" if relative else METRICS[name].unit for name in names}
            cells = (
                [show(numbers[split][name][subset], unit) for name, unit in units.items()]
                for subset, split in lines
            )
            header = ["Subset", "Split", *(METRICS[name].label for name in names)]
            tables[f"{kind} {relative}"] = table(header, map(list.__add__, labels, cells), 2)
    overlaps = {name: audit.overlaps for name, audit in audits.items()}
    others = ("train", "test_target")
    ranges = (
        [
            *(_written(values[0][split][end][subset])[:16] for end in ("first", "last")),
            *(show(overlaps[split][other][subset], "share") for other in others),
        ]
        for subset, split in lines
    )
    header = ["Subset", "Split", "First", "Last", *(f"Inside {subset_label(o)}" for o in others)]
    tables["ranges 0"] = table(header, map(list.__add__, labels, ranges), 2)
    return tables


def shift_quantiles(audits: Audits, name: str) -> Payload:
    targets, references = shift_tallies(audits, name)
    return quantiles("Split", targets | references, SHIFTS[name].unit)


def page_table(part: pd.DataFrame) -> Payload:
    """Flags go into one column. Rows without any show the columns that they fill."""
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
    if isinstance(value, pd.Timestamp):
        return instant(value.timestamp())
    return DASH if value is None or value != value else shortened(value, longest or len(str(value)))
