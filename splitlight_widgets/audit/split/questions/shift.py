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
    """This summary tallies the targets' gaps and their positions in their histories.

    ``first_gaps`` run from each user's last input to the first target. ``successive_gaps`` run to
    every target from the event before it.
    """

    first_gaps: Durations
    successive_gaps: Durations
    positions: Tally


def places(shard: StageShard) -> tuple[Ints, Ints]:
    """Return each target's position among inputs and targets, and its gap in ticks.

    Positions count from 1. At position 1 no event precedes the target, and the gap means nothing.
    """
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
    """Tally the positions of all events in their histories.

    Position n occurs once for every user with at least n events.
    """
    lengths = sequence_lengths(log)
    values = np.arange(1, lengths.values.max(initial=0) + 1)
    return Tally(values, lengths.total - lengths.below(values))


def _reference_popularity(split: StageSurvey, reference: LogSurvey) -> Ints:
    """Return each item's number of events in the reference, by the split's item codes."""
    ours, theirs = split.log._item_ids, reference.log._item_ids
    counts = reference.log._item_counts
    if ours is theirs:
        return counts
    (our_codes, their_codes), shared = share_ids([ours, theirs])
    return np.bincount(their_codes, counts, len(shared)).astype(np.int64)[our_codes]


def target_popularity(split: StageSurvey) -> Tally:
    """Tally, over the targets, how many events the target's item has in the reference."""
    counts = split.targets_by_item
    popularity = split.fact(_reference_popularity, split.reference)
    return Tally.weighted(popularity[counts > 0], counts[counts > 0])


def event_popularity(log: LogSurvey) -> Tally:
    """Tally, over the events, how many events the event's item has."""
    items = item_popularity(log)
    return Tally(items.values, items.values * items.counts)


@dataclass(frozen=True)
class Shift:
    """A shift compares a quantity among the targets with the same among the reference's events."""

    label: str
    unit: Unit
    targets: Callable[[StageSurvey], Tally]
    reference: Callable[[LogSurvey], Tally]
    needs: tuple[Need, ...]

    def measured(self, distance: Callable[[Tally, Tally], float]) -> Callable[[StageSurvey], float]:
        """Return a function that computes this distance between a split's two distributions."""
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
    """Declare the Kolmogorov-Smirnov and Wasserstein distances of one shift as metrics.

    With F and G the cumulative distributions of the targets and of the reference::

        KS = max over x of |F(x) − G(x)|
        Wasserstein = integral of |F(x) − G(x)| dx

    Only the first is graded.
    """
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
            "Scores then describe untypical moments, such as a return after a break. Take "
            "successive or random targets (target='successive' or 'random'), which usually come "
            "closer.",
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
            "Scores may then not hold for histories of other lengths. Report them by history "
            "length.",
        ),
        *_distances(
            "popularity",
            "the popularity, in the reference, of the targets' items and of all events' items",
            Limits(0.2, None),
            "Targets are more or less popular items than events usually are (KS distance {}).",
            "Scores then favour or punish models that recommend popular items. Compare with a "
            "popularity baseline, and report head and tail items apart.",
        ),
    ),
)
