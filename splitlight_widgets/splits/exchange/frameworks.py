"""This module converts splits to and from other frameworks' objects.

None of those frameworks is a dependency.
"""

import warnings
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import among
from ...errors import DataError
from ...log.ticks import to_datetimes
from ...reading.read import LogLike
from ...units import counted
from ..assignment import Assignment, Stage

_SECOND = pd.Timedelta("1s")


def warn_of_unplaced_inputs(assignment: Assignment, stage: Stage, written: Sequence[str]) -> None:
    """Warn if some of the stage's input is in none of the ``written`` subsets.

    Most frameworks have no input part, and predict from the parts that they were given.
    """
    log = assignment.log
    given = np.any([assignment.rows(subset) for subset in written], axis=0)
    identities = log._events.identities
    unplaced = ~among(identities[assignment.rows(f"{stage}_input")], identities[given])
    if count := int(unplaced.sum()):
        warnings.warn(
            f"This framework has no place for {counted(count, 'row')} of the {stage} input, which "
            f"are not in {' or '.join(written)}. A model there predicts from a shorter history.",
            stacklevel=2,
        )


def _pair(assignment: Assignment, stage: Stage) -> list[pd.DataFrame]:
    """Return train and the stage's targets as frames.

    Their times are in UTC but without a zone, as all the frameworks expect.
    """
    warn_of_unplaced_inputs(assignment, stage, ("train",))
    subsets = ("train", f"{stage}_target")
    logs = (assignment.log._select(assignment.rows(subset)) for subset in subsets)
    # The frameworks order by time, so an untimed log's positions are given as times.
    return [
        log.to_pandas().assign(
            timestamp=to_datetimes(log._events.time, log._ticks_per_second).tz_localize(None)
        )
        for log in logs
    ]


def _module(name: str) -> Any:
    """Import an optional framework, or raise a ``DataError`` that says how to install it."""
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        package = name.partition(".")[0]
        raise DataError(f"This needs {package}. Install it with: pip install {package}") from error


def _to_replay(assignment: Assignment, stage: Stage) -> Any:
    return tuple(
        frame.rename(columns={"user_id": "query_id"}) for frame in _pair(assignment, stage)
    )


def _to_recommenders(assignment: Assignment, stage: Stage) -> Any:
    """Return train and the targets as frames for the Recommenders library.

    Its SAR model needs a rating and subtracts times as numbers, so ratings default to 1 and times
    are in seconds.
    """
    frames = _pair(assignment, stage)
    for frame in frames:
        since = frame["timestamp"] - pd.Timestamp(0)
        is_whole = assignment.log._ticks_per_second == 1
        frame["timestamp"] = since // _SECOND if is_whole else since / _SECOND
        frame["rating"] = frame.get("rating", 1.0)
    return [frame.rename(columns={"user_id": "userID", "item_id": "itemID"}) for frame in frames]


def _to_rectools(assignment: Assignment, stage: Stage) -> Any:
    """Return a RecTools dataset, and the positions of the train and target rows in it."""
    construct = _module("rectools.dataset").Dataset.construct
    train, test = _pair(assignment, stage)
    rows = pd.concat([train, test], ignore_index=True)
    weight = rows.get("rating", 1.0)
    rows = rows[["user_id", "item_id"]].assign(weight=weight, datetime=rows["timestamp"])
    return construct(rows), np.arange(len(train)), np.arange(len(train), len(rows))


def to_lenskit(assignment: Assignment, stage: Stage) -> Any:
    """Return train and the stage's targets as a LensKit ``TTSplit``."""
    data, splitting = _module("lenskit.data"), _module("lenskit.splitting")
    train, test = (
        frame.filter(["user_id", "item_id", "rating", "timestamp"])
        for frame in _pair(assignment, stage)
    )
    builder = data.DatasetBuilder()
    repeats = bool(train.duplicated(["user_id", "item_id"]).any())
    options = {"missing": "insert", "allow_repeats": repeats, "default": True}
    builder.add_interactions("rating", train, entities=["user", "item"], **options)
    return splitting.TTSplit(builder.build(), data.ItemListCollection.from_df(test, data.UserIDKey))


EXPORTERS: dict[str, Callable[[Assignment, Stage], Any]] = {
    "replay": _to_replay,
    "recommenders": _to_recommenders,
    "rectools": _to_rectools,
    "lenskit": to_lenskit,
}


def parts_of(source: Any) -> dict[str, LogLike]:
    """Return the parts, by subset, of a split that is given as another framework's objects.

    That can be a LensKit split, a RecTools fold with its dataset, or two or three frames.
    """
    if hasattr(source, "test_df"):
        train = source.train.interaction_table(format="pandas", original_ids=True)
        return {"train": train, "test_target": source.test_df}
    if isinstance(source, list | tuple) and source and hasattr(source[0], "get_raw_interactions"):
        rows = source[0].get_raw_interactions()
        return {"train": rows.iloc[source[1]], "test_target": rows.iloc[source[2]]}
    if isinstance(source, list | tuple) and len(source) in (2, 3):
        if isinstance(source[0], np.ndarray):
            raise DataError("Row positions need their dataset: read_split((dataset, *fold)).")
        names = ("train", "validation_target")[: len(source) - 1]
        return dict(zip((*names, "test_target"), source, strict=True))
    raise DataError(
        f"A {type(source).__name__} is not a split. Pass a folder, (train, test), "
        "(train, validation, test), a LensKit TTSplit, or RecTools' (dataset, train, test)."
    )
