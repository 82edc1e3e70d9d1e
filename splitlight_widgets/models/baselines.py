"""A model has to beat these baselines. A new one takes a class and a line in ``BASELINES``."""

from collections.abc import Mapping
from typing import Any

from ..errors import DataError, quoted, suggestion
from .baseline import Baseline, Settings
from .counting import Markov, OwnHistory, Popularity, RecentPopularity
from .item_knn import ItemKNN
from .linear import EASE, IALS
from .sequential_rules import LastItemRules, SequentialRules

BASELINES: dict[str, type[Baseline]] = {
    "popularity": Popularity,
    "recent_popularity": RecentPopularity,
    "own_history": OwnHistory,
    "markov": Markov,
    "itemknn": ItemKNN,
    "sequential_rules": SequentialRules,
    "last_item_rules": LastItemRules,
    "ease": EASE,
    "ials": IALS,
}


def baseline_settings(settings: Mapping[str, Any]) -> dict[str, Settings]:
    """Check and return the entries of a caller's ``settings`` that are named for a baseline."""
    found: dict[str, Settings] = {}
    for model in (name for name in settings if name in BASELINES):
        declared, given = BASELINES[model].declared, settings[model]
        if not isinstance(given, Mapping):
            example = "{'ease': {'regularization': 500}}"
            raise DataError(f"A baseline's settings are a mapping, as in settings={example}.")
        if unknown := [name for name in given if name not in declared]:
            has = f"Its settings are {quoted(declared)}" if declared else "It has none"
            hint = suggestion(unknown[0], declared)
            raise DataError(f"{unknown[0]!r} is not a setting of {model}.{hint} {has}.")
        found[model] = {name: declared[name].checked(name, given[name]) for name in given}
    return found
