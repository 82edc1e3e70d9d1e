"""Do some rows undo a purchase, instead of recording one?"""

import numpy as np

from ....log.events import Events
from ....preprocessing.filters import is_negative
from ....reading.columns import plain_name
from ....units import counted, show
from ...metric import Check, Question, Status
from ...survey import LogSurvey
from .size import event_count

_MANY_RETURNS = 0.1
_QUANTITY_ENDINGS = ("quantity", "quantities", "qty")
_OTHER_NAMES = ("units", "unitssold", "quantityordered", "qtyordered", "quantitysold", "qtysold")


def quantity_column(log: LogSurvey) -> str | None:
    """Return the first of the log's other columns that has a usual name for a quantity."""
    for column in log.log._extras:
        name = plain_name(column)
        if name.endswith(_QUANTITY_ENDINGS) or name in _OTHER_NAMES:
            return column
    return None


def _negatives(shard: Events, column: str) -> int:
    return int(np.count_nonzero(is_negative(shard, column)))


def _check_returns(log: LogSurvey) -> tuple[Status, str] | None:
    """Report rows with a negative quantity, as a warning if they are over 10% of the events."""
    column = quantity_column(log)
    count = log.run(_negatives, column) if column else 0
    if not count:
        return None
    share = count / event_count(log)
    return "warning" if share > _MANY_RETURNS else "attention", (
        f"The column {column} is negative in {counted(count, 'row')} ({show(share, 'share')})."
    )


RETURNS = Question[LogSurvey](
    "Returns",
    checks=(
        Check(
            "negative_quantity",
            "Returns as purchases",
            "A column with a name such as quantity or qty has negative values.",
            _check_returns,
            "Returns and cancellations then count as purchases. Drop those rows by naming the "
            "column (preprocess(drop_negative=...)).",
            rows="negative_quantity",
        ),
    ),
)
