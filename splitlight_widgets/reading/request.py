"""A request holds what the caller has said about a source."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Literal

import pyarrow as pa

from ..errors import DataError, require_choice
from ..log.ticks import NUMBER_UNITS, NumberUnit
from .columns import ROLES
from .lists.histories import IS_TARGET
from .standard_files import LAYOUTS, arrange
from .table import Chosen, Column, Hints, SourceTable
from .times.time_parsing import TimeFormat


class NoRowsError(DataError):
    """The source has no rows. This has its own class because a part of a split may be empty."""


@dataclass(frozen=True)
class Request:
    """A request holds the checked keywords of :func:`read`. ``chosen`` has the columns by role."""

    chosen: Chosen
    layout: str | None = None
    member: str | None = None
    encoding: str | None = None
    unit: NumberUnit | None = None
    time_format: str | None = None
    timezone: str | None = None
    invalid: str = "raise"
    quoted: bool | None = None
    history: Column | bool | None = None
    lists: str | Literal[False] | None = None
    padding: object = None

    def __post_init__(self) -> None:
        require_choice("invalid", self.invalid, ("raise", "drop"))
        require_choice("unit", self.unit, (None, *NUMBER_UNITS))
        require_choice("layout", self.layout, (None, *LAYOUTS))
        require_choice("quoted", self.quoted, (None, True, False))
        if not isinstance(self.lists, str) or "," not in self.lists:
            require_choice("lists", self.lists, (None, False, "items", "baskets", "item,time"))

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> "Request":
        chosen = {role: keywords[role] for role in (*ROLES, "order") if role in keywords}
        return cls(chosen, **{f.name: keywords[f.name] for f in fields(cls) if f.name in keywords})

    def format_of(self, times: pa.ChunkedArray | None, table: SourceTable) -> TimeFormat | None:
        """Return the format of the time column, or None if there is no such column.

        In that case, raise if the caller passed a keyword that is about times.
        """
        if times is not None:
            return TimeFormat.of(times, self.unit, self.time_format, table.from_text)
        for keyword in ("unit", "time_format", "timezone"):
            if getattr(self, keyword):
                raise DataError(
                    f"{keyword}= is about times, and {table.source} has none. Name their column "
                    "with time=."
                )
        return None

    @property
    def drops(self) -> bool:
        """Tell whether invalid rows are dropped instead of stopping the read."""
        return self.invalid == "drop"

    @property
    def hints(self) -> Hints:
        """Return the layout's hints, combined with the caller's keywords."""
        usual = LAYOUTS[self.layout].hints if self.layout else Hints()
        return replace(
            usual,
            chosen=self.chosen,
            layout=self.layout,
            quoted=usual.quoted if self.quoted is None else self.quoted,
            encoding=self.encoding or Hints.encoding,
            member=self.member,
            history=self.history,
            lists=self.lists,
            padding=self.padding,
        )

    def arranged(self, table: SourceTable) -> tuple[SourceTable, Chosen]:
        """Return the table as the layout has it, and the columns that caller or layout names."""
        if not len(table):
            raise NoRowsError(f"{table.source} has no rows. Pass a log with at least one event.")
        chosen = dict(self.chosen)
        if chosen.get("user") is False:
            if IS_TARGET not in table.names:
                raise DataError("user=False is for rows that each have a history and a target.")
            chosen["user"] = "user_id"
        if _has_blank_times(table) and not chosen.get("time"):
            names, columns = list(table.names), list(table.columns)
            del names[2], columns[2]
            untimed = replace(table, names=names, columns=columns)
            return untimed, {**chosen, "time": False}
        return arrange(table, self.layout, chosen)


def _has_blank_times(table: SourceTable) -> bool:
    """Tell whether the third column is an empty ``timestamp``, as in an untimed log's frame."""
    return table.names[2:3] == ["timestamp"] and table.columns[2].null_count == len(table)
