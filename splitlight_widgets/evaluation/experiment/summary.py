"""The runs that have ended so far, as tables."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import combinations, groupby, product
from statistics import fmean

import numpy as np
import pandas as pd

from ...arrays import Mask
from ..statistics import holm
from ..scoring.settings import Score
from ...scoring.statistics import LEVEL, paired
from ...units import counted, ratio
from .conditions import ORIGINAL, TESTS_OF_ORDER
from .study import Study
from ..runner.outcomes import Epoch, Outcome, Run

LEAST_SEEDS = 3
_SUMMARY = ["seeds", "mean", "min", "max", "pairs", "change", "ci_low", "ci_high", "p"]


class Results:
    """``in_flight`` holds the epochs of the runs that are being trained."""

    def __init__(
        self,
        study: Study,
        stored: Mapping[str, Outcome],
        in_flight: Mapping[Run, Sequence[Epoch]] | None = None,
    ) -> None:
        self.study, self._in_flight = study, in_flight or {}
        found = ((run, stored.get(identity)) for run, identity in study.identities.items())
        self.outcomes = {run: outcome for run, outcome in found if outcome}

    @cached_property
    def caveats(self) -> dict[tuple[str, str, str], str]:
        """Why a split, model and condition supports no verdict: the first caveat of its seeds."""
        found: dict[tuple[str, str, str], str] = {}
        for run, outcome in self.outcomes.items():
            if outcome.caveat:
                found.setdefault((run.split, run.model, run.condition), outcome.caveat)
        return found

    def supports_verdict(self, rows: pd.DataFrame) -> Mask:
        """Mark the rows of ``summary`` where neither the runs nor their originals have a caveat."""
        keys = zip(rows["split"], rows["model"], rows["condition"], strict=True)
        supported = [
            self.caveats.keys().isdisjoint({(split, model, condition), (split, model, ORIGINAL)})
            for split, model, condition in keys
        ]
        return np.array(supported, dtype=bool)

    @cached_property
    def values(self) -> pd.DataFrame:
        rows = [
            (*run, metric, score.value)
            for run, outcome in self.outcomes.items()
            for metric, score in outcome.scores.items()
        ]
        table = pd.DataFrame(rows, columns=[*Run._fields, "metric", "value"])
        return table.astype({"seed": "int64", "value": "float64"})

    @cached_property
    def runs(self) -> pd.DataFrame:
        rows: list[tuple[object, ...]] = []
        for run in self.study.runs:
            if outcome := self.outcomes.get(run):
                message = outcome.caveat or outcome.message
                about = (len(outcome.curve), outcome.seconds, outcome.device, message)
                rows.append((*run, outcome.status, *about))
            else:
                status = "running" if run in self._in_flight else "waiting"
                rows.append((*run, status, len(self._in_flight.get(run, ())), math.nan, "", ""))
        more = ["status", "epochs", "seconds", "device", "message"]
        return pd.DataFrame(rows, columns=[*Run._fields, *more])

    @cached_property
    def curves(self) -> pd.DataFrame:
        rows = []
        for run in (job.runs[0] for job in self.study.jobs):
            curve = self.outcomes[run].curve if run in self.outcomes else self._in_flight.get(run)
            rows += [(*run, number, *epoch) for number, epoch in enumerate(curve or (), start=1)]
        return pd.DataFrame(rows, columns=[*Run._fields, "epoch", *Epoch._fields])

    @cached_property
    def summary(self) -> pd.DataFrame:
        """``change`` and its interval are shares of the original's mean over the paired seeds."""
        rows = []
        for (split, model, condition), runs in groupby(self.outcomes, lambda run: run[:3]):
            seeds = [run.seed for run in runs]
            for metric in (self.study.metric_on(split, name) for name in self.study.metrics):
                if own := self._scores(split, model, condition, seeds, metric):
                    before = self._scores(split, model, ORIGINAL, list(own), metric)
                    values = [score.value for score in own.values()]
                    spread = (len(values), _mean(values), min(values), max(values))
                    effect = _effect(before, own, condition)
                    rows.append((split, model, condition, metric, *spread, *effect))
        table = pd.DataFrame(rows, columns=["split", "model", "condition", "metric", *_SUMMARY])
        # Among many comparisons one is bound to look significant, so they share the level.
        compared = max(1, self.study.comparisons)
        is_significant = (table["pairs"] >= LEAST_SEEDS) & (table["p"] < LEVEL / compared)
        return table.assign(clear=is_significant & self.supports_verdict(table))

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """Every two models in each setting, whose comparisons on one metric share the level."""
        study = self.study
        rows: list[tuple[object, ...]] = []
        settings = dict.fromkeys((run.split, run.condition) for run in self.outcomes)
        for (split, condition), name in product(settings, study.metrics):
            metric = study.metric_on(split, name)
            found = {
                m: self._scores(split, m, condition, study.seeds, metric) for m in study.models
            }
            family = []
            for model, other in combinations(found, 2):
                if seeds := [seed for seed in found[model] if seed in found[other]]:
                    ours, theirs = (
                        [found[each][seed] for seed in seeds] for each in (model, other)
                    )
                    steady = study.models[model].counts and study.models[other].counts
                    difference = paired(theirs, ours, steady=steady)
                    is_judged = steady or len(seeds) >= LEAST_SEEDS
                    if {(split, model, condition), (split, other, condition)} & self.caveats.keys():
                        is_judged = False
                    family.append((split, condition, model, other, metric, *difference, is_judged))
            stands = holm(np.array([row[-2] for row in family], dtype=float))
            rows += [
                (*row[:-1], row[-1] and clear) for row, clear in zip(family, stands, strict=True)
            ]
        numbers = ["difference", "ci_low", "ci_high", "p", "clear"]
        table = pd.DataFrame(
            rows, columns=["split", "condition", "model", "other", "metric", *numbers]
        )
        return table.astype({"clear": bool})

    @property
    def notes(self) -> list[str]:
        """What a reader has to know about the numbers, beside the conclusion."""
        outdated = (
            outcome.message
            for run, outcome in self.outcomes.items()
            if outcome.outdated and self.study.arms[run.split].masking.repeat_rate
        )
        return [*self.study.notes, *set(outdated)]

    @property
    def troubles(self) -> list[str]:
        """Each distinct reason why runs gave no numbers."""
        lost = self.runs[self.runs["status"].isin(["failed", "diverged"])]
        reasons = lost.groupby(["model", "status"], sort=False)["message"]
        return [
            f"{model}: {counted(len(messages), 'run')} {status}. {messages.iloc[0][:400]}"
            for (model, status), messages in reasons
        ]

    def of_metric(self, metric: str) -> pd.DataFrame:
        return with_metric(self.summary, metric)

    def _scores(
        self, split: str, model: str, condition: str, seeds: Sequence[int], metric: str
    ) -> dict[int, Score]:
        found = ((seed, self.outcomes.get(Run(split, model, condition, seed))) for seed in seeds)
        return {seed: one.scores[metric] for seed, one in found if one and metric in one.scores}


def with_metric(table: pd.DataFrame, metric: str) -> pd.DataFrame:
    """At whichever cutoff each row has."""
    name = metric.partition("@")[0]
    return table[[each.partition("@")[0] == name for each in table["metric"]] or slice(0)]


def _mean(values: Sequence[float]) -> float:
    """Rounding must not move the mean of equal values off them."""
    return min(max(fmean(values), min(values)), max(values))


def _effect(
    before: Mapping[int, Score], after: Mapping[int, Score], condition: str
) -> tuple[float, ...]:
    if condition == ORIGINAL or not before:
        return 0, math.nan, math.nan, math.nan, math.nan
    changed = [after[seed] for seed in before]
    *differences, p = paired(list(before.values()), changed, condition in TESTS_OF_ORDER)
    base = fmean(score.value for score in before.values())
    # No metric is negative, so nothing can fall by more than all of it.
    return len(before), *(max(ratio(each, base), -1) for each in differences), p
