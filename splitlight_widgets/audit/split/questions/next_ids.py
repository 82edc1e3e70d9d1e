"""Are targets simply the next id after the input?"""

import math

from ....arrays import Ints, Mask
from ....units import ratio, show
from ...log.questions.id_order import (
    ADVICE,
    Steps,
    has_whole_ids,
    hidden_by_renumbering,
    id_places,
    next_id_chance,
)
from ...metric import Check, Metric, Need, Question, Status
from ..stage import StageShard, StageSurvey, count_marked


def _last_inputs(shard: StageShard) -> tuple[Ints, Mask]:
    """Return, for each target, the item of its last input, and whether it has an input at all."""
    if shard.successive:
        previous, position = shard.predecessors
        return shard.events.item[previous], position > 1
    return shard.events.item[shard.last_inputs], shard.last_inputs >= 0


def is_next_id(shard: StageShard, places: Ints) -> Mask:
    """Mark the targets whose item id is that of their last input plus one."""
    items, has_input = _last_inputs(shard)
    found: Mask = has_input & (places[shard.targets.item] - places[items] == 1)
    return found


def _steps(shard: StageShard, places: Ints) -> Steps:
    """Count the steps from the last input to each target.

    Tied targets are skipped, since they are left to the findings on ties.
    """
    items, judged = _last_inputs(shard)
    if shard.events.timed:
        judged = judged & (shard.time_at(shard.last_inputs) != shard.targets.time)
    return Steps.of(places[items], places[shard.targets.item], judged)


def _share(split: StageSurvey) -> float:
    """Return targets on the next id / all targets, or NaN unless the ids are whole numbers."""
    if not has_whole_ids(split.log._item_ids):
        return math.nan
    marked = split.shards.map(is_next_id, split.source.fact(id_places))
    return ratio(marked.reduce(count_marked), split.targets)


def _check(split: StageSurvey) -> tuple[Status, str] | None:
    """Warn if far more of the untied targets are the next id than chance explains."""
    chance = split.source.fact(next_id_chance)
    if not split.run(_steps, split.source.fact(id_places)).favours_next_id(chance):
        return hidden_by_renumbering(split.source)
    share = split.fact(_share)
    return "warning", (
        f"{show(share, 'share')} of targets are simply the last input's id plus one, where "
        f"chance is {show(chance, 'share')}."
    )


_NEEDS: tuple[Need, ...] = ("input", "targets", "tie_order", "target_order")

NEXT_IDS = Question[StageSurvey](
    "Order from ids",
    (
        Metric(
            "next_id_target_share",
            "Targets on the next id",
            "share",
            "Targets whose id is the last input's plus one. Undefined for text ids.",
            lambda split: split.fact(_share),
            detail="ties",
            needs=_NEEDS,
            rows="next_id",
        ),
    ),
    (
        Check(
            "id_order",
            "Order from ids",
            "Over 1% of the untied targets are the next id, 10 times chance and 3 times as many as "
            "are the id before.",
            lambda split: split.fact(_check),
            ADVICE,
            detail="ties",
            needs=_NEEDS,
            rows="next_id",
        ),
    ),
)
