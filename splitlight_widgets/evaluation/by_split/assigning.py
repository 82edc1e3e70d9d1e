"""This module finds each model's lists for each split. One that is fitted here serves on all."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...errors import DataError, quoted, suggestion
from ...splits.exchange.several import file_name
from ..scores.given_models import about, by_name, is_fitted_here

PLACEHOLDER = "{split}"


def models_by_split(models: Any, splits: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Give each model's lists by split, without the splits that it has none for."""
    found = {}
    for name, model in by_name(models).items():
        with about(name):
            found[name] = lists_by_split(model, splits)
    return found


def claims_by_split(claimed: Any, splits: Sequence[str]) -> dict[str, Any]:
    """Give each split's claims, from ``{split: claims}`` or ``{model: {split: scores}}``."""
    if claimed is None:
        return {}
    if isinstance(claimed, Mapping) and set(map(str, claimed)) <= set(splits):
        return {str(split): claims for split, claims in claimed.items()}
    is_by_model = isinstance(claimed, Mapping) and all(
        isinstance(own, Mapping) and set(map(str, own)) <= set(splits) for own in claimed.values()
    )
    if not is_by_model:
        raise DataError(f"Say which split each claim is for: claimed={{{splits[0]!r}: claims}}.")
    found: dict[str, Any] = {}
    for model, own in claimed.items():
        for split, scores in own.items():
            found.setdefault(str(split), {})[model] = scores
    return found


def is_pattern(source: Any) -> bool:
    return isinstance(source, str | os.PathLike) and PLACEHOLDER in os.fspath(source)


def lists_by_split(model: Any, splits: Sequence[str]) -> dict[str, Any]:
    """Give one model's lists for each split that it has them for."""
    if is_fitted_here(model):
        return dict.fromkeys(splits, model)
    patterns = list(model) if isinstance(model, list | tuple) else [model]
    if patterns and all(map(is_pattern, patterns)):
        given = {split: [_filled(each, split) for each in patterns] for split in splits}
    elif isinstance(model, Mapping) and any(str(key) in splits for key in model):
        given = {str(split): lists for split, lists in model.items()}
    elif len(splits) == 1:
        return {splits[0]: model}
    else:
        raise DataError(
            f"Lists belong to one split. Give them as {{{splits[0]!r}: lists, ...}}, or as a "
            f"pattern of paths such as 'out/{PLACEHOLDER}.csv'."
        )
    for split in (split for split in given if split not in splits):
        hint = suggestion(split, splits) or f" They are {quoted(splits[:5])}."
        raise DataError(f"No split is called {split!r}.{hint}")
    found = {split: _existing(lists) for split, lists in given.items()}
    if all(lists is None for lists in found.values()):
        first = next(iter(given.values()))
        raise DataError(f"None of its files exists, such as {first!r}. Check the path.")
    return {split: lists for split, lists in found.items() if lists is not None}


def _filled(pattern: Any, split: str) -> str:
    """Put a split's name into a pattern: as it is if that file exists, and else as it is saved."""
    literal, saved = (os.fspath(pattern).replace(PLACEHOLDER, n) for n in (split, file_name(split)))
    return str(literal if _exists(literal) else saved)


def _existing(lists: Any) -> Any:
    """Return the lists, or None if they are in files of which any is missing.

    A mean over only some of a model's seeds would pass for one over all of them.
    """
    runs = lists if isinstance(lists, list | tuple) else [lists]
    files = [run for run in runs if isinstance(run, str | os.PathLike) and not is_fitted_here(run)]
    return lists if all(map(_exists, files)) else None


def _exists(path: Any) -> bool:
    """Tell whether a path exists, or a pattern of parts matches some."""
    found = Path(path).expanduser()
    return os.path.exists(found) or ("*" in found.name and any(found.parent.glob(found.name)))  # noqa: PTH110
