"""This chart shows where the rows of a source went."""

from collections.abc import Mapping

import pandas as pd

from ...render.figure import Axis, Figure
from ...splits.assignment import subset_label
from ...splits.split import Split

_INPUTS = ("validation_input", "test_input")


def funnel(splits: Mapping[str, Split]) -> Figure:
    """Draw each split's ledger as a funnel.

    Dropped rows are taken off the right of the source's bar, and the subsets share what is left.
    """
    rows = []
    for name, split in splits.items():
        ledger = split.ledger
        left, placed = int(ledger["rows"].sum()), 0
        rows.append((name, "all events", "source", 0, left))
        for outcome, kept, count in ledger[["outcome", "kept", "rows"]].itertuples(index=False):
            if not kept:
                left -= count
                rows.append((name, outcome, "dropped", left, count))
            elif count:
                label = subset_label(outcome)
                if outcome in _INPUTS and count < split._assignment.size(outcome):
                    label = f"rest of {label}"
                rows.append((name, label, "kept", placed, count))
                placed += count
    data = pd.DataFrame(rows, columns=["split", "outcome", "fate", "from", "rows"])
    subtitle = "Each event counts once: under the reason it was dropped for, or its first subset."
    return Figure(
        "funnel", data, "Ledger", Axis("rows", "Rows", "count"), Axis("outcome"), "split", subtitle
    )
