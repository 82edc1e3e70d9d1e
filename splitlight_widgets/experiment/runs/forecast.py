"""How long the unfinished jobs will take: from their arithmetic at first, then from the clock."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from ...models.neural.batches import SHARED_NEGATIVES
from ..design.study import Job, Study
from .outcomes import Epoch, Outcome

# Rough rates of one core.
_OPERATIONS_A_SECOND = 2.5e10
_SECONDS_A_SCORE = 1e-8
_SECONDS_AN_EVENT = 2e-7
_SECONDS_A_STEP = 0.006
_SECONDS_TO_COMPILE = 15
_PATIENCES_TO_STOP = 5


class Forecast(NamedTuple):
    """``seconds`` leaves out a user's own model until it has run once, and says so."""

    seconds: float
    share_done: float
    complete: bool


def forecast(
    study: Study,
    stored: Mapping[str, Outcome],
    in_flight: Mapping[Job, Sequence[Epoch]],
    workers: int,
    warm: bool,
) -> Forecast:
    """``warm`` says that the workers have compiled."""
    ended = {job: stored.get(study.identities[job.runs[-1]]) for job in study.jobs}
    kinds = defaultdict(list)
    for job in study.jobs:
        kinds[job.split, job.model].append(job)
    total, complete, left = 0.0, True, defaultdict(list)
    for (split, name), jobs in kinds.items():
        model = study.models[name]
        done = [outcome for job in jobs if (outcome := ended[job]) and outcome.status == "done"]
        open_jobs = [job for job in jobs if ended[job] is None]
        epochs = 1.0
        if model.neural:
            curves = [in_flight[job] for job in jobs if job in in_flight] or [o.curve for o in done]
            epochs = fmean(len(o.curve) for o in done) if done else _expected_epochs(study, split)
            cost = epochs * _epoch_seconds(study, split, name, curves)
        elif done:
            cost = fmean(outcome.seconds for outcome in done)
        else:
            cost, complete = _counting_seconds(study, split), complete and model.counts
        total += cost * len(jobs)
        for job in open_jobs:
            share = min(len(in_flight.get(job, ())) / epochs, 0.95) if model.neural else 0
            left[model.neural, model.counts].append(cost * (1 - share))
    seconds = sum(
        max(*costs, sum(costs) / (workers if any(kind) else 1)) for kind, costs in left.items()
    )
    work_left = sum(map(sum, left.values()))
    total += _SECONDS_TO_COMPILE * any(model.neural for model in study.models.values())
    if (True, False) in left and not warm:
        seconds, work_left = seconds + _SECONDS_TO_COMPILE, work_left + _SECONDS_TO_COMPILE
    return Forecast(seconds, 1 - work_left / (total or 1), complete)


def _counting_seconds(study: Study, split: str) -> float:
    task = study.arms[split].original.task
    scores = len(task.test) * len(task.train.item_ids)
    return scores * _SECONDS_A_SCORE + len(task.train.items) * _SECONDS_AN_EVENT


def _expected_epochs(study: Study, split: str) -> float:
    arm = study.arms[split]
    patience, epochs = arm.training.patience, arm.training.epochs
    if patience is None or not len(arm.original.task.validation):
        return epochs
    return min(epochs, _PATIENCES_TO_STOP * patience)


def _epoch_seconds(
    study: Study, split: str, model: str, curves: Sequence[Sequence[Epoch]]
) -> float:
    # The first epoch includes compiling.
    if timed := [(c[-1].seconds - c[0].seconds) / (len(c) - 1) for c in curves if len(c) > 2]:
        return fmean(timed)
    batches = study.batches(split, model)
    size, layout = batches.size, batches.layout
    items = len(batches.train.histories.item_ids)
    rivals = {"softmax": items, "sampled_softmax": SHARED_NEGATIVES, "bce": 2}[size.loss]
    inside = size.blocks * (6 * size.units + 2 * layout.width) * layout.rows * layout.width
    operations = 6 * size.units * (inside + rivals * batches.lessons)
    return layout.steps * (operations / _OPERATIONS_A_SECOND + _SECONDS_A_STEP)
