"""This module checks the names of the findings that a user accepts."""

from collections.abc import Iterable

from ..errors import DataError, suggestion
from .all_questions import ENTRIES

Accept = Iterable[str] | str | None


def resolve_accepted(accept: Accept) -> frozenset[str]:
    """Return the names of the findings to waive. The name of a cause stands for all of its own.

    The findings of logs and of splits are all known here, so that one list serves both.
    """
    if not isinstance(accept, Iterable | None):
        raise DataError(
            f"accept= takes names of findings, such as ['basket_ties'], not {accept!r}."
        )
    waived: set[str] = set()
    for name in [accept] if isinstance(accept, str) else accept or ():
        named = {each.name for each in ENTRIES if name and name in (each.name, each.cause)}
        if not named:
            close = suggestion(name, [each.name for each in ENTRIES])
            raise DataError(
                f"accept= names {name!r}, which is no finding.{close} The audit prints each "
                "finding's name, and docs/metrics.md lists them all."
            )
        waived |= named
    return frozenset(waived)
