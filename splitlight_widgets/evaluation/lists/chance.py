"""This module tells whether lists do no better than random items, as misread lists do."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...arrays import Ints, Mask
from ...models.top_items import NO_ITEM
from ...splits.stage_queries import StageQueries
from ..scoring.ranking import places
from ..scoring.top_lists import TopLists
from ..statistics import LEVEL

_LEAST_QUERIES = 200
_FAR_Z, _PLAIN_Z = 3, 6


class AtChance(NamedTuple):
    """This holds the actual and the chance hits, and whether another ranking gets far more."""

    hits: int
    expected: float
    others_do_better: bool


def at_chance(
    asked: StageQueries,
    run: TopLists,
    item_counts: Ints,
    pool_sizes: Ints | None,
    others: Sequence[Mask],
) -> AtChance | None:
    """Return the evidence that a run does no better than chance, or None if there is too little.

    ``others`` marks the targets that each other model hits. ``pool_sizes`` counts each query's
    candidates, unless all items were ranked. Weak lists can be honest, so those that plainly know
    the log are spared: they repeat the input, or they favour or avoid popular items. Lists with
    wrong ids do neither.
    """
    from scipy.special import pdtrc

    counted = run.answered[asked.query]
    hits = int(np.isfinite(places(run.items, asked.query, asked.target_items)).sum())
    listed = np.count_nonzero(run.items != NO_ITEM, axis=1)
    pool = np.count_nonzero(item_counts) if pool_sizes is None else pool_sizes
    expected = float(np.minimum(listed / np.maximum(pool, 1), 1)[asked.query].sum())
    p = float(pdtrc(hits - 1, expected)) if hits else 1.0
    if (p < LEVEL and hits > 1.5 * expected) or 2 * run.seen(asked).sum() > listed.sum():
        return None
    rivals = [int(hit[counted].sum()) for hit in others]
    if pool_sizes is None:
        most_popular = np.argsort(-item_counts, kind="stable")[: run.items.shape[1]]
        rivals.append(int(np.isin(asked.target_items[counted], most_popular).sum()))
    best, z = max(rivals, default=0), abs(_popularity_z(run, item_counts))
    if best - hits > _FAR_Z * math.sqrt(best + hits) and z < _PLAIN_Z:
        return AtChance(hits, expected, True)
    is_blind = p > LEVEL and z < _FAR_Z and np.count_nonzero(run.answered) >= _LEAST_QUERIES
    return AtChance(hits, expected, False) if is_blind else None


def _popularity_z(run: TopLists, item_counts: Ints) -> float:
    """Correlate how often each train item is listed with its train events, in standard errors.

    Over n items, ``z = corr(log(1 + times listed), log(train events)) * sqrt(n)``.
    """
    known = run.items[(run.items != NO_ITEM) & (run.items < len(item_counts))]
    is_warm = item_counts > 0
    times_listed = np.log1p(np.bincount(known, minlength=len(item_counts))[is_warm])
    events = np.log(item_counts[is_warm])
    if len(events) < 2 or not times_listed.std() or not events.std():
        return 0.0
    return float(np.corrcoef(times_listed, events)[0, 1]) * math.sqrt(len(events))
