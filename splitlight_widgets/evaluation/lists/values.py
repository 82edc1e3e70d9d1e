"""These functions tell what a column of a table of lists is, by its name and its values."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Floats
from ...errors import DataError
from ...reading.columns import all_like, plain_name, usual_role, words_of
from ...reading.table import is_text

_NUMBER = re.compile(r"(?i)^[+-]?((\d+[.,]?\d*|\.\d+)(e[+-]?\d+)?|inf(inity)?|nan)$")
_QUERY_ID = re.compile(r"q(uery)?id")
_INDEX = re.compile(r"index|idx|id|row|rowid|level\d|unnamed\d+|column0|indexlevel\d")
_NOT_RECOMMENDED = re.compile(
    r"(user|item|click)?(hist|input|prompt|instruction|seq|past|prev|context|seen|train|cand|cans"
    r"|neg|target|label|truth|true|groundtruth|gt|gold|answer|actual|next|pos(itive)?(items?|$))\w*"
)
_RECOMMENDED = re.compile(
    r"(rec(ommend(ed|ations?))?|pred(ict(ed|ions?))?|top[kn]?\d*|rank(ed|ing)|generated|item)"
    r"s?(items?)?(ids?)?(list)?"
)
_SCORE_WORDS = re.compile(r"scores?|logits?|(log)?prob(s|a|ability|abilities)?|similarity|sim")
_PREDICTION = re.compile(r"(y)?(pred(ict(ed|ions?))?|est|hat)(ratings?|relevance|values?)?")


def names_query_id(name: str) -> bool:
    return bool(_QUERY_ID.fullmatch(plain_name(name)))


def names_query(name: str) -> bool:
    return names_query_id(name) or plain_name(name) in ("q", "query") or usual_role(name) == "user"


def hints_at_query(name: str) -> bool:
    """Recognise a name such as ``pseudo_user_id``, which may hold ids or may count the queries."""
    words = words_of(name)
    return bool({"user", "query", "session"} & set(words)) and words[-1] in ("id", "idx", "index")


def names_index(name: str) -> bool:
    return bool(_INDEX.fullmatch(plain_name(name)))


def names_item(name: str) -> bool:
    is_usual = usual_role(name) == "item" or plain_name(name) in ("docid", "docno", "doc")
    return is_usual and not names_other_items(name)


def names_recommendations(name: str) -> bool:
    return bool(_RECOMMENDED.fullmatch(plain_name(name)))


def names_other_items(name: str) -> bool:
    """Recognise the columns that say what a model was asked, or what the answer is."""
    return bool(_NOT_RECOMMENDED.fullmatch(plain_name(name)))


def names_rank(name: str) -> bool:
    return bool(re.fullmatch(r"(rec|pred|item)?(rank(s|ing)?|pos(ition)?|place)", plain_name(name)))


def names_score(name: str) -> bool:
    has_word = any(map(_SCORE_WORDS.fullmatch, words_of(name))) and not names_other_items(name)
    return has_word or bool(_PREDICTION.fullmatch(plain_name(name)))


def names_rating(name: str) -> bool:
    """Recognise a rating's name. RePlay calls its scores so, but it may as well hold the truth."""
    return plain_name(name) in ("rating", "ratings", "relevance")


def is_numeric(column: pa.ChunkedArray) -> bool:
    kinds = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
    return any(is_kind(column.type) for is_kind in kinds) or (
        is_text(column) and all_like(column, _NUMBER)
    )


def is_meant_as_numbers(column: pa.ChunkedArray, name: str) -> bool:
    """Tell whether a column holds numbers, or would but for some cells such as ``n/a``."""
    if not is_text(column):
        return is_numeric(column)
    cells = column[:1000].drop_null().to_pylist()
    numbers = sum(bool(re.fullmatch(_NUMBER, cell)) for cell in cells)
    return 2 * numbers > len(cells) or names_rank(name) or names_score(name)


def is_fractional(column: pa.ChunkedArray) -> bool:
    """Tell whether a column has numbers with fractions, which cannot be ids."""
    if pa.types.is_integer(column.type) or not is_numeric(column):
        return False
    values = pd.to_numeric(_with_points(column[:1000].drop_null()).to_pandas(), errors="coerce")
    return bool((values % 1 > 0).any())


def as_numbers(column: pa.ChunkedArray, name: str) -> Floats:
    try:
        values: Floats = _with_points(column).cast(pa.float64(), safe=False).to_numpy()
    except pa.ArrowException as error:
        raise DataError(
            f"{name!r} must hold numbers: {error}. Correct that, or say what orders the lists with "
            "sl.read_lists(..., rank=) or score=."
        ) from error
    return values


def _with_points(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Turn decimal commas, which European spreadsheets save, into points."""
    return pc.replace_substring(column, ",", ".") if is_text(column) else column


def as_column(values: Any) -> pa.ChunkedArray:
    """Make a column of Python values. If their types are mixed, all become text."""
    try:
        column = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):
        column = pa.array([_as_text(each) for each in values])
    if pa.types.is_null(column.type):
        column = column.cast(pa.large_string())
    return column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column])


def _as_text(value: Any) -> Any:
    if isinstance(value, list | tuple | np.ndarray):
        return [_as_text(each) for each in value]
    return None if value is None or value != value else str(value)
