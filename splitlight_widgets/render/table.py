"""This module gives a table as text to paste, or saves it as a file."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from ..errors import DataError, quoted, require_choice, require_whole, suggestion
from ..files import PathLike, staged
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
        self._block, self.caption = block, block.caption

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
        chosen = self._block if metrics is None else only(self._block, metrics)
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
    by_column = {name: at for at, name in enumerate(table.header) if at >= table.labels}
    by_column |= {key: at for at, key in enumerate(table.column_keys) if key}
    by_row = {row[0]: at for at, row in enumerate(table.rows) if len(row) == len(table.header)}
    by_row |= {key: at for at, key in enumerate(table.keys) if key}
    known = by_column if wanted and wanted[0] in by_column else by_row
    for name in wanted:
        if name not in known:
            hint = suggestion(name, [*by_column, *by_row])
            raise DataError(f"metrics= names {name!r}, which this table lacks.{hint}")
    rows, columns = list(range(len(table.rows))), list(range(len(table.header)))
    if known is by_column:
        columns = [*range(table.labels), *(known[name] for name in wanted)]
    else:
        rows = [known[name] for name in wanted]
        if table.headings:  # Each heading stays, with the wanted rows under it.
            names = {table.rows[at][0] for at in rows} | {*wanted}
            rows = [
                at
                for at, (row, key) in enumerate(zip(table.rows, table.keys, strict=True))
                if len(row) == 1 or {row[0], key} & names
            ]
    bold = [(rows.index(r), columns.index(c)) for r, c in table.bold if r in rows and c in columns]
    cells = [[row[at] for at in columns if at < len(row)] for row in (table.rows[r] for r in rows)]
    return replace(
        table,
        header=[table.header[at] for at in columns],
        rows=cells,
        bold=bold,
        keys=(),
        column_keys=(),
    )
