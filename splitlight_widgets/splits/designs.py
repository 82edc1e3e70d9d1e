"""Splits that are built by hand, from their descriptions."""

import inspect
import json
from collections.abc import Mapping, Sequence
from typing import Any

from ..errors import DataError, quoted, require_choice
from ..log.interactions import Interactions
from .split import Split
from .splitters.registry import SPLITTERS

Design = dict[str, Any]

FIRST_DESIGNS = [
    {"name": "leave-one-out", "splitter": "leave_one_out"},
    {"name": "global time", "splitter": "global_time_split"},
]


def build(
    log: Interactions, designs: Sequence[Design], earlier: Mapping[str, Split]
) -> dict[str, Split]:
    """The splits by name. One of ``earlier`` that a design describes is not made again."""
    known = {json.dumps(describe("", split), sort_keys=True): split for split in earlier.values()}
    splits = {}
    for design in designs:
        options = dict(design)
        name, splitter = str(options.pop("name", "")).strip(), options.pop("splitter", None)
        if not name or name in splits:
            raise DataError("Each split needs a name of its own.")
        require_choice("splitter", splitter, SPLITTERS)
        keywords = list(inspect.signature(SPLITTERS[splitter]).parameters)[1:]
        if unknown := options.keys() - set(keywords):
            raise DataError(f"{splitter} takes {quoted(keywords)}, not {quoted(sorted(unknown))}.")
        key = json.dumps({**design, "name": ""}, sort_keys=True, default=str)
        splits[name] = known.get(key) or SPLITTERS[splitter](log, **options)
    return splits


def describe(name: str, split: Split) -> Design:
    step = split.assignment.step
    return {"name": name, "splitter": step.function, **step.arguments}
