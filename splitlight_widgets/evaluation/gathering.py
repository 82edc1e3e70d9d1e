"""From what a user passes as models to their lists, with the baselines beside them."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import DataError, quoted, require_choice
from ..models.baselines import BASELINES
from ..models.model import NEURAL, Model, named_models
from ..shards.progress import progress
from ..shards.threads import in_threads
from .entries import entries_of
from .fitting import Fitter
from .ranked_lists import Lists, Matched, arrange, candidate_rows, match

BUILT_IN = {name: Model(name, identity=name) for name in (*BASELINES, *NEURAL)}

_MOST_UNASKED_CELLS = 3 * 10**9  # queries times items: a few seconds for each baseline
_WITHIN_CANDIDATES = 0.99


@dataclass(frozen=True, eq=False)
class Contender:
    """A model with one run for each seed. ``given`` lists were made elsewhere."""

    runs: Sequence[Lists]
    given: bool = False
    baseline: bool = False


@dataclass(frozen=True, eq=False)
class Field:
    """All that is compared, by name: the user's models, then the baselines."""

    contenders: dict[str, Contender]
    among_candidates: bool
    notes: list[str]


class Gatherer:
    """Keeps the lists of the built-in models, so that other lists can be set beside them."""

    def __init__(self, fitter: Fitter, seeds: Sequence[int]) -> None:
        self.fitter, self._seeds = fitter, seeds
        self._kept: dict[tuple[Model, bool], list[Lists]] = {}

    def gather(
        self, models: Any, baselines: Iterable[str] | None, candidates: bool | None
    ) -> Field:
        asked, named = self.fitter.asked, _by_name(models)
        chosen, notes = self._baselines(baselines)
        fitted: dict[str, Model] = {}
        given: dict[str, list[Matched]] = {}
        for name, model in named.items():
            with _about(name):
                if _is_fitted_here(model):
                    fitted |= named_models({name: model}, BUILT_IN)
                else:
                    given[name] = [match(entries_of(r, asked.ids), asked) for r in _runs(model)]
        rivals = {}
        for name in (name for name in chosen if BUILT_IN[name] not in fitted.values()):
            rivals[f"{name} (baseline)" if name in named else name] = BUILT_IN[name]
        if not named and not rivals:
            raise DataError("There is nothing to score. Pass lists as {'name': lists}.")
        among = self._among_candidates(candidates, [r for runs in given.values() for r in runs])
        found = self._fit(fitted | rivals, among)
        for name in list(given):
            found[name] = [self._arranged(run, among) for run in given.pop(name)]
            notes += dict.fromkeys(f"{name}: {note}" for run in found[name] for note in run.notes)
        contenders = {name: Contender(found[name], given=name not in fitted) for name in named}
        contenders |= {name: Contender(found[name], baseline=True) for name in rivals}
        return Field(contenders, among, notes)

    def _baselines(self, wanted: Iterable[str] | None) -> tuple[list[str], list[str]]:
        asked = self.fitter.asked
        if wanted is not None:
            names = [wanted] if isinstance(wanted, str) else list(dict.fromkeys(wanted or ()))
            for name in names:
                require_choice("baselines", name, BUILT_IN)
            return names, []
        if not self.fitter.item_counts.any():
            return [], ["Train has no rows, so there are no baselines."]
        if len(asked) * np.count_nonzero(self.fitter.item_counts) > _MOST_UNASKED_CELLS:
            names = ["popularity", "sequential_rules"]
            note = "With so many queries and items, baselines take minutes. Ask for some with"
            return [], [f"{note} baselines=[{quoted(names)}]."]
        timed = asked.assignment.log.timed
        return [name for name in BASELINES if timed or name != "recent_popularity"], []

    def _among_candidates(self, wanted: bool | None, given: Sequence[Matched]) -> bool:
        require_choice("candidates", wanted, (None, True, False))
        negatives = self.fitter.negatives
        if wanted and negatives is None:
            raise DataError("candidates=True needs a split that came with negatives. Leave it out.")
        if wanted is not None or negatives is None:
            return bool(wanted)
        shares = (candidate_rows(run, self.fitter.asked, negatives).mean() for run in given)
        return all(share >= _WITHIN_CANDIDATES for share in shares)

    def _arranged(self, run: Matched, among_candidates: bool) -> Lists:
        asked, negatives, whole = self.fitter.asked, self.fitter.negatives, True
        if among_candidates and negatives is not None:
            rows = candidate_rows(run, asked, negatives)
            if not (whole := bool(rows.all())):
                run = run[rows]
                run.notes.append(f"Listed items that are no candidates: {(~rows).sum():,}.")
        return arrange(run, asked, self.fitter.depth, keep_gaps=whole)

    def _fit(self, models: Mapping[str, Model], among_candidates: bool) -> dict[str, list[Lists]]:
        def runs(name: str) -> list[Lists]:
            model, key = models[name], (models[name], among_candidates)
            if model is BUILT_IN["recent_popularity"]:
                self.fitter.asked.assignment.log.require_clock("recent_popularity")
            if key not in self._kept:
                with _about(name):
                    self._kept[key] = self.fitter.runs(model, self._seeds, among_candidates)
            return self._kept[key]

        with progress() as say:
            counting = [name for name, model in models.items() if model.counts]
            if counting:
                say("Fitting the counting models", None)
                self.fitter.task, self.fitter.settled  # noqa: B018 - made once, before the threads
            found = dict(zip(counting, in_threads(runs, counting), strict=True))
            for name in (name for name in models if name not in found):
                say(f"Training {name}", None)
                found[name] = runs(name)
        return found


@contextmanager
def _about(name: str) -> Iterator[None]:
    try:
        yield
    except DataError as error:
        raise DataError(f"{name}: {error}") from error


def _by_name(models: Any) -> dict[str, Any]:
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


def _is_one_list(value: Any) -> bool:
    """Of item ids. A list of paths is a model's runs, and is told by their endings."""
    if not isinstance(value, list | tuple | np.ndarray) or not len(value):
        return False
    first = value[0]
    return (
        not Path(first).suffix and not Path(first).exists()
        if isinstance(first, str)
        else np.isscalar(first)
    )


def _name(model: Any) -> str:
    if isinstance(model, str | os.PathLike):
        return Path(model).name.partition(".")[0]
    if _is_fitted_here(model):
        return str(getattr(model, "__name__", type(model).__name__))
    return "model"


def _is_fitted_here(model: Any) -> bool:
    if isinstance(model, str):
        is_word = model.isidentifier() and not Path(model).exists()
        return model in BUILT_IN or is_word
    return all(callable(getattr(model, method, None)) for method in ("fit", "score"))


def _runs(model: Any) -> Sequence[Any]:
    """A list holds runs, unless it holds a list of items for each query."""
    if not isinstance(model, list | tuple):
        return [model]
    if not model:
        raise DataError("There is no run in this list. Give at least one.")
    return [model] if any(map(_is_one_list, model[:10])) else model
