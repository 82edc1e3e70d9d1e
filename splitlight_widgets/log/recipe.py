"""The steps that make a log or a split, as values.

A step says itself in Python and in a methods sentence, and is stored as its arguments. Its fields
declare their ``Option``, from which the command line's flags and the designer's controls follow.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np

IN_MEMORY = "<in memory>"  # stands for an argument that cannot be written down

Kind = Literal["tick", "whole", "number", "date", "choice", "text", "texts", "column or none"]


@dataclass(frozen=True)
class Option:
    """With a ``label`` it has a control, where ``group`` stands before it; changing that control
    unsets the options that it ``clears``.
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
    function: ClassVar[str]  # the public name that it is called by, and stored under

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> Self:
        """From those of the keywords that are its fields."""
        return cls(**{f.name: _plain(keywords[f.name]) for f in fields(cls) if f.name in keywords})

    @classmethod
    def options(cls) -> dict[str, Option]:
        declared = ((field.name, getattr(field.type, "__metadata__", ())) for field in fields(cls))
        return {name: metadata[0] for name, metadata in declared if metadata}

    @property
    def arguments(self) -> dict[str, Any]:
        """Those that matter. They identify stored runs, so their order must never change."""
        return dict(vars(self))

    def call(self, *positional: str, defaults: bool = True) -> str:
        written = [
            ("" if name == "source" else f"{name}=")
            + ("..." if value == IN_MEMORY else repr(value))
            for name, value in self.arguments.items()
            if defaults or value != getattr(type(self), name)
        ]
        return f"{self.function}({', '.join([*positional, *written])})"

    def clause(self) -> str:
        """What "We ..." did in a methods sentence; empty if nothing."""
        return ""

    def _set(self, **normalised: Any) -> None:
        vars(self).update(normalised)


@dataclass(frozen=True)
class Loading(Step):
    """A step that brings data in. Its keywords are only recorded, and never run again."""

    keywords: Mapping[str, Any]

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> Self:
        return cls(dict(keywords))

    @property
    def arguments(self) -> dict[str, Any]:
        return dict(self.keywords)


class Read(Loading):
    function = "read"


class Load(Loading):
    function = "load"


class Sample(Loading):
    function = "sample"


def _plain(value: Any) -> Any:
    """Python's own types, which a recipe can show and a manifest can hold."""
    return value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value
