"""This module tells whether a model beats another under every protocol, and what decides it."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import pandas as pd

from ...preprocessing.preprocess import Preprocess
from ...splits.splitters.splitter import Splitter
from ...units import counted, show
from ..runner.outcomes import ORIGINAL
from ..statistics import oriented
from .arms import Arm
from .summary import FinishedRuns, with_metric

UNDECIDED = "undecided"

_PHRASES = {
    ("drop_cold_items", "True"): "drop cold items",
    ("drop_cold_items", "False"): "keep cold items",
    ("negatives", "none"): "rank among all items",
}


class Robustness:
    """This compares two models across protocols, by default the two with the best mean rank."""

    def __init__(self, results: FinishedRuns, metric: str, compared: tuple[str, ...] = ()) -> None:
        self._results, self.metric = results, metric
        found = results.of_metric(metric)
        self._means = found[found["condition"] == ORIGINAL]
        ranks = self._means.groupby("split")["mean"].rank(ascending=metric == "RMSE")
        leading = ranks.groupby(self._means["model"], sort=False).mean().sort_values(kind="stable")
        known = (name for name in compared if name in results.study.models)
        self.model, self.other, *_ = dict.fromkeys([*known, *leading.index, *results.study.models])

    @cached_property
    def table(self) -> pd.DataFrame:
        """This has a row per protocol. ``lead`` and its interval are shares of the higher score."""
        both = oriented(with_metric(self._results.pairs, self.metric))
        ours = (both["model"] == self.model) & (both["other"] == self.other)
        rows = both[ours & (both["condition"] == ORIGINAL)]
        means = self._means[self._means["model"].isin([self.model, self.other])]
        scale = rows["split"].map(means.groupby("split")["mean"].max()).replace(0, 1)
        is_better = (rows["difference"] < 0) == (self.metric == "RMSE")
        winners = is_better.map({True: f"{self.model} wins", False: f"{self.other} wins"})
        return rows.assign(
            lead=rows["difference"] / scale,
            ci_low=rows["ci_low"] / scale,
            ci_high=rows["ci_high"] / scale,
            winner=winners.where(rows["clear"], UNDECIDED),
        )

    @cached_property
    def choices(self) -> dict[str, dict[str, str]]:
        """For each choice that varies, this gives its value under each protocol that has it.

        If these choices do not tell all protocols apart, the split's name is added as a choice.
        """
        found: dict[str, dict[str, str]] = {}
        arms = {name: self._results.study.arms[name] for name in self.table["split"]}
        for name, arm in arms.items():
            for choice, value in _choices(arm):
                found.setdefault(choice, {})[name] = _written(choice, value)
        varied = {choice: values for choice, values in found.items() if len({*values.values()}) > 1}
        combinations = {tuple(each.get(name) for each in varied.values()) for name in arms}
        if varied and len(combinations) == len(arms):
            return varied
        return varied | {"split": {name: name for name in arms}}

    @cached_property
    def influence(self) -> dict[str, float]:
        """For each choice, this is the range of its values' mean leads. The largest is first."""
        leads = self.table.set_index("split")["lead"]
        means = {
            name: leads.groupby(pd.Series(values)).mean() for name, values in self.choices.items()
        }
        spreads = {name: float(each.max() - each.min()) for name, each in means.items()}
        return dict(sorted(spreads.items(), key=lambda pair: (pair[0] == "split", -pair[1])))

    @property
    def conclusion(self) -> str:
        winners = self.table["winner"]
        won, lost = (int((winners == f"{name} wins").sum()) for name in (self.model, self.other))
        sentence = (
            f"On {self.metric}, {self.model} wins under {won or 'none'} of "
            f"{counted(len(winners), 'protocol')}, {self.other} under {lost or 'none'}"
        )
        undecided = self.table.loc[winners == UNDECIDED, "split"].tolist()
        if len(undecided) == len(winners):
            doubted = {model for _, model, _ in self._results.caveats}
            if doubted & {self.model, self.other}:
                return sentence  # A poorly trained network is no evidence that the two are alike.
            if self.table["p"].isna().any():
                return f"{sentence}, but their differences are not tested"
            return f"{sentence}: no difference between them is clear"
        if shared := self._shared_by(undecided):
            sentence += f"; the {len(undecided)} undecided all {shared}"
        elif undecided:
            sentence += f"; {len(undecided)} {'is' if len(undecided) == 1 else 'are'} undecided"
        choice, spread = next(iter(self.influence.items()))
        if choice != "split" and len(self.influence) > 1:
            sentence += (
                f". The choice of {choice} moves the difference most, by {100 * spread:.0f} points"
            )
        return sentence

    def _shared_by(self, splits: list[str]) -> str:
        """Describe the choice that all these splits share and the fewest others do, if any.

        Among several such choices, the one with the most influence is taken.
        """
        shared = []
        for choice, values in self.choices.items() if len(splits) > 1 else ():
            value = values.get(splits[0])
            if value is not None and all(values.get(name) == value for name in splits):
                weight = self.influence[choice]
                shared.append((list(values.values()).count(value), -weight, choice, value))
        if not shared:
            return ""
        *_, choice, value = min(shared)
        plain = f"use the {value} split" if choice == "splitter" else f"have {choice}={value}"
        return _PHRASES.get((choice, value), plain)


def _choices(arm: Arm) -> Iterator[tuple[str, Any]]:
    """Yield the name and value of each choice of preprocessing, splitting and scoring."""
    assignment = arm.original.assignment
    filters = dict(vars(Preprocess()))
    for applied in assignment.log._steps:
        filters |= applied.step.arguments if isinstance(applied.step, Preprocess) else {}
    del filters["event_column"]  # This follows from other choices.
    yield from filters.items()
    if isinstance(splitter := assignment.splitter, Splitter):
        yield "splitter", splitter.label
        plain = {n: v for n, v in vars(splitter).items() if n in ("hold_out", "target_events")}
        yield from (plain | splitter.arguments).items()
    yield from (("k", arm.scoring.k), ("negatives", arm.scoring.negatives))
    if arm.scoring.negatives:
        yield "sampling", arm.scoring.sampling


def _written(choice: str, value: Any) -> str:
    if choice in ("test_period", "session_gap") and value is not None:
        return show(value, "duration")
    return "none" if value is None else str(value).removesuffix("+00:00").removesuffix("T00:00:00")
