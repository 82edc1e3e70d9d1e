"""Charts and tables by name, each made when it is asked for."""

from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar

from ...errors import quoted, suggestion

Made = TypeVar("Made")


class Lazy(Mapping[str, Made]):
    def __init__(self, makers: Mapping[str, Callable[[], Made]]) -> None:
        self._makers = makers

    def __getitem__(self, name: str) -> Made:
        if name not in self._makers:
            raise KeyError(f"{name!r} is none of {quoted(self)}.{suggestion(name, self)}")
        return self._makers[name]()

    def __contains__(self, name: object) -> bool:
        return name in self._makers

    def __iter__(self) -> Iterator[str]:
        return iter(self._makers)

    def __len__(self) -> int:
        return len(self._makers)

    def __repr__(self) -> str:
        return f"By name: {quoted(self)}"
