"""This module holds what the stored JSON formats have in common."""

import json
import math
from pathlib import Path
from typing import Any

from .errors import DataError

REPORT_FORMAT = "splitlight_widgets.report"
# A report on several logs has a version of its own, because an older release would show only the
# first of them.
REPORT_VERSIONS = OF_ONE_LOG, OF_SEVERAL = 1, 2


def storable(document: dict[str, Any]) -> dict[str, Any]:
    """Return a copy that JSON can hold, with Python's numbers in place of NumPy's.

    NaN and the infinities, which JSON lacks, become ``None``.
    """
    text = json.dumps(document, default=lambda number: number.item())
    return dict(json.loads(text, parse_constant=lambda _: None))


def restored(value: Any) -> Any:
    """Return a stored value, with ``None`` turned back into NaN."""
    return math.nan if value is None else value


def unknown_version(path: Path, found: object, known: int) -> DataError:
    """Build the error for a file whose format version this release cannot read."""
    return DataError(
        f"{path} has format version {found!r}, and this release reads up to {known}. "
        "Upgrade splitlight_widgets."
    )
