"""How many events share a timestamp with their neighbour?"""

from dataclasses import dataclass

import numpy as np

from ....arrays import runs
from ....log.clocks import Clock, floored
from ....log.events import Events
from ....shards.tally import Tally
from ....units import ratio
from ...metric import Limits, Metric, Question
from ...survey import LogSurvey
from .size import event_count, user_count
from .time import DistinctPerUser


@dataclass(frozen=True)
class Ties:
    """This summary describes the ties: events with the same timestamp as the user's event before.

    ``last_events`` counts the users whose last event is tied, and ``untouched_users`` those without
    any tie. ``block_sizes`` tallies the sizes of the blocks of equal timestamps, and ``timestamps``
    the distinct timestamps of each user.
    """

    count: int
    last_events: int
    untouched_users: int
    block_sizes: Tally
    timestamps: DistinctPerUser


def ties(shard: Events) -> Ties:
    """Summarise the ties of one shard."""
    per_user = shard.count(shard.tied)
    blocks = np.bincount(runs(~shard.tied)[1])
    return Ties(
        count=int(per_user.sum()),
        last_events=int(shard.tied[shard.lasts].sum()),
        untouched_users=int((per_user == 0).sum()),
        block_sizes=Tally(np.arange(len(blocks)), blocks).where(blocks > 0),
        timestamps=DistinctPerUser.of(shard, shard.lengths - per_user),
    )


def _ties_on(shard: Events, clock: Clock) -> int:
    return int(np.count_nonzero(floored(shard, clock).tied))


def collision_rate_on(log: LogSurvey, clock: Clock) -> float:
    """Return the collision rate, ties / events, with times floored to the given clock."""
    return ratio(log.run(_ties_on, clock), event_count(log))


TIES = Question[LogSurvey](
    "Ties",
    (
        Metric(
            "collision_rate",
            "Collision rate",
            "share",
            "Events with the same timestamp as the user's event before, of all events.",
            lambda log: log.fact(collision_rate_on, "recorded"),
            Limits(0.02, 0.2),
            says="{} of events share their timestamp with the user's event before.",
            advice=(
                "Tied events stand in the file's order, and users may have acted in another. "
                "State how ties are ordered, and check that results survive shuffling them."
            ),
            detail="block_sizes",
            rows="tied",
            cause="ties",
        ),
        Metric(
            "tied_last_share",
            "Tied last events",
            "share",
            "Users whose last event ties with the one before it.",
            lambda log: ratio(log.summary(ties).last_events, user_count(log)),
            Limits(0.05, 0.25),
            says="For {} of users, the last event ties with the one before.",
            advice=(
                "The order of the rows then chooses their leave-one-out target. Report scores on "
                "untied targets too (evaluate(...).by('tied'))."
            ),
            detail="block_sizes",
            rows="tied_last",
            cause="ties",
        ),
        Metric(
            "zero_gap_share",
            "Zero gaps",
            "share",
            "Gaps of zero, of all gaps between neighbouring events of a user.",
            lambda log: ratio(log.summary(ties).count, event_count(log) - user_count(log)),
            detail="gaps",
        ),
        Metric(
            "unique_timestamp_ratio",
            "Distinct timestamps per event",
            "number",
            "A user's distinct timestamps divided by their events, averaged over users.",
            lambda log: log.summary(ties).timestamps.per_event.mean(),
            detail="block_sizes",
        ),
        Metric(
            "users_without_collisions",
            "Users without a tie",
            "count",
            "Users whose timestamps all differ.",
            lambda log: log.summary(ties).untouched_users,
            detail="block_sizes",
        ),
    ),
).needing("clock")
