"""This module defines Chart, the public object through which users show and save a chart."""

from pathlib import Path
from typing import Any

from ..errors import DataError, quoted, require_whole
from ..files import PathLike, staged
from .drawing.export import FORMATS, export, png
from .drawing.vegalite import standalone
from .figure import Figure


class Chart:
    """A chart can be saved for a paper, and holds the numbers behind it in ``data``."""

    def __init__(self, figure: Figure) -> None:
        self._figure = figure
        self.title, self.subtitle, self.data = figure.title, figure.subtitle, figure.data

    def save(self, path: PathLike, *, width: int | None = None, title: bool = True) -> Path:
        """Write the chart as ``.svg``, ``.png`` (300 dpi), ``.pdf``, ``.html`` or ``.csv``.

        Args:
            width: The width in points. Text keeps its size, so 240 suits one column of a paper.
                Only a chart whose labels need more room is scaled down.
            title: Whether to draw the title. Leave it out where the paper has a caption.
        """
        target = Path(path).expanduser()
        file_format = target.suffix.lower().removeprefix(".")
        if file_format not in FORMATS:
            endings = quoted(f".{known}" for known in FORMATS)
            raise DataError(f"A chart cannot be saved as {target.name!r}. End it in {endings}.")
        if width is not None:
            require_whole("width", width, least=120)
        content = export(self._figure, file_format, width=width, title=title)
        with staged(target) as draft:
            draft.write_bytes(content)
        return target

    def to_bqplot(self) -> Any:
        """Return the chart as a native ``bqplot.Figure``, to compose with other widgets."""
        # Importing bqplot loads the whole widget stack, so it waits until it is needed.
        from .drawing.native import to_bqplot

        return to_bqplot(self._figure)

    def __repr__(self) -> str:
        return f"Chart({self.title!r}, {len(self.data):,} rows)"

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        spec = standalone(self._figure)
        return png(spec, dpi=144), {"width": spec["width"]}
