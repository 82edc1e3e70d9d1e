"""A steady shop's log of 2021, and ways to damage a part of it."""

import numpy as np
import pandas as pd

import splitlight_widgets as sl

START, OCTOBER, NOVEMBER = pd.Timestamp("2021-01-01", tz="UTC"), "2021-10-01", "2021-11-01"


def _shop(rows=26_000):
    """Users and items come over time, some rows are doubled, and some lack their user."""
    random = np.random.default_rng(0)
    progress = np.sort(random.random(rows))
    frame = pd.DataFrame(
        {
            "user_id": np.floor((300 + 600 * progress) * random.random(rows)),
            "item_id": ((200 + 200 * progress) * random.random(rows) ** 3).astype(int),
            "timestamp": START + pd.to_timedelta((progress * 365 * 86_400).astype(int), "s"),
            "event": random.choice(["view", "buy"], rows, p=[0.8, 0.2]),
        }
    )
    frame["user_id"] = frame["user_id"].mask(random.random(rows) < 0.05)
    return frame.loc[frame.index.repeat(1 + (random.random(rows) < 0.02))].reset_index(drop=True)


ROWS = _shop()


def before(stop):
    return ROWS[ROWS["timestamp"] < stop]


def period(start, stop):
    return ROWS[(ROWS["timestamp"] >= start) & (ROWS["timestamp"] < stop)]


def checked(rows, against, **keywords):
    return sl.profile(sl.read(rows, invalid="drop"), against=against, **keywords)


def new_names(profile):
    return [finding.name for finding in profile.new_findings]


def _most(rows):
    return np.random.default_rng(1).random(len(rows)) < 0.7


# Each kind of damage stands under the name of the finding that it should raise.
DAMAGE = {
    "volume_change": lambda rows: rows[~_most(rows)],
    "more_dropped_rows": lambda rows: rows.assign(user_id=rows["user_id"].mask(_most(rows))),
    "more_duplicates": lambda rows: pd.concat([rows, rows]),
    "stops_early": lambda rows: rows[rows["timestamp"].dt.day <= 10],
    "missing_days": lambda rows: rows[~rows["timestamp"].dt.day.between(12, 15)],
    "unknown_users": lambda rows: rows.assign(user_id=rows["user_id"] + 10_000),
    "unknown_items": lambda rows: rows.assign(item_id=rows["item_id"] + 10_000),
    "clock_change": lambda rows: rows.assign(timestamp=rows["timestamp"].dt.floor("h")),
    "event_mix_change": lambda rows: rows.assign(event=rows["event"].replace("buy", "purchase")),
    "popular_items_change": lambda rows: rows.assign(item_id=360 - rows["item_id"]),
}
