"""This module tells whether lists rank all items, the split's candidates, or their own."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...arrays import Ints, Mask
from ..lists.answers import Answers, Pairs

Scope = Literal["all", "given", "sampled", "own"]

_WITHIN_CANDIDATES = 0.99
_LEAST_QUERIES = 20
_MOST_OF_CATALOGUE = 0.8
_MOST_MISSING, _ABRUPT = 0.05, 10


@dataclass(frozen=True, eq=False)
class Candidates:
    """Every model of a comparison ranks among these negatives, given as queries and item codes.

    They came with the split, or are those in the lists of a ``model``.
    """

    pairs: Pairs
    model: str | None = None

    def only(self, kept: Mask) -> "Candidates":
        """Keep the negatives of some queries, and number the queries again."""
        query, item = (each[kept[self.pairs[0]]] for each in self.pairs)
        return Candidates(((np.cumsum(kept) - 1)[query], item), self.model)

    def counts(self, queries: int) -> Ints:
        """Count the negatives of each query."""
        return np.bincount(self.pairs[0], minlength=queries)


def scope_of(answers: Answers, given: Candidates | None, least_k: int) -> Scope:
    """Tell whether lists rank the ``given`` candidates, their ``own``, or ``all`` items."""
    if given is not None:
        found = answers.whole_ranking
        is_known = (found.item >= 0) & (found.item < len(answers.asked.assignment.log._item_ids))
        inside = answers.are_candidates(found, given.pairs)[is_known]
        if len(inside) and inside.mean() >= _WITHIN_CANDIDATES:
            return "given"
    return "own" if _always_holds_its_target(answers, least_k) else "all"


def _always_holds_its_target(answers: Answers, least_k: int) -> bool:
    """Tell lists that were made of the target and some sampled negatives.

    In the top of a ranking of all items, hits thin out and some targets lie beyond its end. A list
    of candidates has its target somewhere, unless a model such as an LLM has dropped it.
    """
    asked, answered = answers.asked, answers.answered
    lengths = answers.listed.lengths[answers.list_of_query[answered]]
    _, starts, ends = asked.inputs
    unseen = np.count_nonzero(asked.assignment.log._item_counts) - np.median(ends - starts)
    if (
        len(lengths) < _LEAST_QUERIES
        or not least_k < np.median(lengths) < _MOST_OF_CATALOGUE * unseen
    ):
        return False
    found = answers.whole_ranking
    targets = found[found.holds(answers.targets)]
    queries, firsts = np.unique(targets.query, return_index=True)
    sizes = np.bincount(found.query)[queries]
    missing, late = len(lengths) - len(queries), (2 * targets.place[firsts] >= sizes).sum()
    return bool(missing <= _MOST_MISSING * len(lengths) and _ABRUPT * missing <= late)


def own_candidates(answers: Answers, model: str) -> Candidates:
    """Take a model's lists, less their targets, for the negatives of all models."""
    found = answers.whole_ranking
    is_known = (found.item >= 0) & (found.item < len(answers.asked.assignment.log._item_ids))
    negatives = found[is_known & ~found.holds(answers.targets)]
    return Candidates((negatives.query, negatives.item), model)


def can_be_kept_to(answers: Answers, candidates: Candidates, depth: int) -> bool:
    """Tell whether rankings of all items are long enough to fill the top K among the candidates."""
    found = answers.whole_ranking
    listed = np.bincount(
        found.query[answers.are_candidates(found, candidates.pairs)], minlength=len(answers.asked)
    )
    is_filled = listed >= np.minimum(depth, candidates.counts(len(answers.asked)))
    return bool(is_filled[answers.answered].mean() >= _WITHIN_CANDIDATES)
