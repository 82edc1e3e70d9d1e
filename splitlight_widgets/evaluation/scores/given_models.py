"""These functions sort out the models given to ``evaluate``: lists, several runs, or a model."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import DataError
from ...models.model import BUILT_IN
from ..lists.pieces import ListsInPieces
from ..lists.read_lists import Lists
from ..lists.sources import file_label, is_record


@contextmanager
def about(name: str) -> Iterator[None]:
    """Put a model's name before the message of any ``DataError``."""
    try:
        yield
    except DataError as error:
        error.args = (f"{name}: {error}",)
        error.model = name
        raise


def by_name(models: Any) -> dict[str, Any]:
    """Return the given models by name, making up names where the user gave none."""
    if isinstance(models, Mapping):
        if models and all(map(_is_one_list, models.values())):
            raise DataError("These are one model's lists. Name it: {'my model': lists}.")
        return {str(name): model for name, model in models.items()}
    listed = models if isinstance(models, list | tuple) else [] if models is None else [models]
    named = {_name(model): model for model in listed}
    if len(named) < len(listed):
        raise DataError(
            "Name the models, as {'a': lists, 'b': lists}, or one model's seeds as {'a': [...]}."
        )
    return named


def is_fitted_here(model: Any) -> bool:
    """Tell a model to fit, or the name of one, from lists that were made elsewhere."""
    if isinstance(model, str):
        is_word = model.isidentifier() and not Path(model).exists()
        return model in BUILT_IN or is_word
    return all(callable(getattr(model, method, None)) for method in ("fit", "score"))


def runs_of(model: Any) -> Sequence[Any]:
    """Return a model's runs. A list holds runs, unless it holds a list or a record per query."""
    if not isinstance(model, list | tuple):
        return [model]
    if not model:
        raise DataError("There is no run in this list. Give at least one.")
    return [model] if any(map(_answers_one_query, model[:10])) else model


def _answers_one_query(value: Any) -> bool:
    if isinstance(value, Mapping):
        return is_record(value) or all(map(np.isscalar, value.values()))
    if isinstance(value, list | tuple) and value and isinstance(value[0], tuple):
        return True  # These are pairs of an item and its score, or codes.
    return _is_one_list(value) or type(value).__name__ == "ItemList"


def _is_one_list(value: Any) -> bool:
    """Tell a list of item ids from a list of paths, which are a model's runs."""
    if not isinstance(value, list | tuple | np.ndarray) or not len(value):
        return False
    first = value[0]
    if not isinstance(first, str):
        return bool(np.isscalar(first))
    return file_label(first) == Path(first).name and not os.path.exists(first)  # noqa: PTH110


def _name(model: Any) -> str:
    if isinstance(model, Lists):
        return model._name
    if isinstance(model, str | os.PathLike):
        return file_label(model)
    if isinstance(model, ListsInPieces):
        return _name(model._source)
    if is_fitted_here(model):
        return str(getattr(model, "__name__", type(model).__name__))
    return "model"
