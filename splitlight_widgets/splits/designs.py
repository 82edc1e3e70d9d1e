"""Splits of one log that are described rather than called for, as a designer's controls do."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from typing import Any

from ..errors import DataError, quoted, require_choice
from ..log.interactions import Interactions
from .split import Split
from .splitters.registry import SPLITTERS

Design = dict[str, Any]  # a name, a splitter, and its keywords

FIRST_DESIGNS = [
    {"name": "leave-one-out", "splitter": "leave_one_out"},
    {"name": "global time", "splitter": "global_time_split"},
]


def build(
    log: Interactions, designs: Sequence[Design], earlier: Mapping[str, Split]
) -> dict[str, Split]:
    """The splits by name. One of ``earlier`` that a design describes is not made again."""
    known = {split.assignment.splitter.call(): split for split in earlier.values()}
    splits = {}
    for design in designs:
        options = dict(design)
        name, function = str(options.pop("name", "")).strip(), options.pop("splitter", None)
        if not name or name in splits:
            raise DataError("Each split needs a name of its own.")
        require_choice("splitter", function, SPLITTERS)
        keywords = [field.name for field in fields(SPLITTERS[function])]
        if unknown := options.keys() - set(keywords):
            raise DataError(f"{function} takes {quoted(keywords)}, not {quoted(sorted(unknown))}.")
        splitter = SPLITTERS[function].of(options)
        splits[name] = known.get(splitter.call()) or splitter.apply(log)
    return splits


def describe(name: str, split: Split) -> Design:
    splitter = split.assignment.splitter
    return {"name": name, "splitter": splitter.function, **splitter.arguments}


def controls() -> dict[str, Any]:
    """By splitter: its label, the arguments that it starts with, and its options with a label."""
    return {
        function: {
            "label": splitter.label,
            "defaults": splitter().arguments,
            "options": {n: asdict(o) for n, o in splitter.options().items() if o.label},
        }
        for function, splitter in SPLITTERS.items()
    }
