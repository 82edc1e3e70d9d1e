"""This module reads each part of a split.

Whether their times are a real clock is judged later, for all the parts together.
"""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from ...errors import DataError
from ...log.events import Events
from ...log.interactions import Interactions
from ...log.ledger import Applied
from ...reading.columns import plain_name
from ...reading.formats.delimited import lists_sequences
from ...reading.formats.parts import TEXT_ENDING
from ...reading.lists.histories import IS_TARGET, LISTED_ROW, ROW_USER, SPAN_COLUMNS
from ...reading.lists.item_columns import HISTORIES, ITEM_LISTS
from ...reading.lists.shapes import BASKET_NUMBER
from ...reading.read import LogLike, read_unjudged, with_hint_at_read
from ...reading.request import NoRowsError
from ...reading.untimed import without_clock
from ...shards.memory import InMemory
from ...shards.spark import is_spark_frame
from ..assignment import SUBSETS, subset_label
from .labels import Label, without_negatives

# A part's note is passed on to the split only if it has one of these phrases.
_WORTH_REPEATING = ("padding", "does not continue", "name no user")


@dataclass
class Parts:
    """This holds the parts that have rows, and what reading took out of them.

    ``logs`` is in the order of ``SUBSETS``.
    """

    logs: dict[str, Interactions] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    dropped: list[Applied] = field(default_factory=list)
    negatives: list[pd.DataFrame] = field(default_factory=list)


def read_parts(
    parts: Mapping[str, LogLike], label: Label, options: Mapping[str, Any] | None
) -> Parts:
    """Read each part, take out its negatives, and separate any listed histories from targets."""
    if options and "memory_budget" in options:
        raise DataError(
            "A split given as parts is read into memory, so it takes no memory_budget=. Read the "
            "whole log with one, and split that."
        )
    # Train decides whether the files list sequences. If every user has the same number of targets,
    # a target file alone would pass for a table.
    as_sequences = not (options or {}).keys() & {"layout", "user", "item"} and _lists_sequences(
        parts["train"], (options or {}).get("encoding")
    )
    found, baskets, has_label = Parts(), 0, False
    for name in filter(parts.__contains__, SUBSETS):
        shape: dict[str, Any] = {} if isinstance(parts[name], Interactions) else {"history": True}
        if as_sequences and _is_text(parts[name]):
            shape["layout"] = "sequences"
        if (log := _read_part(name, parts[name], options, shape)) is None:
            continue
        if log._roles.get("basket") == BASKET_NUMBER and isinstance(parts[name], str | os.PathLike):
            log, baskets = _with_baskets_after(log, baskets), baskets + len(log)
        if name.endswith("target") and name.replace("target", "input") not in parts:
            log = _by_its_histories(log, found.logs, (options or {}).get("history"))
        notes = [note for note in log.notes if any(word in note for word in _WORTH_REPEATING)]
        if notes and not (name == "train" and _is_same(parts[name], parts["test_target"])):
            found.notes.append(f"{subset_label(name).capitalize()}: {' '.join(notes)}")
        has_label = has_label or label in log._extras
        if labelled := without_negatives(name, log, label):
            log = labelled.log
            found.notes.append(labelled.note)
            found.dropped.append(labelled.dropped)
            if name.endswith("target"):
                found.negatives.append(labelled.negatives.assign(stage=name.partition("_")[0]))
        found.logs |= _input_and_target(name, log, parts)
    if label and not has_label:
        raise DataError(f"label={label!r} is not a column of any part. Name the one with 0 and 1.")
    found.logs = {name: found.logs[name] for name in SUBSETS if name in found.logs}
    return _with_one_clock(found)


def _is_text(part: LogLike) -> bool:
    return isinstance(part, str | os.PathLike) and bool(TEXT_ENDING.search(os.fspath(part)))


def _lists_sequences(part: LogLike, encoding: str | None) -> bool:
    """Tell whether the part is a text file with a user's sequence on each line."""
    with suppress(OSError, DataError):  # Reading the part later reports what is wrong with it.
        return _is_text(part) and lists_sequences(Path(cast(str, part)).expanduser(), encoding)
    return False


def _read_part(
    name: str, part: LogLike, options: Mapping[str, Any] | None, shape: Mapping[str, Any]
) -> Interactions | None:
    """Read one part, or return ``None`` if it is an optional part without rows.

    Parts are joined in memory, so a Spark table is collected first.
    """
    if is_spark_frame(part):
        part = cast(Any, part).toArrow()
    try:
        return read_unjudged(part, {**shape, **(options or {})})[0]
    except DataError as error:
        if isinstance(error, NoRowsError) and name not in ("train", "test_target"):
            return None
        message = with_hint_at_read(str(error)) if options is None else str(error)
        raise DataError(f"{name}: {message}") from None


def _with_events(log: Interactions, events: Events) -> Interactions:
    return replace(log, _shards=InMemory.of(events.shards()), _extras=tuple(events.extras.columns))


def _with_baskets_after(log: Interactions, earlier: int) -> Interactions:
    """Add ``earlier`` to the basket numbers, since each file numbers its baskets from 1."""
    extras = log._events.extras
    extras = extras.assign(**{BASKET_NUMBER: extras[BASKET_NUMBER] + earlier})
    return _with_events(log, replace(log._events, extras=extras))


def _by_its_histories(
    log: Interactions, earlier: Mapping[str, Interactions], history: Any
) -> Interactions:
    """Read timed targets by the histories beside them, although those have no times.

    The clock is kept if the histories say nothing new: each is its user's earlier parts.
    """
    names = list(map(plain_name, log._extras))
    is_named = any(pattern.fullmatch(n) for n in names for pattern in (HISTORIES, ITEM_LISTS))
    if not log.timed or history is False or not (history or is_named):
        return log
    rows = log.to_pandas().iloc[np.argsort(log._events.row)]
    rows = rows.rename(columns={"timestamp": "target_timestamp"})
    options = {"user": "user_id", "item": "item_id", "time": False, "history": history or True}
    listed = read_unjudged(rows, options)[0]
    if IS_TARGET not in listed._extras:
        return log

    def items_by_user(*logs: Interactions) -> dict[Any, list[str]]:
        events = pd.concat([each.to_pandas()[["user_id", "item_id"]].astype(str) for each in logs])
        return events.groupby("user_id")["item_id"].agg(list).to_dict()

    if len(log) == log._user_count:
        known = items_by_user(*(part for name, part in earlier.items() if "input" not in name))
        histories = items_by_user(listed).items()
        if all(items[:-1] == known.get(user, []) for user, items in histories):
            return log
    return replace(listed, _steps=log._steps)


def _input_and_target(
    name: str, log: Interactions, parts: Mapping[str, LogLike]
) -> dict[str, Interactions]:
    """Return the subsets that one part provides, by name.

    Rows that list the history before their item hold a stage's input as well as its targets.
    """
    if IS_TARGET not in log._extras:
        return {name: log}
    events, is_target = log._events, log._events.column(IS_TARGET).to_numpy(bool)
    given = name.replace("target", "input")
    is_stage = name.endswith("target") and given not in parts
    is_only_file = _is_same(parts["train"], parts["test_target"])
    unused = [IS_TARGET] if is_stage else [IS_TARGET, LISTED_ROW, *SPAN_COLUMNS]
    if np.count_nonzero(is_target) == log._user_count:
        unused += SPAN_COLUMNS  # With one query a user, the input is all of that user's history.
    events = replace(events, extras=events.extras.drop(columns=unused, errors="ignore"))
    has_row_users = events.user_ids.astype(str).str.startswith(ROW_USER).all()
    if has_row_users and not is_only_file:
        events = replace(events, user_ids=f"{name.partition('_')[0]} " + events.user_ids)
    log = _with_events(log, events)
    if is_stage:
        return {given: replace(log._select(~is_target), _steps=()), name: log._select(is_target)}
    if name.endswith("target"):
        return {name: log._select(is_target)}
    if name == "train" and is_only_file:
        if has_row_users:
            _require_separate_rows(events)
        return {name: log._select(events.running_count(is_target) == 0)}
    return {name: log}


def _is_same(one: LogLike, other: LogLike) -> bool:
    if isinstance(one, str | os.PathLike) and isinstance(other, str | os.PathLike):
        return Path(one) == Path(other)
    return one is other


def _require_separate_rows(events: Events) -> None:
    """Raise a ``DataError`` if over 5% of the rows, target included, are another row's history.

    Histories can stand in for train only if they do not hold other rows' answers.
    """
    rows = [tuple(items) for items in np.split(events.item, events.starts[1:])]
    histories = {items[:-1] for items in rows if len(items) > 2}
    if sum(items in histories for items in rows) > 0.05 * len(rows):
        raise DataError(
            "The rows name no user and continue one another, so their histories hold each other's "
            "targets and cannot stand in for train. Pass sl.Split(train=..., test_target=...)."
        )


def _with_one_clock(found: Parts) -> Parts:
    """Make all parts untimed if some list histories without times.

    Any other mix of timed and untimed parts raises a ``DataError``.
    """
    by_clock = {log.timed: name for name, log in reversed(list(found.logs.items()))}
    if len(by_clock) < 2:
        return found
    if not any(LISTED_ROW in log._extras and not log.timed for log in found.logs.values()):
        raise DataError(
            f"{by_clock[False]}: No time column was found, though {by_clock[True]} has one. Name "
            "it with time=, or read all parts with time=False."
        )
    logs = {name: without_clock(log) if log.timed else log for name, log in found.logs.items()}
    note = "The listed histories have no times, so the other parts' times only order their events."
    return replace(found, logs=logs, notes=[*found.notes, note])
