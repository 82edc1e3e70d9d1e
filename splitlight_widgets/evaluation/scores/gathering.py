"""This module lines up the user's models and the baselines on the same queries and candidates."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from ...arrays import Mask
from ...errors import DataError, require_choice
from ...models.model import BUILT_IN, Model, named_models
from ...splits.stage_queries import StageQueries
from ...units import listed
from ..lists.answers import Answers, answers_of
from ..lists.read_lists import Lists, read_lists
from ..scoring.top_lists import TopLists
from .baseline_choice import choose_baselines
from .candidates import Candidates, Scope, can_be_kept_to, own_candidates, scope_of
from .fitting import Setup, knows_validation_period
from .given_models import about, by_name, is_fitted_here, runs_of

WhichQueries = Literal["all", "answered"]


@dataclass(frozen=True, eq=False)
class GivenRun:
    """This holds lists that were made elsewhere, both as read and as joined to the queries."""

    lists: Lists
    answers: Answers
    notes: list[str]


@dataclass(frozen=True, eq=False)
class ScoredModel:
    """This holds a model's run for each seed, and says which items they were ranked among.

    With shared names, ``lenient`` has the same runs as they would be if any such name hit.
    """

    runs: Sequence[TopLists]
    scope: Scope
    given: Sequence[GivenRun] = ()
    baseline: bool = False
    model: Model | None = None  # This is set if it was trained here.
    lenient: Sequence[TopLists] = ()

    @property
    def caveat(self) -> str:
        """This says why a network was trained too poorly to support a verdict, or is empty."""
        return next((run.caveat for run in self.runs if run.caveat), "")

    @property
    def answered(self) -> Mask:
        """This marks the queries that every run has a list for."""
        answered: Mask = np.logical_and.reduce([run.answered for run in self.runs])
        return answered


@dataclass(frozen=True, eq=False)
class Lineup:
    """A lineup has the user's models and then the baselines, by name, on the ``asked`` queries."""

    setup: Setup
    asked: StageQueries
    models: dict[str, ScoredModel]
    candidates: Candidates | None
    notes: list[str]
    is_preview: bool = False

    def only(self, kept: Mask) -> "Lineup":
        """Narrow the comparison of all models to some of the queries."""
        if kept.all():
            return self
        models = {
            name: replace(
                each,
                runs=[run.only(kept) for run in each.runs],
                lenient=[run.only(kept) for run in each.lenient],
            )
            for name, each in self.models.items()
        }
        candidates = self.candidates and self.candidates.only(kept)
        return replace(self, asked=self.asked.only(kept), models=models, candidates=candidates)


@dataclass(frozen=True)
class Request:
    """This says how one set of models is lined up. ``depth`` is the greatest cutoff."""

    baselines: Iterable[str] | None
    candidates: bool | None
    queries: WhichQueries
    tune: bool
    negatives: int | None
    depth: int
    is_preview: bool


class ModelScorer:
    """This lines up one set of models after another. Its setups keep the built-in ones' lists.

    With ``refit=None``, those are refitted if the given lists show that they knew validation.
    """

    def __init__(self, setup: Setup, least_k: int, refit: bool | None) -> None:
        self.asked, self._setup, self._least_k, self._refit = setup.asked, setup, least_k, refit
        self._setups: dict[tuple[object, ...], Setup] = {}

    @cached_property
    def _given_candidates(self) -> Candidates | None:
        pairs = self.asked.negative_codes
        return None if pairs is None else Candidates(pairs)

    def read(self, source: Any) -> GivenRun:
        if isinstance(source, GivenRun):
            return source
        lists = read_lists(source)
        return GivenRun(lists, *answers_of(lists, self.asked))

    def gather(self, models: Any, request: Request) -> Lineup:
        """Read the given lists, fit the other models and the baselines, and line them all up."""
        candidates, queries, depth = request.candidates, request.queries, request.depth
        require_choice("candidates", candidates, (None, True, False))
        require_choice("queries", queries, ("all", "answered"))
        require_choice("tune", request.tune, (True, False))
        named, setup = by_name(models), self._setup_for(request, bool(self._refit))
        chosen, notes = choose_baselines(setup, request.baselines, request.is_preview)
        fitted: dict[str, Model] = {}
        given: dict[str, list[GivenRun]] = {}
        for name, model in named.items():
            with about(name):
                if is_fitted_here(model):
                    fitted |= named_models({name: model})
                else:
                    given[name] = list(map(self.read, runs_of(model)))
        rivals = {}
        for name in (name for name in chosen if BUILT_IN[name] not in fitted.values()):
            rivals[f"{name} (baseline)" if name in named else name] = BUILT_IN[name]
        if not named and not rivals:
            raise DataError("There is nothing to score. Pass lists as {'name': lists}.")

        among, scopes = self._candidates(candidates, given)
        if self._refit is None and (fitted or rivals):
            rank_all = {name: runs for name, runs in given.items() if scopes[name] == "all"}
            if knew := [name for name, runs in rank_all.items() if _knew_validation(runs, depth)]:
                setup = self._setup_for(request, refit=True)
                notes.insert(
                    0,
                    f"That is because the lists of {listed(knew)} hold items that only the "
                    "validation period has (refit=False keeps to train).",
                )
        scope: Scope = "all" if among is None else "given"
        if setup.settings.get("negatives", setup.preset.negatives):
            if given:
                raise DataError(
                    "Given lists cannot be ranked among sampled negatives. Leave negatives= out."
                )
            among, scope = None, "sampled"
        trained = fitted | rivals
        found = zip(trained.items(), setup.lists(list(trained.values()), among), strict=True)
        lined_up = {
            name: ScoredModel(runs, scope, baseline=name in rivals, model=model)
            for (name, model), runs in found
        }
        for name, runs in given.items():
            lined_up[name] = self._of_lists(runs, scopes[name], among, request)
        lined_up = {name: lined_up[name] for name in (*named, *rivals)}
        lineup = Lineup(setup, self.asked, lined_up, among, notes, request.is_preview)
        return self._on_chosen_queries(lineup, queries)

    def _setup_for(self, request: Request, refit: bool) -> Setup:
        key = refit, request.tune, request.depth, request.negatives
        if key not in self._setups:
            sampling = {} if request.negatives is None else {"negatives": request.negatives}
            settings = {**self._setup.settings, **sampling}
            self._setups[key] = replace(
                self._setup, refit=refit, tune=request.tune, depth=request.depth, settings=settings
            )
        return self._setups[key]

    def _candidates(
        self, wanted: bool | None, given: Mapping[str, Sequence[GivenRun]]
    ) -> tuple[Candidates | None, dict[str, Scope]]:
        """Decide what the models that are fitted here rank among, and tell what the others did."""

        def scopes(candidates: Candidates | None) -> dict[str, Scope]:
            found: dict[str, Scope] = {}
            for name, runs in given.items():
                each = {scope_of(run.answers, candidates, self._least_k) for run in runs}
                found[name] = each.pop() if len(each) == 1 else "own"
            return found

        among = self._given_candidates
        found = scopes(among)
        sampled = next((name for name in found if found[name] == "own"), None)
        if wanted and among is None:
            if sampled is None:
                raise DataError(
                    "candidates=True needs a split that came with negatives, or lists that hold "
                    "their own. Leave it out."
                )
            among = own_candidates(given[sampled][0].answers, sampled)
            found = scopes(among)
        is_used = not given or "given" in found.values() if wanted is None else wanted
        return among if is_used else None, found

    def _of_lists(
        self, runs: Sequence[GivenRun], scope: Scope, among: Candidates | None, request: Request
    ) -> ScoredModel:
        """Make a scored model of the given runs.

        A ranking of all items is kept to the candidates if that leaves enough of it, or if the
        caller asked for candidates.
        """
        depth, is_asked_for = request.depth, bool(request.candidates)
        if among is not None and scope == "all":
            fits = is_asked_for or all(can_be_kept_to(run.answers, among, depth) for run in runs)
            scope = "given" if fits else "all"
        pairs = among.pairs if among is not None and scope == "given" else None
        tops = [run.answers.top(depth, pairs) for run in runs]
        if all(run.answers.named is None or run.answers.named.counts.max() < 2 for run in runs):
            return ScoredModel(tops, scope, runs)
        lenient = [run.answers.top(depth, pairs, any_name_hits=True) for run in runs]
        return ScoredModel(tops, scope, runs, lenient=lenient)

    def _on_chosen_queries(self, lineup: Lineup, queries: WhichQueries) -> Lineup:
        """Leave out queries that lack negatives and, if asked, those that a model lacks."""
        asked, kept, notes = (
            lineup.asked,
            np.ones(len(lineup.asked), dtype=bool),
            list(lineup.notes),
        )
        if lineup.candidates is not None:
            if lineup.candidates.model is None:
                kept = ~asked.lack_negatives
            else:
                kept = lineup.candidates.counts(len(asked)) > 0
            if lacking := int(np.count_nonzero(~kept)):
                notes.append(f"{lacking:,} of the queries lack negatives, and are left out.")
        if queries == "answered":
            answered = np.logical_and.reduce([each.answered for each in lineup.models.values()])
            if not (answered & kept).any():
                raise DataError(
                    "queries='answered' leaves nothing, since no query has a list from every "
                    "model. Evaluate the models one by one."
                )
            if (kept & ~answered).any():
                notes.append(
                    f"All models are scored on the {(kept & answered).sum():,} of "
                    f"{kept.sum():,} queries that each of them has a list for."
                )
            kept = kept & answered
        return replace(lineup, notes=notes).only(kept)


def _knew_validation(runs: Sequence[GivenRun], depth: int) -> bool:
    return any(knows_validation_period(run.answers, depth) for run in runs)
