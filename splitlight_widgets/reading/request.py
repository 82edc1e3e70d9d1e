"""What a caller has said about a source."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from ..errors import DataError
from ..log.ticks import NumberUnit
from .columns import Column
from .standard_files import LAYOUTS, arrange
from .table import Hints, Table


class NoRowsError(DataError):
    """Told apart because some parts of a split may well be empty."""


@dataclass(frozen=True)
class Request:
    """The keywords of :func:`read`. ``chosen`` has the columns by role."""

    chosen: Mapping[str, Column | None]
    layout: str | None
    member: str | None
    encoding: str | None
    unit: NumberUnit | None = None
    time_format: str | None = None
    timezone: str | None = None
    invalid: str = "raise"

    @property
    def drops(self) -> bool:
        return self.invalid == "drop"

    @property
    def hints(self) -> Hints:
        return replace(
            LAYOUTS[self.layout].hints if self.layout else Hints(),
            names=[column for column in self.chosen.values() if isinstance(column, str)],
            encoding=self.encoding or Hints.encoding,
            member=self.member,
        )

    def arranged(self, table: Table) -> tuple[Table, dict[str, Column | None]]:
        """The table as the layout has it, and the columns that the caller or the layout names."""
        if not len(table):
            raise NoRowsError(f"{table.source} has no rows. Pass a log with at least one event.")
        return arrange(table, self.layout, self.chosen)
