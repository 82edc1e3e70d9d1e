"""A split's separate parts as one log with one vocabulary and one clock."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np
import pandas as pd

from ..arrays import Mask, among
from ..errors import DataError
from ..log.events import Events
from ..log.ids import share_ids
from ..log.interactions import Interactions
from ..log.ledger import Applied
from ..log.recipe import IN_MEMORY, Read
from ..log.ticks import require_span
from ..reading.read import LogLike, as_log, read
from ..reading.request import NoRowsError
from ..shards.spark import is_spark_frame
from .assignment import SUBSETS, Assignment, GivenParts, shards_with_roles, to_roles

_EARLIER_PARTS = {"validation": ("train",), "test": ("train", "validation_target")}
_WHOLE = 0.95


def combine(
    parts: Mapping[str, LogLike], histories: bool | None, options: Mapping[str, Any] | None = None
) -> Assignment:
    """``options`` are keywords for reading each part; ``None`` if the caller takes none."""
    if "validation_input" in parts and "validation_target" not in parts:
        raise DataError("There is a validation input but no validation target. Give both.")
    # In this order an input precedes its target inside a tie.
    logs = {name: _read_part(name, parts[name], options) for name in SUBSETS if name in parts}
    filled = {name: log for name, log in logs.items() if log is not None}
    log = concatenate(list(filled.values()))
    subsets = part_masks(log, {name: len(filled.get(name, ())) for name in logs})
    notes = []
    for stage, earlier in _EARLIER_PARTS.items():
        given = subsets.get(f"{stage}_target")
        if given is None or f"{stage}_input" in parts:
            continue
        theirs = log.events.of_users_with(given)
        if _holds_histories(log.events, given, subsets["train"] & theirs, histories):
            last = log.events.last_of(given)
            subsets |= {f"{stage}_input": given & ~last, f"{stage}_target": last}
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
    step = GivenParts(arguments | ({} if histories is None else {"histories": histories}))
    shards = shards_with_roles(log, to_roles(subsets))
    return Assignment(log, shards, Applied(step), notes=tuple(notes), has_copies=True)


def part_masks(log: Interactions, sizes: Mapping[str, int]) -> dict[str, Mask]:
    """The rows of each part, in a log whose source is those parts one after another."""
    part = np.repeat(np.arange(len(sizes)), list(sizes.values()))[log.events.row]
    return {name: part == number for number, name in enumerate(sizes)}


def _holds_histories(events: Events, given: Mask, their_train: Mask, said: bool | None) -> bool:
    if said is not None:
        return said
    identities = events.identities
    copied = among(identities[their_train], identities[given])
    return bool(len(copied) and copied.mean() >= _WHOLE)


def _read_part(name: str, part: LogLike, options: Mapping[str, Any] | None) -> Interactions | None:
    """Parts are joined in memory, so a Spark table is brought here."""
    if options and "memory_budget" in options:
        raise DataError(
            "A split given as parts is read into memory, so it takes no memory_budget=. Read the "
            "whole log with one, and split that."
        )
    if is_spark_frame(part):
        part = cast(Any, part).toArrow()
    try:
        return as_log(part) if options is None else read(part, **options)
    except DataError as error:
        if isinstance(error, NoRowsError) and name not in ("train", "test_target"):
            return None
        raise DataError(f"{name}: {error}") from None


def concatenate(logs: Sequence[Interactions]) -> Interactions:
    parts = [log.events for log in logs]
    user_codes, user_ids = share_ids([part.user_ids for part in parts])
    item_codes, item_ids = share_ids([log.item_ids for log in logs])
    per_second = max(part.ticks_per_second for part in parts)
    seconds = [end // log.ticks_per_second for log in logs for end in log.ends or (0,)]
    require_span(min(seconds), max(seconds), per_second)
    events = Events(
        np.concatenate([codes[part.user] for codes, part in zip(user_codes, parts, strict=True)]),
        np.concatenate([codes[part.item] for codes, part in zip(item_codes, parts, strict=True)]),
        np.concatenate([part.time * (per_second // part.ticks_per_second) for part in parts]),
        np.arange(sum(map(len, parts))),
        len(item_ids),
        per_second,
        user_ids,
        pd.concat([part.extras.iloc[part.row] for part in parts], ignore_index=True),
    )
    step = _reading([log.steps[-1] for log in logs if isinstance(log.steps[-1].step, Read)])
    return Interactions.of("the given parts", events[events.history_order()], item_ids, (step,))


def _reading(steps: Sequence[Applied]) -> Applied:
    """One step for all the rows that reading the parts left out."""
    unread = [step.rows for step in steps if isinstance(step.rows, pd.DataFrame)]
    counts = sum((Counter(step.dropped) for step in steps), Counter[str]())
    return Applied(Read({"source": IN_MEMORY}), counts, pd.concat(unread) if unread else None)
