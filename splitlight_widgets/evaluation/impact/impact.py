"""This module measures and reports what each fault of a split does to a score."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cache, partial
from html import escape
from typing import Any, NamedTuple

import pandas as pd

from ...audit.profiling import profile
from ...audit.remedy import Remedy
from ...audit.result import WITHHELD, Result
from ...audit.split_audit import audit_split
from ...errors import DataError, require_choice
from ...log.interactions import Interactions, require_events
from ...models.baselines import baseline_settings
from ...models.model import named_models
from ...models.training import Training
from ...reading.read import LogLike, as_log
from ...render.chart import Chart
from ...render.figure import Figure
from ...render.table import Table
from ...render.writing import blocks
from ...shards.progress import progress
from ...splits.assignment import Assignment
from ...splits.changes import Change
from ...splits.sampling import sampled
from ...splits.split import Split
from ...splits.splitters.per_user import LeaveOneOut
from ...units import DASH, show
from ..number_text import score_text, signed
from ..runner.outcomes import Epoch
from ..runner.presets import PRESETS, seed_list, settle_for
from ..runner.runner import Runner
from ..runner.tuning import Tuner
from ..scoring.masking import masking_of
from ..scoring.metrics import accuracy_metric
from ..scoring.settings import Scoring
from ..scoring.tasks import LEAST_QUERIES, TooFewTargetsError
from ..statistics import LEVEL, holm
from . import presenting as charts
from .causes import AMONG_ALL_ITEMS, CAUSES, OF_THE_CLOCK, REFERENCES
from .leakage import leakage_and_control
from .measuring import PROXY, Effect, Measurement
from .presenting import ONLY_A_PROXY, sentence, whose

_LARGEST = 3


class Fix(NamedTuple):
    """This is the remedy for a cause, with the score that it gives if no row has that."""

    remedy: Remedy
    score: float | None = None


class Impact:
    """An impact holds a model's test score with and without each cause that applies."""

    def __init__(
        self,
        effects: list[Effect],
        model: str,
        metric: str,
        notes: list[str],
        why_nothing: str = "",
        fixes: Mapping[str, Fix] | None = None,
    ) -> None:
        table = pd.DataFrame(effects, columns=Effect._fields).astype({"change": float})
        adjusted = holm(table["p"].to_numpy(float))
        table.insert(6, "clear", (adjusted < LEVEL) & (table["caveat"] == ""))
        table.insert(8, "p_adjusted", adjusted)
        self._table, self._model, self._metric, self.notes = table, model, metric, notes
        self._why_nothing, self._fixes = why_nothing, fixes or {}

    def to_pandas(self) -> pd.DataFrame:
        """Return a row for each cause that was measured.

        ``before`` is the score on the split as it is, and ``after`` that after the ``action``.
        ``change`` and its 95% interval are shares of ``before``. Leakage's ``excess`` is the part
        of its change that a smaller train does not explain, and its ``p`` and ``clear`` are about
        that. A ``caveat`` says why a network was too poorly trained for the row to be ``clear``.
        """
        return self._table.copy()

    @property
    def _sentences(self) -> dict[str, str]:
        """This maps each cause to a sentence about its effect."""
        rows = self._table.to_dict("records")
        return {row["cause"]: sentence(row, self._model, self._metric) for row in rows}

    @property
    def _sizes(self) -> dict[str, float]:
        """This maps each fault that has a significant effect to the size of that effect."""
        faults = self._table[self._table["clear"] & ~self._table["cause"].isin(REFERENCES)]
        sizes = faults["excess"].fillna(faults["change"]).abs()
        return dict(zip(faults["cause"], sizes, strict=True))

    @property
    def conclusion(self) -> str:
        """This states the largest significant changes, leakage, and the impact of order."""
        table, sizes = self._table, self._sizes
        largest = sorted(sizes, key=lambda cause: -sizes[cause])[:_LARGEST]
        doubted = table.loc[table["caveat"] != "", "cause"].tolist()
        if doubted and len(doubted) == len(table):
            caveat = table["caveat"].iloc[0]
            return f"There is no verdict on {whose(self._model)} {self._metric}. {caveat}"
        # The sentence on leakage has both parts.
        leakage = "leakage" if "leakage" in self._sentences else "smaller_train"
        causes = dict.fromkeys([*largest, leakage, "order", *doubted])
        said = [self._sentences[cause] for cause in causes if cause in self._sentences]
        if largest or set(doubted) - set(REFERENCES):
            return " ".join(said)
        if table.loc[~table["cause"].isin(REFERENCES), "p"].notna().any():
            return " ".join(
                [f"No fault significantly moves {whose(self._model)} {self._metric}.", *said]
            )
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


def impact_chart(impacts: Mapping[str, Impact], named: bool = False) -> Figure:
    impacts = impacts or _NONE
    first, tables = next(iter(impacts.values())), {n: each._table for n, each in impacts.items()}
    return charts.impact(tables, first._model, first._metric, named or len(tables) > 1)


def impact_table(impacts: Mapping[str, Impact], named: bool = False) -> blocks.TextTable:
    """Lay out the impacts. Each has its name above it if there are several, or if ``named``."""
    impacts, named = impacts or _NONE, named or len(impacts) > 1
    rows: list[list[str]] = []
    keys: list[str] = []
    for name, each in impacts.items():
        if named:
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
    caption = (
        f"{first._metric} of {first._model} on the test stage, one change at a time. * marks a "
        "significant change"
    )
    caption += ", and for leakage one beyond that of a smaller train." if "leakage" in keys else "."
    header = ["Without the cause", "Before", "After", "Change", "95% CI"]
    return blocks.TextTable(header, rows, 1, caption, keys=keys, headings="Data" if named else "")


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
    tune: bool = False,
) -> Impact:
    """Change one thing at a time, and see what a model's score does.

    Args:
        data: A split, or a log, which is split by leave-one-out.
        causes: Of ``"ties"``, ``"leakage"`` and its control ``"smaller_train"``,
            ``"duplicates"``, ``"repeats"``, ``"cold_items"``, ``"stale_train"``,
            ``"split_baskets"``, ``"id_order"``, ``"sampled_negatives"`` and ``"order"``. By
            default all that apply. Where the audit has a remedy for one, that is the change.
        model: By default the baseline ``"sequential_rules"``, which takes seconds. Any one model
            of :func:`run_experiment` works, such as ``"sasrec"``.
        metric: ``"NDCG"``, ``"HR"``, ``"MRR"``, ``"Recall"``, ``"Precision"`` or ``"MAP"``, with or
            without a cutoff such as ``"@20"``.
        seeds: Of shuffles and of training: by default 5 for a baseline, and otherwise 3.
        preset, settings, candidates, workers, tune: As for :func:`run_experiment`.

    >>> effects = sl.impact(sl.global_time_split(sl.sample()), causes=["cold_items", "order"])
    >>> effects.to_pandas()[["cause", "clear"]].values.tolist()
    [['cold_items', True], ['order', True]]
    """
    return measure(data, causes, model, metric, seeds, preset, settings, candidates, workers, tune)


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
    tune: bool = False,
    on_epoch: Callable[[Epoch], None] = lambda _: None,
    audit: Result[Any] | None = None,
) -> Impact:
    """Do what :func:`impact` does for a view, which has its own ``audit`` of the data.

    The remedies that are measured are then the very ones that the view offers.
    """
    wanted = list(CAUSES if causes is None else [causes] if isinstance(causes, str) else causes)
    for cause in wanted:
        require_choice("causes", cause, CAUSES)
    require_choice("preset", preset, PRESETS)
    require_choice("candidates", candidates, (True, False))
    require_choice("tune", tune, (True, False))
    runner, models = Runner(workers), named_models(model)
    if len(models) > 1:
        raise DataError("model= takes one model. Call impact() for each.")
    ((name, chosen),) = models.items()
    split, share = sampled(data if isinstance(data, Split) else as_log(data))
    notes = [] if share == 1 else [f"On a sample of {show(share, 'share')} of the users."]
    audits = [] if audit is None else [audit]
    if isinstance(split, Interactions):
        require_events(split)
        audits = audits or [profile(split)]
        cold = PRESETS[preset].drop_cold_items
        split = LeaveOneOut(drop_cold_items=cold).apply(split)._assignment
        notes.append("The log is split by leave-one-out.")
    if not audits or not isinstance(data, Split):
        audits.append(audit_split(Split._of(split)))
    chosen.require_data(split.log)
    cutoff = str(metric).partition("@")[2]
    changed = {**({"k": int(cutoff)} if cutoff.isdecimal() else {}), **(settings or {})}

    def settled(of: Assignment) -> tuple[Scoring, Training]:
        return settle_for(of, PRESETS[preset], changed, masking_of(of), chosen.cloze)

    scoring, training = settled(split)
    metric = accuracy_metric(metric, [scoring.k])
    listed = seed_list((5 if chosen.is_baseline else 3) if seeds is None else seeds)
    candidates = candidates and not scoring.negatives
    measurement = Measurement(
        split,
        chosen,
        lambda of: settled(of)[0],
        training,
        metric,
        listed,
        candidates,
        runner,
        on_epoch,
        Tuner(split, scoring, metric, baseline_settings(changed), tune),
    )
    with runner:
        effects, fixes, skipped = _effects(measurement, audits, wanted, is_asked=causes is not None)
    notes += skipped
    if measurement.scored_share < 1:
        share = measurement.scored_share
        notes.append(f"The targets of {show(share, 'share')} of the users are scored.")
    if chosen.is_baseline:
        notes += measurement.tuner.notes([chosen.name])
    if name == PROXY and chosen.is_baseline:
        notes += [ONLY_A_PROXY] if effects else []
    elif len(listed) == 1 and not chosen.is_baseline:
        notes.append("Seeds were not varied, so the intervals leave out the luck of training.")
    return Impact(effects, name, metric, notes, " ".join(skipped), fixes)


def _effects(
    measurement: Measurement, audits: list[Result[Any]], wanted: list[str], is_asked: bool
) -> tuple[list[Effect], dict[str, Fix], list[str]]:
    """Measure each of the wanted causes, or say why that cannot be done."""
    effects, fixes, skipped = [], {}, []
    if audits[0]._doubts_clock and set(wanted) & set(OF_THE_CLOCK):
        wanted, skipped = [cause for cause in wanted if cause not in OF_THE_CLOCK], [WITHHELD]
    of_leakage = cache(partial(leakage_and_control, measurement))
    with progress() as say:
        say("Scoring the split as it is", None)
        if not _has_hits(measurement):
            name = measurement.model.name
            why = f"{name} has no hit on this split, so no change can be a share of its score."
            return [], {}, [why]
        for cause in (cause for cause in CAUSES if cause in wanted):
            remedy = next(filter(None, (each._remedy_for(cause) for each in audits)), None)
            is_of_leakage = cause in ("leakage", "smaller_train")
            if remedy and not is_of_leakage:
                change: Change | None = remedy._as_change
            else:
                change = CAUSES[cause](measurement.split)
            if change is None or (change is AMONG_ALL_ITEMS and not measurement.among_candidates):
                skipped += [f"The cause {cause!r} does not apply."] if is_asked else []
                continue
            say(change.action.capitalize(), None)
            try:
                effect = of_leakage()[cause] if is_of_leakage else measurement.effect(cause, change)
            except TooFewTargetsError as error:
                skipped.append(f"The impact of {change.action} is not measured. {error}")
                continue
            effects.append(effect)
            if remedy:
                fixes[cause] = (
                    _fix_of_leakage(measurement, remedy) if is_of_leakage else Fix(remedy)
                )
    return effects, fixes, skipped


def _has_hits(measurement: Measurement) -> bool:
    try:
        return any(each.scores[measurement.metric].value for each in measurement.as_it_is)
    except TooFewTargetsError:
        raise DataError(
            f"An impact needs a train and at least {LEAST_QUERIES} predictions. Use more data."
        ) from None


def _fix_of_leakage(measurement: Measurement, remedy: Remedy) -> Fix:
    """Score the split that fixes leakage. It has other targets, so its score is given apart."""
    if measurement.model.is_baseline:
        with suppress(TooFewTargetsError):
            return Fix(remedy, measurement.effect("leakage", remedy._as_change).after)
    return Fix(remedy)
