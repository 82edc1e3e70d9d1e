"""Reading each part of a split. Whether their times are a clock is judged of all together."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from ...errors import DataError
from ...log.interactions import Interactions
from ...reading.formats.delimited import lists_sequences
from ...reading.formats.parts import TEXT_ENDING
from ...reading.list_columns import BASKET_NUMBER, IS_TARGET
from ...reading.read import LogLike, read_unjudged, with_hint_at_read
from ...reading.request import NoRowsError
from ...shards.memory import InMemory
from ...shards.spark import is_spark_frame
from ..assignment import SUBSETS


def read_parts(
    parts: Mapping[str, LogLike], options: Mapping[str, Any] | None
) -> dict[str, Interactions]:
    """Those with rows, in the order of ``SUBSETS``: there an input precedes its target in a tie."""
    if options and "memory_budget" in options:
        raise DataError(
            "A split given as parts is read into memory, so it takes no memory_budget=. Read the "
            "whole log with one, and split that."
        )
    # Where each user has as many targets, their lines alone would pass for a table.
    as_sequences = not (options or {}).keys() & {"layout", "user", "item"} and _lists_sequences(
        parts["train"], (options or {}).get("encoding")
    )
    logs: dict[str, Interactions] = {}
    baskets = 0
    for name in filter(parts.__contains__, SUBSETS):
        shape = {"layout": "sequences"} if as_sequences and _is_text(parts[name]) else {}
        if (log := _read_part(name, parts[name], options, shape)) is None:
            continue
        if log.roles.get("basket") == BASKET_NUMBER and isinstance(parts[name], str | os.PathLike):
            log, baskets = _with_baskets_after(log, baskets), baskets + len(log)
        logs |= _input_and_target(name, log, parts)
    _require_alike(logs)
    return {name: logs[name] for name in SUBSETS if name in logs}


def _is_text(part: LogLike) -> bool:
    return isinstance(part, str | os.PathLike) and bool(TEXT_ENDING.search(os.fspath(part)))


def _lists_sequences(part: LogLike, encoding: str | None) -> bool:
    with suppress(OSError, DataError):  # reading it says what is wrong
        return _is_text(part) and lists_sequences(Path(cast(str, part)).expanduser(), encoding)
    return False


def _read_part(
    name: str, part: LogLike, options: Mapping[str, Any] | None, shape: Mapping[str, Any]
) -> Interactions | None:
    """Parts are joined in memory, so a Spark table is brought here."""
    if is_spark_frame(part):
        part = cast(Any, part).toArrow()
    try:
        return read_unjudged(part, {**shape, **(options or {})})[0]
    except DataError as error:
        if isinstance(error, NoRowsError) and name not in ("train", "test_target"):
            return None
        message = with_hint_at_read(str(error)) if options is None else str(error)
        raise DataError(f"{name}: {message}") from None


def _with_baskets_after(log: Interactions, earlier: int) -> Interactions:
    """Each file numbers its baskets from 1."""
    extras = log.events.extras
    events = replace(
        log.events, extras=extras.assign(**{BASKET_NUMBER: extras[BASKET_NUMBER] + earlier})
    )
    return replace(log, shards=InMemory.of(events.shards()))


def _input_and_target(
    name: str, log: Interactions, parts: Mapping[str, LogLike]
) -> dict[str, Interactions]:
    """Rows that list the history before their item hold a stage's input too."""
    if IS_TARGET not in log.extras:
        return {name: log}
    is_target, events = log.events.column(IS_TARGET).to_numpy(bool), log.events
    plain = replace(events, extras=events.extras.drop(columns=IS_TARGET))
    log = replace(log, shards=InMemory.of(plain.shards()), extras=tuple(plain.extras.columns))
    if name == "train":
        is_only_file = log.steps[0].step.arguments["source"] == str(parts["test_target"])
        return {name: log.select(~is_target) if is_only_file else log}
    if not name.endswith("target") or (given := name.replace("target", "input")) in parts:
        return {name: log}
    return {given: replace(log.select(~is_target), steps=()), name: log.select(is_target)}


def _require_alike(logs: Mapping[str, Interactions]) -> None:
    by_clock = {log.timed: name for name, log in reversed(list(logs.items()))}
    if len(by_clock) > 1:
        raise DataError(
            f"{by_clock[False]}: No time column was found, though {by_clock[True]} has one. Name "
            "it with time=, or read all parts with time=False."
        )
