"""This module fits a table to the width of a page, which LaTeX does not do by itself."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from math import ceil, inf
from operator import itemgetter
from typing import NamedTuple

from ..drawing.lettering import text_width, wrapped
from .blocks import TextTable

PADDING = 4  # Each cell has so many points on either side.

_TYPE_SIZE = 9.6  # Helvetica of this size runs about as wide as LaTeX's own type of 10 pt.
_LABEL_WIDTHS = (inf, 200, 150, 115, 85)
_LONGEST_REPEATED = 30  # A longer name is not repeated in row after row.
_MOST_LINES = 40  # This many lines fit on a page of ``article``, with a caption.

Lines = list[str]


class Block(NamedTuple):
    """A block holds some ``columns`` of a table, by position, with each cell broken into lines."""

    columns: list[int]
    header: list[Lines]
    rows: list[list[Lines]]


def long_names_as_headings(table: TextTable) -> TextTable:
    """Turn the first of several label columns into headings if it is long, as protocols are."""
    has_other_labels = 1 < table.labels < len(table.header)
    is_plain = not table.bold and all(len(row) == len(table.header) for row in table.rows)
    longest = max((len(row[0]) for row in table.rows), default=0)
    if not has_other_labels or not is_plain or longest <= _LONGEST_REPEATED:
        return table
    rows: list[Sequence[str]] = []
    for name, own in groupby(table.rows, itemgetter(0)):
        rows += [[name], *(row[1:] for row in own)]
    return TextTable(table.header[1:], rows, table.labels - 1, table.caption)


def laid_out(table: TextTable, width: float) -> list[Block]:
    """Find the plainest layout that is at most ``width`` points wide, or else the narrowest."""
    tried = []
    for layout in _layouts(table, width):
        if _width(layout) <= width:
            return layout
        tried.append(layout)
    return min(tried, key=_width)


def rows_by_page(layout: list[Block]) -> list[range]:
    """Divide the rows among pages, before a heading where there is one."""
    block, starts = layout[0], [0]
    for number in range(len(block.rows)):
        on_this_page = range(starts[-1] + 1, number + 1)
        if (
            on_this_page
            and _lines([block.header, *block.rows[starts[-1] : number + 1]]) > _MOST_LINES
        ):
            headings = [at for at in on_this_page if len(block.rows[at]) < len(block.columns)]
            starts.append(headings[-1] if headings else number)
    return [range(first, end) for first, end in pairwise([*starts, len(block.rows)])]


def _layouts(table: TextTable, width: float) -> Iterator[list[Block]]:
    """Yield ever less plain layouts: the header wraps, and then long labels.

    After that the columns continue in blocks below, each with the labels again, for as long as
    all blocks fit on one page and hold two columns of values or more.
    """
    every = list(range(len(table.header)))
    labels, values = every[: table.labels], every[table.labels :]
    yield [_block(table, every, width, inf, wrap_header=False)]
    for label_width in _LABEL_WIDTHS:
        yield [_block(table, every, width, label_width)]
    for count in range(2, len(values)):
        across = ceil(len(values) / count)
        if table.groups and across % table.groups.count(table.groups[-1]):
            continue  # This would part the columns of one group.
        groups = [values[at : at + across] for at in range(0, len(values), across)]
        for label_width in _LABEL_WIDTHS:
            layout = [_block(table, labels + group, width, label_width) for group in groups]
            if sum(_lines([block.header, *block.rows]) for block in layout) > _MOST_LINES:
                return
            yield layout


def _lines(rows: Sequence[list[Lines]]) -> float:
    """Count the lines of rows under their header, which comes first. A heading has space above."""
    return sum(max(1, *map(len, row)) + 0.5 * (len(row) < len(rows[0])) for row in rows)


def _block(
    table: TextTable, columns: list[int], width: float, label_width: float, wrap_header: bool = True
) -> Block:
    """Lay out some columns, wrapping labels to ``label_width`` and headings to ``width``."""
    rows = []
    for row in table.rows:
        if len(row) < len(table.header):
            rows.append([wrapped(row[0], width - 2 * PADDING, _TYPE_SIZE)])
            continue
        rooms = [label_width if at < table.labels else inf for at in columns]
        rows.append(
            [wrapped(row[at], room, _TYPE_SIZE) for at, room in zip(columns, rooms, strict=True)]
        )
    header = []
    for place, at in enumerate(columns):
        # A header wraps to the width that its longest word and the cells below it need anyway.
        name = table.header[at]
        below = [line for row in rows if len(row) == len(columns) for line in row[place]]
        room = _widest([*name.split(), *below]) if wrap_header else inf
        header.append(wrapped(name, max(room, text_width(name, _TYPE_SIZE) / 2.5), _TYPE_SIZE))
    return Block(columns, header, rows)


def _width(layout: list[Block]) -> float:
    """Return the width of a layout in points.

    Its blocks share one ``tabular``, so each column is as wide as it is in any of them.
    """
    columns: list[list[str]] = [[] for _ in layout[0].columns]
    for block in layout:
        for row in (block.header, *block.rows):
            if len(row) == len(block.columns):
                for column, lines in zip(columns, row, strict=False):
                    column += lines
    return sum(_widest(column) + 2 * PADDING for column in columns)


def _widest(lines: list[str]) -> float:
    return max((text_width(line, _TYPE_SIZE) for line in lines), default=0)
