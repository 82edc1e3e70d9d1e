"""Does an id stand for the same user or item in every part of a split?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...arrays import Ints, Mask
from ...shards.tally import Tally
from ...splits.assignment import SplitShard, Stage
from ...units import show
from ..metric import Status
from .protocol import before_own_train
from .questions.cold import cold_users
from .stage import StageSurvey

_LEAST_IDS = 10
_NEARLY_ALL = 0.9
_MANY = 0.25


@dataclass(frozen=True)
class _Users:
    """This summary holds the codes of the users in each part."""

    train: Tally
    input: Tally
    target: Tally


def _users(shard: SplitShard, stage: Stage) -> _Users:
    events, parts = shard.events, map(shard.rows, ("train", f"{stage}_input", f"{stage}_target"))
    return _Users(*(Tally.of(events.user[events.starts][events.has(part)]) for part in parts))


def _strangers(codes: Ints, known: Ints) -> float:
    """Return the share of the codes that are not known, or 0 if there are too few to judge."""
    return float(np.isin(codes, known, invert=True).mean()) if len(codes) >= _LEAST_IDS else 0.0


def _written_differently(ids: pd.Index, ours: Ints, theirs: Ints) -> bool:
    """Tell whether one side's ids are all digits and none of the other's are.

    Only the first thousand ids of each side are examined.
    """
    digits: list[Mask] = [ids[c[:1000]].astype(str).str.isdigit() for c in (ours, theirs)]
    return any(a.all() and not b.any() for a, b in (digits, digits[::-1]))


def _counted_from_the_start(ids: pd.Index, targets: Ints, train: Ints) -> bool:
    """Tell whether the targets have exactly the ids 0 to n, or 1 to n, though train has more.

    That suggests that the targets were numbered by themselves. Train must have at least ten more
    ids.
    """
    if ids.dtype.kind not in "iu" or not _LEAST_IDS <= len(targets) <= len(train) - _LEAST_IDS:
        return False
    low, high = ids[targets[0]], ids[targets[-1]]
    return bool(low in (0, 1) and high - low + 1 == len(targets))


def _item_evidence(split: StageSurvey) -> str | None:
    """Return a clause that says why the items seem to be numbered differently, if they do."""
    targets, train = (np.flatnonzero(i.present) for i in (split.target, split.train))
    cold = _strangers(targets, train)
    # After a cutoff nearly all items can be new, as in news, but hardly every one.
    ends = split.target.ends, split.train.ends
    later = split.log.timed and ends[0] and ends[1] and ends[0][0] >= ends[1][1]
    if cold == 1 or (cold > _NEARLY_ALL and not later):
        return f"{show(cold, 'share')} of the target items are not in train"
    if _counted_from_the_start(split.log._item_ids, targets, train):
        return f"the targets hold exactly the first {len(targets):,} item ids"
    return None


def _user_evidence(split: StageSurvey) -> str | None:
    """Return a clause that says why the users seem to be numbered differently, if they do.

    Codes can be compared across shards here, because given parts are in memory, where all shards
    share their user codes.
    """
    users = split.assignment.shards.reduce(_users, split.stage)
    ids = next(iter(split.log._shards)).user_ids
    train, inputs, targets = users.train.values, users.input.values, users.target.values
    # New users alone prove nothing: after a cutoff, all sessions are new.
    unknown = _strangers(targets, np.union1d(train, inputs))
    unusable = split.targets == len(targets) or _strangers(inputs, targets) > _NEARLY_ALL
    if unknown > _NEARLY_ALL and (unusable or _written_differently(ids, train, targets)):
        return f"{show(unknown, 'share')} of the target users are in neither train nor the input"
    if _counted_from_the_start(ids, targets, train) and _mostly_out_of_order(split):
        return f"the targets hold exactly the first {len(targets):,} user ids, with others' times"
    return None


def _mostly_out_of_order(split: StageSurvey) -> bool:
    """Tell whether over a quarter of the targets precede a train event of their own user.

    Only targets whose user is in train are counted. Those are few if the real ids are sparse.
    """
    known = split.targets - split.summary(cold_users).targets
    return split.summary(before_own_train) > _MANY * max(known, _LEAST_IDS)


def check_numbering(split: StageSurvey) -> tuple[Status, str] | None:
    """Warn if the given parts of a split seem to number their items or users differently."""
    if not split.assignment.from_parts:
        return None
    for kind, evidence in (("items", _item_evidence), ("users", _user_evidence)):
        if found := evidence(split):
            return "warning", f"The parts seem to number {kind} differently: {found}."
    return None
