"""A report is made of these blocks, whatever its format. All text in a block is plain."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Heading:
    """A heading starts a section. Level 2 is the highest, since the report's title is level 1."""

    text: str
    level: int = 2


@dataclass(frozen=True)
class Paragraph:
    """A paragraph holds running text."""

    text: str


@dataclass(frozen=True)
class Code:
    """This block holds lines of Python, which are set in a fixed-width font."""

    text: str


@dataclass(frozen=True)
class Entry:
    """This is one finding of a list. ``more`` holds the messages of others with its cause."""

    status: str
    message: str
    advice: str
    more: Sequence[str] = ()


@dataclass(frozen=True)
class Findings:
    """This block lists findings."""

    entries: Sequence[Entry]


@dataclass(frozen=True)
class TextTable:
    """This block is a table whose cells are already formatted as text.

    The first ``labels`` columns name a row. A row of one cell heads the rows after it. ``bold``
    holds the row and column of each bold cell. ``keys`` and ``column_keys`` hold the name of each
    row's or column's metric. If the rows cannot be told apart without their headings, then
    ``headings`` names the column that those become in a frame or a CSV file.

    ``groups`` gives each column the name that stands above it and its like, and that its own name
    begins with. If ``shown`` names some metrics, the others appear only where a user asks for them.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1
    caption: str = ""
    bold: Sequence[Sequence[int]] = ()
    keys: Sequence[str] = ()
    column_keys: Sequence[str] = ()
    headings: str = ""
    underlined: Sequence[Sequence[int]] = ()
    groups: Sequence[str] = ()
    shown: Sequence[str] = ()

    def is_underlined(self, row: int, column: int) -> bool:
        return any((row, column) == tuple(cell) for cell in self.underlined)

    @property
    def short_header(self) -> list[str]:
        """These are the names of the columns without their groups."""
        groups = self.groups or [""] * len(self.header)
        return [name.removeprefix(f"{g} ") for name, g in zip(self.header, groups, strict=True)]

    def is_bold(self, row: int, column: int) -> bool:
        return any((row, column) == tuple(cell) for cell in self.bold)


@dataclass(frozen=True)
class Picture:
    """A picture is a chart drawn as SVG, with its caption. ``name`` is the stem of its file."""

    name: str
    title: str
    subtitle: str
    svg: str


Block = Heading | Paragraph | Code | Findings | TextTable | Picture
