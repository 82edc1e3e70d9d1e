"""This module remembers on which days a bounded sample of ids was active, without the ids."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...arrays import Ints, distinct

_HASH_BITS, _DAY_BITS = 40, 22
EVERY_HASH = 1 << _HASH_BITS
_DAY_ZERO = 1 << (_DAY_BITS - 1)  # This offset keeps the days before 1970 positive.
_PLAIN_INTEGER, _PLAIN_BELOW = r"0|-?[1-9][0-9]{0,17}", 10**18


def hashed(ids: pd.Index) -> Ints:
    """Return a hash of each id that is the same in every export: 7, 7.0 and "7" hash alike.

    An export writes whole numbers as floats whenever one of its ids is missing, so the spelling can
    change from one month to the next.
    """
    if ids.dtype.kind in "iu" and ((ids > -_PLAIN_BELOW) & (ids < _PLAIN_BELOW)).all():
        hashes = pd.util.hash_array(ids.to_numpy(np.int64))
    else:
        text = ids.astype(str).str.replace(r"^(-?[0-9]+)\.0+$", r"\1", regex=True)
        is_number = np.asarray(text.str.fullmatch(_PLAIN_INTEGER), dtype=bool)
        hashes = np.empty(len(ids), dtype=np.uint64)
        hashes[is_number] = pd.util.hash_array(text[is_number].astype(np.int64).to_numpy())
        hashes[~is_number] = pd.util.hash_array(text[~is_number].to_numpy(object), categorize=False)
    # The hash of 0 is 0, which would put that id into every sample. Hashing again avoids that.
    mixed = pd.util.hash_array(hashes + np.uint64(1))
    return (mixed >> np.uint64(64 - _HASH_BITS)).view(np.int64)


@dataclass(frozen=True, eq=False)
class Visits:
    """This summary holds the active days of the ``size`` ids that have the smallest hashes.

    Each of the ascending ``keys`` packs a hash and a day. An id is in the sample if its hash is
    below ``limit``. So two logs sample the same ids, and their samples can be compared and merged.
    """

    keys: Ints
    size: int
    limit: int = EVERY_HASH

    @classmethod
    def of(cls, hashes: Ints, codes: Ints, days: Ints, size: int) -> "Visits":
        """Sample the rows that have these ``codes`` and ``days``. ``hashes`` is indexed by code."""
        limit = _limit(hashes[distinct(codes)], size)
        rows = (hashes < limit)[codes]
        return cls(_packed(hashes[codes[rows]], days[rows]), size, limit)

    @staticmethod
    def merge(parts: Sequence["Visits"]) -> "Visits":
        keys, size = distinct(np.concatenate([part.keys for part in parts])), parts[0].size
        limit = min(_limit(keys >> _DAY_BITS, size), *(part.limit for part in parts))
        return Visits(keys[keys >> _DAY_BITS < limit], size, limit)

    def since(self, day: int) -> "Visits":
        """Move all visits before ``day`` to the day before it, so that they take no more room."""
        keys = _packed(self.keys >> _DAY_BITS, np.maximum(self._days, day - 1))
        return Visits(keys, self.size, self.limit)

    def active(self, start: int = -_DAY_ZERO, stop: int = _DAY_ZERO) -> Ints:
        """Return the hashes of the ids that were active from day ``start`` up to ``stop``."""
        days = self._days
        return distinct(self.keys[(start <= days) & (days < stop)] >> _DAY_BITS)

    @property
    def _days(self) -> Ints:
        return (self.keys & ((1 << _DAY_BITS) - 1)) - _DAY_ZERO


def _packed(hashes: Ints, days: Ints) -> Ints:
    return distinct((hashes << _DAY_BITS) | (days + _DAY_ZERO))


def _limit(hashes: Ints, size: int) -> int:
    """Return the bound below which at most ``size`` of the distinct hashes lie."""
    ordered = distinct(hashes)
    return int(ordered[size]) if len(ordered) > size else EVERY_HASH
