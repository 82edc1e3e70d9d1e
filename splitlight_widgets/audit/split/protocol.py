"""Which protocol do a split's rows appear to follow?"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...splits.assignment import SplitShard, Stage
from ...units import counted, instant, ratio, show
from .questions.cold import cold_users
from .stage import StageShard, StageSurvey, count_marked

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


def before_own_train(shard: StageShard) -> int:
    """Count the targets that are earlier than their own user's last train event."""
    last_in_train = shard.time_at(shard.last_rows(shard.is_train))
    return int(np.count_nonzero(shard.targets.time < last_in_train))


def _late(shard: SplitShard, stage: Stage, begins: int, ends: int) -> tuple[int, int]:
    """Count the train events after the tick ``begins``, and the targets from ``ends`` on."""
    time = shard.events.time
    train, targets = shard.rows("train") & (time > begins), time[shard.rows(f"{stage}_target")]
    return count_marked(train), count_marked(targets >= ends)


def protocol(split: StageSurvey) -> Protocol:
    """Infer the split's protocol from the times and users of train and of the targets."""
    # On Spark, what needs no other summary is asked for first, so that it joins the first pass.
    misplaced = split.summary(before_own_train)
    train, targets = split.train, split.target
    if train.ends is None or targets.ends is None:
        return Protocol("unknown", ("Train or the targets have no rows.",))
    begins, ends = targets.ends[0], train.ends[1]
    train_after, late_targets = split.assignment.shards.reduce(_late, split.stage, begins, ends)
    late_train = train_after / train.events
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
