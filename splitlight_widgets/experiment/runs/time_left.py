"""How far an experiment has come, and how long the rest will take, going by the clock."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from ...units import HOUR, MINUTE, counted
from ..design.arms import Arm
from ..design.study import Job, Study
from .outcomes import Epoch, Outcome
from .runner import Runner

# Rough rates of one core, for a counting model that has not been timed yet.
_SECONDS_A_SCORE = 1e-8
_SECONDS_AN_EVENT = 2e-7
_PATIENCES_TO_STOP = 5


class Progress(NamedTuple):
    """``training`` has a line for each model that is being trained."""

    state: str
    text: str
    share: float
    training: list[str]


def progress(
    study: Study, stored: Mapping[str, Outcome], runner: Runner | None, workers: int
) -> Progress:
    in_flight = runner.in_flight if runner else {}
    ended = [outcome for each in study.identities.values() if (outcome := stored.get(each))]
    seconds, share = _ahead(study, stored, in_flight, workers)
    runs = counted(len(study.runs), "run")
    done, time = f"{len(ended):,} of {runs} done", f"about {_roughly(seconds or 0)}"
    if runner and not runner.done.is_set():
        state, text = "running", done if seconds is None else f"{done}, {time} left"
    elif len(ended) == len(study.runs):
        failed = any(outcome.status == "failed" for outcome in ended)
        state, text = "failed" if failed else "done", f"{runs} done"
    elif ended or runner:
        state, text = "stopped", done if seconds is None else f"{done}; the rest take {time}"
    else:
        state, text = "ready", f"{runs}, {'timed once started' if seconds is None else time}"
    training = [
        f"{job.model} {job.conditions[0]}, seed {job.seed}: "
        + (f"epoch {len(curve)}" if curve else "starting")
        for job, curve in in_flight.items()
        if job.model in study.trained
    ]
    return Progress(state, text, share, training)


def _ahead(
    study: Study,
    stored: Mapping[str, Outcome],
    in_flight: Mapping[Job, Sequence[Epoch]],
    workers: int,
) -> tuple[float | None, float]:
    """The seconds that are left, unless a model has yet to be timed, and the share that is done."""
    ended = {job: stored.get(study.identities[job.runs[-1]]) for job in study.jobs}
    kinds, left, total = defaultdict(list), defaultdict(list), 0.0
    for job in study.jobs:
        kinds[job.split, job.model].append(job)
    for (split, name), jobs in kinds.items():
        model, arm = study.models[name], study.arms[split]
        curves = [in_flight[job] for job in jobs if len(in_flight.get(job, ())) > 1]
        if timed := [outcome.seconds for job in jobs if (outcome := ended[job])]:
            cost = fmean(timed)
        elif model.counts:
            cost = _counting_seconds(arm)
        elif model.neural and curves:
            cost = _training_seconds(arm, curves[0])
        else:
            return None, fmean(outcome is not None for outcome in ended.values())
        total += cost * len(jobs)
        for job in (job for job in jobs if ended[job] is None):
            spent = curve[-1].seconds if (curve := in_flight.get(job)) else 0.0
            left[model.own is None, model.neural].append(max(cost - spent, cost / 20))
    seconds = sum(
        max(*costs, sum(costs) / (workers if built_in else 1))
        for (built_in, _), costs in left.items()
    )
    return seconds, 1 - sum(map(sum, left.values())) / (total or 1)


def _counting_seconds(arm: Arm) -> float:
    task = arm.original.task
    scores = len(task.test) * len(task.train.item_ids)
    return scores * _SECONDS_A_SCORE + len(task.train.items) * _SECONDS_AN_EVENT


def _training_seconds(arm: Arm, curve: Sequence[Epoch]) -> float:
    epochs, patience = arm.training.epochs, arm.training.patience
    if patience and len(arm.original.task.validation):
        epochs = min(epochs, max(_PATIENCES_TO_STOP * patience, len(curve) + 1))
    # The first epoch includes compiling.
    first = curve[0].seconds
    return first + (epochs - 1) * (curve[-1].seconds - first) / (len(curve) - 1)


def _roughly(seconds: float) -> str:
    if seconds < MINUTE:
        return f"{max(1, round(seconds) if seconds < 10 else 5 * round(seconds / 5))} s"
    return f"{seconds / MINUTE:.0f} min" if seconds < 1.5 * HOUR else f"{seconds / HOUR:,.1f} h"
