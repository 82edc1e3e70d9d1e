"""This module tabulates the runs that have ended so far."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import combinations, groupby, product
from statistics import fmean

import numpy as np
import pandas as pd

from ...arrays import Mask
from ...units import counted
from ..runner.outcomes import ORIGINAL, Epoch, Outcome
from ..statistics import LEVEL, Difference, UserScores, compare, holm
from .conditions import TESTS_OF_ORDER
from .study import Run, Study

LEAST_SEEDS = 3
NO_RANKS = (
    "Runs that were stored in format version 1 or 2 lack their ranks, so their differences are not "
    "tested. Run them again in a new folder for intervals and p."
)
_SUMMARY = ["seeds", "mean", "min", "max", "pairs", "change", "ci_low", "ci_high", "p"]


class FinishedRuns:
    """This holds the outcomes of a study so far, and computes tables and tests from them.

    ``in_flight`` holds the epochs of the runs that are being trained.
    """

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
        """These say why a split, model and condition supports no verdict.

        Each is the first caveat among the seeds.
        """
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
        for run in (fit.runs[0] for fit in self.study.fits):
            curve = self.outcomes[run].curve if run in self.outcomes else self._in_flight.get(run)
            rows += [(*run, number, *epoch) for number, epoch in enumerate(curve or (), start=1)]
        return pd.DataFrame(rows, columns=[*Run._fields, "epoch", *Epoch._fields])

    @cached_property
    def summary(self) -> pd.DataFrame:
        """This table has a row for each split, model, condition and metric.

        ``change`` and its interval are shares of the original's mean over the paired seeds.
        """
        rows = []
        for (split, model, condition), runs in groupby(self.outcomes, lambda run: run[:3]):
            seeds = [run.seed for run in runs]
            for metric in (self.study.metric_on(split, name) for name in self.study.metrics):
                if own := self._having(split, model, condition, seeds, metric):
                    before = self._having(split, model, ORIGINAL, list(own), metric)
                    values = [outcome.scores[metric].value for outcome in own.values()]
                    spread = (len(values), _mean(values), min(values), max(values))
                    effect = _effect(before, own, condition, metric)
                    rows.append((split, model, condition, metric, *spread, *effect))
        table = pd.DataFrame(rows, columns=["split", "model", "condition", "metric", *_SUMMARY])
        # All of the study's changes share the level, also those whose runs are still to come.
        adjusted, names = np.empty(len(table)), table["metric"].str.replace("@.*", "", regex=True)
        for family in table.groupby(names).indices.values():
            adjusted[family] = holm(table["p"].to_numpy(float)[family], self.study.comparisons)
        is_significant = (table["pairs"] >= LEAST_SEEDS) & (adjusted < LEVEL)
        return table.assign(
            p_adjusted=adjusted, clear=is_significant & self.supports_verdict(table)
        )

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """This table compares every two models in each setting.

        The comparisons of one setting on one metric share the significance level.
        """
        study = self.study
        rows: list[tuple[object, ...]] = []
        settings = dict.fromkeys((run.split, run.condition) for run in self.outcomes)
        for (split, condition), name in product(settings, study.metrics):
            metric = study.metric_on(split, name)
            found = {
                m: self._having(split, m, condition, study.seeds, metric) for m in study.models
            }
            runs = {model: _by_user(each.values(), metric) for model, each in found.items() if each}
            means = {model: _value(found[model].values(), metric) for model in runs}
            family = {
                (model, other): _compared(runs[model], runs[other], means[model] - means[other])
                for model, other in combinations(runs, 2)
            }
            adjusted = holm(np.array([each.p for each in family.values()], dtype=float))
            for (models, difference), p in zip(family.items(), adjusted, strict=True):
                is_sound = self.caveats.keys().isdisjoint((split, m, condition) for m in models)
                rows.append(
                    (split, condition, *models, metric, *difference, p, is_sound and p < LEVEL)
                )
        numbers = ["difference", "ci_low", "ci_high", "p", "p_adjusted", "clear"]
        table = pd.DataFrame(
            rows, columns=["split", "condition", "model", "other", "metric", *numbers]
        )
        return table.astype({"clear": bool})

    @property
    def lacks_ranks(self) -> bool:
        return any(each.status == "done" and each.ranks is None for each in self.outcomes.values())

    @property
    def notes(self) -> list[str]:
        """These say what a reader has to know about the numbers, beside the conclusion."""
        outdated = (
            outcome.message
            for run, outcome in self.outcomes.items()
            if outcome.outdated and self.study.arms[run.split].masking.repeat_rate
        )
        lacking = [NO_RANKS] if self.lacks_ranks else []
        return [*self.study.notes, *dict.fromkeys(outdated), *lacking]

    @property
    def troubles(self) -> list[str]:
        """These say why runs gave no numbers, with one line for each model and status."""
        lost = self.runs[self.runs["status"].isin(["failed", "diverged"])]
        reasons = lost.groupby(["model", "status"], sort=False)["message"]
        return [
            f"{model}: {counted(len(messages), 'run')} {status}. {messages.iloc[0][:400]}"
            for (model, status), messages in reasons
        ]

    def of_metric(self, metric: str) -> pd.DataFrame:
        return with_metric(self.summary, metric)

    def _having(
        self, split: str, model: str, condition: str, seeds: Sequence[int], metric: str
    ) -> dict[int, Outcome]:
        """Give by seed the runs that have a value of the metric."""
        found = ((seed, self.outcomes.get(Run(split, model, condition, seed))) for seed in seeds)
        return {seed: one for seed, one in found if one and metric in one.scores}


def with_metric(table: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Select the rows of a metric, at whichever cutoff each row has."""
    name = metric.partition("@")[0]
    return table[[each.partition("@")[0] == name for each in table["metric"]] or slice(0)]


def _mean(values: Sequence[float]) -> float:
    """Return the mean, kept within the range so that rounding cannot move it off equal values."""
    return min(max(fmean(values), min(values)), max(values))


def _by_user(outcomes: Iterable[Outcome], metric: str) -> list[UserScores] | None:
    found = [outcome.by_user(metric) for outcome in outcomes]
    return None if None in found else [each for each in found if each is not None]


def _value(outcomes: Iterable[Outcome], metric: str) -> float:
    return fmean(outcome.scores[metric].value for outcome in outcomes)


def _compared(
    ours: list[UserScores] | None, theirs: list[UserScores] | None, gap: float, **how: bool
) -> Difference:
    """Test a difference, or give only the ``gap`` between the means if any run lacks its ranks."""
    if ours is None or theirs is None:
        return Difference(gap, math.nan, math.nan, math.nan)
    return compare(ours, theirs, **how)


def _effect(
    before: Mapping[int, Outcome], after: Mapping[int, Outcome], condition: str, metric: str
) -> tuple[float, ...]:
    """Return the number of paired seeds, and the relative change with its interval and p-value."""
    if condition == ORIGINAL or not before:
        return 0, math.nan, math.nan, math.nan, math.nan
    sides = [after[seed] for seed in before], list(before.values())
    now, base = (_value(side, metric) for side in sides)
    ours, theirs = (_by_user(side, metric) for side in sides)
    is_shuffled = condition in TESTS_OF_ORDER
    difference = _compared(ours, theirs, now - base, same_model=True, shuffled=is_shuffled)
    return len(before), *difference.as_share_of(base)
