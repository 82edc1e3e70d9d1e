"""This module tells whether a model beats another on every split, and what decides it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd

from ..preprocessing.preprocess import Preprocess
from ..render.figure import Axis, Figure
from ..splits.assignment import Assignment
from ..splits.splitters.splitter import Splitter
from ..units import counted, listed, show, telling_apart
from .number_text import signed
from .scoring.masking import by_source
from .scoring.settings import Scoring

UNDECIDED = "undecided"

_PHRASES = {
    ("drop_cold_items", "True"): "drop cold items",
    ("drop_cold_items", "False"): "keep cold items",
    ("negatives", "none"): "rank among all items",
}


_MOST_NAMED = 3


class Protocol(NamedTuple):
    """A protocol is a split, with the way in which it is scored."""

    split: Assignment
    scoring: Scoring


@dataclass(frozen=True, eq=False)
class Robustness:
    """This compares ``model`` with ``other`` across datasets or protocols.

    ``pairs`` has a row per split, with the test of their difference and the higher score as its
    ``scale``. If a model is ``doubted``, it was too poorly trained to show that the two are alike.
    """

    pairs: pd.DataFrame
    model: str
    other: str
    metric: str
    protocols: Mapping[str, Protocol]
    doubted: bool

    @cached_property
    def table(self) -> pd.DataFrame:
        """This has a row per split. ``lead`` and its interval are shares of the higher score."""
        rows, scale = self.pairs, self.pairs["scale"].replace(0, 1)
        is_better = (rows["difference"] < 0) == (self.metric == "RMSE")
        winners = is_better.map({True: f"{self.model} wins", False: f"{self.other} wins"})
        return rows.assign(
            lead=rows["difference"] / scale,
            ci_low=rows["ci_low"] / scale,
            ci_high=rows["ci_high"] / scale,
            winner=winners.where(rows["clear"], UNDECIDED),
        )

    @cached_property
    def datasets(self) -> list[list[str]]:
        """These are the names of the splits, grouped by the data that they come from."""
        return by_source({name: self.protocols[name].split.source for name in self.pairs["split"]})

    @cached_property
    def choices(self) -> dict[str, dict[str, str]]:
        """For each choice that varies, this gives its value under each protocol that has it.

        If these choices do not tell all protocols apart, the split's name is added as a choice.
        """
        found: dict[str, dict[str, str]] = {}
        arms = {name: self.protocols[name] for name in self.table["split"]}
        for names in self.datasets if 1 < len(self.datasets) < len(arms) else ():
            found.setdefault("dataset", {}).update(
                dict.fromkeys(names, arms[names[0]].split.log.name)
            )
        for name, protocol in arms.items():
            for choice, value in _choices(protocol):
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
        """This says where each of the two wins, as a sentence without its full stop."""
        table, (word, noun) = self.table, self._kind
        won, lost, undecided = (
            table.loc[table["winner"] == winner, "split"].tolist()
            for winner in (f"{self.model} wins", f"{self.other} wins", UNDECIDED)
        )
        whole = counted(len(table), noun)
        whole += f" of {len(self.datasets)} datasets" if noun == "split" else ""
        sentence = (
            f"On {self.metric}, {self.model} wins {word} {len(won) or 'none'} of {whole}"
            f"{self._which(won)}, {self.other} {word} {len(lost) or 'none'}{self._which(lost)}"
        )
        if len(undecided) == len(table):
            if self.doubted:
                return sentence
            if table["p"].isna().any():
                return f"{sentence}, but their differences are not tested"
            return f"{sentence}: no difference between them is significant"
        if noun != "dataset" and (shared := self._shared_by(undecided)):
            sentence += f"; the {len(undecided)} undecided all {shared}"
        elif undecided:
            sentence += f"; {len(undecided)} {'is' if len(undecided) == 1 else 'are'} undecided"
            sentence += self._which(undecided)
        ends = dict.fromkeys(signed(table["lead"].agg(end)) for end in ("min", "max"))
        sentence += f". The lead of {self.model} is {' to '.join(ends)} of the higher score"
        choice, spread = next(iter(self.influence.items()))
        if noun != "dataset" and choice != "split" and len(self.influence) > 1:
            points = counted(round(100 * spread), "percentage point")
            sentence += f", and the choice of {choice} moves that most, by {points}"
        return sentence

    def chart(self) -> Figure:
        """Chart the lead under each protocol above its choices, or on each dataset or fold."""
        if self._kind[1] in ("dataset", "fold"):
            return self._chart_by_name()
        table, rows = self.table.sort_values("lead", kind="stable"), []
        columns = ["split", "lead", "ci_low", "ci_high", "winner"]
        for choice in self.influence:
            for place, row in enumerate(table[columns].itertuples(index=False), start=1):
                if (value := self.choices[choice].get(row[0])) is not None:
                    rows.append((place, *row, choice, value))
        data = pd.DataFrame(rows, columns=["place", *columns, "choice", "value"])
        title = f"{self.model} minus {self.other} under each protocol"
        about = (
            f"{self.metric}, as a share of the higher score, with 95% intervals. Beneath are each "
            "protocol's choices; the one that moves the difference most comes first."
        )
        x, y = Axis("place", "Protocol", "count"), Axis("lead", "Difference", "share")
        compared = [f"{self.model} wins", f"{self.other} wins", UNDECIDED]
        return Figure("specifications", data, title, x, y, "winner", about, 150, compared=compared)

    def _chart_by_name(self) -> Figure:
        table = self.table.reset_index(drop=True)
        data = table.assign(group="", note=table["lead"].map(signed), strong=table["clear"])
        about = "As a share of the higher score, with 95% intervals. Filled where significant."
        x, title = (
            Axis("lead", f"Difference in {self.metric}", "share"),
            f"{self.model} minus {self.other}",
        )
        return Figure("intervals", data, title, x, Axis("split"), "group", about, rule=(0, ""))

    @property
    def _kind(self) -> tuple[str, str]:
        """This gives what the splits are, and the word that goes before it."""
        if len(self.datasets) == len(self.table):
            return "on", "dataset"
        if len(self.datasets) > 1:
            return "on", "split"
        return ("on", "fold") if list(self.choices) == ["cutoff"] else ("under", "protocol")

    def _which(self, splits: list[str]) -> str:
        """Say in brackets which splits these are, unless they are none, all or too many to tell."""
        names = self.table["split"].tolist()
        if not 0 < len(splits) < len(names) or self._kind[1] == "fold":
            return ""
        if self._kind[1] != "dataset" and (shared := self._shared_by(splits)):
            return f" (all of which {shared})"
        labels = [
            label for name, label in zip(names, telling_apart(names), strict=True) if name in splits
        ]
        if len(labels) > _MOST_NAMED:
            return ""
        return f" ({'; '.join(labels) if any(',' in each for each in labels) else listed(labels)})"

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


def _choices(protocol: Protocol) -> Iterator[tuple[str, Any]]:
    """Yield the name and value of each choice of preprocessing, splitting and scoring."""
    assignment, scoring = protocol
    filters = dict(vars(Preprocess()))
    for applied in assignment.log._steps:
        filters |= applied.step.arguments if isinstance(applied.step, Preprocess) else {}
    del filters["event_column"]  # This follows from other choices.
    yield from filters.items()
    if isinstance(splitter := assignment.splitter, Splitter):
        yield "splitter", splitter.label
        plain = {n: v for n, v in vars(splitter).items() if n in ("hold_out", "target_events")}
        yield from (plain | splitter.arguments).items()
    yield from (("k", scoring.k), ("negatives", scoring.negatives))
    if scoring.negatives:
        yield "sampling", scoring.sampling


def _written(choice: str, value: Any) -> str:
    if choice in ("test_period", "train_period", "model_age", "session_gap") and value is not None:
        return show(value, "duration") if value else "0 d"
    if choice.endswith("cutoff") and value is not None:
        return str(value).removesuffix("+00:00").removesuffix("T00:00:00").replace("T", " ")
    return "none" if value is None else str(value)
