"""This chart and this table show how a log differs from an earlier one."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from ...documents import restored
from ...log.ticks import to_datetimes
from ...render.figure import Axis, Figure, Shaded
from ...render.legends import STATUS_SIGNS
from ...render.writing.blocks import TextTable
from ...units import DAY, show
from ..change import measures
from ..change.record import Record
from ..change.update import Update

_FEWEST_DAYS, _PERIODS_SHOWN, _MOST_STEPS = 56, 4, 220
_MILLISECONDS = 1000 * DAY


def change_chart(log: Update) -> Figure:
    """Draw the events per day of both logs, with the new, missing and changed days shaded."""
    assert log.whole is not None
    past, stretches = log.past, _stretches(log)
    records = {"This log": log.whole} | ({"Earlier": past} if past else {})
    stop = max(each.days.index[-1] + 1 for each in records.values())
    start = stop - max(_FEWEST_DAYS, _PERIODS_SHOWN * len(log.new_days))
    start = min([start, *(days.start - 1 for days in stretches.values())])
    start = max(start, min(each.days.index[0] for each in records.values()))
    step = 1 if stop - start <= _MOST_STEPS else 7 * -(-(stop - start) // (7 * _MOST_STEPS))
    tables = [_steps(name, record, start, step) for name, record in records.items()]
    volume = log.judgements.get(measures.VOLUME)
    if volume and log.period:
        end = max(log.period.stop, log.early_end.expected + 1 if log.early_end else 0)
        level = pd.DataFrame({"start": [log.period.start], "stop": [end], "events": volume.before})
        tables.append(_dated("Level before", level))
    shaded = [
        Shaded(days.start * _MILLISECONDS, days.stop * _MILLISECONDS, label)
        for label, days in stretches.items()
    ]
    return Figure(
        "steps",
        pd.concat(tables, ignore_index=True),
        f"Change since {log.earlier.name}",
        Axis("period", "", "time"),
        Axis("events", "Events per day", "count"),
        "log",
        subtitle="By UTC day." if step == 1 else f"Means over {step} days.",
        height=170,
        shaded=shaded,
    )


def change_table(rows: Iterable[Mapping[Any, Any]]) -> TextTable:
    """Lay out the rows of ``Profile.changes``, with a sign on each that is unusual."""

    def cells(row: Mapping[str, Any]) -> list[str]:
        digits = 4 if row["unit"] == "share" else 1
        new, before, low, high = (
            show(round(restored(row[column]), digits), row["unit"])
            for column in ("new", "before", "low", "high")
        )
        sign = f"{STATUS_SIGNS['warning']} " if row["unusual"] else ""
        return [row["measure"], f"{sign}{new}", before, f"{low} to {high}"]

    caption = "The new period, the one before it, and what this log's own variation allows."
    return TextTable(
        ["Measure", "New", "Before", "Normal"], list(map(cells, rows)), caption=caption
    )


def _stretches(log: Update) -> dict[str, range]:
    """Return the runs of days to shade, by their labels."""
    stretches = {"New": log.new_days}
    if len(changed := log.changed_days.index):
        stretches = {"Changed": range(changed[0], changed[-1] + 1)} | stretches
    if log.early_end:
        stretches["Missing"] = range(log.early_end.last + 1, log.early_end.expected + 1)
    return {label: days for label, days in stretches.items() if days}


def _steps(name: str, record: Record, start: int, step: int) -> pd.DataFrame:
    """Return a record's mean rows per day in steps of some days, from the day ``start`` on."""
    days = record.days.loc[start:]
    table = pd.DataFrame({"day": days.index, "rows": days["events"] + days["duplicates"]})
    groups = table.groupby((table["day"] - start) // step)
    means = {"start": groups["day"].min(), "stop": groups["day"].max() + 1}
    return _dated(name, pd.DataFrame(means | {"events": groups["rows"].mean().round(1)}))


def _dated(name: str, steps: pd.DataFrame) -> pd.DataFrame:
    """Turn steps between day numbers into the rows of a series of the chart."""
    period, until = (to_datetimes(steps[end].to_numpy() * DAY, 1) for end in ("start", "stop"))
    events = steps["events"].round(1).to_numpy()
    return pd.DataFrame({"log": name, "period": period, "until": until, "events": events})
