"""Charts as the bytes of a file, with no browser."""

import json
import re
from html import escape
from importlib.resources import files
from typing import Any

import pandas as pd

from ...units import printable
from ..figure import Figure
from .marks import Spec
from .vegalite import standalone

FORMATS = ("svg", "png", "pdf", "html", "csv")

_FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d.,]+%?$)")


def export(chart: Figure, file_format: str, width: int | None = None, title: bool = True) -> bytes:
    if file_format == "csv":
        return csv_bytes(chart.data)
    spec = standalone(chart, width, title)
    scale = (width or spec["width"]) / spec["width"]
    match file_format:
        case "png":
            return png(spec, dpi=300, scale=scale)
        case "pdf":
            return pdf(_svg(spec, scale))
        case "svg":
            return _svg(spec, scale).encode()
        case _:
            return _page(printable(chart.title), spec)


def png(spec: Spec, dpi: int, scale: float = 1) -> bytes:
    import vl_convert  # It loads a JavaScript engine, so it is imported only when needed.

    return vl_convert.vegalite_to_png(drawable(spec), scale=scale, ppi=dpi)


def pdf(svg: str) -> bytes:
    import vl_convert

    return vl_convert.svg_to_pdf(printable(svg))


def drawable(spec: Any) -> Any:
    """A control character in any text would abort the whole process inside vl-convert."""
    if isinstance(spec, dict):
        return {key: drawable(value) for key, value in spec.items()}
    if isinstance(spec, list | tuple):
        return [drawable(value) for value in spec]
    return printable(spec) if isinstance(spec, str) else spec


def _svg(spec: Spec, scale: float) -> str:
    import vl_convert

    def scaled(size: re.Match[str]) -> str:
        return f'{size[1]}="{float(size[2]) * scale:g}"'

    svg = vl_convert.vegalite_to_svg(drawable(spec))
    # Vega keeps the labels that it has hidden, and a reader's search or copy would find them.
    svg = re.sub(r'<text [^>]* opacity="0"[^>]*>[^<]*</text>', "", svg)
    # The first two sizes are the root's, and its viewBox stays.
    return re.sub(r'( width| height)="([\d.]+)"', scaled, svg, count=2)


def _page(title: str, spec: Spec) -> bytes:
    """Make a page that draws the chart offline, with a script that holds Vega and its licences."""
    script = (files("splitlight_widgets") / "static" / "saved-chart.js").read_text(encoding="utf-8")
    # With "<" escaped, no id in the data can close the tag.
    data = json.dumps(drawable(spec)).replace("<", "\\u003c")
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(title)}</title>'
        f'<script type="module">{script}</script><body><div id="chart"></div>'
        f'<script type="application/json" id="spec">{data}</script></html>'
    ).encode()


def csv_bytes(data: pd.DataFrame) -> bytes:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    safe = data.rename(columns=_as_text)
    for position, kind in enumerate(data.dtypes):
        if pd.api.types.is_string_dtype(kind):
            safe.isetitem(position, data.iloc[:, position].map(_as_text).to_numpy())
    return safe.to_csv(index=False, lineterminator="\n").encode(errors="replace")


def _as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
