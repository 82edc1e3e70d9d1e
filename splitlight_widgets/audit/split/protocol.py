"""Which protocol do a split's rows appear to follow?"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...splits.assignment import SplitShard
from ...units import counted, instant, ratio, show
from .questions.cold import cold_users
from .stage import StageShard, StageSurvey

ProtocolName = Literal[
    "global_time", "leave_one_out", "per_user_time", "user_holdout", "random", "unknown"
]
PROTOCOL_LABELS: dict[ProtocolName, str] = {
    "global_time": "a global time split",
    "leave_one_out": "leave-one-out",
    "per_user_time": "a time split within each history",
    "user_holdout": "a split by user",
    "random": "a random split",
    "unknown": "no recognisable protocol",
}
_STRAYS = 0.01  # A few misplaced rows are a fault in a protocol, not another protocol.


@dataclass(frozen=True)
class Protocol:
    """A protocol is the way of splitting that the rows suggest, whatever the recipe says.

    ``evidence`` holds the sentences that support it.
    """

    name: ProtocolName
    evidence: tuple[str, ...]

    def __str__(self) -> str:
        return f"The rows look like {PROTOCOL_LABELS[self.name]}. {' '.join(self.evidence)}"


def _after(shard: SplitShard, subset: str, time: int) -> int:
    """Count the subset's events that are later than a tick."""
    return int(np.count_nonzero(shard.rows(subset) & (shard.events.time > time)))


def before_own_train(shard: StageShard) -> int:
    """Count the targets that are earlier than their own user's last train event."""
    last_in_train = shard.time_at(shard.last_rows(shard.is_train))
    return int(np.count_nonzero(shard.targets.time < last_in_train))


def _targets_against_train(shard: StageShard, ends: int) -> tuple[int, int]:
    """Count the targets from the tick ``ends`` on, and those before their user's train ends."""
    return _after(shard, f"{shard.stage}_target", ends - 1), before_own_train(shard)


def protocol(split: StageSurvey) -> Protocol:
    """Infer the split's protocol from the times and users of train and of the targets."""
    train, targets = split.train, split.target
    if train.ends is None or targets.ends is None:
        return Protocol("unknown", ("Train or the targets have no rows.",))
    begins, ends = targets.ends[0], train.ends[1]
    late_train = split.assignment.shards.reduce(_after, "train", begins) / train.events
    late_targets, misplaced = split.run(_targets_against_train, ends)
    early_targets, out_of_order = 1 - late_targets / split.targets, misplaced / split.targets
    strangers = ratio(split.summary(cold_users).distinct, split.target_users)
    one_each = split.targets == split.target_users

    first, last = (instant(tick // split.ticks_per_second) for tick in (begins, ends))
    clock = (
        f"Train ends at {last} and the targets begin at {first}: "
        f"{show(late_train, 'share')} of train lies after the first target."
    )
    order = f"{show(out_of_order, 'share')} of targets precede a train event of their own user."
    amount = (
        "Every target user has exactly one target."
        if one_each
        else f"{counted(split.target_users, 'user')} have {counted(split.targets, 'target')}."
    )
    if not split.log.timed:
        clock = "There is no clock to tell whether train ends before the targets begin."
    elif min(late_train, early_targets) <= _STRAYS:
        return Protocol("global_time", (clock, amount))
    if strangers >= 1 - _STRAYS:
        unseen = f"{show(strangers, 'share')} of the target users are not in train."
        return Protocol("user_holdout", (unseen, clock, amount))
    if not split.log.timed and split.assignment.from_parts:
        # Without a clock, the order of events across the parts is only assumed.
        return Protocol("leave_one_out" if one_each else "unknown", (amount, clock))
    if out_of_order <= _STRAYS:
        return Protocol("leave_one_out" if one_each else "per_user_time", (order, amount, clock))
    return Protocol("random" if out_of_order > 0.25 else "unknown", (order, clock, amount))
