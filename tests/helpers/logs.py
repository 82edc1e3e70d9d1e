"""Small logs for tests: generated ones, and the conversions to and from plain tuples."""

import random
from unittest.mock import patch

import pandas as pd
from hypothesis import strategies as st

import splitlight_widgets as sl

START = 1_600_000_000
SUBSETS = ["train", "validation_input", "validation_target", "test_input", "test_target"]


@st.composite
def events(draw):
    """Few users, items and times, so that ties, repeats and duplicates are common."""
    generator = random.Random(draw(st.integers(0, 10**6)))
    size = draw(st.sampled_from([1, 2, 5, 12, 40, 150]))
    users, items = draw(st.sampled_from([1, 3, 12])), draw(st.sampled_from([1, 3, 25]))
    times, step = draw(st.sampled_from([1, 4, 60])), draw(st.sampled_from([1, 20_000, 86_400]))
    pick = generator.randrange
    rows = [(pick(users), pick(items), START + step * pick(times), row) for row in range(size)]
    if times == 1 and size > 12:  # or the log would be untimed
        rows[0] = (*rows[0][:2], START - 1, 0)
    return rows


def frame(rows):
    return pd.DataFrame(rows, columns=["user_id", "item_id", "timestamp", "row"][: len(rows[0])])


def to_log(rows):
    return sl.read(frame(rows))


def tuples(log):
    table = log.to_pandas()
    columns = dict(table.items()) | {"timestamp": table["timestamp"].array.as_unit("s").asi8}
    return list(zip(*(column.tolist() for column in columns.values()), strict=True))


def parts(split):
    return {subset: tuples(getattr(split, subset)) for subset in SUBSETS}


def shards_of(rows):
    return patch("splitlight_widgets.log.events.SHARD_ROWS", rows)


ODD = r"=1+1 <img src=x onerror=alert(1)> [a](b) *c* | \input{x} 50% $y$ & _z_ # ~ é 坂"


def histories(log):
    rows = log.to_pandas()
    return {user: items.tolist() for user, items in rows.groupby("user_id")["item_id"]}


def raised(result):
    return {finding.name: finding for finding in result.findings}


def applying(result):
    """The metrics, but for those about event types, sessions or baskets that the log lacks."""
    return {n: v for n, v in result.metrics.items() if result._survey.applies(result._entries[n])}
