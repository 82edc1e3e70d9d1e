"""This module makes the tables of a paper's section on its data, with a row per log or split."""

from collections.abc import Mapping, Sequence

from ..documents import restored
from ..evaluation.number_text import signed
from ..render.writing.blocks import TextTable
from ..units import DASH, show
from .document import Document, logs_of

_END = "end_date"
_SIZE = {
    "users": "Users",
    "items": "Items",
    "interactions": "Events",
    "sequence_length_mean": "Mean length",
    "density": "Density",
    "timeframe": "Timeframe",
    _END: "End date",
}
_ORDER = {
    "gap_mean": "Mean gap",
    "user_lifetime_mean": "User lifetime",
    "collision_rate": "Collision rate",
    "tied_last_share": "Tied last",
    "repeat_rate": "Repeats",
    "consecutive_repeat_rate": "Consecutive",
}
_SPLITS = {
    "targets": "Targets",
    "target_timeframe_share": "Timeframe",
    "leaked_target_share": "Leaked",
    "tied_target_share": "Tied",
    "cold_item_target_share": "Cold items",
    "cold_user_share": "Cold users",
}


def dataset_tables(document: Document) -> dict[str, TextTable]:
    """Return the tables ``size`` and ``order`` of the logs, and ``splits`` if there are any."""
    logs, splits = logs_of(document), document["splits"]
    tables = {
        "size": _table("Dataset", logs, _SIZE, "Size and time span."),
        "order": _table(
            "Dataset",
            logs,
            _ORDER,
            "Mean durations, and shares of events; “tied last” is of users.",
        ),
    }
    if splits:
        caption = (
            f"The {splits[0]['stage']} targets. “Timeframe” is their span as a share of the log's, "
            "“cold users” a share of their users, and the others are shares of the targets."
        )
        tables["splits"] = _table("Split", splits, _SPLITS, caption)
    return tables


def impact_table(parts: Sequence[Document]) -> TextTable:
    """Return a table of the proxy's score on each part, and its change without each cause."""
    found = [{row["cause"]: row for row in part["impact"]["prices"]} for part in parts]
    causes = list(dict.fromkeys(cause for each in found for cause in each))

    def cell(row: Document | None) -> str:
        return (
            DASH
            if row is None
            else signed(restored(row["change"])) + (" *" if row["clear"] else "")
        )

    rows = [
        [
            part["name"],
            f"{part['impact']['prices'][0]['before']:.4f}",
            *(cell(own.get(c)) for c in causes),
        ]
        for part, own in zip(parts, found, strict=True)
    ]
    first = parts[0]["impact"]
    header = ["Data", first["metric"], *(cause.replace("_", " ").capitalize() for cause in causes)]
    caption = (
        f"{first['metric']} of the baseline {first['model']} on the test stage, and its change "
        "without each cause. * marks a significant change"
    )
    has_control = "smaller_train" in causes
    caption += ", and for leakage one beyond that of a smaller train." if has_control else "."
    return TextTable(header, rows, 1, caption)


def _table(
    kind: str, parts: Sequence[Document], columns: Mapping[str, str], caption: str
) -> TextTable:
    """Return a table with a row per part. ``columns`` maps metrics to their headers."""

    def cell(part: Document, name: str) -> str:
        if name == _END:
            return str((part.get("period") or [DASH])[-1][:10])
        return show(restored(part["metrics"][name]["value"]), part["metrics"][name]["unit"])

    rows = [[part["name"], *(cell(part, name) for name in columns)] for part in parts]
    return TextTable([kind, *columns.values()], rows, 1, caption, column_keys=["", *columns])
