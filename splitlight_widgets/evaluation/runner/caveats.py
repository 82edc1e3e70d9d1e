"""These checks tell whether a network was trained well enough to support a verdict."""

import math
from collections.abc import Sequence

from ...models.counting import Popularity
from ...models.histories import Train
from ...models.training import Training
from ..scoring.ranking import rank
from .outcomes import Epoch
from .trial import Trial

_LATE_SHARE = 0.25  # This share of the epochs, at the end, shows whether training has levelled off.
_MOST_LATE_GAIN = 0.02


def convergence_caveat(curve: Sequence[Epoch], training: Training, lower_is_better: bool) -> str:
    """Say in a sentence that a network did not converge, or return "" if it did.

    It has converged if it stopped early, or if the last quarter of its epochs improved the best
    validation score by at most 2% of the highest earlier one. (An error that nears zero would
    never level off as a share of itself.) Without validation nobody can tell, so this returns "".
    """
    scores = _measured(curve)
    if not scores or len(curve) < training.epochs:
        return ""
    best = min if lower_is_better else max
    earlier = _measured(curve[: -math.ceil(_LATE_SHARE * len(curve))])
    if earlier and abs(best(scores) - best(earlier)) <= _MOST_LATE_GAIN * max(earlier):
        return ""
    return (
        "It did not converge: validation was still improving when training ended at "
        f"epochs={training.epochs}, so raise that setting."
    )


def popularity_caveat(curve: Sequence[Epoch], training: Training, popularity: float, k: int) -> str:
    """Say in a sentence that a network does not beat ``popularity`` on validation, or return ""."""
    scores = _measured(curve)
    if not scores or math.isnan(popularity):
        return ""
    # Early stopping keeps the best epoch. Otherwise the last one is kept.
    kept = scores[-1] if training.patience is None else max(scores)
    if kept > popularity:
        return ""
    return (
        f"It does not beat popularity on validation (NDCG@{k} {kept:.4f} against {popularity:.4f})."
    )


def popularity_on_validation(trial: Trial) -> float:
    """Score popularity just as a network is validated. This is NaN where there is no ranking."""
    task = trial.task
    if task.train.ratings is not None or not len(task.validation):
        return math.nan
    popularity = Popularity({})
    popularity.fit(Train(task.train, None), trial.seed, lambda _: math.nan)
    scores = rank(popularity.score, task.validation, trial.scoring, trial.seed).scores
    return scores[f"NDCG@{trial.scoring.k}"].value


def _measured(curve: Sequence[Epoch]) -> list[float]:
    return [epoch.validation for epoch in curve if not math.isnan(epoch.validation)]
