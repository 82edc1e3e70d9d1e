"""These functions tell whether two splits hold the same rows, and where they differ."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
import pandas as pd

from ..arrays import Ints, Mask, among, occurrences, pack
from ..log.interactions import Interactions
from ..log.ticks import NANOS
from .assignment import SUBSETS, Assignment
from .parts.combining import concatenate


def fingerprint(assignment: Assignment) -> str:
    """Return the SHA-256 of every subset's users, items and times, in order.

    Stored splits hold it, so this encoding must never change.
    """
    return _hash((subset, assignment.subset(subset)) for subset in SUBSETS)


def log_fingerprint(log: Interactions) -> str:
    """Return the SHA-256 of a whole log's users, items and times, in order.

    Stored reports hold it, so this encoding must never change.
    """
    return _hash([("log", log)])


def _hash(parts: Iterable[tuple[str, Interactions]]) -> str:
    digest = hashlib.sha256()
    for name, log in parts:
        digest.update(f"{name}:{len(log)}".encode())
        for piece in chain(_users(log), _items(log), _times(log)):
            digest.update(piece if isinstance(piece, bytes) else piece.astype("<i8").tobytes())
    return digest.hexdigest()


def _users(log: Interactions) -> Iterator[bytes | Ints]:
    """Yield the user ids as one JSON list, and then each row's position in that list."""
    yield b"["
    for number, ids in enumerate(filter(None, log._shards.map(lambda s: _listed(s.owner_ids)))):
        yield b", " + ids if number else ids
    yield b"]"
    earlier = 0
    for lengths in log._shards.map(lambda shard: shard.lengths):
        yield np.repeat(earlier + np.arange(len(lengths)), lengths)
        earlier += len(lengths)


def _items(log: Interactions) -> Iterator[bytes | Ints]:
    """Yield the item ids as one JSON list, and then each row's position in that list.

    The ids are listed in the order in which they first occur.
    """
    places = np.full(len(log._item_ids), -1)
    listed: list[int] = []
    for items in log._shards.map(lambda shard: pd.unique(shard.item)):
        new = items[places[items] < 0]
        places[new] = len(listed) + np.arange(len(new))
        listed += new.tolist()
    yield b"[" + _listed(log._item_ids[np.array(listed, dtype=np.intp)]) + b"]"
    yield from map(places.take, log._shards.map(lambda shard: shard.item))


def _times(log: Interactions) -> Iterator[Ints]:
    """Yield the whole seconds of all rows, and then the remaining nanoseconds of all rows."""
    per_second = log._ticks_per_second
    yield from log._shards.map(lambda shard: shard.periods(1))
    yield from log._shards.map(lambda shard: shard.time % per_second * (NANOS // per_second))


def _listed(ids: pd.Index) -> bytes:
    """Encode the ids as the strings of a JSON list, without its brackets."""
    return json.dumps([str(each) for each in ids.tolist()])[1:-1].encode()


def differences(ours: Assignment, theirs: Assignment) -> pd.DataFrame:
    """List, by subset, the rows that ``theirs`` has added, removed or moved inside a tie."""
    tables = []
    for subset in SUBSETS:
        sides = [each.subset(subset) for each in (ours, theirs)]
        both = concatenate(sides)
        mine, identities = both._events.row < len(sides[0]), both._events.identities
        keys = pack(identities, occurrences(pack(identities, mine.astype(np.int8))))
        common: Mask = among(keys, keys[mine]) & among(keys, keys[~mine])
        moved = np.zeros(len(both), dtype=bool)
        moved[mine & common] = keys[mine & common] != keys[~mine & common]
        changed = moved | ~common
        change = np.where(moved, "moved", np.where(mine, "removed", "added"))[changed]
        rows = both._select(changed).to_pandas().iloc[:, :3]
        tables.append(rows.assign(subset=subset, change=change.astype(object)))
    columns = ["subset", "change", "user_id", "item_id", "timestamp"]
    return pd.concat(tables, ignore_index=True)[columns]
