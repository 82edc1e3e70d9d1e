"""Every question, in the order in which its findings matter."""

from typing import Any

from .log.clock import CLOCK
from .log.continuity import CONTINUITY
from .log.order import ORDER
from .log.repeats import REPEATS
from .log.size import SIZE
from .log.ties import TIES
from .log.time import TIME
from .metric import Metric, Question
from .split.cold import COLD
from .split.integrity import INTEGRITY
from .split.leakage import LEAKAGE
from .split.shift import SHIFT
from .split.targets import TARGET_SIZE, TARGET_TIES

LOG_QUESTIONS = (CLOCK, TIES, ORDER, REPEATS, TIME, CONTINUITY, SIZE)
SPLIT_QUESTIONS = (INTEGRITY, LEAKAGE, COLD, TARGET_TIES, SHIFT, TARGET_SIZE)

_ALL: tuple[Question[Any], ...] = (*LOG_QUESTIONS, *SPLIT_QUESTIONS)
METRICS: dict[str, Metric[Any]] = {m.name: m for question in _ALL for m in question.metrics}
