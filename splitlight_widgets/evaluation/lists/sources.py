"""This module turns a file or an object of any accepted kind into the entries of its lists."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import DataError
from ...reading.formats.parts import LOG_ENDING
from ...reading.formats.sources import open_as_written
from ...reading.formats.text import text_blocks
from ...reading.table import HEAD_ROWS, Column, Hints
from .choices import SHAPES, Choices
from .entries import Entries, Keys
from .names import ItemNames
from .objects import BY_POSITION, of_array, of_lists
from .tables import of_table
from .values import as_column, hints_at_query, names_query, names_recommendations

_NOT_TEXT = re.compile(r"(?i)\.(parquet|pq|xlsx|zip)$")
_OTHER_ENDING = re.compile(r"(?i)(\.(trec|run|npy|zip))?(\.gz)?$")
_JSON = re.compile(r"(?i)\.json(\.\w+)?$")
_TREC_LINE = re.compile(r"(\S+)\s+(Q0|q0|0)\s+\S+\s+\d+\s+[-+.\deE]+\s+(\S+)")


def file_label(path: str | os.PathLike[str]) -> str:
    """Give a file's name without its endings, so that ``ease_l0.5.csv`` is ``ease_l0.5``."""
    name = Path(path).name
    return LOG_ENDING.sub("", _OTHER_ENDING.sub("", name)) or name


def file_labels(paths: Sequence[str]) -> Sequence[str]:
    """Name the models of some files. If two would get one name, all go by their paths."""
    labels = list(map(file_label, paths))
    return labels if len(set(labels)) == len(labels) else paths


def column_names(path: Path) -> list[Column]:
    """Give the columns that a file offers to choose from: their names, or else their positions."""
    hints = Hints(head=True)
    head = "" if _NOT_TEXT.search(path.name) else next(text_blocks(path, hints.encoding), "")
    if _JSON.search(path.name) and not _are_records(head):
        return []
    table = open_as_written(path, hints)
    return list(table.names if table.named else range(len(table.names)))


def entries_of(source: Any, choices: Choices, names: ItemNames | None) -> Entries:
    if isinstance(source, str | os.PathLike):
        return _of_path(source, choices, names)
    if type(source).__name__ == "Run":  # This is ranx's class.
        source = source.to_dict()
    elif hasattr(type(source), "to_df"):
        return _of_lenskit(source.to_df(), choices, names)
    elif hasattr(type(source), "toPandas"):
        source = source.toPandas()
    elif hasattr(source, "__array__") and not hasattr(source, "columns"):
        source = source if isinstance(source, pd.Series) else np.asarray(source)
    if isinstance(source, Mapping):
        keys = Keys("the keys", as_column(list(source)))
        return of_lists(keys, list(source.values()), choices)
    if isinstance(source, np.ndarray):
        return of_array(BY_POSITION, source, choices)
    if isinstance(source, list | tuple):
        if source and isinstance(source[0], Mapping) and is_record(source[0]):
            return _of_frame(pd.DataFrame(source), choices, names, has_index=False)
        return of_lists(BY_POSITION, source, choices)
    if isinstance(source, pd.Series):
        return _of_series(source, choices, names)
    if isinstance(source, pd.DataFrame):
        return _of_frame(source, choices, names)
    if not hasattr(source, "__arrow_c_stream__"):
        raise DataError(f"A {type(source).__name__} holds no lists. {SHAPES}")
    return of_table(open_as_written(source, Hints()), choices, names)


def is_record(first: Mapping[Any, Any]) -> bool:
    """Tell a row with named fields from one query's scores by item."""
    names = [key for key in first if isinstance(key, str)]
    return any(names_query(name) or names_recommendations(name) for name in names)


def _of_lenskit(rows: pd.DataFrame, choices: Choices, names: ItemNames | None) -> Entries:
    """Follow LensKit: ordered lists have ranks, and an item without a score is not ranked."""
    order = next((name for name in ("rank", "score") if name in rows), None)
    if order is None:
        return _of_frame(rows, choices, names)
    entries = _of_frame(rows.dropna(subset=order), choices, names)
    return replace(entries, own_order={order: order})


def _index_keys(index: pd.Index) -> Keys:
    """Make keys of an index, which may merely number the rows unless its name says it has ids."""
    return Keys(str(index.name or "the index"), as_column(index), not names_query(str(index.name)))


def _of_series(series: "pd.Series[Any]", choices: Choices, names: ItemNames | None) -> Entries:
    if series.index.nlevels == 1:
        keys = BY_POSITION if choices.query is False else _index_keys(series.index)
        return of_lists(keys, series.tolist(), choices)
    if series.index.nlevels == 2 and not any(series.index.names):
        series = series.rename_axis(["query_id", "item_id"])
    return _of_frame(series.rename(str(series.name or "score")).reset_index(), choices, names)


def _of_frame(
    frame: pd.DataFrame, choices: Choices, names: ItemNames | None, has_index: bool = True
) -> Entries:
    labels = [str(label) for label in frame.columns]
    is_plain = frame.index.names == [None] and frame.index.equals(pd.RangeIndex(len(frame)))
    has_query = any(names_query(label) or hints_at_query(label) for label in labels)
    is_matrix = pd.api.types.is_integer_dtype(frame.columns) and not is_plain
    names_columns = np.ndim(choices.item) == 1 and len(choices.item) == len(labels)
    if (is_matrix or names_columns) and not has_query and frame.index.nlevels == 1:
        keys = BY_POSITION if choices.query is False else _index_keys(frame.index)
        if frame.columns.is_monotonic_increasing or names_columns:
            return of_array(keys, frame.to_numpy(), choices)
        return of_array(keys, frame.sort_index(axis=1).to_numpy(), choices)
    is_headerless = pd.api.types.is_integer_dtype(frame.columns)
    needs_index = choices.query == "index" or not (has_query or is_headerless)
    if has_index and needs_index and frame.index.names == [None] and "index" not in labels:
        frame = frame.rename_axis("index")
    return of_table(open_as_written(frame, Hints()), choices, names)


def _of_path(source: Any, choices: Choices, names: ItemNames | None) -> Entries:
    path = Path(source).expanduser()
    # The names that the caller gave tell a header from a first row.
    hints = Hints(encoding=choices.encoding or Hints.encoding, other_names=choices.names)
    ending = path.suffix.lower()
    if path.is_file() and ending in (".pkl", ".pickle", ".pt", ".pth", ".npz", ".joblib"):
        raise DataError(
            f"{path.name} is not read, since such a file may hold anything. Load it yourself, and "
            "pass its lists."
        )
    try:
        if path.is_file() and ending == ".npy":
            return of_array(BY_POSITION, np.load(path, allow_pickle=False), choices)
        is_text = path.is_file() and not _NOT_TEXT.search(path.name)
        head = next(text_blocks(path, hints.encoding), "") if is_text else ""
        if _JSON.search(path.name) and (whole := _json_lists(path, head, hints)) is not None:
            return entries_of(whole, choices, names)
        if choices.item is None and _is_trec(head):
            return _of_trec("".join(text_blocks(path, hints.encoding)), path.name)
    except DataError:
        raise
    except (OSError, ValueError, EOFError) as error:
        raise DataError(f"{path.name} is damaged or cannot be opened: {error}") from error
    return of_table(open_as_written(source, hints), choices, names)


def _json_lists(path: Path, head: str, hints: Hints) -> Any:
    """Parse a file of one object, or of a list of lists. Records are read as any table is."""
    if _are_records(head):
        return None
    whole = json.loads("".join(text_blocks(path, hints.encoding)), object_pairs_hook=_unrepeated)
    if not isinstance(whole, dict) or not any(map(names_query, whole)):
        return whole
    has_columns = all(isinstance(each, list | dict) for each in whole.values())
    return pd.DataFrame(whole if has_columns else [whole])


def _are_records(head: str) -> bool:
    """Tell whether JSON text is an array of objects, or has an object on each line."""
    return not re.match(r"\s*(\{|\[\s*\[)", head) or bool(re.match(r"\s*\{.*\}\s*\n\s*\{", head))


def _unrepeated(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build a JSON object, but refuse a repeated key, of which Python would keep only the last."""
    if len(whole := dict(pairs)) < len(pairs):
        keys = pd.Index([key for key, _ in pairs])
        raise DataError(
            f"An object of the file has the key {keys[keys.duplicated()][0]!r} twice. Keep one, "
            "or write a JSON line with user_id and items for each list."
        )
    return whole


def _is_trec(head: str) -> bool:
    """Tell a TREC run from lines of a user and five items, whose last field varies by line."""
    lines = [line.strip() for line in head.split("\n")[:HEAD_ROWS] if line.strip()]
    found = [_TREC_LINE.fullmatch(line) for line in lines]
    if not found or not all(found):
        return False
    fields = [match.groups() for match in found if match]
    has_several_rows = len({query for query, _, _ in fields}) < len(fields)
    return has_several_rows or all(zero != "0" or not run.isdigit() for _, zero, run in fields)


def _of_trec(text: str, name: str) -> Entries:
    """Follow trec_eval, which orders by the score and passes over the rank."""
    lines = pc.utf8_trim_whitespace(pa.chunked_array([text.split("\n")], pa.large_string()))
    fields = pc.utf8_split_whitespace(lines.filter(pc.not_equal(lines, "")))
    if (broken := pc.index(pc.equal(pc.list_value_length(fields), 6), False).as_py()) >= 0:
        raise DataError(
            f"{name} begins as a TREC run, but its line {broken + 1:,} does not have six fields. "
            "Write each as: query Q0 item rank score name."
        )
    query, item, score, run = (pc.list_element(fields, at) for at in (0, 2, 4, 5))
    beside = {"score": score, "run": run}
    keys = Keys("TREC's first field", query)
    return Entries(keys, item, "its third", beside=beside, own_order={"score": "score"})
