"""Seeded logs of any size, in time order."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

START, YEARS_20 = 800_000_000, 20 * 365 * 86_400


def _popular(random: np.random.Generator, items: int, rows: int, power: float) -> np.ndarray:
    ranks = (items * random.random(rows) ** power).astype(np.int64)
    return np.random.default_rng(0).permutation(items)[ranks]


def _histories(lengths: np.ndarray, starts: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    firsts = np.cumsum(lengths) - lengths
    elapsed = np.cumsum(gaps)
    return elapsed + np.repeat(starts - elapsed[firsts], lengths)


def _lengths(weights: np.ndarray, rows: int, least: int) -> np.ndarray:
    ends = np.cumsum(weights) / weights.sum() * (rows - least * len(weights))
    return least + np.diff(ends.round().astype(np.int64), prepend=0)


def _in_time_order(user: np.ndarray, item: np.ndarray, time: np.ndarray) -> pa.Table:
    order = np.argsort(time, kind="stable")
    return pa.table({"user_id": user[order], "item_id": item[order], "timestamp": time[order]})


def ratings(rows: int, seed: int = 0) -> pa.Table:
    """Like MovieLens-20M: 144 events a user, 27,000 items, half the gaps zero, seconds."""
    random, users = np.random.default_rng(seed), rows * 138_000 // 20_000_000
    lengths = _lengths(random.lognormal(0, 1.3, users), rows, 20)
    kind = random.random(rows)
    gaps = random.exponential(np.where(kind < 0.985, 40, 3e6)).astype(np.int64) * (kind > 0.5)
    time = _histories(lengths, START + random.integers(YEARS_20, size=users), gaps)
    user = np.repeat(seed * users + random.permutation(users) + 1, lengths)
    return _in_time_order(user, 5 * _popular(random, 27_000, rows, 4) + 1, time)


def sessions(rows: int, seed: int = 0) -> pa.Table:
    """Six events a session, an item per 20 rows, text ids, milliseconds."""
    random, users = np.random.default_rng(seed), rows // 6
    lengths = _lengths(random.exponential(1, users), rows, 1)
    gaps = random.exponential(60_000, rows).astype(np.int64) * (random.random(rows) > 0.02)
    time = _histories(lengths, 1_600_000_000_000 + random.integers(10**10, size=users), gaps)
    item, again = _popular(random, rows // 20, rows, 3), np.flatnonzero(random.random(rows) < 0.1)
    item[again] = item[again - 1]
    table = _in_time_order(np.repeat(np.arange(users), lengths), item, time)
    names = [("session-", users, random), ("sku-", rows // 20, np.random.default_rng(1))]
    for position, (prefix, count, draw) in enumerate(names):
        numbers = pa.array(draw.choice(10**12, count, replace=False)).cast(pa.string())
        ids = pc.binary_join_element_wise(prefix, numbers, "").cast(pa.large_string())
        table = table.set_column(position, table.column_names[position], ids.take(table[position]))
    return table


def _changed(table: pa.Table, name: str, values: np.ndarray) -> pa.Table:
    return table.set_column(table.column_names.index(name), name, pa.array(values))


def one_heavy_user(rows: int) -> pa.Table:
    table = ratings(rows)
    return _changed(table, "user_id", table["user_id"].to_numpy() * (np.arange(rows) % 2))


def one_moment(rows: int) -> pa.Table:
    return _changed(ratings(rows), "timestamp", np.full(rows, START))


def distinct_items(rows: int) -> pa.Table:
    return _changed(ratings(rows), "item_id", np.random.default_rng(0).permutation(rows))


SHAPES = {each.__name__: each for each in (ratings, sessions)}
SKEWS = {each.__name__: each for each in (one_heavy_user, one_moment, distinct_items)}


def news(rows: int = 3_000_000, seed: int = 0) -> pa.Table:
    """Like a news site: 81,000 readers, and 46,000 articles that are each read for a day or two."""
    random, users, items = np.random.default_rng(seed), rows * 27 // 1_000, rows * 46 // 3_000
    lengths = _lengths(random.lognormal(0, 1, users), rows, 3)
    span = 16 * 86_400
    published, appeal = np.sort(random.integers(span, size=items)), random.lognormal(0, 2, items)
    item = random.choice(items, rows, p=(appeal + 0.7) / (appeal + 0.7).sum())
    time = START + published[item] + random.exponential(43_200, rows).astype(np.int64)
    return _in_time_order(np.repeat(np.arange(users), lengths), item, time)
