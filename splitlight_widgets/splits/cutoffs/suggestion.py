"""This module finds the cutoff of a global time split that meets the user's requirements."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from ...errors import DataError, require_choice, require_share, require_whole
from ...log.interactions import require_events
from ...reading.read import LogLike, as_log
from ...reading.times.date_arguments import Duration, to_seconds
from ...units import Unit, show
from ..split import Split
from ..splitters.global_time import global_time_split
from .quantiles import require_clock_to_cut
from .sweep import Sweep, SweptTarget, SweptValidation

_CANDIDATES = range(100, 1000)  # These are the quantiles to try, in thousandths.


def suggest_split(
    log: LogLike,
    *,
    min_test_users: int = 1,
    max_cold_item_share: float | None = None,
    max_cold_user_share: float | None = None,
    max_test_period: Duration | None = None,
    validation: SweptValidation = "time",
    target: SweptTarget = "last",
) -> Split:
    """Return the global time split with the latest cutoff that meets all the needs.

    The latest cutoff leaves the most training data. Quantiles from 0.1 to 0.999 are tried in steps
    of 0.001. If none will do, a ``DataError`` says which needs cannot be met, and how close the log
    comes.

    Args:
        min_test_users: The split's ``target_users`` must be at least this.
        max_cold_item_share: Its ``cold_item_target_share`` must be at most this.
        max_cold_user_share: Its ``cold_user_share`` must be at most this.
        max_test_period: The time from its first to its last target must be at most this. Give it in
            seconds or as text like ``"90D"``.

    >>> split = sl.suggest_split(sl.sample(), min_test_users=500)
    >>> len(split.test_target) >= 500
    True
    """
    require_whole("min_test_users", min_test_users, least=1)
    require_choice("validation", validation, ("time", "last", None))
    require_choice("target", target, ("last", "all"))
    needs = [_Need("min_test_users", "target_users", min_test_users, "count", sign=-1)]
    for keyword, column, limit in (
        ("max_cold_item_share", "cold_item_target_share", max_cold_item_share),
        ("max_cold_user_share", "cold_user_share", max_cold_user_share),
    ):
        if limit is not None:
            share = float(require_share(keyword, limit)) if limit else 0.0
            needs.append(_Need(keyword, column, share, "share"))
    if max_test_period is not None:
        needs.append(
            _Need(
                "max_test_period",
                "test_period",
                to_seconds(max_test_period, "max_test_period"),
                "duration",
            )
        )
    log = as_log(log)
    require_events(log)
    require_clock_to_cut(log)
    table = Sweep(log, _CANDIDATES, validation).table(target)
    if (fitting := _meeting(table, needs)).empty:
        raise DataError(_why_not(table, needs))
    quantile = float(fitting["quantile"].max())
    return global_time_split(log, quantile=quantile, validation=validation, target=target)


@dataclass(frozen=True)
class _Need:
    """A need is a limit on one column of the sweep's table, set by the argument ``keyword``."""

    keyword: str
    column: str
    limit: float
    unit: Unit
    sign: int = 1  # This is 1 for an upper limit and -1 for a lower limit.

    def missed(self, table: pd.DataFrame) -> str:
        """Describe this need, along with the best value that the table offers for it."""
        best = self.sign * (self.sign * table[self.column]).min()
        return f"{self.keyword}={show(self.limit, self.unit)} (at best {show(best, self.unit)})"


def _meeting(table: pd.DataFrame, needs: Iterable[_Need]) -> pd.DataFrame:
    """Return the rows of the table that meet all the needs."""
    for need in needs:
        table = table[need.sign * table[need.column] <= need.sign * need.limit]
    return table


def _why_not(table: pd.DataFrame, needs: Sequence[_Need]) -> str:
    """Explain why no cutoff meets all the needs, and which of them to loosen."""
    if impossible := [need for need in needs if _meeting(table, [need]).empty]:
        missed = " or ".join(need.missed(table) for need in impossible)
        return f"No cutoff meets {missed}. Ask for less."
    others_met = {need: _meeting(table, set(needs) - {need}) for need in needs}
    ways = [need.missed(rest) for need, rest in others_met.items() if not rest.empty]
    way_out = f"Given the others, loosen {' or '.join(ways)}." if ways else "Loosen at least two."
    return f"Each need can be met, but no cutoff meets all. {way_out}"
