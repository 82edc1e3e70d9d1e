"""A backtest averages the folds of a rolling grid, and shows how fast a model goes stale."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import pandas as pd

from ...render.figure import Axis, Figure
from ...render.writing.blocks import TextTable
from ...units import DASH, DAY, counted, show
from ..number_text import p_phrase, score_text, signed
from ..protocols import Place
from ..scores.results import ESTIMATE, RankedModels, pair, tested_pairs
from ..statistics import LEVEL, UserScores, compare, estimate_share, holm, mean_of
from .main_table import Part

MEAN = "mean over folds"

_CHARTED_MODELS = 4


class Folds:
    """This averages some splits of one log, in which a user who recurs stays one user.

    Each fold weighs the same. A model that lacks a fold has no mean.
    """

    def __init__(self, by_name: Mapping[str, RankedModels]) -> None:
        self.names, self.folds = list(by_name), list(by_name.values())
        folds = self.folds
        self.models = [name for name in folds[0].models if all(name in f.models for f in folds)]

    def by_user(self, model: str, metric: str) -> list[UserScores]:
        by_fold = [fold.whole.by_user(model, metric) for fold in self.folds]
        return [mean_of(runs) for runs in zip(*by_fold, strict=False)]

    def by_fold(self, model: str, metric: str) -> list[UserScores]:
        return [mean_of(fold.whole.by_user(model, metric)) for fold in self.folds]

    @cached_property
    def part(self) -> Part:
        first = self.folds[0]
        rows = [
            (model, metric, *estimate_share(self.by_user(model, metric)))
            for model in self.models
            for metric in first.accuracy
        ]

        def is_fair(model: str, other: str, metric: str, difference: float) -> bool:
            return all(fold.is_fair(model, other, metric, difference) for fold in self.folds)

        pairs = tested_pairs({"": self.by_user}, self.models, first.own, first.accuracy, is_fair)
        summary = pd.DataFrame(rows, columns=["model", "metric", *ESTIMATE])
        return Part(summary, pairs.drop(columns="slice"), all(f.has_a_best for f in self.folds))

    def sentence(self, candidates: Sequence[str], metric: str, label: str) -> str:
        """Say how the best of these models does on average, beside its strongest rival."""
        rows = self.part.summary[self.part.summary["metric"] == metric].set_index("model")
        order = rows["value"].sort_values(ascending=False, kind="stable").index.tolist()
        if (model := next((name for name in order if name in candidates), None)) is None:
            return ""
        which = label.replace(f"{MEAN},", " with").removeprefix(MEAN)
        value, low, high = rows.loc[model, ESTIMATE]
        said = (
            f"Over {counted(len(self.folds), 'fold')}{which}, {model} has a mean {metric} of "
            f"{score_text(value)} (95% CI {score_text(low)} to {score_text(high)})"
        )
        if (other := next((name for name in order if name != model), None)) is None:
            return f"{said}."
        row = pair(self.part.pairs, model, other, metric)
        how = "significantly above" if row["difference"] > 0 else "significantly below"
        how = how if row["clear"] else "not significantly different from"
        numbers = f"{score_text(rows['value'][other])}, {p_phrase(row['p_adjusted'])}"
        return f"{said}, {how} {other} ({numbers})."


class Backtest:
    """This groups the splits of a grid by all their choices but the cutoff and the model's age."""

    def __init__(self, results: Mapping[str, RankedModels], places: Mapping[str, Place]) -> None:
        self._cells: dict[str, dict[float | None, dict[int, str]]] = {}
        self._results, self._places = results, places
        for name in (name for name in results if name in places):
            group, age, fold = places[name].group, places[name].age, places[name].fold
            self._cells.setdefault(group, {}).setdefault(age, {})[fold] = name

    @cached_property
    def means(self) -> dict[str, Folds]:
        """These are the means of each set of several folds, by the name that tables give them."""
        found = {}
        for names in (
            list(folds.values()) for ages in self._cells.values() for folds in ages.values()
        ):
            if len(names) > 1:
                label = ", ".join(filter(None, [MEAN, self._places[names[0]].without_fold]))
                found[label] = Folds({name: self._results[name] for name in names})
        return found

    def ageing(self, metric: str) -> pd.DataFrame:
        """Give each model's score by its age, and the change from the youngest, paired by user.

        Only the folds that every age has are averaged. An older model learns from other events,
        whose luck is no effect of age. So the variance between folds is added, as that of seeds is.
        """
        rows = []
        for group, ages in self._cells.items():
            shared = sorted(set.intersection(*map(set, ages.values())))
            if len(ages) < 2 or not shared:
                continue
            by_age = {
                age or 0.0: Folds({folds[fold]: self._results[folds[fold]] for fold in shared})
                for age, folds in sorted(ages.items(), key=lambda each: each[0] or 0.0)
            }
            youngest = next(iter(by_age.values()))
            for model in (
                m for m in youngest.models if all(m in f.models for f in by_age.values())
            ):
                base = estimate_share(youngest.by_user(model, metric)).value
                for age, folds in by_age.items():
                    runs = folds.by_user(model, metric)
                    sides = (each.by_fold(model, metric) for each in (folds, youngest))
                    change = compare(*sides, same_model=True).as_share_of(base)
                    tested = [float("nan")] * 4 if folds is youngest else change
                    rows.append((group, model, age / DAY, *estimate_share(runs), *tested))
        changes = ["change", "change_low", "change_high", "p"]
        table = pd.DataFrame(rows, columns=["protocol", "model", "days", *ESTIMATE, *changes])
        adjusted = table.groupby(["protocol", "model"])["p"].transform(lambda p: holm(p.to_numpy()))
        return table.assign(p_adjusted=adjusted, clear=adjusted < LEVEL)


def folds_table(summary: pd.DataFrame, metric: str, own: Sequence[str]) -> TextTable:
    """Lay out each fold and mean, for the user's models and the best others."""
    rows = summary[summary["metric"] == metric]
    values = rows.pivot(index="split", columns="model", values="value").loc[rows["split"].unique()]
    best = values.mean().sort_values(ascending=False, kind="stable").index
    values = values[list(dict.fromkeys([*own, *best]))[: len(own) + _CHARTED_MODELS]]
    cells = [[str(name), *map(score_text, row)] for name, row in values.iterrows()]
    bold = list(enumerate((values.fillna(-1).to_numpy().argmax(axis=1) + 1).tolist()))
    return TextTable(["Fold", *values.columns], cells, 1, f"{metric}, with the best in bold.", bold)


def ageing_sentence(ageing: pd.DataFrame, model: str, metric: str) -> str:
    """Say what a model loses at the greatest age, and from which age a loss is significant."""
    own = ageing[ageing["model"] == model]
    if own.empty:
        return ""
    own = own[own["protocol"] == own["protocol"].iloc[0]]
    first, last = own.iloc[0], own.iloc[-1]
    ages = [
        show(row["days"] * DAY, "duration") if row["days"] else "fresh" for row in (first, last)
    ]
    ends = f"95% CI {signed(last['change_low'])} to {signed(last['change_high'])}"
    said = (
        f"From {ages[0]} to {ages[1]} old, the {metric} of {model} changes by "
        f"{signed(last['change'])} ({ends})"
    )
    said += f" with {last['protocol']}" if last["protocol"] else ""
    if not last["clear"]:
        allowed = " once the other ages are allowed for" if last["p"] < LEVEL else ""
        return f"{said}, which is not significant{allowed}."
    since = show(own.loc[own["clear"], "days"].iloc[0] * DAY, "duration")
    return f"{said}; the change is significant from {since} on."


def ageing_chart(ageing: pd.DataFrame, metric: str, first: Sequence[str]) -> Figure:
    """Chart the score by age, for the ``first`` models and then the best."""
    best = ageing.groupby("model", sort=False)["value"].max().sort_values(ascending=False).index
    shown = list(dict.fromkeys([*first, *best]))[:_CHARTED_MODELS]
    data = ageing[ageing["model"].isin(shown)].reset_index(drop=True)
    lines = [
        ", ".join(filter(None, each)) for each in zip(data["model"], data["protocol"], strict=True)
    ]
    x, y = Axis("days", "Age of the model in days", "number"), Axis("value", metric, "number")
    about = "The same targets, with a train that ends ever earlier, and 95% intervals."
    data = data.assign(line=lines, seed=0)
    return Figure("curves", data, "How fast a model goes stale", x, y, "line", about)


def ageing_table(ageing: pd.DataFrame, metric: str) -> TextTable:
    rows = [
        [
            ", ".join(filter(None, [row["model"], row["protocol"]])),
            *(show(row["days"], "days"), score_text(row["value"])),
            signed(row["change"]) + (" *" if row["clear"] else ""),
            DASH
            if pd.isna(row["change_low"])
            else f"{signed(row['change_low'])} to {signed(row['change_high'])}",
        ]
        for row in ageing.to_dict("records")
    ]
    caption = f"{metric} by the model's age. * marks a significant change from the youngest."
    return TextTable(["Model", "Age", metric, "Change", "95% CI"], rows, 1, caption)
