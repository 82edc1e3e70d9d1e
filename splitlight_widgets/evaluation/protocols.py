"""This module crosses choices of preprocessing and splitting into named splits."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..errors import DataError, TooSmallError, quoted, require_choice, require_whole, suggestion
from ..log.interactions import Interactions, require_events
from ..log.recipe import Step
from ..preprocessing.preprocess import Preprocess
from ..reading.read import LogLike, as_log
from ..reading.times.date_arguments import to_seconds
from ..splits.split import Split
from ..splits.splitters.registry import SPLITTERS
from ..splits.splitters.splitter import Splitter
from .runner.presets import LISTABLE

_MOST_PROTOCOLS = 500
# These keywords take a list as one value, so only a list of lists is crossed.
_TAKE_LISTS = ("event_types", "target_events")


class Place(NamedTuple):
    """This is a split's place in a backtest. Its ``fold`` counts from 1, and is 0 without folds.

    ``group`` names its choices other than the cutoff and the model's ``age`` in seconds, and
    ``without_fold`` those other than the cutoff.
    """

    group: str
    without_fold: str
    fold: int
    age: float | None


class Protocols(Mapping[str, Split]):
    """This maps names to splits, and makes each split when it is first asked for."""

    def __init__(
        self,
        log: Interactions,
        recipes: dict[str, tuple[Preprocess, Splitter]],
        scoring: dict[str, Any],
        places: dict[str, Place],
    ) -> None:
        self.scoring, self.places, self._log, self._recipes = scoring, places, log, recipes
        self._logs: dict[str, Interactions] = {}
        self._splits: dict[str, Split] = {}

    def __getitem__(self, name: str) -> Split:
        if name not in self._splits:
            step, splitter = self._recipes[name]
            try:
                if step.call() not in self._logs:
                    has_effect = step.arguments.keys() - {"seed"}
                    self._logs[step.call()] = step.apply(self._log) if has_effect else self._log
                self._splits[name] = splitter.apply(self._logs[step.call()])
            except DataError as error:
                # The choices were checked before, so it is the data that does not allow them.
                raise TooSmallError(f"{name}: {error}") from error
        return self._splits[name]

    def __contains__(self, name: object) -> bool:
        return name in self._recipes

    def __iter__(self) -> Iterator[str]:
        return iter(self._recipes)

    def __len__(self) -> int:
        return len(self._recipes)

    def __repr__(self) -> str:
        return "\n  ".join([f"{len(self)} protocols of {self._log.name!r}:", *self])


def protocols(
    log: LogLike,
    *,
    splitter: str | Sequence[str] = "global_time_split",
    rolling: int | None = None,
    **choices: Any,
) -> Mapping[str, Split]:
    """Cross choices into named splits, for :func:`evaluate`, experiments and the comparer.

    Args:
        splitter: ``"leave_one_out"``, ``"global_time_split"`` or ``"random_split"``, or a list.
        rolling: This many cutoffs, one ``test_period`` apart, whose last period ends with the log.
        choices: Keywords of :func:`preprocess` and of the splitters, each with a value or a list
            of them; a splitter takes those that it has. ``k``, ``negatives`` and ``sampling`` go
            to an experiment's settings. With ``train_period`` or ``model_age``, ``validation`` is
            by default ``None``.

    >>> both = ["leave_one_out", "global_time_split"]
    >>> list(sl.protocols(sl.sample(), splitter=both, quantile=[0.8, 0.9]))
    ['leave-one-out', 'global time, quantile=0.8', 'global time, quantile=0.9']
    """
    source = as_log(log)
    require_events(source)
    scoring = {name: choices.pop(name) for name in LISTABLE if name in choices}
    kinds: list[type[Splitter]] = []
    for name in _values("splitter", splitter):
        require_choice("splitter", name := getattr(name, "__name__", name), SPLITTERS)
        kinds.append(SPLITTERS[name])
    steps: list[type[Step]] = [Preprocess, *kinds]
    known = {field.name for kind in steps for field in fields(kind)}
    if name := min(choices.keys() - known, default=""):
        whose = quoted(kind.function for kind in steps)
        raise DataError(f"{name}= is not a keyword of {whose}.{suggestion(name, known)}")
    if rolling is not None:
        choices["cutoff"] = _rolling_cutoffs(source, rolling, choices)
    if choices.keys() & {"train_period", "model_age"}:
        choices.setdefault("validation", None)  # Otherwise train would end earlier than is asked.
    options = {name: _values(name, value) for name, value in choices.items()}
    if (count := len(kinds) * np.prod([len(each) for each in options.values()])) > _MOST_PROTOCOLS:
        raise DataError(f"That makes {count:,} protocols. Keep it to {_MOST_PROTOCOLS}.")
    recipes: dict[str, tuple[Preprocess, Splitter]] = {}
    places: dict[str, Place] = {}
    for kind, *values in product(kinds, *options.values()):
        chosen = dict(zip(options, values, strict=True))
        step, made = Preprocess.of(chosen), kind.of(chosen)
        matter = {*vars(step), *made.arguments, *(vars(made).keys() - {"validation_share"})}
        words = {"": kind.label} if len(kinds) > 1 else {}
        words |= {n: f"{n}={v}" for n, v in chosen.items() if len(options[n]) > 1 and n in matter}
        name = _joined(words) or kind.label
        recipes.setdefault(name, (step, made))
        fold = options["cutoff"].index(chosen["cutoff"]) + 1 if rolling and "cutoff" in words else 0
        of_folds, age = ["cutoff"] if fold else [], getattr(made, "model_age", None)
        places[name] = Place(
            _joined(words, "model_age", *of_folds), _joined(words, *of_folds), fold, age
        )
    return Protocols(source, recipes, scoring, places)


def _joined(words: Mapping[str, str], *left_out: str) -> str:
    return ", ".join(word for keyword, word in words.items() if keyword not in left_out)


def _values(name: str, given: Any) -> list[Any]:
    """Return the values to try for a keyword, which was given one value or a list of them."""
    is_list = isinstance(given, list | tuple | range | np.ndarray | pd.Index)
    if is_list and not len(given):
        raise DataError(f"{name}= is an empty list. Give it at least one value.")
    if is_list and name in _TAKE_LISTS:
        is_list = all(isinstance(each, list | tuple | None) for each in given)
    return list(given) if is_list else [given]


def _rolling_cutoffs(log: Interactions, count: int, choices: Mapping[str, Any]) -> list[str]:
    """Return ``count`` cutoffs, one test period apart, whose last period ends with the log."""
    require_whole("rolling", count, least=1)
    log._require_clock("rolling=", "Leave it out.")
    periods = _values("test_period", choices.get("test_period"))
    if len(periods) > 1 or periods[0] is None or choices.keys() & {"cutoff", "quantile"}:
        raise DataError("rolling= takes one test_period=, and places the cutoffs by itself.")
    assert log._ends is not None
    end = pd.Timestamp(log._ends[1] // log._ticks_per_second, unit="s")
    step = pd.Timedelta(seconds=to_seconds(periods[0], "test_period"))
    return [str(end - n * step).removesuffix(" 00:00:00") for n in range(count, 0, -1)]
