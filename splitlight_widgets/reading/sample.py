"""This module generates a synthetic log with the faults and the sequential signal of real ones."""

from bisect import bisect_left
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pandas as pd

from ..arrays import Ints
from ..errors import require_whole
from ..log.interactions import Interactions
from ..log.ledger import Applied
from ..log.recipe import Sample
from ..units import DAY
from .read import read

_USERS, _ITEMS, _DAYS = 3_500, 1_200, 728
_FIRST_MONDAY = 1_641_168_000  # This is 2022-01-03, in seconds since 1970.
_WEEKDAY_WEIGHTS = np.array([0.8, 0.75, 0.75, 0.8, 0.95, 1.0, 1.0])
_FOLLOW, _REPEAT_LAST, _REPEAT_EARLIER = 0.45, 0.03, 0.05
_BATCHED_SESSIONS = 0.3


def sample(seed: int = 0) -> Interactions:
    """Return a synthetic log of about 80,000 rated events, the same for the same seed.

    No real person is in it. Items have likely successors, so order carries signal. Users and
    items arrive over two years, some events repeat, and some sessions were logged in one batch:
    their events share a timestamp and are sorted by item id.

    >>> sl.sample().to_pandas().columns.tolist()
    ['user_id', 'item_id', 'timestamp', 'rating']
    """
    require_whole("seed", seed)
    return _generated(int(seed))


@lru_cache(maxsize=1)  # Generating takes most of a second, and a log is immutable.
def _generated(seed: int) -> Interactions:
    random = np.random.default_rng(seed)
    catalogue = _SyntheticItems(random)
    sessions = [
        (user, *session)
        for user in range(1, _USERS + 1)
        for session in _sessions(random, catalogue)
    ]
    users, items, times = zip(*sessions, strict=True)
    item = np.concatenate(items)
    frame = pd.DataFrame(
        {
            "user_id": np.repeat(users, [len(session) for session in items]),
            "item_id": item + 1,
            "rating": np.round(catalogue.quality[item] + random.normal(0, 0.8, len(item))).clip(
                1, 5
            ),
            "timestamp": _FIRST_MONDAY + np.concatenate(times),
        }
    )
    return replace(
        read(frame),
        name="synthetic sample",
        notes=(f"Synthetic data, generated with seed {seed}.",),
        _steps=(Applied(Sample({"seed": seed})),),
    )


class _SyntheticItems:
    """This catalogue holds items in release order, with appeal, quality and likely successors.

    Values that are looked up once per event are in lists, which answer faster than arrays.
    """

    def __init__(self, random: np.random.Generator) -> None:
        self._random = random
        self.release_day: list[float] = np.sort(random.uniform(-_DAYS, _DAYS, _ITEMS)).tolist()
        self.quality = random.normal(3.6, 0.6, _ITEMS)
        self._appeal: list[float] = np.cumsum(random.lognormal(0, 1.2, _ITEMS)).tolist()
        nearby = np.arange(_ITEMS)[:, None] + random.integers(-40, 41, (_ITEMS, 2))
        self._successors: list[list[int]] = nearby.clip(0, _ITEMS - 1).tolist()

    def next_item(self, history: list[int], released: int) -> int:
        """Draw a repeat, a successor of the last item, or one of the released items by appeal."""
        draw, pick = self._random.random(2).tolist()
        if history and draw < _REPEAT_LAST:
            return history[-1]
        if history and draw < _REPEAT_LAST + _REPEAT_EARLIER:
            return history[int(pick * len(history))]
        if history and draw > 1 - _FOLLOW:
            successor = self._successors[history[-1]][int(pick > 0.7)]
            if successor < released and successor not in history:
                return successor
        return bisect_left(self._appeal, pick * self._appeal[released - 1])


def _sessions(random: np.random.Generator, catalogue: _SyntheticItems) -> list[tuple[Ints, Ints]]:
    """Draw one user's sessions, each as its items and their seconds since the first day."""
    joined = _DAYS * random.random() ** 0.7
    pauses = random.exponential(random.lognormal(3, 0.8), 1 + int(random.lognormal(1.5, 0.9)))
    days = np.unique((joined + np.cumsum(pauses) - pauses[0]).astype(int))
    history: list[int] = []
    sessions = []
    for day in days[days < _DAYS].tolist():
        if history and random.random() > _WEEKDAY_WEIGHTS[day % 7]:
            continue
        size = int(random.geometric(0.2))
        released = bisect_left(catalogue.release_day, day)
        for _ in range(size):
            history.append(catalogue.next_item(history, released))
        items = np.array(history[-size:])
        start = day * DAY + int(random.normal(19, 3.5) % 24 * 3_600)
        if random.random() < _BATCHED_SESSIONS:
            sessions.append((np.unique(items), np.full(len(set(items)), start)))
        else:
            waits = 1 + random.lognormal(4.5, 1.1, size).astype(int)
            sessions.append((items, start + np.cumsum(waits)))
    return sessions
