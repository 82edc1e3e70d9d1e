"""This module turns charts into the bytes of a file, without a browser."""

import json
import re
import subprocess
import sys
from html import escape
from importlib.resources import files
from typing import Any

import pandas as pd

from ...errors import DataError
from ...units import printable
from ..figure import Figure
from .marks import Spec
from .vegalite import standalone

FORMATS = ("svg", "png", "pdf", "html", "csv")

# This matches the start of a spreadsheet formula, but not a plain number with a sign.
_FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d.,]+%?$)")
_CONVERT = """
import json, os, sys

if hasattr(os, "nice"):
    os.nice(15)  # A view that is being built needs the cores more.
import vl_convert

function, spec, options = json.load(sys.stdin)
drawn = getattr(vl_convert, function)(spec, **options)
sys.stdout.buffer.write(drawn.encode() if isinstance(drawn, str) else drawn)
"""


class CannotDrawError(DataError):
    """The engine that draws charts cannot start here, whatever the chart."""


def export(chart: Figure, file_format: str, width: int | None = None, title: bool = True) -> bytes:
    """Make the content of a chart's file, which is ``width`` points wide."""
    if file_format == "csv":
        return csv_bytes(chart.data)
    spec = standalone(chart, width, title)
    scale = (width or spec["width"]) / spec["width"]
    match file_format:
        case "png":
            return png(spec, dpi=300, scale=scale)
        case "pdf":
            return pdf(svg(spec, width))
        case "svg":
            return svg(spec, width, unit="pt").encode()
        case _:
            return _page(printable(chart.title), spec)


def png(spec: Spec, dpi: int, scale: float = 1, apart: bool = False) -> bytes:
    """Draw a PNG. With ``apart``, another process draws it, since vl-convert holds the GIL."""
    return _convert("vegalite_to_png", spec, apart, scale=scale, ppi=dpi)


def svg(spec: Spec, width: int | None = None, unit: str = "") -> str:
    """Draw an SVG that is scaled to ``width``. Without a ``unit``, readers take it as pixels."""
    scale = (width or spec["width"]) / spec["width"]

    def scaled(size: re.Match[str]) -> str:
        return f'{size[1]}="{float(size[2]) * scale:g}{unit}"'

    drawn = _convert("vegalite_to_svg", spec).decode()
    # Vega keeps the labels that it has hidden, and a reader's search or copy would find them.
    drawn = re.sub(r'<text [^>]* opacity="0"[^>]*>[^<]*</text>', "", drawn)
    # The first two sizes are the root's, and its viewBox stays.
    return re.sub(r'( width| height)="([\d.]+)"', scaled, drawn, count=2)


def pdf(drawn: str) -> bytes:
    """Turn an SVG without units into a PDF that has a point for each of its pixels."""
    import vl_convert

    return vl_convert.svg_to_pdf(printable(drawn))


def drawable(spec: Any) -> Any:
    """Return a copy of a spec in which all text is printable.

    A control character in any text would abort the whole process inside vl-convert.
    """
    if isinstance(spec, dict):
        return {key: drawable(value) for key, value in spec.items()}
    if isinstance(spec, list | tuple):
        return [drawable(value) for value in spec]
    return printable(spec) if isinstance(spec, str) else spec


def _convert(function: str, spec: Spec, apart: bool = False, **options: float) -> bytes:
    """Call one of the functions of vl-convert that run Vega in its JavaScript engine.

    That engine reserves a vast address space, and ends its process if it cannot. So under a limit
    such as ``ulimit -v``, it gets a process of its own.
    """
    limit = _address_space_limit()
    if limit is None and not apart:
        import vl_convert  # It is slow to load, so it is imported only when needed.

        drawn: str | bytes = getattr(vl_convert, function)(drawable(spec), **options)
        return drawn.encode() if isinstance(drawn, str) else drawn
    request = json.dumps([function, drawable(spec), options]).encode()
    run = subprocess.run([sys.executable, "-P", "-c", _CONVERT], input=request, capture_output=True)
    if limit is not None and run.returncode < 0:
        raise CannotDrawError(
            f"Charts cannot be drawn with the address space limited to {limit / 2**30:.1f} GiB "
            "(ulimit -v). vl-convert, which draws them, reserves about 65 GiB of it, though it "
            "uses little. Lift the limit, or save a chart as .html or .csv."
        )
    run.check_returncode()
    return run.stdout


def _address_space_limit() -> int | None:
    """Return the limit on address space in bytes, if there is one. Only Linux enforces it."""
    if sys.platform != "linux":
        return None
    import resource

    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    return None if limit == resource.RLIM_INFINITY else limit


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
    """Return the data as CSV, with an apostrophe before text that a spreadsheet would run."""
    safe = data.rename(columns=_as_text)
    for position, kind in enumerate(data.dtypes):
        if pd.api.types.is_string_dtype(kind):
            safe.isetitem(position, data.iloc[:, position].map(_as_text).to_numpy())
    return safe.to_csv(index=False, lineterminator="\n").encode(errors="replace")


def _as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
