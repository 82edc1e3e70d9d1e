"""Does training see the targets, or their future?"""

import math

import numpy as np

from ....arrays import Ints, Mask
from ....units import DAY, ratio
from ...log.questions.repeats import DROP_DUPLICATES_OF_ANY_TYPE
from ...metric import Limits, Metric, Question
from ..stage import Extent, StageShard, StageSurvey, count_marked


def shared(shard: StageShard) -> Mask:
    """Mark the targets whose user, item and time are also in train."""
    return shard.twin_in("train")


def leaked(shard: StageShard, last_in_train: Ints) -> Mask:
    """Mark the targets that lie at or before the last train event of the same item."""
    found: Mask = shard.targets.time <= last_in_train[shard.targets.item]
    return found & shard.events.timed


def reach(shard: StageShard, last_in_train: Ints) -> Ints:
    """Return the ticks from each target to its item's last train event, or 0 if that is earlier."""
    targets = shard.targets
    ticks: Ints = np.maximum(last_in_train[targets.item], targets.time) - targets.time
    return ticks


def _leaked_share(split: StageSurvey) -> float:
    """Return the share of the targets whose future train holds: leaked targets / all targets."""
    return ratio(split.shards.map(leaked, split.train.last).reduce(count_marked), split.targets)


def overlap_share(subset: Extent, other: Extent) -> float:
    """Return the share of the subset's time range that lies in the other's.

    It is the length of the overlap / the length of the subset's range. A range of one instant
    counts as 1 if it lies inside the other, and as 0 if not.
    """
    if subset.ends is None or other.ends is None:
        return math.nan
    (start, end), (other_start, other_end) = subset.ends, other.ends
    if start == end:
        return float(other_start <= start <= other_end)
    return max(0, min(end, other_end) - max(start, other_start)) / (end - start)


def _gap(split: StageSurvey) -> float:
    """Return the seconds between train and the targets: max(0, first target − last train event)."""
    if split.train.ends is None or split.target.ends is None:
        return math.nan
    return max(0, split.target.ends[0] - split.train.ends[1]) / split.ticks_per_second


_USE_A_CUTOFF = (
    "The model knows what will become popular. Split by global time (sl.global_time_split), so "
    "that all of training precedes every target."
)

LEAKAGE = Question[StageSurvey](
    "Leakage",
    (
        Metric(
            "shared_interactions",
            "Targets also in train",
            "count",
            "Targets whose very event is also in train.",
            lambda split: split.count(shared),
            Limits(None, 0),
            says="Train holds the very same event as {} of the targets.",
            advice="The model is scored on rows it trained on. Drop duplicates and split again.",
            with_types=DROP_DUPLICATES_OF_ANY_TYPE,
            detail="leakage",
            needs=("train", "targets", "whole_ties"),
            rows="shared",
        ),
        Metric(
            "leaked_target_share",
            "Leaked targets",
            "share",
            "Targets at or before the last train event of the same item.",
            lambda split: split.fact(_leaked_share),
            Limits(0, 0.01),
            says="For {} of targets, train holds events of the same item from the target's own "
            "time or later.",
            advice=_USE_A_CUTOFF,
            detail="leakage",
            needs=("clock", "train", "targets", "whole_ties"),
            rows="leaked",
            cause="leakage",
        ),
        Metric(
            "overlap_share_of_target",
            "Target period inside train",
            "share",
            "The share of the targets' time range that lies inside train's.",
            lambda split: overlap_share(split.target, split.train),
            Limits(0, 0.01),
            says="{} of the targets' period lies inside the training period.",
            advice=_USE_A_CUTOFF,
            detail="timeline",
            needs=("clock", "train", "targets"),
            rows="in_train_period",
            cause="leakage",
        ),
        Metric(
            "overlap_share_of_train",
            "Train period among targets",
            "share",
            "The share of train's time range that lies inside the targets'.",
            lambda split: overlap_share(split.train, split.target),
            Limits(0, 0.01),
            says="{} of the training period lies inside the targets' period.",
            advice=_USE_A_CUTOFF,
            detail="timeline",
            needs=("clock", "train", "targets"),
            rows="train_among_targets",
            cause="leakage",
        ),
        Metric(
            "train_test_gap",
            "Gap after train",
            "duration",
            "From the last train event to the first target, or 0 if that comes earlier.",
            _gap,
            Limits(7 * DAY, None),
            says="Train ends {} before the first target.",
            advice=(
                "The model is stale when it is tested. Tune on validation, then train again up to "
                "the cutoff (refit=True, or a split with validation=None)."
            ),
            detail="timeline",
            needs=("clock", "train", "targets"),
            rows="targets",
            cause="stale_train",
        ),
    ),
)
