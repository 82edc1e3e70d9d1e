"""What the scores come to, in sentences."""

from typing import Any

from ..audit.metric import Finding
from ..experiment.results.number_text import score_text
from ..units import counted, listed, show
from .results import Results, pair
from .slices import FLAGS, NO_FLAG, Slicer

SLICES_DESCRIBE = "A slice shows where a score comes from, and does not prove a cause."

_NOTABLE_EXCESS = 0.05  # a flag's share of the score, beyond its share of the targets
_UNDERMINING = {
    "too_good": "a score is too good to be true",
    "missing_queries": "many queries have no list",
    "unknown_items": "many listed items are not in the log",
}


def signed_score(difference: float) -> str:
    return f"{difference:+.4f}".replace("-", "−") if difference == difference else "–"


def p_text(p: float) -> str:
    return "–" if p != p else "<0.001" if p < 0.001 else f"{p:.3f}"


def conclude(results: Results, slicer: Slicer, findings: tuple[Finding, ...], metric: str) -> str:
    """About the best of the user's models, beside its strongest rival."""
    model = results.best(results.own or results.baselines, metric)
    assert model is not None
    value, low, high = results.whole.estimate(model, metric)
    runs = len(results.ranks[model])
    about = [f"95% CI {score_text(low)} to {score_text(high)}"] if low == low else []
    about += [f"{runs} seeds"] if runs > 1 else []
    first = f"{model} scores {metric} {score_text(value)}"
    first += f" ({', '.join(about)})" if about else ""
    rivals = [name for name in results.own if name != model], results.baselines
    others = filter(None, (results.best([n for n in r if n != model], metric) for r in rivals))
    standings = {other: pair(results.pairs, model, other, metric) for other in others}
    if standings:
        first += ", " + " and ".join(_standing(results, row, metric) for row in standings.values())
    doubts = [_UNDERMINING.get(each.name) for each in findings if each.status == "warning"]
    if reasons := [doubt for doubt in doubts if doubt]:
        first += f"; but {listed(reasons)}"
    return " ".join(filter(None, [f"{first}.", _source(results, slicer, model, standings, metric)]))


def _standing(results: Results, row: Any, metric: str) -> str:
    other = row["other"]
    who = other
    if results.own and results.models[other].baseline:
        who = f"the {'best ' if len(results.baselines) > 1 else ''}baseline, {other}"
    p = p_text(row["p"])
    test = "" if p == "–" else f", p {'< 0.001' if p[0] == '<' else f'= {p}'}"
    return f"{_relation(row)} {who} ({score_text(results.value(other, metric))}{test})"


def _relation(row: Any) -> str:
    if not row["clear"]:
        return "not clearly different from"
    return "clearly above" if row["difference"] > 0 else "clearly below"


def _source(
    results: Results, slicer: Slicer, model: str, standings: dict[str, Any], metric: str
) -> str:
    """The flag whose targets give the most beyond their number, and what holds without them."""
    shares = {name: results.share(rows, model, metric) for name, rows in slicer.flags.items()}
    excess = {name: shares[name] - rows.mean() for name, rows in slicer.flags.items()}
    for flag in sorted(excess, key=lambda name: -excess[name]):
        rows = slicer.flags[flag]
        inside, outside = (results.slice(each) for each in (rows, ~rows))
        if not excess[flag] > _NOTABLE_EXCESS:
            break
        ours, rest = inside.estimate(model, metric), outside.estimate(model, metric)
        if not ours.low > rest.high:
            continue
        sentence = (
            f"{shares[flag]:.0%} of its score comes from {FLAGS[flag]}, which are "
            f"{rows.mean():.0%} of all: it scores {score_text(ours.value)} on them and "
            f"{score_text(rest.value)} on the rest"
        )
        without = results.pairs_in({NO_FLAG: outside}, [metric]) if standings else None
        for other, before in standings.items():
            assert without is not None
            if (after := _relation(pair(without, model, other, metric))) != _relation(before):
                return f"{sentence}, where it is {after} {other}."
        return f"{sentence}."
    return ""


def notes(results: Results) -> list[str]:
    """What a reader has to know about the numbers."""
    asked, fitter, field = results.asked, results.fitter, results.field
    users, targets = len(set(asked.users.tolist())), len(asked.query)
    sizes = f"{counted(targets, f'{asked.stage} target')} of {counted(users, 'user')}"
    if len(asked) not in (users, targets):
        sizes += f" in {len(asked):,} queries"
    among = "their given candidates" if field.among_candidates else "all items"
    lines = [f"{sizes}, ranked among {among}."]
    if asked.negatives is not None and not field.among_candidates:
        lines.append("The split's candidates are not used; candidates=True keeps lists to them.")
    if cold := int((fitter.item_counts[asked.target_items] == 0).sum()):
        lines.append(f"{show(cold / targets, 'share')} of the targets are not in train, and count.")
    if not all(each.given for each in results.models.values()):
        masking = fitter.masking.describe(fitter.settled[0].mask_seen)
        lines.append(f"For the models fitted here, {masking[0].lower()}{masking[1:]}")
        lines += ["They are trained on validation too."] if fitter.refit else []
    return [*lines, *field.notes]
