"""This module finds the rows behind a finding, or behind a line of the ledger."""

from dataclasses import dataclass

import pandas as pd

from ..audit.profiling import Profile
from ..audit.split_audit import SplitAudit
from ..log.ledger import Applied, DroppedRows, by_step
from ..log.listing import Listing
from .shared.payloads import Payload
from .split_tables import PAGE_ROWS, page_table

Dropped = list[tuple[Applied, Listing | pd.DataFrame]]


@dataclass(frozen=True)
class Offenders:
    """This gives the rows of an audit that are behind the name ``wanted``.

    The name is that of a metric, a check, or a reason for dropping rows. If the audit does not know
    it, the first name on offer is used instead.
    """

    audit: SplitAudit | Profile
    wanted: str = ""

    def names(self) -> dict[str, str]:
        """Return the labels of the metrics, checks and drop reasons to ask for, by name."""
        return {name: entry.label for name, entry in self.audit._entries.items()} | self._reasons()

    def rows(self) -> pd.DataFrame:
        """Return all the rows behind the chosen name."""
        name = self._name()
        if name not in self._reasons():
            return self.audit.rows(name)
        return by_step([(step, _whole(rows)) for step, rows in self._dropped(name)])

    def payload(self, page: int) -> Payload:
        """Return one page of the rows, counted from 1, and the names that the view offers."""
        labels, name = self.names(), self._name()
        dropped = self._dropped(name)
        count = sum(len(rows) for _, rows in dropped) or len(self.audit._listing(name))
        pages = max(1, -(-count // PAGE_ROWS))
        start = (min(page, pages) - 1) * PAGE_ROWS
        shown = (
            _page(dropped, start)
            if dropped
            else self.audit._listing(name).page(start, start + PAGE_ROWS)
        )
        return {
            "options": [[each, labels[each]] for each in dict.fromkeys([*self._offered(), name])],
            "finding": name,
            "message": next((f.message for f in self.audit.findings if f.name == name), ""),
            "count": count,
            "page": min(page, pages),
            "pages": pages,
            "table": page_table(shown),
        }

    @property
    def _steps(self) -> tuple[Applied, ...]:
        audit = self.audit
        return audit.log._steps if isinstance(audit, Profile) else audit.split._assignment.steps

    def _dropped(self, reason: str) -> Dropped:
        """Return each step that dropped rows for a reason or a finding, with those rows."""
        behind = self.audit._dropped_behind(reason) if isinstance(self.audit, Profile) else None
        if behind is not None:
            return [(self._steps[0], behind)]
        return [
            (
                step,
                rows.listing(reason)
                if isinstance(rows, DroppedRows)
                else rows[rows.reason == reason],
            )
            for step in self._steps
            if step.dropped.get(reason) and (rows := step.rows) is not None
        ]

    def _reasons(self) -> dict[str, str]:
        """Return a label for each drop reason of the steps that kept their dropped rows."""
        steps = (step for step in self._steps if step.rows is not None)
        return {reason: f"Dropped: {reason}" for step in steps for reason in step.dropped}

    def _offered(self) -> list[str]:
        """Return the menu's names: the findings, the drop reasons, and all events or targets."""
        every = "interactions" if isinstance(self.audit, Profile) else "targets"
        return [*(finding.name for finding in self.audit.findings), *self._reasons(), every]

    def _name(self) -> str:
        return self.wanted if self.wanted in self.names() else self._offered()[0]


def _whole(rows: Listing | pd.DataFrame) -> pd.DataFrame:
    return rows.to_pandas() if isinstance(rows, Listing) else rows


def _page(dropped: Dropped, start: int) -> pd.DataFrame:
    """Return the page that begins at row ``start``, counting through all steps' dropped rows."""
    parts = []
    for step, rows in dropped:
        ends = max(start, 0), max(start + PAGE_ROWS, 0)
        part = rows.page(*ends) if isinstance(rows, Listing) else rows.iloc[slice(*ends)]
        parts.append((step, part))
        start -= len(rows)
    return by_step(parts)
