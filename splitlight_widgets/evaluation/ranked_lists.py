"""One run's lists, in the split's own numbers for queries and items."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints, Mask, among, changes, runs, stable_order
from ..errors import DataError, quoted
from ..log.ids import codes_in, encode_ids
from ..scoring.histories import spans
from ..scoring.scores import NO_ITEM
from ..shards.threads import in_threads
from ..splits.stage_queries import StageQueries
from ..units import counted
from .entries import Entries

_SHOWN_IDS = 4
_LEAST_TO_JUDGE = 20  # rows


@dataclass(frozen=True, eq=False)
class Lists:
    """``items`` has a row per query, best first. ``item_ids`` names the log's item codes, and
    then any that the log lacks. ``tied`` marks the places whose score another item has too.
    """

    items: Ints
    item_ids: pd.Index
    tied: Mask | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Matched:
    """Entries that answer a query, grouped by it."""

    query: Ints
    item: Ints
    item_ids: pd.Index
    ranks: Floats | None
    scores: Floats | None
    notes: list[str] = field(default_factory=list)

    def __getitem__(self, rows: Ints | Mask) -> "Matched":
        ranks, scores = (None if each is None else each[rows] for each in (self.ranks, self.scores))
        return replace(
            self, query=self.query[rows], item=self.item[rows], ranks=ranks, scores=scores
        )

    def keys(self, query: Ints, item: Ints) -> Ints:
        return query.astype(np.int64) * len(self.item_ids) + item


def match(entries: Entries, asked: StageQueries) -> Matched:
    if not len(entries.items):
        raise DataError("All the lists are empty. Give at least one recommendation.")
    (owner, owner_ids), (item, item_ids) = in_threads(
        lambda column: encode_ids(column, holes=False), [entries.queries, entries.items]
    )
    if (owner < 0).any():
        raise DataError(f"Entry {owner.argmin() + 1:,} has no user. Fill it in, or remove it.")
    found = Matched(owner, *_item_codes(item, item_ids, asked), entries.ranks, entries.scores)
    for name, values in (("rank", found.ranks), ("score", found.scores)):
        if values is not None and np.isnan(values.sum()):
            if (lacking := np.isnan(values) & (item >= 0)).any():
                raise DataError(
                    f"The {name} is missing for {counted(int(lacking.sum()), 'item')}, first in "
                    f"the list of {owner_ids[owner[lacking.argmax()]]}. Fill it in, or remove them."
                )
            found = found[item >= 0]
    if np.count_nonzero(changes(found.query)) > len(owner_ids):
        order = stable_order(found.query)
        found, others = found[order], {name: each[order] for name, each in entries.others.items()}
    else:
        others = dict(entries.others)
    return _answering(_with_order_from(others, found), owner_ids, asked)


def _item_codes(item: Ints, ids: pd.Index, asked: StageQueries) -> tuple[Ints, pd.Index]:
    known = asked.assignment.log.item_ids
    codes = codes_in(known, ids) if len(ids) else np.zeros(0, dtype=np.int64)
    if (unknown := codes < 0).all():
        raise _no_match("item", ids, known)
    if unknown.any():
        codes[unknown] = len(known) + np.arange(unknown.sum())
        known = known.append(ids[unknown])
    return np.append(codes, NO_ITEM).astype(np.int32)[item], known


def _no_match(kind: str, ours: pd.Index, theirs: pd.Index) -> DataError:
    shown = (quoted(ids.unique()[:_SHOWN_IDS].tolist()) for ids in (ours, theirs))
    return DataError(
        "No {0} of the lists is in the split. The lists have {0} ids such as {1}, and the split "
        "has {2}. Map internal numbers back to the log's ids; split.queries() shows them.".format(
            kind, *shown
        )
    )


def _with_order_from(others: dict[str, Floats], found: Matched) -> Matched:
    """A column of numbers must agree with the order of the rows, or say what it is."""
    follows = ~changes(found.query)[1:]
    for name, values in others.items():
        steps = np.diff(values)[follows]
        rises, falls = (steps > 0).any(), (steps < 0).any()
        if rises and falls:
            raise DataError(
                f"{name!r} might order the lists. If so, call that column 'score' (highest first) "
                "or 'rank' (lowest first). If the order of the rows counts, leave it out."
            )
        if falls and found.scores is None:
            found = replace(found, scores=values)
    return found


def _answering(found: Matched, owner_ids: pd.Index, asked: StageQueries) -> Matched:
    """From codes of ``owner_ids`` to the numbers of queries."""
    query = codes_in(asked.ids, owner_ids)
    by_user = asked.assignment.successive and (query < 0).all()
    if by_user:
        query = codes_in(asked.user_ids.unique(), owner_ids)
    if (query < 0).all():
        raise _no_match("user", owner_ids, asked.ids)
    found = replace(found, query=query.astype(np.int32)[found.query])
    if unasked := int(np.count_nonzero(query < 0)):
        found = found[found.query >= 0]
        found.notes.append(f"Left out for lack of a query: {counted(unasked, 'list')}.")
    return _for_each_query(found, asked) if by_user else found


def _for_each_query(by_user: Matched, asked: StageQueries) -> Matched:
    by_user = by_user[stable_order(by_user.query)]
    user = np.cumsum(changes(asked.users)) - 1
    starts, ends = (np.searchsorted(by_user.query, user, side) for side in ("left", "right"))
    by_user.notes.append("Each user has one list, which answers all of that user's queries.")
    query = np.repeat(np.arange(len(asked), dtype=np.int32), ends - starts)
    return replace(by_user[spans(starts, ends - starts)], query=query)


def candidate_rows(found: Matched, asked: StageQueries, negatives: tuple[Ints, Ints]) -> Mask:
    """Which entries are among their query's targets or negatives. Those come as query and code."""
    pool = np.append(found.keys(*negatives), found.keys(asked.query, asked.target_items))
    # An id that the log lacks may be a candidate too, and is a miss in any case.
    is_unknown = found.item >= len(asked.assignment.log.item_ids)
    return among(found.keys(found.query, found.item), pool) | is_unknown


def arrange(found: Matched, asked: StageQueries, depth: int, keep_gaps: bool = True) -> Lists:
    """Ranks go before scores, and those before the order of the rows."""
    begins = changes(found.query)
    key = found.ranks if found.scores is None or found.ranks is not None else -found.scores
    if key is not None and (unsettled := np.append(False, key[1:] <= key[:-1]) & ~begins).any():
        found = found[_sorted(found, key, unsettled, asked)]
    starts, lengths = runs(begins)
    place = np.arange(len(begins), dtype=np.int32) - np.repeat(starts.astype(np.int32), lengths)
    if found.ranks is not None and keep_gaps:
        place = _with_gaps(place, found.ranks, begins, depth)
    depth = min(depth, int(place.max(initial=0)) + 1)
    top: Mask | slice = slice(None) if place.max(initial=0) < depth else place < depth
    cells = found.query[top].astype(np.int64) * depth + place[top]
    items, tied = np.full((len(asked), depth), NO_ITEM, dtype=np.int32), None
    items.ravel()[cells] = found.item[top]
    values = found.ranks if found.scores is None else found.scores
    if values is not None and (equal := (values[1:] == values[:-1]) & ~begins[1:]).any():
        tied = np.zeros(items.shape, dtype=bool)
        tied.ravel()[cells] = (np.append(equal, False) | np.append(False, equal))[top]
    return Lists(items, found.item_ids, tied, tuple(found.notes))


def _sorted(found: Matched, key: Floats, unsettled: Mask, asked: StageQueries) -> Ints:
    """Only the lists that need it. A target comes last among equals."""
    starts, lengths = runs(changes(found.query))
    rows = np.flatnonzero(np.repeat(np.logical_or.reduceat(unsettled, starts), lengths))
    query = found.query[rows]
    targets = found.keys(asked.query, asked.target_items)
    is_target = among(found.keys(query, found.item[rows]), targets)
    order = np.arange(len(key))
    order[rows] = rows[np.lexsort((is_target, key[rows], np.cumsum(changes(query))))]
    return order


def _with_gaps(place: Ints, ranks: Floats, begins: Mask, depth: int) -> Ints:
    """Whole ranks say where an item stands, also if the rows before it were left out."""
    lowest = ranks.min()
    ahead = ranks - min(lowest, 1) - place
    if lowest < 0 or ahead.max() <= 0 or (ranks % 1).any():
        return place
    if len(ranks) >= _LEAST_TO_JUDGE and np.ptp(ranks) + 1 == len(np.unique(ranks)) == len(ranks):
        return place  # they only count the rows of the whole table
    # No two items may share a place, so each is at least as far ahead as the one before it.
    floor = (np.cumsum(begins) - 1) * (depth + 1)
    moved: Ints = np.maximum.accumulate(floor + ahead.clip(0, depth).astype(np.int64)) - floor
    return place + moved
