"""Do item ids alone predict the next item?"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ....arrays import Ints, Mask, exact_dot, narrowest
from ....log.events import Events
from ....preprocessing.preprocess import Preprocess
from ....units import ratio, show
from ...metric import Check, Metric, Question, Status
from ...survey import LogSurvey
from .order import beyond_chance, item_ranks

# These are distances of the ascending share from one half.
_LEANING, _STRONG, _SORTED = 0.1, 0.15, 0.45
ADVICE = (
    "That order may be the file's and not the users', and a model that sees the ids can exploit "
    "it. Get the true order from the data's source, since new ids would only hide the pattern."
)


@dataclass(frozen=True)
class Steps:
    """This summary counts the steps from one item to a different one.

    ``count`` is the number of all such steps. Of those, ``up`` go to a greater id, ``to_next`` to
    the id plus one, and ``to_previous`` to the id minus one.
    """

    count: int
    up: int
    to_next: int
    to_previous: int

    @classmethod
    def of(cls, before: Ints, after: Ints, rows: Mask) -> "Steps":
        """Count the marked steps, given the :func:`id_places` of the items before and after."""
        step = after - before
        kinds = step != 0, step > 0, step == 1, step == -1
        return cls(*(int(np.count_nonzero(kind & rows)) for kind in kinds))

    def favours_next_id(self, chance: float) -> bool:
        """Tell whether suspiciously many steps go to the next id.

        They must number at least 10, and reach 1% of all steps and 10 times ``chance``. They must
        also be 3 times as many as the steps to the previous id, because related items often have
        neighbouring ids, but are then visited in both directions.
        """
        return self.to_next >= max(10, self.count * max(0.01, 10 * chance), 3 * self.to_previous)


def id_places(log: LogSurvey) -> Ints:
    """Return, by item code, numbers that ascend with the item ids.

    Two of them differ by one only where the ids are whole numbers that differ by one.
    """
    ids = log.log._item_ids
    if not has_whole_ids(ids):
        return (2 * log.fact(item_ranks)).astype(narrowest(2 * len(ids)))
    # Whole-number ids ascend by code.
    is_next = np.diff(ids.to_numpy(), prepend=ids.to_numpy()[:1]) == 1
    return np.cumsum(2 - is_next, dtype=narrowest(2 * len(ids)))


def has_whole_ids(ids: pd.Index) -> bool:
    return ids.dtype.kind in "iu"


def next_id_chance(log: LogSurvey) -> float:
    """Return the expected share of steps to the next id if items were drawn by popularity.

    With n(i) events of the item with id i and N events in all, it is::

        sum(n(i) × n(i + 1)) / (N² − sum(n(i)²))

    It is NaN unless the ids are whole numbers.
    """
    if not has_whole_ids(log.log._item_ids):
        return math.nan
    counts, paired = log.log._item_counts, np.diff(log.fact(id_places)) == 1
    pairs = exact_dot(counts[:-1][paired], counts[1:][paired])
    return ratio(pairs, len(log.log) ** 2 - exact_dot(counts, counts))


def _steps(shard: Events, places: Ints) -> tuple[Steps, Steps]:
    """Count the steps between all neighbouring events, and between the untied ones alone."""
    own, neighbours = places.take(shard.item), ~shard.first[1:]
    every = Steps.of(own[:-1], own[1:], neighbours)
    if not (shard.timed and shard.tied.any()):
        return every, every
    return every, Steps.of(own[:-1], own[1:], neighbours & ~shard.tied[1:])


def steps(log: LogSurvey) -> tuple[Steps, Steps]:
    """Return the log's steps between all neighbouring events, and between the untied ones."""
    return log.run(_steps, log.fact(id_places))


def _share(log: LogSurvey, field: str) -> float:
    """Return one field of :class:`Steps` as a share of all steps between different items."""
    every = log.fact(steps)[0]
    return ratio(getattr(every, field), every.count)


def judge_id_order(log: LogSurvey) -> tuple[Status, str]:
    """Return a status and a sentence on whether the order of events follows the item ids.

    Only untied neighbours are judged, since ties are left to the check ``tie_order``.
    """
    found, chance = log.fact(steps)[1], log.fact(next_id_chance)
    if not found.count:
        return "ok", "No two different items follow one another, so there is no order to judge."
    whose = "neighbours" if found == log.fact(steps)[0] else "untied neighbours"
    ascending = found.up / found.count
    rises = f"{show(ascending, 'share')} of {whose} ascend by item id, where chance is 50%"
    is_clear = beyond_chance((2 * found.up - found.count) ** 2 / found.count, 1)
    lean = abs(ascending - 0.5) if is_clear else 0
    if lean > _SORTED:
        return "warning", f"Histories are sorted by item id: {rises}."
    if found.favours_next_id(chance):
        return "warning", (
            "Items seem numbered as they first appear: "
            f"{show(found.to_next / found.count, 'share')} of {whose} step to the next id, where "
            f"chance is {show(chance, 'share')}."
        )
    if lean > _LEANING:
        return "warning" if lean > _STRONG else "attention", f"The order leans on ids: {rises}."
    return "ok", f"{rises}."


def is_sorted_by_id(log: LogSurvey) -> bool:
    """Tell whether over 95% of the untied steps go the same way, up or down, by item id."""
    found = log.fact(steps)[1]
    return bool(found.count) and abs(found.up / found.count - 0.5) > _SORTED


def hidden_by_renumbering(log: LogSurvey) -> tuple[Status, str] | None:
    """Report an order that followed the ids until the items were given new ones."""
    later = log.log
    while (earlier := later._parent) is not None:
        step = later._steps[-1].step
        if isinstance(step, Preprocess) and step.renumber_items:
            status, message = judge_id_order(LogSurvey(earlier))
            if status != "ok":
                fact = message[0].lower() + message[1:]
                return "attention", f"New item ids hide an order that is as it was: {fact}"
        later = earlier
    return None


def _check_id_order(log: LogSurvey) -> tuple[Status, str] | None:
    status, message = judge_id_order(log)
    return hidden_by_renumbering(log) if status == "ok" else (status, message)


ID_ORDER = Question[LogSurvey](
    "Order from ids",
    (
        Metric(
            "ascending_share",
            "Ascending ids",
            "share",
            "Neighbours with different items where the later has the greater id. Chance is 50%.",
            lambda log: _share(log, "up"),
        ),
        Metric(
            "next_id_share",
            "Steps to the next id",
            "share",
            "Those where the later id is the earlier plus one. Undefined for text ids.",
            lambda log: _share(log, "to_next") if has_whole_ids(log.log._item_ids) else math.nan,
        ),
        Metric(
            "next_id_chance",
            "Next id by chance",
            "share",
            "The share of steps to the next id if items were drawn by their popularity.",
            lambda log: log.fact(next_id_chance),
        ),
    ),
    (
        Check(
            "id_order",
            "Order from ids",
            "Outside ties, ids ascend over 10 points more or less often than by chance; or over 1% "
            "of steps go to the next id, 10 times chance and 3 times as many as go back by one.",
            _check_id_order,
            ADVICE,
            rows="follows_by_id",
        ),
    ),
).needing("tie_order")
