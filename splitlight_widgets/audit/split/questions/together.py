"""Do the targets keep baskets and sessions whole, and are they of one type?"""

import numpy as np

from ....arrays import Mask
from ....log.event_types import TypeCounts
from ....units import listed, ratio, show
from ...metric import Check, Limits, Metric, Need, Question, Status
from ..stage import StageShard, StageSurvey
from .targets import in_input

_MOST_NAMED = 4


def of_split_group(shard: StageShard, column: str | None) -> Mask:
    """Mark the targets that have an event of their basket or session in train or the input."""
    if column is None:
        return np.zeros(len(shard.target_rows), dtype=bool)
    groups = shard.events.groups(column)
    return in_input(shard, groups) | shard.match(groups, shard.is_train)


def _split_share(role: Need, limits: Limits, consequence: str) -> Metric[StageSurvey]:
    """Declare the metric for sessions or baskets that the split cuts through.

    Its value is the targets whose session or basket also has an event in train or the input,
    divided by all targets.
    """
    return Metric(
        f"split_{role}_share",
        f"Targets of a split {role}",
        "share",
        f"Targets whose {role} also has an event in train or the input.",
        lambda split: ratio(split.count(of_split_group, split.log._roles[role]), split.targets),
        limits,
        says=f"For {{}} of targets, the model sees other events of the same {role}.",
        advice=(
            f"{consequence} If that is not the task, hold out whole {role}s (hold_out={role!r})."
        ),
        detail="integrity",
        needs=(role, "train", "input", "targets", "whole_ties"),
        rows=f"split_{role}",
        cause="split_baskets" if role == "basket" else "",
    )


def _check_types(split: StageSurvey) -> tuple[Status, str] | None:
    """Report targets of several event types, unless ``target_events=`` chose them."""
    column = split.log._roles["event"]
    counts = split.run(lambda shard: TypeCounts.of(shard.targets, column)).counts
    if len(counts) < 2 or split.assignment.splitter.arguments.get("target_events"):
        return None
    shares = [f"{show(n / split.targets, 'share')} {kind[:40]}" for kind, n in counts.items()]
    if len(shares) > _MOST_NAMED:
        shares[_MOST_NAMED - 1 :] = [f"{len(shares) - _MOST_NAMED + 1:,} other types"]
    return "attention", f"The targets mix types of event: {listed(shares)}."


TOGETHER = Question[StageSurvey](
    "Types, sessions and baskets",
    (
        _split_share(
            "basket", Limits(0.01, 0.2), "It completes a basket rather than predicts the next."
        ),
        _split_share(
            "session", Limits(0.05, None), "It continues a session rather than predicts the next."
        ),
    ),
    (
        Check(
            "mixed_target_types",
            "Mixed target types",
            "The targets are of several event types, and none was chosen as the type to predict.",
            lambda split: split.fact(_check_types),
            "A score then averages different tasks. Choose the types to predict (target_events=); "
            "all still serve as input.",
            detail="integrity",
            needs=("event", "targets", "whole_ties"),
            rows="targets",
        ),
    ),
)
