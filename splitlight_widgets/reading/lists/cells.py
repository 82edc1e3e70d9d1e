"""This module reads the lists in a table's cells, whether typed as lists or written as text."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Ints
from ...errors import DataError
from ..columns import all_like
from ..table import is_text

_SEVERAL = r"[^\s,|;][\s,|;]+[^\s,|;]"
_CODE = r"[^\s,|;]*\d[^\s,|;]*"  # It has a digit, so that a title is not cut at its spaces.
_CODES = re.compile(rf"^\s*{_CODE}([\s,|;]+{_CODE})*[\s,|;]*$|^$")
_BRACKETED = re.compile(
    r"(?s)^(\[.*\]|\(\)|\([^()]*,[^()]*\)|\((['\"(]|np\.).*\)|(array|tensor)\(\[.*\)|\{[^:]*\})$"
)
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_NUMPY_VALUE = rf"(?:np|numpy)\.\w+\(({_QUOTED}|[^()]*)\)"
_ARRAY = r"(?:array|tensor)\((\[[^()]*\]|[^(),]*)(?:,\s*\w+=[^()]*)?\)"


def is_list(column: pa.ChunkedArray) -> bool:
    kinds = (pa.types.is_list, pa.types.is_large_list, pa.types.is_fixed_size_list)
    return any(is_kind(column.type) for is_kind in kinds)


def is_bracketed(column: pa.ChunkedArray) -> bool:
    """Tell whether the cells are text as Python, NumPy or JSON write a list or a tuple."""
    return is_text(column) and all_like(column, _BRACKETED)


def is_run_of_codes(column: pa.ChunkedArray) -> bool:
    """Tell whether the cells are text such as ``12 5 9`` or ``B01|B07``, and not words."""
    return is_text(column) and all_like(column, _CODES) and has(column, _SEVERAL)


def has(column: pa.ChunkedArray, pattern: str) -> bool:
    """Tell whether any cell matches the pattern."""
    return bool(pc.any(pc.match_substring_regex(column, pattern)).as_py())


def lengths_of(lists: pa.ChunkedArray) -> Ints:
    lengths: Ints = pc.list_value_length(lists).fill_null(0).to_numpy()
    return lengths


def owners_of(lists: pa.ChunkedArray) -> Ints:
    """Return the row that each listed value belongs to."""
    return np.repeat(np.arange(len(lists)), lengths_of(lists))


def parsed_lists(column: pa.ChunkedArray, where: str) -> pa.ChunkedArray:
    """Parse text like ``1 2``, ``1,2``, ``(1, 2)``, ``['a', 'b']`` or ``[[1, 2], [3]]``.

    The values stay text, as those of any other field do. A column of lists is returned as it is.
    """
    if is_list(column):
        return column
    if has(column, r"\w\("):
        column = pc.replace_substring_regex(column, _NUMPY_VALUE, r"\1")
        column = pc.replace_substring_regex(column, _ARRAY, r"\1")
    if has(column, r"^\{"):
        raise DataError(f"The cells of {where} are sets, which have no order. Write them as lists.")
    is_literal = has(column, r"""(?s)^[\[(].*['"\[(]""")
    unquoted = pc.replace_substring_regex(column, _QUOTED, "") if is_literal else column
    if has(unquoted, r"[\s,]\.\.\.[\s,]"):
        raise DataError(f"The lists in {where} were cut short with '...'. Export them as Parquet.")
    if is_literal:
        try:
            return pa.chunked_array([[cell and _literal(cell) for cell in column.to_pylist()]])
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError) as error:
            raise DataError(
                f"The lists in {where} cannot be read: {error}. Write them as JSON, all equally "
                "deep."
            ) from error
    bare = pc.utf8_trim(column, "[](), \n")
    # Dates contain spaces, so spaces separate the values only where nothing else does.
    lists = pc.split_pattern_regex(bare, r"\s*[,|;]\s*" if has(bare, "[,|;]") else r"\s+")
    return pc.if_else(pc.equal(bare, ""), pa.scalar([], lists.type), lists)


def _literal(cell: str) -> Any:
    """Parse a cell that is a JSON, Python or NumPy literal, keeping its values as text."""
    if not cell.startswith(("['", "[['", "(")):
        with suppress(ValueError):
            return json.loads(cell, parse_int=str, parse_float=str)
    # NumPy writes no commas, and Python would run its strings together.
    return _as_text(ast.literal_eval(re.sub(r"(?<=[^\\[(, ]')\s+(?=')", ", ", cell)))


def _as_text(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_as_text(each) for each in value]
    if isinstance(value, dict):
        return {str(key): _as_text(each) for key, each in value.items()}
    return None if value is None else str(value)
