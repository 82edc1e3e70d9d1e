"""These checks find faults in a model's lists and reasons to doubt its score, with their rows."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...arrays import Ints, Mask
from ...audit.metric import STATUSES, Finding, Status, worst
from ...audit.split.questions.negatives import NEGATIVES
from ...audit.split_audit import SplitAudit
from ...errors import require_choice
from ...models.top_items import NO_ITEM
from ...shards.threads import in_threads
from ...units import counted, listed, show
from ..lists.chance import at_chance
from ..lists.misreading import misreading
from ..number_text import score_text
from ..scoring.top_lists import TopLists
from .list_checks import LIST_CHECKS, ListCheck
from .results import RankedModels, pair

_NEARLY_PERFECT, _FAR_AHEAD, _LEAST_LEAD, _LEAST_QUERIES = 0.8, 3, 0.1, 30
_MUCH_HIGHER = 1.05
_OF_NEGATIVES = {check.name: check.label for check in NEGATIVES.checks}
_OF_THE_SPLIT = {"padding_item": "Padding as an item", **_OF_NEGATIVES}


class Raised(NamedTuple):
    """This is what a finding says of one model."""

    model: str
    status: Status
    sentence: str


@dataclass(frozen=True)
class ModelCheck:
    """This checks a model's scores as a whole. ``targets`` marks the targets behind a fault."""

    label: str
    run: Callable[[RankedModels, str], Raised | None]
    targets: Callable[[RankedModels, str], Mask]
    advice: str


class Checks:
    """This runs the checks on the user's models, and gives the findings and their rows."""

    def __init__(
        self,
        results: RankedModels,
        audit: Callable[[], SplitAudit],
        of_claims: Mapping[str, list[Raised]],
    ) -> None:
        self._results, self._asked, self._audit = results, results.asked, audit
        self._of_claims = of_claims

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        of_split = ["padding_item", *(_OF_NEGATIVES if self._uses_given_negatives else ())]
        found = [
            _merged(name, self._raised[name], check.advice)
            for checks in (MODEL_CHECKS, LIST_CHECKS)
            for name, check in checks.items()
        ]
        found += [self._audit()._check(name) for name in of_split]
        return tuple(sorted(filter(None, found), key=lambda each: -STATUSES.index(each.status)))

    @property
    def warnings(self) -> dict[str, list[str]]:
        """Give each warning's name with the models that it is about; one of the split has none."""
        return {
            finding.name: [
                each.model
                for each in self._raised.get(finding.name, ())
                if each.status == "warning"
            ]
            for finding in self.findings
            if finding.status == "warning"
        }

    @property
    def _uses_given_negatives(self) -> bool:
        return self._results.lineup.candidates is not None

    @cached_property
    def _raised(self) -> dict[str, list[Raised]]:
        def run(name: str) -> list[Raised]:
            if name in LIST_CHECKS:
                return self._of_lists(LIST_CHECKS[name])
            found = (MODEL_CHECKS[name].run(self._results, model) for model in self._results.own)
            return [*filter(None, found), *self._of_claims.get(name, [])]

        names = [*MODEL_CHECKS, *LIST_CHECKS]
        return dict(zip(names, in_threads(run, names), strict=True))

    def rows(self, name: str, targets: Callable[[], pd.DataFrame]) -> pd.DataFrame:
        """Return the queries, listed items or targets behind a finding.

        ``targets`` gives the row of every target that is scored.
        """
        require_choice("finding", name, LABELS)
        if name in LIST_CHECKS:
            check = LIST_CHECKS[name]
            marked = self._marked(replace(check, marks=check.rows or check.marks))
            tables = [self._listed(*each) for each in marked]
            columns = ["model", "query_id", "user_id"]
            return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=columns)
        if name in _OF_THE_SPLIT:
            rows, scored = self._audit().rows(name), targets()
            if rows.index.isin(scored.index).all():
                return scored.loc[rows.index]
            whole = self._results.setup.asked
            return rows.assign(query_id=whole.ids[whole.query[rows.index]])
        chosen = np.zeros(len(self._asked.query), dtype=bool)
        for raised in (each for each in self._raised[name] if each.model in self._results.own):
            chosen |= MODEL_CHECKS[name].targets(self._results, raised.model)
        return targets()[chosen]

    def _marked(self, check: ListCheck) -> Iterator[tuple[str, int, TopLists, Mask]]:
        """Yield the model, number, lists and marks of each run that the check applies to."""
        for name in self._results.own:
            model = self._results.models[name]
            for number, run in enumerate(model.runs if model.given or not check.of_given else ()):
                if (marks := check.marks(self._results, run)) is not None:
                    yield name, number, run, marks

    def _of_lists(self, check: ListCheck) -> list[Raised]:
        """Grade each model by the share of its queries or places that the check marks."""
        counts: dict[str, Ints] = {}
        for model, _, run, marks in self._marked(check):
            whole = len(marks) if marks.ndim == 1 else np.count_nonzero(run.items != NO_ITEM)
            counts[model] = counts.get(model, 0) + np.array([np.count_nonzero(marks), whole])
        raised = []
        for model, (count, whole) in counts.items():
            if count and (status := check.limits.grade(count / whole)) and status != "ok":
                sentence = check.says.format(model, f"{count:,}", show(count / whole, "share"))
                raised.append(Raised(model, status, sentence))
        return raised

    def _listed(self, model: str, number: int, run: TopLists, marks: Mask) -> pd.DataFrame:
        query, *place = np.nonzero(marks)
        table = pd.DataFrame({"query_id": self._asked.ids[query]})
        table["user_id"] = self._asked.user_ids[query]
        if place:
            table["item_id"], table["rank"] = run.item_ids[run.items[marks]], place[0] + 1
        else:
            table["listed"] = np.count_nonzero(run.items[query] != NO_ITEM, axis=1)
        if any(len(each.runs) > 1 for each in self._results.models.values()):
            table.insert(0, "run", number)
        table.insert(0, "model", model)
        return table


def _merged(name: str, raised: list[Raised], advice: str) -> Finding | None:
    """Join what one check says of several models into a finding with the worst status."""
    if not raised:
        return None
    status = worst(each.status for each in raised)
    return Finding(name, status, " ".join(each.sentence for each in raised), advice)


def _misread(results: RankedModels, model: str) -> Raised | None:
    """Report lists that score far better if read in another way, or no better than chance."""
    scored, setup = results.models[model], results.setup
    k, is_one = results.k, len(scored.given) == 1
    for number, given in enumerate(scored.given):
        whose = f"The lists of {model}" + ("" if is_one else f" (run {number})")
        lists, counts = given.lists, setup.item_counts
        if found := misreading(lists, given.answers, k, counts, lambda: setup.masking.advised):
            return Raised(
                model,
                "warning",
                f"{whose} seem misread: {found.change} gives NDCG@{k} {score_text(found.value)}, "
                f"and as they are they score {score_text(found.value_as_read)}.",
            )
        if scored.scope == "own":
            continue
        pool = None
        if scored.scope == "given" and results.lineup.candidates is not None:
            pool = results.lineup.candidates.counts(len(results.asked)) + 1
        others = [
            np.isfinite(results.ranks[name][0])
            for name in results.models
            if name != model and results.are_comparable(name, model)
        ]
        run = scored.runs[number]
        if chance := at_chance(results.asked, run, setup.item_counts, pool, others):
            return Raised(
                model,
                "warning" if chance.others_do_better else "attention",
                f"{whose} do no better than chance: they hit {counted(chance.hits, 'target')}, and "
                f"random items would hit {show(round(chance.expected, 1), 'number')}.",
            )
    return None


def _sampled(results: RankedModels, model: str) -> Raised | None:
    """Report a model that ranks only some candidates, or other ones than its rivals do."""
    scored, candidates = results.models[model], results.lineup.candidates
    others = [name for name in results.models if not results.are_comparable(name, model)]
    if scored.scope == "all":
        if candidates is None or not others:
            return None
        fact = f"{model} ranks the whole catalogue, in lists too short to keep to the candidates"
    elif scored.given and (scored.scope == "own" or candidates is None or candidates.model):
        lengths = scored.given[0].answers.listed.lengths
        size = show(float(np.median(lengths[lengths >= 0])), "number")
        fact = f"{model} ranks only some candidates: its lists have {size} items"
        fact += " and hold their target" if scored.scope == "own" else ""
    else:
        return None
    if not others:
        is_fair = scored.scope == "given" and candidates is not None
        return Raised(model, "attention" if is_fair else "warning", f"{fact}.")
    rivals = [name for name in others if name in results.own]
    rivals += ["the baselines"] if len(rivals) < len(others) else []
    return Raised(model, "warning", f"{fact}, so it cannot be compared with {listed(rivals)}.")


def _shared_names(results: RankedModels, model: str) -> Raised | None:
    """Report what a model would score if a name that several items share hit for any of them."""
    scored = results.models[model]
    if not scored.lenient:
        return None
    named = next(run.answers.named for run in scored.given if run.answers.named is not None)
    ours, theirs = (
        results.value(model, results.metric),
        results.lenient.value(model, results.metric),
    )
    rise = f", which is {theirs / ours - 1:.1%} higher" if 0 < ours < theirs else ""
    return Raised(
        model,
        "warning" if theirs > _MUCH_HIGHER * ours else "attention",
        f"{named.sharing:,} of the {named.total:,} items share their name with another, and if "
        f"any shared name counted as a hit, {model} would score {results.metric} "
        f"{score_text(theirs)} and not {score_text(ours)}{rise}.",
    )


def _too_good(results: RankedModels, model: str) -> Raised | None:
    """Doubt a score near perfection, or far beyond the baseline that networks are close to."""
    results = results.answered_by(model)
    baselines = [name for name in results.baselines if results.are_comparable(name, model)]
    metric = f"NDCG@{max(results.cutoffs)}"
    if len(results.asked) < _LEAST_QUERIES:
        return None
    value = results.value(model, metric)
    best = max((results.value(name, metric) for name in baselines), default=0.0)
    is_far_ahead = "sequential_rules" in baselines and value > _FAR_AHEAD * best
    if not (value > best + _LEAST_LEAD and (value > _NEARLY_PERFECT or is_far_ahead)):
        return None
    beside = f", where the best baseline has {score_text(best)}" if best else ""
    fact = f"{model} scores {metric} {score_text(value)}{beside}{results.where}"
    return Raised(model, "warning", f"{fact}, which is too good to be true.")


def _below_baseline(results: RankedModels, model: str) -> Raised | None:
    """Report a model that scores below the best baseline.

    A model is judged only on the queries that it answers, and among the same candidates.
    """
    results, metric = results.answered_by(model), results.metric
    best = results.best([b for b in results.baselines if results.are_comparable(b, model)], metric)
    if results.models[model].caveat:
        return None
    if best is None or (ours := results.value(model, metric)) >= results.value(best, metric):
        return None
    clear = pair(results.pairs_on(metric), model, best, metric)["clear"]
    how = "significantly beats" if clear else "is ahead of"
    numbers = f"{metric} {score_text(results.value(best, metric))} against {score_text(ours)}"
    sentence = f"The baseline {best} {how} {model}{results.where}: {numbers}."
    return Raised(model, "warning" if clear else "attention", sentence)


def _ranked_higher(results: RankedModels, model: str, by_model: bool) -> Mask:
    """Mark the hits that the model ranks above the best baseline, or that baseline above it."""
    best = results.answered_by(model).best(results.baselines, results.metric)
    ours = results.ranks[model].min(axis=0)
    theirs = np.inf if best is None else results.ranks[best].min(axis=0)
    ahead, behind = (ours, theirs) if by_model else (theirs, ours)
    marks: Mask = (ahead <= results.k) & (ahead < behind) & results.answered_targets(model)
    return marks


MODEL_CHECKS = {
    "impossible_claim": ModelCheck(
        "Impossible claims",
        lambda *_: None,  # Only the review of claims raises this.
        RankedModels.answered_targets,
        "A number may be misprinted, or come from another protocol or definition. Ask for the "
        "lists, which would settle it.",
    ),
    "misread_lists": ModelCheck(
        "Misread lists",
        _misread,
        RankedModels.answered_targets,
        "If their ids are a model's own numbers or their order is reversed, the scores here are "
        "too low. Give them the split's own ids (split.queries()) and the best item first, and "
        "evaluate them again.",
    ),
    "sampled_candidates": ModelCheck(
        "Sampled candidates",
        _sampled,
        RankedModels.answered_targets,
        "A score among sampled items is far higher than one among all, and can favour another "
        "model. Rank the whole catalogue, or let all models rank the same candidates "
        "(candidates=True).",
    ),
    "too_good": ModelCheck(
        "Too good to be true",
        _too_good,
        lambda results, model: _ranked_higher(results, model, by_model=True),
        "So high a score usually means that the targets leaked. Check that the model saw none: "
        "not in training, not in its input, and not in how its candidates were chosen.",
    ),
    "shared_names": ModelCheck(
        "Shared names",
        _shared_names,
        lambda results, model: np.any(results.lenient.ranks[model] < results.ranks[model], axis=0),
        "Here such a name takes a place for each of its items, with the target last. Give each "
        "item a name of its own, such as with one more code, or say how you count.",
    ),
    "below_baseline": ModelCheck(
        "Below a baseline",
        _below_baseline,
        lambda results, model: _ranked_higher(results, model, by_model=False),
        "A reviewer will ask what the model adds. Report that baseline beside it.",
    ),
}
LABELS = {
    name: check.label for checks in (LIST_CHECKS, MODEL_CHECKS) for name, check in checks.items()
} | _OF_THE_SPLIT
