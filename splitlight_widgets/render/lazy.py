"""Charts and tables are offered by name, and each is made only when it is asked for."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

from ..errors import quoted, suggestion

Made = TypeVar("Made")


class Lazy(Mapping[str, Made]):
    """This mapping makes a value anew each time that its name is looked up."""

    def __init__(
        self, makers: Mapping[str, Callable[[], Any]], wrap: Callable[[Any], Made]
    ) -> None:
        self._makers, self._wrap = makers, wrap

    def __getitem__(self, name: str) -> Made:
        if name not in self._makers:
            raise KeyError(f"{name!r} is none of {quoted(self)}.{suggestion(name, self)}")
        return self._wrap(self._makers[name]())

    def __contains__(self, name: object) -> bool:
        return name in self._makers

    def __iter__(self) -> Iterator[str]:
        return iter(self._makers)

    def __len__(self) -> int:
        return len(self._makers)

    def __repr__(self) -> str:
        return f"By name: {quoted(self)}"
