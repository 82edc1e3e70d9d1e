"""This module divides the targets by the audit's flags, by size and time, or by any column."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Mask
from ...audit.split.flags import of_targets
from ...audit.split_audit import SplitAudit
from ...errors import DataError, quoted, suggestion
from ...log.ids import codes_in
from ...reading.columns import usual_role
from ...reading.lists.histories import LISTED_QUERY, LISTED_ROW, SPAN_COLUMNS
from ...units import Unit, instant, show
from ..lists.values import names_query_id
from .results import ESTIMATE, RankedModels, Slice
from .transitions import transitions

NO_FLAG = "no flag"
# These phrases name each flag's targets in a sentence.
FLAGS = {
    "tied": "targets tied with their input",
    "leaked": "leaked targets",
    "seen": "targets that the input already holds",
    "cold_item": "cold items",
    "cold_user": "cold users",
    "next_id": "targets that are the next id",
    "split_basket": "targets in a split basket",
    "split_session": "targets in a split session",
    "shared": "targets that are also in train",
}
MEASURES: dict[str, tuple[str, Unit]] = {
    "popularity": ("Train events of the target's item", "count"),
    "history_length": ("Events before the target", "count"),
    "gap": ("Time since the event before", "duration"),
    "time": ("Time of the target", "time"),
}

_BINS, _MOST_NUMBERS, _MOST_LABELS = 5, 12, 50
_MISSING = "missing"
_MADE_UP = (LISTED_QUERY, LISTED_ROW, *SPAN_COLUMNS)


class Slicer:
    """A slicer divides the scored targets into slices, and scores the models on each."""

    def __init__(self, results: RankedModels, audit: SplitAudit) -> None:
        self._results, self._audit = results, audit
        self._log = audit._survey.log

    @cached_property
    def targets(self) -> pd.DataFrame:
        """These are the audit's rows of the targets, with every column that can divide them."""
        rows, asked = self._audit._listing("targets").to_pandas(renumber=False), self._results.asked
        rows = rows.take(asked.target_numbers)
        added: dict[str, Any] = {
            "query_id": asked.ids[asked.query],
            "popularity": self._results.setup.item_counts[asked.target_items],
            "history_length": rows["position"] - 1,
        }
        return rows.rename(columns={name: f"source_{name}" for name in added}).assign(**added)

    @cached_property
    def flags(self) -> dict[str, Mask]:
        """These masks mark the targets of each flag that the log can have."""
        found, numbers = of_targets(self._audit._survey, FLAGS), self._results.asked.target_numbers
        return {name: marks[numbers] for name, marks in found.items()}

    @cached_property
    def transitions(self) -> dict[str, Mask]:
        return transitions(self._results.asked, self._results.setup.trained_on)

    @property
    def offered(self) -> list[str]:
        """These are the names of the flags, measures and columns that can divide these targets."""
        flags = [name for name, rows in self.flags.items() if 0 < rows.sum() < len(rows)]
        measures = [name for name in MEASURES if self._log.timed or MEASURES[name][1] == "count"]
        events = ["event"] if "event" in self._log._roles else []
        columns = (c for c in self._log._extras if c not in (*self._log._roles.values(), *_MADE_UP))
        return list(dict.fromkeys(["flags", *flags, "transition", *events, *measures, *columns]))

    def divide(self, by: Any) -> dict[Any, Mask]:
        """Return a mask of the targets for each slice that has any, by label."""
        if not isinstance(by, str):
            found = _by_value(self._aligned(by), "number")
        elif by == "flags":
            flagged = np.logical_or.reduce(list(self.flags.values()))
            found = {**self.flags, NO_FLAG: ~flagged}
        elif by == "transition":
            found = self.transitions
        else:
            found = _by_value(self._column(by), MEASURES.get(by, ("", "number"))[1])
        return {label: rows for label, rows in found.items() if rows.any()}

    def slices(self, by: Any) -> dict[Any, Slice]:
        return {label: self._results.slice(rows) for label, rows in self.divide(by).items()}

    def scores(self, by: Any, wanted: Sequence[str], models: Sequence[str] = ()) -> pd.DataFrame:
        """Tabulate each model's score on each slice, and the slice's share of the whole score."""
        results, divided = self._results, self.divide(by)
        slices = {label: results.slice(rows) for label, rows in divided.items()}
        rows = [
            (
                *(model, metric, label, int(divided[label].sum())),
                *(*each.estimate(model, metric), results.share(divided[label], model, metric)),
            )
            for model in models or results.models
            for metric in wanted
            for label, each in slices.items()
        ]
        return pd.DataFrame(
            rows, columns=["model", "metric", "slice", "targets", *ESTIMATE, "share"]
        )

    def _column(self, name: str) -> "pd.Series[Any]":
        if name in ("tied", "leaked", "gap", "time"):
            self._log._require_clock(f"Dividing by {name!r}")
        role = {"event": "event", "event_type": "event"}.get(name, name.removeprefix("split_"))
        if name not in self.targets and role in ("event", "basket", "session"):
            return self.targets[self._log._column_of(role, f"Dividing by {name!r}")]
        if name != "time" and name not in self.targets:
            known = dict.fromkeys([*self.offered, *self.flags])
            raise DataError(
                f"The targets cannot be divided by {name!r}.{suggestion(name, known)} Choose one "
                f"of {quoted(known)}, or pass a value for each target."
            )
        return self.targets["timestamp" if name == "time" else name]

    def _aligned(self, values: Any) -> "pd.Series[Any]":
        """Give a value for each target. A Series is matched by what its index says that it is."""
        if isinstance(values, pd.Series):
            if key := _key_of(values.index):
                return self._by_id(values, key)
            if not values.index.equals(self.targets.index):
                named = f"named {values.index.name!r}" if values.index.name else "without a name"
                raise DataError(
                    f"An index {named} could hold users, items or row numbers. Say which with "
                    "series.rename_axis('user_id'), or likewise 'item_id' or 'query_id'; or pass "
                    "series.to_numpy() for a value per row of per_target."
                )
        if np.ndim(values) != 1 or len(values) != len(self.targets):
            raise DataError(
                f"Divide by a name, by a value for each of the {len(self.targets):,} targets, or "
                "by a Series whose index is named 'user_id' or 'item_id'."
            )
        return pd.Series(values).reset_index(drop=True)

    def _by_id(self, values: "pd.Series[Any]", key: str) -> "pd.Series[Any]":
        """Look up each target's value in a Series that is indexed by the ids in column ``key``."""
        values = values[values.index.notna()]
        wanted, ids = pd.factorize(self.targets[key])
        codes = codes_in(pd.Index(ids), values.index)
        if (codes < 0).all():
            raise DataError(
                f"No {key} of the targets is in the Series. It has ids such as "
                f"{quoted(values.index[:3].tolist())}, and the targets have "
                f"{quoted(ids[:3].tolist())}. Give it the log's ids."
            )
        by_code = values.set_axis(codes)[codes >= 0]
        if by_code.groupby(level=0).nunique(dropna=False).max() > 1:
            raise DataError(f"The Series has several values for one {key}. Keep one of each.")
        return by_code[~by_code.index.duplicated()].reindex(wanted).reset_index(drop=True)


def _key_of(index: pd.Index) -> str | None:
    """Give the targets' column that an index names, by any of its usual names."""
    if index.nlevels > 1 or index.name is None:
        return None
    if names_query_id(str(index.name)):
        return "query_id"
    return {"user": "user_id", "item": "item_id"}.get(usual_role(index.name) or "")


def _by_value(values: "pd.Series[Any]", unit: Unit) -> dict[Any, Mask]:
    """Divide the targets by label, or into bins if the values are measures.

    The 50 most frequent labels get a slice each. The others share one, and so do missing values.
    """
    missing = values.isna().to_numpy()
    if values.dtype.kind == "M":
        values, unit = values.astype("int64") // _per_second(values), "time"
    is_measure = values.dtype.kind in "iuf"
    if is_measure and (unit != "number" or values.nunique() > _MOST_NUMBERS):
        found = _in_bins(values.to_numpy(np.float64, na_value=np.nan), ~missing, unit)
    else:
        codes, labels = pd.factorize(values, sort=values.dtype.kind != "O" or _is_text(values))
        largest = np.argsort(-np.bincount(codes[~missing]), kind="stable")[:_MOST_LABELS]
        names = labels.tolist()
        found = {names[code]: codes == code for code in sorted(largest.tolist())}
        if len(labels) > _MOST_LABELS:
            found["all others"] = ~np.isin(codes, largest) & ~missing
    return found | {_MISSING: missing} if missing.any() else found


def _per_second(times: "pd.Series[Any]") -> int:
    return {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}[times.dt.unit]


def _is_text(values: "pd.Series[Any]") -> bool:
    return pd.api.types.infer_dtype(values) in ("string", "boolean")


def _in_bins(values: Any, present: Mask, unit: Unit) -> dict[Any, Mask]:
    """Cut values into bins of about equal size. Equal values stay together, and zero is apart."""
    if not present.any():
        return {}
    rest, span = values[present & (values != 0)], np.ptp(values[present])
    edges = np.quantile(rest, np.arange(1, _BINS) / _BINS, method="lower") if len(rest) else []
    zero = [-np.finfo(np.float64).tiny, 0] if values[present].min() == 0 else []
    bins = np.searchsorted(np.unique([*edges, *zero]), values)
    found: dict[Any, Mask] = {}
    for rows in (present & (bins == number) for number in np.unique(bins[present])):
        ends = values[rows].min(), values[rows].max()
        label = " to ".join(dict.fromkeys(_written(end, unit, span) for end in ends))
        found[label] = found.get(label, False) | rows
    return found


def _written(value: float, unit: Unit, span: float) -> str:
    if unit == "time":
        return instant(value)[: 10 if span > 30 * 86_400 else 16]
    return show(value, unit)
