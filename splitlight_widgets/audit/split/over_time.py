"""When do the flagged targets occur?"""

from typing import Literal

import numpy as np

from ...arrays import Ints, distinct
from .questions.cold import of_cold_item, of_cold_user
from .questions.leakage import leaked
from .stage import StageShard, StageSurvey, Subset

Flag = Literal["leaked", "cold_item", "cold_user"]


def _cells(shard: StageShard, flag: Flag, train: Subset, edges: Ints) -> Ints:
    """Each target's period, with the flag in the lowest bit."""
    if flag == "cold_user":
        flagged = of_cold_user(shard)
    else:
        flagged = leaked(shard, train.last) if flag == "leaked" else of_cold_item(shard, train)
    cells: Ints = 2 * np.searchsorted(edges, shard.targets.periods(1), "right") + flagged
    return cells


def flagged_by_period(
    split: StageSurvey, flag: Flag, edges: Ints, by_entity: bool
) -> tuple[Ints, Ints]:
    """Flagged and all targets per period; or, ``by_entity``, their users or items."""
    size, train = 2 * (len(edges) + 1), split.train

    def keys(shard: StageShard) -> Ints:
        cells = _cells(shard, flag, train, edges)
        entity = shard.targets.user if flag == "cold_user" else shard.targets.item
        return distinct(entity.astype(np.int64) * size + cells) if by_entity else cells

    found = split.shards.map(keys)
    if by_entity and flag != "cold_user":  # an item may be a target in many shards
        found = found.map(lambda keys: (keys,)).regroup().map(lambda group: distinct(group[0]))
    pairs = found.reduce(lambda keys: np.bincount(keys % size, minlength=size)).reshape(-1, 2)[1:-1]
    return pairs[:, 1], pairs.sum(axis=1)
