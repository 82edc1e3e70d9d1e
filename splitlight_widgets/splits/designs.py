"""This module builds splits of one log from the plain descriptions that a designer edits."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from functools import reduce
from typing import Any, TypeVar

from ..errors import DataError, quoted, require_choice
from ..log.event_types import TypeCounts
from ..log.interactions import Interactions
from ..log.recipe import Step
from ..preprocessing.preprocess import Preprocess
from .split import Split
from .splitters.at_random import RandomSplit
from .splitters.global_time import GlobalTimeSplit
from .splitters.holdouts import UNITS
from .splitters.per_user import LeaveOneOut
from .splitters.registry import SPLITTERS

# A design holds a "name", a "splitter", that splitter's keywords, and any steps to "preprocess"
# with.
Design = dict[str, Any]

AnyStep = TypeVar("AnyStep", bound=Step)

_MOST_TYPES = 8


def first_designs(log: Interactions) -> list[Design]:
    """Return the starting designs: leave-one-out, and global time or, if untimed, random."""
    second = GlobalTimeSplit if log.timed else RandomSplit
    return [{"name": each.label, "splitter": each.function} for each in (LeaveOneOut, second)]


def build(
    log: Interactions, designs: Sequence[Design], earlier: Mapping[str, Split]
) -> dict[str, Split]:
    """Make the split of each design, and return the splits by name.

    A split in ``earlier`` that a design describes is reused rather than made again.
    """
    known = {(split.log, split._assignment.splitter.call()): split for split in earlier.values()}
    logs = {repr(_steps(split, log)): split.log for split in earlier.values()} | {"[]": log}
    splits = {}
    for design in designs:
        options = dict(design)
        name, function = str(options.pop("name", "")).strip(), options.pop("splitter", None)
        if not name or name in splits:
            raise DataError("Each split needs a name of its own.")
        steps = [_checked(Preprocess, each).arguments for each in options.pop("preprocess", [])]
        if repr(steps) not in logs:
            logs[repr(steps)] = reduce(
                lambda so_far, step: Preprocess.of(step).apply(so_far), steps, log
            )
        require_choice("splitter", function, SPLITTERS)
        splitter, own = _checked(SPLITTERS[function], options), logs[repr(steps)]
        splits[name] = known.get((own, splitter.call())) or splitter.apply(own)
    return splits


def _checked(kind: type[AnyStep], options: Mapping[str, Any]) -> AnyStep:
    """Build a step from its options, and raise a ``DataError`` for any that it does not take."""
    keywords = [field.name for field in fields(kind)]
    if unknown := options.keys() - set(keywords):
        raise DataError(f"{kind.function} takes {quoted(keywords)}, not {quoted(sorted(unknown))}.")
    return kind.of(options)


def _steps(split: Split, log: Interactions) -> list[dict[str, Any]]:
    """Return the arguments of each preprocessing step between ``log`` and the split."""
    return [applied.step.arguments for applied in split.log._steps[len(log._steps) :]]


def describe(name: str, split: Split, log: Interactions) -> Design:
    """Return the design from which ``build`` makes this split of ``log``."""
    splitter, steps = split._assignment.splitter, _steps(split, log)
    design = {"name": name, "splitter": splitter.function, **splitter.arguments}
    return design | {"preprocess": steps} if steps else design


def controls(log: Interactions) -> dict[str, Any]:
    """Return the label, defaults and labelled options of each splitter that suits the log."""
    units = [unit for unit in UNITS if unit == "event" or unit in log._roles]
    types = []
    if "event" in log._roles:
        types = list(log._shards.reduce(TypeCounts.of, log._roles["event"]).counts)[:_MOST_TYPES]
    offered: dict[str, tuple[str | None, Sequence[str]]] = {
        "hold_out": ("event", units),
        "target_events": (None, types),
    }
    found = {}
    for function, splitter in SPLITTERS.items():
        defaults = splitter().arguments
        options = {name: asdict(each) for name, each in splitter.options().items() if each.label}
        for name, (default, choices) in offered.items():
            if name in options and len(choices) > 1:
                defaults[name], options[name]["choices"] = default, choices
        if log.timed or splitter is not GlobalTimeSplit:
            found[function] = {"label": splitter.label, "defaults": defaults, "options": options}
    return found
