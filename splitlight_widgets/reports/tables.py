"""A view's table as text to paste."""

import pandas as pd

from ..charts.drawing.export import csv_bytes
from ..errors import require_choice
from . import latex, markdown
from .blocks import Table


def _csv(table: Table) -> str:
    rows = [row for row in table.rows if len(row) == len(table.header)]
    frame = pd.DataFrame(rows, columns=list(table.header), dtype=object)
    return csv_bytes(frame).decode()


_WRITERS = {"latex": latex.table, "markdown": markdown.table, "csv": _csv}


def table_text(table: Table, form: str) -> str:
    require_choice("format", form, _WRITERS)
    return _WRITERS[form](table)
