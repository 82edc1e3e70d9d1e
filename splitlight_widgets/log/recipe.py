"""The steps that make a log or a split are represented as values.

A step can describe itself as a Python call and as a clause of a methods section, and it is stored
as its arguments. Its fields declare an ``Option``, from which the command line's flags and the
split designer's controls are generated.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np

# This stands for an argument that cannot be written down, such as a frame.
IN_MEMORY = "<in memory>"

Kind = Literal["tick", "whole", "number", "date", "choice", "text", "texts", "column or none"]


@dataclass(frozen=True)
class Option:
    """An option describes how a step's field appears on the command line and in the designer.

    An option with a ``label`` gets a control in the designer, with the text of ``group`` before it.
    Changing that control unsets the options named in ``clears``.
    """

    kind: Kind
    help: str
    choices: tuple[str | None, ...] = ()
    label: str = ""
    group: str = ""
    clears: tuple[str, ...] = ()


Seed = Annotated[int, Option("whole", "for every random choice (0)", label="Seed")]


@dataclass(frozen=True)
class Step:
    """A step is one call that makes or changes a log or a split. Its fields are the arguments."""

    function: ClassVar[str]  # The step is called by this public name, and stored under it.

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> Self:
        """Build the step from the keywords that name its fields, and ignore the others."""
        return cls(**{f.name: _plain(keywords[f.name]) for f in fields(cls) if f.name in keywords})

    @classmethod
    def options(cls) -> dict[str, Option]:
        """Return the ``Option`` of each field that declares one, by the field's name."""
        declared = ((field.name, getattr(field.type, "__metadata__", ())) for field in fields(cls))
        return {name: metadata[0] for name, metadata in declared if metadata}

    @property
    def arguments(self) -> dict[str, Any]:
        """Return the arguments that affect the result.

        They identify stored runs, so their order must never change.
        """
        return dict(vars(self))

    def call(self, *positional: str, defaults: bool = True) -> str:
        """Write the step as a Python call. Without ``defaults``, omit default arguments."""
        written = [
            ("" if name == "source" else f"{name}=")
            + ("..." if value == IN_MEMORY else repr(value))
            for name, value in self.arguments.items()
            if defaults or value != getattr(type(self), name)
        ]
        return f"{self.function}({', '.join([*positional, *written])})"

    def clause(self) -> str:
        """Return the words that follow "We" in a methods sentence, or "" if there are none."""
        return ""

    def _set(self, **normalised: Any) -> None:
        """Replace fields with their normalised values, although the dataclass is frozen."""
        vars(self).update(normalised)


@dataclass(frozen=True)
class Loading(Step):
    """A loading step brings data in. Its keywords are only recorded, and never run again."""

    keywords: Mapping[str, Any]

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> Self:
        return cls(dict(keywords))

    @property
    def arguments(self) -> dict[str, Any]:
        return dict(self.keywords)


class Read(Loading):
    """This step records a call of :func:`read`."""

    function = "read"


class Load(Loading):
    """This step records a call of :func:`load`."""

    function = "load"


class Sample(Loading):
    """This step records a call of :func:`sample`."""

    function = "sample"


def _plain(value: Any) -> Any:
    """Convert a NumPy scalar to a Python value, which a recipe can show and a manifest can hold."""
    return value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value
