"""Faults that single lists or single places have, each declared once with its finding."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import LATEST, Mask
from ...audit.metric import Limits
from ..scoring.settings import NO_ITEM
from .results import Results
from ..scoring.top_lists import TopLists

_MANY_TIES = 0.01  # This is a share of all places.


@dataclass(frozen=True)
class ListCheck:
    """``marks`` gives the faulty queries or places, and ``says`` gets the model, their count and
    their share. With ``of_given``, only lists that were made elsewhere are checked.
    """

    label: str
    marks: Callable[[Results, TopLists], Mask | None]
    limits: Limits
    says: str
    advice: str
    of_given: bool = True


def _short(results: Results, run: TopLists) -> Mask:
    listed, fitter = np.count_nonzero(run.items != NO_ITEM, axis=1), results.fitter
    possible: Any = np.count_nonzero(fitter.item_counts) or len(fitter.item_counts)
    if results.field.candidates is not None:
        possible = results.field.candidates.counts(len(listed))
    short: Mask = run.answered & (listed < np.minimum(fitter.depth, possible))
    return short


def _unknown(results: Results, run: TopLists) -> Mask:
    return run.items >= (run.catalogue or len(results.asked.assignment.log.item_ids))


def _repeated(_: Results, run: TopLists) -> Mask:
    marks, ordered = np.zeros(run.items.shape, dtype=bool), np.sort(run.items, axis=1)
    rows = ((ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] != NO_ITEM)).any(axis=1)
    items = run.items[rows]
    for place in range(1, items.shape[1] if len(items) else 0):
        marks[rows, place] = (items[:, :place] == items[:, [place]]).any(axis=1)
    marks[run.items == NO_ITEM] = False
    return marks


def _seen(results: Results, run: TopLists) -> Mask | None:
    return run.seen(results.asked) if results.fitter.masking.advised else None


def _tied(results: Results, run: TopLists) -> Mask | None:
    """A few ties are harmless, unless a target is in one."""
    if run.tied is None or run.tied.mean() > _MANY_TIES:
        return run.tied
    query, items = results.asked.query, results.asked.target_items
    return run.tied if (run.tied[query] & (run.items[query] == items[:, None])).any() else None


def _future(results: Results, run: TopLists) -> Mask | None:
    events = results.asked.events
    if not events.timed:
        return None
    first = np.where(results.fitter.first_times == LATEST, -LATEST, results.fitter.first_times)
    first = np.pad(first, (0, len(run.item_ids) - len(first) + 1), constant_values=-LATEST)
    marks: Mask = first[run.items] > events.time[results.asked.first_targets, None]
    return marks


LIST_CHECKS = {
    "missing_queries": ListCheck(
        "Queries without a list",
        lambda _, run: ~run.answered,
        Limits(0, 0.05),
        "{} has no list for {} of the queries ({}).",
        "They score 0 in the tables. If the model was run on a sample, pass queries='answered' to "
        "compare all models on that sample.",
    ),
    "unknown_items": ListCheck(
        "Unknown items",
        _unknown,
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
