"""This module defines ``evaluate``, which scores models on one split or on several."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ...audit.waiving import Accept, resolve_accepted
from ...errors import DataError, TooSmallError
from ...shards.progress import listening, progress
from ...splits.assignment import Stage
from ...splits.exchange.several import made_splits, skip_notes
from ...splits.split import Split, require_split
from ...units import counted
from ..claims.reading import read_claims
from ..large.scores import on_a_large_split
from ..protocols import Protocols
from ..scores.checks import LABELS
from ..scores.evaluator import Evaluator, scored_metrics
from ..scores.gathering import WhichQueries
from ..scores.given_models import is_fitted_here
from ..scores.scores import Scores
from ..scoring.tasks import LEAST_QUERIES
from .assigning import claims_by_split, models_by_split
from .scores_by_split import ScoresBySplit


def evaluate(
    split: Split | Mapping[str, Split],
    models: Any = None,
    *,
    baselines: Iterable[str] | None = None,
    k: int | Iterable[int] = 10,
    stage: Stage = "test",
    metric: str = "NDCG",
    candidates: bool | None = None,
    queries: WhichQueries = "all",
    seeds: int | Iterable[int] = 1,
    preset: str = "quick",
    settings: Mapping[str, Any] | None = None,
    refit: bool | None = None,
    workers: int | None = None,
    tune: bool = True,
    metrics: Iterable[str] | None = None,
    claimed: Any = None,
    negatives: int | None = None,
    accept: Accept = None,
) -> Any:
    """Score recommendations for ``split.queries()``, beside baselines, and audit the scores.

    Args:
        split: A split, which gives ``Scores``. Splits by name, or a grid from :func:`protocols`,
            give ``ScoresBySplit``. Lists then go by split too, as ``{"Beauty": lists}`` or as a
            pattern such as ``"out/{split}.csv"``. A missing file leaves a gap.
        models: By name: lists as :func:`read_lists` takes or gives them, or several runs of them;
            the name of a built-in model; or a model with ``fit`` and ``score``.
        baselines: By default all that suit the size of the data, of ``"popularity"``,
            ``"recent_popularity"``, ``"own_history"``, ``"markov"``, ``"itemknn"``, ``"ease"``,
            ``"ials"``, ``"last_item_rules"`` and ``"sequential_rules"``.
        tune: Whether the baselines' settings are searched on validation, which is held out of
            train if the split has none. Those in ``settings={"ease": {...}}`` stay as given.
        k: One cutoff, or several.
        metric: What the conclusion is about, such as ``"Recall"`` or ``"Recall@20"``.
        metrics: The columns of the table ``results``, such as ``["HR@5", "NDCG@10"]``.
        claimed: Published scores to check, as ``{"TIGER": {"NDCG@10": 0.0384}}``, a frame, or a
            table as text or in a file. With several splits, give these by split.
        negatives: The models that are fitted here rank each target among so many sampled items.
        candidates: Whether to rank among the negatives that came with the split, or else among
            those in a model's own lists. By default if some lists keep to the split's.
        queries: ``"all"``, where a missing list scores 0; or ``"answered"``, which compares every
            model on the queries that all have a list for.
        seeds, preset, settings, workers: For the models that are trained here, as in
            :func:`run_experiment`.
        refit: Those models and the baselines also learn from the validation period. By default
            they do if some lists show that their model did, and on a rolling grid without lists.
        accept: Names of findings to waive. They move from ``findings`` to ``waived``.

    >>> split = sl.leave_one_out(sl.sample())
    >>> mine = {row.query_id: row.history[::-1][:10] for row in split.queries().itertuples()}
    >>> scores = sl.evaluate(split, {"mine": mine}, baselines=["markov"])
    >>> scores.pairs.query("metric == 'NDCG@10'")[["model", "other", "clear"]].values.tolist()
    [['mine', 'markov', True]]
    """
    making: dict[str, Any] = {"k": k, "stage": stage, "metric": metric, "metrics": metrics}
    making |= {"seeds": seeds, "preset": preset, "settings": settings, "workers": workers}
    scoring: dict[str, Any] = {"baselines": baselines, "candidates": candidates, "tune": tune}
    scoring |= {"queries": queries, "negatives": negatives}
    scoring["accept"] = resolve_accepted(accept, {name: name for name in LABELS})
    if isinstance(split, Mapping):
        return _on_each(split, models, claimed, making | {"refit": refit}, scoring)
    require_split(split)
    making["refit"], scoring["claims"] = refit, read_claims(claimed)
    if not split._assignment.log._shards.in_memory:
        return on_a_large_split(split, models, making, scoring)
    return Evaluator(split, **making).score(models, **scoring)


def _on_each(
    splits: Mapping[str, Split],
    models: Any,
    claimed: Any,
    making: dict[str, Any],
    scoring: dict[str, Any],
) -> ScoresBySplit:
    """Score the models on each split that is large enough, with these keywords of an evaluator."""
    names = list(map(str, splits))
    made, notes = made_splits(splits)
    by_model = models_by_split(models, names)
    claims = {name: read_claims(each) for name, each in claims_by_split(claimed, names).items()}
    for keywords in (making, scoring):  # An iterator would be used up by the first split.
        keywords |= {key: list(v) for key, v in keywords.items() if isinstance(v, Iterator)}
    places = splits.places if isinstance(splits, Protocols) else {}
    if isinstance(splits, Protocols):
        _take_scoring(splits.scoring, making)
    asked = (making[keyword] for keyword in ("k", "metric", "metrics"))
    cutoffs, making["metric"], making["metrics"] = scored_metrics(*asked)
    making["k"] = [*cutoffs, *(claim.k for own in claims.values() for claim in own)]
    has_lists = not all(is_fitted_here(each) for own in by_model.values() for each in own.values())
    is_backtest = any(place.fold for place in places.values()) and making["stage"] == "test"
    found: dict[str, Scores] = {}
    too_small: dict[str, DataError] = {}
    first_folds: dict[str, Evaluator] = {}
    with progress() as say:
        for number, (name, split) in enumerate(made.items()):
            own = {model: each[name] for model, each in by_model.items() if name in each}
            keywords = dict(making)
            # A live system would retrain on all that it has, unless that is unfair to given lists.
            if making["refit"] is None and is_backtest and not has_lists:
                keywords["refit"] = bool(split._assignment.size("validation_target"))
            fold_of = places[name].without_fold if is_backtest else name

            def report(text: str, _: float | None, name: str = name, done: int = number) -> None:
                say(f"{name}: {text}", done / len(made))

            try:
                if not split._assignment.log._shards.in_memory:
                    how = scoring | {"claims": claims.get(name, ())}
                    found[name] = on_a_large_split(split, own, keywords, how)
                    continue
                evaluator = Evaluator(split, **keywords, tuned_like=first_folds.get(fold_of))
                _require_enough(evaluator, own, scoring["baselines"])
                with listening(report):
                    found[name] = evaluator.score(own, claims=claims.get(name, ()), **scoring)
                first_folds.setdefault(fold_of, evaluator)
            except TooSmallError as error:
                too_small[name] = error
            except DataError as error:
                error.args = (f"{name}: {error}",)
                raise
    if is_backtest and scoring["tune"] and any(each._has_settings for each in found.values()):
        notes.append("Every fold keeps the baselines' settings that were tuned on the first.")
    return ScoresBySplit(found, list(by_model), [*skip_notes(too_small, found), *notes], places)


def _take_scoring(of_grid: Mapping[str, Any], making: dict[str, Any]) -> None:
    """Apply the choices of scoring that were given to ``protocols``."""
    for name, value in of_grid.items():
        if name == "k":
            making["k"] = value
        elif isinstance(value, list | tuple):
            raise DataError(
                f"This grid has several values of {name}=, and evaluate takes one. Leave them out "
                "of the grid and evaluate each, or use run_experiment."
            )
        else:
            making["settings"] = {name: value, **(making["settings"] or {})}


def _require_enough(evaluator: Evaluator, models: Mapping[str, Any], baselines: Any) -> None:
    setup = evaluator.setup
    if len(setup.asked) < LEAST_QUERIES or not setup.item_counts.any():
        raise TooSmallError(
            f"It has {counted(len(setup.asked), 'prediction')} and "
            f"{counted(int(setup.item_counts.sum()), 'train event')}, which is too little to score."
        )
    if not models and baselines is not None and not len(baselines):
        raise TooSmallError("No model has lists for it.")
