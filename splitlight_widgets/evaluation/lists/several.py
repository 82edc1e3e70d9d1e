"""This module tells whether one query's rows hold several lists, where each row is one item.

Joined into one, the lists of a user's later queries would give away the targets of earlier ones.
"""

import numpy as np
import pyarrow as pa

from ...arrays import Ints, changes, occurrences, pack, ranks, runs, stable_order
from ...log.ids import encode_ids
from ...reading.columns import plain_name
from . import values
from .choices import Answer, Choices
from .entries import Entries
from .ordering import Order

_LEAST_LENGTH, _MOSTLY = 3, 0.9
_JUDGED_ENTRIES = 1_000_000
_NAMES_OF_LISTS = ("seed", "run", "runid", "model", "algorithm", "fold", "epoch", "step")


def parting_column(entries: Entries, owner: Ints, choices: Choices) -> tuple[str, Ints] | None:
    """Find a column, such as a seed or a query's time, that cuts the rows into lists of one length.

    Returns its name and each entry's value as a code.
    """
    found = []
    for name, column in sorted(entries.beside.items()):
        is_order = name in (choices.rank, choices.score, *entries.own_order.values())
        is_order = is_order or values.names_rank(name) or values.names_score(name)
        if is_order or pa.types.is_nested(column.type) or values.is_fractional(column):
            continue
        codes = encode_ids(column.cast(pa.int8()) if column.type == pa.bool_() else column)[0]
        keys = np.sort(pack(owner, codes))
        starts, sizes = runs(changes(keys))
        parts = np.bincount(np.sort(owner)[starts])
        sizes = sizes[np.repeat(parts > 1, parts)]
        if not len(sizes):
            continue
        usual = np.bincount(sizes).argmax()
        is_named = values.hints_at_query(name) or plain_name(name) in _NAMES_OF_LISTS
        are_even = usual >= _LEAST_LENGTH and (sizes == usual).mean() >= _MOSTLY
        if (is_named and usual > 1) or (are_even and not values.names_rating(name)):
            found.append((-len(starts), not is_named, name, codes))
    return min(found, key=lambda each: each[:3])[2:] if found else None


def restarts(order: Order, owner: Ints, item: Ints, choices: Choices) -> Ints | None:
    """Number each query's lists by where its ranks or its scores begin again, if they ever do."""
    if order.ranks is not None:
        return _by_ranks(order, owner)
    if order.scores is None:
        return None
    rows = stable_order(owner)
    scores, begins = order.scores[rows], changes(owner[rows])
    rises = np.append(False, scores[1:] > scores[:-1]) & ~begins
    if rises.any() and np.ptp(sizes := runs(begins | rises)[1]) == 0 and sizes[0] >= _LEAST_LENGTH:
        nth = np.empty_like(rows)
        nth[rows] = np.cumsum(rises)
        return nth
    rows = rows[:_JUDGED_ENTRIES]
    keys = pack(owner[rows], item[rows])
    by_item = stable_order(keys)
    differs = changes(order.scores[rows][by_item]) & ~changes(keys[by_item])
    if (differs & (item[rows][by_item] >= 0)).any():
        raise choices.question(
            "An item has two scores for one query, so the query seems to have several lists. If "
            "it has, give each its own query_id.",
            Answer({"several": "merge"}, "all of a query's rows are one list"),
        )
    return None


def _by_ranks(order: Order, owner: Ints) -> Ints | None:
    """Number each query's lists by its repeated ranks, or return None if they fit one list.

    Ties such as 1, 1, 3 fit one list. In 1, 1, 2, 2, more items come before rank 2 than can.
    """
    assert order.ranks is not None
    rows = Order(ranks=order.ranks).sorting(owner)
    listed, begins = (order.ranks, changes(owner))
    if rows is not None:
        listed, begins = order.ranks[rows], changes(owner[rows])
    is_new = begins | changes(listed)
    if is_new.all() or (listed % 1).any() or listed.min() < 0:
        return None
    starts, lengths = runs(begins)
    before = np.arange(len(listed)) - np.repeat(starts, lengths)
    if not (is_new & (before > listed - min(listed.min(), 1))).any():
        return None
    return occurrences(pack(owner, ranks(order.ranks)))
