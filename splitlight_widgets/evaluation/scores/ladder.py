"""The ladder says what it takes to score, by the best baseline for each kind of knowledge."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...models.baseline import STEPS
from ...models.baselines import BASELINES
from ...render.figure import Axis, Figure
from ...render.writing.blocks import TextTable
from ...units import DASH
from ..number_text import score_text
from ..statistics import LEVEL, compare
from .results import ESTIMATE, RankedModels

BASELINE, YOURS, CLAIMED = "baseline", "your model", "claimed"

_IN_ORDER = ("last item", "recent items")
_NEARLY_ALL = 0.9
_COMPARISONS = 3  # The sentence asks whether a user's items, their order and older ones matter.


class Ladder:
    """This chooses each step's baseline on validation, and gives its scores on any metric."""

    def __init__(self, results: RankedModels) -> None:
        self._results = results

    @cached_property
    def models(self) -> dict[str, str]:
        """This names the model of each step that has any, from the lowest step up."""
        results = self._results
        found: dict[str, dict[str, str]] = {step: {} for step in STEPS}
        for name, kind in results.built_in_baselines.items():
            found[BASELINES[kind].step][name] = kind
        if results.setup.scoring.mask_seen:
            del found["own items"]
        rivals = [kind for each in found.values() if len(each) > 1 for kind in each.values()]
        values = results.setup.on_validation(rivals, results.lineup.candidates)
        return {
            step: max(names, key=lambda name: np.nan_to_num(values.get(names[name], 0.0)))
            for step, names in found.items()
            if names
        }

    def table(self, metric: str) -> pd.DataFrame:
        results, shuffled = self._results, self._with_ties_shuffled(metric)
        rows = [
            (step, name, *results.whole.estimate(name, metric), shuffled.get(name, math.nan))
            for step, name in self.models.items()
        ]
        return pd.DataFrame(rows, columns=["step", "model", *ESTIMATE, "ties_shuffled"])

    def sentence(self, metric: str) -> str:
        """Say whether order matters, with what each step gives. This is "" if steps are missing."""
        if not {"popularity", "set of items", *_IN_ORDER} <= self.models.keys():
            return ""
        values = {step: self._results.value(name, metric) for step, name in self.models.items()}
        unordered = [step for step in values if step not in _IN_ORDER]
        if not self._is_above(list(values)[1:], ["popularity"], metric):
            return "No baseline scores significantly above popularity."
        best = max(values.values())
        last, any_order = values["last item"] / best, max(map(values.__getitem__, unordered)) / best
        shares = f"the last item alone gives {last:.0%} of the best baseline's score"
        shares += f", and ignoring order {any_order:.0%}"
        if not self._is_above(_IN_ORDER, unordered, metric):
            return f"Order adds nothing significant: {shares}."
        if any_order >= _NEARLY_ALL:
            return f"Order adds a significant but small part: {shares}."
        if self._is_above(["recent items"], ["last item"], metric):
            return f"Order matters, also before the last item: {shares}."
        return f"Order matters, but earlier items add nothing significant to the last: {shares}."

    def chart(self, metric: str, claims: pd.DataFrame | None = None) -> Figure:
        """Chart the steps from the bottom up, with the user's models and any claims among them."""
        results, steps = self._results, self.table(metric)
        rows = steps.assign(label=steps["step"], kind=BASELINE).to_dict("records")
        placed: list[dict[Any, Any]] = [
            dict(zip(ESTIMATE, results.whole.estimate(name, metric), strict=True))
            | {"model": name, "label": name, "kind": YOURS}
            for name in results.own
            if all(results.are_comparable(name, other) for other in steps["model"])
        ]
        if claims is not None:
            said = claims.loc[claims["metric"] == metric, ["model", *ESTIMATE]]
            placed += said.assign(label=said["model"] + " (claimed)", kind=CLAIMED).to_dict(
                "records"
            )
        for row in sorted(placed, key=lambda row: row["value"]):
            below = [at for at, other in enumerate(rows) if other["value"] <= row["value"]]
            rows.insert(max(below, default=-1) + 1, row)
        data = pd.DataFrame(rows[::-1], columns=["label", "kind", *steps.columns[1:]])
        data = data.assign(note=data["value"].map(score_text), part=data["ties_shuffled"])
        how = results.setup.how_set
        about = f"The best baseline for each kind of knowledge, {how}, with 95% intervals."
        if data["part"].notna().any():
            about += " A bar's pale end is lost when ties are shuffled."
        return _figure(data, metric, about)

    def text_table(self, metric: str) -> TextTable:
        steps = self.table(metric)
        header = ["Knows", "Baseline", metric, "95% CI", "Ties shuffled"]
        rows = [
            [
                *(step, model, score_text(value)),
                DASH if math.isnan(low) else f"{score_text(low)} to {score_text(high)}",
                score_text(shuffled),
            ]
            for step, model, value, low, high, shuffled in steps.itertuples(index=False)
        ]
        shown = len(header) - bool(steps["ties_shuffled"].isna().all())
        caption = f"The best baseline for each kind of knowledge, {self._results.setup.how_set}."
        return TextTable(header[:shown], [row[:shown] for row in rows], 2, caption)

    def _with_ties_shuffled(self, metric: str) -> dict[str, float]:
        """Score each step's baseline, with its settings as they are, after one shuffle of the ties.

        That changes the targets, so it is left out where only some queries or candidates count.
        A preview does not wait for it.
        """
        results = self._results
        is_partial = results.lineup.candidates or len(results.asked) < len(results.setup.asked)
        if is_partial or results.lineup.is_preview:
            return {}
        models = {name: results.models[name].model for name in self.models.values()}
        found = results.setup.with_ties_shuffled([each for each in models.values() if each])
        return {
            name: found[each].by_user(metric).value
            for name, each in models.items()
            if each in found
        }

    def _is_above(self, steps: Sequence[str], others: Sequence[str], metric: str) -> bool:
        """Tell whether some step is significantly above all the others, allowing for the choice."""
        runs = {
            step: self._results.whole.by_user(name, metric) for step, name in self.models.items()
        }
        level = LEVEL / _COMPARISONS / len(steps)
        tests = ([compare(runs[step], runs[other]) for other in others] for step in steps)
        return any(all(each.mean > 0 and each.p < level for each in own) for own in tests)


def no_ladder(why: str) -> Figure:
    """Return an empty chart, whose subtitle says why."""
    return _figure(pd.DataFrame(columns=["label", "kind", *ESTIMATE, "note", "part"]), "", why)


def _figure(data: pd.DataFrame, metric: str, about: str) -> Figure:
    x, title = Axis("value", metric, "number"), "What it takes to score here"
    kinds = [BASELINE, YOURS, CLAIMED]
    return Figure("ladder", data, title, x, Axis("label"), "kind", about, compared=kinds)
