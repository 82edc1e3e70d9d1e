"""What a report is made of, apart from its format. All text in a block is plain."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Findings:
    """Each is a status, a message and advice."""

    entries: Sequence[tuple[str, str, str]]


@dataclass(frozen=True)
class TextTable:
    """The first ``labels`` columns name a row. A row of one cell heads the rows after it.

    ``bold`` holds the row and column of such cells, and ``keys`` and ``column_keys`` the name of
    each row's or column's metric.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1
    caption: str = ""
    bold: Sequence[Sequence[int]] = ()
    keys: Sequence[str] = ()
    column_keys: Sequence[str] = ()

    def is_bold(self, row: int, column: int) -> bool:
        return any((row, column) == tuple(cell) for cell in self.bold)


@dataclass(frozen=True)
class Picture:
    name: str
    title: str
    subtitle: str
    svg: str


Block = Heading | Paragraph | Code | Findings | TextTable | Picture
