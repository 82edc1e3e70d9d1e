"""This module handles parts whose rows are labelled 1 for an event and 0 for a negative."""

import re
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from ...arrays import Mask
from ...errors import DataError
from ...log.interactions import Interactions
from ...log.ledger import Applied
from ...log.recipe import Read
from ...reading.columns import plain_name
from ...reading.lists.histories import IS_TARGET, LISTED_FROM, LISTED_ROW, LISTED_TO

Label = str | Literal[False] | None

_LABELS = re.compile(
    r"(is)?(labels?|click(ed)?|positive|pos|relevant|relevance|target|groundtruth|y)"
)
_VALUES = {"1": 1, "1.0": 1, "true": 1, "0": 0, "0.0": 0, "false": 0, "-1": 0, "-1.0": 0}


@dataclass(frozen=True)
class Labelled:
    """This holds a part's log after its negatives were taken out.

    ``dropped`` counts the negatives for the ledger, ``negatives`` has their users and items, and
    ``note`` tells the user what was done.
    """

    log: Interactions
    dropped: Applied
    negatives: pd.DataFrame
    note: str


def without_negatives(name: str, log: Interactions, label: Label) -> Labelled | None:
    """Take out the rows labelled 0, if the part has a column of labels."""
    column = _label_column(name, log, label)
    if column is None or not (is_negative := _zeros(log, column)).any():
        return None
    rows, reason = log.to_pandas(), f"labelled 0 in {column}"
    negatives = rows[is_negative]
    dropped = Applied(Read({}), {reason: len(negatives)}, negatives.assign(reason=reason))
    use = "the negatives of its targets" if name.endswith("target") else "no events"
    note = (
        f"The rows of the {name.replace('_', ' ')} with {column} 0 are {use}; label=False keeps "
        "them as events."
    )
    listed = negatives[["user_id", "item_id"]]
    if LISTED_TO in rows:
        # A negative belongs to the row that has the same history and the label 1.
        keys = ["user_id", LISTED_FROM, LISTED_TO]
        positives = rows.loc[~is_negative & rows[LISTED_TO].notna(), [*keys, LISTED_ROW]]
        listed = negatives[[*keys, "item_id"]].merge(positives, on=keys).drop(columns=keys[1:])
    return Labelled(log._select(~is_negative), dropped, listed, note)


def _label_column(name: str, log: Interactions, label: Label) -> str | None:
    """Return the column that tells events from negatives, or ``None`` if the part has none.

    Without a ``label``, it is the one column of zeros and ones that has a usual name. If a column
    only might be the label, a ``DataError`` asks the user to decide.
    """
    if label is False or (label is not None and label not in log._extras):
        return None
    if label is not None:
        if _as_flags(log, label) is None:
            raise DataError(f"{name}: label={label!r} must hold 1 for an event and 0 otherwise.")
        return label
    mixed = [c for c in log._extras if c != IS_TARGET and _has_both(_as_flags(log, c))]
    named = [column for column in mixed if _LABELS.fullmatch(plain_name(column))]
    if len(named) == 1:
        return named[0]
    if name.endswith("target") and not named:
        named = [column for column in mixed if column == "rating" or _marks_few(log, column)]
    if named:
        choices = " or ".join(f"label={column!r}" for column in named)
        raise DataError(
            f"{name}: {named[0]!r} holds zeros and ones, so it may tell events from negatives. "
            f"Pass {choices} if the rows with 0 are negatives, or label=False if all are events."
        )
    return None


def _as_flags(log: Interactions, column: str) -> "pd.Series[Any] | None":
    """Return a column as 1, 0 and NaN, or ``None`` if it holds other values too."""
    values = log._events.column(column)
    if not values[:100].dropna().astype(str).str.lower().isin(_VALUES).all():
        return None
    flags = values.astype(str).str.lower().map(_VALUES)
    return flags if flags.count() == values.count() else None


def _has_both(flags: "pd.Series[Any] | None") -> bool:
    return flags is not None and flags.nunique() == 2


def _zeros(log: Interactions, column: str) -> Mask:
    zeros: Mask = np.asarray(_as_flags(log, column) == 0)
    return zeros


def _marks_few(log: Interactions, column: str) -> bool:
    """Tell whether every user has a few ones among more zeros, as with sampled negatives."""
    zeros = log._events.count(_zeros(log, column))
    ones = log._events.count(np.asarray(_as_flags(log, column) == 1))
    return bool(ones.all() and np.median(zeros / ones) > 1)
