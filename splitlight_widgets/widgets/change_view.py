"""This module builds what ``js/src/profiler/change.tsx`` shows of a comparison with the past."""

from dataclasses import asdict
from functools import partial

from ..audit.charts.change_charts import change_chart, change_table
from ..audit.profiling import Profile
from ..render.writing.blocks import TextTable
from .shared import payloads
from .shared.lazy import ChartMakers, TableMakers
from .shared.payloads import Payload

_ROWS_OF_STRETCH = {"New": "new_events", "Changed": "past_changed"}


def chart_makers(profile: Profile) -> ChartMakers:
    """Return the maker of the change's chart, if the two logs can be put on one timeline."""
    update = profile._update
    if update is None or update.boundary is None:
        return {}
    return {"change": partial(change_chart, update)}


def table_makers(profile: Profile) -> TableMakers:
    """Return the maker of the change's table, if there is an earlier log."""
    return {"change": partial(_table, profile)} if profile._update else {}


def _table(profile: Profile) -> TextTable:
    """Return the table of each measure in the new period and before it."""
    return change_table(profile.changes.reset_index().to_dict("records"))


def payload(name: str, profile: Profile) -> Payload | None:
    """Return the chart, the new findings and the table, or ``None`` without an earlier log."""
    if profile._update is None:
        return None
    drawn = {key: make() for key, make in chart_makers(profile).items()}
    shaded = drawn["change"].shaded if drawn else ()
    return {
        "log": name,
        "summary": profile._update.summary_line(),
        "stretches": [s._asdict() | {"rows": _ROWS_OF_STRETCH.get(s.label)} for s in shaded],
        "findings": [asdict(finding) for finding in profile.new_findings],
        "table": asdict(_table(profile)),
        **payloads.figures(drawn),
    }
