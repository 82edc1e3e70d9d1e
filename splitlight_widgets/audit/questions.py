"""Every question, in the order in which its findings matter."""

from typing import Any

from .log.clock import CLOCK
from .log.continuity import CONTINUITY
from .log.id_order import ID_ORDER
from .log.kinds import KINDS
from .log.order import ORDER
from .log.repeats import REPEATS
from .log.size import SIZE
from .log.ties import TIES
from .log.time import TIME
from .metric import Metric, Question
from .split.cold import COLD
from .split.integrity import INTEGRITY
from .split.leakage import LEAKAGE
from .split.next_ids import NEXT_IDS
from .split.shift import SHIFT
from .split.targets import TARGET_SIZE, TARGET_TIES
from .split.together import TOGETHER

LOG_QUESTIONS = (CLOCK, KINDS, TIES, ORDER, ID_ORDER, REPEATS, TIME, CONTINUITY, SIZE)
SPLIT_QUESTIONS = (INTEGRITY, LEAKAGE, TOGETHER, COLD, TARGET_TIES, NEXT_IDS, SHIFT, TARGET_SIZE)

_ALL: tuple[Question[Any], ...] = (*LOG_QUESTIONS, *SPLIT_QUESTIONS)
METRICS: dict[str, Metric[Any]] = {m.name: m for question in _ALL for m in question.metrics}
