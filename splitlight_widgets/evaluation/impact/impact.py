"""This module measures and reports what each fault of a split does to a score."""

from collections.abc import Callable, Iterable, Mapping
from html import escape
from typing import Any

import pandas as pd

from ...errors import DataError, require_choice
from ...log.interactions import Interactions, require_events
from ...models.model import named_models
from ...reading.read import LogLike, as_log
from ...render.chart import Chart
from ...render.figure import Figure
from ...render.table import Table
from ...render.writing import blocks
from ...shards.progress import progress
from ...splits.split import Split
from ...splits.splitters.per_user import LeaveOneOut
from ...units import DASH, show
from ..number_text import score_text, signed
from ..runner.outcomes import Epoch
from ..runner.presets import PRESETS, seed_list, settle_for
from ..runner.runner import Runner
from ..scoring.masking import masking_of
from ..scoring.metrics import accuracy_metric
from ..scoring.tasks import LEAST_QUERIES, TooFewTargetsError
from ..statistics import LEVEL, holm
from . import presenting as charts
from .causes import AMONG_ALL_ITEMS, CAUSES
from .measuring import PROXY, Effect, Measurement, sampled
from .presenting import doubts, sentence, whose

_LARGEST = 3


class Impact:
    """An impact holds a model's score with and without each cause that applies."""

    def __init__(
        self,
        effects: list[Effect],
        model: str,
        metric: str,
        notes: list[str],
        why_nothing: str = "",
    ) -> None:
        table = pd.DataFrame(effects, columns=Effect._fields).astype({"change": float})
        adjusted = holm(table["p"].to_numpy(float))
        table.insert(6, "clear", (adjusted < LEVEL) & (table["caveat"] == ""))
        table.insert(8, "p_adjusted", adjusted)
        self._table, self._model, self._metric, self.notes = table, model, metric, notes
        self._why_nothing = why_nothing

    def to_pandas(self) -> pd.DataFrame:
        """Return a row for each cause that was measured.

        ``before`` is the score on the split as it is, and ``after`` the score after the ``action``
        that removes the cause. ``change`` and its 95% interval are shares of ``before``. A
        ``caveat`` says why a network was too poorly trained for the row to be ``clear``.
        """
        return self._table.copy()

    @property
    def _sentences(self) -> dict[str, str]:
        """This maps each cause to a sentence about its effect."""
        rows = self._table.to_dict("records")
        return {row["cause"]: sentence(row, self._model, self._metric) for row in rows}

    @property
    def conclusion(self) -> str:
        """This states the largest significant changes, and then the impact of order as a whole."""
        faults = self._table[self._table["clear"] & (self._table["cause"] != "order")]
        largest = faults["cause"].iloc[(-faults["change"].abs()).argsort()[:_LARGEST]].tolist()
        doubted = self._table.loc[self._table["caveat"] != "", "cause"].tolist()
        if doubted and len(doubted) == len(self._table):
            caveat = self._table["caveat"].iloc[0]
            return f"There is no verdict on {whose(self._model)} {self._metric}. {caveat}"
        causes = dict.fromkeys([*largest, "order", *doubted])
        said = [self._sentences[cause] for cause in causes if cause in self._sentences]
        if largest or set(doubted) - {"order"}:
            return " ".join(said)
        if self._table.loc[self._table["cause"] != "order", "p"].notna().any():
            return " ".join([f"No fault clearly moves {whose(self._model)} {self._metric}.", *said])
        return " ".join(said) or f"No impact was measured. {self._why_nothing}".strip()

    @property
    def charts(self) -> Mapping[str, Chart]:
        """The one chart, ``impact``, shows all causes with their intervals."""
        return {"impact": Chart(impact_chart({"": self}))}

    @property
    def tables(self) -> Mapping[str, Table]:
        """The one table, ``impact``, gives the scores before and after each change."""
        return {"impact": Table(impact_table({"": self}))}

    def __repr__(self) -> str:
        return "\n".join([self.conclusion, repr(self.tables["impact"]), *self.notes])

    def _repr_html_(self) -> str:
        words = f'<p class="tex2jax_ignore mathjax_ignore">{escape(self.conclusion)}</p>'
        return f"{words}{self.tables['impact']._repr_html_()}<p>{escape(' '.join(self.notes))}</p>"


_NONE = {"": Impact([], PROXY, "NDCG@10", [])}


def impact_chart(impacts: Mapping[str, Impact]) -> Figure:
    impacts = impacts or _NONE
    first, tables = next(iter(impacts.values())), {n: each._table for n, each in impacts.items()}
    return charts.impact(tables, first._model, first._metric)


def impact_table(impacts: Mapping[str, Impact]) -> blocks.TextTable:
    impacts = impacts or _NONE
    rows: list[list[str]] = []
    keys: list[str] = []
    for name, each in impacts.items():
        if len(impacts) > 1:
            rows, keys = [*rows, [name]], [*keys, ""]
        for row in each._table.to_dict("records"):
            ends = signed(row["ci_low"]), signed(row["ci_high"])
            rows.append(
                [
                    row["action"][0].upper() + row["action"][1:],
                    *(score_text(row["before"]), score_text(row["after"])),
                    signed(row["change"]) + (" *" if row["clear"] else ""),
                    DASH if DASH in ends else " to ".join(ends),
                ]
            )
            keys.append(row["cause"])
    first = next(iter(impacts.values()))
    caption = f"{first._metric} of {first._model}, one change at a time. * marks a clear change."
    header = ["Without the cause", "Before", "After", "Change", "95% CI"]
    return blocks.TextTable(header, rows, 1, caption, keys=keys)


def impact(
    data: Split | LogLike,
    *,
    causes: Iterable[str] | None = None,
    model: Any = PROXY,
    metric: str = "NDCG",
    seeds: int | Iterable[int] | None = None,
    preset: str = "quick",
    settings: Mapping[str, Any] | None = None,
    candidates: bool = True,
    workers: int | None = None,
) -> Impact:
    """Change one thing at a time, and see what a model's score does.

    Args:
        data: A split, or a log, which is split by leave-one-out.
        causes: Of ``"ties"``, ``"leakage"``, ``"repeats"``, ``"cold_items"``, ``"stale_train"``,
            ``"split_baskets"``, ``"id_order"``, ``"sampled_negatives"`` and ``"order"``. By
            default all that apply.
        model: By default a baseline that is a proxy for SASRec, and takes seconds. Any one model
            of :func:`run_experiment` works, such as ``"sasrec"``.
        metric: ``"NDCG"``, ``"HR"``, ``"MRR"``, ``"Recall"``, ``"Precision"`` or ``"MAP"``, with or
            without a cutoff such as ``"@20"``.
        seeds: Of shuffles and of training: by default 5 for a baseline, and otherwise 3.
        preset, settings, candidates, workers: As for :func:`run_experiment`.

    >>> effects = sl.impact(sl.global_time_split(sl.sample()), causes=["cold_items", "order"])
    >>> effects.to_pandas()[["cause", "clear"]].values.tolist()
    [['cold_items', True], ['order', True]]
    """
    return measure(data, causes, model, metric, seeds, preset, settings, candidates, workers)


def measure(
    data: Split | LogLike,
    causes: Iterable[str] | None = None,
    model: Any = PROXY,
    metric: str = "NDCG",
    seeds: int | Iterable[int] | None = None,
    preset: str = "quick",
    settings: Mapping[str, Any] | None = None,
    candidates: bool = True,
    workers: int | None = None,
    on_epoch: Callable[[Epoch], None] = lambda _: None,
) -> Impact:
    """Do what :func:`impact` does, and tell a view of each epoch that a network has trained."""
    wanted = list(CAUSES if causes is None else [causes] if isinstance(causes, str) else causes)
    for cause in wanted:
        require_choice("causes", cause, CAUSES)
    require_choice("preset", preset, PRESETS)
    require_choice("candidates", candidates, (True, False))
    runner, models = Runner(workers), named_models(model)
    if len(models) > 1:
        raise DataError("model= takes one model. Call impact() for each.")
    ((name, chosen),) = models.items()
    split, share = sampled(data if isinstance(data, Split) else as_log(data))
    notes = [] if share == 1 else [f"On a sample of {show(share, 'share')} of the users."]
    if isinstance(split, Interactions):
        require_events(split)
        cold = PRESETS[preset].drop_cold_items
        split = LeaveOneOut(drop_cold_items=cold).apply(split)._assignment
        notes.append("The log is split by leave-one-out.")
    chosen.require_data(split.log)
    cutoff = str(metric).partition("@")[2]
    changed = {**({"k": int(cutoff)} if cutoff.isdecimal() else {}), **(settings or {})}
    scoring, training = settle_for(split, PRESETS[preset], changed, masking_of(split), chosen.cloze)
    metric = accuracy_metric(metric, [scoring.k])
    listed = seed_list((5 if chosen.is_baseline else 3) if seeds is None else seeds)
    candidates = candidates and not scoring.negatives
    measurement = Measurement(
        split, chosen, scoring, training, metric, listed, candidates, runner, on_epoch
    )
    with runner:
        effects, skipped = _effects(measurement, wanted, is_asked=causes is not None)
    notes += skipped
    if measurement.scored_share < 1:
        share = measurement.scored_share
        notes.append(f"The targets of {show(share, 'share')} of the users are scored.")
    if name == PROXY and chosen.is_baseline:
        notes += doubts([each.cause for each in effects])
    elif len(listed) == 1 and not chosen.is_baseline:
        notes.append("Seeds were not varied, so the intervals leave out the luck of training.")
    return Impact(effects, name, metric, notes, " ".join(skipped))


def _effects(
    measurement: Measurement, wanted: list[str], is_asked: bool
) -> tuple[list[Effect], list[str]]:
    """Measure each of the wanted causes, or say why that cannot be done."""
    effects, skipped = [], []
    with progress() as say:
        say("Scoring the split as it is", None)
        try:
            has_hits = any(each.scores[measurement.metric].value for each in measurement.as_it_is)
        except TooFewTargetsError:
            raise DataError(
                f"An impact needs a train and at least {LEAST_QUERIES} predictions. Use more data."
            ) from None
        if not has_hits:
            name = measurement.model.name
            return [], [
                f"{name} has no hit on this split, so no change can be a share of its score."
            ]
        for cause in (cause for cause in CAUSES if cause in wanted):
            change = CAUSES[cause](measurement.split)
            if change is None or (change is AMONG_ALL_ITEMS and not measurement.among_candidates):
                skipped += [f"The cause {cause!r} does not apply."] if is_asked else []
                continue
            say(change.action.capitalize(), None)
            try:
                effects.append(measurement.effect(cause, change))
            except TooFewTargetsError as error:
                skipped.append(f"The impact of {change.action} is not measured. {error}")
    return effects, skipped
