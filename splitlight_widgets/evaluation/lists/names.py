"""Generative and LLM recommenders return titles or semantic ids, which this maps to items."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Ints, distinct
from ...errors import DataError, quoted
from ...log.ids import codes_in, encode_ids
from ...reading.formats.sources import open_as_written
from ...reading.formats.text import text_blocks
from ...reading.lists.cells import is_list, owners_of
from ...reading.lists.shapes import require_whole_rows
from ...reading.table import Hints
from . import values

_CODE = re.compile(r"(\s*<[^<>]*>)+|[\[(]?\d+([-_,;| ]+\d+)+[\])]?|[\[(]['\"]<.*>['\"][\])]")
_PART_OF_CODE = re.compile(r"[^\W\d_]+|\d+")
_MOSTLY = 0.5


def name_key(name: Any) -> str | None:
    """Give the form in which names are compared.

    A title only loses the spaces and quotes around it. A code is its letters and numbers, so that
    ``["<a_5>", "<b_0>"]`` equals ``"<a_5><b_0>"``, and ``(5, 0)`` equals ``"5-0"``.
    """
    if name is None:
        return None
    if isinstance(name, list | tuple):
        return " ".join(_PART_OF_CODE.findall(" ".join(str(name_key(part)) for part in name)))
    if isinstance(name, float) and name.is_integer():
        return str(int(name))
    text = str(name).strip()
    if len(text) > 1 and text[0] == text[-1] == '"':
        text = text[1:-1].strip()
    return " ".join(_PART_OF_CODE.findall(text)) if _CODE.fullmatch(text) else text


def as_keys(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Turn a column of names into the form of ``name_key``, in which they are compared."""
    if is_list(column):
        column = pc.binary_join(column.cast(pa.list_(pa.string())), " ")
        return pa.chunked_array(
            [[None if each is None else name_key([each]) for each in column.to_pylist()]],
            pa.large_string(),
        )
    encoded = pc.dictionary_encode(column).combine_chunks()
    keys = pa.array(map(name_key, encoded.dictionary.to_pylist()), pa.large_string())
    return pa.chunked_array([keys.take(encoded.indices)])


@dataclass(frozen=True)
class NamedItems:
    """A listed name stands for ``counts`` item codes, which begin at ``starts`` in ``items``.

    ``item_ids`` are the log's, and then those of the other named items, which a model may list
    too. ``sharing`` of the ``total`` named items have the name of another.
    """

    items: Ints
    starts: Ints
    counts: Ints
    item_ids: pd.Index
    sharing: int
    total: int


class ItemNames:
    """This is a table of names and items. The values tell which column holds which."""

    def __init__(self, source: Any, encoding: str | None) -> None:
        self._columns = _columns_of(source, Hints(encoding=encoding or Hints.encoding))
        if len(self._columns) < 2 or not len(next(iter(self._columns.values()))):
            raise DataError("item_names= must have an item and its name in each row. Give both.")
        self._keys = {
            name: as_keys(column)
            for name, column in self._columns.items()
            if not pa.types.is_struct(column.type)
        }

    def knows(self, column: pa.ChunkedArray) -> bool:
        """Tell whether most of the first cells are names as a whole."""
        first = column[:50].drop_null()
        if not len(first) or (is_list(first) and pa.types.is_nested(first.type.value_type)):
            return False
        keys = as_keys(first)
        shares = (pc.mean(pc.is_in(keys, known).cast("int8")) for known in self._keys.values())
        return any(share.as_py() > _MOSTLY for share in shares)

    def items_of(self, listed: pd.Index, item_ids: pd.Index) -> NamedItems:
        """Find the items behind each listed name."""
        listed = listed.astype(str)
        names, items = self._only_reading(listed, item_ids)
        rows, ids = _ids_in(self._columns[items])
        item_ids = item_ids.append(ids[codes_in(item_ids, ids) < 0].unique())
        named = pd.DataFrame(
            {"name": self._keys[names].take(rows).to_pandas(), "item": codes_in(item_ids, ids)}
        )
        named = named.dropna().drop_duplicates()
        sharing = named["item"][named.duplicated("name", keep=False)].nunique()
        found = named.assign(name=listed.get_indexer(pd.Index(named["name"]))).query("name >= 0")
        counts = np.bincount(found["name"], minlength=len(listed))
        codes = found.sort_values(["name", "item"])["item"].to_numpy()
        total = named["item"].nunique()
        return NamedItems(codes, counts.cumsum() - counts, counts, item_ids, sharing, total)

    def _only_reading(self, listed: pd.Index, item_ids: pd.Index) -> tuple[str, str]:
        """Choose the two columns that lead from the listed names to the log's items."""
        readings = {}
        for names, items in permutations(self._keys, 2):
            rows, ids = _ids_in(self._columns[items])
            name = listed.get_indexer(pd.Index(self._keys[names].to_pandas()))[rows]
            item = codes_in(item_ids, ids)
            pairs = name.astype(np.int64) * len(item_ids) + item
            readings[names, items] = distinct(pairs[(name >= 0) & (item >= 0)])
        readings = {k: v for k, v in readings.items() if values.names_item(k[1])} or readings
        found = {key: len(distinct(pairs // len(item_ids))) for key, pairs in readings.items()}
        best = max(found, key=found.__getitem__)
        if not found[best]:
            shown = (quoted(each[:3].to_pylist()) for each in list(self._columns.values())[:3])
            raise DataError(
                f"item_names= leads from no listed name to an item of the split. The lists have "
                f"{quoted(listed[:3])}, the split has {quoted(item_ids[:3].tolist())}, and "
                f"item_names= has {' beside '.join(shown)}. Give it the split's item ids."
            )
        for key, pairs in readings.items():
            if found[key] > _MOSTLY * found[best] and not np.array_equal(pairs, readings[best]):
                raise DataError(
                    f"In item_names=, both {best[1]!r} and {key[1]!r} could be the split's items. "
                    "Give it as a table of two columns, and call that of the items item_id."
                )
        return best


def _ids_in(column: pa.ChunkedArray) -> tuple[Ints, pd.Index]:
    """Return the row of each id in a column, and the ids. A cell may list all items of a name."""
    rows = np.arange(len(column))
    if is_list(column):
        rows, column = owners_of(column), pc.list_flatten(column)
    if pa.types.is_nested(column.type) or column.null_count == len(column):
        return rows[:0], pd.Index([], dtype=str)
    codes, ids = encode_ids(column, holes=False)
    return rows[codes >= 0], ids[codes[codes >= 0]]


def _columns_of(source: Any, hints: Hints) -> dict[str, pa.ChunkedArray]:
    """Return the columns of ``item_names``, which may be a file, a table, a Series or a dict."""
    is_path = isinstance(source, str | os.PathLike)
    if is_path and (path := Path(source).expanduser()).is_file() and ".json" in path.suffixes:
        try:
            source = json.loads("".join(text_blocks(path, hints.encoding)))
        except json.JSONDecodeError as error:
            raise DataError(f"{path.name} is not valid JSON: {error}. Export it again.") from error
        source = pd.DataFrame(source) if isinstance(source, list) else source
    if isinstance(source, pd.Series):
        keys, names = source.index, source.tolist()
        return {
            str(keys.name or "the index"): values.as_column(keys.tolist()),
            str(source.name or "the values"): values.as_column(names),
        }
    if isinstance(source, Mapping):
        named = values.as_column(list(source.values()))
        columns = {"the keys": values.as_column(list(source))}
        if not pa.types.is_struct(named.type):
            return columns | {"the values": named}
        return columns | {each.name: pc.struct_field(named, each.name) for each in named.type}
    if isinstance(source, list | tuple | np.ndarray | pd.Index):
        raise DataError(
            "item_names= takes a dict between items and their names, a table or a file. For a "
            "list in the order of a model's own numbers, pass dict(enumerate(item_ids))."
        )
    table = open_as_written(source, hints)
    require_whole_rows(table)
    return dict(zip(table.names, table.columns, strict=True))
