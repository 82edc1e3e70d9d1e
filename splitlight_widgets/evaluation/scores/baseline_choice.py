"""This module decides which baselines ``evaluate`` fits, and says why it leaves any out."""

from collections.abc import Iterable

import numpy as np

from ...errors import quoted, require_choice
from ...models.baselines import BASELINES
from ...models.model import BUILT_IN
from .fitting import Setup

_MOST_UNASKED_QUERIES = 300_000
_OF_A_PREVIEW = ("popularity", "own_history", "itemknn", "last_item_rules", "sequential_rules")


def choose_baselines(
    setup: Setup, wanted: Iterable[str] | None, is_preview: bool = False
) -> tuple[list[str], list[str]]:
    """Return the names of the baselines to fit, and a note on each that is left out.

    A preview has one quick baseline for each step of the ladder, so that none has to be chosen.
    """
    counts, queries = setup.item_counts, len(setup.asked)
    items, timed = int(np.count_nonzero(counts)), setup.asked.assignment.log.timed
    if wanted is not None:
        names = [wanted] if isinstance(wanted, str) else list(dict.fromkeys(wanted or ()))
    elif not items:
        return [], ["Train has no rows, so there are no baselines."]
    elif queries > _MOST_UNASKED_QUERIES:
        example = quoted(["popularity", "sequential_rules"])
        note = "With so many queries, baselines take minutes. Ask for some with"
        return [], [f"{note} baselines=[{example}]."]
    else:
        names = [name for name, kind in BASELINES.items() if timed or not kind.needs_clock]
    chosen, notes = [], []
    for name in names:
        require_choice("baselines", name, BUILT_IN)
        kind = BASELINES.get(name)
        if kind and (why := kind.why_impossible(items)):
            notes.append(f"The baseline {name} is left out: {why}.")
        elif kind and wanted is None and (why := kind.why_slow(items, int(counts.sum()), queries)):
            notes.append(
                f"The baseline {name} is left out: {why}. Name it in baselines= to run it."
            )
        elif not is_preview or name in _OF_A_PREVIEW:
            chosen.append(name)
    return chosen, notes
