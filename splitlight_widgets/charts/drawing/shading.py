"""Vega-Lite for the stretches that a live view lets one drag: ranges, and cutoffs with labels."""

from collections.abc import Sequence
from typing import Any

from ..figure import Shaded
from .marks import Spec, expr, text_layer

_INK = "#1f2328"
_CHARACTER_WIDTH, _LINE, _AXIS_WIDTH = 5.2, 14, 40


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
    layers = []
    for line, (start, end, label) in enumerate(ordered, start=1):
        left, top = _pixel(start), -_LINE * line if label else 0
        right = "width" if end is None else _pixel(end)
        layers.append(_box(left, right, y=0, color="#57606a", opacity=0.13))
        for edge in (left,) if end is None else (left, right):
            layers.append(_box(f"{edge} - 0.5", f"{edge} + 0.5", y=top, color=_INK))
        if label:
            layers.append(_label(label, left, top, leftwards))
    return layers


def _pixel(value: float) -> str:
    return f"clamp(scale('x', {value!r}), 0, width)"


def _box(left: str, right: str, **mark: Any) -> Spec:
    edges = {"x": expr(left), "x2": expr(right), "y2": expr("height")}
    return {"data": {"values": [{}]}, "mark": {"type": "rect", "aria": False, **edges, **mark}}


def _label(text: str, rule: str, top: int, leftwards: bool) -> Spec:
    size = _CHARACTER_WIDTH * len(text)
    if leftwards:
        x, align = f"max({rule} - 4, {size - _AXIS_WIDTH})", "right"
    else:
        x, align = f"min({rule} + 4, width - {size})", "left"
    return text_layer([{"text": text}], x=expr(x), y=top + _LINE / 2, align=align, fontSize=11)
