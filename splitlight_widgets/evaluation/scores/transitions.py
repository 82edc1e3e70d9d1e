"""This module tells the targets that a model can memorise from those that it has to generalise to.

The idea is from Ding et al., "How Well Does Generative Recommendation Generalize?" (2026).
"""

import numpy as np

from ...arrays import Ints, Mask, among
from ...shards.threads import chunks, in_threads
from ...splits.assignment import Assignment
from ...splits.stage_queries import StageQueries

# These phrases name each slice's targets in a sentence.
TRANSITIONS = {
    "seen": "transitions that train holds",
    "reversed": "transitions that train holds only in reverse",
    "two steps": "transitions that train holds only in two steps",
    "new": "transitions that are new to train",
}


def transitions(asked: StageQueries, trained_on: Assignment) -> dict[str, Mask]:
    """Divide the targets by what train knows of the step to them from their input's last item.

    A target has the first label that holds, and one without an input is new.
    """
    from scipy.sparse import csr_array

    train, width = trained_on.log._events[trained_on.rows("train")], asked.events.item_codes + 1
    follows = train.user[1:] == train.user[:-1]
    earlier, later = train.item[:-1][follows].astype(np.int64), train.item[1:][follows]
    rows, starts, ends = asked.inputs
    last = np.full(len(asked), width - 1)  # The spare code stands for an empty input.
    last[ends > starts] = asked.events.item[rows[ends[ends > starts] - 1]]
    source, target = last[asked.query], asked.target_items.astype(np.int64)

    seen = among(source * width + target, earlier * width + later)
    backward = among(target * width + source, earlier * width + later) & ~seen
    onward = csr_array((np.ones(len(later), bool), (earlier, later)), shape=(width, width))
    onward.sum_duplicates()
    back, others = onward.T.tocsr(), np.flatnonzero(~seen & ~backward)

    def with_a_middle(part: slice) -> Ints:
        middles = onward[source[others[part]]].multiply(back[target[others[part]]])
        found: Ints = others[part][np.diff(middles.indptr) > 0]
        return found

    two_steps = np.zeros(len(target), dtype=bool)
    two_steps[np.concatenate(in_threads(with_a_middle, chunks(len(others), 2**12)))] = True
    found = seen, backward, two_steps, ~(seen | backward | two_steps)
    return dict(zip(TRANSITIONS, found, strict=True))
