"""What is wrong with a model's lists, or with believing its score. Each finding has its rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import LATEST, Ints, Mask, changes, stable_order
from ..audit.metric import STATUSES, Finding, Limits, Status, worst
from ..audit.split.split_audit import SplitAudit
from ..errors import require_choice
from ..experiment.results.number_text import score_text
from ..scoring.scores import NO_ITEM
from ..shards.threads import chunks, in_threads
from ..units import show
from .ranked_lists import Lists
from .results import Results, pair

AMONG_NEGATIVES = "target_among_negatives"
_MANY_TIES = 0.01  # of all places
_NEARLY_PERFECT, _FAR_AHEAD, _LEAST_LEAD, _LEAST_QUERIES = 0.8, 3, 0.1, 30


@dataclass(frozen=True)
class ListCheck:
    """``marks`` gives the faulty queries or places. ``says`` gets the model, their count and
    their share; ``of_given`` checks only lists that were made elsewhere.
    """

    label: str
    marks: Callable[["Checks", Lists], Mask | None]
    limits: Limits
    says: str
    advice: str
    of_given: bool = True


class Checks:
    def __init__(self, results: Results, audit: SplitAudit) -> None:
        self.results, self.asked, self._audit = results, results.asked, audit
        self.known_items = len(self.asked.assignment.log.item_ids)

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        found = [
            *(self._of_lists(name, check) for name, check in LIST_CHECKS.items()),
            _merged("too_good", self._too_good(), _TOO_GOOD),
            _merged("below_baseline", self._below_baseline(), _BELOW_BASELINE),
            self._audit.check(AMONG_NEGATIVES) if self.results.field.among_candidates else None,
        ]
        return tuple(sorted(filter(None, found), key=lambda each: -STATUSES.index(each.status)))

    def rows(self, name: str, targets: Callable[[], pd.DataFrame]) -> pd.DataFrame:
        """``targets`` gives the row of every target."""
        require_choice("finding", name, LABELS)
        if name in LIST_CHECKS:
            tables = [self._listed(*each) for each in self._marked(LIST_CHECKS[name])]
            columns = ["model", "query_id", "user_id"]
            return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=columns)
        if name == AMONG_NEGATIVES:
            return targets().loc[self._audit.rows(name).index]
        results, k = self.results, int(self.results.metric.split("@")[1])
        chosen = np.zeros(len(self.asked.query), dtype=bool)
        for model, _, _ in self._too_good() if name == "too_good" else self._below_baseline():
            best = results.best(results.baselines, results.metric)
            ours = results.ranks[model].min(axis=0)
            theirs = np.inf if best is None else results.ranks[best].min(axis=0)
            ahead, behind = (ours, theirs) if name == "too_good" else (theirs, ours)
            chosen |= (ahead <= k) & (ahead < behind)
        return targets()[chosen]

    def _marked(self, check: ListCheck) -> Iterator[tuple[str, int, Lists, Mask]]:
        for name in self.results.own:
            model = self.results.models[name]
            for number, run in enumerate(model.runs if model.given or not check.of_given else ()):
                if (marks := check.marks(self, run)) is not None:
                    yield name, number, run, marks

    def _of_lists(self, name: str, check: ListCheck) -> Finding | None:
        counts: dict[str, Ints] = {}
        for model, _, run, marks in self._marked(check):
            whole = len(marks) if marks.ndim == 1 else np.count_nonzero(run.items != NO_ITEM)
            counts[model] = counts.get(model, 0) + np.array([np.count_nonzero(marks), whole])
        raised: list[tuple[str, Status, str]] = []
        for model, (count, whole) in counts.items():
            if count and (status := check.limits.grade(count / whole)) and status != "ok":
                share = show(count / whole, "share")
                raised.append((model, status, check.says.format(model, f"{count:,}", share)))
        return _merged(name, raised, check.advice)

    def _listed(self, model: str, number: int, run: Lists, marks: Mask) -> pd.DataFrame:
        query, *place = np.nonzero(marks)
        table = pd.DataFrame({"query_id": self.asked.ids[query]})
        table["user_id"] = self.asked.user_ids[query]
        if place:
            table["item_id"], table["rank"] = run.item_ids[run.items[marks]], place[0] + 1
        else:
            table["listed"] = np.count_nonzero(run.items[query] != NO_ITEM, axis=1)
        if any(len(each.runs) > 1 for each in self.results.models.values()):
            table.insert(0, "run", number)
        table.insert(0, "model", model)
        return table

    def _below_baseline(self) -> list[tuple[str, Status, str]]:
        results, metric, raised = self.results, self.results.metric, []
        best = results.best(results.baselines, metric)
        for model in results.own if best else ():
            assert best is not None
            ours, theirs = results.value(model, metric), results.value(best, metric)
            if ours < theirs:
                clear = pair(results.pairs, model, best, metric)["clear"]
                status: Status = "warning" if clear else "attention"
                how = "clearly beats" if clear else "is ahead of"
                numbers = f"{metric} {score_text(theirs)} against {score_text(ours)}"
                raised.append((model, status, f"The baseline {best} {how} {model}: {numbers}."))
        return raised

    def _too_good(self) -> list[tuple[str, Status, str]]:
        """Near perfection, or far beyond the baseline that tuned networks are close to."""
        results, metric = self.results, f"NDCG@{max(self.results.cutoffs)}"
        best = max((results.value(name, metric) for name in results.baselines), default=0.0)
        has_yardstick = "sequential_rules" in results.baselines
        raised: list[tuple[str, Status, str]] = []
        for model in results.own if len(self.asked) >= _LEAST_QUERIES else ():
            value = results.value(model, metric)
            is_far_ahead = has_yardstick and value > _FAR_AHEAD * best
            is_suspect = value > best + _LEAST_LEAD and (value > _NEARLY_PERFECT or is_far_ahead)
            if is_suspect:
                beside = f", where the best baseline has {score_text(best)}" if best else ""
                sentence = f"{model} scores {metric} {score_text(value)}{beside}."
                raised.append((model, "warning", f"{sentence} That is too good to be true."))
        return raised

    @cached_property
    def first_times(self) -> Ints:
        """By item code, its first event in the log as it was read."""
        log = self.asked.assignment.log
        whole = log.raw if log.raw.item_ids is log.item_ids and log.raw.shards.in_memory else log
        first = np.full(self.known_items, LATEST)
        np.minimum.at(first, whole.events.item, whole.events.time)
        return first

    @cached_property
    def first_inputs(self) -> tuple[Ints, Ints]:
        """A sorted key for each user and item in the inputs, and where it first stands there."""
        events, rows = self.asked.events, self.asked.inputs[0]
        keys = events.user[rows].astype(np.int64) * self.known_items + events.item[rows]
        order = stable_order(keys)
        order = order[changes(keys[order])]
        return np.append(keys[order], LATEST), np.append(order, LATEST)


def _merged(name: str, raised: list[tuple[str, Status, str]], advice: str) -> Finding | None:
    if not raised:
        return None
    status = worst(status for _, status, _ in raised)
    return Finding(name, status, " ".join(sentence for _, _, sentence in raised), advice)


def _short(checks: Checks, run: Lists) -> Mask:
    listed = np.count_nonzero(run.items != NO_ITEM, axis=1)
    fitter = checks.results.fitter
    possible: Any = np.count_nonzero(fitter.item_counts) or checks.known_items
    if checks.results.field.among_candidates and fitter.negatives is not None:
        possible = np.bincount(fitter.negatives[0], minlength=len(listed))
    short: Mask = (listed > 0) & (listed < np.minimum(fitter.depth, possible))
    return short


def _repeated(_: Checks, run: Lists) -> Mask:
    marks, ordered = np.zeros(run.items.shape, dtype=bool), np.sort(run.items, axis=1)
    rows = ((ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] != NO_ITEM)).any(axis=1)
    items = run.items[rows]
    for place in range(1, items.shape[1] if len(items) else 0):
        marks[rows, place] = (items[:, :place] == items[:, [place]]).any(axis=1)
    marks[run.items == NO_ITEM] = False
    return marks


def _seen(checks: Checks, run: Lists) -> Mask | None:
    if not checks.results.fitter.masking.advised:
        return None
    (keys, places), users, ends = checks.first_inputs, checks.asked.users, checks.asked.inputs[2]

    def seen(rows: slice) -> Mask:
        items = run.items[rows]
        listed = users[rows, None].astype(np.int64) * checks.known_items + items
        at = np.searchsorted(keys, listed)
        is_known = (items != NO_ITEM) & (items < checks.known_items)
        marks: Mask = is_known & (keys[at] == listed) & (places[at] < ends[rows, None])
        return marks

    return np.concatenate(in_threads(seen, chunks(len(users), 2**14)))


def _tied(checks: Checks, run: Lists) -> Mask | None:
    """A few ties are harmless, unless a target is in one."""
    if run.tied is None or run.tied.mean() > _MANY_TIES:
        return run.tied
    query, items = checks.asked.query, checks.asked.target_items
    return run.tied if (run.tied[query] & (run.items[query] == items[:, None])).any() else None


def _future(checks: Checks, run: Lists) -> Mask | None:
    events = checks.asked.events
    if not events.timed:
        return None
    first = np.where(checks.first_times == LATEST, -LATEST, checks.first_times)
    first = np.pad(first, (0, len(run.item_ids) - len(first) + 1), constant_values=-LATEST)
    marks: Mask = first[run.items] > events.time[checks.asked.first_targets, None]
    return marks


_TOO_GOOD = (
    "Check that the model saw no target: not in training, not in its input, and not in how its "
    "candidates were chosen. The rows are the targets that it ranks above the best baseline."
)
_BELOW_BASELINE = (
    "Report the baseline, which is untuned. If the gap is large, check that the lists have the "
    "log's own ids and the best item first. The rows are the targets that it ranks higher."
)

LIST_CHECKS = {
    "missing_queries": ListCheck(
        "Queries without a list",
        lambda _, run: np.asarray((run.items == NO_ITEM).all(axis=1)),
        Limits(0, 0.05),
        "{} has no list for {} of the queries ({}).",
        "They score 0 here, and a tool that skips them reports more. Answer every query.",
    ),
    "unknown_items": ListCheck(
        "Unknown items",
        lambda checks, run: run.items >= checks.known_items,
        Limits(0, 0.05),
        "The log lacks {1} of the items that {0} lists ({2}).",
        "They are misses. Map internal numbers back to the log's ids, and remove any padding.",
    ),
    "duplicate_items": ListCheck(
        "Items listed twice",
        _repeated,
        Limits(0, 0.05),
        "{} repeats an item of the same list in {} of its places ({}).",
        "An item counts at its first place, and the later ones are wasted. List each once.",
    ),
    "short_lists": ListCheck(
        "Short lists",
        _short,
        Limits(0, 0.5),
        "{1} of the lists of {0} ({2}) are shorter than the largest K.",
        "Empty places are misses. Ask the model for more items, or lower k=.",
    ),
    "seen_items": ListCheck(
        "Items already seen",
        _seen,
        Limits(0, 0.05),
        "{} lists an item from the user's own input in {} of its places ({}).",
        "Users hardly ever repeat an item here, and the baselines leave those out. Mask them.",
    ),
    "score_ties": ListCheck(
        "Equal scores",
        _tied,
        Limits(0, 0.5),
        "{1} of the items that {0} lists ({2}) have the score of a neighbour.",
        "Unless ranks are given, a target comes last among equals, and other tools may put it "
        "first. Break the ties in the model, such as by popularity, and save all digits.",
    ),
    "future_items": ListCheck(
        "Items from the future",
        _future,
        Limits(0, 0.05),
        "{1} of the items that {0} lists ({2}) had no event yet when the target happened.",
        "No deployed model could recommend them. Use global_time_split, and list only train items.",
        of_given=False,
    ),
}
LABELS = {name: check.label for name, check in LIST_CHECKS.items()} | {
    "too_good": "Too good to be true",
    "below_baseline": "Below a baseline",
    AMONG_NEGATIVES: "Target among its negatives",
}
