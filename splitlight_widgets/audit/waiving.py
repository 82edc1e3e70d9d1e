"""This module lets a user accept findings by name, which takes them out of the verdict."""

from collections.abc import Iterable, Mapping

from ..errors import DataError, suggestion
from .all_questions import ENTRIES
from .metric import Finding, Status, worst

Accept = Iterable[str] | str | None

_OF_AUDITS = {each.name: each.cause for each in ENTRIES}


class Judged:
    """A judged result parts its findings into those that count and those that are waived."""

    _accept: frozenset[str]

    @property
    def _raised(self) -> tuple[Finding, ...]:
        """These are all findings, whether they are waived or not, with warnings first."""
        raise NotImplementedError

    @property
    def findings(self) -> tuple[Finding, ...]:
        """These say what is wrong and has not been waived, with warnings first."""
        return tuple(finding for finding in self._raised if finding.name not in self._accept)

    @property
    def waived(self) -> tuple[Finding, ...]:
        """These are the findings that ``accept`` has waived. They do not count for the verdict."""
        return tuple(finding for finding in self._raised if finding.name in self._accept)

    @property
    def verdict(self) -> Status:
        """This is the worst status among the findings: "ok", "attention" or "warning"."""
        return worst(finding.status for finding in self.findings)


def resolve_accepted(accept: Accept, causes: Mapping[str, str] = _OF_AUDITS) -> frozenset[str]:
    """Return the names of the findings to waive. The name of a cause stands for all of its own.

    ``causes`` has the cause of each known finding. By default those are the findings of logs and
    of splits, so that one list serves both.
    """
    if not isinstance(accept, Iterable | None):
        raise DataError(
            f"accept= takes names of findings, such as ['basket_ties'], not {accept!r}."
        )
    waived: set[str] = set()
    for name in [accept] if isinstance(accept, str) else accept or ():
        named = {each for each, cause in causes.items() if name and name in (each, cause)}
        if not named:
            close = suggestion(name, list(causes))
            raise DataError(
                f"accept= names {name!r}, which is no finding here.{close} The command line "
                "prints each finding's name, and docs/metrics.md and docs/evaluating.md list them."
            )
        waived |= named
    return frozenset(waived)


def waived_lines(waived: Iterable[Finding]) -> list[str]:
    """Return a line for each waived finding, as results print it."""
    return [f"Waived: {each.name} ({each.status}). {each.message}" for each in waived]
