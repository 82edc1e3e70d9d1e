"""This module gives a table as text to paste, or saves it as a file."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from ..errors import DataError, quoted, require_choice, require_whole, suggestion
from ..files import PathLike, staged
from ..units import DASH
from .drawing.export import csv_bytes
from .writing import blocks, html, latex, markdown

_PAGE_WIDTH = 500  # Two columns of a paper are about so many points wide.


def _frame(table: blocks.TextTable) -> pd.DataFrame:
    heading, rows = "", []
    for row in table.rows:
        if len(row) == len(table.header):
            rows.append([heading, *row])
        else:
            heading = row[0]
    frame = pd.DataFrame(rows, columns=[table.headings, *table.header], dtype=object)
    return frame if table.headings else frame.iloc[:, 1:]


_WRITERS: dict[str, Callable[[blocks.TextTable], str]] = {
    "latex": latex.table,
    "wide_latex": partial(latex.table, width=_PAGE_WIDTH),
    "markdown": markdown.table,
    "csv": lambda table: csv_bytes(_frame(table)).decode(),
}
_FORMS = {".tex": "latex", ".md": "markdown", ".csv": "csv"}


def table_text(table: blocks.TextTable, form: str) -> str:
    require_choice("format", form, _WRITERS)
    return _WRITERS[form](table)


class Table:
    """This is a table as a view shows it, which can be saved for a paper."""

    def __init__(self, block: blocks.TextTable) -> None:
        self._whole, self._block, self.caption = block, as_shown(block), block.caption

    def save(
        self, path: PathLike, *, metrics: Sequence[str] | None = None, width: int | None = None
    ) -> Path:
        """Write it as ``.tex`` (a booktabs ``tabular``), ``.md`` or ``.csv``.

        Args:
            metrics: Only these rows or columns, in this order, by name or by label.
            width: The points that a ``.tex`` table is laid out for: 240 suits one column of a
                paper, and 500 two. The default is the 345 of ``article``. In a narrower place
                than this, the table shrinks.
        """
        target = Path(path).expanduser()
        if target.suffix.lower() not in _FORMS:
            raise DataError(
                f"A table cannot be saved as {target.name!r}. End it in {quoted(_FORMS)}."
            )
        chosen = self._block if metrics is None else only(self._whole, metrics)
        form = _FORMS[target.suffix.lower()]
        if width is not None:
            require_whole("width", width, least=120)
        if width is not None and form == "latex":
            text = latex.table(chosen, width)
        else:
            text = table_text(chosen, form)
        text = text.rstrip("\n") + "\n"
        with staged(target) as draft:
            draft.write_bytes(text.encode(errors="replace"))
        return target

    def to_pandas(self) -> pd.DataFrame:
        """Return the cells as the text that the table shows."""
        return _frame(self._block)

    def __repr__(self) -> str:
        return f"{self.to_pandas().to_string(index=False)}\n{self.caption}".rstrip()

    def _repr_html_(self) -> str:
        return f'<div class="tex2jax_ignore mathjax_ignore">{html.table(self._block)}</div>'


def only(table: blocks.TextTable, metrics: Sequence[str]) -> blocks.TextTable:
    """Keep the named columns of the table, or else its named rows, in the order given."""
    wanted = [metrics] if isinstance(metrics, str) else list(metrics)
    by_column: dict[str, list[int]] = {}
    for at in range(table.labels, len(table.header)):
        for name in filter(None, {table.header[at], *table.column_keys[at : at + 1]}):
            by_column.setdefault(name, []).append(at)
    by_row = {row[0]: at for at, row in enumerate(table.rows) if len(row) == len(table.header)}
    by_row |= {key: at for at, key in enumerate(table.keys) if key}
    is_by_column = bool(wanted) and wanted[0] in by_column
    for name in wanted:
        if name not in (by_column if is_by_column else by_row):
            hint = suggestion(name, [*by_column, *by_row])
            raise DataError(f"metrics= names {name!r}, which this table lacks.{hint}")
    rows, columns = list(range(len(table.rows))), list(range(len(table.header)))
    if is_by_column:
        values = [at for name in wanted for at in by_column[name]]
        if table.groups:
            values.sort(key=lambda at: table.groups.index(table.groups[at]))
        columns = [*range(table.labels), *values]
    else:
        rows = [by_row[name] for name in wanted]
        if table.headings:  # Each heading stays, with the wanted rows under it.
            names = {table.rows[at][0] for at in rows} | {*wanted}
            keys = table.keys or [""] * len(table.rows)
            rows = [
                at
                for at, (row, key) in enumerate(zip(table.rows, keys, strict=True))
                if len(row) == 1 or {row[0], key} & names
            ]
    return _part(table, rows, columns)


def as_shown(table: blocks.TextTable) -> blocks.TextTable:
    """Keep the metrics that a table shows unasked, without rows and columns of only dashes."""
    table = only(table, table.shown) if table.shown else table
    full = [row for row in table.rows if len(row) == len(table.header)]
    every = range(len(table.header))
    values = [at for at in every[table.labels :] if any(row[at] != DASH for row in full)]
    if not values:
        return table
    rows = [
        number
        for number, row in enumerate(table.rows)
        if len(row) < len(table.header) or any(row[at] != DASH for at in values)
    ]
    # A heading goes too if no row is left under it.
    is_heading = [len(table.rows[number]) < len(table.header) for number in rows] + [True]
    rows = [number for at, number in enumerate(rows) if not all(is_heading[at : at + 2])]
    return _part(table, rows, [*every[: table.labels], *values])


def _part(table: blocks.TextTable, rows: list[int], columns: list[int]) -> blocks.TextTable:
    """Keep some rows and columns of a table, by their positions."""

    def moved(cells: Sequence[Sequence[int]]) -> list[tuple[int, int]]:
        return [(rows.index(r), columns.index(c)) for r, c in cells if r in rows and c in columns]

    def kept(values: Sequence[str], places: list[int]) -> list[str]:
        return [values[at] for at in places if at < len(values)]

    return replace(
        table,
        header=kept(table.header, columns),
        rows=[kept(table.rows[number], columns) for number in rows],
        bold=moved(table.bold),
        underlined=moved(table.underlined),
        keys=kept(table.keys, rows),
        column_keys=kept(table.column_keys, columns),
        groups=kept(table.groups, columns),
        shown=(),
    )
