"""Counting sequential rules before and after shuffling tests order without any training."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import pandas as pd

from ...arrays import scramble
from ...audit.profiling import profile
from ...log.interactions import Interactions
from ...preprocessing.rearranging import shuffled_tie_order
from ..runner.outcomes import ORIGINAL
from .study import Study

RULES = {"rules_2": "Two-item rules", "rules_3": "Three-item rules"}


class RuleCounter:
    """This counts the sequential rules of logs and of their shuffles, and caches the counts."""

    def __init__(self) -> None:
        self._counts: dict[tuple[Interactions, str, int], list[int]] = {}

    def table(self, study: Study) -> pd.DataFrame:
        """Return the number of rules for each split, condition and seed.

        Rules are counted on each split's whole log, so ``history`` here permutes whole histories.
        """
        splits = defaultdict(list)
        for name, arm in study.arms.items():
            splits[arm.original.assignment.source].append(name)
        rows = [
            (", ".join(names), condition, seed, metric, count)
            for log, names in splits.items()
            for condition in (ORIGINAL, "history", "ties")
            for seed in study.seeds
            for metric, count in self._count(log, condition, seed)
        ]
        return pd.DataFrame(rows, columns=["split", "condition", "seed", "metric", "value"])

    def _count(self, log: Interactions, condition: str, seed: int) -> Iterable[tuple[str, int]]:
        key = (log, condition, 0 if condition == ORIGINAL else seed)
        if key not in self._counts:
            if condition == "history":
                log = log._select(scramble(log._events.user, np.random.default_rng([seed, 0, 5])))
            elif condition == "ties":
                log = log._select(shuffled_tie_order(log._events, seed))
            metrics = profile(log).metrics
            self._counts[key] = [int(metrics[name]) for name in RULES]
        return zip(RULES, self._counts[key], strict=True)
