"""This module maps the keywords of ``read_lists`` to flags of ``splitlight evaluate``.

It also rewrites the error messages about lists, so that they ask for flags.
"""

import re
import shlex
from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import DataError
from ..evaluation.by_split.assigning import lists_by_split
from ..evaluation.lists.choices import UnclearListsError
from ..evaluation.lists.read_lists import read_lists
from ..evaluation.lists.sources import file_labels
from ..evaluation.scores.given_models import about
from ..models.model import BUILT_IN
from ..splits.split import Split

# The flags --item and --encoding are about the split's files, so those of the lists have a prefix.
LIST_FLAGS = {
    "query": ("--query", "the column of users or queries; 'none' for the order of the rows"),
    "item": ("--list-item", "the column of items or lists, or several positions such as 1,2,3"),
    "rank": ("--rank", "the column that orders each list, lowest first; or 'none'"),
    "score": ("--score", "the column that orders each list, highest first; or 'none'"),
    "by_row": ("--by-row", "'true' if the queries are row numbers, 'false' if they are ids"),
    "several": ("--several", "of a query's several lists: first, last, merge, in_order or all"),
    "separator": ("--separator", "what parts the items in a cell, or 'none'"),
    "item_names": ("--item-names", "a file of each item's title or semantic id"),
    "encoding": ("--list-encoding", "of text files that are not UTF-8"),
}


def files_by_model(words: Sequence[str]) -> dict[str, list[str]]:
    """Group the files by model name, from words of the form ``FILE`` or ``NAME=FILE``."""
    plain = [word for word in words if "=" not in word or Path(word).exists()]
    names = dict(zip(plain, file_labels(plain), strict=True))
    models: dict[str, list[str]] = {}
    for word in words:
        name, path = (names[word], word) if word in names else word.split("=", 1)
        models.setdefault(name, []).append(path)
    return models


def read_models(
    paths: Mapping[str, Sequence[str]], arguments: Namespace, splits: Split | Mapping[str, Split]
) -> dict[str, Any]:
    """Read each model's files of lists with the flags that apply to that model.

    The name of a built-in model is passed on as it is.
    """
    models: dict[str, Any] = {}
    for name, files in paths.items():
        keywords = {}
        for keyword in LIST_FLAGS:
            # A value for all models is taken first, so that one for this model wins.
            words = [word.partition("=") for word in getattr(arguments, f"list_{keyword}")]
            texts = ["".join(word) for word in words if not (word[1] and word[0] in paths)]
            texts += (value for model, sign, value in words if sign and model == name)
            if texts:
                keywords[keyword] = _value(keyword, texts[-1])
        with about(name):
            if files[0] in BUILT_IN:
                models[name] = files[0]
            elif isinstance(splits, Split):
                keywords["in_pieces"] = not splits._assignment.log._shards.in_memory
                models[name] = [read_lists(file, **keywords) for file in files]
            else:
                models[name] = {
                    split: [read_lists(file, **keywords) for file in runs]
                    for split, runs in lists_by_split(files, list(splits)).items()
                }
    return models


def _value(keyword: str, text: str) -> Any:
    """Convert a flag's text to the value that its keyword of ``read_lists`` takes."""
    if keyword in ("item_names", "encoding", "several"):
        return text
    if text.lower() in ("none", "false", "true"):
        return text.lower() == "true"
    if keyword == "separator":
        return text.replace("\\n", "\n")
    if re.fullmatch(r"\d+(,\d+)+", text):
        return list(map(int, text.split(",")))
    return int(text) if text.isdecimal() else text


def _as_flags(keywords: Mapping[str, Any], prefix: str) -> str:
    """Write keywords of ``read_lists`` as shell-quoted flags, with ``prefix`` before each value."""

    def written(keyword: str, value: Any) -> str:
        if isinstance(value, bool):
            return str(value).lower() if keyword == "by_row" else "none"
        text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
        return text.replace("\n", "\\n")

    flags = (
        f"{LIST_FLAGS[k][0]} {shlex.quote(prefix + written(k, v))}" for k, v in keywords.items()
    )
    return " ".join(flags)


@contextmanager
def asking_in_flags(several_models: bool) -> Iterator[None]:
    """Rewrite the errors about lists, which show calls of ``read_lists``, for a shell."""
    try:
        yield
    except UnclearListsError as error:
        prefix = f"{error.model}=" if several_models else ""
        ways = (f"{_as_flags(each.keywords, prefix)} if {each.meaning}" for each in error.answers)
        raise DataError(f"{error.model}: {error.problem} Add {'; or '.join(ways)}.") from None
    except DataError as error:
        if error.model is None:
            raise
        call = r"sl\.read_lists\([^)]*?(\w+)=[^=)]*\)|\b(" + "|".join(LIST_FLAGS) + ")="
        message = re.sub(call, lambda match: f"{LIST_FLAGS[match[1] or match[2]][0]} ", str(error))
        raise DataError(re.sub(r" +([ ,.])", r"\1", message)) from None
