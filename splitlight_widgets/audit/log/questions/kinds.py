"""Which types of event are there, and which events belong together?"""

import numpy as np

from ....arrays import changes, pack, runs
from ....log.event_types import TypeCounts
from ....log.events import Events
from ....shards.tally import Tally
from ....units import ratio, show
from ...metric import Check, Metric, Need, Question, Status
from ...survey import LogSurvey
from .size import event_count
from .ties import ties

_WIDESPREAD, _MOST = 0.02, 0.2


def type_counts(log: LogSurvey) -> dict[str, int]:
    """Return the number of events of each type."""
    return log.run(TypeCounts.of, log.log._roles["event"]).counts


def _sizes(shard: Events, column: str) -> Tally:
    """Tally the sizes of the groups that a column forms within users, skipping missing values."""
    keys = shard.groups(column)[shard.column(column).notna().to_numpy()]
    return Tally.of(runs(changes(np.sort(keys)))[1])


def sizes(log: LogSurvey, role: str) -> Tally:
    """Tally the number of events in each session or basket, as ``role`` says."""
    return log.run(_sizes, log.log._roles[role])


def _basket_ties(shard: Events, column: str) -> int:
    """Count the ties that would vanish if each basket were one event."""
    by_basket = np.sort(pack(shard.blocks, shard.groups(column)))
    return int(np.count_nonzero(~changes(by_basket)))


def basket_ties(log: LogSurvey) -> int:
    """Count the log's ties that lie inside a basket. A log without baskets has none."""
    return log.run(_basket_ties, log.log._roles["basket"]) if "basket" in log.log._roles else 0


def _check_baskets(log: LogSurvey) -> tuple[Status, str] | None:
    """Report baskets that are read as sequences, if that concerns over 2% of the events."""
    baskets = log.fact(sizes, "basket")
    if not log.log.timed:
        share = ratio(int((baskets.values - 1) @ baskets.counts), event_count(log))
        seen = f"{show(share, 'share')} of events follow another of their own basket"
    else:
        share, of_ties = ratio(log.fact(basket_ties), event_count(log)), _basket_tie_share(log)
        seen = f"{show(of_ties, 'share')} of the ties lie inside one basket"
    if not share > _WIDESPREAD:
        return None
    return "warning" if share > _MOST else "attention", f"{seen}."


def _basket_tie_share(log: LogSurvey) -> float:
    """Return the share of the ties that baskets explain: ties inside a basket / all ties."""
    return ratio(log.fact(basket_ties), log.summary(ties).count)


def _group_metrics(role: Need) -> tuple[Metric[LogSurvey], ...]:
    """Declare the metrics for the number and the mean size of sessions or of baskets."""
    return (
        Metric(
            f"{role}s",
            f"{role.capitalize()}s",
            "count",
            f"Distinct pairs of a user and a {role}.",
            lambda log: log.fact(sizes, role).total,
            detail="kinds",
            needs=(role,),
        ),
        Metric(
            f"{role}_size_mean",
            f"Mean {role} size",
            "number",
            f"Mean events per {role}.",
            lambda log: log.fact(sizes, role).mean(),
            detail="kinds",
            needs=(role,),
        ),
    )


KINDS = Question[LogSurvey](
    "Types, sessions and baskets",
    (
        Metric(
            "event_types",
            "Event types",
            "count",
            "Distinct types of event.",
            lambda log: len(log.fact(type_counts)),
            detail="kinds",
            needs=("event",),
        ),
        *_group_metrics("session"),
        *_group_metrics("basket"),
        Metric(
            "basket_tie_share",
            "Ties inside a basket",
            "share",
            "Ties that would vanish if each basket were one event, of all ties.",
            _basket_tie_share,
            detail="kinds",
            needs=("basket", "clock"),
        ),
    ),
    (
        Check(
            "basket_ties",
            "Baskets as sequences",
            "Over 2% of events tie with, or in an untimed log follow, another of their basket.",
            _check_baskets,
            "Items bought together have no order, so there is no next item among them. Predict "
            "the next basket, by holding out whole baskets (hold_out='basket').",
            detail="kinds",
            needs=("basket",),
            rows="in_tie",
            cause="split_baskets",
        ),
    ),
)
