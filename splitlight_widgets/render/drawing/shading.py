"""Vega-Lite for the stretches that a live view lets one drag: ranges, and cutoffs with labels."""

from collections.abc import Sequence
from typing import Any

from ..figure import Shaded
from .lettering import text_width
from .marks import Spec, expr, text_layer

_INK = "#1f2328"
_TYPE_SIZE, _LINE, _AXIS_WIDTH = 11, 14, 40


def headroom(stretches: Sequence[Shaded]) -> int:
    """The pixels above the plot that the labels take."""
    return _LINE * sum(bool(stretch.label) for stretch in stretches)


def shading(stretches: Sequence[Shaded], ends: tuple[float, float]) -> list[Spec]:
    """``ends`` are those of the axis. Each label has a line of its own above the plot.

    Labels run towards the larger part of the axis, the farthest one highest, so that none crosses
    another's rule.
    """
    leftwards = max(stretch.start for stretch in stretches) > sum(ends) / 2
    ordered = sorted(stretches, key=lambda stretch: stretch.start, reverse=not leftwards)
    layers, labels = [], []
    for line, (start, end, label) in enumerate(ordered, start=1):
        left, top = _pixel(start), -_LINE * line if label else 0
        right = "width" if end is None else _pixel(end)
        layers.append(_box(left, right, y=0, color="#57606a", opacity=0.13))
        for edge in (left,) if end is None else (left, right):
            layers.append(_box(f"{edge} - 0.5", f"{edge} + 0.5", y=top, color=_INK))
        if label:
            labels += _label(label, left, top, leftwards)
    return layers + labels


def _pixel(value: float) -> str:
    return f"clamp(scale('x', {value!r}), 0, width)"


def _box(left: str, right: str, **mark: Any) -> Spec:
    edges = {"x": expr(left), "x2": expr(right), "y2": expr("height")}
    return {"data": {"values": [{}]}, "mark": {"type": "rect", "aria": False, **edges, **mark}}


def _label(text: str, rule: str, top: int, leftwards: bool) -> list[Spec]:
    """A narrow chart pushes a label across its rule, so each has a white box behind it."""
    size = round(text_width(text, _TYPE_SIZE))
    if leftwards:
        left = f"max({rule} - {size + 4}, {-_AXIS_WIDTH})"
    else:
        left = f"min({rule} + 4, width - {size})"
    backing = _box(left, f"{left} + {size}", y=top, y2=top + _LINE, color="#fff")
    place = {"x": expr(left), "y": top + _LINE / 2, "align": "left"}
    return [backing, text_layer([{"text": text}], fontSize=_TYPE_SIZE, **place)]
