"""Are there enough targets, and are they real next events?"""

import numpy as np

from ....arrays import Floats, Ints, Mask, pack, seen_before, spans
from ....shards.tally import Tally
from ....splits.listed_histories import history_spans
from ....units import ratio
from ...log.questions.repeats import DROP_REPEATS_OF_ANY_TYPE
from ...log.questions.time import seconds_between, timeframe
from ...metric import Check, Limits, Metric, Question, Status
from ..stage import StageShard, StageSurvey


def in_input(shard: StageShard, keys: Ints) -> Mask:
    """Mark the targets that have the same key as a row of their input.

    With successive targets, the earlier targets count as input too.
    """
    found = shard.match(keys, shard.is_input)
    return found | seen_before(keys[shard.target_rows]) if shard.successive else found


def tied(shard: StageShard) -> Mask:
    """Mark the targets that share their timestamp with an event of their input."""
    return in_input(shard.tied_with_targets, shard.tied_with_targets.events.blocks)


def seen(shard: StageShard) -> Mask:
    """Mark the targets whose item is in their input."""
    if not shard.own_histories:
        return in_input(shard, pack(shard.events.user, shard.events.item))
    shown = shard.events[shard.is_input | shard.is_target]
    starts, ends = history_spans(shown, shard.targets)
    target = np.repeat(np.arange(len(starts)), ends - starts)
    is_same = shown.item[spans(starts, ends - starts)] == shard.targets.item[target]
    return np.bincount(target[is_same], minlength=len(starts)) > 0


def repeats_last(shard: StageShard) -> Mask:
    """Mark the targets that have the same item as the event just before them."""
    previous, position = shard.predecessors
    repeats: Mask = (position > 1) & (shard.events.item[previous] == shard.targets.item)
    return repeats


def change_chance(shard: StageShard, eligible_items: Mask) -> Floats:
    """Return, for each target, the chance that shuffling its tie puts a non-target in its place.

    If its block of equal timestamps has t targets and r other events that could have been targets,
    the chance is r / (r + t).
    """
    near = shard.tied_with_targets
    block = near.events.blocks
    rivals = eligible_items[near.events.item] & (near.is_input | near.whole) & ~near.is_target
    own = block[near.target_rows]
    others = np.bincount(block, rivals)[own]
    chance: Floats = others / (others + np.bincount(own)[own])
    return chance


def eligible_items(split: StageSurvey) -> Mask:
    """Mark, by item code, the items that could have been chosen as targets.

    A global split that drops cold items does so before it chooses targets, so there only the items
    in train are eligible.
    """
    return split.train.present | (not split.assignment.splitter.chooses_among_warm_items)


def _changed_share(split: StageSurvey) -> float:
    """Return the expected share of targets that shuffling ties replaces.

    It is the mean of :func:`change_chance` over all targets.
    """
    eligible = eligible_items(split)
    return split.run(lambda shard: Tally.of(change_chance(shard, eligible))).mean()


def _timeframe_share(split: StageSurvey) -> float:
    """Return the share of time that targets span: their timeframe / the reference's timeframe."""
    return ratio(
        seconds_between(split.target.ends, split.ticks_per_second), timeframe(split.reference)
    )


def _check_train(split: StageSurvey) -> tuple[Status, str] | None:
    return None if split.train.events else ("warning", "Train has no rows.")


def _check_validation(split: StageSurvey) -> tuple[Status, str] | None:
    """Report a split that has no validation targets.

    A splitter's caller has chosen whether to have them, so only given parts are judged.
    """
    assignment = split.assignment
    if not assignment.from_parts or assignment.size("validation_target"):
        return None
    return "attention", "The split has no validation stage to tune on."


TARGET_SIZE = Question[StageSurvey](
    "Size",
    (
        Metric(
            "target_users",
            "Target users",
            "count",
            "Distinct users with a target.",
            lambda split: split.target_users,
            Limits(3_000, 500, "under"),
            says="Only {} users have a target.",
            advice="Small differences between models will be noise. Report confidence intervals.",
            detail="timeline",
            needs=("targets",),
            rows="targets",
        ),
        Metric(
            "targets",
            "Targets",
            "count",
            "The events to predict.",
            lambda split: split.targets,
            detail="timeline",
            needs=("targets",),
            rows="targets",
        ),
        Metric(
            "target_timeframe_share",
            "Target share of timeframe",
            "share",
            "The time from first to last target, as a share of the reference's timeframe.",
            _timeframe_share,
            Limits(0.5, None),
            says="Targets are spread over {} of the log's timeframe.",
            advice="A deployed model would be retrained in that time. Consider a later cutoff, or "
            "cutting off a thin tail of the log.",
            detail="timeline",
            needs=("clock", "targets", "reference"),
            rows="targets",
        ),
    ),
    (
        Check(
            "empty_train",
            "Empty train",
            "Train has no rows.",
            _check_train,
            "No model can learn anything. Use longer histories, or hold out less.",
            rows="targets",
        ),
        Check(
            "no_validation",
            "No validation stage",
            "A split that was given as parts has no validation targets.",
            _check_validation,
            "Settings or epochs that were chosen on the test targets make a score too high. Hold "
            "a validation stage out of train (sl.leave_one_out(split.train)).",
            rows="targets",
        ),
    ),
)

TARGET_TIES = Question[StageSurvey](
    "Ties and repeats",
    (
        Metric(
            "tied_target_share",
            "Tied targets",
            "share",
            "Targets with the timestamp of one of the user's input events.",
            lambda split: ratio(split.count(tied), split.targets),
            Limits(0.05, 0.5),
            says="{} of targets share a timestamp with their input.",
            advice=(
                "The order of the rows then chose the target. Report scores on untied targets too "
                "(evaluate(...).by('tied')), or shuffle the ties."
            ),
            detail="ties",
            needs=("clock", "input", "targets"),
            rows="tied",
            cause="ties",
        ),
        Metric(
            "reshuffled_target_share",
            "Targets a reshuffle changes",
            "share",
            "The expected share of targets that another event replaces when ties are shuffled.",
            lambda split: split.fact(_changed_share),
            Limits(0.05, 0.5),
            says="Shuffling the ties would replace {} of the targets with other events.",
            advice=(
                "One score is then one draw among many. Split again after shuffling the ties with "
                "several seeds (preprocess(ties='shuffle', seed=...)), and report the spread."
            ),
            detail="ties",
            needs=("clock", "plain_targets", "input", "targets", "all_rows"),
            rows="change_chance",
            cause="ties",
        ),
        Metric(
            "seen_target_share",
            "Targets already seen",
            "share",
            "Targets whose item is in the user's input.",
            lambda split: ratio(split.count(seen), split.targets),
            Limits(0.01, 0.5),
            says="{} of targets are items that the user's input already holds.",
            advice=(
                "Masking seen items makes these certain misses, and not masking rewards copying. "
                "Score repeat and new targets apart (evaluate(...).by('seen'))."
            ),
            detail="ties",
            needs=("input", "targets", "whole_ties"),
            rows="seen",
            cause="repeats",
        ),
        Metric(
            "consecutive_target_share",
            "Targets repeating the last item",
            "share",
            "Targets with the item of the event just before them.",
            lambda split: ratio(split.count(repeats_last), split.targets),
            Limits(0.01, 0.1),
            says="{} of targets repeat the item just before them.",
            advice=(
                "Copying the last item scores these. Drop consecutive repeats "
                "(preprocess(drop_consecutive=True))."
            ),
            with_types=DROP_REPEATS_OF_ANY_TYPE,
            detail="ties",
            needs=("input", "targets", "tie_order", "target_order"),
            rows="consecutive_repeat",
            cause="repeats",
        ),
    ),
)
