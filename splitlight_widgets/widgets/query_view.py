"""ScoreViewer shows one query with its input, its targets and the models' lists side by side."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from ..errors import DataError
from ..evaluation.scores.scores import Scores
from ..log.ids import find_id
from ..models.top_items import NO_ITEM
from ..render.drawing.marks import shortened
from ..splits.stage_queries import StageQueries
from ..units import DASH
from .shared.payloads import Payload

_MOST_INPUTS, _MOST_TARGETS, _MOST_PLACES, _LONGEST_ID = 20, 20, 20, 24


def number_of(asked: StageQueries, query: str) -> int:
    """Return the position of the query with this id. A user's id means that user's first query."""
    for ids in (asked.ids, asked.user_ids):
        if (number := find_id(ids, query)) is not None:
            return number
    raise DataError(f"There is no query {query!r}. They have ids such as {str(asked.ids[0])!r}.")


def payload(scores: Scores, query: str, leading: Sequence[str]) -> Payload:
    """Return a query's input, targets and lists, with the ``leading`` models' lists first.

    If ``query`` is empty or unknown, this shows the first query that the best model has a hit for.
    """
    results, asked = scores._results, scores._results.asked
    number = int(asked.query[np.isfinite(results.ranks[leading[0]][0]).argmax()])
    with suppress(DataError):  # The query may belong to a split that was selected earlier.
        number = number_of(asked, query)
    rows, starts, ends = asked.inputs
    had = asked.events[rows[starts[number] : ends[number]]]
    targets = np.arange(*np.searchsorted(asked.query, [number, number + 1]))
    wanted, item_ids = asked.target_items[targets], asked.assignment.log._item_ids
    first_time = asked.events.time[asked.first_targets[number]]

    def chip(ids: pd.Index, code: int, kind: str) -> Payload:
        return {"text": "" if code == NO_ITEM else shortened(ids[code], _LONGEST_ID), "kind": kind}

    def kind_of(code: int) -> str:
        if code >= len(item_ids):
            return "unknown"
        return "target" if code in wanted else "seen" if code in had.item else ""

    shown = had[-_MOST_INPUTS:]
    tied = (shown.time == first_time) & shown.timed
    lists = []
    for name in dict.fromkeys([*leading, *results.models]):
        run = results.models[name].runs[0]
        listed = run.items[number, :_MOST_PLACES].tolist()
        lists.append({"name": name, "items": [chip(run.item_ids, c, kind_of(c)) for c in listed]})
    return {
        "id": str(asked.ids[number]),
        "around": [str(asked.ids[(number + step) % len(asked)]) for step in (-1, 1)],
        "input": [
            chip(item_ids, code, "tied" if is_tied else "")
            for code, is_tied in zip(shown.item.tolist(), tied, strict=True)
        ],
        "earlier": len(had) - len(shown),
        "targets": [chip(item_ids, code, "target") for code in wanted[:_MOST_TARGETS].tolist()],
        "more": max(0, len(wanted) - _MOST_TARGETS),
        "flags": [
            n.replace("_", " ") for n, of in scores._slicer.flags.items() if of[targets].any()
        ],
        "lists": lists,
    }


def with_ranks(table: Payload, targets: pd.DataFrame, models: Sequence[str]) -> Payload:
    """Add a column per model to the table, with each target's rank in that model's first run."""
    columns = [f"rank_{name}" if f"rank_{name}" in targets else f"rank_{name}_0" for name in models]
    rows = [
        [*row, *(DASH if rank != rank else f"{rank:.0f}" for rank in ranks)]
        for row, ranks in zip(table["rows"], targets[columns].to_numpy(), strict=True)
    ]
    return table | {
        "header": [*table["header"], *(f"rank in {name}" for name in models)],
        "rows": rows,
    }
