"""A survey runs kernels over shards of users and caches what they find."""

from collections.abc import Callable, Hashable, Mapping
from functools import cached_property
from typing import Any, Generic, Self, cast

from ..log.events import Events
from ..log.interactions import OTHER_ROLES, UNDEFINED_ORDER, Interactions
from ..shards.base import Shard, Shards, Shared
from ..shards.summaries import Summary
from .metric import Entry, Need

NO_CLOCK = "It has an order but no clock."
_ROLES: tuple[Need, ...] = ("event", "session", "basket")


class Survey(Generic[Shard]):
    """A survey computes summaries of a log or a split, shard by shard, and caches them.

    A kernel is a function that maps one shard to a summary that can be merged with others. No
    history spans two shards.
    """

    def __init__(self, log: Interactions) -> None:
        self.log, self.ticks_per_second = log, log._ticks_per_second
        self._cache: dict[Hashable, Any] = {}

    @cached_property
    def shards(self) -> Shards[Shard]:
        """Return the shards that kernels run on."""
        raise NotImplementedError

    @property
    def of_log(self) -> "LogSurvey":
        """Return the survey of the log itself, with each event once."""
        raise NotImplementedError

    def run(self, kernel: Callable[[Shard, *Shared], Summary], *shared: *Shared) -> Summary:
        """Run a kernel on every shard and return the merged result, without caching it."""
        return self.shards.reduce(kernel, *shared)

    @property
    def unmet(self) -> Mapping[Need, str]:
        """Return the needs that this data cannot meet, each with the reason."""
        log = self.log
        unmet: dict[Need, str] = {} if log.timed else {"clock": NO_CLOCK}
        unmet |= {} if log._ordered else {"tie_order": UNDEFINED_ORDER}
        for role in _ROLES:
            if role not in log._roles:
                unmet[role] = f"It has no {OTHER_ROLES[role]}s."
        return unmet

    def applies(self, entry: Entry) -> bool:
        """Tell whether an entry is worth showing. It is not if it needs a role the log lacks."""
        return not any(need in _ROLES and need in self.unmet for need in entry.needs)

    def why_left_out(self, entry: Entry) -> str:
        """Return why a metric or check cannot be computed, or an empty string if it can."""
        return next((self.unmet[need] for need in entry.needs if need in self.unmet), "")

    def summary(self, kernel: Callable[[Shard], Summary]) -> Summary:
        """Return the kernel's merged result, which is computed only once."""
        if kernel not in self._cache:
            self._cache[kernel] = self.run(kernel)
        return cast(Summary, self._cache[kernel])

    def fact(self, derive: Callable[[Self, *Shared], Summary], *key: *Shared) -> Summary:
        """Return ``derive(self, *key)``, which is computed only once.

        This serves results that take several passes or some further arithmetic.
        """
        if (derive, key) not in self._cache:
            self._cache[derive, key] = derive(self, *key)
        return cast(Summary, self._cache[derive, key])


class LogSurvey(Survey[Events]):
    """This survey runs over the shards of one log."""

    @cached_property
    def shards(self) -> Shards[Events]:
        return self.log._shards

    @property
    def of_log(self) -> "LogSurvey":
        return self


class Surveys:
    """This cache keeps one survey per log, so that splits of a log share what is found about it."""

    def __init__(self) -> None:
        self._known: dict[Interactions, LogSurvey] = {}

    def of(self, log: Interactions) -> LogSurvey:
        if log not in self._known:
            self._known[log] = LogSurvey(log)
        return self._known[log]
