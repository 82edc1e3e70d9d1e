"""Lets many metrics share each pass over Spark's shards, though each is written alone.

A task is run until it needs a summary that is not there yet. All that were asked for are then
computed in one job, and the tasks start again. A summary is known by the pickle of the steps
that make it, which is all that an executor would get, so no task can be handed another's.
"""

from collections.abc import Callable, Hashable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, Protocol

Steps = tuple[Callable[[Any], Any], ...]

_MOST_ROUNDS = 8  # then the tasks that are left go on alone


class Source(Hashable, Protocol):
    def merged_along(self, routes: Sequence["Route"]) -> tuple[Any, ...]: ...


@dataclass(frozen=True)
class Route:
    """From stored shards: steps, then perhaps an exchange and the steps ``after`` it."""

    source: Source
    before: Steps = ()
    after: Steps | None = None

    def then(self, step: Callable[[Any], Any]) -> "Route":
        if self.after is None:
            return Route(self.source, (*self.before, step))
        return Route(self.source, self.before, (*self.after, step))


def follow(steps: Steps, shard: Any) -> Any:
    return reduce(lambda value, step: step(value), steps, shard)


class _Pending(BaseException):
    """The task goes on in the next round."""


@dataclass
class Round:
    found: dict[tuple[Source, bytes], Any] = field(default_factory=dict)
    wanted: dict[Source, dict[bytes, Route]] = field(default_factory=dict)

    def summary(self, route: Route) -> Any:
        from pyspark import cloudpickle

        key = cloudpickle.dumps((route.before, route.after))  # type: ignore[no-untyped-call]
        if (route.source, key) not in self.found:
            self.wanted.setdefault(route.source, {})[key] = route
            raise _Pending
        return self.found[route.source, key]


current: ContextVar[Round | None] = ContextVar("round", default=None)


def in_shared_passes(tasks: Sequence[Callable[[], object]]) -> None:
    if current.get():
        return
    shared = Round()
    for _ in range(_MOST_ROUNDS):
        if not (tasks := [task for task in tasks if not _finishes(task, shared)]):
            return
        # What most tasks wait for goes first, so that the others' wishes add up meanwhile.
        source = max(shared.wanted, key=lambda each: len(shared.wanted[each]))
        routes = shared.wanted.pop(source)
        for key, summary in zip(routes, source.merged_along([*routes.values()]), strict=True):
            shared.found[source, key] = summary


def _finishes(task: Callable[[], object], shared: Round) -> bool:
    token = current.set(shared)
    try:
        task()
    except _Pending:
        return False
    finally:
        current.reset(token)
    return True
