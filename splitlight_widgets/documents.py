"""What the stored JSON formats have in common."""

import json
import math
from pathlib import Path
from typing import Any

from .errors import DataError


def storable(document: dict[str, Any]) -> dict[str, Any]:
    """With NumPy's numbers as Python's, and NaN, which JSON lacks, as ``None``."""
    text = json.dumps(document, default=lambda number: number.item())
    return dict(json.loads(text, parse_constant=lambda _: None))


def restored(value: Any) -> Any:
    return math.nan if value is None else value


def unknown_version(path: Path, found: object, known: int) -> DataError:
    return DataError(
        f"{path} has format version {found!r}, and this release reads up to {known}. "
        "Upgrade splitlight_widgets."
    )
