"""This module places the bins and ticks of charts at round values that people would choose."""

import math
from collections.abc import Sequence

import numpy as np

from ..arrays import Floats
from ..units import DAY, HOUR, MINUTE, YEAR, Unit, duration_unit, show
from .figure import Axis, Figure

_BINS = 36
_LABELLED_BINS = 10  # Up to this many bins of whole numbers are clearer with a label each.
_DURATION_TICKS = (1e-9, 1e-6, 1e-3, 1, MINUTE, HOUR, DAY, 30 * DAY, YEAR, 10 * YEAR, 100 * YEAR)
_FINER_DURATION_TICKS = (0.01, 0.1, 10, 10 * MINUTE, 6 * HOUR, 7 * DAY, 90 * DAY, 3 * YEAR)


def round_step(span: float, parts: int, unit: Unit) -> float:
    """Return the smallest round step that is at least ``span / parts``.

    A round step is 1, 2 or 5 times a power of ten, in the unit that the span would be shown in.
    """
    rough = span / parts or 1
    size = duration_unit(span)[0] if unit == "duration" else 1
    power = 10.0 ** math.floor(math.log10(rough / size))
    step = size * next(power * n for n in (1, 2, 5, 10) if power * n * size >= rough)
    return max(step, 1) if unit == "count" else step


def bin_edges(low: float, high: float, unit: Unit, log: bool) -> Floats:
    """Return the edges of bins that hold every value from ``low`` to ``high``.

    A bin excludes its end. Linear bins start at 0, and logarithmic bins start near ``low``.
    """
    if not log:
        step = round_step(high, _BINS + 14, unit)
        return step * np.arange(math.floor(high / step) + 2, dtype=np.float64)
    doublings = math.log2(high / low) + 1
    # Whole numbers fall unevenly into bins that are not much wider than 1.
    finest = 4 if unit == "duration" else 3 if low >= 16 else 2 if low >= 2 else 1
    per_doubling = max(1, min(finest, int(_BINS / doublings)))
    first, last = (math.floor(per_doubling * math.log2(end)) for end in (low, high))
    edges = 2.0 ** (np.arange(first - 1, last + 3) / per_doubling)
    if unit == "count":
        edges = np.unique(np.ceil(edges))
    return edges[
        np.searchsorted(edges, low, "right") - 1 : np.searchsorted(edges, high, "right") + 1
    ]


def ticks(axis: Axis, low: float, high: float, parts: int = 7) -> dict[float, str]:
    """Return the label of each tick between ``low`` and ``high``, by its value.

    A linear axis is divided into at most about ``parts`` steps.
    """
    if axis.ticks is not None:
        return dict(axis.ticks)
    values: Sequence[float]
    if not axis.log:
        step = round_step(high - low, parts, axis.unit)
        values = [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]
        # The whole axis uses one unit, so a tick reads "0.5 y" and not "182.62 d".
        if axis.unit == "duration":
            size, name = duration_unit(high - low)
            return {value: f"{show(value / size, 'number')} {name}" for value in values}
    elif axis.unit == "duration":
        values = _between(_DURATION_TICKS, low, high)
        if len(values) < 5:
            values = _between(sorted(_DURATION_TICKS + _FINER_DURATION_TICKS), low, high)
    else:
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        multiples = (1,) if high > 2_000 * low else (1, 2, 5)
        values = _between([n * 10.0**power for power in powers for n in multiples], low, high)
    return {value: tick_label(value, axis.unit) for value in values or (low, high)}


def tick_label(value: float, unit: Unit) -> str:
    return f"{show(100 * value, 'number')}%" if unit == "share" else show(value, unit)


def histogram_layout(chart: Figure) -> tuple[Floats, Floats, dict[float, str]]:
    """Return where each bin starts and ends, and the labels of the ticks.

    The bin of zeros is set apart, to the left of the others.
    """
    starts, ends = (chart.data[name].to_numpy(np.float64) for name in (chart.x.field, "to"))
    zero = ends == 0
    low, high = (1.0, 2.0) if zero.all() else (starts[~zero].min(), ends.max())
    labels = {high: ""} if zero.all() else ticks(chart.x, low, high)
    if chart.x.unit == "count" and not zero.any() and len(set(starts)) <= _LABELLED_BINS:
        middles = np.sqrt(starts * ends) if chart.x.log else (starts + ends) / 2
        names = (label.replace(" to ", "–") for label in chart.data["bin"])
        labels = dict(zip(middles.tolist(), names, strict=True))
    if not zero.any():
        return starts, ends, labels
    shifts = np.array([-0.085, -0.065, -0.045])
    left, middle, right = (
        low * (high / low) ** shifts if chart.x.log else low + (high - low) * shifts
    )
    labels = {float(middle): chart.data["bin"].iloc[0]} | {
        value: text if value else ">0" for value, text in labels.items()
    }
    return np.where(zero, left, starts), np.where(zero, right, ends), labels


def _between(values: Sequence[float], low: float, high: float) -> list[float]:
    return [value for value in values if low <= value <= high]
