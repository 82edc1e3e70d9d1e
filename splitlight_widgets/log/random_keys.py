"""Random keys are seeded numbers for a user or an event that do not depend on the other users."""

import zlib

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..arrays import Floats, Ints
from ..shards.base import Shards
from ..shards.ranks import Ranked
from .events import Events

Hashes = NDArray[np.uint64]

KEY_LIMIT = 2**53  # Every key is a whole number below this limit.


def id_hashes(user_ids: pd.Index) -> Hashes:
    return pd.util.hash_array(user_ids.to_numpy(), categorize=False)


def user_keys(hashes: Hashes, seed: int, purpose: str) -> Ints:
    """Return a random key for each hashed user id. Each ``purpose`` gets independent keys.

    Hashing makes a key independent of the order of the users and of the shards that they are in.
    """
    return _top_bits(_salted(hashes, seed, purpose))


def history_keys(shard: Events, seed: int, purpose: str) -> Ints:
    """Return the random key of each user in the shard."""
    return user_keys(id_hashes(shard.owner_ids), seed, purpose)


def event_keys(shard: Events, seed: int, purpose: str) -> Ints:
    """Return a random key for each event, derived from its user and its position in the history."""
    users = np.repeat(_salted(id_hashes(shard.owner_ids), seed, purpose), shard.lengths)
    return _top_bits(pd.util.hash_array(users + shard.position.astype(np.uint64)))


def uniform(keys: Ints) -> Floats:
    """Scale keys to uniform numbers in [0, 1)."""
    return keys / KEY_LIMIT


def ranked_keys(keys: Shards[Ints]) -> Ranked:
    """Prepare the keys of all shards for lookup by rank."""
    return Ranked(keys.keep() if keys.in_memory else keys, (0, KEY_LIMIT - 1))


def limits_for(keys: Ranked, *counts: int) -> list[int]:
    """Return, for each count, the threshold below which that many keys lie."""
    inside = [count for count in counts if count < len(keys)]
    found = dict(zip(inside, keys.at(inside), strict=True))
    return [found.get(count, KEY_LIMIT) for count in counts]


def _salted(hashes: Hashes, seed: int, purpose: str) -> Hashes:
    return pd.util.hash_array(hashes ^ np.uint64(zlib.crc32(f"{purpose}:{seed}".encode())))


def _top_bits(hashes: Hashes) -> Ints:
    """Keep the top 53 bits of each hash, which a float can hold exactly."""
    return (hashes >> np.uint64(11)).view(np.int64)
