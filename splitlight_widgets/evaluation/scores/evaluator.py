"""An evaluator checks how models are to be scored on one split, and then scores them."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

from ...errors import DataError, TooSmallError, require_choice, require_whole
from ...splits.assignment import STAGES, Stage
from ...splits.split import Split, require_split
from ...splits.stage_queries import StageQueries
from ..claims.reading import Claim, metric_named
from ..runner.presets import PRESETS, seed_list
from ..scoring.metrics import accuracy_metric
from .fitting import Setup
from .gathering import GivenRun, ModelScorer, Request, WhichQueries
from .results import RankedModels
from .scores import Scores


class Evaluator:
    """An evaluator scores one set of models after another on a split, and fits baselines once.

    With ``tuned_like``, its baselines take their settings from the tuning of that evaluator.
    """

    def __init__(
        self,
        split: Split,
        k: int | Iterable[int] = 10,
        stage: Stage = "test",
        metric: str = "NDCG",
        seeds: int | Iterable[int] = 1,
        preset: str = "quick",
        settings: Mapping[str, Any] | None = None,
        refit: bool | None = None,
        workers: int | None = None,
        metrics: Iterable[str] | None = None,
        tuned_like: "Evaluator | None" = None,
    ) -> None:
        require_split(split)
        require_choice("stage", stage, STAGES)
        require_choice("preset", preset, PRESETS)
        require_choice("refit", refit, (None, True, False) if stage == "test" else (None, False))
        self._split = split
        self._cutoffs, self._metric, self._metrics = scored_metrics(k, metric, metrics)
        asked = StageQueries(split._assignment, stage)
        if not len(asked):
            raise TooSmallError(f"The split has no {stage} targets, so there is nothing to score.")
        if "k" in (settings or ()):
            raise DataError("The cutoff is no setting here. Pass it as k=.")
        how = seed_list(seeds), PRESETS[preset], settings or {}, workers, self._metric
        earlier = tuned_like.setup if tuned_like else None
        self.setup: Setup = Setup(asked, self._cutoffs[-1], *how, tuned_like=earlier)
        self._scorer = ModelScorer(self.setup, self._cutoffs[0], refit)

    def join(self, lists: Any) -> GivenRun:
        """Join one run's lists to the queries. ``score`` takes the result as it takes lists."""
        return self._scorer.read(lists)

    def score(
        self,
        models: Any,
        baselines: Iterable[str] | None = None,
        candidates: bool | None = None,
        queries: WhichQueries = "all",
        tune: bool = True,
        negatives: int | None = None,
        claims: Sequence[Claim] = (),
        is_preview: bool = False,
        accept: frozenset[str] = frozenset(),
    ) -> Scores:
        """Score some models. A preview leaves out the baselines that take more than a moment.

        The cutoffs of the claims are scored too. If they are all that there is to judge, and none
        is on the metric, their last one takes its place.
        """
        cutoffs, metric = sorted({*self._cutoffs, *(claim.k for claim in claims)}), self._metric
        if claims and not models and all(claim.metric != metric for claim in claims):
            metric = claims[-1].metric
        request = Request(baselines, candidates, queries, tune, negatives, cutoffs[-1], is_preview)
        results = RankedModels(self._scorer.gather(models, request), cutoffs, metric)
        return Scores(self._split, results, claims, self._metrics, accept)


def scored_metrics(
    k: int | Iterable[int], metric: str, metrics: Iterable[str] | None
) -> tuple[list[int], str, list[str]]:
    """Check and return the cutoffs, the metric to conclude on, and those that a table shows."""
    listed = [k] if isinstance(k, Integral | str) or not isinstance(k, Iterable) else list(k)
    for each in listed or [None]:
        require_whole("k", each, least=1)
    cutoffs, shown = sorted({int(each) for each in listed}), list[str]()
    for name in [metrics] if isinstance(metrics, str) else metrics or ():
        full = [name] if "@" in str(name) else [f"{name}@{cutoff}" for cutoff in cutoffs]
        is_of_lists = str(name).startswith(("Coverage", "Popularity"))
        shown += full if is_of_lists else map(metric_named, full)
    cutoffs = sorted({*cutoffs, *(int(name.partition("@")[2]) for name in shown)})
    return cutoffs, accuracy_metric(metric, cutoffs), shown
