"""This module combines a split's separate parts into one log with one vocabulary and one clock."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Mask
from ...errors import DataError
from ...log.event_types import written
from ...log.events import Events
from ...log.ids import share_ids
from ...log.interactions import Interactions
from ...log.ledger import Applied
from ...log.recipe import IN_MEMORY, Read
from ...log.ticks import require_span
from ...reading.read import LogLike
from ...reading.untimed import with_clock_judged
from ...shards.summaries import Span
from ..assignment import SUBSETS, Assignment, GivenParts, shards_with_roles, to_roles
from .aligning import copied_train, with_positions
from .candidates import candidates_of
from .labels import Label
from .reading_parts import read_parts

_EARLIER_PARTS = {"validation": ("train",), "test": ("train", "validation_target")}


def combine(
    parts: Mapping[str, LogLike],
    histories: bool | None,
    label: Label = None,
    options: Mapping[str, Any] | None = None,
) -> Assignment:
    """Read the parts into one split, and derive the input of each stage that was given none.

    ``options`` are keywords for reading each part, or ``None`` if the caller accepts none.
    """
    if "validation_input" in parts and "validation_target" not in parts:
        raise DataError("There is a validation input but no validation target. Give both.")
    read = read_parts(parts, label, options)
    logs = read.logs
    sizes = {name: len(logs.get(name, ())) for name in SUBSETS if name in parts or name in logs}
    is_vouched = bool((options or {}).keys() & {"unit", "time_format"})
    log = _on_one_axis(concatenate(list(logs.values())), sizes, histories, is_vouched)
    notes = [*read.notes, *log.notes]
    log = replace(log, notes=(), _steps=(_reading([*log._steps, *read.dropped]),))
    subsets, repeated = part_masks(log, sizes), dict[str, int]()
    # Where test holds whole histories, so does a validation of users who were moved out of train.
    test = subsets["test_target"]
    their_train = subsets["train"] & log._events.of_users_with(test)
    is_test_whole = "test_input" not in subsets and copied_train(
        log._events.identities, test, their_train
    )
    for stage, earlier in _EARLIER_PARTS.items():
        given = subsets.get(f"{stage}_target")
        if given is None or f"{stage}_input" in subsets:
            continue
        theirs = log._events.of_users_with(given)
        copied = copied_train(log._events.identities, given, subsets["train"] & theirs)
        were_moved = is_test_whole and not (subsets["train"] & theirs).any()
        if histories or (histories is None and (copied or were_moved)):
            last = log._events.last_of(given)
            subsets |= {f"{stage}_input": given & ~last, f"{stage}_target": last}
            repeated |= {} if histories else {stage: copied}
            notes.append(
                f"The {stage} part holds whole histories: each one's last event is the target."
            )
        else:
            known = np.any([subsets[name] for name in earlier if name in subsets], axis=0)
            subsets[f"{stage}_input"] = known & theirs
            notes.append(f"No {stage} input was given: it is the user's rows in the earlier parts.")
    arguments: dict[str, Any] = {
        name: os.fspath(part) if isinstance(part, str | os.PathLike) else IN_MEMORY
        for name, part in parts.items()
    }
    chosen = {"histories": histories, "label": label}
    step = GivenParts(arguments | {k: value for k, value in chosen.items() if value is not None})
    log = replace(log, name=_name_of(list(arguments.values())))
    shards = shards_with_roles(log, to_roles(subsets))
    found = Assignment(log, shards, Applied(step), notes=tuple(notes), has_copies=True)
    part_rows = np.concatenate([part._events.row for part in logs.values()])
    candidates = candidates_of(found, read.negatives)
    return replace(found, repeated_train=repeated, candidates=candidates, part_rows=part_rows)


def _on_one_axis(
    log: Interactions, sizes: Mapping[str, int], histories: bool | None, is_vouched: bool
) -> Interactions:
    """Return the log with times or positions that are comparable across its parts.

    Times and given positions already are. The order of rows holds only inside each part, so such
    parts are aligned. ``is_vouched`` means that the user gave a unit or format, so the times are
    trusted to be a clock.
    """
    if log.timed:
        first, last = log._ends or (0, 0)
        seconds = Span(first // log._ticks_per_second, last // log._ticks_per_second)
        log = log if is_vouched else with_clock_judged(log, seconds)
        if log.timed or first < last:
            return log
    return with_positions(log, part_masks(log, sizes), histories)


def _name_of(sources: Sequence[str]) -> str:
    """Return the folder's name if all parts are files in one folder, or else a generic name."""
    folders = {Path(source).expanduser().resolve().parent.name for source in sources}
    is_one = len(folders) == 1 and IN_MEMORY not in sources
    return (folders.pop() if is_one else "") or "the given parts"


def part_masks(log: Interactions, sizes: Mapping[str, int]) -> dict[str, Mask]:
    """Mark the rows of each part, in a log whose source is those parts one after another."""
    part = np.repeat(np.arange(len(sizes)), list(sizes.values()))[log._events.row]
    return {name: part == number for number, name in enumerate(sizes)}


def concatenate(logs: Sequence[Interactions]) -> Interactions:
    """Join logs into one, with shared user and item codes and the finest of their ticks."""
    parts = [log._events for log in logs]
    user_codes, user_ids = share_ids([part.user_ids for part in parts])
    item_codes, item_ids = share_ids([log._item_ids for log in logs])
    roles = {role: column for log in reversed(logs) for role, column in log._roles.items()}
    per_second = max(part.ticks_per_second for part in parts)
    seconds = [end // log._ticks_per_second for log in logs for end in log._ends or (0,)]
    require_span(min(seconds), max(seconds), per_second)
    events = Events(
        np.concatenate([codes[part.user] for codes, part in zip(user_codes, parts, strict=True)]),
        np.concatenate([codes[part.item] for codes, part in zip(item_codes, parts, strict=True)]),
        np.concatenate([part.time * (per_second // part.ticks_per_second) for part in parts]),
        np.arange(sum(map(len, parts))),
        len(item_ids),
        per_second,
        user_ids,
        _joined_extras([part.extras.iloc[part.row] for part in parts], roles),
        timed=all(log.timed for log in logs),
    )
    step = _reading(
        [last for log in logs for last in log._steps[-1:] if isinstance(last.step, Read)]
    )
    joined = Interactions._of("the given parts", events[events.history_order()], item_ids, (step,))
    return replace(joined, _roles=roles)


def _joined_extras(tables: Sequence[pd.DataFrame], roles: Mapping[str, str]) -> pd.DataFrame:
    """Concatenate the parts' other columns, writing a role's column as text if its types differ.

    A basket may be the number 7 in one part, and the text "7" in one that also has "C7".
    """
    joined = pd.concat(tables, ignore_index=True)
    for column in roles.values():
        if len({table[column].dtype.kind for table in tables if column in table}) > 1:
            values = pd.concat([t.reindex(columns=[column]).astype(object) for t in tables])[column]
            joined[column] = values.map(written, na_action="ignore").to_numpy()
    return joined


def _reading(steps: Sequence[Applied]) -> Applied:
    """Return one step that records all the rows that reading the parts left out."""
    unread = [step.rows for step in steps if isinstance(step.rows, pd.DataFrame)]
    counts = sum((Counter(step.dropped) for step in steps), Counter[str]())
    return Applied(Read({"source": IN_MEMORY}), counts, pd.concat(unread) if unread else None)
