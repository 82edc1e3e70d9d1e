"""Which targets involve a user or an item that training never saw?"""

from dataclasses import dataclass

import numpy as np

from ....arrays import EARLIEST, Mask
from ....units import ratio
from ...metric import Limits, Metric, Question
from ..stage import StageShard, StageSurvey, Subset


@dataclass(frozen=True)
class Cold:
    """This summary counts the distinct cold users or items, and the targets that have one."""

    distinct: int
    targets: int


def of_cold_user(shard: StageShard) -> Mask:
    """Mark the targets whose user is not in train."""
    return ~shard.user_has(shard.is_train)


def of_cold_item(shard: StageShard, train: Subset) -> Mask:
    """Mark the targets whose item is not in train."""
    return np.equal(train.last[shard.targets.item], EARLIEST)


def cold_users(shard: StageShard) -> Cold:
    """Count the target users that are not in train, and their targets."""
    cold = of_cold_user(shard)
    return Cold(int(cold[shard.targets.starts].sum()), int(cold.sum()))


def cold_items(split: StageSurvey) -> Cold:
    """Count the target items that are not in train, and their targets."""
    counts = split.targets_by_item[~split.train.present]
    return Cold(int((counts > 0).sum()), int(counts.sum()))


_ITEM_ADVICE = (
    "A model that knows items by id cannot rank these. Drop them, or count them as misses, and "
    "say which."
)
_USER_ADVICE = (
    "A sequential model can score them from their input, but one with user embeddings cannot. For "
    "such a model drop them, unless that leaves too few targets."
)

COLD = Question[StageSurvey](
    "Cold start",
    (
        Metric(
            "cold_item_target_share",
            "Targets on cold items",
            "share",
            "Targets whose item is not in train.",
            lambda split: ratio(cold_items(split).targets, split.targets),
            Limits(0.03, 0.15),
            says="{} of targets are items that train never saw.",
            advice=_ITEM_ADVICE,
            detail="cold",
            needs=("train", "targets", "whole_ties"),
            rows="cold_item",
            cause="cold_items",
        ),
        Metric(
            "cold_item_share",
            "Cold share of items",
            "share",
            "Distinct target items that are not in train, of all distinct target items.",
            lambda split: ratio(cold_items(split).distinct, int(split.target.present.sum())),
            Limits(0.03, 0.15),
            says="{} of the distinct target items are not in train.",
            advice=_ITEM_ADVICE,
            detail="cold",
            needs=("train", "targets", "whole_ties"),
            rows="cold_item",
            cause="cold_items",
        ),
        Metric(
            "cold_items",
            "Cold items",
            "count",
            "Distinct target items that are not in train.",
            lambda split: cold_items(split).distinct,
            detail="cold",
            needs=("train", "targets", "whole_ties"),
            rows="cold_item",
        ),
        Metric(
            "cold_user_target_share",
            "Targets of cold users",
            "share",
            "Targets whose user is not in train.",
            lambda split: ratio(split.summary(cold_users).targets, split.targets),
            Limits(0.03, None),
            says="{} of targets belong to users that train never saw.",
            advice=_USER_ADVICE,
            detail="cold",
            needs=("train", "targets"),
            rows="cold_user",
            cause="cold_users",
        ),
        Metric(
            "cold_user_share",
            "Cold share of users",
            "share",
            "Target users that are not in train, of all target users.",
            lambda split: ratio(split.summary(cold_users).distinct, split.target_users),
            Limits(0.03, None),
            says="{} of the target users are not in train.",
            advice=_USER_ADVICE,
            detail="cold",
            needs=("train", "targets"),
            rows="cold_user",
            cause="cold_users",
        ),
        Metric(
            "cold_users",
            "Cold users",
            "count",
            "Target users that are not in train.",
            lambda split: split.summary(cold_users).distinct,
            detail="cold",
            needs=("train", "targets"),
            rows="cold_user",
        ),
    ),
)
