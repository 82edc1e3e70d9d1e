"""What each fault of a split does to a score."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from html import escape
from typing import Any

import pandas as pd

from . import charts as impact_charts
from ...charts.chart import Chart
from ...errors import DataError, require_choice, require_whole
from ..experiment.planner import seed_list
from ..runner.presets import PRESETS
from .causes import CHANGES
from .sentences import doubts, sentence, whose
from .measuring import LEAST_QUERIES, STAND_IN, Price, Pricer, TooFewTargetsError
from .sampling import sampled
from ..number_text import score_text, signed
from ..runner.trial import Report
from ...log.interactions import Interactions, require_events
from ...models.model import BUILT_IN, Model, named_models
from ...public import Public
from ...reading.read import LogLike, as_log
from ..statistics import holm
from ...shards.progress import progress
from ...splits.split import Split
from ...splits.splitters.per_user import LeaveOneOut
from ...units import DASH, show
from ...writing import blocks
from ...writing.tables import Table

_COSTLIEST = 3


class Impact(Public):
    """For each cause that applies, a model's score with it and without it."""

    _public = ("to_pandas", "conclusion", "notes", "charts", "tables")

    def __init__(self, prices: list[Price], model: str, metric: str, notes: list[str]) -> None:
        table = pd.DataFrame(prices, columns=Price._fields).astype({"change": float})
        table.insert(6, "clear", holm(table["p"].to_numpy(float)) & (table["caveat"] == ""))
        self.table, self.model, self.metric, self.notes = table, model, metric, notes

    def to_pandas(self) -> pd.DataFrame:
        """``before`` is the split as it is, and ``after`` the ``action`` that removes the cause.
        ``change`` and its 95% interval are shares of ``before``. A ``caveat`` says why a network
        was too poorly trained for the row to be ``clear``.
        """
        return self.table.copy()

    @property
    def sentences(self) -> dict[str, str]:
        """By cause."""
        rows = self.table.to_dict("records")
        return {row["cause"]: sentence(row, self.model, self.metric) for row in rows}

    @property
    def conclusion(self) -> str:
        """The clear changes that are largest, and then what the order as a whole is worth."""
        faults = self.table[self.table["clear"] & (self.table["cause"] != "order")]
        largest = faults["cause"].iloc[(-faults["change"].abs()).argsort()[:_COSTLIEST]].tolist()
        doubted = self.table.loc[self.table["caveat"] != "", "cause"].tolist()
        if doubted and len(doubted) == len(self.table):
            caveat = self.table["caveat"].iloc[0]
            return f"There is no verdict on {whose(self.model)} {self.metric}. {caveat}"
        causes = dict.fromkeys([*largest, "order", *doubted])
        said = [self.sentences[cause] for cause in causes if cause in self.sentences]
        if largest or set(doubted) - {"order"}:
            return " ".join(said)
        return " ".join([f"No fault clearly moves {whose(self.model)} {self.metric}.", *said])

    @property
    def charts(self) -> Mapping[str, Chart]:
        """``impact``: all causes with their intervals."""
        return {"impact": impact_chart({"": self})}

    @property
    def tables(self) -> Mapping[str, Table]:
        """``impact``."""
        return {"impact": Table(impact_table({"": self}))}

    def __repr__(self) -> str:
        return "\n".join([self.conclusion, repr(self.tables["impact"]), *self.notes])

    def _repr_html_(self) -> str:
        words = f'<p class="tex2jax_ignore mathjax_ignore">{escape(self.conclusion)}</p>'
        return f"{words}{self.tables['impact']._repr_html_()}<p>{escape(' '.join(self.notes))}</p>"


_NONE = {"": Impact([], STAND_IN, "NDCG@10", [])}


def impact_chart(impacts: Mapping[str, Impact]) -> Chart:
    impacts = impacts or _NONE
    first, tables = next(iter(impacts.values())), {n: each.table for n, each in impacts.items()}
    return impact_charts.impact(tables, first.model, first.metric)


def impact_table(impacts: Mapping[str, Impact]) -> blocks.Table:
    impacts = impacts or _NONE
    rows: list[list[str]] = []
    keys: list[str] = []
    for name, each in impacts.items():
        if len(impacts) > 1:
            rows, keys = [*rows, [name]], [*keys, ""]
        for row in each.table.to_dict("records"):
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
    caption = f"{first.metric} of {first.model}, one change at a time. * marks a clear change."
    header = ["Without the cause", "Before", "After", "Change", "95% CI"]
    return blocks.Table(header, rows, 1, caption, keys=keys)


def impact(
    data: Split | LogLike,
    *,
    causes: Iterable[str] | None = None,
    model: Any = STAND_IN,
    seeds: int | Iterable[int] | None = None,
    preset: str = "quick",
    settings: Mapping[str, Any] | None = None,
    workers: int | None = None,
) -> Impact:
    """Change one thing at a time, and see what a model's NDCG does.

    Args:
        data: A split, or a log, which is split by leave-one-out.
        causes: Of ``"ties"``, ``"leakage"``, ``"repeats"``, ``"cold_items"``, ``"stale_train"``,
            ``"split_baskets"``, ``"id_order"``, ``"sampled_negatives"`` and ``"order"``. By
            default all that apply.
        model: By default a counting model that stands in for SASRec, and takes seconds. Any one
            model of :func:`run_experiment` works, such as ``"sasrec"``.
        seeds: Of shuffles and of training: by default 5 for a counting model, and otherwise 3.
        preset, settings, workers: As for :func:`run_experiment`.

    >>> prices = sl.impact(sl.global_time_split(sl.sample()), causes=["cold_items", "order"])
    >>> prices.to_pandas()[["cause", "clear"]].values.tolist()
    [['cold_items', True], ['order', True]]
    """
    with progress() as say:
        design = model, seeds, preset, settings, workers
        return price(data, causes, lambda text: say(text, None), lambda _: None, *design)


def price(
    data: Split | LogLike,
    causes: Iterable[str] | None,
    say: Callable[[str], None],
    report: Report,
    model: Any = STAND_IN,
    seeds: int | Iterable[int] | None = None,
    preset: str = "quick",
    settings: Mapping[str, Any] | None = None,
    workers: int | None = None,
) -> Impact:
    """``report`` is called often, so that a view can stop the work."""
    wanted = list(CHANGES if causes is None else [causes] if isinstance(causes, str) else causes)
    for cause in wanted:
        require_choice("causes", cause, CHANGES)
    require_choice("preset", preset, PRESETS)
    if workers is not None:
        require_whole("workers", workers, least=1)
    models = named_models(model, {name: Model(name, identity=name) for name in BUILT_IN})
    if len(models) > 1:
        raise DataError("model= takes one model. Call impact() for each.")
    ((name, chosen),) = models.items()
    split, share = sampled(data if isinstance(data, Split) else as_log(data))
    notes = [] if share == 1 else [f"On a sample of {show(share, 'share')} of the users."]
    if isinstance(split, Interactions):
        require_events(split)
        split = LeaveOneOut().apply(split).assignment
        notes.append("The log is split by leave-one-out.")
    prices = []
    if seeds is None:
        seeds = 5 if chosen.counts else 3
    pricer = Pricer(
        split, chosen, PRESETS[preset], settings or {}, seed_list(seeds), report, workers
    )
    with closing(pricer):
        say("Scoring the split as it is")
        try:
            scores_at_all = any(score.value for score in pricer.before)
        except TooFewTargetsError:
            raise DataError(
                f"A price needs a train and at least {LEAST_QUERIES} predictions. Use more data."
            ) from None
        for cause in (cause for cause in CHANGES if cause in wanted and scores_at_all):
            if (change := CHANGES[cause](split)) is None:
                notes += [] if causes is None else [f"The cause {cause!r} does not apply."]
                continue
            say(change.action.capitalize())
            try:
                prices.append(pricer.price(cause, change))
            except TooFewTargetsError as error:
                notes.append(f"There is no price for {change.action}. {error}")
    if not scores_at_all:
        notes.append(f"{name} has no hit on this split, so no change can be a share of its score.")
    if pricer.scored_share < 1:
        notes.append(
            f"The targets of {show(pricer.scored_share, 'share')} of the users are scored."
        )
    if name == STAND_IN and chosen.counts:
        notes += doubts([each.cause for each in prices])
    elif len(pricer.seeds) == 1 and not chosen.counts:
        notes.append("With one seed, the intervals leave out the luck of training.")
    return Impact(prices, name, pricer.metric, notes)
