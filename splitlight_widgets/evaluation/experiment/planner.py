"""The planner checks what a user asks for, and turns it into a study."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...errors import DataError, require_choice, require_whole
from ...log.interactions import Interactions
from ...models.model import BUILT_IN, named_models
from ...reading.read import LogLike, as_log
from ...splits.exchange.several import made_splits
from ...splits.split import Split
from ..protocols import Protocols
from ..runner.presets import PRESETS, scorings, seed_list
from .arms import Arm, make_arms
from .conditions import CURATION, SHUFFLES
from .study import Study

Data = LogLike | Split


class Design(NamedTuple):
    """A design holds the keywords of :func:`run_experiment` that decide which runs there are."""

    models: Any
    shuffles: Iterable[str]
    seeds: Any
    preset: str
    predict: str
    holdout: int
    curation: Iterable[str]
    settings: Mapping[str, Any] | None
    refit: bool = False
    candidates: bool = True
    tune: bool = False


class Planner:
    """A planner plans studies of the same data, and keeps what the next may share with the last."""

    def __init__(self, data: Data | Mapping[str, Data]) -> None:
        self.named = isinstance(data, Mapping)
        self.data, self._unmade = _by_name(data)
        self._scoring = data.scoring if isinstance(data, Protocols) else {}
        self.models = dict(BUILT_IN)
        self._arms: tuple[object, dict[str, Arm], list[str]] = (None, {}, [])
        self._study: tuple[object, Study] | None = None

    @property
    def rated(self) -> bool:
        """This is true if every log has ratings."""
        logs = (d._assignment.log if isinstance(d, Split) else d for d in self.data.values())
        return all("rating" in log._extras for log in logs)

    def plan(self, asked: Design) -> tuple[Design, Study]:
        """Check a design, and return it in plain JSON values together with its study."""
        models, shuffles, seeds, preset, predict, holdout, curation, settings, refit, *_ = asked
        require_choice("candidates", asked.candidates, (True, False))
        require_choice("tune", asked.tune, (True, False))
        require_choice("refit", refit, (True, False))
        require_choice("preset", preset, PRESETS)
        require_choice("predict", predict, ("item", "rating"))
        require_whole("holdout", holdout, least=1)
        if not isinstance(settings, Mapping | None):
            raise DataError(f"settings= takes a mapping such as {{'k': 20}}, not {settings!r}.")
        picked = named_models(models, self.models)
        listed = seed_list(PRESETS[preset].seeds if seeds is None else seeds)
        data_design: dict[str, Any] = {
            "preset": preset,
            "predict": predict,
            "holdout": int(holdout),
            "curation": _chosen("curation", curation, CURATION),
            "settings": {
                name: value.item() if isinstance(value, np.generic) else value
                for name, value in {**self._scoring, **(settings or {})}.items()
            },
            "refit": bool(refit),
            "candidates": bool(asked.candidates),
            "tune": bool(asked.tune),
        }
        design: dict[str, Any] = data_design | {
            "models": list(picked),
            "shuffles": _chosen("shuffles", shuffles, SHUFFLES),
            "seeds": len(listed) if listed == list(range(len(listed))) else listed,
        }
        if self._arms[0] != data_design:
            self._arms = data_design, *self._make_arms(**data_design)
        if not self._study or self._study[0] != (design, picked):
            _, arms, too_small = self._arms
            study = Study(arms, picked, design["shuffles"], listed, [*self._unmade, *too_small])
            self._study = (design, picked), study
        self.models |= picked
        return Design(**design), self._study[1]

    def _make_arms(
        self,
        preset: str,
        predict: str,
        holdout: int,
        curation: list[str],
        settings: dict[str, Any],
        refit: bool,
        candidates: bool,
        tune: bool,
    ) -> tuple[dict[str, Arm], list[str]]:
        if predict == "rating" and curation:
            raise DataError("curation= is about predicting items. Leave it out for ratings.")
        has_splits = any(isinstance(each, Split) for each in self.data.values())
        if holdout > 1 and (predict == "item" or has_splits):
            raise DataError("holdout= applies only to predict='rating' on a log. Leave it at 1.")
        if predict == "rating" and len(scorings(settings)) > 1:
            raise DataError("Ratings are not ranked, so they take no list of k or negatives.")
        held = holdout if predict == "rating" else None
        return make_arms(
            self.data, PRESETS[preset], settings, held, curation, refit, candidates, tune
        )


def _by_name(
    data: Data | Mapping[str, Data],
) -> tuple[Mapping[str, Interactions | Split], list[str]]:
    """Return the logs and splits by name, and a note on each protocol that is too small."""
    if isinstance(data, Split):
        return {data._assignment.log.name: data}, []
    if isinstance(data, Protocols):
        return made_splits(data)
    if not isinstance(data, Mapping):
        log = as_log(data)
        return {log.name: log}, []
    if not data:
        raise DataError("There is no data. Pass a log, a split, or several as {'name': split}.")
    named = {str(name): each for name, each in data.items()}
    return {
        n: each if isinstance(each, Split) else as_log(each, n) for n, each in named.items()
    }, []


def _chosen(keyword: str, names: object, known: Sequence[str]) -> list[str]:
    """Check one name or several, and return them in the order of ``known``."""
    given = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    for name in given:
        require_choice(keyword, name, known)
    return [name for name in known if name in given]
