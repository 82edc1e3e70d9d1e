"""Each fault that a single list or place can have is declared here once, with its finding."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import LATEST, Mask
from ...audit.metric import Limits
from ...models.top_items import NO_ITEM
from ..scoring.top_lists import TopLists
from .results import RankedModels

_MANY_TIES = 0.01  # This is a share of all places.


@dataclass(frozen=True)
class ListCheck:
    """This check looks for a fault in single lists, or in single places of them.

    ``marks`` gives the faulty queries or places, and ``says`` is formatted with the model, their
    count and their share. With ``of_given``, only lists that were made elsewhere are checked.
    ``rows`` marks what is listed behind the finding, if that is more than the model is to blame
    for.
    """

    label: str
    marks: Callable[[RankedModels, TopLists], Mask | None]
    limits: Limits
    says: str
    advice: str
    of_given: bool = True
    rows: Callable[[RankedModels, TopLists], Mask | None] | None = None


def _short(results: RankedModels, run: TopLists) -> Mask:
    """Mark the lists that are shorter than the largest K, although there are items to fill them."""
    listed, setup = np.count_nonzero(run.items != NO_ITEM, axis=1), results.setup
    possible: Any = np.count_nonzero(setup.item_counts) or len(setup.item_counts)
    if results.lineup.candidates is not None:
        possible = results.lineup.candidates.counts(len(listed))
    short: Mask = run.answered & (listed < np.minimum(setup.depth, possible))
    return short


def _unknown(results: RankedModels, run: TopLists) -> Mask:
    return run.items >= (run.catalogue or len(results.asked.assignment.log._item_ids))


def _repeated(_: RankedModels, run: TopLists) -> Mask:
    """Mark the places whose item stands earlier in the same list."""
    marks, ordered = np.zeros(run.items.shape, dtype=bool), np.sort(run.items, axis=1)
    rows = ((ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] != NO_ITEM)).any(axis=1)
    items = run.items[rows]
    for place in range(1, items.shape[1] if len(items) else 0):
        marks[rows, place] = (items[:, :place] == items[:, [place]]).any(axis=1)
    marks[run.items == NO_ITEM] = False
    return marks


def _seen(results: RankedModels, run: TopLists) -> Mask | None:
    return run.seen(results.asked) if results.setup.masking.advised else None


def _tied(results: RankedModels, run: TopLists) -> Mask | None:
    """Mark the places with tied scores. A few ties are harmless, unless a target is in one."""
    if run.tied is None or run.tied.mean() > _MANY_TIES:
        return run.tied
    query, items = results.asked.query, results.asked.target_items
    return run.tied if (run.tied[query] & (run.items[query] == items[:, None])).any() else None


def _future(results: RankedModels, run: TopLists) -> Mask | None:
    """Mark the listed items whose first event came after the query's first target."""
    events = results.asked.events
    if not events.timed:
        return None
    first = np.where(results.setup.first_times == LATEST, -LATEST, results.setup.first_times)
    first = np.pad(first, (0, len(run.item_ids) - len(first) + 1), constant_values=-LATEST)
    marks: Mask = first[run.items] > events.time[results.asked.first_targets, None]
    return marks


def _future_beyond_train(results: RankedModels, run: TopLists) -> Mask | None:
    """Mark the listed items that had no event yet and are not in train.

    Future items that train holds are the split's fault, since it gives them to every model.
    """
    if (future := _future(results, run)) is None:
        return None
    counts = results.setup.item_counts
    is_in_train = np.pad(counts > 0, (0, len(run.item_ids) - len(counts) + 1))
    marks: Mask = future & ~is_in_train[run.items]
    return marks


def future_share_from_train(results: RankedModels) -> float:
    """Give the share of all listed items that train holds, although they had no event yet."""
    future = listed = 0
    for run in (model.runs[0] for model in results.models.values()):
        every, beyond = _future(results, run), _future_beyond_train(results, run)
        if every is not None and beyond is not None:
            future += int(every.sum() - beyond.sum())
        listed += int(np.count_nonzero(run.items != NO_ITEM))
    return future / max(listed, 1)


LIST_CHECKS = {
    "missing_queries": ListCheck(
        "Queries without a list",
        lambda _, run: ~run.answered,
        Limits(0, 0.05),
        "{} has no list for {} of the queries ({}).",
        "They score 0 in the tables. If the model was run on a sample, score the answered queries "
        "(queries='answered') to compare all models on that sample.",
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
        _future_beyond_train,
        Limits(0, 0.05),
        "{1} of the items that {0} lists ({2}) are not in train, and had no event yet when "
        "the target happened.",
        "No deployed model could recommend them. List only items that train or the input has.",
        rows=_future,
        of_given=False,
    ),
}
