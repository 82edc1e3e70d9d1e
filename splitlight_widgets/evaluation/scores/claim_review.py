"""This module sets claimed scores beside the baselines, in words that accuse nobody."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from ...render.writing.blocks import TextTable
from ...units import DASH, counted, listed, show
from ..claims.bounds import Bounds
from ..claims.reading import Claim
from ..number_text import score_text
from .checks import Raised
from .gathering import ScoredModel
from .ladder import Ladder
from .results import ESTIMATE, RankedModels
from .sentences import ranked_among

_USUAL_NEGATIVES = 100
_FAR = 1.8  # A claim that is so many times off the best baseline suggests another protocol.
_MOST_DESCRIBED = 3
_GAPS = {
    "beyond noise": "is beyond the noise of this test set",
    "within noise": "is within the noise of this test set",
    "undecidable": "cannot be judged without the lists, since it depends on how their hits overlap",
}


class ClaimReview:
    """A review checks claims against the split, against each other and against the baselines."""

    def __init__(self, claims: Sequence[Claim], results: RankedModels, ladder: Ladder) -> None:
        self._results, self._ladder, asked = results, ladder, results.asked
        self.of_model = {c.model: [o for o in claims if o.model == c.model] for c in claims}
        # One user's queries may all hit or miss together, which leaves so many independent ones.
        queries = results.whole.targets.queries_by_user.astype(np.float64)
        users = queries.sum() ** 2 / np.square(queries).sum()
        self._bounds = Bounds(users, len(asked.query) == len(asked), len(queries) == len(asked))

    @cached_property
    def table(self) -> pd.DataFrame:
        rows = [
            (
                *(model, claim.metric, *self._bounds.interval(claim, own)),
                *(self._bounds.sure_gap(claim, own), self._step_below(claim)),
            )
            for model, own in self.of_model.items()
            for claim in own
        ]
        return pd.DataFrame(rows, columns=["model", "metric", *ESTIMATE, "sure_gap", "above"])

    @cached_property
    def pairs(self) -> pd.DataFrame:
        rows = []
        for (model, ours), (other, theirs) in combinations(self.of_model.items(), 2):
            values = {claim.metric: claim.value for claim in theirs}
            rows += [
                (model, other, c.metric, c.value - values[c.metric], self._gap(ours, theirs, c))
                for c in ours
                if c.metric in values
            ]
        return pd.DataFrame(rows, columns=["model", "other", "metric", "difference", "gap"])

    @cached_property
    def raised(self) -> dict[str, list[Raised]]:
        """These are the findings about each claimed model, by their names."""
        checks = {"impossible_claim": self._impossible, "sampled_candidates": self._other_protocol}
        return {
            name: [
                Raised(model, "warning", said) for model in self.of_model if (said := run(model))
            ]
            for name, run in checks.items()
        }

    def paragraph(self, metric: str) -> str:
        """Say what a reviewer could write of the leading claims."""
        leading = [self._leading(model, metric) for model in self.of_model]
        leading.sort(key=lambda claim: (claim.metric != metric, -claim.value))
        doubts = [each.sentence for found in self.raised.values() for each in found]
        first, users = leading[0], len(self._results.whole.targets.users)
        sure = self._bounds.sure_gap(first, self.of_model[first.model])
        noise = (
            f"On {counted(users, 'user')}, a gap of {score_text(sure)} in {first.metric} is "
            "significant however two models' hits overlap."
        )
        among = ranked_among(self._results, next(iter(self._results.models)))
        basis = f"The baselines rank among {among}, and are {self._results.setup.how_set}."
        return " ".join(
            [
                *doubts[:_MOST_DESCRIBED],
                *map(self._placed, leading[:_MOST_DESCRIBED]),
                *self._gaps_of_the_leaders(leading),
                *([] if math.isnan(sure) else [noise]),
                basis,
                "Other preprocessing or another split could explain a difference.",
            ]
        )

    def text_table(self) -> TextTable:
        rows = [
            [
                *(f"{model} (claimed)", metric, above or DASH, score_text(value)),
                *(f"{score_text(low)} to {score_text(high)}", score_text(sure)),
            ]
            for model, metric, value, low, high, sure, above in self.table.itertuples(index=False)
        ]
        header = ["Model", "Metric", "Above the step", "Claimed", "95% CI", "Sure gap"]
        caption = (
            "Claimed scores, which were not measured here. A gap of the sure size is significant "
            "however two models' hits overlap."
        )
        return TextTable(header, rows, 3, caption)

    def _leading(self, model: str, metric: str) -> Claim:
        own = self.of_model[model]
        return next((claim for claim in own if claim.metric == metric), own[-1])

    def _gap(self, ours: Sequence[Claim], theirs: Sequence[Claim], claim: Claim) -> str:
        return self._bounds.gap(ours, theirs, claim.metric)

    def _step_below(self, claim: Claim) -> str:
        """Name the step of the ladder with the highest score that the claim exceeds."""
        steps = {s: self._results.value(m, claim.metric) for s, m in self._ladder.models.items()}
        below = [step for step in steps if steps[step] < claim.value]
        return max(below, key=steps.__getitem__, default="")

    def _placed(self, claim: Claim) -> str:
        """Say in a sentence where a claim stands among the baselines."""
        results, own = self._results, self.of_model[claim.model]
        _, low, high = self._bounds.interval(claim, own)
        said = f"The claimed {claim.metric} of {claim.model}, {score_text(claim.value)}"
        said += "," if math.isnan(low) else f" (95% CI {score_text(low)} to {score_text(high)}),"
        values = {name: results.value(name, claim.metric) for name in results.built_in_baselines}
        if not values:
            return f"{said} has no baseline beside it."
        ahead = sorted((n for n in values if values[n] > claim.value), key=values.__getitem__)
        best = max(values, key=values.__getitem__)
        measured = [Claim(best, c.metric, results.value(best, c.metric), 1e-9) for c in own]
        gap = f"the gap to {best if ahead[1:] else 'it'} {_GAPS[self._gap(own, measured, claim)]}"
        named = listed([f"{name} ({score_text(values[name])})" for name in ahead or [best]])
        if not ahead:
            return f"{said} is above the best baseline, {named}; {gap}."
        return f"{said} is below the baseline{'s' if ahead[1:] else ''} {named}; {gap}."

    def _gaps_of_the_leaders(self, leading: Sequence[Claim]) -> Iterator[str]:
        """Judge the gap between the two best claimed models, on each metric that both have."""
        if len(leading) < 2:
            return
        first, second, pairs = leading[0].model, leading[1].model, self.pairs
        own = pairs[pairs["model"].isin([first, second]) & pairs["other"].isin([first, second])]
        subject = f"The claimed gap between {first} and {second}"
        for gap, rows in own.groupby("gap", sort=True):
            yield f"{subject} in {listed(rows['metric'].tolist())} {_GAPS[str(gap)]}."
            subject = "That"

    def _impossible(self, model: str) -> str:
        own, results = self.of_model[model], self._results

        def written(claims: Sequence[Claim]) -> str:
            return listed([f"{claim.metric} {claim.value:g}" for claim in claims])

        if found := self._bounds.contradiction(own):
            return f"No ranking on this split gives the {written(found)} that {model} claims."
        asked = results.asked
        is_known = results.setup.item_counts[asked.target_items] > 0
        is_known |= asked.in_input(asked.query, asked.target_items)
        most = len(np.unique(asked.query[is_known])) / len(asked)
        if results.setup.item_counts.any() and (found := self._bounds.contradiction(own, most)):
            return (
                f"The {written(found)} that {model} claims would need hits on cold items: only "
                f"{show(most, 'share')} of the queries have a target in train or in their input."
            )
        return ""

    def _other_protocol(self, model: str) -> str:
        """Point out a claim that is much nearer to the baselines' scores under another ranking."""
        results, claim = self._results, self._leading(model, self._results.metric)
        if (best := results.best(list(results.built_in_baselines), claim.metric)) is None:
            return ""
        here, is_full = results.value(best, claim.metric), results.models[best].scope == "all"
        is_far = claim.value > _FAR * here if is_full else _FAR * claim.value < here
        if not is_far or max(results.cutoffs) > _USUAL_NEGATIVES:
            return ""
        there = self._under_the_other_protocol(best, is_full).value(best, claim.metric)
        middle = math.sqrt(here * there)
        if (claim.value > middle) != is_full or claim.value > _FAR * max(here, there):
            return ""
        other = f"{_USUAL_NEGATIVES} sampled items" if is_full else "all items"
        return (
            f"The claimed {claim.metric} of {model}, {score_text(claim.value)}, looks like one "
            f"among {other}: there the baseline {best} scores {score_text(there)}, and among "
            f"{ranked_among(results, best)} {score_text(here)}."
        )

    def _under_the_other_protocol(self, name: str, samples: bool) -> RankedModels:
        """Score a baseline, with the settings that it has, among sampled items or among all."""
        results = self._results
        model, setup = results.models[name].model, results.setup
        assert model is not None
        chosen = setup.tuner(results.lineup.candidates).choice(model.name).settings
        changed = {"negatives": _USUAL_NEGATIVES if samples else None, model.name: chosen}
        other = replace(setup, settings={**setup.settings, **changed}, tune=False, tuners={})
        scored = ScoredModel(other.lists([model], None)[0], "sampled" if samples else "all")
        lineup = replace(results.lineup, asked=setup.asked, models={name: scored}, candidates=None)
        return RankedModels(lineup, results.cutoffs, results.metric)
