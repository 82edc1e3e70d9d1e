"""This module holds the scores of the same models on several datasets, protocols or folds."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from html import escape
from itertools import product
from typing import Any

import pandas as pd

from ...audit.metric import STATUSES, Finding, Status, worst
from ...audit.result import as_html
from ...audit.waiving import waived_lines
from ...errors import quoted, suggestion
from ...render.chart import Chart
from ...render.figure import Figure
from ...render.lazy import Lazy
from ...render.table import Table
from ...render.writing.blocks import TextTable
from ...units import listed, telling_apart
from ..protocols import Place
from ..robustness import Protocol, Robustness
from ..scores import sentences as score_sentences
from ..scores import tables as score_tables
from ..scores.results import pair
from ..scores.scores import Scores
from .backtest import Backtest, ageing_chart, ageing_sentence, ageing_table, folds_table
from .main_table import Part, main_table

_MOST_NAMED = 4


class ScoresBySplit:
    """This holds models' scores on several splits. ``scores[name]`` gives one split's ``Scores``.

    Its tables are those of ``Scores`` with a first column ``split``. ``summary`` and ``pairs`` also
    have the mean over the folds of a rolling grid.
    """

    def __init__(
        self,
        scores: Mapping[str, Scores],
        models: Sequence[str],
        remarks: Sequence[str],
        places: Mapping[str, Place],
    ) -> None:
        self._scores, self._own, self._remarks = scores, list(models), remarks
        self._of_splits = {name: each._results for name, each in scores.items()}
        self._first = next(iter(scores.values()))
        self._metric, self._backtest = (
            self._first._results.metric,
            Backtest(self._of_splits, places),
        )
        names = (name for each in self._of_splits.values() for name in each.baselines)
        self._baselines = [name for name in dict.fromkeys(names) if name not in self._own]

    def __getitem__(self, split: str) -> Scores:
        if split not in self._scores:
            raise KeyError(f"{split!r} is none of {quoted(self)}.{suggestion(split, self)}")
        return self._scores[split]

    def __iter__(self) -> Iterator[str]:
        return iter(self._scores)

    def __len__(self) -> int:
        return len(self._scores)

    @property
    def summary(self) -> pd.DataFrame:
        """This table has each model's value of each metric. It is NaN where a file is missing."""
        found = _stacked({name: part.summary for name, part in self._parts.items()})
        metrics = self._first.summary["metric"].unique()
        gaps = [(*gap, metric) for gap, metric in product(self._gaps, metrics)]
        gaps_table = pd.DataFrame(gaps, columns=["split", "model", "metric"])
        whole = pd.concat([found, gaps_table], ignore_index=True) if gaps else found
        order = whole["split"].map(list(self._parts).index).argsort(kind="stable")
        return whole.iloc[order].reset_index(drop=True)

    @property
    def pairs(self) -> pd.DataFrame:
        """This table gives ``model`` minus ``other`` on each split, with a test paired by user."""
        return _stacked({name: part.pairs for name, part in self._parts.items()})

    @property
    def ladder(self) -> pd.DataFrame:
        """This table has each split's best baseline for each kind of knowledge."""
        return _stacked({name: each.ladder for name, each in self._scores.items()})

    @property
    def settings(self) -> pd.DataFrame:
        """This table has the settings of each baseline on each split."""
        return _stacked({name: each.settings for name, each in self._scores.items()})

    @property
    def claims(self) -> pd.DataFrame:
        """This table has each split's claimed scores, with their intervals."""
        return _stacked({name: each.claims for name, each in self._scores.items()})

    @property
    def model_age(self) -> pd.DataFrame:
        """This table has each model's score by its age in ``days``, and its ``change`` with age."""
        return self._backtest.ageing(self._metric)

    def by(self, column: Any = "flags") -> pd.DataFrame:
        """Return the summary of each slice of each split, as ``Scores.by`` does."""
        return _stacked({name: each.by(column) for name, each in self._scores.items()})

    @property
    def findings(self) -> tuple[Finding, ...]:
        """These are the findings of all splits, each with the worst split that has it."""
        return _merged({split: each.findings for split, each in self._scores.items()})

    @property
    def waived(self) -> tuple[Finding, ...]:
        """These are the findings that ``accept`` has waived. They do not count for the verdict."""
        return _merged({split: each.waived for split, each in self._scores.items()})

    @property
    def verdict(self) -> Status:
        """This is the worst status among the findings."""
        return worst(finding.status for finding in self.findings)

    @property
    def conclusion(self) -> str:
        """This says where the best model's win holds and where it reverses."""
        return self._conclusion_on(self._metric)

    @property
    def notes(self) -> list[str]:
        """These name what was skipped or is missing, and then give the notes of the splits."""
        whose: dict[str, list[str]] = {}
        for split, each in self._scores.items():
            for note in each.notes:
                whose.setdefault(note, []).append(split)
        general = [note for note, splits in whose.items() if len(splits) == len(self)]
        own = [f"{listed(s)}: {note}" for note, s in whose.items() if len(s) < len(self)]
        return [
            *self._remarks,
            *self._missing,
            *general,
            *(own if len(self) <= _MOST_NAMED else []),
        ]

    @property
    def charts(self) -> Mapping[str, Chart]:
        """They are ``differences`` and, if the grid varies it, ``model_age``."""
        return Lazy(self._chart_makers(self._metric), Chart)

    @property
    def tables(self) -> Mapping[str, Table]:
        """They are the main table ``results``, ``differences`` and ``settings``.

        A backtest has its means in the main table, and also ``folds`` and ``model_age``.
        """
        return Lazy(self._table_makers(self._metric), Table)

    def to_pandas(self) -> pd.DataFrame:
        """Return the same table as ``summary``."""
        return self.summary

    @cached_property
    def _parts(self) -> dict[str, Part]:
        parts = {n: Part(r.summary, r.pairs, r.has_a_best) for n, r in self._of_splits.items()}
        return parts | {name: folds.part for name, folds in self._backtest.means.items()}

    @property
    def _gaps(self) -> list[tuple[str, str]]:
        """These are the splits and models that have no lists."""
        found = self._of_splits
        return [
            (split, name) for split in found for name in self._own if name not in found[split].own
        ]

    @property
    def _missing(self) -> list[str]:
        splits = {name: [s for s, model in self._gaps if model == name] for name in self._own}
        return [f"{name} has no lists for {'; '.join(own)}." for name, own in splits.items() if own]

    def _leader(self, metric: str) -> str:
        """Name the user's model, or else the baseline, with the best mean rank on the splits."""
        names = self._own or self._baselines
        values = {
            split: {name: each.value(name, metric) for name in names if name in each.models}
            for split, each in self._of_splits.items()
        }
        ranks = pd.DataFrame(values).rank(ascending=False, na_option="bottom").mean(axis=1)
        return str(ranks.idxmin())

    def _robustness(self, metric: str) -> Robustness | None:
        """Compare the leader with its strongest rival on each split, if it has any."""
        model, rows, protocols = self._leader(metric), [], {}
        for split, results in self._of_splits.items():
            rivals = [name for name in results.models if name != model]
            if model in results.models and rivals:
                other = score_sentences.strongest(results, model, rivals, metric)
                assert other is not None
                scale = max(results.value(name, metric) for name in (model, other))
                row = pair(results.pairs_on(metric), model, other, metric)
                rows.append({"split": split, **row, "scale": scale})
                protocols[split] = Protocol(results.asked.assignment, results.setup.scoring)
        if not rows:
            return None
        table = pd.DataFrame(rows)
        others = set(table["other"])
        rival = "the best baseline" if self._own and not others & {*self._own} else "its best rival"
        other = others.pop() if len(others) == 1 else rival
        doubted = any(m.caveat for each in self._of_splits.values() for m in each.models.values())
        return Robustness(table, model, other, metric, protocols, doubted)

    def _conclusion_on(self, metric: str) -> str:
        found, leader = self._robustness(metric), self._leader(metric)
        said = (
            [f"{found.conclusion}."] if found else [f"{leader} has no rival to be compared with."]
        )
        for label, folds in list(self._backtest.means.items())[:1]:
            said.append(folds.sentence(self._own or self._baselines, metric, label))
        said.append(ageing_sentence(self._backtest.ageing(metric), leader, metric))
        doubts = dict.fromkeys(
            doubt for each in self._scores.values() for doubt in each._undermining
        )
        said += [f"But on some splits {listed(list(doubts))}."] if doubts else []
        return " ".join(filter(None, [*said, *self._missing]))

    def _chart_makers(self, metric: str) -> dict[str, Callable[[], Figure]]:
        makers: dict[str, Callable[[], Figure]] = {}
        if found := self._robustness(metric):
            makers["differences"] = found.chart
        if len(ageing := self._backtest.ageing(metric)):
            first = self._own or [self._leader(metric)]
            makers["model_age"] = lambda: ageing_chart(ageing, metric, first)
        return makers

    def _table_makers(self, metric: str) -> dict[str, Callable[[], TextTable]]:
        makers: dict[str, Callable[[], TextTable]] = {"results": lambda: self._main_table(metric)}
        if found := self._robustness(metric):
            makers["differences"] = lambda: _differences(found)
        if self._backtest.means:
            makers["folds"] = lambda: folds_table(self.summary, metric, self._own)
        if len(ageing := self._backtest.ageing(metric)):
            makers["model_age"] = lambda: ageing_table(ageing, metric)
        if any(each._has_settings for each in self._scores.values()):
            makers["settings"] = lambda: score_tables.settings(self.settings)
        return makers

    def _main_table(self, metric: str) -> TextTable:
        caveats = (
            f"{name}: {each._caveats}" for name, each in self._scores.items() if each._caveats
        )
        leader, cutoffs = self._leader(metric), self._first._results.cutoffs
        in_means = {name for folds in self._backtest.means.values() for name in folds.names}
        parts = {name: part for name, part in self._parts.items() if name not in in_means}
        table = main_table(parts, self._baselines, self._own, leader, " ".join(caveats))
        usual = [f"{name}@{k}" for k in cutoffs for name in ("HR", "NDCG")]
        return replace(table, shown=self._first._metrics or list(dict.fromkeys([*usual, metric])))

    def __repr__(self) -> str:
        findings = (f"[{each.status}] {each.message}" for each in self.findings)
        lines = [
            f"Scores: {self.verdict}. {self.conclusion}",
            *findings,
            *waived_lines(self.waived),
        ]
        return "\n".join([*lines, *self._remarks, repr(self.tables["results"])])

    def _repr_html_(self) -> str:
        said = escape(" ".join([self.conclusion, *self._remarks]))
        findings = as_html(self.findings, self.waived)
        words = f'<div class="tex2jax_ignore mathjax_ignore"><p>{said}</p>{findings}'
        return f"{words}</div>{self.tables['results']._repr_html_()}"


def _merged(by_split: Mapping[str, Sequence[Finding]]) -> tuple[Finding, ...]:
    """Return one finding for each name, from the worst split that has it, with warnings first."""
    by_name: dict[str, list[tuple[str, Finding]]] = {}
    for split, findings in by_split.items():
        for finding in findings:
            by_name.setdefault(finding.name, []).append((split, finding))
    merged = []
    for found in by_name.values():
        split, finding = max(found, key=lambda each: STATUSES.index(each[1].status))
        more = f" (and on {len(found) - 1} more)" if found[1:] else ""
        merged.append(replace(finding, message=f"{split}{more}: {finding.message}"))
    return tuple(sorted(merged, key=lambda each: -STATUSES.index(each.status)))


def _stacked(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Stack the splits' tables, with their names in a first column."""
    filled = {name: table for name, table in tables.items() if len(table)} or tables
    return pd.concat(filled, names=["split"]).reset_index("split").reset_index(drop=True)


def _differences(found: Robustness) -> TextTable:
    names, rows = telling_apart(found.pairs["split"].tolist()), found.pairs.to_dict("records")
    cells = [
        [name, row["other"], *score_tables.difference_cells(row)]
        for name, row in zip(names, rows, strict=True)
    ]
    caption = (
        f"{found.metric} of {found.model} minus that of its best rival on each split. * marks a "
        f"significant difference ({score_tables.TEST})."
    )
    return TextTable(["Split", "Rival", *score_tables.DIFFERENCE_HEADER], cells, 2, caption)
