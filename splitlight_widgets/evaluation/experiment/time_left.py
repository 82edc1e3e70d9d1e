"""This module reports an experiment's progress, and estimates the time that is left."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from ...units import HOUR, MINUTE, counted
from ..runner.outcomes import Epoch, Outcome
from .session import Session
from .study import Study

_LEAST_SHARE_LEFT = 0.05  # A fit that has outlasted its estimate is still not done.


class Progress(NamedTuple):
    """This says how far an experiment has come. ``training`` has a line per model in training."""

    state: str
    text: str
    share: float
    training: list[str]


def progress(
    study: Study, stored: Mapping[str, Outcome], session: Session | None, workers: int
) -> Progress:
    in_flight = session.in_flight if session else {}
    ended = [outcome for each in study.identities.values() if (outcome := stored.get(each))]
    seconds, share = _ahead(study, stored, session, workers)
    runs = counted(len(study.runs), "run")
    done, time = f"{len(ended):,} of {runs} done", f"about {_roughly(seconds or 0)}"
    if session and not session.done.is_set():
        state, text = "running", done if seconds is None else f"{done}, {time} left"
    elif len(ended) == len(study.runs):
        failed = any(outcome.status == "failed" for outcome in ended)
        state, text = "failed" if failed else "done", f"{runs} done"
    elif ended or session:
        state, text = "stopped", done if seconds is None else f"{done}; the rest take {time}"
    else:
        state, text = "ready", f"{runs}, {'timed once started' if seconds is None else time}"
    training = [
        f"{fit.model} {fit.conditions[0]}, seed {fit.seed}: "
        + (f"epoch {len(curve)}" if curve else "starting")
        for fit, curve in in_flight.items()
        if fit.model in study.trained
    ]
    return Progress(state, text, share, training)


def _ahead(
    study: Study, stored: Mapping[str, Outcome], session: Session | None, workers: int
) -> tuple[float | None, float]:
    """Estimate the seconds that are left, and the share of the work that is done.

    A fit is expected to take as long as those of the same split, model and condition did. While
    some fit has no such measurement there are no seconds, and the share counts fits.
    """
    in_flight, clocked = (session.in_flight, session.seconds) if session else ({}, {})
    ended = {fit: stored.get(study.identities[fit.runs[-1]]) for fit in study.fits}
    alike = defaultdict(list)
    for fit in study.fits:
        # The time of a network goes into training, which is much the same under any condition.
        conditions = () if study.models[fit.model].neural else fit.conditions
        alike[fit.split, fit.model, conditions].append(fit)
    left, total = defaultdict(list), 0.0
    for (split, name, _), fits in alike.items():
        model, arm = study.models[name], study.arms[split]
        timed = [clocked.get(fit, outcome.seconds) for fit in fits if (outcome := ended[fit])]
        curves = [in_flight[fit] for fit in fits if len(in_flight.get(fit, ())) > 1]
        if timed:
            each = fmean(timed)
        elif model.neural and curves and not arm.stops_early(arm.training_of(model)):
            each = _training_seconds(curves[0], arm.training_of(model).epochs)
        else:
            return None, fmean(outcome is not None for outcome in ended.values())
        total += each * len(fits)
        for fit in (fit for fit in fits if ended[fit] is None):
            spent = in_flight[fit][-1].seconds if in_flight.get(fit) else 0.0
            left[model.own is None, model.neural].append(
                max(each - spent, each * _LEAST_SHARE_LEFT)
            )
    # Baselines, the user's models and networks take turns, and the user's run one at a time.
    seconds = sum(
        max(*times, sum(times) / (workers if built_in else 1))
        for (built_in, _), times in left.items()
    )
    return seconds, 1 - sum(map(sum, left.values())) / (total or 1)


def _training_seconds(curve: Sequence[Epoch], epochs: int) -> float:
    """Extend a curve to all epochs. The first is set apart, because it includes compiling."""
    first = curve[0].seconds
    return first + (epochs - 1) * (curve[-1].seconds - first) / (len(curve) - 1)


def _roughly(seconds: float) -> str:
    if seconds < MINUTE:
        return f"{max(1, round(seconds) if seconds < 10 else 5 * round(seconds / 5))} s"
    return f"{seconds / MINUTE:.0f} min" if seconds < 1.5 * HOUR else f"{seconds / HOUR:,.1f} h"
