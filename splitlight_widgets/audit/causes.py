"""This module groups findings by cause, and excuses those that the data's recipe explains."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ..arrays import Mask
from ..log.interactions import Interactions
from ..preprocessing.preprocess import Preprocess
from ..splits.splitters.global_time import GlobalTimeSplit
from ..splits.splitters.per_user import LeaveOneOut
from .all_questions import names_of
from .metric import Finding, Status
from .split.protocol import protocol
from .split.questions.cold import cold_users
from .split.stage import StageShard, StageSurvey
from .survey import Survey

_MOST_COLD_USERS, _EARLY_CUTOFF = 0.5, 0.5
_ENOUGH_USERS, _ENOUGH_QUERIES = 50, 1_000


class Allowance(NamedTuple):
    """An allowance caps the findings called ``names`` at ``status``, for the given ``reason``."""

    names: Iterable[str]
    status: Status
    reason: str


def by_cause(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Group findings by cause, keeping their order. The first of each group is its headline."""
    groups: dict[str, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(finding.cause, []).append(finding)
    return list(groups.values())


def preprocessing(log: Interactions) -> list[Preprocess]:
    """Return the preprocessing steps that were applied to the log, earliest first."""
    return [each.step for each in log._steps if isinstance(each.step, Preprocess)]


def allowances(survey: Survey[Any]) -> Iterator[Allowance]:
    """Yield the allowances that follow from how the log was prepared and how it was split."""
    yield from _of_recipe(survey.log)
    if isinstance(survey, StageSurvey):
        yield from _of_protocol(survey)


def _of_recipe(log: Interactions) -> Iterator[Allowance]:
    """Yield allowances for ties that were shuffled or ordered, and for dropped repeats."""
    steps = preprocessing(log)
    orders = [step.order or step.ties for step in steps if step.order or step.ties == "shuffle"]
    if orders[-1:] == ["shuffle"]:
        reason = "Ties were shuffled, so their order teaches a model nothing."
        yield Allowance(names_of("ties") - {"tie_order"}, "ok", reason)
        reason = (
            "Shuffling still leaves a part of each basket in the input. Hold out whole baskets "
            "(hold_out='basket')."
        )
        yield Allowance(["basket_ties"], "attention", reason)
    elif (orders[-1] if orders else log._steps[0].step.arguments.get("order")) not in (
        None,
        "item_id",
    ):
        reason = (
            "A column orders the ties, so they do no harm if it holds their true order. Check "
            "that it does."
        )
        yield Allowance([*names_of("ties"), "basket_ties"], "attention", reason)
    if any(step.drop_consecutive for step in steps):
        reason = (
            "Consecutive repeats were dropped, and the others may be what users do. Leave seen "
            "items unmasked, and compare with the baseline own_history."
        )
        yield Allowance(["repeat_rate", "seen_target_share"], "attention", reason)


def _of_protocol(split: StageSurvey) -> Iterator[Allowance]:
    """Yield allowances for what is to be expected of leave-one-out or a global time split.

    A split that was given as parts has no splitter, so its protocol is inferred from its rows.
    """
    splitter, is_given = split.assignment.splitter, split.assignment.from_parts
    looks = split.fact(protocol).name if is_given else ""
    is_leave_one_out = isinstance(splitter, LeaveOneOut) or looks == "leave_one_out"
    if not (is_leave_one_out or isinstance(splitter, GlobalTimeSplit) or looks == "global_time"):
        return
    if splitter.target_rule == "last" or (is_given and split.targets == split.target_users):
        reason = "Targets stand late in their histories, since each is its user's last."
        yield Allowance(["position_ks"], "ok", reason)
    if is_leave_one_out:
        reason = "Leave-one-out spreads its targets over the whole log."
        yield Allowance(["target_timeframe_share"], "ok", reason)
        return
    are_few = split.summary(cold_users).distinct <= _MOST_COLD_USERS * split.target_users
    if are_few and not split.count(_has_no_input):
        reason = "Some users are new to train. A sequential model scores them from their input."
        yield Allowance(names_of("cold_users"), "ok", reason)
    if not isinstance(splitter, GlobalTimeSplit):
        return
    if (splitter.quantile or 1) <= _EARLY_CUTOFF and split.target_users >= _ENOUGH_USERS:
        reason = "The cutoff is early already, so the log has few more to give. Report intervals."
        yield Allowance(["target_users"], "attention", reason)
    if splitter.target == "successive":
        reason = "Only each user's first target lies across the cutoff."
        yield Allowance(["gap_ks"], "ok", reason)
        if split.target_users >= _ENOUGH_USERS and split.targets >= _ENOUGH_QUERIES:
            reason = (
                "Each has many targets, but those are not independent. Take the user as the unit "
                "of intervals."
            )
            yield Allowance(["target_users"], "attention", reason)


def _has_no_input(shard: StageShard) -> Mask:
    return ~shard.user_has(shard.is_input)
