"""This module writes the code that a view shows, so that it runs in the user's notebook."""

from collections.abc import Mapping
from typing import Any

from IPython import get_ipython

from ...log.interactions import Interactions
from ...log.recipe import IN_MEMORY, Step
from ...splits.split import Split, recipe_of


class NotebookCode:
    """This writes an expression for any log or split that stems from what a widget was given.

    What was given is called by the notebook's variable for it. Without one it is rebuilt by its
    recipe, and failing that it is called ``log`` or ``split``.
    """

    def __init__(self, given: Any, taken: Mapping[str, Interactions] | Mapping[str, Split]) -> None:
        """``taken`` has the logs or splits that the widget made of ``given``, in its order."""
        self._given = given
        entries = given.items() if isinstance(given, Mapping) else [(None, given)]
        self._origins: dict[Interactions | Split, tuple[object, Any]] = dict(
            zip(taken.values(), entries, strict=True)
        )

    def of_log(self, log: Interactions) -> str:
        """Return an expression for a log, with every step since the one that was given."""
        if log in self._origins:
            return self._named(log) or _rebuilt(log) or self._assumed(log, "log")
        for split in self._origins:
            if isinstance(split, Split) and split.log is log:
                if known := _variable(log) or (not self._named(split) and _rebuilt(log)):
                    return known
                is_plain = len(self._origins) == 1 and not split._assignment.from_parts
                return "log" if is_plain and not self._named(split) else f"{self.of(split)}.log"
        assert log._parent is not None
        return f"sl.{log._steps[-1].step.call(self.of_log(log._parent))}"

    def of(self, made: Interactions | Split) -> str:
        """Return an expression for a log or a split."""
        if isinstance(made, Interactions):
            return self.of_log(made)
        splitter = made._assignment.splitter
        if made not in self._origins:
            return f"sl.{splitter.call(self.of_log(made.log), defaults=False)}"
        if named := self._named(made):
            return named
        if made._assignment.from_parts:
            return (
                f"sl.{splitter.call()}" if _is_written(splitter) else self._assumed(made, "split")
            )
        log = _rebuilt(made.log)
        return f"sl.{splitter.call(log, defaults=False)}" if log else self._assumed(made, "split")

    def of_splits(self, splits: Mapping[str, Split]) -> str:
        """Return lines that rebuild the splits. They start at the files if that is possible."""
        only = next(iter(splits.values()))
        is_single = len(splits) == 1 and only in self._origins
        if all(map(_has_a_recipe, splits.values())):
            return only.recipe if is_single else recipe_of(splits)
        if is_single:
            return f"split = {self.of(only)}"
        lines = (f"    {name!r}: {self.of(split)}," for name, split in splits.items())
        return "\n".join(["splits = {", *lines, "}"])

    def _named(self, origin: Interactions | Split) -> str | None:
        key, source = self._origins[origin]
        if not isinstance(source, str) and (name := _variable(source)):
            return name
        mapping = key is not None and _variable(self._given)
        return f"{mapping}[{key!r}]" if mapping and self._given.get(key) is source else None

    def _assumed(self, origin: Interactions | Split, name: str) -> str:
        key = self._origins[origin][0]
        return name if key is None else f"{name}s[{key!r}]"


def _variable(value: object) -> str | None:
    """Return the name of a variable of the notebook that holds this very object."""
    shell = get_ipython()
    variables = list(shell.user_ns.items()) if shell else []
    return next((name for name, each in variables if each is value and name[0] != "_"), None)


def _is_written(step: Step) -> bool:
    """Tell whether all of a step's arguments can be written down, which a frame cannot."""
    lacks_source = step.function == "read" and not step.arguments
    return not lacks_source and IN_MEMORY not in step.arguments.values()


def _rebuilt(log: Interactions) -> str | None:
    """Return one expression for a log's whole recipe, unless that starts in memory."""
    if not all(_is_written(each.step) for each in log._steps):
        return None
    first, *later = log._steps
    code = f"sl.{first.step.call()}{first.attribute}"
    for each in later:
        code = f"sl.{each.step.call(code)}{each.attribute}"
    return code


def _has_a_recipe(split: Split) -> bool:
    if split._assignment.from_parts:
        return _is_written(split._assignment.splitter)
    return _rebuilt(split._assignment.log) is not None
