"""Are the negatives that came with the split fit to rank among?"""

from collections.abc import Callable

from ....arrays import Mask
from ....splits.stage_queries import StageQueries
from ....units import counted, show
from ...metric import Check, Question, Status
from ..stage import StageSurvey

_MANY_REPEATS = 0.05  # This is a share of all negatives.

FLAGS: dict[str, Callable[[StageQueries], Mask]] = {
    "among_negatives": lambda asked: asked.among_own_negatives,
    "duplicate_negatives": lambda asked: asked.repeated_negatives[asked.query] > 0,
    "missing_negatives": lambda asked: asked.lack_negatives[asked.query],
}


def flags(split: StageSurvey) -> dict[str, Mask]:
    """Give each flag for all of the stage's targets, or none if the stage has no negatives."""
    if split.assignment.candidates is None or split.queries.negatives is None:
        return {}
    return {name: flag(split.queries) for name, flag in FLAGS.items()}


def _check_targets(split: StageSurvey) -> tuple[Status, str] | None:
    """Warn if a target's item is also among the negatives of its own query."""
    if not split.fact(flags) or not (count := int(split.queries.among_own_negatives.sum())):
        return None
    return "warning", (
        f"The item to predict is also among the user's negatives for {count:,} of "
        f"{counted(split.targets, 'target')}."
    )


def _check_repeats(split: StageSurvey) -> tuple[Status, str] | None:
    """Report negatives that are repeated within a query, as a warning if over 5% are."""
    if not split.fact(flags) or not (repeats := int(split.queries.repeated_negatives.sum())):
        return None
    assert split.queries.negatives is not None
    listed = len(split.queries.negatives.query)
    queries = len(set(split.queries.negatives.query.tolist()))
    return "warning" if repeats > _MANY_REPEATS * listed else "attention", (
        f"{show(repeats / listed, 'share')} of the negatives repeat another of their query, so a "
        f"target is ranked among {show((listed - repeats) / queries, 'number')} of them on "
        f"average, and not {show(listed / queries, 'number')}."
    )


def _check_missing(split: StageSurvey) -> tuple[Status, str] | None:
    """Warn of queries that have no negatives, or under half of the usual number."""
    if not split.fact(flags) or not (count := int(split.queries.lack_negatives.sum())):
        return None
    return "warning", (
        f"{count:,} of the {len(split.queries):,} queries have no negatives, or under half of the "
        "usual number."
    )


NEGATIVES = Question[StageSurvey](
    "Negatives",
    checks=(
        Check(
            "target_among_negatives",
            "Target among its negatives",
            "A target is also in the list of negatives that the split came with.",
            _check_targets,
            "Such a target competes with itself, and evaluation code ranks it in different ways. "
            "Sample the negatives again, without the targets.",
            detail="integrity",
            rows="among_negatives",
        ),
        Check(
            "missing_negatives",
            "Queries without negatives",
            "The split came with negatives, but some queries have under half of the usual number.",
            _check_missing,
            "Any model would hit their targets, so scores among the candidates leave these "
            "queries out. Give every query its negatives, or rank all items (candidates=False).",
            detail="integrity",
            rows="missing_negatives",
        ),
        Check(
            "duplicate_negatives",
            "Repeated negatives",
            "A query's negatives hold an item twice. Over 5% of them is a warning.",
            _check_repeats,
            "Fewer rivals make a hit easier, and code that counts each copy gets other scores. "
            "Sample the negatives again, without replacement.",
            detail="integrity",
            rows="duplicate_negatives",
        ),
    ),
)
