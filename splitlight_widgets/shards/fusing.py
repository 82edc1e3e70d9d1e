"""This module lets metrics that are written separately share each pass over Spark's shards.

A task runs until it needs a summary that is not there yet. All the summaries that were asked for
are then computed in one job, and the tasks start again. A summary is identified by the pickle of
the steps that make it. That is all that an executor would get, so no task can be handed another's
summary.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, Protocol

Steps = tuple[Callable[[Any], Any], ...]

_MOST_ROUNDS = 8  # After this many rounds, the remaining tasks make their own passes later.


class Source(Hashable, Protocol):
    """A source is a set of stored shards that can follow several routes in one pass."""

    def merged_along(self, routes: Sequence["Route"]) -> tuple[Any, ...]: ...


@dataclass(frozen=True)
class Route:
    """A route lists the steps that lead from stored shards to a result.

    The steps in ``before`` come first. Unless ``after`` is ``None``, an exchange follows them, and
    then the steps in ``after``.
    """

    source: Source
    before: Steps = ()
    after: Steps | None = None

    def then(self, step: Callable[[Any], Any]) -> "Route":
        """Return this route with one more step at its end."""
        if self.after is None:
            return Route(self.source, (*self.before, step))
        return Route(self.source, self.before, (*self.after, step))

    def diverted(self, start: "Route", instead: "Route") -> "Route":
        """If this route begins with ``start``, return the one that begins with ``instead``."""
        size = len(start.before)
        begins = self.source is start.source and self.before[:size] == start.before
        if not begins or start.after is not None or instead.after is not None:
            return self
        return Route(instead.source, (*instead.before, *self.before[size:]), self.after)


def follow(steps: Steps, shard: Any) -> Any:
    """Apply the steps to a shard, one after another."""
    return reduce(lambda value, step: step(value), steps, shard)


def follow_each(routes: Sequence[Steps], shard: Any) -> tuple[Any, ...]:
    """Apply each list of steps to a shard. Steps that several lists begin with run only once."""
    results = [shard] * len(routes)
    by_first_step: dict[Callable[[Any], Any], list[int]] = {}
    for place, steps in enumerate(routes):
        if steps:
            by_first_step.setdefault(steps[0], []).append(place)
    for step, places in by_first_step.items():
        ends = follow_each([routes[place][1:] for place in places], step(shard))
        for place, end in zip(places, ends, strict=True):
            results[place] = end
    return tuple(results)


class _Pending(BaseException):
    """A task needs a summary that is not computed yet, and will run again in the next round."""


@dataclass
class Round:
    """This holds the summaries that were found so far, and the routes to those still wanted.

    ``diversions`` maps a route to one from another source that gives the same shards.
    """

    diversions: Mapping[Route, Route]
    found: dict[tuple[Source, bytes], Any] = field(default_factory=dict)
    wanted: dict[Source, dict[bytes, Route]] = field(default_factory=dict)

    def summary(self, route: Route) -> Any:
        """Return the route's summary if known, or else request it and raise ``_Pending``."""
        from pyspark import cloudpickle

        for start, instead in self.diversions.items():
            route = route.diverted(start, instead)
        key = cloudpickle.dumps((route.before, route.after))  # type: ignore[no-untyped-call]
        if (route.source, key) not in self.found:
            self.wanted.setdefault(route.source, {})[key] = route
            raise _Pending
        return self.found[route.source, key]


current: ContextVar[Round | None] = ContextVar("round", default=None)


def in_shared_passes(
    tasks: Sequence[Callable[[], object]], diversions: Mapping[Route, Route]
) -> None:
    """Run the tasks in rounds, computing the summaries that they wait for in shared passes.

    A call from inside one of the tasks does nothing.
    """
    if current.get():
        return
    shared = Round(diversions)
    for _ in range(_MOST_ROUNDS):
        if not (tasks := [task for task in tasks if not _finishes(task, shared)]):
            return
        # The source with the most requests goes first, so that requests for the others can
        # accumulate meanwhile.
        source = max(shared.wanted, key=lambda each: len(shared.wanted[each]))
        routes = shared.wanted.pop(source)
        for key, summary in zip(routes, source.merged_along([*routes.values()]), strict=True):
            shared.found[source, key] = summary


def _finishes(task: Callable[[], object], shared: Round) -> bool:
    """Run a task, and tell whether it finished without having to wait for a summary."""
    token = current.set(shared)
    try:
        task()
    except _Pending:
        return False
    finally:
        current.reset(token)
    return True
