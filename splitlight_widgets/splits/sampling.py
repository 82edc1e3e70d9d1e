"""This module brings large data into memory as a sample of its users, for fitting baselines."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Mask
from ..log.events import Events
from ..log.interactions import Interactions
from ..log.random_keys import history_keys, uniform
from ..reading.read import read
from .assignment import Assignment, shards_with_roles
from .split import Split
from .splitters.splitter import splitter_to_repeat

MOST_EVENTS = 1_500_000


def sampled(
    data: Interactions | Split, most_users: float = math.inf
) -> tuple[Interactions | Assignment, float]:
    """Return the data in memory, and the share of the users that it keeps.

    Large data is cut down to a sample of the users, whose histories stay whole.
    """
    whole = data._assignment if isinstance(data, Split) else None
    log = data._assignment.log if isinstance(data, Split) else data
    share = min(1.0, MOST_EVENTS * (3 if whole and whole.has_copies else 1) / max(len(log), 1))
    share = min(share, most_users / max(log._user_count, 1))
    if share == 1 and log._shards.in_memory:
        return whole or log, share
    if whole is None or splitter_to_repeat(whole):
        small = _in_memory(replace(log, _shards=log._shards.view(_some_users, share)))
        splitter = whole and splitter_to_repeat(whole)
        return splitter.apply(small)._assignment if splitter else small, share
    log._require_in_memory()
    rows = _drawn(log._events, share)
    small = log._select(rows)
    return replace(whole, log=small, shards=shards_with_roles(small, whole.roles[rows])), share


def _drawn(events: Events, share: float) -> Mask:
    return np.repeat(uniform(history_keys(events, 0, "impact")) < share, events.lengths)


def _some_users(shard: Events, share: float) -> Events:
    return shard[_drawn(shard, share)]


def _in_memory(log: Interactions) -> Interactions:
    if log._shards.in_memory:
        return log._select(slice(None))
    roles: dict[str, Any] = {
        role: log._roles.get(role, False) for role in ("event", "session", "basket")
    }
    return read(log.to_pandas(), name=log.name, **roles)
