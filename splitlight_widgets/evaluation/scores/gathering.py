"""All that is compared: the user's models and the baselines, on the same queries and candidates."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from ...arrays import Mask
from ...errors import DataError, quoted, require_choice
from ...models.baselines import BASELINES
from ...models.model import Model, named_models
from ...shards.progress import progress
from ...shards.threads import in_threads
from ...splits.stage_queries import StageQueries
from .candidates import Candidates, Scope, can_be_kept_to, own_candidates, scope_of
from .fitting import Fitter
from .given_models import BUILT_IN, about, by_name, is_fitted_here, runs_of
from ..lists.answers import Answers, answers_of
from ..lists.read_lists import Lists, read_lists
from ..scoring.top_lists import TopLists

WhichQueries = Literal["all", "answered"]

_MOST_UNASKED_CELLS = 3 * 10**9  # So many queries times items take seconds for each baseline.


@dataclass(frozen=True, eq=False)
class GivenRun:
    """Lists that were made elsewhere, as they were read and as they answer all of the queries."""

    lists: Lists
    answers: Answers
    notes: list[str]


@dataclass(frozen=True, eq=False)
class Contender:
    """A model with one run for each seed, and the items that those were ranked among.

    With shared names, ``lenient`` has the same runs as they would be if any such name hit.
    """

    runs: Sequence[TopLists]
    scope: Scope
    given: Sequence[GivenRun] = ()
    baseline: bool = False
    lenient: Sequence[TopLists] = ()

    @property
    def answered(self) -> Mask:
        """The queries that every run has a list for."""
        answered: Mask = np.logical_and.reduce([run.answered for run in self.runs])
        return answered


@dataclass(frozen=True, eq=False)
class Field:
    """The user's models and then the baselines, by name, on the queries that are ``asked``."""

    asked: StageQueries
    contenders: dict[str, Contender]
    candidates: Candidates | None
    notes: list[str]

    def only(self, kept: Mask) -> "Field":
        """Compare all on some of the queries."""
        if kept.all():
            return self
        contenders = {
            name: replace(
                each,
                runs=[run.only(kept) for run in each.runs],
                lenient=[run.only(kept) for run in each.lenient],
            )
            for name, each in self.contenders.items()
        }
        candidates = self.candidates and self.candidates.only(kept)
        return Field(self.asked.only(kept), contenders, candidates, self.notes)


class Gatherer:
    """Keeps the lists of the built-in models, so that other lists can be set beside them."""

    def __init__(self, fitter: Fitter, seeds: Sequence[int], least_k: int) -> None:
        self.fitter, self._seeds, self._least_k = fitter, seeds, least_k
        self._kept: dict[tuple[Model, Candidates | None], list[TopLists]] = {}

    @cached_property
    def _given_candidates(self) -> Candidates | None:
        pairs = self.fitter.asked.negative_codes
        return None if pairs is None else Candidates(pairs)

    def read(self, source: Any) -> GivenRun:
        if isinstance(source, GivenRun):
            return source
        lists = read_lists(source)
        return GivenRun(lists, *answers_of(lists, self.fitter.asked))

    def gather(
        self,
        models: Any,
        baselines: Iterable[str] | None,
        candidates: bool | None,
        queries: WhichQueries,
    ) -> Field:
        require_choice("candidates", candidates, (None, True, False))
        require_choice("queries", queries, ("all", "answered"))
        named = by_name(models)
        chosen, notes = self._baselines(baselines)
        fitted: dict[str, Model] = {}
        given: dict[str, list[GivenRun]] = {}
        for name, model in named.items():
            with about(name):
                if is_fitted_here(model):
                    fitted |= named_models({name: model}, BUILT_IN)
                else:
                    given[name] = list(map(self.read, runs_of(model)))
        rivals = {}
        for name in (name for name in chosen if BUILT_IN[name] not in fitted.values()):
            rivals[f"{name} (baseline)" if name in named else name] = BUILT_IN[name]
        if not named and not rivals:
            raise DataError("There is nothing to score. Pass lists as {'name': lists}.")

        among, scopes = self._candidates(candidates, given)
        scope: Scope = "all" if among is None else "given"
        contenders = {
            name: Contender(runs, scope, baseline=name in rivals)
            for name, runs in self._fit(fitted | rivals, among).items()
        }
        for name, runs in given.items():
            contenders[name] = self._of_lists(runs, scopes[name], among, bool(candidates))
        contenders = {name: contenders[name] for name in (*named, *rivals)}
        field = Field(self.fitter.asked, contenders, among, notes)
        return self._on_chosen_queries(field, queries)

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
        self, runs: Sequence[GivenRun], scope: Scope, among: Candidates | None, is_asked_for: bool
    ) -> Contender:
        """A ranking of all items is kept to the candidates if that leaves enough of it."""
        depth = self.fitter.depth
        if among is not None and scope == "all":
            fits = is_asked_for or all(can_be_kept_to(run.answers, among, depth) for run in runs)
            scope = "given" if fits else "all"
        pairs = among.pairs if among is not None and scope == "given" else None
        tops = [run.answers.top(depth, pairs) for run in runs]
        if all(run.answers.named is None or run.answers.named.counts.max() < 2 for run in runs):
            return Contender(tops, scope, runs)
        lenient = [run.answers.top(depth, pairs, any_name_hits=True) for run in runs]
        return Contender(tops, scope, runs, lenient=lenient)

    def _on_chosen_queries(self, field: Field, queries: WhichQueries) -> Field:
        asked, kept, notes = field.asked, np.ones(len(field.asked), dtype=bool), list(field.notes)
        if field.candidates is not None:
            if field.candidates.model is None:
                kept = ~asked.lack_negatives
            else:
                kept = field.candidates.counts(len(asked)) > 0
            if lacking := int(np.count_nonzero(~kept)):
                notes.append(f"{lacking:,} of the queries lack negatives, and are left out.")
        if queries == "answered":
            answered = np.logical_and.reduce([each.answered for each in field.contenders.values()])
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
        return replace(field, notes=notes).only(kept)

    def _fit(
        self, models: Mapping[str, Model], among: Candidates | None
    ) -> dict[str, list[TopLists]]:
        def runs(name: str) -> list[TopLists]:
            model, key = models[name], (models[name], among)
            if model is BUILT_IN["recent_popularity"]:
                self.fitter.asked.assignment.log.require_clock("recent_popularity")
            if key not in self._kept:
                negatives = None if among is None else among.pairs
                with about(name):
                    self._kept[key] = self.fitter.runs(model, self._seeds, negatives)
            return self._kept[key]

        with progress() as say:
            counting = [name for name, model in models.items() if model.counts]
            if counting:
                say("Fitting the baselines", None)
                self.fitter.task, self.fitter.settled  # noqa: B018 - made once, before the threads
            found = dict(zip(counting, in_threads(runs, counting), strict=True))
            for name in (name for name in models if name not in found):
                say(f"Training {name}", None)
                found[name] = runs(name)
        return found
