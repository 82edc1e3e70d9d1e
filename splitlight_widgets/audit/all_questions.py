"""This module lists every question of an audit, in the order in which its findings matter."""

from typing import Any

from .change.questions import CHANGE
from .log.questions.clock import CLOCK
from .log.questions.continuity import CONTINUITY
from .log.questions.id_order import ID_ORDER
from .log.questions.kinds import KINDS
from .log.questions.order import ORDER
from .log.questions.padding import PADDING
from .log.questions.repeats import REPEATS
from .log.questions.returns import RETURNS
from .log.questions.size import SIZE
from .log.questions.ties import TIES
from .log.questions.time import TIME
from .metric import Metric, Question
from .split.questions.cold import COLD
from .split.questions.integrity import INTEGRITY
from .split.questions.leakage import LEAKAGE
from .split.questions.negatives import NEGATIVES
from .split.questions.next_ids import NEXT_IDS
from .split.questions.shift import SHIFT
from .split.questions.targets import TARGET_SIZE, TARGET_TIES
from .split.questions.together import TOGETHER

LOG_QUESTIONS = (
    CLOCK,
    PADDING,
    RETURNS,
    KINDS,
    TIES,
    ORDER,
    ID_ORDER,
    REPEATS,
    TIME,
    CONTINUITY,
    SIZE,
)
SPLIT_QUESTIONS = (
    INTEGRITY,
    NEGATIVES,
    LEAKAGE,
    TOGETHER,
    COLD,
    TARGET_TIES,
    NEXT_IDS,
    SHIFT,
    TARGET_SIZE,
)

_ALL: tuple[Question[Any], ...] = (CHANGE, *LOG_QUESTIONS, *SPLIT_QUESTIONS)
ENTRIES = tuple(entry for question in _ALL for entry in question.entries)
METRICS: dict[str, Metric[Any]] = {m.name: m for question in _ALL for m in question.metrics}


def names_of(cause: str) -> set[str]:
    """Return the names of the metrics and checks that are declared with this cause."""
    return {entry.name for entry in ENTRIES if entry.cause == cause}
