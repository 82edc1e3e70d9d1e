"""Measure the false alarms of ``profile(against=)`` on real logs, and the faults that it finds.

    SPLITLIGHT_DATA=... uv run python benchmarks/changes.py [--weekly] [--logs NAME ...]

Each calendar month after a log's first is checked against all that came before it, once in the
accumulated log and once as an extract. Any new finding is an alarm. Then each fault is planted in
that extract, and counts as found only if the finding that names it is new. The month in which a log
ends is counted apart if it is cut short, because that is what a stopped feed looks like.
With ``--weekly``, each week of a log's last year is checked against the previous week's profile.
"""

import argparse
import os
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

import splitlight_widgets as sl
from splitlight_widgets.audit.profiling import resolve_earlier

LOGS = {
    "online-retail": ("transactions.csv.gz", "CustomerID", "StockCode", "InvoiceDate"),
    "deskdrop": ("events.csv.gz",),
    "yelp-2019": ("interactions.csv.gz",),
    "ml-1m": ("ratings.dat.gz",),
    "beauty": ("interactions.csv.gz",),
    "ml-latest-small": ("ratings.csv",),
}
BUSY = 1_000  # Faults are planted in periods with this many rows.


def rows_of(folder, name):
    """Return a log's rows under the usual names, with those that lack a user."""
    file, *columns = LOGS[name]
    if not columns:
        return sl.read(folder / name / file).to_pandas()
    rows = pd.read_csv(folder / name / file, dtype={"InvoiceNo": str, "StockCode": str})
    rows = rows.rename(columns=dict(zip(columns, ["user_id", "item_id", "timestamp"], strict=True)))
    return rows.assign(timestamp=pd.to_datetime(rows["timestamp"], utc=True))


def faults(rows, start, stop, random):
    """Yield each fault's name, the finding that should name it, and the damaged rows."""
    times = rows["timestamp"]
    visit = rows.groupby(["user_id", times.dt.floor("D")], dropna=False).ngroup().to_numpy()
    is_hit = (random.random(visit.max() + 1) < 0.7)[visit]
    users, items = (rows[name].astype("string") for name in ("user_id", "item_id"))
    yield "70% of visits lost", "volume_change", rows[~is_hit]
    yield "70% without a user", "more_dropped_rows", rows.assign(user_id=users.mask(is_hit))
    yield "loaded twice", "more_duplicates", pd.concat([rows, rows])
    yield "stops after a third", "stops_early", rows[times < start + (stop - start) / 3]
    yield "user ids changed", "unknown_users", rows.assign(user_id="x" + users)
    yield "item ids changed", "unknown_items", rows.assign(item_id="x" + items)
    is_middle = times.between(start + (stop - start) / 4, stop - (stop - start) / 4)
    yield "middle half missing", "missing_days", rows[~is_middle]
    is_flooded = random.random(len(rows)) < 0.3
    yield (
        "30% on one item",
        "popular_items_change",
        rows.assign(item_id=items.mask(is_flooded, "0")),
    )
    if (times != times.dt.floor("D")).any():
        yield "times cut to days", "clock_change", rows.assign(timestamp=times.dt.floor("D"))
    if "eventType" in rows:
        yield "views lost", "event_mix_change", rows[rows["eventType"] != "VIEW"]


def checked(rows, earlier):
    return sl.profile(sl.read(rows, invalid="drop"), against=earlier)


def measure(name, rows, frequency, counts):
    """Check every period of a log, and add the outcomes to ``counts``."""
    times, random = rows["timestamp"], np.random.default_rng(0)
    edges = pd.date_range(
        times.min().floor("D"), times.max() + pd.Timedelta(days=31), freq=frequency
    )
    edges = edges[edges > times.min()]
    if frequency != "MS":
        edges = edges[edges <= times.max()][-53:]
    before = checked(rows[times < edges[0]], None)
    for start, stop in pairwise(edges):
        new = rows[(start <= times) & (times < stop)]
        if new["user_id"].isna().all():
            continue
        earlier = resolve_earlier(before, name, {})  # The earlier log is summed up only once.
        # The monthly checks know no earlier check, which is the harder case for a stopped feed.
        whole = checked(rows[times < stop], earlier)
        before = whole if frequency != "MS" else checked(rows[times < stop], None)
        is_cut = stop - times.max() > pd.Timedelta(days=1)
        for way, found in (("accumulated", whole), ("extract", checked(new, earlier))):
            alarms = [finding.name for finding in found.new_findings]
            key = ("last, cut short", way) if is_cut else (name, way)
            counts["periods", *key] += 1
            counts["alarms", *key] += bool(alarms)
            if alarms:
                print(f"{name} {start:%Y-%m-%d} {way}, {len(new):,} rows:", *alarms, flush=True)
        if is_cut or len(new) < BUSY:
            continue
        for fault, finding, damaged in faults(new, start, stop, random):
            if damaged["user_id"].notna().any():
                counts["planted", fault, name] += 1
                counts["found", fault, name] += bool(checked(damaged, earlier)._check(finding))


def table(counts, part, whole):
    """Return a table of "part/whole" for the two keys of the counts, with totals."""
    series = pd.Series(counts)
    parts, wholes = (series[key].unstack(fill_value=0) for key in (part, whole))
    if part == "found":
        parts["all"], wholes["all"] = parts.sum(axis=1), wholes.sum(axis=1)
    for each in (parts, wholes):
        each.loc["all"] = each.drop(index="last, cut short", errors="ignore").sum()
    return parts.astype(str) + "/" + wholes.astype(str)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--logs", nargs="+", choices=LOGS, default=list(LOGS))
    parser.add_argument("--weekly", action="store_true", help="check the last 52 weeks in a chain")
    arguments, counts = parser.parse_args(), Counter()
    for name in arguments.logs:
        rows = rows_of(Path(os.environ["SPLITLIGHT_DATA"]), name)
        measure(name, rows, "W-MON" if arguments.weekly else "MS", counts)
    print("\nAlarms on undamaged periods", table(counts, "alarms", "periods").to_string(), sep="\n")
    print("\nFaults found", table(counts, "found", "planted").to_string(), sep="\n")


if __name__ == "__main__":
    main()
