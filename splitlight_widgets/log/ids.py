"""User and item ids are labels, which get integer codes and come back as they were written."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa

from ..arrays import Ints, Mask
from .dictionaries import distinct_values, looked_up

NUMBER = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)"
MISSING_WORDS = ("na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", r"\n")
_PLAIN_INTEGER = r"0|-?[1-9][0-9]{0,17}"
_WHOLE_NUMBER = re.compile(r"^(-?)0*([0-9]+)(?:\.0+)?$")
_FIRST_FEW = 100  # A single name among the first ids settles their kind.


@dataclass(frozen=True)
class IdKind:
    """This summary decides how a column of ids is read.

    ``names`` is positive if some ids are not numbers. Among numbers "NA" is a missing value, but
    among names it may be somebody's name. ``unplain`` is positive if some ids would lose something
    as integers: "7" and 7.0 would not, but "007" would. Both are counts, so that the summaries of a
    source's pieces can be added up.
    """

    names: int = 0
    unplain: int = 0

    @classmethod
    def of_column(cls, column: pa.ChunkedArray) -> "IdKind":
        if pa.types.is_integer(column.type) or column.null_count == len(column):
            return cls()
        return cls.of(_as_labels(column.unique().drop_null()))

    @classmethod
    def of(cls, labels: pd.Index, holes: bool = True) -> "IdKind":
        """Classify distinct ids. With ``holes``, words such as "NA" count as missing values."""
        if pd.api.types.is_integer_dtype(labels):
            return cls()
        if pd.api.types.is_float_dtype(labels):
            values = labels.to_numpy()[np.isfinite(labels)]
            return cls(0, int(not ((values % 1 == 0) & (np.abs(values) < 2.0**63)).all()))
        if len(labels) > _FIRST_FEW and cls.of(labels[:_FIRST_FEW], holes).names:
            return cls(1, 1)
        others = labels[~labels.str.fullmatch(_PLAIN_INTEGER)]
        others = others[_filled(others, holes)]
        return cls(int(not others.str.fullmatch(NUMBER).all()), int(len(others) > 0))


def encode_ids(
    column: pa.ChunkedArray, holes: bool = True, kind: IdKind | None = None
) -> tuple[Ints, pd.Index]:
    """Return an integer code for each row, and the id that each code stands for.

    Codes rise with the id, and a missing id gets -1. With ``holes``, words such as "NA" count as
    missing among numbers. Pass the ``kind`` of the whole source if the column is only a piece of
    it.
    """
    rows, found = distinct_values(column)
    labels = _as_labels(found)
    if pd.api.types.is_integer_dtype(labels):
        return rows, labels
    kind = kind or IdKind.of(labels, holes)
    if pd.api.types.is_float_dtype(labels):
        usable = np.isfinite(labels)
    else:
        usable = _filled(labels, holes and not kind.names)
    ids = labels if usable.all() else labels[usable]
    if kind.names and ids is labels and pa.types.is_large_string(found.type):
        return rows, ids  # The distinct values are already sorted as text.
    ids = ids if kind.unplain else ids.astype(np.int64)
    order = ids.argsort() if kind.names else id_order(ids)
    codes = np.full(len(labels) + 1, -1, dtype=np.int32)
    codes[np.flatnonzero(usable)[order]] = np.arange(len(ids))
    return looked_up(codes, rows), ids[order]


def _as_labels(values: pa.Array) -> pd.Index:
    """Convert values that have no nulls to an index of integers, floats or text."""
    labels: pd.Index = pd.Index(values.to_pandas())
    if pd.api.types.is_integer_dtype(labels):
        return labels if labels.dtype == np.uint64 else labels.astype(np.int64)
    return labels if pd.api.types.is_float_dtype(labels) else labels.astype(str)


def _filled(labels: pd.Index, holes: bool) -> Mask:
    """Mark the labels that are not blank and, with ``holes``, not a word such as "NA"."""
    filled: Mask = labels.str.strip() != ""
    return filled & ~labels.str.lower().isin(MISSING_WORDS) if holes else filled


def id_order(ids: pd.Index) -> Ints:
    """Return the positions that sort the ids: as numbers if all are numbers, or else as text."""
    if pd.api.types.is_numeric_dtype(ids) or not all_numbers(ids):
        return ids.argsort()
    exact = [(Decimal(text), text) for text in ids]
    return np.array(sorted(range(len(ids)), key=exact.__getitem__), dtype=np.int64)


def all_numbers(text: pd.Index) -> bool:
    """Tell whether every text is a number. The first few are tried alone, to fail quickly."""
    return all(part.str.fullmatch(NUMBER).all() for part in (text[:_FIRST_FEW], text))


def find_id(ids: pd.Index, wanted: object) -> int | None:
    """Return the position of an id as a person types it, or None if it is absent.

    For example, 17850 stands for ``"17850.0"`` if no id is ``"17850"``.
    """
    text = str(wanted).strip()
    with suppress(ValueError, OverflowError):
        codes = np.flatnonzero(ids == (ids.dtype.type(text) if ids.dtype.kind in "iuf" else text))
        if len(codes):
            return int(codes[0])
    if not len(ids) or not _WHOLE_NUMBER.fullmatch(text):
        return None
    known = ids.unique()
    code = int(codes_in(known, pd.Index([text]))[0])
    return None if code < 0 else int((ids == known[code]).argmax())


def share_ids(vocabularies: Sequence[pd.Index]) -> tuple[list[Ints], pd.Index]:
    """Merge several vocabularies of ids into one, in which 7, 7.0 and "7" are the same id.

    The result has two parts: for each vocabulary, the shared code of each of its own codes, and
    then the shared ids.
    """
    kinds = {ids.dtype for ids in vocabularies}
    if len(kinds) > 1 or kinds.pop().kind not in "iuf":
        written = [ids.astype(str) for ids in vocabularies]
        whole = [ids.str.replace(r"^(-?[0-9]+)\.0+$", r"\1", regex=True) for ids in written]
        forms = {bool((a != b).any()) for a, b in zip(written, whole, strict=True)}
        needed = len(forms) > 1 or len(set().union(*whole)) < len(set().union(*written))
        # If one vocabulary has both "7" and "7.0", they are different ids and must stay apart.
        vocabularies = whole if needed and all(ids.is_unique for ids in whole) else written
    joined = vocabularies[0].append(list(vocabularies[1:]))
    codes, shared = encode_ids(pa.chunked_array([pa.array(joined.to_numpy())]), holes=False)
    return np.split(codes, np.cumsum([len(ids) for ids in vocabularies[:-1]], dtype=int)), shared


def codes_in(known: pd.Index, ids: pd.Index) -> Ints:
    """Return each id's position among the known ids, or -1 if it is unknown.

    An id that is not known as it is written matches the one known id that is the same whole
    number. So ``7``, ``7.0``, ``"7"`` and ``"007"`` are one, unless the known ids tell them apart.
    """
    if known.dtype.kind in "iu" and ids.dtype.kind in "iu":
        return known.get_indexer(ids)
    known, ids = known.astype(str), ids.astype(str)
    codes = known.get_indexer(ids)
    if (codes < 0).any():
        numbers = _as_whole_numbers(known)
        places = np.flatnonzero(~numbers.duplicated(keep=False))
        found = numbers[places].get_indexer(_as_whole_numbers(ids[codes < 0]))
        codes[codes < 0] = np.append(places, -1)[found]
    return codes


def _as_whole_numbers(ids: pd.Index) -> pd.Index:
    """Strip whole numbers of leading zeros and of a zero fraction, so that "007.0" becomes "7"."""
    return ids.str.replace(_WHOLE_NUMBER.pattern, r"\1\2", regex=True)
