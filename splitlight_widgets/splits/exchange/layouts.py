"""This module writes a split as the files that other frameworks read.

The original ids are kept where the framework can use them.
"""

import csv
import json
import pickle
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from ...arrays import Mask, among
from ...errors import DataError
from ...log.events import Events, stacked
from ...log.interactions import Interactions
from ...log.listing import with_item_ids
from ...shards.base import Shards
from ...units import counted
from ..assignment import SUBSETS, Assignment
from ..stage_queries import StageQueries
from .folders import ID_FILES
from .frameworks import to_lenskit, warn_of_unplaced_inputs

RECBOLE_HISTORY = 50  # This is RecBole's default MAX_ITEM_LIST_LENGTH.
_RECBOLE_FILES = {"train": "train", "validation_target": "valid", "test_target": "test"}
_RECBOLE_TYPES = {
    "user_id": "token",
    "item_id": "token",
    "rating": "float",
    "timestamp": "float",
    "item_id_list": "token_seq",
    "timestamp_list": "float_seq",
}


def _in_seconds(assignment: Assignment, rows: Mask) -> pd.DataFrame:
    """Return the marked rows with their times as seconds since 1970, written out exactly."""
    log = assignment.log._select(rows)
    ticks, per_second = log._events.time, log._events.ticks_per_second
    if per_second == 1:
        return log.to_pandas().assign(timestamp=ticks)
    digits = len(str(per_second)) - 1
    parts = ((*divmod(abs(tick), per_second), "-" if tick < 0 else "") for tick in ticks.tolist())
    text = [f"{sign}{whole}.{rest:0{digits}}" for whole, rest, sign in parts]
    return log.to_pandas().assign(timestamp=text)


def _write(table: pd.DataFrame, path: Path, **options: Any) -> None:
    table.to_csv(path, index=False, lineterminator="\n", **options)


def _parquet(assignment: Assignment, folder: Path) -> None:
    for subset in SUBSETS:
        log = assignment.subset(subset)
        _to_parquet(log, log._shards.map(Events.to_pandas), folder / f"{subset}.parquet")


def write_all_rows(assignment: Assignment, path: Path) -> None:
    """Write every row of the log to Parquet, with its roles in the last column."""
    name = "subsets"
    while name in assignment.log._extras:
        name += "_"
    frames = assignment.shards.map(
        lambda shard: _with_positions(shard.events).to_pandas(**{name: shard.roles})
    )
    _to_parquet(assignment.log, frames, path)


def _with_positions(events: Events) -> Events:
    """Mark the events as timed, so that an untimed log's positions are written as its times."""
    return replace(events, timed=True)


def _to_parquet(log: Interactions, frames: Shards[pd.DataFrame], path: Path) -> None:
    if not log._shards.in_memory and len(log):
        _stream_to_parquet(log, frames, path)
        return
    rows = with_item_ids(stacked(frames.gather()), log._item_ids)
    for name in rows.columns[3:]:
        if pd.api.types.infer_dtype(rows[name]) in ("mixed-integer", "mixed"):
            # The parts disagreed on this column's type, so its values are written as text.
            rows[name] = rows[name].map(_as_text, na_action="ignore")
    rows.to_parquet(path, index=False)


def _as_text(value: object) -> object:
    return str(value) if np.isscalar(value) else value


def _stream_to_parquet(log: Interactions, frames: Shards[pd.DataFrame], path: Path) -> None:
    """Write the frames one at a time, under a schema that fits them all."""

    def as_arrow(rows: pd.DataFrame) -> pa.Table:
        return pa.Table.from_pandas(rows, preserve_index=False)

    # A shard cannot tell the type of a column that it has no value in.
    schemas = frames.map(lambda rows: as_arrow(rows).schema).gather()
    named = as_arrow(with_item_ids(pd.DataFrame({"item_id": [0]}), log._item_ids)).schema[0]
    schema = pa.unify_schemas(schemas, promote_options="permissive").set(1, named)
    with pq.ParquetWriter(path, schema.remove_metadata()) as file:
        for rows in filter(len, frames):
            file.write_table(as_arrow(with_item_ids(rows, log._item_ids)).cast(file.schema))


def _splitlight(assignment: Assignment, folder: Path) -> None:
    numbered = _numbering(assignment, folder, least_item=0)  # Its training script adds 1 itself.
    for subset in SUBSETS:
        _write(numbered(_in_seconds(assignment, assignment.rows(subset))), folder / f"{subset}.csv")


def _numbering(
    assignment: Assignment, folder: Path, least_item: int
) -> Callable[[pd.DataFrame], pd.DataFrame]:
    """Return a function that replaces ids with the numbers that SplitLight or Time to Split needs.

    Users must be integers. Items must also have no gaps, since these tools take the largest id for
    the size of the catalogue, in their embeddings and in Time to Split's Coverage. Ids that do not
    fit become numbers from 1, in the same order, and a file in ``folder`` lists them.
    """
    events = assignment.log._events
    in_a_subset = assignment.roles != 0
    items = assignment.log._item_ids[np.unique(events.item[in_a_subset])]
    unfit = {}
    if events.user_ids.dtype.kind not in "iu":
        unfit["user_id"] = events.user_ids
    if not _is_dense(items, least_item):
        unfit["item_id"] = items
    for column, ids in unfit.items():
        listed = {column: np.arange(len(ids)) + 1, f"source_{column}": ids}
        _write(pd.DataFrame(listed), folder / ID_FILES[column])
    return lambda rows: rows.assign(
        **{column: ids.get_indexer(pd.Index(rows[column])) + 1 for column, ids in unfit.items()}
    )


def _is_dense(ids: pd.Index, least: int) -> bool:
    """Tell whether distinct ids are the consecutive integers from 1, or from ``least``."""
    if ids.dtype.kind not in "iu":
        return False
    return ids.min() in (least, 1) and bool(ids.max() - ids.min() + 1 == len(ids))


def _elliot(assignment: Assignment, folder: Path) -> None:
    """Write Elliot's TSV files, which have no header. A missing rating column is filled with 1."""
    warn_of_unplaced_inputs(assignment, "test", ("train", "validation_target"))
    for subset, name in (("train", "train"), ("validation_target", "val"), ("test_target", "test")):
        rows = _in_seconds(assignment, assignment.rows(subset))
        columns = ["user_id", "item_id", "rating", "timestamp"]
        if len(rows):
            _write(
                rows.reindex(columns=columns, fill_value=1),
                folder / f"{name}.tsv",
                sep="\t",
                header=False,
            )


def _time_to_split(assignment: Assignment, folder: Path) -> None:
    """Write Time to Split's files: train, each stage as whole histories, and any cutoffs."""
    numbered = _numbering(assignment, folder, least_item=1)  # It uses item 0 for padding.
    _write(numbered(_in_seconds(assignment, assignment.rows("train"))), folder / "train.csv")
    for stage, moment in assignment.cutoffs.items():
        name = "time_threshold.pkl" if stage == "test" else "val_time_threshold.pkl"
        (folder / name).write_bytes(pickle.dumps(moment.timestamp(), protocol=4))
    for stage in ("validation", "test"):
        targets = assignment.rows(f"{stage}_target")
        whole = assignment.rows(f"{stage}_input") | targets
        if not np.array_equal(targets, assignment.log._events.last_of(whole)):
            raise DataError(
                "In whole histories the last event is the target, and this split has other "
                "targets. Choose layout='splitlight'."
            )
        _write(numbered(_in_seconds(assignment, whole)), folder / f"{stage}.csv")


def _recbole(assignment: Assignment, folder: Path, *, sequential: bool) -> None:
    """Write RecBole's atomic files and settings. If ``sequential``, each row lists its history."""
    if not sequential:
        warn_of_unplaced_inputs(assignment, "test", ("train", "validation_target"))
    for subset, name in _RECBOLE_FILES.items():
        rows = (
            _with_histories(assignment, subset)
            if sequential
            else _in_seconds(assignment, assignment.rows(subset))
        )
        rows = rows[[column for column in _RECBOLE_TYPES if column in rows]]
        for column in ("user_id", "item_id"):
            if rows[column].astype(str).str.contains(r'[\s"]').any():
                raise DataError(
                    f"RecBole cannot hold a {column} with a space or quote. Use another layout=."
                )
        header = [f"{column}:{_RECBOLE_TYPES[column]}" for column in rows.columns]
        path = folder / f"{folder.name}.{name}.inter"
        if len(rows) or name != "valid":  # An empty file would stop RecBole's loader.
            _write(rows, path, sep="\t", header=header, quoting=csv.QUOTE_NONE)
    _recbole_settings(folder, list(rows.columns), sequential)


def _recbole_settings(folder: Path, columns: list[str], sequential: bool) -> None:
    """Write the YAML settings with which RecBole loads the files as a ready-made split."""
    settings: dict[str, Any] = {"benchmark_filename": ["train", "valid", "test"]}
    settings["load_col"] = {"inter": columns}
    if not (folder / f"{folder.name}.valid.inter").exists():
        # RecBole needs three parts. Train stands in for validation, which is then never scored.
        settings |= {"benchmark_filename": ["train", "train", "test"], "eval_step": 0}
    if sequential:
        # Without the alias, histories are numbered apart from the items that they name.
        settings |= {"alias_of_item_id": ["item_id_list"], "MAX_ITEM_LIST_LENGTH": RECBOLE_HISTORY}
    lines = [f"{name}: {json.dumps(value)}\n" for name, value in settings.items()]
    (folder / f"{folder.name}.yaml").write_text("".join(lines), encoding="utf-8")


def _with_histories(assignment: Assignment, subset: str) -> pd.DataFrame:
    """Return each row of the subset with lists of the events that it is predicted from.

    A list holds at most the last ``RECBOLE_HISTORY`` events. Rows that have no earlier event are
    left out, with a warning if that loses them.
    """
    targets = assignment.rows(subset)
    events = assignment.log._events
    if subset == "train":
        known, ends = targets, np.arange(np.count_nonzero(targets))
        lengths = events.running_count(targets)[targets] - 1
    else:
        asked = StageQueries(assignment, "test" if subset == "test_target" else "validation")
        shown, starts, ends = asked.inputs
        known = among(np.arange(len(events)), shown)
        ends, lengths = ends[asked.query], (ends - starts)[asked.query]
    history, lengths = _in_seconds(assignment, known), lengths.clip(max=RECBOLE_HISTORY)
    rows = _in_seconds(assignment, targets)
    for column in ("item_id", "timestamp"):
        words = history[column].astype(str).tolist()
        spans = zip(ends.tolist(), lengths.tolist(), strict=True)
        rows[f"{column}_list"] = [" ".join(words[end - length : end]) for end, length in spans]
    # In train, a history's first event lives on in the list of its second.
    lone = lengths == 0 if subset != "train" else events.count(targets) == 1
    if lost := int(lone.sum()):
        message = f"{subset}: left out {counted(lost, 'row')} with no event before them."
        warnings.warn(message, stacklevel=2)
    return rows[lengths > 0]


def _lenskit(assignment: Assignment, folder: Path) -> None:
    split = to_lenskit(assignment, "test")
    split.train.save(folder / "train")
    split.test.save_parquet(folder / "test.parquet")


WRITERS: dict[str, Callable[[Assignment, Path], None]] = {
    "parquet": _parquet,
    "splitlight": _splitlight,
    "recbole": partial(_recbole, sequential=False),
    "recbole_sequential": partial(_recbole, sequential=True),
    "elliot": _elliot,
    "time_to_split": _time_to_split,
    "lenskit": _lenskit,
}
