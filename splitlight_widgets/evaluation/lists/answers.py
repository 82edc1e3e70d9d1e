"""This module turns lists that were joined to queries into the top K that each is scored on."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ...arrays import Ints, Mask, among, changes, order_by, runs, spans
from ...log.ids import codes_in
from ...models.top_items import NO_ITEM
from ...splits.stage_queries import StageQueries
from ...units import counted
from ..scoring.top_lists import TopLists
from .joining import join, no_match
from .names import NamedItems
from .read_lists import Listed, Lists

Pairs = tuple[Ints, Ints]  # These are queries and item codes.


@dataclass(frozen=True, eq=False)
class Ranking:
    """A ranking holds the entries of the queries' lists, by query and best first."""

    query: Ints
    item: Ints
    place: Ints
    equal_scores: Mask | None

    def __getitem__(self, rows: Ints | Mask) -> "Ranking":
        equal = None if self.equal_scores is None else self.equal_scores[rows]
        return Ranking(self.query[rows], self.item[rows], self.place[rows], equal)

    def holds(self, pairs: Pairs) -> Mask:
        """Mark the entries whose query and item are one of the pairs."""
        width = int(max(self.item.max(initial=0), pairs[1].max(initial=0))) + 2
        keys = self.query.astype(np.int64) * width + self.item
        return among(keys, pairs[0].astype(np.int64) * width + pairs[1])

    def closed_up(self) -> "Ranking":
        """Number the places of each list again from 0, which closes any gaps."""
        starts, lengths = runs(changes(self.query))
        return replace(self, place=np.arange(len(self.query)) - np.repeat(starts, lengths))


@dataclass(frozen=True, eq=False)
class Answers:
    """This holds one run's lists in the split's own numbers for queries and items.

    ``codes`` gives each listed id its item code; ``item_ids`` names the log's codes, and then any
    that it lacks. With ``named``, a listed id is a name that may stand for several items.
    """

    asked: StageQueries
    listed: Listed
    list_of_query: Ints
    codes: Ints
    item_ids: pd.Index
    named: NamedItems | None = None

    @property
    def answered(self) -> Mask:
        """This marks the queries that have a list, even an empty one."""
        return (self.list_of_query >= 0) & (self.listed.lengths[self.list_of_query] >= 0)

    @property
    def targets(self) -> Pairs:
        return self.asked.query, self.asked.target_items

    def only(self, asked: StageQueries) -> "Answers":
        """Narrow the answers to the queries that ``StageQueries.only`` has chosen."""
        if asked is self.asked or asked.kept is None:
            return self
        return replace(self, asked=asked, list_of_query=self.list_of_query[asked.kept])

    def ranking(self, any_name_hits: bool = False) -> Ranking:
        """Rank each query's items, with a target last among equal scores and shared names.

        With ``any_name_hits``, a name takes one place instead, and stands for the target if it can.
        """
        listed, query = self.listed, np.flatnonzero(self.answered).astype(np.int32)
        sizes = listed.lengths.clip(0)
        lengths = sizes[self.list_of_query[query]]
        rows: Ints | slice = slice(None)
        if not np.array_equal(self.list_of_query[query], np.arange(len(sizes))):
            rows = spans((sizes.cumsum() - sizes)[self.list_of_query[query]], lengths)
        equal = None if listed.equal_scores is None else listed.equal_scores[rows]
        found = Ranking(np.repeat(query, lengths), listed.item[rows], listed.place[rows], equal)
        begins = None if listed.ties is None else ~listed.ties[rows]
        if self.named is not None:
            found, begins = self._with_named_items(found, begins, self.named, any_name_hits)
        else:
            found = replace(found, item=np.append(self.codes, NO_ITEM).astype("i4")[found.item])
        return found if begins is None else self._with_targets_last(found, begins)

    def _with_named_items(
        self, found: Ranking, begins: Mask | None, named: NamedItems, any_name_hits: bool
    ) -> tuple[Ranking, Mask]:
        """Replace names by their items, and mark where each run of interchangeable ones begins."""
        begins = np.ones(len(found.item), dtype=bool) if begins is None else begins
        counts = np.append(named.counts, 0)[found.item]
        sizes = np.maximum(counts, 1)
        entry = np.repeat(np.arange(len(sizes)), sizes)
        items = np.append(self.codes, NO_ITEM)[found.item][entry]
        starts = np.append(named.starts, 0)[found.item]
        items[counts[entry] > 0] = named.items[spans(starts, counts)]
        grown = replace(found[entry], item=items)
        if any_name_hits:
            grown = self._with_targets_last(grown, changes(entry))
            return grown[sizes.cumsum() - 1], begins
        added = np.arange(len(entry)) - entry
        firsts, lengths = runs(changes(grown.query))
        place = grown.place + added - np.repeat(added[firsts], lengths)
        return replace(grown, place=place), begins[entry] & changes(entry)

    def _with_targets_last(self, found: Ranking, begins: Mask) -> Ranking:
        """Move the targets to the end of each run of entries that ``begins`` marks off."""
        rows = np.flatnonzero(~begins | np.append(~begins[1:], False))
        is_target = found[rows].holds(self.targets).astype(np.int64)
        items = found.item.copy()
        items[rows] = found.item[rows[order_by(np.cumsum(begins, dtype=np.int64)[rows], is_target)]]
        return replace(found, item=items)

    def are_candidates(self, found: Ranking, negatives: Pairs) -> Mask:
        """Mark the targets and negatives. An id that the log lacks may be a negative too."""
        pool = np.append(negatives[0], self.asked.query), np.append(negatives[1], self.targets[1])
        is_unknown = (found.item >= len(self.asked.assignment.log._item_ids)) | (found.item < 0)
        return found.holds(pool) | is_unknown

    def top(self, depth: int, among: Pairs | None = None, any_name_hits: bool = False) -> TopLists:
        """Give each query's best items; with ``among``, the best of its targets and negatives."""
        found = self.ranking(any_name_hits) if any_name_hits else self.whole_ranking
        if among is not None and not (kept := self.are_candidates(found, among)).all():
            found = found[kept].closed_up()
        if found.place.max(initial=0) >= depth:
            found = found[found.place < depth]
        shape = len(self.asked), int(found.place.max(initial=0)) + 1
        cells = found.query.astype(np.int64) * shape[1] + found.place
        items, tied = np.full(shape, NO_ITEM, dtype=np.int32), None
        items.ravel()[cells] = found.item
        if found.equal_scores is not None:
            tied = np.zeros(shape, dtype=bool)
            tied.ravel()[cells] = found.equal_scores
        catalogue = None if self.named is None else len(self.named.item_ids)
        return TopLists(items, self.item_ids, self.answered, tied, catalogue)

    @cached_property
    def whole_ranking(self) -> Ranking:
        return self.ranking()


def answers_of(lists: Lists, asked: StageQueries) -> tuple[Answers, list[str]]:
    """Join lists to the queries, and return them with notes. The first says how they were read."""
    joined, ids, known = join(lists, asked), lists._listed.item_ids, asked.assignment.log._item_ids
    notes = [f"Queries {joined.how}; {lists._items_and_order}.", *joined.notes]
    named = None if lists._names is None or not len(ids) else lists._names.items_of(ids, known)
    if named is None:
        codes = codes_in(known, ids) if len(ids) else np.zeros(0, dtype=np.int64)
    else:
        codes = np.where(named.counts > 0, np.append(named.items, -1)[named.starts], -1)
        known = named.item_ids
    if (unknown := codes < 0).all():
        way_out = (
            f" If they are titles or codes, use sl.read_lists({lists._choices.source}, "
            "item_names=...) with a dict or a file of each item's name."
        )
        raise no_match("item", ids, known, way_out)
    if named is not None and unknown.any():
        misses = counted(int(np.append(unknown, False)[lists._listed.item].sum()), "listed name")
        notes.append(f"No item stands behind {misses}, and those are misses.")
    if unknown.any():
        codes[unknown] = len(known) + np.arange(unknown.sum())
        known = known.append(ids[unknown])
    return Answers(asked, lists._listed, joined.list_of_query, codes, known, named), notes
