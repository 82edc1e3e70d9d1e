"""This module writes a record into a report and reads it back. See ``docs/formats.md``."""

import base64
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Ints
from .record import COUNTS, SAMPLED_ITEMS, SAMPLED_USERS, Record, day_of
from .visits import Visits

RECORD_VERSION = 1


def stored(record: Record) -> dict[str, Any]:
    """Return the record in a form that JSON can hold."""
    tables = {"days": record.days, "types": record.types, "popular": record.popular}
    samples = {"users": record.users, "items": record.items}
    document: dict[str, Any] = {
        "version": RECORD_VERSION,
        # These are text, since many JSON tools would round numbers so long.
        "first": str(record.first),
        "last": str(record.last),
        "undated": record.undated,
        "added_days": record.added_days,
    }
    for name, table in tables.items():
        document[name] = {column: _packed(table[column].to_numpy()) for column in table}
    for name, visits in samples.items():
        document[name] = {"limit": visits.limit, "steps": _packed(np.diff(visits.keys, prepend=0))}
    return document


def restored_record(document: Mapping[str, Any]) -> Record:
    """Rebuild a record. A damaged one raises ``KeyError``, ``TypeError`` or ``ValueError``."""
    first, last, added = int(document["first"]), int(document["last"]), document["added_days"]
    days = pd.RangeIndex(day_of(first), day_of(last) + 1)

    def columns(name: str) -> dict[str, Ints]:
        return {column: _unpacked(text) for column, text in document[name].items()}

    def visits(name: str, size: int) -> Visits:
        keys = np.cumsum(_unpacked(document[name]["steps"]))
        return Visits(keys, size, int(document[name]["limit"]))

    return Record(
        first,
        last,
        pd.DataFrame(columns("days"), days)[[*COUNTS, "read", "dropped"]],
        pd.DataFrame(columns("types"), days),
        pd.DataFrame(columns("popular"))[["day", "item", "events"]],
        visits("users", SAMPLED_USERS),
        visits("items", SAMPLED_ITEMS),
        int(document["undated"]),
        None if added is None else int(added),
    )


def _packed(values: Ints) -> str:
    return base64.b64encode(zlib.compress(values.astype("<i8").tobytes())).decode()


def _unpacked(text: str) -> Ints:
    try:
        return np.frombuffer(zlib.decompress(base64.b64decode(text)), "<i8").astype(np.int64)
    except zlib.error as error:
        raise ValueError("a column of its record is damaged") from error
