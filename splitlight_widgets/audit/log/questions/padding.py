"""Is one of the items only padding, which reading could not tell from the rows?"""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ....log.events import Events
from ....reading.columns import ENOUGH_ROWS
from ....reading.lists.padding import MARKER
from ....shards.summaries import PerCode
from ....units import show
from ...metric import Check, Question, Status
from ...survey import LogSurvey

PADDING_MEANING = (
    "One item both opens and closes over 90% of the histories. For an id such as -1 or <pad>, "
    "either is enough. For those and 0, so is standing twice at an end of over 10% of them."
)
PADDING_ADVICE = (
    "As an item it is the most popular one, and any model can predict it. Name it as padding when "
    "you read the data (padding=), or say that it is an item (padding=False)."
)
_NEARLY_ALL, _MANY = 0.9, 0.1


@dataclass(frozen=True)
class Ends:
    """This summary counts, by item, the histories that the item opens and those that it closes.

    ``doubled`` counts the ends of histories at which the item stands twice in a row.
    """

    events: int
    histories: int
    opened: PerCode
    closed: PerCode
    doubled: PerCode

    @classmethod
    def of(cls, events: Events) -> "Ends":
        starts, lasts, item = events.starts, events.lasts, events.item
        is_long = lasts > starts
        ends, beside = (
            np.concatenate([starts[is_long] + step, lasts[is_long] - step]) for step in (0, 1)
        )
        doubled = item[ends][item[ends] == item[beside]]
        counts = (item[starts], item[lasts], doubled)
        return cls(
            len(events), len(starts), *(PerCode.counts(events.item_codes, each) for each in counts)
        )

    def padding(self, item_ids: pd.Index, where: str) -> tuple[Status, str] | None:
        """Warn if the item that opens or closes the most histories looks like padding.

        ``where`` names the log or the subset in the warning's sentence.
        """
        if self.histories < ENOUGH_ROWS:
            return None
        ends = {"opens": self.opened.values, "closes": self.closed.values}
        for verb, counts in ends.items():
            code = int(counts.argmax())
            name, share = str(item_ids[code]), counts[code] / self.histories
            is_marker = bool(MARKER.fullmatch(name))
            frames = min(each[code] for each in ends.values()) > _NEARLY_ALL * self.histories
            # Filling stands at one end only, whereas a popular item is repeated at both.
            is_one_sided = min(each[code] for each in ends.values()) < _MANY * counts[code]
            is_doubled = min(self.doubled.values[code], counts[code]) > _MANY * self.histories
            fills = is_doubled and is_one_sided
            if (
                (frames and self.events > 2 * self.histories)
                or (is_marker and share > _NEARLY_ALL)
                or (fills and (is_marker or re.fullmatch(r"0(\.0+)?", name)))
            ):
                return "warning", (
                    f"The item {name} {verb} {show(share, 'share')} of the histories in {where}, "
                    "as padding does."
                )
        return None


def check_padding(log: LogSurvey) -> tuple[Status, str] | None:
    """Warn if an item looks like padding, unless the log was read with ``padding=False``."""
    if log.log._steps[0].step.arguments.get("padding") is False:
        return None
    return log.summary(Ends.of).padding(log.log._item_ids, "the log")


PADDING = Question[LogSurvey](
    "Padding",
    checks=(
        Check("padding_item", "Padding as an item", PADDING_MEANING, check_padding, PADDING_ADVICE),
    ),
)
