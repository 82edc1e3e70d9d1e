"""This module decides, once for each source log, whether rankings leave out the input's items."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...arrays import distinct, pack
from ...log.interactions import Interactions
from ...splits.assignment import Assignment
from ...units import show

# Above this share of repeats among all events, the audit also advises against masking.
MOST_REPEATS = 0.01


@dataclass(frozen=True)
class Masking:
    """Masking seen items is advised if at most 1% of the events are repeats.

    ``repeat_rate`` is the highest among the compared versions of a log.
    """

    repeat_rate: float

    @property
    def advised(self) -> bool:
        return self.repeat_rate <= MOST_REPEATS

    def describe(self, masked: bool) -> str:
        """Say in a sentence whether seen items are masked, and why."""
        start, share = f"Seen items are {masked_or_not(masked)}", show(self.repeat_rate, "share")
        if masked != self.advised:
            return f"{start}, as the settings ask; {share} of the events are repeats."
        side = "at most" if masked else "over"
        return f"{start}, since {side} {MOST_REPEATS:.0%} of the events are repeats ({share})."


def masked_or_not(masked: bool) -> str:
    return "masked" if masked else "not masked"


def masking_of(split: Assignment) -> Masking:
    return Masking(_repeat_rate(split.source))


def decide_masking(versions: Mapping[str, Sequence[Interactions]]) -> dict[str, Masking]:
    """Decide the masking of each split of an experiment, given the logs behind it.

    Splits of one source share an answer.
    """
    answers: dict[str, Masking] = {}
    for names in by_source({name: logs[0] for name, logs in versions.items()}):
        logs = list({log for name in names for log in versions[name]})
        answers |= dict.fromkeys(names, Masking(max(map(_repeat_rate, logs))))
    return answers


def by_source(logs: Mapping[str, Interactions]) -> list[list[str]]:
    """Group the names of the logs that come from the same data."""
    sources: list[list[str]] = []
    for name, log in logs.items():
        related = [s for s in sources if any(_same_source(log, logs[other]) for other in s)]
        merged = [*(other for source in related for other in source), name]
        sources = [*(source for source in sources if source not in related), merged]
    return sources


def _repeat_rate(log: Interactions) -> float:
    """Return the share of the events whose user had the same item before."""
    pairs = pack(log._events.user, log._events.item)
    return (len(pairs) - len(distinct(pairs))) / len(pairs)


def _same_source(one: Interactions, other: Interactions) -> bool:
    """Tell whether two logs come from the same data.

    Splits from files do not know their source, so they count as related if the larger log has over
    half of the smaller one's events.
    """
    if one._raw is other._raw:
        return True
    if not (one._shards.in_memory and other._shards.in_memory):
        return False
    smaller, larger = sorted((one, other), key=len)
    return bool(np.isin(_event_hashes(smaller), _event_hashes(larger)).mean() > 0.5)


def _event_hashes(log: Interactions) -> np.ndarray:
    """Hash each event by its item and second alone, since cutting sessions renumbers the users."""
    items = pd.util.hash_array(log._item_ids.astype(str).to_numpy())
    hashes: np.ndarray = items[log._events.item] ^ log._events.periods(1).view(np.uint64)
    return hashes
