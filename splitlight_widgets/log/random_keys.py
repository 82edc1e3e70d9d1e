"""Seeded random numbers that belong to a user or an event, whoever else is in the log."""

import zlib

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..arrays import Floats, Ints
from ..shards.base import Shards
from ..shards.ranks import Ranked
from .events import Events

Hashes = NDArray[np.uint64]

KEY_LIMIT = 2**53  # keys are whole numbers below it


def id_hashes(user_ids: pd.Index) -> Hashes:
    return pd.util.hash_array(user_ids.to_numpy(), categorize=False)


def user_keys(hashes: Hashes, seed: int, purpose: str) -> Ints:
    """Hashing makes a key independent of the order of users and of their shards."""
    return _top_bits(_salted(hashes, seed, purpose))


def history_keys(shard: Events, seed: int, purpose: str) -> Ints:
    return user_keys(id_hashes(shard.owner_ids), seed, purpose)


def event_keys(shard: Events, seed: int, purpose: str) -> Ints:
    """By an event's user and its place in the history."""
    users = np.repeat(_salted(id_hashes(shard.owner_ids), seed, purpose), shard.lengths)
    return _top_bits(pd.util.hash_array(users + shard.position.astype(np.uint64)))


def uniform(keys: Ints) -> Floats:
    return keys / KEY_LIMIT


def ranked_keys(keys: Shards[Ints]) -> Ranked:
    return Ranked(keys.keep() if keys.in_memory else keys, (0, KEY_LIMIT - 1))


def limits_for(keys: Ranked, *counts: int) -> list[int]:
    """For each count, the number that so many keys lie under."""
    inside = [count for count in counts if count < len(keys)]
    found = dict(zip(inside, keys.at(inside), strict=True))
    return [found.get(count, KEY_LIMIT) for count in counts]


def _salted(hashes: Hashes, seed: int, purpose: str) -> Hashes:
    return pd.util.hash_array(hashes ^ np.uint64(zlib.crc32(f"{purpose}:{seed}".encode())))


def _top_bits(hashes: Hashes) -> Ints:
    return (hashes >> np.uint64(11)).view(np.int64)
