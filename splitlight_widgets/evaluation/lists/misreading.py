"""This module tells whether lists score far better under a reading near the one taken.

The near readings are ids shifted by one, a model's own numbers for users and items, other orders
of the rows, and reversed lists. They only ever raise a finding, and never change a score.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...arrays import LATEST, Floats, Ints, Mask, narrowest, pack, seen_before
from ...log.ids import codes_in, encode_ids
from ...models.top_items import NO_ITEM
from ...shards.threads import in_threads
from ...splits.stage_queries import StageQueries
from ..scoring.metrics import ACCURACY, Hits
from ..scoring.ranking import places
from ..scoring.top_lists import TopLists
from .answers import Answers
from .ordering import places_of
from .read_lists import Listed, Lists

_JUDGED_ENTRIES, _LEAST_JUDGED_QUERIES = 300_000, 3_000
_CONVINCING_Z = 3.5  # Chance exceeds this in about one reading of 4,000.
_FAR_BETTER, _BETTER_REVERSED = 2, 1.1


class Misreading(NamedTuple):
    """This names a change that scores far better, and has the NDCG with it and without it.

    ``change`` is worded as the subject of a sentence.
    """

    change: str
    value: float
    value_as_read: float


@dataclass(frozen=True, eq=False)
class _ReadingScore:
    """This holds each target's part of one reading's NDCG, and its items' mean popularity."""

    gains: Floats
    popularity: float


def misreading(
    lists: Lists, answers: Answers, k: int, item_counts: Ints, masks_seen: Callable[[], bool]
) -> Misreading | None:
    """Find the near reading that scores best, if it is better beyond doubt.

    Where users do not repeat items, a query whose list holds items of its own input is no evidence.
    Such a list is honest, yet does better reversed, and with ids that rise along the histories,
    also shifted.
    """
    asked = _sample(answers)

    def trial(reading: Answers) -> tuple[_ReadingScore, TopLists]:
        top = reading.only(asked).top(k)
        known = top.items[(top.items != NO_ITEM) & (top.items < len(item_counts))]
        popularity = item_counts[known].sum() / max(1, np.count_nonzero(top.items != NO_ITEM))
        return _ReadingScore(ndcg_gains(asked, top, k), float(popularity)), top

    ours, top = trial(answers)
    tried = [(*each, trial(each[1])[0]) for each in _near_readings(lists, answers)]
    is_evidence = np.ones(len(asked.query), dtype=bool)
    if masks_seen():  # This is asked last, since another thread may still be finding it out.
        is_evidence = (np.count_nonzero(top.seen(asked), axis=1) == 0)[asked.query]
    best, best_total = None, 0.0
    for change, reading, theirs in tried:
        factor = _BETTER_REVERSED if reading.listed is not answers.listed else _FAR_BETTER
        is_better = _is_convincing(ours, theirs, is_evidence, asked.target_items, factor)
        if is_better and theirs.gains.sum() > best_total:
            best, best_total = (change, reading), float(theirs.gains.sum())
    if best is None:
        return None
    totals = in_threads(
        lambda each: ndcg_gains(each.asked, each.top(k), k).sum(), [best[1], answers]
    )
    return Misreading(best[0], *(float(total) / len(answers.asked) for total in totals))


def ndcg_gains(asked: StageQueries, top: TopLists, k: int) -> Floats:
    """Give what each target adds to the NDCG of its query."""
    rows = np.arange(len(asked.query))
    if len(asked) < len(rows):
        rows = rows[~seen_before(pack(asked.query, asked.target_items))]
    query = asked.query[rows]
    hits = Hits.of(query, places(top.items, query, asked.target_items[rows]), k)
    gains = np.zeros(len(asked.query))
    gains[rows[hits.target]] = ACCURACY["NDCG"](hits)
    return gains


def _sample(answers: Answers) -> StageQueries:
    """Choose evenly spaced queries, so that trying each reading stays quick."""
    asked, lengths = answers.asked, answers.listed.lengths
    entries = np.count_nonzero(answers.answered) * lengths[lengths >= 0].mean()
    step = int(min(entries // _JUDGED_ENTRIES, answers.answered.sum() // _LEAST_JUDGED_QUERIES))
    return asked.only(np.arange(len(asked)) % max(step, 1) == 0)


def _is_convincing(
    ours: _ReadingScore, theirs: _ReadingScore, rows: Mask, items: Ints, factor: float
) -> bool:
    """Test the gain by target item, since one item that is in fashion can favour any reading.

    Lists of a few popular items cannot pass that test. For them a test by target is enough, if the
    near reading also makes them far more popular in train.
    """
    if not theirs.gains[rows].sum() > factor * ours.gains[rows].sum():
        return False
    gaps: NDArray[Any] = (theirs.gains - ours.gains)[rows]
    if theirs.popularity <= _FAR_BETTER * ours.popularity:
        gaps = np.bincount(items[rows], gaps)
    return bool(gaps.sum() > _CONVINCING_Z * np.sqrt(np.square(gaps).sum()))


def _near_readings(lists: Lists, answers: Answers) -> Iterator[tuple[str, Answers]]:
    """Yield each near reading, with a phrase that says how it differs from the one taken."""
    yield "reversing each list", replace(answers, listed=_reversed(answers.listed))
    users = _distinct([("", answers.list_of_query), *_other_joins(lists, answers)])
    known = len(answers.asked.assignment.log._item_ids)
    as_read = np.where(answers.codes < known, answers.codes, NO_ITEM)
    items = _distinct([("", as_read), *_other_items(answers)])
    for (of_users, join), (of_items, codes) in product(users, items):
        if of_users or of_items:
            reading = replace(
                answers, list_of_query=join, codes=codes if of_items else answers.codes
            )
            yield " and ".join(filter(None, [of_users, of_items])), reading


def _distinct(readings: list[tuple[str, Ints]]) -> list[tuple[str, Ints]]:
    """Keep the first, and so the simplest, of any readings that give the same values."""
    kept: dict[bytes, tuple[str, Ints]] = {}
    for change, values in readings:
        kept.setdefault(values.astype(np.int64).tobytes(), (change, values))
    return list(kept.values())


def _reversed(listed: Listed) -> Listed:
    sizes = listed.lengths.clip(0)
    ends = sizes.cumsum().astype(narrowest(len(listed.item)))
    begins = np.zeros(len(listed.item), dtype=bool)
    begins[(ends - sizes)[sizes > 0]] = True
    place = places_of(begins, None)
    rows = np.repeat(ends - 1, sizes) - place
    ties = None if listed.ties is None else np.append(listed.ties[1:], False)[rows]
    return replace(listed, item=listed.item[rows], place=place, ties=ties, equal_scores=None)


def _other_joins(lists: Lists, answers: Answers) -> Iterator[tuple[str, Ints]]:
    """Yield other ways to match the lists to the queries, each with a phrase that names it."""
    asked = answers.asked
    if lists._keys.values is None:
        by_file = np.argsort(np.argsort(asked.assignment.source_row(asked.first_targets)))
        yield "taking the lists in the order of the split's file", by_file
        yield "taking the lists in the order of the user ids", np.arange(len(asked))
        for step, side in ((1, "before"), (-1, "after")):
            yield f"giving each list to the query {side}", np.roll(answers.list_of_query, -step)
        return
    codes, ids = encode_ids(lists._keys.values, holes=False)
    if ids.dtype.kind != "i" or len(ids) < len(codes):
        return
    keys = ids[codes]
    if asked.user_ids.dtype.kind == "i":
        yield "adding 1 to each user id", keys.get_indexer(asked.user_ids - 1)
        yield "subtracting 1 from each user id", keys.get_indexer(asked.user_ids + 1)
    if keys.min() >= 0 and keys.max() < len(asked):
        rows = pd.Index(np.argsort(asked.order))
        yield "taking the users for row numbers of split.queries()", keys.get_indexer(rows)
    for change, numbering, start in _numberings(asked, "user", ids):
        number = np.full(len(asked.events.user_ids), -1 - start)
        number[numbering] = np.arange(len(numbering))
        yield change, keys.get_indexer(pd.Index(number[asked.users] + start))


def _other_items(answers: Answers) -> Iterator[tuple[str, Ints]]:
    """Yield other ways to turn the listed ids into item codes, each with a phrase that names it."""
    ids, known = answers.listed.item_ids, answers.asked.assignment.log._item_ids
    if ids.dtype.kind != "i" or answers.named is not None:
        return
    yield "adding 1 to each item id", codes_in(known, ids + 1)
    yield "subtracting 1 from each item id", codes_in(known, ids - 1)
    for change, numbering, start in _numberings(answers.asked, "item", ids):
        at = ids.to_numpy() - start
        is_inside = (at >= 0) & (at < len(numbering))
        yield change, np.where(is_inside, numbering[at.clip(0, len(numbering) - 1)], NO_ITEM)


def _numberings(asked: StageQueries, kind: str, ids: pd.Index) -> Iterator[tuple[str, Ints, int]]:
    """Give the ways in which training code numbers its users or items, as codes in that order."""
    assignment, events = asked.assignment, asked.events
    codes, train = getattr(events, kind), np.flatnonzero(assignment.rows("train"))
    if not len(train) or ids.max() > codes.max() + 2:  # Padding and mask tokens add two at most.
        return
    everything = np.arange(len(events))
    in_file = np.multiply(assignment.source_row(everything), len(events), dtype=np.int64)
    in_file += everything
    orders = {}
    for where, rows in (("train", train), ("the log", slice(None))):
        own = codes[rows]
        orders[f"in the order of their ids in {where}"] = np.flatnonzero(np.bincount(own))
        orders[f"as they first appear in {where}"] = _by_first_place(own, everything[rows])
        orders[f"as they first appear in the file of {where}"] = _by_first_place(own, in_file[rows])
    for (how, numbering), start in product(_distinct(list(orders.items())), (0, 1)):
        if ids.max() <= len(numbering) + start:
            yield f"taking the {kind}s for numbers given from {start} {how}", numbering, start


def _by_first_place(codes: Ints, places: Ints) -> Ints:
    """Return the distinct codes in the order of the least place that each has."""
    first = np.full(codes.max() + 1, LATEST)
    np.minimum.at(first, codes, places)
    return np.argsort(first, kind="stable")[: np.count_nonzero(first < LATEST)]
