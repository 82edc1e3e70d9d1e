"""How often does a user return to an item?"""

from dataclasses import dataclass

import numpy as np

from ....arrays import RADIX_BITS, Ints, Mask, changes, pack, radix_order, whole_groups
from ....log.events import Events
from ....shards.tally import Tally
from ....units import counted, ratio, show
from ...metric import Check, Limits, Metric, Question, Status
from ...survey import LogSurvey
from .size import event_count

_MANY_DUPLICATES = 0.01
_ROWS_IN_CACHE = 1 << 16
# The metrics count events of any type, but preprocess keeps those that differ in their type.
DROP_REPEATS_OF_ANY_TYPE = (
    "Drop them (preprocess(drop_consecutive=True)), and also those that differ only in {}, such "
    "as a purchase after a view, if that is not the task (event_column=False)."
)
DROP_DUPLICATES_OF_ANY_TYPE = (
    "Drop the copies (preprocess(drop_duplicates=True)), and also those that differ only in {} "
    "(event_column=False), or keep one type (event_types=)."
)


@dataclass(frozen=True)
class Repeats:
    """This summary counts the repeats of one kind, and tallies their share of each history."""

    events: int
    user_shares: Tally

    @property
    def users(self) -> int:
        """Return the number of users with at least one repeat."""
        return self.user_shares.total - self.user_shares.count(0)


def _summarise(shard: Events, per_user: Ints) -> Repeats:
    return Repeats(int(per_user.sum()), Tally.of(per_user / shard.lengths))


def _repeats_within(groups: Ints, shard: Events) -> Mask:
    """Mark, in each group, as many rows as it has events that repeat one of its items.

    ``groups`` must ascend. The marks are only good for counting, since they need not fall on the
    repeats themselves.
    """
    if shard.item_codes > 1 << RADIX_BITS:
        return ~changes(np.sort(pack(groups, shard.item)))
    marks = np.zeros(len(shard), dtype=bool)
    for rows in whole_groups(groups, _ROWS_IN_CACHE):
        # Sorted by item alone, a group's events with one item are still next to each other.
        order = radix_order(shard.item[rows])
        again = ~(changes(groups[rows].take(order)) | changes(shard.item[rows].take(order)))
        marks[rows][order.compress(again)] = True
    return marks


def repeats_per_user(shard: Events) -> Ints:
    """Count, for each user, the events whose item came earlier in the history."""
    return shard.count(_repeats_within(shard.user, shard))


def repeated(shard: Events) -> Repeats:
    """Summarise the events whose item came earlier in the same history."""
    return _summarise(shard, repeats_per_user(shard))


def consecutive(shard: Events) -> Repeats:
    """Summarise the events that have the same item as the user's event before."""
    return _summarise(shard, shard.count(shard.consecutive_repeat))


def _duplicates(shard: Events) -> int:
    """Count the rows that have the user, item and time of an earlier row."""
    if not shard.tied.any():
        return 0
    return int(np.count_nonzero(_repeats_within(shard.blocks, shard)))


def duplicate_count(log: LogSurvey) -> int:
    """Count the log's rows that have the user, item and time of an earlier row."""
    return log.summary(_duplicates)


def _check_duplicates(log: LogSurvey) -> tuple[Status, str] | None:
    """Report duplicate rows, as a warning if they are over 1% of the events."""
    copies = duplicate_count(log)
    if not copies:
        return None
    share = copies / event_count(log)
    return (
        "warning" if share > _MANY_DUPLICATES else "attention",
        f"The user, item and time of an earlier row recur in {counted(copies, 'row')} "
        f"({show(share, 'share')}).",
    )


REPEATS = Question[LogSurvey](
    "Repeats",
    (
        Metric(
            "consecutive_repeat_rate",
            "Consecutive repeats",
            "share",
            "Events with the same item as the user's event before, of all events.",
            lambda log: ratio(log.summary(consecutive).events, event_count(log)),
            Limits(0.01, 0.1),
            says="{} of events repeat the item just before them.",
            advice=(
                "A model can predict these by copying. Drop them "
                "(preprocess(drop_consecutive=True)), or score them apart."
            ),
            with_types=DROP_REPEATS_OF_ANY_TYPE,
            detail="repeats",
            needs=("tie_order",),
            rows="consecutive_repeat",
            cause="repeats",
        ),
        Metric(
            "repeat_rate",
            "Repeats",
            "share",
            "Events whose item came earlier in the same history, of all events.",
            lambda log: ratio(log.summary(repeated).events, event_count(log)),
            Limits(0.01, 0.3),
            says="{} of events return to an item that the user already had.",
            advice=(
                "Masking seen items would make these certain misses. Leave them unmasked, and "
                "compare with a baseline that recommends the user's own history."
            ),
            detail="repeats",
            rows="repeat",
            cause="repeats",
        ),
    ),
    (
        Check(
            "duplicate_rows",
            "Duplicate rows",
            "The same user, item and time occur more than once.",
            _check_duplicates,
            "A split can put one copy in the input and another in the target. Unless they stand "
            "for quantities, drop them (preprocess(drop_duplicates=True)).",
            with_types=DROP_DUPLICATES_OF_ANY_TYPE,
            detail="repeats",
            needs=("clock",),
            rows="duplicate",
            cause="duplicates",
        ),
    ),
)
