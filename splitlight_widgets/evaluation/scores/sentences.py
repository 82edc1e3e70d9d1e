"""These functions put scores into sentences: the conclusion, its caveats and the notes."""

import math
from collections.abc import Mapping
from typing import Any

from ...arrays import Mask
from ...models.baselines import BASELINES
from ...units import counted, listed, show
from ..number_text import p_phrase, score_text
from .list_checks import future_share_from_train
from .results import RankedModels, pair
from .slices import FLAGS, NO_FLAG, Slicer
from .transitions import TRANSITIONS

# A flag is named if its share of the score exceeds its share of the targets by this much.
_NOTABLE_EXCESS = 0.05
# The conclusion repeats these warnings. Among several models, it says which they are about.
_UNDERMINING = {
    "misread_lists": "the lists{} seem misread",
    "padding_item": "padding counts as an item",
    "too_good": "a score{} is too good to be true",
    "unknown_items": "many listed items{} are not in the log",
}


def conclude(
    results: RankedModels,
    slicer: Slicer,
    warnings: Mapping[str, list[str]],
    metric: str,
    alone: bool,
) -> str:
    """Say how the best of the user's models stands beside its strongest rivals.

    A missing list says nothing about a model, so they are compared on the queries they answer.
    The best stands ``alone`` where the ladder's sentence has compared the baselines already.
    """
    names = results.own or results.baselines
    fair = results.answered_by(*names)
    model = max(names, key=lambda name: fair.answered_by(name).value(name, metric))
    if fair.is_partial(model):  # The models answer different queries.
        fair, names = results.answered_by(model), [model]
    value, low, high = fair.whole.estimate(model, metric)
    runs = len(results.ranks[model])
    about = [f"95% CI {score_text(low)} to {score_text(high)}"] if low == low else []
    about += [f"{runs} seeds"] if runs > 1 else []
    about += ["seeds not varied"] if model in _with_one_seed(results) else []
    first = f"{model} scores {metric} {score_text(value)}"
    first += f" ({', '.join(about)})" if about else ""
    first += " among self-sampled candidates" if results.models[model].scope == "own" else ""
    rivals = [] if alone else [names if results.own else [], results.baselines]
    others = filter(None, (strongest(fair, model, each, metric) for each in rivals))
    standings = {other: pair(fair.pairs_on(metric), model, other, metric) for other in others}
    if standings:
        first += ", " + " and ".join(_standing(fair, row, metric) for row in standings.values())
    if doubts := undermining(results, warnings):
        first += f"; but {listed(doubts)}"
    if fair is results:
        why = [_undertrained(results, name) for name in (model, *standings)]
        standings = {o: row for o, row in standings.items() if results.are_comparable(model, o)}
        source = _source(results, slicer, model, standings, metric)
        gain = _gain(results, slicer, model, standings, metric)
        return " ".join(filter(None, [f"{first}.", *why, gain, source]))
    overall = f"With 0 for each missing list, it scores {score_text(results.value(model, metric))}."
    where = f"O{fair.where.removeprefix(' o')}, {first}."
    source = _source(results, slicer, model, {}, metric)
    return " ".join(filter(None, [where, overall if results.is_partial(model) else "", source]))


def undermining(results: RankedModels, warnings: Mapping[str, list[str]]) -> list[str]:
    """Give a clause for each warning that makes the scores themselves doubtful."""
    has_several = len(results.own) > 1
    return [
        _UNDERMINING[name].format(f" of {listed(blamed)}" if has_several and blamed else "")
        for name, blamed in warnings.items()
        if name in _UNDERMINING
    ]


def _undertrained(results: RankedModels, model: str) -> str:
    caveat = results.models[model].caveat
    return caveat and f"No verdict can rest on {model}. {caveat}"


def _with_one_seed(results: RankedModels) -> list[str]:
    """Give the models that were trained here once, and whose training depends on its seed."""
    return [
        name
        for name, each in results.models.items()
        if each.model and not each.model.is_baseline and len(each.runs) == 1
    ]


def strongest(results: RankedModels, model: str, rivals: list[str], metric: str) -> str | None:
    """Prefer a rival that was ranked among the same items."""
    rivals = [name for name in rivals if name != model]
    return results.best([n for n in rivals if results.are_comparable(n, model)] or rivals, metric)


def _standing(results: RankedModels, row: Any, metric: str) -> str:
    """Say in a phrase how a model stands against the ``other`` of a row of pairs."""
    other = row["other"]
    who, value = other, score_text(results.value(other, metric))
    if results.own and results.models[other].baseline:
        who = f"the {'best ' if len(results.baselines) > 1 else ''}baseline, {other}"
    if not results.are_comparable(row["model"], other):
        return f"not comparable with {who} ({value} on {ranked_among(results, other)})"
    if results.models[row["model"]].caveat or results.models[other].caveat:
        return f"with no verdict against {who} ({value})"
    test = "" if math.isnan(row["p"]) else f", {p_phrase(row['p_adjusted'])}"
    return f"{relation(row)} {who} ({value}{test})"


def ranked_among(results: RankedModels, model: str) -> str:
    """Name, for use in a sentence, the items that a model's targets were ranked among."""
    scope, candidates = results.models[model].scope, results.lineup.candidates
    if scope == "own":
        return "self-sampled candidates"
    if scope == "sampled":
        return f"{results.setup.scoring.negatives} sampled items"
    if scope == "given":
        source = candidates and candidates.model
        return f"the candidates in the lists of {source}" if source else "their given candidates"
    is_alike = all(each.scope == "all" for each in results.models.values())
    return "all items" if is_alike else "the whole catalogue"


def candidates_differ(results: RankedModels) -> str:
    """Say which model was ranked among which items; nothing if that is the same for all."""
    groups: dict[str, list[str]] = {}
    for name, model in results.models.items():
        who = "the baselines" if model.baseline else name
        groups.setdefault(ranked_among(results, name), []).append(who)
    if len(groups) == 1 and all(each.scope != "own" for each in results.models.values()):
        return ""
    parts = (f"{what} for {listed(list(dict.fromkeys(who)))}" for what, who in groups.items())
    return f"The ranking is of {', and of '.join(parts)}."


def caveats(results: RankedModels) -> str:
    """Say what keeps the numbers of a table or a chart from being compared as they stand."""
    partial = [
        f"{name} has lists for {each.answered.sum():,} of {len(results.asked):,} queries, and "
        "scores 0 on the others."
        for name, each in results.models.items()
        if results.is_partial(name)
    ]
    untrained = [_undertrained(results, name) for name in results.models]
    return " ".join(filter(None, [candidates_differ(results), *partial, *untrained]))


def readings(results: RankedModels) -> list[str]:
    """Give a line on how each model's lists were read, with anything that was left out of them."""
    return list(
        dict.fromkeys(
            f"{name}: {note}"
            for name, model in results.models.items()
            for run in model.given
            for note in run.notes
        )
    )


def relation(row: Any) -> str:
    if math.isnan(row["p"]):
        return "on too few users to be tested against"
    if not row["clear"]:
        return "not significantly different from"
    return "significantly above" if row["difference"] > 0 else "significantly below"


def _gain(
    results: RankedModels, slicer: Slicer, model: str, standings: dict[str, Any], metric: str
) -> str:
    """Say on which transitions a model gains most over the best baseline, or loses most to it."""
    best = next((name for name in standings if results.models[name].baseline), None)
    if not results.own or best is None or not standings[best]["clear"]:
        return ""

    def part(name: str, rows: Mask) -> float:
        value = results.value(name, metric)
        return value and value * results.share(rows, name, metric)

    difference = standings[best]["difference"]
    shares = {
        label: (part(model, rows) - part(best, rows)) / difference
        for label, rows in slicer.transitions.items()
    }
    label = max(shares, key=shares.__getitem__)
    how_much = "All" if shares[label] >= 0.995 else f"{shares[label]:.0%}"
    return (
        f"{how_much} of its {'gain over' if difference > 0 else 'loss to'} that baseline is on "
        f"{TRANSITIONS[label]} ({slicer.transitions[label].mean():.0%} of the targets)."
    )


def _source(
    results: RankedModels, slicer: Slicer, model: str, standings: dict[str, Any], metric: str
) -> str:
    """Name the flag whose targets give most beyond their number, and what holds without them."""
    shares = {name: results.share(rows, model, metric) for name, rows in slicer.flags.items()}
    answered = results.answered_targets(model)
    excess = {name: shares[name] - rows[answered].mean() for name, rows in slicer.flags.items()}
    for flag in sorted(excess, key=lambda name: -excess[name]):
        if not excess[flag] > _NOTABLE_EXCESS:
            break
        rows = slicer.flags[flag]
        inside, outside = (results.slice(each & answered) for each in (rows, ~rows))
        ours, rest = inside.estimate(model, metric), outside.estimate(model, metric)
        if not ours.low > rest.high:
            continue
        sentence = (
            f"{shares[flag]:.0%} of its score comes from {FLAGS[flag]}, which are "
            f"{rows[answered].mean():.0%} of all: it scores {score_text(ours.value)} on them and "
            f"{score_text(rest.value)} on the rest"
        )
        without = results.pairs_in({NO_FLAG: outside}, [metric]) if standings else None
        for other, before in standings.items():
            assert without is not None
            if (after := relation(pair(without, model, other, metric))) != relation(before):
                return f"{sentence}, where it is {after} {other}."
        return f"{sentence}."
    return ""


def _tuning(results: RankedModels) -> str:
    """Say where the baselines' settings come from, if any of them has settings."""
    if not any(BASELINES[kind].declared for kind in results.built_in_baselines.values()):
        return ""
    tuner = results.setup.tuner(results.lineup.candidates)
    if not tuner.tunes:
        return "The baselines are not tuned."
    if tuner.validation is None:
        return "The baselines are not tuned, since there is too little data to validate on."
    return f"The baselines are tuned on {tuner.validation.describe()}."


def notes(results: RankedModels) -> list[str]:
    """Say what a reader has to know about the numbers, apart from how lists were read."""
    asked, setup, lineup = results.asked, results.setup, results.lineup
    users, targets = len(set(asked.users.tolist())), len(asked.query)
    sizes = f"{counted(targets, f'{asked.stage} target')} of {counted(users, 'user')}"
    if len(asked) not in (users, targets):
        sizes += f" in {len(asked):,} queries"
    lines = [f"{sizes}, ranked among {ranked_among(results, next(iter(results.models)))}."]
    if differing := candidates_differ(results):
        lines = [f"{sizes}.", differing]
    if asked.negatives is not None and lineup.candidates is None:
        lines.append("The split's candidates are not used (candidates=True keeps lists to them).")
    if cold := int((setup.item_counts[asked.target_items] == 0).sum()):
        some = show(cold / targets, "share")
        lines.append(f"{some} of the targets are items that train lacks, and they are scored too.")
    if not all(each.given for each in results.models.values()):
        masking = setup.masking.describe(setup.scoring.mask_seen)
        lines.append(f"For the models fitted here, {masking[0].lower()}{masking[1:]}")
        lines += ["They are trained on validation too."] if setup.refit else []
    lines += lineup.notes
    lines += filter(None, [_tuning(results)])
    if once := _with_one_seed(results):
        lines.append(
            f"Seeds were not varied, so the tests leave out the luck of training {listed(once)}."
        )
    lines += filter(None, (_undertrained(results, name) for name in results.models))
    if share := future_share_from_train(results):
        lines.append(
            f"Train holds items that had no event yet at a target's time, so every model can list "
            f"them: they are {show(share, 'share')} of all that is listed here."
        )
    return lines
