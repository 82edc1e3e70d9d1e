"""This module brings large data into memory as a sample of its users, for fitting baselines."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Mask, changes
from ..log.events import Events, joined
from ..log.interactions import Interactions
from ..log.random_keys import history_keys, uniform
from ..reading.read import read
from ..shards.memory import InMemory
from .assignment import Assignment, Roles, SplitShard, shards_with_roles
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


def sampled_with_roles(split: Assignment) -> tuple[Assignment, float]:
    """Bring a large split into memory as it is, for a sample of its users, with their share."""
    log = split.log
    share = min(1.0, MOST_EVENTS / max(len(log), 1))
    parts, roles = zip(*split.shards.map(_some_with_roles, share).gather(), strict=True)
    offsets = np.cumsum([0, *(len(each.user_ids) for each in parts)]).tolist()
    user_ids = parts[0].user_ids.append([each.user_ids for each in parts[1:]])
    renumbered = [
        replace(each, user=each.user + offset, user_ids=user_ids)
        for each, offset in zip(parts, offsets, strict=False)
    ]
    small = replace(log, _shards=InMemory.of(joined(renumbered).shards()), _parent=None)
    return replace(split, log=small, shards=shards_with_roles(small, np.concatenate(roles))), share


def _some_with_roles(shard: SplitShard, share: float) -> tuple[Events, Roles]:
    """Keep some users of a shard, and nothing of the others' ids and columns."""
    rows = _drawn(shard.events, share)
    events = shard.events[rows]
    users, extras = (
        np.cumsum(changes(events.user), dtype=np.int32) - 1,
        events.extras.iloc[events.row],
    )
    own: dict[str, Any] = {"user_ids": events.owner_ids, "extras": extras.reset_index(drop=True)}
    return replace(events, user=users, row=np.arange(len(events)), number=0, **own), shard.roles[
        rows
    ]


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
