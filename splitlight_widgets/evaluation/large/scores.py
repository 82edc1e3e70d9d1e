"""The scores on a large split are exact for given lists. All else comes from a sample of users."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ...arrays import Mask
from ...audit.metric import Finding
from ...audit.split_audit import SplitAudit, audit_split
from ...errors import DataError, quoted
from ...reading.table import stacked_tables
from ...splits.sampling import sampled_with_roles
from ...splits.split import Split
from ...units import counted, listed, show
from ..lists.pieces import ListsInPieces, user_hashes
from ..lists.read_lists import Lists, lists_of_table, read_lists
from ..number_text import p_phrase, score_text
from ..scores import sentences
from ..scores.evaluator import Evaluator
from ..scores.given_models import about, by_name, is_fitted_here, runs_of
from ..scores.results import RankedModels, pair
from ..scores.scores import Scores
from ..scores.slices import FLAGS, NO_FLAG, Slicer
from .results import Chooser, Merged, Ranked, ShardedResults

# These findings would take the sample's small train for the whole.
_NEED_ALL_OF_TRAIN = ("future_items", "too_good")


def on_a_large_split(
    split: Split, models: Any, making: Mapping[str, Any], scoring: Mapping[str, Any]
) -> Scores:
    """Score models on a split that is on disk or on Spark, with these keywords of an evaluator."""
    sample, share = sampled_with_roles(split._assignment)
    evaluator = Evaluator(Split._of(sample), **making)
    if share == 1:
        return evaluator.score(models, **scoring)
    if scoring["candidates"] or scoring["claims"]:
        raise DataError(
            "candidates= and claimed= need the split in memory. Read the log without "
            "memory_budget=, or take fewer users with sl.preprocess(log, sample_users=...)."
        )
    named = by_name(models)
    runs: dict[tuple[str, int], ListsInPieces] = {}
    drawn = user_hashes(pa.chunked_array([pa.array(sample.log._events.user_ids)]))
    for name in (name for name in named if not is_fitted_here(named[name])):
        with about(name):
            own = [_in_pieces(source) for source in runs_of(named[name])]
            named[name] = [_of_users(each, drawn) for each in own]
        runs |= {(name, number): each for number, each in enumerate(own)}
    on_sample = evaluator.score(named, **scoring)
    audit, cutoffs = audit_split(split, making["stage"]), on_sample._results.cutoffs
    answered_only = scoring["queries"] == "answered"
    exact = ShardedResults(audit, runs, cutoffs, answered_only) if runs else None
    results = _WithExactScores(on_sample._results, exact, share)
    return LargeScores(split, results, on_sample)


def _in_pieces(source: Any) -> ListsInPieces:
    if isinstance(source, Lists):
        raise DataError("On so large a split, lists need sl.read_lists(..., in_pieces=True).")
    found: ListsInPieces = read_lists(source, in_pieces=True)
    return found


def _of_users(lists: ListsInPieces, drawn: Any) -> Lists:
    """Read the lists of the users who have these hashes."""
    wanted, kept = pd.Index(drawn).unique(), []
    for piece in lists._pieces():
        is_drawn = wanted.get_indexer(pd.Index(user_hashes(piece.columns[lists._key]))) >= 0
        kept.append(piece.take(np.flatnonzero(is_drawn)))
    if not sum(map(len, kept)):
        raise DataError(
            "No list is for a user of the sample that checks them. Give the lists the split's user "
            "ids, or take their few users into memory with sl.preprocess(log, sample_users=...)."
        )
    return lists_of_table(stacked_tables(kept), lists._choices)


class _WithExactScores(RankedModels):
    """These are the results on the sample, but ``summary`` and ``pairs`` are exact for lists.

    A model that was fitted on a sample is weaker than it could be, so no win over it counts.
    """

    def __init__(self, on_sample: RankedModels, exact: ShardedResults | None, share: float) -> None:
        where = f" in a sample of {show(share, 'share')} of the users"
        super().__init__(on_sample.lineup, on_sample.cutoffs, on_sample.metric, where)
        self.exact = exact

    def is_fair(self, model: str, other: str, metric: str, difference: float) -> bool:
        winner, loser = (model, other) if difference > 0 else (other, model)
        is_handicapped = self.models[winner].given and not self.models[loser].given
        return not is_handicapped and super().is_fair(model, other, metric, difference)

    @cached_property
    def summary(self) -> pd.DataFrame:
        return self.with_exact(super().summary, lambda exact: exact.summary, ["model"])

    @cached_property
    def pairs(self) -> pd.DataFrame:
        def exact_pairs(exact: ShardedResults) -> pd.DataFrame:
            return exact.pairs({"": exact.whole}, self.are_comparable).drop(columns="slice")

        return self.with_exact(super().pairs, exact_pairs, ["model", "other"])

    def with_exact(
        self, table: pd.DataFrame, make: Callable[[ShardedResults], pd.DataFrame], about: list[str]
    ) -> pd.DataFrame:
        """Replace the rows that are ``about`` nothing but given lists with exact ones."""
        if self.exact is None:
            return table
        parts = [make(self.exact), table[~table[about].isin(self.exact.models).all(axis=1)]]
        return pd.concat([part for part in parts if len(part)] or [table], ignore_index=True)


class _FlagSlicer(Slicer):
    """This slices by the audit's flags alone, and exactly for given lists."""

    def __init__(self, results: _WithExactScores, audit: SplitAudit) -> None:
        super().__init__(results, audit)
        self._large = results

    @property
    def offered(self) -> list[str]:
        return [name for name in super().offered if name == "flags" or name in FLAGS]

    def divide(self, by: Any) -> dict[Any, Mask]:
        if not isinstance(by, str) or by not in (known := ["flags", *self.flags]):
            raise DataError(f"So large a split is divided only by flags: {quoted(known)}.")
        return super().divide(by)

    def scores(self, by: Any, wanted: Sequence[str], models: Sequence[str] = ()) -> pd.DataFrame:
        def exact_rows(exact: ShardedResults) -> pd.DataFrame:
            rows = exact.by(self.merged(exact, by, wanted), wanted)
            return rows[rows["model"].isin(models or exact.models)]

        return self._large.with_exact(super().scores(by, wanted, models), exact_rows, ["model"])

    def merged(self, exact: ShardedResults, by: str, wanted: Sequence[str]) -> dict[Any, Merged]:
        def having(flags: Sequence[str], is_set: bool) -> Chooser:
            def choose(group: Ranked) -> Mask:
                marks: Mask = np.logical_or.reduce([group.flags[name] for name in flags])
                return marks if is_set else ~marks

            return choose

        choosers: dict[object, Chooser] = {each: having([by], each) for each in (False, True)}
        if by == "flags":
            choosers = {name: having([name], True) for name in self.flags}
            choosers[NO_FLAG] = having(list(self.flags), False)
        return exact.slices(choosers, wanted)


class LargeScores(Scores):
    """These are the scores on a large split. Its rows, findings and baselines are of a sample."""

    _results: _WithExactScores

    def __init__(self, split: Split, results: _WithExactScores, on_sample: Scores) -> None:
        super().__init__(split, results, (), on_sample._metrics, on_sample._accept)
        self._on_sample = on_sample

    @cached_property
    def _audit(self) -> SplitAudit:
        return self._on_sample._audit

    @cached_property
    def _slicer(self) -> _FlagSlicer:
        return _FlagSlicer(self._results, self._audit)

    @property
    def _has_ladder(self) -> bool:
        return False

    @property
    def _target_count(self) -> int:
        return self._results.exact.whole.targets if self._results.exact else super()._target_count

    def pairs_by(self, column: Any = "flags") -> pd.DataFrame:
        results = self._results

        def exact_pairs(exact: ShardedResults) -> pd.DataFrame:
            slices = self._slicer.merged(exact, column, results.accuracy)
            return exact.pairs(slices, results.are_comparable)

        return results.with_exact(super().pairs_by(column), exact_pairs, ["model", "other"])

    @property
    def _raised(self) -> tuple[Finding, ...]:
        return tuple(
            replace(each, message=f"I{self._results.where[2:]}: {each.message}")
            for each in self._on_sample._raised
            if each.name not in _NEED_ALL_OF_TRAIN
        )

    @property
    def _scope_notes(self) -> list[str]:
        exact, where = self._results.exact, self._results.where
        notes = [
            f"Findings and rows are those{where}. Models that are fitted here learn from that "
            "sample alone, so no win over them is significant."
        ]
        if exact is None:
            return notes
        queries, targets = exact.sizes["queries"], counted(exact.whole.targets, "target")
        notes += [
            f"{name} has lists for {exact.sizes[name,]:,} of {queries:,} queries, and scores 0 on "
            "the others."
            for name in exact.models
            if exact.sizes[name,] < queries
        ]
        return [f"The given lists are scored on all {targets}.", *notes]

    @property
    def _caveats(self) -> str:
        differing = sentences.candidates_differ(self._results)
        return " ".join(filter(None, [differing, *self._scope_notes]))

    @property
    def _readings(self) -> list[str]:
        exact = self._results.exact
        found = exact.readings.items() if exact else ()
        return sorted({f"{model}: {reading}" for (model, _), own in found for reading in own})

    def _conclusion_on(self, metric: str) -> str:
        results, exact = self._results, self._results.exact
        on_sample = f"I{results.where[2:]}, which is all that the baselines learn from"
        if exact is None:
            return f"{on_sample}: {self._on_sample._conclusion_on(metric)}"
        rows = exact.summary[exact.summary["metric"] == metric]
        best, *others = rows.sort_values("value", ascending=False, kind="stable").to_dict("records")
        ends = f"{score_text(best['ci_low'])} to {score_text(best['ci_high'])}"
        said = f"{best['model']} scores {metric} {score_text(best['value'])} (95% CI {ends})"
        for second in others[:1]:
            row = pair(results.pairs, best["model"], second["model"], metric)
            numbers = f"{score_text(second['value'])}, {p_phrase(row['p_adjusted'])}"
            said += f", {sentences.relation(row)} {second['model']} ({numbers})"
        warnings = self._on_sample._checks.warnings
        doubts = sentences.undermining(
            results, {n: w for n, w in warnings.items() if n != "too_good"}
        )
        said += f"; but {listed(doubts)}." if doubts else "."
        if baseline := results.best(results.baselines, metric):
            value = score_text(results.value(baseline, metric))
            said += f" {on_sample}, the best of them, {baseline}, scores {value}."
        return said
