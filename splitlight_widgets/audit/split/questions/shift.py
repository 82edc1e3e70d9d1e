"""Do the targets resemble ordinary events?"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ....arrays import EARLIEST, Ints
from ....log.ids import share_ids
from ....shards.durations import Durations, ks_error, wasserstein_error
from ....shards.tally import Tally
from ....units import Unit
from ...log.questions.size import item_popularity, sequence_lengths
from ...log.questions.time import gaps
from ...metric import Limits, Metric, Need, Question
from ...survey import LogSurvey
from ..stage import StageShard, StageSurvey


@dataclass(frozen=True)
class TargetShape:
    first_gaps: Durations
    successive_gaps: Durations
    positions: Tally


def places(shard: StageShard) -> tuple[Ints, Ints]:
    """Each target's position in input + targets, from 1; past 1, its ticks since the one before."""
    previous, position = shard.predecessors
    return position, shard.targets.time - shard.events.time[previous]


def target_shape(shard: StageShard) -> TargetShape:
    targets, last_input = shard.targets, shard.time_at(shard.last_inputs)
    first = targets.first & (last_input != EARLIEST)
    position, gap = places(shard)
    return TargetShape(
        Durations.of(targets.time[first] - last_input[first], targets.ticks_per_second),
        Durations.of(gap[position > 1], targets.ticks_per_second),
        Tally.of(position),
    )


def positions(log: LogSurvey) -> Tally:
    """Position n occurs once for every user with at least n events."""
    lengths = sequence_lengths(log)
    values = np.arange(1, lengths.values.max(initial=0) + 1)
    return Tally(values, lengths.total - lengths.below(values))


def _reference_popularity(split: StageSurvey) -> Ints:
    """By the split's item codes, each item's events in the reference."""
    ours, theirs = split.log._item_ids, split.reference.log._item_ids
    counts = split.reference.log._item_counts
    if ours is theirs:
        return counts
    (our_codes, their_codes), shared = share_ids([ours, theirs])
    return np.bincount(their_codes, counts, len(shared)).astype(np.int64)[our_codes]


def target_popularity(split: StageSurvey) -> Tally:
    counts = split.targets_by_item
    return Tally.weighted(split.fact(_reference_popularity)[counts > 0], counts[counts > 0])


def event_popularity(log: LogSurvey) -> Tally:
    items = item_popularity(log)
    return Tally(items.values, items.values * items.counts)


@dataclass(frozen=True)
class Shift:
    """A quantity, among the targets and among all events of the reference."""

    label: str
    unit: Unit
    targets: Callable[[StageSurvey], Tally]
    reference: Callable[[LogSurvey], Tally]
    needs: tuple[Need, ...]

    def measured(self, distance: Callable[[Tally, Tally], float]) -> Callable[[StageSurvey], float]:
        return lambda split: distance(self.targets(split), self.reference(split.reference))


SHIFTS = {
    "successive_gap": Shift(
        "Target gap",
        "duration",
        lambda split: split.summary(target_shape).successive_gaps.seconds,
        gaps,
        ("clock", "input", "target_order"),
    ),
    "gap": Shift(
        "First target gap",
        "duration",
        lambda split: split.summary(target_shape).first_gaps.seconds,
        gaps,
        ("clock", "input"),
    ),
    "position": Shift(
        "Target position",
        "count",
        lambda split: split.summary(target_shape).positions,
        positions,
        ("input", "target_order"),
    ),
    "popularity": Shift(
        "Target popularity", "count", target_popularity, event_popularity, ("whole_ties",)
    ),
}


def _distances(
    name: str, between: str, limits: Limits, says: str, advice: str
) -> tuple[Metric[StageSurvey], ...]:
    shift, detail = SHIFTS[name], f"{name}_shift"
    meaning = f"Kolmogorov-Smirnov distance (0 to 1) between {between}."
    needs: tuple[Need, ...] = (*shift.needs, "targets", "reference")
    return (
        Metric(
            f"{name}_ks",
            f"{shift.label}, KS",
            "number",
            meaning,
            shift.measured(Tally.ks),
            limits,
            says,
            advice,
            detail,
            shift.measured(ks_error),
            needs,
            rows="targets",
            cause="target_gaps" if shift.unit == "duration" else "",
        ),
        Metric(
            f"{name}_wasserstein",
            f"{shift.label}, Wasserstein",
            shift.unit,
            "How far, on average, values must move to turn the one distribution into the other.",
            shift.measured(Tally.wasserstein),
            detail=detail,
            error=shift.measured(wasserstein_error),
            needs=needs,
            rows="targets",
        ),
    )


SHIFT = Question[StageSurvey](
    "Shift",
    (
        *_distances(
            "successive_gap",
            "each target's gap to the event before it and all gaps of the reference",
            Limits(0.2, 0.5),
            "Targets follow the event before them after unusual gaps (KS distance {}).",
            "Scores then describe other moments than typical ones, such as a return after a "
            "break. target='successive' or 'random' usually comes closer.",
        ),
        *_distances(
            "gap",
            "each user's gap from last input to first target and all gaps of the reference",
            Limits(0.5, None),
            "The wait from a user's last input to their first target is unlike ordinary gaps "
            "(KS distance {}).",
            "A cutoff tends to fall between sessions. Say that the task is to predict a return, or "
            "take targets from later in the holdout.",
        ),
        *_distances(
            "position",
            "the targets' positions in their histories and those of all reference events",
            Limits(0.3, None),
            "Targets stand at other places in a history than most events (KS distance {}).",
            "Report scores by history length, so that short histories are not hidden.",
        ),
        *_distances(
            "popularity",
            "the popularity, in the reference, of the targets' items and of all events' items",
            Limits(0.2, None),
            "Targets are more or less popular items than events usually are (KS distance {}).",
            "Compare with a popularity baseline, and report head and tail items apart.",
        ),
    ),
)
