"""This module reads a user's own limits from a mapping or a file."""

import json
import math
import os
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any

from ..errors import DataError, require_choice, suggestion
from ..files import PathLike
from .all_questions import METRICS
from .metric import Limits, Metric

Override = Mapping[str, float | str | None] | Sequence[float | None] | None
Thresholds = Mapping[str, Override] | PathLike


def resolve_limits(thresholds: Thresholds | None) -> dict[str, Limits | None]:
    """Return the limits of every metric, with the user's thresholds in place of the defaults.

    The metrics of logs and of splits are all included, so that one file serves both.
    """
    if isinstance(thresholds, str | os.PathLike):
        thresholds = _load(Path(thresholds).expanduser())
    if not isinstance(thresholds, Mapping | None):
        raise DataError("thresholds= takes a mapping from metric names, or a TOML or JSON file.")
    limits = {name: metric.limits for name, metric in METRICS.items()}
    for name, override in (thresholds or {}).items():
        if name not in METRICS:
            raise DataError(f"thresholds= names {name!r}, not a metric.{suggestion(name, METRICS)}")
        limits[name] = _overridden(METRICS[name], override)
    return limits


def _load(path: Path) -> Any:
    try:
        text = path.read_text(encoding="utf-8-sig")
        return json.loads(text) if path.suffix.lower() == ".json" else tomllib.loads(text)
    except (OSError, ValueError) as error:
        raise DataError(f"thresholds= cannot read {path} as TOML or JSON: {error}") from error


def _overridden(metric: Metric[Any], override: Any) -> Limits | None:
    """Validate a user's override and return the metric's new limits, or ``None`` for no grade."""
    if override is None or override is False:
        return None
    where = f"thresholds[{metric.name!r}]"
    if isinstance(override, list | tuple) and len(override) == 2:
        override = dict(zip(("attention", "warning"), override, strict=True))
    if not isinstance(override, Mapping) or override.keys() - {"attention", "warning", "bad"}:
        raise DataError(
            f"{where} must be a pair (attention, warning), a mapping with those keys, or None."
        )
    changes: dict[str, Any] = {
        key: None if value is False else value for key, value in override.items()
    }
    limits = replace(metric.limits or Limits(None, None), **changes)
    require_choice(f"{where}['bad']", limits.bad, ("over", "under"))
    given = [limit for limit in (limits.attention, limits.warning) if limit is not None]
    for limit in given:
        if not isinstance(limit, Real) or math.isnan(limit):
            raise DataError(f"{where} holds {limit!r}, which is not a number.")
        if metric.unit == "share" and not 0 <= limit <= 1:
            raise DataError(f"{where} is a share from 0 to 1: write 0.05 for 5%, not {limit!r}.")
    if len(changes.keys() - {"bad"}) == 2 and given != sorted(given, reverse=limits.bad == "under"):
        raise DataError(f"{where}: the warning limit must lie {limits.bad} the attention limit.")
    if given and "warning" not in changes and limits.grade(given[0]) == "warning":
        # The default warning limit would overrule the user's attention limit.
        limits = replace(limits, warning=None)
    return limits if given else None
