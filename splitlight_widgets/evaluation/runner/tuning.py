"""This module chooses the baselines' settings on validation data, and never sees a test target."""

import math
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...errors import DataError
from ...models.baseline import Baseline, Settings
from ...models.baselines import BASELINES
from ...models.histories import Histories, Train
from ...models.model import Model
from ...splits.assignment import Assignment
from ...splits.validating import held_out_of_train, sound_validation
from ...units import listed
from ..scoring.ranking import rank_baseline
from ..scoring.settings import Scoring
from ..scoring.tasks import Task, make_task

Check = Callable[[], None]  # This raises an error if the work is no longer wanted.

_LEAST_QUERIES = 30
_MOST_QUERIES, _MOST_AMONG_NEGATIVES = 12_000, 2_000
_MOST_INPUT_EVENTS, _LONGEST_INPUT = 200_000, 50
_MOST_TRAIN_EVENTS = 1_500_000


class Choice(NamedTuple):
    """A choice holds a baseline's settings, and their score on validation if it had any.

    ``searched`` gives the values that each tuned setting could take, and ``trials`` counts the
    combinations that were tried.
    """

    settings: Settings
    value: float = math.nan
    searched: Mapping[str, tuple[Any, ...]] = {}
    trials: int = 0


class Validation(NamedTuple):
    """This is what settings are tried on. Its task's test queries are no test targets."""

    task: Task
    is_held_out: bool

    def describe(self) -> str:
        source = "queries held out of train" if self.is_held_out else "validation queries"
        return f"{len(self.task.test):,} {source}"


class Tuner:
    """A tuner gives each baseline its settings on one split, and remembers them.

    The settings that the user has ``given`` stay as they are. The others are searched if it
    ``tunes``, and are the fixed ones if not. If the validation stage is what will be scored, it is
    not ``free`` to be tuned on.
    """

    def __init__(
        self,
        split: Assignment,
        scoring: Scoring,
        metric: str,
        given: Mapping[str, Settings],
        tunes: bool,
        free: bool = True,
        threads: int | None = None,
    ) -> None:
        self.metric, self.tunes, self.trials_done = metric, tunes, 0
        self._split, self._scoring, self._given, self._free = split, scoring, given, free
        self._threads = threads
        self._chosen: dict[str, Choice] = {}
        self._locks = {name: threading.Lock() for name in ("", *BASELINES)}

    @property
    def validation(self) -> Validation | None:
        """This is None if the split is too small to validate on."""
        with self._locks[""]:
            return self._validation

    def choice(self, name: str, check: Check = lambda: None) -> Choice:
        """Give a baseline's settings. Without tuning, this fits nothing."""
        if self.tunes and BASELINES[name].declared:
            return self.validated(name, check)
        return Choice(BASELINES[name](self._given.get(name, {})).settings)

    def settings_of(self, model: Model) -> Callable[[Check], Settings]:
        """Return what gives a job its settings, which only a baseline has."""
        return lambda check: self.choice(model.name, check).settings if model.is_baseline else {}

    def stored(self, name: str) -> dict[str, Any]:
        """Give what identifies a baseline's settings without a search. Fixed ones need none."""
        is_tuned = self.tunes and BASELINES[name].declared
        return dict(self._given.get(name, {})) | ({"tuned": True} if is_tuned else {})

    def is_fixed(self, name: str) -> bool:
        """Tell whether a baseline has just the settings that it has by default."""
        return self.choice(name).settings == BASELINES[name]({}).settings

    def notes(self, names: Sequence[str]) -> list[str]:
        """Say how these baselines were tuned, and give any settings other than the fixed ones."""
        tuned = [name for name in names if self.choice(name).searched]
        notes = []
        if tuned and self.validation:
            notes.append(
                f"Tuned by {self.metric} on {self.validation.describe()}: {listed(tuned)}."
            )
        for name in (name for name in names if not self.is_fixed(name)):
            notes.append(f"{name} has {written(self.choice(name).settings)}.")
        return notes

    def validated(self, name: str, check: Check) -> Choice:
        """Give a baseline's settings with their score on validation."""
        with self._locks[name]:
            if name not in self._chosen:
                self._chosen[name] = self._search(BASELINES[name], self._given.get(name, {}), check)
            return self._chosen[name]

    @cached_property
    def _validation(self) -> Validation | None:
        if self._free:
            task = make_task(sound_validation(self._split), stage="validation")
            if _is_enough(task):
                return Validation(self._sample(task), is_held_out=False)
        try:
            task = make_task(held_out_of_train(self._split))
        except DataError:
            return None
        return Validation(self._sample(task), is_held_out=True) if _is_enough(task) else None

    def _sample(self, task: Task) -> Task:
        """Bound the work of a trial, by drawing queries and, from a large train, users."""
        queries, rng = task.test, np.random.default_rng(0)
        length = np.minimum(queries.inputs.lengths, _LONGEST_INPUT).mean() + 1
        most = _MOST_AMONG_NEGATIVES if self._scoring.negatives else _MOST_QUERIES
        drawn = rng.permutation(len(queries))[: min(most, int(_MOST_INPUT_EVENTS / length))]
        share = _MOST_TRAIN_EVENTS / len(task.train.items)
        train = task.train.take(rng.random(len(task.train)) < share)
        return replace(task, train=train, test=queries.take(np.sort(drawn)))

    def _search(self, kind: type[Baseline], given: Settings, check: Check) -> Choice:
        fixed = kind(given).settings
        if self.validation is None:
            return Choice(fixed)
        task, values = self.validation.task, dict[tuple[Any, ...], float]()
        train = Train(task.train, None)

        def checked(inputs: Histories) -> Histories:
            check()
            return inputs

        def value(settings: Settings) -> float:
            """Score some settings once. Beyond the budget, new ones lose."""
            key = tuple(settings.values())
            if key not in values and len(values) < kind.trials:
                check()
                model = kind(settings)
                model.fit(train, 0, lambda _: math.nan)
                found = rank_baseline(model, task.test, self._scoring, 0, checked, self._threads)
                values[key] = found.ranks.by_user(self.metric).value
                self.trials_done += 1
            return values.get(key, -math.inf)

        free = {
            name: each
            for name, each in kind.declared.items()
            if self.tunes and name not in given and self._can_matter(name)
        }
        start = fixed | {name: each.start for name, each in free.items() if each.start is not None}
        grids = {name: tuple(each.grid) for name, each in free.items() if each.grid}
        best = _climb(value, max(fixed, start, key=value), grids)
        searched = {
            name: grids.get(name) or (each.fixed, each.start)
            for name, each in free.items()
            if each.grid or each.start is not None
        }
        return Choice(best, value(best), searched, len(values))

    def _can_matter(self, setting: str) -> bool:
        if setting == "repeat_weight":
            return not self._scoring.mask_seen
        return setting != "tie_weight" or bool(self._split.log._events.tied.any())


def written(settings: Settings) -> str:
    """Write settings for a sentence, as in "alpha 10 and factors 64"."""
    return listed(
        [f"{name.replace('_', ' ')} {value_text(each)}" for name, each in settings.items()]
    )


def value_text(value: Any) -> str:
    return value if isinstance(value, str) else f"{value:g}"


def _is_enough(task: Task) -> bool:
    return len(task.test) >= _LEAST_QUERIES and bool((task.train.lengths > 1).any())


def _climb(
    value: Callable[[Settings], float], start: Settings, grids: Mapping[str, tuple[Any, ...]]
) -> Settings:
    """Move one setting at a time along its grid while the score rises, until none can move."""
    best, before = dict(start), None
    while best != before:
        before = best
        for name, grid in grids.items():
            for direction in (1, -1):
                while 0 <= (place := grid.index(best[name]) + direction) < len(grid):
                    moved = best | {name: grid[place]}
                    if value(best) >= value(moved):
                        break
                    best = moved
    return best
